//! The sink that publishes a journal's batches.

use std::{mem, time::Duration};

use async_trait::async_trait;
use bytes::Bytes;
use tokio::time::timeout;

use super::failed;
use crate::{Batch, Result, Sink};

pub const ROUND_MESSAGES: u32 = 1000;
const ROUND_BYTES: usize = 8 << 20;
const DEADLINE: Duration = Duration::from_secs(10);
/// Shorter than the deadline, so that a library holds nothing of a round that was given up.
pub const LIBRARY_DEADLINE: Duration = Duration::from_secs(9);
/// Where the journal lives in memory, this is most of what a killed instance loses.
const PERIOD: Duration = Duration::from_millis(200);

/// A queue, as its publishers see it.
#[async_trait]
pub trait Topic: Send + Sync {
    type Client: Send + Sync;
    /// The queue's, for errors.
    const NAME: &'static str;

    fn messages(batch: &Batch) -> Vec<Bytes>;

    async fn connect(&self) -> Result<Self::Client>;

    /// `Ok` means that the queue has them all.
    async fn publish(&self, client: &Self::Client, messages: Vec<Bytes>) -> Result<()>;

    /// Called after a failure, before the next connection.
    fn renew(&mut self) {}
}

/// A library's own queue may be unbounded, so it is given one round at a time.
pub struct Publisher<T: Topic> {
    topic: T,
    /// Kept only after a round that succeeded, so a connection that hangs is not used twice.
    client: Option<T::Client>,
    round: Vec<Bytes>,
    round_bytes: usize,
}

impl<T: Topic> Publisher<T> {
    pub fn new(topic: T) -> Self {
        Self { topic, client: None, round: Vec::new(), round_bytes: 0 }
    }

    async fn publish(&mut self, round: Vec<Bytes>) -> Result<()> {
        let client = match self.client.take() {
            Some(client) => client,
            None => self.topic.connect().await?,
        };
        self.topic.publish(&client, round).await?;
        self.client = Some(client);
        Ok(())
    }
}

#[async_trait]
impl<T: Topic> Sink for Publisher<T> {
    async fn accept(&mut self, batch: Batch) -> Result<()> {
        for message in T::messages(&batch) {
            self.round_bytes += message.len();
            self.round.push(message);
        }
        Ok(())
    }

    fn is_full(&self) -> bool {
        self.round.len() >= ROUND_MESSAGES as usize || self.round_bytes >= ROUND_BYTES
    }

    async fn flush(&mut self) -> Result<()> {
        let round = mem::take(&mut self.round);
        self.round_bytes = 0;
        if round.is_empty() {
            return Ok(());
        }
        let outcome = timeout(DEADLINE, self.publish(round)).await;
        let late = |_| Err(failed("publishing", format!("{} did not answer in time", T::NAME)));
        outcome.unwrap_or_else(late).inspect_err(|_| self.topic.renew())
    }

    fn pause_after(&self, last_round: Duration) -> Duration {
        PERIOD.saturating_sub(last_round)
    }
}
