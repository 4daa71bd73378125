//! A connection that speaks HTTP/2.
//!
//! A ping is answered with a write, so here it is requests and their answers that count as progress.

use std::{
    io,
    pin::{Pin, pin},
    sync::{
        Arc, Mutex, PoisonError, Weak,
        atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering::Relaxed},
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
/// A body goes out in parts of this size, and hyper holds two, so that a slow download shows progress.
const PART_BYTES: usize = 16 << 10;
/// No request of HTTP/1 begins so.
const PREFACE: &[u8] = b"PRI *";

#[derive(Default)]
struct Streams {
    /// Handlers that are running. Each has a deadline of its own.
    working: AtomicUsize,
    resets: AtomicUsize,
    has_moved: AtomicBool,
    /// For each body that is being sent, the looks of the watchdog since it last moved.
    bodies: Mutex<Vec<Weak<AtomicU32>>>,
}

/// A request that waits for its handler. Dropped without an answer, it has been reset.
struct Working {
    streams: Arc<Streams>,
    is_answered: bool,
}

/// A response's body, each part of which is progress.
struct Noted {
    body: Body,
    /// What is left of the latest frame.
    rest: Bytes,
    streams: Arc<Streams>,
    stalled: Option<Arc<AtomicU32>>,
}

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
    let Conversation { peer, handler, timeouts, stop, .. } = conversation;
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
    builder.max_send_buf_size(2 * PART_BYTES);
    let mut connection = pin!(builder.serve_connection(TokioIo::new(stream), service));

    let (mut patience, mut quiet) = (timeouts.header, Duration::ZERO);
    let (mut tick, mut stopped) = (pin!(sleep(timeouts.period())), pin!(stop.cancelled().fuse()));
    loop {
        tokio::select! {
            biased;
            () = &mut tick => {

                if streams.has_moved.swap(false, Relaxed) || streams.working.load(Relaxed) > 0 {
                    (patience, quiet) = (timeouts.idle, Duration::ZERO);
                } else {
                    quiet += timeouts.period();
                }
                if streams.resets.swap(0, Relaxed) > RESETS || quiet > patience + timeouts.period() {
                    return;
                }
                // The client is told first, since a request of its own may be on the way. It can begin
                // no other then, and so cannot keep a body that it does not read for ever.
                if quiet >= patience || timeouts.period() * streams.longest_stall() >= timeouts.idle {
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

impl Streams {
    /// Counts a look, and returns the most that any body has had since it moved.
    fn longest_stall(&self) -> u32 {
        let mut bodies = self.bodies.lock().unwrap_or_else(PoisonError::into_inner);
        bodies.retain(|body| body.strong_count() > 0);
        bodies
            .iter()
            .filter_map(Weak::upgrade)
            .map(|looks| looks.fetch_add(1, Relaxed))
            .max()
            .unwrap_or(0)
    }
}

impl Working {
    fn begin(streams: &Arc<Streams>) -> Self {
        streams.working.fetch_add(1, Relaxed);
        Self { streams: streams.clone(), is_answered: false }
    }

    fn answer(&mut self, response: Response) -> Response<Noted> {
        self.is_answered = true;
        self.streams.has_moved.store(true, Relaxed);
        let stalled = (!response.body().is_end_stream()).then(Arc::default);
        if let Some(stalled) = &stalled {
            self.streams
                .bodies
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .push(Arc::downgrade(stalled));
        }
        response.map(|body| Noted {
            body,
            rest: Bytes::new(),
            streams: self.streams.clone(),
            stalled,
        })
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
        if self.rest.is_empty() {
            match ready!(Pin::new(&mut self.body).poll_frame(context))
                .map(|it| it.map(Frame::into_data))
            {
                Some(Ok(Ok(data))) => self.rest = data,
                Some(Ok(Err(trailers))) => return Poll::Ready(Some(Ok(trailers))),
                Some(Err(error)) => return Poll::Ready(Some(Err(error))),
                None => return Poll::Ready(None),
            }
        }
        self.streams.has_moved.store(true, Relaxed);
        self.stalled.iter().for_each(|looks| looks.store(0, Relaxed));
        let length = self.rest.len().min(PART_BYTES);
        Poll::Ready(Some(Ok(Frame::data(self.rest.split_to(length)))))
    }

    fn is_end_stream(&self) -> bool {
        self.rest.is_empty() && self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        let exact = self.body.size_hint().exact();
        exact.map_or_else(SizeHint::new, |length| {
            SizeHint::with_exact(length + self.rest.len() as u64)
        })
    }
}
