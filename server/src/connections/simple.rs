//! Answers simple `GET`s before hyper sees them, which spares a redirect a header map, a response
//! and their futures. At the first doubt hyper gets the connection, with that request unread.

use std::{
    io,
    mem::MaybeUninit,
    pin::pin,
    time::{SystemTime, UNIX_EPOCH},
};

use axum::response::Response;
use http::{HeaderName, HeaderValue, Request, header, request::Parts};
use httparse::{Header, Status};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncWrite, AsyncWriteExt};

use super::{Answer, Conversation, Handler};

/// A longer head is left to hyper.
pub const SIMPLE_HEAD_BYTES: usize = 4096;
const MOST_HEADERS: usize = 64;

/// An HTTP/1.1 `GET` that has come whole, with no body and a plain path.
pub struct SimpleGet<'a> {
    /// With its query.
    pub target: &'a str,
    pub headers: &'a [Header<'a>],
    closes: bool,
    length: usize,
}

pub enum SimpleAnswer {
    /// A 302 to here, which nobody may cache.
    Redirect(HeaderValue),
    /// Its body must be short.
    Other(Answer),
}

impl<'a> SimpleGet<'a> {
    fn read(bytes: &'a [u8], room: &'a mut [MaybeUninit<Header<'a>>]) -> Option<Self> {
        let mut request = httparse::Request::new(&mut []);
        let bytes = Some(bytes).filter(|bytes| bytes.starts_with(b"GET /"))?;
        let Ok(Status::Complete(length)) = request.parse_with_uninit_headers(bytes, room) else {
            return None;
        };
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"/-_.~%?=&+,:@".contains(&byte);
        let target =
            request.path.filter(|it| request.version == Some(1) && it.bytes().all(is_plain))?;
        let mut closes = false;
        for Header { name, value } in &*request.headers {
            let is = |other: &str| name.eq_ignore_ascii_case(other);
            if is("connection") && value.eq_ignore_ascii_case(b"close") {
                closes = true;
            } else if is("connection") && !value.eq_ignore_ascii_case(b"keep-alive")
                || is("content-length")
                || is("transfer-encoding")
                || is("expect")
                || is("upgrade")
            {
                return None;
            }
        }
        Some(Self { target, headers: request.headers, closes, length })
    }

    /// The request as hyper would have given it.
    pub fn to_parts(&self) -> Option<Parts> {
        let mut parts = Request::get(self.target).body(()).ok()?.into_parts().0;
        for Header { name, value } in self.headers {
            let name = HeaderName::from_bytes(name.as_bytes()).ok()?;
            parts.headers.append(name, HeaderValue::from_bytes(value).ok()?);
        }
        Some(parts)
    }
}

/// Says whether the connection is hyper's from here on. Otherwise it is over.
pub async fn converse(
    stream: &mut (impl AsyncBufRead + AsyncWrite + Unpin),
    conversation: &Conversation<impl Handler>,
) -> io::Result<bool> {
    let Conversation { peer, handler, activity, stop, .. } = conversation;
    let (mut stopped, mut output) = (pin!(stop.cancelled()), Output::default());
    loop {
        let bytes = tokio::select! {
            biased;
            bytes = stream.fill_buf() => bytes?,
            () = &mut stopped => &[],
        };
        if bytes.is_empty() {
            break;
        }
        let (answer, length, mut closes) = {
            let mut room = [const { MaybeUninit::uninit() }; MOST_HEADERS];
            let Some(request) = SimpleGet::read(bytes, &mut room) else { return Ok(true) };
            let Some(answer) = handler.answer_simple(&request, *peer) else { return Ok(true) };
            (answer, request.length, request.closes || stop.is_cancelled())
        };
        stream.consume(length);
        match answer {
            SimpleAnswer::Redirect(location) => output.redirect(&location, closes),
            SimpleAnswer::Other(Answer::Now(response)) => {
                Box::pin(output.response(response, closes)).await?
            }
            SimpleAnswer::Other(Answer::Later(response)) => {
                let working = activity.working(true);
                let response = response.await;
                drop(working);
                closes |= stop.is_cancelled();
                Box::pin(output.response(response, closes)).await?;
            }
        }
        stream.write_all(&output.bytes).await?;
        stream.flush().await?;
        if closes {
            break;
        }
    }
    stream.shutdown().await.map(|()| false)
}

#[derive(Default)]
struct Output {
    bytes: Vec<u8>,
    /// A second since 1970, as the `date` header spells it.
    date: (u64, String),
}

impl Output {
    fn redirect(&mut self, location: &HeaderValue, closes: bool) {
        self.bytes.clear();
        self.put(&[b"HTTP/1.1 302 Found\r\nlocation: ", location.as_bytes()]);
        self.put(&[b"\r\ncache-control: private, no-store\r\ncontent-length: 0\r\n"]);
        self.end_head(closes);
    }

    async fn response(&mut self, response: Response, closes: bool) -> io::Result<()> {
        let (mut head, body) = response.into_parts();
        let body = axum::body::to_bytes(body, usize::MAX).await.map_err(io::Error::other)?;
        head.headers.insert(header::CONTENT_LENGTH, body.len().into());
        self.bytes.clear();
        let reason = head.status.canonical_reason().unwrap_or_default();
        self.put(&[
            b"HTTP/1.1 ",
            head.status.as_str().as_bytes(),
            b" ",
            reason.as_bytes(),
            b"\r\n",
        ]);
        for (name, value) in &head.headers {
            self.put(&[name.as_ref(), b": ", value.as_bytes(), b"\r\n"]);
        }
        self.end_head(closes);
        self.put(&[&body]);
        Ok(())
    }

    fn end_head(&mut self, closes: bool) {
        let now = SystemTime::now();
        let second = now.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs());
        if second != self.date.0 {
            self.date = (second, format!("date: {}\r\n\r\n", httpdate::fmt_http_date(now)));
        }
        if closes {
            self.put(&[b"connection: close\r\n"]);
        }
        self.bytes.extend_from_slice(self.date.1.as_bytes());
    }

    #[inline]
    fn put(&mut self, parts: &[&[u8]]) {
        parts.iter().for_each(|part| self.bytes.extend_from_slice(part));
    }
}
