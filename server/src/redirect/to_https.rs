//! What plain HTTP does on a server that speaks HTTPS. Links redirect as ever, since they may be in
//! print with `http://`.

use axum::response::Response;
use http::{HeaderMap, StatusCode, Uri};
use service::{CustomDomain, Service};

use super::{is_asset, redirect};

/// Of the paths that are no link's. A load balancer and a CA ask in the clear, and a visitor's
/// page needs its styles.
pub fn stays_plain(path: &str) -> bool {
    is_asset(path) || matches!(path, "api/health" | "api/ready")
}

/// The host is one of ours, whatever the request says.
pub fn response(service: &Service, site: Option<&CustomDomain>, uri: &Uri) -> Response {
    let base = &service.settings.base_url;
    let host = site.map(|site| site.host.as_str()).or(base.host_str()).unwrap_or_default();
    let port = base.port().map(|port| format!(":{port}")).unwrap_or_default();
    let path =
        uri.path_and_query().map(|it| it.as_str()).filter(|it| it.starts_with('/')).unwrap_or("/");
    redirect(
        StatusCode::PERMANENT_REDIRECT,
        format!("https://{host}{port}{path}").into(),
        HeaderMap::new(),
    )
}
