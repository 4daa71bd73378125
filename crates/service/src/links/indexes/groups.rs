//! Finds a workspace's links by tag, custom domain, UTM value or card image, without reading the rest.
//!
//! A row here is a hint: the link itself says whether it still has the value. So a row too many is
//! harmless, and each carries its link's version, which keeps a late delete from a newer one.

use std::{collections::HashSet, ops::ControlFlow};

use model::{GroupBy, WorkspaceId, limits, utm};
use store::{Expect, Fields, KeyRange, Row, Table, Write, boxed};

use super::Indexes;
use crate::{
    Result,
    stored_link::Record,
    text::{digest_bits, fold},
};

pub const IMAGE: &str = "image";
const VALUE: &str = "value";
const ROWS_AT_ONCE: usize = 2000;

/// The default domain is left out, since most links would have it. A link in the trash has none.
pub fn group_values(record: &Record) -> Vec<(GroupBy, String)> {
    let Some(details) = record.details.as_ref().filter(|_| !record.is_trashed()) else {
        return Vec::new();
    };
    let mut values: Vec<_> = details.tags.iter().map(|tag| (GroupBy::Tag, tag.clone())).collect();
    values.extend(record.shown_code().domain.clone().map(|host| (GroupBy::Domain, host)));
    for by in GroupBy::UTM.into_iter().filter(|_| details.long_url.contains('?')) {
        let value = utm::value(&details.long_url, by.name()).replace(char::is_control, " ");
        let value: String = value.trim().chars().take(limits::FILTER_CHARS).collect();
        values.extend((!value.is_empty()).then(|| (by, value.trim_end().to_owned())));
    }
    values
}

pub fn group_rows(record: &Record) -> Vec<Write> {
    let values = group_values(record).into_iter().map(|(by, value)| (by.name(), value));
    let image = record.details.as_ref().and_then(|details| details.card_image());
    let file = image.and_then(|url| url.rsplit('/').next()).map(|file| (IMAGE, file.to_owned()));
    let row = |(kind, value): (&str, String)| {
        // The link's place in the list ends the key, so that an import's rows lie side by side.
        let key =
            format!("{}#{}", group_key(record.link.owner, kind, &value), record.link.position());
        Fields::new().text(VALUE, value).put(Table::LinkGroups, key, record.version)
    };
    values.chain(file).map(row).collect()
}

/// The keys of the rows that a change leaves without a reason.
pub fn groups_left(before: &Record, after: &Record) -> Vec<String> {
    let kept: Vec<_> = group_rows(after).into_iter().map(|row| row.key).collect();
    group_rows(before).into_iter().map(|row| row.key).filter(|key| !kept.contains(key)).collect()
}

/// That of the row which says that an owner's links from before this index are in it too.
pub fn complete_key(owner: WorkspaceId) -> String {
    format!("{owner}#complete")
}

fn group_key(owner: WorkspaceId, kind: &str, value: &str) -> String {
    format!("{owner}#{kind}#{:016x}", digest_bits(&fold(value)) >> 64)
}

/// The part of a row's key that its group shares, and its link's position.
fn split_key(row: &Row) -> store::Result<(&str, &str)> {
    let (at, _) = row.key.match_indices('#').nth(2).ok_or_else(|| row.damaged("key"))?;
    Ok((&row.key[..at], &row.key[at + 1..]))
}

impl Indexes {
    /// Hands over each link that may have this value, or with `None` any value of this kind.
    #[boxed]
    pub(crate) async fn links_in_group(
        &self,
        owners: &[WorkspaceId],
        kind: &str,
        value: Option<&str>,
        take: &mut (dyn FnMut(Record) -> ControlFlow<()> + Send),
    ) -> Result<()> {
        for &owner in owners {
            // Cards are younger than this index.
            if kind != IMAGE {
                self.complete_groups(owner).await?;
            }
            let group = value.map_or(format!("{owner}#{kind}"), |it| group_key(owner, kind, it));
            let mut pages = self.store.pages(Table::LinkGroups, KeyRange::under(group), 20);
            let mut seen = HashSet::new();
            while let Some(rows) = pages.next().await? {
                pages.resize(ROWS_AT_ONCE);
                let mut keys = Vec::new();
                for row in &rows {
                    let key = format!("{owner}#{}", split_key(row)?.1);
                    keys.extend(seen.insert(digest_bits(&key)).then_some(key));
                }
                for row in self.store.get_many(Table::UserUrls, keys).await?.values() {
                    let record = Record::read(row)?;
                    // Its image is kept, for a restore.
                    let is_live =
                        record.details.is_some() && (kind == IMAGE || !record.is_trashed());
                    if is_live && take(record).is_break() {
                        return Ok(());
                    }
                }
            }
        }
        Ok(())
    }

    /// Up to `most` of the values that an owner's links have.
    #[boxed]
    pub(crate) async fn values_in_use(
        &self,
        owner: WorkspaceId,
        by: GroupBy,
        most: usize,
    ) -> Result<Vec<String>> {
        self.complete_groups(owner).await?;
        let (mut values, mut rest) =
            (Vec::new(), KeyRange::under(format!("{owner}#{}", by.name())));
        while values.len() < most
            && let Some(row) = self.store.scan(Table::LinkGroups, rest.clone(), 1).await?.pop()
        {
            values.push(row.required(VALUE)?);
            rest.start = format!("{}$", split_key(&row)?.0);
        }
        Ok(values)
    }

    /// A row that is older than its link was not written for the link as it now is.
    pub(super) async fn leave_groups(&self, record: &Record, keys: &[String]) -> Result<()> {
        for (key, row) in self.store.get_many(Table::LinkGroups, keys.to_vec()).await? {
            if row.version() < record.version {
                let unchanged = Expect { column: VALUE, version: Some(row.version()) };
                self.store.write_if(Write::delete(Table::LinkGroups, key), unchanged).await?;
            }
        }
        Ok(())
    }

    /// Reads all of an owner's links the first time, so that an upgrade need not read everyone's.
    async fn complete_groups(&self, owner: WorkspaceId) -> Result<()> {
        let (this, key) = (self.clone(), complete_key(owner));
        if self.store.get(Table::LinkGroups, &key).await?.is_some() {
            return Ok(());
        }
        let complete = async move {
            let lock = &this.completing[digest_bits(&key) as usize % this.completing.len()];
            let (_alone, store) = (lock.lock().await, this.store.patient());
            if store.get(Table::LinkGroups, &key).await?.is_some() {
                return Ok(());
            }
            let mut pages = store.pages(Table::UserUrls, KeyRange::under(owner), ROWS_AT_ONCE);
            while let Some(rows) = pages.next().await? {
                let links = rows.iter().flat_map(Record::read);
                store.write_all(links.flat_map(|link| group_rows(&link)).collect()).await?;
            }
            Ok(store.write(Fields::new().text(VALUE, true).put(Table::LinkGroups, key, 1)).await?)
        };
        self.context.to_the_end(complete).await
    }
}
