//! `yourl init`.

use std::io::{Write, stdout};

use anyhow::{Context, Error, Result};
use backon::{ExponentialBuilder, Retryable};

use super::options::Backends;

pub async fn run(backends: &Backends) -> Result<()> {
    let queue = backends.open_queue()?;
    let may_pass = |error: &Error| {
        backends.store.capabilities().is_shared
            && error.downcast_ref().is_some_and(store::Error::is_transient)
    };
    with_retries(|| backends.initialize_store(), may_pass).await?;
    writeln!(stdout(), "The store's tables are ready.")?;
    if let Some(queue) = queue {
        // Even a refusal may pass, since a new role takes a while to reach Pub/Sub.
        with_retries(|| async { queue.create().await.context("--queue") }, |_| true).await?;
        writeln!(stdout(), "The topic and its subscription are ready.")?;
    }
    Ok(())
}

/// Each step is safe to repeat. The pauses double from a second, and so outlast a quota's minute.
async fn with_retries<T, F: Future<Output = Result<T>>>(
    step: impl FnMut() -> F,
    may_pass: impl FnMut(&Error) -> bool,
) -> Result<T> {
    let retried = step.retry(ExponentialBuilder::new().with_max_times(6)).when(may_pass);
    retried.notify(|error, pause| tracing::warn!("{error:#}; trying again in {pause:?}")).await
}
