//! `/api/shlink`: Shlink's REST API v3, so that its web client, SDK and apps work here unchanged.
//!
//! Any site may call it, so the cookie is never read.

mod domains;
mod failure;
mod fields;
mod listing;
mod paging;
mod request;
pub mod rules;
mod short_urls;
mod tags;
mod user_agent;
mod visits;

use axum::{
    Json, Router,
    extract::State,
    http::{StatusCode, header},
    response::{IntoResponse, Response},
    routing::{get, patch},
};
use model::Timestamp;
use serde_json::json;

use self::{failure::Failure, request::Call};
pub use self::{failure::reword_refusals, request::join_segments};
use crate::http_core::Web;

/// Clients offer features by it. The next one, 4.2, has rules by IP address.
const SHLINK_VERSION: &str = "4.1.1";

pub fn routes() -> Router<Web> {
    Router::new()
        .route("/api/shlink/rest/health", get(health))
        .route("/api/shlink/rest/v3/health", get(health))
        .route("/api/shlink/rest/v3/mercure-info", get(mercure_info))
        .route("/api/shlink/rest/v3/short-urls", get(listing::list).post(short_urls::create))
        .route(
            "/api/shlink/rest/v3/short-urls/{code}",
            get(short_urls::show).patch(short_urls::edit).delete(short_urls::delete),
        )
        .route(
            "/api/shlink/rest/v3/short-urls/{code}/redirect-rules",
            get(rules::show).post(rules::set),
        )
        .route(
            "/api/shlink/rest/v3/short-urls/{code}/visits",
            get(visits::of_short_url).delete(visits::delete_of_short_url),
        )
        .route("/api/shlink/rest/v3/tags", get(tags::list).put(tags::rename).delete(tags::delete))
        .route("/api/shlink/rest/v3/tags/stats", get(tags::stats))
        .route("/api/shlink/rest/v3/tags/{tag}/visits", get(visits::of_tag))
        .route("/api/shlink/rest/v3/domains", get(domains::list))
        .route("/api/shlink/rest/v3/domains/redirects", patch(domains::set_redirects))
        .route("/api/shlink/rest/v3/domains/{host}/visits", get(visits::of_domain))
        .route("/api/shlink/rest/v3/visits", get(visits::overview))
        .route("/api/shlink/rest/v3/visits/non-orphan", get(visits::of_workspace))
        .route(
            "/api/shlink/rest/v3/visits/orphan",
            get(visits::orphans).delete(visits::delete_orphans),
        )
}

async fn health(State(Web { service, .. }): State<Web>) -> Response {
    let (code, status) = match service.check_store().await {
        Ok(()) => (StatusCode::OK, "pass"),
        Err(error) => {
            tracing::warn!(%error, "not ready");
            (StatusCode::SERVICE_UNAVAILABLE, "fail")
        }
    };
    let home = service.settings.base_url.as_str();
    let links = json!({ "about": home, "project": home });
    let body = json!({ "status": status, "version": SHLINK_VERSION, "links": links });
    (code, [(header::CONTENT_TYPE, "application/health+json")], Json(body)).into_response()
}

/// On this answer, the web client does without live updates.
async fn mercure_info(_: Call) -> Failure {
    let detail = "This server has no Mercure hub.";
    Failure::new(StatusCode::NOT_IMPLEMENTED, "mercure-not-configured", detail)
}

/// In whole seconds and with a numeric offset, since some apps read no other form.
fn time_text(time: Timestamp) -> String {
    jiff::tz::TimeZone::UTC.to_datetime(time).strftime("%Y-%m-%dT%H:%M:%S+00:00").to_string()
}
