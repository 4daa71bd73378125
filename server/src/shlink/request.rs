//! Who calls, and what the request names.

use std::sync::Arc;

use axum::{
    extract::{FromRequest, FromRequestParts, Path, Request},
    http::{StatusCode, Uri},
};
use model::{Link, Problem, ProblemCode};
use serde_json::json;
use service::{Error, Member, Service};

use super::{
    failure::{Answer, Failure},
    fields::Fields,
};
use crate::{
    api::body::excerpt,
    http_core::{BODY_BYTES, Rejection, UPLOAD_TIME, Web, other_apis::custom_host, read_body},
};

/// What stands before a code or a tag in a path, and what may follow it.
const AROUND_NAMES: [(&str, &[&str]); 2] = [
    ("/api/shlink/rest/v3/short-urls/", &["/visits", "/redirect-rules", ""]),
    ("/api/shlink/rest/v3/tags/", &["/visits"]),
];

/// An authenticated request. Extracting it counts it against the caller's rate.
pub struct Call {
    pub service: Arc<Service>,
    pub caller: Member,
    /// The code, tag or domain in the path, if the route has one.
    pub subject: String,
    pub query: Fields,
    pub body: Fields,
}

impl FromRequest<Web> for Call {
    type Rejection = Failure;

    async fn from_request(request: Request, web: &Web) -> Answer<Self> {
        let (mut parts, body) = request.into_parts();
        let key = parts.headers.get("x-api-key").filter(|key| !key.is_empty());
        let key = String::from_utf8_lossy(key.ok_or_else(no_key)?.as_bytes()).into_owned();
        let caller = web.admit_key(&key, &parts).await?;
        let path = Path::<Vec<String>>::from_request_parts(&mut parts, web).await;
        let Path(mut names) =
            path.map_err(|_| Problem::invalid("path", "The path is not percent-encoded UTF-8."))?;
        let body = read_body(&parts.headers, body, BODY_BYTES, UPLOAD_TIME).await;
        let body = body.map_err(Rejection::into_problem)?;
        Ok(Self {
            service: web.service.clone(),
            caller,
            subject: names.pop().unwrap_or_default(),
            query: Fields::of_query(&parts.uri),
            body: Fields::of_body(&body)?,
        })
    }
}

fn no_key() -> Failure {
    let detail = "Send an API key in the `X-Api-Key` header. `apiKey` in a query is not read.";
    Failure::new(StatusCode::UNAUTHORIZED, "missing-authentication", detail)
        .with("expectedHeaders", json!(["X-Api-Key"]))
}

impl Call {
    /// Refuses the inputs that have not been taken.
    pub fn finish(&self) -> Result<(), Problem> {
        self.query.finish().and(self.body.finish())
    }

    /// A domain as links have it: `None` for the default one, which clients also call `DEFAULT`.
    pub fn custom_domain(&self, given: &str) -> Option<String> {
        if given == "DEFAULT" { None } else { custom_host(&self.service, given) }
    }

    /// The link that the path and `?domain=` name. Shlink has no trash, so one there is deleted.
    pub async fn link(&mut self) -> Answer<Link> {
        let given: Option<String> = self.query.take("domain")?;
        let domain = given.and_then(|given| self.custom_domain(&given));
        let name = model::link_name(&self.subject, domain.as_deref());
        match self.service.link_finder.get(&self.caller, &name).await {
            Ok(link) if link.trashed_at.is_none() => Ok(link),
            Ok(_) | Err(Error::Refused(Problem { code: ProblemCode::NotFound, .. })) => {
                let failure =
                    Failure::not_found("short-url-not-found", "You have no link with that code.")
                        .with("shortCode", excerpt(&self.subject));
                Err(match domain {
                    Some(domain) => failure.with("domain", excerpt(&domain)),
                    None => failure,
                })
            }
            Err(error) => Err(error.into()),
        }
    }
}

/// Clients put a code or tag with slashes into a path as it is. Encoding them makes it one segment.
pub async fn join_segments(mut request: Request) -> Request {
    if let Some(uri) = joined(request.uri()) {
        *request.uri_mut() = uri;
    }
    request
}

fn joined(uri: &Uri) -> Option<Uri> {
    AROUND_NAMES.into_iter().find_map(|(start, endings)| {
        let rest = uri.path().strip_prefix(start)?;
        let ending = endings.iter().copied().find(|ending| rest.ends_with(*ending))?;
        let name = rest.strip_suffix(ending).filter(|name| name.contains('/'))?.replace('/', "%2F");
        format!("{start}{name}{ending}?{}", uri.query().unwrap_or_default()).parse().ok()
    })
}
