//! The sink that counts: enrich each batch, then commit each shard's share of the clicks.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use futures::{StreamExt, TryStreamExt, stream};
use parking_lot::Mutex;
use store::{Format, Store, TRACE_ROOT, Table};
use tracing::Instrument;

use super::{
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

    /// For as many of the first batches with these marks as fit, and how many those are.
    async fn commit_for(
        &self,
        share: &Arc<ShardClicks>,
        marks: &[String],
    ) -> Result<(PendingCommit, usize)> {
        let mut taken = marks.len();
        loop {
            let (share, marks) = (share.clone(), marks[..taken].to_vec());
            let mut counting = compute(move || share.to_commit(&marks)).await?;
            let mut messages = Vec::new();
            if let Some(listener) = &self.listener
                && let owners = listener.wanted(counting.owners()).await?
                && !owners.is_empty()
            {
                let clicks;
                (clicks, counting) =
                    compute(move || Ok((counting.people(&owners)?, counting))).await?;
                messages = listener.messages(clicks).await?;
            }
            let size = counting.size() + messages.iter().map(|it| it.value.len()).sum::<usize>();
            if size <= COMMIT_BYTES || taken == 1 {
                return Ok(match messages.is_empty() {
                    true => (PendingCommit::Count(counting), taken),
                    false => (PendingCommit::CountAndTell(counting, messages), taken),
                });
            }
            taken /= 2;
        }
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
            let (commit, taken) = self.commit_for(&share, &marks).await?;
            if shard_state.commit(commit, seen).await? {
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
