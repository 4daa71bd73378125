//! Actions on some links, or on all that a list has.

use leptos::{prelude::*, server_fn::codec::Json};
use model::{BulkAction, JobId, LinkCount, LinkQuery};
#[cfg(feature = "ssr")]
use model::{BulkEdit, BulkFailure, count};
use serde::{Deserialize, Serialize};

use crate::Failure;
#[cfg(feature = "ssr")]
use crate::{
    calls::{jobs::ended_soon, link_form::CUSTOM_EXPIRY},
    list_query::in_viewers_zone,
    paths,
    ssr::{PageRequest, then_go_to, zone},
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Target {
    /// By their names.
    Links(Vec<String>),
    /// With how many links it was seen to have.
    WholeList(Box<LinkQuery>, u64),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Undo {
    Action(Vec<String>, BulkAction),
    Job(JobId),
}

/// What was done and what failed, in words. Either may be empty.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Changed {
    pub done: String,
    pub failed: String,
    pub undo: Option<Undo>,
}

#[server(prefix = "/api/fn", endpoint = "count_links", input = Json)]
pub async fn count_links(query: LinkQuery) -> Result<LinkCount, Failure> {
    let (service, caller) = PageRequest::signed_in().await?;
    Ok(service.link_finder.total(&caller, &in_viewers_zone(query)?).await?)
}

/// `value` is the tag, or the expiry on the viewer's clocks.
#[server(prefix = "/api/fn", endpoint = "change_links", input = Json)]
pub async fn change_links(
    target: Target,
    action: BulkAction,
    value: Option<String>,
) -> Result<Changed, Failure> {
    let (service, caller) = PageRequest::writing().await?;
    let expires_at = match value.as_ref().filter(|_| action == BulkAction::Expire) {
        Some(time) => zone::expiry(CUSTOM_EXPIRY, time, &PageRequest::get()?.zone, service.now())?,
        None => None,
    };
    let (editor, edit) = (caller.editor()?, BulkEdit { action, tag: value, expires_at });
    let mut codes = match target {
        Target::Links(codes) => codes,
        Target::WholeList(query, seen) => {
            let (query, can_be_undone) = (
                in_viewers_zone(*query)?,
                !matches!(action, BulkAction::Delete | BulkAction::Erase),
            );
            if !can_be_undone
                && let now = service.link_finder.total(&caller, &query).await?.count
                && now > seen
            {
                let detail = format!(
                    "Nothing was deleted: there are now {}, not {seen}. Look at them, and try again.",
                    count(now, "link")
                );
                return Err(model::Problem::new(model::ProblemCode::EditConflict, detail).into());
            }
            let started = service.bulk_jobs.change_all(&editor, query, edit).await?;
            return of_job(&service, &caller, started, can_be_undone).await;
        }
    };

    let outcome = service.link_updater.bulk_change(&editor, codes.clone(), edit).await?;
    let (changed, unchanged) =
        ((outcome.done - outcome.unchanged) as u64, outcome.unchanged as u64);
    codes.retain(|code| outcome.failed.iter().all(|failure| failure.short_code != *code));
    let opposite = match action {
        BulkAction::Trash => Some(BulkAction::Restore),
        BulkAction::Archive if unchanged == 0 => Some(BulkAction::Unarchive),
        _ => None,
    };
    Ok(Changed {
        done: action.outcome(changed, unchanged),
        failed: refusals(outcome.failed.len() as u64, &outcome.failed),
        undo: opposite.filter(|_| changed > 0).map(|action| Undo::Action(codes, action)),
    })
}

#[server(prefix = "/api/fn", endpoint = "undo_change", input = Json)]
pub async fn undo_change(undo: Undo) -> Result<Changed, Failure> {
    let id = match undo {
        Undo::Action(codes, action) => {
            return change_links(Target::Links(codes), action, None).await;
        }
        Undo::Job(id) => id,
    };
    let (service, caller) = PageRequest::writing().await?;
    of_job(&service, &caller, service.bulk_jobs.undo(&caller.editor()?, id).await?, false).await
}

/// For a link's own page. Returns the `verb`.
#[server(prefix = "/api/fn", endpoint = "change_link")]
pub async fn change_link(code: String, verb: BulkAction) -> Result<BulkAction, Failure> {
    let (service, caller) = PageRequest::writing().await?;
    let outcome =
        service.link_updater.bulk_change(&caller.editor()?, vec![code], verb.into()).await?;
    if let Some(failure) = outcome.failed.into_iter().next() {
        return Err(failure.error.into());
    }
    if verb == BulkAction::Erase {
        then_go_to(&paths::links_with("state", "trashed"));
    }
    Ok(verb)
}

#[cfg(feature = "ssr")]
async fn of_job(
    service: &service::Service,
    caller: &service::Member,
    started: service::StartedJob,
    can_be_undone: bool,
) -> Result<Changed, Failure> {
    let id = started.id;
    let done = match ended_soon(started).await? {
        Ok(outcome) => outcome,
        Err(done) => return Ok(Changed { done, ..Changed::default() }),
    };
    let report = service.bulk_jobs.report(caller, id).await?;
    Ok(Changed {
        done,
        failed: refusals(report.refused, &report.refused_links),
        undo: (can_be_undone && report.changed > 0).then_some(Undo::Job(id)),
    })
}

#[cfg(feature = "ssr")]
fn refusals(links: u64, listed: &[BulkFailure]) -> String {
    let words = |first: &BulkFailure| {
        format!(
            "{} could not be changed. {}: {}",
            count(links, "link"),
            first.short_code,
            first.error
        )
    };
    listed.first().map(words).unwrap_or_default()
}
