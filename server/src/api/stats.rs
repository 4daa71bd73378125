//! Reports and their exports, of one link or of the whole account.

use std::sync::Arc;

use axum::{
    Json,
    extract::{FromRequestParts, State},
    http::{HeaderValue, Uri, request::Parts},
    response::Response,
};
use model::{Problem, Stats, StatsQuery};
use service::{Export, ExportFormat, Service};
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{
    download::attachment,
    extract::{Auth, LinkName, OnDomain},
};
use crate::http_core::{Rejection, Reply, Web, parameter, parameters};

pub fn routes() -> OpenApiRouter<Web> {
    OpenApiRouter::default()
        .routes(routes!(link_report))
        .routes(routes!(export_link_report))
        .routes(routes!(export_link_clicks))
        .routes(routes!(report))
        .routes(routes!(export_report))
        .routes(routes!(export_clicks))
}

/// Report on a link
///
/// Filters combine. An unknown parameter is refused, so a misspelt filter cannot pass unnoticed.
#[utoipa::path(
    get, path = "/links/{code}/stats", tag = "Statistics", operation_id = "get_link_stats",
    params(LinkName, ReportQuery),
    responses((status = 200, description = "The report.", body = Stats))
)]
async fn link_report(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    LinkName(name): LinkName,
    ReportQuery(query): ReportQuery,
) -> Reply<Json<Stats>> {
    Ok(Json(service.stats.report(&caller, Some(&name), &query).await?))
}

/// Report on all your links
///
/// Filters combine. An unknown parameter is refused, so a misspelt filter cannot pass unnoticed.
#[utoipa::path(
    get, path = "/stats", tag = "Statistics", operation_id = "get_stats",
    params(ReportQuery),
    responses((status = 200, description = "The report.", body = Stats))
)]
async fn report(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    on: OnDomain,
    ReportQuery(query): ReportQuery,
) -> Reply<Json<Stats>> {
    on.refuse()?;
    Ok(Json(service.stats.report(&caller, None, &query).await?))
}

/// Export a link's report
///
/// A row for each total, each point of the series and each value of each breakdown.
#[utoipa::path(
    get, path = "/links/{code}/stats/export", tag = "Statistics",
    operation_id = "export_link_stats",
    params(LinkName, ExportQuery),
    responses((status = 200, description = "The file.", content(("text/csv"), ("application/jsonl"))))
)]
async fn export_link_report(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    LinkName(name): LinkName,
    ExportQuery(query, format): ExportQuery,
) -> Reply<Response> {
    let export = service.stats.export_report(&caller, Some(&name), &query, format).await?;
    Ok(download("report", format, export))
}

/// Export your account's report
///
/// A row for each total, each point of the series and each value of each breakdown.
#[utoipa::path(
    get, path = "/stats/export", tag = "Statistics", operation_id = "export_stats",
    params(ExportQuery),
    responses((status = 200, description = "The file.", content(("text/csv"), ("application/jsonl"))))
)]
async fn export_report(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    on: OnDomain,
    ExportQuery(query, format): ExportQuery,
) -> Reply<Response> {
    on.refuse()?;
    Ok(download(
        "report",
        format,
        service.stats.export_report(&caller, None, &query, format).await?,
    ))
}

/// Export a link's clicks
///
/// A row for each click, in a range of any length. A `Yourl-Notice` header says if the range
/// reaches past those kept.
#[utoipa::path(
    get, path = "/links/{code}/clicks", tag = "Statistics", operation_id = "export_link_clicks",
    params(LinkName, ExportQuery),
    responses((status = 200, description = "The file.", content(("text/csv"), ("application/jsonl"))))
)]
async fn export_link_clicks(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    LinkName(name): LinkName,
    ExportQuery(query, format): ExportQuery,
) -> Reply<Response> {
    let export = service.stats.export_clicks(&caller, Some(&name), &query, format).await?;
    Ok(download("clicks", format, export))
}

/// Export all your clicks
///
/// A row for each click, in a range of any length. A `Yourl-Notice` header says if the range
/// reaches past those kept.
#[utoipa::path(
    get, path = "/clicks", tag = "Statistics", operation_id = "export_clicks",
    params(ExportQuery),
    responses((status = 200, description = "The file.", content(("text/csv"), ("application/jsonl"))))
)]
async fn export_clicks(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    on: OnDomain,
    ExportQuery(query, format): ExportQuery,
) -> Reply<Response> {
    on.refuse()?;
    Ok(download(
        "clicks",
        format,
        service.stats.export_clicks(&caller, None, &query, format).await?,
    ))
}

pub struct ReportQuery(StatsQuery);

impl FromRequestParts<Web> for ReportQuery {
    type Rejection = Rejection;

    async fn from_request_parts(parts: &mut Parts, _: &Web) -> Reply<Self> {
        Ok(Self(query(&parts.uri, &["domain"])?))
    }
}

pub struct ExportQuery(StatsQuery, ExportFormat);

impl FromRequestParts<Web> for ExportQuery {
    type Rejection = Rejection;

    async fn from_request_parts(parts: &mut Parts, _: &Web) -> Reply<Self> {
        let format = match parameter(&parts.uri, "format").as_deref() {
            None | Some("csv") => ExportFormat::Csv,
            Some("jsonl") => ExportFormat::JsonLines,
            Some(_) => return Err(Problem::invalid("format", "`format` is csv or jsonl.").into()),
        };
        Ok(Self(query(&parts.uri, &["domain", "format"])?, format))
    }
}

fn query(uri: &Uri, others: &[&str]) -> Result<StatsQuery, Problem> {
    let mut query = StatsQuery::default();
    let mut ours = parameters(uri).filter(|(name, _)| !others.contains(&name.as_ref()));
    ours.try_for_each(|(name, value)| query.set(&name, &value))?;
    Ok(query)
}

fn download(name: &str, format: ExportFormat, export: Export) -> Response {
    let (media_type, extension) = match format {
        ExportFormat::Csv => ("text/csv; charset=utf-8", "csv"),
        ExportFormat::JsonLines => ("application/jsonl", "jsonl"),
    };
    let mut response = attachment(&format!("yourl-{name}.{extension}"), media_type, export.content);
    if let Some(notice) = export.notice.and_then(|notice| HeaderValue::try_from(notice).ok()) {
        response.headers_mut().insert("yourl-notice", notice);
    }
    response
}
