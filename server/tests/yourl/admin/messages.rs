//! What the admin area says must be what has happened.

use serde_json::{Value, json};
use store::{Fields, Table};

use super::{forms::signed_in_admin, report};
use crate::harness::{Client, DESTINATION, TestApp, assert_has, becomes, text, wait};

pub fn first_row(admin: &Client, tab: &str, q: &str) -> Value {
    row_at(admin, tab, q, 0)
}

pub fn row_at(admin: &Client, tab: &str, q: &str, index: usize) -> Value {
    let board = admin.post("/api/fn/view_admin", json!({ "tab": tab, "q": q, "cursor": null }));
    board.is(200).json()["rows"][index].take()
}

/// Sends a form, and gives the message.
#[track_caller]
pub fn act(admin: &Client, verb: &str, subject: &str, values: &[(&str, &str)]) -> String {
    let fields = [&[("verb", verb), ("subject", subject)][..], values].concat();
    text(&admin.submit("administer", &fields).is(200).json()["text"])
}

#[test]
fn a_link_that_something_else_stops_can_be_blocked_and_is_not_called_unblocked() {
    let app = TestApp::embedded(&[]);
    let (admin, owner) = (signed_in_admin(&app), app.user());
    let id = text(&owner.read("/me")["id"]);
    owner.claim("menu").is(201);
    let button = || first_row(&admin, "links", "menu")["forms"][0]["label"].take();
    let block_and_unblock = || {
        assert_eq!(button(), "Block");
        act(&admin, "links-block", "menu", &[("values[reason]", "Spam")]);
        assert_eq!(button(), "Unblock");
        act(&admin, "links-unblock", "menu", &[])
    };

    act(&admin, "users-suspend", &id, &[]);
    assert_has(&block_and_unblock(), "still stopped. Its owner is suspended.");
    act(&admin, "users-reinstate", &id, &[]);
    act(&admin, "blocklist-add", "", &[("values[hosts]", "example.com www.example.com")]);
    assert_has(&block_and_unblock(), "still stopped. Links to example.com are not allowed");

    let removed = act(&admin, "blocklist-remove", "www.example.com", &[]);
    assert_has(&removed, "still blocked as part of example.com");
    assert_eq!(act(&admin, "blocklist-remove", "example.com", &[]), "Unblocked example.com");
    assert_eq!(block_and_unblock(), "Link unblocked");
    app.visit("menu").leads_to(DESTINATION);
}

#[test]
fn a_block_from_the_list_of_links_closes_their_reports_and_one_by_rest_does_not() {
    let app = TestApp::embedded(&[]);
    let (admin, owner) = (signed_in_admin(&app), app.user());
    for alias in ["menu", "sale"] {
        owner.claim(alias).is(201);
    }
    for link in ["menu", "menu", "sale"] {
        report(&app, link);
    }
    let message = act(&admin, "links-block", "menu", &[("values[reason]", "Spam")]);
    assert_eq!(message, "Link blocked, and 2 reports closed");
    admin.put("/api/v1/admin/links/sale/block", json!({ "reason": "Spam" })).is(200);

    let listed = |query: &str| -> Value {
        let page = admin.read(&format!("/admin/reports{query}"));
        let reports = page["reports"].as_array().unwrap().iter();
        reports.map(|it| json!([it["link"], it["resolution"]])).collect()
    };
    assert_eq!(listed(""), json!([["sale", null]]));
    assert_eq!(listed("?resolved=true"), json!([["menu", "blocked"], ["menu", "blocked"]]));
}

#[test]
fn a_hand_over_warns_that_it_revives_a_suspended_users_links() {
    let app = TestApp::embedded(&[]);
    let (admin, owner) = (signed_in_admin(&app), app.user());
    let me = owner.read("/me");
    let (id, code) = (text(&me["id"]), owner.new_link());
    let warning = || {
        let row = first_row(&admin, "users", &text(&me["email"]));
        let forms = row["forms"].as_array().unwrap();
        text(&forms.iter().find(|form| form["verb"] == "users-hand-over").unwrap()["about"])
    };
    assert!(!warning().contains("work again"));
    act(&admin, "users-suspend", &id, &[]);
    assert_has(&warning(), "their links will work again");

    let new_owner = app.deployment.add_user(&[]);
    assert_has(&act(&admin, "users-hand-over", &id, &[("values[heir]", &new_owner)]), "work again");
    becomes(302, || app.visit(&code).status);
}

#[test]
fn a_removal_that_goes_on_as_a_job_is_not_called_done() {
    let app = TestApp::embedded(&[]);
    let (admin, new_owner) = (signed_in_admin(&app), app.deployment.add_user(&[]));
    let [erased, handed_over] = [(); 2].map(|()| {
        let user = app.user();
        (user.read("/me"), user.new_link())
    });
    // A job cannot end while a link that it has to change is unreadable.
    becomes(2, || app.deployment.rows(Table::UserUrls).len());
    for row in app.deployment.rows(Table::UserUrls) {
        let damage = Fields::new().text("owner_user_id", "?").put(Table::UserUrls, row.key, 99);
        wait(app.deployment.store().write(damage)).unwrap();
    }

    let (user, code) = erased;
    app.visit(&code).leads_to(DESTINATION);
    let confirmed = [("values[confirmation]", &*text(&user["email"]))];
    assert_has(&act(&admin, "users-erase", &text(&user["id"]), &confirmed), "still being erased");
    app.visit(&code).is(410);

    let (user, code) = handed_over;
    let said = act(&admin, "users-hand-over", &text(&user["id"]), &[("values[heir]", &new_owner)]);
    assert_has(&said, &format!("still being handed to {new_owner}"));
    app.visit(&code).leads_to(DESTINATION);
    let jobs = admin.post("/api/fn/list_jobs", json!({})).is(200).json();
    assert_eq!(
        jobs.as_array().unwrap().iter().filter(|job| job["progress"].is_string()).count(),
        2
    );
}

#[test]
fn adding_a_removed_domain_again_keeps_each_setting_that_is_not_given() {
    let app = TestApp::embedded(&[]);
    let admin = signed_in_admin(&app);
    let (root, lost) = ("https://example.com/home", "https://example.com/lost");
    let settings = json!({ "users": [], "root_url": root, "not_found_url": DESTINATION });
    admin.put("/api/v1/admin/domains/b.example", settings).is(200);
    act(&admin, "domains-remove", "b.example", &[]);

    let form = [
        ("values[host]", "B.example"),
        ("values[is_restricted]", "false"),
        ("values[not_found_url]", lost),
    ];
    assert_eq!(
        act(&admin, "domains-add", "", &form),
        "Restored b.example with its earlier settings"
    );
    let restored = json!({
        "host": "b.example", "users": [], "root_url": root, "not_found_url": lost, "is_removed": false,
    });
    assert_eq!(admin.read("/admin/domains")["domains"], json!([restored]));

    act(&admin, "blocklist-add", "", &[("values[hosts]", "example.com")]);
    assert_has(&text(&row_at(&admin, "domains", "", 1)["lines"][0]), "is on the blocklist");
}

#[test]
fn a_report_lists_where_the_link_led_and_where_it_leads_now() {
    let app = TestApp::embedded(&[]);
    let (admin, owner) = (signed_in_admin(&app), app.user());
    let rules = json!([{ "long_url": "https://evil.example/", "os": ["ios"] }]);
    owner.create(json!({ "long_url": DESTINATION, "alias": "menu", "rules": rules }));
    report(&app, "menu");
    let lines = || first_row(&admin, "reports", "")["lines"].take();
    let (then, rule) = ("When it was reported, it led to:", "By a rule: https://evil.example/");
    assert_eq!(lines(), json!([DESTINATION, rule]));
    owner.edit("menu", json!({ "rules": [] })).is(200);
    assert_eq!(lines(), json!([then, DESTINATION, rule, "Now it leads to:", DESTINATION]));
    owner.remove("menu").is(204);
    assert_eq!(lines(), json!([then, DESTINATION, rule]));
}

#[test]
fn the_list_of_links_is_searched_by_owner() {
    let app = TestApp::embedded(&[]);
    let (admin, owner) = (signed_in_admin(&app), app.user());
    admin.claim("mine").is(201);
    owner.claim("theirs").is(201);
    for (user, title) in [(&admin, "/mine"), (&owner, "/theirs")] {
        assert_eq!(first_row(&admin, "links", &text(&user.read("/me")["email"]))["title"], title);
    }
}
