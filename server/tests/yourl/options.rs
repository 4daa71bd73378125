//! What stops a start, and what a start prints.

use store::{FORMAT_VERSION, Fields, Table};

use crate::harness::{DESTINATION, Deployment, SERVE, TestApp, assert_has, wait};

#[test]
fn a_bad_option_or_variable_stops_the_start_and_is_named() {
    let cli = Deployment::embedded();
    let values = [
        ("--cache-ttl", "YOURL_CACHE_TTL", "61s"),
        ("--cache-ttl", "YOURL_CACHE_TTL", "soon"),
        ("--cache-size", "YOURL_CACHE_SIZE", "1KiB"),
        ("--store", "YOURL_STORE", "bigtable://only-a-project"),
        ("--queue", "YOURL_QUEUE", "kafka"),
        ("--auth", "YOURL_AUTH", "firebase://"),
        ("--auth", "YOURL_AUTH", "firebase://not-a-demo-project"),
        ("--base-url", "YOURL_BASE_URL", "s.example"),
        ("--base-url", "YOURL_BASE_URL", "https://s.example/path"),
        ("--trusted-proxies", "YOURL_TRUSTED_PROXIES", "192.0.2.0/33"),
        ("--geoip", "YOURL_GEOIP", "missing.mmdb"),
        ("--sign-up", "YOURL_SIGN_UP", "open"),
        ("--data-dir", "YOURL_DATA_DIR", "/dev/null/data"),
    ];
    // The usage line that follows a message names options too.
    let message = |stderr: String| stderr.lines().next().unwrap_or_default().to_owned();
    for (option, variable, value) in values {
        let by_option = cli.run(&[&SERVE[..], &[option, value][..]].concat());
        assert_has(&message(by_option.refused()), option);
        assert_has(&message(cli.with(variable, value).run(&SERVE).refused()), option);
    }
    assert_has(&message(cli.run(&["serve", "--listen", "nowhere"]).refused()), "--listen");
    assert_has(&message(cli.with("PORT", "eighty").run(&["serve"]).refused()), "PORT");
    assert_has(&message(cli.run(&["worker"]).refused()), "--queue");
    for command in [&["check"][..], &["worker", "--queue", "pubsub://demo-yourl/clicks"]] {
        let offline =
            cli.with("PUBSUB_EMULATOR_HOST", &format!("127.0.0.1:{}", testkit::free_port()));
        assert_has(&message(offline.run(command).refused()), "there is no database");
    }
    assert!(!cli.data_dir().exists(), "a refused start left a data folder");
}

#[test]
fn an_empty_log_variable_leaves_the_log_on() {
    let outcome = Deployment::embedded().with("YOURL_LOG", "").run(&["init"]);
    assert_has(&outcome.stderr, "created a new database");
}

#[test]
fn a_base_url_is_required_off_loopback() {
    let cli = Deployment::embedded();
    assert_has(&cli.run(&["serve", "--listen", "0.0.0.0:0"]).refused(), "--base-url");
    assert_has(&cli.with("PORT", "0").run(&["serve"]).refused(), "--base-url");
}

#[test]
fn a_second_server_is_refused_the_same_folder_or_port() {
    let app = TestApp::embedded(&[]);
    assert_has(&app.deployment.run(&SERVE).refused(), "another yourl server");
    let same_port = Deployment::embedded().run(&["serve", "--listen", &app.address]);
    assert_has(&same_port.refused(), "--listen");
    app.visit(&app.user().new_link()).leads_to(DESTINATION);
}

#[test]
fn a_newer_store_format_is_refused_naming_both_versions() {
    let cli = Deployment::embedded();
    cli.run(&["init"]).ok();
    let newer = Fields::new().text("version", 9000).put(Table::System, "format", 100);
    wait(cli.store().write(newer)).unwrap();
    for command in [&SERVE[..], &["init"][..], &["user", "list"][..]] {
        let message = cli.run(command).refused();
        assert_has(&message, "version 9000");
        assert_has(&message, &format!("version {FORMAT_VERSION}"));
    }
}

#[test]
fn the_first_run_link_is_printed_only_while_there_is_no_admin() {
    let cli = Deployment::embedded();
    cli.add_user(&[]);
    let app = cli.serve(&[]);
    let printed = app.process.stdout();
    let link = printed.split_whitespace().find(|word| word.contains("/app/setup?token=")).unwrap();
    app.anonymous().get(link.strip_prefix(app.base_url.as_str()).unwrap()).is(200);
    assert!(!app.process.log().contains(link.split_once('=').unwrap().1));
    drop(app);

    cli.add_user(&["--admin"]);
    let app = cli.serve(&[]);
    assert_eq!(app.process.stdout(), format!("YouRL is running at http://{}\n", app.address));
}
