//! A whole store in one file, which any engine can be filled from.
//!
//! These functions block their thread on the file: a server gives them a thread of their own.

mod file;
mod order;
mod restore;
mod stamp;
mod take;

use std::io;

pub(crate) use self::stamp::refuse_unfinished;
pub use self::{
    file::BACKUP_VERSION,
    restore::Verified,
    take::{Origin, take},
};
use crate::FORMAT_VERSION;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("it is not a YouRL backup")]
    NotABackup,
    #[error("it is cut short, after {0} bytes")]
    Truncated(u64),
    #[error("it is damaged, in the block at byte {at}: {fault}")]
    Damaged { at: u64, fault: &'static str },
    #[error(
        "it has backup version {0}, and this yourl reads up to version {BACKUP_VERSION}: \
         upgrade yourl"
    )]
    NewerBackup(u32),
    #[error(
        "it has store format version {0}, and this yourl reads up to version {FORMAT_VERSION}: \
         upgrade yourl"
    )]
    NewerFormat(u32),
    #[error("it changed while it was being restored")]
    Changed,
    #[error("the store is not empty: its table {0} has rows")]
    NotEmpty(&'static str),
    #[error(transparent)]
    Store(#[from] crate::Error),
    #[error(transparent)]
    File(#[from] io::Error),
}

/// What a backup says about itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Header {
    /// The format of the store that it was taken from.
    pub format_version: u32,
    pub shards: u16,
    /// Whether all its rows are from one moment.
    pub is_snapshot: bool,
    /// When it was begun, in seconds since 1970.
    pub taken_at: i64,
}

/// Whether a file that begins with these bytes is a backup, whole or not.
pub fn is_backup(start: &[u8]) -> bool {
    start.starts_with(file::MAGIC)
}
