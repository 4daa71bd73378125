//! Counts that must never pass a limit, across all instances: quotas, and links' uses.

use std::{
    collections::{HashMap, hash_map::Entry},
    sync::Arc,
};

use parking_lot::Mutex;
use store::{Decision, Fields, Row, Store, Table};
use tokio::sync::oneshot;

use crate::{Error, Result, context::Context};

/// A column that is raised by compare-and-set.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Counter {
    pub table: Table,
    pub column: &'static str,
}

#[derive(Clone, Copy)]
pub enum CounterRequest {
    /// As much of `count` as the limit leaves.
    Take {
        count: u64,
        limit: u64,
    },
    GiveBack(u64),
}

pub type CounterRow = (Counter, String);
pub type Waiting = (CounterRequest, oneshot::Sender<store::Result<u64>>);

impl Counter {
    pub fn read(self, row: Option<&Row>) -> store::Result<u64> {
        row.map_or(Ok(0), |row| row.required(self.column))
    }

    fn grant(self, before: u64, requests: &[CounterRequest]) -> Decision<Vec<u64>> {
        let mut total = before;
        let mut grant = |request: &CounterRequest| match *request {
            CounterRequest::Take { count, limit } => {
                let granted = count.min(limit.saturating_sub(total));
                total += granted;
                granted
            }
            CounterRequest::GiveBack(count) => {
                total = total.saturating_sub(count);
                count
            }
        };
        let granted = requests.iter().map(&mut grant).collect();
        if total == before {
            Decision::Leave(granted)
        } else {
            Decision::Write(Fields::new().text(self.column, total), granted)
        }
    }
}

/// One task writes the requests that wait for a row together, so that an instance never competes
/// with itself, and a burst costs few writes.
#[derive(Clone)]
pub struct Counters {
    pub(crate) store: Store,
    pub(crate) context: Context,
    pub(crate) waiting: Arc<Mutex<HashMap<CounterRow, Vec<Waiting>>>>,
}

impl Counters {
    /// Makes the request at once, whether or not anyone waits for how much was granted.
    pub(crate) fn request(
        &self,
        counter: Counter,
        key: String,
        request: CounterRequest,
    ) -> impl Future<Output = Result<u64>> + use<> {
        let (reply, granted) = oneshot::channel();
        match self.waiting.lock().entry((counter, key)) {
            Entry::Occupied(mut queue) => queue.get_mut().push((request, reply)),
            Entry::Vacant(queue) => {
                self.context.tasks.spawn(self.clone().serve_row(queue.key().clone()));
                queue.insert(vec![(request, reply)]);
            }
        }
        async { Ok(granted.await.map_err(Error::internal)??) }
    }

    async fn serve_row(self, row_key: CounterRow) {
        let (counter, key) = &row_key;
        while let Some(mut waiting) = self.take_waiting(&row_key) {
            // Refunds first: they may make room for the rest.
            waiting.sort_by_key(|(request, _)| matches!(request, CounterRequest::Take { .. }));
            let (requests, replies): (Vec<_>, Vec<_>) = waiting.into_iter().unzip();
            let decide = |row: Option<&Row>| Ok(counter.grant(counter.read(row)?, &requests));
            let granted = self.store.update(counter.table, key, self.context.nonce(), decide).await;
            for (index, reply) in replies.into_iter().enumerate() {
                let _ = reply
                    .send(granted.as_ref().map(|granted| granted[index]).map_err(Clone::clone));
            }
        }
    }

    /// Takes all who are waiting, or forgets the row if nobody is.
    fn take_waiting(&self, row_key: &CounterRow) -> Option<Vec<Waiting>> {
        let mut rows = self.waiting.lock();
        let waiting = std::mem::take(rows.get_mut(row_key)?);
        if waiting.is_empty() {
            rows.remove(row_key);
            return None;
        }
        Some(waiting)
    }
}
