//! Optional looks at destinations: Safe Browsing before a link is saved, and afterwards its
//! page's title and whether that page still works. No failure here fails a use case.

mod fetcher;
mod guard;
mod health;
mod html;
mod recheck;
mod round;
mod safe_browsing;
mod titles;

use std::{future, time::Duration};

use futures::future::{join, join_all};

pub(crate) use self::safe_browsing::listed_as;
pub use self::{
    fetcher::{FetchLimits, Fetcher, Unfetched},
    guard::{LookUp, Network},
    safe_browsing::SafeBrowsing,
    titles::WAITING_TITLES,
};
use self::{safe_browsing::Lookups, titles::Titles};
use crate::{Service, Settings, links::Record};

/// For titles, and as many again for the recheck.
const FETCHES_AT_ONCE: usize = 8;
/// How often an instance asks whether a recheck is due.
const POLL: Duration = Duration::from_secs(10 * 60);

pub(crate) struct Checks {
    lookups: Option<Lookups>,
    titles: Titles,
}

impl Checks {
    pub(crate) fn new(settings: &Settings) -> Self {
        let lookups = settings.safe_browsing.as_ref().and_then(|config| {
            let lookups = Lookups::new(config);
            lookups.inspect_err(|cause| tracing::error!(%cause, "Safe Browsing is off")).ok()
        });
        Self { lookups, titles: Titles::default() }
    }
}

impl Service {
    /// Fetches titles and rechecks destinations, if the operator wants that. It never returns,
    /// and may be dropped at any point.
    pub async fn keep_checking(&self) {
        if self.settings.check_destinations {
            match Fetcher::new(Network::internet(), FetchLimits::DEFAULT) {
                Ok(fetcher) => self.keep_checking_with(&fetcher).await,
                Err(cause) => tracing::error!(%cause, "destination checks are off"),
            }
        }
        future::pending().await
    }

    pub async fn keep_checking_with(&self, fetcher: &Fetcher) {
        let mut titles = Vec::new();
        for _ in 0..FETCHES_AT_ONCE {
            titles.push(self.keep_fetching_titles(fetcher));
        }
        join(join_all(titles), self.keep_rechecking(fetcher)).await;
    }

    async fn keep_rechecking(&self, fetcher: &Fetcher) {
        loop {
            if let Err(error) = self.recheck(fetcher).await {
                tracing::warn!(%error, "the recheck of destinations will be taken up later");
            }
            tokio::time::sleep(POLL).await;
        }
    }
}

/// The URL to visit for a link. A limited link's page may work only once, so it has none.
fn fetchable(record: &Record) -> Option<&str> {
    let details = record.details.as_ref()?;
    record.max_clicks().is_none().then_some(details.long_url.as_str())
}
