//! Each click is counted once, whatever happens to its batch, its worker or the store.

use clicks::{Batch, Click};
use futures::future::join_all;
use model::Totals;
use rand::{SeedableRng, rngs::StdRng, seq::SliceRandom};
use store::Table;
use testkit::{Emulator, Fault, Kind, TempStore};

use crate::harness::{
    ACCOUNT, CRAWLER, NOW, Rig, batch, batches, click, link, offer, random_clicks, this_week,
    three_rounds, time,
};

#[tokio::test]
async fn totals_are_exact_and_the_last_click_is_the_latest_whenever_it_arrives() {
    let rig = Rig::sqlite(1).await;
    let latest = "2027-01-06T09:00:00.250Z";
    rig.count(&[batch(1, &[click(1, latest), click(2, NOW)])]).await;
    rig.count(&[batch(2, &[click(1, "2027-01-04T23:59:59.999Z"); 2])]).await;
    rig.count(&[batch(3, &[click(1, "2026-06-01T00:00:00Z")])]).await;

    let counts = rig.counts(link(1)).await;
    assert_eq!((counts.clicks, counts.last_click), (4, Some(time(latest))));
    assert_eq!(counts.recent, [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 0, 1]);
    assert_eq!(rig.counts(link(2)).await.clicks, 1);
    let unclicked = rig.counts(link(3)).await;
    assert_eq!((unclicked.clicks, unclicked.last_click), (0, None));
}

#[tokio::test]
async fn head_requests_prefetches_and_crawlers_are_counted_apart() {
    let rig = Rig::sqlite(1).await;
    let (earlier, later) = ("2027-01-06T09:00:00Z", Click { visitor: 2, ..click(1, NOW) });
    let clicks = [
        click(1, earlier),
        Click { is_head: true, ..later },
        Click { is_prefetch: true, ..later },
        Click { user_agent: CRAWLER.as_bytes(), ..later },
    ];
    rig.count(&[batch(1, &clicks)]).await;

    let totals = rig.report(ACCOUNT, &this_week()).await.totals;
    assert_eq!(totals, Totals { clicks: 1, visitors: 1, bots: 3 });
    let counts = rig.counts(link(1)).await;
    assert_eq!((counts.clicks, counts.last_click), (1, Some(time(earlier))));
}

#[tokio::test]
async fn duplicated_and_shuffled_batches_change_nothing() {
    for shards in [1, 4] {
        let rig = Rig::sqlite(shards).await;
        let mut random = StdRng::seed_from_u64(shards.into());
        let clicks = random_clicks(&mut random, NOW, 120);
        let mut queue: Vec<_> = (0..3).flat_map(|_| batches(&clicks, 10)).collect();
        queue.shuffle(&mut random);
        queue.insert(0, queue[0].clone());

        let mut worker = rig.worker();
        for round in queue.chunks(5) {
            offer(&mut worker, round).await.unwrap();
        }
        rig.assert_holds(&clicks, &format!("{shards} shards")).await;
    }
}

#[tokio::test]
async fn a_failure_or_lost_reply_at_any_store_call_is_made_good_by_a_retry() {
    for call in 0..calls_in_a_round().await {
        for fault in [Fault::Fail, Fault::LoseReply] {
            let (rig, [second, third]) = after_one_round().await;
            let (mut worker, case) = (rig.worker(), format!("{fault:?} at call {call}"));
            rig.inject(call, fault);
            if offer(&mut worker, &second).await.is_err() {
                offer(&mut worker, &second).await.unwrap();
            }
            offer(&mut worker, &third).await.unwrap();
            rig.assert_holds(&three_rounds().concat(), &case).await;
        }
    }
}

#[tokio::test]
async fn a_table_that_refuses_writes_fails_the_round_and_a_retry_is_exact() {
    let tables = [
        Table::ClickBlocks,
        Table::QuarterRollups,
        Table::DayVisitors,
        Table::DayRollups,
        Table::LinkTotals,
        Table::CountedBatches,
    ];
    for table in tables {
        let (rig, [second, third]) = after_one_round().await;
        rig.temp.faults.set(move |call| {
            if (call.kind, call.table) == (Kind::Write, table) { Fault::Fail } else { Fault::None }
        });
        let mut worker = rig.worker();
        offer(&mut worker, &second).await.unwrap_err();
        rig.temp.faults.clear();
        offer(&mut worker, &[second, third].concat()).await.unwrap();
        rig.assert_holds(&three_rounds().concat(), table.name()).await;
    }
}

#[tokio::test]
async fn a_worker_killed_at_any_store_call_leaves_work_that_another_finishes_exactly() {
    for call in 0..calls_in_a_round().await {
        let (rig, [second, third]) = after_one_round().await;
        rig.kill(offer(&mut rig.worker(), &second), call).await;

        rig.count(&[third, second].concat()).await;
        rig.assert_holds(&three_rounds().concat(), &format!("call {call}")).await;
    }
}

#[tokio::test]
async fn a_stalled_call_that_lands_after_others_went_on_changes_nothing() {
    for call in 0..calls_in_a_round().await {
        let (rig, [second, third]) = after_one_round().await;
        let others = async {
            rig.count(&second).await;
            rig.count(&third).await;
        };
        rig.stall(rig.count(&second), call, others).await;
        rig.assert_holds(&three_rounds().concat(), &format!("call {call}")).await;
    }
}

#[tokio::test]
async fn rival_workers_count_exactly_on_sqlite() {
    race(Rig::sqlite(4).await).await;
}

#[tokio::test]
async fn rival_workers_count_exactly_on_bigtable() {
    let Some(emulator) = Emulator::bigtable() else { return };
    race(Rig::over(TempStore::bigtable(&emulator).await, 4)).await;
}

/// Four workers are each given every batch, in an order of their own.
async fn race(rig: Rig) {
    let mut random = StdRng::seed_from_u64(7);
    let clicks = random_clicks(&mut random, NOW, 200);
    let workers = (0..4).map(|_| {
        let (mut worker, mut queue) = (rig.worker(), batches(&clicks, 10));
        queue.shuffle(&mut random);
        async move {
            for round in queue.chunks(3) {
                offer(&mut worker, round).await.unwrap();
            }
        }
    });
    join_all(workers).await;

    assert_eq!(rig.rows(Table::ShardStates).await.len(), 4);
    rig.assert_holds(&clicks, "after the race").await;
}

/// A store that has counted the first of [`three_rounds`], and the batches of the other two.
pub async fn after_one_round() -> (Rig, [Vec<Batch>; 2]) {
    let rig = Rig::sqlite(1).await;
    let [first, second, third] = three_rounds();
    rig.count(&[batch(1, &first)]).await;
    (rig, [vec![batch(2, &second[..2]), batch(3, &second[2..])], vec![batch(4, &third)]])
}

/// The store calls that the second of [`three_rounds`] takes.
pub async fn calls_in_a_round() -> usize {
    let (rig, [second, _]) = after_one_round().await;
    let mut worker = rig.worker();
    rig.calls_in(offer(&mut worker, &second)).await
}
