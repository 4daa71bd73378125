//! SIGKILL at random moments.

use std::{
    collections::BTreeSet,
    sync::atomic::{AtomicU64, Ordering::SeqCst},
    thread,
    time::Duration,
};

use http::Method;
use rand::{RngExt, SeedableRng, rngs::StdRng};

use super::{await_counting, ledger::Ledger};
use crate::harness::{Client, Deployment, SERVE, TestApp, becomes};

/// Bounds each thread's load, should its server outlive the test's attempt to kill it.
const MOST_REQUESTS: usize = 20_000;
const ROUNDS: u64 = 5;

#[test]
fn sigkill_under_load_loses_nothing_that_was_acknowledged() {
    let rounds = std::env::var("YOURL_KILLS").map_or(ROUNDS, |rounds| rounds.parse().unwrap());
    let mut random = StdRng::seed_from_u64(rounds);
    let mut app = TestApp::embedded(&[]);
    let (mut editor, mut owner) = (app.unlimited(), app.unlimited());
    let (hot, clicks) = (owner.new_link(), Clicks::default());
    let mut ledgers = [0, 1, 2].map(|place| Ledger::new(rounds * 3 + place));

    for _ in 0..rounds {
        let (visitor, changes) = (app.anonymous(), AtomicU64::new(0));
        let (enough, answered) = (random.random_range(5..40), clicks.answered.load(SeqCst));
        thread::scope(|scope| {
            for ledger in &mut ledgers {
                scope.spawn(|| clicks.make(&visitor, &hot));
                scope.spawn(|| {
                    while changes.fetch_add(1, SeqCst) < MOST_REQUESTS as u64
                        && ledger.change(&editor)
                    {}
                });
            }
            becomes(true, || {
                changes.load(SeqCst) >= enough && clicks.answered.load(SeqCst) >= answered + 50
            });
            pause(&mut random, 250);
            app.process.kill();
        });
        // The next one dies as it starts, or as it replays the journal.
        let mut next = app.deployment.start(&SERVE);
        pause(&mut random, 400);
        next.kill();

        app = app.deployment.serve(&[]);
        (editor, owner) = (editor.at(&app), owner.at(&app));
        ledgers.iter_mut().for_each(|ledger| ledger.audit(&app, &editor));
        await_counting(&app, &owner);
        let possible = clicks.answered.load(SeqCst)..=clicks.requested.load(SeqCst);
        let counted = owner.clicks(&hot);
        assert!(possible.contains(&counted), "{counted} clicks were counted, not {possible:?}");
    }

    // The reconciler brings the index up to the changes that were cut short.
    becomes(true, || app.deployment.run(&["check"]).status.success());
    let expected: BTreeSet<_> = ledgers.iter().flat_map(Ledger::listed_codes).collect();
    becomes(expected, || editor.codes("limit=200").into_iter().collect());
}

#[test]
fn sigkill_during_the_first_start_leaves_a_folder_that_works() {
    let mut random = StdRng::seed_from_u64(1);
    for _ in 0..4 {
        let deployment = Deployment::embedded();
        let mut first = deployment.start(&SERVE);
        first.await_output("created a new database");
        pause(&mut random, 20);
        first.kill();
        let app = deployment.serve(&[]);
        app.visit(&app.user().new_link()).is(302);
    }
}

/// It only moves the moment of a kill: any moment must do.
fn pause(random: &mut StdRng, most_millis: u64) {
    thread::sleep(Duration::from_micros(random.random_range(0..most_millis * 1000)));
}

#[derive(Default)]
struct Clicks {
    requested: AtomicU64,
    answered: AtomicU64,
}

impl Clicks {
    /// Goes on until the server dies.
    fn make(&self, visitor: &Client, code: &str) {
        for _ in 0..MOST_REQUESTS {
            self.requested.fetch_add(1, SeqCst);
            let Ok(reply) = visitor.try_send(Method::GET, &format!("/{code}"), "") else { return };
            reply.is(302);
            self.answered.fetch_add(1, SeqCst);
        }
    }
}
