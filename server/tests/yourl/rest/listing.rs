//! Listing, searching, tags and bulk actions.

use model::encode_component;
use serde_json::{Value, json};

use crate::harness::{Case, DESTINATION, TestApp, cases, text};

pub const CASES: &[Case<TestApp>] = cases![
    pages_run_newest_first_and_hold_still_while_links_are_added,
    a_bad_limit_or_cursor_is_refused,
    a_search_or_filter_covers_every_page,
    the_order_by_clicks_continues_across_pages,
    a_tag_is_renamed_or_deleted_on_every_link,
    a_bulk_action_reports_the_links_that_it_could_not_change,
];

fn pages_run_newest_first_and_hold_still_while_links_are_added(app: &TestApp) {
    let user = app.user();
    let empty = json!({ "links": [], "next_cursor": null, "previous_cursor": null });
    assert_eq!(user.read("/links"), empty);
    let mut codes: Vec<_> = (0..6).map(|_| user.new_link()).collect();
    codes.reverse();
    assert_eq!(user.codes("limit=4"), codes);

    let cursor = encode_component(&text(&user.read("/links?limit=3")["next_cursor"]));
    user.new_link();
    let last = user.read(&format!("/links?limit=3&cursor={cursor}"));
    let links = last["links"].as_array().unwrap();
    assert_eq!(links.iter().map(|link| text(&link["short_code"])).collect::<Vec<_>>(), codes[3..]);
    assert_eq!(last.get("next_cursor"), Some(&Value::Null));
}

fn a_bad_limit_or_cursor_is_refused(app: &TestApp) {
    let user = app.user();
    user.read("/links?limit=200");
    for query in ["limit=0", "limit=201", "limit=many", "state=lost", "order=oldest"] {
        user.get(&format!("/api/v1/links?{query}")).problem("invalid_input");
    }
    user.get("/api/v1/links?cursor=not*a*cursor").problem("invalid_cursor");
}

fn a_search_or_filter_covers_every_page(app: &TestApp) {
    let user = app.user();
    let oldest = user.create(json!({ "long_url": DESTINATION, "title": "Été", "tags": ["Work"] }));
    let paused = user.create(json!({ "long_url": "https://example.com/needle-in-a-path" }));
    user.edit(&paused, json!({ "is_active": false })).is(200);
    for _ in 0..3 {
        user.new_link();
    }
    let filters = [
        ("q=%C3%A9T%C3%89", oldest.as_str()),
        ("tag=work", oldest.as_str()),
        ("q=NEEDLE-in", paused.as_str()),
        ("state=paused", paused.as_str()),
    ];
    for (filter, code) in filters {
        assert_eq!(user.codes(&format!("limit=1&{filter}")), [code], "{filter}");
    }
    assert!(user.codes("q=nothing-like-it").is_empty());
}

fn the_order_by_clicks_continues_across_pages(app: &TestApp) {
    let user = app.user();
    let [middle, most, least] = [2, 3, 1].map(|clicks| {
        let code = user.new_link();
        (0..clicks).for_each(|_| app.visit(&code).leads_to(DESTINATION));
        user.await_clicks(&code, clicks);
        code
    });
    assert_eq!(user.codes("order=clicks&limit=2"), [most, middle, least]);
}

fn a_tag_is_renamed_or_deleted_on_every_link(app: &TestApp) {
    let user = app.user();
    let tagged = |tags: Value| user.create(json!({ "long_url": DESTINATION, "tags": tags }));
    let (both, one) = (tagged(json!(["q1/plan", "zoo"])), tagged(json!(["q1/plan"])));
    assert_eq!(user.read("/tags"), json!({ "tags": ["q1/plan", "zoo"] }));

    let renamed = user.patch("/api/v1/tags/q1%2Fplan", json!({ "name": "done" }));
    assert_eq!(renamed.is(200).json(), json!({ "links": 2 }));
    user.delete("/api/v1/tags/zoo").is(204);
    user.delete("/api/v1/tags/zoo").problem("not_found");
    assert_eq!(user.read("/tags"), json!({ "tags": ["done"] }));
    for code in [both, one] {
        assert_eq!(user.link(&code)["tags"], json!(["done"]));
    }
}

fn a_bulk_action_reports_the_links_that_it_could_not_change(app: &TestApp) {
    let user = app.user();
    let (first, second, foreign) = (user.new_link(), user.new_link(), app.user().new_link());
    let act = |action: &str| {
        let bulk = json!({ "codes": [first, foreign, second], "action": action, "tag": "sale" });
        let outcome = user.post("/api/v1/bulk", bulk).is(200).json();
        assert_eq!(outcome["done"], 2, "{outcome}");
        assert_eq!(outcome["failed"][0]["short_code"], foreign);
        assert_eq!(outcome["failed"][0]["error"]["code"], "not_found");
    };
    for (action, tagged) in [("tag", 2), ("untag", 0)] {
        act(action);
        assert_eq!(user.codes("tag=sale").len(), tagged);
    }
    for (action, status) in [("pause", 410), ("resume", 302), ("delete", 410)] {
        act(action);
        let statuses = [&first, &second, &foreign].map(|code| app.visit(code).status);
        assert_eq!(statuses, [status, status, 302], "{action}");
    }
    user.post("/api/v1/bulk", json!({ "codes": [], "action": "pause" })).problem("invalid_input");
}
