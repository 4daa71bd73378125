//! `yourl domain` and `yourl blocklist`.

use std::fs;

use serde_json::json;

use crate::harness::{Deployment, TestApp, assert_has, becomes};

#[test]
fn a_domain_is_added_listed_and_removed_beside_a_running_server() {
    let app = TestApp::embedded(&[]);
    let (cli, email) = (&app.deployment, app.deployment.add_user(&[]));
    let home = "https://example.com/home";
    cli.run(&["domain", "add", "b.example", "--user", &email, "--root-url", home]).ok();
    cli.run(&["domain", "add", "c.example", "--admins-only"]).ok();
    cli.run(&["domain", "add", "a.example"]).ok();
    let root = || app.anonymous().with("host", "b.example").get("/").status;
    becomes(302, root);

    cli.run(&["domain", "remove", "b.example"]).ok();
    becomes(410, root);
    let listed = format!(
        "a.example\tactive\teveryone\t-\t-\n\
         b.example\tremoved\t{email}\t{home}\t-\n\
         c.example\tactive\tadmins\t-\t-\n"
    );
    assert_eq!(cli.run(&["domain", "list"]).ok(), listed);
    assert_eq!(app.admin().read("/admin/log")["entries"][0]["admin"], "the command line");

    assert_has(&cli.run(&["domain", "add", "https://d.example/"]).refused(), "host name");
    assert_has(&cli.run(&["domain", "remove", "d.example"]).refused(), "no such domain");
}

#[test]
fn a_blocklist_is_loaded_from_a_file_and_listed_whole() {
    let app = TestApp::embedded(&[]);
    let cli = &app.deployment;
    let code = app.user().create(json!({ "long_url": "https://www.h000.example/" }));
    let hosts: String = (0..450).map(|n| format!("h{n:03}.example\n")).collect();
    let file = cli.data_dir().with_file_name("hosts");
    fs::write(&file, &hosts).unwrap();
    let load = ["blocklist", "load", file.to_str().unwrap()];
    assert_eq!(cli.run(&load).ok(), "Hosts added: 450\n");
    assert_eq!(cli.run(&load).ok(), "Hosts added: 0\n");
    assert_eq!(cli.run(&["blocklist", "list"]).ok(), hosts);
    becomes(410, || app.visit(&code).status);

    cli.run(&["blocklist", "remove", "h000.example"]).ok();
    becomes(302, || app.visit(&code).status);
    assert_has(
        &cli.run(&["blocklist", "remove", "h000.example"]).refused(),
        "not on the blocklist",
    );
}

#[test]
fn a_bad_line_is_named_and_fails_the_command_but_the_rest_is_loaded() {
    let cli = Deployment::embedded();
    cli.run(&["init"]).ok();
    let loaded = cli.run_with_input(&["blocklist", "load", "-"], "a.example\ncom\nb.example\n");
    assert_eq!(loaded.status.code(), Some(1));
    assert_has(&loaded.stderr, "line 2: “com”");
    assert_eq!(cli.run(&["blocklist", "list"]).ok(), "a.example\nb.example\n");
    assert_has(&cli.run(&["blocklist", "load", "missing.txt"]).refused(), "missing.txt");
}
