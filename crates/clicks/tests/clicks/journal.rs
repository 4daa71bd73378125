//! What the journal keeps through crashes, damage and a full disk.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use clicks::{Batch, Click, Journal, Network, drain, keep_draining};
use proptest::{collection::vec, prelude::any, prop_assert_eq, proptest, sample::Index};
use tempfile::TempDir;
use testkit::{seeded, seeded_cases};
use tokio_util::sync::CancellationToken;

use crate::harness::{
    ACCOUNT, Collector, NOW, Rig, batch, click, clicks_in, deliver, link, this_week,
};

#[tokio::test]
async fn every_field_of_a_click_comes_back_once() {
    let (_folder, journal) = fresh();
    let detailed = Click {
        is_qr: true,
        variant: 7,
        visitor: u64::MAX - 1,
        network: Network::of("2001:db8:7::1".parse().unwrap()),
        country: Some(*b"NP"),
        referrer: b"https://news.example",
        ..click(5, "2027-01-05T10:00:00.123Z")
    };
    let head = Click { is_head: true, user_agent: b"", ..click(1, NOW) };
    let clicks = [detailed, head, Click { is_prefetch: true, ..click(2, NOW) }];
    append(&journal, &clicks);

    assert_eq!(clicks_in(&deliver(&journal).await), clicks);
    assert!(deliver(&journal).await.is_empty());
}

#[tokio::test]
async fn reopening_after_an_unclean_drop_replays_the_same_batches() {
    let (folder, journal) = fresh();
    let clicks = numbered(9);
    let mut handed_on = Vec::new();
    for some in clicks[..6].chunks(3) {
        append(&journal, some);
        handed_on.extend(deliver(&journal).await);
    }
    append(&journal, &clicks[6..]);
    drop(journal);

    let mut down = Collector { is_down: true, ..Collector::default() };
    drain(&open(folder.path()), &mut down).await.unwrap_err();
    let replayed = deliver(&open(folder.path())).await;

    assert_eq!(clicks_in(&replayed), clicks);
    assert_eq!(replayed[..2], handed_on[..]);
    assert_eq!(replayed, *down.offered.lock(), "the unsealed tail keeps its id too");
}

proptest! {
    #![proptest_config(seeded_cases(96))]

    #[test]
    fn a_segment_cut_at_any_byte_gives_the_whole_records_before_the_cut(
        rounds in vec(vec(vec(any::<u8>(), 0..40), 1..4), 1..4),
        cut in any::<Index>(),
    ) {
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        let (folder, journal) = fresh();
        let (mut records, mut length) = (Vec::new(), 0);
        for user_agents in &rounds {
            let mut end = length;
            for user_agent in user_agents {
                let click = Click { user_agent: user_agent.as_slice(), ..click(1, NOW) };
                journal.append(&click);
                end += size(click);
                records.push((click, end));
            }
            length = runtime.block_on(deliver(&journal))[0].id.end as usize;
        }

        let whole = fs::read(&segments(folder.path())[0]).unwrap();
        let cut = cut.index(length + 1);
        let mut zero_filled = whole[..cut].to_vec();
        zero_filled.resize(whole.len(), 0);
        for bytes in [&whole[..cut], &zero_filled[..]] {
            // A record that ended in zeros outlives a zero fill of them.
            let intact = records.iter().filter(|(_, end)| bytes.get(..*end) == whole.get(..*end));
            let expected: Vec<_> = intact.map(|(click, _)| *click).collect();
            let recovered = runtime.block_on(recover(folder.path(), bytes));
            prop_assert_eq!(clicks_in(&recovered), expected);
        }
    }
}

#[tokio::test]
async fn a_record_damaged_at_any_byte_loses_only_itself() {
    let (folder, journal) = fresh();
    let clicks: Vec<_> = numbered(3).into_iter().map(|v| Click { user_agent: b"x", ..v }).collect();
    append(&journal, &clicks);
    let whole = fs::read(&segments(folder.path())[0]).unwrap();

    let length = size(clicks[0]);
    for at in length..2 * length {
        let mut bytes = whole[..4 * length].to_vec();
        bytes[at] ^= 0x41;
        let recovered = recover(folder.path(), &bytes).await;
        assert_eq!(clicks_in(&recovered), [clicks[0], clicks[2]], "byte {at}");
    }
}

#[tokio::test]
async fn a_segment_damaged_at_any_two_bytes_in_a_row_replays_its_batches_under_the_same_ids() {
    let (folder, journal) = fresh();
    let mut ids = Vec::new();
    for click in numbered(2) {
        append(&journal, &[Click { user_agent: b"x", ..click }; 2]);
        ids.extend(deliver(&journal).await.iter().map(|batch| batch.id));
    }
    let (whole, length) = (fs::read(&segments(folder.path())[0]).unwrap(), ids[1].end as usize);
    for at in 0..length {
        let mut bytes = whole[..2 * length].to_vec();
        bytes[at..at + 2].iter_mut().for_each(|byte| *byte ^= 0x03);
        let replayed = recover(folder.path(), &bytes).await;
        assert_eq!(replayed.iter().map(|batch| batch.id).collect::<Vec<_>>(), ids, "byte {at}");
    }
}

#[tokio::test]
async fn a_seal_that_is_cut_short_does_not_swallow_the_next_record() {
    let (folder, journal) = fresh();
    let clicks = numbered(2);
    append(&journal, &clicks[..1]);
    let sealed = deliver(&journal).await[0].id.end as usize;
    append(&journal, &clicks[1..]);
    for lost in 1..=7 {
        let mut bytes = fs::read(&segments(folder.path())[0]).unwrap();
        bytes.drain(sealed - lost..sealed);
        assert_eq!(clicks_in(&recover(folder.path(), &bytes).await), clicks, "{lost} bytes");
    }
}

#[tokio::test]
async fn a_record_forged_inside_a_user_agent_is_never_read() {
    let (folder, journal) = fresh();
    let forged = Click { user_agent: b"", ..click(2, NOW) };
    let guesses = [0, 1, u128::MAX].map(|segment| batch(segment, &[forged]).records.to_vec());
    let user_agent = guesses.concat();
    let clicks = [Click { user_agent: &user_agent, ..click(1, NOW) }, click(3, NOW)];
    append(&journal, &clicks);
    assert_eq!(clicks_in(&deliver(&journal).await), clicks);

    // With its carrier torn, the reader searches through the user agent.
    let mut bytes = fs::read(&segments(folder.path())[0]).unwrap();
    bytes[..8].fill(0);
    assert_eq!(clicks_in(&recover(folder.path(), &bytes).await), [clicks[1]]);
}

#[tokio::test]
async fn huge_and_non_utf8_headers_are_cut_and_still_counted() {
    let (_folder, journal) = fresh();
    let huge: Vec<u8> = (0..=u8::MAX).rev().cycle().take(200_000).collect();
    let odd = Click { referrer: &huge, country: Some([0xFF, 0xFE]), ..click(1, NOW) };
    append(&journal, &[odd, Click { user_agent: &huge, ..odd }, click(1, NOW)]);

    let batches = deliver(&journal).await;
    let kept = clicks_in(&batches)[1];
    for header in [kept.user_agent, kept.referrer] {
        assert!((1..=1024).contains(&header.len()) && huge.starts_with(header));
    }
    let rig = Rig::sqlite(1).await;
    rig.count(&batches).await;
    let totals = rig.report(ACCOUNT, &this_week()).await.totals;
    assert_eq!((totals.clicks, totals.bots), (2, 1));
    assert_eq!(rig.counts(link(1)).await.clicks, 2);
}

#[tokio::test]
async fn a_full_journal_counts_its_drops_and_works_again_once_drained() {
    let (folder, journal) = fresh();
    let clicks = numbered(3000);
    append(&journal, &clicks);
    journal.sync().unwrap();

    let dropped = journal.dropped() as usize;
    let files = segments(folder.path());
    let on_disk: u64 = files.iter().map(|path| path.metadata().unwrap().len()).sum();
    assert!(dropped > 0 && dropped < clicks.len(), "{dropped}");
    assert!(on_disk <= Journal::SMALLEST, "{on_disk}");
    assert_eq!(clicks_in(&deliver(&journal).await), clicks[..clicks.len() - dropped]);

    append(&journal, &clicks[..500]);
    assert_eq!(clicks_in(&deliver(&journal).await), clicks[..500]);
    assert_eq!(journal.dropped() as usize, dropped);
}

#[tokio::test]
async fn files_stay_while_the_sink_fails_and_go_once_delivered() {
    let (folder, journal) = fresh();
    let clicks = numbered(1000);
    append(&journal, &clicks);
    let files = segments(folder.path());
    let stop = CancellationToken::new();
    stop.cancel();

    keep_draining(
        journal.clone(),
        Collector { is_down: true, ..Collector::default() },
        stop.clone(),
    )
    .await;
    assert!(files.len() > 1 && files.iter().all(|path| path.exists()));

    let sink = Collector::default();
    keep_draining(journal, sink.clone(), stop).await;
    assert_eq!(clicks_in(&sink.offered.lock()), clicks);
    assert!(segments(folder.path()).is_empty());
}

#[tokio::test]
async fn no_number_of_restarts_takes_the_room_of_clicks() {
    let (folder, clicks) = (TempDir::new().unwrap(), one_a_millisecond(200));
    crash_after_each(folder.path(), &clicks);

    let journal = open(folder.path());
    let files = segments(folder.path());
    let on_disk: u64 = files.iter().map(|path| path.metadata().unwrap().len()).sum();
    assert_eq!([journal.bytes(), on_disk], [200 * size(clicks[0]) as u64; 2]);
    assert_eq!(clicks_in(&deliver(&journal).await), clicks);
    assert_eq!((journal.bytes(), segments(folder.path()).len()), (0, 0));
}

#[tokio::test]
async fn a_deleted_folder_is_written_again_with_the_same_batches() {
    let (folder, journal) = fresh();
    let clicks = numbered(6);
    append(&journal, &clicks[..2]);
    let handed_on = deliver(&journal).await;
    append(&journal, &clicks[2..4]);
    fs::remove_dir_all(folder.path()).unwrap();
    append(&journal, &clicks[4..5]);
    journal.sync().unwrap();
    append(&journal, &clicks[5..]);
    assert!(refusal(folder.path()).contains("another yourl server"));
    drop(journal);

    let replayed = deliver(&open(folder.path())).await;
    assert_eq!(replayed[0], handed_on[0]);
    let mut found = clicks_in(&replayed);
    found.sort_by_key(|click| click.visitor);
    assert_eq!(found, clicks);
}

#[tokio::test]
async fn clicks_that_go_with_a_deleted_folder_are_counted_as_dropped() {
    let (folder, clicks) = (TempDir::new().unwrap(), one_a_millisecond(50));
    crash_after_each(folder.path(), &clicks);
    let journal = open(folder.path());
    fs::remove_dir_all(folder.path()).unwrap();
    journal.sync().unwrap();

    // Only so many recovered segments are kept open.
    assert_eq!((clicks_in(&deliver(&journal).await).len(), journal.dropped()), (32, 18));
}

#[test]
fn a_folder_that_another_server_has_taken_is_left_to_it() {
    let (folder, journal) = fresh();
    fs::remove_dir_all(folder.path()).unwrap();
    let other = open(folder.path());
    assert!(journal.sync().unwrap_err().to_string().contains("another yourl server"));
    append(&journal, &numbered(1));
    assert!(journal.is_displaced() && segments(folder.path()).is_empty());
    assert_eq!(journal.dropped(), 1);

    drop(other);
    journal.sync().unwrap();
    assert!(!journal.is_displaced());
}

#[test]
fn a_second_open_of_the_folder_is_refused() {
    let (folder, _journal) = fresh();
    assert!(refusal(folder.path()).contains("another yourl server"));
}

#[test]
fn a_newer_segment_is_refused_naming_both_versions_and_left_alone() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join(format!("{:032x}.v2.segment", 7));
    fs::write(&path, "records").unwrap();

    let message = refusal(folder.path());
    assert!(message.contains("version 2") && message.contains("version 1"), "{message}");
    assert_eq!(fs::read_to_string(path).unwrap(), "records");
}

fn fresh() -> (TempDir, Arc<Journal>) {
    let folder = TempDir::new().unwrap();
    let journal = open(folder.path());
    (folder, journal)
}

fn open(folder: &Path) -> Arc<Journal> {
    Arc::new(Journal::open(folder, Journal::SMALLEST, seeded(1)).unwrap())
}

fn refusal(folder: &Path) -> String {
    Journal::open(folder, Journal::SMALLEST, seeded(2)).err().unwrap().to_string()
}

fn numbered(count: u64) -> Vec<Click<'static>> {
    let plain = click(1, NOW);
    (0..count).map(|visitor| Click { visitor, ..plain }).collect()
}

fn one_a_millisecond(count: i64) -> Vec<Click<'static>> {
    let plain = click(1, NOW);
    (0..count).map(|later| Click { at: plain.at + later, ..plain }).collect()
}

/// Gives each click a process of its own, which readies a spare segment and hands nothing on.
fn crash_after_each(folder: &Path, clicks: &[Click<'_>]) {
    for (seed, click) in (100..).zip(clicks) {
        let journal = Journal::open(folder, Journal::SMALLEST, seeded(seed)).unwrap();
        journal.append(click);
        journal.sync().unwrap();
    }
}

fn append(journal: &Journal, clicks: &[Click<'_>]) {
    clicks.iter().for_each(|click| journal.append(click));
}

fn size(click: Click<'_>) -> usize {
    batch(0, &[click]).records.len()
}

fn segments(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|ending| ending == "segment")).collect()
}

/// What a journal hands on if a crash leaves the one segment in `folder` holding `bytes`.
async fn recover(folder: &Path, bytes: &[u8]) -> Vec<Batch> {
    let copy = TempDir::new().unwrap();
    fs::write(copy.path().join(segments(folder)[0].file_name().unwrap()), bytes).unwrap();
    deliver(&open(copy.path())).await
}
