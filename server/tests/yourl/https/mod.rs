//! HTTPS in the binary, and HTTP/2.

mod acme;
mod files;
mod http2;
mod http2_limits;
mod plain;

use std::{
    fs,
    process::{Command, Stdio},
};

use serde_json::{Value, json};
use testkit::free_port;

use crate::{
    admin::signed_in_admin,
    harness::{Curl, DESTINATION, Deployment, TestApp},
};

const HOST: &str = "go.localhost";
const CUSTOM: &str = "b.localhost";

/// One instance's ports, which outlast its restarts, on a store with the links `menu` and `locked`.
#[derive(Clone)]
struct Site {
    deployment: Deployment,
    http_port: u16,
    https_port: u16,
    /// An admin's, who owns the links.
    cookie: String,
}

impl Site {
    /// Fills the store by plain HTTP, since a test may never get a certificate.
    fn on(deployment: Deployment) -> Self {
        let app = deployment.serve(&[]);
        let admin = signed_in_admin(&app);
        admin.claim("menu").is(201);
        admin.create(
            json!({ "long_url": DESTINATION, "alias": "locked", "password": "open-sesame" }),
        );
        let cookie = admin.header("cookie").to_owned();
        Self { deployment, http_port: free_port(), https_port: free_port(), cookie }
    }

    /// `source` says where certificates come from, so that no test can reach the default CA.
    fn serve(&self, source: [&str; 4], options: &[&str]) -> TestApp {
        let (address, origin) = (self.https_address(), self.origin(HOST));
        let https = ["--https-listen", address.as_str(), "--base-url", origin.as_str()];
        self.deployment.serve_on(self.http_port, &[&https[..], &source[..], options].concat())
    }

    fn serve_with_files(&self, options: &[&str]) -> TestApp {
        self.make_pair("cert.pem", "key.pem");
        fs::copy(self.file("cert.pem"), self.file("root.pem")).unwrap();
        self.serve(["--tls-cert", "cert.pem", "--tls-key", "key.pem"], options)
    }

    fn make_pair(&self, certificate: &str, key: &str) {
        let output = Command::new("openssl")
            .args(
                "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 30".split(' '),
            )
            .args(["-subj", "/CN=test", "-addext", "basicConstraints=CA:FALSE"])
            .args(["-addext", &format!("subjectAltName=DNS:{HOST},DNS:{CUSTOM}")])
            .args(["-out", &self.file(certificate), "-keyout", &self.file(key)])
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
    }

    /// In the folder that the server runs in.
    fn file(&self, name: &str) -> String {
        self.deployment.data_dir().with_file_name(name).display().to_string()
    }

    fn https_address(&self) -> String {
        format!("127.0.0.1:{}", self.https_port)
    }

    fn origin(&self, host: &str) -> String {
        format!("https://{host}:{}", self.https_port)
    }

    /// It trusts only `root.pem`.
    fn visitor(&self, host: &str) -> Curl {
        Curl::new(&self.origin(host)).with(&["--cacert", &self.file("root.pem")])
    }

    fn as_admin(&self, client: &Curl) -> Curl {
        let (cookie, origin) =
            (format!("cookie: {}", self.cookie), format!("origin: {}", self.origin(HOST)));
        client.with(&["--header", &cookie, "--header", &origin])
    }

    /// What the admin area shows of a domain, as the text of its JSON.
    fn domain_row(&self, host: &str) -> String {
        let query = json!({ "tab": "domains", "q": "", "cursor": null });
        let admin = with_json(&self.as_admin(&self.visitor(HOST)), query);
        let board = admin.request("/api/fn/view_admin").is(200).json();
        let row = board["rows"].as_array().unwrap().iter().find(|row| row["title"] == host);
        row.unwrap().to_string()
    }

    /// What a client that names this host is shown, in PEM.
    fn certificate(&self, host: &str) -> Option<String> {
        let output = Command::new("openssl")
            .args(["s_client", "-connect", &self.https_address(), "-servername", host])
            .stdin(Stdio::null())
            .output()
            .unwrap();
        first_certificate(&String::from_utf8_lossy(&output.stdout))
    }
}

fn first_certificate(text: &str) -> Option<String> {
    let (_, rest) = text.split_once("-----BEGIN CERTIFICATE-----")?;
    Some(rest.split_once("-----END")?.0.to_owned())
}

fn with_json(client: &Curl, body: Value) -> Curl {
    client.with(&["--header", "content-type: application/json", "--data-raw", &body.to_string()])
}
