//! The unit in which clicks travel from a journal to a worker.

use std::fmt;

use bytes::Bytes;

use crate::record::{Click, Entries, Entry};

const MESSAGE_FORMAT: u8 = 1;
const HEADER_BYTES: usize = 1 + 16 + 4 + 4;

/// A segment's random id and a range of its bytes. A replay has the same id and the same clicks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BatchId {
    pub segment: u128,
    pub start: u32,
    pub end: u32,
}

impl fmt::Display for BatchId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}-{}-{}", self.segment, self.start, self.end)
    }
}

/// Journal records, as they stand in their segment. At most a little over 1 MiB.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Batch {
    pub id: BatchId,
    pub records: Bytes,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadMessage {
    #[error("it is too short to be a batch")]
    TooShort,
    #[error("it has format {0}, and this yourl reads format {MESSAGE_FORMAT}")]
    UnknownFormat(u8),
    #[error("its checksum or length is wrong")]
    Damaged,
}

impl Batch {
    /// A batch that no journal holds, for imported visits and tests. `segment` must be random.
    pub fn of<'a>(segment: u128, clicks: impl IntoIterator<Item = Click<'a>>) -> Self {
        let mut records = Vec::new();
        for click in clicks {
            let at = records.len();
            records.resize(at + click.size(), 0);
            click.write(segment, &mut records[at..]);
        }
        let id = BatchId { segment, start: 0, end: records.len() as u32 };
        Self { id, records: records.into() }
    }

    /// Its clicks, in the order in which they were answered. A torn record is skipped.
    pub fn clicks(&self) -> impl Iterator<Item = Click<'_>> {
        Entries::new(self.id.segment, &self.records).filter_map(|(_, entry)| match entry {
            Entry::Click(click) => Some(click),
            Entry::Seal => None,
        })
    }

    /// The format byte, the id, the records, and a CRC-32 of all that. Numbers are little-endian.
    pub fn to_message(&self) -> Bytes {
        let mut message = Vec::with_capacity(HEADER_BYTES + self.records.len() + 4);
        message.push(MESSAGE_FORMAT);
        message.extend(self.id.segment.to_le_bytes());
        message.extend(self.id.start.to_le_bytes());
        message.extend(self.id.end.to_le_bytes());
        message.extend_from_slice(&self.records);
        message.extend(crc32fast::hash(&message).to_le_bytes());
        message.into()
    }

    pub fn from_message(message: &Bytes) -> Result<Self, BadMessage> {
        let (body, checksum) = message.split_last_chunk().ok_or(BadMessage::TooShort)?;
        let (&format, rest) = body.split_first().ok_or(BadMessage::TooShort)?;
        let (segment, rest) = rest.split_first_chunk().ok_or(BadMessage::TooShort)?;
        let (start, rest) = rest.split_first_chunk().ok_or(BadMessage::TooShort)?;
        let (end, records) = rest.split_first_chunk().ok_or(BadMessage::TooShort)?;
        if format != MESSAGE_FORMAT {
            return Err(BadMessage::UnknownFormat(format));
        }
        let (start, end) = (u32::from_le_bytes(*start), u32::from_le_bytes(*end));
        let whole = end.checked_sub(start).is_some_and(|length| length as usize == records.len());
        if !whole || crc32fast::hash(body) != u32::from_le_bytes(*checksum) {
            return Err(BadMessage::Damaged);
        }
        let id = BatchId { segment: u128::from_le_bytes(*segment), start, end };
        Ok(Self { id, records: message.slice_ref(records) })
    }
}
