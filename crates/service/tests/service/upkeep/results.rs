//! The whole result of a list: its total, its pages, and one action on all of it.

use std::collections::HashSet;

use model::{BulkAction, BulkEdit, Link, LinkCount, LinkQuery, ProblemCode};
use serde_json::{Value, json};
use service::Member;
use store::Table;
use testkit::{Fault, Gate, Kind};

use super::{DAY, act, assert_indexes_agree, counts, get, report_of, undo};
use crate::{
    people::{BOB, with_admin},
    world::{OLD, Roles, World, draft, go, query, refusal},
};

/// `a` to `g`, oldest first, of which `a` to `c` are tagged. `b` and `e` were last clicked on
/// 5 January, `a` on the 6th and `d` on the 7th. Bob has `his`.
async fn clicked() -> (World, Member) {
    let (world, ann) = World::with_ann().await;
    for alias in ["a", "b", "c", "d", "e", "f", "g"] {
        let tags = Vec::from_iter((alias < "d").then_some("press"));
        world.create(&ann, json!({ "alias": alias, "tags": tags })).await.unwrap();
    }
    let bob = world.user(BOB).await;
    world.create(&bob, json!({ "alias": "his", "tags": ["press"] })).await.unwrap();
    let days: [&[(&str, usize)]; 3] = [&[("b", 5), ("e", 2), ("his", 9)], &[("a", 2)], &[("d", 1)]];
    for clicks in days {
        world.click(clicks).await;
        world.wait(DAY);
    }
    (world, ann)
}

#[tokio::test]
async fn each_filter_gives_its_links_and_their_total_on_all_pages() {
    let (world, ann) = clicked().await;
    for (mut filter, codes, clicks) in [
        (json!({}), "gfedcba", 10),
        (json!({ "tag": "press" }), "cba", 7),
        (json!({ "q": "nowhere" }), "", 0),
        (json!({ "unused_since": "2027-01-05" }), "gfc", 0),
        (json!({ "unused_since": "2027-01-06" }), "gfecb", 7),
        (json!({ "unused_since": "2027-01-06T12:00:00+01:00", "tag": "press" }), "cba", 7),
        (json!({ "codes": "a, D,a,his,none" }), "da", 3),
        (json!({ "codes": "a,d", "tag": "press" }), "a", 2),
        (json!({ "codes": "his" }), "", 0),
        (json!({ "codes": "" }), "", 0),
    ] {
        filter["limit"] = json!(2);
        assert_eq!(world.codes(&ann, filter.clone()).await.concat(), codes, "{filter}");
        let total = world.service.link_finder.total(&ann, &query(filter.clone())).await.unwrap();
        assert_eq!(total, LinkCount { count: codes.len() as u64, clicks }, "{filter}");
    }
}

#[tokio::test]
async fn a_bad_filter_is_refused_by_the_name_of_its_field() {
    let (world, ann) = World::with_ann().await;
    let too_many = "a,".repeat(200);
    for (field, value) in
        [("unused_since", "May"), ("unused_since", "2027-01-06T10:00"), ("codes", &*too_many)]
    {
        let total = world.service.link_finder.total(&ann, &query(json!({ field: value }))).await;
        assert_eq!(refusal(total).field.as_deref(), Some(field));
    }
}

#[tokio::test]
async fn paging_back_gives_the_pages_that_paging_forward_gave_in_every_order() {
    let (world, ann) = clicked().await;
    type Comparison = fn(&Link, &Link) -> bool;
    let orders: [(&str, Comparison); 4] = [
        ("newest", |a, b| a.short_code > b.short_code),
        ("clicks", |a, b| a.click_count >= b.click_count),
        ("least_clicked", |a, b| a.click_count <= b.click_count),
        ("last_clicked", |a, b| a.last_clicked_at >= b.last_clicked_at),
    ];
    for (order, is_in_order) in orders {
        let first = query(json!({ "order": order, "limit": 2 }));
        let page_at = async |cursor: Option<String>| {
            let query = LinkQuery { cursor, ..first.clone() };
            world.service.link_finder.list(&ann, &query).await.unwrap()
        };
        let mut pages = vec![page_at(None).await];
        for at in 0..3 {
            let next = page_at(pages[at].next_cursor.clone()).await;
            pages.push(next);
        }
        assert_eq!((&pages[0].previous_cursor, &pages[3].next_cursor), (&None, &None), "{order}");
        let links: Vec<_> = pages.iter().flat_map(|page| &page.links).collect();
        let distinct: HashSet<_> = links.iter().map(|link| link.id).collect();
        assert_eq!((links.len(), distinct.len()), (7, 7), "{order}");
        assert!(links.windows(2).all(|pair| is_in_order(pair[0], pair[1])), "{order}");

        for pair in pages.windows(2).rev() {
            assert_eq!(page_at(pair[1].previous_cursor.clone()).await, pair[0], "{order}");
        }
    }
}

#[tokio::test]
async fn the_order_by_clicks_goes_past_a_thousand_links() {
    let (world, admin) = with_admin().await;
    for _ in 0..2 {
        let drafts = vec![draft(json!({})); 505];
        world.service.link_creator.create_many(admin.as_editor(), drafts, None).await.unwrap();
    }
    let codes = world.codes(&admin, json!({ "order": "clicks", "limit": 200 })).await;
    assert_eq!(codes.into_iter().collect::<HashSet<_>>().len(), 1010);
}

#[tokio::test]
async fn each_action_changes_the_whole_result_and_can_be_undone() {
    use BulkAction::{Archive, Expire, Pause, Restore, Resume, Tag, Trash, Unarchive, Untag};
    let end = "2028-01-01T00:00:00Z";
    let cases = [
        (None, Tag, "all", "tags", json!(["press", "news"])),
        (None, Untag, "all", "tags", json!([])),
        (None, Pause, "active", "is_active", json!(false)),
        (Some(Pause), Resume, "paused", "is_active", json!(true)),
        (None, Expire, "all", "expires_at", json!(end)),
        (None, Archive, "unarchived", "is_archived", json!(true)),
        (Some(Archive), Unarchive, "archived", "is_archived", json!(false)),
        (None, Trash, "all", "trashed_at", json!("2027-01-08T10:00:00Z")),
        (Some(Trash), Restore, "trashed", "trashed_at", Value::Null),
    ];
    for (first, action, state, field, value) in cases {
        let (world, ann) = clicked().await;
        let mut before = Vec::new();
        for code in ["a", "b", "c"] {
            if let Some(first) = first {
                act(&world, &ann, code, first).await;
            }
            before.push(get(&world, &ann, code).await);
        }
        let tag = Some(if action == Untag { "press" } else { "news" }.to_owned());
        let edit = BulkEdit { action, tag, expires_at: Some(end.parse().unwrap()) };
        let filter = query(json!({ "tag": "press", "state": state, "limit": 1 }));
        let started = world.service.bulk_jobs.change_all(ann.as_editor(), filter, edit).await;
        let report = report_of(&world, &ann, started).await;
        assert_eq!(counts(&report), [3, 3, 0], "{action:?}");
        for code in ["a", "b", "c"] {
            assert_eq!(json!(get(&world, &ann, code).await)[field], value, "{action:?}");
        }
        assert_eq!(get(&world, &ann, "d").await.version, 1, "{action:?}");

        assert_eq!(counts(&undo(&world, &ann, &report).await), [3, 3, 0], "{action:?}");
        for link in before {
            let now = get(&world, &ann, &link.short_code).await;
            let (version, updated_at) = (link.version + 2, world.clock.now());
            assert_eq!(now, Link { version, updated_at, ..link }, "{action:?}");
        }
        assert_indexes_agree(&world).await;
    }
}

#[tokio::test]
async fn erasing_a_result_cannot_be_undone_and_never_reaches_another_workspace() {
    for (action, state, expected, left) in [
        (BulkAction::Delete, "all", [1, 1, 0], ["a", ""]),
        (BulkAction::Erase, "trashed", [1, 1, 0], ["", "b"]),
        (BulkAction::Erase, "all", [1, 0, 1], ["a", "b"]),
    ] {
        let (world, ann) = clicked().await;
        act(&world, &ann, "a", BulkAction::Trash).await;
        let filter = query(json!({ "codes": "a,b,his", "state": state }));
        let jobs = &world.service.bulk_jobs;
        let started = jobs.change_all(ann.as_editor(), filter, action.into()).await;
        let report = report_of(&world, &ann, started).await;
        assert_eq!(counts(&report), expected, "{action:?} {state}");
        assert_eq!(undo(&world, &ann, &report).await.changed, 0);
        for (state, codes) in ["trashed", "all"].into_iter().zip(left) {
            let found = world.codes(&ann, json!({ "codes": "a,b", "state": state })).await;
            assert_eq!(found.concat(), codes, "{action:?} {state}");
        }
        assert_eq!(world.visit("his").await, go(OLD));

        let stranger = world.user("cy@example.com").await;
        let undone = jobs.undo(stranger.as_editor(), report.id.unwrap()).await;
        assert_eq!(refusal(undone).code, ProblemCode::NotFound);
    }
}

#[tokio::test]
async fn emptying_the_trash_spares_a_link_that_is_put_there_after_it_began() {
    let (world, ann) = clicked().await;
    act(&world, &ann, "a", BulkAction::Trash).await;
    let (trash, gate) = (json!({ "state": "trashed" }), Gate::new());
    world.once(Kind::Scan, Table::UserUrls, Fault::HoldRequest(gate.clone()));
    let (jobs, erase) = (&world.service.bulk_jobs, BulkAction::Erase.into());
    let started = jobs.change_all(ann.as_editor(), query(trash.clone()), erase).await;
    gate.reached().await;
    world.wait(1);
    act(&world, &ann, "b", BulkAction::Trash).await;
    world.service.finish_writes().await;
    gate.open();
    assert_eq!(report_of(&world, &ann, started).await.changed, 1);
    assert_eq!(world.codes(&ann, trash).await, ["b"]);
}
