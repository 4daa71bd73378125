//! The walk through a result. Each run reports the whole job, since a link that an earlier run has
//! changed carries the job's mark.

use std::{collections::HashMap, sync::Arc};

use model::{
    BulkAction, BulkFailure, ChangeReport, JobId, LinkId, Problem, Timestamp, count, limits, number,
};
use store::{KeyRange, Row, Table};
use tokio::task::coop::consume_budget;

use super::{BulkJobs, replace::Replacer};
use crate::{
    Result,
    job_store::{Operation, Progress, ResultChange},
    links::{
        Backlog,
        edit::{Editing, Outcome, changes},
        query::{Filter, history_key},
        validate::PatchContext,
    },
    policy::checked_url,
    stored_link::{Details, JobMark, Record},
};

const LINKS_AT_ONCE: usize = 4000;
/// A report is one row of the store, so its sample takes no more once it holds this much text.
const LISTED_BYTES: usize = 256 << 10;

struct Run<'a> {
    jobs: &'a BulkJobs,
    change: &'a ResultChange,
    replacer: Option<Replacer>,
    filter: Filter,
    backlog: Arc<Backlog>,
    report: ChangeReport,
}

impl BulkJobs {
    /// Outside a job it is a dry run.
    pub(super) async fn run(
        &self,
        change: &ResultChange,
        progress: &Progress,
    ) -> Result<ChangeReport> {
        let (id, filter) = (progress.job(), self.link_finder.filter(&change.filter).await?);
        let (filter, replacer) = match &change.operation {
            Operation::Edit(_) => (filter, None),
            Operation::Replace(replace) => (filter, Some(Replacer::new(replace)?)),
            Operation::Undo { .. } => (filter.anywhere(), None),
        };
        let (filter, report) =
            (filter.or_changed_by(id), ChangeReport { id, ..ChangeReport::default() });
        let backlog = Arc::new(Backlog::new(&self.link_updater.indexes));
        let mut run = Run { jobs: self, change, replacer, filter, backlog, report };
        if id.is_some() {
            progress.set_left(self.link_finder.count(&change.owners, &run.filter).await?).await?;
        }
        if let Operation::Edit(edit) = &change.operation
            && matches!(edit.action, BulkAction::Delete | BulkAction::Erase)
        {
            // What an earlier run has erased is no longer there to be counted.
            (run.report.matched, run.report.changed) = (progress.done(), progress.done());
        }

        for owner in &change.owners {
            let mut scan =
                self.link_finder.scan(KeyRange::under(owner), run.filter.clone(), LINKS_AT_ONCE);
            while let Some(rows) = scan.next().await? {
                // One half is worked on while the other waits for the disk.
                let (first, second) = rows.split_at(rows.len() / 2);
                let (first, second) = tokio::try_join!(run.take(first), run.take(second))?;
                for outcome in first.into_iter().chain(second).flatten() {
                    let was_done = run.is_done(&outcome.before);
                    add(&mut run.report, outcome, was_done);
                }
                progress.add(rows.len());
                run.backlog.clear_if_due().await;
            }
        }
        run.backlog.clear().await;
        progress.finish();
        if let Operation::Undo { links, .. } = change.operation {
            run.report.matched = links;
        }
        Ok(run.report)
    }
}

impl Run<'_> {
    async fn take(&self, rows: &[Row]) -> Result<Vec<Option<Outcome>>> {
        let (id, BulkJobs { policies, link_validator, link_updater, .. }) =
            (self.report.id, self.jobs);
        let mut listed = Vec::new();
        for row in rows {
            // The index spares most links that are not meant a read of their own row.
            listed.extend(
                Some(Record::read(row)?).filter(|it| self.is_done(it) || self.may_be_meant(it)),
            );
            consume_budget().await;
        }
        let earlier = self.versions_to_restore(&listed).await?;

        let policy = policies.current().await?;
        let against = link_validator.patch_context(&policy);
        let mut filter = self.filter.clone();
        let mut edit = |index: usize, link: &mut Record| {
            if self.is_done(link) {
                return Ok(true);
            }
            let has_left = link.version != listed[index].version && !filter.still_passes(link);
            if has_left || came_after(link, self.change.began_at) {
                return Ok(false);
            }
            match (&self.change.operation, &self.replacer) {
                (Operation::Edit(edit), _) => link.act(edit, &against).map(|()| true),
                (Operation::Undo { job, .. }, _) if is_as_left_by(link, *job) => earlier
                    .get(&link.link.id)
                    .map_or(Ok(false), |it| put_back(link, it, id, &against)),
                (_, Some(replacer)) => replacer.apply(link, &against),
                _ => Ok(false),
            }
        };
        let links: Vec<_> = listed.iter().map(|record| record.link.clone()).collect();
        let editing = Editing {
            author: &self.change.author,
            job: id,
            dry_run: id.is_none(),
            backlog: &self.backlog,
        };
        link_updater.change_many(&links, &editing, &mut edit).await
    }

    fn is_done(&self, link: &Record) -> bool {
        let is_ours = |mark: JobMark| [Some(mark.job), mark.undo].contains(&self.report.id);
        self.report.id.is_some() && link.job_mark.is_some_and(is_ours)
    }

    fn may_be_meant(&self, link: &Record) -> bool {
        match (&self.change.operation, &self.replacer) {
            (Operation::Undo { job, .. }, _) => is_as_left_by(link, *job),
            (_, Some(replacer)) => {
                link.details.iter().flat_map(Details::urls).any(|url| replacer.may_match(url))
            }
            _ => true,
        }
    }

    /// For an undo: each link as its job found it.
    async fn versions_to_restore(&self, links: &[Record]) -> Result<HashMap<LinkId, Record>> {
        let links =
            links.iter().filter(|_| matches!(self.change.operation, Operation::Undo { .. }));
        let keys =
            links.filter_map(|it| Some(history_key(it.link.id, it.job_mark?.earlier))).collect();
        let mut earlier = HashMap::new();
        for row in self.jobs.store.patient().get_many(Table::LinkHistory, keys).await?.values() {
            let record = Record::read(row)?;
            earlier.insert(record.link.id, record);
        }
        Ok(earlier)
    }
}

/// Whoever started the job has not seen such a link in the list, or in the trash.
fn came_after(link: &Record, start: Timestamp) -> bool {
    // A new link's time can be up to a second ahead, to keep links in order.
    let is_new = link.version == 1 && link.updated_at.duration_since(start).as_millis() > 1000;
    is_new || link.details.as_ref().is_some_and(|details| details.trashed_at > Some(start))
}

fn is_as_left_by(link: &Record, job: JobId) -> bool {
    link.job_mark.is_some_and(|mark| mark.job == job && mark.version == link.version)
}

/// A URL that comes back is checked as a new one: its host may have been blocked since.
fn put_back(
    link: &mut Record,
    found: &Record,
    undo: Option<JobId>,
    against: &PatchContext<'_>,
) -> Result<bool, Problem> {
    let Some(earlier) = &found.details else { return Ok(false) };
    for (index, url) in earlier.urls().enumerate() {
        if !link.details.iter().flat_map(Details::urls).any(|held| held == url) {
            checked_url(url, against.settings, against.policy)
                .map_err(|why| why.at(&earlier.field_of_url(index)))?;
        }
    }
    // Then the job before can be undone in its turn.
    if let Some(mark) = found.job_mark.filter(|mark| mark.version == found.version) {
        link.job_mark = Some(JobMark { version: link.version + 1, undo, ..mark });
    }
    // Back in the trash, it gets its whole time there again.
    link.details =
        Some(Details { trashed_at: earlier.trashed_at.map(|_| against.now), ..earlier.clone() });
    Ok(true)
}

fn add(report: &mut ChangeReport, Outcome { before, after }: Outcome, was_done: bool) {
    report.matched += 1;
    match after {
        Ok(after) if after == before => report.changed += u64::from(was_done),
        Ok(after) => {
            report.changed += 1;
            let room = limits::SAMPLE_CHANGES - report.sample.len();
            let bytes =
                || report.sample.iter().map(|it| it.before.len() + it.after.len()).sum::<usize>();
            if room > 0 && after.details.is_some() && bytes() < LISTED_BYTES {
                report.sample.extend(changes(&before, &after).into_iter().take(room));
            }
        }
        Err(error) => {
            report.refused += 1;
            if report.refused_links.len() < limits::REFUSALS_LISTED {
                report
                    .refused_links
                    .push(BulkFailure { short_code: before.shown_code().name(), error });
            }
        }
    }
}

pub fn in_words(operation: &Operation, report: &ChangeReport) -> String {
    let ChangeReport { matched, changed, refused, .. } = *report;
    let (links, others) = (count(changed, "link"), matched.saturating_sub(changed + refused));
    let done = match operation {
        Operation::Edit(_) if matched == refused => "No link was changed".into(),
        Operation::Edit(edit) => edit.action.outcome(changed, others),
        Operation::Replace(_) => format!("Changed {links}"),
        Operation::Undo { .. } if others == 0 => format!("Undid the change to {links}"),
        Operation::Undo { .. } => format!(
            "Undid the change to {links}, and left {} edited or erased since",
            number(others)
        ),
    };
    match refused {
        0 => done,
        _ => format!("{done}. {} could not be changed", count(refused, "link")),
    }
}
