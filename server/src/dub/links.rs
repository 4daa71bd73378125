//! One link at a time. A link in the trash is a deleted one here.

use std::{
    hash::{BuildHasher, RandomState},
    sync::{Arc, LazyLock},
};

use axum::{Json, extract::State};
use model::{BulkAction, Link, LinkId, NewLink, Problem, ProblemCode};
use serde_json::{Value, json};
use service::{Destination, Editor, Error, Member, Service};
use tokio::sync::Mutex;

use super::{
    errors::unsupported,
    extract::{Auth, AuthNoQuery, Id, Query},
    fields::{Fields, filled, unless_root},
    view,
};
use crate::{
    api::body::{Body, excerpt},
    http_core::Reply,
};

/// How many rival edits an update outlasts.
const RACES: usize = 20;

/// This instance's upserts of one workspace and URL run one at a time, so only the first creates.
static UPSERT_LOCKS: LazyLock<(RandomState, [Mutex<()>; 256])> =
    LazyLock::new(|| (RandomState::new(), std::array::from_fn(|_| Mutex::new(()))));

pub async fn create(
    State(service): State<Arc<Service>>,
    AuthNoQuery(caller): AuthNoQuery,
    Body(fields): Body<Fields>,
) -> Reply<Json<Value>> {
    let editor = caller.editor()?;
    let new = fields.new_link(&service, &caller).await?;
    let link = service.link_creator.create(&editor, new).await?.link;
    view::one(&service, &caller, archive_if(&service, &editor, link, fields.archived).await?).await
}

pub async fn show(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    mut query: Query,
) -> Reply<Json<Value>> {
    let domain = query.text("domain");
    let link = named_in(&service, &caller, &mut query, domain.as_deref()).await?;
    query.refuse_rest()?;
    let missing =
        || Problem::invalid("linkId", "Name a link by `linkId`, or by `domain` and `key`.");
    view::one(&service, &caller, link.ok_or_else(missing)?).await
}

pub async fn update(
    State(service): State<Arc<Service>>,
    AuthNoQuery(caller): AuthNoQuery,
    Id(id): Id,
    Body(fields): Body<Fields>,
) -> Reply<Json<Value>> {
    let editor = caller.editor()?;
    let link = find(&service, &caller, &id).await?;
    view::one(&service, &caller, edit(&service, &editor, link, &fields).await?).await
}

/// Of several links to the URL it updates the one with the key and the domain, or else the oldest.
pub async fn upsert(
    State(service): State<Arc<Service>>,
    AuthNoQuery(caller): AuthNoQuery,
    Body(fields): Body<Fields>,
) -> Reply<Json<Value>> {
    let editor = caller.editor()?;
    let url = Destination::parse(&fields.new_destination()?, &service.settings)?;
    let (hasher, locks) = &*UPSERT_LOCKS;
    let hash = hasher.hash_one((caller.workspace().id, url.as_str()));
    let _lock = locks[hash as usize % locks.len()].lock().await;
    let links = service.link_finder.leading_to(&caller, url.as_str()).await?;
    let (key, domain) = (filled(&fields.key), filled(&fields.domain));
    let is_named = |link: &Link| {
        let code = key.as_deref().unwrap_or(&link.short_code);
        link.name() == service.policies.name_on(code, domain.as_deref().or(link.domain.as_deref()))
    };
    let held = links.into_iter().min_by_key(|link| (!is_named(link), link.created_at));
    let link = match held {
        Some(link) => edit(&service, &editor, link, &fields).await?,
        None => {
            // Another instance may have made it meanwhile.
            let new = NewLink { reuse: Some(true), ..fields.new_link(&service, &caller).await? };
            let link = service.link_creator.create(&editor, new).await?.link;
            archive_if(&service, &editor, link, fields.archived).await?
        }
    };
    view::one(&service, &caller, link).await
}

/// For good, as in Dub, so that its key can be used again.
pub async fn delete(
    State(service): State<Arc<Service>>,
    AuthNoQuery(caller): AuthNoQuery,
    Id(id): Id,
) -> Reply<Json<Value>> {
    let editor = caller.editor()?;
    let link = find(&service, &caller, &id).await?;
    service.link_updater.delete(&editor, &link.name()).await?;
    Ok(Json(json!({ "id": link.id })))
}

/// The link that a query names by `linkId` or `key`, if it has either.
pub async fn named_in(
    service: &Service,
    caller: &Member,
    query: &mut Query,
    domain: Option<&str>,
) -> Reply<Option<Link>> {
    let (id, key) = (query.text("linkId"), query.text("key"));
    if let Some(id) = id {
        return Ok(Some(find(service, caller, &id).await?));
    }
    let Some(key) = key.map(unless_root).transpose()? else { return Ok(None) };
    let link = service.link_finder.get(caller, &service.policies.name_on(&key, domain)).await?;
    match link.trashed_at {
        Some(_) => Err(no_such_link(&key).into()),
        None => Ok(Some(link)),
    }
}

pub async fn find(service: &Service, caller: &Member, id: &str) -> Reply<Link> {
    let ids = Vec::from_iter(parse_id(id)?);
    let link = service.link_finder.with_ids(caller, ids).await?.pop();
    Ok(link.ok_or_else(|| no_such_link(id))?)
}

/// `None` for what no link can have as its id.
pub fn parse_id(id: &str) -> Result<Option<LinkId>, Problem> {
    if id.starts_with("ext_") { Err(unsupported("externalId")) } else { Ok(id.parse().ok()) }
}

pub fn no_such_link(name: &str) -> Problem {
    Problem::new(ProblemCode::NotFound, format!("You have no link “{}”.", excerpt(name)))
}

/// The patch is made anew after a rival's edit, which it would otherwise undo.
pub async fn edit(
    service: &Service,
    editor: &Editor,
    mut link: Link,
    fields: &Fields,
) -> Reply<Link> {
    let mut races = 0;
    loop {
        let patch = fields.patch(service, editor.member(), Some(&link)).await?;
        match service.link_updater.edit(editor, &link.name(), patch).await {
            Err(Error::Refused(Problem { code: ProblemCode::EditConflict, .. }))
                if races < RACES => {}
            outcome => return Ok(outcome?),
        }
        races += 1;
        link = find(service, editor.member(), &link.id.to_string()).await?;
    }
}

pub async fn archive_if(
    service: &Service,
    editor: &Editor,
    link: Link,
    archived: Option<bool>,
) -> service::Result<Link> {
    if archived != Some(true) {
        return Ok(link);
    }
    service.link_updater.act(editor, &link.name(), BulkAction::Archive).await
}
