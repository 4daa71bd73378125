//! The clean-up that runs beside each worker.

use std::{collections::BTreeMap, time::Duration};

use model::Clock;
use store::{Format, KeyRange, Store, Table, boxed};
use tokio::time::sleep;

use super::{erase, retention, shard_state::ShardState};
use crate::{
    Result,
    keys::{Day, Shard},
};

const ERASURES_AT_ONCE: usize = 200;
/// The further days are for a click's wait in its journal.
const MARK_DAYS: u32 = crate::queue::LONGEST_RETENTION_DAYS + 4;

pub struct Cleanup {
    store: Store,
    format: Format,
    clock: Clock,
    retention: Duration,
}

impl Cleanup {
    /// Individual clicks are kept for at least `retention`, to the end of their UTC day.
    pub fn new(store: &Store, format: Format, clock: Clock, retention: Duration) -> Self {
        Self { store: store.patient(), format, clock, retention }
    }

    /// Works for ever, and may be dropped at any point.
    #[boxed]
    pub async fn run(&self) {
        let erasing = async {
            loop {
                let pause = retry_or(self.erase().await, "erase deleted links' statistics", 500);
                sleep(pause).await;
            }
        };
        let purging = async {
            loop {
                sleep(retry_or(self.purge().await, "remove old clicks", 6 * 3_600_000)).await;
            }
        };
        let forgetting = async {
            // A server that has been off for long first replays its journal, and needs the marks.
            sleep(Duration::from_secs(15 * 60)).await;
            loop {
                sleep(retry_or(self.forget_batches().await, "remove old marks", 6 * 3_600_000))
                    .await;
            }
        };
        tokio::join!(erasing, purging, forgetting);
    }

    /// Carries out every erasure that has been asked for.
    #[boxed]
    pub async fn erase(&self) -> Result<()> {
        loop {
            let rows = self.store.scan(Table::Erasures, KeyRange::all(), ERASURES_AT_ONCE).await?;
            if rows.is_empty() {
                return Ok(());
            }
            let mut by_shard: BTreeMap<Shard, Vec<_>> = BTreeMap::new();
            for row in &rows {
                let (link, owner) = erase::requested(row)?;
                by_shard.entry(Shard::of(link, self.format)).or_default().push((link, owner));
            }
            for (shard, links) in by_shard {
                let shard_state =
                    ShardState { store: self.store.clone(), shard, format: self.format };
                erase::erase_some(&shard_state, &links).await?;
            }
        }
    }

    /// Removes the marks of batches so old that no queue can deliver them again.
    #[boxed]
    pub async fn forget_batches(&self) -> Result<()> {
        let cutoff = Day(Day::of(self.clock.now().as_millisecond()).0.saturating_sub(MARK_DAYS));
        for shard in (0..self.format.shards).map(Shard) {
            let old = KeyRange::new(format!("{shard}#"), format!("{shard}#{cutoff}"));
            self.store.delete_range(Table::CountedBatches, old).await?;
        }
        Ok(())
    }

    /// Removes the individual clicks that are past retention.
    #[boxed]
    pub async fn purge(&self) -> Result<()> {
        // A restored backup may hold a pending commit, and has no journal to bring a worker to it.
        for shard in (0..self.format.shards).map(Shard) {
            ShardState { store: self.store.clone(), shard, format: self.format }
                .finish_pending()
                .await?;
        }
        let retention = i64::try_from(self.retention.as_millis()).unwrap_or(i64::MAX);
        let cutoff = Day::of(self.clock.now().as_millisecond().saturating_sub(retention));
        retention::purge(&self.store, self.format, cutoff).await
    }
}

/// How long to wait after a task: `millis` if it worked.
fn retry_or(outcome: Result<()>, task: &str, millis: u64) -> Duration {
    match outcome {
        Ok(()) => Duration::from_millis(millis),
        Err(error) => {
            tracing::warn!(%error, "cannot {task} yet");
            Duration::from_secs(5)
        }
    }
}
