//! The default domain's settings, and the check of a domain's DNS.

use serde_json::json;

use super::{
    forms::signed_in_admin,
    messages::{act, first_row, row_at},
};
use crate::harness::{DESTINATION, TestApp, assert_has, becomes, closed_port, text};

const ROOT: &str = "https://example.com/home";
const LOST: &str = "https://example.com/lost";
const DEFAULT: &str = "/api/v1/admin/domains/127.0.0.1";

#[test]
fn the_default_domain_redirects_its_root_and_unknown_codes_and_keeps_its_dashboard() {
    let app = TestApp::embedded(&[]);
    let admin = app.admin();
    let (code, deleted) = (admin.new_link(), admin.new_link());
    admin.remove(&deleted).is(204);
    admin.put("/api/v1/admin/domains/b.example", json!({})).is(200);
    let saved = admin.put(DEFAULT, json!({ "root_url": ROOT, "not_found_url": LOST })).is(200);
    assert_eq!(admin.read("/admin/domains")["domains"][0], saved.json());

    app.visit("").leads_to(ROOT);
    app.visit("unknown").leads_to(LOST);
    app.visit(&code).leads_to(DESTINATION);
    app.visit(&deleted).is(410);
    app.visit("app/login").is(200);
    admin.get("/api/v1/links/unknown").problem("not_found");
    for path in ["/", "/unknown"] {
        app.anonymous().with("host", "b.example").get(path).is(404);
    }

    admin.put(DEFAULT, json!({})).is(200);
    app.visit("").is(200);
    app.visit("unknown").is(404);
}

#[test]
fn the_default_domain_cannot_be_restricted_removed_or_led_to_itself() {
    let app = TestApp::embedded(&[]);
    let admin = app.admin();
    admin.put(DEFAULT, json!({ "root_url": ROOT })).is(200);
    assert_eq!(
        admin.put(DEFAULT, json!({ "users": [] })).problem("invalid_input")["field"],
        "users"
    );
    admin
        .put(DEFAULT, json!({ "not_found_url": format!("{}/404", app.base_url) }))
        .problem("invalid_url");
    for path in [DEFAULT, "/api/v1/admin/domains/default"] {
        admin.delete(path).problem("not_found");
    }
    app.visit("").leads_to(ROOT);
}

#[test]
fn the_default_domain_is_set_by_the_command_and_by_its_form() {
    let app = TestApp::embedded(&["--base-url", "http://go.localhost"]);
    let cli = app.deployment.with("YOURL_BASE_URL", &app.base_url);
    let admin = signed_in_admin(&app);
    let shown = || text(&first_row(&admin, "domains", "")["forms"][0]["inputs"][0]["value"]);
    let save = |shown: &str, url: &str| {
        let form = [
            ("verb", "domains-save"),
            ("subject", "go.localhost"),
            ("values[shown]", shown),
            ("values[root_url]", url),
        ];
        admin.submit("administer", &form)
    };
    let first = shown();
    save(&first, DESTINATION).is(200);
    app.visit("").leads_to(DESTINATION);

    cli.run(&["domain", "add", "go.localhost", "--root-url", ROOT, "--not-found-url", LOST]).ok();
    becomes(302, || app.visit("unknown").status);
    app.visit("").leads_to(ROOT);
    assert_eq!(
        cli.run(&["domain", "list"]).ok(),
        format!("go.localhost\tactive\teveryone\t{ROOT}\t{LOST}\n")
    );

    save(&first, DESTINATION).form_problem("edit_conflict");
    save(&shown(), "").is(200);
    app.visit("").is(200);
}

#[test]
fn a_check_finds_that_a_domain_reaches_this_server() {
    let app = TestApp::embedded(&[]);
    let admin = signed_in_admin(&app);
    app.deployment.run(&["domain", "add", "b.localhost"]).ok();
    let row = || row_at(&admin, "domains", "", 1).to_string();
    for part in ["DNS not checked", "an A record with 127.0.0.1"] {
        assert_has(&row(), part);
    }
    assert_eq!(act(&admin, "domains-check", "b.localhost", &[]), "b.localhost reaches this server");
    assert_has(&row(), "DNS reaches this server");
    let unknown = [("verb", "domains-check"), ("subject", "c.localhost")];
    admin.submit("administer", &unknown).form_problem("not_found");
}

#[test]
fn a_check_tells_silence_from_another_server_and_names_the_record() {
    let other = TestApp::embedded(&[]);
    for (address, fault) in
        [(closed_port(), "gets no answer"), (other.address.clone(), "another server answers")]
    {
        let base_url = format!("http://{}", address.replace("127.0.0.1", "go.localhost"));
        let app = TestApp::embedded(&["--base-url", &base_url]);
        let admin = signed_in_admin(&app);
        app.deployment.run(&["domain", "add", "b.localhost"]).ok();
        assert_has(&act(&admin, "domains-check", "b.localhost", &[]), fault);
        let row = row_at(&admin, "domains", "", 1);
        assert_eq!(row["alarm"], "DNS does not reach this server");
        assert_has(&row.to_string(), "a CNAME record to go.localhost");
    }
}
