//! Real processes on Bigtable, Pub/Sub and Firebase.
//!
//! The emulators are slow to start and hungry for memory, so all the cases share them. Each has a
//! Bigtable instance and a topic of its own, but for the REST suite's, which share a server.

pub mod counting;
mod firebase;
mod google;
mod instances;
mod outages;
mod smart;
mod tables;

use std::sync::{Arc, LazyLock};

use libtest_mimic::Trial;
use testkit::Emulator;

use crate::{
    admin,
    harness::{Case, Deployment, TestApp, case_trials},
    rest,
};

const TOPICS: &[&[Case<Emulators>]] =
    &[counting::CASES, google::CASES, firebase::CASES, tables::CASES];

/// What holds of every store that instances share.
pub const ON_ANY_STORE: &[&[Case<Deployment>]] = &[outages::CASES, instances::CASES, smart::CASES];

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

/// The fleet's own cases, and those of other modules again under `fleet::`.
pub fn trials() -> Vec<Trial> {
    let emulators = Arc::new(LazyLock::new(Emulators::start));

    let shared = emulators.clone();
    let on_the_emulators = move |case: fn(&Emulators)| LazyLock::force(&shared).as_ref().map(case);

    let shared = emulators.clone();
    let on_a_deployment = move |case: fn(&Deployment)| {
        LazyLock::force(&shared).as_ref().map(|emulators| case(&emulators.deploy()))
    };

    let server = Arc::new(LazyLock::new(move || {
        let fleet = LazyLock::force(&emulators).as_ref()?.deploy();
        // With the emulators, so that they outlive the processes.
        Some((fleet.serve(rest::OPTIONS), fleet.worker(), emulators))
    }));
    let on_the_server = move |case: fn(&TestApp)| {
        let (app, worker, _) = LazyLock::force(&server).as_ref()?;
        worker.show_if_it_fails(|| app.process.show_if_it_fails(|| case(app)));
        Some(())
    };

    let suites = [
        case_trials("", TOPICS, on_the_emulators),
        case_trials("", ON_ANY_STORE, on_a_deployment.clone()),
        case_trials("fleet::", &[admin::CASES, rest::options::CASES], on_a_deployment),
        case_trials("fleet::", rest::TOPICS, on_the_server),
    ];
    suites.into_iter().flatten().collect()
}
