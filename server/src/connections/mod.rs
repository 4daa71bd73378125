//! Accepts connections, keeps slow and idle clients from holding them, and shuts down gracefully.
//!
//! `axum::serve` sets no timeouts, and hyper's own would start a timer for each request. Here each
//! connection has one timer, which looks now and then at what the connection has been doing.

mod activity;
mod http1;
mod http2;
mod simple;

use std::{
    future::{Future, poll_fn},
    io,
    net::{IpAddr, SocketAddr},
    pin::pin,
    sync::Arc,
    task::Poll,
    time::Duration,
};

use anyhow::Context;
use axum::{Router, body::Body, response::Response};
use futures::{FutureExt, future::BoxFuture};
use http::Request;
use hyper::body::Incoming;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::{
    net::{TcpListener, TcpSocket, TcpStream},
    task::JoinSet,
    time::{Instant, sleep, timeout},
};
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;
use tower::ServiceExt;

use self::activity::{Activity, Watched};
pub use self::simple::{SimpleAnswer, SimpleGet};

/// A request's line and headers together.
const HEAD_BYTES: usize = 128 << 10;
/// How long requests in flight have to finish at a shutdown.
const GRACE: Duration = Duration::from_secs(3);
/// Open files that connections may not take, so that the database and the journal can have them.
const RESERVED_FILES: u64 = 256;
const BETWEEN_WARNINGS: Duration = Duration::from_secs(60);

#[derive(Clone, Copy)]
pub struct Timeouts {
    pub header: Duration,
    pub idle: Duration,
}

impl Timeouts {
    /// How often a connection is looked at, and so how far a timeout can be off.
    fn period(self) -> Duration {
        self.header.min(self.idle) / 5
    }
}

/// An address that is listened on, and what answers there.
pub struct Endpoint<H> {
    pub listener: TcpListener,
    pub tls: Option<TlsAcceptor>,
    pub handler: Arc<H>,
}

impl<H> Endpoint<H> {
    pub fn plain(listener: TcpListener, handler: H) -> Self {
        Self { listener, tls: None, handler: Arc::new(handler) }
    }
}

/// One client's connection, whichever protocol it speaks.
struct Conversation<H> {
    peer: IpAddr,
    handler: Arc<H>,
    activity: Arc<Activity>,
    timeouts: Timeouts,
    stop: CancellationToken,
}

/// An answer that is known at once costs no allocation for a future.
pub enum Answer {
    Now(Response),
    Later(BoxFuture<'static, Response>),
}

pub trait Handler: Send + Sync + 'static {
    fn answer(self: &Arc<Self>, request: Request<Incoming>, peer: IpAddr) -> Answer;

    /// It must give what [`Self::answer`] would. `None` leaves the request to that.
    fn answer_simple(self: &Arc<Self>, _: &SimpleGet<'_>, _: IpAddr) -> Option<SimpleAnswer> {
        None
    }
}

/// The address that a request's connection comes from.
#[derive(Clone, Copy)]
pub struct Peer(pub IpAddr);

impl Handler for Router {
    fn answer(self: &Arc<Self>, mut request: Request<Incoming>, peer: IpAddr) -> Answer {
        request.extensions_mut().insert(Peer(peer));
        let response = Router::clone(self).oneshot(request.map(Body::new));
        Answer::Later(response.map(|Ok(response)| response).boxed())
    }
}

pub fn listen(option: &str, address: SocketAddr) -> anyhow::Result<TcpListener> {
    // The usual soft limit of 1,024 files would cap the connections.
    let Rlimit { maximum, .. } = getrlimit(Resource::Nofile);
    let _ = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });

    let bind = || {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(true)?;
        socket.bind(address)?;
        socket.listen(4096)
    };
    bind().with_context(|| format!("{option}: cannot listen on {address}"))
}

/// Serves until `signal`, and then until the requests in flight are answered or out of time.
pub async fn serve(
    mut endpoints: Vec<Endpoint<impl Handler>>,
    timeouts: Timeouts,
    signal: impl Future<Output = ()>,
) {
    let (stop, mut connections) = (CancellationToken::new(), JoinSet::new());
    let (mut signal, mut warned) = (pin!(signal), None::<Instant>);
    loop {
        let open = connections.len();
        let has_room = (open as u64) < most_connections();
        if !has_room && warned.is_none_or(|at| at.elapsed() >= BETWEEN_WARNINGS) {
            tracing::warn!(open, "new connections must wait: raise the limit on open files");
            warned = Some(Instant::now());
        }
        tokio::select! {
            () = &mut signal => break,
            Some(_) = connections.join_next() => {}
            (index, accepted) = accept(&endpoints), if has_room => match accepted {
                Ok((stream, peer)) => {
                    let Endpoint { tls, handler, .. } = &endpoints[index];
                    let (peer, activity) = (peer.ip().to_canonical(), Arc::default());
                    let conversation = Conversation { peer, handler: handler.clone(), activity, timeouts, stop: stop.child_token() };
                    connections.spawn(conversation.hold(stream, tls.clone()));
                    // So that a busy one cannot keep another waiting.
                    endpoints.rotate_left(1);
                }
                Err(error) => {
                    tracing::warn!(%error, "cannot accept a connection");
                    sleep(Duration::from_millis(100)).await;
                }
            },
        }
    }
    drop(endpoints);
    stop.cancel();
    let _ = timeout(GRACE, async { while connections.join_next().await.is_some() {} }).await;
    connections.shutdown().await;
}

/// Asked each time, since an operator can change the limit of a running process.
fn most_connections() -> u64 {
    let files = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
    files - RESERVED_FILES.min(files / 2)
}

async fn accept<H>(endpoints: &[Endpoint<H>]) -> (usize, io::Result<(TcpStream, SocketAddr)>) {
    poll_fn(|context| {
        let polls = endpoints
            .iter()
            .enumerate()
            .map(|(index, it)| it.listener.poll_accept(context).map(|it| (index, it)));
        polls.into_iter().find(Poll::is_ready).unwrap_or(Poll::Pending)
    })
    .await
}

impl<H: Handler> Conversation<H> {
    /// The rarer protocols are boxed, so that a plain connection does not carry their state.
    async fn hold(self, stream: TcpStream, tls: Option<TlsAcceptor>) -> Option<()> {
        let _ = stream.set_nodelay(true);
        let stream = Watched { stream, activity: self.activity.clone() };
        match tls {
            Some(tls) => Box::pin(self.hold_over_tls(stream, tls)).await?,
            None if self.opening(http2::is_spoken_on(&stream.stream)).await? => {
                Box::pin(http2::converse(stream, self)).await
            }
            None => http1::converse(stream, self, true).await,
        }
        Some(())
    }

    async fn hold_over_tls(self, stream: Watched, tls: TlsAcceptor) -> Option<()> {
        let stream = self.opening(tls.accept(stream)).await?;
        match stream.get_ref().1.alpn_protocol() {
            Some(b"h2") => http2::converse(stream, self).await,
            // Under TLS only hyper can see that a client has gone.
            _ => http1::converse(stream, self, false).await,
        }
        Some(())
    }

    /// A step before the first request has as long as that request's headers.
    async fn opening<T>(&self, step: impl Future<Output = io::Result<T>>) -> Option<T> {
        tokio::select! {
            biased;
            outcome = timeout(self.timeouts.header, step) => outcome.ok()?.ok(),
            () = self.stop.cancelled() => None,
        }
    }
}
