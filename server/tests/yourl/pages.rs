//! Pages, assets and probes.

use serde_json::json;

use crate::harness::{DESTINATION, Deployment, TestApp, assert_has};

#[test]
fn assets_come_compressed_as_asked_and_are_cached_for_good() {
    let app = TestApp::embedded(&[]);
    let html = app.anonymous().get("/").is(200).text();
    let hash = html.split_once("/app/assets/").unwrap().1.split('/').next().unwrap();
    let assets = [
        ("app.js", "text/javascript"),
        ("app_bg.wasm", "application/wasm"),
        ("app.css", "text/css"),
    ];
    for (name, media_type) in assets {
        let path = format!("/app/assets/{hash}/{name}");
        assert_has(&html, &path);
        let fetch = |accepted: &str, coding: &str| {
            let reply = app.anonymous().with("accept-encoding", accepted).get(&path).is(200);
            assert_eq!(reply.header("content-encoding"), coding, "{accepted}");
            assert_eq!(reply.header("vary"), "accept-encoding");
            assert_has(reply.header("content-type"), media_type);
            assert_has(reply.header("cache-control"), "immutable");
            reply.body
        };
        let plain = fetch("identity", "");
        assert!((1..plain.len()).contains(&fetch("gzip, deflate, br", "br").len()));
        // A gzip file ends with the length of its content.
        let gzip = fetch("br;q=0, gzip", "gzip");
        assert!(gzip.starts_with(b"\x1f\x8b"));
        assert!(gzip.ends_with(&u32::try_from(plain.len()).unwrap().to_le_bytes()));
    }
    let stale = app.anonymous().get("/app/assets/0000000000000000/app.js").is(404);
    assert_eq!(stale.header("cache-control"), "no-store");
    for path in ["/favicon.ico", "/robots.txt"] {
        app.anonymous().get(path).is(200);
    }
}

#[test]
fn pages_and_errors_carry_the_security_headers() {
    let app = TestApp::embedded(&[]);
    let browser = app.cookie(&app.deployment.add_member());
    let pages =
        [app.anonymous().get("/"), app.anonymous().get("/app/login"), browser.get("/app/links")]
            .map(|page| page.is(200));
    let others = [app.visit("unknown"), browser.get("/api/v1/me"), browser.get("/api/nothing")];
    for reply in pages.iter().chain(&others) {
        assert_eq!(reply.header("x-content-type-options"), "nosniff", "{reply:?}");
        assert_eq!(reply.header("x-frame-options"), "DENY");
        assert_eq!(reply.header("referrer-policy"), "same-origin");
        assert_eq!(reply.header("strict-transport-security"), "");
        assert_has(reply.header("cache-control"), "no-store");
        assert_has(reply.header("content-security-policy"), "frame-ancestors 'none'");
    }
    for page in &pages {
        let policy = page.header("content-security-policy");
        let directive = |name: &str| {
            policy.split(';').find(|part| part.trim().starts_with(name)).unwrap_or_default()
        };
        assert_has(directive("form-action "), "'self'");
        let scripts = directive("script-src ");
        assert_has(scripts, "'wasm-unsafe-eval'");
        for loose in ["'unsafe-inline'", "'unsafe-eval'", "*", "https:"] {
            assert!(!scripts.contains(loose), "{policy}");
        }
    }
}

#[test]
fn urls_are_built_from_the_base_url_and_never_from_host() {
    let app =
        TestApp::embedded(&["--base-url", "https://s.example", "--trusted-proxies", "127.0.0.1"]);
    let browser = (app.cookie(&app.deployment.add_member()).with("host", "forged.example"))
        .with("x-forwarded-host", "forged.example");
    let created = browser.claim("home").is(201);
    assert_eq!(created.json()["short_url"], "https://s.example/home");
    let page = browser.get("/app/links").is(200);
    assert_has(page.header("strict-transport-security"), "max-age=");

    let signed_out = browser.without("cookie");
    let others =
        ["/", "/app", "/app/login", "/app/links", "/unknown"].map(|path| signed_out.get(path));
    for reply in [created, page].into_iter().chain(others) {
        let whole = format!("{:?} {}", reply.headers, reply.text());
        assert!(!whole.contains("forged.example"), "{reply:?}");
    }
    let looping = json!({ "long_url": "https://s.example/home" });
    browser.shorten(looping).problem("invalid_url");
    signed_out.get("/home").leads_to(DESTINATION);
}

#[test]
fn probes_answer_without_a_credential() {
    let app = TestApp::embedded(&[]);
    assert_eq!(app.anonymous().get("/api/health").is(200).json(), json!({ "status": "ok" }));
    assert_eq!(app.anonymous().get("/api/ready").is(200).json(), json!({ "status": "ready" }));
}

#[test]
fn a_links_page_fetches_its_report_once_so_that_it_hydrates_with_what_it_shows() {
    let deployment = Deployment::embedded();
    let email = deployment.add_member();
    let app = deployment.serve(&[]);
    app.key(&email, &[]).claim("menu").is(201);
    let browser = app.cookie(&email);
    // A second fetch depends on a race, which about one load in ten would lose.
    for _ in 0..60 {
        let page = browser.get("/app/links/menu").is(200).text();
        assert_eq!(page.matches(r#"= "{\"Ok\":{\"stats\":"#).count(), 1);
    }
}
