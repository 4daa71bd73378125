//! Whether an account may still be used. No answer is trusted for an hour, whatever happens.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use model::{Clock, Problem};
use moka::policy::EvictionPolicy;
use moka::sync::Cache;
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::json;

use super::is_recent;
use super::refusal::{self, Failure};
use super::toolkit::Toolkit;

const FRESH_FOR: SignedDuration = SignedDuration::from_mins(10);
const TRUSTED_FOR: SignedDuration = SignedDuration::from_mins(60);
/// After a failure, accounts that have an answer to fall back on are not asked about for this long.
const OUTAGE_PAUSE: SignedDuration = SignedDuration::from_secs(30);
/// After a failure, an account that has none is refused at once for this long.
const RETRY_PAUSE: SignedDuration = SignedDuration::from_secs(5);
const ACCOUNTS: u64 = 100_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccountStatus {
    /// Sign-ins from before `valid_since`, a whole second, are revoked.
    Active { valid_since: Option<Timestamp> },
    /// Disabled or deleted.
    Disabled,
}

pub(super) struct AccountStatuses {
    entries: Cache<String, Arc<Entry>>,
    /// When the latest lookup of any account failed, unless one has succeeded since.
    outage_at: Mutex<Option<Timestamp>>,
    clock: Clock,
}

#[derive(Default)]
struct Entry {
    /// The last answer, and when it was asked for.
    answer: Mutex<Option<(AccountStatus, Timestamp)>>,
    /// When this account's last lookup failed. Only the holder of this lock asks.
    last_failure: tokio::sync::Mutex<Option<Timestamp>>,
}

impl AccountStatuses {
    pub fn new(clock: Clock) -> Self {
        let entries =
            Cache::builder().max_capacity(ACCOUNTS).eviction_policy(EvictionPolicy::lru()).build();
        Self { entries, outage_at: Mutex::new(None), clock }
    }

    pub async fn get(&self, subject: &str, toolkit: &Toolkit) -> Result<AccountStatus, Problem> {
        let entry = self.entries.get_with_by_ref(subject, Arc::default);
        if let Some(fresh) = self.answer(&entry, FRESH_FOR) {
            return Ok(fresh);
        }
        let mut failed_at = match self.answer(&entry, TRUSTED_FOR) {
            Some(stale) if self.is_in_outage() => return Ok(stale),
            // One request renews a stale answer while the others go on using it.
            Some(stale) => match entry.last_failure.try_lock() {
                Ok(lookup) => lookup,
                Err(_) => return Ok(stale),
            },
            None => entry.last_failure.lock().await,
        };
        // The previous holder of the lock may have done the work.
        if let Some(fresh) = self.answer(&entry, FRESH_FOR) {
            return Ok(fresh);
        }

        let asked_at = self.clock.now();
        if !failed_at.is_some_and(|at| is_recent(at, RETRY_PAUSE, asked_at)) {
            *failed_at = match look_up(subject, toolkit).await {
                Ok(status) => {
                    *entry.answer.lock() = Some((status, asked_at));
                    None
                }
                Err(failure) => {
                    tracing::warn!(cause = failure.cause(), "cannot look up a Firebase account");
                    Some(self.clock.now())
                }
            };
            *self.outage_at.lock() = *failed_at;
        }
        self.answer(&entry, TRUSTED_FOR).ok_or_else(refusal::unavailable)
    }

    /// A lookup in flight writes to the entry that is dropped here, so it cannot undo this.
    pub fn forget(&self, subject: &str) {
        self.entries.invalidate(subject);
    }

    fn answer(&self, entry: &Entry, younger_than: SignedDuration) -> Option<AccountStatus> {
        let (status, asked_at) = (*entry.answer.lock())?;
        is_recent(asked_at, younger_than, self.clock.now()).then_some(status)
    }

    fn is_in_outage(&self) -> bool {
        let outage_at = *self.outage_at.lock();
        outage_at.is_some_and(|at| is_recent(at, OUTAGE_PAUSE, self.clock.now()))
    }
}

#[derive(Deserialize)]
struct Found {
    /// Absent when the account does not exist.
    #[serde(default)]
    users: Vec<Account>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Account {
    #[serde(default)]
    disabled: bool,
    /// Seconds since 1970, as text like all of Google's 64-bit numbers.
    valid_since: Option<String>,
}

async fn look_up(subject: &str, toolkit: &Toolkit) -> Result<AccountStatus, Failure> {
    let found: Found = toolkit.call_as_admin("lookup", json!({ "localId": [subject] })).await?;
    let Some(account) = found.users.first().filter(|account| !account.disabled) else {
        return Ok(AccountStatus::Disabled);
    };
    let Some(seconds) = &account.valid_since else {
        return Ok(AccountStatus::Active { valid_since: None });
    };
    let since = seconds
        .parse::<i64>()
        .ok()
        .and_then(|seconds| Timestamp::from_second(seconds).ok())
        .ok_or_else(|| Failure::Broken("an unreadable validSince".to_owned()))?;
    Ok(AccountStatus::Active { valid_since: Some(since) })
}
