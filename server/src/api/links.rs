//! Reading and changing links.

use std::sync::Arc;

use axum::{
    Json,
    extract::State,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use model::{
    BulkAction, BulkEdit, BulkOutcome, Link, LinkCount, LinkPage, LinkPatch, LinkQuery, LinkState,
    Revision, Timestamp,
};
use serde::{Deserialize, Serialize};
use service::Service;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{
    extract::{Auth, Body, LinkName, OnDomain, Query},
    jobs::{Accepted, Prefer},
};
use crate::http_core::{Reply, Web};

pub fn routes() -> OpenApiRouter<Web> {
    OpenApiRouter::default()
        .routes(routes!(list))
        .routes(routes!(count))
        .routes(routes!(check))
        .routes(routes!(show, edit, delete))
        .routes(routes!(history))
        .routes(routes!(change_many))
}

/// List the workspace's links
///
/// On every domain, a page at a time.
#[utoipa::path(
    get, path = "/links", tag = "Links", operation_id = "list_links",
    params(LinkQuery),
    responses((status = 200, description = "A page of links.", body = LinkPage))
)]
async fn list(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Query(query): Query<LinkQuery>,
) -> Reply<Json<LinkPage>> {
    Ok(Json(service.link_finder.list(&caller, &query).await?))
}

/// Count links
///
/// Those that the list has on all its pages, with the same filters. It takes as long as reading them.
#[utoipa::path(
    get, path = "/link-count", tag = "Links", operation_id = "count_links",
    params(LinkQuery),
    responses((status = 200, description = "How many, and their clicks.", body = LinkCount))
)]
async fn count(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Query(query): Query<LinkQuery>,
) -> Reply<Json<LinkCount>> {
    Ok(Json(service.link_finder.total(&caller, &query).await?))
}

/// Check a link's destination
///
/// The server visits it now. An admin must have switched destination checks on.
#[utoipa::path(
    post, path = "/links/{code}/check", tag = "Links", operation_id = "check_link",
    params(LinkName, Prefer),
    responses(
        (status = 200, description = "The link, whose `broken` says what is wrong, if anything.", body = Link),
        (status = 202, description = "It takes long, and goes on as a job.", body = Accepted),
    )
)]
async fn check(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    LinkName(name): LinkName,
    prefer: Prefer,
) -> Reply<Response> {
    let (editor, link) = (caller.editor()?, service.link_finder.get(&caller, &name).await?);
    let filter = LinkQuery { codes: Some(link.name()), ..LinkQuery::default() }.or_all_states();
    Ok(match prefer.wait(service.checks.check_now(&editor, filter).await?).await? {
        Ok(_) => Json(service.link_finder.get(&caller, &name).await?).into_response(),
        Err(accepted) => accepted.into_response(),
    })
}

/// Read a link
#[utoipa::path(
    get, path = "/links/{code}", tag = "Links", operation_id = "get_link",
    params(LinkName),
    responses((status = 200, description = "The link.", body = Link))
)]
async fn show(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    LinkName(name): LinkName,
) -> Reply<Json<Link>> {
    Ok(Json(service.link_finder.get(&caller, &name).await?))
}

/// Edit a link
///
/// An absent field is kept, and null clears. A new `alias` or `domain` renames the link, and
/// its old code goes on working.
#[utoipa::path(
    patch, path = "/links/{code}", tag = "Links", operation_id = "edit_link",
    params(LinkName),
    request_body = LinkPatch,
    responses(
        (status = 200, description = "The link as it now is.", body = Link),
        (status = 409, description = "`alias_taken`, or `edit_conflict`: `if_version` is out of date."),
    )
)]
async fn edit(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    LinkName(name): LinkName,
    Body(patch): Body<LinkPatch>,
) -> Reply<Json<Link>> {
    Ok(Json(service.link_updater.edit(&caller.editor()?, &name, patch).await?))
}

/// Delete a link
///
/// It does not go to the trash: its destination and statistics are erased. Its codes answer 410, and only this workspace
/// can claim them again.
#[utoipa::path(
    delete, path = "/links/{code}", tag = "Links", operation_id = "delete_link",
    params(LinkName),
    responses((status = 204, description = "It is deleted."))
)]
async fn delete(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    LinkName(name): LinkName,
) -> Reply<StatusCode> {
    service.link_updater.delete(&caller.editor()?, &name).await?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Serialize, ToSchema)]
struct History {
    /// Newest first.
    revisions: Vec<Revision>,
}

/// Read a link's history
#[utoipa::path(
    get, path = "/links/{code}/history", tag = "Links", operation_id = "get_link_history",
    params(LinkName),
    responses((status = 200, description = "Its settings after each edit.", body = History))
)]
async fn history(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    LinkName(name): LinkName,
) -> Reply<Json<History>> {
    Ok(Json(History { revisions: service.link_finder.history(&caller, &name).await? }))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({ "codes": ["menu", "summer"], "action": "tag", "tag": "print" })))]
struct BulkChange {
    /// Each as `code`, or `code@domain`.
    codes: Vec<String>,
    action: BulkAction,
    /// For `tag` and `untag`.
    tag: Option<String>,
    /// For `expire`. Without it, that removes the expiry.
    expires_at: Option<Timestamp>,
}

/// Change many links
///
/// Takes one action on each. One that fails does not stop the others.
#[utoipa::path(
    post, path = "/bulk", tag = "Links", operation_id = "change_links",
    params(OnDomain),
    request_body = BulkChange,
    responses((status = 200, description = "How many were done, and why others failed.", body = BulkOutcome))
)]
async fn change_many(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    on: OnDomain,
    Body(bulk): Body<BulkChange>,
) -> Reply<Json<BulkOutcome>> {
    let names = bulk.codes.iter().map(|code| on.name(code)).collect();
    let edit = BulkEdit { action: bulk.action, tag: bulk.tag, expires_at: bulk.expires_at };
    Ok(Json(service.link_updater.bulk_change(&caller.editor()?, names, edit).await?))
}

/// Which links a download holds. By default all but those in the trash.
#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct LinkFilter {
    /// Only links that this search of the list finds.
    q: Option<String>,
    /// Only links with this tag.
    tag: Option<String>,
    /// Only links whose destination has this `utm_campaign`.
    utm_campaign: Option<String>,
    /// Only links that the user with this address made.
    created_by: Option<String>,
    /// Only links in this state. `all` by default.
    state: Option<LinkState>,
    /// Only links that no person has clicked since this UTC day, or this time with its offset.
    #[param(example = "2026-03-14")]
    unused_since: Option<String>,
    /// Only these links, each as `code` or `code@domain`, with commas between them.
    codes: Option<String>,
}

impl From<LinkFilter> for LinkQuery {
    fn from(filter: LinkFilter) -> Self {
        let LinkFilter { q, tag, utm_campaign, created_by, state, unused_since, codes } = filter;
        Self { q, tag, utm_campaign, created_by, state, unused_since, codes, ..Self::default() }
    }
}
