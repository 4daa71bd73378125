//! `--config`, secrets in files, and `yourl config`.

use std::fs;

use crate::harness::{Deployment, SERVE, assert_has};

const FILE: &str = "yourl.conf";

/// Into the folder that commands run in.
fn write(cli: &Deployment, name: &str, text: &str) {
    fs::write(cli.data_dir().with_file_name(name), text).unwrap();
}

fn with_settings(text: &str) -> Deployment {
    let cli = Deployment::embedded().with("YOURL_CONFIG", FILE);
    write(&cli, FILE, text);
    cli
}

/// A setting's value and source, from what `yourl config` has printed.
#[track_caller]
fn shown<'a>(printed: &'a str, name: &str) -> (&'a str, &'a str) {
    let line = printed.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('\t'));
    line.and_then(|line| line.split_once('\t')).unwrap_or_else(|| panic!("no {name} in {printed}"))
}

#[test]
fn every_command_reads_the_file_wherever_it_is_named() {
    let cli = Deployment::embedded();
    write(
        &cli,
        FILE,
        "YOURL_DATA_DIR=elsewhere\nYOURL_BASE_URL=http://s.example\nYOURL_CACHE_TTL=1s\n",
    );
    cli.run(&["--config", FILE, "user", "add", "ada@example.com"]).ok();
    assert_has(&cli.run(&["user", "list", "--config=yourl.conf"]).ok(), "ada@example.com");

    let app = cli.with("YOURL_CONFIG", FILE).serve(&[]);
    assert_eq!(app.base_url, "http://s.example");
    app.key("ada@example.com", &[]).new_link();
    for command in
        [&["workspace", "list"][..], &["domain", "list"][..], &["backup", "a.backup"][..]]
    {
        app.deployment.run(command).ok();
    }
    assert!(!cli.data_dir().exists());
}

#[test]
fn a_flag_wins_over_the_environment_which_wins_over_the_file() {
    let cli = with_settings("YOURL_CACHE_TTL=1s\nYOURL_IDLE_TIMEOUT=1s\nYOURL_HEADER_TIMEOUT=1s\n");
    let cli = cli.with("YOURL_CACHE_TTL", "2s").with("YOURL_IDLE_TIMEOUT", "2s");
    let printed = cli.run(&["config", "--cache-ttl", "3s", "--data-dir", "chosen"]).ok();
    assert_eq!(shown(&printed, "YOURL_CACHE_TTL"), ("3s", "flag"));
    assert_eq!(shown(&printed, "YOURL_DATA_DIR"), ("chosen", "flag"));
    assert_eq!(shown(&printed, "YOURL_IDLE_TIMEOUT"), ("2s", "environment"));
    assert_eq!(shown(&printed, "YOURL_HEADER_TIMEOUT"), ("1s", FILE));
    assert_eq!(shown(&printed, "YOURL_RETENTION"), ("365d", "default"));
    assert!(!cli.data_dir().with_file_name("chosen").exists());
}

#[test]
fn a_value_is_taken_as_it_stands_whichever_editor_wrote_it() {
    for (text, value) in [
        ("\u{FEFF}YOURL_BRAND_NAME=Acme\r\n\r\n# A comment\r\n", "Acme"),
        ("  YOURL_BRAND_NAME = Acme Ltd  ", "Acme Ltd"),
        ("export YOURL_BRAND_NAME=\"Acme's\"\r\n", "Acme's"),
        ("YOURL_BRAND_NAME='a \"b\"'\n", "a \"b\""),
        ("YOURL_BRAND_NAME=$HOME ${a} \\n #1 a=b\n", "$HOME ${a} \\n #1 a=b"),
    ] {
        let printed = with_settings(text).run(&["config"]).ok();
        assert_eq!(shown(&printed, "YOURL_BRAND_NAME"), (value, FILE));
    }
}

#[test]
fn a_bad_line_stops_any_command_and_is_named_without_its_value() {
    for (text, cause) in [
        (
            "\nYOURL_BASE_ULR=hunter2",
            "line 2: YOURL_BASE_ULR is not a setting. Did you mean YOURL_BASE_URL?",
        ),
        ("base-url=hunter2", "Did you mean YOURL_BASE_URL?"),
        ("YOURL_SMTP=hunter2\nYOURL_SMTP=hunter2", "line 2: YOURL_SMTP is set a second time"),
        ("YOURL_CACHE_TTL_FILE=hunter2", "YOURL_CACHE_TTL_FILE is not a setting"),
        ("postgres://a:hunter2@127.0.0.1/a?b=c", "line 1 is not YOURL_NAME=value"),
        ("YOURL_SMTP=hunter2\nYOURL_SMTP_FILE=smtp", "YOURL_SMTP and YOURL_SMTP_FILE are both set"),
        ("YOURL_SMTP_FILE=missing", "YOURL_SMTP_FILE missing"),
    ] {
        let cli = with_settings(text);
        for command in [&SERVE[..], &["init"][..], &["config"][..]] {
            let message = cli.run(command).refused();
            assert_has(&message, cause);
            assert!(!message.contains("hunter2"), "{message}");
        }
        assert!(!cli.data_dir().exists());
    }
    assert_has(&with_settings("YOURL_CACHE_TTL=soon").run(&SERVE).refused(), "--cache-ttl");
    assert_has(
        &with_settings("").run(&["init", "--config", "missing"]).refused(),
        "--config missing",
    );
}

#[test]
fn a_secret_comes_from_its_own_file_without_the_last_line_break() {
    let by_variable = Deployment::embedded().with("YOURL_STORE_FILE", "store");
    for cli in [with_settings("YOURL_STORE_FILE=store"), by_variable] {
        write(&cli, "store", "sqlite\r\n");
        assert_eq!(shown(&cli.run(&["config"]).ok(), "YOURL_STORE"), ("sqlite", "store"));
        write(&cli, "store", "neither\n");
        assert_has(&cli.run(&["init"]).refused(), "--store");
    }
}

#[test]
fn config_shows_where_a_secret_comes_from_and_never_the_secret() {
    let cli = with_settings(
        "YOURL_STORE=postgres://yourl:hunter2@127.0.0.1/yourl\n\
         YOURL_FIREBASE_API_KEY_FILE=key\n\
         OTEL_EXPORTER_OTLP_HEADERS=authorization=hunter2\n",
    );
    write(&cli, "key", "hunter2\n");
    let cli = cli.with("YOURL_REDIS", "redis://:hunter2@127.0.0.1:1");
    let outcome = cli.run(&["config", "--safe-browsing-key", "hunter2"]);
    assert!(!format!("{outcome:?}").contains("hunter2"), "{outcome:?}");
    let printed = outcome.ok();
    assert_eq!(shown(&printed, "YOURL_STORE"), ("postgres://(hidden)", FILE));
    assert_eq!(shown(&printed, "YOURL_REDIS"), ("redis://(hidden)", "environment"));
    assert_eq!(shown(&printed, "YOURL_FIREBASE_API_KEY"), ("(hidden)", "key"));
    assert_eq!(shown(&printed, "YOURL_SAFE_BROWSING_KEY"), ("(hidden)", "flag"));
    assert_eq!(shown(&printed, "OTEL_EXPORTER_OTLP_HEADERS"), ("(hidden)", FILE));
    assert!(!cli.run(&["serve", "--help"]).ok().contains("hunter2"));
}
