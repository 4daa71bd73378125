//! Redirect statuses, the preview page and further schemes.

use http::Method;
use serde_json::json;

use super::{FALLBACK, OTHER, discreet_page, in_seconds, link};
use crate::harness::{Case, DESTINATION, Deployment, TestApp, assert_has, cases};

pub const CASES: &[Case<TestApp>] = cases![
    smart_only_permanent_statuses_are_cacheable_and_only_307_and_308_take_a_post,
    smart_a_permanent_redirect_is_not_cached_past_its_expiry_or_as_its_fallback,
    smart_a_preview_shows_every_destination_as_text_and_is_no_click,
    smart_an_exact_code_wins_over_a_preview,
    smart_a_link_that_would_not_redirect_everyone_has_no_preview,
    smart_only_the_schemes_that_the_operator_allows_are_accepted,
];

fn smart_only_permanent_statuses_are_cacheable_and_only_307_and_308_take_a_post(app: &TestApp) {
    let user = app.unlimited();
    let code = user.new_link();
    let (lasting, passing) = ("public, max-age=300", "private, no-store");
    for (status, caching, to_post) in
        [(301, lasting, 405), (307, passing, 307), (308, lasting, 308), (302, passing, 405)]
    {
        user.edit(&code, json!({ "redirect_status": status })).is(200);
        let reply = app.visit(&code).is(status);
        assert_eq!(
            [reply.header("location"), reply.header("cache-control")],
            [DESTINATION, caching]
        );
        app.anonymous().send(Method::POST, &format!("/{code}"), "a=1").is(to_post);
    }
    let refused = user.edit(&code, json!({ "redirect_status": 301, "max_clicks": 5 }));
    assert_eq!(refused.problem("invalid_input")["field"], "redirect_status");
}

fn smart_a_permanent_redirect_is_not_cached_past_its_expiry_or_as_its_fallback(app: &TestApp) {
    let user = app.unlimited();
    let code = user.create(link(json!({ "redirect_status": 301, "expires_at": in_seconds(200) })));
    let reply = app.visit(&code).is(301);
    let seconds = reply.header("cache-control").strip_prefix("public, max-age=").unwrap();
    assert!((1..=200).contains(&seconds.parse::<u32>().unwrap()), "{seconds}");

    user.edit(&code, json!({ "starts_at": in_seconds(190), "fallback_url": FALLBACK })).is(200);
    let reply = app.visit(&code);
    assert_has(reply.header("cache-control"), "no-store");
    reply.leads_to(FALLBACK);
}

fn smart_a_preview_shows_every_destination_as_text_and_is_no_click(app: &TestApp) {
    let user = app.unlimited();
    let code = user.create(json!({
        "long_url": "https://example.com/a?b=1&lt;c", "title": "<script>1</script>",
        "note": "A private note", "rules": [{ "long_url": OTHER, "language": ["de"] }],
    }));
    let reply = app.visit(&format!("{code}+")).is(200);
    assert_has(reply.header("cache-control"), "no-store");
    let page = reply.text();
    for part in ["https://example.com/a?b=1&amp;lt;c", OTHER, "/app/report?link="] {
        assert_has(&page, part);
    }
    assert!(!page.contains("<script") && !page.contains("private note"), "{page}");

    user.edit(&code, json!({ "long_url": DESTINATION })).is(200);
    assert_has(&app.visit(&format!("{code}+")).is(200).text(), DESTINATION);
    app.visit(&code).leads_to(DESTINATION);
    user.await_clicks(&code, 1);
}

fn smart_an_exact_code_wins_over_a_preview(app: &TestApp) {
    let user = app.unlimited();
    user.claim("Plus").is(201);
    assert_has(&app.visit("plus+").is(200).text(), DESTINATION);
    user.create(json!({ "long_url": OTHER, "alias": "Plus+" }));
    app.visit("plus+").leads_to(OTHER);
    assert_has(&app.visit("plus++").is(200).text(), OTHER);
    app.visit("no-such-code+").is(404);
}

fn smart_a_link_that_would_not_redirect_everyone_has_no_preview(app: &TestApp) {
    let user = app.unlimited();
    for (change, status) in [
        (json!({ "password": "a secret" }), 404),
        (json!({ "max_clicks": 5 }), 404),
        (json!({ "starts_at": in_seconds(3600) }), 404),
        (json!({ "is_active": false }), 410),
    ] {
        let code = user.new_link();
        app.visit(&format!("{code}+")).is(200);
        user.edit(&code, change).is(200);
        discreet_page(app.visit(&format!("{code}+")), status);
    }
}

fn smart_only_the_schemes_that_the_operator_allows_are_accepted(app: &TestApp) {
    let user = app.unlimited();
    for url in ["tel:+1-201-555-0123", "com.example.app://open/item?id=7"] {
        app.visit(&user.create(json!({ "long_url": url }))).leads_to(url);
    }
    for url in ["sms:+12015550123", "javascript:alert(1)", "data:text/html,a", "file:///a"] {
        user.shorten(json!({ "long_url": url })).problem("invalid_url");
    }
}

#[test]
fn a_scheme_that_runs_in_the_browser_cannot_be_allowed() {
    let deployment = Deployment::embedded();
    for schemes in ["tel,JavaScript:", "data", "file"] {
        let outcome =
            deployment.run(&["serve", "--listen", "127.0.0.1:0", "--allow-schemes", schemes]);
        assert_has(&outcome.refused(), "can never be allowed");
    }
}
