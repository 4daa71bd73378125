//! One store, one clock, and as many instances on them as a test wants.

mod faults;
mod links;
mod roles;
mod rows;
mod users;
mod visits;

use std::{
    sync::atomic::{AtomicU64, Ordering},
    time::Duration,
};

use model::{Problem, Random};
use service::{Error, Result, Service, Settings};
use store::Store;
use testkit::{TempStore, TestClock, seeded};

pub use self::{
    links::{NEW, OLD, draft, patch, query, with_tag},
    roles::{Roles, as_operator, enter, operator},
    users::{PASSWORD, client, new_user, token_in},
    visits::{Answer, FIREFOX, VISITOR, answer, go, request_at, visit},
};

/// By this age the reconciler takes a write to have landed, or to be lost.
pub const SETTLED: u64 = 151;

pub struct World {
    pub service: Service,
    pub clock: TestClock,
    /// The same data, past the faults and their log.
    pub raw: Store,
    pub temp: TempStore,
    settings: Settings,
    seeds: AtomicU64,
}

impl World {
    /// With no users.
    pub async fn new(settings: Settings) -> Self {
        let (temp, clock) = (TempStore::sqlite().await, TestClock::at("2027-01-05T10:00:00Z"));
        let service =
            Service::new(temp.store.clone(), settings.clone(), None, clock.clock(), seeded(0));
        let raw = Store::new(temp.engine.clone());
        Self { service, clock, raw, temp, settings, seeds: AtomicU64::new(1) }
    }

    /// A stream that no other part of this world shares.
    pub fn random(&self) -> Random {
        seeded(self.seeds.fetch_add(1, Ordering::Relaxed))
    }

    pub fn instance(&self) -> Service {
        self.instance_on(Store::new(self.temp.faults.clone()), self.random())
    }

    pub fn instance_on(&self, store: Store, random: Random) -> Service {
        Service::new(store, self.settings.clone(), None, self.clock.clock(), random)
    }

    pub fn wait(&self, seconds: u64) {
        self.clock.advance(Duration::from_secs(seconds));
    }

    /// Runs the reconciler once every write so far has landed, or counts as lost.
    pub async fn reconcile_settled(&self) {
        self.service.finish_writes().await;
        self.wait(SETTLED);
        self.service.indexes.reconcile().await.unwrap();
    }
}

pub fn settings() -> Settings {
    Settings::new("https://s.example.net".parse().unwrap())
}

#[track_caller]
pub fn refusal<T>(result: Result<T>) -> Problem {
    match result {
        Err(Error::Refused(problem)) => problem,
        Err(other) => panic!("it failed instead of being refused: {other}"),
        Ok(_) => panic!("it was not refused"),
    }
}
