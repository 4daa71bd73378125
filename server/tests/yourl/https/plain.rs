//! Plain HTTP, on a server that also speaks HTTPS.

use http::Method;
use serde_json::json;

use super::{CUSTOM, HOST, Site, with_json};
use crate::harness::{DESTINATION, Deployment};

#[test]
fn pages_and_password_forms_move_to_https_while_links_and_probes_stay() {
    let site = Site::on(Deployment::embedded());
    let app = site.serve_with_files(&[]);
    let plain = app.anonymous().with("host", HOST);
    for path in ["/", "/app/login?next=%2Fapp%2Flinks", "/api/v1/me", "/locked"] {
        assert_eq!(plain.get(path).is(308).header("location"), site.origin(HOST) + path);
    }
    plain.send(Method::POST, "/locked", "password=open-sesame").is(308);
    plain.get("/menu").leads_to(DESTINATION);
    plain.get("/unknown").is(404);
    plain.get("/api/health").is(200);
    plain.get("/api/ready").is(200);

    let secure = site.visitor(HOST).with(&["--http1.1"]);
    secure.request("/app/login").is(200);
    let opened = secure.with(&["--data-raw", "password=open-sesame"]).request("/locked").is(303);
    assert_eq!(opened.header("location"), DESTINATION);
}

#[test]
fn the_way_to_https_names_one_of_our_domains_whatever_the_request_says() {
    let site = Site::on(Deployment::embedded());
    site.deployment.run(&["domain", "add", CUSTOM]).ok();
    let app = site.serve_with_files(&[]);
    let link = json!({ "long_url": DESTINATION, "alias": "locked", "domain": CUSTOM, "password": "open-sesame" });
    with_json(&site.as_admin(&site.visitor(HOST)), link).request("/api/v1/shorten").is(201);
    for (given, path, host) in [
        ("forged.example", "/app/login", HOST),
        ("go.localhost.forged.example:81", "/locked", HOST),
        ("B.localhost:81", "/locked", CUSTOM),
    ] {
        let client = app.anonymous().with("host", given).with("x-forwarded-host", "forged.example");
        assert_eq!(client.get(path).is(308).header("location"), site.origin(host) + path);
    }
}
