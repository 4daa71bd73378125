//! The rows themselves, each in a partition of its own.
//!
//! A row is read, merged here, and written on condition that its stamp has not changed. So every
//! write is a lightweight transaction, and neither versions nor deletions rest on anyone's clock.

use std::{collections::BTreeMap, sync::Arc};

use futures::{StreamExt, TryStreamExt, stream};
use scylla::statement::Consistency;
use tokio::sync::Mutex;

use super::{
    key_tree::{KeyTree, Listing, key_from},
    session::Session,
};
use crate::{Cell, Change, Expect, Result, Table, Write, cells};

/// Of one call to the engine.
pub const STATEMENTS_AT_ONCE: usize = 32;
const KEYS_OF_A_REDIRECT: usize = 2;
const KEYS_IN_A_READ: usize = 20;
const LOCKS: usize = 4096;

const SELECT: &str = "SELECT key, cells, stamp, prefix_length, born FROM {}.yourl_rows \
    WHERE table_name = ? AND key = ?";
const SELECT_SEVERAL: &str = "SELECT key, cells, stamp, prefix_length, born FROM {}.yourl_rows \
    WHERE table_name = ? AND key IN ?";
const INSERT: &str = "INSERT INTO {}.yourl_rows (table_name, key, cells, stamp, prefix_length, born) \
    VALUES (?, ?, ?, ?, ?, ?) IF NOT EXISTS";
const UPDATE: &str =
    "UPDATE {}.yourl_rows SET cells = ?, stamp = ? WHERE table_name = ? AND key = ? IF stamp = ?";
const DELETE: &str = "DELETE FROM {}.yourl_rows WHERE table_name = ? AND key = ? IF stamp = ?";

type Selected = (Vec<u8>, Vec<u8>, i64, i32, i64);

pub struct StoredRow {
    pub cells: Vec<Cell>,
    /// Drawn anew for each write.
    stamp: i64,
    listing: Listing,
}

pub struct Rows {
    session: Arc<Session>,
    /// Transactions on one row hold each other up, so this process makes one at a time.
    locks: Vec<Mutex<()>>,
}

impl Rows {
    pub fn new(session: Arc<Session>) -> Self {
        Self { session, locks: (0..LOCKS).map(|_| Mutex::new(())).collect() }
    }

    pub async fn read(
        &self,
        table: Table,
        key: &str,
        at: Consistency,
    ) -> Result<Option<StoredRow>> {
        let mut found = self.session.select(SELECT, &(table.name(), key.as_bytes()), at).await?;
        found.pop().map(|row| Ok(decode(row)?.1)).transpose()
    }

    /// Those of the rows that exist.
    pub async fn read_all(
        &self,
        table: Table,
        keys: &[String],
        at: Consistency,
    ) -> Result<BTreeMap<String, StoredRow>> {
        // A statement for one key goes straight to a node that has it, as a redirect's should.
        let is_few = keys.len() <= KEYS_OF_A_REDIRECT || table.has_large_rows();
        let read = async |keys: &[String]| -> Result<Vec<Selected>> {
            let keys: Vec<_> = keys.iter().map(String::as_bytes).collect();
            match keys[..] {
                [key] => self.session.select(SELECT, &(table.name(), key), at).await,
                _ => self.session.select(SELECT_SEVERAL, &(table.name(), keys), at).await,
            }
        };
        let reads: Vec<_> =
            keys.chunks(if is_few { 1 } else { KEYS_IN_A_READ }).map(read).collect();
        let found = stream::iter(reads).buffer_unordered(STATEMENTS_AT_ONCE).try_concat().await?;
        found.into_iter().map(decode).collect()
    }

    /// Says whether the row met the condition.
    pub async fn write(
        &self,
        keys: &KeyTree,
        write: Write,
        expect: Option<Expect>,
    ) -> Result<bool> {
        let Write { table, key, change } = write;
        let mut is_probably_new = false;
        if let Change::Put(offered) = &change {
            cells::check(offered)?;
            is_probably_new = cells::meet(&[], expect) && offered.iter().all(|it| it.version == 1);
        }
        let hash = crc32fast::hash(key.as_bytes()) as usize + table as usize;
        let _turn = self.locks[hash % LOCKS].lock().await;
        loop {
            let held = match std::mem::take(&mut is_probably_new) {
                true => None,
                false => self.read(table, &key, Consistency::Quorum).await?,
            };
            let before = held.as_ref().map_or(&[][..], |row| &row.cells);
            if !cells::meet(before, expect) {
                return Ok(false);
            }
            let after = match &change {
                Change::Put(offered) => cells::merge(before.to_vec(), offered.clone()),
                Change::Delete => Vec::new(),
            };
            if after == before || self.replace(keys, table, &key, held, &after).await? {
                return Ok(true);
            }
        }
    }

    /// False if another writer came first. A key is listed before its row is made, and until the
    /// row has gone, so a scan misses none.
    async fn replace(
        &self,
        keys: &KeyTree,
        table: Table,
        key: &str,
        held: Option<StoredRow>,
        cells: &[Cell],
    ) -> Result<bool> {
        let (name, bytes, stamp) = (table.name(), key.as_bytes(), rand::random::<i64>());
        let outcome = match held {
            Some(held) if cells.is_empty() => {
                let is_deleted = self.session.transact(DELETE, &(name, bytes, held.stamp)).await;
                if is_deleted == Ok(true) {
                    keys.remove(table, key, held.listing).await;
                }
                is_deleted
            }
            Some(held) => {
                let blob = cells::encode_row(table, key, cells)?;
                self.session.transact(UPDATE, &(blob, stamp, name, bytes, held.stamp)).await
            }
            None => {
                let blob = cells::encode_row(table, key, cells)?;
                let listing = keys.insert(table, key).await?;
                let values = (name, bytes, blob, stamp, listing.prefix_length as i32, listing.born);
                let is_inserted = self.session.transact(INSERT, &values).await;
                if is_inserted == Ok(false) {
                    keys.remove(table, key, listing).await;
                }
                is_inserted
            }
        };
        // A transaction whose node died would otherwise lie half done, and take effect whenever
        // the row is next written. A serial read settles it now.
        if outcome.as_ref().is_err_and(|error| error.is_transient())
            && let Ok(Some(row)) = self.read(table, key, Consistency::Serial).await
            && row.stamp == stamp
        {
            return Ok(true);
        }
        outcome
    }
}

fn decode((key, blob, stamp, prefix_length, born): Selected) -> Result<(String, StoredRow)> {
    let (key, listing) = (key_from(key)?, Listing { prefix_length: prefix_length as usize, born });
    let cells = cells::decode(&blob, &key)?;
    Ok((key, StoredRow { cells, stamp, listing }))
}
