//! Imports that run as jobs.

use std::sync::Arc;

use axum::{extract::State, http::StatusCode, response::Response};
use serde::Deserialize;
use service::Service;
use utoipa::IntoParams;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::report::{ImportReport, ReportForm};
use crate::{
    api::{
        extract::{Auth, Name, Query},
        jobs::job_id,
    },
    http_core::{Reply, Web},
};

pub fn routes() -> OpenApiRouter<Web> {
    OpenApiRouter::default().routes(routes!(follow)).routes(routes!(stop))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct ReportQuery {
    /// As for an import. `events` suits one that is still running, since `json` waits for its end.
    #[param(inline)]
    report: Option<ReportForm>,
}

/// Read an import's report
///
/// For an import that was started with `background`. The report begins at its first row, and
/// follows it to its end. It fails as the import did, if that failed or was stopped.
#[utoipa::path(
    get, path = "/imports/{job}", tag = "Import and export", operation_id = "get_import",
    params(("job" = String, Path, example = "fe5d1c3a9b070a1b2c3d4e5f", description = "The id of its job."), ReportQuery),
    responses((
        status = 200,
        description = "What became of the rows.",
        content((ImportReport = "application/json"), (String = "application/x-ndjson"), (String = "text/csv"))
    ))
)]
async fn follow(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Name(job): Name,
    Query(query): Query<ReportQuery>,
) -> Reply<Response> {
    let events = service.importer.follow_job(&caller, job_id(&job)?).await?;
    query.report.unwrap_or_default().respond(events).await
}

/// Stop an import
///
/// It ends within a few seconds, and the links that it has made stay.
#[utoipa::path(
    post, path = "/imports/{job}/stop", tag = "Import and export", operation_id = "stop_import",
    params(("job" = String, Path, example = "fe5d1c3a9b070a1b2c3d4e5f", description = "The id of its job.")),
    responses((status = 204, description = "It will stop, or has ended already."))
)]
async fn stop(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Name(job): Name,
) -> Reply<StatusCode> {
    let id = job_id(&job)?;
    service.jobs.stop(&caller.editor()?, id).await?;
    Ok(StatusCode::NO_CONTENT)
}
