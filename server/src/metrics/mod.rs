//! Prometheus metrics, on an address of their own. No label holds anything that a client chose.

mod process;
mod scrape;
mod traffic;

use std::{net::SocketAddr, sync::Arc, time::Duration};

use anyhow::Result;
use axum::{
    Router,
    extract::State,
    response::{IntoResponse, Response},
    routing::get,
};
use clap::Args;
use clicks::Queue;
use http::{StatusCode, header};
use prometheus_client::encoding::prometheus_text::CONTENT_TYPE;
use service::Service;
use store::Store;

use self::scrape::{Role, Sources};
pub use self::traffic::{clickhouse_failure, is_on, redirect, request};
use crate::{
    connections::{self, Endpoint, Timeouts},
    machine::Machine,
};

#[derive(Args)]
pub struct Exporter {
    /// The address for Prometheus's /metrics, which asks for no credentials [default: off]
    #[arg(long, env = "YOURL_METRICS_LISTEN", value_name = "ADDR")]
    metrics_listen: Option<SocketAddr>,
}

impl Exporter {
    pub fn start_for_server(
        &self,
        store: &Store,
        service: &Arc<Service>,
        machine: &Arc<Machine>,
    ) -> Result<()> {
        self.start(store, Role::Server { service: service.clone(), machine: machine.clone() })
    }

    pub fn start_for_worker(&self, store: &Store, queue: &Arc<dyn Queue>) -> Result<()> {
        self.start(store, Role::Worker(queue.clone()))
    }

    fn start(&self, store: &Store, role: Role) -> Result<()> {
        let Some(address) = self.metrics_listen else { return Ok(()) };
        let listener = connections::listen("--metrics-listen", address)?;
        tracing::info!(at = %listener.local_addr()?, "serving metrics");

        let sources = Arc::new(Sources::new(store, role));
        let router: Router = Router::new().route("/metrics", get(metrics)).with_state(sources);
        // Prometheus keeps its connection from one scrape to the next.
        let timeouts = Timeouts { header: Duration::from_secs(10), idle: Duration::from_secs(120) };
        let never = std::future::pending();
        tokio::spawn(connections::serve(vec![Endpoint::plain(listener, router)], timeouts, never));
        Ok(())
    }
}

async fn metrics(State(sources): State<Arc<Sources>>) -> Response {
    match tokio::task::spawn_blocking(move || sources.scrape()).await {
        Ok(Ok(text)) => ([(header::CONTENT_TYPE, CONTENT_TYPE)], text).into_response(),
        _ => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}
