//! What carries batches from a fleet's instances to its workers.

#[cfg(any(feature = "kafka", feature = "pubsub"))]
pub(crate) mod consumer;
#[cfg(any(feature = "kafka", feature = "pubsub"))]
pub(crate) mod publisher;
#[cfg(any(feature = "kafka", feature = "pubsub"))]
mod unreadable;

use async_trait::async_trait;
use model::Clock;
use store::Store;
use tokio_util::sync::CancellationToken;

use crate::{Result, Sink};

/// No queue may keep a message for longer. It is Pub/Sub's own limit, and `init` holds Kafka to it.
pub(crate) const LONGEST_RETENTION_DAYS: u32 = 31;

/// Delivers each batch at least once, in any order.
#[async_trait]
pub trait Queue: Send + Sync {
    /// Creates whatever it needs that is missing.
    async fn create(&self) -> Result<()>;

    /// A sink that publishes. It connects at its first flush, so the queue need not be up yet.
    async fn publisher(&self) -> Result<Box<dyn Sink>>;

    /// Feeds the queue to `sink` until `stop`, through any outage. It fails only at the start, for
    /// want of credentials. Messages that are not batches are set aside in `store`.
    async fn consume(
        &self,
        sink: Box<dyn Sink>,
        store: Store,
        clock: Clock,
        stop: CancellationToken,
    ) -> Result<()>;

    /// When the oldest click that [`Self::consume`] has received and not yet counted was made, in
    /// milliseconds since 1970.
    fn oldest_uncounted(&self) -> Option<i64>;

    /// How many messages all the workers together have yet to count, if the queue can tell.
    /// Blocks on the network.
    fn waiting_messages(&self) -> Option<u64> {
        None
    }
}

#[cfg(any(feature = "kafka", feature = "pubsub"))]
pub(crate) fn failed(doing: &str, cause: impl std::fmt::Display) -> crate::Error {
    crate::Error::Queue(format!("{doing}: {cause}"))
}
