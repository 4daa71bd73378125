//! How much of a link's click limit is used.

use std::collections::HashMap;

use model::LinkId;
use store::{Decision, Fields, Row, Table, boxed};

use super::{
    StoredLinks,
    counters::{Counter, CounterRequest},
};
use crate::Result;

const USED: Counter = Counter { table: Table::LinkUses, column: "used" };
/// Above every limit.
const CLOSED: u64 = u64::MAX;

impl StoredLinks {
    /// Uses one visit, if there is one left.
    #[boxed]
    pub(crate) async fn take_use(&self, link: LinkId, limit: u64) -> Result<bool> {
        Ok(self
            .counters
            .request(USED, link.to_string(), CounterRequest::Take { count: 1, limit })
            .await?
            == 1)
    }

    #[boxed]
    pub(crate) async fn raise_uses(&self, link: LinkId, to: u64) -> Result<()> {
        self.counters
            .request(USED, link.to_string(), CounterRequest::Take { count: to, limit: to })
            .await
            .map(drop)
    }

    /// For a deleted link. Another process may still have it cached, and would count a row that
    /// was removed from zero again.
    #[boxed]
    pub(crate) async fn close_uses(&self, link: LinkId) -> Result<()> {
        let close = |row: Option<&Row>| {
            Ok(match USED.read(row)? {
                0 | CLOSED => Decision::Leave(()),
                _ => Decision::Write(Fields::new().text(USED.column, CLOSED), ()),
            })
        };
        Ok(self.store.update(USED.table, &link.to_string(), self.context.nonce(), close).await?)
    }

    #[boxed]
    pub(crate) async fn uses(&self, links: Vec<LinkId>) -> Result<HashMap<LinkId, u64>> {
        let rows =
            self.store.get_many(USED.table, links.iter().map(LinkId::to_string).collect()).await?;
        let used = |link: LinkId| Ok((link, USED.read(rows.get(&link.to_string()))?));
        links.into_iter().map(used).collect()
    }
}
