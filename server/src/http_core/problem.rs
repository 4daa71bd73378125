//! Errors as `application/problem+json` (RFC 9457).

use axum::{
    http::{HeaderValue, header},
    response::{IntoResponse, Response},
};
use model::{Problem, ProblemCode};
use serde::Serialize;
use utoipa::ToSchema;

pub type Reply<T> = Result<T, Rejection>;

pub struct Rejection(Problem);

impl Rejection {
    pub fn new(code: ProblemCode, detail: impl Into<String>) -> Self {
        Self(Problem::new(code, detail))
    }

    pub fn into_problem(self) -> Problem {
        self.0
    }

    /// For a panic, which has been logged already.
    pub fn internal() -> Self {
        Self::new(
            ProblemCode::Internal,
            "Something went wrong on our side. The server's log has the cause.",
        )
    }
}

impl<E: Into<Problem>> From<E> for Rejection {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

/// An error, as RFC 9457 has it. Match on `code`, and show `detail`.
#[derive(Serialize, ToSchema)]
#[schema(examples(json!({
    "type": "about:blank", "title": "Conflict", "status": 409, "code": "alias_taken",
    "detail": "The alias “menu” is taken. Choose another.", "field": "alias"
})))]
pub struct ProblemDocument {
    /// Always `about:blank`.
    r#type: &'static str,
    /// The name of the status.
    title: &'static str,
    status: u16,
    #[serde(flatten)]
    problem: Problem,
}

impl From<Problem> for ProblemDocument {
    fn from(problem: Problem) -> Self {
        let status = app::ssr::status_of(problem.code);
        let title = status.canonical_reason().unwrap_or_default();
        Self { r#type: "about:blank", title, status: status.as_u16(), problem }
    }
}

impl IntoResponse for Rejection {
    fn into_response(self) -> Response {
        let problem = self.into_problem();
        let (status, retry_after) = (app::ssr::status_of(problem.code), problem.retry_after);
        let document = ProblemDocument::from(problem.clone());
        let mut response = (status, axum::Json(document)).into_response();
        // For other tools' APIs, which word it in their own way.
        response.extensions_mut().insert(problem);
        let headers = response.headers_mut();
        headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/problem+json"));
        if let Some(seconds) = retry_after {
            headers.insert(header::RETRY_AFTER, seconds.into());
        }
        if status == http::StatusCode::UNAUTHORIZED {
            headers.insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}
