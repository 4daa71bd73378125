//! Mutated segments and messages.

use std::{fs, ops::Range, path::Path, sync::Arc};

use bytes::Bytes;
use clicks::{Batch, Click, Journal, Network};
use tempfile::TempDir;
use testkit::{Fuzzer, seeded};

use crate::harness::{
    ACCOUNT, CRAWLER, FIREFOX, NOW, OWNER, Rig, batch, click, clicks_in, deliver, this_week, time,
};

/// A message's format, segment, start and end.
const HEADER_BYTES: usize = 25;
const CASES_FOR_A_STORE: u128 = 25;

#[tokio::test]
async fn a_mutated_segment_gives_exactly_the_records_that_are_still_whole() {
    let (folder, clicks) = (TempDir::new().unwrap(), samples());
    let (journal, mut batches) = (open(folder.path()), Vec::new());
    for some in clicks.chunks(2) {
        some.iter().for_each(|click| journal.append(click));
        batches.extend(deliver(&journal).await);
    }
    let id = batches[0].id.segment;
    let segment: Vec<u8> = batches.iter().flat_map(|batch| batch.records.to_vec()).collect();
    let records: Vec<_> =
        clicks.iter().map(|&click| (click, batch(id, &[click]).records)).collect();
    drop(journal);

    for bytes in Fuzzer::new(200, [segment]) {
        fs::write(folder.path().join(format!("{id:032x}.v1.segment")), &bytes).unwrap();
        let whole = (0..bytes.len())
            .filter_map(|at| records.iter().find(|(_, record)| bytes[at..].starts_with(record)));
        let expected: Vec<_> = whole.map(|(click, _)| *click).collect();
        assert_eq!(clicks_in(&deliver(&open(folder.path())).await), expected);
    }
}

#[test]
fn a_mutated_message_is_refused_unless_its_checksum_and_length_fit() {
    let message = batch(7, &samples()).to_message();
    let mut accepted = 0;
    for mut bytes in Fuzzer::new(5000, [message.to_vec()]) {
        assert_eq!(Batch::from_message(&bytes.clone().into()).is_ok(), message == bytes);
        if let Some((body, checksum)) = bytes.split_last_chunk_mut() {
            *checksum = crc32fast::hash(body).to_le_bytes();
        }
        let repaired = Bytes::from(bytes);
        if let Ok(batch) = Batch::from_message(&repaired) {
            assert_eq!(batch.to_message(), repaired);
            assert_eq!(repaired.len(), HEADER_BYTES + (batch.id.end - batch.id.start) as usize + 4);
            accepted += 1;
        }
    }
    assert!(accepted > 0);
}

/// A batch that a worker cannot count would hold up all those behind it.
#[tokio::test]
async fn whatever_records_hold_each_click_is_counted_once() {
    let week: Range<i64> = time("2027-01-03T00:00:00Z").as_millisecond()
        ..time("2027-01-10T00:00:00Z").as_millisecond();
    let (mut rig, mut expected) = (Rig::sqlite(2).await, 0);
    let sample = batch(0, &samples()).records.to_vec();
    for (mut records, segment) in Fuzzer::new(60, [sample]).zip(1..) {
        if segment % CASES_FOR_A_STORE == 0 {
            assert!(expected > 0, "no record passes its checksum");
            (rig, expected) = (Rig::sqlite(2).await, 0);
        }
        repair(&mut records, segment);
        let mut mutated = batch(segment, &[]);
        (mutated.id.end, mutated.records) = (records.len() as u32, records.into());
        let is_reported = |click: &Click<'_>| click.owner == OWNER && week.contains(&click.at);
        expected += mutated.clicks().filter(is_reported).count() as u64;

        for _ in 0..2 {
            rig.count(std::slice::from_ref(&mutated)).await;
        }
        let totals = rig.report(ACCOUNT, &this_week()).await.totals;
        assert_eq!(totals.clicks + totals.bots, expected);
        for click in mutated.clicks().take(8) {
            rig.counts(click.link).await;
        }
    }
}

/// Gives whatever looks like a click's record the checksum that it needs.
fn repair(mut records: &mut [u8], segment: u128) {
    while let [marker, low, high, ..] = *records {
        let length = usize::from(u16::from_le_bytes([low, high]));
        let is_record = marker == 0xC1 && (7..=records.len()).contains(&length);
        let (record, rest) = records.split_at_mut(if is_record { length } else { 1 });
        if let Some((body, checksum)) = record.split_last_chunk_mut() {
            let mut hasher = crc32fast::Hasher::new_with_initial(segment as u32);
            hasher.update(body);
            *checksum = hasher.finalize().to_le_bytes();
        }
        records = rest;
    }
}

fn samples() -> [Click<'static>; 5] {
    let network = |address: &str| Network::of(address.parse().unwrap());
    [
        Click { referrer: b"https://news.example", country: Some(*b"NP"), ..click(1, NOW) },
        Click { user_agent: FIREFOX.as_bytes(), network: network("8.8.8.8"), ..click(2, NOW) },
        Click { user_agent: CRAWLER.as_bytes(), network: network("2001:db8::1"), ..click(1, NOW) },
        Click { user_agent: b"", is_head: true, ..click(5, NOW) },
        Click { user_agent: b"x", is_qr: true, variant: 3, ..click(3, "2027-01-09T23:59:59Z") },
    ]
}

fn open(folder: &Path) -> Arc<Journal> {
    Arc::new(Journal::open(folder, Journal::SMALLEST, seeded(1)).unwrap())
}
