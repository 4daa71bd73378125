//! The request that a page or a server function is answering.

use std::sync::{Arc, OnceLock};

use http::{HeaderMap, header};
use jiff::tz::TimeZone;
use leptos::{prelude::*, server_fn::ServerFn};
use model::{Problem, ProblemCode, User};
use service::{Actor, Client, Member, Service};

use super::{cookies, outcome::outcome_in, zone};
use crate::{Boot, Failure, Outcome, calls::auth::SignIn};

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
    /// A page calls several functions, and its session is looked up once for them all.
    caller: Arc<OnceLock<Result<Member, Problem>>>,
}

impl PageRequest {
    pub fn new(service: Arc<Service>, client: Client, headers: &HeaderMap) -> Self {
        let accept = headers.get(header::ACCEPT).and_then(|accept| accept.to_str().ok());
        Self {
            service,
            client,
            session: session_token(headers),
            zone: zone::named(&cookies::read(headers, "zone").unwrap_or_default()),
            wants_a_page: accept.is_some_and(|accept| accept.contains("text/html")),
            outcome: outcome_in(headers),
            caller: Arc::default(),
        }
    }

    pub async fn caller(&self) -> Result<Member, Problem> {
        if let Some(known) = self.caller.get() {
            return known.clone();
        }
        let caller =
            self.service.sessions.authenticate(self.session.as_deref().unwrap_or_default());
        let caller =
            caller.await.map(Actor::enter_workspace).map_err(|error| match Problem::from(error) {
                // That leads to the sign-in form, which tells them why.
                Problem { code: ProblemCode::Suspended, detail, .. } => {
                    Problem::new(ProblemCode::Unauthenticated, detail)
                }
                problem => problem,
            });
        self.caller.get_or_init(|| caller).clone()
    }

    pub fn boot(&self, user: Option<User>) -> Boot {
        Boot {
            user,
            methods: self.service.sign_in.methods(),
            base_url: self.service.settings.url(""),
            zone: zone::name(&self.zone),
            now: self.service.now(),
            outcome: self.outcome.clone(),
        }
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
        service.rate_limits.admit(&caller, true)?;
        Ok((service, caller))
    }
}

impl From<service::Error> for Failure {
    fn from(error: service::Error) -> Self {
        Problem::from(error).into()
    }
}

pub fn is_sign_in(path: &str) -> bool {
    path == SignIn::PATH
}

pub fn session_token(headers: &HeaderMap) -> Option<String> {
    cookies::read(headers, SESSION_COOKIE)
}
