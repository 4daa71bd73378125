//! Many links in one request, which counts once against the caller's rate.

use std::sync::Arc;

use axum::{
    Json,
    extract::{Request, State},
};
use model::{BulkAction, Link, NewLink, Problem, ProblemCode};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json, value::RawValue};
use service::{Editor, Member, PASSWORDS_IN_A_BULK, Service};

use super::{
    errors::{code_of, message_of, unsupported},
    extract::{AT_A_TIME, Auth, AuthNoQuery, Query, refuse_rest},
    fields::{Fields, filled},
    links::{archive_if, edit, no_such_link, parse_id},
    view,
};
use crate::{
    api::body::{Body, ReservedJson, Upload, detached, excerpt, parse_object},
    http_core::{BODY_BYTES, BULK_BYTES, Rejection, Reply},
};

#[derive(Serialize)]
#[serde(untagged)]
enum Outcome<'a> {
    Link(Value),
    Error { link: &'a RawValue, error: String, code: &'static str },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Update {
    #[serde(default)]
    link_ids: Vec<String>,
    data: Fields,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

/// Each link succeeds or fails by itself, and its outcome stands in its place.
pub async fn create(
    State(service): State<Arc<Service>>,
    AuthNoQuery(caller): AuthNoQuery,
    request: Request,
) -> Reply<ReservedJson> {
    let upload = Upload::read(&service, &caller, request, BULK_BYTES).await?;
    detached(create_all(service, caller.editor()?, upload)).await
}

/// The answer has no place for an error, so the first one ends it.
pub async fn update(
    State(service): State<Arc<Service>>,
    AuthNoQuery(caller): AuthNoQuery,
    Body(Update { link_ids, data, rest }): Body<Update>,
) -> Reply<Json<Vec<Value>>> {
    let editor = caller.editor()?;
    refuse_rest(&rest, &[])?;
    for (name, value) in [("key", &data.key), ("domain", &data.domain)] {
        if filled(value).is_some() {
            return Err(unsupported(name).into());
        }
    }
    if data.password.value().is_some() && link_ids.len() > PASSWORDS_IN_A_BULK {
        let detail = format!("At most {PASSWORDS_IN_A_BULK} links can get a `password` at once.");
        return Err(Problem::invalid("password", detail).into());
    }
    let links = find_all(&service, &caller, &link_ids).await?;
    let is_missing = |id: &&String| links.iter().all(|link| link.id.to_string() != **id);
    if let Some(id) = link_ids.iter().find(is_missing) {
        return Err(no_such_link(id).into());
    }
    detached(update_all(service, editor, links, data)).await
}

/// An id that names no link is not counted.
pub async fn delete(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    mut query: Query,
) -> Reply<Json<Value>> {
    let (editor, ids) = (caller.editor()?, query.list("linkIds"));
    query.refuse_rest()?;
    let links = find_all(&service, &caller, &ids).await?;
    if links.is_empty() {
        return Ok(Json(json!({ "deletedCount": 0 })));
    }
    let names: Vec<String> = links.iter().map(Link::name).collect();
    let outcome =
        service.link_updater.bulk_change(&editor, names, BulkAction::Delete.into()).await?;
    match outcome.failed.into_iter().find(|it| it.error.code != ProblemCode::NotFound) {
        Some(failure) => Err(partly_done(failure.error, &failure.short_code, outcome.done)),
        None => Ok(Json(json!({ "deletedCount": outcome.done }))),
    }
}

async fn create_all(service: Arc<Service>, editor: Editor, upload: Upload) -> Reply<ReservedJson> {
    let Upload { bytes, memory } = upload;
    let items: Vec<&RawValue> = serde_json::from_slice(&bytes).map_err(|error| {
        let detail = format!("The body must be a JSON list: {}.", excerpt(&error.to_string()));
        Problem::new(ProblemCode::BadRequest, detail)
    })?;
    check_count(items.len())?;

    let (mut sound, mut checks) = (Vec::new(), Vec::new());
    for item in &items {
        match read(&service, editor.member(), item.get()).await {
            Ok((new, archived)) => {
                sound.push(new);
                checks.push(Ok(archived));
            }
            Err(refusal) => checks.push(Err(refusal.into_problem())),
        }
    }
    let mut created = match sound.is_empty() {
        true => Vec::new().into_iter(),
        false => service.link_creator.create_many(&editor, sound, None).await?.into_iter(),
    };
    let (mut links, mut faults) = (Vec::new(), Vec::new());
    for check in checks {
        let link = match check {
            Ok(archived) => match created.next().ok_or_else(Rejection::internal)? {
                Ok(created) => archive_if(&service, &editor, created.link, archived).await,
                Err(error) => Err(error),
            },
            Err(problem) => Err(service::Error::Refused(problem)),
        };
        faults.push(link.map(|link| links.push(link)).err().map(Problem::from));
    }

    let mut shown = view::all(&service, editor.member(), &links).await?.into_iter();
    let outcomes = faults.into_iter().zip(items).filter_map(|(fault, link)| match fault {
        Some(fault) => {
            Some(Outcome::Error { link, error: message_of(&fault), code: code_of(&fault) })
        }
        None => shown.next().map(Outcome::Link),
    });
    ReservedJson::new(Vec::from_iter(outcomes), memory)
}

/// With whether it is to be archived.
async fn read(service: &Service, caller: &Member, json: &str) -> Reply<(NewLink, Option<bool>)> {
    if json.len() > BODY_BYTES {
        let detail = format!("This link is too large: the limit is {BODY_BYTES} bytes.");
        return Err(Rejection::new(ProblemCode::TooLarge, detail));
    }
    let fields: Fields = parse_object("This link", json.as_bytes())?;
    Ok((fields.new_link(service, caller).await?, fields.archived))
}

async fn update_all(
    service: Arc<Service>,
    editor: Editor,
    links: Vec<Link>,
    fields: Fields,
) -> Reply<Json<Vec<Value>>> {
    let mut done = Vec::new();
    for link in links {
        let name = link.name();
        match edit(&service, &editor, link, &fields).await {
            Ok(link) => done.push(link),
            Err(refusal) => return Err(partly_done(refusal.into_problem(), &name, done.len())),
        }
    }
    Ok(Json(view::all(&service, editor.member(), &done).await?))
}

async fn find_all(service: &Service, caller: &Member, ids: &[String]) -> Reply<Vec<Link>> {
    check_count(ids.len())?;
    let mut parsed = Vec::new();
    for id in ids {
        parsed.extend(parse_id(id)?);
    }
    Ok(service.link_finder.with_ids(caller, parsed).await?)
}

fn check_count(links: usize) -> Result<(), Problem> {
    if (1..=AT_A_TIME).contains(&links) {
        return Ok(());
    }
    let detail = format!("A bulk request takes 1 to {AT_A_TIME} links, and this has {links}.");
    Err(Problem::new(ProblemCode::InvalidInput, detail))
}

fn partly_done(problem: Problem, name: &str, done: usize) -> Rejection {
    let detail = format!("{} This is about “{name}”. Links done: {done}.", problem.detail);
    Problem { detail, ..problem }.into()
}
