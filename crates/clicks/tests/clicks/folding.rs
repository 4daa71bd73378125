//! A link's reports are the same whether its blocks are loose or folded into its rollups.

use std::io::Cursor;

use clicks::{Batch, Visit};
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
        NOW, Rig, batch, filtered, kill_at, link, link_scope, offer, query, random_visits,
        this_week, visit,
    },
    naive,
};

#[tokio::test]
async fn every_report_is_exact_after_each_of_many_small_rounds() {
    for shards in [1, 4] {
        let (rig, mut random) = (Rig::sqlite(shards).await, StdRng::seed_from_u64(shards.into()));
        let mut visits = Vec::new();
        for round in 1..=24 {
            let more = random_visits(&mut random, NOW, 6);
            rig.count(&[batch(round, &more)]).await;
            visits.extend(more);
            rig.assert_holds(&visits, &format!("round {round}")).await;

            let (scope, scans) = (link_scope(2), filtered(this_week(), Dimension::Source, "qr"));
            assert_eq!(rig.report(scope, &scans).await, naive::report(&visits, scope, &scans));
        }
    }
}

#[tokio::test]
async fn a_quiet_links_rollups_are_written_once_in_eight_rounds() {
    let rig = Rig::sqlite(1).await;
    rig.count(&[click(1)]).await;
    assert_eq!(own_rollups(&rig).await.len(), 0);

    let mut versions = Vec::new();
    for round in 2..=33 {
        rig.count(&[click(round)]).await;
        versions.extend(own_rollups(&rig).await);
    }
    versions.dedup();
    assert_eq!(versions.len(), 4, "{versions:?}");
}

#[tokio::test]
async fn a_large_block_or_very_many_small_ones_are_folded_at_once() {
    let large = vec![visit(1, NOW); 1000];
    let days: Vec<_> =
        (1..=17).map(|day| visit(1, &format!("2026-12-{day:02}T10:00:00Z"))).collect();
    for (visits, days) in [(large, 1), (days, 17)] {
        let rig = Rig::holding(&visits).await;
        assert_eq!(own_rollups(&rig).await.len(), days);
    }
}

#[tokio::test]
async fn a_fold_at_any_point_in_a_report_neither_loses_nor_doubles_a_click() {
    let cut = query("2027-01-06", "2027-01-06", "Asia/Kolkata", Interval::Hour);
    let visits = [visit(1, NOW), Visit { visitor: 2, ..visit(1, "2027-01-06T20:00:00Z") }];
    let prepared = || Rig::holding(&visits);
    for query in [cut, filtered(this_week(), Dimension::Source, "link")] {
        let rig = prepared().await;
        let calls = rig.calls_in(async { Ok(_ = rig.report(link_scope(1), &query).await) }).await;
        for call in 0..calls {
            let rig = prepared().await;
            let report =
                rig.stall(rig.report(link_scope(1), &query), call, force_a_fold(&rig)).await;
            assert_eq!(report, naive::report(&visits, link_scope(1), &query), "call {call}");
        }
    }
}

#[tokio::test]
async fn a_fold_at_any_point_in_a_live_backup_keeps_earlier_clicks_and_later_ones_count() {
    let visits = [visit(1, NOW)];
    let prepared = || Rig::holding(&visits);
    let rig = prepared().await;
    for call in 0..rig.calls_in(async { Ok(_ = take_backup(&rig).await) }).await {
        let rig = prepared().await;
        let file = rig.stall(take_backup(&rig), call, force_a_fold(&rig)).await;

        let restored = restore(file).await;
        for round in 2..=3 {
            restored.count(&[click(round)]).await;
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
        let count = async { rig.count(&[click(1)]).await };
        let restored = restore(rig.stall(take_backup(&rig), call, count).await).await;
        restored.erase(1).await;
        assert_eq!(restored.rows(Table::ClickBlocks).await, [], "call {call}");
    }
}

#[tokio::test]
async fn a_loose_block_that_a_stalled_worker_writes_after_an_erasure_is_removed() {
    let rig = Rig::sqlite(1).await;
    for call in 0..rig.calls_in(offer(&mut rig.worker(), &[click(1)])).await {
        let (rig, clicks) = (Rig::sqlite(1).await, [click(1)]);
        let others = async {
            rig.count(&clicks).await;
            rig.erase(1).await;
        };
        rig.stall(rig.count(&clicks), call, others).await;

        rig.janitor(NOW).erase().await.unwrap();
        assert_first_link_is_gone(&rig, &[], &format!("call {call}")).await;
    }
}

#[tokio::test]
async fn a_purge_killed_at_any_store_call_leaves_a_loose_click_in_its_days_total() {
    let visits = [visit(1, "2026-11-20T10:00:00Z"), visit(1, NOW)];
    let winter = query("2026-11-01", "2027-01-06", "UTC", Interval::Day);
    let prepared = || Rig::holding(&visits);
    let rig = prepared().await;
    for call in 0..rig.calls_in(rig.janitor(NOW).purge()).await {
        let rig = prepared().await;
        rig.kill(rig.janitor(NOW).purge(), call).await;

        rig.janitor(NOW).purge().await.unwrap();
        assert_eq!(rig.rows(Table::ClickBlocks).await.len(), 1, "call {call}");
        let expected = naive::report(&visits, link_scope(1), &winter);
        assert_eq!(rig.report(link_scope(1), &winter).await, expected, "call {call}");
    }
}

#[tokio::test]
async fn a_plan_that_a_worker_of_format_2_left_open_is_finished_as_it_would_have() {
    let (rig, gate) = (Rig::sqlite(1).await, Gate::new());
    let held = gate.clone();
    rig.temp.faults.set(move |call| match (call.kind, call.table) {
        (Kind::Get, Table::LinkTotals) => Fault::HoldRequest(held.clone()),
        _ => Fault::None,
    });
    kill_at(&gate, offer(&mut rig.worker(), &[click(1)])).await;
    rig.temp.faults.clear();
    let mut head = rig.rows(Table::CountHeads).await.remove(0);
    assert_eq!(head.cells[0].value.split_to(1), [3][..], "the mark that format 2 lacks");
    rig.temp.store.write(Write::put(Table::CountHeads, head.key, head.cells)).await.unwrap();

    rig.count(&[click(1)]).await;
    assert_eq!(own_rollups(&rig).await, [1]);
    rig.assert_holds(&[visit(1, NOW)], "after the upgrade").await;
    let head = rig.rows(Table::CountHeads).await.remove(0);
    assert_eq!(head.bytes("plan"), [3], "an older worker must not find the head closed");
}

#[tokio::test]
async fn a_damaged_loose_block_does_not_stop_the_counting() {
    let rig = Rig::sqlite(1).await;
    rig.count(&[click(1)]).await;
    let block = rig.rows(Table::ClickBlocks).await.remove(0);
    let damage = vec![Cell::new("value", 1, &b"\xff"[..])];
    rig.temp.store.write(Write::put(Table::ClickBlocks, block.key, damage)).await.unwrap();

    rig.count(&[batch(2, &vec![visit(1, NOW); 1000])]).await;
    assert_eq!(rig.counts(link(1)).await.clicks, 1001);
    assert_eq!(rig.report(link_scope(1), &this_week()).await.totals.clicks, 1000);
}

/// A batch with one click on link 1.
fn click(segment: u128) -> Batch {
    batch(segment, &[visit(1, NOW)])
}

/// Counts a large block for link 1, on a day that no report here asks about.
async fn force_a_fold(rig: &Rig) {
    rig.count(&[batch(999, &vec![visit(1, "2026-12-24T10:00:00Z"); 1000])]).await;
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
