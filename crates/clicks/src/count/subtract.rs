//! Takes a link's rollups away from its owner's, at most once for an epoch.

use std::collections::HashMap;

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use store::{
    Row, Table, Version, Write,
    versioned::{decode, encode},
};

use super::writer::CommitWriter;
use crate::{
    Result,
    compute::compute,
    summary::{QuarterRollup, Rollup, Sketch, put, read},
};

const ROWS_AT_ONCE: usize = 2000;

/// The kinds of rollup, in the order in which they are written: a day's needs its sketch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Counter {
    Quarter,
    DayVisitors,
    Day,
}

impl Counter {
    pub fn table(self) -> Table {
        match self {
            Self::Quarter => Table::QuarterRollups,
            Self::DayVisitors => Table::DayVisitors,
            Self::Day => Table::DayRollups,
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Delta {
    pub counter: Counter,
    pub key: String,
    /// In the same form as the row that it changes.
    pub value: Bytes,
}

pub async fn subtract(writer: CommitWriter<'_>, mut deltas: Vec<Delta>) -> Result<()> {
    let CommitWriter { store, epoch, .. } = writer;
    deltas.sort_by(|a, b| (a.counter, &a.key).cmp(&(b.counter, &b.key)));
    let mut deltas = deltas.into_iter().peekable();
    let mut subtractor = Subtractor { epoch, visitors: HashMap::new() };
    while let Some(counter) = deltas.peek().map(|delta| delta.counter) {
        // All the deltas for a row stay together, since it is written once.
        let mut some: Vec<Delta> = Vec::new();
        while let Some(delta) = deltas.next_if(|next| {
            let same_row = some.last().is_some_and(|last| last.key == next.key);
            next.counter == counter && (some.len() < ROWS_AT_ONCE || same_row)
        }) {
            some.push(delta);
        }
        let keys = some.iter().map(|delta| delta.key.clone()).collect();
        let rows = store.get_many(counter.table(), keys).await?;
        let writes;
        (writes, subtractor) =
            compute(move || Ok((subtractor.take_all(&some, &rows)?, subtractor))).await?;
        writer.write_all(writes).await?;
    }
    Ok(())
}

struct Subtractor {
    epoch: Version,
    /// The estimate of each day's sketch as this epoch leaves it, by key.
    visitors: HashMap<String, u64>,
}

impl Subtractor {
    fn take_all(
        &mut self,
        deltas: &[Delta],
        rows: &HashMap<String, Row>,
    ) -> store::Result<Vec<Write>> {
        let mut writes = Vec::new();
        for deltas in deltas.chunk_by(|a, b| a.key == b.key) {
            let Delta { counter, key, .. } = &deltas[0];
            // Retention may have removed it.
            let Some(row) = rows.get(key) else { continue };
            if row.version() < self.epoch {
                writes.push(put(counter.table(), key.clone(), self.epoch, self.take(row, deltas)?));
            } else if *counter == Counter::DayVisitors {
                self.visitors.insert(key.clone(), read::<Sketch>(row)?.estimate());
            }
        }
        Ok(writes)
    }

    fn take(&mut self, row: &Row, deltas: &[Delta]) -> store::Result<Vec<u8>> {
        match deltas[0].counter {
            Counter::Quarter => {
                let mut sum: QuarterRollup<'_> = read(row)?;
                for delta in deltas {
                    let QuarterRollup(rollup, visitors) = decode(&delta.value)?;
                    sum.0.subtract(&rollup);
                    sum.1.subtract(&visitors);
                }
                encode(&sum)
            }
            Counter::DayVisitors => {
                let mut sum: Sketch = read(row)?;
                for delta in deltas {
                    sum.subtract(&decode(&delta.value)?);
                }
                self.visitors.insert(row.key.clone(), sum.estimate());
                encode(&sum)
            }
            Counter::Day => {
                let mut sum: Rollup<'_> = read(row)?;
                for delta in deltas {
                    sum.subtract(&decode(&delta.value)?);
                }
                sum.visitors = self.visitors.remove(&row.key).unwrap_or(sum.visitors);
                encode(&sum)
            }
        }
    }
}
