//! Backups on a schedule.

use std::{fs, os::unix::fs::PermissionsExt, path::Path};

use serde_json::json;
use tempfile::TempDir;

use crate::{
    admin::signed_in_admin,
    harness::{Client, Deployment, Metrics, SERVE, TestApp, assert_has, poll},
};

/// Oldest first.
fn scheduled(folder: &Path) -> Vec<String> {
    let names = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<_> =
        names.filter(|name| name.starts_with("yourl-") && name.ends_with("Z.backup")).collect();
    names.sort();
    names
}

fn server_page(admin: &Client) -> String {
    admin
        .post("/api/fn/view_admin", json!({ "tab": "server", "q": "", "cursor": null }))
        .is(200)
        .text()
}

#[test]
fn only_the_newest_backups_are_kept_and_no_other_file_is_touched() {
    let folder = TempDir::new().unwrap();
    let others = ["mine.backup", "yourl-old.backup", "before-format-4-20200101T000000Z.backup"];
    for name in others {
        fs::write(folder.path().join(name), "mine").unwrap();
    }
    let cli = Deployment::embedded().with("YOURL_BACKUP_DIR", folder.path().to_str().unwrap());
    let mut app = cli.serve(&["--backup-every", "1s", "--backup-keep", "2"]);
    let first = poll(|| scheduled(folder.path()), |names| !names.is_empty()).remove(0);
    poll(|| scheduled(folder.path()), |names| names.len() == 2 && !names.contains(&first));
    app.process.kill();

    for name in scheduled(folder.path()) {
        let file = folder.path().join(name);
        assert_has(&cli.run(&["restore", "--dry-run", file.to_str().unwrap()]).ok(), "is whole");
        assert_eq!(fs::metadata(file).unwrap().permissions().mode() & 0o077, 0);
    }
    for name in others {
        assert_eq!(fs::read_to_string(folder.path().join(name)).unwrap(), "mine");
    }
}

#[test]
fn the_last_backup_is_in_the_metrics_and_the_admin_area() {
    let (metrics, deployment) = Metrics::of(&Deployment::embedded());
    let app = deployment.serve(&["--backup-dir", "backups", "--backup-every", "1h"]);
    poll(|| metrics.value("yourl_last_backup_timestamp_seconds"), |time| *time > 0.0);
    assert_eq!(metrics.value("yourl_backup_interval_seconds"), 3600.0);
    let page = server_page(&signed_in_admin(&app));
    for part in
        ["and verified", env!("CARGO_PKG_VERSION"), "The database takes", "No click is waiting"]
    {
        assert_has(&page, part);
    }
    assert!(!page.contains("takes 4.0 KiB"), "the write-ahead log is left out");
}

#[test]
fn the_admin_area_warns_of_no_schedule_and_of_one_that_fails() {
    let app = TestApp::embedded(&[]);
    let (admin, cli) = (signed_in_admin(&app), app.deployment.clone());
    assert_has(&server_page(&admin), "Not scheduled");
    drop(app);

    // A folder in place of its lock fails each try, even for root.
    fs::create_dir_all(cli.data_dir().with_file_name("backups").join(".lock")).unwrap();
    let app = cli.serve(&["--backup-dir", "backups"]);
    let admin = admin.at(&app).with("origin", &app.base_url);
    assert_has(
        &poll(|| server_page(&admin), |page| page.contains("Failing")),
        "The latest try failed",
    );
}

#[test]
fn a_schedule_that_cannot_work_stops_the_start() {
    let cli = Deployment::embedded();
    for (options, named) in [
        ("--backup-every 1h", "--backup-dir"),
        ("--backup-dir /dev/null/backups", "--backup-dir"),
        ("--backup-dir backups --backup-every 0s", "--backup-every"),
        ("--backup-dir backups --backup-keep 0", "--backup-keep"),
    ] {
        let arguments: Vec<&str> = SERVE.into_iter().chain(options.split(' ')).collect();
        assert_has(cli.run(&arguments).refused().lines().next().unwrap(), named);
        assert!(!cli.data_dir().exists());
    }
}
