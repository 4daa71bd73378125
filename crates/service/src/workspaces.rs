//! Who holds a workspace's links: its first owner, or whoever they were handed to.

use std::{collections::HashMap, sync::Arc};

use model::{
    WorkspaceId,
    admin::{Holder, INHERITED_ACCOUNTS},
};
use store::{Store, Table, boxed};

use crate::{
    Result,
    roles::Admin,
    users::{Account, Users, name_of},
};

pub struct Workspaces {
    pub(crate) store: Store,
    pub(crate) users: Arc<Users>,
}

impl Workspaces {
    /// Has an entry for each of the owners.
    #[boxed]
    pub async fn holders(
        &self,
        _: &Admin,
        owners: &[WorkspaceId],
    ) -> Result<HashMap<WorkspaceId, Holder>> {
        let creators: Vec<_> = owners.iter().map(|owner| owner.creator()).collect();
        let emails = self.users.emails_of(&creators).await?;
        let mut holders = HashMap::new();
        for (&owner, creator) in owners.iter().zip(creators) {
            let name = name_of(creator, &emails);
            let holder = if holders.contains_key(&owner) {
                continue;
            } else if emails.contains_key(&creator) {
                Holder { user_id: Some(creator), name }
            } else if let Some(Account { user, .. }) = self.holder(owner).await? {
                Holder { user_id: Some(user.id), name: user.email }
            } else {
                Holder { user_id: None, name }
            };
            holders.insert(owner, holder);
        }
        Ok(holders)
    }

    /// Its creator's account, or else that of whoever has its links by now.
    #[boxed]
    pub(crate) async fn holder(&self, workspace: WorkspaceId) -> Result<Option<Account>> {
        let mut owner = workspace.creator();
        // Bounded, since two users who are removed at once can name each other.
        for _ in 0..=INHERITED_ACCOUNTS {
            let Some(row) = self.store.get(Table::Users, &owner.to_string()).await? else { break };
            match (Account::read(&row)?, row.optional("heir")?) {
                (None, Some(new_owner)) => owner = new_owner,
                (account, _) => return Ok(account),
            }
        }
        Ok(None)
    }
}
