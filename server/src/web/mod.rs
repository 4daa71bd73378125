//! The dashboard: its pages, server functions and assets, and signing in with Google.

pub mod assets;
mod dashboard;
mod google;
pub mod tab;

use axum::{
    Router,
    response::Redirect,
    routing::{get, post},
};

use crate::http_core::{ASSETS_PATH, Rejection, Reply, Web, check_origin, refusals};

pub fn routes() -> Router<Web> {
    Router::new()
        .route("/", get(dashboard::page))
        .route("/app", get(Redirect::to("/app/links")))
        .route("/app/", get(Redirect::to("/app/links")))
        .route("/app/{*page}", get(dashboard::page))
        .route("/app/auth/google", get(google::begin))
        .route("/app/auth/google/callback", get(google::finish))
        .route("/api/fn/{name}", post(dashboard::server_function))
}
