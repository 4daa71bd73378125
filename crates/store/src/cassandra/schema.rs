//! The keyspace, and the three tables that hold all of YouRL's.

use std::collections::BTreeMap;

use scylla::statement::Consistency;

use super::session::Session;
use crate::Result;

const MOST_COPIES: usize = 3;
const TABLES: [&str; 3] = [
    "CREATE TABLE IF NOT EXISTS {}.yourl_rows (
        table_name text, key blob, cells blob, stamp bigint, prefix_length int, born bigint,
        PRIMARY KEY ((table_name, key))
    ) WITH compaction = {'class': 'LeveledCompactionStrategy'}",
    // A key that comes back from the dead has no row, so tombstones need no time to spread. That is
    // what lets a table serve as a queue: they soon fail no read, and compaction soon drops them.
    "CREATE TABLE IF NOT EXISTS {}.yourl_keys (
        table_name text, prefix blob, key blob, born bigint,
        PRIMARY KEY ((table_name, prefix), key, born)
    ) WITH gc_grace_seconds = 5 AND memtable_flush_period_in_ms = 60000
    AND compaction = {'class': 'LeveledCompactionStrategy', 'unchecked_tombstone_compaction': true,
        'tombstone_compaction_interval': 60}",
    "CREATE TABLE IF NOT EXISTS {}.yourl_prefixes (
        table_name text, parent blob, prefix blob, renewed_at bigint,
        PRIMARY KEY ((table_name, parent), prefix)
    ) WITH compaction = {'class': 'LeveledCompactionStrategy'}",
];

pub async fn create(session: &Session) -> Result<()> {
    // Whoever has made the keyspace has chosen its replication, and need not let us make one.
    let find = "SELECT keyspace_name FROM system_schema.keyspaces WHERE keyspace_name = ?";
    let found: Vec<(String,)> =
        session.select(find, &(&session.keyspace,), Consistency::One).await?;
    if found.is_empty() {
        let mut sizes = BTreeMap::<_, usize>::new();
        for node in session.driver().await?.get_session().get_cluster_state().get_nodes_info() {
            *sizes.entry(node.datacenter.clone()).or_default() += 1;
        }
        let copies = sizes.into_values().min().unwrap_or(1).min(MOST_COPIES);
        let keyspace = format!(
            "CREATE KEYSPACE IF NOT EXISTS {{}} WITH replication = \
             {{'class': 'NetworkTopologyStrategy', 'replication_factor': {copies}}}"
        );
        session.change_schema(&keyspace).await?;
    }
    for table in TABLES {
        session.change_schema(table).await?;
    }
    Ok(())
}
