//! Where batches go: the counter, or a queue on the way to one.

use std::time::Duration;

use async_trait::async_trait;

use crate::{Batch, Result};

/// Takes batches in rounds: some calls of `accept`, then one of `flush`. After an error from
/// either, the sink has forgotten the round, and the caller offers its batches again.
#[async_trait]
pub trait Sink: Send {
    async fn accept(&mut self, batch: Batch) -> Result<()>;

    /// Whether the round should end before it takes another batch.
    fn is_full(&self) -> bool;

    /// Ends the round. `Ok` means that all its batches are safe, so their source may drop them.
    async fn flush(&mut self) -> Result<()>;

    /// How long to let clicks gather before the next round, given how long the last one took.
    fn pause_after(&self, last_round: Duration) -> Duration;

    /// How long the round in hand is worth keeping open, from its start, while batches still come.
    fn linger(&self) -> Duration {
        Duration::ZERO
    }
}

impl<S: Sink + 'static> From<S> for Box<dyn Sink> {
    fn from(sink: S) -> Self {
        Box::new(sink)
    }
}
