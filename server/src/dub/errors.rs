//! Errors as Dub words them: `{error: {code, message}}`.

use axum::{
    Json,
    extract::Request,
    http::{StatusCode, Uri},
    middleware::Next,
    response::{IntoResponse, Response},
};
use model::{Problem, ProblemCode};
use serde_json::json;

use crate::{
    api::body::excerpt,
    http_core::{Rejection, other_apis::reword},
};

pub async fn reword_errors(request: Request, next: Next) -> Response {
    let word = |problem: Problem| {
        let error = json!({ "code": code_of(&problem), "message": message_of(&problem) });
        (app::ssr::status_of(problem.code), Json(json!({ "error": error }))).into_response()
    };
    reword("/api/dub/", request, next, word).await
}

/// The SDK takes just one code with each status.
pub fn code_of(problem: &Problem) -> &'static str {
    match app::ssr::status_of(problem.code) {
        StatusCode::UNAUTHORIZED => "unauthorized",
        StatusCode::FORBIDDEN => "forbidden",
        StatusCode::NOT_FOUND => "not_found",
        StatusCode::CONFLICT => "conflict",
        StatusCode::UNPROCESSABLE_ENTITY => "unprocessable_entity",
        StatusCode::TOO_MANY_REQUESTS => "rate_limit_exceeded",
        status if status.is_server_error() => "internal_server_error",
        _ => "bad_request",
    }
}

/// It begins with Dub's name for the field at fault, where ours is another.
pub fn message_of(problem: &Problem) -> String {
    let field = problem.field.as_deref().unwrap_or_default();
    let theirs = match field.split('[').next().unwrap_or_default() {
        "long_url" => "url",
        "alias" => "key",
        "note" => "comments",
        "expires_at" => "expiresAt",
        "fallback_url" => "expiredUrl",
        "card.image_url" => "image",
        "rules" => "ios, android or geo",
        "variants" => "testVariants",
        "q" => "search",
        "created_by" => "userId",
        "host" => "slug",
        "not_found_url" => "notFoundUrl",
        "from" => "start",
        "to" => "end",
        "tz" => "timezone",
        _ => return problem.detail.clone(),
    };
    format!("{theirs}: {}", problem.detail)
}

pub fn unsupported(name: &str) -> Problem {
    let detail = format!("YouRL does not support `{}` here. Leave it out.", excerpt(name));
    Problem::new(ProblemCode::InvalidInput, detail)
}

pub async fn no_such_route(uri: Uri) -> Rejection {
    let detail = format!(
        "YouRL does not have {}. Of Dub's API it has links, tags, domains and analytics.",
        excerpt(uri.path())
    );
    Rejection::new(ProblemCode::NotFound, detail)
}
