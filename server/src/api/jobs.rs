//! Work that outlasts its request.

use std::{convert::Infallible, sync::Arc, time::Duration};

use axum::{
    Json,
    extract::{FromRequestParts, State},
    http::{StatusCode, header, request::Parts},
    response::{IntoResponse, Response},
};
use model::{Job, JobId, JobState, Problem, ProblemCode};
use serde::Serialize;
use service::{Service, StartedJob};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::{router::OpenApiRouter, routes};

use super::extract::{Auth, Name};
use crate::http_core::{Reply, Web};

/// Just under the deadline of a request.
const WAIT: Duration = Duration::from_secs(55);

pub fn routes() -> OpenApiRouter<Web> {
    OpenApiRouter::default().routes(routes!(show))
}

#[derive(Serialize, ToSchema)]
pub struct Accepted {
    pub job: Job,
}

impl IntoResponse for Accepted {
    fn into_response(self) -> Response {
        let location = [(header::LOCATION, format!("/api/v1/jobs/{}", self.job.id))];
        (StatusCode::ACCEPTED, location, Json(self)).into_response()
    }
}

/// The header of RFC 7240.
#[derive(IntoParams)]
#[into_params(parameter_in = Header)]
pub struct Prefer {
    /// `respond-async` asks for a 202 at once.
    #[param(rename = "Prefer")]
    wishes: Option<String>,
}

impl FromRequestParts<Web> for Prefer {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &Web) -> Result<Self, Infallible> {
        let wishes = parts.headers.get("prefer").and_then(|wishes| wishes.to_str().ok());
        Ok(Self { wishes: wishes.map(str::to_lowercase) })
    }
}

impl Prefer {
    /// The route's own answer if its job ends in time, and otherwise 202 with the job.
    pub async fn answer<T: IntoResponse>(
        self,
        started: StartedJob,
        ended: impl FnOnce(Job) -> T,
    ) -> Reply<Response> {
        Ok(match self.wait(started).await? {
            Ok(job) => ended(job).into_response(),
            Err(accepted) => accepted.into_response(),
        })
    }

    /// The job if it ends in time, and otherwise the answer to give.
    pub async fn wait(self, started: StartedJob) -> Reply<Result<Job, Accepted>> {
        let job = match self.wishes.is_some_and(|wishes| wishes.contains("respond-async")) {
            true => started.as_it_stands(),
            false => started.wait(WAIT).await?,
        };
        Ok(if job.state == JobState::Running { Err(Accepted { job }) } else { Ok(job) })
    }
}

pub fn job_id(text: &str) -> Result<JobId, Problem> {
    text.parse().map_err(|_| Problem::new(ProblemCode::NotFound, "That is not a job's id."))
}

/// Read a job
///
/// Long work goes on after its request has been answered with 202, and is resumed after a restart.
/// A job is kept for a week after it ends.
#[utoipa::path(
    get, path = "/jobs/{id}", tag = "Jobs", operation_id = "get_job",
    params(("id" = String, Path, example = "fe5d1c3a9b070a1b2c3d4e5f", description = "From a 202 answer.")),
    responses((status = 200, description = "Its progress, and its outcome once it has ended.", body = Job))
)]
async fn show(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Name(id): Name,
) -> Reply<Json<Job>> {
    Ok(Json(service.jobs.get(&caller, job_id(&id)?).await?))
}
