//! Counts distinct visitors in bounded space: a theta sketch that also keeps each hash's clicks.
//!
//! It holds every hash below a limit, and lowers the limit when it has too many. Until then it
//! is exact. Unlike HyperLogLog, it lets a deleted link's visitors be taken out of its owner's.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The standard error is one over its square root: 1.1%.
const CAPACITY: usize = 8192;
const HASH_SPACE: u64 = 1 << 48;

#[derive(Clone, Debug)]
pub struct Sketch {
    limit: u64,
    /// Hashes with their clicks. In order, and without repeats, after [`Self::settle`].
    entries: Vec<(u64, u64)>,
}

impl Default for Sketch {
    fn default() -> Self {
        Self { limit: HASH_SPACE, entries: Vec::new() }
    }
}

impl Sketch {
    #[inline]
    pub fn insert(&mut self, [a, b, c, d, e, f]: [u8; 6]) {
        let hash = u64::from_le_bytes([a, b, c, d, e, f, 0, 0]);
        if hash != 0 {
            self.push(hash, 1);
        }
    }

    pub fn add(&mut self, more: &Self) {
        self.limit = self.limit.min(more.limit);
        for &(hash, clicks) in &more.entries {
            self.push(hash, clicks);
        }
    }

    /// Adds a sketch in its stored form, which is read only as far as this one's limit.
    /// `None` if it is damaged.
    pub fn add_stored(&mut self, stored: &[u8]) -> Option<()> {
        let ((limit, length), mut rest) = postcard::take_from_bytes::<(u64, usize)>(stored).ok()?;
        self.limit = self.limit.min(limit);
        let mut hash: u64 = 0;
        for _ in 0..length {
            let (gap, clicks);
            ((gap, clicks), rest) = postcard::take_from_bytes(rest).ok()?;
            hash = hash.saturating_add(gap);
            if hash >= self.limit {
                break;
            }
            self.push(hash, clicks);
        }
        Some(())
    }

    /// Takes away a settled part of what was added. A part has fewer visitors than the whole, so
    /// its limit is no lower, and it knows each of its hashes that the whole holds.
    pub fn subtract(&mut self, part: &Self) {
        self.settle();
        self.entries.retain_mut(|(hash, clicks)| {
            if let Ok(place) = part.entries.binary_search_by_key(hash, |&(hash, _)| hash) {
                *clicks = clicks.saturating_sub(part.entries[place].1);
            }
            *clicks > 0
        });
    }

    pub fn settle(&mut self) {
        self.entries.retain(|&(hash, _)| hash < self.limit);
        // The stable sort merges runs that are in order already, as stored sketches are.
        self.entries.sort_by_key(|&(hash, _)| hash);
        self.entries.dedup_by(|repeat, kept| {
            let is_repeat = repeat.0 == kept.0;
            kept.1 += if is_repeat { repeat.1 } else { 0 };
            is_repeat
        });
        if let Some(&(first_dropped, _)) = self.entries.get(CAPACITY) {
            self.limit = first_dropped;
            self.entries.truncate(CAPACITY);
        }
    }

    pub fn estimate(&mut self) -> u64 {
        self.settle();
        let sampled = self.entries.len() as u128 * u128::from(HASH_SPACE);
        (sampled / u128::from(self.limit.max(1))) as u64
    }

    #[inline]
    fn push(&mut self, hash: u64, clicks: u64) {
        match self.entries.last_mut() {
            _ if hash >= self.limit => {}
            Some(last) if last.0 == hash => last.1 += clicks,
            _ => {
                self.entries.push((hash, clicks));
                if self.entries.len() >= 3 * CAPACITY {
                    self.settle();
                }
            }
        }
    }
}

/// Stored as the limit, then each hash's gap after the one before, with its clicks.
impl Serialize for Sketch {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let mut stored = self.clone();
        stored.settle();
        let mut previous = 0;
        for (hash, _) in &mut stored.entries {
            *hash -= std::mem::replace(&mut previous, *hash);
        }
        (stored.limit, stored.entries).serialize(to)
    }
}

impl<'de> Deserialize<'de> for Sketch {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let (limit, mut entries): (u64, Vec<(u64, u64)>) = Deserialize::deserialize(from)?;
        let mut previous: u64 = 0;
        for (hash, _) in &mut entries {
            previous = previous.saturating_add(*hash);
            *hash = previous;
        }
        Ok(Self { limit, entries })
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::StdRng};

    use super::*;
    use crate::summary::{decode, encode};

    fn visitors(seed: u64, count: usize) -> Vec<[u8; 6]> {
        let mut random = StdRng::seed_from_u64(seed);
        (0..count).map(|_| random.random()).collect()
    }

    fn stored(visitors: &[[u8; 6]]) -> Sketch {
        let mut sketch = Sketch::default();
        visitors.iter().for_each(|&visitor| sketch.insert(visitor));
        decode(&encode(&sketch).unwrap()).unwrap()
    }

    fn assert_within_three_percent(estimate: u64, truth: usize) {
        let error = (estimate as f64 / truth as f64 - 1.0).abs();
        assert!(error < 0.03, "{estimate} for {truth}");
    }

    #[test]
    fn small_counts_are_exact_however_often_each_visitor_returns() {
        for count in [0, 1, 2, 500, CAPACITY] {
            assert_eq!(stored(&visitors(1, count).repeat(4)).estimate(), count as u64);
        }
    }

    #[test]
    fn large_counts_are_within_three_percent_when_merged_from_overlapping_parts() {
        for (seed, count) in [(1, 10_000), (2, 50_000), (3, 200_000), (4, 1_000_000)] {
            let all = visitors(seed, count);
            let mut whole = stored(&all[..count * 2 / 3]);
            let (more, mut read_in_part) = (stored(&all[count / 3..]), whole.clone());
            whole.add(&more);
            read_in_part.add_stored(&encode(&more).unwrap()).unwrap();
            assert_eq!(whole.estimate(), stored(&all).estimate());
            assert_eq!(encode(&read_in_part), encode(&whole));
            assert_within_three_percent(whole.estimate(), count);
        }
    }

    #[test]
    fn subtracting_a_part_keeps_the_visitors_that_it_shared() {
        for count in [300, 90_000] {
            let all = visitors(5, count);
            let (kept, gone) = (stored(&all[..count * 2 / 3]), stored(&all[count / 3..]));
            let mut whole = kept.clone();
            whole.add(&gone);
            whole.subtract(&gone);
            assert_within_three_percent(whole.estimate(), count * 2 / 3);
        }
    }
}
