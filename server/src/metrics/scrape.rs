//! What is read when Prometheus asks. A figure that cannot be had is left out.

use std::{fmt, sync::Arc};

use clicks::{Journal, Queue};
use model::Timestamp;
use prometheus_client::{
    encoding::prometheus_text::encode,
    metrics::{
        counter::ConstCounter,
        family::Family,
        gauge::{ConstGauge, Gauge},
    },
    registry::Registry,
};
use service::{BackupState, Service};
use store::Store;

use super::{process, traffic::Traffic};
use crate::{logs, machine::Machine};

pub enum Role {
    Server { service: Arc<Service>, machine: Arc<Machine> },
    Worker(Arc<dyn Queue>),
}

pub struct Sources {
    traffic: &'static Traffic,
    store: Store,
    role: Role,
    started: Timestamp,
}

#[derive(Default)]
struct Figures(Registry);

impl Sources {
    pub fn new(store: &Store, role: Role) -> Self {
        let traffic = Traffic::turn_on();
        store.observe(move |attempt| traffic.store_call(attempt));
        Self { traffic, store: store.clone(), role, started: Timestamp::now() }
    }

    /// Blocks on the disk, and on the queue.
    pub fn scrape(&self) -> Result<String, fmt::Error> {
        let mut figures = Figures::default();
        self.traffic.register(&mut figures.0);
        figures.breakers(&self.store);
        match &self.role {
            Role::Server { service, machine } => {
                figures.cache(service);
                figures.redis(service);
                figures.journal(&machine.journal);
                figures.disk(machine.disk());
                figures.backups(machine.backups());
            }
            Role::Worker(queue) => {
                figures.lag(queue.oldest_uncounted());
                if let Some(waiting) = queue.waiting_messages() {
                    let help = "Messages that all the workers together have yet to count";
                    figures.gauge("yourl_queue_lag_messages", help, waiting);
                }
            }
        }
        figures.process(self.started);

        let mut text = String::new();
        encode(&mut text, &figures.0)?;
        Ok(text)
    }
}

impl Figures {
    fn breakers(&mut self, store: &Store) {
        let breakers = Family::<[(&'static str, &'static str); 1], Gauge>::default();
        for (lane, is_open) in store.breakers() {
            breakers.get_or_create(&[("lane", lane)]).set(i64::from(is_open));
        }
        self.0.register("yourl_store_breaker_open", "1 while store calls fail fast", breakers);
    }

    fn cache(&mut self, service: &Service) {
        let (hits, misses) = service.redirects.cache_counts();
        self.counter("yourl_cache_hits", "Short links answered from the cache", hits);
        self.counter("yourl_cache_misses", "Short links that waited for the store", misses);
    }

    fn redis(&mut self, service: &Service) {
        let Some((is_up, failures)) = service.redis.health() else { return };
        self.gauge("yourl_redis_up", "0 while this instance goes on without Redis", is_up.into());
        self.counter("yourl_redis_failures", "Calls and subscriptions that failed", failures);
    }

    fn journal(&mut self, journal: &Journal) {
        self.gauge("yourl_journal_bytes", "Disk that the click journal takes", journal.bytes());
        self.gauge("yourl_journal_limit_bytes", "Disk that it may take", journal.limit());
        self.counter("yourl_clicks_dropped", "Clicks lost for want of room", journal.dropped());
        let next = journal.next_click();
        let is_failing = journal.is_displaced() || next.is_err();
        self.gauge("yourl_journal_failing", "1 while it is gone or unreadable", is_failing.into());
        if let Ok(next) = next {
            self.lag(next);
        }
    }

    fn lag(&mut self, oldest: Option<i64>) {
        let now = Timestamp::now().as_millisecond();
        let millis = oldest.map_or(0, |at| now.saturating_sub(at).max(0));
        self.0.register(
            "yourl_queue_lag_seconds",
            "Age of the oldest click that this process has yet to count or publish",
            ConstGauge::new(millis as f64 / 1000.0),
        );
    }

    fn disk(&mut self, disk: Option<(u64, u64)>) {
        let Some((free, size)) = disk else { return };
        self.gauge("yourl_disk_free_bytes", "Room on the data folder's disk", free);
        self.gauge("yourl_disk_size_bytes", "Size of that disk", size);
    }

    fn backups(&mut self, backups: Option<BackupState>) {
        let Some(BackupState { every, last, .. }) = backups else { return };
        let last = last.map_or(0, |(at, _)| at.as_second().unsigned_abs());
        self.gauge(
            "yourl_last_backup_timestamp_seconds",
            "When the newest was begun; 0 if there is none",
            last,
        );
        self.gauge("yourl_backup_interval_seconds", "How often one is due", every.as_secs());
    }

    fn process(&mut self, started: Timestamp) {
        let figures = [
            ("process_resident_memory_bytes", "Memory in use", process::resident_bytes()),
            ("process_open_fds", "Open files and connections", process::open_files()),
            ("process_max_fds", "The limit on open files", process::most_files()),
            ("process_start_time_seconds", "Since 1970", u64::try_from(started.as_second()).ok()),
        ];
        for (name, help, value) in figures {
            if let Some(value) = value {
                self.gauge(name, help, value);
            }
        }
        self.counter("yourl_log_lines_dropped", "Log lines that nothing read", logs::dropped());
    }

    fn gauge(&mut self, name: &str, help: &str, value: u64) {
        self.0.register(name, help, ConstGauge::new(value as f64));
    }

    fn counter(&mut self, name: &str, help: &str, value: u64) {
        self.0.register(name, help, ConstCounter::new(value));
    }
}
