//! The exports of other shorteners.

use model::transfer::{DateOrder, ImportSource};
use serde_json::json;

use super::Home;
use crate::world::{Answer, go};

const BITLY: &str = include_str!("../../cases/imports/bitly.csv");
const SHLINK: &str = include_str!("../../cases/imports/shlink.csv");
const YOURLS: &str = include_str!("../../cases/imports/yourls.csv");

#[tokio::test]
async fn bitly_links_keep_both_codes_their_case_and_their_clicks() {
    let (home, report) = Home::of(BITLY).await;
    assert_eq!(report.preview.source, ImportSource::Bitly);
    assert_eq!(report.preview.date_order, Some(DateOrder::MonthFirst));
    assert_eq!(report.counts(), [2, 0, 1, 0]);
    assert_eq!(report.skipped[0].line, 4);
    assert!(report.skipped[0].cause.detail.contains("deleted"));
    assert!(report.warns(None, "bit.ly"));

    let sale = json!({
        "title": "Spring sale", "click_count": 1204, "earlier_clicks": 1204,
        "created_at": "2026-03-14T00:00:00Z",
    });
    home.has("3xYz9Ab", sale).await;
    let menu = json!({ "title": "Menu, lunch", "created_at": "2026-03-02T00:00:00Z" });
    home.has("3xyZ9aB", menu).await;
    for code in ["3xYz9Ab", "SpringSale"] {
        assert_eq!(home.world.visit(code).await, go("https://example.com/sale?utm_source=flyer"));
    }
    assert_eq!(home.world.visit("3xyZ9aB").await, go("https://example.com/menu"));
    for code in ["3xyz9ab", "4Old001"] {
        assert_eq!(home.world.visit(code).await, Answer::Unknown);
    }
}

#[tokio::test]
async fn bitlys_older_export_gives_the_clicks_for_all_time() {
    let (home, report) = Home::of(include_str!("../../cases/imports/bitly-legacy.csv")).await;
    assert_eq!(report.preview.source, ImportSource::Bitly);
    let expected = json!({
        "long_url": "https://example.org/report%202021.pdf", "earlier_clicks": 311,
        "created_at": "2022-01-28T00:00:00Z", "is_active": true,
    });
    home.has("2Legacy", expected).await;
}

#[tokio::test]
async fn bitlys_api_answer_is_read_with_its_custom_links() {
    let answer = json!({ "pagination": { "next": "https://api.example/2" }, "links": [{
        "id": "bit.ly/3aB", "link": "https://bit.ly/3aB", "long_url": "https://example.com/a",
        "custom_bitlinks": ["https://s.example.net/One", "https://s.example.net/3aB"],
        "archived": true, "created_at": "2024-02-03T04:05:06+0000", "tags": ["x"],
        "references": { "group": "https://api.example/groups/1" }, "deeplinks": [],
    }] });
    let (home, report) = Home::of(answer.to_string()).await;
    assert_eq!(report.preview.source, ImportSource::Bitly);
    assert_eq!(report.preview.sample[0].codes, ["3aB", "One"]);
    let expected = json!({
        "is_active": true, "is_archived": true, "tags": ["x"], "created_at": "2024-02-03T04:05:06Z",
    });
    home.has("3aB", expected).await;
    assert_eq!(home.world.visit("One").await, go("https://example.com/a"));
}

#[tokio::test]
async fn dub_tags_are_split_and_lose_their_guard() {
    let (home, report) = Home::of(include_str!("../../cases/imports/dub.csv")).await;
    assert_eq!((report.preview.source, report.summary.warnings), (ImportSource::Dub, 0));
    let launch = json!({
        "tags": ["press", "spring"], "click_count": 12, "created_at": "2025-02-03T10:20:30Z",
    });
    home.has("launch", launch).await;
    let map = json!({ "tags": ["-old"], "long_url": "https://example.com/map?at=1,2" });
    home.has("map", map).await;
}

#[tokio::test]
async fn dubs_targeting_becomes_rules() {
    let answer = json!([{
        "domain": "s.example.net", "key": "get", "shortLink": "https://s.example.net/get",
        "url": "https://example.com/", "ios": "https://example.com/ios", "android": null,
        "geo": { "AT": "https://example.com/de", "DE": "https://example.com/de" },
        "tags": [{ "id": "t1", "name": "apps" }], "comments": "For the poster", "password": null,
    }]);
    let (home, report) = Home::of(answer.to_string()).await;
    assert_eq!(report.preview.source, ImportSource::Dub);
    home.has("get", json!({ "tags": ["apps"], "note": "For the poster", "is_active": true })).await;
    let rules = home.link("get").await.options.rules;
    let rules: Vec<_> = rules.iter().map(|it| json!([it.long_url, it.os, it.country])).collect();
    let ios = json!(["https://example.com/ios", ["ios"], []]);
    assert_eq!(rules, [ios, json!(["https://example.com/de", [], ["AT", "DE"]])]);
}

#[tokio::test]
async fn shlink_codes_stay_exactly_as_they_were() {
    let (home, report) = Home::of(SHLINK).await;
    assert_eq!(report.preview.source, ImportSource::Shlink);
    assert_eq!(home.names().await, ["0407", "Qx7K", "W2_plan-b", "help", "k", "news+", "菜單"]);
    assert!(report.warns(None, "b.example.net"));
    let tools = json!({
        "long_url": "https://example.com/a?u=https%3A%2F%2Fexample.org", "tags": ["work", "資料"],
        "title": "Tools | Edit, Build, Run", "created_at": "2023-04-02T01:15:00Z",
    });
    home.has("Qx7K", tools).await;
    assert_eq!(home.world.visit("菜單").await, go("https://example.com/menu"));
    assert_eq!(home.world.visit("news+").await, go("https://example.org/"));
    assert_eq!(home.world.visit("0407").await, go("https://example.com/doc#:~:text=blue%20sky"));
}

#[tokio::test]
async fn a_row_on_a_domain_that_is_served_stays_on_it() {
    let home = Home::new().await;
    home.serve("b.example.net").await;
    assert_eq!(home.import(SHLINK).await.warnings, []);
    home.has("k@b.example.net", json!({ "click_count": 156 })).await;
    assert_eq!(home.world.visit("k").await, Answer::Unknown);
}

#[tokio::test]
async fn shlinks_api_answer_keeps_its_limits() {
    let answer = json!({ "shortUrls": { "pagination": { "currentPage": 1 }, "data": [{
        "shortCode": "Ab1", "shortUrl": "https://s.example.net/Ab1", "domain": null,
        "longUrl": "https://example.com/a", "dateCreated": "2024-01-02T10:00:00+01:00",
        "visitsSummary": { "total": 7, "nonBots": 6, "bots": 1 }, "tags": ["a|b"], "title": null,
        "meta": {
            "validSince": "2024-02-01T00:00:00+00:00", "validUntil": "2031-01-01T00:00:00+00:00",
            "maxVisits": 10,
        },
        "forwardQuery": true, "hasRedirectRules": true,
    }] } });
    let (home, report) = Home::of(answer.to_string()).await;
    assert_eq!(report.preview.source, ImportSource::Shlink);
    assert!(report.warns(Some(1), "rules"));
    let expected = json!({
        "click_count": 7, "max_clicks": 10, "used_clicks": 7, "forward_query": true,
        "starts_at": "2024-02-01T00:00:00Z", "expires_at": "2031-01-01T00:00:00Z", "tags": ["a|b"],
    });
    home.has("Ab1", expected).await;
}

#[tokio::test]
async fn yourls_times_are_utc_and_its_addresses_are_dropped() {
    let (home, report) = Home::of(YOURLS).await;
    assert_eq!(report.preview.source, ImportSource::Yourls);
    let expected = json!({
        "long_url": "https://example.com/a%20b", "title": "Plans, \"final\" 🎉", "click_count": 42,
        "created_at": "2019-06-30T23:59:59Z",
    });
    home.has("1a", expected).await;
    let ip = report.preview.columns.iter().find(|column| column.header == "ip").unwrap();
    assert_eq!(ip.field, None);
    assert!(!home.world.stores("203.0.113.9").await);
}

#[tokio::test]
async fn yourls_as_json_gives_the_same_links_as_its_csv() {
    let first = json!({
        "url": "https://example.com/a%20b", "title": "Plans, \"final\" 🎉",
        "timestamp": "2019-06-30 23:59:59", "ip": "203.0.113.9", "clicks": "42",
    });
    let second = json!({
        "url": "https://example.org/menu", "title": "", "timestamp": "2020-01-01 00:00:00",
        "ip": "2001:db8::1", "clicks": "0",
    });
    let with = |key: &str, start: &str| {
        let (mut first, mut second) = (first.clone(), second.clone());
        (first[key], second[key]) = (json!(format!("{start}1a")), json!(format!("{start}menu")));
        [first, second]
    };
    let [link_1, link_2] = with("shorturl", "https://old.example/");
    let api = json!({
        "links": { "link_1": link_1, "link_2": link_2 }, "statusCode": 200, "message": "success",
        "stats": { "total_links": "2", "total_clicks": "42" },
    });
    let php_my_admin = json!([
        { "type": "header", "version": "5.2.1" },
        { "type": "database", "name": "yourls" },
        { "type": "table", "name": "yourls_url", "data": with("keyword", "") },
    ]);
    let expected = Home::of(YOURLS).await.0.links_without_ids().await;
    for file in [api, php_my_admin] {
        let (home, report) = Home::of(format!("{file:#}")).await;
        assert_eq!(report.preview.source, ImportSource::Yourls);
        assert_eq!(home.links_without_ids().await, expected);
    }
}

#[tokio::test]
async fn a_kutt_link_that_had_a_password_arrives_paused() {
    let (home, report) = Home::of(include_str!("../../cases/imports/kutt.json")).await;
    assert_eq!(report.preview.source, ImportSource::Kutt);
    assert_eq!(home.world.visit("Wd7xKp").await, go("https://example.com/guide"));
    home.has("Wd7xKp", json!({ "title": "Setup guide", "click_count": 58 })).await;
    home.has("board", json!({ "is_active": false, "expires_at": "2035-01-01T00:00:00Z" })).await;
    assert!(matches!(home.world.visit("board").await, Answer::Gone(_)));
    assert!(report.warns(Some(3), "password"));
    assert_eq!(report.summary.warnings, 1);
}

#[tokio::test]
async fn a_banned_kutt_link_is_skipped() {
    let file = json!([{ "address": "spam", "target": "https://example.com/", "banned": true }]);
    assert_eq!(Home::of(file.to_string()).await.1.counts(), [0, 0, 1, 0]);
}
