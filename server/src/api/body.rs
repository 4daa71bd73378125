//! Request bodies.

use std::fmt::Display;

use axum::{
    body::Bytes,
    extract::{FromRequest, Request},
};
use model::{Problem, ProblemCode};
use serde::de::DeserializeOwned;

use crate::web::{BODY_BYTES, Rejection, Reply, UPLOAD_TIME, Web, read_body};

/// A body of up to `LIMIT` bytes. A route that allows more than usual must be in
/// [`Reading`](crate::web::Reading), or the guard refuses it first.
pub struct Upload<const LIMIT: usize>(pub Bytes);

impl<const LIMIT: usize> FromRequest<Web> for Upload<LIMIT> {
    type Rejection = Rejection;

    async fn from_request(request: Request, _: &Web) -> Reply<Self> {
        let (parts, body) = request.into_parts();
        read_body(&parts.headers, body, LIMIT, UPLOAD_TIME).await.map(Self)
    }
}

/// A JSON body, whatever its `Content-Type`: curl's default one should not be a stumbling block.
pub struct Body<T>(pub T);

impl<T: DeserializeOwned> FromRequest<Web> for Body<T> {
    type Rejection = Rejection;

    async fn from_request(request: Request, web: &Web) -> Reply<Self> {
        let Upload(bytes) = Upload::<BODY_BYTES>::from_request(request, web).await?;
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
