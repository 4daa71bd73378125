//! The proxies' configurations in `deploy/`, run with only their addresses and paths changed.

use std::{
    fs,
    net::{IpAddr, SocketAddr, TcpStream},
    path::Path,
    process::{Child, Command},
};

use http::Method;
use serde_json::json;
use tempfile::TempDir;
use testkit::free_port;

use super::deploy_file;
use crate::harness::{
    BROWSER, DESTINATION, Reply, TestApp, assert_has, becomes, poll, program, wait,
};

const OPTIONS: [&str; 4] = ["--base-url", "https://s.example", "--trusted-proxies", "127.0.0.1"];

#[test]
fn nginx_passes_the_longest_redirect_the_visitor_the_host_and_an_upload() {
    let Some(nginx) = program("nginx") else { return };
    let app = TestApp::embedded(&OPTIONS);
    let proxy = Proxy::start(|folder, port| {
        let site = edited(
            "nginx.conf",
            &[
                ("127.0.0.1:3000", &app.address),
                ("listen 443", &format!("listen 127.0.0.1:{port}")),
                ("listen 80", &format!("listen 127.0.0.1:{}", free_port())),
                ("listen [::]", "# listen [::]"),
                ("/etc/ssl/", ""),
                ("/var/log/nginx/yourl.log", "log"),
                ("flush=5s", "flush=10ms"),
            ],
        );
        let kinds = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
        let paths = kinds.map(|kind| format!("{kind}_temp_path {kind};")).concat();
        let main = "daemon off; master_process off; pid pid; error_log log; events {}";
        fs::write(folder.join("nginx.conf"), format!("{main} http {{ {paths}\n{site} }}")).unwrap();
        let mut command = Command::new(nginx);
        command.args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(folder);
        command
    });
    if let Some(proxy) = proxy {
        check(&proxy, app);
    }
}

#[test]
fn caddy_passes_the_longest_redirect_the_visitor_the_host_and_an_upload() {
    let Some(caddy) = program("caddy") else { return };
    let app = TestApp::embedded(&OPTIONS);
    let proxy = Proxy::start(|folder, port| {
        // With these it asks nobody for a certificate, and opens no other port.
        let offline = "admin off\nauto_https off\nlog default {\noutput file log";
        let site = format!(
            "s.example:{port}, b.example:{port} {{\nbind 127.0.0.1\ntls yourl.crt yourl.key"
        );
        let edits = [
            ("127.0.0.1:3000", app.address.as_str()),
            ("log default {", offline),
            ("s.example, b.example {", &site),
        ];
        fs::write(folder.join("Caddyfile"), edited("Caddyfile", &edits)).unwrap();
        let mut command = Command::new(caddy);
        command.args(["run", "--config", "Caddyfile"]).env("HOME", folder);
        command
    });
    if let Some(proxy) = proxy {
        check(&proxy, app);
    }
}

fn check(proxy: &Proxy, mut app: TestApp) {
    let email = app.deployment.add_user(&["--admin"]);
    let key = app.deployment.create_key(&email, &[]);
    let user = app.bearer(&key);
    let visit = |from, url: &str, headers: &[(&str, &str)]| proxy.send(from, url, headers, "");

    let longest = format!("{:a<8192}", "https://example.com/");
    user.create(json!({ "long_url": longest, "alias": "long", "forward_query": true }));
    visit(2, "s.example/long", &[]).leads_to(&longest);
    let query = format!("{:b<4095}", "q=");
    visit(3, &format!("s.example/long?{query}"), &[]).leads_to(&format!("{longest}?{query}"));
    // A visitor cannot claim another address.
    visit(3, "s.example/long", &[("x-forwarded-for", "193.0.6.1")]).is(302);
    user.await_clicks("long", 3);
    assert_eq!(user.stats("long")["visitors"], 2);

    app.deployment.run(&["domain", "add", "b.example"]).ok();
    let elsewhere = json!({ "long_url": DESTINATION, "alias": "long", "domain": "b.example" });
    becomes(201, || user.shorten(elsewhere.clone()).status);
    poll(|| visit(2, "b.example/long", &[]), |reply| reply.header("location") == DESTINATION);

    let note = "n".repeat(1500);
    let rows: String = (0..1000).map(|row| format!("{DESTINATION}/{row},{note}\n")).collect();
    let headers = [("authorization", &*format!("Bearer {key}")), ("content-type", "text/csv")];
    let upload = format!("long_url,note\n{rows}");
    proxy.send(2, "s.example/api/v1/import?dry_run=true", &headers, &upload).is(200);

    let with_key = format!("s.example/yourls-api.php?action=version&signature={key}");
    visit(2, &with_key, &[]).is(200);
    app.process.kill();
    visit(2, &with_key, &[]).is(502);
    let log = || fs::read_to_string(proxy.folder.path().join("log")).unwrap();
    let log = poll(log, |log| log.contains(" 502 ") || log.contains(":502,"));
    assert!(!log.contains(&key) && !log.contains("127.0.0.2"), "{log}");
}

fn edited(name: &str, edits: &[(&str, &str)]) -> String {
    let text = fs::read_to_string(deploy_file(name)).unwrap();
    edits.iter().fold(text, |text, (from, to)| {
        assert_has(&text, from);
        text.replace(from, to)
    })
}

struct Proxy {
    process: Child,
    port: u16,
    folder: TempDir,
}

impl Proxy {
    /// `configure` is given a folder with a certificate in it, and the port to listen on.
    fn start(configure: impl FnOnce(&Path, u16) -> Command) -> Option<Self> {
        let (folder, port) = (TempDir::new().unwrap(), free_port());
        let certify = "req -x509 -newkey rsa:2048 -nodes -keyout yourl.key -out yourl.crt \
                       -subj /CN=s.example -addext subjectAltName=DNS:s.example,DNS:b.example";
        let mut openssl = Command::new(program("openssl")?);
        let made = openssl.args(certify.split_whitespace()).current_dir(&folder).output().unwrap();
        assert!(made.status.success(), "{made:?}");

        let mut command = configure(folder.path(), port);
        let process = command.current_dir(&folder).spawn().unwrap();
        let mut proxy = Self { process, port, folder };
        becomes(true, || {
            assert_eq!(proxy.process.try_wait().unwrap(), None, "the proxy ended");
            TcpStream::connect(("127.0.0.1", port)).is_ok()
        });
        Some(proxy)
    }

    /// From `127.0.0.{from}`, by TLS. With a body it is a POST.
    fn send(&self, from: u8, url: &str, headers: &[(&str, &str)], body: &str) -> Reply {
        let (host, path) = url.split_once('/').unwrap();
        let client = reqwest::Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .no_proxy()
            .tls_danger_accept_invalid_certs(true)
            .local_address(IpAddr::from([127, 0, 0, from]))
            .resolve(host, SocketAddr::from(([127, 0, 0, 1], self.port)))
            .user_agent(BROWSER);
        wait(async {
            let method = if body.is_empty() { Method::GET } else { Method::POST };
            let address = format!("https://{host}:{}/{path}", self.port);
            let mut request = client.build().unwrap().request(method, address);
            for (name, value) in headers {
                request = request.header(*name, *value);
            }
            let response = request.body(body.to_owned()).send().await.unwrap();
            let (status, headers) = (response.status().as_u16(), response.headers().clone());
            let body = response.bytes().await.unwrap().to_vec();
            Reply { request: url.to_owned(), status, headers, body }
        })
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        let _ = (self.process.kill(), self.process.wait());
    }
}
