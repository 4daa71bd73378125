//! The click pipeline.
//!
//! ```text
//! Recorder > Journal > pump > [PubSub] > Worker > blocks and rollups in the store > Reports
//! ```
//!
//! A click that was answered is counted exactly once. `docs/clicks.md` says how.

mod batch;
mod compute;
mod count;
mod enrich;
mod error;
mod journal;
mod keys;
mod pubsub;
mod pump;
mod record;
mod recorder;
mod report;
mod sink;
mod summary;
mod visitor_keys;

pub use batch::{BadMessage, Batch, BatchId};
pub use compute::spawn_scan;
pub use count::{Janitor, Worker, erase_owner, erasure};
pub use enrich::{Agent, Place, Places, referrer_host};
pub use error::{Error, Result};
pub use journal::Journal;
pub use pubsub::{PubSub, PubSubConfig};
pub use pump::{drain, pump};
pub use record::{Network, Visit};
pub use recorder::{Recorder, Request};
pub use report::{ClickRow, ClickRows, LinkCounts, Report, Reports, Scope, Window};
pub use sink::Sink;
pub use visitor_keys::VisitorKeys;
