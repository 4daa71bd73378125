//! The enriched clicks of the batches that a worker has in hand.

use std::collections::BTreeMap;

use bytes::Bytes;
use foldhash::HashMap;
use store::Format;

use super::apply::Counting;
use crate::{
    Batch, BatchId, Click,
    enrich::Enricher,
    keys::{Day, LinkDay, Shard},
    summary::{Block, Profile},
};

// These bound a worker's memory. The more clicks a round has for each link, the less each costs.
const MOST_CLICKS: usize = 500_000;
const MOST_GROUPS: usize = 16_000;
const MOST_BATCHES: usize = 2000;

#[derive(Default)]
pub struct Round {
    /// Each batch with the time that dates its marks.
    batches: Vec<(BatchId, i64)>,
    groups: HashMap<LinkDay, Vec<Pending>>,
    clicks: usize,
}

#[derive(Clone, Copy)]
struct Pending {
    at: u32,
    visitor: [u8; 6],
    profile: Profile,
    /// An index into the round's batches.
    batch: u16,
}

impl Round {
    pub fn add(&mut self, batch: &Batch, enricher: &mut Enricher) {
        let Some(first) = batch.clicks().next() else { return };
        self.add_dated(batch, first.at, |click| enricher.profile(click));
    }

    /// Its marks are dated on the last day, so that no clean-up removes them.
    pub fn add_imported(&mut self, batch: &Batch, enricher: &mut Enricher) {
        self.add_dated(batch, i64::MAX, |click| Profile {
            is_bot: click.is_prefetch,
            ..enricher.profile(click)
        });
    }

    fn add_dated(
        &mut self,
        batch: &Batch,
        date: i64,
        mut profile: impl FnMut(&Click<'_>) -> Profile,
    ) {
        if self.batches.iter().any(|(id, _)| *id == batch.id) {
            return;
        }
        let index = self.batches.len() as u16;
        self.batches.push((batch.id, date));
        for click in batch.clicks() {
            let (day, at) = Day::split(click.at);
            let [visitor @ .., _, _] = click.visitor.to_le_bytes();
            let pending = Pending { at, visitor, profile: profile(&click), batch: index };
            let group = LinkDay { owner: click.owner, day, link: click.link };
            self.groups.entry(group).or_default().push(pending);
            self.clicks += 1;
        }
    }

    /// Counts a link once for each day that it has clicks on.
    pub fn links(&self) -> usize {
        self.groups.len()
    }

    pub fn is_full(&self) -> bool {
        self.clicks >= MOST_CLICKS
            || self.groups.len() >= MOST_GROUPS
            || self.batches.len() >= MOST_BATCHES
    }

    /// Divides the round among the shards, in the order to count them. Its profiles refer to `names`.
    pub fn split(self, names: Vec<String>, format: Format) -> Vec<ShardClicks> {
        let mut groups: Vec<_> = self.groups.into_iter().collect();
        groups.sort_unstable_by_key(|(group, _)| *group);
        let mut by_shard: BTreeMap<Shard, Vec<_>> = BTreeMap::new();
        for (group, mut clicks) in groups {
            clicks.sort_by_key(|click| click.at);
            by_shard.entry(Shard::of(group.link, format)).or_default().push((group, clicks));
        }

        let names: std::sync::Arc<[String]> = names.into();
        let share = |(shard, groups): (Shard, Vec<(LinkDay, Vec<Pending>)>)| {
            let mut marks = vec![None; self.batches.len()];
            for click in groups.iter().flat_map(|(_, clicks)| clicks) {
                let (id, at) = self.batches[usize::from(click.batch)];
                // The day comes early in the key, so that old marks can be removed as a range.
                let mark = || format!("{shard}#{}#{id}", Day::of(at));
                marks[usize::from(click.batch)].get_or_insert_with(mark);
            }
            ShardClicks { shard, marks, groups, names: names.clone() }
        };
        let mut shares: Vec<_> = by_shard.into_iter().map(share).collect();
        // Workers hold different batches, so they begin at different shards and form no convoy.
        if let Some((id, _)) = self.batches.first() {
            let first = crc32fast::hash(id.to_string().as_bytes()) as usize % shares.len().max(1);
            shares.rotate_left(first);
        }
        shares
    }
}

/// One shard's part of a round.
pub struct ShardClicks {
    pub shard: Shard,
    /// For each of the round's batches with clicks here, the key that marks them as counted.
    marks: Vec<Option<String>>,
    groups: Vec<(LinkDay, Vec<Pending>)>,
    names: std::sync::Arc<[String]>,
}

impl ShardClicks {
    pub fn marks(&self) -> Vec<String> {
        self.marks.iter().flatten().cloned().collect()
    }

    /// The commit that counts the batches with these marks.
    pub fn to_commit(&self, marks: &[String]) -> store::Result<Counting> {
        let is_wanted = |mark: &Option<String>| mark.as_ref().is_some_and(|m| marks.contains(m));
        let wanted: Vec<bool> = self.marks.iter().map(is_wanted).collect();
        let mut blocks = Vec::new();
        for (group, clicks) in &self.groups {
            let clicks = clicks.iter().filter(|click| wanted[usize::from(click.batch)]);
            let mut clicks = clicks.map(|c| (c.at, c.visitor, c.profile)).peekable();
            while clicks.peek().is_some() {
                let block = Block::encode(clicks.by_ref().take(Block::CAPACITY), &self.names)?;
                blocks.push((*group, Bytes::from(block)));
            }
        }
        Ok(Counting { marks: marks.to_vec(), blocks, merges_at_once: false })
    }
}
