//! The admin area's tabs and forms, which all go through two server functions, and the form by
//! which users remove themselves.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::report;
use crate::harness::{Client, PASSWORD, Reply, TestApp, assert_has, becomes, text};

const TABS: [&str; 9] = [
    "reports",
    "reports/closed",
    "links",
    "users",
    "invitations",
    "domains",
    "blocklist",
    "server",
    "log",
];

pub fn signed_in_admin(app: &TestApp) -> Client {
    let email = app.deployment.add_member();
    app.deployment.run(&["user", "set", &email, "--admin", "--tier", "unlimited"]).ok();
    app.cookie(&email)
}

fn view(client: &Client, tab: &str, cursor: &Value) -> Reply {
    client.post("/api/fn/view_admin", json!({ "tab": tab, "q": "", "cursor": cursor }))
}

fn list(value: &Value) -> Vec<Value> {
    value.as_array().unwrap().clone()
}

/// Sends a form with the values that it starts with.
fn send(client: &Client, form: &Value) -> Reply {
    let input =
        |input: &Value| (format!("values[{}]", text(&input["name"])), text(&input["value"]));
    let mut fields: Vec<_> = list(&form["inputs"]).iter().map(input).collect();
    fields.extend(["verb", "subject"].map(|name| (name.to_owned(), text(&form[name]))));
    let fields: Vec<_> = fields.iter().map(|(name, value)| (&**name, &**value)).collect();
    client.submit("administer", &fields)
}

#[test]
fn no_tab_and_none_of_their_forms_works_for_someone_who_is_no_admin() {
    let app = TestApp::embedded(&["--sign-up", "invite"]);
    let (admin, owner, cli) = (signed_in_admin(&app), app.user(), &app.deployment);
    for alias in ["open", "blocked"] {
        owner.claim(alias).is(201);
    }
    report(&app, "open");
    cli.run(&["domain", "add", "b.example"]).ok();
    cli.run_with_input(&["blocklist", "load", "-"], "bad.example").ok();
    let suspended = text(&app.user().read("/me")["id"]);
    for scene in [
        &[("verb", "links-block"), ("subject", "blocked"), ("values[reason]", "Spam")][..],
        &[("verb", "users-suspend"), ("subject", &suspended)],
        &[("verb", "invitations-create"), ("values[tier]", "free"), ("values[days]", "7")],
    ] {
        admin.submit("administer", scene).is(200);
    }

    let user = app.cookie(&cli.add_member());
    let mut forms = BTreeMap::new();
    for tab in TABS {
        let page = format!("/app/admin/{tab}");
        admin.get(&page).is(200);
        user.get(&page).is(404);
        assert_has(app.anonymous().get(&page).is(303).header("location"), "/app/login");
        view(&user, tab, &Value::Null).form_problem("not_found");

        let board = view(&admin, tab, &Value::Null).is(200).json();
        let of_rows = list(&board["rows"]).into_iter().flat_map(|row| list(&row["forms"]));
        let all = list(&board["forms"]).into_iter().chain(of_rows);
        forms.extend(all.map(|form| (text(&form["verb"]), form)));
    }
    // This one goes to the REST API.
    forms.remove("blocklist-load").unwrap();
    assert_eq!(forms.len(), 19, "{:?}", forms.keys());
    let log = admin.read("/admin/log");
    for form in forms.values() {
        send(&user, form).form_problem("forbidden");
        send(&app.browser(), form).form_problem("unauthenticated");
    }
    assert_eq!(admin.read("/admin/log"), log);
    admin.get("/app/admin/nothing").is(404);
}

#[test]
fn the_log_names_an_invitation_by_its_address() {
    let app = TestApp::embedded(&["--sign-up", "invite"]);
    let admin = signed_in_admin(&app);
    app.deployment.run(&["user", "invite", "bo@example.com"]).ok();
    let board = view(&admin, "log", &Value::Null).is(200).json();
    assert_eq!(board["rows"][0]["title"], "Made an invitation for bo@example.com");
}

#[test]
fn a_long_list_comes_in_pages_that_miss_nothing() {
    let app = TestApp::embedded(&[]);
    let admin = signed_in_admin(&app);
    let hosts: Vec<_> = (0..50).map(|n| format!("h{n:02}.example")).collect();
    for host in &hosts[1..] {
        admin.put(&format!("/api/v1/admin/domains/{host}"), json!({})).is(200);
    }
    app.deployment.run_with_input(&["blocklist", "load", "-"], &hosts.join("\n")).ok();
    let domains = [&["127.0.0.1".to_owned()], &hosts[1..]].concat();
    for (tab, titles) in [("domains", domains), ("blocklist", hosts)] {
        let first = view(&admin, tab, &Value::Null).is(200).json();
        let second = view(&admin, tab, &first["next_cursor"]).is(200).json();
        let rows = [list(&first["rows"]), list(&second["rows"])].concat();
        assert_eq!(rows.iter().map(|row| text(&row["title"])).collect::<Vec<_>>(), titles);
        assert_eq!(second["next_cursor"], Value::Null);
    }
}

#[test]
fn adding_a_domain_twice_keeps_its_settings() {
    let app = TestApp::embedded(&[]);
    app.deployment.run(&["domain", "add", "b.example", "--admins-only"]).ok();
    let admin = signed_in_admin(&app);
    for host in ["b.example", "B.Example."] {
        let form =
            [("verb", "domains-add"), ("values[host]", host), ("values[is_restricted]", "false")];
        admin.submit("administer", &form).form_problem("invalid_input");
    }
    assert_eq!(admin.read("/admin/domains")["domains"][0]["users"], json!([]));
}

pub fn an_admin_lists_suspends_hands_over_and_erases_users(app: &TestApp) {
    let admin = signed_in_admin(app);
    let (removed, new_owner) = (app.user(), app.user());
    let [admins_email, removed_email, new_owners_email] =
        [&admin, &removed, &new_owner].map(|user| text(&user.read("/me")["email"]));
    let [removed_id, new_owners_id] =
        [&removed, &new_owner].map(|user| text(&user.read("/me")["id"]));
    let code = removed.new_link();
    let visit = || app.visit(&code).status;
    let act = |verb: &str, id: &str, values: &[(&str, &str)]| {
        admin.submit("administer", &[&[("verb", verb), ("subject", id)][..], values].concat())
    };
    // Each address that is listed, with its warning.
    let listed = || -> Value {
        let rows = list(&view(&admin, "users", &Value::Null).is(200).json()["rows"]);
        rows.iter().map(|row| (text(&row["title"]), row["alarm"].clone())).collect()
    };
    assert_eq!(visit(), 302);

    act("users-suspend", &removed_id, &[]).is(200);
    removed.get("/api/v1/me").problem("suspended");
    becomes(410, visit);
    let all =
        json!({ (&admins_email): null, (&removed_email): "Suspended", (&new_owners_email): null });
    assert_eq!(listed(), all);
    act("users-reinstate", &removed_id, &[]).is(200);
    assert_eq!(removed.codes(""), [code.as_str()]);
    becomes(302, visit);

    act("users-hand-over", &removed_id, &[("values[heir]", new_owners_email.as_str())]).is(200);
    removed.get("/api/v1/me").problem("unauthenticated");
    assert_eq!(new_owner.codes(""), [code.as_str()]);
    assert_eq!(visit(), 302);

    // The links that the new owner has inherited go with them.
    act("users-erase", &new_owners_id, &[("values[confirmation]", new_owners_email.as_str())])
        .is(200);
    new_owner.get("/api/v1/me").problem("unauthenticated");
    becomes(410, visit);
    assert_eq!(listed(), json!({ (&admins_email): null }));

    let entries = list(&admin.read("/admin/log?limit=4")["entries"]);
    let logged: Vec<_> = entries.iter().map(|it| json!([it["action"], it["subject"]])).collect();
    let expected = [
        json!(["removed, erasing their links, the user", new_owners_id]),
        json!(["removed, handing over their links, the user", removed_id]),
        json!(["lifted the suspension of", "a removed user"]),
        json!(["suspended", "a removed user"]),
    ];
    assert_eq!(logged, expected);
}

pub fn a_user_deletes_their_account_and_their_codes_stay_reserved(app: &TestApp) {
    let email = app.deployment.add_member();
    let (browser, key) = (app.cookie(&email), app.key(&email, &[]));
    key.claim("menu").is(201);
    let delete = |typed: &str| browser.submit("delete_account", &[("confirmation", typed)]);
    delete("something else").form_problem("wrong_credentials");
    app.visit("menu").is(302);

    // Firebase keeps a fleet's passwords, so there the address confirms.
    delete(if app.deployment.uses_firebase() { email.as_str() } else { PASSWORD }).is(200);
    for client in [&browser, &key] {
        client.get("/api/v1/me").problem("unauthenticated");
    }
    becomes(410, || app.visit("menu").status);
    assert_eq!(app.deployment.run(&["user", "list"]).ok(), "");
    app.user().claim("menu").problem("alias_taken");
}
