//! The three ways in which an import's events are told.

use std::time::{Duration, Instant};

use axum::{
    Json,
    body::Body,
    http::{HeaderName, header},
    response::{IntoResponse, Response},
};
use futures::{StreamExt, TryStreamExt};
use model::{
    Problem,
    transfer::{ImportEvent, ImportPreview, ImportSummary, ImportWarning, RefusedRow, UpdatedRow},
};
use serde::{Deserialize, Serialize};
use serde_json::json;
use service::transfer::ImportEvents;
use utoipa::ToSchema;

use crate::http_core::{Rejection, Reply};

/// Entries in each list of a JSON report, which is held in memory.
const LISTED_ROWS: usize = 1000;
/// Bytes of rows' text, after which a list takes no more.
const LISTED_BYTES: usize = 4 << 20;
/// A connection on which nothing moves is closed as idle, here and by proxies.
const LONGEST_SILENCE: Duration = Duration::from_secs(5);
/// Tells nginx to pass each piece on as it comes.
const UNBUFFERED: (HeaderName, &str) = (HeaderName::from_static("x-accel-buffering"), "no");

#[derive(Clone, Copy, Default, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ReportForm {
    #[default]
    Json,
    Events,
    Refused,
}

/// What became of a file. The figures count every row; each list holds its first 1,000.
#[derive(Serialize, ToSchema)]
pub struct ImportReport {
    #[serde(flatten)]
    summary: ImportSummary,
    file: ImportPreview,
    refused_rows: Vec<RefusedRow>,
    /// Rows that the file itself marks as deleted or banned.
    skipped_rows: Vec<RefusedRow>,
    warning_list: Vec<ImportWarning>,
    /// With `update`: what each row changes.
    updated_rows: Vec<UpdatedRow>,
}

impl ReportForm {
    pub async fn respond(self, events: ImportEvents) -> Reply<Response> {
        Ok(match self {
            Self::Json => Json(gather(events).await?).into_response(),
            Self::Events => as_lines(events),
            Self::Refused => as_refused_rows(events),
        })
    }
}

async fn gather(mut events: ImportEvents) -> Reply<ImportReport> {
    let Some(ImportEvent::Started(file)) = events.try_next().await? else {
        return Err(Rejection::internal());
    };
    let (mut refused, mut skipped, mut warnings) = (List::new(), List::new(), List::new());
    let mut updated = List::new();
    while let Some(event) = events.try_next().await? {
        match event {
            ImportEvent::Refused(row) => refused.add(row.csv.len(), row),
            ImportEvent::Skipped(row) => skipped.add(row.csv.len(), row),
            ImportEvent::Warning(warning) => warnings.add(warning.detail.len(), warning),
            ImportEvent::Updated(row) => updated
                .add(row.changes.iter().map(|it| it.before.len() + it.after.len()).sum(), row),
            ImportEvent::Started(_) | ImportEvent::Progress(_) => {}
            ImportEvent::Finished(summary) => {
                return Ok(ImportReport {
                    summary,
                    file,
                    refused_rows: refused.entries,
                    skipped_rows: skipped.entries,
                    warning_list: warnings.entries,
                    updated_rows: updated.entries,
                });
            }
        }
    }
    Err(Rejection::internal())
}

struct List<T> {
    entries: Vec<T>,
    bytes: usize,
}

impl<T> List<T> {
    fn new() -> Self {
        Self { entries: Vec::new(), bytes: 0 }
    }

    fn add(&mut self, bytes: usize, entry: T) {
        if self.entries.len() < LISTED_ROWS && self.bytes < LISTED_BYTES {
            self.bytes += bytes;
            self.entries.push(entry);
        }
    }
}

/// The status has been sent by the time anything fails, so a failure is the last line.
fn as_lines(events: ImportEvents) -> Response {
    let lines = events.map(|event| {
        let line = match event {
            Ok(event) => serde_json::to_string(&event),
            Err(error) => {
                serde_json::to_string(&json!({ "event": "failed", "cause": Problem::from(error) }))
            }
        };
        line.map(|line| line + "\n")
    });
    let headers = [(header::CONTENT_TYPE, "application/x-ndjson"), UNBUFFERED];
    (headers, Body::from_stream(lines)).into_response()
}

/// A failure breaks the response off, so that part of the file cannot pass for the whole.
fn as_refused_rows(events: ImportEvents) -> Response {
    let mut last_sent = Instant::now();
    let rows = events.map_err(Problem::from).try_filter_map(move |event| {
        let text = match event {
            ImportEvent::Started(preview) => Some(preview.refused_header),
            ImportEvent::Refused(row) => Some(row.csv),
            // An import passes over empty rows.
            _ => (last_sent.elapsed() > LONGEST_SILENCE).then(|| "\n".to_owned()),
        };
        if text.is_some() {
            last_sent = Instant::now();
        }
        std::future::ready(Ok(text))
    });
    let headers = [
        (header::CONTENT_TYPE, "text/csv; charset=utf-8"),
        (header::CONTENT_DISPOSITION, "attachment; filename=\"refused.csv\""),
        UNBUFFERED,
    ];
    (headers, Body::from_stream(rows)).into_response()
}
