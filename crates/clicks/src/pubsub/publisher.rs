//! Publishes batches to the topic, one message each.

use async_trait::async_trait;
use bytes::Bytes;
use futures::future::try_join_all;
use google_cloud_gax::retry_policy::RetryPolicyExt;
use google_cloud_pubsub::{client::Publisher, model::Message, retry_policy::RetryableErrors};

use super::{access::Access, failed};
use crate::{
    Batch, Result,
    queue::publisher::{LIBRARY_DEADLINE, ROUND_MESSAGES, Topic},
};

/// Under both Pub/Sub's limit of 10 MB and gRPC's customary 4 MiB.
const REQUEST_BYTES: u32 = 3 << 20;
const ATTEMPTS: u32 = 3;

#[async_trait]
impl Topic for Access {
    type Client = Publisher;
    const NAME: &'static str = "Pub/Sub";

    fn messages(batch: &Batch) -> Vec<Bytes> {
        vec![batch.to_message()]
    }

    async fn connect(&self) -> Result<Publisher> {
        let retries =
            RetryableErrors.with_time_limit(LIBRARY_DEADLINE).with_attempt_limit(ATTEMPTS);
        Publisher::builder(self.topic.as_str())
            .with_endpoint(self.endpoint.as_str())
            .with_credentials(self.credentials.clone())
            .with_retry_policy(retries)
            .set_message_count_threshold(ROUND_MESSAGES)
            .set_byte_threshold(REQUEST_BYTES)
            .build()
            .await
            .map_err(|error| failed("connecting", error))
    }

    async fn publish(&self, client: &Publisher, messages: Vec<Bytes>) -> Result<()> {
        let messages = messages.into_iter().map(|data| Message::new().set_data(data));
        let confirmations: Vec<_> = messages.map(|message| client.publish(message)).collect();
        client.flush().await;
        try_join_all(confirmations).await.map_err(|error| failed("publishing", error))?;
        Ok(())
    }

    fn renew(&mut self) {
        self.renew_credentials();
    }
}
