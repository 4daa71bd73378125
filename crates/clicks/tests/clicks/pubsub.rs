//! The fleet's queue, against Google's emulator.

use std::{mem, time::Duration};

use async_trait::async_trait;
use clicks::{BadMessage, Batch, BatchId, Error, PubSub, PubSubConfig, Queue, Result, Sink};
use store::{KeyRange, Store, Table};
use testkit::{Emulator, Proxy, TempStore, TestClock};
use tokio::{
    sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel},
    task::JoinHandle,
    time::timeout,
};
use tokio_util::sync::CancellationToken;

const NOW: &str = "2027-01-05T10:00:00Z";
/// Only ends a test that would otherwise hang.
const PATIENCE: Duration = Duration::from_secs(90);

#[tokio::test]
async fn batches_arrive_whole_despite_an_unreadable_message() {
    let Some(emulator) = Emulator::pubsub() else { return };
    let temp = TempStore::sqlite().await;
    let queue = queue(&emulator.host(), "delivery");
    queue.create().await.unwrap();
    queue.create().await.unwrap();

    // More than one publish request can hold.
    let batches: Vec<Batch> = (1..=12).map(|segment| batch(segment, 1 << 20)).collect();
    let mut publisher = queue.publisher().await.unwrap();
    publish(&mut *publisher, &batches).await.unwrap();
    let mut worker = Worker::start(&queue, &temp.store, 0);
    worker.wait_for(&batches).await;

    let mut damaged = batch(13, 3 << 20);
    damaged.id.end += 1;
    publish(&mut *publisher, &[damaged.clone(), batch(14, 10)]).await.unwrap();
    worker.wait_for(&[batch(14, 10)]).await;
    let set_aside = async {
        loop {
            let rows = temp.store.scan(Table::UnreadableMessages, KeyRange::all(), 10).await;
            match rows.unwrap() {
                rows if rows.is_empty() => tokio::time::sleep(Duration::from_millis(20)).await,
                rows => return rows,
            }
        }
    };
    let rows = timeout(PATIENCE, set_aside).await.unwrap();
    worker.stop().await;

    assert_eq!(rows.len(), 1);
    assert_eq!(rows[0].bytes("reason"), BadMessage::Damaged.to_string().as_bytes());
    assert_eq!(rows[0].bytes("received_at"), NOW.as_bytes());
    assert!(rows[0].bytes("data") == &damaged.to_message()[..2 << 20]);
}

#[tokio::test]
async fn the_batches_of_a_failed_flush_come_again() {
    let Some(emulator) = Emulator::pubsub() else { return };
    let temp = TempStore::sqlite().await;
    let queue = queue(&emulator.host(), "redelivery");
    queue.create().await.unwrap();
    let batches = [batch(1, 100), batch(2, 100)];
    publish(&mut *queue.publisher().await.unwrap(), &batches).await.unwrap();
    let mut worker = Worker::start(&queue, &temp.store, 1);
    worker.wait_for(&batches).await;
    worker.stop().await;
}

#[tokio::test]
async fn publisher_and_worker_outlast_outages() {
    let Some(emulator) = Emulator::pubsub() else { return };
    let temp = TempStore::sqlite().await;
    let host = emulator.host();
    queue(&host, "outage").create().await.unwrap();
    let proxy = Proxy::start(&host).await;
    let queue = queue(&proxy.host(), "outage");

    proxy.cut();
    let mut publisher = queue.publisher().await.unwrap();
    let mut worker = Worker::start(&queue, &temp.store, 0);
    // The first outage precedes any connection, and the others break working ones.
    for (segment, hangs) in [(1, false), (2, false), (3, true)] {
        let batches = [batch(segment, 100)];
        if hangs {
            proxy.hang();
        } else {
            proxy.cut();
        }
        let outcome = publish(&mut *publisher, &batches).await;
        assert!(matches!(outcome, Err(Error::Queue(_))), "{outcome:?}");
        proxy.restore();
        publish(&mut *publisher, &batches).await.unwrap();
        worker.wait_for(&batches).await;
    }
    worker.stop().await;
}

fn queue(host: &str, topic: &str) -> PubSub {
    let emulator = Some(host.to_owned());
    PubSub::new(PubSubConfig { project: "demo-yourl".into(), topic: topic.into(), emulator })
}

fn batch(segment: u8, length: u32) -> Batch {
    let id = BatchId { segment: segment.into(), start: 0, end: length };
    Batch { id, records: vec![segment; length as usize].into() }
}

async fn publish(publisher: &mut dyn Sink, batches: &[Batch]) -> Result<()> {
    for batch in batches {
        publisher.accept(batch.clone()).await?;
        if publisher.is_full() {
            publisher.flush().await?;
        }
    }
    publisher.flush().await
}

/// Reports the batches of each round that it flushes, after losing its first `failures` rounds.
struct Recorder {
    round: Vec<Batch>,
    failures: usize,
    flushed: UnboundedSender<Batch>,
}

#[async_trait]
impl Sink for Recorder {
    async fn accept(&mut self, batch: Batch) -> Result<()> {
        self.round.push(batch);
        Ok(())
    }

    fn is_full(&self) -> bool {
        self.round.len() >= 5
    }

    async fn flush(&mut self) -> Result<()> {
        let round = mem::take(&mut self.round);
        if self.failures > 0 {
            self.failures -= 1;
            return Err(Error::Queue("the test refuses this round".into()));
        }
        for batch in round {
            self.flushed.send(batch).expect("the test is listening");
        }
        Ok(())
    }

    fn pause_after(&self, _: Duration) -> Duration {
        Duration::from_millis(50)
    }
}

struct Worker {
    flushed: UnboundedReceiver<Batch>,
    stop: CancellationToken,
    task: JoinHandle<Result<()>>,
}

impl Worker {
    fn start(queue: &PubSub, store: &Store, failures: usize) -> Self {
        let (sender, flushed) = unbounded_channel();
        let sink = Recorder { round: Vec::new(), failures, flushed: sender };
        let stop = CancellationToken::new();
        let (queue, store, token) = (queue.clone(), store.clone(), stop.clone());
        let clock = TestClock::at(NOW).clock();
        let task =
            tokio::spawn(async move { queue.consume(sink.into(), store, clock, token).await });
        Self { flushed, stop, task }
    }

    /// Delivery is at least once and in any order, so repeats are passed over.
    async fn wait_for(&mut self, batches: &[Batch]) {
        let mut missing = batches.to_vec();
        let all_arrive = async {
            while !missing.is_empty() {
                let arrived = self.flushed.recv().await.expect("the worker is running");
                missing.retain(|batch| *batch != arrived);
            }
        };
        timeout(PATIENCE, all_arrive).await.expect("every batch arrives");
    }

    async fn stop(self) {
        self.stop.cancel();
        let ended = timeout(PATIENCE, self.task).await.expect("the worker stops");
        ended.expect("the worker does not panic").expect("the worker does not fail");
    }
}
