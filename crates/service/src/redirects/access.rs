//! Visits to a link with a password, a click limit or a Continue page.

use std::sync::{Arc, atomic::Ordering};

use clicks::Agent;
use model::ProblemCode;

use super::{
    entry::Gone,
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
}

impl AccessChecks {
    /// Answers a visit that brings no form.
    pub async fn check(
        &self,
        link: &SmartLink,
        request: &VisitRequest<'_>,
    ) -> Result<VisitOutcome> {
        if let Some(outcome) = self.decide(link, request) {
            return Ok(outcome);
        }
        let password = link.has_password();
        if !password && !link.options().confirm && !is_program(request).await? {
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
        if let Some(outcome) = self.decide(link, request) {
            return Ok(outcome);
        }
        if link.options().max_clicks.is_some() && is_program(request).await? {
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

async fn is_program(request: &VisitRequest<'_>) -> Result<bool> {
    if request.is_probe {
        return Ok(true);
    }
    let user_agent = request.user_agent.to_vec();
    tokio::task::spawn_blocking(move || Agent::is_bot(&user_agent)).await.map_err(Error::internal)
}
