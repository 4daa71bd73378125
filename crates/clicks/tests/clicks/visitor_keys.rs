//! How a visitor is told from others without being identified.

use std::{
    fs,
    net::{IpAddr, Ipv4Addr},
    sync::Arc,
    time::Duration,
};

use clicks::{Journal, Recorder, Request, VisitorKeys};
use store::{KeyRange, Table};
use tempfile::TempDir;
use testkit::{Fault, TempStore, TestClock, seeded};

use crate::harness::{CHROME, FIREFOX, NOW, OWNER, clicks_in, contains, deliver, link, time};

const ADDRESS: IpAddr = IpAddr::V4(Ipv4Addr::new(203, 0, 113, 77));
const TOMORROW: &str = "2027-01-07T00:00:00Z";

#[tokio::test]
async fn instances_that_start_together_agree_on_a_visitors_hash() {
    let (temp, clock) = (TempStore::sqlite().await, TestClock::at(NOW));
    let (one, other) = tokio::join!(started(&temp, &clock, 1), started(&temp, &clock, 2));
    for at in [NOW, TOMORROW] {
        assert_ne!(hash(&one, at), 0);
        assert_eq!(hash(&one, at), hash(&other, at));
    }
}

#[tokio::test]
async fn a_hash_lasts_one_day_and_differs_by_address_and_user_agent() {
    let (temp, clock) = (TempStore::sqlite().await, TestClock::at(NOW));
    let keys = started(&temp, &clock, 1).await;
    let (today, now) = (hash(&keys, NOW), time(NOW).as_millisecond());

    assert_eq!(today, hash(&keys, "2027-01-06T23:59:59.999Z"));
    assert_ne!(today, hash(&keys, TOMORROW));
    assert_ne!(today, keys.hash(now, [203, 0, 113, 78].into(), CHROME.as_bytes()));
    assert_ne!(today, keys.hash(now, ADDRESS, FIREFOX.as_bytes()));
}

#[tokio::test]
async fn a_key_is_destroyed_in_memory_and_in_the_store_after_its_day() {
    let (temp, clock) = (TempStore::sqlite().await, TestClock::at(NOW));
    let keys = started(&temp, &clock, 1).await;
    let stored = || temp.store.scan(Table::VisitorKeys, KeyRange::all(), 10);
    let (before, fetched_ahead) = (stored().await.unwrap(), hash(&keys, TOMORROW));

    clock.advance(Duration::from_secs(24 * 3600));
    keys.refresh().await.unwrap();

    assert_eq!(hash(&keys, NOW), 0);
    assert_eq!(hash(&keys, TOMORROW), fetched_ahead);
    let after = stored().await.unwrap();
    assert_eq!((after.len(), &after[0]), (2, &before[1]));
}

#[tokio::test]
async fn without_a_key_a_click_has_no_hash() {
    let temp = TempStore::sqlite().await;
    let keys = VisitorKeys::new(temp.store.clone(), TestClock::at(NOW).clock(), seeded(1));
    temp.faults.set(|_| Fault::Fail);
    keys.refresh().await.unwrap_err();
    assert_eq!(hash(&keys, NOW), 0);

    temp.faults.clear();
    keys.refresh().await.unwrap();
    assert_ne!(hash(&keys, NOW), 0);
}

#[tokio::test]
async fn no_full_address_or_referrer_path_reaches_the_disk() {
    let (temp, clock) = (TempStore::sqlite().await, TestClock::at(NOW));
    let folder = TempDir::new().unwrap();
    let journal = Arc::new(Journal::open(folder.path(), Journal::SMALLEST, seeded(1)).unwrap());
    let recorder = Recorder { journal, keys: Arc::new(started(&temp, &clock, 2).await) };
    let requests = [
        ("203.0.113.77", "https://news.example/secret/page"),
        ("::ffff:203.0.113.77", "https://news.example?secret"),
        ("2001:db8:aaaa:bbbb:cccc:dddd:eeee:ffff", "https://news.example:8443#secret"),
    ];
    for (address, referrer) in requests {
        recorder.record(&Request {
            link: link(1),
            owner: OWNER,
            at: time(NOW),
            is_head: false,
            is_prefetch: false,
            is_qr: false,
            variant: 0,
            address: address.parse().unwrap(),
            country: None,
            user_agent: CHROME.as_bytes(),
            referrer: referrer.as_bytes(),
        });
    }

    let files = fs::read_dir(folder.path()).unwrap();
    let disk: Vec<u8> = files.flat_map(|file| fs::read(file.unwrap().path()).unwrap()).collect();
    assert!(contains(&disk, b"https://news.example"));
    let private: [&[u8]; 5] =
        [b"secret", b"113.77", &[203, 0, 113, 77], b"bbbb", &[0xAA, 0xAA, 0xBB, 0xBB]];
    for part in private {
        assert!(!contains(&disk, part), "{part:?}");
    }

    let batches = deliver(&recorder.journal).await;
    let clicks = clicks_in(&batches);
    let networks: Vec<_> =
        clicks.iter().map(|click| click.network.address().unwrap().to_string()).collect();
    assert_eq!(networks, ["203.0.113.0", "203.0.113.0", "2001:db8:aaaa::"]);
    assert_eq!([clicks[0].visitor, clicks[1].visitor], [hash(&recorder.keys, NOW); 2]);
}

async fn started(temp: &TempStore, clock: &TestClock, seed: u64) -> VisitorKeys {
    let keys = VisitorKeys::new(temp.store.patient(), clock.clock(), seeded(seed));
    keys.refresh().await.unwrap();
    keys
}

fn hash(keys: &VisitorKeys, at: &str) -> u64 {
    keys.hash(time(at).as_millisecond(), ADDRESS, CHROME.as_bytes())
}
