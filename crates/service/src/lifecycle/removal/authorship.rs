//! Takes a removed user's address out of the links that they hand over.

use model::WorkspaceId;
use store::{Expect, Fields, KeyRange, Row, Table};

use super::AccountRemoval;
use crate::{Result, job_store::Progress, links::Filter, roles::Editor, stored_link::Identity};

const FORMER_USER: &str = "a former user";

impl AccountRemoval {
    /// Takes addresses out of these owners' links and their history, apart from that of the new
    /// owner, who may be editing them already. Safe to repeat.
    pub(super) async fn scrub_authorship(
        &self,
        owners: &[WorkspaceId],
        progress: &Progress,
    ) -> Result<()> {
        let Some(&removed) = owners.first() else { return Ok(()) };
        let new_owner = self.workspaces.holder(removed).await?.map(|account| account.user.email);
        let scrub = |row| self.clone().scrub(row, new_owner.clone());
        self.link_updater.for_every_link(owners, Filter::default(), progress, scrub).await
    }

    /// This is no edit, so it makes no new version: between equal ones the later write wins.
    async fn scrub(self, listed: Row, new_owner: Option<String>) -> Result<()> {
        let link = Identity::read(&listed)?;
        let current = self.store.get(Table::Urls, &link.key()).await?;
        let history =
            self.store.scan(Table::LinkHistory, KeyRange::under(link.id), usize::MAX).await?;
        let rows = (current.into_iter().map(|row| (Table::Urls, row)))
            .chain([(Table::UserUrls, listed)])
            .chain(history.into_iter().map(|row| (Table::LinkHistory, row)));
        for (table, row) in rows {
            let author = row.bytes("updated_by");
            if author.contains(&b'@')
                && !new_owner.as_ref().is_some_and(|email| Editor::is_signed_by(author, email))
            {
                let unchanged = Expect { column: "updated_by", version: Some(row.version()) };
                let anonymous = Fields::new().text("updated_by", FORMER_USER);
                self.store
                    .write_if(anonymous.put(table, &row.key, row.version()), unchanged)
                    .await?;
            }
        }
        Ok(())
    }
}
