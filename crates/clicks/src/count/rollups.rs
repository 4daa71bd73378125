//! Adds blocks to the rollups of a link or an owner.
//!
//! A rollup holds every block of its subject and period up to its own version, and no later one.
//! So a block is added only to the rows that are older than it, and adding it again changes nothing.

use std::collections::{BTreeMap, BTreeSet, HashMap, btree_map::Entry};

use bytes::Bytes;
use model::LinkId;
use store::{Row, Store, Table, Version, Write, versioned::encode};

use crate::{
    Result,
    compute::compute,
    keys::{self, Day, QUARTER_MILLIS, Shard},
    summary::{Block, QuarterRollup, Rollup, Sketch, put, read_or_zero},
};

/// A block that is stored, or is about to be.
#[derive(Clone)]
pub struct Counted {
    pub link: LinkId,
    pub epoch: Version,
    pub bytes: Bytes,
}

/// Blocks for one subject and day, in order of epoch.
pub struct Addition {
    /// A link's id or an owner's.
    subject: String,
    day: Day,
    blocks: Vec<Counted>,
    /// The indexes in the day of the quarters that they have clicks in.
    quarters: BTreeSet<u32>,
}

/// The rollups that some additions touch, as they are stored.
struct Stored {
    quarters: HashMap<String, Row>,
    visitors: HashMap<String, Row>,
    days: HashMap<String, Row>,
}

/// The writes that make the additions, at the version `epoch`.
pub async fn with_additions(
    store: &Store,
    shard: Shard,
    epoch: Version,
    additions: Vec<Addition>,
) -> Result<Vec<Write>> {
    if additions.is_empty() {
        return Ok(Vec::new());
    }
    let quarter_keys = additions.iter().flat_map(|addition| {
        addition.quarters.iter().map(move |&index| addition.quarter_key(index, shard))
    });
    let day_keys: Vec<_> = additions.iter().map(|addition| addition.day_key(shard)).collect();
    let (quarters, visitors, days) = tokio::try_join!(
        store.get_many(Table::QuarterRollups, quarter_keys.collect()),
        store.get_many(Table::DayVisitors, day_keys.clone()),
        store.get_many(Table::DayRollups, day_keys),
    )?;
    let stored = Stored { quarters, visitors, days };
    compute(move || {
        let mut writes = Vec::with_capacity(additions.len() * 3);
        for addition in &additions {
            addition.add_to(&stored, shard, epoch, &mut writes)?;
        }
        Ok(writes)
    })
    .await
}

impl Addition {
    pub fn new(subject: impl ToString, day: Day) -> Self {
        Self { subject: subject.to_string(), day, blocks: Vec::new(), quarters: BTreeSet::new() }
    }

    pub fn push(&mut self, counted: Counted, decoded: &Block<'_>) {
        self.quarters.extend(decoded.by_quarter().map(|clicks| clicks[0].at / QUARTER_MILLIS));
        self.blocks.push(counted);
    }

    fn day_key(&self, shard: Shard) -> String {
        keys::rollup(&self.subject, self.day.0, shard)
    }

    fn quarter_key(&self, index: u32, shard: Shard) -> String {
        keys::rollup(&self.subject, self.day.quarter(index), shard)
    }

    fn add_to(
        &self,
        stored: &Stored,
        shard: Shard,
        epoch: Version,
        writes: &mut Vec<Write>,
    ) -> store::Result<()> {
        let mut sums = Sums { blocks: &self.blocks, by_start: BTreeMap::new() };
        for &index in &self.quarters {
            let key = self.quarter_key(index, shard);
            let row = stored.quarters.get(&key);
            if let Some(QuarterRollup(rollup, visitors)) =
                sums.lacking_from(row)?.get(&index).map(Box::as_ref)
            {
                let mut sum: QuarterRollup<'_> = read_or_zero(row)?;
                sum.0.add(rollup);
                sum.0.compact();
                sum.1.add(visitors);
                writes.push(put(Table::QuarterRollups, key, epoch, encode(&sum)?));
            }
        }

        let key = self.day_key(shard);
        let row = stored.visitors.get(&key);
        let mut visitors: Sketch = read_or_zero(row)?;
        let more = sums.lacking_from(row)?;
        more.values().for_each(|quarter| visitors.add(&quarter.1));
        let estimate = visitors.estimate();
        if !more.is_empty() {
            writes.push(put(Table::DayVisitors, key.clone(), epoch, encode(&visitors)?));
        }

        let row = stored.days.get(&key);
        let more = sums.lacking_from(row)?;
        if !more.is_empty() {
            let mut sum: Rollup<'_> = read_or_zero(row)?;
            more.values().for_each(|quarter| sum.add(&quarter.0));
            sum.compact();
            sum.visitors = estimate;
            writes.push(put(Table::DayRollups, key, epoch, encode(&sum)?));
        }
        Ok(())
    }
}

/// By their index in the day.
type Quarters<'a> = BTreeMap<u32, Box<QuarterRollup<'a>>>;

/// What the blocks from some index onwards add up to. As a rule every row lacks them all.
struct Sums<'a> {
    blocks: &'a [Counted],
    by_start: BTreeMap<usize, Quarters<'a>>,
}

impl<'a> Sums<'a> {
    fn lacking_from(&mut self, row: Option<&Row>) -> store::Result<&Quarters<'a>> {
        let version = row.map_or(0, Row::version);
        let start = self.blocks.partition_point(|block| block.epoch <= version);
        Ok(match self.by_start.entry(start) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(entry) => entry.insert(sum_up(&self.blocks[start..])?),
        })
    }
}

fn sum_up(blocks: &[Counted]) -> store::Result<Quarters<'_>> {
    let mut quarters = Quarters::new();
    for Counted { link, bytes, .. } in blocks {
        let block = Block::decode(bytes)?;
        for clicks in block.by_quarter() {
            let QuarterRollup(rollup, visitors) =
                &mut **quarters.entry(clicks[0].at / QUARTER_MILLIS).or_default();
            block.add_to(*link, clicks.iter(), rollup, visitors);
        }
    }
    for quarter in quarters.values_mut() {
        quarter.0.compact();
        quarter.1.compact();
    }
    Ok(quarters)
}
