//! Reads individual clicks: for a filtered report, and for an export.

use std::{
    collections::{BTreeSet, VecDeque},
    sync::Arc,
};

use model::{Dimension, LinkId, Timestamp};
use store::{KeyRange, Pages, Row, Store, Table, boxed};

use super::{Report, Scope, Window, rollups::unmerged_blocks, tally::Tally};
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

/// The blocks that a window touches: those of each scope in turn, in order of day.
pub struct Blocks {
    store: Store,
    ranges: VecDeque<KeyRange>,
    pages: Option<Pages>,
    page_size: usize,
}

impl Blocks {
    pub async fn new(store: &Store, scopes: &[Scope], window: &Window) -> Result<Self> {
        let mut ranges = VecDeque::new();
        for scope in scopes {
            let days = window.days();
            match *scope {
                Scope::Owner(owner) => ranges.push_back(keys::blocks(owner, days)),
                Scope::Link { link, owner } => {
                    let (unmerged, _) = unmerged_blocks(store, *scope, days.clone()).await?;
                    let mut clicked: BTreeSet<_> =
                        unmerged.iter().map(|unmerged| unmerged.day).collect();
                    let rollups = keys::rollups(link, days.start.0..days.end.0);
                    let mut pages = store.pages(Table::DayRollups, rollups, 400);
                    while let Some(rows) = pages.next().await? {
                        let days = rows.iter().filter_map(|row| keys::parse_rollup(&row.key));
                        clicked.extend(days.map(|(day, _)| Day(day)));
                    }
                    let clicked = clicked.into_iter().map(|day| LinkDay { owner, day, link });
                    ranges.extend(clicked.map(KeyRange::under));
                }
            }
        }
        Ok(Self { store: store.clone(), ranges, pages: None, page_size: 16 })
    }

    async fn next(&mut self) -> Result<Option<Vec<Row>>> {
        loop {
            if let Some(pages) = &mut self.pages
                && let Some(rows) = pages.next().await?
            {
                let bytes: usize = rows.iter().map(|row| row.bytes(VALUE).len()).sum();
                self.page_size = (PAGE_BYTES * rows.len() / bytes.max(1)).min(self.page_size * 4);
                self.page_size = self.page_size.clamp(1, PAGE_ROWS);
                pages.resize(self.page_size);
                return Ok(Some(rows));
            }
            let Some(range) = self.ranges.pop_front() else { return Ok(None) };
            self.pages = Some(self.store.pages(Table::ClickBlocks, range, self.page_size));
        }
    }
}

/// A block, and which of its profiles pass the window's filters.
struct Matching<'a> {
    of: LinkDay,
    block: Block<'a>,
    passes: Vec<bool>,
}

impl<'a> Matching<'a> {
    fn new(row: &'a Row, window: &Window) -> store::Result<Self> {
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

fn unpack(matching: &Matching<'_>, window: &Window, clicks: &mut Vec<ClickRow>) {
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
