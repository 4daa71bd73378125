//! Errors as Shlink words them. Its clients match on `type`.

use axum::{
    Json,
    extract::Request,
    http::{HeaderValue, StatusCode, header},
    middleware::Next,
    response::{IntoResponse, Response},
};
use model::{Problem, ProblemCode};
use serde_json::{Map, Value, json};

use crate::http_core::other_apis::reword;

pub type Answer<T = Json<Value>> = Result<T, Failure>;

/// Our names for inputs, and Shlink's.
const FIELDS: [(&str, &str); 11] = [
    ("long_url", "longUrl"),
    ("alias", "customSlug"),
    ("starts_at", "validSince"),
    ("expires_at", "validUntil"),
    ("max_clicks", "maxVisits"),
    ("forward_query", "forwardQuery"),
    ("rules", "redirectRules"),
    ("q", "searchTerm"),
    ("host", "domain"),
    ("root_url", "baseUrlRedirect"),
    ("not_found_url", "invalidShortUrlRedirect"),
];

pub struct Failure {
    status: StatusCode,
    body: Map<String, Value>,
    retry_after: Option<u64>,
}

impl Failure {
    /// `kind` ends the URL that is its `type`.
    pub fn new(status: StatusCode, kind: &str, detail: &str) -> Self {
        let mut title = kind.replace('-', " ");
        title.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
        Self { status, body: Map::new(), retry_after: None }
            .with("type", format!("https://shlink.io/api/error/{kind}"))
            .with("title", title)
            .with("status", status.as_u16())
            .with("detail", detail)
    }

    pub fn not_found(kind: &str, detail: &str) -> Self {
        Self::new(StatusCode::NOT_FOUND, kind, detail)
    }

    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.body.insert(name.to_owned(), value.into());
        self
    }
}

impl From<Problem> for Failure {
    fn from(Problem { code, detail, field, retry_after }: Problem) -> Self {
        let status = app::ssr::status_of(code);
        let failure = match code {
            ProblemCode::BadRequest => Self::new(status, "malformed-request-body", &detail),
            ProblemCode::Unauthenticated => Self::new(status, "invalid-api-key", &detail),
            _ if status == StatusCode::UNPROCESSABLE_ENTITY => {
                let elements = Vec::from_iter(field.as_deref().map(shlink_name));
                Self::new(StatusCode::BAD_REQUEST, "invalid-data", &detail)
                    .with("invalidElements", json!(elements))
            }
            _ => {
                let reason = status.canonical_reason().unwrap_or_default();
                Self::new(status, &reason.to_lowercase().replace(' ', "-"), &detail)
            }
        };
        Self { retry_after, ..failure }
    }
}

impl From<service::Error> for Failure {
    fn from(error: service::Error) -> Self {
        Problem::from(error).into()
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let mut response = (self.status, Json(self.body)).into_response();
        let headers = response.headers_mut();
        headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/problem+json"));
        if let Some(seconds) = self.retry_after {
            headers.insert(header::RETRY_AFTER, seconds.into());
        }
        response
    }
}

/// Of `rules[0].long_url`, Shlink would name only the list.
fn shlink_name(field: &str) -> &str {
    let outermost = field.split_once('[').map_or(field, |(list, _)| list);
    FIELDS.iter().find(|(ours, _)| *ours == outermost).map_or(field, |(_, theirs)| *theirs)
}

pub async fn reword_refusals(request: Request, next: Next) -> Response {
    reword("/api/shlink/", request, next, |problem| Failure::from(problem).into_response()).await
}
