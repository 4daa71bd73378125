//! Which links' destinations were found broken. A link with nothing wrong has no row.

use std::collections::HashMap;

use model::LinkId;
use store::{Row, Table, boxed};

use super::{StoredLinks, record::Record};
use crate::{Result, text::digest};

impl StoredLinks {
    /// A sentence for each of these links whose present destination was found broken.
    #[boxed]
    pub(crate) async fn broken(&self, records: &[Record]) -> Result<HashMap<LinkId, String>> {
        if !self.settings.check_destinations {
            return Ok(HashMap::new());
        }
        let keys = records.iter().map(|record| record.link.id.to_string()).collect();
        let rows = self.store.get_many(Table::LinkHealth, keys).await?;
        let broken = |record: &Record| {
            let row = rows.get(&record.link.id.to_string())?;
            let applies = is_about(row, fetchable(record)?) && row.bytes("is_broken") == b"true";
            let problem = String::from_utf8_lossy(row.bytes("problem")).into_owned();
            applies.then_some((record.link.id, problem))
        };
        Ok(records.iter().filter_map(broken).collect())
    }
}

/// The URL to visit for a link. A limited link's page may work only once, so it has none.
pub fn fetchable(record: &Record) -> Option<&str> {
    let details = record.details.as_ref()?;
    record.max_clicks().is_none().then_some(details.long_url.as_str())
}

pub fn is_about(row: &Row, url: &str) -> bool {
    row.bytes("destination") == digest(url).as_bytes()
}
