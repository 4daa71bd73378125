//! What needs a server with options of its own.

use http::Method;
use serde_json::json;

use crate::harness::{Case, DESTINATION, Deployment, Socket, assert_has, cases, text};

pub const CASES: &[Case<Deployment>] = cases![
    anonymous_links_are_plain_and_ten_an_hour,
    each_write_is_counted_once_and_reads_go_on,
    a_large_body_is_read_only_after_authentication,
    an_upload_that_stalls_is_ended,
];

fn anonymous_links_are_plain_and_ten_an_hour(deployment: &Deployment) {
    let app = deployment.serve(&["--allow-anonymous", "--trusted-proxies", "127.0.0.1"]);
    let (visitor, plain) = (app.anonymous().elsewhere(), json!({ "long_url": DESTINATION }));
    assert_eq!(visitor.claim("mine").problem("invalid_input")["field"], "alias");
    visitor.with("idempotency-key", "k").shorten(plain.clone()).problem("invalid_input");
    visitor.with("origin", "https://other.example").shorten(plain.clone()).problem("wrong_origin");
    app.bearer("yourl_mistyped").shorten(plain.clone()).problem("unauthenticated");
    visitor.post("/api/v1/shorten/bulk", json!({ "links": [plain] })).problem("unauthenticated");

    for _ in 0..10 {
        let created = visitor.shorten(plain.clone()).is(201);
        assert_eq!(created.header("location"), "");
        app.visit(&text(&created.json()["short_code"])).leads_to(DESTINATION);
    }
    let refused = visitor.shorten(plain);
    refused.problem("rate_limited");
    refused.retry_after();
    visitor.elsewhere().new_link();
}

fn each_write_is_counted_once_and_reads_go_on(deployment: &Deployment) {
    let app = deployment.serve(&["--free-writes", "1/3"]);
    let (user, other) = (app.user(), app.user());
    let link = json!({ "long_url": DESTINATION });
    let code = user.new_link();
    user.post("/api/v1/shorten/bulk", json!({ "links": vec![&link; 5] })).is(200);
    user.edit(&code, json!({ "title": "Third" })).is(200);

    let refused = user.remove(&code);
    refused.problem("rate_limited");
    assert!(refused.retry_after() <= 60);
    assert_eq!(user.codes("").len(), 6);
    app.visit(&code).leads_to(DESTINATION);
    other.new_link();
}

const UPLOADS: [&str; 3] = ["/api/v1/shorten/bulk", "/api/v1/admin/blocklist", "/api/v1/import"];

fn head(path: &str, key: &str, length: usize) -> String {
    format!(
        "POST {path} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {key}\r\n\
         Content-Length: {length}\r\n\r\n"
    )
}

fn a_large_body_is_read_only_after_authentication(deployment: &Deployment) {
    let app = deployment.serve(&["--header-timeout", "5m"]);
    let key = deployment.create_key(&deployment.add_user(&["--admin"]), &[]);
    // No body is sent, so a server that waited for it would give no answer.
    for path in UPLOADS {
        for (key, length, status) in [("yourl_unknown", 1 << 20, "401"), (&*key, 1 << 30, "413")] {
            let mut socket = Socket::to(&app);
            socket.send(&head(path, key, length)).unwrap();
            assert_has(&socket.read_head(), &format!("HTTP/1.1 {status}"));
        }
    }
    let admin = app.bearer(&key);
    let padded = format!("{}blocked.example\n", "# A comment\n".repeat(300_000));
    admin.send(Method::POST, UPLOADS[1], &padded).is(200);
    admin.shorten(json!({ "long_url": "https://blocked.example/" })).problem("blocked_url");
    admin.send(Method::POST, UPLOADS[0], &" ".repeat((16 << 20) + 1)).problem("too_large");
}

fn an_upload_that_stalls_is_ended(deployment: &Deployment) {
    let app = deployment.serve(&["--header-timeout", "1s"]);
    let key = deployment.create_key(&deployment.add_user(&["--admin"]), &[]);
    let mut import = Socket::to(&app);
    let rest = "https://example.com/late\n";
    import.send(&(head(UPLOADS[2], &key, 26) + "\n")).unwrap();
    for path in &UPLOADS[..2] {
        let mut socket = Socket::to(&app);
        socket.send(&(head(path, &key, 1000) + "#")).unwrap();
        assert_has(&socket.read_until_closed(), "HTTP/1.1 408");
    }
    // The import has now been silent for twice as long, which its own limit allows.
    import.send(rest).unwrap();
    assert_has(&import.read_head(), "HTTP/1.1 200");
}
