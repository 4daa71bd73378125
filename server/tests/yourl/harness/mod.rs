//! Starts `yourl` and talks to it. Everything here blocks, so a test reads from top to bottom.

mod app;
mod cases;
mod client;
mod curl;
mod deployment;
mod firebase;
mod metrics;
mod process;
mod program;
mod reply;
mod runner;
mod socket;

use std::{
    fmt::Debug,
    sync::LazyLock,
    thread,
    time::{Duration, Instant},
};

use tokio::runtime::Runtime;

pub use self::{
    app::TestApp,
    cases::{Case, case_trials},
    client::{BROWSER, Client, DESTINATION},
    curl::Curl,
    deployment::{Deployment, PASSWORD, PROJECT, SERVE, binary, closed_port, new_email},
    firebase::Firebase,
    metrics::Metrics,
    program::program,
    reply::{Reply, text},
    runner::{Test, run},
    socket::Socket,
};
pub(crate) use self::{cases::cases, runner::register_test};

/// Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(90);

/// Runs a future on the runtime that all tests share, where whatever it spawns lives on.
pub fn wait<T>(future: impl Future<Output = T>) -> T {
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());
    RUNTIME.block_on(future)
}

/// Looks again and again until what it sees is wanted.
#[track_caller]
pub fn poll<T: Debug>(mut look: impl FnMut() -> T, is_wanted: impl Fn(&T) -> bool) -> T {
    let (deadline, mut pause) = (Instant::now() + PATIENCE, Duration::from_millis(5));
    loop {
        let seen = look();
        if is_wanted(&seen) {
            return seen;
        }
        assert!(Instant::now() < deadline, "gave up waiting; last saw {seen:?}");
        thread::sleep(pause);
        pause = (pause * 3 / 2).min(Duration::from_millis(200));
    }
}

#[track_caller]
pub fn becomes<T: Debug + PartialEq>(wanted: T, look: impl FnMut() -> T) {
    poll(look, |seen| *seen == wanted);
}

/// Runs `work` on `count` threads that start together.
pub fn at_once<T: Send>(count: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let start = std::sync::Barrier::new(count);
    let run = |index| {
        start.wait();
        work(index)
    };
    thread::scope(|scope| {
        let threads: Vec<_> = (0..count).map(|index| scope.spawn(move || run(index))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}
