//! Who may remove an account, and what they may choose for its links.

mod authorship;
mod row;
mod steps;

use std::{sync::Arc, time::Duration};

use model::{JobState, Problem, ProblemCode, UserId, admin::INHERITED_ACCOUNTS};
use store::{Store, boxed};

pub(crate) use self::row::LinkDisposition;
use self::row::Removal;
use super::user_status::UserUpdater;
use crate::{
    Error, Result,
    audit::AuditLog,
    auth::{Invitations, SignIn},
    context::Context,
    job_store::{JobStore, PAGE_WAIT},
    links::{Indexes, LinkUpdater, Tags},
    moderation::AbuseReports,
    policy::Policies,
    roles::{Actor, Admin, Client, Owner, UserAdmin},
    users::{Account, Email, Users, no_such_user, signed_out},
    workspaces::Workspaces,
};

#[derive(Clone)]
pub struct AccountRemoval {
    pub(crate) store: Store,
    pub(crate) context: Context,
    pub(crate) audit: Arc<AuditLog>,
    pub(crate) jobs: Arc<JobStore>,
    pub(crate) users: Arc<Users>,
    pub(crate) workspaces: Arc<Workspaces>,
    pub(crate) invitations: Arc<Invitations>,
    pub(crate) sign_in: Arc<SignIn>,
    pub(crate) policies: Arc<Policies>,
    pub(crate) indexes: Arc<Indexes>,
    pub(crate) link_updater: Arc<LinkUpdater>,
    pub(crate) tags: Arc<Tags>,
    pub(crate) abuse_reports: Arc<AbuseReports>,
    pub(crate) user_updater: Arc<UserUpdater>,
}

impl AccountRemoval {
    /// Erases the caller's links, clicks and personal details. Their codes stay reserved.
    #[boxed]
    pub async fn delete_own(
        &self,
        caller: &Owner,
        confirmation: &str,
        client: &Client,
    ) -> Result<()> {
        let actor = caller.member().actor();
        let email = Email::parse(&actor.user().email)?;
        let wrong = |detail| Problem::new(ProblemCode::WrongCredentials, detail).at("confirmation");
        if self.sign_in.has_password(&actor.account_holder()?).await? {
            match self.sign_in.check_password(&email, confirmation, client).await {
                Err(Error::Refused(Problem { code: ProblemCode::WrongCredentials, .. })) => {
                    return Err(wrong("That is not your password.").into());
                }
                checked => checked?,
            };
        } else if Email::parse(confirmation).ok() != Some(email) {
            return Err(wrong("Type your email address to confirm.").into());
        }
        let removed = self.users.account(actor.user().id).await?.ok_or_else(signed_out)?;
        removed.still_admits(actor)?;
        self.begin_and_wait(actor, removed, LinkDisposition::Erase, None).await.map(drop)
    }

    /// Hands a user's links and statistics to the new owner with this address, or else erases them.
    /// Returns whether that has ended; if not, a job goes on with it.
    #[boxed]
    pub async fn remove(
        &self,
        caller: &UserAdmin,
        id: UserId,
        new_owner: Option<&str>,
    ) -> Result<bool> {
        let removed = self.users.account(id).await?.ok_or_else(no_such_user)?;
        let disposition = match new_owner {
            Some(new_owner) => {
                LinkDisposition::HandTo(self.check_new_owner(&removed, new_owner).await?)
            }
            None => LinkDisposition::Erase,
        };
        self.begin_and_wait(caller.actor(), removed, disposition, Some(caller.admin().clone()))
            .await
    }

    /// Lets a command that was cut short be run again, with no server to finish it.
    #[boxed]
    pub(crate) async fn resume(&self, email: &str, disposition: LinkDisposition) -> Result<bool> {
        let email = Email::parse(email)?;
        if self.users.account_of(&email.identity()).await?.is_some() {
            return Ok(false);
        }
        let is_cut_short = |it: &Removal| it.email == email.as_str() && it.applied_at.is_none();
        let Some(removal) = self.under_way().await?.into_iter().find(is_cut_short) else {
            return Ok(false);
        };
        removal.agrees_with(disposition)?;
        self.start_job(&removal).await?.wait(Duration::MAX).await.map(|_| true)
    }

    async fn check_new_owner(&self, removed: &Account, new_owner: &str) -> Result<UserId> {
        let new_owner = self.users.account_named(new_owner).await.map_err(|error| match error {
            Error::Refused(problem) => Problem::invalid("heir", problem.detail).into(),
            other => other,
        })?;
        let email = &new_owner.user.email;
        let detail = if new_owner.user.id == removed.user.id {
            "A user's links cannot be handed to that same user.".into()
        } else if new_owner.is_suspended {
            format!("{email} is suspended, so the links would stop. Choose another new owner.")
        } else if new_owner.inherited.len() + removed.owners().len() > INHERITED_ACCOUNTS {
            format!(
                "{email} would hold the links of more than {INHERITED_ACCOUNTS} removed users. \
                 Choose another new owner."
            )
        } else {
            return Ok(new_owner.user.id);
        };
        Err(Problem::invalid("heir", detail).into())
    }

    #[boxed]
    pub(crate) async fn begin_and_wait(
        &self,
        caller: &Actor,
        removed: Account,
        disposition: LinkDisposition,
        logged_for: Option<Admin>,
    ) -> Result<bool> {
        let (this, caller) = (self.clone(), caller.clone());
        self.context.to_the_end(async move {
            if removed.is_acting_admin() && !caller.is_operator() {
                this.user_updater.step_down(removed.user.id, |account| account.user.is_admin = false).await?;
            }
            if disposition == LinkDisposition::Keep {
                // The clean-up cannot fix links that are nobody's.
                this.user_updater.fix_links_of(std::slice::from_ref(&removed)).await?;
            }
            let removal = this.begin(&removed, disposition).await?;
            let logged = match logged_for {
 Some(admin) => this.audit.record(&admin, action(disposition), &removal.user.to_string()).await,
                None => Ok(()),
            };
            // A command has no server that would go on with the job.
            let patience = if caller.is_operator() { Duration::MAX } else { PAGE_WAIT };
            let job = async { this.start_job(&removal).await?.wait(patience).await };
            match logged.and(job.await) {
                // The account is gone, so "try again" would be wrong advice.
                Err(error) if !caller.is_operator() => {
                    tracing::warn!(%error, "the rest of an account's removal is left for later");
                    Ok(false)
                }
                job => Ok(job?.state == JobState::Done),
            }
        })
        .await
    }
}

fn action(disposition: LinkDisposition) -> &'static str {
    match disposition {
        LinkDisposition::Keep => "removed, keeping their links, the user",
        LinkDisposition::Erase => "removed, erasing their links, the user",
        LinkDisposition::HandTo(_) => "removed, handing over their links, the user",
    }
}
