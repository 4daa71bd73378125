//! The record that says "this link is about to change". It lives in `pending_writes`.

use futures::{StreamExt, TryStreamExt, stream};
use model::Timestamp;
use store::{Row, Table, Version, Write, boxed};
use tokio::task::coop::consume_budget;

use super::{Indexes, backlog::Backlog, derived_rows, destination_left, listing_rows};
use crate::{
    stored_link::{Identity, Record},
    text::digest,
};

/// Enough to share a commit, and few enough that a busy store answers each within its deadline.
pub const WRITES_AT_ONCE: usize = 100;

#[derive(Clone, Debug)]
pub struct Intent {
    /// Random, so that intents spread over Bigtable's key space.
    pub key: String,
    pub version: Version,
    pub link: Identity,
    pub at: Timestamp,
    /// The digest of the destination before the change.
    pub former: Option<String>,
    /// The keys of the rows in `link_groups` that the change makes needless.
    pub groups_left: Vec<String>,
    /// The quota row that paid for a create. Whoever clears this, or removes the intent while it
    /// is set and the link is missing, makes the refund, so there is at most one.
    pub charged: Option<String>,
    /// Only the clean-up that has to wait for late writes is left.
    pub is_applied: bool,
}

impl Intent {
    pub fn read(row: &Row) -> store::Result<Self> {
        Ok(Self {
            key: row.key.clone(),
            version: row.version(),
            link: Identity::read(row)?,
            at: row.required("at")?,
            former: row.optional("former_destination")?,
            groups_left: row.json("groups_left")?.unwrap_or_default(),
            charged: row.optional("charged")?,
            is_applied: row.required("is_applied")?,
        })
    }

    /// The write that stores it as it now stands.
    pub fn save(&mut self) -> Write {
        self.version += 1;
        (self.link.fields())
            .text("at", self.at)
            .optional("former_destination", self.former.as_ref())
            .json("groups_left", Some(&self.groups_left).filter(|keys| !keys.is_empty()))
            .optional("charged", self.charged.as_ref())
            .text("is_applied", self.is_applied)
            .put(Table::PendingWrites, &self.key, self.version)
    }

    pub fn remove(&self) -> Write {
        Write::delete(Table::PendingWrites, &self.key)
    }
}

impl Indexes {
    pub(crate) fn new_intent(&self, link: &Identity) -> Intent {
        Intent {
            key: self.context.random.base62(20),
            version: 0,
            link: link.clone(),
            at: self.context.stamp(),
            former: None,
            groups_left: Vec::new(),
            charged: None,
            is_applied: false,
        }
    }

    pub(super) async fn apply(&self, record: &Record, intent: &Intent) -> crate::Result<()> {
        self.write_derived(record, intent.former.as_deref()).await?;
        self.leave_groups(record, &intent.groups_left).await
    }

    /// Follows up edits that have reached `urls`. They stand even if this fails.
    #[boxed]
    pub(crate) async fn follow_up(&self, edits: Vec<(&Record, Intent)>, backlog: Option<&Backlog>) {
        if edits.is_empty() {
            return;
        }
        if let Err(error) = self.apply_edits(&edits, backlog).await {
            tracing::warn!(%error, "a link's index is left to the reconciler");
            return;
        }
        let settle = |(record, mut intent): (&Record, Intent)| {
            intent.is_applied = true;
            // A late write, or a backlog, may yet bring back the row of a former destination.
            let now = record.details.as_ref().map(|details| digest(&details.long_url));
            let is_done = now.is_some() && (intent.former.is_none() || intent.former == now);
            if is_done { intent.remove() } else { intent.save() }
        };
        let (store, writes) = (self.store.clone(), edits.into_iter().map(settle).collect());
        // Nobody need wait for this: if it fails, the reconciler only repeats the work.
        self.context.tasks.spawn(async move { store.write_all(writes).await });
    }

    async fn apply_edits(
        &self,
        edits: &[(&Record, Intent)],
        backlog: Option<&Backlog>,
    ) -> crate::Result<()> {
        let links: Vec<_> = edits.iter().map(|(link, _)| *link).collect();
        // The row is only a hint, and its key is random. The reconciler has to delete it again
        // in any case, so a batch leaves it to that.
        let left = match edits {
            [(record, intent)] => destination_left(record, intent.former.as_deref()),
            _ => None,
        };
        self.write_indexes(&links, backlog, left).await?;
        let mut steps = Vec::new();
        for (record, intent) in edits {
            steps.push(async move {
                if record.details.is_none() {
                    self.erase_traces(&record.link, intent.former.as_deref()).await?;
                }
                self.leave_groups(record, &intent.groups_left).await
            });
        }
        stream::iter(steps).buffer_unordered(WRITES_AT_ONCE).try_collect().await
    }

    /// The same for new links, all at once.
    #[boxed]
    pub(crate) async fn follow_up_creates(
        &self,
        created: &[(Record, Intent)],
        backlog: Option<&Backlog>,
    ) {
        let links: Vec<_> = created.iter().map(|(link, _)| link).collect();
        if let Err(error) = self.write_indexes(&links, backlog, None).await {
            tracing::warn!(%error, "new links' indexes are left to the reconciler");
            return;
        }
        let removals = created.iter().map(|(_, intent)| intent.remove()).collect();
        let store = self.store.clone();
        self.context.tasks.spawn(async move { store.write_all(removals).await });
    }

    /// Their lookups go to the backlog, if there is one.
    async fn write_indexes(
        &self,
        links: &[&Record],
        backlog: Option<&Backlog>,
        also: Option<Write>,
    ) -> store::Result<()> {
        let rows = if backlog.is_some() { listing_rows } else { derived_rows };
        let (mut writes, unwritten) = backlog.map(|it| it.notes_for(links)).unwrap_or_default();
        writes.extend(also);
        for link in links {
            writes.extend(rows(link));
            consume_budget().await;
        }
        self.add_hints(links, &mut writes);
        self.store.write_all(without_repeats(writes)).await?;
        if let Some(backlog) = backlog {
            backlog.add(unwritten);
        }
        Ok(())
    }
}

/// Links share their tags' rows.
fn without_repeats(mut writes: Vec<Write>) -> Vec<Write> {
    writes.sort_by(|a, b| (a.table, &a.key).cmp(&(b.table, &b.key)));
    writes.dedup_by(|a, b| (a.table, &a.key) == (b.table, &b.key));
    writes
}
