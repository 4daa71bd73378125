//! Tags.

use std::sync::Arc;

use axum::{Json, extract::State, http::StatusCode, response::Response};
use serde::{Deserialize, Serialize};
use service::Service;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{
    extract::{Auth, Body, Name},
    jobs::{Accepted, Prefer},
};
use crate::http_core::{Reply, Web};

pub fn routes() -> OpenApiRouter<Web> {
    OpenApiRouter::default().routes(routes!(list)).routes(routes!(rename, delete))
}

#[derive(Serialize, ToSchema)]
struct TagList {
    #[schema(examples("print"))]
    tags: Vec<String>,
}

/// List your tags
#[utoipa::path(
    get, path = "/tags", tag = "Tags", operation_id = "list_tags",
    responses((status = 200, description = "The tags on your links.", body = TagList))
)]
async fn list(State(service): State<Arc<Service>>, Auth(caller): Auth) -> Reply<Json<TagList>> {
    Ok(Json(TagList { tags: service.tags.list(&caller).await? }))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({ "name": "posters" })))]
struct Rename {
    /// The tag's new name.
    name: String,
}

#[derive(Serialize, ToSchema)]
struct Renamed {
    /// How many had the tag.
    links: u64,
}

/// Rename a tag
///
/// On each of your links that has it.
#[utoipa::path(
    patch, path = "/tags/{tag}", tag = "Tags", operation_id = "rename_tag",
    params(("tag" = String, Path, example = "print", description = "In any letter case."), Prefer),
    request_body = Rename,
    responses(
        (status = 200, description = "It is renamed.", body = Renamed),
        (status = 202, description = "It takes long, and goes on as a job.", body = Accepted),
    )
)]
async fn rename(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Name(tag): Name,
    prefer: Prefer,
    Body(rename): Body<Rename>,
) -> Reply<Response> {
    let started = service.tags.replace(&caller.editor()?, &tag, Some(&rename.name)).await?;
    prefer.answer(started, |job| Json(Renamed { links: job.done })).await
}

/// Delete a tag
///
/// It comes off each of your links. The links stay.
#[utoipa::path(
    delete, path = "/tags/{tag}", tag = "Tags", operation_id = "delete_tag",
    params(("tag" = String, Path, example = "print", description = "In any letter case."), Prefer),
    responses(
        (status = 204, description = "It is deleted."),
        (status = 202, description = "It takes long, and goes on as a job.", body = Accepted),
    )
)]
async fn delete(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Name(tag): Name,
    prefer: Prefer,
) -> Reply<Response> {
    prefer
        .answer(service.tags.replace(&caller.editor()?, &tag, None).await?, |_| {
            StatusCode::NO_CONTENT
        })
        .await
}
