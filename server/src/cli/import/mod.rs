//! `yourl import`.

mod refused;
mod running;
mod telling;

use std::{
    collections::HashSet,
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
    process::ExitCode,
    sync::Arc,
};

use anyhow::{Context, Result, anyhow, ensure};
use clap::{Args, ValueEnum};
use clicks::{GeoIp, Worker};
use futures::TryStreamExt;
use model::{
    Problem,
    transfer::{DateOrder, ImportEvent, ImportOptions, ImportSummary},
};
use service::{Error, Service, transfer::ImportEvents};

use self::{
    refused::RefusedFile,
    running::{Fetched, Kind, Peer},
    telling::Telling,
};
use super::{
    operator,
    options::{Backends, LinkRules},
};
use crate::wiring::{clock, random};

const STOPPED: &str = "the import stopped partway; run it again to finish it";

#[derive(Args)]
pub struct Import {
    /// CSV, TSV, JSON, JSON Lines, xlsx, a list of URLs or redirects, or a YOURLS SQL dump; - for standard input. With --from, the server's address
    file: PathBuf,

    /// Read a running server of this kind, in place of a file
    #[arg(long, value_name = "KIND", conflicts_with_all = ["delimiter", "encoding", "sheet"])]
    from: Option<Kind>,
    /// An API key of that server
    #[arg(long, env = "YOURL_FROM_KEY", value_name = "KEY")]
    #[arg(hide_env_values = true, allow_hyphen_values = true)]
    from_key: Option<String>,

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
        let (store, format) = backends.open_store().await?;
        let service = Service::new(store.clone(), settings, None, clock(), random());
        service.redis.connect().await;
        let caller =
            service.operator.enter_as(&operator(), &self.owner, self.workspace.as_deref()).await?;
        let caller = caller.editor()?;

        let Fetched { links: file, names, visits } = match self.from {
            Some(kind) => {
                let peer = Peer::new(kind, &self.file.to_string_lossy(), self.from_key.as_deref())?;
                running::fetch(kind, peer, &service.settings.spool_dir).await?
            }
            None => {
                let links = open(&self.file)
                    .with_context(|| format!("cannot read {}", self.file.display()))?;
                Fetched { links, names: Vec::new(), visits: None }
            }
        };
        let refused = match (&self.refused, self.from) {
            (Some(path), _) => RefusedFile::at(path, &file)?,
            (None, _) if self.dry_run => RefusedFile::none(),
            (None, Some(kind)) => RefusedFile::named_after(Path::new(&kind.label().to_lowercase())),
            (None, None) => RefusedFile::named_after(&self.file),
        };
        let telling = Telling::new(names);
        let events =
            service.importer.import_file(&caller, file, self.options()).await.map_err(name_flag)?;
        let outcome = follow(events, telling, refused).await;
        service.finish_writes().await;
        let (summary, refused_names) = outcome.context(STOPPED)?;

        if let Some(visits) = visits {
            let worker = Worker::new(&store, format, Arc::new(GeoIp::built_in()));
            let import = service.visit_importer.begin(&caller, worker, self.dry_run).await;
            let outcome =
                visits.bring_in(import.context(STOPPED)?, &refused_names, self.dry_run).await;
            service.finish_writes().await;
            outcome.context(STOPPED)?;
        }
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
            encoding: self.encoding.clone().or(self.from.map(|_| "utf-8".to_owned())),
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

/// With the short URLs of the refused rows, if those came from a server.
async fn follow(
    mut events: ImportEvents,
    mut telling: Telling,
    mut refused: RefusedFile,
) -> Result<(ImportSummary, HashSet<String>)> {
    let mut refused_names = HashSet::new();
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
                refused_names.extend(telling.name(row.line));
                telling.refused(&row, refused.path().is_some());
            }
            ImportEvent::Skipped(row) => telling.skipped(&row),
            ImportEvent::Updated(row) => telling.updated(&row),
            ImportEvent::Warning(warning) => telling.warn(&warning),
            ImportEvent::Finished(summary) => {
                telling.finished(&summary, refused.path());
                return Ok((summary, refused_names));
            }
        }
    }
}
