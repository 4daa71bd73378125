//! Publishes to the topic, and waits until every replica that is in sync has each message.

use async_trait::async_trait;
use bytes::Bytes;
use futures::future::try_join_all;
use rdkafka::producer::{FutureProducer, FutureRecord};

use super::{
    client::{Client, Log},
    cluster::Cluster,
    message::{self, BROKER_BYTES},
};
use crate::{
    Batch, Result,
    queue::{
        failed,
        publisher::{LIBRARY_DEADLINE, Topic},
    },
};

#[async_trait]
impl Topic for Cluster {
    type Client = Client<FutureProducer<Log>>;
    const NAME: &'static str = "Kafka";

    fn messages(batch: &Batch) -> Vec<Bytes> {
        message::write(batch)
    }

    async fn connect(&self) -> Result<Self::Client> {
        let mut config = self.config();
        config
            .set("acks", "all")
            .set("enable.idempotence", "true")
            .set("message.timeout.ms", LIBRARY_DEADLINE.as_millis().to_string())
            .set("message.max.bytes", BROKER_BYTES.to_string())
            .set("compression.type", "lz4")
            // Each message goes to a partition at random, so a backlog is spread over the workers.
            .set("sticky.partitioning.linger.ms", "0");
        Client::open(config).await
    }

    async fn publish(&self, client: &Self::Client, messages: Vec<Bytes>) -> Result<()> {
        let mut deliveries = Vec::with_capacity(messages.len());
        for message in messages {
            let record = FutureRecord::<(), [u8]>::to(&self.topic).payload(&message[..]);
            let delivery = client.send_result(record).map_err(|(error, _)| error);
            deliveries.push(delivery.map_err(|error| failed("publishing", error))?);
        }
        for delivery in try_join_all(deliveries).await.map_err(|it| failed("publishing", it))? {
            delivery.map_err(|(error, _)| failed("publishing", error))?;
        }
        Ok(())
    }
}
