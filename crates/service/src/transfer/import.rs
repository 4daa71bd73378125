//! Imports a file. A thread reads a batch or two ahead, and batches are stored one after
//! another, so that of two rows with one code the earlier always wins.

use std::{collections::HashSet, fs::File, sync::Arc};

use futures::{
    StreamExt, TryStreamExt,
    stream::{self, BoxStream},
};
use link_files::{ImportFile, Options, ParsedCode, ParsedRow, Record, RowReader, quoted};
use model::{
    LinkChange, Problem,
    transfer::{
        ImportEvent, ImportOptions, ImportProgress, ImportSummary, ImportWarning, UpdatedRow,
    },
};
use tokio::{
    sync::mpsc,
    task::{JoinHandle, spawn_blocking},
};
use use_case::use_case;

use super::{
    dry_run::DryRun,
    parsed::{ALIAS_RULES, served_domains},
    permits::{ImportPermits, Permit},
    rows::{Row, Rows},
};
use crate::{
    Error, Result,
    context::Context,
    job_store::JobStore,
    limits::MemoryBudgets,
    links::{Backlog, ImportOutcome, ImportPass, Indexes, LinkImporter, Quotas},
    policy::Policies,
    roles::Editor,
    settings::Settings,
    workspaces::Workspaces,
};

/// Domains that are not served here, and get a warning each.
const DOMAINS_NAMED: usize = 20;
const REPLACED: &str = "An earlier import gave this code to a row of another domain. That link \
                        takes this row's destination and settings, and its history keeps the old.";

/// An error ends it. Dropping it stops the import.
pub type ImportEvents = BoxStream<'static, Result<ImportEvent>>;

#[derive(Clone)]
pub struct Importer {
    pub(crate) context: Context,
    pub(crate) settings: Arc<Settings>,
    pub(crate) memory: Arc<MemoryBudgets>,
    pub(crate) jobs: Arc<JobStore>,
    pub(crate) policies: Arc<Policies>,
    pub(crate) workspaces: Arc<Workspaces>,
    pub(crate) quotas: Arc<Quotas>,
    pub(crate) indexes: Arc<Indexes>,
    pub(crate) link_importer: Arc<LinkImporter>,
    pub(crate) permits: ImportPermits,
}

impl Importer {
    /// Reads the whole file before it returns, so an error here means that nothing was
    /// written. The file must be seekable.
    #[use_case]
    pub async fn import_file(
        &self,
        caller: &Editor,
        file: File,
        options: ImportOptions,
    ) -> Result<ImportEvents> {
        let ImportOptions { dry_run, any_case, update, .. } = options;
        let options = Options::parse(&options)?;
        let (file, permit) = self.admit(caller, file).await?;
        let default = self.settings.base_url.host_str().unwrap_or_default().to_owned();
        let domains = served_domains(default, self.policies.current().await?);
        let settings = self.settings.clone();
        // The permit goes with each thread, which runs on if the caller hangs up.
        let open = move || -> Result<_> {
            let mut links = ImportFile::open(file, options, domains, ALIAS_RULES)?;
            let (preview, reader) = (links.preview()?, links.reader.clone());
            let rows = Rows::new(links, &preview, any_case, &settings)?;
            Ok((preview, reader, rows, Arc::new(permit)))
        };
        let (preview, reader, rows, permit) =
            spawn_blocking(open).await.map_err(Error::internal)??;

        let trial = match dry_run {
            false => None,
            true => {
                let quota = self.quotas.get(caller.member()).await?;
                Some(DryRun::new(&self.settings.spool_dir, preview.rows, quota)?)
            }
        };
        let (sender, batches) = mpsc::channel(1);
        let mut run = Run {
            importer: self.clone(),
            caller: caller.clone(),
            reader: reader.clone(),
            batches,
            _permit: permit.clone(),
            thread: spawn_blocking(move || {
                let _permit = permit;
                rows.read(|batch| sender.blocking_send(batch).is_ok())
            }),
            dry_run: trial,
            pass: Arc::new(ImportPass {
                dry_run,
                backlog: Arc::new(Backlog::new(&self.indexes)),
                settled: update.then(Default::default),
            }),
            summary: ImportSummary { dry_run, rows: preview.rows, ..ImportSummary::default() },
            named_domains: HashSet::new(),
            links_read: 0,
            events: vec![ImportEvent::Started(preview)],
        };
        for warning in reader.warnings() {
            run.warn(None, warning.clone());
        }
        // A dry run's sample waits for the first batch, which shows which of its rows are refused.
        let start = if dry_run { Vec::new() } else { std::mem::take(&mut run.events) };
        let steps = stream::iter([Ok(start)]).chain(stream::try_unfold(Some(run), Run::step));
        Ok(steps.map_ok(|events| stream::iter(events).map(Ok::<_, Error>)).try_flatten().boxed())
    }
}

type RowOutcome = (Result<ImportOutcome>, Vec<LinkChange>);

struct Run {
    importer: Importer,
    caller: Editor,
    reader: Arc<RowReader>,
    batches: mpsc::Receiver<Vec<Row>>,
    thread: JoinHandle<Result<()>>,
    dry_run: Option<DryRun>,
    pass: Arc<ImportPass>,
    summary: ImportSummary,
    named_domains: HashSet<String>,
    /// The first of them are the sample.
    links_read: usize,
    /// Those not yet handed out.
    events: Vec<ImportEvent>,
    _permit: Arc<Permit>,
}

impl Run {
    async fn step(run: Option<Self>) -> Result<Option<(Vec<ImportEvent>, Option<Self>)>> {
        let Some(mut run) = run else { return Ok(None) };
        let Some(mut batch) = run.batches.recv().await else {
            run.pass.backlog.clear().await;
            (&mut run.thread).await.map_err(Error::internal)??;
            run.events.push(ImportEvent::Finished(run.summary));
            return Ok(Some((std::mem::take(&mut run.events), None)));
        };
        let mut outcomes = run.store(&mut batch).await?.into_iter();
        for row in batch {
            run.report(row, &mut outcomes)?;
        }
        let ImportSummary { rows, created, present, skipped, refused, .. } = run.summary;
        let done = created + present + skipped + refused;
        run.events.push(ImportEvent::Progress(ImportProgress { done, rows }));
        Ok(Some((std::mem::take(&mut run.events), Some(run))))
    }

    /// Takes the links out of the batch, and gives an outcome for each.
    async fn store(&mut self, batch: &mut [Row]) -> Result<Vec<RowOutcome>> {
        let (mut links, mut claims) = (Vec::new(), Vec::new());
        for Row { parsed_row, link, origin, .. } in batch {
            if let (ParsedRow::Link(_, details), Some(link)) = (parsed_row, link.take()) {
                if let Some(dry_run) = &self.dry_run {
                    claims.push(dry_run.claims(&link, &details.codes, &self.importer.settings));
                }
                links.push((link, std::mem::take(origin)));
            }
        }
        if links.is_empty() {
            return Ok(Vec::new());
        }
        // Again for each batch, so that a removal or a demotion stops a long import.
        let (importer, actor) = (self.importer.clone(), self.caller.member().actor().clone());
        let caller =
            importer.workspaces.enter(actor, self.caller.workspace().id).await?.editor()?;
        let pass = self.pass.clone();
        let import = async move { importer.link_importer.import(&caller, links, &pass).await };
        let mut outcomes = self.importer.context.to_the_end(import).await?;

        let Some(mut dry_run) = self.dry_run.take() else { return Ok(outcomes) };
        let decide = move || -> Result<_> {
            for ((outcome, _), claims) in outcomes.iter_mut().zip(&claims) {
                if let Ok(alone @ (ImportOutcome::Created | ImportOutcome::Updated)) = *outcome {
                    *outcome = dry_run.decide(claims, alone)?;
                }
            }
            Ok((outcomes, dry_run))
        };
        let (outcomes, dry_run) = spawn_blocking(decide).await.map_err(Error::internal)??;
        self.dry_run = Some(dry_run);
        Ok(outcomes)
    }

    fn report(
        &mut self,
        Row { record, parsed_row, mut warnings, .. }: Row,
        outcomes: &mut impl Iterator<Item = RowOutcome>,
    ) -> Result<()> {
        let details = match parsed_row {
            ParsedRow::Link(_, details) => details,
            ParsedRow::Refused(cause) => {
                self.refuse(record, cause);
                return Ok(());
            }
            ParsedRow::Skipped(cause) => {
                self.summary.skipped += 1;
                self.events.push(ImportEvent::Skipped(self.reader.refused_row(record, cause)));
                return Ok(());
            }
        };
        let (outcome, changes) =
            outcomes.next().ok_or_else(|| Error::internal("an imported row has no outcome"))?;
        let outcome = match outcome {
            Ok(outcome) => Ok(outcome),
            Err(Error::Refused(cause)) => Err(cause),
            Err(failure) => return Err(failure),
        };
        self.mark_sample(&details.codes, outcome.as_ref().err());
        self.name_domains(details.foreign_domains);
        let outcome = match outcome {
            Ok(outcome) => outcome,
            Err(cause) => {
                self.refuse(record, cause);
                return Ok(());
            }
        };
        self.summary.created += u64::from(outcome == ImportOutcome::Created);
        self.summary.present += u64::from(outcome != ImportOutcome::Created);
        self.summary.updated +=
            u64::from(matches!(outcome, ImportOutcome::Updated | ImportOutcome::Replaced));
        if !changes.is_empty() {
            self.events.push(ImportEvent::Updated(UpdatedRow { line: record.line, changes }));
        }
        if outcome == ImportOutcome::Replaced {
            warnings.push(REPLACED.into());
        }
        if matches!(outcome, ImportOutcome::Created | ImportOutcome::Replaced) {
            warnings.extend(details.warnings.iter().map(ToString::to_string));
        }
        for warning in warnings {
            let subject = details.codes.first().map(|code| format!("{}: ", code.name()));
            self.warn(Some(record.line), subject.unwrap_or_default() + &warning);
        }
        Ok(())
    }

    fn refuse(&mut self, record: Record, cause: Problem) {
        self.summary.refused += 1;
        self.events.push(ImportEvent::Refused(self.reader.refused_row(record, cause)));
    }

    /// By its position, since the rows of JSON may all be on one line.
    fn mark_sample(&mut self, codes: &[ParsedCode], refusal: Option<&Problem>) {
        if let Some(ImportEvent::Started(preview)) = self.events.first_mut()
            && let Some(row) = preview.sample.get_mut(self.links_read)
        {
            match refusal {
                Some(cause) => row.refused = Some(cause.detail.clone()),
                None => row.codes = codes.iter().map(ParsedCode::name).collect(),
            }
        }
        self.links_read += 1;
    }

    fn name_domains(&mut self, unserved: Vec<String>) {
        for domain in unserved {
            if self.named_domains.len() < DOMAINS_NAMED && !self.named_domains.contains(&domain) {
                let detail = format!(
                    "This server does not serve {}, so its links go to the default domain. If it \
                     is yours, add the domain (an admin can) and import the file then.",
                    quoted(&domain)
                );
                self.warn(None, detail);
                self.named_domains.insert(domain);
            }
        }
    }

    fn warn(&mut self, line: Option<u64>, detail: String) {
        self.summary.warnings += 1;
        self.events.push(ImportEvent::Warning(ImportWarning { line, detail }));
    }
}
