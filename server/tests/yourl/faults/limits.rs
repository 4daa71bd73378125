//! Changes what the system allows a running server.

use rustix::process::{Resource, Rlimit, getrlimit, prlimit};

use crate::harness::TestApp;

/// `None` lifts the limit.
pub fn limit(app: &TestApp, resource: Resource, most: Option<u64>) {
    let maximum = getrlimit(resource).maximum;
    let limit = Rlimit { current: most.or(maximum), maximum };
    prlimit(Some(app.process.pid()), resource, limit).unwrap();
}
