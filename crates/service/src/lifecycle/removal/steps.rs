//! Removing an account, in steps that any instance can repeat.
//!
//! A row in `departures` is written first and deleted last. The steps run at once, as a job, and
//! again when whatever the user had in flight has landed.

use std::sync::Arc;

use model::{UserId, WorkspaceId, count};
use store::{Decision, Expect, Fields, KeyRange, Row, Table, Write, boxed};

use super::{
    AccountRemoval,
    row::{LinkDisposition, Removal},
};
use crate::{
    Result,
    job_store::{Progress, StartedJob, Task, Work},
    lifecycle::personal_data::{OnRemoval, tables_with},
    roles::OPERATOR,
    users::{Account, read_inherited},
};

/// A younger removal most likely belongs to a request that is still running.
const YOUNG_SECONDS: i64 = 10;
/// By this age, a request that began before the account closed has written all that it will.
const SETTLED_SECONDS: i64 = 300;

impl AccountRemoval {
    /// Takes every removal as far as it can go now. One that fails does not hold up the others.
    #[boxed]
    pub async fn finish_all(&self) -> Result<()> {
        let (mut outcome, removals) = (Ok(()), self.under_way().await?);
        let running = if removals.is_empty() {
            Vec::new()
        } else {
            self.jobs.running_tasks(OPERATOR).await?
        };
        for removal in removals {
            let age = |time| self.context.now().duration_since(time).as_secs();
            outcome = outcome.and(match removal.applied_at {
                None if running.iter().any(|(id, _)| *id == removal.job_id()) => Ok(()),
                None if age(removal.began_at) >= YOUNG_SECONDS => {
                    self.start_job(&removal).await.map(drop)
                }
                Some(at) if age(at) >= SETTLED_SECONDS => self.end(&removal).await,
                _ => Ok(()),
            });
        }
        outcome
    }

    pub(super) async fn under_way(&self) -> Result<Vec<Removal>> {
        let store = self.store.patient();
        let rows = store.scan(Table::AccountRemovals, KeyRange::all(), usize::MAX).await?;
        Ok(rows.iter().map(Removal::read).collect::<store::Result<_>>()?)
    }

    /// Once this has returned the account is closed, and the rest will follow whatever happens.
    pub(super) async fn begin(
        &self,
        removed: &Account,
        disposition: LinkDisposition,
    ) -> Result<Removal> {
        let new = Removal {
            user: removed.user.id,
            email: removed.user.email.clone(),
            subject: removed.firebase_subject.clone(),
            disposition,
            began_at: self.context.stamp(),
            applied_at: None,
        };
        let decide = |row: Option<&Row>| match row {
            Some(row) => Removal::read(row).map(Decision::Leave),
            None => Ok(Decision::Write(new.fields(), new.clone())),
        };
        let key = new.user.to_string();
        let stored =
            self.store.update(Table::AccountRemovals, &key, self.context.nonce(), decide).await?;
        stored.agrees_with(disposition)?;
        self.close_account(&stored).await?;
        Ok(stored)
    }

    /// The job outlives the removal, so it does not name the user.
    pub(super) async fn start_job(&self, removal: &Removal) -> Result<StartedJob> {
        let title = match removal.disposition {
            LinkDisposition::Keep => "Removing an account",
            LinkDisposition::Erase => "Removing an account, and erasing its links",
            LinkDisposition::HandTo(_) => "Removing an account, and handing over its links",
        };
        let task = Task::RemoveAccount { user: removal.user };
        Ok(self
            .jobs
            .claim(OPERATOR, removal.job_id(), &task, title.into())
            .await?
            .begin(self.work(removal.user)))
    }

    pub(crate) fn work(&self, user: UserId) -> Work {
        let this = self.clone();
        Arc::new(move |progress| {
            let this = this.clone();
            Box::pin(async move { this.carry_out(user, &progress).await })
        })
    }

    async fn carry_out(&self, user: UserId, progress: &Progress) -> Result<String> {
        let Some(row) = self.store.get(Table::AccountRemovals, &user.to_string()).await? else {
            return Ok("Account removed".into());
        };
        let removal = Removal::read(&row)?;
        self.take_steps(&removal, progress).await?;
        let decide = |row: Option<&Row>| {
            Ok(match row {
                Some(row) if row.bytes("applied_at").is_empty() => {
                    Decision::Write(Fields::new().text("applied_at", self.context.stamp()), ())
                }
                _ => Decision::Leave(()),
            })
        };
        self.store.update(Table::AccountRemovals, &row.key, self.context.nonce(), decide).await?;
        let links = count(progress.done(), "link");
        Ok(match removal.disposition {
            LinkDisposition::Keep => "Account removed".into(),
            LinkDisposition::Erase => format!("Account removed, and {links} erased"),
            LinkDisposition::HandTo(_) => format!("Account removed, and {links} handed over"),
        })
    }

    async fn end(&self, removal: &Removal) -> Result<()> {
        // A create that died halfway has a link that no index shows yet.
        self.indexes.reconcile().await?;
        let owners = self.take_steps(removal, &Progress::default()).await?;
        if removal.disposition == LinkDisposition::Erase {
            for &owner in &owners {
                // A deleted link keeps its index row for a while, so this also outlasts an
                // import that is still adding links.
                let links = self.store.scan(Table::UserUrls, KeyRange::under(owner), 1).await?;
                if !links.is_empty() || !clicks::erase_owner(&self.store, owner).await? {
                    return Ok(());
                }
            }
            self.policies.end_erasure(&owners).await?;
        }
        for identity in removal.identities()? {
            self.delete_identity_if_free(&identity).await?;
        }
        Ok(self
            .store
            .write(Write::delete(Table::AccountRemovals, removal.user.to_string()))
            .await?)
    }

    /// Returns the owners that the removed user held.
    async fn take_steps(&self, removal: &Removal, progress: &Progress) -> Result<Vec<WorkspaceId>> {
        let (user, owners) = (removal.user, self.close_account(removal).await?);
        match removal.disposition {
            LinkDisposition::Keep => {}
            // They stop at once, however long erasing them takes.
            LinkDisposition::Erase => self.policies.stop_for_erasure(&owners).await?,
            LinkDisposition::HandTo(new_owner) => {
                self.hand_over(&owners, new_owner).await?;
                self.tags.finish_changes(user).await?;
            }
        }
        self.jobs.delete_all_of(user).await?;
        for identity in removal.identities()? {
            self.users.claim_identity(&identity, None, Some(user)).await?;
        }
        for table in tables_with(OnRemoval::DeleteUnderUser) {
            self.store.delete_range(table, KeyRange::under(user)).await?;
        }
        self.invitations.withdraw_to(&removal.email, removal.began_at).await?;
        match removal.disposition {
            LinkDisposition::Keep => {}
            LinkDisposition::Erase => {
                self.link_updater.delete_all(&owners, progress).await?;
                self.delete_under(&owners, OnRemoval::DeleteWithLinks).await?;
                self.delete_under(&owners, OnRemoval::DeleteUnlessLinksAreKept).await?;
                for &owner in &owners {
                    self.abuse_reports.erase_destinations(owner).await?;
                }
            }
            LinkDisposition::HandTo(_) => {
                self.scrub_authorship(&owners, progress).await?;
                self.delete_under(&owners, OnRemoval::DeleteUnlessLinksAreKept).await?;
            }
        }
        Ok(owners)
    }

    async fn delete_under(&self, owners: &[WorkspaceId], rule: OnRemoval) -> Result<()> {
        for owner in owners {
            for table in tables_with(rule) {
                self.store.delete_range(table, KeyRange::under(owner)).await?;
            }
        }
        Ok(())
    }

    /// Blanks the row, which ends every credential and fixes the list of what it has inherited.
    async fn close_account(&self, removal: &Removal) -> Result<Vec<WorkspaceId>> {
        let decide = |row: Option<&Row>| {
            let mut owners = vec![removal.user.first_workspace()];
            owners.extend(row.map(read_inherited).transpose()?.unwrap_or_default());
            if row.is_none_or(|row| row.bytes("email").is_empty()) {
                return Ok(Decision::Leave(owners));
            }
            let personal = ["email", "name", "password_hash", "firebase_subject", "reset_hash"];
            let blank = personal.into_iter().fold(Fields::new(), |all, name| all.text(name, ""));
            Ok(Decision::Write(blank.optional("heir", removal.new_owner()), owners))
        };
        let key = removal.user.to_string();
        Ok(self.store.update(Table::Users, &key, self.context.nonce(), decide).await?)
    }

    /// If the new owner has been removed meanwhile, the links go to theirs, or else stay nobody's.
    async fn hand_over(&self, owners: &[WorkspaceId], new_owner: UserId) -> Result<()> {
        let Some(new_owner) = self.workspaces.holder(new_owner.first_workspace()).await? else {
            return Ok(());
        };
        let inherit = |account: &mut Account| {
            for owner in owners {
                if !account.inherited.contains(owner) {
                    account.inherited.push(*owner);
                }
            }
        };
        self.users.change_account(new_owner.user.id, inherit).await?;
        self.user_updater.align_links_with(new_owner.user.id).await
    }

    /// Its key holds the address. It goes only now, since a row that starts its versions afresh
    /// could be hit by a late write that was meant for the old one.
    async fn delete_identity_if_free(&self, identity: &str) -> Result<()> {
        if let Some(row) = self.store.get(Table::Identities, identity).await?
            && row.bytes("user_id").is_empty()
        {
            let unchanged = Expect { column: "user_id", version: Some(row.version()) };
            self.store.write_if(Write::delete(Table::Identities, identity), unchanged).await?;
        }
        Ok(())
    }
}
