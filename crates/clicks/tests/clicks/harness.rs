//! Sample clicks, a sink that collects them, and a store to count them in.

use std::{
    collections::BTreeSet,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use async_trait::async_trait;
use clicks::{
    Batch, ClickRow, Error, Janitor, Journal, LinkCounts, Network, Places, Report, Reports, Result,
    Scope, Sink, Visit, Window, Worker, drain, erasure,
};
use model::{Dimension, Interval, LinkId, StatsQuery, Timestamp, UserId};
use parking_lot::Mutex;
use rand::{RngExt, rngs::StdRng};
use store::{Format, KeyRange, Row, Table};
use testkit::{Fault, Gate, TempStore, TestClock};

use crate::naive;

pub const NOW: &str = "2027-01-06T12:00:00Z";
pub const OWNER: UserId = UserId([0xA1; 12]);
/// Owns link 5; [`OWNER`] has the others.
pub const NEIGHBOUR: UserId = UserId([0xA2; 12]);
pub const ACCOUNT: Scope = Scope::Owner(OWNER);

pub const CHROME: &str = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 \
                          (KHTML, like Gecko) Chrome/141.0.0.0 Safari/537.36";
pub const FIREFOX: &str = "Mozilla/5.0 (Android 15; Mobile; rv:144.0) Gecko/144.0 Firefox/144.0";
pub const CRAWLER: &str =
    "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)";

/// Consecutive numbers fall in different shards, and are folded in different rounds: link 1 in
/// the second.
pub fn link(number: u8) -> LinkId {
    let mut id = [0xB7; 12];
    (id[0], id[2]) = (number, number.wrapping_add(6));
    LinkId(id)
}

fn owner_of(number: u8) -> UserId {
    if number == 5 { NEIGHBOUR } else { OWNER }
}

pub fn link_scope(number: u8) -> Scope {
    Scope::Link { link: link(number), owner: owner_of(number) }
}

pub fn time(text: &str) -> Timestamp {
    text.parse().unwrap()
}

/// A person's click from a desktop browser.
pub fn visit(number: u8, at: &str) -> Visit<'static> {
    Visit {
        link: link(number),
        owner: owner_of(number),
        at: time(at).as_millisecond(),
        is_head: false,
        is_prefetch: false,
        is_qr: false,
        variant: 0,
        visitor: 1,
        network: Network::default(),
        country: None,
        user_agent: CHROME.as_bytes(),
        referrer: b"",
    }
}

/// Clicks on links 1 to 5 within two days of `around`, half of them at the edge of a quarter hour.
pub fn random_visits(random: &mut StdRng, around: &str, count: usize) -> Vec<Visit<'static>> {
    const QUARTER: i64 = 15 * 60 * 1000;
    let referrers = ["", "https://www.example.com", "https://news.example", "not a URL"];
    let networks = [Network::default(), Network::of([8, 8, 8, 8].into())];
    let draw = |_| {
        let plain = visit(random.random_range(1..=5), around);
        let within = [0, QUARTER - 1, random.random_range(0..QUARTER), QUARTER / 2];
        Visit {
            at: plain.at + random.random_range(-192..192_i64) * QUARTER + pick(random, &within),
            is_head: random.random_bool(0.05),
            is_prefetch: random.random_bool(0.05),
            is_qr: random.random_bool(0.3),
            variant: random.random_range(0..4),
            visitor: random.random_range(0..30),
            network: pick(random, &networks),
            country: pick(random, &[None, None, Some(*b"DE"), Some(*b"NP")]),
            user_agent: pick(random, &[CHROME, CHROME, FIREFOX, FIREFOX, CRAWLER]).as_bytes(),
            referrer: pick(random, &referrers).as_bytes(),
            ..plain
        }
    };
    (0..count).map(draw).collect()
}

pub fn pick<T: Copy>(random: &mut StdRng, choices: &[T]) -> T {
    choices[random.random_range(0..choices.len())]
}

pub fn batch(segment: u128, visits: &[Visit<'_>]) -> Batch {
    Batch::of(segment, visits.iter().copied())
}

pub fn batches(visits: &[Visit<'_>], size: usize) -> Vec<Batch> {
    visits.chunks(size).zip(1..).map(|(visits, segment)| batch(segment, visits)).collect()
}

pub fn visits_in(batches: &[Batch]) -> Vec<Visit<'_>> {
    batches.iter().flat_map(Batch::visits).collect()
}

pub fn contains(bytes: &[u8], part: &[u8]) -> bool {
    bytes.windows(part.len()).any(|window| window == part)
}

pub fn query(from: &str, to: &str, zone: &str, interval: Interval) -> StatsQuery {
    StatsQuery {
        from: Some(from.parse().unwrap()),
        to: Some(to.parse().unwrap()),
        tz: Some(zone.to_owned()),
        interval: Some(interval),
        ..StatsQuery::default()
    }
}

/// Whole UTC days around [`NOW`].
pub fn this_week() -> StatsQuery {
    query("2027-01-03", "2027-01-09", "UTC", Interval::Day)
}

pub fn filtered(mut query: StatsQuery, dimension: Dimension, value: &str) -> StatsQuery {
    query.filters.insert(dimension, value.to_owned());
    query
}

/// Keeps every batch that it is offered. Its clones share them.
#[derive(Clone, Default)]
pub struct Collector {
    pub offered: Arc<Mutex<Vec<Batch>>>,
    pub is_down: bool,
}

#[async_trait]
impl Sink for Collector {
    async fn accept(&mut self, batch: Batch) -> Result<()> {
        self.offered.lock().push(batch);
        Ok(())
    }

    fn is_full(&self) -> bool {
        self.offered.lock().len().is_multiple_of(3)
    }

    async fn flush(&mut self) -> Result<()> {
        if self.is_down { Err(Error::Queue("the test refuses this round".into())) } else { Ok(()) }
    }

    fn rest(&self, _: Duration) -> Duration {
        Duration::ZERO
    }
}

pub async fn deliver(journal: &Arc<Journal>) -> Vec<Batch> {
    let mut sink = Collector::default();
    drain(journal, &mut sink).await.unwrap();
    sink.offered.lock().clone()
}

/// Puts batches through a worker as one round.
pub async fn offer(worker: &mut Worker, batches: &[Batch]) -> Result<()> {
    for batch in batches {
        worker.accept(batch.clone()).await?;
    }
    worker.flush().await
}

/// Drops `work` where the gate holds it, as the death of its process would.
pub async fn kill_at(gate: &Gate, work: impl Future<Output = Result<()>>) {
    tokio::select! {
        () = gate.reached() => {}
        outcome = work => panic!("it ended before the gate, with {outcome:?}"),
    }
}

pub struct Rig {
    pub temp: TempStore,
    format: Format,
    reports: Reports,
}

impl Rig {
    pub async fn sqlite(shards: u16) -> Self {
        Self::over(TempStore::sqlite().await, shards)
    }

    pub fn over(temp: TempStore, shards: u16) -> Self {
        Self { reports: Reports::new(temp.store.patient()), format: Format { shards }, temp }
    }

    pub fn worker(&self) -> Worker {
        Worker::new(&self.temp.store, self.format, Arc::new(Places::built_in()))
    }

    /// Keeps individual clicks for 30 days.
    pub fn janitor(&self, now: &str) -> Janitor {
        let retention = Duration::from_secs(30 * 24 * 3600);
        Janitor::new(&self.temp.store, self.format, TestClock::at(now).clock(), retention)
    }

    pub async fn count(&self, batches: &[Batch]) {
        offer(&mut self.worker(), batches).await.unwrap();
    }

    pub async fn ask_to_erase(&self, number: u8) {
        self.temp.store.patient().write(erasure(link(number), owner_of(number))).await.unwrap();
    }

    pub async fn erase(&self, number: u8) {
        self.ask_to_erase(number).await;
        self.janitor(NOW).erase().await.unwrap();
    }

    /// Inflicts `fault` on one store call, counting from 0 at the next.
    pub fn strike(&self, call: usize, fault: Fault) {
        let calls = AtomicUsize::new(0);
        self.temp.faults.set(move |_| {
            if calls.fetch_add(1, Ordering::Relaxed) == call { fault.clone() } else { Fault::None }
        });
    }

    /// How many store calls `work` makes.
    pub async fn calls_in(&self, work: impl Future<Output = Result<()>>) -> usize {
        self.temp.faults.take_calls();
        work.await.unwrap();
        let calls = self.temp.faults.take_calls().len();
        assert!(calls > 0);
        calls
    }

    pub async fn rows(&self, table: Table) -> Vec<Row> {
        self.temp.store.patient().scan(table, KeyRange::all(), usize::MAX).await.unwrap()
    }

    pub async fn counts(&self, link: LinkId) -> LinkCounts {
        self.reports.counts(&[link], time(NOW)).await.unwrap().remove(0)
    }

    pub async fn report(&self, scope: Scope, query: &StatsQuery) -> Report {
        self.reports.report(scope, Window::new(query, time(NOW)).unwrap()).await.unwrap()
    }

    /// In the order of [`naive::sort`].
    pub async fn export(&self, scope: Scope, query: &StatsQuery) -> Vec<ClickRow> {
        let window = Window::new(query, time(NOW)).unwrap();
        let mut pages = self.reports.clicks(scope, window).await.unwrap();
        let mut rows = Vec::new();
        while let Some(page) = pages.next().await.unwrap() {
            rows.extend(page);
        }
        naive::sort(rows)
    }

    /// Checks that totals, days, quarters and blocks each hold just these clicks near [`NOW`].
    pub async fn assert_holds(&self, visits: &[Visit<'_>], case: &str) {
        let links: BTreeSet<_> = visits.iter().map(|visit| (visit.link, visit.owner)).collect();
        let mut scopes = vec![ACCOUNT];
        for (link, owner) in links {
            let expected = naive::counts(visits, link, time(NOW));
            assert_eq!(self.counts(link).await, expected, "{case}");
            scopes.push(Scope::Link { link, owner });
        }
        // This day's ends cut through UTC days, which only their quarters can answer for.
        let cut = query("2027-01-05", "2027-01-05", "Asia/Kolkata", Interval::Hour);
        for scope in scopes {
            for query in [this_week(), cut.clone()] {
                let expected = naive::report(visits, scope, &query);
                assert_eq!(self.report(scope, &query).await, expected, "{case}: {scope:?}");
            }
        }
        let expected = naive::export(visits, ACCOUNT, &this_week());
        assert_eq!(self.export(ACCOUNT, &this_week()).await, expected, "{case}");
    }
}

/// Three small rounds that change the same rows, on both sides of midnight in Kolkata.
pub fn three_rounds() -> [Vec<Visit<'static>>; 3] {
    [1, 2, 3].map(|visitor| {
        vec![
            Visit { visitor, ..visit(1, "2027-01-05T10:00:00Z") },
            Visit { visitor: visitor + 1, ..visit(2, "2027-01-05T10:01:00Z") },
            Visit { country: Some(*b"DE"), ..visit(1, "2027-01-05T20:00:00Z") },
            Visit { is_head: true, ..visit(2, "2027-01-05T20:01:00Z") },
        ]
    })
}
