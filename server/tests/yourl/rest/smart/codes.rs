//! Several codes for one link.

use serde_json::{Value, json};

use super::{OTHER, discreet_page, link};
use crate::harness::{Case, Client, DESTINATION, Reply, TestApp, cases, text};

pub const CASES: &[Case<TestApp>] = cases![
    smart_a_renamed_link_keeps_its_old_code_and_its_statistics,
    smart_renaming_to_another_links_code_changes_neither,
    smart_a_removed_code_is_gone_and_stays_reserved,
    smart_a_links_codes_share_one_click_limit,
];

fn add_code(user: &Client, code: &str, alias: &str) -> Reply {
    user.post(&format!("/api/v1/links/{code}/codes"), json!({ "alias": alias }))
}

#[track_caller]
fn codes_of(reply: Reply) -> Vec<String> {
    assert!((200..300).contains(&reply.status), "{reply:?}");
    let codes: Vec<Value> = serde_json::from_value(reply.json()["codes"].take()).unwrap();
    codes.iter().map(|code| text(&code["short_code"])).collect()
}

fn smart_a_renamed_link_keeps_its_old_code_and_its_statistics(app: &TestApp) {
    let user = app.unlimited();
    let printed = user.new_link();
    app.visit(&printed).leads_to(DESTINATION);
    app.visit("Renamed").is(404);
    let renamed = user.edit(&printed, json!({ "alias": "Renamed" })).is(200);
    assert_eq!(renamed.json()["short_url"], format!("{}/Renamed", app.base_url));
    assert_eq!(codes_of(renamed), ["Renamed", &printed]);
    assert_eq!(user.codes(""), ["Renamed"]);

    let visits = || [printed.as_str(), "Renamed", "renamed."].map(|code| app.visit(code));
    visits().into_iter().for_each(|reply| reply.leads_to(DESTINATION));
    user.await_clicks("Renamed", 4);
    assert_eq!(user.link(&printed), user.link("renamed"));
    user.edit("Renamed", json!({ "long_url": OTHER })).is(200);
    visits().into_iter().for_each(|reply| reply.leads_to(OTHER));
    user.remove(&printed).is(204);
    assert_eq!(visits().map(|reply| reply.status), [410; 3]);
}

fn smart_renaming_to_another_links_code_changes_neither(app: &TestApp) {
    let user = app.unlimited();
    let one = user.shorten(link(json!({ "alias": "twin-one" }))).is(201).json();
    let two = user.shorten(json!({ "long_url": OTHER, "alias": "twin-two" })).is(201).json();
    user.edit("twin-two", json!({ "alias": "Twin-One", "title": "New" })).problem("alias_taken");
    add_code(&user, "twin-two", "twin-one").problem("alias_taken");
    assert_eq!([user.link("twin-one"), user.link("twin-two")], [one, two]);
    app.visit("twin-one").leads_to(DESTINATION);
    app.visit("twin-two").leads_to(OTHER);
}

fn smart_a_removed_code_is_gone_and_stays_reserved(app: &TestApp) {
    let (user, rival) = (app.unlimited(), app.unlimited());
    user.claim("lasting").is(201);
    assert_eq!(codes_of(add_code(&user, "lasting", "flyer")), ["lasting", "flyer"]);
    app.visit("flyer").leads_to(DESTINATION);
    add_code(&rival, "lasting", "theirs").problem("not_found");
    rival.delete("/api/v1/links/lasting/codes/flyer").problem("not_found");

    assert_eq!(codes_of(user.delete("/api/v1/links/lasting/codes/flyer")), ["lasting"]);
    discreet_page(app.visit("flyer"), 410);
    rival.claim("flyer").problem("alias_taken");
    user.delete("/api/v1/links/lasting/codes/lasting").problem("invalid_input");
    app.visit("lasting").leads_to(DESTINATION);
}

fn smart_a_links_codes_share_one_click_limit(app: &TestApp) {
    let user = app.unlimited();
    let code = user.create(link(json!({ "max_clicks": 2 })));
    codes_of(add_code(&user, &code, "ticket"));
    let statuses = [code.as_str(), "ticket", "TICKET", &code].map(|code| app.visit(code).status);
    assert_eq!(statuses, [302, 302, 410, 410]);
}
