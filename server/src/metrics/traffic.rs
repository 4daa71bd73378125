//! What is counted as it happens: answers to requests, calls to the store, and failed copies.

use std::{
    sync::OnceLock,
    time::{Duration, Instant},
};

use prometheus_client::{
    metrics::{counter::Counter, family::Family, histogram::Histogram},
    registry::Registry,
};
use store::{Attempt, Error};

/// The `route` of whatever the redirect path answers.
const REDIRECT_ROUTE: &str = "/{code}";
/// In seconds. The targets of 50 ms for a redirect and 500 ms for a create are among them.
const BUCKETS: [f64; 14] =
    [0.0001, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 5.0, 30.0];
const STATUSES: usize = 600;

static TRAFFIC: OnceLock<Traffic> = OnceLock::new();

type Labels<Value, const N: usize> = [(&'static str, Value); N];

pub struct Traffic {
    requests: Family<Labels<String, 2>, Counter>,
    request_times: Family<Labels<String, 2>, Histogram>,
    /// The redirect path's series by status, so that it builds and hashes no labels.
    redirects: Vec<OnceLock<Series>>,
    store_times: Family<Labels<&'static str, 1>, Histogram>,
    store_errors: Family<Labels<&'static str, 2>, Counter>,
    clickhouse_failures: Counter,
}

struct Series(Counter, Histogram);

#[inline]
pub fn is_on() -> bool {
    TRAFFIC.get().is_some()
}

/// Counts an answer of the redirect path. `began` is `None` while metrics are off.
#[inline]
pub fn redirect(status: u16, began: Option<Instant>) {
    if let Some(began) = began
        && let Some(traffic) = TRAFFIC.get()
        && let Some(series) = traffic.redirects.get(usize::from(status))
    {
        series.get_or_init(|| traffic.series(REDIRECT_ROUTE, status)).count(began.elapsed());
    }
}

/// Counts an answer of the router. `route` must be a template, never a path.
pub fn request(route: &str, status: u16, took: Duration) {
    if let Some(traffic) = TRAFFIC.get() {
        traffic.series(route, status).count(took);
    }
}

pub fn clickhouse_failure() {
    if let Some(traffic) = TRAFFIC.get() {
        traffic.clickhouse_failures.inc();
    }
}

impl Traffic {
    pub fn turn_on() -> &'static Self {
        fn histogram() -> Histogram {
            Histogram::new(BUCKETS)
        }
        TRAFFIC.get_or_init(|| Self {
            requests: Family::default(),
            request_times: Family::new_with_constructor(histogram as fn() -> Histogram),
            redirects: (0..STATUSES).map(|_| OnceLock::new()).collect(),
            store_times: Family::new_with_constructor(histogram as fn() -> Histogram),
            store_errors: Family::default(),
            clickhouse_failures: Counter::default(),
        })
    }

    pub fn store_call(&self, Attempt { lane, took, error }: Attempt<'_>) {
        self.store_times.get_or_create(&[("lane", lane)]).observe(took.as_secs_f64());
        let kind = match error {
            None => return,
            Some(Error::Unavailable(_)) => "unavailable",
            Some(Error::Refused(_)) => "refused",
            Some(Error::Damaged(_)) => "damaged",
        };
        self.store_errors.get_or_create(&[("lane", lane), ("kind", kind)]).inc();
    }

    pub fn register(&self, registry: &mut Registry) {
        registry.register("yourl_requests", "Requests answered", self.requests.clone());
        registry.register(
            "yourl_request_duration_seconds",
            "Time from a request's headers to its answer's",
            self.request_times.clone(),
        );
        registry.register(
            "yourl_store_call_duration_seconds",
            "Time of each attempt at a store call",
            self.store_times.clone(),
        );
        registry.register(
            "yourl_store_errors",
            "Attempts at a store call that failed",
            self.store_errors.clone(),
        );
        registry.register(
            "yourl_clickhouse_failures",
            "Tries at copying to ClickHouse, or deleting from it, that failed",
            self.clickhouse_failures.clone(),
        );
    }

    fn series(&self, route: &str, status: u16) -> Series {
        let labels = [("route", route.to_owned()), ("status", status.to_string())];
        let times = self.request_times.get_or_create_owned(&labels);
        Series(self.requests.get_or_create_owned(&labels), times)
    }
}

impl Series {
    fn count(&self, took: Duration) {
        self.0.inc();
        self.1.observe(took.as_secs_f64());
    }
}
