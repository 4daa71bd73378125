//! How far a link's visits from another shortener are in.

use model::{LinkId, Timestamp};
use serde::{Deserialize, Serialize};
use store::{Fields, Table, Version, Write, boxed};

use super::StoredLinks;
use crate::Result;

const COLUMN: &str = "mark";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct VisitMark {
    /// What the other shortener calls the link. No other's visits may join these.
    pub source: String,
    /// Those that are in, bots included.
    pub visits: u64,
    /// Every visit up to this second is in.
    pub through: Option<Timestamp>,
    /// The last second of the span after that, if only its first `taken` visits are in.
    pub span_end: Option<Timestamp>,
    pub taken: u64,
}

impl VisitMark {
    pub(crate) fn write(&self, link: LinkId, version: Version) -> Write {
        Fields::new().json(COLUMN, Some(self)).put(Table::ImportedVisits, link.to_string(), version)
    }
}

impl StoredLinks {
    #[boxed]
    pub(crate) async fn visit_mark(&self, link: LinkId) -> Result<Option<VisitMark>> {
        let row = self.store.get(Table::ImportedVisits, &link.to_string()).await?;
        Ok(row.map(|row| row.json::<VisitMark>(COLUMN)).transpose()?.flatten())
    }
}
