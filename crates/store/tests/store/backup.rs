//! Backups and restores, row by row.

use std::{
    io::{self, Cursor},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use store::{
    Cell, FORMAT_VERSION, Fields, Format, KeyRange, Row, Snapshot, Sqlite, Store, Table, Write,
    backup::{self, BACKUP_VERSION, Error, Origin, Verified},
};
use tempfile::TempDir;
use testkit::{Emulator, Fault, Kind, TempStore};
use tokio::{runtime::Handle, task::block_in_place};

use crate::rows::{assert_refused, put};

const COUNTERS: [Table; 5] = [
    Table::ClickBlocks,
    Table::QuarterRollups,
    Table::DayVisitors,
    Table::DayRollups,
    Table::LinkTotals,
];

#[tokio::test]
async fn every_cell_but_the_visitor_keys_goes_to_bigtable_and_back_with_its_version() {
    let Some(emulator) = Emulator::bigtable() else { return };
    let (first, second) = (TempStore::sqlite().await, TempStore::bigtable(&emulator).await);
    let mut writes: Vec<_> = (1..=2001).map(|n| put(&format!("link {n}"), n, "menü")).collect();
    for &table in Table::ALL {
        let cells = vec![Cell::new("empty", 1 << 52, ""), Cell::new("bytes", 3, vec![0, 255])];
        writes.push(Write::put(table, "k".repeat(4096), cells));
    }
    writes.extend(["a", "b", "c"].map(|key| {
        Fields::new().bytes("plan", vec![7_u8; 3 << 20]).put(Table::ShardStates, key, 9)
    }));
    first.store.patient().write_all(writes).await.unwrap();
    let mut wanted = contents(&first.store).await;
    wanted.retain(|(table, _)| *table != Table::VisitorKeys);

    let file = take(&first.store).await;
    assert!(file.len() < 1 << 20, "it is not compressed");
    restore(&file, &second.store).await.unwrap();
    assert!(contents(&second.store).await == wanted);
    assert_ne!(second.format, first.format);
    assert_eq!(second.store.patient().format().await, Ok(first.format));

    let (_folder, third) = without_tables();
    restore(&take(&second.store).await, &third).await.unwrap();
    assert!(contents(&third).await == wanted);
    assert_eq!(third.first_version().await, Ok(Some(FORMAT_VERSION)));
}

#[tokio::test]
async fn every_cut_every_flipped_bit_and_any_addition_is_refused() {
    let file = take(&holding(&["one", "two"]).await.store).await;
    assert_eq!(verify(&file).unwrap().rows, 4, "two links, a user and the origin");
    for at in 0..file.len() {
        let error = verify(&file[..at]).err();
        assert!(matches!(error, Some(Error::Truncated(bytes)) if bytes == at as u64), "{error:?}");
        for bit in 0..8 {
            let mut damaged = file.clone();
            damaged[at] ^= 1 << bit;
            assert!(verify(&damaged).is_err(), "bit {bit} of byte {at}");
        }
    }
    assert!(matches!(verify(&[&file[..], &[0][..]].concat()), Err(Error::Damaged { .. })));
    assert!(matches!(verify(b"SQLite format 3\0"), Err(Error::NotABackup)));
}

#[tokio::test]
async fn newer_backup_and_newer_store_are_refused_naming_both_versions() {
    let source = holding(&["one"]).await;
    let file = take(&source.store).await;
    let mut newer = file.clone();
    newer[12..16].copy_from_slice(&9000_u32.to_le_bytes());
    let message = verify(&newer).err().unwrap().to_string();
    assert!(message.contains("9000") && message.contains(&format!("version {BACKUP_VERSION}")));

    let target = TempStore::sqlite().await;
    let stamp = Fields::new().text("version", 9000).put(Table::System, "format", 100);
    target.store.patient().write(stamp).await.unwrap();
    let taken = backup::take(Origin::Live(target.store.clone()), io::sink(), 0).await;
    for error in [taken.unwrap_err(), restore(&file, &target.store).await.unwrap_err()] {
        let message = error.to_string();
        assert!(message.contains("9000") && message.contains(&format!("version {FORMAT_VERSION}")));
    }
    assert!(contents(&target.store).await.is_empty());
}

#[tokio::test]
async fn store_with_rows_is_refused_and_left_alone() {
    let (source, target) = (holding(&["one"]).await, holding(&["precious"]).await);
    let before = contents(&target.store).await;
    let outcome = restore(&take(&source.store).await, &target.store).await;
    assert!(matches!(outcome, Err(Error::NotEmpty(_))), "{outcome:?}");
    assert_eq!(contents(&target.store).await, before);
    target.store.patient().format().await.unwrap();
}

#[tokio::test]
async fn restore_that_died_leaves_a_store_that_only_a_restore_opens() {
    let (source, other) = (holding(&["one", "two"]).await, holding(&["three"]).await);
    let file = take(&source.store).await;
    for next in [&source, &other] {
        let target = TempStore::sqlite().await;
        let store = target.store.patient();
        target.faults.set(|call| match (call.kind, call.table) {
            (Kind::Write, Table::Users) => Fault::Fail,
            _ => Fault::None,
        });
        restore(&file, &store).await.unwrap_err();
        target.faults.clear();
        assert_eq!(contents(&store).await.len(), 2, "it did not get halfway");

        assert_refused(store.format().await, "restore");
        assert_refused(store.initialize(Format { shards: 1 }, 5).await, "restore");
        let taken = backup::take(Origin::Live(store.clone()), io::sink(), 0).await;
        assert!(taken.unwrap_err().to_string().contains("restore"));

        restore(&take(&next.store).await, &store).await.unwrap();
        assert_eq!(contents(&store).await, contents(&next.store).await);
        store.format().await.unwrap();
    }
}

#[tokio::test]
async fn snapshot_holds_one_moment_and_stops_no_writer() {
    let (folder, store) = without_tables();
    store.initialize(Format { shards: 1 }, 1).await.unwrap();
    store.write_all(vec![put("edited", 1, "before"), put("deleted", 1, "before")]).await.unwrap();
    let before = contents(&store).await;

    let snapshot = Snapshot::take(&folder.path().join("yourl.db")).unwrap();
    let later = [put("edited", 2, "after"), put("new", 1, "after")];
    store.write_all(later.into()).await.unwrap();
    store.write(Write::delete(Table::Urls, "deleted")).await.unwrap();
    let mut file = Vec::new();
    backup::take(Origin::Snapshot(snapshot), &mut file, 0).await.unwrap();

    let (_folder, restored) = without_tables();
    restore(&file, &restored).await.unwrap();
    assert_eq!(contents(&restored).await, before);
}

/// Before each of the backup's reads, the store's writers go through another whole step.
#[tokio::test(flavor = "multi_thread")]
async fn live_backup_has_no_counter_ahead_of_its_shard_state_nor_index_ahead_of_its_link() {
    let live = TempStore::sqlite().await;
    let (engine, steps) = (live.engine.clone(), AtomicU64::new(1));
    live.faults.set(move |_| {
        let version = steps.fetch_add(1, Ordering::Relaxed);
        let write = |&table: &Table| Fields::new().text("value", "").put(table, "row", version);
        block_in_place(|| {
            Handle::current().block_on(engine.write_many(Table::ALL.iter().map(write).collect()))
        });
        Fault::None
    });
    let (_folder, restored) = without_tables();
    restore(&take(&live.store).await, &restored).await.unwrap();

    let rows = contents(&restored).await;
    let age = |wanted| rows.iter().find(|(table, _)| *table == wanted).unwrap().1.version();
    let mut pairs = COUNTERS.map(|counter| (counter, Table::ShardStates)).to_vec();
    pairs.extend([
        (Table::ShardStates, Table::CountedBatches),
        (Table::CountedBatches, Table::ImportedVisits),
        (Table::ClickBlocks, Table::System),
        (Table::LinkTotals, Table::Urls),
        (Table::Erasures, Table::Urls),
        (Table::UserUrls, Table::Urls),
        (Table::Urls, Table::AliasPrefixes),
        (Table::Urls, Table::Users),
        (Table::Urls, Table::LinkUses),
    ]);
    for (older, newer) in pairs {
        assert!(age(older) < age(newer), "{older:?} is not older than {newer:?}");
    }
}

/// A store with these links and one user.
pub async fn holding(links: &[&str]) -> TempStore {
    let temp = TempStore::sqlite().await;
    let mut writes: Vec<_> = links.iter().map(|key| put(key, 1, "value")).collect();
    writes.push(Fields::new().text("name", "Ada").put(Table::Users, "user", 1));
    temp.store.patient().write_all(writes).await.unwrap();
    temp
}

pub fn without_tables() -> (TempDir, Store) {
    let folder = TempDir::new().unwrap();
    let sqlite = Sqlite::open(&folder.path().join("yourl.db")).unwrap();
    (folder, Store::new(Arc::new(sqlite)).patient())
}

pub async fn take(store: &Store) -> Vec<u8> {
    let mut file = Vec::new();
    backup::take(Origin::Live(store.clone()), &mut file, 0).await.unwrap();
    file
}

pub fn verify(file: &[u8]) -> backup::Result<Verified<Cursor<&[u8]>>> {
    Verified::read(Cursor::new(file))
}

pub async fn restore(file: &[u8], store: &Store) -> backup::Result<()> {
    static NONCES: AtomicU64 = AtomicU64::new(100);
    verify(file)?.restore(store, NONCES.fetch_add(100, Ordering::Relaxed)).await
}

/// Every row but those that setting up writes.
pub async fn contents(store: &Store) -> Vec<(Table, Row)> {
    let mut all = Vec::new();
    for &table in Table::ALL {
        let rows = store.patient().scan(table, KeyRange::all(), usize::MAX).await.unwrap();
        let rows = rows.into_iter().filter(|row| !["format", "origin"].contains(&row.key.as_str()));
        all.extend(rows.map(|row| (table, row)));
    }
    all
}
