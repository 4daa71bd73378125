//! Lets pages on other sites call the APIs with a key. Credentials are never allowed,
//! so no other site can read what the cookie opens.

use std::time::Duration;

use axum::{
    extract::Request,
    http::{HeaderName, Method, header},
    middleware::Next,
    response::Response,
};
use tower::{Layer, ServiceExt};
use tower_http::cors::{Any, CorsLayer};

/// The longest that Chromium keeps an answer to a preflight.
const PREFLIGHT_LIFE: Duration = Duration::from_secs(2 * 60 * 60);

/// Each API, and the header that carries its key.
const APIS: [(&str, &str); 3] =
    [("/api/v1/", "authorization"), ("/api/dub/", "authorization"), ("/api/shlink/", "x-api-key")];

pub async fn for_keys(request: Request, next: Next) -> Response {
    let api = APIS.into_iter().find(|(prefix, _)| request.uri().path().starts_with(*prefix));
    let Some((_, key_header)) = api.filter(|(_, header)| has_key(&request, header)) else {
        return next.run(request).await;
    };
    let name = HeaderName::from_static;
    let cors = CorsLayer::new()
        .allow_origin(Any)
        .allow_methods([Method::GET, Method::POST, Method::PUT, Method::PATCH, Method::DELETE])
        .allow_headers([
            name(key_header),
            header::CONTENT_TYPE,
            name("idempotency-key"),
            name("prefer"),
        ])
        .expose_headers([
            header::LOCATION,
            header::RETRY_AFTER,
            header::CONTENT_DISPOSITION,
            name("idempotent-replayed"),
            name("x-request-id"),
            name("yourl-notice"),
        ])
        .max_age(PREFLIGHT_LIFE);
    let Ok(response) = cors.layer(next).oneshot(request).await;
    response
}

/// Or, in a preflight, asks whether it may send one.
fn has_key(request: &Request, key_header: &str) -> bool {
    let headers = request.headers();
    if request.method() != Method::OPTIONS {
        return headers.contains_key(header::ORIGIN) && headers.contains_key(key_header);
    }
    let lines = headers.get_all(header::ACCESS_CONTROL_REQUEST_HEADERS).iter();
    let mut names = lines.filter_map(|line| line.to_str().ok()).flat_map(|line| line.split(','));
    names.any(|name| name.trim().eq_ignore_ascii_case(key_header))
}
