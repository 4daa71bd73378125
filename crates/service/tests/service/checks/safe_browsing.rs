//! Against a stand-in that follows the API's reference. Its replies are encoded by hand, so that
//! they do not share a mistake with the decoder.

use model::{ProblemCode, query_pairs};
use serde_json::json;
use service::{Member, SafeBrowsing, Settings};
use testkit::{Page, Site};

use super::network::OPEN;
use crate::world::{OLD, Roles, World, as_operator, draft, refusal, settings};

const KEY: &str = "a-secret-key";
const SEARCH: &str = "/v5/urls:search";
const BAD: &str = "https://bad.example.com/login";
const MALWARE: u8 = 1;
const SOCIAL_ENGINEERING: u8 = 2;
const CACHE_SECONDS: u8 = 120;

async fn start() -> (World, Member, Site) {
    let google = Site::at(OPEN).await;
    list(&google, &[]);
    let endpoint = Some(format!("http://{}", google.address));
    let safe_browsing = Some(SafeBrowsing { api_key: KEY.into(), endpoint });
    let (world, ann) = World::with_ann_under(Settings { safe_browsing, ..settings() }).await;
    (world, ann, google)
}

fn list(google: &Site, threats: &[(&str, u8)]) {
    let field = |number: u8, bytes: &[u8]| {
        [&[(number << 3) | 2, u8::try_from(bytes.len()).unwrap()][..], bytes].concat()
    };
    let mut reply = Vec::new();
    for &(url, kind) in threats {
        reply.extend(field(1, &[field(1, url.as_bytes()), field(2, &[kind])].concat()));
    }
    reply.extend(field(2, &[1 << 3, CACHE_SECONDS]));
    google.set(SEARCH, Page::Content("application/x-protobuf", reply));
}

/// The URLs of each call since this was last asked.
fn take_calls(google: &Site) -> Vec<Vec<String>> {
    let mut calls = Vec::new();
    for (uri, headers) in google.take_visits() {
        assert_eq!((uri.path(), headers["x-goog-api-key"].to_str().unwrap()), (SEARCH, KEY));
        let pairs: Vec<_> = query_pairs(uri.query().unwrap()).collect();
        assert!(pairs.iter().all(|(name, _)| name == "urls") && uri.to_string().len() < 16_000);
        calls.push(pairs.into_iter().map(|(_, url)| url).collect());
    }
    calls
}

/// Whether each URL of one bulk create is accepted.
async fn accepted(world: &World, owner: &Member, urls: &[&str]) -> Vec<bool> {
    let drafts = urls.iter().map(|url| draft(json!({ "long_url": url }))).collect();
    let results =
        world.service.link_creator.create_many(owner.as_editor(), drafts, None).await.unwrap();
    results.iter().map(Result::is_ok).collect()
}

#[tokio::test]
async fn a_listed_url_is_refused_wherever_a_link_could_hold_it() {
    let (world, ann, google) = start().await;
    world.alias(&ann, "menu").await.unwrap();
    list(&google, &[(BAD, SOCIAL_ENGINEERING)]);
    for fields in [
        json!({ "long_url": BAD }),
        json!({ "fallback_url": BAD, "max_clicks": 5 }),
        json!({ "rules": [{ "long_url": BAD, "device": ["mobile"] }] }),
        json!({ "variants": [{ "long_url": OLD, "weight": 1 }, { "long_url": BAD, "weight": 1 }] }),
    ] {
        let created = world.create(&ann, fields.clone()).await;
        for problem in [refusal(created), refusal(world.edit(&ann, "menu", fields).await)] {
            assert_eq!(problem.code, ProblemCode::BlockedUrl);
            assert!(problem.detail.contains("phishing"), "{problem}");
        }
    }
    assert_eq!(world.codes(&ann, json!({})).await, ["menu"]);
}

#[tokio::test]
async fn a_domain_cannot_send_its_visitors_to_a_listed_url() {
    let (world, _, google) = start().await;
    let (service, admin) = (&world.service, as_operator());
    list(&google, &[(BAD, MALWARE)]);
    for field in ["root_url", "not_found_url"] {
        let domain = serde_json::from_value(json!({ "host": "b.example.net", field: BAD }));
        let problem = refusal(service.domains.save(admin.as_admin(), domain.unwrap()).await);
        assert_eq!((problem.code, problem.field), (ProblemCode::BlockedUrl, Some(field.into())));
    }
    assert!(service.domains.list(admin.as_admin()).await.unwrap().is_empty());
}

#[tokio::test]
async fn a_listing_covers_subdomains_and_folders_and_nothing_else() {
    let (world, ann, google) = start().await;
    let listings = [
        ("evil.example.com/", MALWARE),
        ("http://files.example.com/bad/", MALWARE),
        ("files.example.com/page", MALWARE),
        ("new.example.com/", 99),
    ];
    list(&google, &listings);
    let cases = [
        ("https://evil.example.com/", false),
        ("https://a.evil.example.com.:8443/b?c", false),
        ("https://notevil.example.com/", true),
        ("https://files.example.com/bad/x.exe", false),
        ("https://files.example.com//%2562ad/x.exe", false),
        ("https://files.example.com/badge", true),
        ("https://files.example.com/page?id=1#top", false),
        ("https://files.example.com/pages", true),
        ("https://new.example.com/", true),
    ];
    assert_eq!(accepted(&world, &ann, &cases.map(|case| case.0)).await, cases.map(|case| case.1));
    assert_eq!(take_calls(&google).len(), 1);
}

#[tokio::test]
async fn many_urls_go_in_calls_of_fifty_and_long_ones_are_cut_not_skipped() {
    let (world, ann, google) = start().await;
    let urls: Vec<_> = (0..240).map(|page| format!("{OLD}/{}#{page}", page % 120)).collect();
    accepted(&world, &ann, &urls.iter().map(String::as_str).collect::<Vec<_>>()).await;
    let mut sizes: Vec<_> = take_calls(&google).iter().map(Vec::len).collect();
    sizes.sort_unstable();
    assert_eq!(sizes, [20, 50, 50]);

    let padded = |mark: &str, length| format!("{BAD}{mark}{}", "!".repeat(length));
    let urls = [padded("?", 8000), padded("/", 8000), padded("?", 2900), padded("/", 2900)];
    accepted(&world, &ann, &urls.each_ref().map(String::as_str)).await;
    let mut asked = take_calls(&google).concat();
    asked.sort();
    assert_eq!(asked, [BAD.to_owned(), padded("/", 0), padded("/", 2900), padded("?", 2900)]);
}

#[tokio::test]
async fn an_answer_is_kept_for_as_long_as_google_says() {
    let (world, ann, google) = start().await;
    list(&google, &[(BAD, MALWARE)]);
    assert_eq!(accepted(&world, &ann, &[OLD, BAD]).await, [true, false]);
    list(&google, &[(OLD, MALWARE)]);
    world.wait(u64::from(CACHE_SECONDS) - 1);
    assert_eq!(accepted(&world, &ann, &[OLD, BAD]).await, [true, false]);
    assert_eq!(take_calls(&google).len(), 1);
    world.wait(1);
    assert_eq!(accepted(&world, &ann, &[OLD, BAD]).await, [false, true]);
}

#[tokio::test]
async fn an_outage_stops_no_create_and_is_tried_again_after_half_a_minute() {
    let outages = [
        Page::Status(503),
        Page::Status(429),
        Page::Status(403),
        Page::Redirect("/elsewhere".into()),
        Page::Content("text/html", b"<html>Sign in to this network".to_vec()),
        Page::Endless(""),
        Page::Silent,
    ];
    for outage in outages {
        let (world, ann, google) = start().await;
        google.set(SEARCH, outage);
        assert_eq!(accepted(&world, &ann, &[BAD]).await, [true]);
        list(&google, &[(BAD, MALWARE)]);
        assert_eq!(accepted(&world, &ann, &[BAD]).await, [true]);
        world.wait(30);
        assert_eq!(accepted(&world, &ann, &[BAD]).await, [false]);
        assert_eq!(take_calls(&google).len(), 2);
    }
}

#[tokio::test]
async fn one_request_that_google_refuses_does_not_end_lookups_for_others() {
    let (world, ann, google) = start().await;
    google.set(SEARCH, Page::Status(400));
    assert_eq!(accepted(&world, &ann, &[OLD]).await, [true]);
    list(&google, &[(BAD, MALWARE)]);
    assert_eq!(accepted(&world, &ann, &[BAD]).await, [false]);
}

#[test]
fn printed_settings_do_not_show_the_key() {
    let safe_browsing = Some(SafeBrowsing { api_key: KEY.into(), endpoint: None });
    let printed = format!("{:?}", Settings { safe_browsing, ..settings() });
    assert!(printed.contains("SafeBrowsing") && !printed.contains(KEY), "{printed}");
}
