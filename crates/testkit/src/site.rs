//! A web server on loopback, which stands in for links' destinations.

use std::{
    collections::HashMap,
    future, io,
    net::{IpAddr, SocketAddr},
    sync::Arc,
};

use axum::{
    Router,
    body::Body,
    extract::State,
    http::{HeaderMap, Uri},
    response::Response,
};
use futures::{StreamExt, stream};
use parking_lot::Mutex;

use crate::MockServer;

#[derive(Clone)]
pub enum Page {
    Status(u16),
    Redirect(String),
    /// With its media type.
    Content(&'static str, Vec<u8>),
    /// HTML that goes on for ever after this.
    Endless(&'static str),
    /// No answer at all.
    Silent,
}

impl Page {
    pub fn titled(title: &str) -> Self {
        Self::Content("text/html", format!("<title>{title}</title>").into_bytes())
    }
}

/// A path that has not been set is a page with the title "Home".
pub struct Site {
    pub address: SocketAddr,
    script: Arc<Mutex<Script>>,
    _server: MockServer,
}

#[derive(Default)]
struct Script {
    pages: HashMap<String, Page>,
    visits: Vec<(Uri, HeaderMap)>,
}

impl Site {
    pub async fn at(address: IpAddr) -> Self {
        let script = Arc::<Mutex<Script>>::default();
        let router: Router = Router::new().fallback(respond).with_state(script.clone());
        let server = MockServer::start(address, router).await;
        Self { address: server.address, script, _server: server }
    }

    pub fn set(&self, path: &str, page: Page) {
        self.script.lock().pages.insert(path.to_owned(), page);
    }

    pub fn url(&self, path: &str) -> String {
        self.url_as("open.localhost", path)
    }

    pub fn url_as(&self, host: &str, path: &str) -> String {
        format!("http://{host}:{}{path}", self.address.port())
    }

    /// The requests since this was last asked.
    pub fn take_visits(&self) -> Vec<(Uri, HeaderMap)> {
        std::mem::take(&mut self.script.lock().visits)
    }

    /// Their paths, sorted.
    pub fn take_paths(&self) -> Vec<String> {
        let visits = self.take_visits();
        let mut paths: Vec<_> = visits.iter().map(|(uri, _)| uri.path().to_owned()).collect();
        paths.sort();
        paths
    }
}

async fn respond(
    State(script): State<Arc<Mutex<Script>>>,
    uri: Uri,
    headers: HeaderMap,
) -> Response {
    let page = script.lock().pages.get(uri.path()).cloned();
    script.lock().visits.push((uri, headers));
    let reply = Response::builder();
    let reply = match page.unwrap_or_else(|| Page::titled("Home")) {
        Page::Status(status) => {
            let reply = reply.status(status).header("content-type", "text/html");
            reply.body(Body::from("<title>An error</title>"))
        }
        Page::Redirect(to) => reply.status(302).header("location", to).body(Body::empty()),
        Page::Content(kind, bytes) => reply.header("content-type", kind).body(Body::from(bytes)),
        Page::Endless(start) => {
            let text = stream::iter([start.to_owned()]).chain(stream::repeat(" ".repeat(4096)));
            let body = Body::from_stream(text.map(Ok::<String, io::Error>));
            reply.header("content-type", "text/html").body(body)
        }
        Page::Silent => future::pending().await,
    };
    reply.unwrap()
}
