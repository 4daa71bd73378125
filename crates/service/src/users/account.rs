//! A user's row.

use model::{Problem, ProblemCode, Timestamp, User, UserId, WorkspaceId, admin::ManagedUser};
use store::{Fields, Row};

use crate::{
    Error, Result,
    roles::{Actor, Credential, Workspace},
};

/// A user, with what only the service may see.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Account {
    pub user: User,
    pub password_hash: Option<String>,
    pub firebase_subject: Option<String>,
    /// Sessions begun under another number are over, so raising it ends them all at once.
    pub session_epoch: u64,
    pub is_suspended: bool,
    /// The workspaces of removed users, whose links their own workspace holds.
    pub inherited: Vec<WorkspaceId>,
    pub reset: Option<Reset>,
    /// Until then one request has the sole right to change their password in Firebase.
    pub password_lease: Option<Timestamp>,
}

/// A user's reset link.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reset {
    /// The digest of its secret.
    pub hash: String,
    pub expires_at: Timestamp,
    pub made_by: UserId,
}

impl Account {
    pub fn new(user: User, password_hash: Option<String>) -> Self {
        Self {
            user,
            password_hash,
            firebase_subject: None,
            session_epoch: 0,
            is_suspended: false,
            inherited: Vec::new(),
            reset: None,
            password_lease: None,
        }
    }

    /// `None` for a user who has been removed.
    pub fn read(row: &Row) -> store::Result<Option<Self>> {
        let Some(email) = row.optional("email")? else { return Ok(None) };
        let reset = row.optional("reset_hash")?.zip(row.optional("reset_expires_at")?);
        let reset = reset.zip(row.optional("reset_made_by")?);
        Ok(Some(Self {
            user: User {
                id: row.key.parse().map_err(|_| row.damaged("key"))?,
                email,
                name: row.optional("name")?,
                tier: row.required("tier")?,
                is_admin: row.required("is_admin")?,
                created_at: row.required("created_at")?,
            },
            password_hash: row.optional("password_hash")?,
            firebase_subject: row.optional("firebase_subject")?,
            session_epoch: row.required("session_epoch")?,
            is_suspended: row.optional("is_suspended")?.unwrap_or(false),
            inherited: read_inherited(row)?,
            reset: reset.map(|((hash, expires_at), made_by)| Reset { hash, expires_at, made_by }),
            password_lease: row.optional("password_lease")?,
        }))
    }

    pub fn fields(&self) -> Fields {
        let inherited: Vec<_> = self.inherited.iter().map(WorkspaceId::to_string).collect();
        Fields::new()
            .text("email", &self.user.email)
            .optional("name", self.user.name.as_ref())
            .text("tier", self.user.tier)
            .text("is_admin", self.user.is_admin)
            .text("created_at", self.user.created_at)
            .optional("password_hash", self.password_hash.as_ref())
            .optional("firebase_subject", self.firebase_subject.as_ref())
            .text("session_epoch", self.session_epoch)
            .text("is_suspended", self.is_suspended)
            .text("inherited", inherited.join(" "))
            .optional("reset_hash", self.reset.as_ref().map(|reset| &reset.hash))
            .optional("reset_expires_at", self.reset.as_ref().map(|reset| reset.expires_at))
            .optional("reset_made_by", self.reset.as_ref().map(|reset| reset.made_by))
            .optional("password_lease", self.password_lease)
    }

    /// Ends their sessions, and any reset link.
    pub fn set_password(&mut self, hash: Option<String>) {
        self.password_hash = hash;
        self.session_epoch += 1;
        self.reset = None;
        self.password_lease = None;
    }

    pub fn is_acting_admin(&self) -> bool {
        self.user.is_admin && !self.is_suspended
    }

    pub fn workspace(&self) -> Workspace {
        Workspace {
            id: self.user.id.first_workspace(),
            tier: self.user.tier,
            inherited: self.inherited.clone(),
        }
    }

    pub fn owners(&self) -> Vec<WorkspaceId> {
        self.workspace().owners()
    }

    pub fn refuse_if_suspended(&self) -> Result<()> {
        if !self.is_suspended {
            return Ok(());
        }
        let detail = "This account is suspended. Ask the operator of this server.";
        Err(Error::new(ProblemCode::Suspended, detail))
    }

    /// Refuses their request if they have been signed out everywhere, or suspended, since it began.
    pub fn still_admits(&self, caller: &Actor) -> Result<()> {
        if caller.is_operator() {
            return Ok(());
        }
        if self.session_epoch != caller.session_epoch() {
            return Err(signed_out().into());
        }
        self.refuse_if_suspended()
    }

    /// Every credential ends here, so none gets past a suspension.
    pub fn into_actor(self, credential: Credential) -> Result<Actor> {
        if !matches!(credential, Credential::CommandLine) {
            self.refuse_if_suspended()?;
        }
        let workspace = self.workspace();
        Ok(Actor::new(self.user, credential, workspace, self.session_epoch))
    }

    pub fn into_managed(self) -> ManagedUser {
        let inherited_accounts = self.inherited.len();
        ManagedUser { user: self.user, is_suspended: self.is_suspended, inherited_accounts }
    }
}

/// A removed user's row keeps this column.
pub fn read_inherited(row: &Row) -> store::Result<Vec<WorkspaceId>> {
    let ids: String = row.optional("inherited")?.unwrap_or_default();
    ids.split_whitespace().map(|id| id.parse().map_err(|_| row.damaged("inherited"))).collect()
}

pub fn no_such_user() -> Error {
    Error::new(ProblemCode::NotFound, "That user has been removed.")
}

pub fn signed_out() -> Problem {
    Problem::new(ProblemCode::Unauthenticated, "Your session has ended. Sign in again.")
}
