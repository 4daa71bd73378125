//! What keeps other sites from using a browser against us: safe headers, and a check of origin.

use axum::http::{HeaderMap, HeaderValue, header};
use model::{Problem, ProblemCode};
use service::{Service, same_site};
use url::Url;

/// Adds each of these that a response does not set itself.
pub fn secure(headers: &mut HeaderMap) {
    const POLICY: &str = "default-src 'none'; style-src 'self'; img-src 'self'; base-uri 'none'; \
                          form-action 'none'; frame-ancestors 'none'";
    let defaults = [
        (header::CACHE_CONTROL, "no-store"),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::X_FRAME_OPTIONS, "DENY"),
        // With no referrer at all, a form would post with `Origin: null`.
        (header::REFERRER_POLICY, "same-origin"),
    ];
    for (name, value) in defaults {
        headers.entry(name).or_insert(HeaderValue::from_static(value));
    }
}

/// A browser sends the cookie with another site's request too, but names that site here.
pub fn check_origin(service: &Service, headers: &HeaderMap) -> Result<(), Problem> {
    let base = &service.settings.base_url;
    let origin =
        headers.get(header::ORIGIN).and_then(|origin| Url::parse(origin.to_str().ok()?).ok());
    if origin.is_some_and(|origin| origin.scheme() == base.scheme() && same_site(&origin, base)) {
        return Ok(());
    }
    let detail = format!(
        "This request must come from a page at {}. If that is not this server's address, its \
         operator should set --base-url.",
        service.settings.url("")
    );
    Err(Problem::new(ProblemCode::WrongOrigin, detail))
}
