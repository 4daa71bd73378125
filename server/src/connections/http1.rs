//! A connection that speaks HTTP/1.

use std::{convert::Infallible, pin::pin, sync::atomic::Ordering::Relaxed, time::Duration};

use futures::{
    FutureExt,
    future::{Either, ready},
};
use http::Request;
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use tokio::{
    io::{AsyncRead, AsyncWrite, BufReader},
    time::sleep,
};

use super::{
    Answer, Conversation, HEAD_BYTES, Handler, Timeouts,
    activity::Activity,
    simple::{self, SIMPLE_HEAD_BYTES},
};

/// With `half_close`, a client that has closed its sending side still gets its answer.
pub async fn converse(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    conversation: Conversation<impl Handler>,
    half_close: bool,
) {
    let mut stream = BufReader::with_capacity(SIMPLE_HEAD_BYTES, stream);
    let talk = async {
        if simple::converse(&mut stream, &conversation).await.unwrap_or(false) {
            Box::pin(through_hyper(stream, &conversation, half_close)).await;
        }
    };
    tokio::select! {
        biased;
        () = talk => {}
        () = until_overdue(&conversation.activity, conversation.timeouts) => {}
    }
}

async fn through_hyper(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    conversation: &Conversation<impl Handler>,
    half_close: bool,
) {
    let Conversation { peer, handler, activity, stop, .. } = conversation;
    let service = service_fn(|request: Request<Incoming>| {
        let only_reads = request.method().is_safe();
        match handler.answer(request, *peer) {
            Answer::Now(response) => Either::Left(ready(Ok::<_, Infallible>(response))),
            Answer::Later(response) => {
                let working = activity.working(only_reads);
                Either::Right(response.map(move |response| (Ok(response), working).0))
            }
        }
    });
    let mut builder = http1::Builder::new();
    builder.max_buf_size(HEAD_BYTES).writev(false).half_close(half_close);
    let mut connection = pin!(builder.serve_connection(TokioIo::new(stream), service));

    tokio::select! {
        biased;
        _ = &mut connection => return,
        () = stop.cancelled() => connection.as_mut().graceful_shutdown(),
    }
    let _ = connection.await;
}

async fn until_overdue(activity: &Activity, timeouts: Timeouts) {
    let mut watchdog = Watchdog::new(timeouts);
    loop {
        sleep(timeouts.period()).await;
        if watchdog.is_overdue(activity) {
            return;
        }
    }
}

/// Only writes count as progress, so a client cannot stay by trickling bytes in.
struct Watchdog {
    timeouts: Timeouts,
    /// Since the last write: how long nothing has moved, and how long a request has been coming in.
    quiet: Duration,
    receiving: Duration,
}

impl Watchdog {
    fn new(timeouts: Timeouts) -> Self {
        Self { timeouts, quiet: Duration::ZERO, receiving: Duration::ZERO }
    }

    fn is_overdue(&mut self, activity: &Activity) -> bool {
        if activity.has_written.swap(false, Relaxed) || activity.is_working.load(Relaxed) {
            *self = Self::new(self.timeouts);
        } else if activity.has_answered.load(Relaxed) {
            self.quiet += self.timeouts.period();
        } else {
            self.receiving += self.timeouts.period();
        }
        self.quiet >= self.timeouts.idle || self.receiving >= self.timeouts.header
    }
}
