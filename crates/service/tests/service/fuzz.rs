//! Mutated cursors, hosts files, forwarded addresses and language headers.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use model::{LinkQuery, Order, ProblemCode, Route, Rule, Visitor, route};
use serde_json::json;
use service::{Error, forward};
use testkit::Fuzzer;
use url::Url;

use crate::world::{Roles, World, as_operator, settings};

#[tokio::test]
async fn a_mutated_cursor_is_refused_or_leads_to_the_rest_of_the_callers_own_list() {
    let (world, ann) = World::with_ann().await;
    let bob = world.user("bob@example.com").await;
    for (owner, alias) in [(&ann, "a"), (&bob, "b"), (&ann, "menü"), (&bob, "d"), (&ann, "E/f")] {
        world.alias(owner, alias).await.unwrap();
        world.wait(1);
    }
    world.click(&[("a", 2), ("b", 3), ("menü", 1)]).await;
    let (mut samples, mut lists) = (Vec::new(), Vec::new());
    for order in [Order::Newest, Order::Clicks, Order::LeastClicked, Order::LastClicked] {
        let query = LinkQuery { order: Some(order), ..LinkQuery::default() };
        for limit in [1, 2] {
            let first = LinkQuery { limit: Some(limit), ..query.clone() };
            let cursor = world.service.link_finder.list(&ann, &first).await.unwrap().next_cursor;
            samples.push(URL_SAFE_NO_PAD.decode(cursor.unwrap()).unwrap());
        }
        lists.push((world.service.link_finder.list(&ann, &query).await.unwrap().links, query));
    }

    let mut accepted = 0;
    for bytes in Fuzzer::new(500, samples) {
        for cursor in [URL_SAFE_NO_PAD.encode(&bytes), text(&bytes)] {
            for (all, query) in &lists {
                let query = LinkQuery { cursor: Some(cursor.clone()), ..query.clone() };
                match world.service.link_finder.list(&ann, &query).await {
                    Ok(page) => {
                        assert!(all.ends_with(&page.links), "{page:?}");
                        accepted += 1;
                    }
                    Err(error) => assert_is_bad_cursor(error),
                }
            }
            let search = world
                .service
                .link_moderation
                .search(as_operator().as_admin(), "", Some(&cursor))
                .await;
            search.err().into_iter().for_each(assert_is_bad_cursor);
        }
        world.temp.faults.take_calls();
    }
    assert!(accepted > 0);
}

#[tokio::test]
async fn each_host_from_a_mutated_hosts_file_is_listed_and_can_be_removed_as_it_is_shown() {
    let (world, operator) = (World::new(settings()).await, as_operator());
    let samples = [
        "\u{FEFF}# A list\n127.0.0.1 localhost\n0.0.0.0 ads.example.com\tb.example.org # why\r\n",
        "*.Bücher.example.\nhttps://user@c.example.net:8443/path\nxn--mnchen-3ya.example\n",
        "203.0.113.9\n[2001:db8::1]\n::ffff:198.51.100.7\nfe80::1%lo0 localhost\n",
    ];
    let service = &world.service;
    for bytes in Fuzzer::new(40, samples) {
        let file = text(&bytes);
        let loaded = service.blocklist.add(operator.as_admin(), &file).await.unwrap();
        assert!(loaded.refused.iter().all(|(line, _)| (1..=file.lines().count()).contains(line)));
        let (hosts, total) = service.blocklist.list(operator.as_admin(), None, 1000).await.unwrap();
        assert_eq!((hosts.len(), total), (loaded.added, loaded.added));
        for host in hosts {
            let url = Url::parse(&format!("https://{host}/"));
            assert_eq!(url.as_ref().ok().and_then(Url::host_str), Some(host.as_str()));
            service.blocklist.remove(operator.as_admin(), &host).await.unwrap();
        }
        world.temp.faults.take_calls();
    }
}

#[test]
fn a_mutated_path_and_query_stay_under_the_destination_and_replace_none_of_it() {
    let samples = ["a/b.c/%2e%2ex;v=1/..y\\z?key=1&k%65y=2&qr&x=%23", "/@host:1/./%2F?a+b=c&&=d"];
    let mut forwarded = 0;
    for bytes in Fuzzer::new(5000, samples) {
        let Ok(uri) = http::Uri::try_from([b"/code/", &bytes[..]].concat()) else { continue };
        let rest = uri.path().strip_prefix("/code/");
        let Ok(location) = forward("https://example.com/docs?key=own#top", rest, uri.query())
        else {
            continue;
        };
        let url = Url::parse(&location).unwrap();
        assert!(url.path() == "/docs" || url.path().starts_with("/docs/"), "{url}");
        assert_eq!((url.host_str(), url.fragment()), (Some("example.com"), Some("top")));
        let keys: Vec<_> = url.query_pairs().filter(|(name, _)| name == "key").collect();
        assert_eq!(keys, [("key".into(), "own".into())], "{url}");
        forwarded += 1;
    }
    assert!(forwarded > 0);
}

#[test]
fn a_mutated_language_header_picks_a_language_that_it_names_whatever_its_case() {
    let tags = ["pt-br", "pt", "de", "en"];
    let rules = tags.map(|tag| json!({ "long_url": "https://example.com/", "language": [tag] }));
    let rules: Vec<Rule> = serde_json::from_value(json!(rules)).unwrap();
    let pick = |languages: &str| route(&rules, &[], &Visitor { languages, ..Visitor::default() });
    let mut matched = 0;
    for bytes in
        Fuzzer::new(5000, ["pt-BR,pt;q=0.9,en;q=0.8", "*;q=1.0, en ;Q=0.25 , de-CH;q=0.251"])
    {
        let header = text(&bytes);
        let picked = pick(&header);
        assert_eq!(pick(&header.to_ascii_uppercase()), picked);
        assert_eq!(pick(&format!("de;q=0,{header},en;q=0.000")), picked);
        if let Route::Rule(place) = picked {
            assert!(header.to_ascii_lowercase().contains(tags[place]));
            matched += 1;
        }
    }
    assert!(matched > 0);
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

fn assert_is_bad_cursor(error: Error) {
    let is_bad = matches!(&error, Error::Refused(it) if it.code == ProblemCode::InvalidCursor);
    assert!(is_bad, "{error}");
}
