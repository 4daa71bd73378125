//! What is particular to Cassandra: partitions, tombstones, and rivals in other processes.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use futures::{StreamExt, future::join_all, stream};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use scylla::client::{session::Session, session_builder::SessionBuilder};
use store::{Cassandra, ClusterUrl, Format, KeyRange, PartitionLimits, Store, Write};
use testkit::TestServer;

use crate::{
    rows::{ABSENT, TABLE, keys, put},
    update::increment,
};

const FULL: u32 = 40;

/// Two processes' engines on one keyspace, and a session for looking behind them.
struct Rig {
    stores: [Store; 2],
    session: Session,
}

impl Rig {
    async fn new(server: &TestServer, keyspace: &str, patience: Duration) -> Self {
        let mut url = ClusterUrl::parse(&server.url, "cassandra://", 9042, &[]).unwrap();
        url.name = keyspace.into();
        let limits = PartitionLimits { keys: FULL, patience };
        let connect = |_| Store::new(Arc::new(Cassandra::connect(&url, limits).unwrap())).patient();
        let stores = [0, 1].map(connect);
        stores[0].initialize(Format { shards: 1 }, 1).await.unwrap();
        let session = SessionBuilder::new().known_node(server.host()).use_keyspace(keyspace, true);
        Self { stores, session: session.build().await.unwrap() }
    }

    /// A column of one of Cassandra's tables, for the rows that are about [`TABLE`].
    async fn column(&self, table: &str, column: &str) -> Vec<Vec<u8>> {
        let cql = format!("SELECT table_name, {column} FROM {table}");
        let found = self.session.query_unpaged(cql, ()).await.unwrap().into_rows_result().unwrap();
        let rows = found.rows::<(&str, Vec<u8>)>().unwrap().map(Result::unwrap);
        rows.filter(|(name, _)| *name == TABLE.name()).map(|(_, value)| value).collect()
    }

    async fn all_keys(&self) -> Vec<String> {
        let rows = self.stores[1].scan(TABLE, KeyRange::all(), usize::MAX).await.unwrap();
        rows.into_iter().map(|row| row.key).collect()
    }
}

/// One test, since the server is slow to start.
#[tokio::test(flavor = "multi_thread")]
async fn its_own_cases() {
    let Some(server) = TestServer::start("cassandra", &[]) else { return };
    let (long, short) = (PartitionLimits::default().patience, Duration::from_secs(1));
    partitions_stay_bounded_and_scans_ordered(&Rig::new(&server, "bounded", long).await).await;
    rivals_in_two_processes_have_one_winner(&Rig::new(&server, "rivals", long).await).await;
    scans_remove_what_is_abandoned(&Rig::new(&server, "abandoned", short).await).await;
    old_tombstones_fail_no_scan(&Rig::new(&server, "queue", long).await).await;
}

async fn partitions_stay_bounded_and_scans_ordered(rig: &Rig) {
    let mut random = StdRng::seed_from_u64(1);
    let mut all = BTreeSet::new();
    for number in 0..150_u64 {
        let some = [
            format!("{:08x}", random.random::<u32>()),
            format!("promo-{number}"),
            format!("{}#{:019}", "f".repeat(24), i64::MAX as u64 - number * 77),
            format!("é{}", "é".repeat(number as usize % 7)),
        ];
        let writes = some.iter().map(|key| put(key, 1, "x")).collect();
        rig.stores[number as usize % 2].write_all(writes).await.unwrap();
        all.extend(some);
    }
    let all: Vec<String> = all.into_iter().collect();
    assert_eq!(rig.all_keys().await, all);
    for _ in 0..40 {
        let (from, to) = (random.random_range(0..all.len()), random.random_range(0..all.len()));
        let (from, to, limit) = (from.min(to), from.max(to), random.random_range(1..90));
        let range = KeyRange::new(all[from].clone(), all[to].clone());
        let rows = rig.stores[0].scan(TABLE, range, limit).await.unwrap();
        assert_eq!(keys(&rows), all[from..to.min(from + limit)]);
    }

    let prefixes = rig.column("yourl_keys", "prefix").await;
    assert_eq!(prefixes.len(), all.len(), "a key that was put twice is listed once");
    let largest = prefixes.chunk_by(|a, b| a == b).map(<[_]>::len).max().unwrap();
    assert!(largest < 2 * FULL as usize, "{largest}");
}

async fn rivals_in_two_processes_have_one_winner(rig: &Rig) {
    let store = |at: usize| &rig.stores[at % 2];
    for round in 0..20 {
        let key = format!("code-{round:02}");
        let claims = (0..4).map(|at| store(at).write_if(put(&key, 1, &at.to_string()), ABSENT));
        let won: Vec<bool> = join_all(claims).await.into_iter().map(Result::unwrap).collect();
        assert_eq!(won.iter().filter(|won| **won).count(), 1);
        // Whichever comes last, the row is listed exactly if it exists.
        let rivals =
            [store(0).write(Write::delete(TABLE, &key)), store(1).write(put(&key, 2, "x"))];
        join_all(rivals).await.into_iter().for_each(Result::unwrap);
        let exists = store(0).get(TABLE, &key).await.unwrap().is_some();
        assert_eq!(rig.all_keys().await.contains(&key), exists);
    }
    let counts = join_all((0..12).map(|at| increment(store(at), at as u64))).await;
    let counts: BTreeSet<u64> = counts.into_iter().map(Result::unwrap).collect();
    assert_eq!(counts, (1..=12).collect());
}

async fn scans_remove_what_is_abandoned(rig: &Rig) {
    let [store, _] = &rig.stores;
    for number in 0..3 * FULL {
        store.write(put(&format!("queue#{number:03}"), 1, "x")).await.unwrap();
    }
    store.delete_range(TABLE, KeyRange::under("queue")).await.unwrap();
    // A crash has left `a` without its row, long ago. The row of `b` may be on its way.
    let rowless = "INSERT INTO yourl_keys (table_name, prefix, key, born) VALUES (?, 0x, ?, ?)";
    for (key, born) in [(b"a", 1), (b"b", -1_i64)] {
        rig.session.query_unpaged(rowless, (TABLE.name(), &key[..], born)).await.unwrap();
    }
    assert!(!rig.column("yourl_prefixes", "prefix").await.is_empty());

    for turn in 0.. {
        assert_eq!(rig.all_keys().await, [""; 0]);
        if rig.column("yourl_prefixes", "prefix").await.is_empty()
            && rig.column("yourl_keys", "key").await == [b"b"]
        {
            break;
        }
        assert!(turn < 300, "empty partitions or old keys are left, or the young key is gone");
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    store.write(put("queue#119", 1, "x")).await.unwrap();
    assert_eq!(rig.all_keys().await, ["queue#119"]);
}

/// Cassandra fails a read that passes 100,000 tombstones, unless their time of grace is over.
async fn old_tombstones_fail_no_scan(rig: &Rig) {
    rig.stores[0].write(put("waiting", 1, "x")).await.unwrap();
    let cql =
        "DELETE FROM yourl_keys WHERE table_name = ? AND prefix = 0x AND key = ? AND born IN ?";
    let (delete, lives) = (rig.session.prepare(cql).await.unwrap(), Vec::from_iter(0..1000_i64));
    let bury = async |key: u8| {
        rig.session.execute_unpaged(&delete, (TABLE.name(), vec![key], &lives)).await.unwrap();
    };
    stream::iter(0..110).for_each(bury).await;
    for turn in 0.. {
        match rig.stores[0].scan(TABLE, KeyRange::all(), 1).await {
            Ok(rows) => return assert_eq!(keys(&rows), ["waiting"]),
            Err(error) => assert!(turn < 20, "{error}"),
        }
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}
