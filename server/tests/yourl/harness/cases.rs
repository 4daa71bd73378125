//! Tests that are given what they run on, so that they can share it, or run on several set-ups.

use libtest_mimic::Trial;
use tokio::sync::Semaphore;

use super::{
    runner::{full_name, trial},
    wait,
};

/// However many cores there are, since cases load the same server or emulators.
static AT_A_TIME: Semaphore = Semaphore::const_new(3);

pub struct Case<T> {
    pub module: &'static str,
    pub name: &'static str,
    pub run: fn(&T),
}

macro_rules! cases {
    ($($case:ident),* $(,)?) => {
        &[$($crate::harness::Case {
            module: module_path!(),
            name: stringify!($case),
            run: $case,
        }),*]
    };
}
pub(crate) use cases;

/// Makes a test of each case, with `prefix` before its name. `set_up` calls the case with what it
/// runs on, or gives `None` to skip it.
///
/// Each test owns a clone of `set_up`. So an `Arc<LazyLock<_>>` in it starts with the first chosen
/// case, and is dropped after the last.
pub fn case_trials<T: 'static>(
    prefix: &str,
    topics: &[&[Case<T>]],
    set_up: impl Fn(fn(&T)) -> Option<()> + Clone + Send + 'static,
) -> Vec<Trial> {
    let as_trial = |case: &Case<T>| {
        let (set_up, run) = (set_up.clone(), case.run);
        trial(format!("{prefix}{}", full_name(case.module, case.name)), move || {
            let _permit = wait(AT_A_TIME.acquire()).unwrap();
            set_up(run)
        })
    };
    topics.iter().copied().flatten().map(as_trial).collect()
}
