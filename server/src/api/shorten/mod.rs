//! Creating links, singly and in bulk.

mod new_links;

use std::{net::IpAddr, sync::Arc};

use axum::{
    Json,
    extract::{FromRequestParts, Request, State},
    http::{StatusCode, header, request::Parts},
    response::{AppendHeaders, IntoResponse, Response},
};
use model::{Link, NewLink, Problem, encode_component, limits::IDEMPOTENCY_KEY_BYTES};
use serde::Serialize;
use service::{Created, Member, Service};
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use self::new_links::NewLinks;
use super::{
    body::{ReservedJson, detached},
    extract::{Auth, Body, OnDomain, Upload},
};
use crate::http_core::{BULK_BYTES, ProblemDocument, Rejection, Reply, Web, check_origin};

pub const KEY_HEADER: &str = "Idempotency-Key";

pub fn routes() -> OpenApiRouter<Web> {
    OpenApiRouter::default().routes(routes!(shorten)).routes(routes!(shorten_many))
}

/// Create a link
///
/// Only `long_url` is needed. Where the operator allows anonymous links, a request with no
/// credential and no other field makes a link that has no owner.
#[utoipa::path(
    post, path = "/shorten", tag = "Links", operation_id = "create_link",
    security(("bearer" = []), ()),
    params(IdempotencyKey, OnDomain),
    request_body = NewLink,
    responses(
        (status = 201, description = "The new link.", body = Link, headers(
            ("Location" = String, description = "The link's route. An anonymous link has none."),
            ("Idempotent-Replayed" = bool, description = "An earlier request with this key made it."),
        )),
        (status = 200, description = "With `reuse`: your oldest live link that fits.", body = Link),
        (status = 409, description = "`alias_taken`: the alias exists, or its prefix is someone else's."),
    )
)]
async fn shorten(
    State(service): State<Arc<Service>>,
    sender: Sender,
    IdempotencyKey(key): IdempotencyKey,
    on: OnDomain,
    Body(new): Body<NewLink>,
) -> Reply<Response> {
    let new = placed(new, &on);
    let caller = match sender {
        Sender::User(caller) => caller,
        Sender::Anonymous(_) if key.is_some() => {
            return Err(Problem::invalid(KEY_HEADER, "An Idempotency-Key needs an API key.").into());
        }
        Sender::Anonymous(address) => {
            let link = service.link_creator.create_anonymously(new, address).await?;
            return Ok((StatusCode::CREATED, Json(link)).into_response());
        }
    };
    let Created { link, is_reused, is_replayed } =
        service.link_creator.create_once(&caller.editor()?, new, key.as_deref()).await?;
    let status = if is_reused { StatusCode::OK } else { StatusCode::CREATED };
    let location = [(header::LOCATION, service.settings.url(&route_of(&link)))];
    Ok((status, location, replayed(is_replayed), Json(link)).into_response())
}

/// Create many links
///
/// Each link succeeds or fails by itself, and its result stands in its place. A malformed
/// link gives an error there too, and does not fail the request. Up to 50 can have a password.
#[utoipa::path(
    post, path = "/shorten/bulk", tag = "Links", operation_id = "create_links",
    params(IdempotencyKey, OnDomain),
    request_body = NewLinks,
    responses(
        (status = 200, description = "A result for each link, in order.", body = Results, headers(
            ("Idempotent-Replayed" = bool, description = "An earlier request with this key made some of them."),
        )),
    )
)]
async fn shorten_many(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    IdempotencyKey(key): IdempotencyKey,
    on: OnDomain,
    request: Request,
) -> Reply<Response> {
    let upload = Upload::read(&service, &caller, request, BULK_BYTES).await?;
    detached(create_all(service, caller, key, on, upload)).await
}

async fn create_all(
    service: Arc<Service>,
    caller: Member,
    key: Option<String>,
    on: OnDomain,
    upload: Upload,
) -> Reply<Response> {
    let Upload { bytes: body, memory } = upload;
    let (mut sound, mut faults) = (Vec::new(), Vec::new());
    for link in NewLinks::parse(&body)?.links {
        faults.push(link.map(|new| sound.push(placed(new, &on))).err());
    }
    drop(body);
    let created = if sound.is_empty() {
        Vec::new()
    } else {
        service.link_creator.create_many(&caller.editor()?, sound, key.as_deref()).await?
    };
    let is_replayed = created.iter().flatten().any(|created| created.is_replayed);
    let mut created = created.into_iter().map(|created| match created {
        Ok(created) => LinkOrError::Link(Box::new(created.link)),
        Err(error) => LinkOrError::Error(Problem::from(error).into()),
    });
    let results = faults.into_iter().filter_map(|fault| match fault {
        Some(problem) => Some(LinkOrError::Error(problem.into())),
        None => created.next(),
    });
    let answer = ReservedJson::new(Results { results: results.collect() }, memory)?;
    Ok((replayed(is_replayed), answer).into_response())
}

fn placed(new: NewLink, on: &OnDomain) -> NewLink {
    NewLink { domain: new.domain.or_else(|| on.domain.clone()), ..new }
}

fn route_of(link: &Link) -> String {
    let route = format!("/api/v1/links/{}", encode_component(&link.short_code));
    match &link.domain {
        Some(domain) => format!("{route}?domain={}", encode_component(domain)),
        None => route,
    }
}

fn replayed(is_replayed: bool) -> AppendHeaders<Option<(&'static str, &'static str)>> {
    AppendHeaders(is_replayed.then_some(("idempotent-replayed", "true")))
}

enum Sender {
    User(Box<Member>),
    Anonymous(IpAddr),
}

impl FromRequestParts<Web> for Sender {
    type Rejection = Rejection;

    async fn from_request_parts(parts: &mut Parts, web: &Web) -> Reply<Self> {
        let has_credential = parts.headers.contains_key(header::AUTHORIZATION)
            || app::ssr::session_token(&parts.headers).is_some();
        if has_credential || !web.service.settings.allow_anonymous {
            let Auth(caller) = Auth::from_request_parts(parts, web).await?;
            return Ok(Self::User(Box::new(caller)));
        }
        // Another site could otherwise spend the allowance of each of its visitors' addresses.
        if parts.headers.contains_key(header::ORIGIN) {
            check_origin(&web.service, &parts.headers)?;
        }
        Ok(Self::Anonymous(web.client_address(&parts.extensions, &parts.headers)))
    }
}

pub struct IdempotencyKey(Option<String>);

impl FromRequestParts<Web> for IdempotencyKey {
    type Rejection = Rejection;

    async fn from_request_parts(parts: &mut Parts, _: &Web) -> Reply<Self> {
        let key = parts.headers.get(KEY_HEADER).map(|key| key.to_str().map(str::to_owned));
        let not_text = |_| {
            let detail =
                format!("An Idempotency-Key is 1 to {IDEMPOTENCY_KEY_BYTES} ASCII characters.");
            Problem::invalid(KEY_HEADER, detail)
        };
        Ok(Self(key.transpose().map_err(not_text)?))
    }
}

#[derive(Serialize, ToSchema)]
struct Results {
    results: Vec<LinkOrError>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum LinkOrError {
    Link(Box<Link>),
    Error(ProblemDocument),
}
