//! Find and replace in links' destinations.

use std::sync::Arc;

use axum::{
    Json,
    extract::State,
    response::{IntoResponse, Response},
};
use model::{BulkFailure, ChangeReport, LinkQuery, LinkState, Replace, ReplaceMode};
use serde::{Deserialize, Serialize};
use service::Service;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{
    extract::{Auth, Body, Name},
    jobs::{Accepted, Prefer, job_id},
};
use crate::http_core::{Reply, Web};

pub fn routes() -> OpenApiRouter<Web> {
    OpenApiRouter::default().routes(routes!(replace)).routes(routes!(show)).routes(routes!(undo))
}

/// A misspelt filter or `dry_run` must not change every link, so unknown names are refused.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({ "find": "old.example.com", "replace": "new.example.com", "dry_run": true })))]
struct Replacement {
    /// A host, which may have a scheme and a port. In the mode `text`, any part of a URL.
    find: String,
    replace: String,
    /// `host` by default.
    mode: Option<ReplaceMode>,
    /// Report what would happen, and change nothing.
    dry_run: Option<bool>,
    /// This and those that follow are the list's filters.
    q: Option<String>,
    tag: Option<String>,
    utm_campaign: Option<String>,
    created_by: Option<String>,
    /// `all` by default.
    state: Option<LinkState>,
    unused_since: Option<String>,
    codes: Option<String>,
}

/// Find and replace
///
/// In destinations, fallbacks, rules and variants. Each link passes the checks of an edit, and one
/// that is refused stays as it is.
#[utoipa::path(
    post, path = "/replace", tag = "Links", operation_id = "replace_in_links",
    params(Prefer),
    request_body = Replacement,
    responses(
        (status = 200, description = "What was changed and refused.", body = ChangeReport),
        (status = 202, description = "It takes long, and goes on as a job. `GET /replace/{id}` has its report.", body = Accepted),
        (status = 409, description = "`edit_conflict`: another change to many links is running."),
    )
)]
async fn replace(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    prefer: Prefer,
    Body(body): Body<Replacement>,
) -> Reply<Response> {
    let Replacement {
        find,
        replace,
        mode,
        dry_run,
        q,
        tag,
        utm_campaign,
        created_by,
        state,
        unused_since,
        codes,
    } = body;
    let filter = LinkQuery {
        q,
        tag,
        utm_campaign,
        created_by,
        state,
        unused_since,
        codes,
        ..LinkQuery::default()
    };
    let (editor, replace) =
        (caller.editor()?, Replace { find, replace, mode: mode.unwrap_or_default() });
    if dry_run.unwrap_or_default() {
        return Ok(
            Json(service.bulk_jobs.try_replace(&editor, filter, replace).await?).into_response()
        );
    }
    Ok(match prefer.wait(service.bulk_jobs.replace(&editor, filter, replace).await?).await? {
        Ok(job) => Json(service.bulk_jobs.report(&caller, job.id).await?).into_response(),
        Err(accepted) => accepted.into_response(),
    })
}

/// Read a replace's report
///
/// It is kept for a week.
#[utoipa::path(
    get, path = "/replace/{id}", tag = "Links", operation_id = "get_replace",
    params(("id" = String, Path, example = "fe5d1c3a9b070a1b2c3d4e5f", description = "The `id` of a replace, or of its job.")),
    responses(
        (status = 200, description = "What was changed and refused.", body = ChangeReport),
        (status = 409, description = "`edit_conflict`: it is still running."),
    )
)]
async fn show(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Name(id): Name,
) -> Reply<Json<ChangeReport>> {
    Ok(Json(service.bulk_jobs.report(&caller, job_id(&id)?).await?))
}

#[derive(Serialize, ToSchema)]
struct Undone {
    changed: u64,
    /// Links that have been edited or erased since, and those that are refused.
    skipped: u64,
    /// The first 1,000 whose earlier URL is no longer allowed.
    refused_links: Vec<BulkFailure>,
}

/// Undo a replace
///
/// Links that have been edited since stay as they are.
#[utoipa::path(
    post, path = "/replace/{id}/undo", tag = "Links", operation_id = "undo_replace",
    params(("id" = String, Path, example = "fe5d1c3a9b070a1b2c3d4e5f", description = "The `id` of a replace, or of its job."), Prefer),
    responses(
        (status = 200, description = "How many links were put back.", body = Undone),
        (status = 202, description = "It takes long, and goes on as a job.", body = Accepted),
        (status = 409, description = "`edit_conflict`: that or another change to many links is running."),
    )
)]
async fn undo(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Name(id): Name,
    prefer: Prefer,
) -> Reply<Response> {
    let started = service.bulk_jobs.undo(&caller.editor()?, job_id(&id)?).await?;
    let job = match prefer.wait(started).await? {
        Ok(job) => job,
        Err(accepted) => return Ok(accepted.into_response()),
    };
    let ChangeReport { matched, changed, refused_links, .. } =
        service.bulk_jobs.report(&caller, job.id).await?;
    Ok(Json(Undone { changed, skipped: matched.saturating_sub(changed), refused_links })
        .into_response())
}
