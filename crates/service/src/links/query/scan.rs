//! Reads the rows of the index that pass a filter.

use std::collections::{HashSet, VecDeque};

use model::{LinkCount, LinkId, LinkQuery, LinkState, Problem, WorkspaceId, limits};
use store::{KeyRange, Pages, Row, Table, boxed};
use use_case::use_case;

use super::{LinkFinder, filter::Filter};
use crate::{
    Result,
    roles::Member,
    stored_link::{Record, earlier_clicks},
    users::Email,
};

/// A list that reads this many rows has something made that will spare it that.
pub(super) const MANY_LINKS: usize = 2000;

pub struct IndexScan<'a> {
    finder: &'a LinkFinder,
    /// The range to read, until reading begins.
    whole: Option<KeyRange>,
    /// The part of it that is being read, and those to come.
    pages: Option<Pages>,
    parts: VecDeque<KeyRange>,
    /// The owner whose links are being searched with no outline.
    without_outline: Option<WorkspaceId>,
    /// The keys that are still to be read, where the filter names its links.
    named: Option<Vec<String>>,
    filter: Filter,
    size: usize,
    pub rows_read: usize,
    pub last_key: String,
}

impl LinkFinder {
    /// How many links a list has on all its pages. It reads them all.
    #[use_case]
    pub async fn total(&self, caller: &Member, query: &LinkQuery) -> Result<LinkCount> {
        let (filter, mut total) = (self.filter(query).await?, LinkCount::default());
        for owner in caller.workspace().owners() {
            let mut scan = self.scan(KeyRange::under(owner), filter.clone(), 500);
            while let Some(rows) = scan.next().await? {
                total.count += rows.len() as u64;
                for counts in self.counts_of(&rows).await? {
                    total.clicks = total.clicks.saturating_add(counts.clicks);
                }
            }
        }
        Ok(total)
    }

    #[boxed]
    pub(crate) async fn count(&self, owners: &[WorkspaceId], filter: &Filter) -> Result<u64> {
        let mut count = 0;
        for owner in owners {
            let mut scan = self.scan(KeyRange::under(owner), filter.clone(), 500);
            while let Some(rows) = scan.next().await? {
                count += rows.len() as u64;
            }
        }
        Ok(count)
    }

    #[boxed]
    pub(crate) async fn filter(&self, query: &LinkQuery) -> Result<Filter> {
        let (now, policy) = (self.context.now(), self.policies.current().await?);
        let mut filter = Filter::new(query, now, policy, |host| self.policies.other_domain(host))?;
        if let Some(email) = query.created_by.as_deref().filter(|email| !email.trim().is_empty()) {
            let email = Email::parse(email).map_err(|problem| problem.at("created_by"))?;
            // An address with no account has made nothing, like one that is in another workspace.
            let maker = self.users.account_of(&email.identity()).await?;
            filter.created_by = Some(maker.map(|it| it.user.id.to_string()).unwrap_or_default());
        }
        if let Some(codes) = &query.codes {
            if codes.split(',').count() > limits::BULK_LINKS {
                let detail = format!("`codes` names at most {} links.", limits::BULK_LINKS);
                return Err(Problem::invalid("codes", detail).into());
            }
            let mut keys = Vec::new();
            for name in codes.split(',') {
                let link = self.stored_links.named(name.trim()).await?;
                keys.extend(link.map(|(_, record)| record.link.index_key()));
            }
            filter.only = Some(keys);
        }
        Ok(filter)
    }

    /// It reads `first` rows to begin with.
    pub(crate) fn scan(&self, range: KeyRange, mut filter: Filter, first: usize) -> IndexScan<'_> {
        let is_inside =
            |key: &String| *key >= range.start && range.end.as_ref().is_none_or(|end| key < end);
        let named = filter.only.take().map(|keys| keys.into_iter().filter(is_inside).collect());
        IndexScan {
            finder: self,
            whole: Some(range),
            pages: None,
            parts: VecDeque::new(),
            without_outline: None,
            named,
            filter,
            size: first,
            rows_read: 0,
            last_key: String::new(),
        }
    }

    /// For each index row, with the clicks that its link was imported with.
    pub(super) async fn counts_of(&self, rows: &[Row]) -> Result<Vec<clicks::LinkCounts>> {
        let ids = rows.iter().map(|row| row.required("link_id"));
        let ids = ids.collect::<store::Result<Vec<LinkId>>>()?;
        let mut all = self.reports.counts(&ids, self.context.now()).await?;
        for (row, counts) in rows.iter().zip(&mut all) {
            counts.clicks += earlier_clicks(row)?;
        }
        Ok(all)
    }
}

impl IndexScan<'_> {
    /// The rows that pass among the next ones read, which may be none. `None` at the end.
    pub async fn next(&mut self) -> Result<Option<Vec<Row>>> {
        let Some(rows) = self.read().await? else { return Ok(None) };
        self.rows_read += rows.len();
        if let Some(owner) = self.without_outline.take_if(|_| self.rows_read >= MANY_LINKS) {
            self.finder.outlines.make(owner);
        }
        self.last_key = rows.last().map(|row| row.key.clone()).unwrap_or_default();
        let mut passed = Vec::new();
        for row in rows {
            if self.filter.passes(&row)? {
                passed.push(row);
            }
        }
        if let Some(state @ (LinkState::Active | LinkState::UsedUp)) = self.filter.state {
            let used_up = self.used_up(&passed).await?;
            self.keep(&mut passed, |_, row| {
                used_up.contains(&row.key) == (state == LinkState::UsedUp)
            });
        }
        if self.filter.state == Some(LinkState::Broken) {
            let records = passed.iter().map(Record::read).collect::<store::Result<Vec<_>>>()?;
            let broken = self.finder.broken(&records).await?;
            self.keep(&mut passed, |at, _| broken.contains_key(&records[at].link.id));
        }
        if let Some(since) = self.filter.unused_since {
            let counts = self.finder.counts_of(&passed).await?;
            self.keep(&mut passed, |at, _| counts[at].last_click < Some(since));
        }
        Ok(Some(passed))
    }

    async fn read(&mut self) -> Result<Option<Vec<Row>>> {
        let Some(keys) = self.named.as_mut().map(std::mem::take) else {
            return self.read_range().await;
        };
        let mut rows =
            Vec::from_iter(self.finder.store.get_many(Table::UserUrls, keys).await?.into_values());
        rows.sort_by(|a, b| a.key.cmp(&b.key));
        Ok(Some(rows).filter(|rows| !rows.is_empty()))
    }

    async fn read_range(&mut self) -> Result<Option<Vec<Row>>> {
        if let Some(whole) = self.whole.take() {
            self.parts = self.parts_of(whole).await?;
        }
        loop {
            if let Some(pages) = &mut self.pages
                && let Some(rows) = pages.next().await?
            {
                self.size = self.size.saturating_mul(4);
                pages.resize(self.size);
                return Ok(Some(rows));
            }
            let Some(part) = self.parts.pop_front() else { return Ok(None) };
            self.pages = Some(self.finder.store.pages(Table::UserUrls, part, self.size));
        }
    }

    /// Those that may hold the filter's words.
    async fn parts_of(&mut self, whole: KeyRange) -> Result<VecDeque<KeyRange>> {
        let owner = whole.start.split('#').next().and_then(|it| it.parse().ok());
        let is_within =
            |owner: &WorkspaceId| whole.end.is_some() && whole.end <= KeyRange::under(owner).end;
        let Some(owner) = owner.filter(|it| self.filter.has_words() && is_within(it)) else {
            return Ok([whole].into());
        };
        let Some(parts) = self.finder.outlines.narrow(owner, &self.filter).await? else {
            self.without_outline = Some(owner);
            return Ok([whole].into());
        };
        let within = |it: KeyRange| KeyRange {
            start: it.start.max(whole.start.clone()),
            end: it.end.min(whole.end.clone()),
        };
        Ok(parts.into_iter().map(within).collect())
    }

    fn keep(&self, rows: &mut Vec<Row>, passes: impl Fn(usize, &Row) -> bool) {
        let mut indexes = 0..;
        rows.retain(|row| {
            indexes.next().is_some_and(|at| passes(at, row))
                || self.filter.is_changed_by_its_job(row)
        });
    }

    /// The keys of those of these rows whose links have reached their limit.
    async fn used_up(&self, rows: &[Row]) -> Result<HashSet<String>> {
        let mut limited = Vec::new();
        for row in rows.iter().filter(|row| !row.bytes("options").is_empty()) {
            let record = Record::read(row)?;
            limited.extend(record.max_clicks().map(|limit| (&row.key, record.link.id, limit)));
        }
        let ids = limited.iter().map(|(_, link, _)| *link).collect();
        let uses = self.finder.stored_links.uses(ids).await?;
        limited.retain(|(_, link, limit)| uses.get(link) >= Some(limit));
        Ok(limited.into_iter().map(|(key, ..)| key.clone()).collect())
    }
}
