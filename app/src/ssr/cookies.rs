//! Reading a request's cookies, and wording a response's.

use cookie::{Cookie, SameSite, time::Duration};
use http::{HeaderMap, header};
use service::Service;

pub fn read(headers: &HeaderMap, name: &str) -> Option<String> {
    // Another app on this host may have set a cookie that is not even UTF-8.
    let lines =
        headers.get_all(header::COOKIE).iter().map(|line| String::from_utf8_lossy(line.as_bytes()));
    let found = lines.flat_map(Cookie::split_parse).flatten().find(|cookie| cookie.name() == name);
    found.map(|cookie| cookie.value().to_owned())
}

/// The `Set-Cookie` value for a cookie that script cannot read. With no `value` it removes it.
pub fn setting(
    service: &Service,
    name: &str,
    value: Option<&str>,
    same_site: SameSite,
    lifetime: Duration,
) -> String {
    Cookie::build((name, value.unwrap_or_default()))
        .path("/")
        .http_only(true)
        .same_site(same_site)
        .secure(service.settings.base_url.scheme() == "https")
        .max_age(value.map_or(Duration::ZERO, |_| lifetime))
        .to_string()
}
