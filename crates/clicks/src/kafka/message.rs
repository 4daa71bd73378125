//! A batch as a message that fits a broker's default limit.
//!
//! The longest batch is some 900 bytes over that limit. It must keep its id, since it may have
//! been counted before the queue was Kafka, and compression gains nothing on headers that a visitor
//! made random. So records travel without their own checksums, which saves at least 4,800 bytes of
//! such a batch. The message's checksum covers them.

use bytes::Bytes;

use crate::{
    BadMessage, Batch, BatchId,
    record::{Entries, Entry, checksum},
};

/// The default of a broker's `message.max.bytes`.
pub(super) const BROKER_BYTES: usize = 1_048_588;
/// Leaves room for our framing and for Kafka's.
const MOST_RECORD_BYTES: usize = BROKER_BYTES - 1024;
const FORMAT: u8 = 2;
const CHECKSUM_BYTES: usize = 4;

/// One message, unless damage to a journal has joined batches. That one is cut, always at the same
/// places, and each part is named by its own range of the segment.
pub(super) fn write(batch: &Batch) -> Vec<Bytes> {
    let (mut messages, mut records) = (Vec::new(), Vec::with_capacity(batch.records.len()));
    let (mut id, mut reached) = (batch.id, batch.id.start);
    for (end, entry) in Entries::new(id.segment, &batch.records) {
        let Entry::Click(click) = entry else { continue };
        if records.len() + click.size() > MOST_RECORD_BYTES {
            messages.push(frame(BatchId { end: reached, ..id }, &records));
            records.clear();
            id.start = reached;
        }
        let at = records.len();
        records.resize(at + click.size(), 0);
        click.write(id.segment, &mut records[at..]);
        records.truncate(records.len() - CHECKSUM_BYTES);
        reached = batch.id.start + end as u32;
    }
    messages.push(frame(id, &records));
    messages
}

fn frame(id: BatchId, records: &[u8]) -> Bytes {
    let mut message = vec![FORMAT];
    message.extend(id.segment.to_le_bytes());
    message.extend(id.start.to_le_bytes());
    message.extend(id.end.to_le_bytes());
    message.reserve(records.len() + CHECKSUM_BYTES);
    message.extend_from_slice(records);
    message.extend(crc32fast::hash(&message).to_le_bytes());
    message.into()
}

/// The batch's id and its clicks, without its seal or any torn record. Takes a plain message too.
pub(super) fn read(message: &Bytes) -> Result<Batch, BadMessage> {
    match message.first() {
        Some(&FORMAT) => restore(message).ok_or(BadMessage::Damaged),
        _ => Batch::from_message(message),
    }
}

fn restore(message: &[u8]) -> Option<Batch> {
    let (body, expected) = message.split_last_chunk()?;
    if crc32fast::hash(body) != u32::from_le_bytes(*expected) {
        return None;
    }
    let (segment, rest) = body.get(1..)?.split_first_chunk()?;
    let (start, rest) = rest.split_first_chunk()?;
    let (end, mut rest) = rest.split_first_chunk()?;
    let (start, end) = (u32::from_le_bytes(*start), u32::from_le_bytes(*end));
    let id = BatchId { segment: u128::from_le_bytes(*segment), start, end };

    let mut records = Vec::with_capacity(rest.len() + rest.len() / 8);
    while !rest.is_empty() {
        let &[_, low, high] = rest.first_chunk()?;
        let length = usize::from(u16::from_le_bytes([low, high])).checked_sub(CHECKSUM_BYTES);
        let (record, after) = rest.split_at_checked(length.filter(|length| *length > 0)?)?;
        records.extend_from_slice(record);
        records.extend(checksum(id.segment, record));
        rest = after;
    }
    Some(Batch { id, records: records.into() })
}
