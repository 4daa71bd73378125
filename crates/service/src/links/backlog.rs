//! The rows of `link_ids` and `destinations` that an import has yet to write.
//!
//! Their keys are random, so in a large store each would cost a page of the disk. Gathered and
//! sorted, dozens share one. Until then *notes* in `pending_writes` name their links, so that the
//! reconciler can write them if the import dies.

use std::collections::HashSet;

use model::Timestamp;
use parking_lot::Mutex;
use store::{Fields, KeyRange, Row, Table, Write};

use super::{derived::Lookups, record::Record};
use crate::{Result, Service};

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
    service: Service,
    owed: Mutex<Owed>,
}

#[derive(Default)]
pub(super) struct Owed {
    since: Option<Timestamp>,
    links: Vec<Lookups>,
    bytes: usize,
    notes: Vec<String>,
}

impl Backlog {
    pub fn new(service: &Service) -> Self {
        Self { service: service.clone(), owed: Mutex::default() }
    }

    /// The notes to write for new links, and what to [`Self::add`] once they are written.
    pub(super) fn notes_for(&self, links: &[&Record]) -> (Vec<Write>, Owed) {
        let now = self.service.stamp();
        let note = |links: &[&Record]| {
            let keys: Vec<_> = links.iter().map(|record| record.link.key()).collect();
            let fields = Fields::new().text("at", now).text("links", keys.join("\n"));
            fields.put(
                Table::PendingWrites,
                format!("{NOTE}#{}", self.service.random.base62(20)),
                1,
            )
        };
        let writes: Vec<_> = links.chunks(LINKS_IN_A_NOTE).map(note).collect();
        let links: Vec<_> = links.iter().copied().filter_map(Lookups::of).collect();
        let notes = writes.iter().map(|write| write.key.clone()).collect();
        let bytes = links.iter().map(Lookups::size).sum();
        (writes, Owed { since: Some(now), links, bytes, notes })
    }

    pub(super) fn add(&self, more: Owed) {
        let mut owed = self.owed.lock();
        owed.since = owed.since.or(more.since);
        owed.links.extend(more.links);
        owed.bytes += more.bytes;
        owed.notes.extend(more.notes);
    }

    pub async fn clear_if_due(&self) {
        let is_due = {
            let owed = self.owed.lock();
            owed.bytes >= MOST_BYTES || self.service.age_of(&owed) >= LONGEST_WAIT_SECONDS
        };
        if is_due {
            self.clear().await;
        }
    }

    pub async fn clear(&self) {
        let owed = std::mem::take(&mut *self.owed.lock());
        self.service.clone().pay(owed).await;
    }
}

/// An import that is stopped need not keep its links waiting for the reconciler.
impl Drop for Backlog {
    fn drop(&mut self) {
        let owed = std::mem::take(self.owed.get_mut());
        if let (false, Ok(runtime)) = (owed.notes.is_empty(), tokio::runtime::Handle::try_current())
        {
            self.service.tasks.spawn_on(self.service.clone().pay(owed), &runtime);
        }
    }
}

pub(super) fn is_note(row: &Row) -> bool {
    row.key.starts_with(NOTE)
}

fn links_in(note: &Row) -> store::Result<Vec<String>> {
    Ok(note.required::<String>("links")?.split('\n').map(String::from).collect())
}

impl Service {
    /// The reconciler's part.
    pub(super) async fn finish_note(&self, note: Row) -> Result<()> {
        if self.now().duration_since(note.required("at")?).as_secs() < ABANDONED_SECONDS {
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

    async fn pay(self, mut owed: Owed) {
        if let Err(error) = self.write_in_order(&mut owed).await {
            tracing::warn!(%error, "imported links' lookups are left to the reconciler");
        }
    }

    async fn write_in_order(&self, owed: &mut Owed) -> store::Result<()> {
        owed.links.sort_unstable_by_key(|link| link.id);
        self.write_each(owed, Lookups::by_id).await?;
        owed.links.sort_unstable_by_key(|link| link.destination);
        self.write_each(owed, Lookups::by_destination).await?;
        let removals = owed.notes.iter().map(|note| Write::delete(Table::PendingWrites, note));
        self.store.patient().write_all(removals.collect()).await
    }

    async fn write_each(&self, owed: &Owed, row: fn(&Lookups) -> Write) -> store::Result<()> {
        for links in owed.links.chunks(WRITES_AT_ONCE) {
            // Much later, a link may have been deleted and its traces erased for the last time.
            if self.age_of(owed) >= ABANDONED_SECONDS {
                return Err(store::Error::Unavailable("they have waited too long".into()));
            }
            self.store.patient().write_all(links.iter().map(row).collect()).await?;
        }
        Ok(())
    }

    fn age_of(&self, owed: &Owed) -> i64 {
        owed.since.map_or(0, |since| self.now().duration_since(since).as_secs())
    }
}
