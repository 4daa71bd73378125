//! A worker's stream of the subscription.

use std::{convert::Infallible, time::Duration};

use async_trait::async_trait;
use google_cloud_pubsub::{
    client::Subscriber,
    subscriber::{MessageStream, ShutdownBehavior, handler::Handler},
};

use super::{LEASE_SECONDS, access::Access, contact, failed};
use crate::{
    Batch, Result,
    queue::consumer::{Message, ROUND_BYTES, ROUND_MESSAGES, Stream, Subscription},
};

#[async_trait]
impl Subscription for Access {
    type Stream = MessageStream;
    /// The stream's own connection can hang while Pub/Sub answers on others.
    const CAN_HANG: bool = true;

    /// The stream connects when it is first read.
    async fn open(&self) -> Result<MessageStream> {
        let subscriber = Subscriber::builder()
            .with_endpoint(self.endpoint.as_str())
            .with_credentials(self.credentials.clone())
            .build()
            .await
            .map_err(|error| failed("connecting", error))?;
        Ok(subscriber
            .subscribe(self.subscription.as_str())
            .set_max_lease_extension(Duration::from_secs(LEASE_SECONDS.into()))
            // Two rounds, so that the next arrives during this one's flush.
            .set_max_outstanding_messages(2 * ROUND_MESSAGES)
            .set_max_outstanding_bytes(2 * ROUND_BYTES)
            .set_shutdown_behavior(ShutdownBehavior::NackImmediately)
            .build())
    }

    async fn keep_contact(&self) -> Result<Infallible> {
        contact::keep(self).await
    }

    fn renew(&mut self) {
        self.renew_credentials();
    }
}

#[async_trait]
impl Stream for MessageStream {
    /// Dropping one nacks.
    type Receipt = Handler;

    async fn receive(&mut self) -> Result<Message<Handler>> {
        let next = self.next().await;
        let next = next.ok_or_else(|| failed("receiving", "Pub/Sub closed the stream"))?;
        let (message, receipt) = next.map_err(|error| failed("receiving", error))?;
        let batch = Batch::from_message(&message.data);
        Ok(Message { id: message.message_id, data: message.data, batch, receipt })
    }

    fn ack(&mut self, receipt: Handler) {
        receipt.ack();
    }

    async fn close(self) {
        // The stream closes first, or what is nacked could be sent straight back to it.
        let leases = self.shutdown_token();
        drop(self);
        leases.shutdown().await;
    }
}
