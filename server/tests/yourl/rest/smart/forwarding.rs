//! Passing on a visitor's query and path.

use model::limits::FORWARDED_BYTES;
use serde_json::json;

use super::{OTHER, discreet_page, link};
use crate::harness::{BROWSER, Case, DESTINATION, Socket, TestApp, cases};

pub const CASES: &[Case<TestApp>] = cases![
    smart_a_forwarded_query_keeps_its_bytes_and_the_owners_parameters_win,
    smart_a_forwarded_path_keeps_its_escapes,
    smart_a_forwarded_path_cannot_climb_or_change_the_host,
    smart_the_longest_code_wins_and_only_a_forwarding_link_takes_deeper_paths,
    smart_too_much_to_forward_is_refused_and_never_cut,
];

/// The status and the `Location` for a target that an HTTP client would normalise first.
fn visit_raw(app: &TestApp, target: &str) -> (u16, String) {
    let mut socket = Socket::to(app);
    let request = format!("GET {target} HTTP/1.1\r\nhost: a\r\nuser-agent: {BROWSER}\r\n\r\n");
    socket.send(&request).unwrap();
    let head = socket.read_head();
    let location = head.lines().find_map(|line| line.strip_prefix("location: "));
    (head[9..12].parse().unwrap(), location.unwrap_or_default().to_owned())
}

fn smart_a_forwarded_query_keeps_its_bytes_and_the_owners_parameters_win(app: &TestApp) {
    let user = app.unlimited();
    let long_url = "https://example.com/?ref=owner#top";
    let code = user.create(json!({ "long_url": long_url, "forward_query": true }));
    for (query, added) in [
        ("", ""),
        ("?", ""),
        ("?ref=blog", ""),
        ("?%72ef=blog&ref", ""),
        ("?qr", ""),
        ("?qr&a=1", "&a=1"),
        ("?a=1&ref=blog&a=2", "&a=1&a=2"),
        ("?q=a+b%20c%2B%zz%FF&flag&x.y[]=%7e", "&q=a+b%20c%2B%zz%FF&flag&x.y[]=%7e"),
        ("?next=%0D%0ASet-Cookie:x", "&next=%0D%0ASet-Cookie:x"),
    ] {
        let expected = format!("https://example.com/?ref=owner{added}#top");
        assert_eq!(visit_raw(app, &format!("/{code}{query}")), (302, expected), "{query}");
    }
    user.edit(&code, json!({ "forward_query": false })).is(200);
    app.visit(&format!("{code}?a=1")).leads_to(long_url);
}

fn smart_a_forwarded_path_keeps_its_escapes(app: &TestApp) {
    let long_url = "https://example.com/v2/?lang=en#top";
    app.unlimited()
        .create(json!({ "long_url": long_url, "alias": "Manuel-é", "forward_path": true }));
    for (target, path) in [
        ("/Manuel-%C3%A9", ""),
        ("/Manuel-%C3%A9/", ""),
        ("/manuel-%c3%a9/A/b?dropped=1", "A/b"),
        ("/Manuel-%C3%A9/a/b/", "a/b/"),
        ("/Manuel-%C3%A9/a%2Fb/%7e%20%zz%FF", "a%2Fb/%7e%20%zz%FF"),
        ("/Manuel-%C3%A9/Rust_(language)", "Rust_(language)"),
        ("/Manuel-%C3%A9/c++", "c++"),
    ] {
        let expected = format!("https://example.com/v2/{path}?lang=en#top");
        assert_eq!(visit_raw(app, target), (302, expected), "{target}");
    }
}

fn smart_a_forwarded_path_cannot_climb_or_change_the_host(app: &TestApp) {
    let user = app.unlimited();
    let code = user.create(link(json!({ "forward_path": true })));
    for rest in ["../x", "a/../../x", "%2e%2E/x", ".%2e/x", "./x", "..%2Fx", "..%5Cx", "..\\x"] {
        assert_eq!(visit_raw(app, &format!("/{code}/{rest}")), (404, String::new()), "{rest}");
    }
    let root = user.create(json!({ "long_url": "https://example.com", "forward_path": true }));
    for rest in ["/evil.example", "\\evil.example", "@evil.example", ".evil.example", ":1@evil"] {
        let (status, location) = visit_raw(app, &format!("/{root}/{rest}"));
        assert_eq!(status, 302, "{rest}");
        assert_eq!(url::Url::parse(&location).unwrap().host_str(), Some("example.com"));
    }
}

fn smart_the_longest_code_wins_and_only_a_forwarding_link_takes_deeper_paths(app: &TestApp) {
    let user = app.unlimited();
    user.create(link(json!({ "alias": "guide" })));
    app.visit("guide/api/a").is(404);
    user.edit("guide", json!({ "forward_path": true })).is(200);
    app.visit("guide/api/a").leads_to(&format!("{DESTINATION}/api/a"));

    user.create(json!({ "long_url": OTHER, "alias": "guide/api" }));
    app.visit("guide/api").leads_to(OTHER);
    app.visit("guide/api/a").leads_to(&format!("{DESTINATION}/api/a"));
    user.edit("guide/api", json!({ "forward_path": true })).is(200);
    app.visit("guide/api/a").leads_to(&format!("{OTHER}/a"));
    let deep = "/d".repeat(500);
    app.visit(&format!("guide{deep}")).leads_to(&format!("{DESTINATION}{deep}"));

    user.edit("guide", json!({ "is_active": false })).is(200);
    discreet_page(app.visit(&format!("guide{deep}")), 410);
}

fn smart_too_much_to_forward_is_refused_and_never_cut(app: &TestApp) {
    let code = app.unlimited().create(link(json!({ "forward_path": true, "forward_query": true })));
    let most = "x".repeat(FORWARDED_BYTES - 1);
    app.visit(&format!("{code}/{most}")).leads_to(&format!("{DESTINATION}/{most}"));
    app.visit(&format!("{code}?{most}")).leads_to(&format!("{DESTINATION}?{most}"));
    for tail in [format!("/{most}xx"), format!("?{most}xx"), format!("/{most}?xx")] {
        discreet_page(app.visit(&format!("{code}{tail}")), 414);
    }
}
