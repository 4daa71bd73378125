//! The OpenAPI document. Handlers describe what is their own; this adds what they all share.

mod limits;
mod parameters;
mod schemas;
mod statuses;

use model::{LinkState, Order};
use serde_json::{Value, json};
use utoipa::OpenApi;

use crate::http_core::ProblemDocument;

const INTRODUCTION: &str = "\
Send `Authorization: Bearer KEY`, with an API key from the dashboard's settings or from \
`yourl key create`. Where sign-in is by Firebase, an ID token works too.

Bodies are JSON objects, whatever their `Content-Type`, and unknown fields are refused. Times are \
RFC 3339, returned in UTC. In a path, percent-encode a code or a tag, `/` included.

Errors are `application/problem+json` (RFC 9457). Match on `code`, and show `detail`; `field` names \
the input at fault. After a 429 or a 503, wait for the seconds in `Retry-After`.

Pages on other sites can call the API with a bearer token. They can never use the dashboard's cookie.";

#[derive(OpenApi)]
#[openapi(
    components(schemas(LinkState, Order, ProblemDocument)),
    security(("bearer" = [])),
    tags(
        (name = "Links", description = "Create, find, edit and delete short links."),
        (name = "Codes and domains", description = "One link can have several codes, each on any domain that you may use."),
        (name = "Statistics", description = "Who clicked, when and from where. Bots are counted apart."),
        (name = "Webhooks", description = "Requests that tell your server what has happened. For a workspace's owners."),
        (name = "Tags", description = "A tag exists while a link has it."),
        (name = "Import and export", description = "Move links in from another shortener, or out."),
        (name = "Jobs", description = "Work that outlasts its request."),
        (name = "Account", description = "The user whom the credential belongs to."),
        (name = "Admin", description = "For admins only."),
        (name = "Probes", description = "For load balancers. They need no credential."),
    )
)]
pub struct BaseDocument;

pub fn complete(described: &utoipa::openapi::OpenApi) -> Value {
    let mut document = json!(described);
    document["info"] = json!({
        "title": "YouRL API",
        "version": env!("CARGO_PKG_VERSION"),
        "description": INTRODUCTION,
        "license": { "name": env!("CARGO_PKG_LICENSE"), "identifier": env!("CARGO_PKG_LICENSE") },
    });
    document["components"]["securitySchemes"] = json!({ "bearer": {
        "type": "http", "scheme": "bearer", "description": "An API key, or a Firebase ID token.",
    }});
    for (path, methods) in entries_mut(&mut document["paths"]) {
        for (method, operation) in entries_mut(methods) {
            statuses::add(path, method, operation);
            limits::add_to_parameters(operation);
            // An empty file cannot be told from no body.
            if operation["requestBody"]["content"].get("text/plain").is_some() {
                operation["requestBody"]["required"] = json!(false);
            }
        }
    }
    document["components"]["responses"] = statuses::shared();
    schemas::simplify(&mut document);
    limits::add(&mut document["components"]["schemas"]);
    document
}

/// What a `$ref` points to; anything else as it is.
fn resolve<'a>(document: &'a Value, value: &'a Value) -> &'a Value {
    let pointer = value["$ref"].as_str().and_then(|target| target.strip_prefix('#'));
    pointer.and_then(|pointer| document.pointer(pointer)).unwrap_or(value)
}

/// The members of an object; none if it is not one.
fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

fn entries_mut(value: &mut Value) -> impl Iterator<Item = (&String, &mut Value)> {
    value.as_object_mut().into_iter().flatten()
}

/// The members of an array; none if it is not one.
fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
