//! A sink that shows what a journal hands on.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use clicks::{Batch, Error, Journal, Result, Sink, drain};
use parking_lot::Mutex;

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

    fn pause_after(&self, _: Duration) -> Duration {
        Duration::ZERO
    }
}

pub async fn deliver(journal: &Arc<Journal>) -> Vec<Batch> {
    let mut sink = Collector::default();
    drain(journal, &mut sink).await.unwrap();
    sink.offered.lock().clone()
}
