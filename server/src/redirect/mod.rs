//! The redirect path. A hit is a cache read, a journal append and a response; one test of the
//! path keeps it out of the router and its layers.

mod pages;
mod smart;
mod to_https;

use std::{borrow::Cow, net::IpAddr, sync::Arc, time::Instant};

use axum::{Router, body::Body, response::Response};
use bytes::Bytes;
use clicks::{GeoIp, Recorder};
use futures::FutureExt;
use http::{HeaderMap, HeaderValue, Method, Request, StatusCode, header, request::Parts};
use hyper::body::Incoming;
use model::{Timestamp, is_routed, is_well_known};
use service::{
    CustomDomain, Entry, Gone, QR_MARK, Service, Target, Verdict, VisitOutcome, path_on,
};
use tracing::Instrument;

pub use self::pages::Page;
use crate::{
    connections::{Answer, Handler, SimpleAnswer, SimpleGet},
    logs, metrics,
    proxies::{Headers, Proxies},
};

#[derive(Clone)]
pub struct RedirectHandler {
    pub service: Arc<Service>,
    pub recorder: Recorder,
    pub proxies: Arc<Proxies>,
    pub geoip: Arc<GeoIp>,
    pub router: Arc<Router>,
    /// It answers plain HTTP, on a server that also speaks HTTPS.
    pub sends_to_https: bool,
}

struct LinkRequest {
    request: Parts,
    body: Body,
    peer: IpAddr,
    /// `None` on the default domain.
    site: Option<Arc<CustomDomain>>,
}

impl Handler for RedirectHandler {
    fn answer(self: &Arc<Self>, request: Request<Incoming>, peer: IpAddr) -> Answer {
        let host = || host(request.uri(), request.headers());
        let (site, path) = (self.service.policies.custom_domain(host), code(request.uri()));
        if if site.is_some() { is_asset(path) } else { is_routed(path) } {
            return self.ask_router(request, peer, site.is_some());
        }
        let (began, (request, body)) = (metrics::is_on().then(Instant::now), request.into_parts());
        measured(self.visit(LinkRequest { request, body: Body::new(body), peer, site }), began)
    }

    fn answer_simple(self: &Arc<Self>, get: &SimpleGet<'_>, peer: IpAddr) -> Option<SimpleAnswer> {
        let target = &get.target[1..];
        let (path, query) = target.split_once('?').map_or((target, None), |(a, b)| (a, Some(b)));
        let host = || get.headers.lines("host").next().filter(|it| it.is_ascii());
        let site = self.service.policies.custom_domain(|| str::from_utf8(host()?).ok());
        if site.as_ref().map_or_else(
            || is_routed(path),
            |it| it.is_removed || path.is_empty() || is_asset(path),
        ) {
            return None;
        }
        let (began, now) = (metrics::is_on().then(Instant::now), self.service.now());
        let cached = self.service.redirects.resolve_cached(&link_path(site.as_deref(), path), now);
        let found = match cached.as_ref().map(|entry| entry.verdict(now)) {
            Some(Verdict::Go(target)) => Some((target, target.location.clone(), 0)),
            Some(Verdict::Smart(link)) if link.is_open_302() => {
                let visit = self.visit_request(link, get.headers, query, peer, now);
                match self.service.access_checks.decide(link, &visit) {
                    Some(VisitOutcome::Go(to)) => Some((&link.target, to.location, to.variant)),
                    _ => None,
                }
            }
            _ => None,
        };
        if let Some((target, location, variant)) = found
            && let Ok(location) = HeaderValue::from_maybe_shared(location)
        {
            let click = self.click(target, get.headers, query.unwrap_or_default(), peer, now);
            self.recorder.record(&clicks::Request { variant, ..click });
            metrics::redirect(StatusCode::FOUND.as_u16(), began);
            return Some(SimpleAnswer::Redirect(location));
        }
        let visit = LinkRequest { request: get.to_parts()?, body: Body::empty(), peer, site };
        Some(SimpleAnswer::Other(measured(self.respond_or_load(cached, visit, now), began)))
    }
}

impl RedirectHandler {
    /// For what is no link.
    fn ask_router(&self, request: Request<Incoming>, peer: IpAddr, is_custom: bool) -> Answer {
        let path = code(request.uri());
        if path.is_empty()
            && !is_custom
            && request.method().is_safe()
            && let Some(site) = self.service.policies.default_domain()
        {
            return Answer::Now(self.root_of(&site));
        }
        match self.sends_to_https && !to_https::stays_plain(path) {
            true => Answer::Now(to_https::response(&self.service, None, request.uri())),
            false => self.router.answer(request, peer),
        }
    }

    fn root_of(&self, site: &CustomDomain) -> Response {
        self.elsewhere(site.root_url.as_ref().or(site.not_found_url.as_ref()))
    }

    #[inline]
    fn visit(self: &Arc<Self>, visit: LinkRequest) -> Answer {
        if !matches!(visit.request.method, Method::GET | Method::HEAD | Method::POST) {
            return Answer::Now(pages::wrong_method());
        }
        if let Some(site) = &visit.site {
            if site.is_removed {
                return Answer::Now(Page::DomainRemoved.response());
            }
            if code(&visit.request.uri).is_empty() {
                return Answer::Now(self.root_of(site));
            }
        }
        let now = self.service.now();
        self.respond_or_load(self.service.redirects.resolve_cached(&visit.path(), now), visit, now)
    }

    fn respond_or_load(
        self: &Arc<Self>,
        cached: Option<Arc<Entry>>,
        visit: LinkRequest,
        now: Timestamp,
    ) -> Answer {
        if let Some(entry) = cached {
            return self.respond(entry, visit, now);
        }
        let (this, Parts { method, headers, .. }) = (self.clone(), &visit.request);
        let (traced, logged) =
            logs::redirect_spans(method, self.proxies.trusts(visit.peer).then_some(headers));
        let load = async move {
            let Ok(entry) = this.service.redirects.resolve_uncached(&visit.path()).await else {
                return Page::Unavailable.response();
            };
            match this.respond(entry, visit, this.service.now()) {
                Answer::Now(response) => response,
                Answer::Later(response) => response.await,
            }
        };
        Answer::Later(load.instrument(logged).instrument(traced).boxed())
    }

    #[inline]
    fn respond(self: &Arc<Self>, entry: Arc<Entry>, visit: LinkRequest, now: Timestamp) -> Answer {
        let LinkRequest { request, body, peer, site } = visit;
        let is_post = request.method == Method::POST;
        Answer::Now(match entry.verdict(now) {
            Verdict::Go(target) if !is_post => {
                self.count(target, 0, &request, peer, now);
                redirect(StatusCode::FOUND, target.location.clone(), request.headers)
            }
            // A password or a pass would be sent in the clear.
            Verdict::Smart(link) if self.sends_to_https && link.asks_the_visitor() => {
                to_https::response(&self.service, site.as_deref(), &request.uri)
            }
            Verdict::Smart(link) if !is_post || link.takes_post() => {
                let visit =
                    self.visit_request(link, &request.headers, request.uri.query(), peer, now);
                match self.service.access_checks.decide(link, &visit) {
                    Some(outcome) => self.answer_outcome(outcome, link, request, peer, now),
                    None => {
                        return self.wait_for_access_check(
                            entry,
                            LinkRequest { request, body, peer, site },
                        );
                    }
                }
            }
            Verdict::Gone(why) => Page::Gone(why).response(),
            Verdict::Unknown if !is_post => {
                let site = site.or_else(|| self.service.policies.default_domain());
                self.elsewhere(site.as_ref().and_then(|it| it.not_found_url.as_ref()))
            }
            Verdict::Go(_) | Verdict::Smart(_) | Verdict::Unknown => pages::wrong_method(),
        })
    }

    /// For a path with no link: where its domain sends those, or else the page that says so.
    fn elsewhere(&self, url: Option<&String>) -> Response {
        match url {
            None => Page::Unknown.response(),
            Some(url) if self.service.policies.blocklist_entry(url).is_some() => {
                Page::Gone(Gone::Blocked).response()
            }
            Some(url) => redirect(StatusCode::FOUND, url.clone().into(), HeaderMap::new()),
        }
    }

    #[cold]
    fn wait_for_access_check(self: &Arc<Self>, entry: Arc<Entry>, visit: LinkRequest) -> Answer {
        let this = self.clone();
        let answer = async move {
            match entry.verdict(this.service.now()) {
                Verdict::Smart(link) => {
                    this.check_access(link, visit.request, visit.body, visit.peer).await
                }
                _ => Page::Unavailable.response(),
            }
        };
        Answer::Later(answer.boxed())
    }

    #[inline]
    fn count(&self, target: &Target, variant: u8, request: &Parts, peer: IpAddr, now: Timestamp) {
        let Parts { method, uri, headers, .. } = request;
        let click = self.click(target, headers, uri.query().unwrap_or_default(), peer, now);
        self.recorder.record(&clicks::Request {
            is_head: method == Method::HEAD,
            variant,
            ..click
        });
    }

    #[inline]
    fn click<'a>(
        &self,
        target: &Target,
        headers: &'a (impl Headers + ?Sized),
        query: &str,
        peer: IpAddr,
        now: Timestamp,
    ) -> clicks::Request<'a> {
        clicks::Request {
            link: target.link,
            owner: target.owner,
            at: now,
            is_head: false,
            is_prefetch: is_prefetch(headers),
            is_qr: has_qr_mark(query),
            variant: 0,
            address: self.proxies.client(peer, headers),
            country: self.proxies.country(peer, headers),
            user_agent: headers.lines("user-agent").next().unwrap_or_default(),
            referrer: headers.lines("referer").next().unwrap_or_default(),
        }
    }
}

impl LinkRequest {
    #[inline]
    fn path(&self) -> Cow<'_, str> {
        link_path(self.site.as_deref(), code(&self.request.uri))
    }
}

#[inline]
fn link_path<'a>(site: Option<&CustomDomain>, path: &'a str) -> Cow<'a, str> {
    site.map_or(path.into(), |site| path_on(&site.host, path).into())
}

#[inline]
fn measured(answer: Answer, began: Option<Instant>) -> Answer {
    let measure = move |response: Response| {
        metrics::redirect(response.status().as_u16(), began);
        response
    };
    match answer {
        Answer::Now(response) => Answer::Now(measure(response)),
        Answer::Later(response) => Answer::Later(response.map(measure).boxed()),
    }
}

/// `headers` is the request's map. Reusing it saves an allocation; hyper then reuses it in turn.
#[inline]
fn redirect(status: StatusCode, location: Bytes, mut headers: HeaderMap) -> Response {
    let Ok(location) = HeaderValue::from_maybe_shared(location) else {
        return Page::Unavailable.response();
    };
    headers.clear();
    headers.insert(header::LOCATION, location);
    headers.insert(header::CACHE_CONTROL, const { HeaderValue::from_static("private, no-store") });
    let mut response = Response::new(Body::empty());
    *response.status_mut() = status;
    *response.headers_mut() = headers;
    response
}

#[inline]
pub fn host<'a>(uri: &'a http::Uri, headers: &'a HeaderMap) -> Option<&'a str> {
    uri.host().or_else(|| headers.get(header::HOST)?.to_str().ok())
}

fn code(uri: &http::Uri) -> &str {
    uri.path().strip_prefix('/').unwrap_or_default()
}

/// All that a custom domain serves besides links: its well-known files, and what its visitors' pages need.
fn is_asset(path: &str) -> bool {
    path.starts_with("app/assets/")
        || is_well_known(path)
        || matches!(path, "app/favicon.svg" | "favicon.ico" | "robots.txt")
}

/// Browsers say so in one of these when nobody has asked for the page yet.
#[inline]
fn is_prefetch(headers: &(impl Headers + ?Sized)) -> bool {
    let says_so =
        |value: &[u8]| value.get(..3).is_some_and(|start| start.eq_ignore_ascii_case(b"pre"));
    ["sec-purpose", "purpose", "x-purpose", "x-moz"]
        .iter()
        .any(|name| headers.lines(name).any(says_so))
}

fn has_qr_mark(query: &str) -> bool {
    query.split('&').any(|pair| pair.split('=').next() == Some(QR_MARK))
}
