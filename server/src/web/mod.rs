//! The dashboard: its pages, server functions and assets, and the ways in that leave the site.

pub mod assets;
mod dashboard;
mod google;
mod members_only;
mod public_files;
mod sso;
pub mod tab;

use axum::{
    Router,
    routing::{get, post},
};

use crate::http_core::{ASSETS_PATH, Rejection, Reply, TabWorkspace, Web, check_origin, refusals};

pub fn routes() -> Router<Web> {
    Router::new()
        .route("/", get(dashboard::page))
        .route("/app", get(dashboard::latest_workspace))
        .route("/app/", get(dashboard::latest_workspace))
        .route("/app/{*page}", get(dashboard::page))
        .route("/app/auth/google", get(google::begin))
        .route("/app/auth/google/callback", get(google::finish))
        .route("/app/login/oidc", get(sso::begin))
        .route("/app/login/oidc/callback", get(sso::finish))
        .route("/app/open", get(members_only::open))
        .route("/app/images/{workspace}/{file}", get(public_files::image))
        .route("/app/world-map.json", get(public_files::world_map))
        .route("/.well-known/apple-app-site-association", get(public_files::app_links))
        .route("/.well-known/assetlinks.json", get(public_files::app_links))
        .route("/.well-known/acme-challenge/{token}", get(public_files::challenge))
        .route("/.well-known/yourl-check/{token}", get(public_files::challenge))
        .route("/api/fn/{name}", post(dashboard::server_function))
}
