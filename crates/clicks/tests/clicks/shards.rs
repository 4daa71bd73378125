//! Rounds spread over the shards, and raising their number changes no figure, then or later.

use std::collections::BTreeSet;

use clicks::Click;
use rand::{SeedableRng, rngs::StdRng};
use store::Table;

use crate::{
    erasure::assert_first_link_is_gone,
    harness::{NOW, Rig, batch, batches, link, offer, random_clicks, three_rounds},
};

#[tokio::test]
async fn a_round_begins_at_a_shard_that_its_batches_decide() {
    let clicks = random_clicks(&mut StdRng::seed_from_u64(5), NOW, 60);
    let rig = Rig::sqlite(8).await;
    let mut first_shards = Vec::new();
    for segment in (1..=20).chain(1..=20) {
        rig.count(&[batch(segment, &clicks)]).await;
        let mut calls = rig.temp.faults.take_calls().into_iter();
        first_shards.push(calls.find(|it| it.table == Table::ShardStates).unwrap().keys.remove(0));
    }
    assert_eq!(first_shards[..20], first_shards[20..]);
    let different: BTreeSet<_> = first_shards.iter().map(String::as_str).collect();
    assert!(different.len() >= 3, "{different:?}");
    // Bigtable's tables are split at keys of this form.
    assert!(different.is_subset(&BTreeSet::from(["001", "002", "003", "004", "005"])));
}

#[tokio::test]
async fn counting_repeats_and_erasure_go_on_exactly_after_each_raise() {
    let clicks = random_clicks(&mut StdRng::seed_from_u64(5), NOW, 600);
    let (mut rig, all) = (Rig::sqlite(1).await, batches(&clicks, 20));
    for batch in all[..10].chunks(1) {
        rig.count(batch).await;
    }
    for (shards, counted) in [(2, 10), (8, 20)] {
        rig.raise_to(shards).await.unwrap();
        rig.reopen().await;
        rig.assert_holds(&clicks[..20 * counted], "raised").await;
        // The earlier batches come again, as from a journal that was not told of their end.
        for batch in all[..counted + 10].chunks(1) {
            rig.count(batch).await;
        }
        rig.assert_holds(&clicks[..20 * (counted + 10)], "counted on").await;
    }
    let rows = rig.rows(Table::DayRollups).await;
    for number in 1..=5 {
        let own: Vec<_> =
            rows.iter().filter(|it| it.key.starts_with(&link(number).to_string())).collect();
        assert!(
            !own.is_empty() && own.iter().all(|it| it.key.ends_with(&number.to_string())),
            "{number}"
        );
    }
    rig.erase(1).await;
    assert_first_link_is_gone(&rig, &clicks, "erased").await;
}

#[tokio::test]
async fn a_raise_killed_at_any_store_call_keeps_the_store_shut_until_it_is_run_again() {
    let [first, second, _] = three_rounds();
    let rig = Rig::holding(&first).await;
    for call in 0..rig.calls_in(rig.raise_to(4)).await {
        let (mut rig, case) = (Rig::holding(&first).await, format!("call {call}"));
        rig.kill(rig.raise_to(4), call).await;
        match rig.temp.store.patient().format().await {
            Ok(_) => assert!(call < 2, "{case}"),
            Err(refusal) => assert!(refusal.to_string().contains("yourl shards 4"), "{case}"),
        }
        rig.raise_to(4).await.unwrap();
        rig.reopen().await;
        assert_ends_right(&rig, &first, &second, &case).await;
    }
}

#[tokio::test]
async fn a_round_killed_at_any_store_call_before_a_raise_is_counted_once() {
    let [first, second, _] = three_rounds();
    let (rig, round) = (Rig::holding(&first).await, [batch(2, &second)]);
    for call in 0..rig.calls_in(offer(&mut rig.worker(), &round)).await {
        let mut rig = Rig::holding(&first).await;
        rig.kill(offer(&mut rig.worker(), &round), call).await;
        rig.raise_to(4).await.unwrap();
        rig.reopen().await;
        assert_ends_right(&rig, &first, &second, &format!("call {call}")).await;
    }
}

#[tokio::test]
async fn an_erasure_that_was_asked_for_before_a_raise_is_whole() {
    let [first, second, _] = three_rounds();
    let mut rig = Rig::holding(&first).await;
    rig.ask_to_erase(1).await;
    rig.raise_to(4).await.unwrap();
    rig.reopen().await;
    rig.count(&[batch(2, &second)]).await;
    assert_first_link_is_gone(&rig, &[first, second].concat(), "late clicks").await;
}

#[tokio::test]
async fn a_worker_that_was_not_stopped_counts_nothing_by_the_old_number() {
    let [first, second, _] = three_rounds();
    let (mut rig, round) = (Rig::holding(&first).await, [batch(2, &second)]);
    let mut forgotten = rig.worker();
    // It has seen its shard idle, and is about to commit.
    let raise = async { rig.raise_to(4).await.unwrap() };
    let refusal = rig.stall(offer(&mut forgotten, &round), 1, raise).await.unwrap_err();
    assert!(refusal.to_string().contains("restart this process"), "{refusal}");
    rig.reopen().await;
    rig.assert_holds(&first, "refused").await;
    assert_ends_right(&rig, &first, &second, "restarted").await;
}

async fn assert_ends_right(rig: &Rig, first: &[Click<'_>], second: &[Click<'_>], case: &str) {
    rig.count(&[batch(1, first), batch(2, second)]).await;
    let clicks = [first, second].concat();
    rig.assert_holds(&clicks, case).await;
    rig.erase(1).await;
    assert_first_link_is_gone(rig, &clicks, case).await;
}
