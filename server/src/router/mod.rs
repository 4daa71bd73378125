//! Joins the dashboard, its assets and the APIs, under the layers that they share.

mod cors;
mod guard;

use std::{sync::Arc, time::Duration};

use axum::{
    Router,
    extract::FromRef,
    http::{Method, Uri},
    middleware,
    response::{IntoResponse, Response},
};
use model::ProblemCode;
use service::Service;
use tower_http::{
    catch_panic::CatchPanicLayer,
    compression::{CompressionLayer, DefaultPredicate, Predicate, predicate::NotForContentType},
};

use crate::{
    api, dub,
    http_core::{Rejection, Web, refusals},
    logs,
    proxies::Proxies,
    redirect::Page,
    shlink, web, yourls,
};

pub fn new(
    service: Arc<Service>,
    proxies: Arc<Proxies>,
    body_time: Duration,
    logo: Option<web::assets::Logo>,
) -> Router {
    let state = Web::new(service, proxies.clone());
    // Compression would hold an import's lines of progress back.
    let not_progress = NotForContentType::const_new("application/x-ndjson");
    let dynamic = web::routes()
        .merge(api::routes().layer(middleware::from_fn_with_state(state.clone(), refusals::limit)))
        .merge(
            shlink::routes().layer(middleware::from_fn_with_state(state.clone(), refusals::limit)),
        )
        .merge(dub::routes().layer(middleware::from_fn_with_state(state.clone(), refusals::limit)))
        .merge(yourls::routes())
        .layer(middleware::from_fn_with_state(state.clone(), web::tab::check_account))
        .layer(CompressionLayer::new().compress_when(DefaultPredicate::new().and(not_progress)));
    let routes = (dynamic.merge(web::assets::routes(logo)))
        .fallback(no_such_route)
        .method_not_allowed_fallback(wrong_method)
        // Outermost first. As one layer they are boxed once, and each request clones those boxes.
        .layer((
            middleware::from_fn_with_state(proxies, logs::follow_request),
            middleware::from_fn(cors::for_keys),
            middleware::from_fn(shlink::reword_refusals),
            middleware::from_fn(dub::reword_errors),
            middleware::from_fn_with_state(body_time, guard::guard),
            CatchPanicLayer::custom(|_| Rejection::internal().into_response()),
        ))
        .with_state(state);
    // Around the routes, since a layer of theirs runs after one has been chosen.
    Router::new().fallback_service(routes).layer((
        middleware::map_request(web::tab::take_account),
        middleware::map_request(shlink::join_segments),
    ))
}

/// All that a worker answers.
pub fn probes<S>() -> Router<S>
where
    S: Clone + Send + Sync + 'static,
    Arc<Service>: FromRef<S>,
{
    api::probes::routes().into()
}

async fn no_such_route(method: Method, uri: Uri) -> Response {
    if uri.path().split('/').nth(1) == Some("api") {
        Rejection::new(ProblemCode::NotFound, "The API has no such route.").into_response()
    } else if matches!(method, Method::GET | Method::HEAD) {
        Page::Unknown.response()
    } else {
        ([(http::header::ALLOW, "GET, HEAD")], wrong_method(method).await).into_response()
    }
}

async fn wrong_method(method: Method) -> Rejection {
    let method: String = method.as_str().chars().take(20).collect();
    Rejection::new(ProblemCode::MethodNotAllowed, format!("This route does not take {method}."))
}
