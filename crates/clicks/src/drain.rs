//! Moves batches from the journal to a sink.

use std::{sync::Arc, time::Duration};

use backon::{BackoffBuilder, ExponentialBuilder};
use futures::future::BoxFuture;
use store::boxed;
use tokio::{
    task::spawn_blocking,
    time::{Instant, MissedTickBehavior, interval, sleep},
};
use tokio_util::sync::CancellationToken;

use crate::{Journal, Result, Sink};

/// An open round looks for more clicks this often, and ends if there are none.
const GATHER_STEP: Duration = Duration::from_millis(300);

/// Syncs the journal and empties it into `sink` until `stop`, then hands on what is left.
/// It may be dropped at any point: whatever is not safe yet stays in the journal.
pub fn keep_draining(
    journal: Arc<Journal>,
    sink: impl Into<Box<dyn Sink>>,
    stop: CancellationToken,
) -> BoxFuture<'static, ()> {
    drain_until(journal, sink.into(), stop)
}

#[boxed]
async fn drain_until(journal: Arc<Journal>, mut sink: Box<dyn Sink>, stop: CancellationToken) {
    let deliver = async {
        let backoff = ExponentialBuilder::new().with_min_delay(Duration::from_millis(200));
        let backoff = backoff.with_max_delay(Duration::from_secs(2)).with_jitter();
        let mut pauses = backoff.without_max_times().build();
        while !stop.is_cancelled() {
            let pause = match round(&journal, &mut *sink, &stop).await {
                Ok(took) => {
                    pauses = backoff.without_max_times().build();
                    took.map_or(Duration::ZERO, |took| sink.pause_after(took))
                }
                Err(error) => {
                    tracing::warn!(%error, "clicks will wait in the journal");
                    pauses.next().unwrap_or_default()
                }
            };
            stop.run_until_cancelled(sleep(pause)).await;
        }
    };
    tokio::join!(deliver, stop.run_until_cancelled(keep_synced(&journal)));

    journal.close();
    if let Err(error) = drain(&journal, &mut *sink).await {
        tracing::warn!(%error, "clicks stay in the journal until the next start");
        sync(&journal).await;
    }
}

/// Hands on everything that has been appended so far.
#[boxed]
pub async fn drain(journal: &Arc<Journal>, sink: &mut dyn Sink) -> Result<()> {
    let at_once = CancellationToken::new();
    at_once.cancel();
    while round(journal, sink, &at_once).await?.is_none() {}
    Ok(())
}

/// Hands on as much as the sink takes at once, waiting for more while it wants to and until
/// `stop`. Returns how long the flush took, or `None` if batches are left waiting.
async fn round(
    journal: &Arc<Journal>,
    sink: &mut dyn Sink,
    stop: &CancellationToken,
) -> Result<Option<Duration>> {
    let began = Instant::now();
    let mut waiting = journal.seal();
    let mut taken = 0;
    while let Some(sealed) = waiting.get(taken).cloned() {
        match spawn_blocking(move || sealed.read()).await? {
            Ok(Some(batch)) => sink.accept(batch).await?,
            Ok(None) => {}
            // The sink's round must still be ended. The next one meets this error first.
            Err(_) if taken > 0 => break,
            Err(error) => return Err(error.into()),
        }
        taken += 1;
        if sink.is_full() {
            break;
        }
        if taken == waiting.len()
            && began.elapsed() + GATHER_STEP < sink.linger()
            && stop.run_until_cancelled(sleep(GATHER_STEP)).await.is_some()
        {
            let last = waiting[taken - 1].clone();
            waiting.extend(journal.seal().into_iter().skip_while(|sealed| *sealed != last).skip(1));
        }
    }
    let Some(last) = waiting[..taken].last().cloned() else { return Ok(Some(Duration::ZERO)) };

    let flushing = Instant::now();
    sink.flush().await?;
    let journal = journal.clone();
    spawn_blocking(move || journal.release_through(&last)).await?;
    Ok((taken == waiting.len()).then(|| flushing.elapsed()))
}

async fn keep_synced(journal: &Arc<Journal>) {
    let mut seconds = interval(Duration::from_secs(1));
    seconds.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        seconds.tick().await;
        sync(journal).await;
    }
}

async fn sync(journal: &Arc<Journal>) {
    let journal = journal.clone();
    if let Ok(Err(error)) = spawn_blocking(move || journal.sync()).await {
        tracing::error!(%error, "cannot sync the click journal");
    }
}
