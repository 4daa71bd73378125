use serde_json::json;

use super::{OTHER, discreet_page, lets_through, link, stranger, submit};
use crate::harness::{Case, DESTINATION, TestApp, assert_has, cases};

pub const CASES: &[Case<TestApp>] = cases![
    smart_a_password_hides_the_destination_until_it_is_right,
    smart_a_password_is_never_returned_and_can_be_changed_or_removed,
    smart_guessing_a_password_is_limited_and_locks_nobody_else_out,
    smart_only_the_right_password_uses_a_limited_visit,
    smart_rules_and_forwarding_apply_after_the_password,
];

const SECRET: &str = "sésame & 100% +1";

fn smart_a_password_hides_the_destination_until_it_is_right(app: &TestApp) {
    let (user, visitor) = (app.unlimited(), stranger(app));
    let code = user.create(link(json!({ "password": SECRET, "title": "At example.com" })));
    let path = format!("/{code}");
    let form = discreet_page(visitor.get(&path), 200);
    assert!(form.contains("name=\"password\"") && !form.contains("<script"), "{form}");
    discreet_page(visitor.head(&path), 200);
    let in_query = format!("{path}?password={}", model::encode_component(SECRET));
    discreet_page(visitor.get(&in_query), 200);
    for wrong in [None, Some("<b>sesame</b>")] {
        let again = discreet_page(submit(&visitor, &path, wrong), 403);
        assert!(again.contains("name=\"password\"") && !again.contains("<b>sesame"), "{again}");
    }

    lets_through(submit(&visitor, &path, Some(SECRET)), DESTINATION);
    discreet_page(visitor.get(&path), 200);
    user.await_clicks(&code, 1);
}

fn smart_a_password_is_never_returned_and_can_be_changed_or_removed(app: &TestApp) {
    let (user, visitor) = (app.unlimited(), stranger(app));
    let created = user.shorten(link(json!({ "password": "first-secret" }))).is(201).json();
    let code = created["short_code"].as_str().unwrap();
    let (path, edited) = (format!("/{code}"), user.edit(code, json!({ "title": "Kept" })).json());
    assert_eq!([&created["has_password"], &edited["has_password"]], [true, true]);
    for shown in [&created, &edited, &user.read("/links")] {
        let shown = shown.to_string();
        assert!(!shown.contains("first-secret") && !shown.contains("argon2"), "{shown}");
    }
    lets_through(submit(&visitor, &path, Some("first-secret")), DESTINATION);

    user.edit(code, json!({ "password": SECRET })).is(200);
    discreet_page(submit(&visitor, &path, Some("first-secret")), 403);
    lets_through(submit(&visitor, &path, Some(SECRET)), DESTINATION);
    user.edit(code, json!({ "password": null })).is(200);
    visitor.get(&path).leads_to(DESTINATION);
}

fn smart_guessing_a_password_is_limited_and_locks_nobody_else_out(app: &TestApp) {
    let (user, guesser) = (app.unlimited(), stranger(app));
    let path = format!("/{}", user.create(link(json!({ "password": SECRET }))));
    let mut guesses = (0..100).map(|_| submit(&guesser, &path, Some("wrong")));
    let refused = guesses.find(|reply| reply.status != 403).expect("guessing is not limited");
    refused.retry_after();
    discreet_page(refused, 429);
    discreet_page(submit(&guesser, &path, Some(SECRET)), 429);

    lets_through(submit(&stranger(app), &path, Some(SECRET)), DESTINATION);
    guesser.get(&format!("/{}", user.new_link())).leads_to(DESTINATION);
}

fn smart_only_the_right_password_uses_a_limited_visit(app: &TestApp) {
    let (user, visitor) = (app.unlimited(), stranger(app));
    let path = format!("/{}", user.create(link(json!({ "password": SECRET, "max_clicks": 1 }))));
    discreet_page(visitor.get(&path), 200);
    discreet_page(submit(&visitor, &path, Some("wrong")), 403);
    lets_through(submit(&visitor, &path, Some(SECRET)), DESTINATION);
    discreet_page(submit(&visitor, &path, Some(SECRET)), 410);
}

fn smart_rules_and_forwarding_apply_after_the_password(app: &TestApp) {
    let (user, visitor) = (app.unlimited(), stranger(app).with("accept-language", "de"));
    let code = user.create(link(json!({
        "password": SECRET, "forward_path": true, "forward_query": true, "redirect_status": 307,
        "rules": [{ "long_url": OTHER, "language": ["de"] }],
    })));
    let path = format!("/{code}/a?b=1");
    assert_has(&discreet_page(visitor.get(&path), 200), "<form");
    // A 307 here would make the browser post the password to the destination.
    lets_through(submit(&visitor, &path, Some(SECRET)), &format!("{OTHER}/a?b=1"));
}
