//! What the log holds, and what it never does.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
};

use serde_json::{Value, json};
use store::{Fields, Table};
use tempfile::TempDir;

use crate::harness::{Client, Deployment, PASSWORD, TestApp, assert_has, binary, poll, text, wait};

#[test]
fn off_a_terminal_each_routed_request_is_a_json_line_and_a_redirect_is_none() {
    let app = TestApp::embedded(&[]);
    let user = app.user().with("x-request-id", "chosen-by-the-client");
    let created = user.claim("menu").is(201);
    let id = created.header("x-request-id");
    assert_eq!(id.len(), 16);
    let before = lines(&app).len();
    app.visit("menu").is(302);
    app.visit("unknown").is(404);
    app.anonymous().get("/api/health").is(200);
    let missing = user.get("/api/nothing").is(404);
    assert_ne!(missing.header("x-request-id"), id);

    let lines = lines(&app);
    assert_eq!(lines.len(), before + 1, "{lines:?}");
    assert_eq!(lines[before]["request_id"], missing.header("x-request-id"));
    let line = lines.iter().find(|line| line["request_id"] == id).unwrap();
    let said = ["severity", "method", "route", "status"].map(|field| &line[field]);
    assert_eq!(json!(said), json!(["INFO", "POST", "/api/v1/shorten", 201]));
    text(&line["time"]).parse::<model::Timestamp>().unwrap();
}

#[test]
fn the_cause_of_a_failure_carries_its_requests_id_at_any_level() {
    let mut app = TestApp::embedded(&[]);
    let email = app.deployment.add_member();
    let (user, browser) = (app.key(&email, &[]), app.cookie(&email));
    user.claim("menu").is(201);
    let damage = Fields::new().text("created_at", "never").put(Table::Urls, "menu", 100);
    wait(app.deployment.store().write(damage)).unwrap();
    app.process.kill();
    // The harness needs the line in which the server tells its address.
    let app = app.deployment.serve(&["--log", "service=error,yourl::cli=info"]);

    let replies =
        [user.at(&app).get("/api/v1/links/menu"), browser.at(&app).get("/app/links/menu")];
    let causes = lines(&app).into_iter().filter(|line| line["severity"] == "ERROR");
    let mut ids: Vec<_> = causes.map(|line| text(&line["request_id"])).collect();
    ids.dedup();
    assert_eq!(ids, replies.map(|reply| reply.header("x-request-id").to_owned()));
}

#[test]
fn no_secret_query_or_address_is_logged_even_at_trace() {
    for format in ["json", "text"] {
        let options = ["--log", "trace", "--log-format", format, "--trusted-proxies", "127.0.0.1"];
        let app = TestApp::embedded(&options);
        let printed = app.process.stdout();
        let setup = printed.split_once("token=").unwrap().1.trim();
        let email = app.deployment.add_member();
        let key = app.deployment.create_key(&email, &[]);
        let cookie = app.sign_in(&email, PASSWORD).is(200).cookie();
        let client = app.browser().with("x-forwarded-for", "203.0.113.77");

        client.get(&format!("/app/setup?token={setup}")).is(200);
        let guess = [("email", email.as_str()), ("password", "secret-guess"), ("next", "/")];
        client.submit("sign_in", &guess).form_problem("wrong_credentials");
        client.with("cookie", &cookie).get("/app/links?q=secret-search").is(200);
        client.get(&format!("/yourls-api.php?action=version&signature={key}")).is(200);
        let link = json!({
            "long_url": "https://example.com/secret-page",
            "alias": "secret-code",
            "password": "secret-password",
        });
        client.with("authorization", format!("Bearer {key}")).shorten(link).is(201);
        client.with("authorization", "Bearer secret-key").get("/api/v1/links/secret-code").is(401);
        client.get("/secret-code?secret-query").is(200);
        client.get("/api/secret-route").is(404);

        let log = app.process.log();
        assert_has(&log, "/yourls-api.php");
        assert_eq!(log.starts_with('{'), format == "json");
        let session = cookie.split_once('=').unwrap().1;
        for secret in ["secret-", "203.0.113", setup, &key, session, PASSWORD, &email] {
            assert!(!log.contains(secret), "{secret} is in {log}");
        }
    }
}

#[test]
fn what_stops_a_server_is_a_json_line_and_what_stops_a_command_is_plain() {
    let cli = Deployment::embedded();
    let line: Value = serde_json::from_str(&cli.run(&["worker"]).refused()).unwrap();
    assert_eq!(line["severity"], "CRITICAL");
    assert_has(&text(&line["message"]), "--queue");
    assert!(cli.run(&["check"]).refused().starts_with("error: "));
}

#[test]
fn a_log_that_nobody_reads_stops_no_request() {
    struct Server(Child);
    impl Drop for Server {
        fn drop(&mut self) {
            let _ = (self.0.kill(), self.0.wait());
        }
    }
    let (folder, metrics) =
        (TempDir::new().unwrap(), format!("127.0.0.1:{}", testkit::free_port()));
    let mut command = Command::new(binary());
    command.args(["serve", "--listen", "127.0.0.1:0", "--metrics-listen", &metrics]);
    command.current_dir(folder.path()).env_clear().stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut server = Server(command.spawn().unwrap());
    let running = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let client = Client::new(running.split_once("http://").unwrap().1);

    let fill_the_pipe = || {
        (0..200).for_each(|_| drop(client.get("/api/nothing").is(404)));
        Client::new(&metrics).get("/metrics").is(200).text()
    };
    let scraped = poll(fill_the_pipe, |text| !text.contains("yourl_log_lines_dropped_total 0\n"));
    assert_has(&scraped, "\nyourl_log_lines_dropped_total ");
}

fn lines(app: &TestApp) -> Vec<Value> {
    app.process.log().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}
