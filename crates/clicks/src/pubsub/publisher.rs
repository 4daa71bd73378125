//! Publishes a journal's batches, one message each.

use std::{mem, time::Duration};

use async_trait::async_trait;
use bytes::Bytes;
use futures::future::try_join_all;
use google_cloud_gax::retry_policy::RetryPolicyExt;
use google_cloud_pubsub::{client, model::Message, retry_policy::RetryableErrors};
use tokio::time::timeout;

use super::{access::Access, failed};
use crate::{Batch, Result, Sink};

const ROUND_MESSAGES: u32 = 1000;
const ROUND_BYTES: usize = 8 << 20;
/// Under both Pub/Sub's limit of 10 MB and gRPC's customary 4 MiB.
const REQUEST_BYTES: u32 = 3 << 20;
const DEADLINE: Duration = Duration::from_secs(10);
/// Shorter than the deadline, so that the library holds nothing of a round that was given up.
const LIBRARY_DEADLINE: Duration = Duration::from_secs(9);
const ATTEMPTS: u32 = 3;
/// Where the journal lives in memory, this is most of what a killed instance loses.
const PERIOD: Duration = Duration::from_millis(200);

/// The library's queue is unbounded, so it is given one round at a time.
pub(super) struct Publisher {
    access: Access,
    /// Kept only after a round that succeeded, so a connection that hangs is not used twice.
    client: Option<client::Publisher>,
    round: Vec<Bytes>,
    round_bytes: usize,
}

impl Publisher {
    pub fn new(access: Access) -> Self {
        Self { access, client: None, round: Vec::new(), round_bytes: 0 }
    }

    async fn publish(&mut self, round: Vec<Bytes>) -> Result<()> {
        let client = match self.client.take() {
            Some(client) => client,
            None => connect(&self.access).await?,
        };
        let messages = round.into_iter().map(|data| Message::new().set_data(data));
        let confirmations: Vec<_> = messages.map(|message| client.publish(message)).collect();
        client.flush().await;
        try_join_all(confirmations).await.map_err(|error| failed("publishing", error))?;
        self.client = Some(client);
        Ok(())
    }
}

#[async_trait]
impl Sink for Publisher {
    async fn accept(&mut self, batch: Batch) -> Result<()> {
        let message = batch.to_message();
        self.round_bytes += message.len();
        self.round.push(message);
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
        let late = |_| Err(failed("publishing", "Pub/Sub did not answer in time"));
        outcome.unwrap_or_else(late).inspect_err(|_| self.access.renew())
    }

    fn pause_after(&self, last_round: Duration) -> Duration {
        PERIOD.saturating_sub(last_round)
    }
}

async fn connect(access: &Access) -> Result<client::Publisher> {
    let retries = RetryableErrors.with_time_limit(LIBRARY_DEADLINE).with_attempt_limit(ATTEMPTS);
    client::Publisher::builder(access.topic.as_str())
        .with_endpoint(access.endpoint.as_str())
        .with_credentials(access.credentials.clone())
        .with_retry_policy(retries)
        .set_message_count_threshold(ROUND_MESSAGES)
        .set_byte_threshold(REQUEST_BYTES)
        .build()
        .await
        .map_err(|error| failed("connecting", error))
}
