//! Failures of the folder in which an import keeps its temporary files.

use std::{
    io::{self, ErrorKind},
    path::Path,
};

use model::{Problem, ProblemCode};

use crate::Error;

/// A lack of room passes, so the caller is asked to come again, as for any other change.
pub fn disk_failure(folder: &Path, error: &io::Error) -> Error {
    let cause = format!("cannot keep an import's files in {}: {error}", folder.display());
    match error.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => {
            tracing::warn!("{cause}");
            let detail = "The server's disk has no room for this import. Try again later.";
            Problem::new(ProblemCode::Unavailable, detail).retry_after(30).into()
        }
        _ => Error::internal(cause),
    }
}
