//! A member of the workers' group.
//!
//! A member reads each partition in order from its committed offset, and stores a new offset only
//! when all that it has read is safe. After a failed round it is closed, so the next reader starts
//! before that round. What a rebalance gives to two workers, the done markers let only one count.

use std::{collections::BTreeMap, mem};

use async_trait::async_trait;
use bytes::Bytes;
use rdkafka::{
    Message as _, Offset, TopicPartitionList,
    consumer::{Consumer as _, StreamConsumer},
    error::{KafkaError, RDKafkaErrorCode},
};

use super::{
    client::{Client, Log},
    cluster::Cluster,
    message,
};
use crate::{
    Result,
    queue::{
        consumer::{Message, Stream, Subscription},
        failed,
    },
};

pub(super) struct Member {
    client: Client<StreamConsumer<Log>>,
    topic: String,
    /// The highest offset of each partition that this round has acked.
    acked: BTreeMap<i32, i64>,
}

#[async_trait]
impl Subscription for Cluster {
    type Stream = Member;
    /// Heartbeats and fetches time out, and a new member would rebalance the whole group.
    const CAN_HANG: bool = false;

    async fn open(&self) -> Result<Member> {
        let mut config = self.group_config();
        config
            .set("auto.offset.reset", "earliest")
            // The library commits only what `settle` stores: each second, and when it gives up a
            // partition. Unlike a commit of our own, one that fails is tried again.
            .set("enable.auto.offset.store", "false")
            .set("auto.commit.interval.ms", "1000")
            // A dead worker's partitions wait this long, and the others hear of it by a heartbeat.
            .set("session.timeout.ms", "10000")
            .set("heartbeat.interval.ms", "1000")
            .set("fetch.queue.backoff.ms", "100");
        let client = Client::<StreamConsumer<Log>>::open(config).await?;
        client.subscribe(&[self.topic.as_str()]).map_err(|error| failed("subscribing", error))?;
        Ok(Member { client, topic: self.topic.clone(), acked: BTreeMap::new() })
    }
}

#[async_trait]
impl Stream for Member {
    /// A partition and an offset.
    type Receipt = (i32, i64);

    async fn receive(&mut self) -> Result<Message<(i32, i64)>> {
        loop {
            let received = match self.client.recv().await {
                Ok(received) => received,
                Err(error) if is_outage(&error) => continue,
                Err(error) => return Err(failed("receiving", error)),
            };
            let (partition, offset) = (received.partition(), received.offset());
            let data = Bytes::copy_from_slice(received.payload().unwrap_or_default());
            let (id, batch) =
                (format!("{}/{partition}/{offset}", self.topic), message::read(&data));
            return Ok(Message { id, data, batch, receipt: (partition, offset) });
        }
    }

    fn ack(&mut self, (partition, offset): (i32, i64)) {
        let highest = self.acked.entry(partition).or_default();
        *highest = offset.max(*highest);
    }

    fn settle(&mut self) {
        for (partition, offset) in mem::take(&mut self.acked) {
            let mut next = TopicPartitionList::new();
            let added =
                next.add_partition_offset(&self.topic, partition, Offset::Offset(offset + 1));
            if let Err(error) = added.and_then(|()| self.client.store_offsets(&next)) {
                tracing::debug!(%error, partition, "the partition has gone to another worker");
            }
        }
    }

    async fn close(self) {
        self.client.close().await;
    }
}

/// The library reconnects by itself, and so keeps its place in the group.
fn is_outage(error: &KafkaError) -> bool {
    matches!(
        error,
        KafkaError::MessageConsumption(
            RDKafkaErrorCode::AllBrokersDown
                | RDKafkaErrorCode::BrokerTransportFailure
                | RDKafkaErrorCode::OperationTimedOut
                | RDKafkaErrorCode::Resolve
        )
    )
}
