//! Named cases that share something that is slow to start.

use std::{env, sync::Mutex, thread};

use super::at_once;
use crate::{fleet, rest};

const AT_A_TIME: usize = 3;

pub struct Case<T> {
    pub name: &'static str,
    pub run: fn(&T),
}

macro_rules! cases {
    ($($case:ident),* $(,)?) => {
        &[$($crate::harness::Case { name: stringify!($case), run: $case }),*]
    };
}
pub(crate) use cases;

/// Runs every case, or those whose name contains `YOURL_TEST_CASE`, and names those that fail.
pub fn run_cases<T: Sync>(shared: &T, topics: &[&[Case<T>]]) -> Vec<&'static str> {
    let wanted = env::var("YOURL_TEST_CASE").unwrap_or_default();
    assert!(names_a_case(&wanted), "YOURL_TEST_CASE: no case has {wanted:?} in its name");
    let all = topics.iter().flat_map(|topic| topic.iter());
    let chosen: Vec<_> = all.filter(|case| case.name.contains(&wanted)).collect();
    let queue = Mutex::new(chosen.into_iter());
    let next = || queue.lock().unwrap().next();
    // A thread's name is shown with its panic.
    let fails = |case: &Case<T>| {
        thread::scope(|scope| {
            let thread = thread::Builder::new().name(case.name.to_owned());
            thread.spawn_scoped(scope, || (case.run)(shared)).unwrap().join().is_err()
        })
    };
    let failures = at_once(AT_A_TIME, |_| {
        let mut failed = Vec::new();
        while let Some(case) = next() {
            if fails(case) {
                failed.push(case.name);
            }
        }
        failed
    });
    failures.concat()
}

/// In any suite, since the one variable chooses among the cases of them all.
fn names_a_case(wanted: &str) -> bool {
    fn has<T>(topics: &[&[Case<T>]], wanted: &str) -> bool {
        topics.iter().flat_map(|topic| topic.iter()).any(|case| case.name.contains(wanted))
    }
    has(rest::TOPICS, wanted) || has(&[rest::options::CASES], wanted) || has(fleet::TOPICS, wanted)
}

#[test]
fn the_filter_must_name_a_case_of_some_suite() {
    for wanted in ["", "a_repeated_bulk", "an_upload_that_stalls", "cbt_reads"] {
        assert!(names_a_case(wanted), "{wanted}");
    }
    assert!(!names_a_case("a_repeated_blk"));
}
