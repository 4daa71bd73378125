//! An import puts off its links' lookups, and they are written however it ends.

use futures::{StreamExt, stream::BoxStream};
use model::transfer::{ImportEvent, ImportOptions};
use serde_json::json;
use service::Result;
use store::Table;
use testkit::Kind;

use super::{Home, numbered, on_disk};
use crate::world::{NEW, Roles, SETTLED, World, draft, operator};

const LOOKUPS: [Table; 2] = [Table::LinkIds, Table::Destinations];

#[tokio::test]
async fn lookups_are_written_in_the_order_of_their_keys_and_then_serve_a_reuse() {
    let home = Home::unlimited().await;
    home.import(numbered(2500)).await.refuses(&[]);
    let calls = home.world.temp.faults.take_calls();
    for table in LOOKUPS {
        let writes = calls.iter().filter(|call| (call.kind, call.table) == (Kind::Write, table));
        let keys: Vec<_> = writes.flat_map(|call| &call.keys).collect();
        assert_eq!((keys.len(), keys.is_sorted()), (2500, true), "{table:?}");
    }
    assert_eq!(counts(&home.world).await, [2500, 2500, 0]);

    let again = draft(json!({ "long_url": "https://example.com/7", "reuse": true }));
    let reused = home.world.service.link_creator.create(home.ann.as_editor(), again).await.unwrap();
    assert_eq!(reused.link.short_code, "c7");
}

#[tokio::test]
async fn an_import_that_is_stopped_writes_the_lookups_of_what_it_stored() {
    let home = Home::unlimited().await;
    drop(after_one_batch(&home).await);
    assert_eq!(counts(&home.world).await, [1000, 1000, 0]);
}

#[tokio::test]
async fn a_long_import_does_not_keep_them_to_its_end() {
    let home = Home::unlimited().await;
    let mut events = after_one_batch(&home).await;
    home.world.wait(30);
    events.next().await.unwrap().unwrap();
    assert_eq!(counts(&home.world).await, [2000, 2000, 0]);
}

#[tokio::test]
async fn the_reconciler_writes_those_of_an_import_that_died_and_check_waits_for_it() {
    let home = Home::unlimited().await;
    let world = &home.world;
    let _never_asked_again = after_one_batch(&home).await;
    world.wait(59);
    world.instance().indexes.reconcile().await.unwrap();
    assert_eq!(counts(world).await[..2], [0, 0]);
    let links =
        world.service.indexes.check(operator(), false, &mut |fault| panic!("{fault}")).await;
    assert_eq!(links.unwrap(), 1000);

    world.wait(1);
    world.instance().indexes.reconcile().await.unwrap();
    assert_eq!(counts(world).await, [1000, 1000, 0]);
}

#[tokio::test]
async fn a_link_deleted_or_edited_meanwhile_leaves_no_old_lookup_however_late_the_import_goes_on() {
    for stall in [0, SETTLED] {
        let home = Home::unlimited().await;
        let (world, events) = (&home.world, after_one_batch(&home).await);
        world.service.link_updater.delete(home.ann.as_editor(), "c7").await.unwrap();
        world.edit(&home.ann, "c8", json!({ "long_url": NEW })).await.unwrap();
        world.service.finish_writes().await;
        world.wait(stall);
        world.service.indexes.reconcile().await.unwrap();

        drop(events);
        world.reconcile_settled().await;
        assert_eq!(counts(world).await, [999, 999, 0], "after a stall of {stall} s");
    }
}

/// An import of three batches, which waits to be asked for its second.
async fn after_one_batch(home: &Home) -> BoxStream<'static, Result<ImportEvent>> {
    let import = home.world.service.importer.import_file(
        home.ann.as_editor(),
        on_disk(numbered(2500)),
        ImportOptions::default(),
    );
    let mut events = import.await.unwrap();
    while !matches!(events.next().await.unwrap().unwrap(), ImportEvent::Progress(_)) {}
    home.world.service.finish_writes().await;
    events
}

/// The rows of each table of lookups, and of `pending_writes`.
async fn counts(world: &World) -> Vec<usize> {
    world.service.finish_writes().await;
    let mut counts = Vec::new();
    for table in LOOKUPS.into_iter().chain([Table::PendingWrites]) {
        counts.push(world.rows(table).await.len());
    }
    counts
}
