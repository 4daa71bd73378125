//! Short domains.

use std::sync::Arc;

use axum::{Json, extract::State, http::StatusCode};
use model::Domain;
use serde::{Deserialize, Serialize};
use service::Service;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::{
    api::extract::{Auth, Body, Name},
    http_core::{Reply, Web},
};

pub fn routes() -> OpenApiRouter<Web> {
    OpenApiRouter::default().routes(routes!(list)).routes(routes!(save, remove))
}

#[derive(Serialize, ToSchema)]
struct AllDomains {
    domains: Vec<Domain>,
}

/// List all domains
#[utoipa::path(
    get, path = "/admin/domains", tag = "Admin", operation_id = "list_all_domains",
    responses((status = 200, description = "The custom domains, removed ones included, after the default one if that has a setting.", body = AllDomains))
)]
async fn list(State(service): State<Arc<Service>>, Auth(caller): Auth) -> Reply<Json<AllDomains>> {
    Ok(Json(AllDomains { domains: service.domains.list(&caller.actor().admin()?).await? }))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct DomainSettings {
    /// The workspaces that may make links on it, besides admins: a user's first by their address,
    /// and any other by its slug. By default everyone may.
    users: Option<Vec<String>>,
    /// Where its `/` leads.
    root_url: Option<String>,
    /// Where its unknown codes lead.
    not_found_url: Option<String>,
}

/// Add a domain, or replace its settings
///
/// This also brings a removed domain back, with its links. The default domain takes the two URLs.
#[utoipa::path(
    put, path = "/admin/domains/{host}", tag = "Admin", operation_id = "save_domain",
    params(("host" = String, Path, example = "go.example.com", description = "Without a scheme or a port.")),
    request_body = DomainSettings,
    responses((status = 200, description = "The domain as it now is.", body = Domain))
)]
async fn save(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Name(host): Name,
    Body(DomainSettings { users, root_url, not_found_url }): Body<DomainSettings>,
) -> Reply<Json<Domain>> {
    let domain = Domain { host, users, root_url, not_found_url, is_removed: false };
    Ok(Json(service.domains.save(&caller.actor().admin()?, domain).await?))
}

/// Remove a domain
///
/// It answers 410 from then on. Its links are kept.
#[utoipa::path(
    delete, path = "/admin/domains/{host}", tag = "Admin", operation_id = "remove_domain",
    params(("host" = String, Path, example = "go.example.com", description = "Without a scheme or a port.")),
    responses((status = 204, description = "It is removed."))
)]
async fn remove(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Name(host): Name,
) -> Reply<StatusCode> {
    service.domains.remove(&caller.actor().admin()?, &host).await?;
    Ok(StatusCode::NO_CONTENT)
}
