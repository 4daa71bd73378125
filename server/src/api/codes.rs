//! A link's codes, and the domains that they can be on.

use std::sync::Arc;

use axum::{Json, extract::State};
use model::{Link, ProblemCode};
use serde::{Deserialize, Serialize};
use service::{Error, Service};
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::extract::{Auth, Body, LinkName, LinkNames, OnDomain};
use crate::http_core::{Reply, Web};

pub fn routes() -> OpenApiRouter<Web> {
    OpenApiRouter::default()
        .routes(routes!(add))
        .routes(routes!(remove))
        .routes(routes!(check_alias))
        .routes(routes!(domains))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({ "alias": "lunch" })))]
struct NewCode {
    alias: String,
    /// Of the new code. Without one, the default domain.
    domain: Option<String>,
}

/// Add a code to a link
///
/// All of a link's codes share its settings and statistics.
#[utoipa::path(
    post, path = "/links/{code}/codes", tag = "Codes and domains", operation_id = "add_code",
    params(LinkName),
    request_body = NewCode,
    responses(
        (status = 200, description = "The link as it now is.", body = Link),
        (status = 409, description = "`alias_taken`: the alias exists, or its prefix is someone else's."),
    )
)]
async fn add(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    LinkName(name): LinkName,
    Body(new): Body<NewCode>,
) -> Reply<Json<Link>> {
    Ok(Json(
        service
            .link_updater
            .add_code(&caller.editor()?, &name, &new.alias, new.domain.as_deref())
            .await?,
    ))
}

/// Remove a code from a link
///
/// It then answers 410, and stays reserved for you.
#[utoipa::path(
    delete, path = "/links/{code}/codes/{other}", tag = "Codes and domains",
    operation_id = "remove_code",
    params(
        LinkName,
        ("other" = String, Path, example = "lunch",
         description = "The code to remove. Write `code@host` if its domain is not that of `code`."),
    ),
    responses((status = 200, description = "The link as it now is.", body = Link))
)]
async fn remove(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    LinkNames(name, other): LinkNames,
) -> Reply<Json<Link>> {
    Ok(Json(service.link_updater.remove_code(&caller.editor()?, &name, &other).await?))
}

#[derive(Serialize, ToSchema)]
struct Availability {
    is_available: bool,
    /// Why not.
    reason: Option<String>,
}

/// Check an alias
///
/// Whether you could claim it now. This reserves nothing.
#[utoipa::path(
    get, path = "/aliases/{alias}", tag = "Codes and domains", operation_id = "check_alias",
    params(("alias" = String, Path, example = "dinner", description = "Percent-encoded, `/` included."), OnDomain),
    responses((status = 200, description = "The answer.", body = Availability))
)]
async fn check_alias(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    LinkName(name): LinkName,
) -> Reply<Json<Availability>> {
    let reason = match service.codes.check_alias(&caller, &name).await {
        Ok(()) => None,
        Err(Error::Refused(problem))
            if matches!(problem.code, ProblemCode::AliasTaken | ProblemCode::InvalidAlias)
                || problem.field.as_deref() == Some("domain") =>
        {
            Some(problem.detail)
        }
        Err(error) => return Err(error.into()),
    };
    Ok(Json(Availability { is_available: reason.is_none(), reason }))
}

#[derive(Serialize, ToSchema)]
struct UsableDomains {
    /// The host of links whose `domain` is null.
    #[schema(examples("s.example"))]
    default: String,
    /// The other hosts.
    domains: Vec<String>,
}

/// List the domains that you may use
#[utoipa::path(
    get, path = "/domains", tag = "Codes and domains", operation_id = "list_usable_domains",
    responses((status = 200, description = "The domains.", body = UsableDomains))
)]
async fn domains(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
) -> Reply<Json<UsableDomains>> {
    let default = service.settings.base_url.host_str().unwrap_or_default().to_owned();
    Ok(Json(UsableDomains { default, domains: service.policies.usable_domains(&caller).await? }))
}
