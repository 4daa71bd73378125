//! Tags. Ours are known by name alone, so a tag's id is its name in hexadecimal.

use std::sync::Arc;

use axum::{Json, extract::State, http::StatusCode};
use model::{Problem, ProblemCode, Tag, limits};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use service::{Editor, Member, Service};

use super::{
    errors::unsupported,
    extract::{AT_A_TIME, Auth, AuthNoQuery, Id, Query, refuse_rest},
};
use crate::{
    api::body::{Body, excerpt},
    http_core::{Rejection, Reply, other_apis::wait_for},
};

/// Dub's name for each colour, and ours.
const COLORS: [(&str, &str); 8] = [
    ("red", "red"),
    ("brown", "orange"),
    ("yellow", "yellow"),
    ("green", "green"),
    ("blue", "blue"),
    ("purple", "purple"),
    ("pink", "pink"),
    ("gray", "gray"),
];

#[derive(Deserialize)]
pub struct TagFields {
    name: Option<String>,
    /// The older name of `name`.
    tag: Option<String>,
    color: Option<String>,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

impl TagFields {
    /// The name, and the colour as we call it.
    fn checked(self) -> Result<(Option<String>, Option<&'static str>), Problem> {
        refuse_rest(&self.rest, &[])?;
        let ours = |color: String| {
            let known = COLORS.into_iter().find(|(theirs, _)| *theirs == color);
            known.map(|(_, ours)| ours).ok_or_else(|| {
                let names = COLORS.map(|(theirs, _)| theirs).join(", ");
                Problem::invalid("color", format!("`color` is one of {names}."))
            })
        };
        Ok((self.name.or(self.tag), self.color.map(ours).transpose()?))
    }
}

pub async fn list(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    mut query: Query,
) -> Reply<Json<Vec<Value>>> {
    if let Some(by) = query.text("sortBy").filter(|by| by != "name") {
        return Err(unsupported(&format!("sortBy={by}")).into());
    }
    let ((skip, size), is_descending) = (query.page(AT_A_TIME)?, query.is_descending()?);
    let (search, ids) =
        (query.text("search").unwrap_or_default().to_lowercase(), query.list("ids"));
    query.refuse_rest()?;

    let mut tags = service.tags.with_colors(&caller).await?;
    tags.retain(|tag| {
        tag.name.to_lowercase().contains(&search) && (ids.is_empty() || ids.contains(&id_of(tag)))
    });
    if is_descending == Some(true) {
        tags.reverse();
    }
    Ok(Json(tags.iter().skip(skip).take(size).map(present).collect()))
}

pub async fn create(
    State(service): State<Arc<Service>>,
    AuthNoQuery(caller): AuthNoQuery,
    Body(fields): Body<TagFields>,
) -> Reply<(StatusCode, Json<Value>)> {
    let (editor, (name, color)) = (caller.editor()?, fields.checked()?);
    let mut tag = service.tags.add(&editor, &name.unwrap_or_default()).await?;
    if let Some(color) = color {
        service.tags.set_color(&editor, &tag.name, color).await?;
        tag.color = color.to_owned();
    }
    Ok((StatusCode::CREATED, Json(present(&tag))))
}

pub async fn update(
    State(service): State<Arc<Service>>,
    AuthNoQuery(caller): AuthNoQuery,
    Id(id): Id,
    Body(fields): Body<TagFields>,
) -> Reply<Json<Value>> {
    let (editor, (name, color)) = (caller.editor()?, fields.checked()?);
    let mut tag = find(&service, &caller, &id).await?;
    let name = name.filter(|name| *name != tag.name);
    // A rename would merge the two, which Dub's clients do not expect and cannot undo.
    if let Some(name) = &name
        && let Some(other) = service.tags.merge_target(&caller, &tag.name, name).await?
    {
        let detail = format!("You have a tag “{other}” already.");
        return Err(Rejection::new(ProblemCode::EditConflict, detail));
    }
    if let Some(color) = color {
        service.tags.set_color(&editor, &tag.name, color).await?;
        tag.color = color.to_owned();
    }
    if let Some(name) = name {
        replace(&service, &editor, &tag.name, Some(name.as_str())).await?;
        tag.name = name.trim().to_owned();
    }
    Ok(Json(present(&tag)))
}

pub async fn delete(
    State(service): State<Arc<Service>>,
    AuthNoQuery(caller): AuthNoQuery,
    Id(id): Id,
) -> Reply<Json<Value>> {
    let editor = caller.editor()?;
    let tag = find(&service, &caller, &id).await?;
    replace(&service, &editor, &tag.name, None).await?;
    Ok(Json(json!({ "id": id })))
}

pub fn present(tag: &Tag) -> Value {
    let color = COLORS.into_iter().find(|(_, ours)| *ours == tag.color);
    let color = color.map_or("gray", |(theirs, _)| theirs);
    json!({ "id": id_of(tag), "name": tag.name, "color": color })
}

/// The name that an id spells, whether or not there is such a tag.
pub fn name_in(id: &str) -> Result<String, Problem> {
    let read = || {
        let digits = id.strip_prefix("tag_")?;
        let byte = |at: usize| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok();
        String::from_utf8((0..digits.len()).step_by(2).map(byte).collect::<Option<_>>()?).ok()
    };
    read().filter(|name| !name.is_empty()).ok_or_else(|| no_such_tag(id))
}

pub async fn find_all(service: &Service, caller: &Member, ids: &[String]) -> Reply<Vec<Tag>> {
    if ids.len() > limits::TAGS_ON_A_LINK {
        let detail = format!("`tagIds` names at most {} tags.", limits::TAGS_ON_A_LINK);
        return Err(Problem::invalid("tagIds", detail).into());
    }
    let names = ids.iter().map(|id| name_in(id)).collect::<Result<Vec<_>, _>>()?;
    let known = service.tags.named(caller, names.clone()).await?;
    let found = |(id, name): (&String, &String)| {
        known.get(name).cloned().ok_or_else(|| Rejection::from(no_such_tag(id)))
    };
    ids.iter().zip(&names).map(found).collect()
}

async fn find(service: &Service, caller: &Member, id: &str) -> Reply<Tag> {
    let tag = find_all(service, caller, &[id.to_owned()]).await?.pop();
    Ok(tag.ok_or_else(|| no_such_tag(id))?)
}

/// A job that outlasts the wait goes on by itself, so the answer is the same.
async fn replace(service: &Service, editor: &Editor, tag: &str, name: Option<&str>) -> Reply<()> {
    let started = service.tags.replace(editor, tag, name).await?;
    wait_for(vec![started]).await?;
    Ok(())
}

fn id_of(tag: &Tag) -> String {
    let digits = tag.name.bytes().map(|byte| format!("{:02x}", byte.to_ascii_lowercase()));
    format!("tag_{}", Vec::from_iter(digits).concat())
}

fn no_such_tag(id: &str) -> Problem {
    Problem::new(ProblemCode::NotFound, format!("You have no tag with the id “{}”.", excerpt(id)))
}
