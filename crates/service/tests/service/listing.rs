//! Order, paging, search and filters.

use model::{LinkQuery, Order, ProblemCode};
use serde_json::json;

use crate::world::{Roles, World, refusal};

#[tokio::test]
async fn pages_of_any_size_give_each_link_once_newest_first() {
    let (world, ann) = World::with_ann().await;
    let mut made = Vec::new();
    for _ in 0..12 {
        made.insert(0, world.create(&ann, json!({})).await.unwrap().short_code);
    }
    world.edit(&ann, &made[7], json!({ "title": "Edited" })).await.unwrap();
    world.service.link_updater.delete(ann.as_editor(), &made.remove(3)).await.unwrap();
    for limit in [1, 4, 11, 200] {
        assert_eq!(world.codes(&ann, json!({ "limit": limit })).await, made, "{limit}");
    }
    let exactly_all = LinkQuery { limit: Some(11), ..LinkQuery::default() };
    assert_eq!(world.service.link_finder.list(&ann, &exactly_all).await.unwrap().next_cursor, None);
}

#[tokio::test]
async fn a_cursor_keeps_its_place_through_changes_and_shows_nothing_to_a_stranger() {
    let (world, ann) = World::with_ann().await;
    let bob = world.user("bob@example.com").await;
    for alias in ["a", "b", "c", "d"] {
        world.alias(&ann, alias).await.unwrap();
    }
    let first = LinkQuery { limit: Some(2), ..LinkQuery::default() };
    let cursor = world.service.link_finder.list(&ann, &first).await.unwrap().next_cursor.unwrap();
    world.alias(&ann, "e").await.unwrap();
    world.service.link_updater.delete(ann.as_editor(), "c").await.unwrap();
    assert_eq!(world.codes(&ann, json!({ "cursor": cursor })).await, ["b", "a"]);
    assert!(world.codes(&bob, json!({ "cursor": cursor })).await.is_empty());

    let reordered = LinkQuery { cursor: Some(cursor), order: Some(Order::Clicks), ..first };
    let listed = world.service.link_finder.list(&ann, &reordered).await;
    assert_eq!(refusal(listed).code, ProblemCode::InvalidCursor);
}

#[tokio::test]
async fn a_bad_query_is_refused_by_the_name_of_its_field() {
    let (world, ann) = World::with_ann().await;
    for (field, value) in [
        ("limit", json!(0)),
        ("limit", json!(201)),
        ("cursor", json!("not a cursor")),
        ("q", json!("a".repeat(201))),
        ("tag", json!("a".repeat(51))),
    ] {
        let query: LinkQuery = serde_json::from_value(json!({ field: value })).unwrap();
        let problem = refusal(world.service.link_finder.list(&ann, &query).await);
        assert_eq!(problem.field.as_deref(), Some(field));
    }
}

#[tokio::test]
async fn a_search_finds_old_links_by_any_field_in_any_case_or_script() {
    let (world, ann) = World::with_ann().await;
    for fields in [
        json!({ "alias": "Меню", "title": "Große Straße" }),
        json!({ "alias": "trip", "title": "İstanbul café", "tags": ["Ταξίδι", "Press"] }),
        json!({ "alias": "Shop", "long_url": "https://bücher.example.org/菜單?Ref=Mail" }),
    ] {
        world.create(&ann, fields).await.unwrap();
    }
    for _ in 0..12 {
        world.create(&ann, json!({ "title": "filler" })).await.unwrap();
    }
    let cases: [(&[&str], &[&str]); 5] = [
        (&["МЕНЮ", "STRASSE", "straße große"], &["Меню"]),
        (&["istanbul", "CAFE\u{301}", "ΤΑΞΊΔΙ", "press"], &["trip"]),
        (&["sHOP", "BÜCHER", "菜單", "ref=mail"], &["Shop"]),
        (&["example.com café"], &["trip"]),
        (&["nowhere", "straße café"], &[]),
    ];
    for (searches, found) in cases {
        for q in searches {
            assert_eq!(world.codes(&ann, json!({ "q": q, "limit": 1 })).await, found, "{q}");
        }
    }
    assert_eq!(world.codes(&ann, json!({ "q": "FILLER", "limit": 5 })).await.len(), 12);
}

#[tokio::test]
async fn filters_by_tag_and_by_state_combine() {
    let (world, ann) = World::with_ann().await;
    for fields in [
        json!({ "alias": "live", "tags": ["Press"] }),
        json!({ "alias": "paused", "tags": ["spring", "press"] }),
        json!({ "alias": "over", "tags": ["pressure"], "expires_at": "2027-01-05T10:00:05Z" }),
    ] {
        world.create(&ann, fields).await.unwrap();
    }
    world.edit(&ann, "paused", json!({ "is_active": false })).await.unwrap();
    assert_eq!(world.codes(&ann, json!({ "state": "active" })).await, ["over", "live"]);
    world.wait(5);
    assert_eq!(world.codes(&ann, json!({ "state": "expired" })).await, ["over"]);
    assert_eq!(world.codes(&ann, json!({ "state": "paused" })).await, ["paused"]);
    assert_eq!(world.codes(&ann, json!({ "tag": "PRESS" })).await, ["paused", "live"]);
    assert_eq!(world.codes(&ann, json!({ "tag": "press", "state": "active" })).await, ["live"]);
}

#[tokio::test]
async fn the_order_by_clicks_continues_from_page_to_page_through_ties() {
    let (world, ann) = World::with_ann().await;
    let aliases: Vec<_> = (0..45).map(|n| format!("link-{n}")).collect();
    let mut clicks = Vec::new();
    for (n, alias) in aliases.iter().enumerate() {
        world.alias(&ann, alias).await.unwrap();
        clicks.insert(0, (alias.as_str(), n * 5 % 13));
    }
    world.click(&clicks).await;
    clicks.sort_by_key(|&(_, count)| std::cmp::Reverse(count));

    let listed = world.list(&ann, json!({ "order": "clicks", "limit": 10 })).await;
    let listed = listed.iter().map(|link| (link.short_code.as_str(), link.click_count as usize));
    assert_eq!(listed.collect::<Vec<_>>(), clicks);
}
