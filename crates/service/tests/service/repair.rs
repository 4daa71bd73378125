//! Indexes come to agree with `urls`, whatever fails on the way.

use serde_json::json;
use store::{Table, Write};
use testkit::{Fault, Gate, Kind};

use crate::world::{NEW, OLD, Roles, SETTLED, World, go, operator};

/// How many links there are, and the faults that a check reports, in alphabetical order.
async fn check(world: &World, repair: bool) -> (u64, Vec<&'static str>) {
    let mut faults = Vec::new();
    let links = world
        .service
        .indexes
        .check(operator(), repair, &mut |found| faults.push(found.fault))
        .await;
    faults.sort_unstable();
    (links.unwrap(), faults)
}

#[tokio::test]
async fn a_failed_index_write_is_retried_at_once() {
    let (world, ann) = World::with_ann().await;
    world.once(Kind::Write, Table::UserUrls, Fault::Fail);
    world.alias(&ann, "menu").await.unwrap();
    assert_eq!(world.codes(&ann, json!({})).await, ["menu"]);
    assert!(world.rows(Table::PendingWrites).await.is_empty());
}

#[tokio::test]
async fn another_instance_fixes_the_index_after_an_outage_without_scanning_urls() {
    let (world, ann) = World::with_ann().await;
    for alias in ["deleted", "edited"] {
        world.alias(&ann, alias).await.unwrap();
    }
    world.fail(Kind::Write, Table::UserUrls);
    world.alias(&ann, "created").await.unwrap();
    world.edit(&ann, "edited", json!({ "long_url": NEW })).await.unwrap();
    world.service.link_updater.delete(ann.as_editor(), "deleted").await.unwrap();
    world.heal();
    assert_eq!(world.visit("created").await, go(OLD));
    assert_eq!(world.codes(&ann, json!({})).await, ["edited", "deleted"]);

    world.take_calls().await;
    for wait in [10, SETTLED] {
        world.wait(wait);
        world.instance().indexes.reconcile().await.unwrap();
        let links = world.list(&ann, json!({})).await;
        let links: Vec<_> =
            links.iter().map(|link| (link.short_code.as_str(), link.long_url.as_str())).collect();
        assert_eq!(links, [("created", OLD), ("edited", NEW)]);
    }
    let calls = world.take_calls().await;
    assert!(!calls.iter().any(|call| call.kind == Kind::Scan && call.table == Table::Urls));
    assert!(world.rows(Table::PendingWrites).await.is_empty());
    assert_eq!(world.rows(Table::UserUrls).await.len(), 2);
    assert_eq!(world.charged(&ann).await, 3);
    assert_eq!(check(&world, false).await, (2, Vec::new()));
}

#[tokio::test]
async fn a_late_index_write_cannot_undo_a_newer_edit_or_a_delete() {
    for deletes in [false, true] {
        let (world, ann) = World::with_ann().await;
        world.alias(&ann, "menu").await.unwrap();
        let gate = Gate::new();
        world.once(Kind::Write, Table::UserUrls, Fault::HoldRequest(gate.clone()));
        let overtake = async {
            gate.reached().await;
            if deletes {
                world.service.link_updater.delete(ann.as_editor(), "menu").await.unwrap();
            } else {
                world.edit(&ann, "menu", json!({ "title": null, "long_url": NEW })).await.unwrap();
            }
            gate.open();
        };
        let (late, ()) =
            tokio::join!(world.edit(&ann, "menu", json!({ "title": "Late" })), overtake);
        late.unwrap();

        let listed = world.list(&ann, json!({})).await;
        let listed: Vec<_> =
            listed.iter().map(|link| (link.title.as_deref(), link.long_url.as_str())).collect();
        assert_eq!(listed, if deletes { Vec::new() } else { vec![(None, NEW)] });
    }
}

#[tokio::test]
async fn a_deleted_link_leaves_only_its_reservation_in_the_end() {
    let (world, ann) = World::with_ann().await;
    world.alias(&ann, "menu").await.unwrap();
    world.edit(&ann, "menu", json!({ "long_url": NEW })).await.unwrap();
    world.service.link_updater.delete(ann.as_editor(), "menu").await.unwrap();
    world.reconcile_settled().await;
    for table in [
        Table::PendingWrites,
        Table::UserUrls,
        Table::LinkIds,
        Table::Destinations,
        Table::LinkHistory,
    ] {
        assert!(world.rows(table).await.is_empty(), "{table:?}");
    }
    assert_eq!(world.rows(Table::Urls).await.len(), 1);
}

#[tokio::test]
async fn cleaning_up_after_a_delete_spares_the_link_that_took_its_code() {
    let (world, ann) = World::with_ann().await;
    world.alias(&ann, "menu").await.unwrap();
    world.fail(Kind::Write, Table::UserUrls);
    world.service.link_updater.delete(ann.as_editor(), "menu").await.unwrap();
    world.heal();
    world.create(&ann, json!({ "alias": "menu", "long_url": NEW })).await.unwrap();
    world.reconcile_settled().await;
    assert!(!world.stores(OLD).await);
    assert_eq!(world.codes(&ann, json!({})).await, ["menu"]);
    assert_eq!(check(&world, false).await, (1, Vec::new()));
}

#[tokio::test]
async fn a_check_finds_missing_stale_and_stray_rows_and_fixes_them_only_if_asked() {
    let (world, ann) = World::with_ann().await;
    for alias in ["sound", "missing", "stale", "stray"] {
        world.alias(&ann, alias).await.unwrap();
    }
    let index = world.rows(Table::UserUrls).await;
    let row = |code: &str| index.iter().find(|row| row.key.ends_with(code)).unwrap().clone();
    world.edit(&ann, "stale", json!({ "long_url": NEW })).await.unwrap();
    for damage in [
        Write::delete(Table::UserUrls, row("#missing").key),
        Write::delete(Table::UserUrls, row("#stale").key),
        Write::put(Table::UserUrls, row("#stale").key, row("#stale").cells),
        Write::delete(Table::Urls, "stray"),
    ] {
        world.raw.write(damage).await.unwrap();
    }

    let damaged = world.all_rows().await;
    let faults = vec!["is missing", "is out of date", "lists a link that does not exist"];
    assert_eq!(check(&world, false).await, (3, faults.clone()));
    assert_eq!(world.all_rows().await, damaged);
    assert_eq!(check(&world, true).await, (3, faults));
    assert_eq!(check(&world, false).await, (3, Vec::new()));
    assert_eq!(world.codes(&ann, json!({})).await, ["stale", "missing", "sound"]);
    assert_eq!(world.codes(&ann, json!({ "q": NEW })).await, ["stale"]);
}
