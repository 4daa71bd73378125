//! Creating many links at once, and retrying a create safely.

use http::Method;
use serde_json::{Value, json};

use crate::harness::{Case, Client, DESTINATION, Reply, TestApp, assert_has, at_once, cases, text};

pub const CASES: &[Case<TestApp>] = cases![
    each_bulk_link_has_its_result_in_its_place,
    a_bulk_of_a_thousand_long_links_fits,
    a_bulk_that_is_wrong_as_a_whole_creates_nothing,
    a_bulk_stops_at_the_daily_quota,
    a_repeated_idempotency_key_gives_the_same_link,
    an_idempotency_key_belongs_to_one_user_and_one_request,
    concurrent_retries_under_one_key_make_one_link,
    a_repeated_bulk_gives_the_same_links,
];

const BULK: &str = "/api/v1/shorten/bulk";

fn bulk(user: &Client, links: Value) -> Reply {
    user.post(BULK, json!({ "links": links }))
}

/// The code of each link, or of its error.
#[track_caller]
fn outcomes(reply: &Reply) -> Vec<String> {
    assert_eq!(reply.status, 200, "{reply:?}");
    let outcome = |result: &Value| {
        assert_eq!(result.as_object().unwrap().len(), 1, "{result}");
        text(result.pointer("/link/short_code").unwrap_or(&result["error"]["code"]))
    };
    reply.json()["results"].as_array().unwrap().iter().map(outcome).collect()
}

fn each_bulk_link_has_its_result_in_its_place(app: &TestApp) {
    let user = app.user();
    let links = [
        (json!(DESTINATION), "bad_request"),
        (json!({ "long_url": "https://example.com/1", "alias": "bulk-one" }), "bulk-one"),
        (json!({ "long_url": 7 }), "invalid_input"),
        (json!({ "long_url": "javascript:alert(1)" }), "invalid_url"),
        (json!({ "long_url": DESTINATION, "titel": "x" }), "invalid_input"),
        (json!({ "long_url": DESTINATION, "note": "n".repeat(300_000) }), "too_large"),
        (json!({ "long_url": "https://example.com/2", "alias": "bulk-two" }), "bulk-two"),
        (json!({ "long_url": DESTINATION, "alias": "BULK-ONE" }), "alias_taken"),
        (json!(null), "bad_request"),
    ];
    let reply = bulk(&user, links.iter().map(|(link, _)| link.clone()).collect());
    assert_eq!(outcomes(&reply), links.map(|(_, outcome)| outcome));
    let error = &reply.json()["results"][2]["error"];
    assert_eq!(json!([error["status"], error["field"]]), json!([422, "long_url"]));

    app.visit("bulk-one").leads_to("https://example.com/1");
    app.visit("bulk-two").leads_to("https://example.com/2");
    assert_eq!(user.read("/me")["quota"]["used"], 2);
    assert_eq!(outcomes(&bulk(&user, json!([[], {}]))), ["bad_request", "invalid_input"]);
}

fn a_bulk_of_a_thousand_long_links_fits(app: &TestApp) {
    let user = app.user();
    let destination = |n: usize| format!("https://example.com/{n:04}/{}", "x".repeat(2500));
    let links = (0..1000).map(|n| json!({ "long_url": destination(n) }));
    let codes = outcomes(&bulk(&user, links.collect()));
    assert_eq!(user.read("/me")["quota"]["used"], 1000);
    for n in [0, 499, 999] {
        app.visit(&codes[n]).leads_to(&destination(n));
    }
}

fn a_bulk_that_is_wrong_as_a_whole_creates_nothing(app: &TestApp) {
    let user = app.user();
    let link = json!({ "long_url": DESTINATION });
    for links in [json!([]), json!(vec![&link; 1001]), link.clone()] {
        let problem = bulk(&user, links).problem("invalid_input");
        assert_eq!(problem["field"], "links");
        assert_has(&text(&problem["detail"]), "1 to 1000");
    }
    user.post(BULK, json!({ "links": [link], "tag": "x" })).problem("invalid_input");
    user.post(BULK, json!({})).problem("invalid_input");
    user.post(BULK, json!([[link]])).problem("bad_request");
    user.send(Method::POST, BULK, &format!("{{\"links\": [{link}")).problem("bad_request");
    assert!(user.codes("").is_empty());
}

fn a_bulk_stops_at_the_daily_quota(app: &TestApp) {
    let user = app.user_with(&["--tier", "pro"]);
    let outcomes = outcomes(&bulk(&user, json!(vec![json!({ "long_url": DESTINATION }); 5])));
    assert_eq!(outcomes[3..], ["quota_exceeded"; 2]);
    assert_eq!(user.codes("").len(), 3);
}

fn a_repeated_idempotency_key_gives_the_same_link(app: &TestApp) {
    let user = app.user();
    let links =
        [json!({ "long_url": DESTINATION }), json!({ "long_url": DESTINATION, "alias": "once" })];
    for (n, link) in links.into_iter().enumerate() {
        let keyed = user.with("idempotency-key", format!("order-{n}"));
        let (first, again) = (keyed.shorten(link.clone()).is(201), keyed.shorten(link).is(201));
        assert_eq!(first.json(), again.json());
        assert_eq!(first.header("location"), again.header("location"));
        let replayed = [&first, &again].map(|reply| reply.header("idempotent-replayed"));
        assert_eq!(replayed, ["", "true"]);
    }
    assert_eq!(user.codes("").len(), 2);
    assert_eq!(user.read("/me")["quota"]["used"], 2);
}

fn an_idempotency_key_belongs_to_one_user_and_one_request(app: &TestApp) {
    let [user, other] = [app.user(), app.user()].map(|user| user.with("idempotency-key", "same"));
    assert_ne!(user.new_link(), other.new_link());
    let reused = user.shorten(json!({ "long_url": "https://example.com/else" }));
    assert_eq!(reused.problem("key_reused")["field"], "Idempotency-Key");
    for key in [&b""[..], &[b'k'; 256], b"\xff"] {
        let refused = user.with("idempotency-key", key).shorten(json!({ "long_url": DESTINATION }));
        assert_eq!(refused.problem("invalid_input")["field"], "Idempotency-Key");
    }
    assert_eq!(user.codes("").len(), 1);
}

fn concurrent_retries_under_one_key_make_one_link(app: &TestApp) {
    let user = app.user().with("idempotency-key", "raced");
    let mut codes = at_once(6, |_| user.new_link());
    codes.dedup();
    assert_eq!(codes.len(), 1, "{codes:?}");
    assert_eq!(user.codes(""), codes);
}

fn a_repeated_bulk_gives_the_same_links(app: &TestApp) {
    let user = app.user().with("idempotency-key", "batch");
    let links = json!([{ "long_url": DESTINATION }, 7, { "long_url": DESTINATION }]);
    let (first, again) = (bulk(&user, links.clone()), bulk(&user, links));
    assert_eq!(outcomes(&first), outcomes(&again));
    assert_eq!([&first, &again].map(|reply| reply.header("idempotent-replayed")), ["", "true"]);
    bulk(&user, json!([{ "long_url": DESTINATION }])).problem("key_reused");
    assert_eq!(user.codes("").len(), 2);
}
