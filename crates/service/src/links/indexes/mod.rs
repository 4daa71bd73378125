//! The rows that follow from a link's row in `urls`.

mod backlog;
mod changes;
mod check;
mod groups;
mod intent;
mod reconcile;
mod search_text;

use std::sync::Arc;

use model::{LinkId, WorkspaceId};
use store::{Fields, KeyRange, Store, Table, Write, boxed};

pub use self::check::Disagreement;
use self::search_text::folded_text;
pub(crate) use self::{
    backlog::Backlog,
    changes::{INDEX_CHANGE_HOURS, changed_since},
    groups::{IMAGE, group_values, groups_left},
    intent::{Intent, WRITES_AT_ONCE},
    search_text::{FOLDED, search_form, without_accents, without_case},
};
use super::quota::Quotas;
use crate::{
    Result,
    context::Context,
    stored_link::{Identity, Record, StoredLinks},
    text::{digest, digest_bits, fold},
};

/// What leads to a live link from its id, and from its destination.
pub struct Lookups {
    pub id: LinkId,
    owner: WorkspaceId,
    /// Its digest.
    pub destination: u128,
    key: Box<str>,
}

impl Lookups {
    pub fn of(Record { link, details, .. }: &Record) -> Option<Self> {
        let destination = digest_bits(&details.as_ref()?.long_url);
        Some(Self { id: link.id, owner: link.owner, destination, key: link.key().into() })
    }

    pub fn rows(&self) -> [Write; 2] {
        [self.by_id(), self.by_destination()]
    }

    pub fn by_id(&self) -> Write {
        Fields::new().text("key", &self.key).put(Table::LinkIds, self.id.to_string(), 1)
    }

    pub fn by_destination(&self) -> Write {
        let key = destination_key(self.owner, &format!("{:032x}", self.destination), self.id);
        Fields::new().text("key", &self.key).put(Table::Destinations, key, 1)
    }

    /// The bytes that it takes in memory.
    pub fn size(&self) -> usize {
        size_of::<Self>() + self.key.len()
    }
}

/// The writes that make a link findable as it now stands, its index row first.
pub fn derived_rows(record: &Record) -> Vec<Write> {
    let mut writes = listing_rows(record);
    writes.extend(Lookups::of(record).iter().flat_map(Lookups::rows));
    writes
}

/// Those of them that its owner's list and reports need.
pub fn listing_rows(record: &Record) -> Vec<Write> {
    let Record { link, version, details, .. } = record;
    let trashed_at = details.as_ref().and_then(|details| details.trashed_at);
    let in_trash = trashed_at.map(|at| {
        let fields = Fields::new().text("key", link.key()).text("at", at);
        fields.put(Table::Trash, link.id.to_string(), *version)
    });
    let tags = details.iter().flat_map(|details| &details.tags).map(|tag| tag_row(link.owner, tag));
    [index_row(record)]
        .into_iter()
        .chain(tags)
        .chain(groups::group_rows(record))
        .chain(in_trash)
        .collect()
}

/// A deleted link's stays for a while, blank, to outrank a late retry of an edit.
pub fn index_row(record: &Record) -> Write {
    let fields = record.fields().text(FOLDED, folded_text(record));
    fields.put(Table::UserUrls, record.link.index_key(), record.version)
}

/// The delete of the row that led to a live link from its `former` destination, given as a digest.
fn destination_left(record: &Record, former: Option<&str>) -> Option<Write> {
    let now = digest(&record.details.as_ref()?.long_url);
    let key = destination_key(record.link.owner, former.filter(|it| *it != now)?, record.link.id);
    Some(Write::delete(Table::Destinations, key))
}

pub fn tag_row(owner: WorkspaceId, tag: &str) -> Write {
    Fields::new().text("name", tag).put(Table::UserTags, tag_key(owner, tag), 1)
}

pub fn tag_key(owner: WorkspaceId, tag: &str) -> String {
    format!("{owner}#{}", fold(tag))
}

/// An owner's links to one destination. Such a row is a hint, to be checked against `urls`.
pub fn links_to(owner: WorkspaceId, long_url: &str) -> KeyRange {
    KeyRange::under(format!("{owner}#{}", digest(long_url)))
}

fn destination_key(owner: WorkspaceId, digest: &str, link: LinkId) -> String {
    format!("{owner}#{digest}#{link}")
}

#[derive(Clone)]
pub struct Indexes {
    pub(crate) store: Store,
    pub(crate) context: Context,
    pub(crate) stored_links: Arc<StoredLinks>,
    pub(crate) quotas: Arc<Quotas>,
    /// One is held while an owner's earlier links are added to `link_groups`.
    pub(crate) completing: Arc<[tokio::sync::Mutex<()>; 32]>,
}

impl Indexes {
    /// Brings everything that follows from a link into line with it. `former` is the digest of
    /// the destination that it had before. Safe to repeat.
    #[boxed]
    pub(crate) async fn write_derived(&self, record: &Record, former: Option<&str>) -> Result<()> {
        let mut writes = derived_rows(record);
        writes.extend(destination_left(record, former));
        self.add_hints(&[record], &mut writes);
        self.store.write_all(writes).await?;
        if record.details.is_none() {
            self.erase_traces(&record.link, former).await?;
        }
        Ok(())
    }

    /// Adds what spares a search, and the order by clicks, reading every link.
    fn add_hints(&self, links: &[&Record], writes: &mut Vec<Write>) {
        writes.extend(changes::index_changes(&self.context, writes));
        writes.extend(links.iter().filter_map(|Record { link, details, .. }| {
            clicks::most_clicked::row(link.owner, link.id, details.as_ref()?.earlier_clicks)
        }));
    }

    /// Removes what a deleted link leaves, apart from its index row.
    pub(super) async fn erase_traces(
        &self,
        link: &Identity,
        destination: Option<&str>,
    ) -> Result<()> {
        let mut writes = vec![clicks::erasure(link.id, link.owner)];
        let by_id = [Table::LinkIds, Table::LinkHealth, Table::Trash, Table::ImportedVisits];
        writes.extend(by_id.map(|table| Write::delete(table, link.id.to_string())));
        writes.extend(destination.map(|digest| {
            Write::delete(Table::Destinations, destination_key(link.owner, digest, link.id))
        }));
        self.store.write_all(writes).await?;
        self.stored_links.close_uses(link.id).await?;
        Ok(self.store.delete_range(Table::LinkHistory, KeyRange::under(link.id)).await?)
    }
}
