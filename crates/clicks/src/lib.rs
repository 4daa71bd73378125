//! The click pipeline.
//!
//! ```text
//! Recorder > Journal > drain > [Queue] > Worker > blocks and rollups in the store > Reports
//! ```
//!
//! A click that was answered is counted exactly once. The `count` module says how.

mod batch;
#[cfg_attr(not(feature = "clickhouse"), path = "clickhouse/absent.rs")]
mod clickhouse;
mod compute;
mod count;
mod drain;
mod enrich;
mod error;
mod journal;
#[cfg(feature = "kafka")]
mod kafka;
mod keys;
pub mod most_clicked;
#[cfg(feature = "pubsub")]
mod pubsub;
mod queue;
mod record;
mod recorder;
mod report;
mod sink;
mod summary;
mod visitor_keys;

pub use batch::{BadMessage, Batch, BatchId};
pub use compute::spawn_scan;
pub use count::{
    Cleanup, ClickListener, CopySource, LinkCodes, OutboxRow, ShardRaise, SimilarClicks, Worker,
    erase_owner, erasure, is_copying, start_copying, stop_copying,
};
pub use drain::{drain, keep_draining};
pub use enrich::{Agent, GeoIp, Location, is_preview_fetcher, referrer_host};
pub use error::{Error, Result};
pub use journal::Journal;
#[cfg(feature = "kafka")]
pub use kafka::Kafka;
#[cfg(feature = "pubsub")]
pub use pubsub::{PubSub, PubSubConfig};
pub use queue::Queue;
pub use record::{Click, Network};
pub use recorder::{Recorder, Request};
pub use report::{ClickRow, ClickRows, LinkCounts, Report, Reports, Scope, Window};
pub use sink::Sink;
pub use visitor_keys::VisitorKeys;

pub use self::clickhouse::ClickHouse;
