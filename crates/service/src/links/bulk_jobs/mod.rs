//! One change to all the links of a result: an action, a find and replace, or the undoing of either.

mod replace;
mod run;

use std::sync::Arc;

use model::{
    BulkEdit, ChangeReport, Job, JobId, JobKind, JobState, LinkQuery, ProblemCode, Replace,
    WorkspaceId,
};
use store::Store;
use use_case::use_case;

use self::replace::Replacer;
use super::{
    edit::{LinkUpdater, checked_edit},
    query::LinkFinder,
    validate::LinkValidator,
};
use crate::{
    Error, Result,
    activity::Activity,
    context::Context,
    job_store::{JobStore, Operation, Progress, ResultChange, StartedJob, Task, Work},
    policy::Policies,
    roles::{Editor, Member},
};

const ANOTHER: &str = "Another change to many links";

#[derive(Clone)]
pub struct BulkJobs {
    pub(crate) store: Store,
    pub(crate) context: Context,
    pub(crate) jobs: Arc<JobStore>,
    pub(crate) activity: Arc<Activity>,
    pub(crate) policies: Arc<Policies>,
    pub(crate) link_validator: Arc<LinkValidator>,
    pub(crate) link_finder: Arc<LinkFinder>,
    pub(crate) link_updater: Arc<LinkUpdater>,
}

impl BulkJobs {
    #[use_case]
    pub async fn change_all(
        &self,
        caller: &Editor,
        filter: LinkQuery,
        edit: BulkEdit,
    ) -> Result<StartedJob> {
        let edit = checked_edit(edit, self.context.now())?;
        let (title, text) = (edit.action.doing(), edit.action.done("all the links of a list"));
        self.start(caller, self.change(caller, filter, Operation::Edit(edit)), title.into(), text)
            .await
    }

    /// Unless the filter names a state, it covers archived links too, since they still redirect.
    #[use_case]
    pub async fn replace(
        &self,
        caller: &Editor,
        filter: LinkQuery,
        replace: Replace,
    ) -> Result<StartedJob> {
        Replacer::new(&replace)?;
        let title = format!(
            "Replacing “{}” with “{}”",
            shortened(&replace.find),
            shortened(&replace.replace)
        );
        let change = self.change(caller, filter.or_all_states(), Operation::Replace(replace));
        self.start(caller, change, title, "Replaced a part of links' destinations".into()).await
    }

    /// What [`Self::replace`] would do.
    #[use_case]
    pub async fn try_replace(
        &self,
        caller: &Editor,
        filter: LinkQuery,
        replace: Replace,
    ) -> Result<ChangeReport> {
        let change = self.change(caller, filter.or_all_states(), Operation::Replace(replace));
        self.run(&change, &Progress::default()).await
    }

    /// Takes back what one of these jobs did, in the links that nobody has edited since. The
    /// report's `matched` is how many that job had changed.
    #[use_case]
    pub async fn undo(&self, caller: &Editor, job: JobId) -> Result<StartedJob> {
        let links = self.report(caller.member(), job).await?.changed;
        let Job { kind, title, .. } = self.jobs.get(caller.member(), job).await?;
        if kind == JobKind::Undo {
            return Err(Error::new(
                ProblemCode::InvalidInput,
                "An undo cannot be undone. Make the change again.",
            ));
        }
        let title = format!("Undoing: {title}");
        let change = self.change(caller, LinkQuery::default(), Operation::Undo { job, links });
        self.start(caller, change, title, "Undid a change to many links".into()).await
    }

    /// What one of these jobs did, once it has ended.
    #[use_case]
    pub async fn report(&self, caller: &Member, id: JobId) -> Result<ChangeReport> {
        let job = self.jobs.get(caller, id).await?;
        let no_report =
            || Error::new(ProblemCode::NotFound, "That job was no change to many links.");
        if !is_one_of_these(&job) {
            return Err(no_report());
        }
        if job.state == JobState::Running {
            return Err(unfinished(&job.title));
        }
        let output = self.jobs.output(caller, id, 0).await?.ok_or_else(no_report)?;
        serde_json::from_slice(&output).map_err(Error::internal)
    }

    /// Those of these jobs that are kept, newest first.
    #[use_case]
    pub async fn recent(&self, caller: &Member) -> Result<Vec<Job>> {
        Ok(self.jobs.list_with(caller, true).await?.into_iter().filter(is_one_of_these).collect())
    }

    pub(crate) fn work(&self, change: ResultChange) -> Work {
        let (this, change) = (self.clone(), Arc::new(change));
        Arc::new(move |progress| {
            let (this, change) = (this.clone(), change.clone());
            Box::pin(async move {
                let report = this.run(&change, &progress).await?;
                progress.save_output(serde_json::to_vec(&report).map_err(Error::internal)?).await?;
                Ok(run::in_words(&change.operation, &report))
            })
        })
    }

    fn change(&self, caller: &Editor, filter: LinkQuery, operation: Operation) -> ResultChange {
        let (filter, owners) = (LinkQuery { cursor: None, ..filter }, caller.workspace().owners());
        ResultChange {
            owners,
            filter,
            operation,
            began_at: self.context.now(),
            author: caller.signature(),
        }
    }

    async fn start(
        &self,
        caller: &Editor,
        change: ResultChange,
        title: String,
        activity: String,
    ) -> Result<StartedJob> {
        self.link_finder.filter(&change.filter).await?;
        let (workspace, task) =
            (caller.workspace().id, Task::ChangeLinks(Box::new(change.clone())));
        // A client that has lost its answer asks again, and must not have the change made twice.
        for (id, running) in self.jobs.running_tasks(workspace).await? {
            let Task::ChangeLinks(running) = running else { continue };
            if (&running.filter, &running.operation) != (&change.filter, &change.operation) {
                return Err(unfinished(ANOTHER));
            }
            let task = Task::ChangeLinks(running.clone());
            return Ok(self
                .jobs
                .claim(workspace, id, &task, title)
                .await?
                .begin(self.work(*running)));
        }
        let id = self.jobs.new_id(workspace).await?;
        let job = self.jobs.claim(workspace, id, &task, title).await?;
        // Of two that are stored at once, at least one now sees the other.
        if let Err(clash) = self.require_alone(workspace, id).await {
            job.withdraw().await?;
            return Err(clash);
        }
        self.activity.record(caller, || activity).await;
        Ok(job.begin(self.work(change)))
    }

    /// A link holds one job's mark, so a second job would make the first forget what it has done.
    async fn require_alone(&self, workspace: WorkspaceId, own: JobId) -> Result<()> {
        let running = self.jobs.running_tasks(workspace).await?;
        match running.iter().any(|(id, task)| *id != own && matches!(task, Task::ChangeLinks(_))) {
            true => Err(unfinished(ANOTHER)),
            false => Ok(()),
        }
    }
}

fn is_one_of_these(job: &Job) -> bool {
    matches!(job.kind, JobKind::ChangeLinks | JobKind::Replace | JobKind::Undo)
}

fn unfinished(title: &str) -> Error {
    Error::new(
        ProblemCode::EditConflict,
        format!("{title} has not finished. Try again once it has."),
    )
}

fn shortened(text: &str) -> String {
    let text = text.trim();
    text.char_indices().nth(80).map_or(text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}
