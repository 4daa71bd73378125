//! What HTTP/2 does in its own way, over TLS and without.

use serde_json::json;

use super::{CUSTOM, HOST, Site, with_json};
use crate::harness::{Curl, DESTINATION, Deployment, assert_has, poll};

#[test]
fn http2_over_tls_answers_as_http1_does() {
    let site = Site::on(Deployment::embedded());
    site.deployment.run(&["domain", "add", CUSTOM]).ok();
    let _app = site.serve_with_files(&[]);
    check_answers(&site, &site.visitor(HOST), &site.visitor(CUSTOM));
}

#[test]
fn h2c_behind_a_proxy_answers_as_http1_does() {
    let site = Site::on(Deployment::embedded());
    site.deployment.run(&["domain", "add", CUSTOM]).ok();
    let _app = site.deployment.serve_on(site.http_port, &["--base-url", &site.origin(HOST)]);
    let visitor = |host: &str| Curl::new(&format!("http://{host}:{}", site.http_port));
    check_answers(&site, &visitor(HOST), &visitor(CUSTOM));
}

fn check_answers(site: &Site, visitor: &Curl, on_custom_domain: &Curl) {
    let admin = site.as_admin(visitor);
    visitor.request("/menu").leads_to(DESTINATION);
    let clicks =
        || admin.request("/api/v1/links/menu").is(200).json()["click_count"].as_u64().unwrap();
    assert_eq!(poll(clicks, |seen| *seen > 0), 1);

    // A body after HEAD is an error of the protocol, at which curl fails.
    let page = visitor.request("/unknown").is(404);
    assert_has(&page.text(), "Link not found");
    let head = visitor.with(&["--head"]).request("/unknown").is(404);
    assert_eq!(head.header("content-length"), page.body.len().to_string());

    // The domain travels in `:authority`, with no Host header.
    let other = "https://example.com/other";
    let link = json!({ "long_url": other, "alias": "menu", "domain": CUSTOM });
    with_json(&admin, link).request("/api/v1/shorten").is(201);
    on_custom_domain.request("/menu").leads_to(other);

    // Browsers send each cookie as a field of its own.
    let split = site
        .as_admin(&visitor.with(&["--header", "cookie: a=1"]))
        .with(&["--header", "cookie: z=2"]);
    split.request("/api/v1/me").is(200);
    split.request("/app/links").is(200);
}
