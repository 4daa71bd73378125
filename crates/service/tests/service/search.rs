//! Finding a link by its short URL, and without its accents.

use model::Domain;
use serde_json::json;
use service::Member;
use store::Table;

use crate::world::{Roles, World, as_operator};

async fn check(world: &World, caller: &Member, cases: &[(&[&str], &[&str])]) {
    for (searches, found) in cases {
        for q in *searches {
            let links = world.list(caller, json!({ "q": q })).await;
            let names: Vec<_> = links.iter().map(|link| link.name()).collect();
            assert_eq!(names, *found, "{q}");
        }
    }
}

#[tokio::test]
async fn a_link_is_found_by_each_of_its_short_urls_on_that_domain() {
    let (world, ann) = World::with_ann().await;
    let domain = Domain { host: "go.example.org".into(), ..Domain::default() };
    world.service.domains.save(as_operator().as_admin(), domain).await.unwrap();
    for fields in [
        json!({ "alias": "menu", "title": "Lunch" }),
        json!({ "alias": "menu", "domain": "go.example.org" }),
        json!({ "alias": "old-menu" }),
        json!({ "alias": "food", "long_url": "https://example.com/menu" }),
        json!({ "alias": "菜單/春" }),
        json!({ "alias": "first" }),
    ] {
        world.create(&ann, fields).await.unwrap();
    }
    world.service.link_updater.add_code(ann.as_editor(), "first", "second", None).await.unwrap();
    let pasted = [
        "https://s.example.net/menu",
        "s.example.net/menu",
        " HTTP://S.example.net/MENU/ ",
        "https://s.example.net/menu?qr",
        "s.example.net/me",
        "/menu lunch",
    ];
    let cases: [(&[&str], &[&str]); 7] = [
        (&pasted, &["menu"]),
        (&["https://go.example.org/menu"], &["menu@go.example.org"]),
        (&["/menu"], &["food", "menu@go.example.org", "menu"]),
        (&["https://example.com/menu"], &["food"]),
        (&["https://s.example.net/%E8%8F%9C%E5%96%AE/%E6%98%A5", "/菜單/春"], &["菜單/春"]),
        (&["s.example.net/second", "/first"], &["first"]),
        (&["other.example/menu", "go.example.org/food", "/lunch", "/menu dinner"], &[]),
    ];
    check(&world, &ann, &cases).await;
}

#[tokio::test]
async fn accents_do_not_matter_but_marks_that_make_another_letter_do() {
    let (world, ann) = World::with_ann().await;
    for fields in [
        json!({ "alias": "a", "title": "Zürich" }),
        json!({ "alias": "b", "title": "Zurich" }),
        json!({ "alias": "Café", "tags": ["Łódź", "Ταξίδι"] }),
        json!({ "alias": "d", "long_url": "https://bücher.example.org/København/Việt" }),
        json!({ "alias": "e", "title": "ガス 각" }),
    ] {
        world.create(&ann, fields).await.unwrap();
    }
    let cases: [(&[&str], &[&str]); 5] = [
        (&["zurich", "ZÜRICH", "zu\u{308}rich"], &["b", "a"]),
        (&["cafe", "s.example.net/cafe", "lodz", "ταξιδι"], &["Café"]),
        (&["bucher", "kobenhavn", "viet"], &["d"]),
        (&["ガス", "각"], &["e"]),
        (&["カス", "가"], &[]),
    ];
    check(&world, &ann, &cases).await;

    // The index is as earlier releases wrote it, so their links are found with no rewrite.
    let rows = world.raw.scan(Table::UserUrls, store::KeyRange::all(), 10).await.unwrap();
    assert!(rows.iter().any(|row| row.bytes("folded") == "zürich".as_bytes()));
}
