//! Visits the destinations of recently clicked links, once a day.

use std::collections::BTreeMap;

use futures::{StreamExt, stream};
use http::StatusCode;
use jiff::SignedDuration;
use model::LinkId;
use moka::sync::Cache;
use store::{Row, Table};
use url::Url;
use use_case::use_case;

use super::{
    DestinationChecks, FETCHES_AT_ONCE,
    fetcher::{Fetcher, HOSTS_REMEMBERED, Unfetched, web_host},
    health::{Fault, Finding},
};
use crate::{
    Result,
    job_store::Progress,
    stored_link::{Record, fetchable},
    text::digest_bits,
};

/// A link is rechecked for this long after a person's click.
const RECENT: SignedDuration = SignedDuration::from_hours(7 * 24);
const LINKS_AT_ONCE: usize = 250;

/// The links that lead to each of one host's URLs.
type Pages = BTreeMap<String, Vec<LinkId>>;

/// What one round has fetched so far.
pub(super) struct Visits {
    by_host: Cache<String, usize>,
    /// By a URL's digest, since its links may lie far apart.
    outcomes: Cache<u128, Result<StatusCode, Unfetched>>,
}

impl Default for Visits {
    fn default() -> Self {
        Self { by_host: Cache::new(HOSTS_REMEMBERED), outcomes: Cache::new(HOSTS_REMEMBERED) }
    }
}

impl DestinationChecks {
    /// Does the day's recheck, unless it is done or another instance is at it.
    #[use_case]
    pub async fn recheck(&self, fetcher: &Fetcher) -> Result<()> {
        let Some(mut round) = self.claim_round().await? else { return Ok(()) };
        let visits = Visits::default();
        let was_on = self.switches().await?.destinations;
        while let Some(range) = round.ahead() {
            if was_on && !self.switches().await?.destinations {
                return Ok(());
            }
            let rows = self.store.patient().scan(Table::LinkTotals, range, LINKS_AT_ONCE).await?;
            let findings =
                visit(fetcher, &visits, &self.due(&rows).await?, &Progress::default()).await;
            self.save_health(findings).await?;
            round.pass(rows.get(LINKS_AT_ONCE - 1).map(|last| last.key.as_str()));
            if !self.save_round(&round).await? {
                return Ok(());
            }
        }
        self.broken_link_mails.post_all().await
    }

    /// Those of these links that were clicked lately.
    async fn due(&self, totals: &[Row]) -> Result<Vec<Record>> {
        let now = self.context.now();
        let ids: Vec<LinkId> = totals.iter().filter_map(|row| row.key.parse().ok()).collect();
        let mut recent = Vec::new();
        for (&id, counts) in ids.iter().zip(self.reports.counts(&ids, now).await?) {
            if counts.last_click.is_some_and(|at| now.duration_since(at) <= RECENT) {
                recent.push(id);
            }
        }
        Ok(self.stored_links.by_id(recent).await?.into_values().collect())
    }
}

/// A finding for each link whose destination could be visited.
pub(super) async fn visit(
    fetcher: &Fetcher,
    visits: &Visits,
    links: &[Record],
    progress: &Progress,
) -> Vec<Finding> {
    let mut hosts: BTreeMap<String, Pages> = BTreeMap::new();
    for record in links {
        if let Some(url) = fetchable(record)
            && let Some(host) = Url::parse(url).ok().as_ref().and_then(web_host)
        {
            hosts.entry(host).or_default().entry(url.to_owned()).or_default().push(record.link.id);
        }
    }
    let mut steps = Vec::new();
    for (host, pages) in hosts {
        steps.push(visit_host(fetcher, visits, host, pages, progress));
    }
    stream::iter(steps).buffer_unordered(FETCHES_AT_ONCE).concat().await
}

/// One page at a time, up to the host's limit for the round. `visits` counts towards that.
async fn visit_host(
    fetcher: &Fetcher,
    visits: &Visits,
    host: String,
    pages: Pages,
    progress: &Progress,
) -> Vec<Finding> {
    let (mut count, most) =
        (visits.by_host.get(&host).unwrap_or(0), fetcher.limits.rechecks_of_a_host);
    // Ids are random and URLs are not, so this order favours no part of a site.
    let mut pages: Vec<_> = pages.into_iter().collect();
    pages.sort_by_key(|(_, links)| links.iter().min().copied());
    let mut findings = Vec::new();
    for (url, links) in pages {
        let outcome = match visits.outcomes.get(&digest_bits(&url)) {
            Some(outcome) => outcome,
            None if count >= most => continue,
            None => {
                let outcome = fetcher.status(&url).await;
                count = if outcome == Ok(StatusCode::TOO_MANY_REQUESTS) { most } else { count + 1 };
                visits.outcomes.insert(digest_bits(&url), outcome);
                outcome
            }
        };
        let fault = Fault::of(outcome);
        progress.add(links.len());
        let finding = |link| Finding { link, url: url.clone(), outcome, fault: fault.clone() };
        findings.extend(links.into_iter().map(finding));
    }
    visits.by_host.insert(host, count);
    findings
}
