//! The forms in which counted clicks are stored. Each is one cell, with a version.

mod block;
mod ranking;
mod rollup;
mod sketch;
mod totals;

use store::{Cell, Result, Row, Table, Version, Write, versioned::Versioned};

pub use self::{
    block::{Block, Profile, StoredClick, VALUES},
    ranking::Ranking,
    rollup::{QuarterRollup, Rollup},
    sketch::Sketch,
    totals::{ErasureState, RECENT_DAYS, Totals, UnmergedBlock},
};

/// The column that holds it.
pub const VALUE: &str = "value";

pub fn read<'a, T: Versioned<'a>>(row: &'a Row) -> Result<T> {
    row.decode(VALUE)
}

/// Only a counter with no row starts from zero: one that cannot be read is an error.
pub fn read_or_zero<'a, T: Versioned<'a> + Default>(row: Option<&'a Row>) -> Result<T> {
    row.map_or_else(|| Ok(T::default()), read)
}

pub fn put(table: Table, key: String, version: Version, value: impl Into<bytes::Bytes>) -> Write {
    Write::put(table, key, vec![Cell::new(VALUE, version, value)])
}
