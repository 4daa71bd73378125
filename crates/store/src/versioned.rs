//! Binary values that carry the version of their layout: `FF 00`, the version, then postcard.
//!
//! Store formats 1 to 3 wrote the postcard alone, which reads as version 1. Each such value begins
//! with a varint. `FF 00` is 127 with a needless second byte, and postcard writes only the shortest
//! form, so none of them begins that way.

use serde::{Deserialize, Serialize};

use crate::{Error, Result, Row};

const MARKER: [u8; 2] = [0xFF, 0x00];

/// A type that is the whole of a cell.
pub trait Versioned<'a>: Serialize + Deserialize<'a> {
    /// From 1. Postcard names no fields, so raise it with any change to the type or to its parts.
    const VERSION: u8;

    /// Reads the postcard of an earlier version. `None` if it is damaged.
    fn upgrade(_version: u8, _payload: &'a [u8]) -> Option<Self> {
        None
    }
}

pub fn encode<'a, T: Versioned<'a>>(value: &T) -> Result<Vec<u8>> {
    let value = (MARKER, T::VERSION, value);
    // Most values are small, and thousands are held at once: each gets just the memory it needs.
    let small = postcard::to_slice(&value, &mut [0; 1024]).map(|bytes| bytes.to_vec());
    (small.or_else(|_| postcard::to_extend(&value, Vec::with_capacity(4096))))
        .map_err(|error| Error::Refused(format!("cannot encode: {error}")))
}

/// Fails with [`Error::Refused`] for a newer version, and otherwise with [`Error::Damaged`].
pub fn decode<'a, T: Versioned<'a>>(bytes: &'a [u8]) -> Result<T> {
    try_decode(bytes)?.ok_or_else(|| Error::Damaged("a binary value cannot be decoded".into()))
}

/// A value's version, if it was stored with one, and its postcard.
pub fn split(bytes: &[u8]) -> (Option<u8>, &[u8]) {
    match bytes.strip_prefix(&MARKER) {
        Some([version, payload @ ..]) => (Some(*version), payload),
        _ => (None, bytes),
    }
}

impl Row {
    /// [`decode`] for a column, with an error that names the row.
    pub fn decode<'a, T: Versioned<'a>>(&'a self, column: &str) -> Result<T> {
        try_decode(self.bytes(column))?.ok_or_else(|| self.damaged(column))
    }

    /// A column's postcard, to read piecemeal. Fails unless it has the layout of today's `T`.
    pub fn payload<'a, T: Versioned<'a>>(&'a self, column: &str) -> Result<&'a [u8]> {
        let (version, payload) = readable(self.bytes(column), T::VERSION)?;
        if version == T::VERSION { Ok(payload) } else { Err(self.damaged(column)) }
    }
}

fn try_decode<'a, T: Versioned<'a>>(bytes: &'a [u8]) -> Result<Option<T>> {
    let (version, payload) = readable(bytes, T::VERSION)?;
    if version < T::VERSION {
        return Ok(T::upgrade(version, payload));
    }
    let decoded = postcard::take_from_bytes::<T>(payload).ok();
    Ok(decoded.filter(|(_, rest)| rest.is_empty()).map(|(value, _)| value))
}

fn readable(bytes: &[u8], newest: u8) -> Result<(u8, &[u8])> {
    let (version, payload) = split(bytes);
    let version = version.unwrap_or(1);
    if version > newest {
        return Err(Error::Refused(format!(
            "it holds a value of version {version}, and this yourl reads up to version {newest}: \
             upgrade yourl"
        )));
    }
    Ok((version, payload))
}
