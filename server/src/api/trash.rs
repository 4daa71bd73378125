//! The trash.

use std::sync::Arc;

use axum::{Json, extract::State};
use model::{BulkAction, Link};
use service::Service;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::extract::{Auth, LinkName};
use crate::http_core::{Reply, Web};

pub fn routes() -> OpenApiRouter<Web> {
    OpenApiRouter::default().routes(routes!(trash)).routes(routes!(restore))
}

/// Put a link in the trash
///
/// It answers 410 and leaves the lists. After 30 days it is erased.
#[utoipa::path(
    post, path = "/links/{code}/trash", tag = "Links", operation_id = "trash_link",
    params(LinkName),
    responses((status = 200, description = "The link, with `trashed_at`.", body = Link))
)]
async fn trash(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    LinkName(name): LinkName,
) -> Reply<Json<Link>> {
    Ok(Json(service.link_updater.act(&caller.editor()?, &name, BulkAction::Trash).await?))
}

/// Restore a link from the trash
///
/// With its codes, history and statistics. A block stays, and so does what is used of a click limit.
#[utoipa::path(
    post, path = "/links/{code}/restore", tag = "Links", operation_id = "restore_link",
    params(LinkName),
    responses((status = 200, description = "The link.", body = Link))
)]
async fn restore(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    LinkName(name): LinkName,
) -> Reply<Json<Link>> {
    Ok(Json(service.link_updater.act(&caller.editor()?, &name, BulkAction::Restore).await?))
}
