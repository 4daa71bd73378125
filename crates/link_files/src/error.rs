//! Why a whole file cannot be read. A fault in one row is that row's own.

use std::io;

use model::Problem;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The file or an option is at fault.
    #[error(transparent)]
    Refused(#[from] Problem),
    #[error("cannot read the file to import: {0}")]
    Disk(io::Error),
}

pub fn unreadable(detail: impl Into<String>) -> Error {
    Problem::invalid("file", detail).into()
}
