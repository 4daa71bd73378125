//! Finishes the changes that a crash or an outage left halfway. It reads only their intents.

use std::time::Duration;

use futures::{StreamExt, stream};
use store::{Expect, KeyRange, Row, Table, Write, boxed};
use use_case::use_case;

use super::{Indexes, backlog::is_note, intent::Intent};
use crate::{
    Result,
    stored_link::{Identity, Record},
};

const EVERY: Duration = Duration::from_secs(5);
/// A younger intent most likely belongs to a request that is still running.
const YOUNG_SECONDS: i64 = 5;
/// By this age every write that the request began has landed, or never will.
const SETTLED_SECONDS: i64 = 150;

impl Indexes {
    /// Reconciles for ever, and may be dropped at any point.
    #[boxed]
    pub(crate) async fn keep_reconciling(&self) {
        loop {
            if let Err(error) = self.reconcile().await {
                tracing::warn!(%error, "unfinished writes are left for the next round");
            }
            tokio::time::sleep(EVERY).await;
        }
    }

    /// One round. An intent that cannot be finished does not hold up the others.
    #[use_case]
    pub async fn reconcile(&self) -> Result<()> {
        let mut outcome = Ok(());
        let mut pages = self.store.patient().pages(Table::PendingWrites, KeyRange::all(), 1000);
        while let Some(rows) = pages.next().await? {
            let finished = stream::iter(rows).map(|row| self.finish(row)).buffer_unordered(8);
            outcome = finished.collect::<Vec<_>>().await.into_iter().fold(outcome, Result::and);
        }
        outcome
    }

    async fn finish(&self, row: Row) -> Result<()> {
        if is_note(&row) {
            return self.finish_note(row).await;
        }
        // A change to many links leaves many that only wait, so no more of them is parsed.
        let age = self.context.now().duration_since(row.required("at")?).as_secs();
        if age < if row.required("is_applied")? { SETTLED_SECONDS } else { YOUNG_SECONDS } {
            return Ok(());
        }
        let intent = Intent::read(&row)?;
        let stored = self.store.get(Table::Urls, &intent.link.key()).await?;
        let stored = stored.as_ref().map(Record::read).transpose()?;
        let former = intent.former.as_deref();
        let same_link = stored.as_ref().filter(|stored| stored.link.id == intent.link.id);
        if let Some(record) = same_link {
            self.apply(record, &intent).await?;
        }
        if age < SETTLED_SECONDS {
            return Ok(());
        }

        // The owner may have deleted the link and claimed its code again.
        let was_replaced = stored.as_ref().is_some_and(|stored| {
            stored.link.owner == intent.link.owner
                && stored.link.generation > intent.link.generation
        });
        if same_link.is_none() && was_replaced {
            self.erase_traces(&intent.link, former).await?;
        }
        if same_link.is_none_or(|record| record.details.is_none()) {
            self.remove_index_row(&intent.link).await?;
        }
        // A repeat of a seeded create makes the same id, at another time, and has paid for itself.
        let was_written = was_replaced || same_link.is_some_and(|it| it.link == intent.link);
        let unchanged = Expect { column: "at", version: Some(intent.version) };
        if self.store.write_if(intent.remove(), unchanged).await?
            && let Some(quota) = intent.charged.filter(|_| !was_written)
        {
            self.quotas.refund(quota, 1).await;
        }
        Ok(())
    }

    async fn remove_index_row(&self, link: &Identity) -> Result<()> {
        // Another link of the same owner, code and creation time has the same key.
        if let Some(row) = self.store.get(Table::UserUrls, &link.index_key()).await?
            && Identity::read(&row)?.id == link.id
        {
            let unchanged = Expect { column: "link_id", version: Some(row.version()) };
            self.store.write_if(Write::delete(Table::UserUrls, row.key), unchanged).await?;
        }
        Ok(())
    }
}
