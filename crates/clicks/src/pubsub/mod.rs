//! A click queue on Cloud Pub/Sub: instances publish batches, and workers share one subscription.

mod access;
mod consumer;
mod contact;
mod publisher;
mod setup;

use async_trait::async_trait;
use model::Clock;
use store::Store;
use tokio_util::sync::CancellationToken;

use self::access::Access;
use crate::{
    Queue, Result, Sink,
    queue::{
        consumer::{Consumer, Oldest},
        failed,
        publisher::Publisher,
    },
};

/// The shortest that Pub/Sub allows, so that a dead worker's batches come back soon.
const LEASE_SECONDS: u16 = 10;

#[derive(Clone, Debug)]
pub struct PubSubConfig {
    pub project: String,
    pub topic: String,
    /// The `host:port` of an emulator to use, without credentials, in place of Google's service.
    pub emulator: Option<String>,
}

#[derive(Clone, Debug)]
pub struct PubSub {
    config: PubSubConfig,
    oldest: Oldest,
}

impl PubSub {
    pub fn new(config: PubSubConfig) -> Self {
        Self { config, oldest: Oldest::default() }
    }
}

#[async_trait]
impl Queue for PubSub {
    async fn create(&self) -> Result<()> {
        setup::create(&Access::new(&self.config)?).await
    }

    async fn publisher(&self) -> Result<Box<dyn Sink>> {
        Ok(Publisher::new(Access::new(&self.config)?).into())
    }

    async fn consume(
        &self,
        sink: Box<dyn Sink>,
        store: Store,
        clock: Clock,
        stop: CancellationToken,
    ) -> Result<()> {
        let access = Access::new(&self.config)?;
        Consumer::new(sink, store, clock, stop, self.oldest.clone()).run(access).await;
        Ok(())
    }

    fn oldest_uncounted(&self) -> Option<i64> {
        *self.oldest.lock()
    }
}
