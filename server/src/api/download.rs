//! Files that are sent as they are read.

use axum::{
    body::{Body, Bytes},
    http::header,
    response::{IntoResponse, Response},
};
use futures::{TryStreamExt, stream::BoxStream};

/// An error breaks the response off, so that part of a file cannot pass for the whole.
pub fn attachment(
    name: &str,
    media_type: &str,
    content: BoxStream<'static, service::Result<Bytes>>,
) -> Response {
    let content = content.inspect_err(|error| tracing::warn!(%error, "an export broke off"));
    let disposition = format!("attachment; filename=\"{name}\"");
    let headers =
        [(header::CONTENT_TYPE, media_type), (header::CONTENT_DISPOSITION, disposition.as_str())];
    (headers, Body::from_stream(content)).into_response()
}
