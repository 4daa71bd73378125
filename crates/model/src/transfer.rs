//! Moving links in and out as files.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{LinkChange, Problem, count, number};

/// Bytes in an uploaded file.
pub const UPLOAD_BYTES: u64 = 256 << 20;
/// Bytes that a workbook unpacks to.
pub const WORKBOOK_BYTES: u64 = 256 << 20;
/// Files inside a workbook.
pub const WORKBOOK_PARTS: usize = 10_000;
pub const WORKBOOK_STYLES: usize = 20_000;
/// Sheets of a workbook that are searched for links, unless one is named.
pub const SHEETS_SEARCHED: usize = 20;
/// Bytes in one row of a table, or one JSON record.
pub const ROW_BYTES: usize = 2 << 20;
/// Bytes in one cell. A link's rules, as JSON, are one cell.
pub const CELL_BYTES: usize = 512 << 10;
pub const COLUMNS: usize = 256;
/// Rows with text in them that may stand above a table's header.
pub const ROWS_ABOVE_THE_HEADER: usize = 20;
/// Uploads and imports under way on one instance, and one user's share of them.
pub const IMPORTS_AT_ONCE: usize = 8;
pub const IMPORTS_OF_A_USER: usize = 3;
/// Rows that a preview shows.
pub const SAMPLE_ROWS: usize = 10;
/// What an import's job keeps of its rows' outcomes: bytes in all, and skipped rows, warnings and updates.
pub const KEPT_EVENT_BYTES: usize = 64 << 20;
pub const KEPT_NOTES: usize = 1000;
/// The title of an import's job is this, and then the file's name up to [`FILE_NAME_CHARS`].
pub const JOB_TITLE: &str = "Importing ";
pub const FILE_NAME_CHARS: usize = 255;

/// What is absent is worked out from the file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default)]
pub struct ImportOptions {
    /// Report what would happen, and write nothing.
    pub dry_run: bool,
    /// Needed when no date in the file shows whether the day or the month comes first.
    pub date_order: Option<DateOrder>,
    /// An IANA name or an offset such as `+02:00`, for times that have no zone. UTC if absent.
    pub time_zone: Option<String>,
    /// `comma`, `semicolon`, `tab`, `pipe` or `space`, or that character; `none` keeps lines whole.
    pub delimiter: Option<String>,
    /// A label such as `shift_jis`, where the encoding that is detected is wrong.
    pub encoding: Option<String>,
    /// The name of a workbook's sheet. The first that holds links, if absent.
    pub sheet: Option<String>,
    /// New links' codes work in any letter case, as an alias does.
    pub any_case: bool,
    /// Puts the values of `utm_source` and the other four columns on each destination.
    pub apply_utm: bool,
    /// A row that names one of your links changes it to what the file says.
    pub update: bool,
}

/// How to read a date such as 03/02/2026.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

/// One step of an import. `started` comes first and `finished` last; rows come in file order.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum ImportEvent {
    Started(ImportPreview),
    Progress(ImportProgress),
    /// A row that did not become a link, and could once it is fixed.
    Refused(RefusedRow),
    /// A row that the file itself marks as deleted or banned.
    Skipped(RefusedRow),
    Warning(ImportWarning),
    /// With `update`: what a row changes in the link that it names.
    Updated(UpdatedRow),
    Finished(ImportSummary),
}

/// What the file was recognised as.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ImportPreview {
    pub source: ImportSource,
    /// In words, such as `CSV with semicolons, Windows-1252`.
    pub form: String,
    pub columns: Vec<ImportColumn>,
    /// Null if no date needed one.
    pub date_order: Option<DateOrder>,
    /// Rows in the file, less the header and empty ones.
    pub rows: u64,
    /// The first rows that could be read.
    pub sample: Vec<SampleRow>,
    /// The start of the file of refused rows, line break included. Append each refused row's `csv`.
    pub refused_header: String,
}

/// Whose export a file looks like.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum ImportSource {
    Yourl,
    Bitly,
    Dub,
    Shlink,
    Yourls,
    Kutt,
    Table,
    List,
}

impl ImportSource {
    pub fn label(self) -> &'static str {
        match self {
            Self::Yourl => "YouRL export",
            Self::Bitly => "Bitly export",
            Self::Dub => "Dub export",
            Self::Shlink => "Shlink export",
            Self::Yourls => "YOURLS export",
            Self::Kutt => "Kutt export",
            Self::Table => "Table of links",
            Self::List => "List of URLs",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ImportColumn {
    /// As the file has it.
    pub header: String,
    /// What it is read as, such as `long_url`. Null if it is left out.
    pub field: Option<String>,
}

/// A row as it was read, before the checks on a create.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct SampleRow {
    pub line: u64,
    /// Each as `code`, or `code@domain`. Empty if one will be generated.
    pub codes: Vec<String>,
    #[cfg_attr(feature = "openapi", schema(examples("https://example.com/lunch")))]
    pub long_url: String,
    pub title: Option<String>,
    pub tags: Vec<String>,
    pub created_at: Option<Timestamp>,
    pub expires_at: Option<Timestamp>,
    pub is_active: bool,
    pub earlier_clicks: u64,
    /// In a dry run, why the row would be refused.
    pub refused: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ImportProgress {
    /// Rows decided so far.
    pub done: u64,
    pub rows: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct RefusedRow {
    /// Where the row begins in the file, from 1.
    pub line: u64,
    pub cause: Problem,
    /// Its line for the file of refused rows, line break included.
    pub csv: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct UpdatedRow {
    pub line: u64,
    pub changes: Vec<LinkChange>,
}

/// Something that was imported otherwise than its owner may expect.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ImportWarning {
    /// Null if it is about the whole file.
    pub line: Option<u64>,
    pub detail: String,
}

/// `created`, `present`, `skipped` and `refused` add up to `rows`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ImportSummary {
    /// Nothing was written: the figures say what would happen.
    pub dry_run: bool,
    pub rows: u64,
    pub created: u64,
    /// Links that the owner had already.
    pub present: u64,
    /// Those of `present` that the file changes: they gain its higher click count or further codes,
    /// or with `update` its values.
    #[serde(default)]
    pub updated: u64,
    pub skipped: u64,
    pub refused: u64,
    pub warnings: u64,
}

impl ImportSummary {
    pub fn in_words(&self) -> String {
        let mut words = count(self.created, "link") + " imported";
        if self.updated > 0 {
            words += &format!(", {} updated", number(self.updated));
        }
        if self.refused > 0 {
            words += &format!(", {} refused", count(self.refused, "row"));
        }
        words
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum LinkFileFormat {
    #[default]
    Csv,
    Json,
}

impl LinkFileFormat {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Csv => "csv",
            Self::Json => "json",
        }
    }

    pub fn media_type(self) -> &'static str {
        match self {
            Self::Csv => "text/csv; charset=utf-8",
            Self::Json => "application/json",
        }
    }
}
