//! Request bodies.

use std::fmt::Display;

use axum::{
    body::Bytes,
    extract::{FromRequest, Request},
    http::header,
    response::{IntoResponse, Response},
};
use model::{Problem, ProblemCode};
use serde::{Serialize, de::DeserializeOwned};
use service::{
    Member, Service,
    limits::{Reservation, WORK_BYTES_OF_A_USER},
};
use tracing::Instrument;

use crate::http_core::{
    BODY_BYTES, Rejection, Reply, UPLOAD_TIME, Web, declared_length, discard, read_body,
};

/// A large body, with the memory that is reserved for the work on it.
pub struct Upload {
    pub bytes: Bytes,
    pub memory: Reservation,
}

impl Upload {
    /// The route must be in [`Reading`](crate::http_core::Reading), or the guard refuses it first.
    pub async fn read(
        service: &Service,
        caller: &Member,
        request: Request,
        limit: usize,
    ) -> Reply<Self> {
        let (parts, body) = request.into_parts();
        let counted = |bytes| if bytes > BODY_BYTES { bytes } else { 0 };
        let expected = counted(declared_length(&parts.headers).unwrap_or(limit).min(limit));
        let _arriving = match service.memory.reserve_for_upload(caller, expected).await {
            Ok(reservation) => reservation,
            Err(refusal) => {
                discard(body, limit).await;
                return Err(refusal.into());
            }
        };
        let bytes = read_body(&parts.headers, body, limit, UPLOAD_TIME).await?;
        // Each route's limit is such that its largest body, at its worst, takes a user's share.
        let growth = WORK_BYTES_OF_A_USER / limit;
        let memory = service.memory.reserve_for_work(caller, counted(bytes.len()) * growth).await?;
        Ok(Self { bytes, memory })
    }
}

/// The answer to a large request, which keeps its part of the reservation until it has been sent.
pub struct ReservedJson {
    json: Vec<u8>,
    _memory: Reservation,
}

impl ReservedJson {
    pub fn new(answer: impl Serialize, mut memory: Reservation) -> Reply<Self> {
        let json = serde_json::to_vec(&answer).map_err(|_| Rejection::internal())?;
        drop(answer);
        memory.shrink_to(json.capacity());
        Ok(Self { json, _memory: memory })
    }
}

impl AsRef<[u8]> for ReservedJson {
    fn as_ref(&self) -> &[u8] {
        &self.json
    }
}

impl IntoResponse for ReservedJson {
    fn into_response(self) -> Response {
        ([(header::CONTENT_TYPE, "application/json")], Bytes::from_owner(self)).into_response()
    }
}

/// A change goes on when its client hangs up, and so must the task that holds its reservation.
pub async fn detached<T: Send + 'static>(
    work: impl Future<Output = Reply<T>> + Send + 'static,
) -> Reply<T> {
    tokio::spawn(work.in_current_span()).await.map_err(|_| Rejection::internal())?
}

/// A JSON body, whatever its `Content-Type`: curl's default one should not be a stumbling block.
pub struct Body<T>(pub T);

impl<T: DeserializeOwned> FromRequest<Web> for Body<T> {
    type Rejection = Rejection;

    async fn from_request(request: Request, _: &Web) -> Reply<Self> {
        let (parts, body) = request.into_parts();
        let bytes = read_body(&parts.headers, body, BODY_BYTES, UPLOAD_TIME).await?;
        Ok(Self(parse_object("The body", &bytes)?))
    }
}

/// `what` is the subject of the sentence that refuses it.
pub fn parse_object<T: DeserializeOwned>(what: &str, json: &[u8]) -> Result<T, Problem> {
    // As a map first, since serde would also fill a struct from an array.
    let object: serde_json::Map<_, _> =
        serde_json::from_slice(json).map_err(|error| not_an_object(what, &error.to_string()))?;
    serde_path_to_error::deserialize(serde_json::Value::Object(object))
        .map_err(|error| misfit(what, &error))
}

pub fn not_an_object(what: &str, cause: &str) -> Problem {
    let detail = format!("{what} must be a JSON object: {}.", excerpt(cause));
    Problem::new(ProblemCode::BadRequest, detail)
}

/// For sound JSON, or a query string, that has the wrong fields or values.
pub fn misfit<E: Display>(what: &str, error: &serde_path_to_error::Error<E>) -> Problem {
    let (field, cause) = (excerpt(&error.path().to_string()), excerpt(&error.inner().to_string()));
    match field.as_str() {
        "." => misfit_of_the_whole(what, &cause),
        _ if field.ends_with("_at") && !cause.starts_with("unknown field") => {
            let detail = format!(
                "`{field}` must be an RFC 3339 time with an offset, such as \
                 2027-01-31T12:00:00Z, and before 9999-12-30."
            );
            Problem::invalid(&field, detail)
        }
        _ => Problem::invalid(&field, format!("`{field}` is not valid: {cause}.")),
    }
}

/// serde names a field that is missing or repeated only in its message.
fn misfit_of_the_whole(what: &str, cause: &str) -> Problem {
    let mut parts = cause.split('`');
    match (parts.next(), parts.next()) {
        (Some("missing field "), Some(field)) => {
            Problem::invalid(field, format!("{what} is incomplete: missing field `{field}`."))
        }
        (Some("duplicate field "), Some(field)) => {
            Problem::invalid(field, format!("{what} has `{field}` more than once."))
        }
        _ => Problem::new(ProblemCode::InvalidInput, format!("{what} is not valid: {cause}.")),
    }
}

/// Parsers quote their input, which may be long.
pub fn excerpt(message: &str) -> String {
    message.chars().take(400).collect()
}
