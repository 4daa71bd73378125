//! The REST API. A handler parses, calls one use case, and maps the result.
//!
//! Each route is made from its handler's OpenAPI note, so none can be missing from the document.

mod account;
mod admin;
pub mod body;
mod codes;
mod download;
mod extract;
mod images;
mod jobs;
mod links;
mod openapi;
pub mod probes;
mod qr_codes;
mod reference;
mod replace;
mod shares;
mod shorten;
mod stats;
mod tags;
mod transfer;
mod trash;
mod webhooks;

use std::sync::LazyLock;

use axum::{Json, Router, routing::get};
use serde_json::Value;
use utoipa::OpenApi;
use utoipa_axum::router::OpenApiRouter;

use crate::http_core::Web;

static DOCUMENT: LazyLock<Value> = LazyLock::new(|| openapi::complete(described().get_openapi()));

fn described() -> OpenApiRouter<Web> {
    let v1 = OpenApiRouter::default()
        .merge(shorten::routes())
        .merge(links::routes())
        .merge(trash::routes())
        .merge(replace::routes())
        .merge(codes::routes())
        .merge(qr_codes::routes())
        .merge(images::routes())
        .merge(stats::routes())
        .merge(shares::routes())
        .merge(tags::routes())
        .merge(transfer::routes())
        .merge(jobs::routes())
        .merge(webhooks::routes())
        .merge(account::routes())
        .merge(admin::routes());
    OpenApiRouter::with_openapi(openapi::BaseDocument::openapi())
        .nest("/api/v1", v1)
        .merge(probes::routes())
}

pub fn routes() -> Router<Web> {
    let (router, _) = described().split_for_parts();
    router.route("/api/openapi.json", get(document)).merge(reference::routes())
}

async fn document() -> Json<&'static Value> {
    Json(&*DOCUMENT)
}
