//! The steps that only an account's removal has. It touches links only in workspaces that the
//! user had to themselves.

use model::{Role, UserId, WorkspaceId, admin::INHERITED_ACCOUNTS};
use store::{Decision, Fields, KeyRange, Row, Table};

use super::{
    AccountRemoval,
    row::{LinkDisposition, Removal},
};
use crate::{
    Result,
    job_store::Progress,
    lifecycle::personal_data::{OnRemoval, tables_with},
    users::{Account, read_workspaces},
    workspaces::WorkspaceRow,
};

const PERSONAL_COLUMNS: [&str; 7] = [
    "email",
    "name",
    "password_hash",
    "firebase_subject",
    "sso_identity",
    "two_step",
    "reset_hash",
];

impl AccountRemoval {
    /// Returns the owners whose links are to be erased.
    pub(super) async fn take_account_steps(
        &self,
        user: UserId,
        removal: &Removal,
        progress: &Progress,
    ) -> Result<Vec<WorkspaceId>> {
        let (mut erased, mut handed_over, mut shared) = (Vec::new(), Vec::new(), Vec::new());
        let leave = |row: &mut WorkspaceRow| {
            if row.has_only(user) {
                row.last_member = Some(user);
            }
            row.drop_member(user);
            Ok(())
        };
        for id in self.close_account(user, removal).await? {
            let row = self.workspaces.update(id, &leave).await?;
            let was_alone = row.last_member == Some(user) && row.members.is_empty();
            match removal.disposition {
                _ if !was_alone => {
                    self.workspaces.align_links(id).await?;
                    if id == user.first_workspace() {
                        shared = self.workspaces.describe(&row).await?.owners();
                    }
                }
                LinkDisposition::Keep => {
                    // No one is left who could revoke them.
                    self.store.delete_range(Table::SharedReports, KeyRange::under(id)).await?;
                    self.webhooks.delete_all_of(id).await?;
                    self.jobs.delete_all_of(id).await?;
                }
                LinkDisposition::Erase => erased.extend(self.close_workspace(id).await?),
                LinkDisposition::HandTo(to) => handed_over.extend(self.hand_over(row, to).await?),
            }
        }
        for identity in removal.identities()? {
            self.users.claim_identity(&identity, None, Some(user)).await?;
        }
        for table in tables_with(OnRemoval::DeleteUnderUser) {
            self.store.delete_range(table, KeyRange::under(user)).await?;
        }
        if let Some(email) = &removal.email {
            self.invitations.withdraw_to(email, removal.began_at).await?;
            self.member_invitations.withdraw_to(email, removal.began_at).await?;
            self.scrub_authorship(&handed_over, email, progress).await?;
            self.scrub_authorship(&shared, email, &Progress::default()).await?;
        }
        Ok(erased)
    }

    /// Blanks the row, which ends every credential and fixes its lists. Returns the workspaces
    /// that they may be in.
    pub(super) async fn close_account(
        &self,
        user: UserId,
        removal: &Removal,
    ) -> Result<Vec<WorkspaceId>> {
        let decide = |row: Option<&Row>| {
            let Some(row) = row else { return Ok(Decision::Leave(Vec::new())) };
            let mut ids = read_workspaces(row)?.ids;
            if ids.is_empty() {
                ids.push(user.first_workspace());
            }
            if row.bytes("email").is_empty() {
                return Ok(Decision::Leave(ids));
            }
            let blank =
                PERSONAL_COLUMNS.into_iter().fold(Fields::new(), |all, it| all.text(it, ""));
            Ok(Decision::Write(blank.optional("heir", removal.new_owner()), ids))
        };
        Ok(self.store.update(Table::Users, &user.to_string(), self.context.nonce(), decide).await?)
    }

    /// A first workspace is merged into the new owner's first, if they still own that. Any other
    /// becomes theirs as it is. Returns the owners of its links.
    async fn hand_over(&self, row: WorkspaceRow, new_owner: UserId) -> Result<Vec<WorkspaceId>> {
        let owners = self.workspaces.describe(&row).await?.owners();
        let Some(account) = self.account_or_its_new_owner(new_owner).await? else {
            self.webhooks.delete_all_of(row.id).await?;
            return self.jobs.delete_all_of(row.id).await.map(|()| owners);
        };
        let new_owner = account.user.id;
        let their_first = self.workspaces.row(new_owner.first_workspace()).await?;
        let owns_their_first = their_first.role_of(new_owner) == Some(Role::Owner);
        // Its deletion records that an earlier run chose to merge.
        let merges = row.is_deleted || (row.is_first() && owns_their_first && !row.is_suspended);
        if !merges {
            self.workspaces.give_to(row.id, new_owner).await?;
            return Ok(owners);
        }
        self.workspaces.mark_deleted(row.id).await?;
        let inherit = |account: &mut Account| {
            let inherited = &mut account.workspaces.inherited;
            let new: Vec<_> = owners.iter().filter(|it| !inherited.contains(it)).collect();
            inherited.extend(new);
        };
        self.users.change_account(new_owner, inherit).await?;
        self.workspaces.align_links(their_first.id).await?;
        // This also tells instances that the new owner's webhooks now cover these links.
        self.webhooks.delete_all_of(row.id).await?;
        self.tags.finish_changes(row.id).await?;
        self.jobs.delete_all_of(row.id).await?;
        self.delete_under(&owners, OnRemoval::DeleteWithWorkspace).await?;
        Ok(owners)
    }

    /// The user who was named may have been removed meanwhile too.
    async fn account_or_its_new_owner(&self, mut user: UserId) -> Result<Option<Account>> {
        // Bounded, since two users who are removed at once can name each other.
        for _ in 0..=INHERITED_ACCOUNTS {
            let Some(row) = self.store.get(Table::Users, &user.to_string()).await? else { break };
            match (Account::read(&row)?, row.optional("heir")?) {
                (None, Some(new_owner)) => user = new_owner,
                (account, _) => return Ok(account),
            }
        }
        Ok(None)
    }
}
