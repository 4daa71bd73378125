//! Finding links by their id or their destination. Those in the trash are left out.

use model::{Link, LinkId, LinkQuery, Order};
use store::Table;
use use_case::use_case;

use super::{
    LinkFinder,
    cursor::{Cursor, Place},
};
use crate::{
    Result,
    links::indexes::links_to,
    paging::page_size,
    policy::checked_url,
    roles::Member,
    stored_link::{Record, no_such_link},
};

/// A workspace may have any number of links to one destination.
const CANDIDATES: usize = 200;

impl LinkFinder {
    /// Those of these that the workspace has, each once and in their order.
    #[use_case]
    pub async fn with_ids(&self, caller: &Member, ids: Vec<LinkId>) -> Result<Vec<Link>> {
        let mut found = self.stored_links.by_id(ids.clone()).await?;
        found.retain(|_, record| is_listed(caller, record));
        let records: Vec<Record> = ids.iter().filter_map(|id| found.remove(id)).collect();
        self.present_all(records, Some(caller.user())).await
    }

    /// Some of the workspace's links to this destination, whatever their settings. Empty only if
    /// it has none.
    #[use_case]
    pub async fn leading_to(&self, caller: &Member, long_url: &str) -> Result<Vec<Link>> {
        let policy = self.policies.current().await?;
        let url = checked_url(long_url, &self.settings, &policy).map_err(|it| it.at("long_url"))?;
        let mut records: Vec<Record> = Vec::new();
        for owner in caller.workspace().owners() {
            let mut pages =
                self.store.pages(Table::Destinations, links_to(owner, &url), CANDIDATES);
            while records.is_empty()
                && let Some(pointers) = pages.next().await?
            {
                records = self.stored_links.follow(pointers.iter()).await?;
                records.retain(|record| {
                    is_listed(caller, record)
                        && record.details.as_ref().is_some_and(|held| held.long_url == url)
                });
            }
        }
        self.present_all(records, Some(caller.user())).await
    }

    /// The page that comes just after this link, or just before it, with the newest first.
    #[use_case]
    pub async fn list_beside(
        &self,
        caller: &Member,
        query: &LinkQuery,
        id: LinkId,
        is_backward: bool,
    ) -> Result<Vec<Link>> {
        let limit = page_size(query.limit)?;
        let record = self.stored_links.by_id(vec![id]).await?.remove(&id);
        let record = record.filter(|record| is_listed(caller, record)).ok_or_else(no_such_link)?;
        let place = Place::of(&record.link.index_key(), Order::Newest, None);
        let cursor = Cursor { place, is_backward };
        let (owners, filter) = (caller.workspace().owners(), self.filter(query).await?);
        let rows = self.beside(Some(&cursor), &owners, &filter, Order::Newest, limit).await?;
        let records = rows.values().map(Record::read).collect::<store::Result<Vec<_>>>()?;
        self.present_all(records, Some(caller.user())).await
    }
}

fn is_listed(caller: &Member, record: &Record) -> bool {
    caller.workspace().owns(record.link.owner) && !record.is_trashed()
}
