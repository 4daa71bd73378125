//! The caller's own account.

use std::sync::Arc;

use axum::{Json, extract::State, response::Response};
use model::{Quota, User};
use serde::Serialize;
use service::Service;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{download::attachment, extract::Auth};
use crate::http_core::{Reply, Web};

pub fn routes() -> OpenApiRouter<Web> {
    OpenApiRouter::default().routes(routes!(show)).routes(routes!(download))
}

#[derive(Serialize, ToSchema)]
struct Account {
    #[serde(flatten)]
    user: User,
    quota: Quota,
}

/// Read your account
#[utoipa::path(
    get, path = "/me", tag = "Account", operation_id = "get_account",
    responses((status = 200, description = "Who you are, and today's quota.", body = Account))
)]
async fn show(State(service): State<Arc<Service>>, Auth(caller): Auth) -> Reply<Json<Account>> {
    Ok(Json(Account { quota: service.quotas.get(&caller).await?, user: caller.user().clone() }))
}

/// Download all your data
///
/// Everything that is kept about you, as one JSON document. An API key is refused: use the
/// dashboard's settings, or an ID token.
#[utoipa::path(
    get, path = "/me/data", tag = "Account", operation_id = "download_account",
    responses((status = 200, description = "The file, streamed.", body = Object))
)]
async fn download(State(service): State<Arc<Service>>, Auth(caller): Auth) -> Reply<Response> {
    let export = service.data_export.export(&caller.owner()?).await?;
    Ok(attachment("yourl-account.json", "application/json", export.content))
}
