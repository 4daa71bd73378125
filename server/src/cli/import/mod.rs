//! `yourl import`.

mod refused;
mod telling;

use std::{
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, Result, anyhow, ensure};
use clap::{Args, ValueEnum};
use futures::TryStreamExt;
use model::{
    Problem,
    transfer::{DateOrder, ImportEvent, ImportOptions, ImportSummary},
};
use service::{Error, Service, transfer::ImportEvents};

use self::{refused::RefusedFile, telling::Telling};
use super::{
    operator,
    options::{Backends, LinkRules},
};
use crate::wiring::{clock, random};

#[derive(Args)]
pub struct Import {
    /// CSV, TSV, JSON, JSON Lines, xlsx, a list of URLs or redirects, or a YOURLS SQL dump; - for standard input
    file: PathBuf,

    /// The member who makes the links
    #[arg(long, value_name = "EMAIL")]
    owner: String,
    /// Where they go [default: the user's first workspace]
    #[arg(long, value_name = "SLUG")]
    workspace: Option<String>,

    /// Report what would happen, and import nothing
    #[arg(long)]
    dry_run: bool,

    /// Where refused rows are saved [default: NAME.refused.csv in this folder; none in a dry run]
    #[arg(long, value_name = "FILE")]
    refused: Option<PathBuf>,

    /// How to read 03/02/2026, when no date in the file settles it
    #[arg(long, value_name = "ORDER")]
    date_order: Option<Order>,

    /// An IANA name or an offset, for times that have no zone [default: UTC]
    #[arg(long, value_name = "ZONE", allow_hyphen_values = true)]
    time_zone: Option<String>,

    /// comma, semicolon, tab, pipe, space or none [default: detected]
    #[arg(long, value_name = "NAME")]
    delimiter: Option<String>,

    /// A label such as shift_jis [default: detected]
    #[arg(long, value_name = "LABEL")]
    encoding: Option<String>,

    /// A workbook's sheet [default: the first that holds links]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,

    /// Make new links' codes work in any letter case [default: only as the file spells them]
    #[arg(long)]
    any_case: bool,

    /// Put the values of utm_source and the other four columns on each destination
    #[arg(long)]
    apply_utm: bool,
    /// Change the links that the file names to what it says
    #[arg(long)]
    update: bool,

    #[command(flatten)]
    rules: LinkRules,
}

#[derive(Clone, Copy, ValueEnum)]
enum Order {
    #[value(alias = "day_first")]
    DayFirst,
    #[value(alias = "month_first")]
    MonthFirst,
}

impl Import {
    pub async fn run(self, backends: &Backends) -> Result<ExitCode> {
        backends.require_existing_store().await?;
        let mut settings = backends.default_settings()?;
        self.rules.apply(&mut settings);
        let service =
            Service::new(backends.open_store().await?.0, settings, None, clock(), random());
        service.redis.connect().await;
        let caller =
            service.operator.enter_as(&operator(), &self.owner, self.workspace.as_deref()).await?;

        let file =
            open(&self.file).with_context(|| format!("cannot read {}", self.file.display()))?;
        let refused = match &self.refused {
            Some(path) => RefusedFile::at(path, &file)?,
            None if self.dry_run => RefusedFile::none(),
            None => RefusedFile::named_after(&self.file),
        };
        let telling = Telling::new();
        let events = service
            .importer
            .import_file(&caller.editor()?, file, self.options())
            .await
            .map_err(name_flag)?;
        let summary = follow(events, telling, refused).await;
        service.finish_writes().await;
        let summary = summary.context("the import stopped partway; run it again to finish it")?;
        Ok(if summary.refused == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    fn options(&self) -> ImportOptions {
        ImportOptions {
            dry_run: self.dry_run,
            date_order: self.date_order.map(|order| match order {
                Order::DayFirst => DateOrder::DayFirst,
                Order::MonthFirst => DateOrder::MonthFirst,
            }),
            time_zone: self.time_zone.clone(),
            delimiter: self.delimiter.clone(),
            encoding: self.encoding.clone(),
            sheet: self.sheet.clone(),
            any_case: self.any_case,
            apply_utm: self.apply_utm,
            update: self.update,
        }
    }
}

/// A file is read twice, so what can be read only once is copied first.
fn open(path: &Path) -> Result<File> {
    let mut once: Box<dyn Read> = if path == Path::new("-") {
        Box::new(io::stdin())
    } else {
        let file = File::open(path)?;
        let kind = file.metadata()?.file_type();
        ensure!(!kind.is_dir(), "it is a folder");
        if kind.is_file() {
            return Ok(file);
        }
        Box::new(file)
    };
    let mut copy = tempfile::tempfile().context("cannot make a temporary file; set TMPDIR")?;
    io::copy(&mut once, &mut copy)?;
    Ok(copy)
}

fn name_flag(error: Error) -> anyhow::Error {
    let Error::Refused(Problem { detail, field, .. }) = error else { return error.into() };
    let detail = telling::printable(&detail);
    match field.as_deref() {
        None | Some("file") => anyhow!(detail),
        Some("date_order") => anyhow!("{detail} Add --date-order day-first or month-first."),
        Some(option) => anyhow!("--{}: {detail}", option.replace('_', "-")),
    }
}

async fn follow(
    mut events: ImportEvents,
    mut telling: Telling,
    mut refused: RefusedFile,
) -> Result<ImportSummary> {
    loop {
        match events.try_next().await?.context("the file's rows ended early")? {
            ImportEvent::Started(preview) => {
                telling.started(&preview);
                refused.begin_with(preview.refused_header);
            }
            ImportEvent::Progress(progress) => telling.advance(progress.done),
            ImportEvent::Refused(row) => {
                if let Err(error) = refused.add(&row.csv) {
                    telling.complain(&error);
                }
                telling.refused(&row, refused.path().is_some());
            }
            ImportEvent::Skipped(row) => telling.skipped(&row),
            ImportEvent::Updated(row) => telling.updated(&row),
            ImportEvent::Warning(warning) => telling.warn(&warning),
            ImportEvent::Finished(summary) => {
                telling.finished(&summary, refused.path());
                return Ok(summary);
            }
        }
    }
}
