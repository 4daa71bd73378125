//! What a connection has been doing.

use std::{
    io,
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    task::{Context, Poll, ready},
};

use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    net::TcpStream,
};

#[derive(Default)]
pub struct Activity {
    /// Bytes have gone out since the watchdog last looked.
    pub has_written: AtomicBool,
    /// The last bytes to move went out. Otherwise a request is on its way in, or is overdue.
    pub has_answered: AtomicBool,
    /// A handler is running for a client that is still there. It has a deadline of its own.
    pub is_working: AtomicBool,
    /// Its request changes nothing.
    only_reads: AtomicBool,
}

/// Marks the connection as waiting for us, and not for its client, until it is dropped.
pub struct Working(Arc<Activity>);

impl Activity {
    pub fn working(self: &Arc<Self>, only_reads: bool) -> Working {
        self.only_reads.store(only_reads, Relaxed);
        self.is_working.store(true, Relaxed);
        Working(self.clone())
    }
}

impl Drop for Working {
    fn drop(&mut self) {
        self.0.is_working.store(false, Relaxed);
    }
}

pub struct Watched {
    pub stream: TcpStream,
    pub activity: Arc<Activity>,
}

impl AsyncRead for Watched {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let read = ready!(Pin::new(&mut self.stream).poll_read(cx, buffer));
        self.activity.has_answered.store(false, Relaxed);
        Poll::Ready(read)
    }
}

impl AsyncWrite for Watched {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        let written = ready!(Pin::new(&mut self.stream).poll_write(cx, bytes));
        self.activity.has_written.store(true, Relaxed);
        self.activity.has_answered.store(true, Relaxed);
        Poll::Ready(written)
    }

    /// hyper flushes whenever it is polled, but does not read while it waits for a handler.
    ///
    /// Until something is sent, a client that has closed only its sending side looks like one that
    /// has gone. So a change, such as an import, is given up. A read goes on, but the watchdog no
    /// longer rests.
    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        if self.activity.is_working.load(Relaxed)
            && self.stream.poll_peek(cx, &mut ReadBuf::new(&mut [0]))? == Poll::Ready(0)
        {
            if !self.activity.only_reads.load(Relaxed) {
                return Poll::Ready(Err(io::ErrorKind::ConnectionAborted.into()));
            }
            self.activity.is_working.store(false, Relaxed);
            self.activity.has_answered.store(false, Relaxed);
        }
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}
