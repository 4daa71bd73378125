//! Who may remove an account or a workspace, and what they may choose for the links.

mod account;
mod authorship;
mod row;
mod steps;

use std::{sync::Arc, time::Duration};

use model::{JobState, Problem, ProblemCode, UserId, admin::INHERITED_ACCOUNTS};
use store::{Store, boxed};
use use_case::use_case;

use self::row::Removal;
pub(crate) use self::row::{LinkDisposition, Target};
use super::user_status::UserUpdater;
use crate::{
    Error, Result,
    audit::AuditLog,
    auth::{Invitations, MemberInvitations, SignIn},
    context::Context,
    job_store::{JobStore, PAGE_WAIT},
    links::{Indexes, LinkUpdater, Tags},
    moderation::AbuseReports,
    policy::Policies,
    roles::{AccountHolder, Actor, Admin, Client, Owner, UserAdmin},
    text::fold,
    users::{Account, Email, Users, no_such_user, signed_out},
    webhooks::Webhooks,
    workspaces::{WorkspaceRow, Workspaces},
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
    pub(crate) member_invitations: Arc<MemberInvitations>,
    pub(crate) sign_in: Arc<SignIn>,
    pub(crate) policies: Arc<Policies>,
    pub(crate) indexes: Arc<Indexes>,
    pub(crate) link_updater: Arc<LinkUpdater>,
    pub(crate) tags: Arc<Tags>,
    pub(crate) webhooks: Arc<Webhooks>,
    pub(crate) abuse_reports: Arc<AbuseReports>,
    pub(crate) user_updater: Arc<UserUpdater>,
}

impl AccountRemoval {
    /// Erases the caller's personal details, and the workspaces that they have to themselves.
    /// The links' codes stay reserved.
    #[use_case]
    pub async fn delete_own(
        &self,
        caller: &AccountHolder,
        confirmation: &str,
        client: &Client,
    ) -> Result<()> {
        let actor = caller.actor();
        self.refuse_a_last_owner(actor).await?;
        let email = Email::parse(&actor.user().email)?;
        let wrong = |detail| Problem::new(ProblemCode::WrongCredentials, detail).at("confirmation");
        if self.sign_in.has_password(caller).await? {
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
        self.remove_account(actor, removed, LinkDisposition::Erase, None).await.map(drop)
    }

    /// Hands a user's links and statistics to the new owner with this address, or else erases them.
    /// Returns whether that has ended; if not, a job goes on with it.
    #[use_case]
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
        self.remove_account(caller.actor(), removed, disposition, Some(caller.admin().clone()))
            .await
    }

    /// Erases the workspace's links and clicks. `confirmation` is its name.
    #[use_case]
    pub async fn delete_workspace(&self, caller: &Owner, confirmation: &str) -> Result<bool> {
        let (actor, workspace) = (caller.member().actor(), caller.member().workspace());
        // Phones and keyboards differ in their apostrophes.
        let plain = |name: &str| fold(name.trim()).replace('’', "'");
        if plain(confirmation) != plain(&workspace.name) {
            let detail = format!("Type the workspace's name, “{}”, to confirm.", workspace.name);
            return Err(Problem::invalid("confirmation", detail).into());
        }
        self.begin_and_wait(actor, Removal::of_workspace(workspace.id, self.context.stamp()), None)
            .await
    }

    /// The same for anyone's, by its slug. Returns whether that has ended.
    #[use_case]
    pub async fn remove_workspace(&self, caller: &UserAdmin, workspace: &str) -> Result<bool> {
        let row = self.workspaces.find(workspace).await?;
        let logged = (caller.admin().clone(), "deleted the workspace", row.slug());
        let removal = Removal::of_workspace(row.id, self.context.stamp());
        self.begin_and_wait(caller.actor(), removal, Some(logged)).await
    }

    /// They can choose who takes over, so nobody is made an owner by chance.
    async fn refuse_a_last_owner(&self, actor: &Actor) -> Result<()> {
        let user = actor.user().id;
        let rows = self.workspaces.rows_with(user, actor.workspaces()).await?;
        let is_needed = |row: &&WorkspaceRow| {
            row.is_last_owner(user) && !row.has_only(user) && !row.is_suspended
        };
        let Some(row) = rows.iter().find(is_needed) else {
            return Ok(());
        };
        let detail = format!(
            "You are the last owner of “{}”. Make someone else an owner, or delete it, first.",
            self.workspaces.describe(row).await?.name
        );
        Err(Error::new(ProblemCode::Forbidden, detail))
    }

    /// Lets a command that was cut short be run again, with no server to finish it.
    #[boxed]
    pub(crate) async fn resume(&self, email: &str, disposition: LinkDisposition) -> Result<bool> {
        let email = Email::parse(email)?;
        if self.users.account_of(&email.identity()).await?.is_some() {
            return Ok(false);
        }
        let is_cut_short =
            |it: &Removal| it.email.as_deref() == Some(email.as_str()) && it.applied_at.is_none();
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
        } else if new_owner.workspaces.inherited.len() + removed.first_owners().len()
            > INHERITED_ACCOUNTS
        {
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
    pub(crate) async fn remove_account(
        &self,
        caller: &Actor,
        removed: Account,
        disposition: LinkDisposition,
        logged_for: Option<Admin>,
    ) -> Result<bool> {
        let (this, caller, user) = (self.clone(), caller.clone(), removed.user.id);
        let remove = async move {
            if removed.is_acting_admin() && !caller.is_operator() {
                this.user_updater.step_down(user, |account| account.user.is_admin = false).await?;
            }
            if disposition == LinkDisposition::Keep {
                // The clean-up cannot fix links that are nobody's.
                this.workspaces.align_links_of(user).await?;
            }
            let logged = logged_for.map(|admin| (admin, action(disposition), user.to_string()));
            let removal = Removal::of_account(&removed, disposition, this.context.stamp());
            this.begin_and_wait(&caller, removal, logged).await
        };
        self.context.to_the_end(remove).await
    }

    /// `logged` is an entry for the admin log: who, the action and its subject.
    #[boxed]
    async fn begin_and_wait(
        &self,
        caller: &Actor,
        removal: Removal,
        logged: Option<(Admin, &'static str, String)>,
    ) -> Result<bool> {
        let (this, is_operator) = (self.clone(), caller.is_operator());
        let remove = async move {
            let removal = this.begin(removal).await?;
            let logged = match logged {
                Some((admin, action, subject)) => this.audit.record(&admin, action, &subject).await,
                None => Ok(()),
            };
            // A command has no server that would go on with the job.
            let patience = if is_operator { Duration::MAX } else { PAGE_WAIT };
            let job = async { this.start_job(&removal).await?.wait(patience).await };
            match logged.and(job.await) {
                // It is gone, so "try again" would be wrong advice.
                Err(error) if !is_operator => {
                    tracing::warn!(%error, "the rest of a removal is left for later");
                    Ok(false)
                }
                job => Ok(job?.state == JobState::Done),
            }
        };
        self.context.to_the_end(remove).await
    }
}

fn action(disposition: LinkDisposition) -> &'static str {
    match disposition {
        LinkDisposition::Keep => "removed, keeping their links, the user",
        LinkDisposition::Erase => "removed, erasing their links, the user",
        LinkDisposition::HandTo(_) => "removed, handing over their links, the user",
    }
}
