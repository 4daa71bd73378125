//! A connection that speaks HTTP/2.
//!
//! A ping is answered with a write, so here it is requests and their answers that count as progress.

use std::{
    io,
    pin::{Pin, pin},
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
    task::{Context, Poll, ready},
    time::Duration,
};

use axum::{body::Body, response::Response};
use bytes::Bytes;
use futures::FutureExt;
use http::{Method, Request, header};
use hyper::{
    body::{Body as HttpBody, Frame, Incoming, SizeHint},
    server::conn::http2,
    service::service_fn,
};
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpStream,
    time::{Instant, sleep},
};

use super::{Answer, Conversation, HEAD_BYTES, Handler};

const STREAMS: u32 = 256;
/// Between two looks of the watchdog. A reset frees its stream while its work may go on, so
/// without this the limit on streams would limit nothing.
const RESETS: usize = 2 * STREAMS as usize;
/// More than pings cause between two looks, and less than the slowest download makes.
const DOWNLOAD_BYTES: usize = 1024;
/// No request of HTTP/1 begins so.
const PREFACE: &[u8] = b"PRI *";

#[derive(Default)]
struct Streams {
    /// Handlers that are running. Each has a deadline of its own.
    working: AtomicUsize,
    resets: AtomicUsize,
    has_moved: AtomicBool,
}

/// A request that waits for its handler. Dropped without an answer, it has been reset.
struct Working {
    streams: Arc<Streams>,
    is_answered: bool,
}

/// A response's body, each part of which is progress.
struct Noted(Body, Arc<Streams>);

/// Whether a client begins with HTTP/2 on a plain connection. It takes nothing from the stream.
pub async fn is_spoken_on(stream: &TcpStream) -> io::Result<bool> {
    loop {
        let mut start = [0; PREFACE.len()];
        let length = stream.peek(&mut start).await?;
        if length == 0 || length == PREFACE.len() || !PREFACE.starts_with(&start[..length]) {
            return Ok(start == PREFACE);
        }
        // A peek does not wait for more than is there.
        sleep(Duration::from_millis(20)).await;
    }
}

pub async fn converse(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    conversation: Conversation<impl Handler>,
) {
    let Conversation { peer, handler, activity, timeouts, stop } = conversation;
    let streams = Arc::new(Streams::default());
    let service = service_fn(|request: Request<Incoming>| {
        let is_head = request.method() == Method::HEAD;
        let answer =
            (streams.resets.load(Relaxed) <= RESETS).then(|| handler.answer(request, peer));
        let mut working = Working::begin(&streams);
        async move {
            let response = match answer.ok_or_else(|| io::Error::other("too many resets"))? {
                Answer::Now(response) => response,
                Answer::Later(response) => response.await,
            };
            Ok::<_, io::Error>(working.answer(if is_head {
                without_body(response)
            } else {
                response
            }))
        }
    });
    let mut builder = http2::Builder::new(TokioExecutor::new());
    builder.max_concurrent_streams(STREAMS).max_header_list_size(HEAD_BYTES as u32);
    let mut connection = pin!(builder.serve_connection(TokioIo::new(stream), service));

    let (mut patience, mut quiet) = (timeouts.header, Duration::ZERO);
    let (mut tick, mut stopped) = (pin!(sleep(timeouts.period())), pin!(stop.cancelled().fuse()));
    loop {
        tokio::select! {
            biased;
            () = &mut tick => {
                let is_downloading = activity.written.swap(0, Relaxed) >= DOWNLOAD_BYTES;
                if streams.has_moved.swap(false, Relaxed) || streams.working.load(Relaxed) > 0 {
                    (patience, quiet) = (timeouts.idle, Duration::ZERO);
                } else if !is_downloading {
                    quiet += timeouts.period();
                }
                if streams.resets.swap(0, Relaxed) > RESETS || quiet > patience + timeouts.period() {
                    return;
                }
                // The client is told first, since a request of its own may be on the way.
                if quiet >= patience {
                    connection.as_mut().graceful_shutdown();
                }
                tick.as_mut().reset(Instant::now() + timeouts.period());
            }
            _ = &mut connection => return,
            () = &mut stopped => connection.as_mut().graceful_shutdown(),
        }
    }
}

/// hyper does this itself only for HTTP/1.
fn without_body(response: Response) -> Response {
    let (mut head, body) = response.into_parts();
    if let Some(length) = body.size_hint().exact() {
        head.headers.entry(header::CONTENT_LENGTH).or_insert(length.into());
    }
    Response::from_parts(head, Body::empty())
}

impl Working {
    fn begin(streams: &Arc<Streams>) -> Self {
        streams.working.fetch_add(1, Relaxed);
        Self { streams: streams.clone(), is_answered: false }
    }

    fn answer(&mut self, response: Response) -> Response<Noted> {
        self.is_answered = true;
        self.streams.has_moved.store(true, Relaxed);
        response.map(|body| Noted(body, self.streams.clone()))
    }
}

impl Drop for Working {
    fn drop(&mut self) {
        self.streams.working.fetch_sub(1, Relaxed);
        self.streams.resets.fetch_add(usize::from(!self.is_answered), Relaxed);
    }
}

impl HttpBody for Noted {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, axum::Error>>> {
        let frame = ready!(Pin::new(&mut self.0).poll_frame(context));
        self.1.has_moved.store(true, Relaxed);
        Poll::Ready(frame)
    }

    fn is_end_stream(&self) -> bool {
        self.0.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.0.size_hint()
    }
}
