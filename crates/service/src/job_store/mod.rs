//! Long work: stored, resumed after a crash, and seen in its workspace with progress and an outcome.
//!
//! A job's work must be safe to repeat, and to do twice at once. It is resumed by running it again
//! from its start, and a lease only makes it rare that two processes do so together.

mod progress;
mod rows;
mod running;
mod task;

use std::time::Duration;

use bytes::Bytes;
use model::{Job, JobId, JobState, ProblemCode, Timestamp, WorkspaceId, limits};
use store::{Decision, Fields, KeyRange, Row, Store, Table, Write, boxed};
use use_case::use_case;

use self::rows::{FINISHED, JobKey, OUTPUT};
pub use self::running::StartedJob;
pub(crate) use self::{
    progress::Progress,
    rows::{RUNNING, job_id},
    running::{RunningJob, Work},
    task::{Operation, ResultChange, TagChange, Task},
};
use crate::{
    Error, Result,
    context::Context,
    roles::{Editor, Member, OPERATOR},
};

/// How long a page waits for a job before it shows its progress instead.
pub const PAGE_WAIT: Duration = Duration::from_secs(5);
/// What jobs about the whole server, such as an account's removal, are filed under. Every admin
/// sees them.
pub const SERVER_JOBS: WorkspaceId = WorkspaceId(OPERATOR.0);
const KEPT_SECONDS: i64 = 7 * 86_400;

#[derive(Clone)]
pub struct JobStore {
    pub(crate) store: Store,
    pub(crate) context: Context,
}

impl JobStore {
    /// Those that are running, and those that have ended and not been dismissed. Newest first.
    #[use_case]
    pub async fn list(&self, caller: &Member) -> Result<Vec<Job>> {
        self.list_with(caller, false).await
    }

    #[boxed]
    pub(crate) async fn list_with(&self, caller: &Member, dismissed: bool) -> Result<Vec<Job>> {
        let mut jobs = Vec::<Job>::new();
        for workspace in seen_by(caller) {
            // In this order, a job that ends meanwhile is read twice, and not missed.
            for group in [RUNNING, FINISHED] {
                let range = KeyRange::under(format!("{group}#{workspace}"));
                for row in self.store.scan(Table::Jobs, range, limits::JOBS_OF_A_WORKSPACE).await? {
                    let Some(job) = rows::job(&row)? else { continue };
                    jobs.retain(|earlier| earlier.id != job.id);
                    jobs.extend((dismissed || row.bytes("is_dismissed").is_empty()).then_some(job));
                }
            }
        }
        jobs.sort_by_key(|job| job.id);
        Ok(jobs)
    }

    #[use_case]
    pub async fn get(&self, caller: &Member, id: JobId) -> Result<Job> {
        Ok(self.find(caller, id).await?.1)
    }

    /// A part of what its work has saved.
    #[boxed]
    pub(crate) async fn output(
        &self,
        caller: &Member,
        id: JobId,
        part: u32,
    ) -> Result<Option<Bytes>> {
        let (key, _) = self.find(caller, id).await?;
        let row = self.store.get(Table::Jobs, &key.output(part)).await?;
        Ok(row.and_then(|row| Some(row.cell("data")?.value.clone())))
    }

    /// Takes a job that has ended out of [`Self::list`].
    #[use_case]
    pub async fn dismiss(&self, caller: &Editor, id: JobId) -> Result<()> {
        let (key, job) = self.find(caller.member(), id).await?;
        if job.state == JobState::Running {
            return Err(Error::new(ProblemCode::EditConflict, "That job is still running."));
        }
        self.mark_dismissed(key).await
    }

    /// Asks a job to stop, in whichever process it runs. One that would leave its work half done
    /// cannot be stopped.
    #[use_case]
    pub async fn stop(&self, caller: &Editor, id: JobId) -> Result<()> {
        let key = self.find(caller.member(), id).await?.0.within(RUNNING);
        let stop = |row: Option<&Row>| {
            Ok(match row.map(rows::task).transpose()? {
                None => Decision::Leave(true),
                Some(task) if task.is_resumable() => Decision::Leave(false),
                Some(_) => Decision::Write(Fields::new().text("is_stopped", true), true),
            })
        };
        match self.store.update(Table::Jobs, &key, self.context.nonce(), stop).await? {
            true => Ok(()),
            false => Err(Error::new(ProblemCode::EditConflict, "That job cannot be stopped.")),
        }
    }

    /// Stops a workspace's jobs, and erases them.
    #[boxed]
    pub(crate) async fn delete_all_of(&self, workspace: WorkspaceId) -> Result<()> {
        for group in [RUNNING, FINISHED, OUTPUT] {
            self.store
                .delete_range(Table::Jobs, KeyRange::under(format!("{group}#{workspace}")))
                .await?;
        }
        Ok(())
    }

    #[boxed]
    pub(crate) async fn delete_old(&self) -> Result<()> {
        let mut pages = self.store.patient().pages(Table::Jobs, KeyRange::under(FINISHED), 500);
        while let Some(rows) = pages.next().await? {
            for row in rows {
                let ended = row.optional("finished_at")?.unwrap_or(Timestamp::UNIX_EPOCH);
                if self.context.now().duration_since(ended).as_secs() >= KEPT_SECONDS {
                    self.delete(&row).await?;
                }
            }
        }
        Ok(())
    }

    /// Keeps the newest of those that have ended.
    async fn delete_surplus(&self, workspace: WorkspaceId) -> Result<()> {
        let range = KeyRange::under(format!("{FINISHED}#{workspace}"));
        let rows = self.store.scan(Table::Jobs, range, usize::MAX).await?;
        for row in rows.iter().skip(limits::JOBS_OF_A_WORKSPACE) {
            self.delete(row).await?;
        }
        Ok(())
    }

    async fn delete(&self, finished: &Row) -> Result<()> {
        let output = KeyRange::under(JobKey::of(finished)?.within(OUTPUT));
        self.store.delete_range(Table::Jobs, output).await?;
        Ok(self.store.write(Write::delete(Table::Jobs, &finished.key)).await?)
    }

    /// What a workspace's running jobs do, by their ids.
    #[boxed]
    pub(crate) async fn running_tasks(&self, workspace: WorkspaceId) -> Result<Vec<(JobId, Task)>> {
        let range = KeyRange::under(format!("{RUNNING}#{workspace}"));
        let rows = self.store.scan(Table::Jobs, range, usize::MAX).await?;
        let read = |row: &Row| Ok((JobKey::of(row)?.id, rows::task(row)?));
        rows.iter().map(read).collect()
    }

    async fn mark_dismissed(&self, key: JobKey) -> Result<()> {
        let dismissed = Fields::new().text("is_dismissed", true);
        Ok(self.store.write(dismissed.put(Table::Jobs, key.within(FINISHED), 1)).await?)
    }

    async fn find(&self, caller: &Member, id: JobId) -> Result<(JobKey, Job)> {
        for workspace in seen_by(caller) {
            let (key, mut found) = (JobKey { workspace, id }, None);
            for group in [RUNNING, FINISHED] {
                let row = self.store.get(Table::Jobs, &key.within(group)).await?;
                found = row.as_ref().map(rows::job).transpose()?.flatten().or(found);
            }
            if let Some(job) = found {
                return Ok((key, job));
            }
        }
        Err(no_such_job())
    }
}

pub fn no_such_job() -> Error {
    Error::new(ProblemCode::NotFound, "You have no such job. Jobs are kept for a week.")
}

fn seen_by(caller: &Member) -> impl Iterator<Item = WorkspaceId> + use<> {
    let server = caller.actor().admin().is_ok().then_some(SERVER_JOBS);
    [caller.workspace().id].into_iter().chain(server)
}
