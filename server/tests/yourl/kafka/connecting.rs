//! The queue's URL, TLS and passwords.

use testkit::TestServer;

use crate::harness::{Deployment, assert_has, closed_port};

const WRONG_PASSWORD: &str = "hunter2";

#[test]
fn tls_needs_the_right_password_and_a_trusted_certificate() {
    let Some(broker) = TestServer::start("kafka", &["tls"]) else { return };
    let base = Deployment::embedded().with("YOURL_LOG", "debug");
    let with = |url: &str| base.with("YOURL_QUEUE", url);
    for mechanism in ["plain", "scram-sha-256", "scram-sha-512"] {
        with(&format!("{}&mechanism={mechanism}", broker.url)).run(&["init"]).ok();
    }

    let wrong = with(&broker.url.replace(":secret@", &format!(":{WRONG_PASSWORD}@")));
    let (untrusting, _) = broker.url.split_once("&ca=").unwrap();
    let (mut init, mut doubter) = (wrong.start(&["init"]), with(untrusting).start(&["init"]));
    let mut worker = wrong.worker();
    worker.await_output("counting was interrupted");
    let (init, doubter) = (init.finish(), doubter.finish());
    assert!(!init.status.success() && !doubter.status.success());
    assert_has(&init.stderr, "refused the user, the password or the mechanism");
    assert_has(&doubter.stderr, "certificate");
    assert_has(&worker.log(), "Authentication");
    for log in [init.stderr, worker.log()] {
        assert!(!log.contains(WRONG_PASSWORD), "{log}");
    }

    let fleet = with(&broker.url);
    let (app, _worker) = (fleet.serve(&[]), fleet.worker());
    let user = app.user();
    let code = user.new_link();
    app.visit(&code).is(302);
    user.await_clicks(&code, 1);
}

#[test]
fn a_bad_url_is_refused_with_its_cause_and_without_its_password() {
    let (cli, host) = (Deployment::embedded(), closed_port());
    let long = format!("/{}", "a".repeat(250));
    for (rest, cause) in [
        ("", "NAME"),
        (long.as_str(), "249"),
        ("/clicks?acks=0", "not supported"),
        ("/clicks?partitions=0", "partitions"),
        ("/clicks?partitions=many", "partitions"),
        ("/clicks?mechanism=gssapi", "scram-sha-512"),
        ("/clicks?ca=missing.pem", "missing.pem"),
    ] {
        let url = format!("kafka://me:{WRONG_PASSWORD}@{host}{rest}");
        let message = cli.run(&["init", "--queue", &url]).refused();
        assert_has(&message, "--queue");
        assert_has(&message, cause);
        assert!(!message.contains(WRONG_PASSWORD), "{message}");
    }
    let without_login = format!("kafka://{host}/clicks?mechanism=plain");
    assert_has(&cli.run(&["init", "--queue", &without_login]).refused(), "USER:PASSWORD");
}

#[test]
fn neither_config_nor_help_shows_the_password() {
    let url = format!("kafka://me:{WRONG_PASSWORD}@{}/clicks", closed_port());
    let cli = Deployment::embedded().with("YOURL_QUEUE", &url);
    let (config, help) = (cli.run(&["config"]).ok(), cli.run(&["worker", "--help"]).ok());
    assert_has(&config, "YOURL_QUEUE\tkafka://(hidden)");
    assert!(!config.contains(WRONG_PASSWORD) && !help.contains(WRONG_PASSWORD));
}
