//! Long work.

use leptos::{prelude::*, server_fn::codec::Json};
use serde::{Deserialize, Serialize};

use crate::Failure;
#[cfg(feature = "ssr")]
use crate::{paths, ssr::PageRequest};

/// A job, in words.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct JobView {
    pub id: String,
    /// Its title while it runs, and then its outcome.
    pub text: String,
    /// While it runs, how far it is.
    pub progress: Option<String>,
    /// `None` until its work has been counted.
    pub percent: Option<u64>,
    pub has_failed: bool,
    pub is_import: bool,
    /// The page that tells more.
    pub details: Option<String>,
}

#[cfg(feature = "ssr")]
impl From<model::Job> for JobView {
    fn from(job: model::Job) -> Self {
        use model::{JobKind, JobState, count, number};

        let (is_import, has_failed) = (job.kind == JobKind::Import, job.state == JobState::Failed);
        let unit = if is_import { "row" } else { "link" };
        let progress = match job.total {
            Some(total) => format!("{} of {}", number(job.done), count(total, unit)),
            None => "Starting".into(),
        };
        Self {
            id: job.id.to_string(),
            progress: (job.state == JobState::Running).then_some(progress),
            percent: job.total.and_then(|total| (job.done * 100).checked_div(total)),
            text: match job.outcome {
                Some(cause) if has_failed => format!("{} failed. {cause}", job.title),
                // Its outcome alone does not name the tag.
                Some(outcome) if matches!(job.kind, JobKind::RenameTag | JobKind::DeleteTag) => {
                    format!("{} has finished. {outcome}", job.title)
                }
                outcome => outcome.unwrap_or(job.title),
            },
            has_failed,
            is_import,
            details: match job.kind {
                JobKind::Import => Some(format!("{}?job={}", paths::page(paths::IMPORT), job.id)),
                JobKind::ChangeLinks | JobKind::Replace | JobKind::Undo => {
                    Some(paths::change_report(&job.id.to_string()))
                }
                JobKind::CheckLinks => Some(paths::links_with("state", "broken")),
                _ => None,
            },
        }
    }
}

/// What to tell someone who has just started a job.
#[cfg(feature = "ssr")]
pub async fn outcome_of(started: service::StartedJob) -> Result<String, Failure> {
    let (Ok(words) | Err(words)) = ended_within(started, service::PAGE_WAIT).await?;
    Ok(words)
}

/// For a button with no dialog to wait in: the list of jobs soon shows its progress instead.
#[cfg(feature = "ssr")]
pub async fn ended_soon(started: service::StartedJob) -> Result<Result<String, String>, Failure> {
    ended_within(started, service::PAGE_WAIT / 3).await
}

/// Its outcome, or else words that say it is still running.
#[cfg(feature = "ssr")]
async fn ended_within(
    started: service::StartedJob,
    patience: std::time::Duration,
) -> Result<Result<String, String>, Failure> {
    let job = started.wait(patience).await?;
    Ok(job.outcome.ok_or_else(|| format!("{} takes a while. You can leave this page.", job.title)))
}

#[server(prefix = "/api/fn", endpoint = "list_jobs", input = Json)]
pub async fn list_jobs() -> Result<Vec<JobView>, Failure> {
    let (service, caller) = PageRequest::signed_in().await?;
    Ok(service.jobs.list(&caller).await?.into_iter().map(JobView::from).collect())
}

#[server(prefix = "/api/fn", endpoint = "dismiss_job")]
pub async fn dismiss_job(id: model::JobId) -> Result<(), Failure> {
    let (service, caller) = PageRequest::signed_in().await?;
    Ok(service.jobs.dismiss(&caller.editor()?, id).await?)
}
