//! An import as a stored job, which outlasts its request and can be followed from any instance.
//!
//! Its events are the job's output: lines of JSON, cut into parts wherever a part is full.

use std::{fs::File, sync::Arc, time::Duration};

use futures::{StreamExt, TryStreamExt, stream};
use model::{
    Job, JobId, JobKind, JobState, Problem, ProblemCode, count, number,
    transfer::{
        FILE_NAME_CHARS, ImportEvent, ImportOptions, ImportPreview, ImportProgress, ImportWarning,
        JOB_TITLE, KEPT_EVENT_BYTES, KEPT_NOTES,
    },
};
use tokio::time::sleep;
use use_case::use_case;

use super::import::{ImportEvents, Importer};
use crate::{
    Error, Result,
    job_store::{JobStore, RunningJob, Task},
    roles::{Editor, Member},
};

const PART_BYTES: usize = 1 << 20;
const POLL_EVERY: Duration = Duration::from_millis(250);
/// A follower hears the progress again after so many polls, or its connection would seem idle.
const POLLS_IN_SILENCE: u32 = 20;

impl Importer {
    /// As for [`Self::import_file`], an error means that nothing was written.
    #[use_case]
    pub async fn start_job(
        &self,
        caller: &Editor,
        file: File,
        name: Option<&str>,
        options: ImportOptions,
    ) -> Result<Job> {
        if options.dry_run {
            let detail = "A dry run writes nothing, so it cannot be kept as a job.";
            return Err(Problem::invalid("dry_run", detail).into());
        }
        let name = name.filter(|name| !name.trim().is_empty()).unwrap_or("a file");
        let name = name.chars().filter(|c| !c.is_control()).take(FILE_NAME_CHARS);
        let title = JOB_TITLE.chars().chain(name).collect();
        let events = self.import_file(caller, file, options).await?;
        let workspace = caller.workspace().id;
        let id = self.jobs.new_id(workspace).await?;
        let job = self.jobs.claim(workspace, id, &Task::Import, title).await?;
        job.clone().begin_once(Box::pin(Recorder::new(job).record(events)));
        self.jobs.get(caller.member(), id).await
    }

    /// Its events from the start, and then as they happen. One that failed or was stopped ends
    /// with an error that says so.
    #[use_case]
    pub async fn follow_job(&self, caller: &Member, id: JobId) -> Result<ImportEvents> {
        if self.jobs.get(caller, id).await?.kind != JobKind::Import {
            return Err(Error::new(ProblemCode::NotFound, "That job is not an import."));
        }
        let follower = Follower {
            jobs: self.jobs.clone(),
            caller: caller.clone(),
            id,
            part: 0,
            unread: Vec::new(),
            progress: None,
        };
        let steps = stream::try_unfold(Some(follower), Follower::step);
        Ok(steps.map_ok(|events| stream::iter(events).map(Ok::<_, Error>)).try_flatten().boxed())
    }
}

/// For an error among an import's events.
pub fn stopped_partway(error: Error) -> Error {
    let mut problem = Problem::from(error);
    problem.detail += " The import stopped partway: send the same file again to finish it.";
    problem.into()
}

struct Recorder {
    job: RunningJob,
    part: u32,
    unsaved: Vec<u8>,
    bytes: usize,
    /// Skipped rows, warnings and updates.
    notes: usize,
}

impl Recorder {
    fn new(job: RunningJob) -> Self {
        Self { job, part: 0, unsaved: Vec::new(), bytes: 0, notes: 0 }
    }

    async fn record(mut self, mut events: ImportEvents) -> Result<String> {
        while let Some(event) = events.try_next().await.map_err(stopped_partway)? {
            match event {
                ImportEvent::Started(preview) => {
                    self.job.set_total(preview.rows);
                    let preview = ImportPreview { sample: Vec::new(), ..preview };
                    self.save(&ImportEvent::Started(preview)).await?;
                }
                ImportEvent::Progress(ImportProgress { done, rows }) => {
                    self.job.set_done(done);
                    self.save(&event).await?;
                    if done < rows && self.job.is_stopped() {
                        return Ok(format!(
                            "The import was stopped after {} of {}. The links made so far stay, \
                             and importing the file again adds the rest.",
                            number(done),
                            count(rows, "row"),
                        ));
                    }
                }
                ImportEvent::Finished(summary) => {
                    self.save(&event).await?;
                    return Ok(summary.in_words());
                }
                ImportEvent::Refused(_) => self.add_if_it_fits(&event)?,
                ImportEvent::Skipped(_) | ImportEvent::Warning(_) | ImportEvent::Updated(_) => {
                    self.notes += 1;
                    if self.notes <= KEPT_NOTES {
                        self.add_if_it_fits(&event)?;
                    }
                }
            }
        }
        Err(Error::internal("an import's events ended early"))
    }

    fn add_if_it_fits(&mut self, event: &ImportEvent) -> Result<()> {
        if self.bytes >= KEPT_EVENT_BYTES {
            return Ok(());
        }
        self.bytes += self.add(event)?;
        if self.bytes >= KEPT_EVENT_BYTES {
            let detail = format!(
                "Only the first {} MiB of refused rows are kept. `yourl import` and the API's \
                 report=refused give them all.",
                KEPT_EVENT_BYTES >> 20
            );
            self.add(&ImportEvent::Warning(ImportWarning { line: None, detail }))?;
        }
        Ok(())
    }

    /// Returns the length of its line.
    fn add(&mut self, event: &ImportEvent) -> Result<usize> {
        let before = self.unsaved.len();
        serde_json::to_writer(&mut self.unsaved, event).map_err(Error::internal)?;
        self.unsaved.push(b'\n');
        Ok(self.unsaved.len() - before)
    }

    /// With those that were added before it.
    async fn save(&mut self, event: &ImportEvent) -> Result<()> {
        self.add(event)?;
        let unsaved = std::mem::take(&mut self.unsaved);
        for part in unsaved.chunks(PART_BYTES) {
            self.job.save_output(self.part, part).await.map_err(stopped_partway)?;
            self.part += 1;
        }
        Ok(())
    }
}

struct Follower {
    jobs: Arc<JobStore>,
    caller: Member,
    id: JobId,
    /// The next one to read.
    part: u32,
    /// The start of a line that ends in that part.
    unread: Vec<u8>,
    /// The latest that was handed out.
    progress: Option<ImportProgress>,
}

impl Follower {
    async fn step(this: Option<Self>) -> Result<Option<(Vec<ImportEvent>, Option<Self>)>> {
        let Some(mut this) = this else { return Ok(None) };
        for _ in 0..POLLS_IN_SILENCE {
            match this.next_events().await {
                Ok(Some(events)) => {
                    let has_ended = matches!(events.last(), Some(ImportEvent::Finished(_)));
                    return Ok(Some((events, (!has_ended).then_some(this))));
                }
                // It says nothing about the import, which may outlast it.
                Err(Error::Store(error)) if error.is_transient() => {}
                Err(error) => return Err(error),
                Ok(None) => {}
            }
            sleep(POLL_EVERY).await;
        }
        Ok(Some((this.progress.into_iter().map(ImportEvent::Progress).collect(), Some(this))))
    }

    /// `None` if the job has yet to save more.
    async fn next_events(&mut self) -> Result<Option<Vec<ImportEvent>>> {
        // Before the part, since a job that has ended has saved them all.
        let job = self.jobs.get(&self.caller, self.id).await?;
        let Some(part) = self.jobs.output(&self.caller, self.id, self.part).await? else {
            return match job.state {
                JobState::Running => Ok(None),
                _ => Err(Error::new(ProblemCode::Unavailable, job.outcome.unwrap_or_default())),
            };
        };
        self.part += 1;
        self.unread.extend_from_slice(&part);
        let whole = self.unread.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
        let lines: Vec<_> = self.unread.drain(..whole).collect();
        let events = serde_json::Deserializer::from_slice(&lines).into_iter::<ImportEvent>();
        let events: Vec<_> = events.collect::<Result<_, _>>().map_err(Error::internal)?;
        if let Some(ImportEvent::Progress(progress)) = events.last() {
            self.progress = Some(*progress);
        }
        Ok(Some(events))
    }
}
