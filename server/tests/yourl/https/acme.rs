//! Certificates from Pebble.

use std::fs;

use store::{Decision, Fields, Row, Table};
use testkit::{Proxy, TestServer, free_port};

use super::{CUSTOM, HOST, Site};
use crate::harness::{Curl, DESTINATION, Deployment, TestApp, assert_has, becomes, poll, wait};

struct Authority {
    pebble: TestServer,
    /// The way from YouRL to the CA.
    orders: Proxy,
    /// The way from the CA to YouRL.
    validations: Proxy,
}

impl Authority {
    /// The site's visitors then trust it.
    fn of(site: &Site) -> Option<Self> {
        let validations = wait(Proxy::start(&format!("127.0.0.1:{}", site.http_port)));
        let (address, management_port) = (validations.host(), free_port().to_string());
        let pebble = TestServer::start("pebble", &[address.split_once(':')?.1, &management_port])?;
        let management = Curl::new(&format!("https://127.0.0.1:{management_port}"));
        let management = management.with(&["--http1.1", "--cacert", &TestServer::authority()]);
        fs::write(site.file("root.pem"), management.request("/roots/0").is(200).body).unwrap();
        let orders = wait(Proxy::start(&pebble.host()));
        Some(Self { pebble, orders, validations })
    }

    fn serve(&self, site: &Site) -> TestApp {
        let directory = format!("https://{}/dir", self.orders.host());
        site.serve(["--acme-directory", &directory, "--acme-ca", &TestServer::authority()], &[])
    }

    fn orders_taken(&self) -> usize {
        self.pebble.log().matches("Added order").count()
    }
}

/// Also waits for the order to end, since a kill before that would leave its lease to run out.
fn await_certificate(site: &Site, host: &str) -> String {
    let certificate = poll(|| site.certificate(host), Option::is_some).unwrap();
    let holds_lease = |row: &Row| row.key == "acme_orders" && !row.bytes("held_until").is_empty();
    becomes(false, || site.deployment.rows(Table::System).iter().any(holds_lease));
    certificate
}

fn add_custom_domain(site: &Site) {
    site.deployment.run(&["domain", "add", CUSTOM, "--root-url", DESTINATION]).ok();
}

#[test]
fn the_default_domain_and_an_added_one_get_certificates_and_no_other_name_does() {
    let site = Site::on(Deployment::embedded());
    let Some(authority) = Authority::of(&site) else { return };
    let app = authority.serve(&site);
    await_certificate(&site, HOST);
    site.visitor(HOST).request("/menu").leads_to(DESTINATION);
    assert_eq!(site.certificate("unknown.localhost"), None);
    app.anonymous().with("host", "unknown.localhost").get("/menu").leads_to(DESTINATION);

    add_custom_domain(&site);
    await_certificate(&site, CUSTOM);
    site.visitor(CUSTOM).request("/").leads_to(DESTINATION);
    for part in ["renews by itself", "DNS reaches this server"] {
        assert_has(&site.domain_row(CUSTOM), part);
    }
    assert_eq!(site.certificate("unknown.localhost"), None);
    assert_eq!(authority.orders_taken(), 2);
    assert!(!app.process.log().contains("PRIVATE KEY"));
}

#[test]
fn with_the_ca_down_a_restart_serves_what_is_stored_and_an_admin_sees_why_there_is_no_more() {
    let site = Site::on(Deployment::embedded());
    let Some(authority) = Authority::of(&site) else { return };
    let app = authority.serve(&site);
    let stored = await_certificate(&site, HOST);
    drop(app);

    authority.orders.cut();
    add_custom_domain(&site);
    let _app = authority.serve(&site);
    assert_eq!(site.certificate(HOST), Some(stored));
    let row = poll(|| site.domain_row(CUSTOM), |row| row.contains("The CA cannot be reached"));
    assert_has(&row, "No certificate");
}

#[test]
fn a_certificate_that_is_due_is_renewed() {
    let site = Site::on(Deployment::embedded());
    let Some(authority) = Authority::of(&site) else { return };
    let app = authority.serve(&site);
    let first = await_certificate(&site, HOST);
    drop(app);

    let make_due = |_: Option<&Row>| {
        Ok(Decision::Write(Fields::new().text("renew_at", "2020-01-01T00:00:00Z"), ()))
    };
    wait(site.deployment.store().update(Table::DomainStates, HOST, 1, make_due)).unwrap();
    let _app = authority.serve(&site);
    poll(|| site.certificate(HOST).expect("the old one serves meanwhile"), |seen| *seen != first);
    site.visitor(HOST).request("/menu").leads_to(DESTINATION);
    assert_eq!(authority.orders_taken(), 2);
}

#[test]
fn links_work_by_plain_http_until_a_ca_that_was_down_comes_up() {
    let site = Site::on(Deployment::embedded());
    let Some(authority) = Authority::of(&site) else { return };
    authority.orders.cut();
    let mut app = authority.serve(&site);
    app.process.await_output("The CA cannot be reached");
    assert_eq!(site.certificate(HOST), None);
    app.visit("menu").leads_to(DESTINATION);
    app.anonymous().get("/api/ready").is(200);

    authority.orders.restore();
    await_certificate(&site, HOST);
    site.visitor(HOST).request("/menu").leads_to(DESTINATION);
    assert!(!site.domain_row(HOST).contains("failed"));
}

#[test]
fn a_failed_validation_is_shown_with_the_record_to_create() {
    let site = Site::on(Deployment::embedded());
    let Some(authority) = Authority::of(&site) else { return };
    let _app = authority.serve(&site);
    await_certificate(&site, HOST);

    authority.validations.cut();
    add_custom_domain(&site);
    let row = poll(|| site.domain_row(CUSTOM), |row| row.contains("The CA says"));
    for part in
        ["DNS does not reach this server", "a CNAME record to go.localhost", "no certificate yet"]
    {
        assert_has(&row, part);
    }
    assert_eq!(site.certificate(CUSTOM), None);
    site.visitor(HOST).request("/menu").leads_to(DESTINATION);
    assert_eq!(authority.orders_taken(), 2);
}

#[test]
fn two_instances_on_postgres_share_one_certificate_for_each_domain() {
    let Some(postgres) = TestServer::start("postgres", &[]) else { return };
    let deployment = Deployment::postgres(&postgres);
    deployment.run(&["init"]).ok();
    let one = Site::on(deployment);
    let other = Site { http_port: free_port(), https_port: free_port(), ..one.clone() };
    let Some(authority) = Authority::of(&one) else { return };
    let _apps = [authority.serve(&one), authority.serve(&other)];
    add_custom_domain(&one);
    for host in [HOST, CUSTOM] {
        let [first, second] =
            [&one, &other].map(|site| poll(|| site.certificate(host), Option::is_some));
        assert_eq!(first, second);
    }
    other.visitor(HOST).request("/menu").leads_to(DESTINATION);
    assert_eq!(authority.orders_taken(), 2);
}
