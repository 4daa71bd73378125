//! What a load balancer asks. The worker answers these too.

use std::sync::Arc;

use axum::{
    Extension, Json,
    extract::{FromRef, State},
};
use clicks::Journal;
use model::{Problem, ProblemCode};
use serde::Serialize;
use service::Service;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::http_core::Reply;

pub fn routes<S>() -> OpenApiRouter<S>
where
    S: Clone + Send + Sync + 'static,
    Arc<Service>: FromRef<S>,
{
    OpenApiRouter::default().routes(routes!(health)).routes(routes!(ready))
}

#[derive(Serialize, ToSchema)]
struct Probe {
    /// `ok`, or `ready`.
    #[schema(examples("ok"))]
    status: &'static str,
}

/// Check that the process lives
#[utoipa::path(
    get, path = "/api/health", tag = "Probes", operation_id = "check_health", security(()),
    responses((status = 200, description = "It lives.", body = Probe))
)]
async fn health() -> Json<Probe> {
    Json(Probe { status: "ok" })
}

/// Check that it can serve
#[utoipa::path(
    get, path = "/api/ready", tag = "Probes", operation_id = "check_readiness", security(()),
    responses(
        (status = 200, description = "It can read its store, and keep clicks.", body = Probe),
        (status = 503, description = "`unavailable`: it cannot."),
    )
)]
async fn ready(
    State(service): State<Arc<Service>>,
    journal: Option<Extension<Arc<Journal>>>,
) -> Reply<Json<Probe>> {
    let not_ready = |error: service::Error| {
        tracing::warn!(%error, "not ready");
        Problem::new(ProblemCode::Unavailable, "The store cannot be reached.").retry_after(5)
    };
    service.check_store().await.map_err(not_ready)?;
    // A worker has none.
    if journal.is_some_and(|Extension(journal)| journal.is_displaced()) {
        let detail = "The click journal has gone, and cannot be restored.";
        return Err(Problem::new(ProblemCode::Unavailable, detail).retry_after(5).into());
    }
    Ok(Json(Probe { status: "ready" }))
}
