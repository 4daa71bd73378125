//! Optional visits to destinations: for a new link's title, and to see that its page still works.
//! No failure of a visit fails a use case.

mod fetcher;
mod guard;
mod health;
mod html;
mod mail;
mod on_request;
mod recheck;
mod round;
mod titles;

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use clicks::Reports;
use futures::future::{join, join_all};
use model::{ProblemCode, admin::CheckSwitches};
use store::{Decision, Fields, Row, Store, Table};
use use_case::use_case;

pub(crate) use self::guard::NotPublic;
pub use self::{
    fetcher::{FetchLimits, Fetcher, Unfetched},
    guard::{LookUp, Network},
    mail::BrokenLinkMails,
};
use crate::{
    Error, Result,
    audit::AuditLog,
    context::Context,
    job_store::JobStore,
    links::{LinkEvents, LinkFinder, LinkUpdater, TitleQueue},
    policy::{CHECKS, Part, Policies},
    roles::Admin,
    settings::Settings,
    stored_link::StoredLinks,
};

/// For titles, and as many again for the recheck.
pub const FETCHES_AT_ONCE: usize = 8;
/// How often an instance asks whether a recheck is due.
const POLL: Duration = Duration::from_secs(10 * 60);

#[derive(Clone)]
pub struct DestinationChecks {
    pub(crate) store: Store,
    pub(crate) context: Context,
    pub(crate) settings: Arc<Settings>,
    pub(crate) audit: Arc<AuditLog>,
    pub(crate) reports: Arc<Reports>,
    pub(crate) jobs: Arc<JobStore>,
    pub(crate) stored_links: Arc<StoredLinks>,
    pub(crate) policies: Arc<Policies>,
    pub(crate) link_finder: Arc<LinkFinder>,
    pub(crate) link_updater: Arc<LinkUpdater>,
    pub(crate) link_events: Arc<LinkEvents>,
    pub(crate) title_queue: Arc<TitleQueue>,
    pub(crate) broken_link_mails: Arc<BrokenLinkMails>,
    /// Made when it is first needed, so that a server which visits nobody loads no certificates.
    pub(crate) fetcher: Arc<OnceLock<Result<Fetcher, String>>>,
}

impl DestinationChecks {
    #[use_case]
    pub async fn switches(&self) -> Result<CheckSwitches> {
        Ok(self.policies.current().await?.checks)
    }

    /// `None` leaves a switch as it is.
    #[use_case]
    pub async fn switch(
        &self,
        caller: &Admin,
        destinations: Option<bool>,
        titles: Option<bool>,
    ) -> Result<()> {
        if self.settings.check_destinations && [destinations, titles].contains(&Some(false)) {
            let detail = "This server was started with --check-destinations, which keeps both on.";
            return Err(Error::new(ProblemCode::Forbidden, detail));
        }
        for (column, name, is_on) in [
            ("destinations", "destination checks", destinations),
            ("titles", "title fetching", titles),
        ] {
            let Some(is_on) = is_on else { continue };
            let write =
                |_: Option<&Row>| Ok(Decision::Write(Fields::new().text(column, is_on), ()));
            self.store.update(Table::System, CHECKS, self.context.nonce(), write).await?;
            self.policies.publish(Part::Checks).await?;
            self.audit
                .record(caller, if is_on { "switched on" } else { "switched off" }, name)
                .await?;
        }
        Ok(())
    }

    /// Takes the place of the internet, if nothing has been fetched yet.
    pub fn use_fetcher(&self, fetcher: Fetcher) {
        self.fetcher.get_or_init(|| Ok(fetcher));
    }

    /// Fetches titles and rechecks destinations, while those are switched on. It never returns,
    /// and may be dropped at any point.
    #[use_case]
    pub async fn keep_checking(&self) {
        let mut titles = Vec::new();
        for _ in 0..FETCHES_AT_ONCE {
            titles.push(self.keep_fetching_titles());
        }
        join(join_all(titles), self.keep_rechecking()).await;
    }

    async fn keep_rechecking(&self) {
        loop {
            let recheck = async {
                match self.switches().await?.destinations {
                    true => self.recheck(self.fetcher()?).await,
                    false => Ok(()),
                }
            };
            if let Err(error) = recheck.await {
                tracing::warn!(%error, "the recheck of destinations will be taken up later");
            }
            tokio::time::sleep(POLL).await;
        }
    }

    fn fetcher(&self) -> Result<&Fetcher> {
        let fetcher =
            self.fetcher.get_or_init(|| Fetcher::new(Network::internet(), FetchLimits::DEFAULT));
        fetcher.as_ref().map_err(Error::internal)
    }
}
