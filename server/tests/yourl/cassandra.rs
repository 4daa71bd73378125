//! Real processes on Cassandra, with no queue or worker.

use std::sync::{Arc, LazyLock};

use libtest_mimic::Trial;
use testkit::TestServer;

use crate::{
    admin, fleet,
    harness::{
        Case, DESTINATION, Deployment, SERVE, TestApp, assert_has, case_trials, cases, closed_port,
        poll,
    },
    rest,
};

const CASES: &[Case<Deployment>] = cases![a_backup_moves_links_and_clicks_to_sqlite];

/// The cases of other modules, again under `cassandra::`. They share a server, and each has a
/// keyspace of its own, but for the REST suite's, which share one.
pub fn trials() -> Vec<Trial> {
    let cassandra = Arc::new(LazyLock::new(|| TestServer::start("cassandra", &[])));
    let shared = cassandra.clone();
    let on_a_deployment = move |case: fn(&Deployment)| {
        LazyLock::force(&shared).as_ref().map(|server| case(&Deployment::cassandra(server)))
    };
    let server = Arc::new(LazyLock::new(move || {
        let app = Deployment::cassandra(LazyLock::force(&cassandra).as_ref()?).serve(rest::OPTIONS);
        // With the server, so that it outlives the process.
        Some((app, cassandra))
    }));
    let on_the_server = move |case: fn(&TestApp)| {
        let (app, _) = LazyLock::force(&server).as_ref()?;
        app.process.show_if_it_fails(|| case(app));
        Some(())
    };
    let topics = [fleet::ON_ANY_STORE, &[admin::CASES, rest::options::CASES]].concat();
    let mut trials = case_trials("", &[CASES], on_a_deployment.clone());
    trials.extend(case_trials("cassandra::", &topics, on_a_deployment));
    trials.extend(case_trials("cassandra::", rest::TOPICS, on_the_server));
    trials
}

fn a_backup_moves_links_and_clicks_to_sqlite(fleet: &Deployment) {
    let app = fleet.serve(&[]);
    let user = app.user();
    let code = user.new_link();
    app.visit(&code).leads_to(DESTINATION);
    user.await_clicks(&code, 1);

    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("backup").display().to_string();
    fleet.run(&["backup", &file]).ok();
    let copy = Deployment::embedded();
    copy.run(&["restore", &file]).ok();
    let copy = copy.serve(&[]);
    assert_eq!(user.at(&copy).clicks(&code), 1);
    copy.visit(&code).leads_to(DESTINATION);
}

#[test]
fn tls_and_a_password_work_and_each_refusal_names_its_cause_but_no_password() {
    let Some(server) = TestServer::start("cassandra", &["tls"]) else { return };
    let (host, ca) = (server.host(), TestServer::authority());
    let on = |url: &str| Deployment::embedded().with("YOURL_STORE", url);
    let fleet = on(&format!("{}&ca={ca}", server.url));
    // The server makes its first user a moment after it listens.
    poll(|| fleet.run(&SERVE).refused(), |refusal| refusal.contains("run `yourl init`"));
    fleet.run(&["init"]).ok();
    assert_eq!(fleet.run(&["shards"]).stderr, "", "the driver logs nothing of its own");
    let app = on(&server.url).with("SSL_CERT_FILE", &ca).serve(&[]);
    app.visit(&app.user().new_link()).leads_to(DESTINATION);

    for (url, cause) in [
        (format!("cassandra:hunter2@{host}/yourl?ca={ca}"), "password are incorrect"),
        (format!("{host}/yourl?ca={ca}"), "uthentication"),
        (format!("cassandra:hunter2@{host}/yourl?tls=true"), "UnknownIssuer"),
        (format!("cassandra:hunter2@{host}/yourl?ca=missing.pem"), "ca missing.pem"),
        (format!("cassandra:hunter2@{host}/Links"), "a-z, 0-9 and _"),
        (format!("cassandra:hunter2@{host}/yourl?ssl=hunter2"), "not supported"),
        (format!("cassandra:hunter2@{}/yourl", closed_port()), "cannot connect to Cassandra"),
    ] {
        let deployment = on(&format!("cassandra://{url}")).with("YOURL_LOG", "trace");
        let refusal = deployment.run(&SERVE).refused();
        assert_has(&refusal, cause);
        assert!(!refusal.contains("hunter2"), "{refusal}");
    }
}
