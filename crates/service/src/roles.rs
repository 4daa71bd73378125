//! Who acts, where, and with what right.
//!
//! Authentication gives an [`Actor`], and entering a workspace gives a [`Member`]. Every other role
//! comes only from a check, and a use case names the one that it needs in its signature.

use std::net::IpAddr;

use model::{Access, Membership, ProblemCode, Role, Tier, Timestamp, User, UserId, WorkspaceId};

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
    listed: ListedWorkspaces,
    session_epoch: u64,
}

/// What a user's own row says about workspaces.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ListedWorkspaces {
    /// Those that they may be in. It is empty while they have only ever worked alone.
    pub ids: Vec<WorkspaceId>,
    /// The one that they last joined or opened.
    pub latest: Option<WorkspaceId>,
    /// Those of removed users, whose links their first workspace holds.
    pub inherited: Vec<WorkspaceId>,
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
        workspace: WorkspaceId,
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
    /// `None` for a user's first workspace that has never been shared.
    pub slug: Option<String>,
    pub name: String,
    pub tier: Tier,
    /// Whose daily quota its new links count against.
    pub(crate) quota_owner: WorkspaceId,
    /// Those of removed users, whose links it holds.
    pub(crate) inherited: Vec<WorkspaceId>,
}

/// An actor in one workspace, who may at least read there.
#[derive(Clone, Debug)]
pub struct Member {
    actor: Actor,
    workspace: Workspace,
    role: Role,
    /// Their user's, of which a key has only a part.
    full_role: Role,
}

/// May change a workspace's links.
#[derive(Clone, Debug)]
pub struct Editor(Member);

/// May manage a workspace's members and settings, and delete it.
#[derive(Clone, Debug)]
pub struct Owner(Member);

/// May manage a workspace's webhooks: an owner, also by a key.
#[derive(Clone, Debug)]
pub struct WebhookOwner(Member);

/// May manage their own name, password, sessions and keys, and download or erase their account.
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
        listed: ListedWorkspaces,
        session_epoch: u64,
    ) -> Self {
        Self { user, credential, listed, session_epoch }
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
        Self::new(user, credential, ListedWorkspaces::default(), 0)
    }

    pub fn user(&self) -> &User {
        &self.user
    }

    /// In a first workspace that has no row, and so no other member.
    pub(crate) fn alone(self) -> Member {
        let id = self.user.id.first_workspace();
        let workspace = Workspace {
            id,
            slug: None,
            name: default_workspace_name(Some(&self.user)),
            tier: self.user.tier,
            quota_owner: id,
            inherited: self.listed.inherited.clone(),
        };
        self.into_member(workspace, Role::Owner)
    }

    /// Gives them their role, or as much of it as their credential allows.
    pub(crate) fn into_member(self, workspace: Workspace, role: Role) -> Member {
        let most = match self.credential {
            Credential::Key { access: Access::ReadOnly, .. } => Role::Viewer,
            Credential::Key { access: Access::Full, .. } | Credential::Anonymous => Role::Editor,
            Credential::Session { .. } | Credential::IdToken | Credential::CommandLine => {
                Role::Owner
            }
        };
        Member { actor: self, workspace, role: role.min(most), full_role: role }
    }

    /// A leaked key must not be able to outlive its revocation, or take the account over.
    pub fn account_holder(&self) -> Result<AccountHolder> {
        require(self.key_id().is_none(), NOT_BY_KEY)?;
        Ok(AccountHolder(self.clone()))
    }

    /// A read-only key is for its user's own figures, so it does not even read as an admin.
    pub fn admin(&self) -> Result<Admin> {
        require(self.user.is_admin, "Only an admin can do that.")?;
        require(!self.is_read_only(), READ_ONLY)?;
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

    pub(crate) fn key_workspace(&self) -> Option<WorkspaceId> {
        if let Credential::Key { workspace, .. } = self.credential { Some(workspace) } else { None }
    }

    pub(crate) fn workspaces(&self) -> &[WorkspaceId] {
        &self.listed.ids
    }

    pub(crate) fn latest_workspace(&self) -> Option<WorkspaceId> {
        self.listed.latest
    }

    /// How history and activity name them. It holds their id, so their address goes with their row.
    pub(crate) fn signature(&self) -> String {
        let user = format!("{SIGNED_BY}{}", self.user.id);
        match &self.credential {
            _ if [ANONYMOUS, OPERATOR].contains(&self.user.id) => self.user.email.clone(),
            Credential::Key { name, .. } => format!("{user}, by the API key “{name}”"),
            Credential::CommandLine => format!("{user}, from the command line"),
            Credential::Session { .. } | Credential::IdToken | Credential::Anonymous => user,
        }
    }

    pub(crate) fn is_read_only(&self) -> bool {
        matches!(self.credential, Credential::Key { access: Access::ReadOnly, .. })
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

    pub fn membership(&self) -> Membership {
        let Workspace { id, slug, name, .. } = self.workspace.clone();
        Membership { id, slug, name, role: self.role }
    }

    pub fn editor(&self) -> Result<Editor> {
        require(!self.actor.is_read_only(), READ_ONLY)?;
        let detail = "A viewer cannot change links. An owner of the workspace can change the role.";
        require(self.role >= Role::Editor, detail)?;
        Ok(Editor(self.clone()))
    }

    pub fn owner(&self) -> Result<Owner> {
        require(self.actor.key_id().is_none(), "An API key cannot manage the workspace.")?;
        require(self.role >= Role::Owner, ONLY_AN_OWNER)?;
        Ok(Owner(self.clone()))
    }

    pub fn webhook_owner(&self) -> Result<WebhookOwner> {
        require(!self.actor.is_read_only(), READ_ONLY)?;
        require(self.full_role >= Role::Owner, ONLY_AN_OWNER)?;
        Ok(WebhookOwner(self.clone()))
    }
}

impl Editor {
    /// Of the one workspace that holds all links made without an account.
    pub(crate) fn anonymous() -> Self {
        Self(Actor::without_account(ANONYMOUS, "anonymous", Credential::Anonymous).alone())
    }

    pub fn member(&self) -> &Member {
        &self.0
    }

    pub(crate) fn workspace(&self) -> &Workspace {
        &self.0.workspace
    }

    pub(crate) fn signature(&self) -> String {
        self.0.actor.signature()
    }
}

impl Owner {
    pub fn member(&self) -> &Member {
        &self.0
    }
}

impl WebhookOwner {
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

/// The user in a [signature](Actor::signature), and the words that follow.
pub fn read_signature(signature: &str) -> Option<(UserId, &str)> {
    let rest = signature.strip_prefix(SIGNED_BY)?;
    let (id, means) = rest.split_at(rest.find(", ").unwrap_or(rest.len()));
    Some((id.parse().ok()?, means))
}

/// What a first workspace is called until it is named. Its creator may have been removed.
pub fn default_workspace_name(creator: Option<&User>) -> String {
    let name = |user: &User| format!("{}’s workspace", user.name.as_ref().unwrap_or(&user.email));
    creator.map_or_else(|| "Unnamed workspace".into(), name)
}

pub const ONLY_AN_OWNER: &str = "Only an owner of this workspace can do that.";
const SIGNED_BY: &str = "user#";
const READ_ONLY: &str = "This API key is read-only.";
const NOT_BY_KEY: &str = "An API key cannot manage keys, passwords, sessions or the account.";

fn require(is_allowed: bool, otherwise: &str) -> Result<()> {
    if is_allowed { Ok(()) } else { Err(Error::new(ProblemCode::Forbidden, otherwise)) }
}
