//! Rules and variants.

use serde_json::json;

use super::{OTHER, in_seconds, link, stranger};
use crate::harness::{BROWSER, Case, Client, DESTINATION, TestApp, becomes, cases};

pub const CASES: &[Case<TestApp>] = cases![
    smart_rules_know_real_browsers_and_the_first_match_wins,
    smart_rules_see_the_country_language_time_and_query,
    smart_a_variant_is_steady_for_a_visitor_and_its_clicks_are_reported,
];

const IPHONE: &str = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 \
                      (KHTML, like Gecko) Version/17.5 Mobile/15E148 Safari/604.1";
const IPAD: &str = "Mozilla/5.0 (iPad; CPU OS 17_5 like Mac OS X) AppleWebKit/605.1.15 \
                    (KHTML, like Gecko) Version/17.5 Mobile/15E148 Safari/604.1";
const ANDROID_PHONE: &str = "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 \
                             (KHTML, like Gecko) Chrome/126.0.0.0 Mobile Safari/537.36";
const ANDROID_TABLET: &str = "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 \
                              (KHTML, like Gecko) Chrome/126.0.0.0 Safari/537.36";
const MAC: &str = "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 \
                   (KHTML, like Gecko) Version/17.5 Safari/605.1.15";
const CHROMEBOOK: &str = "Mozilla/5.0 (X11; CrOS x86_64 14541.0.0) AppleWebKit/537.36 \
                          (KHTML, like Gecko) Chrome/126.0.0.0 Safari/537.36";
const UBUNTU: &str =
    "Mozilla/5.0 (X11; Ubuntu; Linux x86_64; rv:144.0) Gecko/20100101 Firefox/144.0";

fn page(name: &str) -> String {
    format!("https://example.com/{name}")
}

fn smart_rules_know_real_browsers_and_the_first_match_wins(app: &TestApp) {
    let code = app.unlimited().create(link(json!({ "rules": [
        { "long_url": page("iphone"), "os": ["ios"], "device": ["mobile"] },
        { "long_url": page("tablet"), "device": ["tablet"] },
        { "long_url": page("phone"), "os": ["android", "ios"] },
        { "long_url": page("mac"), "os": ["macos"] },
        { "long_url": page("chromebook"), "os": ["chromeos"] },
        { "long_url": page("linux"), "os": ["linux"] },
        { "long_url": page("pc"), "os": ["windows"], "device": ["desktop"] },
    ] })));
    for (agent, expected) in [
        (IPHONE, "iphone"),
        (IPAD, "tablet"),
        (ANDROID_TABLET, "tablet"),
        (ANDROID_PHONE, "phone"),
        (MAC, "mac"),
        (CHROMEBOOK, "chromebook"),
        (UBUNTU, "linux"),
        (BROWSER, "pc"),
        ("curl/8.9.1", "page"),
    ] {
        let reply = app.anonymous().with("user-agent", agent).get(&format!("/{code}"));
        assert_eq!(reply.header("cache-control"), "private, no-store");
        reply.leads_to(&page(expected));
    }
}

fn smart_rules_see_the_country_language_time_and_query(app: &TestApp) {
    let (user, anyone) = (app.unlimited(), app.anonymous());
    let code = user.create(link(json!({ "rules": [
        { "long_url": page("past"), "ends_at": in_seconds(-3600) },
        { "long_url": page("future"), "starts_at": in_seconds(3600) },
        { "long_url": page("poster"), "query": { "name": "from", "value": "a poster" } },
        { "long_url": page("dutch"), "country": ["nl"] },
        { "long_url": page("german"), "language": ["de"] },
    ] })));
    let dutch = anyone.with("x-forwarded-for", "193.0.6.1");
    for (visitor, query, expected) in [
        (anyone.clone(), "", "page"),
        (anyone.clone(), "?from=a+letter", "page"),
        (dutch.clone(), "?x=1&from=a+poster", "poster"),
        (dutch.with("accept-language", "de"), "", "dutch"),
        (anyone.with("accept-language", "en;q=0.7, de-CH"), "", "german"),
        (anyone.with("accept-language", "de;q=0.7, en"), "", "page"),
        (anyone.with("accept-language", b"\xff\xfe"), "", "page"),
    ] {
        visitor.get(&format!("/{code}{query}")).leads_to(&page(expected));
    }

    let now =
        json!({ "long_url": OTHER, "starts_at": in_seconds(-60), "ends_at": in_seconds(3600) });
    user.edit(&code, json!({ "rules": [now] })).is(200);
    app.visit(&code).leads_to(OTHER);
    user.edit(&code, json!({ "rules": null })).is(200);
    app.visit(&code).leads_to(DESTINATION);
}

fn smart_a_variant_is_steady_for_a_visitor_and_its_clicks_are_reported(app: &TestApp) {
    let user = app.unlimited();
    let variant = |name, weight| json!({ "long_url": page(name), "weight": weight });
    let code = user.create(link(json!({
        "variants": [variant("a", 1), variant("off", 0), variant("b", 1)],
        "rules": [{ "long_url": OTHER, "language": ["de"] }],
    })));
    let path = format!("/{code}");
    let visitors: Vec<_> = (0..40).map(|_| stranger(app)).collect();
    let visit = |visitor: &Client| visitor.get(&path).is(302).header("location").to_owned();
    let first: Vec<_> = visitors.iter().map(visit).collect();
    user.edit(&code, json!({ "title": "An edit reloads it" })).is(200);
    assert_eq!(visitors.iter().map(visit).collect::<Vec<_>>(), first);
    visitors[0].with("accept-language", "de").get(&path).leads_to(OTHER);

    let clicks = |name| 2 * first.iter().filter(|seen| **seen == page(name)).count();
    let (a, b) = (clicks("a"), clicks("b"));
    assert!(a > 0 && b > 0 && a + b == 80, "{first:?}");
    user.await_clicks(&code, 81);
    let reported = || {
        let variants = user.stats(&code)["variants"].as_array().unwrap().clone();
        json!(variants.iter().map(|it| [&it["long_url"], &it["clicks"]]).collect::<Vec<_>>())
    };
    becomes(json!([[page("a"), a], [page("off"), 0], [page("b"), b]]), reported);

    // Clicks stay with their URL, whatever its place becomes.
    user.edit(&code, json!({ "variants": [variant("b", 1), variant("c", 1)] })).is(200);
    assert_eq!(reported(), json!([[page("b"), b], [page("c"), 0], [null, a]]));
}
