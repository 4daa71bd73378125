//! A page of a workspace's links.

use std::collections::BTreeMap;

use clicks::LinkCounts;
use model::{LinkPage, LinkQuery, Order, WorkspaceId};
use store::{KeyRange, Row};
use use_case::use_case;

use super::{
    LinkFinder,
    cursor::{Cursor, Place},
    filter::Filter,
    scan::MANY_LINKS,
};
use crate::{Result, paging::page_size, roles::Member, stored_link::Record};

impl LinkFinder {
    /// Reads the primary, so a link shows at once to whoever made it.
    #[use_case]
    pub async fn list(&self, caller: &Member, query: &LinkQuery) -> Result<LinkPage> {
        let limit = page_size(query.limit)?;
        let order = query.order.unwrap_or_default();
        let cursor = query.cursor.as_deref().filter(|cursor| !cursor.is_empty());
        let mut cursor = cursor.map(|cursor| Cursor::decode(cursor, order)).transpose()?;
        let (owners, filter) = (caller.workspace().owners(), self.filter(query).await?);

        // One more than the page, to know whether another lies beyond.
        let mut rows = self.beside(cursor.as_ref(), &owners, &filter, order, limit + 1).await?;
        if rows.len() <= limit && cursor.take_if(|cursor| cursor.is_backward).is_some() {
            rows = self.beside(None, &owners, &filter, order, limit + 1).await?;
        }
        let has_more = rows.len() > limit;
        if has_more {
            let is_backward = cursor.as_ref().is_some_and(|cursor| cursor.is_backward);
            if is_backward {
                rows.pop_first()
            } else {
                rows.pop_last()
            };
        }

        let encode =
            |place: &Place, is_backward| Cursor { place: place.clone(), is_backward }.encode(order);
        let next_cursor = rows.keys().next_back().filter(|_| has_more).map(|it| encode(it, false));
        let previous_cursor =
            cursor.map(|it| encode(rows.keys().next().unwrap_or(&it.place), true));
        let records = rows.values().map(Record::read).collect::<store::Result<Vec<_>>>()?;
        let links = self.present_all(records, Some(caller.user())).await?;
        Ok(LinkPage { links, next_cursor, previous_cursor })
    }

    /// The `count` rows that are nearest to a cursor on its side, or the first ones.
    ///
    /// The store reads only forward, so going back reads from the start. An order by counts reads
    /// the whole index and its counts, unless the most clicked links settle it.
    pub(super) async fn beside(
        &self,
        cursor: Option<&Cursor>,
        owners: &[WorkspaceId],
        filter: &Filter,
        order: Order,
        count: usize,
    ) -> Result<BTreeMap<Place, Row>> {
        let is_backward = cursor.is_some_and(|cursor| cursor.is_backward);
        let mut nearest = Nearest { cursor: cursor.cloned(), order, count, rows: BTreeMap::new() };
        for &owner in owners {
            if order == Order::Clicks
                && let Some(settled) =
                    self.offer_most_clicked(owner, filter, nearest.clone()).await?
            {
                nearest = settled;
                continue;
            }
            let mut range = KeyRange::under(owner);
            match cursor.filter(|_| order == Order::Newest).map(|it| it.place.index_key(owner)) {
                Some(key) if is_backward => range.end = Some(key),
                Some(key) => range = range.after(&key),
                None => {}
            }
            let stops_early = order == Order::Newest && !is_backward;
            let mut scan = self.scan(range, filter.clone(), if stops_early { count } else { 2000 });
            let mut found = 0;
            while !(stops_early && found >= count)
                && let Some(rows) = scan.next().await?
            {
                found += rows.len();
                let counted = if order == Order::Newest { &[] } else { &rows[..] };
                nearest.offer(self.counts_of(counted).await?, rows);
            }
            if order == Order::Clicks && scan.rows_read >= MANY_LINKS {
                self.complete_most_clicked(owner).await?;
            }
        }
        Ok(nearest.rows)
    }
}

/// The rows that are nearest to a cursor, among those offered so far.
#[derive(Clone)]
pub(super) struct Nearest {
    cursor: Option<Cursor>,
    order: Order,
    count: usize,
    rows: BTreeMap<Place, Row>,
}

impl Nearest {
    /// The newest first needs no counts.
    pub fn offer(&mut self, counts: Vec<LinkCounts>, rows: Vec<Row>) {
        let mut counts = counts.into_iter();
        for row in rows {
            let place = Place::of(&row.key, self.order, counts.next());
            if self.cursor.as_ref().is_none_or(|cursor| cursor.leads_to(&place)) {
                self.rows.insert(place, row);
            }
            if self.rows.len() > self.count {
                match self.backward_from() {
                    Some(_) => self.rows.pop_first(),
                    None => self.rows.pop_last(),
                };
            }
        }
    }

    /// In the order by clicks: whether no link with this many, or fewer, could get in.
    pub fn is_closed_to(&self, clicks: u64) -> bool {
        let last = self.rows.keys().next_back().filter(|_| self.rows.len() == self.count);
        self.backward_from().or(last).is_some_and(|place| place.has_more_clicks_than(clicks))
    }

    fn backward_from(&self) -> Option<&Place> {
        self.cursor.as_ref().filter(|it| it.is_backward).map(|it| &it.place)
    }
}
