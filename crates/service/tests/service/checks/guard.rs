//! Where the fetcher will not go, and when it stops.

use std::{
    env,
    process::Command,
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use http::StatusCode;
use service::checks::{FetchLimits, Fetcher, Network, Unfetched};
use testkit::{Page, Site};

use super::network::{INNER, LIMITS, OPEN, addresses_of, fetcher, network};

const REFUSED: Result<StatusCode, Unfetched> = Err(Unfetched::NotPublic("an inner address"));
const INNER_HOSTS: [&str; 6] =
    ["inner.localhost", "127.0.0.2", "2130706434", "0x7f.2", "127.0.0.2.", "[::ffff:127.0.0.2]"];

#[tokio::test]
async fn the_real_rule_refuses_loopback_by_name_and_by_address() {
    let site = Site::at(OPEN).await;
    let real = Network { look_up: network(addresses_of).look_up, ..Network::internet() };
    let guarded = Fetcher::new(real, LIMITS).unwrap();
    for host in ["open.localhost", "127.0.0.1", "[::ffff:127.0.0.1]"] {
        let outcome = guarded.status(&site.url_as(host, "/")).await;
        assert_eq!(outcome, Err(Unfetched::NotPublic("a loopback address")), "{host}");
    }
    assert!(site.take_paths().is_empty());
    assert_eq!(fetcher(LIMITS).status(&site.url("/")).await, Ok(StatusCode::OK));
}

#[tokio::test]
async fn an_inner_host_is_refused_in_every_spelling_at_first_and_after_a_redirect() {
    let (open, inner, fetcher) = (Site::at(OPEN).await, Site::at(INNER).await, fetcher(LIMITS));
    open.set("/first", Page::Redirect("second".into()));
    for host in INNER_HOSTS {
        let secret = inner.url_as(host, "/secret");
        assert_eq!(fetcher.status(&secret).await, REFUSED, "{host}");
        open.set("/second", Page::Redirect(secret));
        assert_eq!(fetcher.status(&open.url("/first")).await, REFUSED, "{host}");
        assert_eq!(open.take_paths(), ["/first", "/second"]);
    }
    assert!(inner.take_paths().is_empty());
}

#[tokio::test]
async fn a_name_with_any_inner_address_is_refused() {
    let open = Site::at(OPEN).await;
    assert_eq!(fetcher(LIMITS).status(&open.url_as("both.localhost", "/")).await, REFUSED);
}

#[tokio::test]
async fn a_name_that_turns_inward_is_caught_at_its_next_use() {
    let (open, has_turned) = (Site::at(OPEN).await, AtomicBool::new(false));
    open.set("/first", Page::Redirect("/second".into()));
    let fickle =
        network(move |_| vec![if has_turned.swap(true, Ordering::SeqCst) { INNER } else { OPEN }]);
    assert_eq!(Fetcher::new(fickle, LIMITS).unwrap().status(&open.url("/first")).await, REFUSED);
    assert_eq!(open.take_paths(), ["/first"]);
}

#[tokio::test]
async fn a_redirect_that_leaves_the_web_is_not_followed() {
    let (open, fetcher) = (Site::at(OPEN).await, fetcher(LIMITS));
    for target in [format!("ftp://{}/", open.address), "data:,hello".into(), "http://".into()] {
        open.set("/", Page::Redirect(target));
        assert_eq!(fetcher.status(&open.url("/")).await, Err(Unfetched::NotWeb));
    }
}

#[tokio::test]
async fn five_redirects_are_followed_and_not_a_sixth() {
    let (open, fetcher) = (Site::at(OPEN).await, fetcher(LIMITS));
    for left in 1..=6 {
        open.set(&format!("/{left}"), Page::Redirect(format!("/{}", left - 1)));
    }
    assert_eq!(fetcher.title(&open.url("/5")).await, Ok(Some("Home".into())));
    assert_eq!(fetcher.title(&open.url("/6")).await, Err(Unfetched::TooManyRedirects));
}

#[tokio::test]
async fn a_server_that_never_answers_is_given_up_on() {
    let open = Site::at(OPEN).await;
    open.set("/", Page::Silent);
    let fetcher = fetcher(FetchLimits { time: Duration::from_millis(50), ..LIMITS });
    assert_eq!(fetcher.status(&open.url("/")).await, Err(Unfetched::TooSlow));
}

#[tokio::test]
async fn only_the_start_of_a_page_is_read() {
    let (open, fetcher) = (Site::at(OPEN).await, fetcher(LIMITS));
    open.set("/endless", Page::Endless("<title>Early</title>"));
    assert_eq!(fetcher.title(&open.url("/endless")).await, Ok(Some("Early".into())));
    let late = " ".repeat(LIMITS.page_bytes) + "<title>Late</title>";
    open.set("/late", Page::Content("text/html", late.into_bytes()));
    assert_eq!(fetcher.title(&open.url("/late")).await, Ok(None));
}

#[tokio::test]
async fn a_proxy_in_the_environment_is_not_used() {
    let proxy = Site::at(OPEN).await;
    // A process cannot safely change its own environment, so another runs a test of the guard.
    let mut test = Command::new(env::current_exe().unwrap());
    test.args(["--exact", "checks::guard::a_name_with_any_inner_address_is_refused"]);
    test.env("http_proxy", format!("http://{}", proxy.address)).env_remove("HTTP_PROXY");
    test.env_remove("no_proxy").env_remove("NO_PROXY");
    let output = tokio::task::spawn_blocking(move || test.output()).await.unwrap().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(report.contains("ok. 1 passed"), "{report}");
    assert!(proxy.take_paths().is_empty());
}
