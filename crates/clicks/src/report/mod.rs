//! Answers questions about counted clicks.

mod by_link;
mod latest;
mod rollups;
mod scan;
mod tally;
mod unfiltered;
mod window;

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use futures::future::BoxFuture;
use jiff::tz::TimeZone;
use model::{Dimension, LinkId, Point, Share, Timestamp, Totals, WorkspaceId};
use store::{Store, Table, boxed};
use tokio::sync::Semaphore;

use self::scan::Blocks;
pub use self::{
    scan::{ClickRow, ClickRows},
    window::Window,
};
use crate::{
    Result,
    count::kept_since,
    keys::Day,
    summary::{self, RECENT_DAYS, read},
};

/// Filtered reports and exports that an instance works on at once. Each can keep a core busy.
const SCANS_AT_ONCE: usize = 2;

/// A report on more links than this reads their clicks, which takes less memory than their rollups.
const MOST_LINKS_FROM_ROLLUPS: usize = 20_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scope {
    Link { link: LinkId, owner: WorkspaceId },
    Owner(WorkspaceId),
}

impl From<Scope> for Vec<Scope> {
    fn from(scope: Scope) -> Self {
        vec![scope]
    }
}

impl Scope {
    fn link(self) -> Option<LinkId> {
        if let Self::Link { link, .. } = self { Some(link) } else { None }
    }

    fn subject(self) -> String {
        match self {
            Self::Link { link, .. } => link.to_string(),
            Self::Owner(owner) => owner.to_string(),
        }
    }
}

fn by_owner(scopes: &[Scope]) -> BTreeMap<WorkspaceId, Vec<Scope>> {
    let mut owners = BTreeMap::<_, Vec<_>>::new();
    for &scope in scopes {
        let (Scope::Link { owner, .. } | Scope::Owner(owner)) = scope;
        owners.entry(owner).or_default().push(scope);
    }
    owners
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Report {
    pub totals: Totals,
    pub series: Vec<Point>,
    pub breakdowns: BTreeMap<Dimension, Vec<Share>>,
    /// Most clicked first. An owner's rollups leave out the long tail of a day with very many.
    pub top_links: Vec<(LinkId, u64)>,
    /// By the number that each variant is counted under.
    pub variants: BTreeMap<u8, u64>,
    pub notice: Option<String>,
}

/// What a list shows of one link's clicks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LinkCounts {
    pub clicks: u64,
    pub last_click: Option<Timestamp>,
    /// Clicks on each of the latest UTC days, today last.
    pub recent: Vec<u64>,
}

impl Default for LinkCounts {
    fn default() -> Self {
        Self { clicks: 0, last_click: None, recent: vec![0; RECENT_DAYS as usize] }
    }
}

pub struct Reports {
    store: Store,
    scans: Arc<Semaphore>,
}

impl Reports {
    pub fn new(store: Store) -> Self {
        Self { store, scans: Arc::new(Semaphore::new(SCANS_AT_ONCE)) }
    }

    /// The counts of each link, in the same order.
    #[boxed]
    pub async fn counts(&self, links: &[LinkId], now: Timestamp) -> Result<Vec<LinkCounts>> {
        let keys: Vec<_> = links.iter().map(LinkId::to_string).collect();
        let rows = self.store.get_many(Table::LinkTotals, keys.clone()).await?;
        let today = Day::of(now.as_millisecond()).0;
        let counts = |key: &String| {
            let Some(row) = rows.get(key) else { return Ok(LinkCounts::default()) };
            let totals: summary::Totals = read(row)?;
            let on = |ago| totals.recent.get(&Day(today.saturating_sub(ago))).copied();
            Ok(LinkCounts {
                clicks: totals.clicks,
                last_click: totals.last_click.and_then(|at| Timestamp::from_millisecond(at).ok()),
                recent: (0..RECENT_DAYS).rev().map(|ago| on(ago).unwrap_or(0)).collect(),
            })
        };
        keys.iter().map(counts).collect()
    }

    /// Whether each link's clicks have been erased, in the same order.
    #[boxed]
    pub async fn erased(&self, links: &[LinkId]) -> Result<Vec<bool>> {
        let keys: Vec<_> = links.iter().map(LinkId::to_string).collect();
        let rows = self.store.get_many(Table::LinkTotals, keys.clone()).await?;
        let is_erased =
            |key| Ok(summary::Totals::read(rows.get(key))?.state != summary::ErasureState::Counted);
        keys.iter().map(is_erased).collect()
    }

    /// All the clicks of each link by people and by bots, in the same order.
    #[boxed]
    pub async fn people_and_bots(&self, links: &[LinkId]) -> Result<Vec<(u64, u64)>> {
        let keys: Vec<_> = links.iter().map(LinkId::to_string).collect();
        let rows = self.store.get_many(Table::LinkTotals, keys.clone()).await?;
        let counts = |key: &String| -> Result<(u64, u64)> {
            let Some(row) = rows.get(key) else { return Ok((0, 0)) };
            let totals: summary::Totals = read(row)?;
            Ok((totals.clicks, totals.bots))
        };
        keys.iter().map(counts).collect()
    }

    /// Someone who clicks on links of several owners on one day is a visitor of each.
    pub fn report(
        &self,
        scopes: impl Into<Vec<Scope>>,
        window: Window,
    ) -> BoxFuture<'_, Result<Report>> {
        self.report_of(scopes.into(), Arc::new(window))
    }

    pub fn clicks(
        &self,
        scopes: impl Into<Vec<Scope>>,
        window: Window,
    ) -> BoxFuture<'_, Result<ClickRows>> {
        self.clicks_of(scopes.into(), window)
    }

    /// Whether a report comes from individual clicks, and so lacks those that retention has removed.
    pub fn reads_clicks(scopes: &[Scope], window: &Window) -> bool {
        !window.filters.is_empty() || scopes.len() > MOST_LINKS_FROM_ROLLUPS
    }

    /// The exact clicks of each of some links, and a notice if some of them are no longer kept.
    #[boxed]
    pub async fn clicks_by_link(
        &self,
        links: Vec<Scope>,
        window: Window,
    ) -> Result<(HashMap<LinkId, u64>, Option<String>)> {
        if !window.filters.is_empty() {
            let report = self.report(links, window).await?;
            return Ok((report.top_links.into_iter().collect(), report.notice));
        }
        let _permit = self.scans.acquire().await;
        Ok((by_link::clicks(&self.store.patient(), &links, &Arc::new(window)).await?, None))
    }

    /// The latest clicks by people on some links, newest first, for a window that ends today.
    #[boxed]
    pub async fn latest_clicks(
        &self,
        links: &[(LinkId, WorkspaceId)],
        window: &Window,
        count: usize,
    ) -> Result<Vec<ClickRow>> {
        latest::clicks(&self.store, links, window, count).await
    }

    #[boxed]
    async fn report_of(&self, scopes: Vec<Scope>, window: Arc<Window>) -> Result<Report> {
        let links = scopes.iter().filter_map(|scope| scope.link()).count();
        if window.filters.is_empty() && links <= 1 {
            return unfiltered::report(&self.store, &scopes, &window).await;
        }
        let _permit = self.scans.acquire().await;
        if !Self::reads_clicks(&scopes, &window) {
            return unfiltered::report(&self.store.patient(), &scopes, &window).await;
        }
        let notice = self.retention_notice(&window).await?;
        scan::report(Blocks::new(&self.store.patient(), &scopes, &window).await?, &window, notice)
            .await
    }

    #[boxed]
    async fn clicks_of(&self, scopes: Vec<Scope>, window: Window) -> Result<ClickRows> {
        let blocks = Blocks::new(&self.store.patient(), &scopes, &window).await?;
        Ok(ClickRows {
            blocks,
            window: Arc::new(window),
            buffered: Default::default(),
            permits: self.scans.clone(),
        })
    }

    /// A sentence that says so, if the window reaches past the individual clicks that are kept.
    #[boxed]
    pub async fn retention_notice(&self, window: &Window) -> Result<Option<String>> {
        let since = kept_since(&self.store).await?;
        let start = Timestamp::from_millisecond(since.start_millis()).unwrap_or(Timestamp::MAX);
        Ok((window.days().start < since).then(|| {
            format!(
                "Individual clicks are kept from {} (UTC). Earlier ones cannot be filtered or \
                 exported, and are left out here.",
                TimeZone::UTC.to_datetime(start).date()
            )
        }))
    }
}
