//! Simple `GET`s are answered before hyper sees them. Whatever comes, the two must agree.

use proptest::{
    prelude::*,
    sample::select,
    test_runner::{Config, TestRunner},
};
use serde_json::{Value, json};

use crate::harness::{DESTINATION, Socket, TestApp, becomes};

/// `{}` stands for `own` on one connection, and for `hyp` on the other.
const TARGETS: &[&str] = &[
    "/{}plain",
    "/{}plain",
    "/{}plain",
    "/{}plain?qr",
    "/{}plain?a=b&qr=1",
    "/{}plain?",
    "/{}plain.",
    "/{}PLAIN",
    "/{}pl%61in",
    "/{}plain#part",
    "/{}plain?a=[1]",
    "/{}plain?a=é",
    "/{}plain?a=\"",
    "/{}rules",
    "/{}rules+",
    "/{}variant",
    "/{}permanent",
    "/{}temporary",
    "/{}confirms",
    "/{}forwards?",
    "/{}forwards/a/b?c=d",
    "/{}paused",
    "/{}missing",
    "//{}plain",
    "/%",
    "/robots.txt",
    "http://x/{}plain",
    "*",
];
const LINES: &[&str] = &[
    "User-Agent: Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) AppleWebKit/605.1.15 Mobile/15E148 Safari/604.1",
    "user-agent:Mozilla/5.0 (X11; Linux x86_64; rv:144.0) Gecko/20100101 Firefox/144.0  ",
    "USER-AGENT: curl/8.5",
    "User-Agent:",
    "User-Agent: é",
    "Referer: https://news.example/story",
    "referer:\thttps://blog.example/\t",
    "Sec-Purpose: prefetch;prerender",
    "X-Moz: none",
    "purpose: PREVIEW",
    "X-Forwarded-For: 175.16.199.1",
    "x-forwarded-for: 8.8.8.8, 127.0.0.1",
    "CF-IPCountry: de",
    "cf-ipcountry: JP",
    "Accept-Language: de",
    "accept-language: de, é",
    "Host: go.example.org",
    "host: GO.example.org:80",
    "Host: other.example",
    "Host: é",
    "Connection: close",
    "connection: Keep-Alive",
    "Connection: keep-alive, close",
    "Connection: upgrade",
    "Content-Length: 0",
    "Content-Length: 4",
    "Content-Length: x",
    "Transfer-Encoding: chunked",
    "Transfer-Encoding: gzip",
    "Expect: 100-continue",
    "Upgrade: h2c",
    "TE: trailers",
    " folded",
    "No colon",
    "Space : before",
    "Control: \u{1}",
];
const LAST: &str = "GET /{}plain HTTP/1.1\r\nConnection: close\r\n\r\n";

fn request() -> impl Strategy<Value = String> {
    let method = prop_oneof![9 => Just("GET"), 1 => select(&["HEAD", "get", "PUT", "\r\nGET"][..])];
    let version = prop_oneof![9 => Just("HTTP/1.1"), 1 => select(&["HTTP/1.0", "HTTP/1.2"][..])];
    let line = prop_oneof![
        6 => select(&LINES[..20]).prop_map(String::from),
        1 => select(LINES).prop_map(String::from),
        1 => (0..5000_usize).prop_map(|size| format!("Cookie: {}", "c".repeat(size))),
    ];
    let ending = prop_oneof![9 => Just("\r\n"), 1 => Just("\n")];
    (method, select(TARGETS), version, prop::collection::vec(line, 0..5), ending).prop_map(
        |(method, target, version, lines, ending)| {
            let head = [format!("{method} {target} {version}")].into_iter().chain(lines);
            head.map(|line| line + ending).collect::<String>() + ending
        },
    )
}

/// All that is answered to these requests, less what differs by time, by side or by order.
fn answers(app: &TestApp, side: &str, requests: &str) -> Vec<Vec<String>> {
    let mut socket = Socket::to(app);
    if side == "hyp" {
        // After one request that is not simple, a connection stays with hyper.
        socket.send("HEAD /api/health HTTP/1.1\r\n\r\n").unwrap();
        socket.read_head();
    }
    socket.send(&format!("{requests}{LAST}").replace("{}", side)).unwrap();
    let text = socket.read_until_closed();
    let lines = |answer: &str| {
        let name_only = |line: &str| match line.split_once(": ") {
            Some((name @ ("date" | "x-request-id"), _)) => name.to_owned(),
            _ => line.replace("own", "{}").replace("hyp", "{}"),
        };
        let mut lines: Vec<_> = answer.split("\r\n").map(name_only).collect();
        lines.sort();
        lines
    };
    text.split("HTTP/1.").skip(1).map(lines).collect()
}

#[test]
fn pipelined_requests_get_the_same_answers_and_count_the_same_clicks_as_through_hyper() {
    let app =
        TestApp::embedded(&["--trusted-proxies", "127.0.0.1", "--country-header", "CF-IPCountry"]);
    let admin = app.admin();
    admin.put("/api/v1/admin/domains/go.example.org", json!({})).is(200);
    let rules = json!([{ "os": ["ios"], "long_url": "https://example.com/ios" }, { "language": ["de"], "long_url": "https://example.com/de" }]);
    let variants = json!([{ "weight": 0, "long_url": "https://example.com/a" }, { "weight": 1, "long_url": "https://example.com/b" }]);
    for side in ["own", "hyp"] {
        for (name, mut link) in [
            ("plain", json!({})),
            (
                "plain",
                json!({ "domain": "go.example.org", "long_url": "https://example.com/custom" }),
            ),
            ("rules", json!({ "rules": rules })),
            ("forwards", json!({ "forward_path": true, "forward_query": true })),
            ("variant", json!({ "variants": variants })),
            ("permanent", json!({ "redirect_status": 301 })),
            ("temporary", json!({ "redirect_status": 307 })),
            ("confirms", json!({ "confirm": true })),
            ("paused", json!({})),
        ] {
            link["alias"] = json!(format!("{side}{name}"));
            link.as_object_mut().unwrap().entry("long_url").or_insert(json!(DESTINATION));
            admin.create(link);
        }
        admin.edit(&format!("{side}paused"), json!({ "is_active": false })).is(200);
    }

    let mut runner =
        TestRunner::new(Config { cases: 400, failure_persistence: None, ..Config::default() });
    let agree = |requests: Vec<String>| {
        let [own, hyper] = ["own", "hyp"].map(|side| answers(&app, side, &requests.concat()));
        prop_assert!(!own.is_empty());
        prop_assert_eq!(own, hyper);
        Ok(())
    };
    runner.run(&prop::collection::vec(request(), 1..4), agree).unwrap();

    let clicks_of = |side: &str, export: &str| {
        let comparable = |line: &str| {
            let mut click: Value =
                serde_json::from_str(&line.replacen(&format!("\"{side}"), "\"", 1)).unwrap();
            (click["time"], click["local_time"]) = (Value::Null, Value::Null);
            click.to_string()
        };
        let lines = export.lines().filter(|line| line.contains(&format!("\"{side}")));
        let mut clicks: Vec<_> = lines.map(comparable).collect();
        clicks.sort();
        clicks
    };
    // Clicks are counted in order, so these are all there once a later one is.
    let marker = admin.new_link();
    app.visit(&marker).is(302);
    admin.await_clicks(&marker, 1);
    becomes(true, || {
        let export = admin.get("/api/v1/clicks?format=jsonl").is(200).text();
        let own = clicks_of("own", &export);
        own.len() > 300 && own == clicks_of("hyp", &export)
    });
}
