//! Counts distinct visitors in bounded space: a theta sketch that also keeps each hash's clicks.
//!
//! It holds every hash below a limit, and lowers the limit when it has too many. Until then it
//! is exact. Unlike HyperLogLog, it lets a deleted link's visitors be taken out of its owner's.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use store::versioned::Versioned;

/// The standard error is one over its square root: 1.1%.
const CAPACITY: usize = 8192;
const HASH_SPACE: u64 = 1 << 48;
/// About this many hashes are sorted at once when stored sketches are added together.
const BAND: f64 = 2048.0;

#[derive(Clone, Debug)]
pub struct Sketch {
    limit: u64,
    /// Hashes with their clicks. In order, and without repeats, after [`Self::compact`].
    entries: Vec<(u64, u64)>,
}

impl Versioned<'_> for Sketch {
    const VERSION: u8 = 1;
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

    /// Takes away a compacted part of what was added. A part has fewer visitors than the whole, so
    /// its limit is no lower, and it knows each of its hashes that the whole holds.
    pub fn subtract(&mut self, part: &Self) {
        self.compact();
        self.entries.retain_mut(|(hash, clicks)| {
            if let Ok(index) = part.entries.binary_search_by_key(hash, |&(hash, _)| hash) {
                *clicks = clicks.saturating_sub(part.entries[index].1);
            }
            *clicks > 0
        });
    }

    pub fn compact(&mut self) {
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
        self.compact();
        scale_up(self.entries.len(), self.limit)
    }

    /// The estimate of this sketch and of others, which are in their postcard forms. It reads them side
    /// by side, a band of hashes at a time, and so only as far as their sum would keep.
    /// The error is the index of one that is damaged.
    pub fn estimate_with<'a>(
        mut self,
        stored: impl IntoIterator<Item = &'a [u8]>,
    ) -> Result<u64, usize> {
        self.compact();
        let mut own = self.entries.iter().map(|&(hash, _)| hash).peekable();
        let parts = stored.into_iter().enumerate().map(|(at, bytes)| Stored::open(bytes).ok_or(at));
        let mut parts = parts.collect::<Result<Vec<_>, _>>()?;
        let limit = parts.iter().map(|part| part.limit).fold(self.limit, u64::min);
        let own_density = self.entries.len() as f64 / self.limit.max(1) as f64;
        let density = own_density + parts.iter().map(Stored::density).sum::<f64>();
        let width = ((BAND / density) as u64).max(1);

        let (mut band, mut end, mut kept) = (Vec::new(), 0, 0);
        while end < limit {
            end = limit.min(end.saturating_add(width));
            band.clear();
            band.extend(std::iter::from_fn(|| own.next_if(|&hash| hash < end)));
            for (at, part) in parts.iter_mut().enumerate() {
                part.take_below(end, &mut band).ok_or(at)?;
            }
            band.sort_unstable();
            band.dedup();
            if let Some(&first_dropped) = band.get(CAPACITY - kept) {
                return Ok(scale_up(CAPACITY, first_dropped));
            }
            kept += band.len();
        }
        Ok(scale_up(kept, limit))
    }

    #[inline]
    fn push(&mut self, hash: u64, clicks: u64) {
        match self.entries.last_mut() {
            _ if hash >= self.limit => {}
            Some(last) if last.0 == hash => last.1 += clicks,
            _ => {
                self.entries.push((hash, clicks));
                if self.entries.len() >= 3 * CAPACITY {
                    self.compact();
                }
            }
        }
    }
}

fn scale_up(hashes: usize, limit: u64) -> u64 {
    (hashes as u128 * u128::from(HASH_SPACE) / u128::from(limit.max(1))) as u64
}

/// A stored sketch, part of which has been read.
struct Stored<'a> {
    limit: u64,
    /// The last hash that was taken.
    hash: u64,
    left: usize,
    rest: &'a [u8],
}

impl<'a> Stored<'a> {
    fn open(bytes: &'a [u8]) -> Option<Self> {
        let ((limit, left), rest) = postcard::take_from_bytes::<(u64, usize)>(bytes).ok()?;
        (left <= rest.len()).then_some(Self { limit, hash: 0, left, rest })
    }

    fn density(&self) -> f64 {
        self.left as f64 / self.limit.max(1) as f64
    }

    fn take_below(&mut self, end: u64, band: &mut Vec<u64>) -> Option<()> {
        while self.left > 0 {
            let ((gap, _clicks), rest) = postcard::take_from_bytes::<(u64, u64)>(self.rest).ok()?;
            let hash = self.hash.saturating_add(gap);
            if hash >= end {
                break;
            }
            band.push(hash);
            (self.hash, self.left, self.rest) = (hash, self.left - 1, rest);
        }
        Some(())
    }
}

/// Stored as the limit, then each hash's gap after the one before, with its clicks.
impl Serialize for Sketch {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let mut stored = self.clone();
        stored.compact();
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
    use postcard::{from_bytes as decode, to_stdvec as encode};
    use rand::{RngExt, SeedableRng, rngs::StdRng};

    use super::*;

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
            whole.add(&stored(&all[count / 3..]));
            assert_eq!(whole.estimate(), stored(&all).estimate());
            assert_within_three_percent(whole.estimate(), count);
        }
    }

    #[test]
    fn stored_parts_read_side_by_side_give_the_estimate_of_the_whole() {
        for count in [0, 1, 700, CAPACITY, CAPACITY + 1, 100_000] {
            let all = visitors(6, count);
            for size in [1000, 20_000] {
                // Each visitor is in two parts, and one part is empty.
                let parts = all.chunks(size).chain(all.chunks(size * 3)).chain([&[][..]]);
                let parts: Vec<_> = parts.map(|part| encode(&stored(part)).unwrap()).collect();
                let together = Sketch::default().estimate_with(parts.iter().map(Vec::as_slice));
                assert_eq!(together, Ok(stored(&all).estimate()), "{count} in parts of {size}");
            }
        }
    }

    #[test]
    fn a_stored_part_that_is_cut_short_is_named() {
        let whole = encode(&stored(&visitors(7, 100))).unwrap();
        for length in [0, 20, whole.len() - 1] {
            assert_eq!(Sketch::default().estimate_with([&whole[..], &whole[..length]]), Err(1));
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
