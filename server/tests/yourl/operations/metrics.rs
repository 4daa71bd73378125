//! `--metrics-listen`, and the alert rules that read it.

use std::{
    fs::{self, File},
    process::Command,
};

use http::Method;
use tempfile::NamedTempFile;
use testkit::{Emulator, Proxy};

use super::{deploy_file, on_bigtable};
use crate::harness::{
    Deployment, Metrics, PROJECT, TestApp, assert_has, becomes, poll, program, wait,
};

#[test]
fn requests_are_counted_by_template_and_status_and_never_by_path() {
    let (metrics, deployment) = Metrics::of(&Deployment::embedded());
    let app = deployment.serve(&[]);
    let user = app.user();
    user.claim("private-code").is(201);
    user.link("private-code");
    (0..3).for_each(|_| drop(app.visit("private-code").is(302)));
    app.visit("private-miss").is(404);
    user.get("/api/private-route").is(404);
    user.send(Method::from_bytes(b"PRIVATE").unwrap(), "/api/v1/me", "").is(405);
    app.anonymous().get("/app/private-page?private=1").is(404);
    app.anonymous().submit("private-function", &[]).problem("wrong_origin");
    app.browser().submit("private-function", &[]).problem("not_found");

    let counts = [
        ("/{code}", 302, 3.0),
        ("/{code}", 404, 1.0),
        ("/api/v1/shorten", 201, 1.0),
        ("/api/v1/links/{code}", 200, 1.0),
        ("unmatched", 404, 1.0),
    ];
    for (route, status, count) in counts {
        for name in ["yourl_requests_total", "yourl_request_duration_seconds_count"] {
            let series = format!(r#"{name}{{route="{route}",status="{status}"}}"#);
            assert_eq!(metrics.value(&series), count, "{series}");
        }
    }
    assert!(!metrics.text().to_lowercase().contains("private"));
    let cache = ["hits", "misses"].map(|kind| metrics.value(&format!("yourl_cache_{kind}_total")));
    assert_eq!(cache, [2.0, 2.0]);
    assert_eq!(metrics.value("yourl_clickhouse_failures_total"), 0.0);
    assert!(metrics.value(r#"yourl_store_call_duration_seconds_count{lane="primary"}"#) > 0.0);
    assert!(metrics.value("process_resident_memory_bytes") > 1e6);
    assert!(metrics.value("process_open_fds") > 3.0);
    // On the public address it is a code like any other.
    app.visit("metrics").is(404);
}

#[test]
fn a_queue_that_is_down_shows_as_lag_then_a_full_journal_and_drops() {
    // Its Pub/Sub refuses connections.
    let queue = Deployment::embedded().with("YOURL_QUEUE", &format!("pubsub://{PROJECT}/clicks"));
    let (metrics, deployment) = Metrics::of(&queue);
    let app = deployment.serve(&["--journal-size", "256KiB"]);
    let path = format!("/{}", app.user().new_link());
    assert_eq!(metrics.value("yourl_queue_lag_seconds"), 0.0);
    assert_eq!(metrics.value("yourl_clicks_dropped_total"), 0.0);

    let visitor = app.anonymous().with("user-agent", "x".repeat(512));
    (0..600).for_each(|_| drop(visitor.get(&path).is(302)));
    poll(|| metrics.value("yourl_queue_lag_seconds"), |lag| *lag > 1.0);
    assert!((100.0..200.0).contains(&metrics.value("yourl_clicks_dropped_total")));
    for name in ["yourl_journal_bytes", "yourl_journal_limit_bytes"] {
        assert_eq!(metrics.value(name), 262_144.0);
    }
}

#[test]
fn a_journal_that_cannot_be_restored_shows_as_failing_and_keeps_its_lag() {
    let queue = Deployment::embedded().with("YOURL_QUEUE", &format!("pubsub://{PROJECT}/clicks"));
    let (metrics, deployment) = Metrics::of(&queue);
    let app = deployment.serve(&[]);
    app.visit(&app.user().new_link()).is(302);
    assert_eq!(metrics.value("yourl_journal_failing"), 0.0);

    let folder = deployment.data_dir().join("journal");
    becomes(true, || fs::remove_dir_all(&folder).and_then(|()| fs::write(&folder, "")).is_ok());
    becomes(1.0, || metrics.value("yourl_journal_failing"));
    assert!(metrics.value("yourl_queue_lag_seconds") > 0.0);
    fs::remove_file(&folder).unwrap();
    becomes(0.0, || metrics.value("yourl_journal_failing"));
}

#[test]
fn a_workers_metrics_follow_an_outage_of_the_store() {
    let (Some(bigtable), Some(pubsub)) = (Emulator::bigtable(), Emulator::pubsub()) else { return };
    let fleet = on_bigtable(&bigtable.host())
        .with("PUBSUB_EMULATOR_HOST", &pubsub.host())
        .with("YOURL_QUEUE", &format!("pubsub://{PROJECT}/clicks"));
    fleet.run(&["init"]).ok();
    let proxy = wait(Proxy::start(&bigtable.host()));
    let (metrics, behind) = Metrics::of(&fleet.with("BIGTABLE_EMULATOR_HOST", &proxy.host()));
    let (app, _worker) = (fleet.serve(&[]), behind.worker());
    let user = app.user();
    let code = user.new_link();
    let breaker = || metrics.value(r#"yourl_store_breaker_open{lane="patient"}"#);
    assert_eq!(breaker(), 0.0);

    proxy.cut();
    app.visit(&code).is(302);
    becomes(1.0, breaker);
    assert!(metrics.value(r#"yourl_store_errors_total{lane="patient",kind="unavailable"}"#) >= 8.0);
    poll(|| metrics.value("yourl_queue_lag_seconds"), |lag| *lag > 1.0);

    proxy.restore();
    user.await_clicks(&code, 1);
    becomes((0.0, 0.0), || (breaker(), metrics.value("yourl_queue_lag_seconds")));
    let (Some(promtool), text) = (program("promtool"), metrics.text()) else { return };
    check_metrics(Command::new(promtool), &text);
}

#[test]
fn promtool_accepts_the_metrics_and_the_rules_which_name_only_real_metrics() {
    let Some(promtool) = program("promtool") else { return };
    let (metrics, deployment) = Metrics::of(&Deployment::embedded());
    let app = deployment.serve(&["--backup-dir", "backups"]);
    app.visit(&app.user().new_link()).is(302);
    let text = metrics.text();
    check_metrics(Command::new(&promtool), &text);

    let rules = deploy_file("prometheus/alerts.yml");
    succeeds(Command::new(&promtool).args(["check", "rules"]).arg(&rules));
    let cases = deploy_file("prometheus/alerts.test.yml");
    succeeds(Command::new(&promtool).args(["test", "rules"]).arg(cases));
    let rules = fs::read_to_string(rules).unwrap();
    let words = rules.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    // The one that appears only with a failure has its own test.
    for name in words.filter(|word| word.starts_with("yourl_") && !word.contains("store_errors")) {
        assert_has(&text, &format!("\n{name}"));
    }
}

#[test]
fn a_taken_address_stops_the_start_and_names_the_option() {
    let app = TestApp::embedded(&[]);
    let serve = ["serve", "--listen", "127.0.0.1:0", "--metrics-listen", &app.address];
    assert_has(&Deployment::embedded().run(&serve).refused(), "--metrics-listen: cannot listen");
}

fn check_metrics(mut promtool: Command, text: &str) {
    let file = NamedTempFile::new().unwrap();
    fs::write(file.path(), text).unwrap();
    succeeds(promtool.args(["check", "metrics"]).stdin(File::open(file.path()).unwrap()));
}

#[track_caller]
fn succeeds(command: &mut Command) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
}
