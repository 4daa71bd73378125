//! Counts imported visits exactly once, wherever an import dies.
//!
//! Visits, and the marks that they bring their links to, are stored together as the *pending
//! round* before either takes effect. Applying a round twice changes nothing, and an import
//! finishes the pending one before it reads a mark. So a visit is behind its link's mark exactly
//! if it is counted or pending.

use std::sync::Arc;

use bytes::Bytes;
use clicks::{Batch, Worker};
use futures::{StreamExt, stream};
use model::{LinkId, ProblemCode};
use serde::{Deserialize, Serialize};
use store::{Decision, Fields, Row, Store, Table, Version};

use crate::{
    Error, Result,
    context::Context,
    links::LinkUpdater,
    policy::Policies,
    settings::Settings,
    stored_link::{Record, StoredLinks, VisitMark},
    workspaces::Workspaces,
};

/// One row for the whole store, since a workspace's links can pass to another meanwhile.
const ROUND: &str = "round";
const BATCH: &str = "batch";
const MARKS: &str = "marks";
/// Enough to share a commit.
const CHANGES_AT_ONCE: usize = 50;

#[derive(Clone)]
pub struct VisitImporter {
    pub(crate) store: Store,
    pub(crate) context: Context,
    pub(crate) settings: Arc<Settings>,
    pub(crate) stored_links: Arc<StoredLinks>,
    pub(crate) policies: Arc<Policies>,
    pub(crate) workspaces: Arc<Workspaces>,
    pub(crate) link_updater: Arc<LinkUpdater>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct MarkedLink {
    pub id: LinkId,
    /// Of its row in `urls`.
    pub key: String,
    pub mark: VisitMark,
}

impl VisitImporter {
    /// Gives the version of the round's row with nothing pending. No mark moves until that does.
    pub(super) async fn finish_pending(&self, worker: &mut Worker) -> Result<Version> {
        let row = self.store.patient().get(Table::ImportedVisits, ROUND).await?;
        let Some(row) = row else { return Ok(0) };
        let Some(links) = row.json::<Vec<MarkedLink>>(MARKS)? else { return Ok(row.version()) };
        let message = Bytes::copy_from_slice(row.bytes(BATCH));
        let batch = Batch::from_message(&message).map_err(|_| row.damaged(BATCH))?;
        self.apply(worker, batch, links, row.version()).await
    }

    /// Stores and applies a round that follows from the marks as they were at `seen`.
    pub(super) async fn commit(
        &self,
        worker: &mut Worker,
        batch: Batch,
        links: Vec<MarkedLink>,
        seen: Version,
    ) -> Result<Version> {
        let round = Fields::new().bytes(BATCH, batch.to_message()).json(MARKS, Some(&links));
        if !self.advance(seen, round).await? {
            let detail = "Another import is bringing in visits. Wait for it to end.";
            return Err(Error::new(ProblemCode::EditConflict, detail));
        }
        self.apply(worker, batch, links, seen + 1).await
    }

    async fn apply(
        &self,
        worker: &mut Worker,
        batch: Batch,
        links: Vec<MarkedLink>,
        version: Version,
    ) -> Result<Version> {
        let store = self.store.patient();
        let keys = links.iter().map(|link| link.key.clone()).collect();
        let rows = store.get_many(Table::Urls, keys).await?;
        let (mut marks, mut changes) = (Vec::new(), Vec::new());
        for MarkedLink { id, key, mark } in links {
            let record = rows.get(&key).map(Record::read).transpose()?;
            let details = record.filter(|it| it.link.id == id).and_then(|it| it.details);
            let Some(details) = details else { continue };
            marks.push(mark.write(id, version));
            if details.earlier_clicks > 0 {
                changes.push(self.clear_earlier_clicks(id, key));
            }
        }
        // Not `try_collect`, which would drop the changes that are under way at a failure.
        let changed: Vec<_> = stream::iter(changes).buffered(CHANGES_AT_ONCE).collect().await;
        changed.into_iter().collect::<Result<()>>()?;
        // Before the counters, so that a live backup never has visits without their marks.
        store.write_all(marks).await?;
        worker.count_imported(batch).await?;

        // If this is lost, another import has finished the round, and made the same write.
        self.advance(version, Fields::new().text(BATCH, "").text(MARKS, "")).await?;
        Ok(version + 1)
    }

    /// A count that came from a file is of the same visits.
    async fn clear_earlier_clicks(&self, id: LinkId, key: String) -> Result<()> {
        let clear = |now: &mut Record| {
            let is_this_link = now.link.id == id;
            if let Some(details) = now.details.as_mut().filter(|_| is_this_link) {
                details.earlier_clicks = 0;
                now.updated_by = "an import".into();
            }
            Ok(())
        };
        self.link_updater.change_row(&key, clear).await.map(drop)
    }

    async fn advance(&self, from: Version, fields: Fields) -> Result<bool> {
        let decide = |row: Option<&Row>| {
            Ok(match row.map_or(0, Row::version) == from {
                true => Decision::Write(fields.clone(), true),
                false => Decision::Leave(false),
            })
        };
        let (store, nonce) = (self.store.patient(), self.context.nonce());
        Ok(store.update(Table::ImportedVisits, ROUND, nonce, decide).await?)
    }
}
