//! Random creates, edits, renames, deletes and clicks on several instances, over a store and a
//! queue that misbehave, checked against what the clients were promised.
//!
//! A seed fixes the operations and the faults, and time is simulated. `YOURL_SEEDS=5000` runs
//! more seeds, and `YOURL_FIRST_SEED` starts elsewhere.

mod actor;
mod audit;
mod fleet;
mod weather;

use std::{sync::atomic::Ordering, time::Duration};

use futures::future::join_all;
use store::Table;
use tokio::time::sleep;

use self::{actor::Actor, fleet::Fleet, weather::Without};
use crate::world::{new_user, operator};

const SEEDS: u64 = 200;

#[test]
fn no_link_is_lost_no_code_has_two_owners_no_limit_is_passed_and_counts_are_exact() {
    let setting = |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let (first, count) = (setting("YOURL_FIRST_SEED", 0), setting("YOURL_SEEDS", SEEDS));
    let mut promised = 0;
    for seed in first..first + count {
        promised += run(seed, None).unwrap_or_else(|broken| panic!("seed {seed}: {broken}"));
    }
    assert!(promised >= 10 * count, "only {promised} creates got through the faults");
}

#[test]
fn the_simulation_notices_each_safeguard_that_is_taken_out() {
    let cases = [
        (Without::Conditions(Table::Urls), "lost"),
        (Without::Conditions(Table::AliasPrefixes), "two owners"),
        (Without::Conditions(Table::UsersCounters), "quota"),
        (Without::Conditions(Table::LinkUses), "limit"),
        (Without::ClosedUses, "limit"),
        (Without::Conditions(Table::ShardStates), "counts"),
        (Without::Rows(Table::CountedBatches), "counts"),
        (Without::Rows(Table::PendingWrites), "lost"),
        (Without::Versions(Table::UserUrls), "lost"),
        (Without::Versions(Table::LinkTotals), "counts"),
    ];
    for (without, guarantee) in cases {
        let is_caught = |seed| run(seed, Some(without)).is_err_and(|it| it.starts_with(guarantee));
        assert!((0..SEEDS).any(is_caught), "{without:?} went unnoticed");
    }
}

/// Returns how many links were acknowledged.
fn run(seed: u64, without: Option<Without>) -> Result<u64, String> {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    runtime.enable_time().start_paused(true).build().unwrap().block_on(async {
        let fleet = Fleet::new(seed, without);
        let mut callers = Vec::new();
        for email in ["ann@example.com", "bob@example.com", "cat@example.com"] {
            fleet.instance().operator.add_user(operator(), new_user(email)).await.unwrap();
            callers.push(
                fleet
                    .instance()
                    .operator
                    .act_as(operator(), email)
                    .await
                    .unwrap()
                    .enter_workspace(),
            );
        }

        fleet.climate.is_stormy.store(true, Ordering::SeqCst);
        let account = async |caller| {
            let actor = Actor { fleet: &fleet, caller };
            (
                caller,
                join_all([actor.run(), actor.run()])
                    .await
                    .into_iter()
                    .flatten()
                    .collect::<Vec<_>>(),
            )
        };
        let accounts = tokio::select! {
            biased;
            accounts = join_all(callers.iter().map(account)) => accounts,
            _ = join_all([0, 1, 2, 3].map(|chore| keep_doing(&fleet, chore))) => unreachable!(),
        };
        fleet.calm_down().await;
        audit::audit(&fleet, &accounts).await?;
        Ok(accounts.iter().map(|(_, promises)| promises.len() as u64).sum())
    })
}

async fn keep_doing(fleet: &Fleet, chore: u8) {
    loop {
        sleep(Duration::from_millis(fleet.below(6000) as u64)).await;
        match chore {
            0 => fleet.kill_one(),
            1 => fleet.clean_up().await,
            // A worker may die in the middle of its round.
            _ => {
                let life = Duration::from_millis(fleet.below(20_000) as u64);
                let _ = tokio::time::timeout(life, fleet.work()).await;
            }
        }
    }
}
