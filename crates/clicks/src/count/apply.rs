//! The plan that counts batches, and what it changes.

use std::collections::{BTreeMap, HashMap};

use bytes::Bytes;
use model::UserId;
use serde::{Deserialize, Serialize};
use store::{Row, Table, Version, Write};

use super::{
    fold::{Fold, can_stay_loose, folded},
    head::Head,
    rollups::{Addition, Counted, with_additions},
};
use crate::{
    Result,
    compute::compute,
    keys::{Day, LinkDay, Shard},
    summary::{Block, Life, Loose, Totals, or_restart, put},
};

/// Bounds the rows in memory, and how long another write waits behind ours.
const LINKS_AT_ONCE: usize = 2000;

/// Holds the clicks themselves. Each change follows from them, so every worker finds the same.
#[derive(Serialize, Deserialize)]
pub struct Counting {
    pub marks: Vec<String>,
    /// In order of owner, day and link.
    pub blocks: Vec<(LinkDay, Bytes)>,
    /// True of a plan that a worker of format 2 began, and may be applying still.
    #[serde(skip)]
    pub leaves_none_loose: bool,
}

/// What a plan changes once all its links' blocks and rollups are written.
#[derive(Default)]
struct Last {
    owners: BTreeMap<(UserId, Day), Addition>,
    totals: Vec<Write>,
}

/// A plan's work on some of its links.
struct Step {
    shard: Shard,
    epoch: Version,
    leaves_none_loose: bool,
    blocks: Vec<Write>,
    folds: Vec<Fold>,
    last: Last,
}

impl Counting {
    pub fn size(&self) -> usize {
        self.blocks.iter().map(|(_, block)| block.len() + size_of::<LinkDay>()).sum()
    }

    /// Returns, for each of its blocks, whose it is.
    pub async fn apply(self, head: &Head, epoch: Version) -> Result<Vec<LinkDay>> {
        let Self { marks, mut blocks, leaves_none_loose } = self;
        let Head { ref store, shard } = *head;
        blocks.sort_by_key(|(of, _)| (of.owner, of.link));
        let counted = blocks.iter().map(|(of, _)| *of).collect();

        let (mut blocks, mut last) = (blocks.into_iter().peekable(), Last::default());
        while blocks.peek().is_some() {
            let mut some: Vec<_> = blocks.by_ref().take(LINKS_AT_ONCE).collect();
            while let Some(more) =
                blocks.next_if(|(of, _)| some.last().is_some_and(|(last, _)| last.link == of.link))
            {
                some.push(more);
            }
            // Read before any rollup. A stalled worker that sees a later erasure here is then
            // sure to find the rollups at this epoch or past it, and leaves them alone.
            let keys = some.iter().map(|(of, _)| of.link.to_string()).collect();
            let totals = store.get_many(Table::LinkTotals, keys).await?;
            let mut step =
                Step { shard, epoch, leaves_none_loose, blocks: vec![], folds: vec![], last };
            let step = compute(move || step.add_links(&some, &totals).map(|()| step)).await?;
            store.write_all(step.blocks).await?;
            store.write_all(folded(store, shard, epoch, step.folds).await?).await?;
            last = step.last;
        }

        let mut owners = last.owners.into_values().peekable();
        while owners.peek().is_some() {
            let some = owners.by_ref().take(LINKS_AT_ONCE).collect();
            store.write_all(with_additions(store, shard, epoch, some).await?).await?;
        }
        // Last, so that whoever sees a link's new total finds its reports complete.
        store.write_all(last.totals).await?;
        let marks = marks.into_iter().map(|mark| put(Table::CountedBatches, mark, 1, Vec::new()));
        store.write_all(marks.collect()).await?;
        Ok(counted)
    }
}

impl Step {
    fn add_links(
        &mut self,
        blocks: &[(LinkDay, Bytes)],
        totals: &HashMap<String, Row>,
    ) -> store::Result<()> {
        for blocks in blocks.chunk_by(|(a, _), (b, _)| a.link == b.link) {
            self.add_link(blocks, totals.get(&blocks[0].0.link.to_string()))?;
        }
        Ok(())
    }

    fn add_link(&mut self, blocks: &[(LinkDay, Bytes)], row: Option<&Row>) -> store::Result<()> {
        let (LinkDay { owner, link, .. }, epoch) = (blocks[0].0, self.epoch);
        let mut totals = or_restart(row.map(Totals::read));
        if totals.life != Life::Counted {
            return Ok(());
        }
        let mut new = Vec::with_capacity(blocks.len());
        for of_a_day in blocks.chunk_by(|(a, _), (b, _)| a == b) {
            for (index, (of, bytes)) in of_a_day.iter().enumerate() {
                let (block, day) = (Block::decode(bytes)?, of.day);
                let counted = Counted { link, epoch, bytes: bytes.clone() };
                totals.add(day, &block);
                (self.last.owners.entry((of.owner, day)))
                    .or_insert_with(|| Addition::new(of.owner, day))
                    .push(counted.clone(), &block);
                self.blocks.push(put(Table::ClickBlocks, of.block(epoch, index), 1, bytes.clone()));
                new.push((day, counted));
            }
        }
        // An earlier try got as far as the totals, and so has written the link's rollups.
        if row.is_some_and(|row| row.version() >= epoch) {
            return Ok(());
        }
        if !self.leaves_none_loose && can_stay_loose(link, &totals.loose, &new) {
            totals.loose.extend(new.iter().map(|&(day, _)| Loose {
                day,
                shard: self.shard,
                epoch,
            }));
        } else {
            self.folds.push(Fold { link, owner, loose: std::mem::take(&mut totals.loose), new });
        }
        self.last.totals.push(totals.write(link, epoch)?);
        Ok(())
    }
}
