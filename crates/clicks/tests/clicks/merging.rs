//! A link's reports are the same whether its blocks are unmerged or merged into its rollups.

use std::io::Cursor;

use clicks::{Batch, Click};
use model::{Dimension, Interval};
use rand::{SeedableRng, rngs::StdRng};
use store::{
    Cell, Table, Write,
    backup::{self, Origin, Verified},
};
use testkit::{Fault, Gate, Kind};

use crate::{
    erasure::assert_first_link_is_gone,
    harness::{
        NOW, Rig, batch, click, filtered, kill_at, link, link_scope, offer, query, random_clicks,
        this_week,
    },
    naive,
};

#[tokio::test]
async fn every_report_is_exact_after_each_of_many_small_rounds() {
    for shards in [1, 4] {
        let (rig, mut random) = (Rig::sqlite(shards).await, StdRng::seed_from_u64(shards.into()));
        let mut clicks = Vec::new();
        for round in 1..=24 {
            let more = random_clicks(&mut random, NOW, 6);
            rig.count(&[batch(round, &more)]).await;
            clicks.extend(more);
            rig.assert_holds(&clicks, &format!("round {round}")).await;

            let (scope, scans) = (link_scope(2), filtered(this_week(), Dimension::Source, "qr"));
            assert_eq!(rig.report(scope, &scans).await, naive::report(&clicks, scope, &scans));
        }
    }
}

#[tokio::test]
async fn a_quiet_links_rollups_are_written_once_in_eight_rounds() {
    let rig = Rig::sqlite(1).await;
    rig.count(&[one_click(1)]).await;
    assert_eq!(own_rollups(&rig).await.len(), 0);

    let mut versions = Vec::new();
    for round in 2..=33 {
        rig.count(&[one_click(round)]).await;
        versions.extend(own_rollups(&rig).await);
    }
    versions.dedup();
    assert_eq!(versions.len(), 4, "{versions:?}");
}

#[tokio::test]
async fn a_large_block_or_very_many_small_ones_are_merged_at_once() {
    let large = vec![click(1, NOW); 1000];
    let days: Vec<_> =
        (1..=17).map(|day| click(1, &format!("2026-12-{day:02}T10:00:00Z"))).collect();
    for (clicks, days) in [(large, 1), (days, 17)] {
        let rig = Rig::holding(&clicks).await;
        assert_eq!(own_rollups(&rig).await.len(), days);
    }
}

#[tokio::test]
async fn a_merge_at_any_point_in_a_report_neither_loses_nor_doubles_a_click() {
    let cut = query("2027-01-06", "2027-01-06", "Asia/Kolkata", Interval::Hour);
    let clicks = [click(1, NOW), Click { visitor: 2, ..click(1, "2027-01-06T20:00:00Z") }];
    let prepared = || Rig::holding(&clicks);
    for query in [cut, filtered(this_week(), Dimension::Source, "link")] {
        let rig = prepared().await;
        let calls = rig.calls_in(async { Ok(_ = rig.report(link_scope(1), &query).await) }).await;
        for call in 0..calls {
            let rig = prepared().await;
            let report =
                rig.stall(rig.report(link_scope(1), &query), call, force_a_merge(&rig)).await;
            assert_eq!(report, naive::report(&clicks, link_scope(1), &query), "call {call}");
        }
    }
}

#[tokio::test]
async fn a_merge_at_any_point_in_a_live_backup_keeps_earlier_clicks_and_later_ones_count() {
    let clicks = [click(1, NOW)];
    let prepared = || Rig::holding(&clicks);
    let rig = prepared().await;
    for call in 0..rig.calls_in(async { Ok(_ = take_backup(&rig).await) }).await {
        let rig = prepared().await;
        let file = rig.stall(take_backup(&rig), call, force_a_merge(&rig)).await;

        let restored = restore(file).await;
        for round in 2..=3 {
            restored.count(&[one_click(round)]).await;
            let report = restored.report(link_scope(1), &this_week()).await;
            assert_eq!(report.totals.clicks, round as u64, "call {call}");
        }
    }
}

#[tokio::test]
async fn a_block_counted_at_any_point_in_a_live_backup_can_be_erased_after_the_restore() {
    let rig = Rig::sqlite(1).await;
    for call in 0..rig.calls_in(async { Ok(_ = take_backup(&rig).await) }).await {
        let rig = Rig::sqlite(1).await;
        let count = async { rig.count(&[one_click(1)]).await };
        let restored = restore(rig.stall(take_backup(&rig), call, count).await).await;
        restored.erase(1).await;
        assert_eq!(restored.rows(Table::ClickBlocks).await, [], "call {call}");
    }
}

#[tokio::test]
async fn an_unmerged_block_that_a_stalled_worker_writes_after_an_erasure_is_removed() {
    let rig = Rig::sqlite(1).await;
    for call in 0..rig.calls_in(offer(&mut rig.worker(), &[one_click(1)])).await {
        let (rig, clicks) = (Rig::sqlite(1).await, [one_click(1)]);
        let others = async {
            rig.count(&clicks).await;
            rig.erase(1).await;
        };
        rig.stall(rig.count(&clicks), call, others).await;

        rig.cleanup(NOW).erase().await.unwrap();
        assert_first_link_is_gone(&rig, &[], &format!("call {call}")).await;
    }
}

#[tokio::test]
async fn a_purge_killed_at_any_store_call_leaves_an_unmerged_click_in_its_days_total() {
    let clicks = [click(1, "2026-11-20T10:00:00Z"), click(1, NOW)];
    let winter = query("2026-11-01", "2027-01-06", "UTC", Interval::Day);
    let prepared = || Rig::holding(&clicks);
    let rig = prepared().await;
    for call in 0..rig.calls_in(rig.cleanup(NOW).purge()).await {
        let rig = prepared().await;
        rig.kill(rig.cleanup(NOW).purge(), call).await;

        rig.cleanup(NOW).purge().await.unwrap();
        assert_eq!(rig.rows(Table::ClickBlocks).await.len(), 1, "call {call}");
        let expected = naive::report(&clicks, link_scope(1), &winter);
        assert_eq!(rig.report(link_scope(1), &winter).await, expected, "call {call}");
    }
}

#[tokio::test]
async fn a_commit_that_a_worker_of_format_2_left_pending_is_finished_as_it_would_have() {
    let (rig, gate) = (Rig::sqlite(1).await, Gate::new());
    let held = gate.clone();
    rig.temp.faults.set(move |call| match (call.kind, call.table) {
        (Kind::Get, Table::LinkTotals) => Fault::HoldRequest(held.clone()),
        _ => Fault::None,
    });
    kill_at(&gate, offer(&mut rig.worker(), &[one_click(1)])).await;
    rig.temp.faults.clear();
    let mut state = rig.rows(Table::ShardStates).await.remove(0);
    assert_eq!(
        state.cells[0].value.split_to(3),
        [0xFF, 0, 1][..],
        "the version that format 2 lacks"
    );
    rig.temp.store.write(Write::put(Table::ShardStates, state.key, state.cells)).await.unwrap();

    rig.count(&[one_click(1)]).await;
    assert_eq!(own_rollups(&rig).await, [1]);
    rig.assert_holds(&[click(1, NOW)], "after the upgrade").await;
    let state = rig.rows(Table::ShardStates).await.remove(0);
    assert_eq!(state.bytes("plan"), [0xFF, 0, 1, 3], "an older worker must not find it idle");
}

#[tokio::test]
async fn a_damaged_unmerged_block_does_not_stop_the_counting() {
    let rig = Rig::sqlite(1).await;
    rig.count(&[one_click(1)]).await;
    let block = rig.rows(Table::ClickBlocks).await.remove(0);
    let damage = vec![Cell::new("value", 1, &b"\xff"[..])];
    rig.temp.store.write(Write::put(Table::ClickBlocks, block.key, damage)).await.unwrap();

    rig.count(&[batch(2, &vec![click(1, NOW); 1000])]).await;
    assert_eq!(rig.counts(link(1)).await.clicks, 1001);
    assert_eq!(rig.report(link_scope(1), &this_week()).await.totals.clicks, 1000);
}

/// A batch with one click on link 1.
fn one_click(segment: u128) -> Batch {
    batch(segment, &[click(1, NOW)])
}

/// Counts a large block for link 1, on a day that no report here asks about.
async fn force_a_merge(rig: &Rig) {
    rig.count(&[batch(999, &vec![click(1, "2026-12-24T10:00:00Z"); 1000])]).await;
    assert_eq!(own_rollups(rig).await.len(), 2);
}

/// The versions of link 1's daily rollups.
async fn own_rollups(rig: &Rig) -> Vec<u64> {
    let rows = rig.rows(Table::DayRollups).await.into_iter();
    rows.filter(|row| row.key.starts_with(&link(1).to_string())).map(|row| row.version()).collect()
}

async fn take_backup(rig: &Rig) -> Vec<u8> {
    let mut file = Vec::new();
    backup::take(Origin::Live(rig.temp.store.clone()), &mut file, 0).await.unwrap();
    file
}

async fn restore(file: Vec<u8>) -> Rig {
    let rig = Rig::sqlite(1).await;
    Verified::read(Cursor::new(file)).unwrap().restore(&rig.temp.store.patient(), 1).await.unwrap();
    rig
}
