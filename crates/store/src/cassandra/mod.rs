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
use futures::{StreamExt, stream};
use scylla::statement::Consistency;
use tokio::sync::Mutex;

pub use self::key_tree::PartitionLimits;
use self::{
    key_tree::{KeyTree, Listing},
    rows::{Rows, STATEMENTS_AT_ONCE, StoredRow},
    session::Session,
};
use crate::{ClusterUrl, Engine, Expect, KeyRange, Result, Row, Source, Table, Write};

const ROWS_IN_A_CALL: usize = 200;

pub struct Cassandra {
    session: Arc<Session>,
    rows: Arc<Rows>,
    keys: Arc<KeyTree>,
    /// Held by the one task that removes rowless keys.
    sweeping: Arc<Mutex<()>>,
}

impl Cassandra {
    /// It connects on first use, and again when a connection breaks.
    pub fn connect(url: &ClusterUrl, limits: PartitionLimits) -> Result<Self> {
        let session = Arc::new(Session::new(url)?);
        let (rows, keys) = (Rows::new(session.clone()), KeyTree::new(session.clone(), limits));
        Ok(Self { session, rows: rows.into(), keys: keys.into(), sweeping: Arc::default() })
    }

    /// A node that was down gets no hints of new keys, so one copy is asked only as a last resort.
    async fn list(
        &self,
        table: Table,
        range: &KeyRange,
        limit: usize,
        from: Source,
    ) -> Result<Vec<(String, Listing)>> {
        match self.keys.list(table, range, limit, Consistency::Quorum).await {
            Err(_) if from == Source::Nearest => {
                self.keys.list(table, range, limit, Consistency::LocalOne).await
            }
            listed => listed,
        }
    }

    /// Removes keys that a crash has left without a row, apart from the scan that found them. The
    /// read is serial, so that no transaction that was cut short can make the row afterwards.
    fn sweep(&self, table: Table, mut rowless: Vec<(String, Listing)>) {
        rowless.retain(|(_, listing)| self.keys.is_old(*listing));
        if !rowless.is_empty()
            && let Ok(turn) = self.sweeping.clone().try_lock_owned()
        {
            let (rows, keys) = (self.rows.clone(), self.keys.clone());
            tokio::spawn(async move {
                let remove = async |(key, listing): (String, Listing)| {
                    if let Ok(None) = rows.read(table, &key, Consistency::Serial).await {
                        keys.remove(table, &key, listing).await;
                    }
                };
                stream::iter(rowless).for_each_concurrent(STATEMENTS_AT_ONCE, remove).await;
                drop(turn);
            });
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

    fn rows_in_a_call(&self) -> usize {
        ROWS_IN_A_CALL
    }

    async fn get(&self, table: Table, keys: Vec<String>, from: Source) -> Result<Vec<Row>> {
        Ok(self
            .rows
            .read_all(table, &keys, consistency(from))
            .await?
            .into_iter()
            .map(row)
            .collect())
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
            let mut listed = self.list(table, &range, wanted, from).await?;
            is_at_end = listed.len() < wanted;
            let keys: Vec<_> = listed.iter().map(|(key, _)| key.clone()).collect();
            let found = self.rows.read_all(table, &keys, consistency(from)).await?;
            if let Some(last) = keys.last() {
                range = range.after(last);
            }
            listed.retain(|(key, _)| !found.contains_key(key));
            passed_over += listed.len();
            self.sweep(table, listed);
            rows.extend(found.into_iter().map(row));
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
        stream::iter(writes)
            .map(|write| self.write(write))
            .buffered(STATEMENTS_AT_ONCE)
            .collect()
            .await
    }
}

fn row((key, stored): (String, StoredRow)) -> Row {
    Row { key, cells: stored.cells }
}

fn consistency(from: Source) -> Consistency {
    match from {
        Source::Primary => Consistency::Quorum,
        Source::Nearest => Consistency::LocalOne,
    }
}
