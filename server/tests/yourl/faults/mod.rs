//! The real binary under faults. Each ends in service or a clear error, and nothing that was
//! acknowledged is lost.

mod crowds;
#[cfg(target_os = "linux")]
mod disk;
mod journal;
mod kills;
pub mod ledger;
#[cfg(target_os = "linux")]
mod limits;
mod moved_files;
mod replace;
mod rivals;
mod shutdown;

use crate::harness::{Client, TestApp};

/// Returns once every click so far is counted or lost: the journal is counted in order.
pub fn await_counting(app: &TestApp, user: &Client) {
    let marker = user.new_link();
    app.visit(&marker).is(302);
    user.await_clicks(&marker, 1);
}
