//! The caches in front of the lookup, and the loads that fill them.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicI64, AtomicU64, Ordering},
    },
    time::Duration,
};

use futures::{
    FutureExt,
    future::{BoxFuture, Shared},
};
use model::{Clock, Timestamp};
use parking_lot::Mutex;
use quick_cache::{Weighter, sync::DefaultLifecycle};
use smallvec::SmallVec;
use store::{Error, Store, Version};
use tracing::Instrument;

use super::{
    entry::{Cached, Entry},
    lookup::{Found, Lookup, SharedRead},
    split_path,
};
use crate::{
    policy::Policies,
    settings::Settings,
    stored_link::{Changes, Record, Seen, SharedCache},
};

const MISS_LIFETIME: Duration = Duration::from_secs(1);
const MISS_BYTES: u64 = 4 << 20;
/// What the cache and the allocator spend on each entry besides its contents, gaps included.
const ENTRY_OVERHEAD: usize = 200;
const USUAL_ENTRY_BYTES: u64 = 500;
const SHORTEST_SWEEP: Duration = Duration::from_secs(5);

/// Held inside the cache's own node when it is short, which spares a hit one trip to memory.
type Path = SmallVec<[u8; 24]>;
type Load = Shared<BoxFuture<'static, store::Result<Arc<Entry>>>>;

type Cache = quick_cache::sync::Cache<Path, Arc<Entry>, Bytes, foldhash::fast::RandomState>;

#[derive(Clone)]
struct Bytes;

impl Weighter<Path, Arc<Entry>> for Bytes {
    fn weight(&self, path: &Path, entry: &Arc<Entry>) -> u64 {
        (path.len() + entry.weight() + ENTRY_OVERHEAD) as u64
    }
}

pub struct Redirects {
    /// By the path exactly as it was asked for, so that a hit decodes and folds nothing.
    links: Cache,
    /// Apart, so that a scan of random codes cannot evict a link.
    misses: Cache,
    loads: Mutex<HashMap<String, (Seen, Load)>>,
    changes: Arc<Changes>,
    shared_cache: Arc<SharedCache>,
    lookup: Lookup,
    policies: Arc<Policies>,
    hits: AtomicU64,
    missed: AtomicU64,
    clock: Clock,
    lifetime: Duration,
    /// When a failed load was last logged, in seconds since 1970.
    logged_at: AtomicI64,
}

impl Redirects {
    pub(crate) fn new(
        store: Store,
        changes: Arc<Changes>,
        shared_cache: Arc<SharedCache>,
        policies: Arc<Policies>,
        clock: Clock,
        settings: &Settings,
    ) -> Self {
        let cache = |bytes| {
            let entries = (bytes / USUAL_ENTRY_BYTES) as usize;
            Cache::with(entries, bytes, Bytes, Default::default(), DefaultLifecycle::default())
        };
        Self {
            links: cache(settings.cache_bytes),
            misses: cache(MISS_BYTES),
            loads: Mutex::default(),
            changes,
            shared_cache,
            lookup: Lookup::new(store),
            policies,
            hits: AtomicU64::new(0),
            missed: AtomicU64::new(0),
            clock,
            lifetime: settings.cache_ttl,
            logged_at: AtomicI64::new(0),
        }
    }

    /// The answer for a path, as it stands in the URL after the first `/`, if that is known
    /// without asking the store.
    #[inline]
    pub fn resolve_cached(self: &Arc<Self>, path: &str, now: Timestamp) -> Option<Arc<Entry>> {
        let entry = self.current(path, now);
        if entry.is_some() { &self.hits } else { &self.missed }.fetch_add(1, Ordering::Relaxed);
        entry
    }

    /// The answer for a path. An error means that it is not known, never that there is no link.
    pub async fn resolve(self: &Arc<Self>, path: &str) -> crate::Result<Arc<Entry>> {
        match self.resolve_cached(path, self.clock.now()) {
            Some(entry) => Ok(entry),
            None => self.resolve_uncached(path).await,
        }
    }

    /// For a caller who has just tried [`Self::resolve_cached`].
    pub async fn resolve_uncached(self: &Arc<Self>, path: &str) -> crate::Result<Arc<Entry>> {
        if self.policies.held().is_none() {
            self.policies.load().await?;
        }
        Ok(self.load(path).await?)
    }

    /// An entry's own end decides whether it is served. This only frees its memory, a little
    /// later, so that the next load can still compare versions with it.
    pub(crate) async fn keep_sweeping(&self) {
        loop {
            tokio::time::sleep(self.lifetime.max(SHORTEST_SWEEP)).await;
            let cutoff = self.clock.now().as_millisecond() - self.lifetime.as_millis() as i64;
            for cache in [&self.links, &self.misses] {
                cache.retain(|_, entry| entry.ends_at > cutoff);
            }
        }
    }

    /// Lookups since the start that the cache answered, and those that it did not.
    pub fn cache_counts(&self) -> (u64, u64) {
        (self.hits.load(Ordering::Relaxed), self.missed.load(Ordering::Relaxed))
    }

    #[inline]
    fn current(self: &Arc<Self>, path: &str, now: Timestamp) -> Option<Arc<Entry>> {
        let now = now.as_millisecond();
        let holds = |entry: &Arc<Entry>| {
            now < entry.ends_at && self.changes.still_holds(entry.seen, entry.link.is_some())
        };
        let Some(entry) = self.links.get(path.as_bytes()).filter(holds) else {
            return self.misses.get(path.as_bytes()).filter(holds);
        };
        // Moving the mark makes this hit the only one to refresh, and lets a failure be retried.
        let due = entry.refresh_at.load(Ordering::Relaxed);
        if now >= due
            && entry
                .refresh_at
                .compare_exchange(due, now + 1000, Ordering::Relaxed, Ordering::Relaxed)
                .is_ok()
        {
            drop(self.load(path));
        }
        Some(entry)
    }

    /// Starts a load, or joins one that is in flight and began after the last write.
    /// It runs to its end whether or not anyone waits.
    fn load(self: &Arc<Self>, path: &str) -> Load {
        let mut loads = self.loads.lock();
        let seen = self.changes.observe(split_path(path).0);
        if let Some((_, load)) = loads.get(path).filter(|(began, _)| *began == seen) {
            return load.clone();
        }

        let (this, owned) = (self.clone(), path.to_owned());
        let load = async move {
            let loaded = this.read(&owned, seen).await.inspect_err(|error| this.log(error));
            let mut loads = this.loads.lock();
            if loads.get(&owned).is_some_and(|(began, _)| *began == seen) {
                loads.remove(&owned);
            }
            loaded
        };
        let task = tokio::spawn(load.in_current_span());
        let failed = |error: tokio::task::JoinError| Err(Error::Unavailable(error.to_string()));
        let load = task.map(move |joined| joined.unwrap_or_else(failed)).boxed().shared();
        loads.insert(path.to_owned(), (seen, load.clone()));
        load
    }

    /// The link that a visit would find, read afresh.
    pub(crate) async fn link_at(
        &self,
        path: &str,
        domain: Option<&str>,
    ) -> store::Result<Option<Record>> {
        Ok(self.lookup.find(path, domain, |_| 0).await?.0.map(|found| found.link))
    }

    /// At most once a second, since visitors decide how often a load fails.
    fn log(&self, error: &Error) {
        let now = self.clock.now().as_second();
        if self.logged_at.swap(now, Ordering::Relaxed) != now {
            tracing::warn!(%error, "cannot look a link up");
        }
    }

    /// Also gives when its read of the store began, here or on another instance. An answer's
    /// lifetime runs from then.
    async fn find(
        &self,
        path: &str,
        known: impl Fn(&str) -> Version + Copy,
    ) -> store::Result<(Option<Found>, i64)> {
        let ((code, domain), mut shared) = (split_path(path), SharedRead::default());
        let (now, lifetime) = (self.clock.now().as_millisecond(), self.lifetime.as_millis() as i64);
        // Not one that is due for a refresh, which this may be.
        let fresh_for = lifetime * 4 / 5;
        let is_shared = self.shared_cache.is_up() && fresh_for > 0;
        if is_shared
            && let Some((found, read_at)) =
                Box::pin(shared.find(&self.shared_cache, code, domain, known)).await
            && now < read_at + fresh_for
        {
            return Ok((Some(found), read_at.min(now)));
        }
        let known = |key: &str| known(key).max(shared.versions.get(key).copied().unwrap_or(0));
        let (found, rows) = self.lookup.find(code, domain, known).await?;
        if is_shared && found.is_some() {
            self.shared_cache.offer(rows, now, now + fresh_for);
        }
        Ok((found, now))
    }

    async fn read(&self, path: &str, seen: Seen) -> store::Result<Arc<Entry>> {
        let held = self.links.get(path.as_bytes());
        let held = held.as_ref().and_then(|entry| entry.link.as_ref());
        let known = |key: &str| {
            let held = held.filter(|link| link.key == key).map_or(0, |link| link.version);
            held.max(self.changes.version_written(key))
        };
        let (found, began) = self.find(path, known).await?;
        let link = found.map(|found| Cached::new(found, &self.policies.held().unwrap_or_default()));

        let is_link = link.is_some();
        let lifetime = if is_link { self.lifetime } else { MISS_LIFETIME.min(self.lifetime) };
        let lifetime = lifetime.as_millis() as i64;
        let refresh_at = AtomicI64::new(began + lifetime * 4 / 5);
        let entry = Arc::new(Entry { link, seen, ends_at: began + lifetime, refresh_at });
        if self.changes.still_holds(seen, is_link) {
            match is_link {
                true => self.links.insert(path.as_bytes().into(), entry.clone()),
                false => self.misses.insert(path.as_bytes().into(), entry.clone()),
            }
        }
        Ok(entry)
    }
}
