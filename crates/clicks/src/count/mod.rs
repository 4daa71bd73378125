//! Counting exactly once on single-row atomicity.
//!
//! Each shard has a state row. A worker puts a *pending commit* in it by a conditional write,
//! applies the commit, and clears the row. The row's version is the commit's *epoch*. A counter is
//! written as `old + delta` at that epoch, and only if it is older, so applying a commit twice
//! writes the same cells, and a stalled worker's late write lies under newer ones. Whoever finds a
//! commit pending finishes it first.

mod apply;
mod cleanup;
mod deltas;
mod erase;
mod listener;
mod merge;
mod outbox;
mod raise;
mod retention;
mod rollups;
mod round;
mod shard_state;
mod worker;
mod writer;

#[cfg(feature = "clickhouse")]
pub(crate) use self::outbox::Note;
pub(crate) use self::retention::kept_since;
pub use self::{
    cleanup::Cleanup,
    erase::{erase_owner, erasure},
    listener::{ClickListener, OutboxRow, SimilarClicks},
    outbox::{CopySource, LinkCodes, is_copying, start_copying, stop_copying},
    raise::ShardRaise,
    worker::Worker,
};
