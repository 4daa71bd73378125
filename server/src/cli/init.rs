//! `yourl init`.

use std::io::{Write, stdout};

use anyhow::{Context, Error, Result, ensure};
use backon::{ExponentialBuilder, Retryable};
use clap::Args;

use super::{options::Backends, shards, values::QueueChoice};

#[derive(Args)]
pub struct Init {
    /// How many shards a new store counts clicks in, from 1 to 256 [default: by the kind of store]
    #[arg(long, env = "YOURL_SHARDS", value_name = "N", value_parser = shards::number())]
    shards: Option<u16>,
}

pub async fn run(options: Init, backends: &Backends) -> Result<()> {
    let queue = backends.open_queue()?;
    let may_pass = |error: &Error| {
        backends.store.capabilities().is_shared
            && error.downcast_ref().is_some_and(store::Error::is_transient)
    };
    let (_, format) = with_retries(|| backends.initialize_store(options.shards), may_pass).await?;
    ensure!(
        options.shards.is_none_or(|shards| shards == format.shards),
        "--shards: this store is set up already, with {}. `yourl shards N` raises that to a multiple",
        format.shards
    );
    writeln!(stdout(), "The store's tables are ready.")?;
    if let Some(queue) = queue {
        // Even a refusal may pass, since a new role takes a while to reach Pub/Sub.
        let may_pass = |error: &Error| {
            !matches!(error.downcast_ref::<clicks::Error>(), Some(clicks::Error::UnusableQueue(_)))
        };
        with_retries(|| async { queue.create().await.context("--queue") }, may_pass).await?;
        let made = match backends.queue {
            QueueChoice::PubSub { .. } => "topic and its subscription are",
            QueueChoice::Kafka { .. } | QueueChoice::Local => "topic is",
        };
        writeln!(stdout(), "The {made} ready.")?;
    }
    super::clickhouse::init(backends).await
}

/// Each step is safe to repeat. The pauses double from a second, and so outlast a quota's minute.
async fn with_retries<T, F: Future<Output = Result<T>>>(
    step: impl FnMut() -> F,
    may_pass: impl FnMut(&Error) -> bool,
) -> Result<T> {
    let retried = step.retry(ExponentialBuilder::new().with_max_times(6)).when(may_pass);
    retried.notify(|error, pause| tracing::warn!("{error:#}; trying again in {pause:?}")).await
}
