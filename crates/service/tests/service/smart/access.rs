//! What a visit to a smart link asks of the store.

use futures::future::join_all;
use serde_json::json;
use service::{Gone, Result, Service, Unforwardable, Verdict, VisitOutcome, VisitRequest};
use store::Table;
use testkit::{Fault, Kind};

use crate::world::{NEW, Roles, World, request_at};

async fn request(service: &Service, path: &str) -> Result<VisitOutcome> {
    let entry = service.redirects.resolve(path).await?;
    let Verdict::Smart(link) = entry.verdict(service.now()) else { panic!("{path} is not smart") };
    let request = VisitRequest { languages: "de", query: Some("a=1"), ..request_at(service.now()) };
    service.access_checks.check(link, &request).await
}

async fn passes(service: &Service, path: &str) -> bool {
    matches!(request(service, path).await.unwrap(), VisitOutcome::Go(_))
}

#[tokio::test]
async fn without_a_limit_a_cached_smart_link_asks_the_store_nothing() {
    let (world, ann) = World::with_ann().await;
    let fields = json!({
        "alias": "menu", "forward_query": true, "forward_path": true, "fallback_url": NEW,
        "starts_at": "2020-01-01T00:00:00Z", "variants": [{ "long_url": NEW, "weight": 1 }],
        "rules": [{ "long_url": NEW, "os": ["ios"], "country": ["DE"] }],
    });
    world.create(&ann, fields).await.unwrap();
    assert!(passes(&world.service, "menu/a").await);
    world.take_calls().await;
    assert!(passes(&world.service, "menu/a").await);
    assert!(world.take_calls().await.is_empty());
}

#[tokio::test]
async fn a_deep_path_costs_one_read_of_a_bounded_number_of_rows() {
    let (world, ann) = World::with_ann().await;
    world.create(&ann, json!({ "alias": "docs", "forward_path": true })).await.unwrap();
    world.take_calls().await;
    assert!(passes(&world.service, &format!("docs{}", "/A".repeat(2000))).await);
    let calls = world.take_calls().await;
    assert!(calls.len() == 1 && calls[0].keys.len() <= 28, "{calls:?}");
}

#[tokio::test]
async fn racing_instances_let_exactly_the_limit_through() {
    let (world, ann) = World::with_ann().await;
    world.create(&ann, json!({ "alias": "menu", "max_clicks": 25 })).await.unwrap();
    let instances = [(); 3].map(|()| world.instance());
    let steps = join_all((0..90).map(|n| request(&instances[n % 3], "menu"))).await;
    let turned_away =
        steps.iter().flatten().filter(|step| **step == VisitOutcome::Gone(Gone::UsedUp));
    let let_through = steps.iter().flatten().filter(|step| matches!(step, VisitOutcome::Go(_)));
    assert_eq!((let_through.count(), turned_away.count()), (25, 65));

    world.take_calls().await;
    assert_eq!(request(&instances[0], "menu").await.unwrap(), VisitOutcome::Gone(Gone::UsedUp));
    assert!(!world.take_calls().await.iter().any(|call| call.kind == Kind::WriteIf));
}

#[tokio::test]
async fn an_outage_lets_nobody_past_a_limit_and_a_lost_reply_uses_one_visit() {
    let (world, ann) = World::with_ann().await;
    world.create(&ann, json!({ "alias": "menu", "max_clicks": 2 })).await.unwrap();
    world.fail(Kind::WriteIf, Table::LinkUses);
    assert!(request(&world.instance(), "menu").await.is_err());

    world.once(Kind::WriteIf, Table::LinkUses, Fault::LoseReply);
    for expected in [true, true, false] {
        assert_eq!(passes(&world.service, "menu").await, expected);
    }
}

#[tokio::test]
async fn a_path_that_is_refused_uses_no_visit_and_a_new_link_starts_with_none_used() {
    let (world, ann) = World::with_ann().await;
    for _ in 0..2 {
        let fields = json!({ "alias": "menu", "max_clicks": 1, "forward_path": true });
        world.create(&ann, fields).await.unwrap();
        let climbing = request(&world.service, "menu/../a").await.unwrap();
        assert_eq!(climbing, VisitOutcome::Unforwardable(Unforwardable::Climbs));
        assert!(passes(&world.service, "menu/a").await);
        assert!(!passes(&world.service, "menu/b").await);
        world.service.link_updater.delete(ann.as_editor(), "menu").await.unwrap();
    }
}

#[tokio::test]
async fn deleting_a_used_link_does_not_reopen_it_where_it_is_still_cached() {
    let (world, ann) = World::with_ann().await;
    world.create(&ann, json!({ "alias": "menu", "max_clicks": 1 })).await.unwrap();
    let other = world.instance();
    assert!(passes(&other, "menu").await);
    world.service.link_updater.delete(ann.as_editor(), "menu").await.unwrap();
    assert!(!passes(&other, "menu").await);
}

#[tokio::test]
async fn a_preview_leaves_out_rules_that_need_a_parameter_or_are_not_in_force() {
    let (world, ann) = World::with_ann().await;
    let rules = json!([
        { "long_url": "https://example.com/launch", "starts_at": "2030-01-01T00:00:00Z" },
        { "long_url": "https://example.com/past", "ends_at": "2020-01-01T00:00:00Z" },
        { "long_url": "https://example.com/staff", "query": { "name": "a" } },
        { "long_url": NEW, "os": ["ios"] },
    ]);
    let link = world.create(&ann, json!({ "alias": "menu", "rules": rules })).await.unwrap();
    let Ok(VisitOutcome::Preview(Some(preview))) = request(&world.service, "menu+").await else {
        panic!("there is no preview")
    };
    assert_eq!(preview.destinations, [&link.long_url, NEW]);
}
