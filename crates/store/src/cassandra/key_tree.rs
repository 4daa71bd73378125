//! Each table's keys in order, in partitions that stay bounded whatever the keys are like.
//!
//! A partition lists keys that begin with its *prefix*, and a table starts with the empty prefix.
//! Once a partition is full, new keys go to its *children*, which have longer prefixes. No key ever
//! moves, and a scan reads every partition that could hold its keys. So writers need not agree on
//! where a key belongs.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::{Duration, SystemTime},
};

use futures::future::{try_join, try_join_all};
use moka::sync::Cache;
use scylla::statement::Consistency;

use super::session::Session;
use crate::{Error, KeyRange, Result, Table};

/// A partition is measured about this often while it fills.
const MEASUREMENTS: u32 = 20;
const PARTITIONS_AT_ONCE: usize = 8;
const PARTITIONS_CACHED: u64 = 100_000;
/// After every key, since UTF-8 has no such byte.
const LAST: &[u8] = b"\xff";

const INSERT: &str =
    "INSERT INTO {}.yourl_keys (table_name, prefix, key, born) VALUES (?, ?, ?, ?)";
const DELETE: &str =
    "DELETE FROM {}.yourl_keys WHERE table_name = ? AND prefix = ? AND key = ? AND born = ?";
const SELECT: &str = "SELECT key, born FROM {}.yourl_keys \
    WHERE table_name = ? AND prefix = ? AND key >= ? AND key < ? LIMIT ?";
const MEASURE: &str =
    "SELECT count(*), min(key), max(key) FROM {}.yourl_keys WHERE table_name = ? AND prefix = ?";
const CHILDREN: &str =
    "SELECT prefix, renewed_at FROM {}.yourl_prefixes WHERE table_name = ? AND parent = ?";
const RENEW: &str = "INSERT INTO {}.yourl_prefixes (table_name, parent, prefix, renewed_at) \
    VALUES (?, ?, ?, ?) USING TIMESTAMP ?";
const PRUNE: &str = "DELETE FROM {}.yourl_prefixes USING TIMESTAMP ? \
    WHERE table_name = ? AND parent = ? AND prefix = ?";

#[derive(Clone, Copy)]
pub struct PartitionLimits {
    /// The keys in a full partition. It passes this by about a twentieth for each instance.
    pub keys: u32,
    /// After this long, what a writer began is taken to be abandoned. It must be far longer than
    /// any pause of a process, or difference between clocks.
    pub patience: Duration,
}

impl Default for PartitionLimits {
    fn default() -> Self {
        Self { keys: 10_000, patience: Duration::from_hours(2) }
    }
}

/// Where one life of a row is listed. A row that is deleted and made again has another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Listing {
    pub prefix_length: usize,
    /// Seconds since 1970, then 32 random bits.
    pub born: i64,
}

type Prefix = Vec<u8>;

/// How a scan came to a partition other than the first.
struct Branch {
    parent: Prefix,
    /// Microseconds since 1970.
    renewed_at: i64,
}

pub struct KeyTree {
    session: Arc<Session>,
    limits: PartitionLimits,
    /// For writers only, since it may be out of date.
    children: Cache<(Table, Prefix), Arc<[Prefix]>>,
    /// A parent's length and its child, for as long as no scan can prune that branch.
    renewed: Cache<(Table, usize, Prefix), ()>,
}

impl KeyTree {
    pub fn new(session: Arc<Session>, limits: PartitionLimits) -> Self {
        let lease = limits.patience / 6;
        let children = Cache::builder().max_capacity(PARTITIONS_CACHED).time_to_live(lease).build();
        let renewed = Cache::builder().max_capacity(PARTITIONS_CACHED).time_to_live(lease).build();
        Self { session, limits, children, renewed }
    }

    pub async fn insert(&self, table: Table, key: &str) -> Result<Listing> {
        let (key, mut prefix_length) = (key.as_bytes(), 0);
        while let Some(longer) = self.child_for(table, key, prefix_length).await? {
            self.renew(table, prefix_length, &key[..longer]).await?;
            prefix_length = longer;
        }
        let born = (now().as_secs() << 32 | u64::from(rand::random::<u32>())) as i64;
        self.session.write(INSERT, &(table.name(), &key[..prefix_length], key, born)).await?;
        Ok(Listing { prefix_length, born })
    }

    /// A failure leaves it to a scan, once the key has no row.
    pub async fn remove(&self, table: Table, key: &str, listing: Listing) {
        let key = key.as_bytes();
        let values = (table.name(), key.get(..listing.prefix_length), key, listing.born);
        let _ = self.session.write(DELETE, &values).await;
    }

    /// Whether its row must have been made by now, if it ever will be.
    pub fn is_old(&self, listing: Listing) -> bool {
        Duration::from_secs((listing.born as u64 >> 32) + 1) + self.limits.patience < now()
    }

    /// The first `limit` listings in a range, in order. Some may have no row.
    pub async fn list(
        &self,
        table: Table,
        range: &KeyRange,
        limit: usize,
        at: Consistency,
    ) -> Result<Vec<(String, Listing)>> {
        let start = range.start.as_bytes();
        let mut end = range.end.as_ref().map_or(LAST, String::as_bytes).to_vec();
        let (mut found, mut unread) = (BTreeSet::new(), BTreeMap::from([(Prefix::new(), None)]));
        while !unread.is_empty() {
            let next = std::iter::from_fn(|| unread.pop_first()).take(PARTITIONS_AT_ONCE);
            let read = async |(prefix, branch): (Prefix, Option<Branch>)| {
                let values = (table.name(), &prefix, start, &end, limit as i32);
                let (keys, children): (Vec<(Vec<u8>, i64)>, _) = try_join(
                    self.session.select(SELECT, &values, at),
                    self.read_children(table, &prefix, at),
                )
                .await?;
                if let Some(branch) = branch.filter(|_| keys.is_empty() && children.is_empty()) {
                    let _ = self.prune(table, &prefix, branch).await;
                }
                Ok::<_, Error>((prefix, keys, children))
            };
            for (parent, keys, children) in try_join_all(next.map(read)).await? {
                let prefix_length = parent.len();
                found.extend(
                    keys.into_iter().map(|(key, born)| (key, Listing { prefix_length, born })),
                );
                for (child, renewed_at) in children {
                    if &child[..] >= start || start.starts_with(&child) {
                        unread.insert(child, Some(Branch { parent: parent.clone(), renewed_at }));
                    }
                }
            }
            while found.len() > limit {
                found.pop_last();
            }
            if let Some((last, _)) = found.last().filter(|_| found.len() == limit) {
                end.clone_from(last);
            }
            // No key comes before its prefix.
            unread.retain(|prefix, _| *prefix < end);
        }
        found.into_iter().map(|(key, listing)| Ok((key_from(key)?, listing))).collect()
    }

    /// The length of the prefix to go on to, or `None` if the key can stay in this one.
    async fn child_for(&self, table: Table, key: &[u8], length: usize) -> Result<Option<usize>> {
        if length == key.len() {
            return Ok(None);
        }
        let parent = (table, key[..length].to_vec());
        let children = match self.children.get(&parent) {
            Some(children) => children,
            None => {
                let read = self.read_children(table, &parent.1, Consistency::Quorum).await?;
                let children: Arc<[_]> = read.into_iter().map(|(prefix, _)| prefix).collect();
                self.children.insert(parent.clone(), children.clone());
                children
            }
        };
        if let Some(child) = children.iter().rfind(|child| key.starts_with(child)) {
            return Ok(Some(child.len()));
        }
        // A new child reaches one byte past what the key shares with its neighbours. So a long
        // common start, such as a workspace's id, takes one step.
        let shared = match children.iter().map(|child| shared_length(key, child)).max() {
            Some(shared) => shared,
            None => match self.span_if_full(table, &parent.1).await? {
                Some((first, last)) => shared_length(key, &first).min(shared_length(key, &last)),
                None => return Ok(None),
            },
        };
        let child = &key[..key.len().min(shared + 1)];
        self.renew(table, length, child).await?;
        self.children.invalidate(&parent);
        Ok(Some(child.len()))
    }

    /// The first and last keys of a partition that is full. Mostly it does not look.
    async fn span_if_full(
        &self,
        table: Table,
        prefix: &[u8],
    ) -> Result<Option<(Vec<u8>, Vec<u8>)>> {
        if !rand::random_ratio(MEASUREMENTS.min(self.limits.keys), self.limits.keys) {
            return Ok(None);
        }
        type Measured = (i64, Option<Vec<u8>>, Option<Vec<u8>>);
        let mut measured: Vec<Measured> =
            self.session.select(MEASURE, &(table.name(), prefix), Consistency::Quorum).await?;
        let full = measured.pop().filter(|(count, ..)| *count >= self.limits.keys.into());
        Ok(full.and_then(|(_, first, last)| first.zip(last)))
    }

    async fn read_children(
        &self,
        table: Table,
        parent: &[u8],
        at: Consistency,
    ) -> Result<Vec<(Prefix, i64)>> {
        self.session.select(CHILDREN, &(table.name(), parent), at).await
    }

    /// Makes a branch, or keeps it from being pruned.
    async fn renew(&self, table: Table, parent_length: usize, prefix: &[u8]) -> Result<()> {
        let branch = (table, parent_length, prefix.to_vec());
        if !self.renewed.contains_key(&branch) {
            let (parent, now) = (&prefix[..parent_length], now().as_micros() as i64);
            self.session.write(RENEW, &(table.name(), parent, prefix, now, now)).await?;
            self.renewed.insert(branch, ());
        }
        Ok(())
    }

    /// Spares later scans a partition that is empty and long unused. The deletion bears the time of
    /// the renewal that was read, so a writer that comes meanwhile outranks it.
    async fn prune(&self, table: Table, prefix: &[u8], branch: Branch) -> Result<()> {
        if Duration::from_micros(branch.renewed_at as u64) + self.limits.patience > now() {
            return Ok(());
        }
        let whole = (table.name(), prefix, prefix, LAST, 1);
        let keys: Vec<(Vec<u8>, i64)> =
            self.session.select(SELECT, &whole, Consistency::Quorum).await?;
        if keys.is_empty()
            && self.read_children(table, prefix, Consistency::Quorum).await?.is_empty()
        {
            self.session
                .write(PRUNE, &(branch.renewed_at, table.name(), branch.parent, prefix))
                .await?;
        }
        Ok(())
    }
}

pub fn key_from(bytes: Vec<u8>) -> Result<String> {
    String::from_utf8(bytes).map_err(|_| Error::Damaged("a key is not UTF-8".into()))
}

fn shared_length(a: &[u8], b: &[u8]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

fn now() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}
