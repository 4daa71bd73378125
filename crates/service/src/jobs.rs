//! Resumes the jobs that a crash has left.

use std::{sync::Arc, time::Duration};

use model::ProblemCode;
use store::{KeyRange, Row, Store, Table, boxed};
use tokio::time::sleep;
use use_case::use_case;

use crate::{
    Error, Result,
    checks::DestinationChecks,
    job_store::{JobStore, RUNNING, Task},
    lifecycle::{AccountRemoval, Target},
    links::{BulkJobs, Tags},
};

const RESUME_EVERY: Duration = Duration::from_secs(5);

pub struct JobRunner {
    pub(crate) store: Store,
    pub(crate) jobs: Arc<JobStore>,
    pub(crate) tags: Arc<Tags>,
    pub(crate) bulk_jobs: Arc<BulkJobs>,
    pub(crate) checks: Arc<DestinationChecks>,
    pub(crate) account_removal: Arc<AccountRemoval>,
}

impl JobRunner {
    /// Resumes jobs for ever, and may be dropped at any point.
    #[boxed]
    pub(crate) async fn keep_resuming(&self) {
        loop {
            if let Err(error) = self.resume_all().await {
                tracing::warn!(%error, "interrupted jobs are left for the next round");
            }
            sleep(RESUME_EVERY).await;
        }
    }

    /// Takes up each job whose lease has run out. One that cannot be does not hold up the others.
    #[use_case]
    pub async fn resume_all(&self) -> Result<()> {
        let mut outcome = Ok(());
        let mut pages = self.store.patient().pages(Table::Jobs, KeyRange::under(RUNNING), 500);
        while let Some(rows) = pages.next().await? {
            for row in rows {
                outcome = outcome.and(self.resume(row).await);
            }
        }
        outcome
    }

    async fn resume(&self, row: Row) -> Result<()> {
        let Some((job, task)) = self.jobs.take_over_if_abandoned(row).await? else { return Ok(()) };
        match task {
            Task::ReplaceTag(change) => drop(job.begin(self.tags.work(change))),
            Task::ChangeLinks(change) => drop(job.begin(self.bulk_jobs.work(*change))),
            Task::CheckLinks { owners, filter } => {
                drop(job.begin(self.checks.work(owners, *filter)))
            }
            Task::RemoveAccount { user } => {
                drop(job.begin(self.account_removal.work(Target::Account(user))))
            }
            Task::DeleteWorkspace { workspace } => {
                drop(job.begin(self.account_removal.work(Target::Workspace(workspace))))
            }
            // Its upload ended with the process that was reading it.
            Task::Import => {
                let detail = "The import was interrupted. Send the file again to finish it: no link is made twice.";
                job.begin_once(Box::pin(async move {
                    Err(Error::new(ProblemCode::Unavailable, detail))
                }));
            }
        }
        Ok(())
    }
}
