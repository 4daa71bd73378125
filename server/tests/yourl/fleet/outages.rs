//! A network that fails between an instance and Google's services.

use std::{thread, time::Duration};

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use serde_json::json;
use store::Table;
use testkit::Proxy;

use super::Emulators;
use crate::harness::{
    Case, DESTINATION, Deployment, PROJECT, becomes, cases, closed_port, poll, wait,
};

pub const CASES: &[Case<Emulators>] = cases![
    cached_links_outlast_a_hung_bigtable_and_all_recovers,
    cached_links_outlast_a_cut_from_bigtable_and_all_recovers,
    clicks_wait_out_a_cut_from_pubsub,
    a_lost_reply_makes_one_link_and_one_charge,
];

fn cached_links_outlast_a_hung_bigtable_and_all_recovers(emulators: &Emulators) {
    check_bigtable_outage(emulators, Proxy::hang);
}

fn cached_links_outlast_a_cut_from_bigtable_and_all_recovers(emulators: &Emulators) {
    check_bigtable_outage(emulators, Proxy::cut);
}

fn check_bigtable_outage(emulators: &Emulators, begin: fn(&Proxy)) {
    let fleet = emulators.deploy();
    let proxy = wait(Proxy::start(&emulators.bigtable.host()));
    let app = fleet.with("BIGTABLE_EMULATOR_HOST", &proxy.host()).serve(&["--cache-ttl", "8s"]);
    let user = app.user();
    let (cached, uncached) = (user.new_link(), user.new_link());
    let probe = |path: &str| app.anonymous().get(path);
    app.visit(&cached).leads_to(DESTINATION);

    begin(&proxy);
    app.visit(&cached).leads_to(DESTINATION);
    app.visit(&uncached).is(503).retry_after();
    app.visit("never-made").is(503).retry_after();
    for reply in [probe("/api/ready"), user.shorten(json!({ "long_url": DESTINATION }))] {
        reply.problem("unavailable");
        reply.retry_after();
    }
    probe("/api/health").is(200);
    poll(|| app.visit(&cached), |reply| reply.status != 302).is(503);

    proxy.restore();
    for code in [&cached, &uncached] {
        poll(|| app.visit(code), |reply| reply.status != 503).leads_to(DESTINATION);
    }
    becomes(200, || probe("/api/ready").status);
    poll(|| user.claim("afterwards"), |reply| reply.status != 503).is(201);
}

fn clicks_wait_out_a_cut_from_pubsub(emulators: &Emulators) {
    let fleet = emulators.deploy();
    let proxy = wait(Proxy::start(&emulators.pubsub.host()));
    let behind = fleet.with("PUBSUB_EMULATOR_HOST", &proxy.host());
    let (app, _worker) = (behind.serve(&[]), behind.worker());
    let user = app.user();
    let code = user.new_link();
    app.visit(&code).is(302);
    user.await_clicks(&code, 1);

    proxy.cut();
    for _ in 0..40 {
        app.visit(&code).leads_to(DESTINATION);
        thread::sleep(Duration::from_millis(100));
    }
    app.anonymous().get("/api/ready").is(200);
    assert_eq!(user.clicks(&code), 1, "clicks got past the cut");

    proxy.restore();
    user.await_clicks(&code, 41);
}

fn a_lost_reply_makes_one_link_and_one_charge(emulators: &Emulators) {
    let fleet = emulators.deploy();
    let proxy = wait(Proxy::start(&emulators.bigtable.host()));
    let app = fleet.with("BIGTABLE_EMULATOR_HOST", &proxy.host()).serve(&[]);
    let user = app.user();
    // The first request to hold the destination claims the code; the column's name is in the charge.
    let writes = [(DESTINATION, None), (DESTINATION, Some("lost-reply")), ("created_count", None)];
    for (made, (needle, alias)) in (1_usize..).zip(writes) {
        proxy.lose_reply_to(needle.as_bytes());
        let code = user.create(json!({ "long_url": DESTINATION, "alias": alias }));
        assert_eq!(proxy.replies_lost(), made);
        assert_eq!((fleet.rows(Table::Urls).len(), user.codes("").len()), (made, made));
        assert_eq!(user.read("/me")["quota"]["used"], made);
        app.visit(&code).leads_to(DESTINATION);
        // A reconciler that found this write unfinished would send the next needle itself.
        becomes(0, || fleet.rows(Table::PendingWrites).len());
    }
}

#[test]
fn the_server_starts_and_redirects_while_the_key_server_is_down() {
    let app = Deployment::embedded()
        .with("YOURL_AUTH", &format!("firebase://{PROJECT}"))
        .with("YOURL_FIREBASE_KEYS_URL", &format!("http://{}/keys", closed_port()))
        .serve(&[]);
    assert!(!app.process.stdout().contains("/app/setup"), "Firebase has no first-run link");

    let parts = [r#"{"alg":"RS256","kid":"one"}"#, "{}", "signature"];
    let token = parts.map(|part| URL_SAFE_NO_PAD.encode(part)).join(".");
    let reply = app.bearer(&token).get("/api/v1/me");
    reply.problem("unavailable");
    reply.retry_after();
    app.visit(&app.user().new_link()).leads_to(DESTINATION);
    app.anonymous().get("/api/ready").is(200);
}
