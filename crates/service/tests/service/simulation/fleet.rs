//! Instances that can be killed, workers, and a queue that delivers at least once.

use std::sync::{Arc, atomic::Ordering};

use clicks::{Batch, Cleanup, GeoIp, Sink, Worker};
use model::{Clock, LinkId, Random, Timestamp};
use parking_lot::Mutex;
use service::{DailyLinks, Service, Settings};
use store::{Format, Store};
use tokio::time::{Duration, Instant, sleep};

use super::weather::{Climate, Weather, Without};
use crate::world::settings;

pub const DAILY_LINKS: u64 = 9;
const INSTANCES: usize = 3;
const FORMAT: Format = Format { shards: 2 };

pub struct Fleet {
    pub climate: Arc<Climate>,
    pub random: Random,
    clock: Clock,
    instances: Mutex<Vec<(Arc<Service>, Arc<Weather>)>>,
    /// Batches that no worker is known to have counted.
    queue: Mutex<Vec<Batch>>,
    /// The link of each redirect.
    answered: Mutex<Vec<LinkId>>,
}

impl Fleet {
    /// The runtime's time must be paused: it is the fleet's clock.
    pub fn new(seed: u64, without: Option<Without>) -> Self {
        let (began, start): (_, Timestamp) =
            (Instant::now(), "2027-01-05T01:00:00Z".parse().unwrap());
        let fleet = Self {
            climate: Arc::new(Climate {
                memory: Default::default(),
                is_stormy: false.into(),
                without,
            }),
            random: testkit::seeded(seed),
            clock: Clock::new(move || start.checked_add(began.elapsed()).unwrap()),
            instances: Mutex::default(),
            queue: Mutex::default(),
            answered: Mutex::default(),
        };
        *fleet.instances.lock() = (0..INSTANCES).map(|_| fleet.start()).collect();
        fleet
    }

    pub fn below(&self, count: usize) -> usize {
        self.random.u64() as usize % count
    }

    pub fn instance(&self) -> Arc<Service> {
        self.instances.lock()[self.below(INSTANCES)].0.clone()
    }

    /// With nothing in its cache.
    pub fn start(&self) -> (Arc<Service>, Arc<Weather>) {
        let weather = Weather::new(&self.climate, self.random.u64());
        let settings =
            Settings { daily_links: DailyLinks { free: DAILY_LINKS, pro: 0 }, ..settings() };
        let (store, random) = (Store::new(weather.clone()), testkit::seeded(self.random.u64()));
        (Arc::new(Service::new(store, settings, None, self.clock.clone(), random)), weather)
    }

    pub fn kill_one(&self) {
        let fresh = self.start();
        let (_, weather) =
            std::mem::replace(&mut self.instances.lock()[self.below(INSTANCES)], fresh);
        weather.is_dead.store(true, Ordering::SeqCst);
    }

    pub fn publish(&self, batch: Batch) {
        self.answered.lock().extend(batch.clicks().map(|visit| visit.link));
        self.queue.lock().push(batch);
    }

    pub fn clicks_on(&self, link: LinkId) -> u64 {
        self.answered.lock().iter().filter(|answered| **answered == link).count() as u64
    }

    /// A round of a new worker. Its batches stay in the queue meanwhile, so another worker can
    /// have them too, and some acknowledgements are lost.
    pub async fn work(&self) {
        let is_stormy = self.climate.is_stormy.load(Ordering::SeqCst);
        let batches: Vec<_> = self.queue.lock().clone();
        let batches: Vec<_> =
            batches.into_iter().filter(|_| !is_stormy || self.below(3) > 0).collect();
        let mut worker = Worker::new(&self.store(), FORMAT, Arc::new(GeoIp::built_in()));
        for batch in &batches {
            worker.accept(batch.clone()).await.unwrap();
        }
        if worker.flush().await.is_ok() {
            self.queue
                .lock()
                .retain(|batch| !batches.contains(batch) || (is_stormy && self.below(4) == 0));
        }
    }

    pub async fn clean_up(&self) {
        let _ = self.instance().indexes.reconcile().await;
        let cleanup =
            Cleanup::new(&self.store(), FORMAT, self.clock.clone(), Duration::from_secs(1 << 30));
        let _ = cleanup.erase().await;
    }

    /// Ends the faults, and lets everything that is unfinished finish.
    pub async fn calm_down(&self) {
        self.climate.is_stormy.store(false, Ordering::SeqCst);
        for _ in 0..2 {
            sleep(Duration::from_secs(200)).await;
            self.work().await;
            self.clean_up().await;
        }
        assert!(self.queue.lock().is_empty());
    }

    fn store(&self) -> Store {
        Store::new(Weather::new(&self.climate, self.random.u64()))
    }
}
