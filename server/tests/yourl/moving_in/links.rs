//! Reading a running server's links.

use std::time::Duration;

use axum::response::{Html, IntoResponse};
use http::{StatusCode, Uri};
use model::{Device, Parameter, Rule, System};
use serde_json::{Value, json};

use super::{
    Move,
    servers::{Data, KEY, OldLink, OldServer, at},
};
use crate::harness::{assert_has, closed_port};

fn numbered(count: usize, link: fn(&str) -> OldLink) -> Vec<OldLink> {
    (0..count).map(|number| link(&format!("n{number:03}"))).collect()
}

fn asks_for(uri: &Uri, parameter: &str) -> bool {
    uri.query().unwrap_or_default().split('&').any(|it| it == parameter)
}

#[test]
fn every_page_of_shlink_is_read_although_a_link_is_deleted_meanwhile() {
    let old = OldServer::shlink(numbered(8, OldLink::of_shlink));
    old.data().links[7].fields["meta"]["maxVisits"] = 5.into();
    old.data().links[7].visit(2, "2021-03-04T05:06:07+00:00");
    old.data().hook = Some(Box::new(|data: &mut Data, uri: &Uri| {
        if asks_for(uri, "page=2") && data.links.len() == 8 {
            data.links.remove(0);
        }
    }));
    let moving = Move::out_of("shlink", &old);

    assert_has(&moving.import(&[]), "Imported 8 links; 0 already here");
    let link = moving.link("n007");
    for (field, value) in [
        ("long_url", json!("https://example.com/n007")),
        ("title", json!("Café n007")),
        ("tags", json!(["moved"])),
        ("created_at", json!("2020-01-02T03:04:05Z")),
        ("forward_query", json!(true)),
        ("max_clicks", json!(5)),
        ("used_clicks", json!(2)),
    ] {
        assert_eq!(link[field], value, "{field}");
    }
}

#[test]
fn every_page_of_kutt_is_read_once_although_links_come_and_go() {
    let old = OldServer::kutt(numbered(120, OldLink::of_kutt));
    old.data().hook = Some(Box::new(|data: &mut Data, _: &Uri| match data.requests.len() {
        2 => data.links.insert(0, OldLink::of_kutt("newest")),
        3 => drop(data.links.drain(1..4)),
        _ => {}
    }));
    let moving = Move::out_of("kutt", &old);

    assert_has(&moving.import(&[]), "Imported 120 links; 0 already here");
    assert_eq!(moving.link("n100")["click_count"], 7);

    old.data().links[5].fields["visit_count"] = 9.into();
    assert_has(&moving.import(&[]), "Imported 1 link; 117 already here");
    assert_eq!(moving.link("n007")["click_count"], 9);
}

#[test]
fn it_waits_as_long_as_a_429_asks_and_outlasts_a_5xx() {
    let old = OldServer::kutt(numbered(1, OldLink::of_kutt));
    let wait = |asked| (StatusCode::TOO_MANY_REQUESTS, [("retry-after", asked)]).into_response();
    let failure = StatusCode::BAD_GATEWAY.into_response();
    old.data().faults.extend([wait("1"), wait("Sat, 01 Jun 2024 00:00:01 GMT"), failure]);
    let moving = Move::out_of("kutt", &old);

    assert_has(&moving.import(&[]), "Imported 1 link;");
    let times: Vec<_> = old.data().requests.iter().map(|(_, time)| *time).collect();
    assert_eq!(times.len(), 4);
    assert!(times[..3].windows(2).all(|pair| pair[1] - pair[0] >= Duration::from_secs(1)));

    old.data().faults.push_back(wait("86400"));
    assert_has(&moving.deployment.run(&moving.arguments()).refused(), "asks for 86400 s");
}

#[test]
fn a_wrong_key_address_or_kind_is_named_and_the_key_is_not() {
    let old = OldServer::shlink(numbered(1, OldLink::of_shlink));
    let elsewhere = OldServer::shlink(Vec::new());
    let moving = Move::out_of("shlink", &old);
    let check = |kind: &str, address: &str, key: &str, cause: &str| {
        let arguments = ["import", "--from", kind, address, "--owner", moving.owner.as_str()];
        let message = moving.deployment.with("YOURL_FROM_KEY", key).run(&arguments).refused();
        assert_has(&message, cause);
        assert!(key.is_empty() || !message.contains(key), "{message}");
    };

    check("shlink", &old.url(), "a-wrong-secret", "refuses this API key");
    check("shlink", &old.url(), "", "YOURL_FROM_KEY");
    check("kutt", &old.url(), KEY, "that it is Kutt's");
    check("shlink", "links.csv", KEY, "needs the server's address");
    check("shlink", &format!("http://{}", closed_port()), KEY, "cannot reach");
    check("shlink", &elsewhere.url(), KEY, "has no links");
    old.data().faults.push_back(Html("<p>Welcome</p>").into_response());
    check("shlink", &old.url(), KEY, "something other than JSON");

    elsewhere.data().requests.clear();
    let redirect = (StatusCode::FOUND, [("location", elsewhere.url())]);
    old.data().faults.push_back(redirect.into_response());
    check("shlink", &old.url(), KEY, &format!("redirects to {}", elsewhere.url()));
    assert!(elsewhere.data().requests.is_empty());
    assert!(moving.links().is_empty());
}

#[test]
fn rules_move_whole_or_are_told_of_and_an_update_brings_changes() {
    let when = |kind: &str, key: Option<&str>, value: &str| json!({ "type": kind, "matchKey": key, "matchValue": value });
    let url = |priority: u8| format!("https://example.com/rule/{priority}");
    let rule = |priority: u8, conditions: &[Value]| json!({ "priority": priority, "longUrl": url(priority), "conditions": conditions });
    let mut link = OldLink::of_shlink("store");
    link.rules = json!([
        rule(1, &[when("device", None, "ios"), when("language", None, "pt-BR")]),
        rule(2, &[when("device", None, "android"), when("ip-address", None, "192.0.2.0/24")]),
        rule(3, &[when("query-param", Some("from"), "ad"), when("device", None, "desktop")]),
        rule(4, &[when("language", None, "de"), when("language", None, "fr")]),
        rule(
            5,
            &[
                when("geolocation-country-code", None, "DE"),
                when("before-date", None, "2030-01-01T01:00:00+01:00")
            ]
        ),
    ]);
    let old = OldServer::shlink(vec![link]);
    let moving = Move::out_of("shlink", &old);

    let told = moving.import(&[]);
    assert_has(&told, "s.example/store: Rule 2, to https://example.com/rule/2, is left out");
    assert_has(&told, "no `ip-address` condition");
    assert_has(&told, "Rule 4,");
    let to = |priority: u8| Rule { long_url: url(priority), ..Rule::default() };
    let query = Some(Parameter { name: "from".into(), value: Some("ad".into()) });
    let rules = [
        Rule { os: vec![System::Ios], language: vec!["pt-BR".into()], ..to(1) },
        Rule { device: vec![Device::Desktop], query, ..to(3) },
        Rule { country: vec!["DE".into()], ends_at: Some(at("2030-01-01T00:00:00Z")), ..to(5) },
    ];
    assert_eq!(moving.link("store")["rules"], json!(rules));

    old.data().links[0].rules = json!([]);
    old.data().links[0].fields["longUrl"] = "https://example.com/new".into();
    let refused = moving.deployment.run(&moving.arguments());
    assert_eq!(refused.status.code(), Some(1));
    assert_has(&refused.stdout, "Refused, https://s.example/store:");
    assert_has(&moving.import(&["--update"]), "Updated 1 of those already here");
    let link = moving.link("store");
    assert_eq!(
        (&link["long_url"], &link["rules"]),
        (&json!("https://example.com/new"), &json!([]))
    );
}
