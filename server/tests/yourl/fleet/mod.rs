//! Real processes on Bigtable, Pub/Sub and Firebase.
//!
//! The emulators are slow to start and hungry for memory, so one test holds them and runs every
//! case. Each case has a Bigtable instance and a topic of its own.

mod counting;
mod firebase;
mod instances;
mod outages;
mod smart;
mod tables;

use testkit::Emulator;

use crate::{
    admin,
    harness::{Case, Deployment, run_cases},
    rest,
};

pub const TOPICS: &[&[Case<Emulators>]] = &[
    counting::CASES,
    outages::CASES,
    instances::CASES,
    firebase::CASES,
    tables::CASES,
    smart::CASES,
    admin::CASES,
];

pub struct Emulators {
    bigtable: Emulator,
    pubsub: Emulator,
    firebase: Emulator,
}

impl Emulators {
    fn start() -> Option<Self> {
        Some(Self {
            bigtable: Emulator::bigtable()?,
            pubsub: Emulator::pubsub()?,
            firebase: Emulator::firebase()?,
        })
    }

    pub fn deploy(&self) -> Deployment {
        Deployment::fleet(&self.bigtable.host(), &self.pubsub.host(), &self.firebase.host())
    }
}

#[test]
fn the_rest_suite_and_the_fleet_cases_pass_on_the_emulators() {
    let Some(emulators) = Emulators::start() else { return };
    let fleet = emulators.deploy();
    let (app, _worker) = (fleet.serve(rest::OPTIONS), fleet.worker());
    let mut failed = rest::run(&app);

    failed.extend(run_cases(&emulators.deploy(), &[rest::options::CASES]));

    failed.extend(run_cases(&emulators, TOPICS));
    assert!(failed.is_empty(), "these cases failed: {failed:#?}");
}
