//! Keeps an instance's copy of the policy current.

use std::{
    collections::HashSet,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicI64, Ordering},
    },
    time::Duration,
};

use model::{WorkspaceId, admin::CheckSwitches};
use parking_lot::RwLock;
use store::{Decision, Fields, KeyRange, Row, Store, Table, Version, boxed};
use tokio::sync::{Mutex, Notify};
use use_case::use_case;

use super::{
    CHECKS, DEFAULT_DOMAIN, IS_ERASED, Policy, blocked_hosts::HostSet, custom_domains::CustomDomain,
};
use crate::{
    Result,
    context::Context,
    redis::{News, Redis},
    settings::Settings,
    stored_link::Changes,
    stored_webhook::Subscriptions,
};

const MARKS: &str = "policy";
const POLL_EVERY: Duration = Duration::from_secs(3);
/// Where nothing polls, as on the command line, a copy this old is checked before it is used.
const STALE_SECONDS: u64 = 10;
/// All is read again after this many polls, in case a process died before it raised a mark.
const POLLS_BETWEEN_RELOADS: u32 = 1200;

#[derive(Clone, Copy)]
pub enum Part {
    Domains,
    Hosts,
    Suspensions,
    Checks,
    Webhooks,
}

impl Part {
    pub(super) const ALL: [Self; 5] =
        [Self::Domains, Self::Hosts, Self::Suspensions, Self::Checks, Self::Webhooks];

    fn mark(self, marks: Option<&Row>) -> Option<Version> {
        Some(marks.and_then(|row| row.cell(self.table().name())).map_or(0, |cell| cell.version))
    }

    /// Its name is also that of the part's mark, which is a cell's version.
    fn table(self) -> Table {
        match self {
            Self::Domains => Table::Domains,
            Self::Hosts => Table::BlockedHosts,
            Self::Suspensions => Table::SuspendedOwners,
            Self::Checks => Table::System,
            Self::Webhooks => Table::Webhooks,
        }
    }
}

#[derive(Default)]
pub struct HeldPolicy {
    /// `None` until it has been read once.
    current: RwLock<Option<Arc<Policy>>>,
    /// Spares a server with one domain the lock.
    has_sites: AtomicBool,
    /// In seconds since 1970.
    checked_at: AtomicI64,
    reading: Mutex<()>,
    /// Cuts the wait for the next poll short.
    pub(crate) changed: Notify,
}

pub struct Policies {
    pub(crate) store: Store,
    pub(crate) context: Context,
    pub(crate) settings: Arc<Settings>,
    pub(crate) changes: Arc<Changes>,
    pub(crate) redis: Arc<Redis>,
    pub(crate) held: HeldPolicy,
}

impl Policies {
    pub(crate) fn held(&self) -> Option<Arc<Policy>> {
        self.held.current.read().clone()
    }

    #[inline]
    pub(super) fn has_sites(&self) -> bool {
        self.held.has_sites.load(Ordering::Relaxed)
    }

    pub(super) fn visited_site(&self, host: &str) -> Option<Arc<CustomDomain>> {
        self.held.current.read().as_ref()?.visited_site(host).cloned()
    }

    /// Reads the policy for the first time. A server must, before it looks at any `Host`.
    /// The nearest copy will do, so that it can start while the primary is down.
    #[use_case]
    pub async fn load(&self) -> Result<()> {
        let _lock = self.held.reading.lock().await;
        if self.held().is_some() {
            return Ok(());
        }
        let mut policy = self.read(&self.store.nearest(), Policy::default()).await?;
        if self.store.has_replicas() {
            policy.marks = Default::default();
        }
        self.adopt(policy, false);
        Ok(())
    }

    /// Reads whichever parts have changed.
    #[use_case]
    pub async fn refresh(&self) -> Result<()> {
        self.read_again(false).await
    }

    /// For background work that must not go by an outdated part. It waits for no other refresh
    /// unless that part has changed.
    #[boxed]
    pub(crate) async fn refresh_if_changed(&self, part: Part) -> Result<()> {
        let marks = self.store.patient().get(Table::System, MARKS).await?;
        match self.held().is_some_and(|held| held.marks[part as usize] == part.mark(marks.as_ref()))
        {
            true => Ok(()),
            false => self.refresh().await,
        }
    }

    /// Refreshes for ever.
    #[boxed]
    pub(crate) async fn keep_fresh(&self) {
        for poll in 1_u32.. {
            let _ = tokio::time::timeout(POLL_EVERY, self.held.changed.notified()).await;
            if let Err(error) = self.read_again(poll.is_multiple_of(POLLS_BETWEEN_RELOADS)).await {
                tracing::warn!(%error, "domains and blocks stay as they were last read");
            }
        }
    }

    #[boxed]
    pub(crate) async fn current(&self) -> Result<Arc<Policy>> {
        let now = self.context.now().as_second();
        if self.held().is_none() {
            self.load().await?;
        } else if self.held.checked_at.load(Ordering::Relaxed).abs_diff(now) > STALE_SECONDS
            && self.held.reading.try_lock().is_ok()
        {
            // If the store is down, the caller is about to learn that from a call of its own.
            let _ = self.refresh().await;
        }
        Ok(self.held().unwrap_or_default())
    }

    /// Makes a change that has been written known: here at once, and elsewhere too or at the
    /// next poll.
    #[boxed]
    pub(crate) async fn publish(&self, part: Part) -> Result<()> {
        let raise =
            |_: Option<&Row>| Ok(Decision::Write(Fields::new().text(part.table().name(), ""), ()));
        self.store.update(Table::System, MARKS, self.context.nonce(), raise).await?;
        self.redis.tell(&News::Policy).await;
        self.refresh().await
    }

    async fn read_again(&self, all: bool) -> Result<()> {
        let _lock = self.held.reading.lock().await;
        self.held.checked_at.store(self.context.now().as_second(), Ordering::Relaxed);
        let held = self.held().unwrap_or_default();
        let marks = if all { Default::default() } else { held.marks };
        let policy = self.read(&self.store, Policy { marks, ..(*held).clone() }).await?;
        let ends_answers = policy.hosts != held.hosts
            || policy.suspended != held.suspended
            // An owner leaves that set only when their links are deleted.
            || !policy.erased.is_subset(&held.erased);
        self.adopt(policy, ends_answers);
        Ok(())
    }

    fn adopt(&self, policy: Policy, ends_answers: bool) {
        let has_sites = !policy.sites.is_empty();
        *self.held.current.write() = Some(Arc::new(policy));
        self.held.has_sites.store(has_sites, Ordering::Relaxed);
        self.held.checked_at.store(self.context.now().as_second(), Ordering::Relaxed);
        if ends_answers {
            self.changes.note_all();
        }
    }

    async fn read(&self, store: &Store, mut policy: Policy) -> store::Result<Policy> {
        let marks = store.get(Table::System, MARKS).await?;
        for part in Part::ALL {
            let (table, mark) = (part.table(), part.mark(marks.as_ref()));
            if std::mem::replace(&mut policy.marks[part as usize], mark) == mark {
                continue;
            }
            match part {
                Part::Domains => {
                    let mut sites = read_all(store, table, CustomDomain::read).await?;
                    let default = sites.extract_if(.., |site| site.host == DEFAULT_DOMAIN).next();
                    policy.default_site = default
                        .filter(|site| site.root_url.is_some() || site.not_found_url.is_some())
                        .map(Arc::new);
                    // The operator may have made one of them the default since.
                    sites.retain(|site| {
                        Some(site.host.as_str()) != self.settings.base_url.host_str()
                    });
                    let sites = sites.into_iter().map(|site| (site.host.clone(), Arc::new(site)));
                    policy.sites = Arc::new(sites.collect());
                }
                Part::Hosts => {
                    let hashes = read_all(store, table, |row| Ok(HostSet::hash(&row.key))).await?;
                    policy.hosts = Arc::new(HostSet::new(hashes));
                }
                Part::Checks => {
                    let row = store.get(table, CHECKS).await?;
                    let is_on = |column| {
                        self.settings.check_destinations
                            || row.as_ref().is_some_and(|row| row.bytes(column) == b"true")
                    };
                    policy.checks = CheckSwitches {
                        destinations: is_on("destinations"),
                        titles: is_on("titles"),
                    };
                }
                Part::Webhooks => policy.webhooks = Arc::new(Subscriptions::read(store).await?),
                Part::Suspensions => {
                    let owner = |row: &Row| {
                        let id: WorkspaceId = row.key.parse().map_err(|_| row.damaged("key"))?;
                        Ok((id, !row.bytes(IS_ERASED).is_empty()))
                    };
                    let owners = read_all(store, table, owner).await?;
                    let those = |is_erased: bool| {
                        let owners = owners.iter().filter(|owner| owner.1 == is_erased);
                        Arc::new(owners.map(|owner| owner.0).collect::<HashSet<_>>())
                    };
                    (policy.suspended, policy.erased) = (those(false), those(true));
                }
            }
        }
        Ok(policy)
    }
}

async fn read_all<T>(
    store: &Store,
    table: Table,
    read: impl Fn(&Row) -> store::Result<T>,
) -> store::Result<Vec<T>> {
    let (mut all, mut pages) = (Vec::new(), store.pages(table, KeyRange::all(), usize::MAX));
    while let Some(rows) = pages.next().await? {
        for row in &rows {
            all.push(read(row)?);
        }
    }
    Ok(all)
}
