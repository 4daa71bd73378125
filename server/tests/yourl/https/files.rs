//! `--tls-cert` and `--tls-key`, and the options that stop a start.

use std::fs;

use super::{CUSTOM, HOST, Site, first_certificate};
use crate::harness::{DESTINATION, Deployment, SERVE, Socket, assert_has, becomes, closed_port};

#[test]
fn new_files_are_served_without_a_restart_but_not_while_they_do_not_match() {
    let site = Site::on(Deployment::embedded());
    let mut app = site.serve_with_files(&[]);
    let in_file =
        || first_certificate(&fs::read_to_string(site.file("cert.pem")).unwrap()).unwrap();
    let old = in_file();
    assert_eq!(site.certificate(HOST), Some(old.clone()));

    site.make_pair("new-cert.pem", "new-key.pem");
    fs::rename(site.file("new-cert.pem"), site.file("cert.pem")).unwrap();
    app.process.await_output("the earlier certificate stays in use");
    assert_eq!(site.certificate(HOST), Some(old));
    site.visitor(HOST).request("/menu").leads_to(DESTINATION);

    fs::rename(site.file("new-key.pem"), site.file("key.pem")).unwrap();
    becomes(Some(in_file()), || site.certificate(HOST));
}

#[test]
fn an_admin_sees_which_domains_the_files_name() {
    let site = Site::on(Deployment::embedded());
    let _app = site.serve_with_files(&[]);
    for (host, state) in [(CUSTOM, "is valid until"), ("c.localhost", "does not name it")] {
        site.deployment.run(&["domain", "add", host]).ok();
        assert_has(&site.domain_row(host), state);
    }
}

#[test]
fn a_client_that_never_begins_its_handshake_is_dropped() {
    let site = Site::on(Deployment::embedded());
    let _app = site.serve_with_files(&["--header-timeout", "500ms", "--idle-timeout", "1h"]);
    assert_eq!(Socket::at(&site.https_address()).read_until_closed(), "");
}

#[test]
fn bad_options_are_refused_by_name_and_leave_no_data_folder() {
    let site = Site {
        deployment: Deployment::embedded(),
        http_port: 0,
        https_port: 0,
        cookie: String::new(),
    };
    site.make_pair("cert.pem", "key.pem");
    site.make_pair("other-cert.pem", "other-key.pem");
    let closed = closed_port();
    let cases = [
        ("{base} {files}", "--https-listen"),
        ("{base} {ca}", "--https-listen"),
        ("{base} {files} --https-listen nowhere", "--https-listen"),
        ("{listen} {files}", "--base-url"),
        ("{listen} {files} --base-url http://go.localhost", "--base-url"),
        ("{listen} {ca} --base-url https://127.0.0.1", "--base-url"),
        ("{listen} {base} --tls-cert cert.pem", "--tls-key"),
        ("{listen} {base} {ca} --tls-key key.pem", "--tls-cert"),
        ("{listen} {base} --tls-cert missing.pem --tls-key key.pem", "--tls-cert: cannot read"),
        ("{listen} {base} --tls-cert cert.pem --tls-key missing.pem", "--tls-key: cannot read"),
        ("{listen} {base} --tls-cert key.pem --tls-key cert.pem", "--tls-cert"),
        (
            "{listen} {base} --tls-cert cert.pem --tls-key other-key.pem",
            "--tls-key: the key does not fit",
        ),
        ("{listen} {base} {files} {ca}", "--acme"),
        ("{listen} {base} --acme-directory http://{closed}/dir", "--acme-directory"),
        ("{listen} {base} {ca} --acme-ca missing.pem", "--acme-ca"),
        ("{listen} {base} {ca} --acme-ca key.pem", "--acme-ca"),
    ];
    for (case, named) in cases {
        let options = case
            .replace("{listen}", "--https-listen 127.0.0.1:0")
            .replace("{base}", "--base-url https://go.localhost")
            .replace("{files}", "--tls-cert cert.pem --tls-key key.pem")
            .replace("{ca}", "--acme-directory https://{closed}/dir")
            .replace("{closed}", &closed);
        let arguments: Vec<&str> = SERVE.into_iter().chain(options.split(' ')).collect();
        let message = site.deployment.run(&arguments).refused();
        assert_has(message.lines().next().unwrap(), named);
        assert!(!site.deployment.data_dir().exists(), "`{case}` left a data folder");
    }
}
