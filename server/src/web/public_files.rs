//! Files that other programs ask for: cards' images, app links, challenges, and the dashboard's map.

use axum::{
    extract::{Request, State},
    http::{
        Uri,
        header::{CACHE_CONTROL, CONTENT_TYPE},
    },
    response::{IntoResponse, Response},
};
use model::APP_LINK_FILES;
use service::Image;

use super::{Reply, Web};
use crate::redirect::{self, Page};

const JSON: &str = "application/json";

/// No cache may keep it, since a block must stop it.
pub async fn image(State(web): State<Web>, request: Request) -> Reply<Response> {
    let path = request.uri().path().trim_start_matches("/app/images/").to_owned();
    let page = web.page_request(&request);
    let Image { media_type, content } =
        web.service.images.get(&path, page.actor().await.ok()).await?;
    Ok(([(CONTENT_TYPE, media_type)], content).into_response())
}

pub async fn app_links(State(web): State<Web>, request: Request) -> Reply<Response> {
    let (request, _) = request.into_parts();
    let site =
        web.service.policies.custom_domain(|| redirect::host(&request.uri, &request.headers));
    if site.as_ref().is_some_and(|site| site.is_removed) {
        return Ok(Page::DomainRemoved.response());
    }
    let files = web.service.app_links.served(site.as_ref().map(|site| site.host.as_str())).await?;
    let is_apples = request.uri.path().ends_with(APP_LINK_FILES[0]);
    Ok(match if is_apples { files.apple_app_site_association } else { files.assetlinks } {
        Some(file) => {
            ([(CONTENT_TYPE, JSON), (CACHE_CONTROL, "public, max-age=300")], file).into_response()
        }
        None => Page::Unknown.response(),
    })
}

pub async fn challenge(State(web): State<Web>, uri: Uri) -> Reply<Response> {
    let token = uri.path().rsplit('/').next().unwrap_or_default();
    let answer = web.service.challenges.answer(token).await?;
    Ok(answer.map_or_else(|| Page::Unknown.response(), IntoResponse::into_response))
}

pub async fn world_map() -> impl IntoResponse {
    ([(CONTENT_TYPE, JSON), (CACHE_CONTROL, "public, max-age=86400")], world_map::OUTLINES)
}
