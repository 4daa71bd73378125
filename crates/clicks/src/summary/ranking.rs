//! Clicks by value, with a bound on how many values are told apart.

use std::{cmp::Reverse, collections::hash_map::Entry, hash::Hash};

use foldhash::{HashMap, HashMapExt};
use serde::{Deserialize, Serialize};

/// With more values than this, the rarest move to `other`.
const MOST_VALUES: usize = 500;
/// That leaves this many, so that a newcomer has time to outgrow a flood of one-off values.
const VALUES_KEPT: usize = 400;
const FEW_VALUES: usize = 24;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ranking<K> {
    /// A value may repeat until [`Self::compact`].
    pub counts: Vec<(K, u64)>,
    pub other: u64,
}

impl<K> Default for Ranking<K> {
    fn default() -> Self {
        Self { counts: Vec::new(), other: 0 }
    }
}

impl<K: Copy + Eq + Hash> Ranking<K> {
    pub fn push(&mut self, value: K, clicks: u64) {
        if clicks > 0 {
            self.counts.push((value, clicks));
        }
    }

    pub fn add(&mut self, more: &Self) {
        self.counts.extend_from_slice(&more.counts);
        self.other += more.other;
    }

    /// Merges repeats and cuts the long tail. The result depends only on what was added, and
    /// in what order, so a replay writes the same bytes.
    pub fn compact(&mut self) {
        if self.counts.len() <= FEW_VALUES {
            return self.compact_few();
        }
        let mut indexes = HashMap::with_capacity(self.counts.len().min(2 * MOST_VALUES));
        let mut merged: Vec<(K, u64)> = Vec::with_capacity(indexes.capacity());
        for (value, clicks) in self.counts.drain(..) {
            match indexes.entry(value) {
                Entry::Occupied(index) => {
                    let index: usize = *index.get();
                    merged[index].1 += clicks;
                }
                Entry::Vacant(index) => {
                    index.insert(merged.len());
                    merged.push((value, clicks));
                }
            }
        }
        if merged.len() > MOST_VALUES {
            merged.sort_by_key(|&(_, clicks)| Reverse(clicks));
            self.other += merged.drain(VALUES_KEPT..).map(|(_, clicks)| clicks).sum::<u64>();
        }
        self.counts = merged;
    }

    /// The same in place, which for the usual handful of values is much quicker than hashing.
    fn compact_few(&mut self) {
        let mut distinct = 0;
        for index in 0..self.counts.len() {
            let (value, clicks) = self.counts[index];
            match self.counts[..distinct].iter_mut().find(|(held, _)| *held == value) {
                Some((_, held)) => *held += clicks,
                None => {
                    self.counts[distinct] = (value, clicks);
                    distinct += 1;
                }
            }
        }
        self.counts.truncate(distinct);
    }

    /// Takes away a part of what was added, leaving at most `total` clicks.
    pub fn subtract(&mut self, part: &Self, total: u64) {
        let mut owed: HashMap<K, u64> = part.counts.iter().copied().collect();
        for (value, clicks) in &mut self.counts {
            if let Some(owed) = owed.get_mut(value) {
                let taken = (*clicks).min(*owed);
                *clicks -= taken;
                *owed -= taken;
            }
        }
        self.other = self.other.saturating_sub(part.other + owed.values().sum::<u64>());

        // The part's own long tail does not say which values it held: the rarest pay for it.
        self.counts.sort_by_key(|&(_, clicks)| Reverse(clicks));
        let mut room = total;
        for clicks in self.counts.iter_mut().map(|(_, clicks)| clicks).chain([&mut self.other]) {
            *clicks = room.min(*clicks);
            room -= *clicks;
        }
        self.counts.retain(|&(_, clicks)| clicks > 0);
    }
}
