//! Fetching a title for a link that was made without one.

use std::time::Duration;

use clicks::Agent;
use encoding_rs::SHIFT_JIS;
use serde_json::json;
use service::{Settings, WAITING_TITLES};
use testkit::{Page, Site};

use super::{
    checking_world,
    network::{INNER, LIMITS, OPEN, fetcher},
};
use crate::world::{Roles, World, draft, settings};

#[tokio::test]
async fn a_title_in_shift_jis_arrives_after_the_create_has_returned() {
    let ((world, ann), site) = (checking_world().await, Site::at(OPEN).await);
    let page = SHIFT_JIS.encode("<meta charset=Shift_JIS><title>今日の献立</title>").0;
    site.set("/menu", Page::Content("text/html", page.into_owned()));
    let link = world.create(&ann, json!({ "long_url": site.url("/menu") })).await.unwrap();
    assert_eq!((link.title, site.take_paths().len()), (None, 0));

    world.service.checks.fetch_waiting_titles(&fetcher(LIMITS)).await;
    assert_eq!(world.list(&ann, json!({})).await[0].title.as_deref(), Some("今日の献立"));
    // Another YouRL must not take the visit for a click.
    let visits = site.take_visits();
    assert!(Agent::parse(visits[0].1["user-agent"].as_bytes()).is_bot);
}

#[tokio::test]
async fn a_running_instance_fetches_titles_past_a_page_that_hangs() {
    let ((world, ann), site) = (checking_world().await, Site::at(OPEN).await);
    site.set("/hangs", Page::Silent);
    let checks = world.service.checks.clone();
    checks.use_fetcher(fetcher(LIMITS));
    let running = tokio::spawn(async move { checks.keep_checking().await });
    world.create(&ann, json!({ "long_url": site.url("/hangs") })).await.unwrap();
    world.create(&ann, json!({ "long_url": site.url("/"), "alias": "home" })).await.unwrap();
    let titled = async {
        while world.service.link_finder.get(&ann, "home").await.unwrap().title.is_none() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(90), titled).await.unwrap();
    running.abort();
}

#[tokio::test]
async fn a_fetched_title_never_undoes_what_the_owner_did_meanwhile() {
    let ((world, ann), site) = (checking_world().await, Site::at(OPEN).await);
    for alias in ["titled", "moved", "deleted", "tagged"] {
        world.create(&ann, json!({ "long_url": site.url("/"), "alias": alias })).await.unwrap();
        world.wait(1);
    }
    world.edit(&ann, "titled", json!({ "title": "Mine" })).await.unwrap();
    world.edit(&ann, "moved", json!({ "long_url": site.url("/new") })).await.unwrap();
    world.edit(&ann, "tagged", json!({ "tags": ["kept"] })).await.unwrap();
    world.service.link_updater.delete(ann.as_editor(), "deleted").await.unwrap();

    world.service.checks.fetch_waiting_titles(&fetcher(LIMITS)).await;
    let links = world.list(&ann, json!({})).await;
    let titles: Vec<_> = links.iter().map(|link| link.title.as_deref()).collect();
    assert_eq!(titles, [Some("Home"), None, Some("Mine")]);
    assert_eq!(links[0].tags, ["kept"]);
}

#[tokio::test]
async fn error_pages_files_and_inner_hosts_give_no_title() {
    let (world, ann) = checking_world().await;
    let (site, inner) = (Site::at(OPEN).await, Site::at(INNER).await);
    site.set("/missing", Page::Status(404));
    site.set("/file", Page::Content("text/plain", b"<title>Text</title>".to_vec()));
    for url in [site.url("/missing"), site.url("/file"), inner.url_as("inner.localhost", "/")] {
        world.create(&ann, json!({ "long_url": url })).await.unwrap();
    }
    world.service.checks.fetch_waiting_titles(&fetcher(LIMITS)).await;
    assert!(world.list(&ann, json!({})).await.iter().all(|link| link.title.is_none()));
    assert_eq!((site.take_paths().len(), inner.take_paths().len()), (2, 0));
}

#[tokio::test]
async fn nothing_is_fetched_for_a_titled_or_limited_link_or_by_default() {
    let ((world, ann), site) = (checking_world().await, Site::at(OPEN).await);
    world.create(&ann, json!({ "long_url": site.url("/titled"), "title": "Mine" })).await.unwrap();
    world.create(&ann, json!({ "long_url": site.url("/once"), "max_clicks": 1 })).await.unwrap();
    world.service.checks.fetch_waiting_titles(&fetcher(LIMITS)).await;

    let plain = World::new(Settings { allow_private_destinations: true, ..settings() }).await;
    let bob = plain.user("bob@example.com").await;
    plain.create(&bob, json!({ "long_url": site.url("/default") })).await.unwrap();
    plain.service.checks.fetch_waiting_titles(&fetcher(LIMITS)).await;
    assert!(site.take_paths().is_empty());
}

#[tokio::test]
async fn a_link_that_finds_the_queue_full_is_created_and_goes_without_a_title() {
    let ((world, ann), site) = (checking_world().await, Site::at(OPEN).await);
    let unknown = draft(json!({ "long_url": site.url_as("unknown.localhost", "/") }));
    world
        .service
        .link_creator
        .create_many(ann.as_editor(), vec![unknown; WAITING_TITLES], None)
        .await
        .unwrap();
    let bob = world.user("bob@example.com").await;
    world.create(&bob, json!({ "long_url": site.url("/crowded-out") })).await.unwrap();
    world.service.checks.fetch_waiting_titles(&fetcher(LIMITS)).await;

    world.create(&bob, json!({ "long_url": site.url("/later") })).await.unwrap();
    world.service.checks.fetch_waiting_titles(&fetcher(LIMITS)).await;
    assert_eq!(site.take_paths(), ["/later"]);
}
