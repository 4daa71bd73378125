//! `yourl import`, `export` and `completions`, and imports that a crash cuts short.

use std::{fs, path::PathBuf, process::Command, thread};

use http::Method;
use serde_json::{Value, json};

use crate::harness::{Client, Deployment, TestApp, assert_has, becomes, poll};

const MIXED: &str = "keyword,url,title,timestamp,ip,clicks\n\
                     1a,https://example.com/a,First,2019-06-30 23:59:59,203.0.113.9,42\n\
                     2b,ftp://example.com/b,Second,2020-01-01 00:00:00,203.0.113.9,0\n";
const LONG_FILE_ROWS: usize = 6000;

/// A path in the folder where the deployment's commands run.
fn path(deployment: &Deployment, name: &str) -> PathBuf {
    deployment.data_dir().with_file_name(name)
}

fn with_owner() -> (Deployment, String) {
    let deployment = Deployment::embedded();
    let owner = deployment.add_user(&["--tier", "unlimited"]);
    (deployment, owner)
}

fn exported(deployment: &Deployment, owner: &str) -> Vec<Value> {
    serde_json::from_str(&deployment.run(&["export", "--owner", owner, "--format", "json"]).ok())
        .unwrap()
}

#[test]
fn import_fails_for_a_refused_row_and_saves_it_for_fixing() {
    let (deployment, owner) = with_owner();
    fs::write(path(&deployment, "old.csv"), MIXED).unwrap();
    let import = |file| deployment.run(&["import", file, "--owner", &owner]);

    let first = import("old.csv");
    assert_eq!((first.status.code(), first.stderr.as_str()), (Some(1), ""));
    for part in [
        "YOURLS export",
        "left out: ip",
        "Refused, line 3",
        "Imported 1 link;",
        "1 refused",
        "old.refused.csv",
    ] {
        assert_has(&first.stdout, part);
    }
    let refused = path(&deployment, "old.refused.csv");
    fs::write(&refused, fs::read_to_string(&refused).unwrap().replace("ftp://", "https://"))
        .unwrap();

    let second = import("old.csv");
    assert_has(&second.stdout, "Imported 0 links; 1 already here");
    assert_has(&second.stdout, "old.refused-2.csv");
    assert_has(
        &import("old.refused.csv").ok(),
        "Imported 1 link; 0 already here, 0 skipped, 0 refused",
    );
    assert_eq!(exported(&deployment, &owner).len(), 2);
}

#[test]
fn a_dry_run_reports_the_same_and_writes_nothing() {
    let (deployment, owner) = with_owner();
    let tried = deployment.run_with_input(&["import", "-", "--owner", &owner, "--dry-run"], MIXED);
    assert_eq!(tried.status.code(), Some(1));
    assert_has(&tried.stdout, "Refused, line 3");
    assert_has(&tried.stdout, "Dry run: would import 1 link;");
    assert_eq!(exported(&deployment, &owner).len(), 0);
    assert!(!path(&deployment, "import.refused.csv").exists());
}

#[test]
fn good_rows_land_and_every_refusal_is_printed_when_they_cannot_be_saved() {
    let (deployment, owner) = with_owner();
    let file = format!("url\n{}https://example.com/\n", "ftp://example.com/\n".repeat(30));
    let arguments = ["import", "-", "--owner", &owner, "--refused", "no/such/folder.csv"];
    let outcome = deployment.run_with_input(&arguments, &file);
    assert_has(&outcome.stderr, "cannot save the refused rows");
    assert_eq!(outcome.stdout.matches("Refused, line").count(), 30);
    assert_eq!(exported(&deployment, &owner).len(), 1);
}

#[test]
fn import_names_the_file_the_owner_or_the_option_at_fault() {
    let (deployment, owner) = with_owner();
    let dated = "code,url,created\nmenu,https://example.com/,03/02/2020 12:00\n";
    fs::write(path(&deployment, "dated.csv"), dated).unwrap();
    let import =
        |options: &[&str]| deployment.run(&[&["import", "--owner", &owner], options].concat());
    for (options, cause) in [
        (&["missing.csv"][..], "cannot read missing.csv"),
        (&["."], "it is a folder"),
        (&["dated.csv"], "--date-order"),
        (&["dated.csv", "--date-order", "day-first", "--time-zone", "Mars"], "--time-zone"),
        (&["dated.csv", "--refused", "./dated.csv"], "is the file being imported"),
    ] {
        assert_has(&import(options).refused(), cause);
    }
    let stranger = deployment.run(&["import", "dated.csv", "--owner", "nobody@example.com"]);
    assert_has(&stranger.refused(), "nobody@example.com");

    import(&["dated.csv", "--date-order", "month-first", "--time-zone", "-05:00"]).ok();
    assert_eq!(exported(&deployment, &owner)[0]["created_at"], "2020-03-02T17:00:00Z");
}

#[test]
fn import_keeps_the_operators_link_rules_and_the_terminal_safe() {
    let (deployment, owner) = with_owner();
    let file =
        "url,odd\u{1b}[2J\nhttp://10.0.0.1/a,x\nhttps://example.com/b,x\nhttps://example.com/c,x\n";
    let import = |owner, options: &[&str]| {
        deployment.run_with_input(&[&["import", "-", "--owner", owner], options].concat(), file)
    };
    let strict = import(&owner, &[]).stdout;
    assert_has(&strict, "Imported 2 links; 0 already here, 0 skipped, 1 refused");
    assert!(strict.contains("odd") && !strict.contains('\u{1b}'), "{strict:?}");
    assert_has(
        &import(&owner, &["--allow-private-destinations"]).ok(),
        "Imported 1 link; 2 already",
    );
    let free = deployment.add_user(&[]);
    assert_has(&import(&free, &["--free-daily-links", "1"]).stdout, "Imported 1 link;");
}

#[test]
fn an_export_moves_links_to_a_running_instance() {
    let old = TestApp::embedded(&[]);
    let owner = old.deployment.add_user(&[]);
    let link = json!({ "long_url": "https://example.com/", "alias": "Menu", "title": "=1+1", "tags": ["a b"] });
    let before = old.key(&owner, &[]).shorten(link).is(201).json();
    for format in ["csv", "json"] {
        let file = old.deployment.run(&["export", "--owner", &owner, "--format", format]).ok();
        let new = TestApp::embedded(&[]);
        let new_owner = new.deployment.add_user(&[]);
        new.deployment.run_with_input(&["import", "-", "--owner", &new_owner], &file).ok();
        let after = new.key(&new_owner, &[]).link("Menu");
        for field in ["short_code", "title", "tags", "created_at"] {
            assert_eq!(after[field], before[field], "{field} in {format}");
        }
        new.visit("Menu").leads_to("https://example.com/");
    }
}

/// Every other row has no code, so nothing but the importer can tell that it has landed.
fn long_file() -> String {
    let row = |n| match n % 2 {
        0 => format!("old{n},https://example.com/{n}\n"),
        _ => format!(",https://example.com/{n}\n"),
    };
    "code,url\n".to_owned() + &(0..LONG_FILE_ROWS).map(row).collect::<String>()
}

fn await_a_link(user: &Client) {
    poll(|| user.read("/links?limit=1")["links"] != json!([]), |is_there| *is_there);
}

/// Imports the long file again, and checks that each row is then one link.
fn finish_without_duplicates(app: &TestApp, owner: &str) {
    let user = app.key(owner, &[]);
    let report = user.send(Method::POST, "/api/v1/import", &long_file()).is(200).json();
    let [created, present] = ["created", "present"].map(|name| report[name].as_u64().unwrap());
    assert!(
        created > 0 && present > 0,
        "the kill did not come in the middle: {created}, {present}"
    );
    assert_eq!(created + present, LONG_FILE_ROWS as u64, "{}", report["refused_rows"][0]);
    becomes((LONG_FILE_ROWS, LONG_FILE_ROWS), || {
        let links = exported(&app.deployment, owner);
        let urls: std::collections::HashSet<_> =
            links.iter().map(|link| &link["long_url"]).collect();
        (links.len(), urls.len())
    });
    assert_has(&app.deployment.run(&["check"]).ok(), &format!("Checked {LONG_FILE_ROWS} links"));
}

#[test]
fn importing_again_after_the_command_is_killed_makes_no_duplicates() {
    let (deployment, owner) = with_owner();
    let app = deployment.serve(&[]);
    let user = app.key(&owner, &[]);
    fs::write(path(&deployment, "long.csv"), long_file()).unwrap();
    let mut import = deployment.start(&["import", "long.csv", "--owner", &owner]);
    await_a_link(&user);
    import.kill();
    finish_without_duplicates(&app, &owner);
}

#[test]
fn importing_again_after_the_server_is_killed_makes_no_duplicates() {
    let (deployment, owner) = with_owner();
    let mut app = deployment.serve(&[]);
    let user = app.key(&owner, &[]);
    thread::scope(|scope| {
        let upload = scope.spawn(|| user.try_send(Method::POST, "/api/v1/import", &long_file()));
        await_a_link(&user);
        app.process.kill();
        assert!(upload.join().unwrap().is_err());
    });
    finish_without_duplicates(&deployment.serve(&[]), &owner);
}

#[test]
fn completions_complete_commands_and_options() {
    let deployment = Deployment::embedded();
    let script = deployment.run(&["completions", "bash"]).ok();
    let complete = |line: &str| {
        let ask = format!(
            "{script}\nCOMP_WORDS=({line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))\n\
             _yourl yourl \"${{COMP_WORDS[COMP_CWORD]}}\" \"${{COMP_WORDS[COMP_CWORD-1]}}\"; echo \"${{COMPREPLY[@]}}\""
        );
        fs::write(path(&deployment, "ask.bash"), ask).unwrap();
        String::from_utf8(
            Command::new("bash").arg(path(&deployment, "ask.bash")).output().unwrap().stdout,
        )
        .unwrap()
    };
    assert_eq!(complete("yourl imp"), "import\n");
    assert_eq!(complete("yourl import --dry"), "--dry-run\n");
    for shell in ["zsh", "fish", "powershell", "elvish"] {
        assert_has(&deployment.run(&["completions", shell]).ok(), "date-order");
    }
    assert_has(&deployment.run(&["completions", "csh"]).refused(), "possible values");
    assert!(!deployment.data_dir().exists());
}
