//! Reports.

use std::collections::BTreeMap;

use clicks::{Report, Window};
use model::{LinkId, Stats, StatsQuery, TopLink, Totals, VariantClicks};
use use_case::use_case;

use super::{ReportAccess, Statistics};
use crate::{Result, roles::Member, stored_link::Extras};

const TOP_LINKS: usize = 10;

impl Statistics {
    /// The report for the link with this code, or without one for the whole account.
    #[use_case]
    pub async fn report(
        &self,
        caller: &Member,
        code: Option<&str>,
        query: &StatsQuery,
    ) -> Result<Stats> {
        let window = Window::new(query, self.context.now())?;
        let access = self.access(caller, code).await?;
        let report =
            self.reports.report(self.scopes(&access, query).await?.0, window.clone()).await?;
        // Twice as many, since some may have just been deleted.
        let ranked =
            report.top_links.iter().copied().take(2 * TOP_LINKS).filter(|_| code.is_none());
        let top_links = self.name_links(ranked.collect()).await?;
        Ok(Stats { top_links, ..self.present(&access, &window, report) })
    }

    /// Without its top links.
    pub(super) fn present(&self, access: &ReportAccess, window: &Window, report: Report) -> Stats {
        let Totals { clicks, visitors, bots } = report.totals;
        let details = access.link.as_ref().and_then(|link| link.details.as_ref());
        let is_hidden =
            access.link.as_ref().is_some_and(|link| access.hides(link, self.context.now()));
        let variants =
            details.filter(|_| !is_hidden).map(|it| by_variant(&it.extras, report.variants));
        Stats {
            from: window.from,
            to: window.to,
            tz: window.zone_name().to_owned(),
            interval: window.interval,
            clicks,
            visitors,
            bots,
            series: report.series,
            breakdowns: report.breakdowns,
            top_links: Vec::new(),
            variants: variants.unwrap_or_default(),
            earlier_clicks: details.map_or(0, |details| details.earlier_clicks),
            notice: report.notice,
        }
    }

    async fn name_links(&self, ranked: Vec<(LinkId, u64)>) -> Result<Vec<TopLink>> {
        let mut links = self.stored_links.by_id(ranked.iter().map(|(id, _)| *id).collect()).await?;
        let named = ranked.into_iter().filter_map(|(id, clicks)| {
            let record = links.remove(&id).filter(|record| !record.is_trashed())?;
            let code = record.shown_code().clone();
            Some(TopLink {
                short_url: code.short_url(&self.settings.base_url),
                short_code: code.text,
                domain: code.domain,
                title: record.details?.title,
                clicks,
            })
        });
        Ok(named.take(TOP_LINKS).collect())
    }
}

fn by_variant(extras: &Extras, mut counted: BTreeMap<u8, u64>) -> Vec<VariantClicks> {
    let variants = extras.options.variants.iter().zip(&extras.variant_ids);
    let mut all: Vec<_> = variants
        .map(|(variant, id)| VariantClicks {
            long_url: Some(variant.long_url.clone()),
            weight: variant.weight,
            clicks: counted.remove(id).unwrap_or(0),
        })
        .collect();
    let clicks = counted.values().sum();
    all.extend((clicks > 0).then_some(VariantClicks { long_url: None, weight: 0, clicks }));
    all
}
