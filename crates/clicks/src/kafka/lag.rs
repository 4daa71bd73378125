//! How far the workers' group is behind. It is asked of the brokers by a client that is no member,
//! so the figure goes on rising while this worker is stuck.

use std::time::Duration;

use parking_lot::Mutex;
use rdkafka::{
    Offset, TopicPartitionList,
    consumer::{BaseConsumer, Consumer as _},
    error::{KafkaError, KafkaResult},
};

use super::{
    client::{Client, Log},
    cluster::Cluster,
};
use crate::{Result, queue::failed};

/// For each of four questions, which together must fit in Prometheus's ten seconds.
const DEADLINE: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(super) struct Lag(Mutex<Option<Client<BaseConsumer<Log>>>>);

impl Lag {
    /// Blocks on the network. Its client is kept only after it has answered.
    pub fn read(&self, cluster: &Cluster) -> Result<u64> {
        let kept = self.0.lock().take();
        let client = kept.map_or_else(|| Client::open_blocking(&cluster.group_config()), Ok)?;
        let lag = ask(&client, &cluster.topic).map_err(|error| failed("reading offsets", error))?;
        // Its events would otherwise pile up.
        while client.poll(Duration::from_millis(1)).is_some() {}
        *self.0.lock() = Some(client);
        Ok(lag)
    }
}

fn ask(client: &BaseConsumer<Log>, topic: &str) -> KafkaResult<u64> {
    let metadata = client.fetch_metadata(Some(topic), DEADLINE)?;
    let mut partitions = TopicPartitionList::new();
    for found in metadata.topics() {
        if let Some(error) = found.error() {
            return Err(KafkaError::MetadataFetch(error.into()));
        }
        for partition in found.partitions() {
            partitions.add_partition(topic, partition.id());
        }
    }
    // Kafka takes a partition's two ends as special times.
    let ends = |end: Offset| -> KafkaResult<Vec<i64>> {
        let mut times = partitions.clone();
        times.set_all_offsets(end)?;
        offsets(&client.offsets_for_times(times, DEADLINE)?)
    };
    let committed = offsets(&client.committed_offsets(partitions.clone(), DEADLINE)?)?;
    let (first, next) = (ends(Offset::Beginning)?, ends(Offset::End)?);
    let starts = committed.into_iter().zip(first).map(|(committed, first)| committed.max(first));
    Ok(starts.zip(next).map(|(start, next)| u64::try_from(next - start).unwrap_or(0)).sum())
}

/// In the order of their partitions, with 0 where there is none.
fn offsets(list: &TopicPartitionList) -> KafkaResult<Vec<i64>> {
    let mut partitions = list.elements();
    partitions.sort_by_key(|it| it.partition());
    let mut offsets = Vec::with_capacity(partitions.len());
    for partition in partitions {
        partition.error()?;
        offsets.push(partition.offset().to_raw().unwrap_or(0).max(0));
    }
    Ok(offsets)
}
