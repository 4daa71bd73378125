//! The worker's loop: gather messages into a round, flush it, and only then ack.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use google_cloud_pubsub::{
    client::Subscriber,
    model::Message,
    subscriber::{MessageStream, ShutdownBehavior, handler::Handler},
};
use model::Clock;
use store::Store;
use tokio::time::{Instant, sleep, sleep_until, timeout};
use tokio_util::sync::CancellationToken;

use super::{
    LEASE_SECONDS, Oldest,
    access::Access,
    contact, failed,
    unreadable::{Unreadable, set_aside},
};
use crate::{Batch, Result, Sink};

const OUTSTANDING_MESSAGES: u32 = 10_000;
const OUTSTANDING_BYTES: u32 = 128 << 20;
/// The stream's own connection can hang while Pub/Sub answers on others, so it is replaced after
/// this much silence.
const LONGEST_SILENCE: Duration = Duration::from_secs(300);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
// Together these fit in the ten seconds that Cloud Run leaves between SIGTERM and SIGKILL.
const TIME_TO_FINISH: Duration = Duration::from_secs(5);
const TIME_TO_ACK: Duration = Duration::from_secs(3);

pub(super) struct Consumer {
    access: Access,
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

/// Messages in hand. Dropping a handler nacks, so an early return gives them all back.
#[derive(Default)]
struct Round {
    accepted: Vec<Handler>,
    unreadable: Vec<Unreadable>,
    bytes: usize,
    /// Time spent in the sink, as opposed to waiting for messages.
    work: Duration,
}

impl Round {
    /// Half of what may be outstanding, so that the next round arrives during this one's flush.
    fn is_full(&self) -> bool {
        self.accepted.len() + self.unreadable.len() >= OUTSTANDING_MESSAGES as usize / 2
            || self.bytes >= OUTSTANDING_BYTES as usize / 2
    }
}

impl Consumer {
    pub fn new(
        access: Access,
        sink: Box<dyn Sink>,
        store: Store,
        clock: Clock,
        stop: CancellationToken,
        oldest: Oldest,
    ) -> Self {
        Self { access, sink, store, clock, stop, last_round: Duration::ZERO, failures: 0, oldest }
    }

    pub async fn run(mut self) {
        while !self.stop.is_cancelled() {
            if let Err(error) = self.use_one_connection().await {
                tracing::warn!(%error, "counting was interrupted; its messages will come again");
                self.access.renew();
                let pause = pause_after(self.failures);
                self.failures = self.failures.saturating_add(1);
                self.stop.run_until_cancelled(sleep(pause)).await;
            }
        }
    }

    /// Any error ends the connection, which frees its messages for a worker in better health.
    async fn use_one_connection(&mut self) -> Result<()> {
        let mut stream = subscribe(&self.access).await?;
        let stop = self.stop.clone();
        let out_of_time = async move {
            stop.cancelled().await;
            sleep(TIME_TO_FINISH).await;
        };
        let outcome = tokio::select! {
            outcome = self.run_rounds(&mut stream) => outcome,
            () = out_of_time => Err(failed("stopping", "the last round did not finish in time")),
        };
        // The stream closes first, or what is nacked could be sent straight back to it.
        let leases = stream.shutdown_token();
        drop(stream);
        if timeout(TIME_TO_ACK, leases.shutdown()).await.is_err() {
            tracing::warn!("Pub/Sub did not confirm the last acks; their messages may come again");
        }
        outcome
    }

    /// Returns `Ok` on `stop`, or after a long silence.
    async fn run_rounds(&mut self, stream: &mut MessageStream) -> Result<()> {
        loop {
            let first = tokio::select! {
                first = receive(stream, &self.stop, Instant::now() + LONGEST_SILENCE) => first?,
                Err(lost) = contact::keep(&self.access) => return Err(lost),
            };
            let Some((message, handler)) = first else {
                *self.oldest.lock() = None;
                return Ok(());
            };
            let began = Instant::now();
            let mut round = Round::default();
            self.take(&mut round, message, handler).await?;
            let mut broken = None;
            while broken.is_none() && !round.is_full() && !self.sink.is_full() {
                let ends = began + self.sink.pause_after(self.last_round).max(self.sink.linger());
                match receive(stream, &self.stop, ends).await {
                    Ok(Some((message, handler))) => self.take(&mut round, message, handler).await?,
                    Ok(None) => break,
                    // The sink holds the round, and only a flush makes it let go.
                    Err(error) => broken = Some(error),
                }
            }
            self.finish(round).await?;
            if let Some(error) = broken {
                return Err(error);
            }
        }
    }

    async fn take(&mut self, round: &mut Round, message: Message, handler: Handler) -> Result<()> {
        round.bytes += message.data.len();
        match Batch::from_message(&message.data) {
            Ok(batch) => {
                self.note_age(&batch);
                let began = Instant::now();
                self.sink.accept(batch).await?;
                round.work += began.elapsed();
                round.accepted.push(handler);
            }
            Err(reason) => round.unreadable.push(Unreadable { message, reason, handler }),
        }
        Ok(())
    }

    fn note_age(&self, batch: &Batch) {
        let mut oldest = self.oldest.lock();
        *oldest = batch.clicks().next().map(|click| click.at).into_iter().chain(*oldest).min();
    }

    /// Batches are acked first, so that trouble with an unreadable message cannot hold them up.
    async fn finish(&mut self, round: Round) -> Result<()> {
        if !round.accepted.is_empty() {
            let began = Instant::now();
            self.sink.flush().await?;
            self.last_round = round.work + began.elapsed();
            self.failures = 0;
            *self.oldest.lock() = None;
            round.accepted.into_iter().for_each(Handler::ack);
        }
        if !round.unreadable.is_empty() {
            let now = self.clock.now();
            set_aside(&self.store, now, round.unreadable).await?;
        }
        Ok(())
    }
}

/// The stream connects when it is first read.
async fn subscribe(access: &Access) -> Result<MessageStream> {
    let subscriber = Subscriber::builder()
        .with_endpoint(access.endpoint.as_str())
        .with_credentials(access.credentials.clone())
        .build()
        .await
        .map_err(|error| failed("connecting", error))?;
    Ok(subscriber
        .subscribe(access.subscription.as_str())
        .set_max_lease_extension(Duration::from_secs(LEASE_SECONDS.into()))
        .set_max_outstanding_messages(OUTSTANDING_MESSAGES)
        .set_max_outstanding_bytes(OUTSTANDING_BYTES)
        .set_shutdown_behavior(ShutdownBehavior::NackImmediately)
        .build())
}

/// The next message, or `None` on `stop` or if none has arrived by `until`.
async fn receive(
    stream: &mut MessageStream,
    stop: &CancellationToken,
    until: Instant,
) -> Result<Option<(Message, Handler)>> {
    tokio::select! {
        biased;
        () = stop.cancelled() => Ok(None),
        next = stream.next() => match next {
            Some(next) => next.map(Some).map_err(|error| failed("receiving", error)),
            None => Err(failed("receiving", "Pub/Sub closed the stream")),
        },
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
