//! Removing an account or a workspace, in steps that any instance can repeat.
//!
//! A row in `departures` is written first and deleted last. The steps run at once, as a job, and
//! again when whatever was in flight has landed.

use std::sync::Arc;

use model::{WorkspaceId, count};
use store::{Decision, Expect, Fields, KeyRange, Row, Table, Write};
use use_case::use_case;

use super::{
    AccountRemoval,
    row::{LinkDisposition, Removal, Target},
};
use crate::{
    Result,
    job_store::{Progress, SERVER_JOBS, StartedJob, Task, Work},
    lifecycle::personal_data::{OnRemoval, tables_with},
};

/// A younger removal most likely belongs to a request that is still running.
const YOUNG_SECONDS: i64 = 10;
/// By this age, a request that began before the account closed has written all that it will.
const SETTLED_SECONDS: i64 = 300;

impl AccountRemoval {
    /// Takes every removal as far as it can go now. One that fails does not hold up the others.
    #[use_case]
    pub async fn finish_all(&self) -> Result<()> {
        let (mut outcome, removals) = (Ok(()), self.under_way().await?);
        let running = if removals.is_empty() {
            Vec::new()
        } else {
            self.jobs.running_tasks(SERVER_JOBS).await?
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
        let rows = store.scan(Table::Removals, KeyRange::all(), usize::MAX).await?;
        Ok(rows.iter().map(Removal::read).collect::<store::Result<_>>()?)
    }

    /// Once this has returned nobody gets in, and the rest will follow whatever happens.
    pub(super) async fn begin(&self, new: Removal) -> Result<Removal> {
        let decide = |row: Option<&Row>| match row {
            Some(row) => Removal::read(row).map(Decision::Leave),
            None => Ok(Decision::Write(new.fields(), new.clone())),
        };
        let key = new.target.key();
        let stored = self.store.update(Table::Removals, &key, self.context.nonce(), decide).await?;
        stored.agrees_with(new.disposition)?;
        match stored.target {
            Target::Account(user) => self.close_account(user, &stored).await.map(drop)?,
            Target::Workspace(id) => self.workspaces.mark_deleted(id).await.map(drop)?,
        }
        Ok(stored)
    }

    /// The job outlives the removal, so it names nobody.
    pub(super) async fn start_job(&self, removal: &Removal) -> Result<StartedJob> {
        let title = match (removal.target, removal.disposition) {
            (Target::Workspace(_), _) => "Deleting a workspace",
            (_, LinkDisposition::Keep) => "Removing an account",
            (_, LinkDisposition::Erase) => "Removing an account, and erasing its links",
            (_, LinkDisposition::HandTo(_)) => "Removing an account, and handing over its links",
        };
        let task = match removal.target {
            Target::Account(user) => Task::RemoveAccount { user },
            Target::Workspace(workspace) => Task::DeleteWorkspace { workspace },
        };
        let job = self.jobs.claim(SERVER_JOBS, removal.job_id(), &task, title.into()).await?;
        Ok(job.begin(self.work(removal.target)))
    }

    pub(crate) fn work(&self, target: Target) -> Work {
        let this = self.clone();
        Arc::new(move |progress| {
            let this = this.clone();
            Box::pin(async move { this.carry_out(target, &progress).await })
        })
    }

    async fn carry_out(&self, target: Target, progress: &Progress) -> Result<String> {
        let done = match target {
            Target::Account(_) => "Account removed",
            Target::Workspace(_) => "Workspace deleted",
        };
        let Some(row) = self.store.get(Table::Removals, &target.key()).await? else {
            return Ok(done.into());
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
        self.store.update(Table::Removals, &row.key, self.context.nonce(), decide).await?;
        let links = count(progress.done(), "link");
        Ok(match removal.disposition {
            LinkDisposition::Keep => done.into(),
            LinkDisposition::Erase => format!("{done}, and {links} erased"),
            LinkDisposition::HandTo(_) => format!("{done}, and {links} handed over"),
        })
    }

    async fn end(&self, removal: &Removal) -> Result<()> {
        // A create that died halfway has a link that no index shows yet.
        self.indexes.reconcile().await?;
        let erased = self.take_steps(removal, &Progress::default()).await?;
        for &owner in &erased {
            // A deleted link keeps its index row for a while, so this also outlasts an import
            // that is still adding links.
            let links = self.store.scan(Table::UserUrls, KeyRange::under(owner), 1).await?;
            if !links.is_empty() || !clicks::erase_owner(&self.store, owner).await? {
                return Ok(());
            }
        }
        if !erased.is_empty() {
            self.policies.end_erasure(&erased).await?;
        }
        for identity in removal.identities()? {
            self.delete_identity_if_free(&identity).await?;
        }
        Ok(self.store.write(Write::delete(Table::Removals, removal.target.key())).await?)
    }

    /// Returns the owners whose links it has erased.
    async fn take_steps(&self, removal: &Removal, progress: &Progress) -> Result<Vec<WorkspaceId>> {
        let erased = match removal.target {
            Target::Account(user) => self.take_account_steps(user, removal, progress).await?,
            Target::Workspace(id) => self.close_workspace(id).await?,
        };
        if !erased.is_empty() {
            self.link_updater.delete_all(&erased, progress).await?;
        }
        self.delete_under(&erased, OnRemoval::DeleteWithLinks).await?;
        self.delete_under(&erased, OnRemoval::DeleteWithWorkspace).await?;
        for &owner in &erased {
            self.abuse_reports.erase_destinations(owner).await?;
        }
        Ok(erased)
    }

    /// Stops its links at once, however long erasing them takes. Returns their owners.
    pub(super) async fn close_workspace(&self, id: WorkspaceId) -> Result<Vec<WorkspaceId>> {
        let row = self.workspaces.mark_deleted(id).await?;
        let owners = self.workspaces.describe(&row).await?.owners();
        self.policies.stop_for_erasure(&owners).await?;
        self.webhooks.delete_all_of(id).await?;
        self.jobs.delete_all_of(id).await?;
        Ok(owners)
    }

    pub(super) async fn delete_under(&self, owners: &[WorkspaceId], rule: OnRemoval) -> Result<()> {
        for owner in owners {
            for table in tables_with(rule) {
                self.store.delete_range(table, KeyRange::under(owner)).await?;
            }
        }
        Ok(())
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
