//! What visitors have reported.

use std::sync::Arc;

use axum::{Json, extract::State, http::StatusCode};
use model::admin::{ReportPage, Resolution};
use serde::Deserialize;
use service::Service;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::{
    api::extract::{Auth, Body, Name, Query},
    http_core::{Reply, Web},
};

pub fn routes() -> OpenApiRouter<Web> {
    OpenApiRouter::default().routes(routes!(list)).routes(routes!(resolve))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
struct Which {
    /// List the reports that have been dealt with, instead of the open ones.
    resolved: Option<bool>,
    /// Reports on a page. By default 50.
    #[param(minimum = 1, maximum = 200)]
    limit: Option<usize>,
    /// The last page's `next_cursor`.
    cursor: Option<String>,
}

/// List reports of abuse
#[utoipa::path(
    get, path = "/admin/reports", tag = "Admin", operation_id = "list_abuse_reports",
    params(Which),
    responses((status = 200, description = "A page of reports, newest first.", body = ReportPage))
)]
async fn list(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Query(Which { resolved, limit, cursor }): Query<Which>,
) -> Reply<Json<ReportPage>> {
    let resolved = resolved.unwrap_or(false);
    Ok(Json(
        service
            .abuse_reports
            .list(&caller.actor().admin()?, resolved, cursor.as_deref(), limit)
            .await?,
    ))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct ReportDecision {
    resolution: Resolution,
    /// Why the link is blocked, for its owner. By default the report's reason.
    reason: Option<String>,
}

/// Resolve a report
///
/// `blocked` blocks the link, and closes all its open reports. `dismissed` closes this one.
#[utoipa::path(
    patch, path = "/admin/reports/{id}", tag = "Admin", operation_id = "resolve_abuse_report",
    params(("id" = String, Path, description = "The report's `id`.")),
    request_body = ReportDecision,
    responses((status = 204, description = "It is closed."))
)]
async fn resolve(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Name(id): Name,
    Body(ReportDecision { resolution, reason }): Body<ReportDecision>,
) -> Reply<StatusCode> {
    service
        .abuse_reports
        .resolve(&caller.actor().admin()?, &id, resolution, reason.as_deref())
        .await?;
    Ok(StatusCode::NO_CONTENT)
}
