//! The request that a page or a server function is answering.

use std::sync::{Arc, OnceLock};

use http::{HeaderMap, header};
use jiff::tz::TimeZone;
use leptos::{prelude::*, server_fn::ServerFn};
use model::{Problem, ProblemCode};
use service::{Actor, Client, Member, Service};

use super::{cookies, outcome::outcome_in, zone};
use crate::{Boot, Failure, Outcome, calls::auth::SignIn, paths};

pub(super) const SESSION_COOKIE: &str = "__session";

#[derive(Clone)]
pub struct PageRequest {
    pub service: Arc<Service>,
    pub client: Client,
    pub session: Option<String>,
    pub(crate) zone: TimeZone,
    /// The browser has left the page to send a form, and wants another page.
    pub wants_a_page: bool,
    outcome: Option<Outcome>,
    /// Only those that hold cookies.
    cookies: Arc<HeaderMap>,
    /// The slug in a page's address, or the id in a tab's prefix.
    workspace: Option<String>,
    is_page: bool,
    /// A page calls several functions, and these are looked up once for them all.
    actor: Arc<OnceLock<Result<Actor, Problem>>>,
    caller: Arc<OnceLock<Result<Member, Problem>>>,
}

impl PageRequest {
    pub fn new(
        service: Arc<Service>,
        client: Client,
        headers: &HeaderMap,
        workspace: Option<String>,
    ) -> Self {
        let accept = headers.get(header::ACCEPT).and_then(|accept| accept.to_str().ok());
        Self {
            service,
            client,
            session: session_token(headers),
            zone: zone::named(&cookies::read(headers, "zone").unwrap_or_default()),
            wants_a_page: accept.is_some_and(|accept| accept.contains("text/html")),
            outcome: outcome_in(headers),
            cookies: Arc::new(
                headers
                    .get_all(header::COOKIE)
                    .iter()
                    .map(|it| (header::COOKIE, it.clone()))
                    .collect(),
            ),
            workspace,
            is_page: false,
            actor: Arc::default(),
            caller: Arc::default(),
        }
    }

    /// For the page at this path.
    pub fn at(self, path: &str) -> Self {
        Self { workspace: paths::split_root(path).0.map(String::from), is_page: true, ..self }
    }

    pub async fn actor(&self) -> Result<Actor, Problem> {
        if let Some(known) = self.actor.get() {
            return known.clone();
        }
        let actor = self.service.sessions.authenticate(self.session.as_deref().unwrap_or_default());
        let actor = actor.await.map_err(|error| match Problem::from(error) {
            // That leads to the sign-in form, which tells them why.
            Problem { code: ProblemCode::Suspended, detail, .. } => {
                Problem::new(ProblemCode::Unauthenticated, detail)
            }
            problem => problem,
        });
        self.actor.get_or_init(|| actor).clone()
    }

    pub async fn caller(&self) -> Result<Member, Problem> {
        if let Some(known) = self.caller.get() {
            return known.clone();
        }
        let (actor, workspaces) = (self.actor().await?, &self.service.workspaces);
        let caller = match &self.workspace {
            Some(slug) => workspaces.enter_by_slug(actor, slug).await,
            None => workspaces.enter_default(actor).await,
        };
        self.caller.get_or_init(|| caller.map_err(Problem::from)).clone()
    }

    /// That the reader of a shared report has given its password.
    pub(crate) fn report_proof(&self, token: &str) -> Option<String> {
        cookies::read(&self.cookies, &report_cookie(token))
    }

    /// What the addresses in the answer name their workspace by.
    pub(crate) fn slug(&self) -> Option<String> {
        match self.is_page {
            true => self.workspace.clone(),
            false => self.caller.get()?.as_ref().ok()?.workspace().slug.clone(),
        }
    }

    pub async fn boot(&self, needs_session: bool) -> Result<Boot, Problem> {
        let service = &self.service;
        let mut boot = Boot {
            user: self.actor().await.ok().map(|actor| actor.user().clone()),
            methods: service.sign_in.methods(),
            brand: crate::Brand::get(),
            base_url: service.settings.url(""),
            zone: zone::name(&self.zone),
            now: service.now(),
            outcome: self.outcome.clone(),
            ..Boot::default()
        };
        if !needs_session {
            return Ok(boot);
        }
        let caller = self.caller().await?;
        service.workspaces.note_opened(&caller).await;
        let workspaces = service.workspaces.memberships(caller.actor()).await?;
        if self.workspace.is_some() {
            boot.members =
                service.members.list(&caller).await?.into_iter().map(|it| it.email).collect();
        }
        if self.workspace.is_some() || workspaces.len() > 1 {
            boot.workspaces = workspaces;
        }
        Ok(Boot { workspace: Some(caller.membership()), ..boot })
    }

    pub(crate) fn get() -> Result<Self, Problem> {
        use_context().ok_or_else(|| Problem::new(ProblemCode::Internal, "The request is gone."))
    }

    pub(crate) async fn signed_in() -> Result<(Arc<Service>, Member), Problem> {
        let request = Self::get()?;
        Ok((request.service.clone(), request.caller().await?))
    }

    /// For a function that changes something: it counts against the user's rate of writes.
    pub(crate) async fn writing() -> Result<(Arc<Service>, Member), Problem> {
        let (service, caller) = Self::signed_in().await?;
        service.rate_limits.admit(&caller, true).await?;
        Ok((service, caller))
    }
}

impl From<service::Error> for Failure {
    fn from(error: service::Error) -> Self {
        Problem::from(error).into()
    }
}

/// One for each report, so that two can be open at once.
pub(super) fn report_cookie(token: &str) -> String {
    format!("report-{}", token.chars().rev().take(8).collect::<String>())
}

pub fn is_sign_in(path: &str) -> bool {
    path == SignIn::PATH
}

pub fn session_token(headers: &HeaderMap) -> Option<String> {
    cookies::read(headers, SESSION_COOKIE)
}
