//! Counting exactly once on single-row atomicity.
//!
//! Each shard has a head. A worker opens a *plan* in it by a conditional write, applies the plan,
//! and closes the head. The head's version is the plan's *epoch*. A counter is written as
//! `old + delta` at that epoch, and only if it is older, so applying a plan twice writes the same
//! cells, and a stalled worker's late write lies under newer ones. Whoever finds a plan open
//! finishes it first.

mod apply;
mod erase;
mod fold;
mod head;
mod janitor;
mod retention;
mod rollups;
mod round;
mod subtract;
mod worker;

pub use self::{
    erase::{erase_owner, erasure},
    janitor::Janitor,
    worker::Worker,
};
pub(crate) use self::{
    fold::{Fold, folded},
    retention::kept_since,
};
