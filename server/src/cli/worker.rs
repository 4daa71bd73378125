//! `yourl worker`.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result};
use clap::Args;
use clicks::Cleanup;
use service::Service;
use tokio_util::sync::CancellationToken;

use super::{
    options::{Backends, Counting, Listen},
    shutdown_signal,
};
use crate::{
    connections::{self, Endpoint, Timeouts},
    metrics::Exporter,
    router,
    wiring::{clock, random},
};

#[derive(Args)]
pub struct Worker {
    // It answers only /api/health and /api/ready, and only if it is given an address.
    #[command(flatten)]
    listen: Listen,

    #[command(flatten)]
    metrics: Exporter,

    #[command(flatten)]
    counting: Counting,
}

impl Worker {
    pub async fn run(self, backends: &Backends) -> Result<()> {
        let signal = shutdown_signal()?;
        let queue = backends.open_queue()?.context(
            "--queue must be kafka://... or pubsub://...: with the local queue, `yourl serve` counts its own clicks",
        )?;
        let clickhouse = backends.open_clickhouse()?;
        let geoip = self.counting.open_geoip()?;
        backends.require_existing_store().await?;
        let (store, format) = backends.open_store().await?;
        self.metrics.start_for_worker(&store, &queue)?;

        let settings = backends.default_settings()?;
        let service = Arc::new(Service::new(store.clone(), settings, None, clock(), random()));
        if let Some(address) = self.listen.address()? {
            let probes: axum::Router = router::probes().with_state(service.clone());
            let timeouts =
                Timeouts { header: Duration::from_secs(10), idle: Duration::from_secs(30) };
            tokio::spawn(connections::serve(
                vec![Endpoint::plain(connections::listen("--listen", address)?, probes)],
                timeouts,
                std::future::pending(),
            ));
        }
        let stop = CancellationToken::new();
        let stopper = stop.clone().drop_guard();
        tokio::spawn(async move {
            signal.await;
            drop(stopper);
        });

        let copier = super::clickhouse::copier(clickhouse, &store, &service).await;
        tracing::info!("counting clicks");
        let cleanup = Cleanup::new(&store, format, clock(), self.counting.retention);
        let worker =
            clicks::Worker::new(&store, format, geoip).with_listener(service.click_events.clone());
        tokio::select! {
            consumed = queue.consume(worker.into(), store.patient(), clock(), stop) => consumed.context("--queue"),
            () = cleanup.run() => Ok(()),
            () = copier => Ok(()),
        }
    }
}
