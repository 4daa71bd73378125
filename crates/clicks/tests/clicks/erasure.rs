//! A deleted link's statistics go, and stay gone.

use std::sync::atomic::{AtomicUsize, Ordering};

use clicks::{Click, LinkCounts, Scope};
use model::{Interval, Totals};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use store::{Table, Write};
use testkit::{Fault, Gate, Kind};

use crate::{
    counting::{after_one_round, calls_in_a_round},
    harness::{
        ACCOUNT, NEIGHBOUR, NOW, Rig, batch, batches, click, contains, link, link_scope, query,
        random_clicks, this_week, three_rounds,
    },
    naive,
};

const STATISTICS: [Table; 4] =
    [Table::ClickBlocks, Table::QuarterRollups, Table::DayVisitors, Table::DayRollups];

#[tokio::test]
async fn erasure_removes_a_links_rows_and_its_part_of_its_owners_report() {
    for shards in [1, 4] {
        let rig = Rig::sqlite(shards).await;
        let clicks = random_clicks(&mut StdRng::seed_from_u64(3), NOW, 200);
        rig.count(&batches(&clicks, 50)).await;

        for case in ["once", "twice"] {
            rig.erase(1).await;
            assert_first_link_is_gone(&rig, &clicks, case).await;
        }
        let neighbour = Scope::Owner(NEIGHBOUR);
        let expected = naive::report(&clicks, neighbour, &this_week());
        assert_eq!(rig.report(neighbour, &this_week()).await, expected);
    }
}

#[tokio::test]
async fn a_visitor_shared_with_another_link_stays() {
    let rig = Rig::sqlite(1).await;
    let clicks = [click(1, NOW), click(2, NOW), Click { visitor: 2, ..click(1, NOW) }];
    rig.count(&[batch(1, &clicks)]).await;
    assert_eq!(rig.report(ACCOUNT, &this_week()).await.totals.visitors, 2);

    rig.erase(1).await;
    let totals = rig.report(ACCOUNT, &this_week()).await.totals;
    assert_eq!(totals, Totals { clicks: 1, visitors: 1, bots: 0 });
}

#[tokio::test]
async fn late_clicks_do_not_bring_a_link_back() {
    let (rig, late) = after_one_round().await;
    rig.erase(1).await;
    rig.count(&late.concat()).await;
    assert_first_link_is_gone(&rig, &three_rounds().concat(), "late clicks").await;
}

#[tokio::test]
async fn a_link_erased_before_its_first_click_is_counted_stays_empty() {
    let rig = Rig::sqlite(1).await;
    let clicks = three_rounds().concat();
    rig.erase(1).await;
    rig.count(&batches(&clicks, 4)).await;
    assert_first_link_is_gone(&rig, &clicks, "first clicks").await;
}

#[tokio::test]
async fn what_a_stalled_worker_writes_after_an_erasure_is_erased_again() {
    for call in 0..calls_in_a_round().await {
        let (rig, [second, _]) = after_one_round().await;
        let others = async {
            rig.count(&second).await;
            rig.erase(1).await;
        };
        rig.stall(rig.count(&second), call, others).await;

        rig.cleanup(NOW).erase().await.unwrap();
        let clicks = three_rounds()[..2].concat();
        assert_first_link_is_gone(&rig, &clicks, &format!("call {call}")).await;
    }
}

#[tokio::test]
async fn an_erasure_killed_at_any_store_call_is_finished_by_the_next() {
    let rig = awaiting_erasure().await;
    let calls = rig.calls_in(rig.cleanup(NOW).erase()).await;
    for call in 0..calls {
        let rig = awaiting_erasure().await;
        rig.kill(rig.cleanup(NOW).erase(), call).await;

        rig.cleanup(NOW).erase().await.unwrap();
        assert_first_link_is_gone(&rig, &three_rounds()[0], &format!("call {call}")).await;
    }
}

#[tokio::test]
async fn an_erasure_that_cannot_remove_some_rows_is_finished_by_the_next() {
    for table in STATISTICS {
        let (rig, id) = (awaiting_erasure().await, link(1).to_string());
        rig.temp.faults.set(move |call| {
            let is_faulty = (call.kind, call.table) == (Kind::Write, table);
            if is_faulty && call.keys[0].contains(&id) { Fault::Fail } else { Fault::None }
        });
        rig.cleanup(NOW).erase().await.unwrap_err();

        rig.temp.faults.clear();
        rig.cleanup(NOW).erase().await.unwrap();
        assert_first_link_is_gone(&rig, &three_rounds()[0], table.name()).await;
    }
}

#[tokio::test]
async fn a_day_that_comes_back_between_the_steps_of_a_long_erasure_is_not_subtracted_twice() {
    const DAY: i64 = 86_400_000;
    let (rig, first) = (Rig::sqlite(1).await, click(1, "2026-11-01T10:00:00Z"));
    let other = [Click { link: link(2), ..first }; 3];
    rig.count(&[batch(1, &other)]).await;
    // A sketch of 8,000 visitors in two rows a day: 45 days pass the 4 MiB of one step.
    let mut random = StdRng::seed_from_u64(1);
    for day in 0..45 {
        let one = |_| Click { at: first.at + day * DAY, visitor: random.random(), ..first };
        rig.count(&[batch(2 + day as u128, &(0..8000).map(one).collect::<Vec<_>>())]).await;
    }
    let mut late = Vec::new();
    for table in [Table::QuarterRollups, Table::DayVisitors, Table::DayRollups] {
        let row = rig.rows(table).await.remove(0);
        assert!(row.key.starts_with(&link(1).to_string()));
        late.push(Write::put(table, row.key, row.cells));
    }

    rig.ask_to_erase(1).await;
    let (gate, looks) = (Gate::new(), AtomicUsize::new(0));
    let held = gate.clone();
    rig.temp.faults.set(move |call| {
        let is_a_look = (call.kind, call.table) == (Kind::Scan, Table::Erasures);
        match is_a_look && looks.fetch_add(1, Ordering::Relaxed) == 1 {
            true => Fault::HoldRequest(held.clone()),
            false => Fault::None,
        }
    });
    let between = async {
        gate.reached().await;
        assert_eq!(rig.rows(Table::Erasures).await.len(), 1, "one step was enough");
        rig.temp.store.write_all(late).await.unwrap();
        gate.open();
    };
    let cleanup = rig.cleanup(NOW);
    tokio::join!(cleanup.erase(), between).0.unwrap();

    let winter = query("2026-11-01", "2027-01-06", "UTC", Interval::Day);
    assert_eq!(rig.report(ACCOUNT, &winter).await, naive::report(&other, ACCOUNT, &winter));
    assert_eq!(rig.report(link_scope(1), &winter).await.totals, Totals::default());
}

async fn awaiting_erasure() -> Rig {
    let (rig, _) = after_one_round().await;
    rig.ask_to_erase(1).await;
    rig
}

/// Checks that of these clicks the store holds nothing of link 1's, and all of the others'.
pub async fn assert_first_link_is_gone(rig: &Rig, clicks: &[Click<'_>], case: &str) {
    let gone = link(1);
    for table in STATISTICS.into_iter().chain([Table::Erasures]) {
        for row in rig.rows(table).await {
            let names_it = row.key.contains(&gone.to_string())
                || row.cells.iter().any(|cell| contains(&cell.value, &gone.0));
            assert!(!names_it, "{case}: {table:?} still has {}", row.key);
        }
    }
    assert_eq!(rig.counts(gone).await, LinkCounts::default(), "{case}");
    assert_eq!(rig.report(link_scope(1), &this_week()).await.totals, Totals::default(), "{case}");

    let kept: Vec<_> = clicks.iter().filter(|click| click.link != gone).copied().collect();
    rig.assert_holds(&kept, case).await;
}
