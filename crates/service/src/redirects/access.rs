//! Visits to a link with a password, a click limit or a Continue page, or that is for members.

use std::sync::{Arc, atomic::Ordering};

use clicks::Agent;
use model::ProblemCode;

use super::{
    entry::Gone,
    members_only::MembersOnly,
    smart::{SmartLink, VisitOutcome, VisitRequest},
};
use crate::{
    Error, Result, limits::RateLimits, passwords::Passwords, settings::Settings,
    stored_link::StoredLinks,
};

pub struct AccessChecks {
    pub(crate) settings: Arc<Settings>,
    pub(crate) rate_limits: Arc<RateLimits>,
    pub(crate) passwords: Arc<Passwords>,
    pub(crate) stored_links: Arc<StoredLinks>,
    pub(crate) members_only: Arc<MembersOnly>,
}

impl AccessChecks {
    /// Answers a visit that brings no form.
    pub async fn check(
        &self,
        link: &SmartLink,
        request: &VisitRequest<'_>,
    ) -> Result<VisitOutcome> {
        self.if_admitted(link, request, self.check_visit(link, request)).await
    }

    async fn check_visit(
        &self,
        link: &SmartLink,
        request: &VisitRequest<'_>,
    ) -> Result<VisitOutcome> {
        let (password, is_limited) = (link.has_password(), link.options().max_clicks.is_some());
        if !(password || link.options().confirm || is_limited && is_program(request)) {
            return self.let_through(link, request).await;
        }
        if let Some(limit) = link.options().max_clicks {
            let id = link.target.link;
            if self.stored_links.uses(vec![id]).await?.get(&id) >= Some(&limit) {
                return Ok(used_up(link));
            }
        }
        Ok(VisitOutcome::Ask { password })
    }

    /// Answers the link's form.
    pub async fn submit_form(
        &self,
        link: &SmartLink,
        request: &VisitRequest<'_>,
        password: &str,
    ) -> Result<VisitOutcome> {
        self.if_admitted(link, request, self.check_form(link, request, password)).await
    }

    /// Goes on to `then` if the link is live, and the visitor a member where it asks for one.
    async fn if_admitted(
        &self,
        link: &SmartLink,
        request: &VisitRequest<'_>,
        then: impl Future<Output = Result<VisitOutcome>>,
    ) -> Result<VisitOutcome> {
        if let Some(outcome) = self.decide(link, request) {
            return Ok(outcome);
        }
        if !link.is_for_members() {
            return then.await;
        }
        if !self.members_only.admits(&link.target, request.proof).await? {
            return Ok(VisitOutcome::SignIn);
        }
        let outcome = match link.closed(request.at) {
            Some(outcome) => outcome,
            None => then.await?,
        };
        let leads_on = matches!(outcome, VisitOutcome::Go(_) | VisitOutcome::Fallback(_));
        match request.proof.pass.filter(|_| leads_on) {
            Some(pass) if !self.members_only.spend(&link.target, pass).await? => {
                Ok(VisitOutcome::SignIn)
            }
            _ => Ok(outcome),
        }
    }

    async fn check_form(
        &self,
        link: &SmartLink,
        request: &VisitRequest<'_>,
        password: &str,
    ) -> Result<VisitOutcome> {
        if link.options().max_clicks.is_some() && is_program(request) {
            let detail = "This link can be opened only a few times, so it opens only in a browser.";
            return Err(Error::new(ProblemCode::Forbidden, detail));
        }
        if let Some(hash) = &link.extras.password_hash {
            let guess = async {
                match self.passwords.visitors.verify(password, Some(hash.clone())).await? {
                    true => Ok(()),
                    false => {
                        Err(Error::new(ProblemCode::WrongCredentials, "That password is wrong."))
                    }
                }
            };
            self.rate_limits
                .guess_link_password(&format!("link {}", link.target.link), request.address, guess)
                .await?;
        }
        self.let_through(link, request).await
    }

    async fn let_through(
        &self,
        link: &SmartLink,
        request: &VisitRequest<'_>,
    ) -> Result<VisitOutcome> {
        // First, so that a visit that leads nowhere uses nothing.
        let redirect = match link.redirect(request) {
            Ok(redirect) => redirect,
            Err(why) => return Ok(VisitOutcome::Unforwardable(why)),
        };
        match link.options().max_clicks {
            Some(limit) if !self.stored_links.take_use(link.target.link, limit).await? => {
                Ok(used_up(link))
            }
            _ => Ok(VisitOutcome::Go(redirect)),
        }
    }
}

fn used_up(link: &SmartLink) -> VisitOutcome {
    link.is_used_up.store(true, Ordering::Relaxed);
    link.fall_back(VisitOutcome::Gone(Gone::UsedUp))
}

fn is_program(request: &VisitRequest<'_>) -> bool {
    request.is_probe || Agent::is_bot(request.user_agent)
}
