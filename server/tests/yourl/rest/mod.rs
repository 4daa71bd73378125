//! The REST suite. It is written once, and runs on every store.
//!
//! Its cases share one server, so each has users and aliases of its own.

mod access;
mod bulk;
mod campaigns;
mod guards;
mod links;
mod listing;
mod memory;
mod naming;
pub mod options;
mod redirects;
mod smart;
mod stats;
mod transfer;
mod upkeep;
mod yourls;

use std::sync::{Arc, LazyLock};

use libtest_mimic::Trial;

use crate::harness::{Case, Deployment, TestApp, case_trials};

/// What the cases expect of their server.
pub const OPTIONS: &[&str] = &[
    "--trusted-proxies",
    "127.0.0.1,198.51.100.2/32",
    "--pro-daily-links",
    "3",
    "--allow-schemes",
    "tel,com.example.app",
];

pub const TOPICS: &[&[Case<TestApp>]] = &[
    stats::CASES,
    campaigns::CASES,
    redirects::CASES,
    links::CASES,
    listing::CASES,
    access::CASES,
    bulk::CASES,
    naming::CASES,
    guards::CASES,
    transfer::CASES,
    upkeep::CASES,
    yourls::CASES,
    smart::limits::CASES,
    smart::rules::CASES,
    smart::passwords::CASES,
    smart::answers::CASES,
    smart::cards::CASES,
    smart::codes::CASES,
    smart::domains::CASES,
    smart::forwarding::CASES,
    smart::qr::CASES,
];

/// The suite on the embedded stack.
pub fn trials() -> Vec<Trial> {
    let app = Arc::new(LazyLock::new(|| TestApp::embedded(OPTIONS)));
    let mut trials = case_trials("", TOPICS, move |case: fn(&TestApp)| {
        let app = LazyLock::force(&app);
        app.process.show_if_it_fails(|| case(app));
        Some(())
    });
    trials.extend(case_trials("", &[options::CASES], |case: fn(&Deployment)| {
        let deployment = Deployment::embedded();
        deployment.run(&["init"]).ok();
        case(&deployment);
        Some(())
    }));
    trials
}
