//! The sink that counts: enrich each batch, then commit each shard's share of the clicks.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use futures::{StreamExt, TryStreamExt, stream};
use parking_lot::Mutex;
use store::{Format, Store, TRACE_ROOT, Table};
use tracing::Instrument;

use super::{
    apply::Counting,
    listener::ClickListener,
    round::{Round, ShardClicks},
    shard_state::{PendingCommit, ShardState},
};
use crate::{Batch, GeoIp, Result, Sink, compute::compute, enrich::Enricher};

/// A commit is one cell, so it is kept under this unless it is a single batch. Bigtable
/// recommends cells under 10 MB.
const COMMIT_BYTES: usize = 8 << 20;
const SHARDS_AT_ONCE: usize = 4;
/// Some tens of times what a link's rows cost to rewrite.
const LINGER_FOR_A_LINK: Duration = Duration::from_millis(1);
/// With a pause and the round's own work, a click shows within ten seconds.
const LONGEST_LINGER: Duration = Duration::from_secs(5);

pub struct Worker {
    store: Store,
    format: Format,
    /// Behind a lock only so that blocking threads can borrow it, one at a time.
    buffered: Arc<Mutex<(Round, Enricher)>>,
    listener: Option<Arc<dyn ClickListener>>,
}

impl Worker {
    pub fn new(store: &Store, format: Format, geoip: Arc<GeoIp>) -> Self {
        let buffered = Arc::new(Mutex::new((Round::default(), Enricher::new(geoip))));
        Self { store: store.patient(), format, buffered, listener: None }
    }

    pub fn with_listener(self, listener: Arc<dyn ClickListener>) -> Self {
        Self { listener: Some(listener), ..self }
    }

    async fn with_messages(&self, counting: Counting) -> Result<PendingCommit> {
        let Some(listener) = &self.listener else { return Ok(PendingCommit::Count(counting)) };
        let owners = listener.wanted(counting.owners()).await?;
        if owners.is_empty() {
            return Ok(PendingCommit::Count(counting));
        }
        let (clicks, counting) = compute(move || Ok((counting.people(&owners)?, counting))).await?;
        Ok(PendingCommit::CountAndTell(counting, listener.messages(clicks).await?))
    }

    /// Counts another shortener's visits, once however late the batch comes again. It has judged
    /// them already: a click is a bot's exactly if `is_prefetch` is set.
    pub async fn count_imported(&mut self, batch: Batch) -> Result<()> {
        let buffered = self.buffered.clone();
        let added = compute(move || {
            let (round, enricher) = &mut *buffered.lock();
            round.add_imported(&batch, enricher);
            Ok(())
        });
        added.await?;
        self.flush().await
    }

    async fn count(&self, share: ShardClicks) -> Result<()> {
        let shard_state =
            ShardState { store: self.store.clone(), shard: share.shard, format: self.format };
        let mut marks = share.marks();
        let share = Arc::new(share);
        while !marks.is_empty() {
            let seen = shard_state.finish_pending().await?;
            let counted = self.store.get_many(Table::CountedBatches, marks.clone()).await?;
            marks.retain(|mark| !counted.contains_key(mark));
            if marks.is_empty() {
                break;
            }
            let (share, mut taken) = (share.clone(), marks.clone());
            let commit = compute(move || {
                loop {
                    let commit = share.to_commit(&taken)?;
                    if commit.size() <= COMMIT_BYTES || taken.len() == 1 {
                        return Ok(commit);
                    }
                    taken.truncate(taken.len() / 2);
                }
            });
            let commit = commit.await?;
            let taken = commit.marks.len();
            if shard_state.commit(self.with_messages(commit).await?, seen).await? {
                marks.drain(..taken);
            }
        }
        Ok(())
    }
}

#[async_trait]
impl Sink for Worker {
    async fn accept(&mut self, batch: Batch) -> Result<()> {
        let buffered = self.buffered.clone();
        let added = compute(move || {
            let (round, enricher) = &mut *buffered.lock();
            round.add(&batch, enricher);
            Ok(())
        });
        // Half a batch must never pass for a whole one.
        added.await.inspect_err(|_| self.buffered.lock().0 = Round::default())
    }

    fn is_full(&self) -> bool {
        let (round, enricher) = &*self.buffered.lock();
        round.is_full() || enricher.names.is_crowded()
    }

    async fn flush(&mut self) -> Result<()> {
        let (buffered, format, links) =
            (self.buffered.clone(), self.format, self.buffered.lock().0.links());
        let span = tracing::info_span!(target: TRACE_ROOT, "counting round", links);
        let shares = compute(move || {
            let (round, enricher) = &mut *buffered.lock();
            Ok(std::mem::take(round).split(enricher.take_names(), format))
        });
        let count = async {
            let counts: Vec<_> = shares.await?.into_iter().map(|share| self.count(share)).collect();
            stream::iter(counts).buffer_unordered(SHARDS_AT_ONCE).try_collect().await
        };
        count.instrument(span).await
    }

    fn pause_after(&self, last_round: Duration) -> Duration {
        last_round.clamp(Duration::from_millis(200), Duration::from_secs(1))
    }

    /// A round costs much the same however many clicks each link has in it, so the more links
    /// it touches, the more clicks it waits for.
    fn linger(&self) -> Duration {
        (LINGER_FOR_A_LINK * self.buffered.lock().0.links() as u32).min(LONGEST_LINGER)
    }
}
