//! Moving links in and out as files.

mod job;
mod report;

use std::sync::Arc;

use axum::{
    body::Body,
    extract::State,
    http::{HeaderMap, header},
    response::{IntoResponse, Response},
};
use futures::{StreamExt, TryStreamExt};
use model::{
    ProblemCode,
    transfer::{DateOrder, ImportOptions, LinkFileFormat},
};
use serde::Deserialize;
use service::{Service, transfer::stopped_partway};
use utoipa::IntoParams;
use utoipa_axum::{router::OpenApiRouter, routes};

use self::report::{ImportReport, ReportForm};
use super::{
    download::attachment,
    extract::{Auth, Query},
    jobs::Accepted,
    links::LinkFilter,
};
use crate::http_core::{Rejection, Reply, Web};

pub fn routes() -> OpenApiRouter<Web> {
    OpenApiRouter::default().routes(routes!(import)).routes(routes!(export)).merge(job::routes())
}

/// A misspelt `dry_run` must not start a real import, so unknown names are refused.
#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
struct ImportQuery {
    /// Report what would happen, and write nothing.
    dry_run: Option<bool>,
    /// Needed when no date in the file shows whether the day or the month comes first.
    #[param(inline)]
    date_order: Option<DateOrder>,
    /// An IANA name or an offset such as `+02:00`, for times that have no zone. UTC if absent.
    time_zone: Option<String>,
    /// `comma`, `semicolon`, `tab`, `pipe`, `space`, or `none` to keep lines whole. Detected if absent.
    delimiter: Option<String>,
    /// A label such as `shift_jis`, where the encoding that is detected is wrong.
    encoding: Option<String>,
    /// The name of a workbook's sheet. The first that holds links, if absent.
    sheet: Option<String>,
    /// New links' codes work in any letter case. Without it, only as the file spells them.
    any_case: Option<bool>,
    /// Puts the values of `utm_source` and the other four columns on each destination.
    apply_utm: Option<bool>,
    /// A row that names one of your links changes it to what the file says. An empty cell clears
    /// its field, and a column that the file lacks changes nothing.
    update: Option<bool>,
    /// `json` is one report at the end, `events` a line of JSON for each step as it happens, and
    /// `refused` the refused rows as a CSV file that can be fixed and imported.
    #[param(inline)]
    report: Option<ReportForm>,
    /// Answer 202 once the file has been read, and import it as a job, whose report is kept.
    background: Option<bool>,
    /// The file's name, for the title of that job.
    name: Option<String>,
}

/// Import links from a file
///
/// The body is the file: CSV, TSV, JSON, JSON Lines, xlsx, a list of URLs or of redirects, or a
/// YOURLS SQL dump, of up to 256 MiB. Good rows are imported, your edits are kept unless you ask for `update`, and sending
/// the same file again makes no duplicates. Without `background`, the import stops if the
/// connection closes.
#[utoipa::path(
    post, path = "/import", tag = "Import and export", operation_id = "import_links",
    params(ImportQuery),
    request_body(
        description = "The file itself, not a multipart form. Its format is told from its content.",
        content((String = "text/plain", example = "url,code\nhttps://example.com/menu,menu\n"))
    ),
    responses((
        status = 200,
        description = "The file was read. Some of its rows may have been refused.",
        content((ImportReport = "application/json"), (String = "application/x-ndjson"), (String = "text/csv"))
    ), (status = 202, description = "With `background`: the import's job.", body = Accepted))
)]
async fn import(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Query(query): Query<ImportQuery>,
    headers: HeaderMap,
    body: Body,
) -> Reply<Response> {
    let options = ImportOptions {
        dry_run: query.dry_run.unwrap_or_default(),
        date_order: query.date_order,
        time_zone: query.time_zone,
        delimiter: query.delimiter,
        encoding: query.encoding,
        sheet: query.sheet,
        any_case: query.any_case.unwrap_or_default(),
        apply_utm: query.apply_utm.unwrap_or_default(),
        update: query.update.unwrap_or_default(),
    };
    // The form's own lines would be read as rows.
    if headers
        .get(header::CONTENT_TYPE)
        .is_some_and(|kind| kind.as_bytes().starts_with(b"multipart/"))
    {
        let detail =
            "Send the file itself as the body, as curl's --data-binary does, not in a form.";
        return Err(Rejection::new(ProblemCode::BadRequest, detail));
    }
    let length = headers.get(header::CONTENT_LENGTH);
    let length = length.and_then(|length| length.to_str().ok()?.parse().ok());
    let file =
        service.importer.spool_upload(&caller.editor()?, length, body.into_data_stream()).await?;
    if query.background.unwrap_or_default() {
        let job = service
            .importer
            .start_job(&caller.editor()?, file, query.name.as_deref(), options)
            .await?;
        return Ok(Accepted { job }.into_response());
    }
    let events = service.importer.import_file(&caller.editor()?, file, options).await?;
    query.report.unwrap_or_default().respond(events.map_err(stopped_partway).boxed()).await
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct LinkFileQuery {
    /// `csv`, the default, holds the plain fields. `json` holds every setting but passwords.
    #[param(inline)]
    format: Option<LinkFileFormat>,
}

/// Export your links
///
/// Importing the file into another instance gives the same links. Those with a password arrive
/// paused.
#[utoipa::path(
    get, path = "/export", tag = "Import and export", operation_id = "export_links",
    params(LinkFileQuery, LinkFilter),
    responses((
        status = 200,
        description = "The file, streamed",
        content((String = "text/csv"), (Vec<Object> = "application/json"))
    ))
)]
async fn export(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Query(query): Query<LinkFileQuery>,
    Query(filter): Query<LinkFilter>,
) -> Reply<Response> {
    let format = query.format.unwrap_or_default();
    let file = service.exporter.export(&caller, format, filter.into()).await?;
    Ok(attachment(&format!("yourl-links.{}", format.extension()), format.media_type(), file))
}
