//! Find and replace, and the reports of all changes to a whole list.

use leptos::{prelude::*, server_fn::codec::Json};
#[cfg(feature = "ssr")]
use model::{BulkAction, Job, JobState, LinkQuery, Replace, ReplaceMode, count, query_pairs};
use model::{ChangeReport, JobId, Problem, Timestamp};
use serde::{Deserialize, Serialize};

use crate::Failure;
#[cfg(feature = "ssr")]
use crate::{
    calls::jobs::ended_soon,
    list_query::{STATES, UNARCHIVED, in_viewers_zone, list_query},
    paths,
    ssr::{PageRequest, then_go_to},
};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct ReplaceView {
    /// The address's query that it is for.
    pub query: String,
    /// Which links are searched, in words. `None` for all.
    pub scope: Option<String>,
    /// A preview, or else that of `job`.
    pub report: Option<ChangeReport>,
    /// Why there is no preview.
    pub problem: Option<Problem>,
    pub job: Option<PastChange>,
    pub recent: Vec<PastChange>,
    pub now: Timestamp,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct PastChange {
    pub id: String,
    pub title: String,
    /// `None` while it runs.
    pub outcome: Option<String>,
    pub can_be_undone: bool,
    pub at: Timestamp,
}

#[cfg(feature = "ssr")]
impl From<Job> for PastChange {
    fn from(job: Job) -> Self {
        let can_be_undone = job.state == JobState::Done
            && job.kind != model::JobKind::Undo
            && job.title != BulkAction::Erase.doing();
        Self {
            id: job.id.to_string(),
            can_be_undone,
            title: job.title,
            outcome: job.outcome,
            at: job.created_at,
        }
    }
}

/// `query` is the page's own: a list's filters, with `find`, `replace` and `mode`, or else `job`.
#[server(prefix = "/api/fn", endpoint = "view_replace", input = Json)]
pub async fn view_replace(query: String) -> Result<ReplaceView, Failure> {
    let (filter, replace) = read(&query);
    // A preview costs as much as a change, so it counts as one.
    let (service, caller) = if replace.is_some() {
        PageRequest::writing().await?
    } else {
        PageRequest::signed_in().await?
    };
    let (mut report, mut problem, mut job) = (None, None, None);
    if let Some((_, id)) = query_pairs(&query).find(|(name, _)| name == "job") {
        let missing = |_| Problem::new(model::ProblemCode::NotFound, "There is no such change.");
        let found = service.jobs.get(&caller, id.parse().map_err(missing)?).await?;
        if found.state != JobState::Running {
            report = Some(service.bulk_jobs.report(&caller, found.id).await?);
        }
        job = Some(found.into());
    } else if let Some(replace) = replace {
        match service
            .bulk_jobs
            .try_replace(&caller.editor()?, in_viewers_zone(filter.clone())?, replace)
            .await
        {
            Err(service::Error::Refused(why)) => problem = Some(why),
            tried => report = Some(tried?),
        }
    }
    let recent = service
        .bulk_jobs
        .recent(&caller)
        .await?
        .into_iter()
        .take(10)
        .map(PastChange::from)
        .collect();
    Ok(ReplaceView {
        query,
        scope: scope(&filter),
        report,
        problem,
        job,
        recent,
        now: service.now(),
    })
}

/// Returns the address of its report.
#[server(prefix = "/api/fn", endpoint = "apply_replace")]
pub async fn apply_replace(query: String) -> Result<String, Failure> {
    let (service, caller) = PageRequest::writing().await?;
    let (filter, replace) = read(&query);
    let (editor, filter) = (caller.editor()?, in_viewers_zone(filter)?);
    go_to_report(service.bulk_jobs.replace(&editor, filter, replace.unwrap_or_default()).await?)
        .await
}

/// The same for an undo.
#[server(prefix = "/api/fn", endpoint = "undo_replace")]
pub async fn undo_replace(id: JobId) -> Result<String, Failure> {
    let (service, caller) = PageRequest::writing().await?;
    go_to_report(service.bulk_jobs.undo(&caller.editor()?, id).await?).await
}

#[cfg(feature = "ssr")]
async fn go_to_report(started: service::StartedJob) -> Result<String, Failure> {
    let address = paths::change_report(&started.id.to_string());
    _ = ended_soon(started).await?;
    then_go_to(&address);
    Ok(address)
}

/// There is no replace until the form has been sent.
#[cfg(feature = "ssr")]
fn read(query: &str) -> (LinkQuery, Option<Replace>) {
    let pairs: Vec<_> = query_pairs(query).collect();
    let get = |name| pairs.iter().find(|(held, _)| held == name).map(|(_, value)| value.clone());
    let mode =
        if get("mode").as_deref() == Some("text") { ReplaceMode::Text } else { ReplaceMode::Host };
    let replace =
        get("find").map(|find| Replace { find, replace: get("replace").unwrap_or_default(), mode });
    (list_query(&pairs), replace)
}

#[cfg(feature = "ssr")]
fn scope(filter: &LinkQuery) -> Option<String> {
    let state = STATES
        .iter()
        .chain([&UNARCHIVED])
        .find(|it| Some(it.0) == filter.state && it.0 != model::LinkState::All);
    let parts = [
        filter.codes.as_ref().map(|codes| {
            format!("{} that you selected", count(codes.split(',').count() as u64, "link"))
        }),
        filter.q.as_ref().map(|words| format!("matching “{words}”")),
        filter.tag.as_ref().map(|tag| format!("tagged “{tag}”")),
        filter.created_by.as_ref().map(|email| format!("made by {email}")),
        state.map(|it| it.2.to_lowercase()),
        filter.unused_since.as_ref().map(|day| format!("not clicked since {day}")),
    ];
    Some(Vec::from_iter(parts.into_iter().flatten()).join(", ")).filter(|words| !words.is_empty())
}
