//! Individual clicks a page at a time, newest first, and all-time totals that count bots too.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap, HashSet},
    ops::Range,
};

use clicks::{ClickRow, Scope, Window};
use jiff::tz::TimeZone;
use model::{Link, LinkId, StatsQuery, Timestamp};
use store::{KeyRange, Row, Table};
use use_case::use_case;

use super::Statistics;
use crate::{Error, Result, roles::Member, stored_link::earlier_clicks, text::fold};

const SECOND: i64 = 1000;
const DAY: i64 = 24 * 60 * 60 * SECOND;
const LINKS_AT_ONCE: usize = 2000;

#[derive(Clone, Debug, Default)]
pub struct VisitQuery {
    /// Only its filters count.
    pub filters: StatsQuery,
    pub since: Option<Timestamp>,
    /// The last millisecond that is wanted.
    pub until: Option<Timestamp>,
    pub without_bots: bool,
    /// The places that are wanted, where the newest click has 0.
    pub page: Range<usize>,
}

pub struct VisitPage {
    /// Each with its link's short URL, unless that has just been deleted.
    pub visits: Vec<(ClickRow, Option<String>)>,
    /// On all pages.
    pub total: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct VisitTotals {
    pub links: u64,
    /// With the clicks that the links were imported with.
    pub people: u64,
    pub bots: u64,
}

/// The clicks that a query selects, at whatever time.
struct Selected<'a> {
    query: &'a VisitQuery,
    scopes: Vec<Scope>,
    /// A workspace's own scope still holds the clicks of its links in the trash.
    gone: HashSet<LinkId>,
}

impl Statistics {
    /// Of the link with this code, or without one of the workspace's links outside the trash.
    ///
    /// Clicks are stored by day and link, not by time. So it counts them by day, and then those of
    /// the page's first day by second: it holds a page and one second's clicks, however deep it is.
    #[use_case]
    pub async fn visits(
        &self,
        caller: &Member,
        code: Option<&str>,
        query: &VisitQuery,
    ) -> Result<VisitPage> {
        let (scopes, links) =
            self.scopes(&self.access(caller, code).await?, &query.filters).await?;
        let gone = if links.is_none() { self.gone_links(caller).await? } else { HashSet::new() };
        let selected = Selected { query, scopes, gone };
        let now = self.context.now();
        let start = query.since.map_or(0, |since| since.as_millisecond().max(0));
        let end = query.until.map_or(now, |until| until.min(now)).as_millisecond() + 1;

        let days = self.count_by(DAY, &selected, start..end).await?;
        let (total, size) = (days.values().sum(), query.page.len());
        let empty = VisitPage { visits: Vec::new(), total };
        let Some((day, skip)) = locate(&days, query.page.start) else { return Ok(empty) };
        let first_day = start.max(day)..end.min(day + DAY);
        let seconds = self.count_by(SECOND, &selected, first_day).await?;
        let Some((second, skip)) = locate(&seconds, skip) else { return Ok(empty) };
        let last_day = locate(&days, query.page.end).map_or(0, |(day, _)| day);

        // The sort is stable, so clicks of one millisecond keep their stored order on every page.
        let keep_newest = |clicks: &mut Vec<ClickRow>| {
            clicks.sort_by_key(|click| Reverse(click.at));
            clicks.truncate(skip + size);
        };
        let mut clicks = Vec::new();
        let span = start.max(last_day)..end.min(second + SECOND);
        self.each_click(&selected, span, |click| {
            clicks.push(click);
            if clicks.len() > 2 * (skip + size) {
                keep_newest(&mut clicks);
            }
        })
        .await?;
        keep_newest(&mut clicks);
        clicks.drain(..skip.min(clicks.len()));
        Ok(VisitPage { visits: self.with_short_urls(clicks).await?, total })
    }

    /// For each of these links, which the caller has been shown, all its clicks by bots.
    #[use_case]
    pub async fn bots_of(&self, _: &Member, links: &[Link]) -> Result<Vec<u64>> {
        let ids: Vec<_> = links.iter().map(|link| link.id).collect();
        Ok(self.reports.people_and_bots(&ids).await?.into_iter().map(|(_, bots)| bots).collect())
    }

    /// Of the links outside the trash, and of those with each of these tags. It reads them all.
    #[use_case]
    pub async fn visit_totals(
        &self,
        caller: &Member,
        tags: &[String],
    ) -> Result<(VisitTotals, Vec<VisitTotals>)> {
        let places: HashMap<_, _> = tags.iter().map(|tag| fold(tag)).zip(0_usize..).collect();
        let (mut all, mut by_tag) =
            (VisitTotals::default(), vec![VisitTotals::default(); tags.len()]);
        for owner in caller.workspace().owners() {
            let mut pages =
                self.store.pages(Table::UserUrls, KeyRange::under(owner), LINKS_AT_ONCE);
            while let Some(mut rows) = pages.next().await? {
                rows.retain(|row| !is_gone(row));
                let ids = rows.iter().map(|row| row.required("link_id"));
                let ids = ids.collect::<store::Result<Vec<LinkId>>>()?;
                let counts = self.reports.people_and_bots(&ids).await?;
                for (row, (people, bots)) in rows.iter().zip(counts) {
                    let people = people + earlier_clicks(row)?;
                    all.add_link(people, bots);
                    let held = String::from_utf8_lossy(row.bytes("tags"));
                    for &place in held.split(',').filter_map(|tag| places.get(&fold(tag))) {
                        by_tag[place].add_link(people, bots);
                    }
                }
            }
        }
        Ok((all, by_tag))
    }

    async fn gone_links(&self, caller: &Member) -> Result<HashSet<LinkId>> {
        let mut gone = HashSet::new();
        for owner in caller.workspace().owners() {
            let mut pages =
                self.store.pages(Table::UserUrls, KeyRange::under(owner), LINKS_AT_ONCE);
            while let Some(rows) = pages.next().await? {
                for row in rows.iter().filter(|row| is_gone(row)) {
                    gone.extend(row.optional::<LinkId>("link_id")?);
                }
            }
        }
        Ok(gone)
    }

    /// The clicks in each period of this length that has any, by its start.
    async fn count_by(
        &self,
        period: i64,
        selected: &Selected<'_>,
        span: Range<i64>,
    ) -> Result<BTreeMap<i64, usize>> {
        let mut counts = BTreeMap::new();
        self.each_click(selected, span, |click| {
            *counts.entry(click.at.as_millisecond() / period * period).or_insert(0_usize) += 1;
        })
        .await?;
        Ok(counts)
    }

    /// `span` is in milliseconds since 1970.
    async fn each_click(
        &self,
        selected: &Selected<'_>,
        span: Range<i64>,
        mut take: impl FnMut(ClickRow) + Send,
    ) -> Result<()> {
        if span.is_empty() {
            return Ok(());
        }
        let Selected { query, scopes, gone } = selected;
        let date = |millis| {
            let time = Timestamp::from_millisecond(millis).map_err(Error::internal)?;
            Ok::<_, Error>(Some(TimeZone::UTC.to_datetime(time).date()))
        };
        let (from, to) = (date(span.start)?, date(span.end - 1)?);
        let days = StatsQuery { from, to, tz: None, ..query.filters.clone() };
        let window = Window::without_series(&days, self.context.now())?;
        let mut rows = self.reports.clicks(scopes.clone(), window).await?;
        while let Some(clicks) = rows.next().await? {
            for click in clicks {
                let is_left_out =
                    (click.is_bot && query.without_bots) || gone.contains(&click.link);
                if !is_left_out && span.contains(&click.at.as_millisecond()) {
                    take(click);
                }
            }
        }
        Ok(())
    }

    async fn with_short_urls(
        &self,
        clicks: Vec<ClickRow>,
    ) -> Result<Vec<(ClickRow, Option<String>)>> {
        let ids: HashSet<_> = clicks.iter().map(|click| click.link).collect();
        let links = self.stored_links.by_id(Vec::from_iter(ids)).await?;
        let named = |click: ClickRow| {
            let code = links.get(&click.link).map(|link| link.shown_code());
            (click, code.map(|code| code.short_url(&self.settings.base_url)))
        };
        Ok(clicks.into_iter().map(named).collect())
    }
}

impl VisitTotals {
    fn add_link(&mut self, people: u64, bots: u64) {
        self.links += 1;
        self.people = self.people.saturating_add(people);
        self.bots += bots;
    }
}

fn is_gone(row: &Row) -> bool {
    row.bytes("long_url").is_empty() || !row.bytes("trashed_at").is_empty()
}

/// The period that holds the click at this place, newest first, and its place within that.
fn locate(counts: &BTreeMap<i64, usize>, mut place: usize) -> Option<(i64, usize)> {
    for (&start, &count) in counts.iter().rev() {
        if place < count {
            return Some((start, place));
        }
        place -= count;
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_place_is_counted_from_the_newest_period() {
        let counts = BTreeMap::from([(0, 1), (DAY, 2), (5 * DAY, 1)]);
        let found = [0, 1, 2, 3, 4].map(|place| locate(&counts, place));
        assert_eq!(found, [Some((5 * DAY, 0)), Some((DAY, 0)), Some((DAY, 1)), Some((0, 0)), None]);
    }
}
