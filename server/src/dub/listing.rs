//! Listing and counting links.

use std::sync::Arc;

use axum::{Json, extract::State};
use model::{LinkQuery, LinkState, Order, Problem};
use serde_json::Value;
use service::Service;

use super::{
    extract::{AT_A_TIME, Auth, Query},
    links::find,
    tags, view,
};
use crate::http_core::Reply;

pub async fn list(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    mut query: Query,
) -> Reply<Json<Vec<Value>>> {
    let ((skip, size), order) = (query.page(AT_A_TIME)?, order(&mut query)?);
    let cursor = match (query.text("startingAfter"), query.text("endingBefore")) {
        (None, None) => None,
        (Some(id), None) if skip == 0 && order == Order::Newest => Some((id, false)),
        (None, Some(id)) if skip == 0 && order == Order::Newest => Some((id, true)),
        _ => {
            let detail = "`startingAfter` and `endingBefore` go with neither each other, `page` \
                          nor `sortBy`.";
            return Err(Problem::invalid("startingAfter", detail).into());
        }
    };
    let wanted = LinkQuery { limit: Some(size), order: Some(order), ..filter(query)? };
    let links = match cursor {
        Some((id, is_backward)) => {
            let id = find(&service, &caller, &id).await?.id;
            service.link_finder.list_beside(&caller, &wanted, id, is_backward).await?
        }
        None => service.link_finder.list_numbered(&caller, &wanted, skip).await?,
    };
    Ok(Json(view::all(&service, &caller, &links).await?))
}

pub async fn count(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    query: Query,
) -> Reply<Json<u64>> {
    let wanted = filter(query)?;
    Ok(Json(service.link_finder.total(&caller, &wanted).await?.count))
}

fn filter(mut query: Query) -> Result<LinkQuery, Problem> {
    let mut any_tag = query.list("tagNames");
    for id in [query.list("tagId"), query.list("tagIds")].concat() {
        any_tag.push(tags::name_in(&id)?);
    }
    let shows_archived = query.flag("showArchived")? == Some(true);
    let wanted = LinkQuery {
        q: query.text("search"),
        created_by: query.text("userId"),
        state: shows_archived.then_some(LinkState::All),
        on_domain: query.text("domain"),
        any_tag,
        ..LinkQuery::default()
    };
    query.refuse_rest()?;
    Ok(wanted)
}

/// Earlier releases of the SDK send these, `sort` being the older name.
fn order(query: &mut Query) -> Result<Order, Problem> {
    let names = [query.text("sortBy"), query.text("sort")];
    let by = names.iter().flatten().find(|by| *by != "createdAt");
    match (by.map(String::as_str), query.is_descending()?.unwrap_or(true)) {
        (None, true) => Ok(Order::Newest),
        (Some("clicks"), true) => Ok(Order::Clicks),
        (Some("clicks"), false) => Ok(Order::LeastClicked),
        (Some("lastClicked"), true) => Ok(Order::LastClicked),
        _ => Err(Problem::invalid(
            "sortBy",
            "`sortBy` is createdAt, clicks or lastClicked, and only clicks takes `sortOrder=asc`.",
        )),
    }
}
