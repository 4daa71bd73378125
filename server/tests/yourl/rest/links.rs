//! Creating, reading, editing and deleting one link.

use http::Method;
use model::{Timestamp, encode_code};
use serde_json::json;

use crate::harness::{Case, DESTINATION, TestApp, assert_has, cases, text};

pub const CASES: &[Case<TestApp>] = cases![
    a_new_link_has_the_documented_shape,
    bad_input_names_its_field_and_creates_nothing,
    a_bad_parameter_or_a_missing_field_is_named,
    an_unreadable_request_is_a_problem,
    reuse_returns_only_the_callers_own_link,
    an_alias_is_kept_as_typed_and_unique_in_any_case,
    our_own_routes_are_refused_as_aliases,
    codes_with_slashes_and_other_scripts_work_in_api_paths,
    a_patch_keeps_what_is_absent_and_clears_what_is_null,
    a_stale_edit_is_refused_and_history_shows_each_version,
    a_deleted_code_is_kept_for_its_owner,
    a_qr_code_comes_as_svg_or_png,
];

fn a_new_link_has_the_documented_shape(app: &TestApp) {
    let user = app.user();
    let reply = user.shorten(json!({ "long_url": " example.com/a b " })).is(201);
    let link = reply.json();
    let code = text(&link["short_code"]);
    assert!(code.len() == 7 && code.chars().all(|c| c.is_ascii_alphanumeric()), "{code}");
    assert_eq!(reply.header("location"), format!("{}/api/v1/links/{code}", app.base_url));

    let expected = json!({
        "short_url": format!("{}/{code}", app.base_url), "long_url": "https://example.com/a%20b",
        "title": null, "tags": [], "expires_at": null, "is_active": true, "click_count": 0,
        "is_archived": false, "trashed_at": null, "broken_since": null,
    });
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(link.get(field), Some(value), "{field}");
    }
    let created_at = text(&link["created_at"]);
    assert!(created_at.ends_with('Z') && created_at.parse::<Timestamp>().is_ok(), "{created_at}");
    assert_eq!(user.link(&code)["created_at"], created_at);
}

fn bad_input_names_its_field_and_creates_nothing(app: &TestApp) {
    let user = app.user();
    let inputs = [
        ("long_url", json!("javascript:alert(1)"), "invalid_url"),
        ("long_url", json!("https://intranet.local/"), "invalid_url"),
        ("long_url", json!(format!("{}/ping", app.base_url)), "invalid_url"),
        ("long_url", json!(7), "invalid_input"),
        ("alias", json!("two words"), "invalid_alias"),
        ("alias", json!("a/../b"), "invalid_alias"),
        ("title", json!("t".repeat(501)), "invalid_input"),
        ("tags", json!(["a,b"]), "invalid_input"),
        ("expires_at", json!("tomorrow"), "invalid_input"),
        ("expires_at", json!("2001-01-01T00:00:00Z"), "invalid_input"),
    ];
    for (field, value, code) in inputs {
        let mut link = json!({ "long_url": DESTINATION });
        link[field] = value;
        assert_eq!(user.shorten(link).problem(code)["field"], field);
    }
    let misspelt = user.shorten(json!({ "long_url": DESTINATION, "titel": "x" }));
    assert_has(&text(&misspelt.problem("invalid_input")["detail"]), "titel");
    assert_has(&text(&user.shorten(json!({})).problem("invalid_input")["detail"]), "long_url");
    assert!(user.codes("").is_empty());
    assert_eq!(user.read("/me")["quota"]["used"], 0);
}

fn a_bad_parameter_or_a_missing_field_is_named(app: &TestApp) {
    let admin = app.admin();
    let get = |route: &str| admin.get(&format!("/api/v1{route}"));
    let post = |route: &str| admin.post(&format!("/api/v1{route}"), json!({}));
    let refusals = [
        (get("/links?state=x"), "state"),
        (get("/links?order=x"), "order"),
        (get("/links?limit=x"), "limit"),
        (get("/links?limit=1&limit=2"), "limit"),
        (get(&format!("/links/{}/qr?format=x", admin.new_link())), "format"),
        (get("/export?format=x"), "format"),
        (get("/admin/reports?resolved=x"), "resolved"),
        (post("/import?dryrun=true"), "dryrun"),
        (post("/shorten"), "long_url"),
        (post("/shorten/bulk"), "links"),
        (post("/bulk"), "codes"),
    ];
    for (reply, field) in refusals {
        let problem = reply.is(422).problem("invalid_input");
        assert_eq!(problem["field"], field, "{problem}");
        assert_has(&text(&problem["detail"]), &format!("`{field}`"));
    }
}

fn an_unreadable_request_is_a_problem(app: &TestApp) {
    let user = app.user();
    for body in ["", "{", "[\"https://example.com/\"]", "long_url=x"] {
        user.send(Method::POST, "/api/v1/shorten", body).problem("bad_request");
    }
    user.send(Method::POST, "/api/v1/shorten", &" ".repeat(300_000)).problem("too_large");
    user.get("/api/v1/links/%FF").problem("bad_request");
    user.get("/api/v1/nothing").problem("not_found");
    let wrong = user.get("/api/v1/shorten");
    wrong.problem("method_not_allowed");
    assert_eq!(wrong.header("allow"), "POST");

    let code = user.new_link();
    user.delete(&format!("/api/v1/links/{code}?domain=other.example")).problem("not_found");
    user.read(&format!("/links/{code}?domain={}", app.address));
}

fn reuse_returns_only_the_callers_own_link(app: &TestApp) {
    let (user, other) = (app.user(), app.user());
    let code = user.new_link();
    let again = json!({ "long_url": DESTINATION, "reuse": true });
    assert_eq!(user.shorten(again.clone()).is(200).json()["short_code"], code);
    assert_ne!(other.create(again), code);
    assert_ne!(user.new_link(), code);
}

fn an_alias_is_kept_as_typed_and_unique_in_any_case(app: &TestApp) {
    let (user, other) = (app.user(), app.user());
    assert_eq!(user.read("/aliases/SpringSale"), json!({ "is_available": true, "reason": null }));
    assert_eq!(user.claim("SpringSale").is(201).json()["short_code"], "SpringSale");
    user.claim("springsale").problem("alias_taken");
    for near in ["SPRINGSALE", "springsale.", "springsale+", "springsale/login"] {
        other.claim(near).problem("alias_taken");
    }
    let taken = other.read("/aliases/springsale");
    assert!(taken["is_available"] == false && taken["reason"].is_string(), "{taken}");
    assert_eq!(user.read("/me")["quota"]["used"], 1);
}

fn our_own_routes_are_refused_as_aliases(app: &TestApp) {
    let user = app.user();
    let routes = ["app", "API", "app/assets", "favicon.ico", "robots.txt", ".well-known/x"];
    for alias in routes.into_iter().chain(["yourls-api.php"]) {
        assert_has(&text(&user.claim(alias).problem("invalid_alias")["detail"]), "reserved");
    }
    for alias in ["login", "help", "apple", "api-docs"] {
        user.claim(alias).is(201);
        app.visit(alias).leads_to(DESTINATION);
    }
}

fn codes_with_slashes_and_other_scripts_work_in_api_paths(app: &TestApp) {
    let user = app.user();
    for alias in ["docs/stats", "Café/メニュー", "🎉", "c++"] {
        let link = user.claim(alias).is(201).json();
        assert_eq!(link["short_url"], format!("{}/{}", app.base_url, encode_code(alias)));
        assert_eq!(user.link(alias)["short_code"], alias);
        assert_eq!(user.stats(alias)["clicks"], 0);
        user.edit(alias, json!({ "long_url": "https://example.com/edited" })).is(200);
        app.visit(&encode_code(alias)).leads_to("https://example.com/edited");
        user.remove(alias).is(204);
        app.visit(&encode_code(alias)).is(410);
    }
}

fn a_patch_keeps_what_is_absent_and_clears_what_is_null(app: &TestApp) {
    let user = app.user();
    let code = user.create(json!({
        "long_url": DESTINATION, "title": "Title", "note": "Note", "tags": ["one"],
        "expires_at": "2190-01-01T02:00:00+02:00",
    }));
    let fields = |patch| {
        let link = user.edit(&code, patch).is(200).json();
        assert_eq!(link, user.link(&code));
        json!([link["long_url"], link["title"], link["note"], link["tags"], link["expires_at"]])
    };
    let end = "2190-01-01T00:00:00Z";
    assert_eq!(
        fields(json!({ "title": "New" })),
        json!([DESTINATION, "New", "Note", ["one"], end])
    );
    let cleared = json!([DESTINATION, null, "Note", [], null]);
    assert_eq!(fields(json!({ "title": null, "tags": null, "expires_at": null })), cleared);

    user.edit(&code, json!({ "long_url": null })).problem("invalid_input");
    user.edit(&code, json!({ "title": "Lost", "long_url": "ftp://example.com/" }))
        .problem("invalid_url");
    assert_eq!(fields(json!({})), cleared);
}

fn a_stale_edit_is_refused_and_history_shows_each_version(app: &TestApp) {
    let user = app.user();
    let code = user.new_link();
    let version = user.link(&code)["version"].clone();
    let edit = |url: &str| user.edit(&code, json!({ "long_url": url, "if_version": version }));
    edit("https://example.com/first").is(200);
    edit("https://example.com/second").problem("edit_conflict");

    let history = user.read(&format!("/links/{code}/history"));
    let revisions = history["revisions"].as_array().unwrap();
    let urls: Vec<_> = revisions.iter().map(|revision| text(&revision["long_url"])).collect();
    assert_eq!(urls, ["https://example.com/first", DESTINATION]);
    assert_has(&text(&revisions[0]["changed_by"]), &text(&user.read("/me")["email"]));
}

fn a_deleted_code_is_kept_for_its_owner(app: &TestApp) {
    let (user, other) = (app.user(), app.user());
    user.claim("poster").is(201);
    assert!(user.remove("poster").is(204).body.is_empty());
    user.get("/api/v1/links/poster").problem("not_found");
    user.remove("poster").problem("not_found");
    assert!(user.codes("").is_empty());

    other.claim("poster").problem("alias_taken");
    user.claim("poster").is(201);
    app.visit("poster").leads_to(DESTINATION);
}

fn a_qr_code_comes_as_svg_or_png(app: &TestApp) {
    let user = app.user();
    let path = format!("/api/v1/links/{}/qr", user.new_link());
    let formats = [
        ("", "image/svg+xml", &b"<svg"[..]),
        ("?format=svg", "image/svg+xml", &b"<svg"[..]),
        ("?format=png", "image/png", &b"\x89PNG"[..]),
    ];
    for (query, media_type, start) in formats {
        let image = user.get(&format!("{path}{query}")).is(200);
        assert_eq!(image.header("content-type"), media_type);
        assert!(image.body.starts_with(start), "{image:?}");
    }
    user.get(&format!("{path}?format=gif")).problem("invalid_input");
}
