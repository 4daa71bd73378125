//! The engine for a large fleet on any cloud.
//!
//! Cassandra orders rows only within a partition, and transactions in one partition hold each
//! other up. So the two jobs are kept apart: [`rows`] holds the data, and [`key_tree`] its order.

mod key_tree;
mod rows;
mod schema;
mod session;

use std::sync::Arc;

use async_trait::async_trait;
use futures::{StreamExt, TryStreamExt, stream};
use scylla::statement::Consistency;

pub use self::key_tree::PartitionLimits;
use self::{
    key_tree::{KeyTree, Listing},
    rows::{Rows, StoredRow},
    session::Session,
};
use crate::{ClusterUrl, Engine, Error, Expect, KeyRange, Result, Row, Source, Table, Write};

/// Of one call's rows.
const ROWS_AT_ONCE: usize = 32;

pub struct Cassandra {
    session: Arc<Session>,
    rows: Rows,
    keys: KeyTree,
}

impl Cassandra {
    /// It connects on first use, and again when a connection breaks.
    pub fn connect(url: &ClusterUrl, limits: PartitionLimits) -> Result<Self> {
        let session = Arc::new(Session::new(url)?);
        let (rows, keys) = (Rows::new(session.clone()), KeyTree::new(session.clone(), limits));
        Ok(Self { session, rows, keys })
    }

    /// What each key holds, in their order.
    async fn read_all(
        &self,
        table: Table,
        keys: &[String],
        from: Source,
    ) -> Result<Vec<Option<StoredRow>>> {
        let read = |at: usize| self.rows.read(table, &keys[at], consistency(from));
        stream::iter(0..keys.len()).map(read).buffered(ROWS_AT_ONCE).try_collect().await
    }

    /// Removes a listing that a crash has left without a row. The read is serial, so that no
    /// transaction that was cut short can make the row afterwards.
    async fn sweep(&self, table: Table, key: &str, listing: Listing) {
        if self.keys.is_old(listing)
            && let Ok(row) = self.rows.read(table, key, Consistency::Serial).await
            && row.is_none_or(|row| row.listing != listing)
        {
            self.keys.remove(table, key, listing).await;
        }
    }
}

#[async_trait]
impl Engine for Cassandra {
    async fn create_tables(&self) -> Result<()> {
        schema::create(&self.session).await
    }

    fn has_replicas(&self) -> bool {
        true
    }

    async fn get(&self, table: Table, mut keys: Vec<String>, from: Source) -> Result<Vec<Row>> {
        keys.sort_unstable();
        keys.dedup();
        let stored = self.read_all(table, &keys, from).await?;
        let row = |(key, stored): (_, Option<StoredRow>)| Some(Row { key, cells: stored?.cells });
        Ok(keys.into_iter().zip(stored).filter_map(row).collect())
    }

    async fn scan(
        &self,
        table: Table,
        mut range: KeyRange,
        limit: usize,
        from: Source,
    ) -> Result<Vec<Row>> {
        let (mut rows, mut is_at_end, mut passed_over) = (Vec::new(), false, 0);
        while rows.len() < limit && !range.is_empty() && !is_at_end {
            // Asking for more after each miss gets past a run of rowless keys in few steps.
            let wanted = limit - rows.len() + passed_over;
            let listed = self.keys.list(table, &range, wanted, consistency(from)).await?;
            is_at_end = listed.len() < wanted;
            let (keys, listings): (Vec<_>, Vec<_>) = listed.into_iter().unzip();
            let keys = keys.into_iter().map(String::from_utf8).collect::<Result<Vec<_>, _>>();
            let keys = keys.map_err(|_| Error::Damaged("a key is not UTF-8".into()))?;
            let stored = self.read_all(table, &keys, from).await?;
            if let Some(last) = keys.last() {
                range = range.after(last);
            }
            for ((key, listing), stored) in keys.into_iter().zip(listings).zip(stored) {
                if stored.as_ref().is_none_or(|row| row.listing != listing) {
                    self.sweep(table, &key, listing).await;
                    passed_over += 1;
                }
                if let Some(StoredRow { cells, .. }) = stored
                    && rows.last().is_none_or(|last: &Row| last.key != key)
                {
                    rows.push(Row { key, cells });
                }
            }
        }
        rows.truncate(limit);
        Ok(rows)
    }

    async fn write(&self, write: Write) -> Result<()> {
        self.rows.write(&self.keys, write, None).await.map(drop)
    }

    async fn write_if(&self, write: Write, expect: Expect) -> Result<bool> {
        self.rows.write(&self.keys, write, Some(expect)).await
    }

    async fn write_many(&self, writes: Vec<Write>) -> Vec<Result<()>> {
        stream::iter(writes).map(|write| self.write(write)).buffered(ROWS_AT_ONCE).collect().await
    }
}

fn consistency(from: Source) -> Consistency {
    match from {
        Source::Primary => Consistency::Quorum,
        Source::Nearest => Consistency::LocalOne,
    }
}
