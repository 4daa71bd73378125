//! The bytes that released versions stored, those that are stored now, and unreadable ones.
//!
//! Never change a literal here: stores hold these bytes.

use std::{hash::Hasher, net::Ipv6Addr};

use clicks::{Click, Error, Scope, VisitorKeys};
use model::{Dimension, Interval, LinkId, Share, Totals, WorkspaceId};
use siphasher::sip::SipHasher13;
use store::{Cell, Fields, Table, Write};
use testkit::{TestClock, seeded};

use crate::harness::{Rig, batch, click, filtered, offer, query, time};

const OWNER: &str = "4097f9ba65d28ea91b324c9b";
const LINK: &str = "db8c7cf0dcd7d74c084e618d";
/// Day 20812, in its quarter hour 1997999.
const WHEN: &str = "2026-12-25T11:50:00Z";

// Three clicks by one visitor, as formats 1 to 3 stored them.
const BLOCK: &str = "06000c6e6577732e6578616d706c65076465736b746f700746697265666f78054c696e7578\
                     046c696e6b0100000000010203040503b5ee9f14c8c51e5558430044c8c51e5558430056c8c5\
                     1e55584300";
const TOTALS: &str = "000300019e9fbad0d56801cca20103";
const DAY: &str = "030001012f030000000000010c6e6577732e6578616d706c65030001076465736b746f70030001\
                   0746697265666f78030001054c696e7578030001046c696e6b030001db8c7cf0dcd7d74c084e61\
                   8d03000000";
const VISITORS: &str = "8080808080804001c88bfba885eb1003";
const QUARTER: &str = "030000012f030000000000010c6e6577732e6578616d706c65030001076465736b746f7003\
                       00010746697265666f78030001054c696e7578030001046c696e6b030001db8c7cf0dcd7d7\
                       4c084e618d030000008080808080804001c88bfba885eb1003";
/// Format 3's list of that one block, at epoch 3.
const UNMERGED: &str = "01cca2010003";

const VERSION_1: &str = "ff0001";
const COUNTERS: [Table; 4] =
    [Table::LinkTotals, Table::DayRollups, Table::DayVisitors, Table::QuarterRollups];

type Cells = Vec<(Table, String, &'static str, Vec<u8>)>;

#[tokio::test]
async fn released_values_are_read_whole_and_counted_on() {
    for prefix in ["", VERSION_1] {
        for is_merged in [true, false] {
            let rig = holding(cells(prefix, is_merged)).await;
            assert_has(&rig, 3, 1).await;
            rig.count(&[batch(1, &many_clicks())]).await;
            assert_has(&rig, 1003, 2).await;
        }
    }
}

#[tokio::test]
async fn released_quarters_answer_for_a_day_that_a_time_zone_cuts() {
    let (rig, (link, owner)) = (holding(cells("", true)).await, ids());
    rig.count(&[batch(1, &[Click { link, owner, ..click(1, "2026-12-25T23:00:00Z") }])]).await;
    let day = query("2026-12-25", "2026-12-25", "Asia/Kolkata", Interval::Day);
    let totals = rig.report(Scope::Owner(owner), &day).await.totals;
    assert_eq!(totals, Totals { clicks: 3, visitors: 1, bots: 0 });
}

#[tokio::test]
async fn a_pending_commit_of_each_format_writes_the_values_of_that_format() {
    // The prefixes of the commit and of its values, and whether its block is merged at once.
    let formats = [("", "", true), ("03", "", false), (VERSION_1, VERSION_1, false)];
    for (commit_prefix, prefix, is_merged) in formats {
        let length = (prefix.len() + BLOCK.len()) / 2;
        let commit = format!("{commit_prefix}000001{OWNER}cca201{LINK}{length:02x}{prefix}{BLOCK}");
        let rig = Rig::sqlite(1).await;
        put(&rig, Table::ShardStates, "000", Cell::new("plan", 3, hex(&commit))).await;

        rig.cleanup(WHEN).purge().await.unwrap();
        for (table, key, column, value) in cells(prefix, is_merged) {
            let row = rig.temp.store.patient().get(table, &key).await.unwrap().unwrap();
            assert_eq!(row.bytes(column), value, "{commit_prefix:?}: {table:?} {key} {column}");
        }
        assert_eq!(rig.rows(Table::ShardStates).await[0].bytes("plan"), hex("ff000103"));
    }
}

#[tokio::test]
async fn a_released_state_with_nothing_pending_is_counted_on() {
    for state in ["", "03"] {
        let rig = Rig::sqlite(1).await;
        put(&rig, Table::ShardStates, "000", Cell::new("plan", 4, hex(state))).await;
        rig.count(&[batch(1, &many_clicks())]).await;
        assert_eq!(rig.rows(Table::LinkTotals).await[0].version(), 5);
    }
}

#[tokio::test]
async fn an_unreadable_counter_is_left_alone_and_its_clicks_count_once_it_is_put_right() {
    let stored = cells("", false);
    for (table, key, column, value) in stored.iter().filter(|cell| COUNTERS.contains(&cell.0)) {
        for unreadable in [[&hex("ff0002")[..], value].concat(), value[..value.len() - 1].to_vec()]
        {
            let rig = holding(stored.clone()).await;
            put(&rig, *table, key, Cell::new(column, 3, unreadable)).await;
            let before = rig.rows(*table).await;
            let batches = [batch(1, &many_clicks())];

            offer(&mut rig.worker(), &batches).await.unwrap_err();
            let row = before.iter().find(|row| row.key == *key).unwrap();
            assert!(rig.rows(*table).await.contains(row), "{table:?} {column}");

            put(&rig, *table, key, Cell::new(column, 3, value.clone())).await;
            rig.count(&batches).await;
            assert_has(&rig, 1003, 2).await;
        }
    }
}

#[tokio::test]
async fn a_newer_block_or_shard_state_stops_the_counting() {
    let newer = [
        (Table::ClickBlocks, block_key(), Cell::new("value", 3, hex(&format!("ff0002{BLOCK}")))),
        (Table::ShardStates, "000".into(), Cell::new("plan", 4, hex("ff000203"))),
    ];
    for (table, key, cell) in newer {
        let rig = holding(cells("", false)).await;
        put(&rig, table, &key, cell).await;
        let error = offer(&mut rig.worker(), &[batch(1, &many_clicks())]).await.unwrap_err();
        assert!(matches!(&error, Error::Store(store::Error::Refused(_))), "{table:?}: {error}");
    }
}

#[tokio::test]
async fn a_released_visitor_key_is_used_even_if_it_begins_as_a_version_does() {
    let key = *b"\xff\x00\x01thirteen more";
    let mut hasher = SipHasher13::new_with_key(&key);
    hasher.write(&Ipv6Addr::LOCALHOST.octets());

    let rig = Rig::sqlite(1).await;
    let store = rig.temp.store.patient();
    let write = Fields::new().bytes("key", key).put(Table::VisitorKeys, "20812", 1);
    store.write(write).await.unwrap();
    let keys = VisitorKeys::new(store, TestClock::at(WHEN).clock(), seeded(1));
    keys.refresh().await.unwrap();

    let hash = keys.hash(time(WHEN).as_millisecond(), Ipv6Addr::LOCALHOST.into(), b"");
    assert_eq!(hash, hasher.finish());
    let tomorrow = rig.rows(Table::VisitorKeys).await.remove(1);
    assert_eq!(tomorrow.bytes("key").len(), 16);
}

/// Every cell of the three clicks, each value after `prefix`.
fn cells(prefix: &str, is_merged: bool) -> Cells {
    let value = |text: &str| hex(&format!("{prefix}{text}"));
    let mut cells = vec![
        (Table::ClickBlocks, block_key(), "value", value(BLOCK)),
        (Table::LinkTotals, LINK.into(), "value", value(TOTALS)),
    ];
    let mut subjects = vec![OWNER];
    if is_merged {
        subjects.push(LINK);
    } else {
        cells.push((Table::LinkTotals, LINK.into(), "loose", value(UNMERGED)));
    }
    for subject in subjects {
        cells.extend([
            (Table::DayRollups, format!("{subject}#0020812#000"), "value", value(DAY)),
            (Table::DayVisitors, format!("{subject}#0020812#000"), "value", value(VISITORS)),
            (Table::QuarterRollups, format!("{subject}#1997999#000"), "value", value(QUARTER)),
        ]);
    }
    cells
}

fn block_key() -> String {
    format!("{OWNER}#20812#{LINK}#000000000003#000000")
}

async fn holding(cells: Cells) -> Rig {
    let rig = Rig::sqlite(1).await;
    put(&rig, Table::ShardStates, "000", Cell::new("plan", 4, hex("03"))).await;
    for (table, key, column, value) in cells {
        put(&rig, table, &key, Cell::new(column, 3, value)).await;
    }
    rig
}

async fn put(rig: &Rig, table: Table, key: &str, cell: Cell) {
    rig.temp.store.patient().write(Write::put(table, key, vec![cell])).await.unwrap();
}

fn ids() -> (LinkId, WorkspaceId) {
    (LINK.parse().unwrap(), OWNER.parse().unwrap())
}

/// Another visitor's, in the same quarter hour, and enough to be merged at once.
fn many_clicks() -> Vec<Click<'static>> {
    let (link, owner) = ids();
    vec![Click { link, owner, referrer: b"https://news.example", ..click(1, WHEN) }; 1000]
}

async fn assert_has(rig: &Rig, clicks: u64, visitors: u64) {
    let (link, owner) = ids();
    assert_eq!(rig.counts(link).await.clicks, clicks);
    let day = query("2026-12-25", "2026-12-25", "UTC", Interval::Day);
    for scope in [Scope::Owner(owner), Scope::Link { link, owner }] {
        // One is read from rollups, and the other from blocks.
        for query in [day.clone(), filtered(day.clone(), Dimension::Source, "link")] {
            let report = rig.report(scope, &query).await;
            assert_eq!(report.totals, Totals { clicks, visitors, bots: 0 }, "{scope:?}");
            let referrer = Share { value: Some("news.example".into()), clicks };
            assert_eq!(report.breakdowns[&Dimension::Referrer], [referrer], "{scope:?}");
        }
    }
}

fn hex(text: &str) -> Vec<u8> {
    let byte = |at: usize| u8::from_str_radix(&text[at..at + 2], 16).unwrap();
    (0..text.len()).step_by(2).map(byte).collect()
}
