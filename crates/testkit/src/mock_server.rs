//! An HTTP server that answers as a test's own router says.

use std::net::{IpAddr, SocketAddr};

use axum::Router;
use tokio::{net::TcpListener, task::JoinHandle};

/// Accepts connections on the runtime that started it, until it is dropped.
pub struct MockServer {
    pub address: SocketAddr,
    task: JoinHandle<()>,
}

impl MockServer {
    /// On any free port.
    pub async fn start(host: IpAddr, router: Router) -> Self {
        let listener = TcpListener::bind((host, 0)).await.unwrap();
        let address = listener.local_addr().unwrap();
        let task = tokio::spawn(async move { axum::serve(listener, router).await.unwrap() });
        Self { address, task }
    }
}

impl Drop for MockServer {
    fn drop(&mut self) {
        self.task.abort();
    }
}
