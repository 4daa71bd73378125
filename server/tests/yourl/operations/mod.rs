//! What an operator relies on: backups, old data, metrics, logs, and the files in `deploy/`.

mod backup;
mod cloud_run;
mod compact;
mod fixtures;
mod logs;
mod metrics;
mod proxies;
mod schedule;

use std::path::{Path, PathBuf};

use crate::harness::{Deployment, PROJECT};

fn deploy_file(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../deploy").join(name)
}

/// An instance with no tables yet, the local queue and local accounts.
fn on_bigtable(host: &str) -> Deployment {
    let base = Deployment::embedded();
    let store = format!("bigtable://{PROJECT}/{}", base.name);
    base.with("BIGTABLE_EMULATOR_HOST", host).with("YOURL_STORE", &store)
}
