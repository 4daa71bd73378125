//! Workspaces' rows, and who is in which.
//!
//! A user's row lists the workspaces that they may be in. It is written before they join one, so
//! it can name too many but never too few. Only a workspace's own row admits anyone.

mod admin;
mod entering;
mod holders;
mod members;
mod row;
mod slugs;
mod subscribers;
mod suspension;

use std::sync::Arc;

use model::{ProblemCode, Role, UserId, WorkspaceId, limits};
use store::{Decision, KeyRange, Row, Store, Table, boxed};

pub use self::admin::WorkspacePatch;
pub(crate) use self::subscribers::subscription_key;
pub(crate) use self::{
    admin::WorkspaceAdmin,
    members::Members,
    row::{MemberInvitation, WorkspaceRow},
};
use crate::{
    Error, Result,
    context::Context,
    policy::Policies,
    roles::{Workspace, default_workspace_name},
    users::{Account, Users, no_such_user, read_workspaces},
};

pub type RowChange<'a> = dyn Fn(&mut WorkspaceRow) -> Result<()> + Send + Sync + 'a;
pub type Admission<'a> = dyn Fn(&mut WorkspaceRow) -> Result<Role> + Send + Sync + 'a;

pub struct Workspaces {
    pub(crate) store: Store,
    pub(crate) context: Context,
    pub(crate) users: Arc<Users>,
    pub(crate) policies: Arc<Policies>,
}

impl Workspaces {
    #[boxed]
    pub(crate) async fn row(&self, id: WorkspaceId) -> Result<WorkspaceRow> {
        let row = self.store.get(Table::Workspaces, &id.to_string()).await?;
        Ok(WorkspaceRow::read(id, row.as_ref())?)
    }

    /// In the order of the ids.
    #[boxed]
    pub(crate) async fn rows(&self, ids: &[WorkspaceId]) -> Result<Vec<WorkspaceRow>> {
        let keys = ids.iter().map(WorkspaceId::to_string).collect();
        let rows = self.store.get_many(Table::Workspaces, keys).await?;
        let read = |id: &WorkspaceId| Ok(WorkspaceRow::read(*id, rows.get(&id.to_string()))?);
        ids.iter().map(read).collect()
    }

    /// Those of `listed` that the user is a member of.
    #[boxed]
    pub(crate) async fn rows_with(
        &self,
        user: UserId,
        listed: &[WorkspaceId],
    ) -> Result<Vec<WorkspaceRow>> {
        let mut rows = match listed {
            [] => vec![WorkspaceRow::read(user.first_workspace(), None)?],
            listed => self.rows(listed).await?,
        };
        rows.retain(|row| row.role_of(user).is_some());
        Ok(rows)
    }

    /// The ids under which the links of all of a user's workspaces are stored.
    #[boxed]
    pub(crate) async fn owners_with(&self, account: &Account) -> Result<Vec<WorkspaceId>> {
        let mut owners = Vec::new();
        for row in self.rows_with(account.user.id, &account.workspaces.ids).await? {
            owners.extend(self.describe(&row).await?.owners());
        }
        Ok(owners)
    }

    /// The ids of the stored workspaces that pass a test. It reads them all.
    pub(crate) async fn ids_where(
        &self,
        test: impl Fn(&WorkspaceRow) -> bool + Send,
    ) -> Result<Vec<WorkspaceId>> {
        let mut ids = Vec::new();
        let mut pages = self.store.patient().pages(Table::Workspaces, KeyRange::all(), 100);
        while let Some(rows) = pages.next().await? {
            for row in &rows {
                let id = row.key.parse().map_err(|_| row.damaged("key"))?;
                ids.extend(test(&WorkspaceRow::read(id, Some(row))?).then_some(id));
            }
        }
        Ok(ids)
    }

    /// Adds what users' rows hold, which outlives their removal: its creator's has the ids that it
    /// has inherited, and its oldest owner's the tier that it shares.
    #[boxed]
    pub(crate) async fn describe(&self, row: &WorkspaceRow) -> Result<Workspace> {
        let sponsor = row.owner_ids().next().unwrap_or(row.creator);
        let mut keys = vec![row.creator.to_string(), sponsor.to_string()];
        keys.dedup();
        let users = self.store.get_many(Table::Users, keys).await?;
        let row_of = |user: UserId| users.get(&user.to_string()).ok_or_else(no_such_workspace);
        let creator = row_of(row.creator)?;
        let user = Account::read(creator)?.map(|account| account.user);
        Ok(Workspace {
            id: row.id,
            slug: row.is_stored.then(|| row.slug()),
            name: row.name.clone().unwrap_or_else(|| default_workspace_name(user.as_ref())),
            tier: row.tier.unwrap_or(row_of(sponsor)?.required("tier")?),
            quota_owner: if row.tier.is_some() { row.id } else { sponsor.first_workspace() },
            inherited: if row.is_first() {
                read_workspaces(creator)?.inherited
            } else {
                Vec::new()
            },
        })
    }

    /// What `change` checks still holds when its change is written. If it refuses, nothing is.
    #[boxed]
    pub(crate) async fn change(
        &self,
        id: WorkspaceId,
        change: &RowChange<'_>,
    ) -> Result<WorkspaceRow> {
        let mut row = self.row(id).await?;
        if !row.is_stored {
            change(&mut row)?;
            // A user who lists no workspace enters their first with no look at its row.
            self.list_for(row.creator, id).await?;
        }
        let change = |row: &mut WorkspaceRow| match row.is_deleted {
            true => Err(no_such_workspace()),
            false => change(row),
        };
        self.update(id, &change).await
    }

    /// [`Self::change`] for a removal, whose user or workspace may be gone already.
    #[boxed]
    pub(crate) async fn update(
        &self,
        id: WorkspaceId,
        change: &RowChange<'_>,
    ) -> Result<WorkspaceRow> {
        let decide = |row: Option<&Row>| {
            let before = WorkspaceRow::read(id, row)?;
            let mut after = before.clone();
            Ok(match change(&mut after) {
                Err(refusal) => Decision::Leave(Err(refusal)),
                Ok(()) if after == before => Decision::Leave(Ok(after)),
                Ok(()) => {
                    Decision::Write(after.fields(), Ok(WorkspaceRow { is_stored: true, ..after }))
                }
            })
        };
        self.store.update(Table::Workspaces, &id.to_string(), self.context.nonce(), decide).await?
    }

    /// Makes a user a member. `admit` gives their role, or refuses, in the write that adds them.
    #[boxed]
    pub(crate) async fn join(
        &self,
        id: WorkspaceId,
        account: &Account,
        admit: &Admission<'_>,
    ) -> Result<WorkspaceRow> {
        let (user, now) = (&account.user, self.context.stamp());
        self.make_room_for(user.id, id).await?;
        let add = |row: &mut WorkspaceRow| {
            let role = admit(row)?;
            row.invitations.retain(|invitation| invitation.email != user.email);
            row.set_role(user.id, Some(role), now)
        };
        let row = self.change(id, &add).await?;
        // Again, since another join may have pruned the list, or a removal read it, meanwhile.
        if let Err(error) = self.list_for(user.id, id).await {
            if matches!(error, Error::Refused(_)) {
                let undo = |row: &mut WorkspaceRow| {
                    row.drop_member(user.id);
                    Ok(())
                };
                self.update(id, &undo).await?;
            }
            return Err(error);
        }
        self.align_links(id).await?;
        Ok(row)
    }

    /// Gives a workspace that has lost its last member an owner, however many they are in.
    #[boxed]
    pub(crate) async fn give_to(&self, id: WorkspaceId, user: UserId) -> Result<()> {
        self.list_for(user, id).await?;
        let now = self.context.stamp();
        self.change(id, &|row| row.set_role(user, Some(Role::Owner), now)).await?;
        self.align_links(id).await
    }

    /// Lists a workspace for a user, unless they are in too many. A full list first loses those
    /// that they have left.
    async fn make_room_for(&self, user: UserId, id: WorkspaceId) -> Result<()> {
        let listed = self.users.account(user).await?.ok_or_else(no_such_user)?.workspaces.ids;
        let mut left = Vec::new();
        if listed.len() >= limits::WORKSPACES_OF_A_USER {
            let rows = self.rows(&listed).await?.into_iter();
            left.extend(rows.filter(|row| row.role_of(user).is_none()).map(|row| row.id));
        }
        let list = |account: &mut Account| {
            let held = account.workspaces.ids.iter().filter(|it| **it != id && !left.contains(it));
            if held.count() >= limits::WORKSPACES_OF_A_USER {
                let most = limits::WORKSPACES_OF_A_USER;
                let detail = format!("A user can be in {most} workspaces. Leave one first.");
                return Err(Error::new(ProblemCode::InvalidInput, detail));
            }
            account.workspaces.ids.retain(|it| !left.contains(it));
            account.list_workspace(id);
            Ok(())
        };
        self.users.try_change_account(user, list).await.map(drop)
    }

    #[boxed]
    pub(crate) async fn list_for(&self, user: UserId, id: WorkspaceId) -> Result<()> {
        self.users.change_account(user, |account| account.list_workspace(id)).await.map(drop)
    }

    /// Makes an empty workspace, unless one has this id. Gives whichever is there afterwards.
    async fn insert(&self, id: WorkspaceId, owner: UserId, name: &str) -> Result<WorkspaceRow> {
        self.make_room_for(owner, id).await?;
        let new = WorkspaceRow::new(id, owner, Some(self.context.stamp()));
        let insert = |row: &mut WorkspaceRow| {
            if !row.is_stored {
                *row = WorkspaceRow { name: Some(name.to_owned()), ..new.clone() };
            }
            Ok(())
        };
        self.update(id, &insert).await
    }
}

fn no_such_workspace() -> Error {
    Error::new(ProblemCode::NotFound, "That workspace has been deleted.")
}
