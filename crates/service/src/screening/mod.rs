//! Asks Google Safe Browsing about destinations. A URL that it gives no answer for passes.

mod expression;
mod wire;

use std::{
    collections::{BTreeMap, HashMap},
    time::Duration,
};

use futures::{StreamExt, stream};
use model::{Clock, Problem, ProblemCode, Timestamp};
use moka::sync::Cache;
use parking_lot::Mutex;
use store::boxed;
use tokio::time::{Instant, timeout_at};

use self::wire::{Api, Reply};
use crate::{
    Result,
    settings::{SafeBrowsing, Settings},
    text::digest,
};

/// The longest that one create, edit or batch of them waits for all its lookups.
const DEADLINE: Duration = Duration::from_secs(3);
const CALLS_AT_ONCE: usize = 8;
const CACHED_URLS: u64 = 50_000;
/// After a failure nothing is asked for this long, so that an outage slows few creates.
const PAUSE: Duration = Duration::from_secs(30);

struct Lookups {
    api: Api,
    clock: Clock,
    /// By the digest of the URL, so that an entry's size is fixed.
    verdicts: Cache<String, Verdict>,
    paused_until: Mutex<Timestamp>,
}

#[derive(Clone, Copy)]
struct Verdict {
    threat: Option<&'static str>,
    until: Timestamp,
}

pub struct Screening {
    /// `None` if Safe Browsing is off.
    lookups: Option<Lookups>,
}

impl Screening {
    pub fn new(settings: &Settings, clock: Clock) -> Self {
        let lookups = settings.safe_browsing.as_ref().and_then(|config| {
            let lookups = Lookups::new(config, clock);
            lookups.inspect_err(|cause| tracing::error!(%cause, "Safe Browsing is off")).ok()
        });
        Self { lookups }
    }

    /// Those of the URLs that are listed, each with a noun for its threat, such as "malware".
    #[boxed]
    pub(crate) async fn unsafe_urls(&self, urls: &[&str]) -> HashMap<String, String> {
        let Some(lookups) = &self.lookups else { return HashMap::new() };
        let asked: BTreeMap<&str, String> =
            urls.iter().filter_map(|&url| Some((url, wire::askable(url)?))).collect();
        let threats = lookups.threats(asked.values().cloned().collect(), lookups.clock.now()).await;
        let listed = asked.iter().filter_map(|(url, asked)| Some((*url, *threats.get(asked)?)));
        listed.map(|(url, threat)| (url.to_owned(), threat.to_owned())).collect()
    }
}

/// Why a URL with this threat is refused.
pub fn listed_as(threat: &str) -> Problem {
    let detail =
        format!("Google Safe Browsing lists this destination as a suspected source of {threat}.");
    Problem::new(ProblemCode::BlockedUrl, detail)
}

impl Lookups {
    fn new(config: &SafeBrowsing, clock: Clock) -> Result<Self, String> {
        Ok(Self {
            api: Api::new(config)?,
            clock,
            verdicts: Cache::new(CACHED_URLS),
            paused_until: Mutex::new(Timestamp::MIN),
        })
    }

    async fn threats(
        &self,
        mut urls: Vec<String>,
        now: Timestamp,
    ) -> HashMap<String, &'static str> {
        urls.sort_unstable();
        urls.dedup();
        let (mut threats, mut unknown) = (HashMap::new(), Vec::new());
        for url in urls {
            match self.verdicts.get(&digest(&url)).filter(|verdict| now < verdict.until) {
                Some(verdict) => threats.extend(verdict.threat.map(|threat| (url, threat))),
                None => unknown.push(url),
            }
        }

        let deadline = Instant::now() + DEADLINE;
        let calls: Vec<_> = wire::batches(unknown).into_iter().map(|b| self.ask(b, now)).collect();
        let mut answers = stream::iter(calls).buffer_unordered(CALLS_AT_ONCE);
        loop {
            match timeout_at(deadline, answers.next()).await {
                Ok(Some(listed)) => threats.extend(listed),
                Ok(None) => return threats,
                Err(_) => {
                    tracing::warn!("Safe Browsing is slow, so some destinations pass unchecked");
                    return threats;
                }
            }
        }
    }

    async fn ask(&self, urls: Vec<String>, now: Timestamp) -> Vec<(String, &'static str)> {
        if now < *self.paused_until.lock() {
            return Vec::new();
        }
        match self.api.search(&urls).await {
            Ok(reply) => self.remember(urls, &reply, now),
            Err(failure) => {
                let cause = failure.cause;
                tracing::warn!(%cause, "Safe Browsing failed, so destinations pass unchecked");
                if failure.is_outage {
                    *self.paused_until.lock() = now.checked_add(PAUSE).unwrap_or(now);
                }
                Vec::new()
            }
        }
    }

    fn remember(
        &self,
        urls: Vec<String>,
        reply: &Reply,
        now: Timestamp,
    ) -> Vec<(String, &'static str)> {
        let mut threats = vec![None; urls.len()];
        for listing in &reply.threats {
            for index in expression::covered(&listing.url, &urls) {
                threats[index] = threats[index].or(listing.threat());
            }
        }
        let until = now.checked_add(reply.lifetime()).unwrap_or(now);
        for (url, &threat) in urls.iter().zip(&threats) {
            self.verdicts.insert(digest(url), Verdict { threat, until });
        }
        urls.into_iter().zip(threats).filter_map(|(url, threat)| Some((url, threat?))).collect()
    }
}
