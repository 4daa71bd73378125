//! Pages of links by number, for other tools' APIs, whose clients know no cursors.

use std::{cmp::Reverse, collections::BinaryHeap, ops::Range};

use model::{Link, LinkQuery, Order, Problem, number};
use store::{KeyRange, Table};
use use_case::use_case;

use super::{LinkFinder, cursor::Place};
use crate::{Result, paging::page_size, roles::Member, stored_link::Record};

/// No page starts further into a list, since each link before it holds a place in memory.
const DEEPEST: usize = 100_000;
const RANKED_CHARS: usize = 100;

/// Where a link stands in an order of the caller's own making. The lowest comes first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Rising(u64, String),
    Falling(Reverse<(u64, String)>),
}

impl Rank {
    /// By the figure, and then by the start of the text, in any letter case.
    pub fn new(figure: u64, text: &str, is_falling: bool) -> Self {
        let text = text.chars().flat_map(char::to_lowercase).take(RANKED_CHARS).collect();
        if is_falling { Self::Falling(Reverse((figure, text))) } else { Self::Rising(figure, text) }
    }
}

/// Gives `None` for a link that is to be left out.
type Ranker<'a> = dyn Fn(&Link) -> Option<Rank> + Sync + 'a;

/// The index keys of the links up to a page's end, among those offered so far.
struct Leaders<R> {
    page: Range<usize>,
    held: BinaryHeap<(R, String)>,
}

impl<R: Ord> Leaders<R> {
    fn new(page: Range<usize>) -> Result<Self, Problem> {
        if page.start >= DEEPEST {
            let most = number(DEEPEST as u64);
            let detail = format!("Numbered pages reach the first {most} links. Narrow the list.");
            return Err(Problem::invalid("page", detail));
        }
        Ok(Self { page, held: BinaryHeap::new() })
    }

    fn offer(&mut self, rank: R, key: String) {
        self.held.push((rank, key));
        if self.held.len() > self.page.end {
            self.held.pop();
        }
    }

    fn into_page(self) -> Vec<String> {
        self.held.into_sorted_vec().into_iter().skip(self.page.start).map(|(_, key)| key).collect()
    }
}

impl LinkFinder {
    /// The page of `query.limit` links that follows the first `skip`.
    #[use_case]
    pub async fn list_numbered(
        &self,
        caller: &Member,
        query: &LinkQuery,
        skip: usize,
    ) -> Result<Vec<Link>> {
        let end = skip.saturating_add(page_size(query.limit)?);
        let (mut leaders, order) = (Leaders::new(skip..end)?, query.order.unwrap_or_default());
        let (filter, is_stored_order) = (self.filter(query).await?, order == Order::Newest);
        for owner in caller.workspace().owners() {
            let mut scan = self.scan(KeyRange::under(owner), filter.clone(), end.min(2000));
            let mut found = 0;
            while !(is_stored_order && found >= end)
                && let Some(rows) = scan.next().await?
            {
                found += rows.len();
                let counted = if is_stored_order { &[] } else { &rows[..] };
                let mut counts = self.counts_of(counted).await?.into_iter();
                for row in rows {
                    leaders.offer(Place::of(&row.key, order, counts.next()), row.key);
                }
            }
        }
        self.at_keys(caller, leaders.into_page()).await
    }

    /// The links at these places in `rank`'s order, and how many it takes in all. It reads every
    /// link that passes the filters of `query`.
    #[use_case]
    pub async fn list_ranked(
        &self,
        caller: &Member,
        query: &LinkQuery,
        rank: &Ranker<'_>,
        page: Range<usize>,
    ) -> Result<(Vec<Link>, usize)> {
        let (mut leaders, mut total) = (Leaders::new(page)?, 0);
        let filter = self.filter(query).await?;
        for owner in caller.workspace().owners() {
            let mut scan = self.scan(KeyRange::under(owner), filter.clone(), 500);
            while let Some(rows) = scan.next().await? {
                let records = rows.iter().map(Record::read).collect::<store::Result<Vec<_>>>()?;
                let links = self.present_all(records, Some(caller.user())).await?;
                for (row, link) in rows.into_iter().zip(links) {
                    if let Some(rank) = rank(&link) {
                        leaders.offer(rank, row.key);
                        total += 1;
                    }
                }
            }
        }
        Ok((self.at_keys(caller, leaders.into_page()).await?, total))
    }

    /// In the same order, less any that has been deleted since it was ranked.
    async fn at_keys(&self, caller: &Member, keys: Vec<String>) -> Result<Vec<Link>> {
        let rows = self.store.get_many(Table::UserUrls, keys.clone()).await?;
        let mut records = Vec::new();
        for row in keys.iter().filter_map(|key| rows.get(key)) {
            if !row.bytes("long_url").is_empty() {
                records.push(Record::read(row)?);
            }
        }
        self.present_all(records, Some(caller.user())).await
    }
}
