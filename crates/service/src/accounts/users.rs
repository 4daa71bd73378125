//! The operator's use cases: adding, listing and changing users.

use model::{
    Problem, ProblemCode, Tier, User, UserId,
    admin::{ManagedUser, UserPatch},
    limits,
};
use store::{Decision, KeyRange, Row, Table};

use super::{Caller, account::Account, caller::Via, email::Email};
use crate::{Result, Service, text};

#[derive(Clone, Debug, Default)]
pub struct NewUser {
    pub email: String,
    pub name: Option<String>,
    /// Without one they cannot sign in with a local account, but can have API keys.
    pub password: Option<String>,
    pub is_admin: bool,
    /// By default `unlimited` for an admin, and `free` for anyone else.
    pub tier: Option<Tier>,
}

#[derive(Clone, Debug, Default)]
pub struct UserChange {
    pub name: Option<String>,
    /// Also ends all their sessions.
    pub password: Option<String>,
    pub is_admin: Option<bool>,
    pub is_suspended: Option<bool>,
    pub tier: Option<Tier>,
}

impl Service {
    pub async fn add_user(&self, new: NewUser) -> Result<User> {
        Ok(self.insert_account(self.draft_account(new).await?).await?.user)
    }

    /// Oldest first.
    pub async fn users(&self) -> Result<Vec<ManagedUser>> {
        let mut users = Vec::new();
        let mut pages = self.store.patient().pages(Table::Users, KeyRange::all(), 1000);
        while let Some(rows) = pages.next().await? {
            for row in &rows {
                users.extend(Account::read(row)?.map(Account::into_managed));
            }
        }
        users.sort_by_key(|managed| managed.user.created_at);
        Ok(users)
    }

    pub async fn change_user(&self, email: &str, change: UserChange) -> Result<ManagedUser> {
        let before = self.account_named(email).await?.user;
        let (id, operator) = (before.id, Caller::operator());
        let UserChange { name, password, is_admin, tier, is_suspended } = change;
        let name = name.as_deref().map(checked_name).transpose()?;
        let hash = self.hash_local_password(password).await?;
        let changed = self.change_account(id, |account| {
            account.user.name = name.clone().unwrap_or(account.user.name.take());
            if hash.is_some() {
                account.set_password(hash.clone());
            }
        });
        if changed.await?.user.name != before.name {
            self.log_action_on(&operator, "changed the name of", id).await?;
        }
        if hash.is_some() {
            self.log_action_on(&operator, "set the password of", id).await?;
        }
        self.update_user(&operator, id, UserPatch { tier, is_admin, is_suspended }).await
    }

    /// Lets the command line call any use case as this user.
    pub async fn act_as(&self, email: &str) -> Result<Caller> {
        self.account_named(email).await?.into_caller(Via::Operator)
    }

    /// Checks a new user and hashes their password, writing nothing.
    pub(super) async fn draft_account(&self, new: NewUser) -> Result<Account> {
        let user = User {
            id: UserId::draw(&self.random),
            email: Email::parse(&new.email)?.as_str().to_owned(),
            name: checked_name(new.name.as_deref().unwrap_or_default())?,
            tier: new.tier.unwrap_or(if new.is_admin { Tier::Unlimited } else { Tier::Free }),
            is_admin: new.is_admin,
            created_at: self.stamp(),
        };
        let password_hash = self.hash_local_password(new.password).await?;
        Ok(Account::new(user, password_hash))
    }

    /// Claims the address, and then the row of whichever id the address leads to. An attempt
    /// that died between the two is thus finished by the next.
    pub(super) async fn insert_account(&self, mut account: Account) -> Result<Account> {
        let identity = Email::parse(&account.user.email)?.identity();
        let fresh = account.user.id;
        let mut removed = None;
        loop {
            let id = self.claim_identity(&identity, Some(fresh), removed).await?.unwrap_or(fresh);
            account.user.id = id;
            let decide = |row: Option<&Row>| match row {
                None => Ok(Decision::Write(account.fields(), None)),
                Some(row) => Ok(Decision::Leave(Some(Account::read(row)?))),
            };
            match self
                .store
                .update(Table::Users, &id.to_string(), self.random.u64(), decide)
                .await?
            {
                None => return Ok(account),
                Some(Some(_)) => return Err(email_taken(&account.user.email).into()),
                Some(None) => removed = Some(id),
            }
        }
    }

    async fn hash_local_password(&self, password: Option<String>) -> Result<Option<String>> {
        let Some(password) = password else { return Ok(None) };
        if self.firebase.is_some() {
            let detail = "With Firebase sign-in, passwords are set in Firebase.";
            return Err(Problem::invalid("password", detail).into());
        }
        self.passwords.hash(password).await.map(Some)
    }
}

pub(super) fn checked_name(name: &str) -> Result<Option<String>, Problem> {
    text::line("name", name, limits::NAME_CHARS)
}

pub(super) fn email_taken(email: &str) -> Problem {
    Problem::new(ProblemCode::EmailTaken, format!("{email} already has an account.")).at("email")
}
