//! The rows of `link_ids` and `destinations` that an import or a bulk job has yet to write.
//!
//! Their keys are random, so in a large store each would cost a page of the disk. Gathered and
//! sorted, dozens share one. Until then *notes* in `pending_writes` name their links, so that the
//! reconciler can write them if the process dies.

use std::collections::HashSet;

use model::Timestamp;
use parking_lot::Mutex;
use store::{Fields, KeyRange, Row, Table, Write};

use super::{Indexes, Lookups};
use crate::{Result, stored_link::Record};

const MOST_BYTES: usize = 24 << 20;
const LONGEST_WAIT_SECONDS: i64 = 30;
/// The reconciler takes over a note of this age.
const ABANDONED_SECONDS: i64 = 60;
/// So that a note is still a small row.
const LINKS_IN_A_NOTE: usize = 64;
const WRITES_AT_ONCE: usize = 2000;
/// No intent's key begins with this.
const NOTE: &str = "~";

pub struct Backlog {
    indexes: Indexes,
    unwritten: Mutex<Unwritten>,
}

#[derive(Default)]
pub struct Unwritten {
    since: Option<Timestamp>,
    links: Vec<Lookups>,
    bytes: usize,
    notes: Vec<String>,
}

impl Backlog {
    pub fn new(indexes: &Indexes) -> Self {
        Self { indexes: indexes.clone(), unwritten: Mutex::default() }
    }

    /// The notes to write for these links, and what to [`Self::add`] once they are written.
    pub(super) fn notes_for(&self, links: &[&Record]) -> (Vec<Write>, Unwritten) {
        let now = self.indexes.context.stamp();
        let note = |links: &[&Record]| {
            let keys: Vec<_> = links.iter().map(|record| record.link.key()).collect();
            let fields = Fields::new().text("at", now).text("links", keys.join("\n"));
            fields.put(
                Table::PendingWrites,
                format!("{NOTE}#{}", self.indexes.context.random.base62(20)),
                1,
            )
        };
        let writes: Vec<_> = links.chunks(LINKS_IN_A_NOTE).map(note).collect();
        let links: Vec<_> = links.iter().copied().filter_map(Lookups::of).collect();
        let notes = writes.iter().map(|write| write.key.clone()).collect();
        let bytes = links.iter().map(Lookups::size).sum();
        (writes, Unwritten { since: Some(now), links, bytes, notes })
    }

    pub(super) fn add(&self, more: Unwritten) {
        let mut unwritten = self.unwritten.lock();
        unwritten.since = unwritten.since.or(more.since);
        unwritten.links.extend(more.links);
        unwritten.bytes += more.bytes;
        unwritten.notes.extend(more.notes);
    }

    pub async fn clear_if_due(&self) {
        let is_due = {
            let unwritten = self.unwritten.lock();
            unwritten.bytes >= MOST_BYTES || self.indexes.age_of(&unwritten) >= LONGEST_WAIT_SECONDS
        };
        if is_due {
            self.clear().await;
        }
    }

    pub async fn clear(&self) {
        let unwritten = std::mem::take(&mut *self.unwritten.lock());
        self.indexes.clone().flush(unwritten).await;
    }
}

/// Work that is stopped need not keep its links waiting for the reconciler.
impl Drop for Backlog {
    fn drop(&mut self) {
        let unwritten = std::mem::take(self.unwritten.get_mut());
        if let (false, Ok(runtime)) =
            (unwritten.notes.is_empty(), tokio::runtime::Handle::try_current())
        {
            self.indexes.context.tasks.spawn_on(self.indexes.clone().flush(unwritten), &runtime);
        }
    }
}

pub fn is_note(row: &Row) -> bool {
    row.key.starts_with(NOTE)
}

fn links_in(note: &Row) -> store::Result<Vec<String>> {
    Ok(note.required::<String>("links")?.split('\n').map(String::from).collect())
}

impl Indexes {
    /// The reconciler's part.
    pub(super) async fn finish_note(&self, note: Row) -> Result<()> {
        if self.context.now().duration_since(note.required("at")?).as_secs() < ABANDONED_SECONDS {
            return Ok(());
        }
        let mut writes = Vec::new();
        for row in self.store.get_many(Table::Urls, links_in(&note)?).await?.values() {
            // A damaged link is for `yourl check` to report, and must not hold up the others.
            let lookups = Record::read(row).ok().as_ref().and_then(Lookups::of);
            writes.extend(lookups.iter().flat_map(Lookups::rows));
        }
        self.store.write_all(writes).await?;
        Ok(self.store.write(Write::delete(Table::PendingWrites, note.key)).await?)
    }

    /// The keys of the links that notes name.
    pub(super) async fn links_in_backlogs(&self) -> Result<HashSet<String>> {
        let mut pages =
            self.store.patient().pages(Table::PendingWrites, KeyRange::under(NOTE), 1000);
        let mut links = HashSet::new();
        while let Some(notes) = pages.next().await? {
            for note in notes {
                links.extend(links_in(&note)?);
            }
        }
        Ok(links)
    }

    async fn flush(self, mut unwritten: Unwritten) {
        if let Err(error) = self.write_in_order(&mut unwritten).await {
            tracing::warn!(%error, "some links' lookups are left to the reconciler");
        }
    }

    async fn write_in_order(&self, unwritten: &mut Unwritten) -> store::Result<()> {
        unwritten.links.sort_unstable_by_key(|link| link.id);
        self.write_each(unwritten, Lookups::by_id).await?;
        unwritten.links.sort_unstable_by_key(|link| link.destination);
        self.write_each(unwritten, Lookups::by_destination).await?;
        let removals = unwritten.notes.iter().map(|note| Write::delete(Table::PendingWrites, note));
        self.store.patient().write_all(removals.collect()).await
    }

    async fn write_each(
        &self,
        unwritten: &Unwritten,
        row: fn(&Lookups) -> Write,
    ) -> store::Result<()> {
        for links in unwritten.links.chunks(WRITES_AT_ONCE) {
            // Much later, a link may have been deleted and its traces erased for the last time.
            if self.age_of(unwritten) >= ABANDONED_SECONDS {
                return Err(store::Error::Unavailable("they have waited too long".into()));
            }
            self.store.patient().write_all(links.iter().map(row).collect()).await?;
        }
        Ok(())
    }

    fn age_of(&self, unwritten: &Unwritten) -> i64 {
        unwritten.since.map_or(0, |since| self.context.now().duration_since(since).as_secs())
    }
}
