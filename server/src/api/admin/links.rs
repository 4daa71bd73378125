//! Everyone's links.

use std::sync::Arc;

use axum::{Json, extract::State};
use model::{Link, admin::Holder};
use serde::{Deserialize, Serialize};
use service::Service;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::{
    api::extract::{Auth, Body, LinkName, Query},
    http_core::{Reply, Web},
};

pub fn routes() -> OpenApiRouter<Web> {
    OpenApiRouter::default().routes(routes!(search)).routes(routes!(block, unblock))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
struct Search {
    /// What to look for. By default every link matches.
    q: Option<String>,
    /// The last page's `next_cursor`.
    cursor: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct HeldLink {
    #[serde(flatten)]
    link: Link,
    owner: Holder,
}

#[derive(Serialize, ToSchema)]
struct HeldLinks {
    links: Vec<HeldLink>,
    /// Null on the last page. A search can give a short or empty page before that.
    next_cursor: Option<String>,
}

/// Search everyone's links
#[utoipa::path(
    get, path = "/admin/links", tag = "Admin", operation_id = "search_all_links",
    params(Search),
    responses((status = 200, description = "A page of links, each with its owner.", body = HeldLinks))
)]
async fn search(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Query(Search { q, cursor }): Query<Search>,
) -> Reply<Json<HeldLinks>> {
    let (q, cursor) = (q.unwrap_or_default(), cursor.filter(|cursor| !cursor.is_empty()));
    let (links, next_cursor) =
        service.link_moderation.search(&caller.actor().admin()?, &q, cursor.as_deref()).await?;
    let owners: Vec<_> = links.iter().map(|(_, owner)| *owner).collect();
    let holders = service.workspaces.holders(&caller.actor().admin()?, &owners).await?;
    let held = |(link, owner)| Some(HeldLink { link, owner: holders.get(&owner)?.clone() });
    Ok(Json(HeldLinks { links: links.into_iter().filter_map(held).collect(), next_cursor }))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Block {
    /// The link's owner sees it.
    reason: String,
}

/// Block a link
///
/// It answers 410 under all its codes. Its owner cannot lift that, even by deleting it.
#[utoipa::path(
    put, path = "/admin/links/{code}/block", tag = "Admin", operation_id = "block_link",
    params(LinkName),
    request_body = Block,
    responses((status = 200, description = "The link as it now is.", body = Link))
)]
async fn block(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    LinkName(name): LinkName,
    Body(block): Body<Block>,
) -> Reply<Json<Link>> {
    Ok(Json(
        service.link_moderation.block(&caller.actor().admin()?, &name, Some(&block.reason)).await?,
    ))
}

/// Unblock a link
#[utoipa::path(
    delete, path = "/admin/links/{code}/block", tag = "Admin", operation_id = "unblock_link",
    params(LinkName),
    responses((status = 200, description = "The link as it now is.", body = Link))
)]
async fn unblock(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    LinkName(name): LinkName,
) -> Reply<Json<Link>> {
    Ok(Json(service.link_moderation.block(&caller.actor().admin()?, &name, None).await?))
}
