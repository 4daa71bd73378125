//! The answers for a link that is more than a plain redirect.

use std::{net::IpAddr, time::Duration};

use axum::{body::Body, response::Response};
use http::{HeaderValue, Method, StatusCode, header, request::Parts};
use http_body_util::{BodyExt, Limited};

use model::{Problem, ProblemCode, Timestamp};
use service::{MemberProof, Redirect, SmartLink, VisitOutcome, VisitRequest, split_pass};
use url::form_urlencoded;

use super::{Page, RedirectHandler, code, host, is_prefetch, pages, redirect};
use crate::proxies::Headers;

/// Room for the longest password, percent-encoded, and a referrer's host.
const FORM_BYTES: usize = 4096;
const FORM_TIME: Duration = Duration::from_secs(10);

impl RedirectHandler {
    /// `is_probe` and `proof` are left for [`Self::check_access`] to fill in.
    pub(super) fn visit_request<'a>(
        &self,
        link: &SmartLink,
        headers: &'a (impl Headers + ?Sized),
        query: Option<&'a str>,
        peer: IpAddr,
        at: Timestamp,
    ) -> VisitRequest<'a> {
        let address = self.proxies.client(peer, headers);
        let country =
            || self.proxies.country(peer, headers).or_else(|| self.geoip.country(address));
        let languages = headers.lines("accept-language").next().filter(|line| line.is_ascii());
        VisitRequest {
            at,
            address,
            country: link.asks_country().then(country).flatten(),
            user_agent: headers.lines("user-agent").next().unwrap_or_default(),
            languages: languages.and_then(|line| str::from_utf8(line).ok()).unwrap_or_default(),
            query,
            is_probe: false,
            proof: MemberProof::default(),
        }
    }

    /// Answers a visit that the cached entry alone cannot decide.
    pub(super) async fn check_access(
        &self,
        link: &SmartLink,
        mut request: Parts,
        body: Body,
        peer: IpAddr,
    ) -> Response {
        let form = if request.method == Method::POST { Some(Form::read(body).await) } else { None };
        if let Some(form) = &form {
            // The header names only our own page. Its form knows where the visitor came from.
            request.headers.remove(header::REFERER);
            let referrer = form.as_ref().ok().and_then(|form| form.referrer.clone());
            request.headers.extend(referrer.map(|url| (header::REFERER, url)));
        }
        let now = self.service.now();
        let mut visit = self.visit_request(link, &request.headers, request.uri.query(), peer, now);
        visit.is_probe = request.method == Method::HEAD || is_prefetch(&request.headers);
        let ((query, pass), session) =
            (split_pass(visit.query), app::ssr::session_token(&request.headers));
        if link.is_for_members() {
            visit.query = query.as_deref();
            visit.proof = MemberProof { session: session.as_deref(), pass };
        }
        let outcome = match &form {
            Some(Ok(form)) => {
                self.service.access_checks.submit_form(link, &visit, &form.password).await
            }
            Some(Err(problem)) => Err(problem.clone().into()),
            None => self.service.access_checks.check(link, &visit).await,
        };
        match outcome {
            // Whatever the link's own status, the form must not be sent on to the destination.
            Ok(VisitOutcome::Go(redirect)) if form.is_some() => self.answer_outcome(
                VisitOutcome::Go(Redirect { status: 303, ..redirect }),
                link,
                request,
                peer,
                now,
            ),
            Ok(outcome) => self.answer_outcome(outcome, link, request, peer, now),
            Err(service::Error::Refused(problem)) => {
                pages::access_form(link.has_password(), &request.headers, Some(problem))
            }
            Err(error) => {
                tracing::warn!(%error, "cannot let a visitor through");
                Page::Unavailable.response()
            }
        }
    }

    pub(super) fn answer_outcome(
        &self,
        outcome: VisitOutcome,
        link: &SmartLink,
        request: Parts,
        peer: IpAddr,
        now: Timestamp,
    ) -> Response {
        match outcome {
            VisitOutcome::Go(Redirect { location, variant, status, max_age }) => {
                self.count(&link.target, variant, &request, peer, now);
                let status = StatusCode::from_u16(status).unwrap_or(StatusCode::FOUND);
                let mut response = redirect(status, location, request.headers);
                let cacheable =
                    max_age.map(|seconds| format!("public, max-age={seconds}").try_into());
                if let Some(Ok(value)) = cacheable {
                    response.headers_mut().insert(header::CACHE_CONTROL, value);
                }
                response
            }
            VisitOutcome::Fallback(location) => {
                redirect(StatusCode::FOUND, location, request.headers)
            }
            VisitOutcome::Card(page) => {
                // As a bot's, wherever a redirect would have been.
                if page.destination.is_some() {
                    self.count(&link.target, 0, &request, peer, now);
                }
                pages::card(&self.service, page)
            }
            VisitOutcome::NotYet => Page::NotYet.response(),
            VisitOutcome::Gone(why) => Page::Gone(why).response(),
            VisitOutcome::Preview(Some(preview)) => pages::preview(&self.service, preview),
            VisitOutcome::Preview(None) => Page::NoPreview.response(),
            VisitOutcome::Unforwardable(why) => Page::Unforwardable(why).response(),
            VisitOutcome::SignIn => {
                redirect(StatusCode::FOUND, self.sign_in_url(&request).into(), request.headers)
            }
            VisitOutcome::Ask { password } => pages::access_form(password, &request.headers, None),
        }
    }

    /// Where a visitor shows that they are a member, and is then sent back from.
    fn sign_in_url(&self, Parts { uri, headers, .. }: &Parts) -> String {
        let site = self.service.policies.custom_domain(|| host(uri, headers));
        let query = split_pass(uri.query()).0.map(|query| format!("?{query}")).unwrap_or_default();
        let path = format!("{}{query}", code(uri));
        self.service
            .settings
            .url(&app::paths::open(site.as_ref().map(|it| it.host.as_str()), &path))
    }
}

/// What the password or Continue page sends.
struct Form {
    password: String,
    referrer: Option<HeaderValue>,
}

impl Form {
    async fn read(body: Body) -> Result<Self, Problem> {
        let body = Limited::new(body, FORM_BYTES).collect();
        let Ok(Ok(form)) = tokio::time::timeout(FORM_TIME, body).await else {
            let detail =
                format!("The form did not arrive whole, or has more than {FORM_BYTES} bytes.");
            return Err(Problem::new(ProblemCode::BadRequest, detail));
        };
        let form = form.to_bytes();
        let field = |wanted: &str| {
            let field = form_urlencoded::parse(&form).find(|(name, _)| name == wanted);
            field.map(|(_, value)| value.into_owned())
        };
        Ok(Self {
            password: field("password").unwrap_or_default(),
            referrer: field("referrer").and_then(|host| format!("https://{host}/").try_into().ok()),
        })
    }
}
