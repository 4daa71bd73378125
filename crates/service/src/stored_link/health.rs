//! Which links' destinations were found broken. A link with nothing wrong has no row.

use std::collections::HashMap;

use model::{LinkId, Timestamp};
use store::{Row, Table, boxed};

use super::{StoredLinks, record::Record};
use crate::{Result, text::digest};

impl StoredLinks {
    /// For each of these links whose present destination was found broken: why, and since when.
    #[boxed]
    pub(crate) async fn broken(
        &self,
        records: &[Record],
    ) -> Result<HashMap<LinkId, (String, Timestamp)>> {
        let keys = records.iter().map(|record| record.link.id.to_string()).collect();
        let rows = self.store.get_many(Table::LinkHealth, keys).await?;
        let broken = |record: &Record| {
            let row = rows.get(&record.link.id.to_string())?;
            let since = broken_since(row, fetchable(record)?)?;
            let problem = String::from_utf8_lossy(row.bytes("problem")).into_owned();
            Some((record.link.id, (problem, since)))
        };
        Ok(records.iter().filter_map(broken).collect())
    }
}

/// The URL to visit for a link. A limited link's page may work only once, so it has none.
pub fn fetchable(record: &Record) -> Option<&str> {
    let details = record.details.as_ref()?;
    (record.max_clicks().is_none() && !record.is_trashed()).then_some(details.long_url.as_str())
}

/// A row of format 3 has only the time of the last check.
pub fn broken_since(row: &Row, url: &str) -> Option<Timestamp> {
    let since = ["since", "checked_at"].into_iter().find_map(|column| row.optional(column).ok()?);
    since.filter(|_| is_about(row, url) && row.bytes("is_broken") == b"true")
}

pub fn is_about(row: &Row, url: &str) -> bool {
    row.bytes("destination") == digest(url).as_bytes()
}
