//! The one-time link with which a local user chooses a new password.
//!
//! Its hash is in the user's own row, so one conditional write spends it and sets the password.

use std::sync::Arc;

use jiff::SignedDuration;
use model::{
    Problem, ProblemCode, UserId,
    admin::{OneTimeLink, RESET_LINK_HOURS},
};
use store::{Decision, KeyRange, Row, Store, Table, boxed};

use crate::{
    Error, Result,
    audit::AuditLog,
    auth::{
        secret::Secret,
        sessions::{SessionToken, Sessions},
    },
    context::Context,
    passwords::Passwords,
    roles::{Client, OPERATOR, UserAdmin},
    settings::Settings,
    users::{Account, Reset, Users},
};

pub struct ResetLinks {
    pub(crate) store: Store,
    pub(crate) context: Context,
    pub(crate) settings: Arc<Settings>,
    pub(crate) audit: Arc<AuditLog>,
    pub(crate) passwords: Arc<Passwords>,
    pub(crate) users: Arc<Users>,
    pub(crate) sessions: Arc<Sessions>,
    pub(crate) uses_firebase: bool,
}

impl ResetLinks {
    /// Ends any earlier link of theirs. Their password works until this one is used.
    #[boxed]
    pub async fn create(&self, caller: &UserAdmin, id: UserId) -> Result<OneTimeLink> {
        if self.uses_firebase {
            let detail = "Firebase mails the reset links. They can ask for one at /app/reset.";
            return Err(Error::new(ProblemCode::InvalidInput, detail));
        }
        let (secret, token) = Secret::draw(id, &self.context.random);
        let expires_at = self.context.stamp() + SignedDuration::from_hours(RESET_LINK_HOURS.into());
        let reset = Some(Reset { hash: secret.id, expires_at, made_by: caller.actor().user().id });
        self.users.change_account(id, |account| account.reset = reset.clone()).await?;
        self.audit.record_about_user(caller.admin(), "made a reset link for", id).await?;
        Ok(OneTimeLink {
            url: self.settings.url(&format!("/app/new-password?token={token}")),
            expires_at,
        })
    }

    /// The address whose password the link sets, if it can still be used.
    #[boxed]
    pub async fn check(&self, token: &str) -> Result<String> {
        let secret = Secret::parse(token).ok_or_else(spent)?;
        let account = self.users.account(secret.user).await?;
        let account = account.filter(|it| self.is_reset_by(&secret, it)).ok_or_else(spent)?;
        // Otherwise an admin could keep a way into any account for after their removal.
        let maker = account.reset.as_ref().ok_or_else(spent)?.made_by;
        if maker != OPERATOR
            && !self.users.account(maker).await?.is_some_and(|it| it.is_acting_admin())
        {
            return Err(spent().into());
        }
        account.refuse_if_suspended()?;
        Ok(account.user.email)
    }

    /// Ends all of the user's sessions, and starts a new one.
    #[boxed]
    pub async fn redeem(
        &self,
        token: &str,
        password: &str,
        client: &Client,
    ) -> Result<SessionToken> {
        self.check(token).await?;
        let secret = Secret::parse(token).ok_or_else(spent)?;
        let hash = self.passwords.hash(password.to_owned()).await?;
        // Again, since its maker may have lost their role while the hash waited.
        self.check(token).await?;
        let spend = |account: &mut Account| {
            if !self.is_reset_by(&secret, account) {
                return Err(spent().into());
            }
            account.set_password(Some(hash.clone()));
            account.refuse_if_suspended()
        };
        self.sessions.start(&self.users.try_change_account(secret.user, spend).await?, client).await
    }

    pub(crate) async fn delete_where(
        &self,
        is_over: impl Fn(&Reset) -> bool + Send + Sync,
    ) -> Result<()> {
        let clear = |row: Option<&Row>| match row.map(Account::read).transpose()?.flatten() {
            Some(account) if account.reset.as_ref().is_some_and(&is_over) => {
                Ok(Decision::Write(Account { reset: None, ..account }.fields(), ()))
            }
            _ => Ok(Decision::Leave(())),
        };
        let store = self.store.patient();
        let mut pages = store.pages(Table::Users, KeyRange::all(), 500);
        while let Some(rows) = pages.next().await? {
            for row in rows {
                let key = row.key.clone();
                store
                    .update_from(Some(row), Table::Users, &key, self.context.nonce(), clear)
                    .await?;
            }
        }
        Ok(())
    }

    fn is_reset_by(&self, secret: &Secret, account: &Account) -> bool {
        let reset = account.reset.as_ref().filter(|_| !self.uses_firebase);
        reset.is_some_and(|reset| reset.hash == secret.id && self.context.now() < reset.expires_at)
    }
}

fn spent() -> Problem {
    let detail = "This reset link has been used, replaced or has expired. Ask for a new one.";
    Problem::new(ProblemCode::LinkExpired, detail)
}
