//! Checks that a member asks for, and the admin's switches.

use std::time::Duration;

use model::ProblemCode;
use serde_json::{Value, json};
use service::{Member, Settings};
use testkit::{Page, Site};

use super::{
    checking_world,
    network::{INNER, LIMITS, OPEN, fetcher},
};
use crate::world::{Roles, World, as_operator, query, refusal, settings};

/// The outcome, in words.
async fn check(world: &World, caller: &Member, filter: Value) -> String {
    world.service.checks.use_fetcher(fetcher(LIMITS));
    let started = world.service.checks.check_now(caller.as_editor(), query(filter)).await.unwrap();
    started.wait(Duration::MAX).await.unwrap().outcome.unwrap()
}

async fn link_to(world: &World, caller: &Member, alias: &str, url: String) {
    world.create(caller, json!({ "alias": alias, "long_url": url })).await.unwrap();
}

#[tokio::test]
async fn a_check_visits_only_the_chosen_links_and_flags_a_fault_at_once() {
    let ((world, ann), site) = (checking_world().await, Site::at(OPEN).await);
    for (alias, status) in [("fine", 200), ("gone", 404), ("down", 503), ("shy", 403), ("x", 404)] {
        site.set(&format!("/{alias}"), Page::Status(status));
        link_to(&world, &ann, alias, site.url(&format!("/{alias}"))).await;
    }
    link_to(&world, &world.user("bob@example.com").await, "his", site.url("/his")).await;
    let outcome = check(&world, &ann, json!({ "codes": "fine,gone,down,shy,his" })).await;
    assert_eq!(outcome, "Checked 4 links: 1 working, 2 broken, 1 that could not be checked");
    assert_eq!(site.take_paths(), ["/down", "/fine", "/gone", "/shy"]);
    assert_eq!(world.codes(&ann, json!({ "state": "broken", "limit": 1 })).await, ["down", "gone"]);

    let none = world.service.checks.check_now(ann.as_editor(), query(json!({ "codes": "his" })));
    assert_eq!(refusal(none.await).code, ProblemCode::InvalidInput);
}

#[tokio::test]
async fn a_link_is_broken_since_the_first_check_that_found_it_so_until_its_page_is_back() {
    let ((world, ann), site) = (checking_world().await, Site::at(OPEN).await);
    link_to(&world, &ann, "menu", site.url("/")).await;
    for (status, outcome, since) in [
        (
            404,
            "menu is broken. The destination answers with status 404.",
            json!("2027-01-05T10:00:00Z"),
        ),
        (
            500,
            "menu is broken. The destination answers with status 500.",
            json!("2027-01-05T10:00:00Z"),
        ),
        (200, "menu works", Value::Null),
        (
            410,
            "menu is broken. The destination answers with status 410.",
            json!("2027-01-05T13:00:00Z"),
        ),
    ] {
        site.set("/", Page::Status(status));
        assert_eq!(check(&world, &ann, json!({})).await, outcome);
        let link = world.service.link_finder.get(&ann, "menu").await.unwrap();
        assert_eq!(json!(link.broken_since), since, "{status}");
        world.wait(3600);
    }
}

#[tokio::test]
async fn a_check_reaches_no_inner_address_and_no_page_of_a_limited_link() {
    let (world, ann) = checking_world().await;
    let (site, inner) = (Site::at(OPEN).await, Site::at(INNER).await);
    site.set("/hop", Page::Redirect(inner.url_as("inner.localhost", "/")));
    for (alias, url) in [
        ("named", inner.url_as("inner.localhost", "/")),
        ("literal", inner.url_as("127.0.0.2", "/")),
        ("hop", site.url("/hop")),
    ] {
        link_to(&world, &ann, alias, url).await;
        let outcome = check(&world, &ann, json!({ "codes": alias })).await;
        assert_eq!(outcome, format!("{alias} could not be checked: it leads to an inner address"));
    }
    let once = json!({ "alias": "once", "long_url": site.url("/once"), "max_clicks": 1 });
    world.create(&ann, once).await.unwrap();
    assert!(check(&world, &ann, json!({ "codes": "once" })).await.contains("was not checked"));
    assert!(inner.take_paths().is_empty());
    assert_eq!(site.take_paths(), ["/hop"]);
    assert!(world.list(&ann, json!({ "state": "broken" })).await.is_empty());
}

#[tokio::test]
async fn checks_and_titles_are_off_until_an_admin_switches_each_on() {
    let plain = Settings { allow_private_destinations: true, ..settings() };
    let ((world, ann), site) = (World::with_ann_under(plain).await, Site::at(OPEN).await);
    let (checks, admin) = (&world.service.checks, as_operator().as_admin());
    checks.use_fetcher(fetcher(LIMITS));
    for (alias, switches, is_checked, is_titled) in [
        ("default", (None, None), false, false),
        ("checks", (Some(true), None), true, false),
        ("both", (None, Some(true)), true, true),
        ("titles", (Some(false), None), false, true),
    ] {
        checks.switch(admin, switches.0, switches.1).await.unwrap();
        link_to(&world, &ann, alias, site.url("/")).await;
        checks.fetch_waiting_titles(&fetcher(LIMITS)).await;
        let link = world.service.link_finder.get(&ann, alias).await.unwrap();
        assert_eq!(link.title.is_some(), is_titled, "{alias}");
        if is_checked {
            assert_eq!(
                check(&world, &ann, json!({ "codes": alias })).await,
                format!("{alias} works")
            );
        } else {
            let started = checks.check_now(ann.as_editor(), query(json!({}))).await;
            assert_eq!(refusal(started).code, ProblemCode::Forbidden, "{alias}");
        }
        assert_eq!(site.take_paths().is_empty(), !is_checked && !is_titled, "{alias}");
    }
}

#[tokio::test]
async fn an_admin_cannot_switch_off_what_the_command_line_keeps_on() {
    let (world, _) = checking_world().await;
    let switched = world.service.checks.switch(as_operator().as_admin(), Some(false), None).await;
    assert_eq!(refusal(switched).code, ProblemCode::Forbidden);
}
