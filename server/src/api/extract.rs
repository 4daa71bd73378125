//! Extractors whose refusals are problems that name their cause.

use std::sync::Arc;

use axum::{
    extract::{FromRequestParts, Path},
    http::{Uri, header, request::Parts},
};
use model::{Problem, ProblemCode, split_link_name};
use serde::de::DeserializeOwned;
use service::{Actor, Member, Service};

use super::body::misfit;
pub use super::body::{Body, Upload};
use crate::http_core::{
    Authenticated, Rejection, Reply, TabWorkspace, Web, check_origin, parameter, parameters,
};

/// The caller, by bearer token or, for the dashboard's downloads, by cookie. Extracting it
/// counts the request against the caller's rate.
pub struct Auth(pub Member);

impl FromRequestParts<Web> for Auth {
    type Rejection = Rejection;

    async fn from_request_parts(parts: &mut Parts, Web { service, .. }: &Web) -> Reply<Self> {
        let actor = authenticate(service, parts).await?;
        let caller = match parts.extensions.get() {
            Some(TabWorkspace(id)) => service.workspaces.enter_by_slug(actor, id).await?,
            None => service.workspaces.enter_default(actor).await?,
        };
        service.rate_limits.admit(&caller, !parts.method.is_safe()).await?;
        Authenticated::note(&parts.extensions, &caller);
        Ok(Self(caller))
    }
}

async fn authenticate(service: &Service, parts: &Parts) -> Reply<Actor> {
    let missing = || {
        Rejection::new(
            ProblemCode::Unauthenticated,
            "Send an API key as `Authorization: Bearer KEY`.",
        )
    };
    if let Some(value) = parts.headers.get(header::AUTHORIZATION) {
        let bearer = value.to_str().ok().and_then(|value| value.split_once(' '));
        let (_, token) = bearer
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .ok_or_else(missing)?;
        return Ok(service.api_keys.authenticate_bearer(token.trim()).await?);
    }
    let token = app::ssr::session_token(&parts.headers).ok_or_else(missing)?;
    if !parts.method.is_safe() {
        check_origin(service, &parts.headers)?;
    }
    Ok(service.sessions.authenticate(&token).await?)
}

/// The route's parameters, decoded.
async fn path<T: DeserializeOwned + Send>(parts: &mut Parts, web: &Web) -> Reply<T> {
    let unreadable =
        |_| Rejection::new(ProblemCode::BadRequest, "The path is not percent-encoded UTF-8.");
    Ok(Path::<T>::from_request_parts(parts, web).await.map_err(unreadable)?.0)
}

/// The parameter, or parameters, of a route that is not about a link, such as a tag.
pub struct Name<T = String>(pub T);

impl<T: DeserializeOwned + Send> FromRequestParts<Web> for Name<T> {
    type Rejection = Rejection;

    async fn from_request_parts(parts: &mut Parts, web: &Web) -> Reply<Self> {
        OnDomain::of(&web.service, &parts.uri).refuse()?;
        path(parts, web).await.map(Self)
    }
}

/// The link that `{code}` and `?domain=` name.
pub struct LinkName(pub String);

impl FromRequestParts<Web> for LinkName {
    type Rejection = Rejection;

    async fn from_request_parts(parts: &mut Parts, web: &Web) -> Reply<Self> {
        let code: String = path(parts, web).await?;
        Ok(Self(OnDomain::of(&web.service, &parts.uri).name(&code)))
    }
}

/// The names of a route's two codes.
pub struct LinkNames(pub String, pub String);

impl FromRequestParts<Web> for LinkNames {
    type Rejection = Rejection;

    async fn from_request_parts(parts: &mut Parts, web: &Web) -> Reply<Self> {
        let (first, second): (String, String) = path(parts, web).await?;
        let on = OnDomain::of(&web.service, &parts.uri);
        Ok(Self(on.name(&first), on.name(&second)))
    }
}

/// `?domain=`: the domain of each code in a request that does not name its own.
pub struct OnDomain {
    service: Arc<Service>,
    pub domain: Option<String>,
}

impl OnDomain {
    fn of(service: &Arc<Service>, uri: &Uri) -> Self {
        let domain = parameter(uri, "domain").filter(|domain| !domain.is_empty());
        Self { service: service.clone(), domain }
    }

    pub fn name(&self, code: &str) -> String {
        let (code, own) = split_link_name(code);
        self.service.policies.name_on(code, own.or(self.domain.as_deref()))
    }

    /// For a route that spans all domains, and would do more than was asked if it ignored one.
    pub fn refuse(&self) -> Result<(), Problem> {
        if split_link_name(&self.name("")).1.is_none() {
            return Ok(());
        }
        Err(Problem::invalid("domain", "This route covers every domain. Leave `domain` out."))
    }
}

impl FromRequestParts<Web> for OnDomain {
    type Rejection = Rejection;

    async fn from_request_parts(parts: &mut Parts, web: &Web) -> Reply<Self> {
        Ok(Self::of(&web.service, &parts.uri))
    }
}

/// The query string.
pub struct Query<T>(pub T);

impl<T: DeserializeOwned> FromRequestParts<Web> for Query<T> {
    type Rejection = Rejection;

    async fn from_request_parts(parts: &mut Parts, _: &Web) -> Reply<Self> {
        let query = serde_urlencoded::Deserializer::new(parameters(&parts.uri));
        let parsed: Result<T, _> = serde_path_to_error::deserialize(query);
        parsed.map(Self).map_err(|error| Rejection::from(misfit("The query", &error)))
    }
}
