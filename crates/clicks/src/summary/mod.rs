//! The forms in which counted clicks are stored. Each is one postcard-encoded cell.

mod block;
mod ranking;
mod rollup;
mod sketch;
mod totals;

use serde::{Deserialize, Serialize};
use store::{Cell, Error, Result, Row, Table, Version, Write};

pub use self::{
    block::{Block, Click, Profile, VALUES},
    ranking::Ranking,
    rollup::{QuarterRollup, Rollup},
    sketch::Sketch,
    totals::{Life, Loose, RECENT_DAYS, Totals},
};

/// The column that holds it.
pub const VALUE: &str = "value";

pub fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    // Most values are small, and a round holds thousands: each gets just the memory that it needs.
    let small = postcard::to_slice(value, &mut [0; 1024]).map(|bytes| bytes.to_vec());
    (small.or_else(|_| postcard::to_extend(value, Vec::with_capacity(4096))))
        .map_err(|error| Error::Refused(format!("cannot encode: {error}")))
}

pub fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(|error| Error::Damaged(format!("bad counts: {error}")))
}

pub fn read<'a, T: Deserialize<'a>>(row: &'a Row) -> Result<T> {
    postcard::from_bytes(row.bytes(VALUE)).map_err(|_| row.damaged(VALUE))
}

/// A counter's value. A damaged one starts again from nothing: its plan could otherwise never
/// finish, and would hold up every click of its shard.
pub fn or_restart<T: Default>(stored: Option<Result<T>>) -> T {
    let stored = stored.transpose().inspect_err(|error| {
        tracing::error!(%error, "a damaged counter starts again from nothing");
    });
    stored.ok().flatten().unwrap_or_default()
}

pub fn put(table: Table, key: String, version: Version, value: impl Into<bytes::Bytes>) -> Write {
    Write::put(table, key, vec![Cell::new(VALUE, version, value)])
}
