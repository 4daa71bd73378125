//! `yourl clickhouse`, and the copier that runs beside whatever counts clicks.

use std::{
    future::pending,
    io::{Write, stdout},
};

use anyhow::{Context, Result};
use clap::Subcommand;
use clicks::{ClickHouse, CopySource, is_copying, start_copying, stop_copying};
use futures::{FutureExt, future::BoxFuture};
use service::Service;
use store::Store;

use super::options::Backends;
use crate::{
    metrics,
    wiring::{clock, random},
};

#[derive(Subcommand)]
pub enum ClickCopy {
    /// Copy the stored clicks to --clickhouse; safe to repeat, and beside a running server
    Fill,
    /// Stop keeping notes of what to copy, once no server or worker has --clickhouse
    Off,
}

impl ClickCopy {
    pub async fn run(self, backends: &Backends) -> Result<()> {
        backends.require_existing_store().await?;
        let (store, _) = backends.open_store().await?;
        match self {
            Self::Fill => {
                let clickhouse = backends.open_clickhouse()?.context("--clickhouse is required")?;
                let settings = backends.default_settings()?;
                let service = Service::new(store.clone(), settings, None, clock(), random());
                let clicks = clickhouse.fill(&source(&store, &service)).await?;
                writeln!(stdout(), "Copied {clicks} clicks.")?;
            }
            Self::Off => {
                stop_copying(&store.patient()).await?;
                writeln!(stdout(), "Clicks and deletes no longer reach ClickHouse.")?;
            }
        }
        Ok(())
    }
}

/// The last step of `yourl init`.
pub async fn init(backends: &Backends) -> Result<()> {
    let Some(clickhouse) = backends.open_clickhouse()? else { return Ok(()) };
    clickhouse.create().await.context("--clickhouse")?;
    start_copying(&backends.connect()?.patient()).await.context("--store")?;
    Ok(writeln!(stdout(), "ClickHouse's table is ready.")?)
}

/// Call it before anything is counted, so that the first commit leaves a note. What it gives never
/// ends.
pub async fn copier(
    clickhouse: Option<ClickHouse>,
    store: &Store,
    service: &Service,
) -> BoxFuture<'static, ()> {
    if clickhouse.is_some()
        && let Err(error) = start_copying(store).await
    {
        tracing::warn!(%error, "the first clicks may need `yourl clickhouse fill`");
    }
    copy(clickhouse, source(store, service)).boxed()
}

async fn copy(clickhouse: Option<ClickHouse>, source: CopySource) {
    if let Some(clickhouse) = clickhouse {
        return clickhouse.keep_copying(&source, metrics::clickhouse_failure).await;
    }
    if is_copying(&source.store).await == Ok(true) {
        tracing::warn!(
            "notes for ClickHouse are piling up: set --clickhouse, or run `yourl clickhouse off`"
        );
    }
    pending().await
}

fn source(store: &Store, service: &Service) -> CopySource {
    let codes = service.click_events.clone();
    CopySource { store: store.patient(), codes, clock: clock(), random: random() }
}
