//! Counts that must never pass a limit, across all instances: quotas, and links' uses.

use std::collections::{HashMap, hash_map::Entry};

use parking_lot::Mutex;
use store::{Decision, Fields, Row, Table};
use tokio::sync::oneshot;

use crate::{Error, Result, Service};

/// A column that is raised by compare-and-set.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Counter {
    pub table: Table,
    pub column: &'static str,
}

#[derive(Clone, Copy)]
pub enum Request {
    /// As much of `count` as the limit leaves.
    Take {
        count: u64,
        limit: u64,
    },
    GiveBack(u64),
}

/// The requests that wait for each row. One task writes them together, so that an instance
/// never competes with itself, and a burst costs few writes.
#[derive(Default)]
pub struct Counters(Mutex<HashMap<Line, Vec<Waiting>>>);

type Line = (Counter, String);
type Waiting = (Request, oneshot::Sender<store::Result<u64>>);

impl Counter {
    pub fn read(self, row: Option<&Row>) -> store::Result<u64> {
        row.map_or(Ok(0), |row| row.required(self.column))
    }

    fn grant(self, before: u64, requests: &[Request]) -> Decision<Vec<u64>> {
        let mut total = before;
        let mut grant = |request: &Request| match *request {
            Request::Take { count, limit } => {
                let granted = count.min(limit.saturating_sub(total));
                total += granted;
                granted
            }
            Request::GiveBack(count) => {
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

impl Service {
    /// Makes the request at once, whether or not anyone waits for how much was granted.
    pub(super) fn count(
        &self,
        counter: Counter,
        key: String,
        request: Request,
    ) -> impl Future<Output = Result<u64>> + use<> {
        let (reply, granted) = oneshot::channel();
        match self.counters.0.lock().entry((counter, key)) {
            Entry::Occupied(mut line) => line.get_mut().push((request, reply)),
            Entry::Vacant(line) => {
                self.tasks.spawn(self.clone().serve_line(line.key().clone()));
                line.insert(vec![(request, reply)]);
            }
        }
        async { Ok(granted.await.map_err(Error::internal)??) }
    }

    async fn serve_line(self, line: Line) {
        let (counter, key) = &line;
        while let Some(mut waiting) = self.next_in_line(&line) {
            // Refunds first: they may make room for the rest.
            waiting.sort_by_key(|(request, _)| matches!(request, Request::Take { .. }));
            let (requests, replies): (Vec<_>, Vec<_>) = waiting.into_iter().unzip();
            let decide = |row: Option<&Row>| Ok(counter.grant(counter.read(row)?, &requests));
            let granted = self.store.update(counter.table, key, self.random.u64(), decide).await;
            for (place, reply) in replies.into_iter().enumerate() {
                let _ = reply
                    .send(granted.as_ref().map(|granted| granted[place]).map_err(Clone::clone));
            }
        }
    }

    /// Takes all who are waiting, or closes the line if nobody is.
    fn next_in_line(&self, line: &Line) -> Option<Vec<Waiting>> {
        let mut lines = self.counters.0.lock();
        let waiting = std::mem::take(lines.get_mut(line)?);
        if waiting.is_empty() {
            lines.remove(line);
            return None;
        }
        Some(waiting)
    }
}
