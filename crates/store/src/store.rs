//! The handle that everything above this crate uses.

use std::{collections::HashMap, future::Future, sync::Arc, time::Duration};

use backon::{BackoffBuilder, ExponentialBuilder};
use futures::{StreamExt, TryStreamExt, stream};
use tokio::time::{Instant, sleep};
use tracing::{Instrument, Span};

use crate::{
    Attempt, Engine, Error, Expect, KeyRange, Result, Row, Source, Table, Write, boxed,
    guard::{Guard, Observer},
    row::KEY_BYTES,
};

/// The target of the spans that go into traces. None may hold a key, a code, a URL or an address.
pub const TRACED: &str = "traced";
/// That of the spans which begin a trace. The others are left out where they have no parent.
pub const TRACE_ROOT: &str = "traced::root";

const ROWS_IN_A_PAGE: usize = 2000;
const BYTES_IN_A_WRITE: usize = 4 << 20;
/// Calls that one large read or write has in flight.
const FAN_OUT: usize = 4;

/// An engine with deadlines, retries where they are safe, a bound on calls in flight, and
/// breakers. Cheap to clone.
#[derive(Clone)]
pub struct Store {
    shared: Arc<Shared>,
    lane: Lane,
}

struct Shared {
    engine: Arc<dyn Engine>,
    // Apart, so that a scan of random codes or a long report cannot starve a create, and
    // a lost primary does not stop reads of the nearest copy.
    primary: Guard,
    nearest: Guard,
    patient: Guard,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Lane {
    Primary,
    Nearest,
    Patient,
}

impl Store {
    /// A handle for work that someone is waiting on. It reads the primary.
    pub fn new(engine: Arc<dyn Engine>) -> Self {
        let (primary, nearest) = (Guard::new("primary", 512), Guard::new("nearest", 256));
        let patient = Guard::new("patient", 32);
        Self { shared: Arc::new(Shared { engine, primary, nearest, patient }), lane: Lane::Primary }
    }

    /// A handle whose reads go to the closest copy, and so may lag.
    pub fn nearest(&self) -> Self {
        Self { shared: self.shared.clone(), lane: Lane::Nearest }
    }

    /// A handle with long deadlines, for background and bulk work. It reads the primary.
    pub fn patient(&self) -> Self {
        Self { shared: self.shared.clone(), lane: Lane::Patient }
    }

    pub fn has_replicas(&self) -> bool {
        self.shared.engine.has_replicas()
    }

    /// Tells `observer` of each attempt from now on, through any handle. The first one given stays.
    pub fn observe(&self, observer: impl Fn(Attempt<'_>) + Send + Sync + 'static) {
        let observer: Observer = Arc::new(observer);
        for guard in self.guards() {
            guard.observer.get_or_init(|| observer.clone());
        }
    }

    /// Each lane's name, and whether its breaker is open.
    pub fn breakers(&self) -> [(&'static str, bool); 3] {
        self.guards().map(|guard| (guard.lane, guard.is_open()))
    }

    #[boxed]
    pub async fn get(&self, table: Table, key: &str) -> Result<Option<Row>> {
        Ok(self.get_some(table, vec![key.to_owned()]).await?.pop())
    }

    /// Those of the rows that exist, by key.
    #[boxed]
    pub async fn get_many(&self, table: Table, keys: Vec<String>) -> Result<HashMap<String, Row>> {
        let by_key = |row: Row| (row.key.clone(), row);
        let most = self.engine().rows_in_a_call();
        if keys.len() <= most {
            return Ok(self.get_some(table, keys).await?.into_iter().map(by_key).collect());
        }
        let mut found = HashMap::with_capacity(keys.len());
        let mut keys = keys.into_iter().peekable();
        let mut calls = Vec::new();
        while keys.peek().is_some() {
            calls.push(self.get_some(table, keys.by_ref().take(most).collect()));
        }
        let mut pages = stream::iter(calls).buffer_unordered(FAN_OUT);
        while let Some(rows) = pages.try_next().await? {
            found.extend(rows.into_iter().map(by_key));
        }
        Ok(found)
    }

    /// The first `limit` rows of a range.
    #[boxed]
    pub async fn scan(&self, table: Table, range: KeyRange, limit: usize) -> Result<Vec<Row>> {
        let mut pages = self.pages(table, range, limit);
        let mut rows = Vec::new();
        while rows.len() < limit
            && let Some(page) = pages.next().await?
        {
            rows.extend(page);
            pages.resize(limit - rows.len());
        }
        Ok(rows)
    }

    /// Walks a range, at most `size` rows at a time.
    pub fn pages(&self, table: Table, range: KeyRange, size: usize) -> Pages {
        let mut pages = Pages { store: self.clone(), table, rest: Some(range), size };
        pages.resize(size);
        pages
    }

    /// Versions make a repeated write harmless, so this one is retried.
    #[boxed]
    pub async fn write(&self, write: Write) -> Result<()> {
        check_key(&write.key)?;
        let attempt = || self.shared.engine.write(write.clone());
        self.retry(self.write_time(), attempt)
            .instrument(span("store::write", Some(write.table)))
            .await
    }

    /// One attempt only: after an error the outcome is unknown. [`Store::update`] settles it.
    #[boxed]
    pub async fn write_if(&self, write: Write, expect: Expect) -> Result<bool> {
        check_key(&write.key)?;
        let span = span("store::write_if", Some(write.table));
        let attempt = self.shared.engine.write_if(write, expect);
        self.guard().call(Instant::now() + self.write_time() / 2, attempt).instrument(span).await
    }

    /// Applies writes in any order, retrying those that fail. After an error some may be applied.
    #[boxed]
    pub async fn write_all(&self, writes: Vec<Write>) -> Result<()> {
        let mut groups: Vec<Vec<Write>> = Vec::new();
        let (most, mut bytes) = (self.engine().rows_in_a_call(), 0);
        for write in writes {
            check_key(&write.key)?;
            bytes += write.size();
            match groups.last_mut() {
                Some(group) if group.len() < most && bytes <= BYTES_IN_A_WRITE => {
                    group.push(write);
                }
                _ => {
                    bytes = write.size();
                    groups.push(vec![write]);
                }
            }
        }
        if groups.len() == 1 {
            return self.write_group(groups.remove(0)).await;
        }
        let calls: Vec<_> = groups.into_iter().map(|group| self.write_group(group)).collect();
        stream::iter(calls).buffer_unordered(FAN_OUT).try_collect().await
    }

    /// Deletes every row of a range.
    #[boxed]
    pub async fn delete_range(&self, table: Table, range: KeyRange) -> Result<()> {
        let mut pages = self.pages(table, range, 200);
        while let Some(rows) = pages.next().await? {
            let deletes = rows.into_iter().map(|row| Write::delete(table, row.key));
            self.write_all(deletes.collect()).await?;
        }
        Ok(())
    }

    pub(crate) fn engine(&self) -> &dyn Engine {
        &*self.shared.engine
    }

    /// How long a write may take, retries included.
    pub(crate) fn write_time(&self) -> Duration {
        Duration::from_secs(if self.lane == Lane::Patient { 60 } else { 6 })
    }

    pub(crate) fn is_failing_fast(&self) -> bool {
        self.guard().is_open()
    }

    /// How long a read may take, retries included.
    fn read_time(&self) -> Duration {
        Duration::from_millis(match self.lane {
            Lane::Nearest => 1500,
            Lane::Primary => 2000,
            Lane::Patient => 60_000,
        })
    }

    fn guards(&self) -> [&Guard; 3] {
        [&self.shared.primary, &self.shared.nearest, &self.shared.patient]
    }

    fn guard(&self) -> &Guard {
        match self.lane {
            Lane::Primary => &self.shared.primary,
            Lane::Nearest => &self.shared.nearest,
            Lane::Patient => &self.shared.patient,
        }
    }

    fn source(&self) -> Source {
        if self.lane == Lane::Nearest { Source::Nearest } else { Source::Primary }
    }

    async fn get_some(&self, table: Table, mut keys: Vec<String>) -> Result<Vec<Row>> {
        // No row can have such a key, and Bigtable would refuse the whole read for it.
        keys.retain(|key| check_key(key).is_ok());
        if keys.is_empty() {
            return Ok(Vec::new());
        }
        let read = || self.shared.engine.get(table, keys.clone(), self.source());
        self.retry(self.read_time(), read).instrument(span("store::get", Some(table))).await
    }

    async fn write_group(&self, writes: Vec<Write>) -> Result<()> {
        let left = parking_lot::Mutex::new(writes);
        let attempt = || async {
            let writes = left.lock().clone();
            let results = self.shared.engine.write_many(writes).await;
            let mut results_left = results.iter();
            left.lock().retain(|_| !results_left.next().is_some_and(Result::is_ok));
            // A lasting failure decides the outcome, whatever else went wrong.
            let errors = results.into_iter().filter_map(Result::err);
            errors.min_by_key(Error::is_transient).map_or(Ok(()), Err)
        };
        self.retry(self.write_time(), attempt).instrument(span("store::write_all", None)).await
    }

    async fn retry<T, F>(&self, within: Duration, attempt: impl Fn() -> F) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        let deadline = Instant::now() + within;
        let mut pauses = pauses().with_max_times(3).build();
        loop {
            // An attempt that hangs leaves time for another.
            let attempt_ends = deadline.min(Instant::now() + within * 2 / 3);
            match self.guard().call(attempt_ends, attempt()).await {
                Err(error) if error.is_transient() && !self.is_failing_fast() => {
                    match pauses.next().filter(|&pause| Instant::now() + pause < deadline) {
                        Some(pause) => sleep(pause).await,
                        None => return Err(error),
                    }
                }
                result => return result,
            }
        }
    }
}

/// A scan in progress.
pub struct Pages {
    store: Store,
    table: Table,
    rest: Option<KeyRange>,
    size: usize,
}

impl Pages {
    /// The next rows, at least one, or `None` at the end of the range.
    #[boxed]
    pub async fn next(&mut self) -> Result<Option<Vec<Row>>> {
        let (store, mut rest, mut rows) = (&self.store, self.rest.clone(), Vec::new());
        while rows.len() < self.size
            && let Some(range) = rest.take().filter(|range| !range.is_empty())
        {
            let wanted = (self.size - rows.len()).min(store.engine().rows_in_a_call());
            let read = || store.engine().scan(self.table, range.clone(), wanted, store.source());
            let some = store
                .retry(store.read_time(), read)
                .instrument(span("store::scan", Some(self.table)))
                .await?;
            rest = some.get(wanted - 1).map(|last| range.after(&last.key));
            rows.extend(some);
        }
        self.rest = rest;
        Ok(Some(rows).filter(|rows| !rows.is_empty()))
    }

    /// Changes the size of the pages to come.
    pub fn resize(&mut self, size: usize) {
        self.size = size.clamp(1, ROWS_IN_A_PAGE);
    }
}

fn span(name: &'static str, table: Option<Table>) -> Span {
    tracing::info_span!(target: TRACED, "store", otel.name = name, otel.kind = "client", db.collection.name = table.map(Table::name))
}

pub(crate) fn pauses() -> ExponentialBuilder {
    ExponentialBuilder::new().with_min_delay(Duration::from_millis(20)).with_jitter()
}

fn check_key(key: &str) -> Result<()> {
    if key.is_empty() || key.len() > KEY_BYTES {
        return Err(Error::Refused(format!("a key has 1 to {KEY_BYTES} bytes")));
    }
    Ok(())
}
