//! The commit that counts batches, and what it changes.

use std::collections::{BTreeMap, HashMap};

use bytes::Bytes;
use model::WorkspaceId;
use serde::{Deserialize, Serialize};
use store::{Row, Table, Version, Write};

use super::{
    merge::{Merge, can_stay_unmerged, merge_writes},
    outbox::Note,
    rollups::{Addition, Counted, with_additions},
    writer::CommitWriter,
};
use crate::{
    Result,
    compute::compute,
    keys::{Day, LinkDay, Shard},
    most_clicked,
    summary::{Block, ErasureState, Totals, UnmergedBlock, put},
};

/// Bounds the rows in memory, and how long another write waits behind ours.
const LINKS_AT_ONCE: usize = 2000;

/// Holds the clicks themselves. Each change follows from them, so every worker finds the same.
#[derive(Serialize, Deserialize)]
pub struct Counting {
    pub marks: Vec<String>,
    /// In order of owner, day and link.
    pub blocks: Vec<(LinkDay, Bytes)>,
    /// True of a commit that a worker of format 2 or older began, and may be applying still.
    #[serde(skip)]
    pub merges_at_once: bool,
}

/// What a commit changes once all its links' blocks and rollups are written.
#[derive(Default)]
struct FinalWrites {
    owners: BTreeMap<(WorkspaceId, Day), Addition>,
    totals: Vec<Write>,
}

/// A commit's work on some of its links.
struct Chunk {
    shard: Shard,
    epoch: Version,
    merges_at_once: bool,
    blocks: Vec<Write>,
    merges: Vec<Merge>,
    last: FinalWrites,
}

impl Counting {
    pub fn size(&self) -> usize {
        self.blocks.iter().map(|(_, block)| block.len() + size_of::<LinkDay>()).sum()
    }

    /// Returns, for each of its blocks, whose it is.
    pub async fn apply(self, writer: CommitWriter<'_>) -> Result<Vec<LinkDay>> {
        let Self { marks, mut blocks, merges_at_once } = self;
        let CommitWriter { store, shard, epoch, .. } = writer;
        blocks.sort_by_key(|(of, _)| (of.owner, of.link));
        let note = Note::of_blocks(&blocks, epoch);
        let counted = blocks.iter().map(|(of, _)| *of).collect();

        let (mut blocks, mut last) = (blocks.into_iter().peekable(), FinalWrites::default());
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
            let mut chunk =
                Chunk { shard, epoch, merges_at_once, blocks: vec![], merges: vec![], last };
            let chunk = compute(move || chunk.add_links(&some, &totals).map(|()| chunk)).await?;
            writer.write_all(chunk.blocks).await?;
            writer.write_all(merge_writes(store, shard, epoch, chunk.merges).await?).await?;
            last = chunk.last;
        }

        let mut owners = last.owners.into_values().peekable();
        while owners.peek().is_some() {
            let some = owners.by_ref().take(LINKS_AT_ONCE).collect();
            writer.write_all(with_additions(store, shard, epoch, some).await?).await?;
        }
        // Last, so that whoever sees a link's new total finds its reports complete.
        writer.write_all(last.totals).await?;
        note.leave(writer).await?;
        let marks = marks.into_iter().map(|mark| put(Table::CountedBatches, mark, 1, Vec::new()));
        writer.write_all(marks.collect()).await?;
        Ok(counted)
    }
}

impl Chunk {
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
        let mut totals = Totals::read(row)?;
        if totals.state != ErasureState::Counted {
            return Ok(());
        }
        let (mut new, clicks_before) = (Vec::with_capacity(blocks.len()), totals.clicks);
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
        if !self.merges_at_once && can_stay_unmerged(link, &totals.unmerged, &new) {
            totals.unmerged.extend(new.iter().map(|&(day, _)| UnmergedBlock {
                day,
                shard: self.shard,
                epoch,
            }));
        } else {
            self.merges.push(Merge {
                link,
                owner,
                unmerged: std::mem::take(&mut totals.unmerged),
                new,
            });
        }
        self.blocks.extend(most_clicked::grown(owner, link, clicks_before, totals.clicks));
        self.last.totals.push(totals.write(link, epoch)?);
        Ok(())
    }
}
