//! Credentials, origins and the quota, on a sample of routes. `access/table.txt` has every route.

use http::Method;
use serde_json::json;

use crate::harness::{Case, DESTINATION, TestApp, cases};

pub const CASES: &[Case<TestApp>] = cases![
    each_kind_of_bad_credential_is_asked_for_a_bearer_token,
    another_users_link_is_not_found,
    a_read_only_key_reads_everything_and_changes_nothing,
    a_cookie_changes_things_only_from_our_own_origin,
    the_daily_quota_refuses_with_the_time_to_wait,
];

const LINK_READS: [&str; 6] = ["", "/history", "/qr", "/stats", "/stats/export", "/clicks"];
const ACCOUNT_READS: [&str; 7] =
    ["/links", "/stats", "/stats/export", "/clicks", "/aliases/unused", "/tags", "/me"];

fn reads(code: &str) -> Vec<String> {
    let of_link = LINK_READS.map(|route| format!("/api/v1/links/{code}{route}"));
    of_link.into_iter().chain(ACCOUNT_READS.map(|route| format!("/api/v1{route}"))).collect()
}

fn writes(code: &str) -> [(Method, String, String); 6] {
    let link = format!("/links/{code}");
    let writes = [
        (Method::POST, "/shorten", json!({ "long_url": DESTINATION })),
        (Method::PATCH, link.as_str(), json!({ "is_active": false })),
        (Method::DELETE, link.as_str(), json!({})),
        (Method::POST, "/bulk", json!({ "codes": [code], "action": "delete" })),
        (Method::PATCH, "/tags/kept", json!({ "name": "lost" })),
        (Method::DELETE, "/tags/kept", json!({})),
    ];
    writes.map(|(method, route, body)| (method, format!("/api/v1{route}"), body.to_string()))
}

fn each_kind_of_bad_credential_is_asked_for_a_bearer_token(app: &TestApp) {
    let code = app.user().new_link();
    let strangers = [
        app.anonymous(),
        app.bearer("yourl_unknown"),
        app.bearer("not.a.token"),
        app.anonymous().with("authorization", "Basic dXNlcjpwYXNz"),
        app.browser().with("cookie", "__session=unknown"),
    ];
    for stranger in strangers {
        let reads = reads(&code).into_iter().map(|path| (Method::GET, path, String::new()));
        for (method, path, body) in reads.chain(writes(&code)) {
            let reply = stranger.send(method, &path, &body);
            reply.problem("unauthenticated");
            assert_eq!(reply.header("www-authenticate"), "Bearer");
        }
    }
}

fn another_users_link_is_not_found(app: &TestApp) {
    let (owner, other) = (app.user(), app.admin());
    let code = owner.new_link();
    let unknown = other.get("/api/v1/links/no-such-code").problem("not_found");
    for route in LINK_READS {
        assert_eq!(
            other.get(&format!("/api/v1/links/{code}{route}")).problem("not_found"),
            unknown
        );
    }
    other.edit(&code, json!({ "is_active": false })).problem("not_found");
    other.remove(&code).problem("not_found");
    assert!(other.codes("").is_empty());
    app.visit(&code).leads_to(DESTINATION);
}

fn a_read_only_key_reads_everything_and_changes_nothing(app: &TestApp) {
    let email = app.deployment.add_user(&[]);
    let (full, reader) = (app.key(&email, &[]), app.key(&email, &["--read-only"]));
    let code = full.create(json!({ "long_url": DESTINATION, "tags": ["kept"] }));
    let before = full.read("/links");
    for path in reads(&code) {
        reader.get(&path).is(200);
    }
    for (method, path, body) in writes(&code) {
        reader.send(method, &path, &body).problem("forbidden");
    }
    assert_eq!(full.read("/links"), before);
}

fn a_cookie_changes_things_only_from_our_own_origin(app: &TestApp) {
    let browser = app.cookie(&app.deployment.add_member());
    let code = browser.new_link();
    let https = app.base_url.replace("http:", "https:");
    let origins = ["https://other.example", "null", "http://127.0.0.1", https.as_str()];
    let foreign = origins.map(|origin| browser.with("origin", origin));
    for client in foreign.into_iter().chain([browser.without("origin")]) {
        for (method, path, body) in writes(&code) {
            client.send(method, &path, &body).problem("wrong_origin");
        }
        assert_eq!(client.codes(""), [code.as_str()]);
    }
    browser.with("origin", app.base_url.replace("127.0.0.1", "localhost")).remove(&code).is(204);
}

fn the_daily_quota_refuses_with_the_time_to_wait(app: &TestApp) {
    let email = app.deployment.add_user(&["--tier", "pro"]);
    let user = app.key(&email, &[]);
    let codes: Vec<_> = (0..3).map(|_| user.new_link()).collect();
    user.remove(&codes[0]).is(204);

    let refused = user.shorten(json!({ "long_url": DESTINATION }));
    refused.problem("quota_exceeded");
    assert!(refused.retry_after() <= 86_400);
    let me = user.read("/me");
    let seen = json!([me["email"], me["tier"], me["quota"]["used"], me["quota"]["limit"]]);
    assert_eq!(seen, json!([email, "pro", 3, 3]));

    app.deployment.run(&["user", "set", &email, "--tier", "unlimited"]).ok();
    user.new_link();
}
