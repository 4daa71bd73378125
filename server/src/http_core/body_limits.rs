//! How large and how slow a request's body may be, and reading one within those limits.

use std::{error::Error, io, iter, time::Duration};

use axum::{
    BoxError,
    body::{Body, Bytes},
    http::{HeaderMap, Method, header},
};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use model::ProblemCode;
use tokio::time::timeout;

use super::{Rejection, Reply};

pub const BODY_BYTES: usize = service::limits::SMALL_BODY_BYTES;
/// Room for a thousand links, each with the longest destination, title and note.
pub const BULK_BYTES: usize = 16 << 20;
pub const BLOCKLIST_BYTES: usize = 32 << 20;
/// Read and dropped past a limit, since many clients cannot see an answer until they have
/// finished sending.
const EXCESS_BYTES: usize = 4 << 20;
/// For the whole of a body that is read after authentication.
pub const UPLOAD_TIME: Duration = Duration::from_secs(120);

/// When a route's body is read.
#[derive(Clone, Copy)]
pub enum Reading {
    /// By the guard, up to [`BODY_BYTES`]: server functions would stream it without a limit.
    First,
    /// Up to this many bytes, which a stranger must not be able to make us hold.
    AfterAuthentication(usize),
    /// By the use case, which has its own limits on size and silence, and takes as long as it needs.
    Streamed,
}

impl Reading {
    pub fn of(method: &Method, path: &str) -> Self {
        match path {
            _ if method != Method::POST => Self::First,
            "/api/v1/shorten/bulk" | "/api/dub/links/bulk" => Self::AfterAuthentication(BULK_BYTES),
            "/api/v1/admin/blocklist" => Self::AfterAuthentication(BLOCKLIST_BYTES),
            "/api/v1/images" | "/api/v1/logo" => {
                Self::AfterAuthentication(model::limits::IMAGE_BYTES)
            }
            "/api/v1/import" => Self::Streamed,
            _ => Self::First,
        }
    }
}

pub async fn read_body(
    headers: &HeaderMap,
    mut body: Body,
    limit: usize,
    time: Duration,
) -> Reply<Bytes> {
    let too_large = || {
        let detail = format!("The request's body is too large: the limit is {limit} bytes.");
        Rejection::new(ProblemCode::TooLarge, detail)
    };
    let too_slow =
        || Rejection::new(ProblemCode::RequestTimeout, "The request's body came too slowly.");
    if declared_length(headers).is_some_and(|length| length > limit + EXCESS_BYTES) {
        return Err(too_large());
    }
    let read = async {
        match gather(&mut body, limit).await {
            Ok(whole) => Ok(whole),
            Err(error) if error.is::<LengthLimitError>() => {
                discard(body, EXCESS_BYTES).await;
                Err(too_large())
            }
            Err(error) if has_stalled(&*error) => Err(too_slow()),
            Err(_) => Err(Rejection::new(ProblemCode::BadRequest, "The request's body broke off.")),
        }
    };
    timeout(time, read).await.map_err(|_| too_slow())?
}

/// In one buffer, since a sender's many small frames would take many times their size.
async fn gather(body: &mut Body, limit: usize) -> Result<Bytes, BoxError> {
    let (mut body, mut whole) = (Limited::new(body, limit), Vec::new());
    while let Some(frame) = body.frame().await {
        whole.extend_from_slice(&frame?.into_data().unwrap_or_default());
    }
    Ok(whole.into())
}

pub fn declared_length(headers: &HeaderMap) -> Option<usize> {
    headers.get(header::CONTENT_LENGTH)?.to_str().ok()?.parse().ok()
}

/// Reads up to `most` bytes to nowhere, so that their sender gets to see the answer.
pub async fn discard(body: Body, most: usize) {
    let mut rest = Limited::new(body, most);
    while let Some(Ok(_)) = rest.frame().await {}
}

fn has_stalled(error: &(dyn Error + 'static)) -> bool {
    let causes = iter::successors(Some(error), |&error| error.source());
    let mut causes = causes.filter_map(|cause| cause.downcast_ref::<io::Error>());
    causes.any(|cause| cause.kind() == io::ErrorKind::TimedOut)
}
