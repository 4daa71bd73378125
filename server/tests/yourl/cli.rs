//! The operator's commands, beside a running server.

use std::{fs, os::unix::fs::PermissionsExt};

use serde_json::json;
use store::{Fields, KeyRange, Table};

use crate::harness::{DESTINATION, Deployment, PASSWORD, TestApp, assert_has, becomes, wait};

#[test]
fn a_user_is_added_listed_and_changed() {
    let app = TestApp::embedded(&[]);
    let (cli, email) = (&app.deployment, "ada@example.com");
    let add = ["user", "add", "Ada@Example.com", "--admin", "--password-stdin"];
    cli.run_with_input(&add, &format!("{PASSWORD}\n")).ok();
    assert_has(&cli.run(&["user", "add", email]).refused(), "already has an account");
    assert!(cli.run(&["user", "list"]).ok().starts_with("ada@example.com\tunlimited\tadmin\t"));

    let browser = app.cookie(email);
    cli.run(&["user", "set", email, "--tier", "pro", "--admin", "false", "--name", "Ada"]).ok();
    let me = browser.read("/me");
    assert_eq!(json!([me["tier"], me["is_admin"], me["name"]]), json!(["pro", false, "Ada"]));

    cli.run_with_input(&["user", "set", email, "--password-stdin"], "another password").ok();
    browser.get("/api/v1/me").problem("unauthenticated");
    app.sign_in(email, "another password").is(200);
    assert_has(&cli.run(&["user", "set", email]).refused(), "nothing to change");
}

#[test]
fn key_create_prints_only_a_key_which_works_until_it_is_revoked() {
    let app = TestApp::embedded(&[]);
    let (cli, email) = (&app.deployment, app.deployment.add_user(&[]));
    let printed = cli.run(&["key", "create", &email, "--name", "Deploys"]).ok();
    let key = printed.strip_suffix('\n').unwrap();
    assert!(key.starts_with("yourl_") && !key.contains(char::is_whitespace), "{printed:?}");
    assert_eq!(app.bearer(key).read("/me")["email"], email);

    let listed = cli.run(&["key", "list", &email]).ok();
    assert!(listed.contains("\tDeploys\tfull\t") && !listed.contains(key), "{listed}");
    cli.run(&["key", "revoke", &email, listed.split('\t').next().unwrap()]).ok();
    app.bearer(key).get("/api/v1/me").problem("unauthenticated");

    let brief = app.key(&email, &["--expires-in", "3s"]);
    becomes(401, || brief.get("/api/v1/me").status);
    assert_has(&cli.run(&["key", "create", "nobody@example.com"]).refused(), "nobody@example.com");
}

#[test]
fn check_finds_a_lost_index_row_and_repair_fixes_it() {
    let app = TestApp::embedded(&[]);
    let (cli, user) = (&app.deployment, app.user());
    let code = user.new_link();
    assert_has(&cli.run(&["check"]).ok(), "every index agrees");

    // Otherwise the server's reconciler could fix it first.
    becomes(0, || cli.rows(Table::PendingWrites).len());
    wait(cli.store().delete_range(Table::UserUrls, KeyRange::all())).unwrap();
    let found = cli.run(&["check"]);
    assert_eq!(found.status.code(), Some(1));
    assert_has(&found.stdout, &code);
    assert!(user.codes("").is_empty());

    cli.run(&["check", "--repair"]).ok();
    assert_eq!(user.codes(""), [code]);
    cli.run(&["check"]).ok();
}

#[test]
fn check_promises_no_repair_of_a_damaged_link() {
    let cli = Deployment::embedded();
    cli.run(&["init"]).ok();
    let damaged = Fields::new().text("long_url", DESTINATION).put(Table::Urls, "damaged", 1);
    wait(cli.store().write(damaged)).unwrap();
    for (command, verdict) in [
        (&["check"][..], "--repair fixes 0 of them"),
        (&["check", "--repair"][..], "0 of 1 rows fixed"),
    ] {
        let checked = cli.run(command);
        assert_eq!(checked.status.code(), Some(1));
        assert_has(&checked.stdout, verdict);
    }
}

#[test]
fn init_makes_a_private_folder_and_is_safe_to_repeat() {
    let cli = Deployment::embedded();
    cli.run(&["init"]).ok();
    assert_eq!(fs::metadata(cli.data_dir()).unwrap().permissions().mode() & 0o077, 0);

    let app = cli.serve(&[]);
    let user = app.user();
    let code = user.new_link();
    cli.run(&["init"]).ok();
    assert_eq!(user.codes(""), [code.as_str()]);
    app.visit(&code).leads_to(DESTINATION);
}

#[test]
fn a_command_that_needs_data_refuses_a_missing_database_and_creates_none() {
    let cli = Deployment::embedded();
    let commands = [
        "user list",
        "user set ada@example.com --admin",
        "user remove ada@example.com",
        "user reset-link ada@example.com",
        "key create ada@example.com",
        "key list ada@example.com",
        "key revoke ada@example.com 1234",
        "domain add b.example --user ada@example.com",
        "domain list",
        "domain remove b.example",
        "blocklist list",
        "blocklist remove b.example",
        "export --owner ada@example.com",
        "check",
        "compact",
        "backup good.backup",
    ];
    for command in commands {
        let arguments: Vec<_> = command.split(' ').collect();
        assert_has(&cli.run(&arguments).refused(), "there is no database");
        assert!(!cli.data_dir().exists(), "`{command}` left a data folder");
    }
    assert_has(&cli.run(&["blocklist", "load", "missing.txt"]).refused(), "missing.txt");
    assert!(!cli.data_dir().exists());
}

#[test]
fn a_command_that_can_be_a_first_step_creates_the_database() {
    for command in
        ["user add ada@example.com", "user invite", "domain add b.example", "blocklist load -"]
    {
        let (cli, arguments) = (Deployment::embedded(), command.split(' ').collect::<Vec<_>>());
        cli.run_with_input(&arguments, "a.example\n").ok();
        assert!(cli.data_dir().join("yourl.db").is_file(), "{command}");
    }
}

#[test]
fn a_refused_first_step_creates_no_database() {
    let cli = Deployment::embedded();
    for (command, cause) in [
        ("user add ada", "email address"),
        ("user add ada@example.com --password-stdin", "A password needs"),
        ("user add ada@example.com --password-stdin --auth firebase://demo-yourl", "Firebase"),
        ("user invite --days 0", "1 to 90 days"),
        ("domain add example", "host name"),
    ] {
        let arguments: Vec<_> = command.split(' ').collect();
        assert_has(&cli.run(&arguments).refused(), cause);
        assert!(!cli.data_dir().exists(), "`{command}` left a data folder");
    }
}

#[test]
fn demo_fills_an_empty_folder_and_no_other() {
    let cli = Deployment::embedded();
    let demo = ["demo", "--links", "3", "--clicks", "200", "--days", "3"];
    let printed = cli.run(&demo).ok();
    let password = printed.split_once("Password: ").unwrap().1.trim();
    assert_has(&cli.run(&demo).refused(), "--data-dir");

    let app = cli.serve(&[]);
    assert_has(&cli.run(&demo).refused(), "--data-dir");
    let cookie = app.sign_in("demo@example.com", password).is(200).cookie();
    let browser = app.browser().with("cookie", cookie);
    assert_eq!(browser.codes("tag=sample").len(), 3);
    let stats = browser.read("/stats");
    assert_eq!(stats["clicks"].as_u64().unwrap() + stats["bots"].as_u64().unwrap(), 200);
}
