//! Tags.

use axum::{Json, http::StatusCode};
use model::{LinkQuery, Problem, ProblemCode};
use serde_json::{Value, json};
use service::{Error, StartedJob, VisitTotals};

use super::{
    failure::{Answer, Failure},
    paging::{ALL, Paging},
    request::Call,
    visits,
};
use crate::{api::body::excerpt, http_core::other_apis::wait_for};

/// As many as a workspace lists.
const LARGEST_PAGE: usize = 1000;
const DELETED_AT_ONCE: usize = 20;

pub async fn list(mut call: Call) -> Answer {
    let paging = Paging::take(&mut call.query, ALL, LARGEST_PAGE)?;
    let order = call.query.order(&["tag"])?;
    let tags = found(&mut call).await?;
    page_of(tags.into_iter().map(Value::String).collect(), order, &paging)
}

pub async fn stats(mut call: Call) -> Answer {
    let paging = Paging::take(&mut call.query, ALL, LARGEST_PAGE)?;
    let order = call.query.order(&["tag", "shortUrlsCount", "visits", "nonBotVisits"])?;
    let tags = found(&mut call).await?;
    let (_, totals) = call.service.stats.visit_totals(&call.caller, &tags).await?;
    let mut rows: Vec<(String, VisitTotals)> = tags.into_iter().zip(totals).collect();
    rows.sort_by_key(|(_, totals)| match order {
        Some(("shortUrlsCount", _)) => totals.links,
        Some(("visits", _)) => totals.people.saturating_add(totals.bots),
        Some(("nonBotVisits", _)) => totals.people,
        _ => 0,
    });
    let rows = rows.into_iter().map(|(tag, VisitTotals { links, people, bots })| {
        let summary = visits::summary(people, bots);
        json!({ "tag": tag, "shortUrlsCount": links, "visitsSummary": summary })
    });
    page_of(rows.collect(), order, &paging)
}

/// Those that contain `searchTerm`, in alphabetical order.
async fn found(call: &mut Call) -> Answer<Vec<String>> {
    let search = call.query.take::<String>("searchTerm")?.unwrap_or_default().to_lowercase();
    call.finish()?;
    let mut tags = call.service.tags.list(&call.caller).await?;
    tags.retain(|tag| tag.to_lowercase().contains(&search));
    Ok(tags)
}

fn page_of(mut rising: Vec<Value>, order: Option<(&str, bool)>, paging: &Paging) -> Answer {
    if order.is_some_and(|(_, is_falling)| is_falling) {
        rising.reverse();
    }
    let (total, places) = (rising.len(), paging.places());
    let data = rising.into_iter().take(places.end).skip(places.start).collect();
    Ok(Json(json!({ "tags": paging.answer(data, total)? })))
}

pub async fn rename(mut call: Call) -> Answer<StatusCode> {
    let editor = call.caller.editor()?;
    let (old, new): (String, String) =
        (call.body.require("oldName")?, call.body.require("newName")?);
    call.finish()?;
    require_known(&call, &old).await?;
    // The web client sends this when only a tag's colour, which it keeps itself, has changed.
    if old == new {
        return Ok(StatusCode::NO_CONTENT);
    }
    if let Some(other) = call.service.tags.merge_target(&call.caller, &old, &new).await? {
        let detail = format!("You have a tag “{other}” already.");
        let failure = Failure::new(StatusCode::CONFLICT, "tag-conflict", &detail);
        return Err(failure.with("oldName", old).with("newName", new));
    }
    let started = call.service.tags.replace(&editor, &old, Some(&new)).await?;
    status_after(vec![started]).await
}

pub async fn delete(mut call: Call) -> Answer<StatusCode> {
    let editor = call.caller.editor()?;
    let tags: Vec<String> = call.query.take("tags")?.unwrap_or_default();
    call.finish()?;
    if tags.len() > DELETED_AT_ONCE {
        let detail = format!("At most {DELETED_AT_ONCE} tags can be deleted at once.");
        return Err(Problem::invalid("tags", detail).into());
    }
    let mut jobs = Vec::new();
    for tag in &tags {
        match call.service.tags.replace(&editor, tag, None).await {
            // To Shlink, a tag that is not there has been deleted.
            Err(Error::Refused(Problem { code: ProblemCode::NotFound, .. })) => {}
            started => jobs.push(started?),
        }
    }
    status_after(jobs).await
}

/// 202 if one of them goes on past the request's time.
async fn status_after(jobs: Vec<StartedJob>) -> Answer<StatusCode> {
    Ok(if wait_for(jobs).await? { StatusCode::NO_CONTENT } else { StatusCode::ACCEPTED })
}

/// A listed tag may be on no link, and a workspace may have more tags than it lists.
pub async fn require_known(call: &Call, tag: &str) -> Answer<()> {
    let listed = call.service.tags.list(&call.caller).await?;
    if listed.iter().any(|known| known == tag) {
        return Ok(());
    }
    let query = LinkQuery { tag: Some(tag.to_owned()), limit: Some(1), ..LinkQuery::default() };
    let links = call.service.link_finder.list(&call.caller, &query.or_all_states()).await?.links;
    if links.is_empty() || tag.trim().is_empty() {
        let failure = Failure::not_found("tag-not-found", "You have no such tag.");
        return Err(failure.with("tag", excerpt(tag)));
    }
    Ok(())
}
