//! The worker's loop: gather messages into a round, flush it, and only then ack.

use std::{convert::Infallible, sync::Arc, time::Duration};

use async_trait::async_trait;
use backon::{BackoffBuilder, ExponentialBuilder};
use bytes::Bytes;
use model::Clock;
use parking_lot::Mutex;
use store::Store;
use tokio::time::{Instant, sleep, sleep_until, timeout};
use tokio_util::sync::CancellationToken;

use super::{
    failed,
    unreadable::{Unreadable, set_aside},
};
use crate::{BadMessage, Batch, Result, Sink};

pub const ROUND_MESSAGES: u32 = 5_000;
pub const ROUND_BYTES: u32 = 64 << 20;
/// By then, what a failed round gave back has gone to another worker.
const LONGEST_SILENCE: Duration = Duration::from_secs(300);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
// Together these fit in the ten seconds that Cloud Run leaves between SIGTERM and SIGKILL.
const TIME_TO_FINISH: Duration = Duration::from_secs(5);
const TIME_TO_ACK: Duration = Duration::from_secs(3);

/// The time of the oldest click that a consumer has received and not yet counted.
pub type Oldest = Arc<Mutex<Option<i64>>>;

/// A queue, as its workers see it.
#[async_trait]
pub trait Subscription: Send + Sync {
    type Stream: Stream;
    /// Whether a stream can hang unnoticed, and so must be replaced after a long silence.
    const CAN_HANG: bool;

    async fn open(&self) -> Result<Self::Stream>;

    /// Runs while a stream is quiet, and ends only if the queue is found to be lost.
    async fn keep_contact(&self) -> Result<Infallible> {
        std::future::pending().await
    }

    /// Called after a failure, before the next stream is opened.
    fn renew(&mut self) {}
}

/// One connection. Once it has ended, whatever it delivered that is not settled comes again.
#[async_trait]
pub trait Stream: Send {
    type Receipt: Send;

    /// May be dropped at any point, without losing a message.
    async fn receive(&mut self) -> Result<Message<Self::Receipt>>;

    fn ack(&mut self, receipt: Self::Receipt);

    /// Called when every message so far is acked. A queue that keeps only a position must not
    /// move it sooner, since acks come out of order.
    fn settle(&mut self) {}

    /// Ends once the queue has heard of the last acks.
    async fn close(self);
}

pub struct Message<R> {
    /// The same each time that it is delivered.
    pub id: String,
    pub data: Bytes,
    pub batch: Result<Batch, BadMessage>,
    pub receipt: R,
}

pub struct Consumer {
    sink: Box<dyn Sink>,
    store: Store,
    clock: Clock,
    stop: CancellationToken,
    last_round: Duration,
    /// Connections that ended in an error since a batch was last counted.
    failures: usize,
    /// Outlasts a round that fails, since its clicks are still waiting.
    oldest: Oldest,
}

/// Messages in hand. An early return gives them all back.
struct Round<R> {
    accepted: Vec<R>,
    unreadable: Vec<(Unreadable, R)>,
    bytes: usize,
    /// Time spent in the sink, as opposed to waiting for messages.
    work: Duration,
}

impl<R> Round<R> {
    fn new() -> Self {
        Self { accepted: Vec::new(), unreadable: Vec::new(), bytes: 0, work: Duration::ZERO }
    }

    fn is_full(&self) -> bool {
        self.accepted.len() + self.unreadable.len() >= ROUND_MESSAGES as usize
            || self.bytes >= ROUND_BYTES as usize
    }
}

impl Consumer {
    pub fn new(
        sink: Box<dyn Sink>,
        store: Store,
        clock: Clock,
        stop: CancellationToken,
        oldest: Oldest,
    ) -> Self {
        Self { sink, store, clock, stop, last_round: Duration::ZERO, failures: 0, oldest }
    }

    pub async fn run<S: Subscription>(mut self, mut subscription: S) {
        while !self.stop.is_cancelled() {
            if let Err(error) = self.use_one_connection(&subscription).await {
                tracing::warn!(%error, "counting was interrupted; its messages will come again");
                subscription.renew();
                let pause = pause_after(self.failures);
                self.failures = self.failures.saturating_add(1);
                self.stop.run_until_cancelled(sleep(pause)).await;
            }
        }
    }

    /// Any error ends the connection, which frees its messages for a worker in better health.
    async fn use_one_connection<S: Subscription>(&mut self, subscription: &S) -> Result<()> {
        let mut stream = subscription.open().await?;
        let stop = self.stop.clone();
        let out_of_time = async move {
            stop.cancelled().await;
            sleep(TIME_TO_FINISH).await;
        };
        let outcome = tokio::select! {
            outcome = self.run_rounds(subscription, &mut stream) => outcome,
            () = out_of_time => Err(failed("stopping", "the last round did not finish in time")),
        };
        if timeout(TIME_TO_ACK, stream.close()).await.is_err() {
            tracing::warn!(
                "the queue did not confirm the last acks; their messages may come again"
            );
        }
        outcome
    }

    /// Returns `Ok` on `stop`, or to have a silent stream replaced.
    async fn run_rounds<S: Subscription>(
        &mut self,
        subscription: &S,
        stream: &mut S::Stream,
    ) -> Result<()> {
        loop {
            let first = tokio::select! {
                first = receive(stream, &self.stop, Instant::now() + LONGEST_SILENCE) => first?,
                Err(lost) = subscription.keep_contact() => return Err(lost),
            };
            let Some(message) = first else {
                *self.oldest.lock() = None;
                if S::CAN_HANG || self.stop.is_cancelled() {
                    return Ok(());
                }
                continue;
            };
            let began = Instant::now();
            let mut round = Round::new();
            self.take(&mut round, message).await?;
            let mut broken = None;
            while broken.is_none() && !round.is_full() && !self.sink.is_full() {
                let ends = began + self.sink.pause_after(self.last_round).max(self.sink.linger());
                match receive(stream, &self.stop, ends).await {
                    Ok(Some(message)) => self.take(&mut round, message).await?,
                    Ok(None) => break,
                    // The sink holds the round, and only a flush makes it let go.
                    Err(error) => broken = Some(error),
                }
            }
            self.finish(stream, round).await?;
            if let Some(error) = broken {
                return Err(error);
            }
        }
    }

    async fn take<R>(&mut self, round: &mut Round<R>, message: Message<R>) -> Result<()> {
        let Message { id, data, batch, receipt } = message;
        round.bytes += data.len();
        match batch {
            Ok(batch) => {
                self.note_age(&batch);
                let began = Instant::now();
                self.sink.accept(batch).await?;
                round.work += began.elapsed();
                round.accepted.push(receipt);
            }
            Err(reason) => round.unreadable.push((Unreadable { id, data, reason }, receipt)),
        }
        Ok(())
    }

    fn note_age(&self, batch: &Batch) {
        let mut oldest = self.oldest.lock();
        *oldest = batch.clicks().next().map(|click| click.at).into_iter().chain(*oldest).min();
    }

    /// Batches are acked first, so that trouble with an unreadable message cannot hold them up.
    async fn finish<T: Stream>(&mut self, stream: &mut T, round: Round<T::Receipt>) -> Result<()> {
        if !round.accepted.is_empty() {
            let began = Instant::now();
            self.sink.flush().await?;
            self.last_round = round.work + began.elapsed();
            self.failures = 0;
            *self.oldest.lock() = None;
            round.accepted.into_iter().for_each(|receipt| stream.ack(receipt));
        }
        if !round.unreadable.is_empty() {
            let (messages, receipts): (Vec<_>, Vec<_>) = round.unreadable.into_iter().unzip();
            let now = self.clock.now();
            set_aside(&self.store, now, messages).await?;
            receipts.into_iter().for_each(|receipt| stream.ack(receipt));
        }
        stream.settle();
        Ok(())
    }
}

/// The next message, or `None` on `stop` or if none has arrived by `until`.
async fn receive<T: Stream>(
    stream: &mut T,
    stop: &CancellationToken,
    until: Instant,
) -> Result<Option<Message<T::Receipt>>> {
    tokio::select! {
        biased;
        () = stop.cancelled() => Ok(None),
        next = stream.receive() => next.map(Some),
        () = sleep_until(until) => Ok(None),
    }
}

fn pause_after(failures: usize) -> Duration {
    let pauses = ExponentialBuilder::new()
        .with_min_delay(Duration::from_millis(100))
        .with_max_delay(LONGEST_PAUSE)
        .with_max_times(8)
        .with_jitter();
    pauses.build().nth(failures).unwrap_or(LONGEST_PAUSE)
}
