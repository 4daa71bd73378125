//! Who acts, where, and with what right.
//!
//! Authentication gives an [`Actor`], and entering a workspace gives a [`Member`]. Every other role
//! comes only from a check, and a use case names the one that it needs in its signature.

use std::net::IpAddr;

use model::{Access, ProblemCode, Tier, Timestamp, User, UserId, WorkspaceId};

use crate::{Error, Result};

// Neither has a row in `users`, so no credential can lead to them.
pub const ANONYMOUS: UserId = UserId(*b"\0\0\0anonymous");
pub const OPERATOR: UserId = UserId(*b"\0\0\0\0operator");

/// Someone who has shown who they are.
#[derive(Clone, Debug)]
pub struct Actor {
    user: User,
    credential: Credential,
    /// As it stood when they were authenticated.
    first_workspace: Workspace,
    session_epoch: u64,
}

#[derive(Clone, Debug)]
pub enum Credential {
    Session {
        id: String,
    },
    Key {
        id: String,
        name: String,
        access: Access,
    },
    IdToken,
    /// Whoever runs the command line has the data already.
    CommandLine,
    Anonymous,
}

/// Where an attempt to sign in comes from.
#[derive(Clone, Debug)]
pub struct Client {
    pub address: IpAddr,
    pub user_agent: Vec<u8>,
}

/// What owns links, with their tags, clicks and quota.
#[derive(Clone, Debug)]
pub struct Workspace {
    pub id: WorkspaceId,
    pub tier: Tier,
    /// Those of removed users, whose links it holds.
    pub(crate) inherited: Vec<WorkspaceId>,
}

/// An actor in one workspace, who may at least read there.
#[derive(Clone, Debug)]
pub struct Member {
    actor: Actor,
    workspace: Workspace,
    role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Viewer,
    Editor,
    Owner,
}

/// May change a workspace's links.
#[derive(Clone, Debug)]
pub struct Editor(Member);

/// May download or erase all of a workspace.
#[derive(Clone, Debug)]
pub struct Owner(Member);

/// May manage their own name, password, sessions and keys.
#[derive(Clone, Debug)]
pub struct AccountHolder(Actor);

/// May manage domains, the blocklist and anyone's links.
#[derive(Clone, Debug)]
pub struct Admin(Actor);

/// May also manage users, reset links and invitations.
#[derive(Clone, Debug)]
pub struct UserAdmin(Admin);

/// Whoever runs the command line.
#[derive(Clone, Debug)]
pub struct Operator(UserAdmin);

impl Actor {
    pub(crate) fn new(
        user: User,
        credential: Credential,
        first_workspace: Workspace,
        session_epoch: u64,
    ) -> Self {
        Self { user, credential, first_workspace, session_epoch }
    }

    fn without_account(id: UserId, name: &str, credential: Credential) -> Self {
        let user = User {
            id,
            email: name.to_owned(),
            name: None,
            tier: Tier::Unlimited,
            is_admin: id == OPERATOR,
            created_at: Timestamp::UNIX_EPOCH,
        };
        let workspace =
            Workspace { id: id.first_workspace(), tier: user.tier, inherited: Vec::new() };
        Self::new(user, credential, workspace, 0)
    }

    pub fn user(&self) -> &User {
        &self.user
    }

    /// Their first workspace, in the role that their credential allows.
    pub fn enter_workspace(self) -> Member {
        let role = match self.credential {
            Credential::Key { access: Access::ReadOnly, .. } => Role::Viewer,
            Credential::Key { access: Access::Full, .. } | Credential::Anonymous => Role::Editor,
            Credential::Session { .. } | Credential::IdToken | Credential::CommandLine => {
                Role::Owner
            }
        };
        Member { workspace: self.first_workspace.clone(), actor: self, role }
    }

    /// A leaked key must not be able to outlive its revocation, or take the account over.
    pub fn account_holder(&self) -> Result<AccountHolder> {
        require(self.key_id().is_none(), NOT_BY_KEY)?;
        Ok(AccountHolder(self.clone()))
    }

    /// A read-only key is for its user's own figures, so it does not even read as an admin.
    pub fn admin(&self) -> Result<Admin> {
        require(self.user.is_admin, "Only an admin can do that.")?;
        let is_read_only =
            matches!(self.credential, Credential::Key { access: Access::ReadOnly, .. });
        require(!is_read_only, READ_ONLY)?;
        Ok(Admin(self.clone()))
    }

    /// Never by a key, since a leaked one could then get itself an account.
    pub fn user_admin(&self) -> Result<UserAdmin> {
        let admin = self.admin()?;
        require(
            self.key_id().is_none(),
            "An API key cannot manage users, reset links or invitations.",
        )?;
        Ok(UserAdmin(admin))
    }

    pub(crate) fn key_id(&self) -> Option<&str> {
        if let Credential::Key { id, .. } = &self.credential { Some(id) } else { None }
    }

    pub(crate) fn session_id(&self) -> Option<&str> {
        if let Credential::Session { id } = &self.credential { Some(id) } else { None }
    }

    pub(crate) fn session_epoch(&self) -> u64 {
        self.session_epoch
    }

    pub(crate) fn is_operator(&self) -> bool {
        matches!(self.credential, Credential::CommandLine)
    }
}

impl Workspace {
    /// The ids under which its links are stored: its own, and then those handed to it.
    pub fn owners(&self) -> Vec<WorkspaceId> {
        [&[self.id], &self.inherited[..]].concat()
    }

    pub fn owns(&self, owner: WorkspaceId) -> bool {
        owner == self.id || self.inherited.contains(&owner)
    }
}

impl Member {
    pub fn actor(&self) -> &Actor {
        &self.actor
    }

    pub fn user(&self) -> &User {
        &self.actor.user
    }

    pub fn workspace(&self) -> &Workspace {
        &self.workspace
    }

    pub fn editor(&self) -> Result<Editor> {
        require(self.role >= Role::Editor, READ_ONLY)?;
        Ok(Editor(self.clone()))
    }

    pub fn owner(&self) -> Result<Owner> {
        require(self.role >= Role::Owner, NOT_BY_KEY)?;
        Ok(Owner(self.clone()))
    }
}

impl Editor {
    /// Of the one workspace that holds all links made without an account.
    pub(crate) fn anonymous() -> Self {
        Self(
            Actor::without_account(ANONYMOUS, "anonymous", Credential::Anonymous).enter_workspace(),
        )
    }

    pub fn member(&self) -> &Member {
        &self.0
    }

    pub(crate) fn workspace(&self) -> &Workspace {
        &self.0.workspace
    }

    /// How a link's history names them.
    pub(crate) fn signature(&self) -> String {
        let email = &self.0.user().email;
        match &self.0.actor.credential {
            Credential::Key { name, .. } => format!("{email}, by the API key “{name}”"),
            Credential::CommandLine => format!("{email}, from the command line"),
            Credential::Session { .. } | Credential::IdToken | Credential::Anonymous => {
                email.clone()
            }
        }
    }

    pub(crate) fn is_signed_by(signature: &[u8], email: &str) -> bool {
        let rest = signature.strip_prefix(email.as_bytes());
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(b", "))
    }
}

impl Owner {
    pub fn member(&self) -> &Member {
        &self.0
    }
}

impl AccountHolder {
    pub fn actor(&self) -> &Actor {
        &self.0
    }
}

impl Admin {
    pub fn actor(&self) -> &Actor {
        &self.0
    }
}

impl UserAdmin {
    pub fn admin(&self) -> &Admin {
        &self.0
    }

    pub fn actor(&self) -> &Actor {
        self.0.actor()
    }
}

impl Operator {
    /// `clippy.toml` forbids this call, and only the command line is exempt.
    pub fn of_command_line() -> Self {
        Self(UserAdmin(Admin(Actor::without_account(
            OPERATOR,
            "the command line",
            Credential::CommandLine,
        ))))
    }

    pub fn user_admin(&self) -> &UserAdmin {
        &self.0
    }

    pub fn admin(&self) -> &Admin {
        self.0.admin()
    }
}

const READ_ONLY: &str = "This API key is read-only.";
const NOT_BY_KEY: &str = "An API key cannot manage keys, passwords, sessions or the account.";

fn require(is_allowed: bool, otherwise: &str) -> Result<()> {
    if is_allowed { Ok(()) } else { Err(Error::new(ProblemCode::Forbidden, otherwise)) }
}
