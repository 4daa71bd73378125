//! The OpenAPI document, and the reference page that is made from it.

use std::{collections::BTreeSet, env, fs};

use serde_json::{Value, json};

use crate::harness::{TestApp, assert_has, text};

const SNAPSHOT: &str = "../docs/openapi.json";

fn document(app: &TestApp) -> Value {
    app.anonymous().get("/api/openapi.json").is(200).json()
}

fn operations(document: &Value) -> Vec<&Value> {
    let paths = document["paths"].as_object().unwrap().values();
    paths.flat_map(|methods| methods.as_object().unwrap().values()).collect()
}

/// What stands between each `start` and the next `end`.
fn between<'a>(text: &'a str, start: &str, end: char) -> Vec<&'a str> {
    text.split(start).skip(1).map(|rest| rest.split(end).next().unwrap()).collect()
}

#[test]
fn the_document_matches_its_snapshot() {
    let served = format!("{:#}\n", document(&TestApp::embedded(&[])));
    if env::var_os("YOURL_UPDATE_SNAPSHOT").is_some() {
        fs::write(SNAPSHOT, &served).unwrap();
    }
    let kept = fs::read_to_string(SNAPSHOT).unwrap();
    let difference =
        served.lines().zip(kept.lines()).enumerate().find(|(_, (new, old))| new != old);
    assert!(
        served == kept,
        "the API has changed, first at {difference:?}. If that is meant, run this test again with \
         YOURL_UPDATE_SNAPSHOT=1, and commit docs/openapi.json"
    );
}

#[test]
fn every_operation_is_described_and_every_reference_resolves() {
    let document = document(&TestApp::embedded(&[]));
    assert_eq!(document["openapi"], "3.1.0");
    let mut ids = BTreeSet::new();
    for operation in operations(&document) {
        assert!(ids.insert(text(&operation["operationId"])), "a second {operation}");
        assert!(operation["summary"].is_string(), "{operation}");
        let tags = document["tags"].as_array().unwrap();
        assert!(tags.iter().any(|tag| tag["name"] == operation["tags"][0]), "{operation}");
    }
    for target in between(&document.to_string(), "\"$ref\":\"#", '"') {
        assert!(document.pointer(target).is_some(), "{target} is missing");
    }
}

#[test]
fn the_schemas_of_links_have_exactly_the_fields_that_the_server_knows() {
    let app = TestApp::embedded(&[]);
    let (document, user) = (document(&app), app.user());
    let names = |object: &Value| object.as_object().unwrap().keys().cloned().collect();
    let fields = |schema: &str| -> BTreeSet<String> {
        names(&document["components"]["schemas"][schema]["properties"])
    };
    let code = user.new_link();
    assert_eq!(fields("Link"), names(&user.link(&code)));

    // A patch's schema is not derived, and its refusal lists the fields that it takes.
    let detail = text(&user.edit(&code, json!({ "?": 0 })).problem("invalid_input")["detail"]);
    let quoted = detail.split('`').skip(1).step_by(2).filter(|name| *name != "?");
    assert_eq!(fields("LinkPatch"), quoted.map(str::to_owned).collect());
}

#[test]
fn the_examples_of_requests_are_accepted() {
    let app = TestApp::embedded(&[]);
    let (document, user) = (document(&app), app.user());
    let example = |schema: &str| document["components"]["schemas"][schema]["examples"][0].clone();
    user.shorten(example("NewLink")).is(201);
    user.post("/api/v1/shorten/bulk", example("NewLinks")).is(200);
    user.edit("menu", example("LinkPatch")).is(200);
    let variants = json!([example("Variant"), { "long_url": "example.com/a", "weight": 50 }]);
    user.edit("menu", json!({ "rules": [example("Rule")], "variants": variants })).is(200);
    user.post("/api/v1/links/menu/codes", example("NewCode")).is(200);
    assert_eq!(user.post("/api/v1/bulk", example("BulkChange")).is(200).json()["done"], 2);
    user.patch("/api/v1/tags/print", example("Rename")).is(200);
}

#[test]
fn the_reference_page_shows_our_document_and_needs_nothing_from_outside() {
    let app = TestApp::embedded(&[]);
    let reply = app.anonymous().get("/api/docs").is(200);
    let policy = reply.header("content-security-policy");
    assert_has(policy, "default-src 'none'");
    for source in policy.split(';').flat_map(|rule| rule.split_whitespace().skip(1)) {
        assert!(["'none'", "'self'", "data:"].contains(&source), "{policy}");
    }

    let page = reply.text();
    assert!(!page.contains("<script>") && !page.contains(" style="));
    for target in [between(&page, " href=\"", '"'), between(&page, " src=\"", '"')].concat() {
        assert!(target.starts_with('/') && !target.starts_with("//"), "{target}");
        app.anonymous().get(target).is(200);
    }
    let settings = app.anonymous().get("/api/docs/swagger-initializer.js").is(200).text();
    assert_has(&settings, r#""url": "/api/openapi.json""#);
    app.anonymous().get("/api/docs/unknown.js").problem("not_found");
}
