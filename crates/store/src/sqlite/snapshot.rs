//! The whole database as it stood at one moment, while others go on writing.

use std::{
    fs,
    path::{Path, PathBuf},
    time::SystemTime,
};

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::Connection;

use super::{connect, statements, try_the_folder, unavailable};
use crate::{KeyRange, Result, Row, Table};

/// Until it is dropped, the write-ahead log cannot be checkpointed into the database, and grows.
pub struct Snapshot {
    connection: Connection,
    tables: Vec<String>,
    /// For a file that is read without a lock, when it was last changed.
    unlocked: Option<(PathBuf, SystemTime)>,
}

impl Snapshot {
    /// Changes nothing in the database, so it may be of an older format.
    pub fn take(path: &Path) -> Result<Self> {
        Self::begin(path, None).or_else(|error| {
            // Locking takes a file beside the database, which a read-only or full disk cannot
            // give. With nothing in its log the database is whole, and can be read without.
            let path = &fs::canonicalize(path).map_err(unavailable)?;
            let changed_at = changed_at(path)?;
            let Err(cause) = try_the_folder(path) else { return Err(error) };
            if has_a_log(path) {
                return Err(unavailable(format!(
                    "its log cannot be read unless its folder can be written to: {cause}"
                )));
            }
            let escaped = percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
            let uri = format!("file:{escaped}?immutable=1");
            Self::begin(uri.as_ref(), Some((path.to_owned(), changed_at)))
        })
    }

    /// Blocks. A table that an older format lacks is empty.
    pub(crate) fn scan(&self, table: Table, range: &KeyRange, limit: usize) -> Result<Vec<Row>> {
        if !self.tables.iter().any(|name| name == table.name()) {
            return Ok(Vec::new());
        }
        let rows = statements::scan(&self.connection, table, range, limit);
        match &self.unlocked {
            Some((path, then)) if changed_at(path)? != *then => {
                Err(unavailable("another program changed it while it was being read"))
            }
            _ => rows,
        }
    }

    fn begin(path: &Path, unlocked: Option<(PathBuf, SystemTime)>) -> Result<Self> {
        let connection = connect(path)?;
        let tables = statements::begin_snapshot(&connection)?;
        Ok(Self { connection, tables, unlocked })
    }
}

fn changed_at(path: &Path) -> Result<SystemTime> {
    fs::metadata(path).and_then(|file| file.modified()).map_err(unavailable)
}

fn has_a_log(database: &Path) -> bool {
    let mut log = database.as_os_str().to_owned();
    log.push("-wal");
    fs::metadata(log).is_ok_and(|log| log.len() > 0)
}
