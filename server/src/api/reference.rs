//! The reference page: Swagger UI, built into the binary, over the OpenAPI document.

use std::sync::Arc;

use axum::{
    Router,
    http::header,
    response::{Html, IntoResponse, Response},
    routing::get,
};
use model::ProblemCode;
use utoipa_swagger_ui::Config;

use super::extract::Name;
use crate::http_core::{Rejection, Reply, Web};

/// Swagger UI's own page has no viewport for a phone, and works only under a final slash.
const PAGE: &str = r#"<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>YouRL API</title>
<link rel="icon" type="image/svg+xml" href="/app/favicon.svg">
<link rel="stylesheet" href="/api/docs/swagger-ui.css">
</head>
<body>
<main id="swagger-ui">
<noscript>This page needs script. It shows <a href="/api/openapi.json">the OpenAPI document</a>.</noscript>
</main>
<script src="/api/docs/swagger-ui-bundle.js"></script>
<script src="/api/docs/swagger-ui-standalone-preset.js"></script>
<script src="/api/docs/swagger-initializer.js"></script>
</body>
</html>"#;

/// The style sheet holds its icons as `data:` URLs.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
                      img-src 'self' data:; connect-src 'self'; base-uri 'none'; \
                      form-action 'none'; frame-ancestors 'none'";

pub fn routes() -> Router<Web> {
    Router::new()
        .route("/api/docs", get(([(header::CONTENT_SECURITY_POLICY, POLICY)], Html(PAGE))))
        .route("/api/docs/{file}", get(asset))
}

/// The files are embedded only as gzip, which every browser takes.
async fn asset(Name(name): Name) -> Reply<Response> {
    // The default layout would send the document's address to a validator at swagger.io.
    let config = Config::from("/api/openapi.json").use_base_layout();
    let file = utoipa_swagger_ui::serve(&name, Arc::new(config))
        .map_err(|_| Rejection::internal())?
        .ok_or_else(|| Rejection::new(ProblemCode::NotFound, "The API has no such route."))?;
    let headers = [
        (header::CONTENT_TYPE, file.content_type.as_str()),
        (header::CACHE_CONTROL, "public, max-age=3600"),
    ];
    let encoding = file.gzpipped.then_some([(header::CONTENT_ENCODING, "gzip")]);
    Ok((headers, encoding, file.bytes).into_response())
}
