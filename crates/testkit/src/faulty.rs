//! An engine that fails as a test tells it to, and logs what it was asked.

use std::{future, sync::Arc};

use async_trait::async_trait;
use futures::future::{BoxFuture, join, join_all};
use parking_lot::Mutex;
use store::{Engine, Error, Expect, KeyRange, Result, Row, Source, Table, Write};

use crate::Gate;

pub struct Faulty {
    primary: Arc<dyn Engine>,
    replica: Option<Arc<dyn Engine>>,
    rule: Mutex<Option<Arc<Rule>>>,
    calls: Mutex<Vec<Call>>,
}

type Rule = dyn Fn(&Call) -> Fault + Send + Sync;

#[derive(Clone, Debug)]
pub struct Call {
    pub kind: Kind,
    pub table: Table,
    /// For a scan, the start of its range.
    pub keys: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Get,
    Scan,
    /// A single write, or one entry of a bulk write.
    Write,
    WriteIf,
}

#[derive(Clone, Debug)]
pub enum Fault {
    None,
    /// Not performed, and answered with `Unavailable`.
    Fail,
    /// Performed, and answered with `Unavailable`.
    LoseReply,
    /// Neither performed nor answered.
    Hang,
    /// Performed at once; the reply waits for the gate.
    HoldReply(Gate),
    /// Performed once the gate opens, if the caller is still waiting.
    HoldRequest(Gate),
}

impl Faulty {
    pub fn new(inner: Arc<dyn Engine>) -> Arc<Self> {
        Self::over(inner, None)
    }

    /// Nearest reads go to `replica`, which holds only what the test writes to it.
    pub fn with_replica(primary: Arc<dyn Engine>, replica: Arc<dyn Engine>) -> Arc<Self> {
        Self::over(primary, Some(replica))
    }

    /// Asks `rule` about each call from now on.
    pub fn set(&self, rule: impl Fn(&Call) -> Fault + Send + Sync + 'static) {
        *self.rule.lock() = Some(Arc::new(rule));
    }

    /// Removes the rule. The log stays.
    pub fn clear(&self) {
        *self.rule.lock() = None;
    }

    /// The log: every call, failed or not, oldest first.
    pub fn calls(&self) -> Vec<Call> {
        self.calls.lock().clone()
    }

    /// Empties the log, and gives what it held.
    pub fn take_calls(&self) -> Vec<Call> {
        std::mem::take(&mut *self.calls.lock())
    }

    fn over(primary: Arc<dyn Engine>, replica: Option<Arc<dyn Engine>>) -> Arc<Self> {
        Arc::new(Self { primary, replica, rule: Mutex::default(), calls: Mutex::default() })
    }

    fn fault_for(&self, kind: Kind, table: Table, keys: Vec<String>) -> Fault {
        let call = Call { kind, table, keys };
        self.calls.lock().push(call.clone());
        // No lock is held while the rule runs, so it may call back into this engine.
        let rule = self.rule.lock().clone();
        rule.map_or(Fault::None, |rule| rule(&call))
    }

    fn reader(&self, from: Source) -> &Arc<dyn Engine> {
        self.replica.as_ref().filter(|_| from == Source::Nearest).unwrap_or(&self.primary)
    }
}

#[async_trait]
impl Engine for Faulty {
    async fn create_tables(&self) -> Result<()> {
        if let Some(replica) = &self.replica {
            replica.create_tables().await?;
        }
        self.primary.create_tables().await
    }

    fn rows_in_a_call(&self) -> usize {
        self.primary.rows_in_a_call()
    }

    fn has_replicas(&self) -> bool {
        self.replica.is_some() || self.primary.has_replicas()
    }

    async fn get(&self, table: Table, keys: Vec<String>, from: Source) -> Result<Vec<Row>> {
        let fault = self.fault_for(Kind::Get, table, keys.clone());
        inject(fault, self.reader(from).get(table, keys, from)).await
    }

    async fn scan(
        &self,
        table: Table,
        range: KeyRange,
        limit: usize,
        from: Source,
    ) -> Result<Vec<Row>> {
        let fault = self.fault_for(Kind::Scan, table, vec![range.start.clone()]);
        inject(fault, self.reader(from).scan(table, range, limit, from)).await
    }

    async fn write(&self, write: Write) -> Result<()> {
        let fault = self.fault_for(Kind::Write, write.table, vec![write.key.clone()]);
        inject(fault, self.primary.write(write)).await
    }

    async fn write_if(&self, write: Write, expect: Expect) -> Result<bool> {
        let fault = self.fault_for(Kind::WriteIf, write.table, vec![write.key.clone()]);
        inject(fault, self.primary.write_if(write, expect)).await
    }

    async fn write_many(&self, writes: Vec<Write>) -> Vec<Result<()>> {
        // Entries without a fault stay together, so that the engine's bulk path is what runs.
        let (mut healthy, mut faulty, mut is_healthy) = (Vec::new(), Vec::new(), Vec::new());
        for write in writes {
            let fault = self.fault_for(Kind::Write, write.table, vec![write.key.clone()]);
            is_healthy.push(matches!(fault, Fault::None));
            match fault {
                Fault::None => healthy.push(write),
                fault => faulty.push(inject(fault, self.primary.write(write))),
            }
        }
        let (healthy, faulty) = join(self.primary.write_many(healthy), join_all(faulty)).await;
        let (mut healthy, mut faulty) = (healthy.into_iter(), faulty.into_iter());
        let next = |is_healthy: bool| if is_healthy { healthy.next() } else { faulty.next() };
        is_healthy.into_iter().filter_map(next).collect()
    }
}

fn inject<'a, T: Send + 'a>(
    fault: Fault,
    call: BoxFuture<'a, Result<T>>,
) -> BoxFuture<'a, Result<T>> {
    Box::pin(async move {
        match fault {
            Fault::None => call.await,
            Fault::Fail => Err(Error::Unavailable("the test failed this call".into())),
            Fault::LoseReply => {
                call.await?;
                Err(Error::Unavailable("the test lost this reply".into()))
            }
            Fault::Hang => future::pending().await,
            Fault::HoldReply(gate) => {
                let reply = call.await;
                gate.pass().await;
                reply
            }
            Fault::HoldRequest(gate) => {
                gate.pass().await;
                call.await
            }
        }
    })
}
