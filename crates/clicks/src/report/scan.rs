//! Reads individual clicks: for a filtered report, and for an export.

use std::{
    collections::{BTreeSet, HashSet, VecDeque},
    sync::Arc,
};

use futures::TryStreamExt;
use model::{Dimension, LinkId, Timestamp};
use store::{KeyRange, Pages, Row, Store, Table, boxed};

use super::{Report, Scope, Window, by_owner, rollups::read_days, tally::Tally};
use crate::{
    Result,
    compute::spawn_scan,
    keys::{self, Day, LinkDay, QUARTER_MILLIS},
    summary::{Block, Profile, Rollup, Sketch, StoredClick, VALUE, VALUES},
};

/// Pages are sized to about this many bytes, whether blocks hold one click or thousands.
const PAGE_BYTES: usize = 1 << 20;
/// Large blocks may follow small ones, so this is what bounds a page.
const PAGE_ROWS: usize = 256;

/// The blocks that a window touches: those of each owner in turn, in order of day.
pub struct Blocks {
    store: Store,
    ranges: VecDeque<KeyRange>,
    /// The scopes that are wanted, since a range may hold other links too.
    scopes: HashSet<Scope>,
    pages: Option<Pages>,
    page_size: usize,
}

impl Blocks {
    pub async fn new(store: &Store, scopes: &[Scope], window: &Window) -> Result<Self> {
        let mut ranges = VecDeque::new();
        for (owner, scopes) in by_owner(scopes) {
            // Several links have too many days between them to read each apart.
            let [Scope::Link { link, .. }] = scopes[..] else {
                ranges.push_back(keys::blocks(owner, window.days()));
                continue;
            };
            let (mut pages, unmerged) = read_days(store, &scopes, window.days()).await?;
            let mut clicked: BTreeSet<_> = unmerged.0.values().map(|blocks| blocks.day).collect();
            while let Some(rows) = pages.try_next().await? {
                clicked.extend(
                    rows.iter()
                        .filter_map(|row| keys::parse_rollup(&row.key))
                        .map(|(day, _)| Day(day)),
                );
            }
            ranges.extend(
                clicked.into_iter().map(|day| KeyRange::under(LinkDay { owner, day, link })),
            );
        }
        Ok(Self::in_ranges(store, ranges, scopes))
    }

    pub fn in_ranges(store: &Store, ranges: VecDeque<KeyRange>, scopes: &[Scope]) -> Self {
        let scopes = scopes.iter().copied().collect();
        Self { store: store.clone(), ranges, scopes, pages: None, page_size: 16 }
    }

    fn is_wanted(&self, row: &Row) -> bool {
        LinkDay::of_block(&row.key).is_none_or(|LinkDay { owner, link, .. }| {
            self.scopes.contains(&Scope::Owner(owner))
                || self.scopes.contains(&Scope::Link { link, owner })
        })
    }

    pub async fn next(&mut self) -> Result<Option<Vec<Row>>> {
        loop {
            if let Some(pages) = &mut self.pages
                && let Some(mut rows) = pages.next().await?
            {
                let bytes: usize = rows.iter().map(|row| row.bytes(VALUE).len()).sum();
                self.page_size = (PAGE_BYTES * rows.len() / bytes.max(1)).min(self.page_size * 4);
                self.page_size = self.page_size.clamp(1, PAGE_ROWS);
                pages.resize(self.page_size);
                rows.retain(|row| self.is_wanted(row));
                return Ok(Some(rows));
            }
            let Some(range) = self.ranges.pop_front() else { return Ok(None) };
            self.pages = Some(self.store.pages(Table::ClickBlocks, range, self.page_size));
        }
    }
}

/// A block, and which of its profiles pass the window's filters.
pub struct Matching<'a> {
    of: LinkDay,
    block: Block<'a>,
    passes: Vec<bool>,
}

impl<'a> Matching<'a> {
    pub fn new(row: &'a Row, window: &Window) -> store::Result<Self> {
        let of = LinkDay::of_block(&row.key).ok_or_else(|| row.damaged("key"))?;
        let block = Block::decode(row.bytes(VALUE))?;
        let passes = |profile: &Profile| {
            let has = |(of, value): (&Dimension, &String)| {
                block.value(profile, *of).eq_ignore_ascii_case(value)
            };
            window.filters.iter().all(has)
        };
        Ok(Self { of, passes: block.profiles.iter().map(passes).collect(), block })
    }

    fn clicks(&self, window: &Window) -> impl Iterator<Item = &StoredClick> {
        let before = |quarter| {
            let clicks = &self.block.clicks;
            clicks.partition_point(|click| self.of.day.quarter(click.at / QUARTER_MILLIS) < quarter)
        };
        let inside = &self.block.clicks[before(window.quarters.start)..before(window.quarters.end)];
        inside.iter().filter(|click| self.passes[usize::from(click.profile)])
    }
}

pub async fn report(
    mut blocks: Blocks,
    window: &Arc<Window>,
    notice: Option<String>,
) -> Result<Report> {
    let mut state = (Tally::new(window), None, Sketch::default());
    while let Some(rows) = blocks.next().await? {
        let window = window.clone();
        state = spawn_scan(move || -> store::Result<_> {
            let (tally, current, visitors) = &mut state;
            for row in &rows {
                let matching = Matching::new(row, &window)?;
                let LinkDay { owner, day, .. } = matching.of;
                if current.replace((owner, day)) != Some((owner, day)) {
                    tally.totals.visitors += std::mem::take(visitors).estimate();
                }
                let (clicks, mut sum) = (matching.clicks(&window), Rollup::default());
                matching.block.add_to(matching.of.link, clicks, &mut sum, visitors);
                tally.add(day, &sum);
            }
            Ok(state)
        })
        .await??;
    }
    let (mut tally, _, mut visitors) = state;
    tally.totals.visitors += visitors.estimate();
    Ok(tally.finish(notice))
}

/// One click, as an export shows it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClickRow {
    pub at: Timestamp,
    pub link: LinkId,
    pub is_bot: bool,
    /// In the order of [`Dimension::ALL`].
    pub values: [Option<Arc<str>>; VALUES],
}

/// The clicks that a window selects, by UTC day, and within a day by link.
pub struct ClickRows {
    pub(super) blocks: Blocks,
    pub(super) window: Arc<Window>,
    pub(super) buffered: VecDeque<Row>,
    pub(super) permits: Arc<tokio::sync::Semaphore>,
}

impl ClickRows {
    /// The next few thousand at most, or `None` at the end.
    #[boxed]
    pub async fn next(&mut self) -> Result<Option<Vec<ClickRow>>> {
        let _permit = self.permits.acquire().await;
        if self.buffered.is_empty() {
            let Some(rows) = self.blocks.next().await? else { return Ok(None) };
            self.buffered = rows.into();
        }
        let (mut rows, window) = (std::mem::take(&mut self.buffered), self.window.clone());
        let unpack = move || -> store::Result<_> {
            let mut clicks = Vec::new();
            while clicks.len() < Block::CAPACITY
                && let Some(row) = rows.pop_front()
            {
                unpack(&Matching::new(&row, &window)?, &window, &mut clicks);
            }
            Ok((clicks, rows))
        };
        let clicks;
        (clicks, self.buffered) = spawn_scan(unpack).await??;
        Ok(Some(clicks))
    }
}

pub fn unpack(matching: &Matching<'_>, window: &Window, clicks: &mut Vec<ClickRow>) {
    let Matching { of, block, .. } = matching;
    let names: Vec<_> =
        block.names.iter().map(|&name| (!name.is_empty()).then(|| Arc::from(name))).collect();
    clicks.extend(matching.clicks(window).map(|click| {
        let profile = &block.profiles[usize::from(click.profile)];
        let at = Timestamp::from_millisecond(of.day.start_millis() + i64::from(click.at));
        let values = profile.values.map(|name| names[usize::from(name)].clone());
        ClickRow { at: at.unwrap_or(Timestamp::MAX), link: of.link, is_bot: profile.is_bot, values }
    }));
}
