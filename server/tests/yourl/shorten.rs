//! `yourl shorten`, from a machine that has nothing but a server's address and a key.

use std::{fs, net::Ipv4Addr};

use serde_json::{Value, json};
use testkit::{Page, Site};

use crate::harness::{DESTINATION, Deployment, TestApp, assert_has, closed_port, wait};

const ROUTE: &str = "/api/v1/shorten";
const KEY: &str = "yourl_not-to-be-printed";

fn terminal(server: &str, key: &str) -> Deployment {
    Deployment::embedded().with("YOURL_SERVER", server).with("YOURL_API_KEY", key)
}

/// A server, and the key of a user of it.
fn server_and_key(key_options: &[&str]) -> (TestApp, String) {
    let app = TestApp::embedded(&[]);
    let key = app.deployment.create_key(&app.deployment.add_user(&[]), key_options);
    (app, key)
}

/// A site that is not YouRL, and its address.
fn other_site() -> (Site, String) {
    let site = wait(Site::at(Ipv4Addr::LOCALHOST.into()));
    let address = format!("http://{}", site.address);
    (site, address)
}

fn json_page(body: Value) -> Page {
    Page::Content("application/json", body.to_string().into_bytes())
}

#[test]
fn it_prints_only_the_short_url_and_leaves_no_data_folder() {
    let (app, key) = server_and_key(&[]);
    let cli = terminal(&app.base_url, &key);
    let outcome = cli.run(&["shorten", DESTINATION]);
    assert_eq!(outcome.stderr, "");
    let printed = outcome.ok();
    let code = printed.strip_prefix(&format!("{}/", app.base_url)).unwrap();
    app.visit(code.strip_suffix('\n').unwrap()).leads_to(DESTINATION);

    let named = cli.run(&["shorten", "example.com/lunch?a=1&b=%20", "--alias", "menu"]).ok();
    assert_eq!(named, format!("{}/menu\n", app.base_url));
    app.visit("menu").leads_to("https://example.com/lunch?a=1&b=%20");
    assert_eq!(app.bearer(&key).codes("").len(), 2);
    assert!(!cli.data_dir().exists());
}

#[test]
fn the_server_and_the_key_come_from_flags_or_from_files() {
    let (app, key) = server_and_key(&[]);
    let server = format!("{}/", app.base_url);
    let elsewhere = terminal(&format!("http://{}", closed_port()), KEY);
    elsewhere.run(&["shorten", DESTINATION, "--server", &server, "--api-key", &key]).ok();

    let cli = Deployment::embedded().with("YOURL_CONFIG", "mine.conf");
    let write = |name: &str, text: String| fs::write(cli.data_dir().with_file_name(name), text);
    write("mine.conf", format!("YOURL_SERVER={server}\nYOURL_API_KEY_FILE=key\n")).unwrap();
    assert_has(&cli.run(&["shorten", DESTINATION]).refused(), "YOURL_API_KEY_FILE key");
    write("key", format!("{key}\n")).unwrap();
    cli.run(&["shorten", DESTINATION]).ok();
    assert_eq!(app.bearer(&key).codes("").len(), 2);
}

#[test]
fn a_refusal_is_told_in_the_servers_own_words() {
    let (app, key) = server_and_key(&[]);
    let read_only = app.deployment.create_key(&app.deployment.add_user(&[]), &["--read-only"]);
    app.bearer(&key).claim("taken").is(201);
    for (key, url, alias, code) in [
        (key.as_str(), DESTINATION, "taken", "alias_taken"),
        (key.as_str(), "javascript:alert(1)", "free", "invalid_url"),
        (read_only.as_str(), DESTINATION, "free", "forbidden"),
        (KEY, DESTINATION, "free", "unauthenticated"),
    ] {
        let reply = app.bearer(key).shorten(json!({ "long_url": url, "alias": alias }));
        let problem = reply.problem(code);
        let outcome = terminal(&app.base_url, key).run(&["shorten", url, "--alias", alias]);
        assert_eq!(outcome.refused(), format!("error: {}\n", problem["detail"].as_str().unwrap()));
    }
}

#[test]
fn a_missing_or_bad_setting_is_named_and_the_key_is_never_shown() {
    let closed = format!("http://{}", closed_port());
    let bare = Deployment::embedded();
    for (cli, cause) in [
        (bare.with("YOURL_API_KEY", KEY), "set YOURL_SERVER"),
        (bare.with("YOURL_SERVER", &closed), "set YOURL_API_KEY"),
        (terminal(&closed, ""), "set YOURL_API_KEY"),
        (terminal(&closed, &format!("{KEY}\nmore")), "--api-key: expected"),
        (terminal(&closed, &KEY.repeat(200)), "--api-key: expected at most 4096"),
        (terminal(&format!("{closed}/app/links"), KEY), "--server: expected only"),
        (terminal(KEY, &closed), "--server: expected a URL"),
        (terminal(&closed, KEY), "cannot reach http://127.0.0.1:"),
    ] {
        let message = cli.run(&["shorten", DESTINATION]).refused();
        assert_has(&message, cause);
        assert!(!message.contains(KEY), "{message}");
    }
    let help = terminal(&closed, KEY).run(&["shorten", "--help"]).ok();
    assert!(help.contains("YOURL_API_KEY") && !help.contains(KEY), "{help}");
}

#[test]
fn a_redirect_is_reported_and_not_followed() {
    let ((site, address), (target, elsewhere)) = (other_site(), other_site());
    site.set(ROUTE, Page::Redirect(format!("{elsewhere}{ROUTE}")));
    let message = terminal(&address, KEY).run(&["shorten", DESTINATION]).refused();
    assert_has(&message, &format!("The redirect leads to {elsewhere}"));
    assert_eq!(site.take_paths(), [ROUTE]);
    assert!(target.take_paths().is_empty());
}

#[test]
fn an_address_that_is_not_yourl_is_told_from_a_refusal() {
    let (site, address) = other_site();
    let not_ours = "not as YouRL does";
    for (page, cause) in [
        (Page::titled("Welcome"), not_ours),
        (Page::Endless("<html>"), not_ours),
        (Page::Status(404), "404 Not Found, but not as YouRL does"),
        (Page::Status(502), "502 Bad Gateway: YouRL is down"),
        (json_page(json!({ "detail": "Not Found" })), not_ours),
        (json_page(json!({ "short_url": "javascript:alert(1)" })), not_ours),
        (json_page(json!({ "short_url": "https://s.example/a\nb" })), not_ours),
        (json_page(json!("a".repeat(2 << 20))), "a reply of more than"),
    ] {
        site.set(ROUTE, page);
        let message = terminal(&address, KEY).run(&["shorten", DESTINATION]).refused();
        assert_has(&message, cause);
        assert_has(&message, &address);
    }
}

#[test]
fn a_silent_server_is_given_up_on() {
    let (site, address) = other_site();
    site.set(ROUTE, Page::Silent);
    let outcome = terminal(&address, KEY).run(&["shorten", DESTINATION, "--timeout", "1s"]);
    assert_has(&outcome.refused(), "did not answer within 1s");
}

#[test]
fn a_servers_words_cannot_steer_the_terminal_flood_it_or_show_the_key() {
    let (site, address) = other_site();
    let detail = format!("a\u{1b}[2Jb\r\nc\u{9b}d {KEY} {}", "e".repeat(5000));
    site.set(ROUTE, json_page(json!({ "code": "from_a_later_release", "detail": detail })));
    let message = terminal(&address, KEY).run(&["shorten", DESTINATION]).refused();
    assert!(message.starts_with("error: a [2Jb  c d (hidden) eee"), "{message:?}");
    assert!(message.len() < 1100, "{}", message.len());
}
