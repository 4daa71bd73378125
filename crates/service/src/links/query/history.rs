//! Who changed what. A version is copied here before an edit replaces it, so none can be lost,
//! and a link that is never edited costs nothing.

use model::{LinkId, Revision, limits};
use store::{KeyRange, Table, Version, Write};
use use_case::use_case;

use super::LinkFinder;
use crate::{
    Result,
    roles::Member,
    stored_link::{Code, Details, Record},
};

pub fn history_key(link: LinkId, version: Version) -> String {
    format!("{link}#{:020}", u64::MAX - version)
}

/// The writes that keep this version, and drop the one that it pushes out of sight.
pub fn keep_in_history(record: &Record) -> Vec<Write> {
    let key = |version| history_key(record.link.id, version);
    let oldest = record.version.checked_sub(limits::REVISIONS as u64);
    let kept = record.fields().put(Table::LinkHistory, key(record.version), record.version);
    oldest
        .map(|version| Write::delete(Table::LinkHistory, key(version)))
        .into_iter()
        .chain([kept])
        .collect()
}

impl LinkFinder {
    /// The link's latest versions, the present one first.
    #[use_case]
    pub async fn history(&self, caller: &Member, code: &str) -> Result<Vec<Revision>> {
        let (_, current) = self.stored_links.own(caller.workspace(), code).await?;
        let range = KeyRange::under(current.link.id);
        let rows = self.store.scan(Table::LinkHistory, range, limits::REVISIONS).await?;
        let mut earlier = rows.iter().map(Record::read).collect::<store::Result<Vec<_>>>()?;
        // An edit that failed has copied the present version.
        earlier.retain(|record| record.version < current.version);
        let all = [current].into_iter().chain(earlier).filter_map(revision);
        let all: Vec<_> = all.take(limits::REVISIONS).collect();
        let authors = all.iter().map(|revision| revision.changed_by.clone()).collect();
        let named = all.into_iter().zip(self.users.name_authors(authors).await?);
        Ok(named.map(|(revision, changed_by)| Revision { changed_by, ..revision }).collect())
    }
}

fn revision(record: Record) -> Option<Revision> {
    let Details {
        long_url,
        codes,
        title,
        note,
        tags,
        expires_at,
        is_active,
        is_archived,
        trashed_at,
        earlier_clicks: _,
        extras,
    } = record.details?;
    Some(Revision {
        version: record.version,
        changed_at: record.updated_at,
        changed_by: record.updated_by,
        long_url,
        title,
        note,
        tags,
        expires_at,
        is_active,
        is_archived,
        is_trashed: trashed_at.is_some(),
        codes: codes.iter().map(Code::name).collect(),
        has_password: extras.password_hash.is_some(),
        options: extras.options,
    })
}
