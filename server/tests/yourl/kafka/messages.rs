//! What reaches a worker: the longest batches, unreadable messages, and a failed round again.

use std::{
    mem,
    sync::{Arc, Mutex},
    time::Duration,
};

use async_trait::async_trait;
use clicks::{Batch, BatchId, Click, Queue, Sink};
use model::{Clock, Timestamp};
use rdkafka::producer::{FutureProducer, FutureRecord};
use store::{Row, Table};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{Servers, batches, click, publish, queue};
use crate::harness::{Case, Deployment, becomes, cases, poll, wait};

pub const CASES: &[Case<Servers>] = cases![
    the_longest_batch_arrives_whole_under_its_own_id,
    batches_that_damage_has_joined_are_counted_once,
    a_failed_round_is_not_committed_and_comes_again,
    an_unreadable_message_is_set_aside_and_blocks_nothing,
];

const LONGEST_HEADERS: usize = 512 + 300;

#[derive(Default)]
struct Seen {
    is_down: bool,
    failed_rounds: usize,
    flushed: Vec<Batch>,
}

struct Collector {
    round: Vec<Batch>,
    seen: Arc<Mutex<Seen>>,
}

#[async_trait]
impl Sink for Collector {
    async fn accept(&mut self, batch: Batch) -> clicks::Result<()> {
        self.round.push(batch);
        Ok(())
    }

    fn is_full(&self) -> bool {
        false
    }

    async fn flush(&mut self) -> clicks::Result<()> {
        let (round, mut seen) = (mem::take(&mut self.round), self.seen.lock().unwrap());
        if seen.is_down {
            seen.failed_rounds += 1;
            return Err(clicks::Error::Queue("the test refuses this round".into()));
        }
        seen.flushed.extend(round);
        Ok(())
    }

    fn pause_after(&self, _: Duration) -> Duration {
        Duration::from_millis(50)
    }
}

/// Runs the worker's loop in this process, until the guard is dropped.
fn collect(fleet: &Deployment, is_down: bool) -> (Arc<Mutex<Seen>>, DropGuard) {
    let seen = Arc::new(Mutex::new(Seen { is_down, ..Seen::default() }));
    let sink = Collector { round: Vec::new(), seen: seen.clone() };
    let (queue, store, stop) = (queue(fleet), fleet.store(), CancellationToken::new());
    let guard = stop.clone().drop_guard();
    let clock = Clock::new(Timestamp::now);
    let consume = async move { queue.consume(sink.into(), store, clock, stop).await };
    wait(async { drop(tokio::spawn(consume)) });
    (seen, guard)
}

/// Its clicks have headers of these lengths, which are random so that they cannot be compressed.
fn random_batch(link: &Row, lengths: &[usize]) -> Batch {
    let headers: Vec<Vec<u8>> =
        lengths.iter().map(|&length| (0..length).map(|_| rand::random()).collect()).collect();
    let mut clicks = Vec::new();
    for headers in &headers {
        let (user_agent, referrer) = headers.split_at(headers.len().min(512));
        clicks.push(Click { user_agent, referrer, ..click(link) });
    }
    Batch::of(rand::random(), clicks)
}

fn the_longest_batch_arrives_whole_under_its_own_id(servers: &Servers) {
    let fleet = servers.deploy();
    fleet.serve(&[]).user().new_link();
    // A journal seals a batch at 1 MiB. This one is a byte short of that before its last click.
    let lengths = [vec![LONGEST_HEADERS; 1202], vec![371, LONGEST_HEADERS]].concat();
    let batch = random_batch(&fleet.rows(Table::Urls)[0], &lengths);
    assert_eq!(batch.records.len(), (1 << 20) - 1 + 872);
    let id = BatchId { start: 700, end: 700 + batch.id.end, ..batch.id };
    let batches = [Batch { id, ..batch }];

    publish(&queue(&fleet), &batches);
    let (seen, _running) = collect(&fleet, false);
    becomes(vec![id], || seen.lock().unwrap().flushed.iter().map(|it| it.id).collect());
    assert!(seen.lock().unwrap().flushed[0] == batches[0], "its records have changed");
}

fn batches_that_damage_has_joined_are_counted_once(servers: &Servers) {
    let fleet = servers.deploy();
    let (app, queue) = (fleet.serve(&[]), queue(&fleet));
    let user = app.user();
    let code = user.new_link();
    let joined = random_batch(&fleet.rows(Table::Urls)[0], &[LONGEST_HEADERS; 3000]);
    publish(&queue, &[joined.clone(), joined]);
    becomes(Some(6), || queue.waiting_messages());

    let _worker = fleet.worker();
    becomes(Some(0), || queue.waiting_messages());
    // Such user agents may pass for people's or for bots'.
    let stats = user.stats(&code);
    assert_eq!(stats["clicks"].as_u64().unwrap() + stats["bots"].as_u64().unwrap(), 3000);
}

fn a_failed_round_is_not_committed_and_comes_again(servers: &Servers) {
    let fleet = servers.deploy();
    fleet.serve(&[]).user().new_link();
    let (queue, mut sent) = (queue(&fleet), batches(&fleet.rows(Table::Urls), 10));
    publish(&queue, &sent);
    let (seen, _running) = collect(&fleet, true);
    poll(|| seen.lock().unwrap().failed_rounds, |rounds| *rounds >= 2);
    becomes(Some(10), || queue.waiting_messages());

    seen.lock().unwrap().is_down = false;
    becomes(Some(0), || queue.waiting_messages());
    let mut flushed = seen.lock().unwrap().flushed.clone();
    flushed.sort_by_key(|batch| batch.id);
    flushed.dedup();
    sent.sort_by_key(|batch| batch.id);
    assert_eq!(flushed, sent);
}

fn an_unreadable_message_is_set_aside_and_blocks_nothing(servers: &Servers) {
    let fleet = servers.deploy();
    let (app, _worker) = (fleet.serve(&[]), fleet.worker());
    let user = app.user();
    let code = user.new_link();
    let plain = batches(&fleet.rows(Table::Urls), 1)[0].to_message();
    let stranger: FutureProducer = servers.client().create().unwrap();
    let payloads: [&[u8]; 4] = [b"not a batch", &[2; 200], b"", &plain];
    for payload in payloads {
        let record = FutureRecord::<(), [u8]>::to(&fleet.name).partition(1).payload(payload);
        wait(stranger.send(record, Duration::ZERO)).unwrap();
    }

    user.await_clicks(&code, 1);
    let queue = queue(&fleet);
    becomes(Some(0), || queue.waiting_messages());
    let rows = fleet.rows(Table::UnreadableMessages);
    let keys: Vec<_> = rows.iter().map(|row| row.key.to_string()).collect();
    assert_eq!(keys, [0, 1, 2].map(|offset| format!("{}/1/{offset}", fleet.name)));
}
