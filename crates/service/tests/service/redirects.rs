//! The cache in front of the store: quick, and never stale about this instance's own writes.

use std::time::Duration;

use futures::future::join_all;
use model::ProblemCode;
use serde_json::json;
use service::{Gone, Member, Service};
use store::{Row, Store, Table, Write};
use testkit::{Fault, Faulty, Gate, Kind, TempStore};

use crate::world::{Answer, NEW, OLD, Roles, World, answer, draft, go, patch, visit};

const LIFETIME: u64 = 30;

async fn with_menu() -> (World, Member) {
    let (world, ann) = World::with_ann().await;
    world.alias(&ann, "menu").await.unwrap();
    (world, ann)
}

fn cached(world: &World, path: &str) -> Option<Answer> {
    let now = world.clock.now();
    world.service.redirects.resolve_cached(path, now).map(|entry| answer(&entry, now))
}

/// Deletes the link or sends it to `NEW`, and returns what a visitor must get from then on.
async fn change(service: &Service, caller: &Member, code: &str, deletes: bool) -> Answer {
    if deletes {
        service.link_updater.delete(caller.as_editor(), code).await.unwrap();
        return Answer::Gone(Gone::Deleted);
    }
    service
        .link_updater
        .edit(caller.as_editor(), code, patch(json!({ "long_url": NEW })))
        .await
        .unwrap();
    go(NEW)
}

/// An instance whose nearest copy holds only what [`replicate`] gives it.
async fn with_replica(world: &World) -> (Service, TempStore) {
    let replica = TempStore::sqlite().await;
    let engine = Faulty::with_replica(world.temp.engine.clone(), replica.engine.clone());
    (world.instance_on(Store::new(engine), world.random()), replica)
}

async fn replicate(rows: Vec<Row>, replica: &TempStore) {
    let writes = rows.into_iter().map(|row| Write::put(Table::Urls, row.key, row.cells));
    replica.store.write_all(writes.collect()).await.unwrap();
}

#[tokio::test]
async fn a_hit_makes_no_store_call_and_does_not_extend_the_entry() {
    let (world, _) = with_menu().await;
    world.visit("menu").await;
    world.take_calls().await;
    for _ in 0..2 {
        world.wait(LIFETIME / 3);
        assert_eq!(world.visit("menu").await, go(OLD));
    }
    assert!(world.take_calls().await.is_empty());
    world.wait(LIFETIME / 3);
    assert_eq!(cached(&world, "menu"), None);
}

#[tokio::test]
async fn a_hot_entry_is_refreshed_in_the_background_before_it_ends() {
    let (world, ann) = with_menu().await;
    world.visit("menu").await;
    change(&world.instance(), &ann, "menu", false).await;
    world.wait(LIFETIME - 1);
    assert_eq!(cached(&world, "menu"), Some(go(OLD)));
    for _ in 0..2000 {
        if cached(&world, "menu") == Some(go(NEW)) {
            break;
        }
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
    world.wait(2);
    assert_eq!(cached(&world, "menu"), Some(go(NEW)));
}

#[tokio::test]
async fn expiry_is_checked_on_a_cached_entry() {
    let (world, ann) = World::with_ann().await;
    let fields = json!({ "alias": "menu", "expires_at": "2027-01-05T10:00:05Z" });
    world.create(&ann, fields).await.unwrap();
    assert_eq!(world.visit("menu").await, go(OLD));
    world.wait(5);
    assert_eq!(cached(&world, "menu"), Some(Answer::Gone(Gone::Expired)));
}

#[tokio::test]
async fn concurrent_misses_share_one_read() {
    let (world, _) = with_menu().await;
    world.take_calls().await;
    let answers = join_all((0..20).map(|_| world.visit("menu"))).await;
    assert!(answers.iter().all(|answer| *answer == go(OLD)));
    assert_eq!(world.take_calls().await.len(), 1);
}

#[tokio::test]
async fn a_miss_is_remembered_for_a_second() {
    let (world, _) = World::with_ann().await;
    assert_eq!(world.visit("menu").await, Answer::Unknown);
    assert_eq!(cached(&world, "menu"), Some(Answer::Unknown));
    world.wait(1);
    assert_eq!(cached(&world, "menu"), None);
}

#[tokio::test]
async fn a_create_clears_the_remembered_misses_of_all_its_spellings() {
    let (world, ann) = World::with_ann().await;
    let spellings = ["menu", "MENU", "menu)"];
    for spelling in spellings {
        assert_eq!(world.visit(spelling).await, Answer::Unknown);
    }
    world.alias(&ann, "Menu").await.unwrap();
    for spelling in spellings {
        assert_eq!(world.visit(spelling).await, go(OLD), "{spelling}");
    }
}

#[tokio::test]
async fn a_path_that_no_code_could_have_is_unknown() {
    let (world, _) = with_menu().await;
    let (long, longer) = ("a".repeat(5000), "menu/".repeat(20_000));
    for path in ["", "/", "...", "%", "%ff", "menu%00", "%256Denu", &long, &longer] {
        let entry = world.service.redirects.resolve(path).await.unwrap();
        assert_eq!(answer(&entry, world.clock.now()), Answer::Unknown, "{path:.20}");
    }
}

async fn assert_never_stale(alias: &str, spellings: &[&str]) {
    let (world, ann) = World::with_ann().await;
    world.alias(&ann, alias).await.unwrap();
    for spelling in spellings {
        assert_eq!(world.visit(spelling).await, go(OLD), "{spelling}");
    }
    for deletes in [false, true] {
        let expected = change(&world.service, &ann, alias, deletes).await;
        for spelling in spellings {
            assert_eq!(world.visit(spelling).await, expected, "{spelling}");
        }
    }
}

#[tokio::test]
async fn no_spelling_is_stale_after_an_edit_or_a_delete() {
    assert_never_stale("Café", &["Café", "CAFÉ", "cafe\u{301}", "café/", "café).", "ｃafé"]).await;
    assert_never_stale("menu/lunch", &["menu/lunch", "MENU/Lunch/", "menu/lunch!"]).await;
}

#[tokio::test]
async fn a_spelling_with_a_full_width_slash_is_not_stale_either() {
    assert_never_stale("menu/lunch", &["menu\u{ff0f}lunch"]).await;
}

#[tokio::test]
async fn a_load_in_flight_cannot_bring_back_the_old_answer() {
    for (deletes, is_overtaken) in [(false, false), (false, true), (true, false), (true, true)] {
        let (world, ann) = with_menu().await;
        let gate = Gate::new();
        world.once(Kind::Get, Table::Urls, Fault::HoldReply(gate.clone()));
        let meanwhile = async {
            gate.reached().await;
            let expected = change(&world.service, &ann, "menu", deletes).await;
            if is_overtaken {
                assert_eq!(world.visit("MENU").await, expected);
            }
            gate.open();
            expected
        };
        let (_, expected) = tokio::join!(world.visit("MENU"), meanwhile);
        assert_eq!(world.visit("MENU").await, expected);
    }
}

#[tokio::test]
async fn an_edit_that_another_instance_has_already_made_still_ends_the_old_answer() {
    let (world, ann) = with_menu().await;
    world.visit("menu").await;
    change(&world.instance(), &ann, "menu", false).await;
    let expected = change(&world.service, &ann, "menu", false).await;
    assert_eq!(world.visit("menu").await, expected);
}

#[tokio::test]
async fn a_lagging_replica_cannot_undo_this_instances_edit_or_delete() {
    let (world, ann) = with_menu().await;
    let (near, replica) = with_replica(&world).await;
    replicate(world.rows(Table::Urls).await, &replica).await;
    assert_eq!(visit(&near, "menu").await, go(OLD));
    for deletes in [false, true] {
        let expected = change(&near, &ann, "menu", deletes).await;
        for spelling in ["menu", "MENU."] {
            assert_eq!(visit(&near, spelling).await, expected, "{spelling}");
            world.wait(LIFETIME);
        }
    }
}

#[tokio::test]
async fn a_link_missing_from_the_replica_resolves_through_the_primary_and_never_goes_back() {
    let (world, ann) = with_menu().await;
    let (near, replica) = with_replica(&world).await;
    let first_version = world.rows(Table::Urls).await;
    change(&world.service, &ann, "menu", false).await;
    assert_eq!(visit(&near, "menu").await, go(NEW));
    assert_eq!(visit(&near, "nothing").await, Answer::Unknown);

    replicate(first_version, &replica).await;
    world.wait(LIFETIME);
    assert_eq!(visit(&near, "menu").await, go(NEW));
}

#[tokio::test]
async fn while_the_store_is_down_cached_links_go_on_and_no_other_is_called_unknown() {
    let (world, ann) = with_menu().await;
    world.alias(&ann, "cold").await.unwrap();
    world.visit("menu").await;
    world.fail(Kind::Get, Table::Urls);
    let problem =
        model::Problem::from(world.service.redirects.resolve("cold").await.err().unwrap());
    assert_eq!(problem.code, ProblemCode::Unavailable);
    assert!(problem.retry_after.is_some());
    assert_eq!(world.visit("menu").await, go(OLD));

    world.heal();
    assert_eq!(world.visit("cold").await, go(OLD));
    world.fail(Kind::Get, Table::Urls);
    world.wait(LIFETIME);
    assert!(world.service.redirects.resolve("menu").await.is_err());
}

#[tokio::test]
async fn another_instance_follows_within_the_lifetime() {
    let (world, ann) = World::with_ann().await;
    let other = world.instance();
    assert_eq!(world.visit("menu").await, Answer::Unknown);
    other.link_creator.create(ann.as_editor(), draft(json!({ "alias": "menu" }))).await.unwrap();
    world.wait(1);
    assert_eq!(world.visit("menu").await, go(OLD));
    for deletes in [false, true] {
        let expected = change(&other, &ann, "menu", deletes).await;
        world.wait(LIFETIME);
        assert_eq!(world.visit("menu").await, expected);
    }
}
