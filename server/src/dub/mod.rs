//! `/api/dub`: Dub's API, so that its SDKs and the tools made with them work here.
//!
//! Only an API key is taken: the cookie is never read.

mod analytics;
mod bulk;
mod domains;
mod errors;
mod extract;
mod fields;
mod links;
mod listing;
mod period;
mod routing;
mod tags;
mod view;

use axum::{
    Router,
    routing::{any, get, patch, post, put},
};

pub use self::errors::reword_errors;
use crate::http_core::Web;

pub fn routes() -> Router<Web> {
    Router::new()
        .route("/api/dub/links", get(listing::list).post(links::create))
        .route("/api/dub/links/count", get(listing::count))
        .route("/api/dub/links/info", get(links::show))
        .route("/api/dub/links/upsert", put(links::upsert))
        .route("/api/dub/links/bulk", post(bulk::create).patch(bulk::update).delete(bulk::delete))
        .route("/api/dub/links/{link_id}", patch(links::update).delete(links::delete))
        .route("/api/dub/tags", get(tags::list).post(tags::create))
        .route("/api/dub/tags/{tag_id}", patch(tags::update).delete(tags::delete))
        .route("/api/dub/domains", get(domains::list).post(domains::create))
        .route("/api/dub/domains/{host}", patch(domains::update).delete(domains::delete))
        .route("/api/dub/analytics", get(analytics::retrieve))
        .route("/api/dub/{*other}", any(errors::no_such_route))
}
