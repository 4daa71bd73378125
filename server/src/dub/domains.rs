//! Domains. They are the server's, not a workspace's, so only an admin changes them.

use std::sync::Arc;

use axum::{Json, extract::State, http::StatusCode};
use model::{Change, Domain, ProblemCode, Timestamp};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use service::Service;

use super::{
    errors::unsupported,
    extract::{Auth, AuthNoQuery, Id, Query, changed, refuse_rest},
};
use crate::{
    api::body::Body,
    http_core::{
        Rejection, Reply,
        other_apis::{custom_host, edit_domain},
    },
};

const PAGE: usize = 50;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct DomainFields {
    slug: Option<String>,
    not_found_url: Change<String>,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

/// Those that the caller may make links on, the default one first.
pub async fn list(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    mut query: Query,
) -> Reply<Json<Vec<Value>>> {
    let ((skip, size), search) = (query.page(PAGE)?, query.text("search").unwrap_or_default());
    // No domain is ever archived, so there are none to add.
    query.flag("archived")?;
    query.refuse_rest()?;

    let mut hosts = service.policies.usable_domains(&caller).await?;
    hosts.insert(0, default_host(&service));
    hosts.retain(|host| host.contains(&search.to_lowercase()));
    let show = |host: &String| {
        let site = match custom_host(&service, host) {
            Some(_) => service.policies.custom_domain(|| Some(host.as_str())),
            None => service.policies.default_domain(),
        };
        present(&service, host, site.and_then(|site| site.not_found_url.clone()))
    };
    Ok(Json(hosts.iter().skip(skip).take(size).map(show).collect()))
}

pub async fn create(
    State(service): State<Arc<Service>>,
    AuthNoQuery(caller): AuthNoQuery,
    Body(fields): Body<DomainFields>,
) -> Reply<(StatusCode, Json<Value>)> {
    let admin = caller.actor().admin()?;
    refuse_rest(&fields.rest, &[])?;
    let domain = Domain {
        host: fields.slug.unwrap_or_default(),
        not_found_url: changed(&fields.not_found_url, None),
        ..Domain::default()
    };
    let added = service.domains.add(&admin, domain).await?;
    Ok((StatusCode::CREATED, Json(present(&service, &added.host, added.not_found_url))))
}

pub async fn update(
    State(service): State<Arc<Service>>,
    AuthNoQuery(caller): AuthNoQuery,
    Id(slug): Id,
    Body(fields): Body<DomainFields>,
) -> Reply<Json<Value>> {
    let (admin, host) = (caller.actor().admin()?, custom_host(&service, &slug));
    refuse_rest(&fields.rest, &[])?;
    if fields.slug.is_some_and(|new| custom_host(&service, &new) != host) {
        return Err(unsupported("slug").into());
    }
    let change = |domain: &mut Domain| {
        domain.not_found_url = changed(&fields.not_found_url, domain.not_found_url.take());
    };
    let saved = edit_domain(&service, &admin, host, change).await?;
    let saved = saved
        .ok_or_else(|| Rejection::new(ProblemCode::NotFound, "This server has no such domain."))?;
    Ok(Json(present(&service, &saved.host, saved.not_found_url)))
}

pub async fn delete(
    State(service): State<Arc<Service>>,
    AuthNoQuery(caller): AuthNoQuery,
    Id(slug): Id,
) -> Reply<Json<Value>> {
    service.domains.remove(&caller.actor().admin()?, &slug).await?;
    Ok(Json(json!({ "slug": slug })))
}

/// With its port, since clients join a domain and a key into a short link.
pub fn default_host(service: &Service) -> String {
    service.settings.base_url.authority().to_owned()
}

/// The SDK insists on the two times, which we do not keep.
fn present(service: &Service, host: &str, not_found_url: Option<String>) -> Value {
    let custom = custom_host(service, host);
    let is_default = custom.is_none();
    let slug = custom.unwrap_or_else(|| default_host(service));
    json!({
        "id": slug,
        "slug": slug,
        "verified": true,
        "primary": is_default,
        "archived": false,
        "notFoundUrl": not_found_url,
        "placeholder": null,
        "expiredUrl": null,
        "logo": null,
        "assetLinks": null,
        "appleAppSiteAssociation": null,
        "registeredDomain": null,
        "createdAt": Timestamp::UNIX_EPOCH,
        "updatedAt": Timestamp::UNIX_EPOCH,
    })
}
