//! The segment that is being appended to.

use std::{ops::Range, sync::Arc};

use memmap2::MmapMut;

use super::segment::Segment;
use crate::record::{Click, SEAL_BYTES, write_seal};

/// A batch is sealed once it is this long. A longer one would not fit in one of Kafka's messages.
const BATCH_BYTES: usize = 1 << 20;

pub struct Tail {
    pub segment: Arc<Segment>,
    map: MmapMut,
    /// The records since the last seal.
    unsealed: Range<usize>,
    /// Syncs since its first record.
    pub age: u32,
}

/// A batch that will not change, waiting to be handed on.
#[derive(Clone)]
pub struct Sealed {
    pub(super) segment: Arc<Segment>,
    pub(super) range: Range<usize>,
    /// Once it is safe downstream, its segment can go. Such a batch may be empty.
    pub(super) is_last: bool,
}

impl Tail {
    pub fn new((segment, map): (Segment, MmapMut)) -> Self {
        Self { segment: Arc::new(segment), map, unsealed: 0..0, age: 0 }
    }

    pub fn end(&self) -> usize {
        self.unsealed.end
    }

    /// There is always room left for a seal.
    pub fn fits(&self, size: usize) -> bool {
        self.end() + size + SEAL_BYTES <= self.map.len()
    }

    /// Appends a click that [`Self::fits`], and returns the batch that it completes, if any.
    pub fn append(&mut self, click: &Click<'_>, size: usize) -> Option<Sealed> {
        let start = self.end();
        click.write(self.segment.id, &mut self.map[start..start + size]);
        self.unsealed.end += size;
        if self.unsealed.len() >= BATCH_BYTES { self.seal() } else { None }
    }

    pub fn seal(&mut self) -> Option<Sealed> {
        if self.unsealed.is_empty() {
            return None;
        }
        let end = self.end() + SEAL_BYTES;
        write_seal(self.segment.id, &mut self.map[end - SEAL_BYTES..end]);
        self.segment.reaches(end);
        let range = self.unsealed.start..end;
        self.unsealed = end..end;
        Some(Sealed { segment: self.segment.clone(), range, is_last: false })
    }

    pub fn close(mut self) -> Sealed {
        let range = self.seal().map_or(self.unsealed, |sealed| sealed.range);
        Sealed { segment: self.segment, range, is_last: true }
    }
}

impl PartialEq for Sealed {
    fn eq(&self, other: &Self) -> bool {
        (self.segment.id, &self.range) == (other.segment.id, &other.range)
    }
}

impl Sealed {
    /// Blocks on the disk. `None` if it is empty.
    pub fn read(&self) -> std::io::Result<Option<crate::Batch>> {
        (!self.range.is_empty()).then(|| self.segment.read(self.range.clone())).transpose()
    }
}
