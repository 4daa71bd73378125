//! The daily visit to destinations, which flags the broken ones.

use futures::future::join_all;
use serde_json::json;
use service::{Member, checks::FetchLimits};
use store::Table;
use testkit::{Kind, Page, Site};

use super::{
    checking_world,
    network::{INNER, LIMITS, OPEN, fetcher},
};
use crate::world::{Roles, World, draft};

const HOUR: u64 = 60 * 60;
const DAY: u64 = 24 * HOUR;

/// Makes a link to each URL, and clicks it once.
async fn clicked(world: &World, owner: &Member, urls: &[String]) -> Vec<String> {
    let drafts = urls.iter().map(|url| draft(json!({ "long_url": url }))).collect();
    let created =
        world.service.link_creator.create_many(owner.as_editor(), drafts, None).await.unwrap();
    let codes: Vec<_> = created.into_iter().map(|made| made.unwrap().link.short_code).collect();
    world.click(&codes.iter().map(|code| (code.as_str(), 1)).collect::<Vec<_>>()).await;
    codes
}

async fn recheck_next_day(world: &World) {
    world.wait(DAY);
    world.service.checks.recheck(&fetcher(LIMITS)).await.unwrap();
}

/// The destinations that the list flags, sorted.
async fn flagged(world: &World, owner: &Member) -> Vec<String> {
    let links = world.list(owner, json!({})).await.into_iter();
    let mut urls: Vec<_> = links.filter_map(|link| link.broken.map(|_| link.long_url)).collect();
    urls.sort();
    urls
}

#[tokio::test]
async fn a_missing_page_is_flagged_at_once_a_failing_one_on_the_second_day_and_a_shy_one_never() {
    let (world, ann) = checking_world().await;
    let (site, inner) = (Site::at(OPEN).await, Site::at(INNER).await);
    let unknown = site.url_as("unknown.localhost", "/");
    let mut urls = vec![unknown.clone(), inner.url_as("inner.localhost", "/"), site.url("/circle")];
    site.set("/circle", Page::Redirect("/circle".into()));
    for status in [200, 401, 403, 404, 405, 410, 429, 503] {
        site.set(&format!("/{status}"), Page::Status(status));
        let host = if status == 429 { "other.localhost" } else { "open.localhost" };
        urls.push(site.url_as(host, &format!("/{status}")));
    }
    clicked(&world, &ann, &urls).await;

    recheck_next_day(&world).await;
    assert_eq!(flagged(&world, &ann).await, [site.url("/404"), site.url("/410")]);
    recheck_next_day(&world).await;
    let expected = [site.url("/404"), site.url("/410"), site.url("/503"), unknown];
    assert_eq!(flagged(&world, &ann).await, expected);
    assert!(inner.take_paths().is_empty());
}

#[tokio::test]
async fn a_flag_names_the_fault_and_goes_when_the_page_is_back() {
    let ((world, ann), site) = (checking_world().await, Site::at(OPEN).await);
    site.set("/", Page::Status(404));
    let codes = clicked(&world, &ann, &[site.url("/")]).await;
    recheck_next_day(&world).await;
    let link = world.service.link_finder.get(&ann, &codes[0]).await.unwrap();
    assert_eq!(link.broken.as_deref(), Some("The destination answers with status 404."));

    site.set("/", Page::Status(200));
    recheck_next_day(&world).await;
    assert!(flagged(&world, &ann).await.is_empty());
    assert!(world.rows(Table::LinkHealth).await.is_empty());
}

#[tokio::test]
async fn a_flag_outlasts_other_edits_but_not_a_new_destination_or_a_delete() {
    let ((world, ann), site) = (checking_world().await, Site::at(OPEN).await);
    site.set("/old", Page::Status(404));
    site.set("/new", Page::Status(500));
    let code = clicked(&world, &ann, &[site.url("/old")]).await.remove(0);
    recheck_next_day(&world).await;
    assert!(world.edit(&ann, &code, json!({ "title": "Menu" })).await.unwrap().broken.is_some());
    let moved = world.edit(&ann, &code, json!({ "long_url": site.url("/new") })).await.unwrap();
    assert_eq!(moved.broken, None);

    // The old page's fault is not the new one's first.
    recheck_next_day(&world).await;
    assert!(flagged(&world, &ann).await.is_empty());
    assert_eq!(world.rows(Table::LinkHealth).await.len(), 1);
    world.service.link_updater.delete(ann.as_editor(), &code).await.unwrap();
    assert!(world.rows(Table::LinkHealth).await.is_empty());
}

#[tokio::test]
async fn only_pages_that_were_clicked_in_the_last_week_are_visited_and_each_once() {
    let ((world, ann), site) = (checking_world().await, Site::at(OPEN).await);
    clicked(&world, &ann, &[site.url("/stale")]).await;
    world.wait(6 * DAY + 1);
    let urls = ["/shared", "/shared", "/deleted", "/limited"].map(|path| site.url(path));
    let codes = clicked(&world, &ann, &urls).await;
    world.service.link_updater.delete(ann.as_editor(), &codes[2]).await.unwrap();
    world.edit(&ann, &codes[3], json!({ "max_clicks": 5 })).await.unwrap();
    world.create(&ann, json!({ "long_url": site.url("/unclicked") })).await.unwrap();
    recheck_next_day(&world).await;
    assert_eq!(site.take_paths(), ["/shared"]);
}

#[tokio::test]
async fn a_fleet_visits_each_page_once_a_day() {
    let ((world, ann), site) = (checking_world().await, Site::at(OPEN).await);
    let paths: Vec<_> = (0..600).map(|page| format!("/{page:03}")).collect();
    clicked(&world, &ann, &paths.iter().map(|path| site.url(path)).collect::<Vec<_>>()).await;
    let (fleet, fetcher) = ([(); 3].map(|()| world.instance()), fetcher(LIMITS));
    for (hours, expected) in [(0, &paths[..]), (23, &paths[..0]), (1, &paths[..])] {
        world.wait(hours * HOUR);
        for outcome in
            join_all(fleet.iter().map(|instance| instance.checks.recheck(&fetcher))).await
        {
            outcome.unwrap();
        }
        assert_eq!(site.take_paths(), expected);
    }
}

#[tokio::test]
async fn another_instance_finishes_an_abandoned_recheck_after_an_hour() {
    let ((world, ann), site) = (checking_world().await, Site::at(OPEN).await);
    site.set("/", Page::Status(404));
    clicked(&world, &ann, &[site.url("/")]).await;
    let fetcher = fetcher(LIMITS);
    world.fail(Kind::Write, Table::LinkHealth);
    world.instance().checks.recheck(&fetcher).await.unwrap_err();
    world.heal();

    world.service.checks.recheck(&fetcher).await.unwrap();
    assert!(flagged(&world, &ann).await.is_empty());
    world.wait(HOUR);
    world.service.checks.recheck(&fetcher).await.unwrap();
    assert_eq!(flagged(&world, &ann).await, [site.url("/")]);
}

#[tokio::test]
async fn a_host_is_left_alone_after_its_daily_share_or_once_it_asks_to_be() {
    let ((world, ann), busy, shy) =
        (checking_world().await, Site::at(OPEN).await, Site::at(OPEN).await);
    let mut urls = Vec::new();
    for path in (0..8).map(|page| format!("/{page}")) {
        shy.set(&path, Page::Status(429));
        urls.extend([busy.url(&path), shy.url_as("other.localhost", &path)]);
    }
    clicked(&world, &ann, &urls).await;
    let fetcher = fetcher(FetchLimits { rechecks_of_a_host: 3, ..LIMITS });
    world.service.checks.recheck(&fetcher).await.unwrap();
    assert_eq!((busy.take_paths().len(), shy.take_paths().len()), (3, 1));
}
