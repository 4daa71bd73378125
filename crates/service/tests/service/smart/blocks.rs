//! The blocklist, and an admin's block of one link.

use model::ProblemCode;
use serde_json::json;
use service::Gone;

use super::settle;
use crate::world::{Answer, NEW, OLD, Roles, World, as_operator, draft, go, refusal, visit};

const BLOCKED: Answer = Answer::Gone(Gone::Blocked);
const EVIL: &str = "https://www.evil.example/login";

#[tokio::test]
async fn a_listed_host_is_refused_in_every_spelling_and_with_its_subdomains() {
    let (world, ann) = World::with_ann().await;
    let list = "Evil.Example\nbücher.example\n203.0.113.9";
    world.service.blocklist.add(as_operator().as_admin(), list).await.unwrap();
    for url in [
        "evil.example",
        "http://a.b.EVIL.example.:8080/x",
        "https://evil\u{3002}example",
        "https://%65vil.example",
        "https://xn--bcher-kva.example",
        "http://3405803785/",
        "http://[::ffff:203.0.113.9]/",
    ] {
        let problem = refusal(world.create(&ann, json!({ "long_url": url })).await);
        assert_eq!(problem.code, ProblemCode::BlockedUrl, "{url}");
    }
    for url in ["notevil.example", "evil.example.com", "example.com/evil.example"] {
        world.create(&ann, json!({ "long_url": url })).await.unwrap();
    }
}

#[tokio::test]
async fn listing_a_host_stops_cached_links_that_can_lead_there_until_it_is_unlisted() {
    let (world, ann) = World::with_ann().await;
    let (admin, other) = (as_operator(), world.instance());
    let links = [
        json!({ "alias": "plain", "long_url": EVIL }),
        json!({ "alias": "fallback", "fallback_url": EVIL }),
        json!({ "alias": "rule", "rules": [{ "long_url": EVIL, "os": ["ios"] }] }),
        json!({ "alias": "variant", "variants": [{ "long_url": EVIL, "weight": 1 }] }),
        json!({ "alias": "innocent" }),
    ];
    for fields in links {
        world.create(&ann, fields).await.unwrap();
    }
    assert_eq!([world.visit("plain").await, visit(&other, "plain").await], [go(EVIL), go(EVIL)]);

    world.service.blocklist.add(admin.as_admin(), "evil.example").await.unwrap();
    other.policies.refresh().await.unwrap();
    for code in ["plain", "fallback", "rule", "variant"] {
        assert_eq!([world.visit(code).await, visit(&other, code).await], [BLOCKED, BLOCKED]);
        let reason = world.service.link_finder.get(&ann, code).await.unwrap().blocked.unwrap();
        assert!(reason.contains("evil.example"), "{reason}");
    }
    assert_eq!(visit(&world.instance(), "plain").await, BLOCKED);
    assert_eq!(world.visit("innocent").await, go(OLD));
    let edit = world.edit(&ann, "innocent", json!({ "long_url": EVIL })).await;
    assert_eq!(refusal(edit).code, ProblemCode::BlockedUrl);

    world.service.blocklist.remove(admin.as_admin(), "EVIL.example").await.unwrap();
    assert_eq!(world.visit("plain").await, go(EVIL));
}

#[tokio::test]
async fn a_hosts_file_is_loaded_and_its_bad_lines_are_named() {
    let (world, _) = World::with_ann().await;
    let (admin, service) = (as_operator(), &world.service);
    let file = "\u{FEFF}# A list\r\n127.0.0.1 localhost localhost.localdomain\r\n::1 ip6-localhost\n\
                0.0.0.0 0.0.0.0\n0.0.0.0\tb.example  a.example # two\n\ncom\n*.c.example\n<html>\n\
                A.example.";
    let loaded = service.blocklist.add(admin.as_admin(), file).await.unwrap();
    let lines: Vec<_> = loaded.refused.iter().map(|(line, _)| *line).collect();
    assert_eq!((loaded.added, lines), (3, vec![7, 9]));
    assert_eq!(service.blocklist.add(admin.as_admin(), file).await.unwrap().added, 0);
    let (page, total) =
        service.blocklist.list(admin.as_admin(), Some("a.example"), 1).await.unwrap();
    assert_eq!((page, total), (vec!["b.example".to_owned()], 3));
}

#[tokio::test]
async fn an_admin_who_finds_or_blocks_a_link_is_not_shown_its_note() {
    let (world, ann) = World::with_ann().await;
    let (service, admin) = (&world.service, as_operator());
    let made = world.create(&ann, json!({ "alias": "menu", "note": "Mine" })).await.unwrap();
    for q in ["", "menu", made.short_url.as_str()] {
        let (found, _) = service.link_moderation.search(admin.as_admin(), q, None).await.unwrap();
        assert_eq!(found.iter().map(|(link, _)| &link.note).collect::<Vec<_>>(), [&None], "{q}");
    }
    for reason in [Some("Spam"), None] {
        assert_eq!(
            service.link_moderation.block(admin.as_admin(), "menu", reason).await.unwrap().note,
            None
        );
    }
    assert_eq!(world.list(&ann, json!({})).await[0].note.as_deref(), Some("Mine"));
}

#[tokio::test]
async fn a_block_outlasts_every_edit_and_covers_new_codes() {
    let (world, ann) = World::with_ann().await;
    let admin = as_operator();
    world.alias(&ann, "menu").await.unwrap();
    assert_eq!(world.visit("menu").await, go(OLD));
    world.service.link_moderation.block(admin.as_admin(), "MENU", Some("Phishing")).await.unwrap();
    for edit in [
        json!({ "is_active": false }),
        json!({ "is_active": true, "long_url": NEW }),
        json!({ "alias": "carte" }),
        json!({ "starts_at": "2030-01-01T00:00:00Z", "fallback_url": OLD }),
        json!({ "starts_at": null, "fallback_url": null }),
    ] {
        let link = world.edit(&ann, "menu", edit).await.unwrap();
        assert_eq!(link.blocked.as_deref(), Some("Phishing"));
        for code in ["menu", "menu+", link.short_code.as_str()] {
            assert_eq!(world.visit(code).await, BLOCKED, "{code}");
        }
    }
    let again = draft(json!({ "long_url": NEW, "reuse": true }));
    assert!(!world.service.link_creator.create(ann.as_editor(), again).await.unwrap().is_reused);
    assert_eq!(refusal(ann.actor().admin()).code, ProblemCode::Forbidden);

    world.service.link_moderation.block(admin.as_admin(), "carte", None).await.unwrap();
    assert_eq!([world.visit("menu").await, world.visit("carte").await], [go(NEW), go(NEW)]);
}

#[tokio::test]
async fn no_code_of_a_blocked_link_can_be_freed_by_removing_it_or_deleting_the_link() {
    let (world, ann) = World::with_ann().await;
    let service = &world.service;
    world.alias(&ann, "clean").await.unwrap();
    world.alias(&ann, "first").await.unwrap();
    for alias in ["second", "removed"] {
        service.link_updater.add_code(ann.as_editor(), "first", alias, None).await.unwrap();
    }
    service
        .link_moderation
        .block(as_operator().as_admin(), "first", Some("Phishing"))
        .await
        .unwrap();
    service.link_updater.remove_code(ann.as_editor(), "first", "removed").await.unwrap();
    assert_eq!(refusal(world.alias(&ann, "removed").await).code, ProblemCode::AliasTaken);
    service.link_updater.delete(ann.as_editor(), "first").await.unwrap();
    settle(&world).await;

    for code in ["first", "Second", "removed"] {
        let renamed = world.edit(&ann, "clean", json!({ "alias": code })).await;
        for attempt in [world.alias(&ann, code).await, renamed] {
            assert!(refusal(attempt).detail.contains("blocked"), "{code}");
        }
        assert!(matches!(world.visit(code).await, Answer::Gone(_)));
    }
}

#[tokio::test]
async fn a_code_that_extends_a_blocked_one_cannot_catch_its_visitors() {
    let (world, ann) = World::with_ann().await;
    world.create(&ann, json!({ "alias": "fw/a", "forward_path": true })).await.unwrap();
    world
        .service
        .link_moderation
        .block(as_operator().as_admin(), "fw/a", Some("Phishing"))
        .await
        .unwrap();
    for alias in ["fw/a/login", "FW/A/b/c", "fw/a."] {
        let problem = refusal(world.alias(&ann, alias).await);
        assert!(problem.detail.contains("blocked"), "{alias}: {problem}");
    }
    world.alias(&ann, "fw/ab").await.unwrap();
}
