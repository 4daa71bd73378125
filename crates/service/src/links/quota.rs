//! The daily quota: a count for each user and UTC day.

use futures::{FutureExt, future::BoxFuture};
use jiff::{ToSpan, tz::TimeZone};
use model::{Problem, ProblemCode, Quota, Timestamp, UserId};
use store::Table;

use super::counters::{Counter, Request};
use crate::{Caller, Error, Result, Service};

const CREATED: Counter = Counter { table: Table::UsersCounters, column: "created_count" };

pub struct Charge {
    /// The row that a refund must go to.
    pub row: String,
    /// How many of the links are paid for.
    pub granted: usize,
    /// The count of a user with no limit, which decides nothing and so is written meanwhile.
    counting: Option<BoxFuture<'static, Result<u64>>>,
}

impl Charge {
    /// Waits for the count, and says whether it is known to hold these links.
    pub async fn is_counted(&mut self) -> bool {
        let Some(counting) = self.counting.take() else { return true };
        let warn =
            |error: &Error| tracing::warn!(%error, "new links may be missing from a day's count");
        counting.await.inspect_err(warn).is_ok()
    }
}

impl Service {
    pub async fn quota(&self, caller: &Caller) -> Result<Quota> {
        let now = self.now();
        let row = self.store.get(CREATED.table, &key(caller.user.id, now)).await?;
        let limit = self.settings.daily_links.of(caller.user.tier);
        Ok(Quota { used: CREATED.read(row.as_ref())?, limit, resets_at: next_midnight(now) })
    }

    /// Pays for as many of `links` as the quota leaves.
    pub(super) async fn charge(&self, caller: &Caller, links: usize) -> Result<Charge> {
        let row = key(caller.user.id, self.now());
        let limit = self.settings.daily_links.of(caller.user.tier);
        let request = Request::Take { count: links as u64, limit: limit.unwrap_or(u64::MAX) };
        let granted = self.count(CREATED, row.clone(), request);
        Ok(match limit {
            Some(_) => Charge { row, granted: granted.await? as usize, counting: None },
            None => Charge { row, granted: links, counting: Some(granted.boxed()) },
        })
    }

    pub(crate) fn over_quota(&self, caller: &Caller) -> Problem {
        let (now, tier) = (self.now(), caller.user.tier);
        let limit = self.settings.daily_links.of(tier).unwrap_or(u64::MAX);
        let detail = format!(
            "The {tier} tier allows {limit} new links a day, and today's are used up. \
             The count starts again at midnight UTC."
        );
        let wait = next_midnight(now).as_second() - now.as_second();
        Problem::new(ProblemCode::QuotaExceeded, detail).retry_after(wait.unsigned_abs())
    }

    pub(super) async fn refund(&self, row: String, links: usize) {
        if let Err(error) = self.count(CREATED, row, Request::GiveBack(links as u64)).await {
            tracing::warn!(%error, "a failed create could not be refunded");
        }
    }
}

/// Whether a row's day lies before that of `time`.
pub fn is_before(row: &str, time: Timestamp) -> bool {
    row.split_once('#').is_some_and(|(_, then)| then < day(time).as_str())
}

fn key(user: UserId, now: Timestamp) -> String {
    format!("{user}#{}", day(now))
}

fn day(time: Timestamp) -> String {
    time.strftime("%Y%m%d").to_string()
}

fn next_midnight(now: Timestamp) -> Timestamp {
    let tomorrow = TimeZone::UTC.to_datetime(now).date().saturating_add(1.day());
    TimeZone::UTC.to_timestamp(tomorrow.into()).unwrap_or(Timestamp::MAX)
}
