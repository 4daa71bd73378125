//! Writes to one table. Those that come together share statements, and so commits.
//!
//! A row is read, merged here, and written on condition that its stamp has not changed. If it has,
//! that row is tried again. One that is probably new is inserted unread.

use std::{
    collections::{BTreeMap, HashMap},
    time::Duration,
};

use super::{
    pool::{Connection, Pool, within},
    statements::{self, Changes, Stamp},
};
use crate::{Cell, Change, Expect, Result, Table, Write, batcher::BatchHandler, cells};

const BATCH_TIME: Duration = Duration::from_secs(30);

pub type Request = (Write, Option<Expect>);

pub struct TableWriter {
    pub pool: Pool,
    pub table: Table,
}

/// The requests for one key, each with its place in the batch.
struct RowWrites {
    key: String,
    requests: Vec<(usize, Change, Option<Expect>)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Statement {
    Insert,
    Update,
    Delete,
}

impl TableWriter {
    /// Says for each whether it was applied.
    pub async fn apply(&self, requests: Vec<Request>) -> Vec<Result<bool>> {
        let (mut results, mut by_key) = (vec![None; requests.len()], BTreeMap::<_, Vec<_>>::new());
        for (at, (Write { key, change, .. }, expect)) in requests.into_iter().enumerate() {
            match &change {
                Change::Put(offered) if cells::check(offered).is_err() => {
                    results[at] = cells::check(offered).err().map(Err);
                }
                _ => by_key.entry(key).or_default().push((at, change, expect)),
            }
        }
        let mut rows: Vec<_> =
            by_key.into_iter().map(|(key, requests)| RowWrites { key, requests }).collect();
        let write_all = async {
            let (mut connection, mut may_guess) = (self.pool.get().await?, true);
            while !rows.is_empty() {
                self.try_rows(&mut connection, &rows, std::mem::take(&mut may_guess), &mut results)
                    .await?;
                rows.retain(|row| results[row.requests[0].0].is_none());
            }
            Ok(false)
        };
        let for_the_rest = within(BATCH_TIME, write_all).await;
        results.into_iter().map(|result| result.unwrap_or_else(|| for_the_rest.clone())).collect()
    }

    /// Fills in the results of each row that no other writer got to first.
    async fn try_rows(
        &self,
        connection: &mut Connection,
        rows: &[RowWrites],
        may_guess: bool,
        results: &mut [Option<Result<bool>>],
    ) -> Result<()> {
        let is_unread = |row: &RowWrites| may_guess && row.needs_no_read();
        let keys: Vec<_> =
            rows.iter().filter(|row| !is_unread(row)).map(|row| row.key.as_bytes()).collect();
        let mut held: HashMap<String, (Vec<Cell>, Stamp)> = HashMap::new();
        if !keys.is_empty() {
            let read = statements::get(connection, self.table, &keys).await?;
            held.extend(read.into_iter().map(|(row, stamp)| (row.key, (row.cells, stamp))));
        }
        let mut settle = |outcomes: &[(usize, bool)]| {
            outcomes.iter().for_each(|&(at, is_applied)| results[at] = Some(Ok(is_applied)));
        };
        let mut planned = Vec::new();
        for row in rows {
            let (before, stamp) = held.remove(&row.key).unzip();
            let before = before.unwrap_or_default();
            let (after, outcomes) = row.applied_to(before.clone());
            let statement = match (after.is_empty(), stamp) {
                _ if after == before && !is_unread(row) => {
                    settle(&outcomes);
                    continue;
                }
                (true, _) => Statement::Delete,
                (false, None) => Statement::Insert,
                (false, Some(_)) => Statement::Update,
            };
            planned.push((statement, &row.key, after, stamp, outcomes));
        }
        for statement in [Statement::Insert, Statement::Update, Statement::Delete] {
            let own: Vec<_> = planned.iter().filter(|plan| plan.0 == statement).collect();
            let mut changes = Changes::default();
            for (_, key, after, stamp, _) in &own {
                changes.keys.push(key.as_bytes());
                changes.blobs.extend(
                    (!after.is_empty())
                        .then(|| cells::encode_row(self.table, key, after))
                        .transpose()?,
                );
                changes.stamps_read.push(*stamp);
            }
            let written = match statement {
                Statement::Insert => statements::insert(connection, self.table, &changes).await?,
                Statement::Update => statements::update(connection, self.table, &changes).await?,
                Statement::Delete => statements::delete(connection, self.table, &changes).await?,
            };
            for (_, key, _, stamp, outcomes) in own {
                if written.contains(*key) || (statement == Statement::Delete && stamp.is_none()) {
                    settle(outcomes);
                }
            }
        }
        Ok(())
    }
}

impl RowWrites {
    fn needs_no_read(&self) -> bool {
        match &self.requests[..] {
            [(_, Change::Delete, None)] => true,
            [(_, Change::Put(offered), expect)] => {
                cells::meet(&[], *expect) && offered.iter().all(|cell| cell.version == 1)
            }
            _ => false,
        }
    }

    /// The cells afterwards, and for each request whether it was applied.
    fn applied_to(&self, mut held: Vec<Cell>) -> (Vec<Cell>, Vec<(usize, bool)>) {
        let mut outcomes = Vec::new();
        for (at, change, expect) in &self.requests {
            let is_applied = cells::meet(&held, *expect);
            held = match change {
                _ if !is_applied => held,
                Change::Put(offered) => cells::merge(held, offered.clone()),
                Change::Delete => Vec::new(),
            };
            outcomes.push((*at, is_applied));
        }
        (held, outcomes)
    }
}

impl BatchHandler for TableWriter {
    type Request = Vec<Request>;
    type Answer = Vec<Result<bool>>;
    const CONCURRENCY: usize = 1;
    const BATCH_WEIGHT: usize = 2000;

    /// A kilobyte counts as a row, which keeps a statement to some megabytes.
    fn weight(requests: &Self::Request) -> usize {
        requests.iter().map(|(write, _)| 1 + write.size() / 1024).sum()
    }

    async fn run(&self, work: Vec<Self::Request>) -> Result<Vec<Result<Self::Answer>>> {
        let counts: Vec<_> = work.iter().map(Vec::len).collect();
        let mut results = self.apply(work.into_iter().flatten().collect()).await.into_iter();
        Ok(counts.into_iter().map(|count| Ok(results.by_ref().take(count).collect())).collect())
    }
}
