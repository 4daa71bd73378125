//! Brings a link's unmerged blocks into its rollups.
//!
//! Rewriting three rollups for a few clicks costs far more than the clicks do. So a small block
//! stays *unmerged*, listed in its link's totals, until several can be merged together.

use std::collections::{BTreeMap, HashMap};

use model::{LinkId, WorkspaceId};
use store::{Error, Row, Store, Table, Version, Write};

use super::{
    rollups::{Addition, Counted, with_additions},
    writer::CommitWriter,
};
use crate::{
    Result,
    compute::compute,
    keys::{Day, LinkDay, Shard},
    summary::{Block, Totals, UnmergedBlock, VALUE},
};

// Every worker must decide alike for a commit, so these are part of the store's format.
const UNMERGED_BLOCK_BYTES: usize = 2048;
const MOST_UNMERGED_BLOCKS: usize = 16;
const COMMITS_BETWEEN_MERGES: u64 = 8;

/// The blocks that one link's rollups are to gain.
pub struct Merge {
    pub link: LinkId,
    pub owner: WorkspaceId,
    pub unmerged: Vec<UnmergedBlock>,
    /// Those of the pending commit.
    pub new: Vec<(Day, Counted)>,
}

/// Whether a commit's blocks for a link, in order of day, can join its unmerged ones.
pub fn can_stay_unmerged(link: LinkId, unmerged: &[UnmergedBlock], new: &[(Day, Counted)]) -> bool {
    let Some((_, first)) = new.first() else { return true };
    // Links are staggered, so that no commit merges them all. A commit takes two epochs.
    let is_due = (first.epoch / 2 + u64::from(link.0[2])).is_multiple_of(COMMITS_BETWEEN_MERGES);
    (unmerged.is_empty() || !is_due)
        && unmerged.len() + new.len() <= MOST_UNMERGED_BLOCKS
        && new.iter().all(|(_, block)| block.bytes.len() <= UNMERGED_BLOCK_BYTES)
        && new.windows(2).all(|pair| pair[0].0 != pair[1].0)
}

/// The writes that make the merges, at the version `epoch`.
pub async fn merge_writes(
    store: &Store,
    shard: Shard,
    epoch: Version,
    merges: Vec<Merge>,
) -> Result<Vec<Write>> {
    if merges.is_empty() {
        return Ok(Vec::new());
    }
    let keys = merges.iter().flat_map(|merge| merge.unmerged.iter().map(|it| merge.key_of(it)));
    let rows = store.get_many(Table::ClickBlocks, keys.collect()).await?;
    let additions = compute(move || {
        let mut additions = Vec::new();
        for merge in merges {
            additions.extend(merge.by_day(&rows)?.into_values());
        }
        Ok(additions)
    });
    with_additions(store, shard, epoch, additions.await?).await
}

/// The commit that merges all these links' unmerged blocks.
pub async fn merge_all(writer: CommitWriter<'_>, links: &[(LinkId, WorkspaceId)]) -> Result<()> {
    let CommitWriter { store, shard, epoch, .. } = writer;
    let rows = totals_of(store, links).await?;
    let (mut merges, mut writes) = (Vec::new(), Vec::new());
    for &(link, owner) in links {
        let row = rows.get(&link.to_string()).filter(|row| row.version() < epoch);
        let mut totals = Totals::read(row)?;
        if !totals.unmerged.is_empty() {
            merges.push(Merge {
                link,
                owner,
                unmerged: std::mem::take(&mut totals.unmerged),
                new: vec![],
            });
            writes.push(totals.write(link, epoch)?);
        }
    }
    writer.write_all(merge_writes(store, shard, epoch, merges).await?).await?;
    Ok(writer.write_all(writes).await?)
}

/// The rows of `link_totals` that these links have, by key.
pub async fn totals_of(
    store: &Store,
    links: &[(LinkId, WorkspaceId)],
) -> Result<HashMap<String, Row>> {
    let keys = links.iter().map(|(link, _)| link.to_string()).collect();
    Ok(store.get_many(Table::LinkTotals, keys).await?)
}

/// Those of the links that have an unmerged block from before a day.
pub fn unmerged_before(
    day: Day,
    links: &[(LinkId, WorkspaceId)],
    totals: &HashMap<String, Row>,
) -> store::Result<Vec<(LinkId, WorkspaceId)>> {
    let mut found = Vec::new();
    for &(link, owner) in links {
        let unmerged = Totals::read(totals.get(&link.to_string()))?.unmerged;
        if unmerged.iter().any(|block| block.day < day) {
            found.push((link, owner));
        }
    }
    Ok(found)
}

impl Merge {
    fn key_of(&self, unmerged: &UnmergedBlock) -> String {
        LinkDay { owner: self.owner, day: unmerged.day, link: self.link }.block(unmerged.epoch, 0)
    }

    fn by_day(self, rows: &HashMap<String, Row>) -> store::Result<BTreeMap<Day, Addition>> {
        let link = self.link;
        // One is missing for a stalled worker, or if it was written during a live backup.
        let unmerged = self.unmerged.iter().filter_map(|unmerged| {
            let bytes = rows.get(&self.key_of(unmerged))?.cell(VALUE)?.value.clone();
            Some((unmerged.day, Counted { link, epoch: unmerged.epoch, bytes }))
        });
        let mut days = BTreeMap::new();
        for (day, counted) in unmerged.chain(self.new.iter().cloned()) {
            match Block::decode(&counted.bytes) {
                Ok(block) => (days.entry(day).or_insert_with(|| Addition::new(link, day)))
                    .push(counted.clone(), &block),
                // Only its own clicks are lost, where failing would hold up the shard for ever.
                Err(error @ Error::Damaged(_)) => {
                    tracing::error!(%error, "a damaged block is left out of a rollup");
                }
                Err(error) => return Err(error),
            }
        }
        Ok(days)
    }
}
