//! The time, randomness, and the tasks that outlive their request. Tests steer the first two.

use std::future::Future;

use model::{Clock, Random, Timestamp};
use tokio_util::task::TaskTracker;
use tracing::Instrument;

use crate::{Error, Result};

#[derive(Clone)]
pub struct Context {
    pub clock: Clock,
    pub random: Random,
    pub tasks: TaskTracker,
}

impl Context {
    pub fn now(&self) -> Timestamp {
        self.clock.now()
    }

    /// Lets a conditional write that is retried know its own earlier try.
    pub fn nonce(&self) -> u64 {
        self.random.u64()
    }

    /// Now, to the millisecond, which is all that is stored.
    pub fn stamp(&self) -> Timestamp {
        let now = self.now();
        Timestamp::from_millisecond(now.as_millisecond()).unwrap_or(now)
    }

    /// Runs a change of several rows to its end, even if the caller hangs up halfway.
    /// It starts at once, so that its large future is no part of the caller's.
    pub fn to_the_end<T: Send + 'static>(
        &self,
        change: impl Future<Output = Result<T>> + Send + 'static,
    ) -> impl Future<Output = Result<T>> {
        let task = self.tasks.spawn(Box::pin(change).in_current_span());
        async { task.await.map_err(Error::internal)? }
    }
}
