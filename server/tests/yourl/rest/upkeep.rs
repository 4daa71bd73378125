//! The trash, the archive, counts, find and replace, and imports that update links.

use http::Method;
use model::{Timestamp, limits};
use serde_json::{Value, json};

use crate::harness::{Case, Client, DESTINATION, Reply, TestApp, assert_has, becomes, cases, text};

pub const CASES: &[Case<TestApp>] = cases![
    a_trashed_link_is_gone_until_it_is_restored,
    a_delete_erases_a_link_in_the_trash_or_out_of_it,
    an_archived_link_counts_clicks_and_leaves_the_default_list,
    a_count_has_the_filters_of_the_list,
    a_replace_of_a_host_is_tried_made_and_undone,
    a_replace_and_its_undo_answer_at_once_if_asked_to,
    a_bad_replace_is_refused_and_changes_nothing,
    an_import_updates_links_only_if_asked_to,
];

const OLD: &str = "https://old.example/a";
const NEW: &str = "https://new.example/a";
const NONE: [&str; 0] = [];

fn act(user: &Client, route: &str) -> Reply {
    user.send(Method::POST, &format!("/api/v1{route}"), "")
}

fn replace(user: &Client, body: Value) -> Reply {
    user.post("/api/v1/replace", body)
}

fn to_the_new_host() -> Value {
    json!({ "find": "old.example", "replace": "new.example" })
}

/// Matched, changed and refused.
#[track_caller]
fn figures(report: &Value) -> [u64; 3] {
    ["matched", "changed", "refused"].map(|name| report[name].as_u64().unwrap())
}

fn a_trashed_link_is_gone_until_it_is_restored(app: &TestApp) {
    let user = app.user();
    let code = user.new_link();
    app.visit(&code).leads_to(DESTINATION);
    user.await_clicks(&code, 1);

    let trashed = act(&user, &format!("/links/{code}/trash")).is(200).json();
    text(&trashed["trashed_at"]).parse::<Timestamp>().unwrap();
    app.visit(&code).is(410);
    assert_eq!(user.codes("state=all"), NONE);
    assert_eq!(user.codes("state=trashed"), [code.as_str()]);
    user.edit(&code, json!({ "title": "New" })).problem("edit_conflict");

    let restored = act(&user, &format!("/links/{code}/restore")).is(200).json();
    assert_eq!(restored.get("trashed_at"), Some(&Value::Null));
    assert_eq!((text(&restored["id"]), user.clicks(&code)), (text(&trashed["id"]), 1));
    app.visit(&code).leads_to(DESTINATION);
    assert_eq!(user.codes(""), [code.as_str()]);
    assert_eq!(user.codes("state=trashed"), NONE);
}

fn a_delete_erases_a_link_in_the_trash_or_out_of_it(app: &TestApp) {
    let user = app.user();
    let codes = [user.new_link(), user.new_link()];
    act(&user, &format!("/links/{}/trash", codes[0])).is(200);
    for code in &codes {
        user.remove(code).is(204);
        act(&user, &format!("/links/{code}/restore")).problem("not_found");
        app.visit(code).is(410);
    }
    assert_eq!(user.codes("state=trashed"), NONE);
}

fn an_archived_link_counts_clicks_and_leaves_the_default_list(app: &TestApp) {
    let user = app.user();
    let code = user.new_link();
    let archived = user.edit(&code, json!({ "is_archived": true })).is(200).json();
    assert_eq!(archived["is_archived"], true);
    app.visit(&code).leads_to(DESTINATION);
    user.await_clicks(&code, 1);
    assert_eq!(user.codes(""), NONE);
    assert_eq!(user.codes("state=archived"), [code.as_str()]);

    user.edit(&code, json!({ "is_archived": null })).problem("invalid_input");
    user.edit(&code, json!({ "is_archived": false })).is(200);
    assert_eq!(user.codes(""), [code.as_str()]);
}

fn a_count_has_the_filters_of_the_list(app: &TestApp) {
    let user = app.user();
    let clicked = user.create(json!({ "long_url": DESTINATION, "tags": ["sale"] }));
    let (unused, trashed) = (user.new_link(), user.new_link());
    act(&user, &format!("/links/{trashed}/trash")).is(200);
    app.visit(&clicked).is(302);
    user.await_clicks(&clicked, 1);

    assert_eq!(user.codes("unused_since=2020-01-01"), [unused]);
    for (filter, count, clicks) in [
        ("limit=1", 2, 1),
        ("tag=sale", 1, 1),
        ("q=nothing-like-it", 0, 0),
        ("state=trashed", 1, 0),
        ("unused_since=2020-01-01", 1, 0),
        ("unused_since=2190-01-01T00:00:00Z", 2, 1),
    ] {
        let counted = user.read(&format!("/link-count?{filter}"));
        assert_eq!(counted, json!({ "count": count, "clicks": clicks }), "{filter}");
    }
    for route in ["links", "link-count"] {
        for date in ["yesterday", "2026-02-30", "2026-03-14T12:00"] {
            let refused = user.get(&format!("/api/v1/{route}?unused_since={date}"));
            assert_eq!(refused.problem("invalid_input")["field"], "unused_since");
        }
    }
}

fn a_replace_of_a_host_is_tried_made_and_undone(app: &TestApp) {
    let user = app.user();
    let create = |url: &str| user.create(json!({ "long_url": url }));
    let (moved, edited) = (create(OLD), create(OLD));
    let spared = ["https://old.example.evil.org/a", "https://example.com/?from=old.example"]
        .map(|url| (create(url), url));

    let mut dry_run = to_the_new_host();
    dry_run["dry_run"] = json!(true);
    let tried = replace(&user, dry_run).is(200).json();
    assert_eq!((figures(&tried), tried.get("id")), ([2, 2, 0], Some(&Value::Null)));
    let change = json!({ "short_code": moved, "field": "long_url", "before": OLD, "after": NEW });
    assert!(tried["sample"].as_array().unwrap().contains(&change), "{tried}");
    app.visit(&moved).leads_to(OLD);

    let report = replace(&user, to_the_new_host()).is(200).json();
    let route = format!("/replace/{}", text(&report["id"]));
    assert_eq!((figures(&report), &report["sample"]), ([2, 2, 0], &tried["sample"]));
    assert_eq!(user.read(&route), report);
    app.visit(&moved).leads_to(NEW);
    for (code, url) in &spared {
        app.visit(code).leads_to(url);
    }

    user.edit(&edited, json!({ "title": "Edited since" })).is(200);
    let undone = act(&user, &format!("{route}/undo")).is(200).json();
    assert_eq!(undone, json!({ "changed": 1, "skipped": 1, "refused_links": [] }));
    app.visit(&moved).leads_to(OLD);
    app.visit(&edited).leads_to(NEW);
    act(&user, "/replace/unknown/undo").problem("not_found");
}

fn a_replace_and_its_undo_answer_at_once_if_asked_to(app: &TestApp) {
    let user = app.user();
    let (code, hurried) =
        (user.create(json!({ "long_url": OLD })), user.with("prefer", "respond-async"));
    let follow = |reply: Reply| {
        let accepted = reply.is(202);
        let state = || text(&user.get(accepted.header("location")).is(200).json()["state"]);
        becomes("done".to_owned(), state);
        format!("/replace/{}", text(&accepted.json()["job"]["id"]))
    };
    let route = follow(replace(&hurried, to_the_new_host()));
    assert_eq!(figures(&user.read(&route)), [1, 1, 0]);
    app.visit(&code).leads_to(NEW);
    follow(act(&hurried, &format!("{route}/undo")));
    app.visit(&code).leads_to(OLD);
}

fn a_bad_replace_is_refused_and_changes_nothing(app: &TestApp) {
    let user = app.user();
    let code = user.create(json!({ "long_url": OLD }));
    let before = user.link(&code);
    for (body, field) in [
        (json!({ "find": "", "replace": "new.example" }), "find"),
        (json!({ "find": " ", "replace": "x", "mode": "text" }), "find"),
        (json!({ "find": "old.example/a", "replace": "new.example" }), "find"),
        (json!({ "find": "old.example", "replace": "" }), "replace"),
    ] {
        assert_eq!(replace(&user, body).problem("invalid_input")["field"], field);
    }
    let mut misspelt = to_the_new_host();
    misspelt["dryrun"] = json!(true);
    replace(&user, misspelt).problem("invalid_input");

    let longest = "x".repeat(limits::DESTINATION_BYTES);
    for (find, with) in [("old.example", "not a host"), ("/a", longest.as_str())] {
        let body = json!({ "find": find, "replace": with, "mode": "text" });
        let report = replace(&user, body).is(200).json();
        let refused = &report["refused_links"][0];
        assert_eq!((figures(&report), text(&refused["short_code"])), ([1, 0, 1], code.clone()));
        assert_eq!(refused["error"]["code"], "invalid_url", "{refused}");
        assert_eq!(text(&refused["error"]["detail"]).contains("too long"), with == longest);
    }
    assert_eq!(user.link(&code), before);
}

fn an_import_updates_links_only_if_asked_to(app: &TestApp) {
    let user = app.user();
    let code = user.create(json!({ "long_url": OLD, "title": "Kept" }));
    let file = user.get("/api/v1/export").is(200).text().replace(OLD, NEW);
    let import = |query: &str| {
        user.send(Method::POST, &format!("/api/v1/import?{query}"), &file).is(200).json()
    };
    assert_eq!(import("update=false")["updated"], 0);
    let change = json!({ "short_code": code, "field": "long_url", "before": OLD, "after": NEW });
    for (query, destination) in [("update=true&dry_run=true", OLD), ("update=true", NEW)] {
        let report = import(query);
        let counts = ["created", "updated", "refused"].map(|name| &report[name]);
        assert_eq!(json!(counts), json!([0, 1, 0]), "{report}");
        assert_eq!(report["updated_rows"], json!([{ "line": 2, "changes": [change] }]));
        app.visit(&code).leads_to(destination);
    }
    assert_eq!(import("update=true")["updated"], 0);
    assert_eq!(user.link(&code)["title"], "Kept");
}

#[test]
fn the_import_command_previews_each_update() {
    let app = TestApp::embedded(&[]);
    let owner = app.deployment.add_user(&[]);
    let user = app.key(&owner, &[]);
    user.create(json!({ "long_url": OLD, "alias": "menu", "title": "Kept" }));
    let file = format!("short_code,long_url\nmenu,{NEW}\n");
    let import = |options: &[&str]| {
        let command = ["import", "-", "--owner", owner.as_str(), "--update"];
        app.deployment.run_with_input(&[&command[..], options].concat(), &file).ok()
    };

    let preview = import(&["--dry-run"]);
    assert_has(&preview, &format!("Line 2, long_url of menu: “{OLD}” → “{NEW}”"));
    assert_has(&preview, "Would update 1 ");
    assert_eq!(user.link("menu")["long_url"], OLD);
    assert_has(&import(&[]), "Updated 1 ");
    let link = user.link("menu");
    assert_eq!(json!([link["long_url"], link["title"]]), json!([NEW, "Kept"]));
}

#[test]
fn a_replace_counts_as_one_request() {
    let app = TestApp::embedded(&["--free-writes", "1/3"]);
    let user = app.user();
    let links = vec![json!({ "long_url": OLD }); 10];
    user.post("/api/v1/shorten/bulk", json!({ "links": links })).is(200);
    assert_eq!(figures(&replace(&user, to_the_new_host()).is(200).json()), [10, 10, 0]);
    user.new_link();
    replace(&user, to_the_new_host()).problem("rate_limited");
}
