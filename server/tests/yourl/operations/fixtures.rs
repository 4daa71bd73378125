//! Data that released versions wrote, which every later one must open. `tests/fixtures/make` says
//! what is in it. A new format gets a new folder: these are never made again.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde_json::json;
use store::{FORMAT_VERSION, Fields, Table};
use tempfile::TempDir;

use crate::{
    harness::{Client, Deployment, PASSWORD, TestApp, assert_has, wait},
    teams::takes_invitations,
};

/// So that the fixtures' clicks never grow too old.
const OPTIONS: &[&str] = &["--retention", "36500d"];
const COUNTED_CLICKS: u64 = 3;
const CLICKS_IN_THE_JOURNAL: u64 = 2;

#[test]
fn a_data_folder_of_format_1_is_raised_and_keeps_everything() {
    let deployment = copy_of("format-1");
    check_basics(&deployment.serve(OPTIONS), "format-1", COUNTED_CLICKS + CLICKS_IN_THE_JOURNAL);
    assert_eq!(format_of(&deployment), FORMAT_VERSION);
}

#[test]
fn a_data_folder_of_format_1_can_be_backed_up_without_being_raised() {
    let (old, restored) = (copy_of("format-1"), Deployment::embedded());
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("backup");
    old.run(&["backup", file.to_str().unwrap()]).ok();
    assert_eq!(format_of(&old), 1);
    restored.run(&["restore", file.to_str().unwrap()]).ok();
    assert_eq!(format_of(&restored), 1);
    check_basics(&restored.serve(OPTIONS), "format-1", COUNTED_CLICKS);
}

#[test]
fn no_command_raises_the_format_under_a_server_that_would_not_understand_it() {
    let deployment = copy_of("format-1");
    let lock = fs::File::create(deployment.data_dir().join("journal/lock")).unwrap();
    lock.lock().unwrap();
    assert_has(&deployment.run(&["user", "list"]).refused(), "restart the server");
    assert_eq!(format_of(&deployment), 1);
    drop(lock);
    assert_has(&deployment.run(&["user", "list"]).ok(), "ada@example.com");
}

#[test]
fn an_upgrade_first_leaves_a_backup_in_the_old_format_or_does_not_begin() {
    let deployment = copy_of("format-3");
    let nowhere = deployment.run(&["user", "list", "--backup-dir", "/dev/null/backups"]);
    assert_has(&nowhere.refused(), "--backup-dir");
    assert_eq!(format_of(&deployment), 3);

    (0..2).for_each(|_| drop(deployment.serve(OPTIONS)));
    assert_eq!(format_of(&deployment), FORMAT_VERSION);
    let files = fs::read_dir(deployment.data_dir()).unwrap().map(|entry| entry.unwrap().path());
    let backups: Vec<_> =
        files.filter(|file| file.extension().is_some_and(|it| it == "backup")).collect();
    assert_eq!(backups.len(), 1, "{backups:?}");

    let restored = Deployment::embedded();
    restored.run(&["restore", backups[0].to_str().unwrap()]).ok();
    assert_eq!(format_of(&restored), 3);
    check_basics(&restored.serve(OPTIONS), "format-3", COUNTED_CLICKS);
}

#[test]
fn a_data_folder_of_each_later_format_opens() {
    for name in later_formats() {
        let app = copy_of(&name).serve(OPTIONS);
        check_smart_links(&app, &check_basics(&app, &name, COUNTED_CLICKS + CLICKS_IN_THE_JOURNAL));
        assert_eq!(format_of(&app.deployment), FORMAT_VERSION);
    }
}

#[test]
fn a_backup_of_each_later_format_restores() {
    for name in later_formats() {
        let deployment = Deployment::embedded();
        deployment.run(&["restore", fixture(&name).join("backup").to_str().unwrap()]).ok();
        let app = deployment.serve(OPTIONS);
        check_smart_links(&app, &check_basics(&app, &name, COUNTED_CLICKS));
    }
}

/// A session in a fixture would run out, so this one is written as format 3 wrote them.
#[test]
fn a_released_account_keeps_its_session_and_key_when_it_is_shared_and_sign_up_stays_closed() {
    let deployment = copy_of("format-3");
    let id = deployment.rows(Table::Users).remove(0).key;
    let token = format!("{id}{}", "a".repeat(40));
    let session = Fields::new()
        .text("created_at", model::Timestamp::now())
        .text("epoch", 0)
        .text("device", "Firefox");
    // The first half of the token's SHA-256.
    let key = format!("{id}#2c58261bc4fd7fd99b8c293eeac7ba62");
    wait(deployment.store().write(session.put(Table::Sessions, key, 1))).unwrap();

    let app = deployment.serve(OPTIONS);
    let browser = app.browser().with("cookie", format!("__session={token}"));
    assert_has(&browser.get("/app/links").is(200).text(), "Menü");
    assert!(!takes_invitations(&app));

    let (ada, colleague) = ("ada@example.com", app.deployment.add_user(&[]));
    app.deployment.run(&["member", "set", ada, &colleague, "--role", "editor"]).ok();
    assert_has(&browser.get(&format!("/app/w/{id}/links")).is(200).text(), "Menü");
    let theirs = app.key(&colleague, &["--workspace", &id]);
    assert_eq!(theirs.codes(&format!("created_by={ada}&tag=food")), ["Menü"]);
    theirs.claim("docs/more").is(201);
    check_basics(&app, "format-3", COUNTED_CLICKS + CLICKS_IN_THE_JOURNAL);
}

fn later_formats() -> impl Iterator<Item = String> {
    (2..=FORMAT_VERSION).map(|version| format!("format-{version}"))
}

fn check_basics(app: &TestApp, name: &str, clicks: u64) -> Client {
    let noted = |file| fs::read_to_string(fixture(name).join(file)).unwrap().trim().to_owned();
    let (user, generated, day) = (app.bearer(&noted("key")), noted("code"), noted("day"));
    app.sign_in("ada@example.com", PASSWORD).is(200);

    user.await_clicks("Menü", clicks);
    let link = user.link("Menü");
    let shown = ["long_url", "title", "tags", "version"].map(|field| &link[field]);
    assert_eq!(json!(shown), json!(["https://example.com/second", "Lunch", ["food"], 2]));
    assert_has(&user.read("/links/men%C3%BC/history").to_string(), "https://example.com/first");
    assert_eq!(user.codes("tag=food"), ["Menü"]);
    for report in ["/stats?", "/links/men%C3%BC/stats?", "/stats?referrer=news.example&"] {
        let stats = user.read(&format!("{report}from={day}&to={day}"));
        let referrer = json!({ "value": "news.example", "clicks": clicks });
        assert_eq!(stats["breakdowns"]["referrer"][0], referrer, "{report}");
    }

    app.visit("men%C3%BC").leads_to("https://example.com/second");
    user.await_clicks("Menü", clicks + 1);
    app.visit(&generated).leads_to("https://example.com/generated");
    app.visit("paused").is(410);
    app.visit("deleted").is(410);
    app.user().claim("deleted").problem("alias_taken");
    user.edit("paused", json!({ "is_active": true, "alias": "resumed" })).is(200);
    app.visit("paused").leads_to("https://example.com/paused");
    app.deployment.run(&["check"]).ok();
    user
}

fn check_smart_links(app: &TestApp, user: &Client) {
    let visitor = app.anonymous();
    visitor.with("accept-language", "de").get("/routed").leads_to("https://example.com/de");
    assert_has(app.visit("routed").is(302).header("location"), "https://example.com/arm-");
    app.visit("old-name/a?b=c").leads_to("https://example.com/docs/a?b=c");
    assert_eq!(user.link("old-name")["short_code"], "docs");
    visitor.with("host", "b.example").get("/docs").leads_to("https://example.com/b");

    app.visit("limited").leads_to("https://example.com/limited");
    app.visit("limited").leads_to("https://example.com/sold-out");

    let form = visitor.with("content-type", "application/x-www-form-urlencoded");
    form.send(http::Method::POST, "/locked", "password=wrong").is(403);
    let opened = form.send(http::Method::POST, "/locked", "password=open-sesame").is(303);
    assert_eq!(opened.header("location"), "https://example.com/locked");
}

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

fn copy_of(name: &str) -> Deployment {
    fn copy(from: &Path, to: &Path) {
        fs::create_dir(to).unwrap();
        for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
            let (from, to) = (entry.path(), to.join(entry.file_name()));
            if from.is_dir() {
                copy(&from, &to);
            } else {
                fs::copy(from, to).unwrap();
            }
        }
    }
    let deployment = Deployment::embedded();
    copy(&fixture(name).join("data"), &deployment.data_dir());
    deployment
}

fn format_of(deployment: &Deployment) -> u32 {
    let row = deployment.rows(Table::System).into_iter().find(|row| row.key == "format");
    row.unwrap().required("version").unwrap()
}
