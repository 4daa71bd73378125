//! What holds for every routed request: limits on its body and its time, and safe headers.

use std::{io, time::Duration};

use axum::{
    body::Body,
    extract::{Request, State},
    middleware::Next,
    response::{IntoResponse, Response},
};
use futures::{StreamExt, stream};
use model::{Problem, ProblemCode};
use tokio::time::timeout;

use crate::http_core::{BODY_BYTES, Reading, Reply, UPLOAD_TIME, read_body, secure};

/// Until a response starts. A change that has begun goes on to its end regardless.
const HANDLER_TIME: Duration = Duration::from_secs(60);

pub async fn guard(State(body_time): State<Duration>, request: Request, next: Next) -> Response {
    let mut response = within_limits(body_time, request, next).await.into_response();
    secure(response.headers_mut());
    response
}

async fn within_limits(body_time: Duration, request: Request, next: Next) -> Reply<Response> {
    let (parts, body) = request.into_parts();
    let (body, time) = match Reading::of(&parts.method, parts.uri.path()) {
        Reading::First => {
            (read_body(&parts.headers, body, BODY_BYTES, body_time).await?.into(), HANDLER_TIME)
        }
        Reading::AfterAuthentication(_) => {
            (unless_stalled(body, body_time), UPLOAD_TIME + HANDLER_TIME)
        }
        Reading::Streamed => return Ok(next.run(Request::from_parts(parts, body)).await),
    };
    let slow =
        |_| Problem::new(ProblemCode::Unavailable, "That took too long. Try again.").retry_after(5);
    Ok(timeout(time, next.run(Request::from_parts(parts, body))).await.map_err(slow)?)
}

/// The connection's watchdog rests while a handler runs, so a body that the handler reads needs
/// one of its own.
fn unless_stalled(body: Body, patience: Duration) -> Body {
    let chunks = stream::try_unfold(body.into_data_stream(), move |mut chunks| async move {
        match timeout(patience, chunks.next()).await {
            Ok(Some(Ok(chunk))) => Ok(Some((chunk, chunks))),
            Ok(Some(Err(error))) => Err(io::Error::other(error)),
            Ok(None) => Ok(None),
            Err(_) => Err(io::Error::new(io::ErrorKind::TimedOut, "the upload stalled")),
        }
    });
    Body::from_stream(chunks)
}
