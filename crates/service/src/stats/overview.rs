//! All that a report's page shows, from two reports: its period's, and that of the one before.

use std::collections::{BTreeMap, HashMap};

use clicks::{ClickRow, Report, Reports, Window};
use model::{Group, GroupBy, LinkId, Stats, StatsQuery};
use use_case::use_case;

use super::{
    Statistics,
    coverage::ReportAccess,
    groups::{Counted, is_clicked},
};
use crate::Result;

/// Of a whole workspace, only this many of the most clicked links are looked up.
const LINKS_RANKED: usize = 2000;
const LATEST_CLICKS: usize = 8;

pub struct Overview {
    /// Without `top_links`, which `groups` has.
    pub stats: Stats,
    /// `None` where it would be incomplete, and so misleading beside this period.
    pub previous: Option<Report>,
    pub groups: BTreeMap<GroupBy, Vec<Group>>,
    /// `groups` leaves out rarely clicked links. [`Statistics::groups`] never does.
    pub is_partial: bool,
    /// Each with its link's name. Empty for a range in the past, and for a reader with no account.
    pub latest: Vec<(String, ClickRow)>,
}

impl Statistics {
    #[use_case]
    pub async fn overview(&self, access: &ReportAccess, query: &StatsQuery) -> Result<Overview> {
        let (_turn, now) = (self.turn(access).await, self.context.now());
        let window = Window::new(query, now)?;
        let (scopes, links) = self.scopes(access, query).await?;
        let previous = match window.previous() {
            Ok(window) => Some(self.reports.report(scopes.clone(), window).await?),
            Err(_) => None,
        };
        let reads_clicks = Reports::reads_clicks(&scopes, &window);
        let previous = previous.filter(|report| !reads_clicks || report.notice.is_none());
        let report = self.reports.report(scopes, window.clone()).await?;

        let most = if links.is_some() { usize::MAX } else { LINKS_RANKED };
        let ((clicks, is_whole), before) =
            (by_link(&report, most), previous.as_ref().map(|it| by_link(it, most)));
        let before = before.and_then(|(clicks, is_whole)| is_whole.then_some(clicks));
        let links = match links {
            Some(links) => links,
            None => {
                let only_before =
                    before.iter().flat_map(HashMap::keys).filter(|id| !clicks.contains_key(id));
                let records =
                    self.stored_links.by_id(clicks.keys().chain(only_before).copied().collect());
                let records = records.await?.into_values().filter(|record| !record.is_trashed());
                records.map(|record| self.describe(access, record)).collect()
            }
        };
        let counted = Counted { links, clicks, previous: before };
        let ranking = |by| (by, counted.groups(by).into_iter().filter(is_clicked).collect());
        let is_live = !access.is_public && window.to >= window.zone.to_datetime(now).date();
        Ok(Overview {
            groups: GroupBy::ALL.map(ranking).into(),
            latest: if is_live { self.latest(&counted, &window).await? } else { Vec::new() },
            stats: self.present(access, &window, report),
            previous,
            is_partial: !is_whole,
        })
    }

    async fn latest(&self, counted: &Counted, window: &Window) -> Result<Vec<(String, ClickRow)>> {
        let clicked = counted.links.iter().filter(|link| counted.clicks.contains_key(&link.id));
        let clicked: Vec<_> = clicked.map(|link| (link.id, link.owner)).collect();
        let named = |click: ClickRow| {
            let link = counted.links.iter().find(|link| link.id == click.link)?;
            Some((link.values.iter().find(|(by, _)| *by == GroupBy::Link)?.1.clone(), click))
        };
        let latest = self.reports.latest_clicks(&clicked, window, LATEST_CLICKS).await?;
        Ok(latest.into_iter().filter_map(named).collect())
    }
}

/// The clicks of the `most` busiest links, and whether those are all of the report's.
fn by_link(report: &Report, most: usize) -> (HashMap<LinkId, u64>, bool) {
    let clicks: HashMap<_, _> = report.top_links.iter().copied().take(most).collect();
    let is_whole = clicks.values().sum::<u64>() == report.totals.clicks;
    (clicks, is_whole)
}
