//! What Shlink's API and Dub's have in common.

use std::time::{Duration, Instant};

use axum::{extract::Request, http::header, middleware::Next, response::Response};
use model::{Domain, JobState, Problem, ProblemCode, split_link_name};
use service::{Admin, Service, StartedJob};

pub const GENERATED_CHARS: usize = 7;
/// Just under the deadline of a request.
const WAIT: Duration = Duration::from_secs(55);

/// A domain as links have it: `None` for the default one.
pub fn custom_host(service: &Service, given: &str) -> Option<String> {
    let name = service.policies.name_on("", Some(given));
    split_link_name(&name).1.map(str::to_owned)
}

/// `None` if `custom` is not served. It is refused if another edit comes between.
pub async fn edit_domain(
    service: &Service,
    admin: &Admin,
    custom: Option<String>,
    change: impl FnOnce(&mut Domain),
) -> service::Result<Option<Domain>> {
    let all = service.domains.list(admin).await?;
    let listed =
        all.into_iter().find(|it| !it.is_removed && custom_host(service, &it.host) == custom);
    let held = match listed {
        Some(domain) => domain,
        None if custom.is_some() => return Ok(None),
        // The default one is listed only once it has a setting.
        None => {
            let host = service.settings.base_url.host_str().unwrap_or_default();
            Domain { host: host.to_owned(), ..Domain::default() }
        }
    };
    let mut domain = held.clone();
    change(&mut domain);
    service.domains.edit(admin, domain, move |now: &Domain| *now == held).await.map(Some)
}

/// False if one of them goes on past the request's time.
pub async fn wait_for(jobs: Vec<StartedJob>) -> service::Result<bool> {
    let (began, mut are_done) = (Instant::now(), true);
    for started in jobs {
        let job = started.wait(WAIT.saturating_sub(began.elapsed())).await?;
        match job.state {
            JobState::Done => {}
            JobState::Running => are_done = false,
            JobState::Failed => {
                let detail = job.outcome.unwrap_or(job.title);
                return Err(Problem::new(ProblemCode::Internal, detail).into());
            }
        }
    }
    Ok(are_done)
}

/// Puts the errors under `prefix` in another API's words. It is for a layer, since the router and
/// its guard refuse requests that no handler sees.
pub async fn reword(
    prefix: &str,
    request: Request,
    next: Next,
    word: fn(Problem) -> Response,
) -> Response {
    let is_theirs = request.uri().path().starts_with(prefix);
    let response = next.run(request).await;
    let Some(problem) = response.extensions().get::<Problem>().filter(|_| is_theirs).cloned()
    else {
        return response;
    };
    let (reworded, body) = word(problem).into_parts();
    let (mut parts, _) = response.into_parts();
    parts.status = reworded.status;
    parts.headers.remove(header::CONTENT_LENGTH);
    parts.headers.remove(header::CONTENT_ENCODING);
    parts.headers.extend(reworded.headers);
    Response::from_parts(parts, body)
}
