//! A click queue on Apache Kafka: instances publish batches, and workers share one consumer group.

mod client;
mod cluster;
mod consumer;
mod lag;
mod message;
mod publisher;
mod setup;

use async_trait::async_trait;
use model::Clock;
use store::{ClusterUrl, Store};
use tokio::task::spawn_blocking;
use tokio_util::sync::CancellationToken;

use self::{cluster::Cluster, lag::Lag};
use crate::{
    Queue, Result, Sink,
    queue::{
        consumer::{Consumer, Oldest},
        publisher::Publisher,
    },
};

pub struct Kafka {
    cluster: Cluster,
    oldest: Oldest,
    lag: Lag,
}

impl Kafka {
    /// Checks the URL's parameters `mechanism` and `partitions`. It connects to nothing yet.
    pub fn new(url: &ClusterUrl) -> Result<Self> {
        Ok(Self { cluster: Cluster::new(url)?, oldest: Oldest::default(), lag: Lag::default() })
    }
}

#[async_trait]
impl Queue for Kafka {
    async fn create(&self) -> Result<()> {
        let cluster = self.cluster.clone();
        spawn_blocking(move || setup::create(&cluster)).await?
    }

    async fn publisher(&self) -> Result<Box<dyn Sink>> {
        Ok(Publisher::new(self.cluster.clone()).into())
    }

    async fn consume(
        &self,
        sink: Box<dyn Sink>,
        store: Store,
        clock: Clock,
        stop: CancellationToken,
    ) -> Result<()> {
        let consumer = Consumer::new(sink, store, clock, stop, self.oldest.clone());
        consumer.run(self.cluster.clone()).await;
        Ok(())
    }

    fn oldest_uncounted(&self) -> Option<i64> {
        *self.oldest.lock()
    }

    fn waiting_messages(&self) -> Option<u64> {
        let lag = self.lag.read(&self.cluster);
        lag.inspect_err(|error| tracing::debug!(%error, "cannot read the lag")).ok()
    }
}
