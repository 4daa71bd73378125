//! The embedded engine: one SQLite table for each [`Table`], one SQLite row for each [`Row`].

mod files;
mod readers;
mod snapshot;
mod statements;
mod writer;

use std::{fs, io, path::Path, sync::Arc, time::Duration};

use async_trait::async_trait;
use rusqlite::{Connection, ErrorCode, MAIN_DB};

pub use self::snapshot::Snapshot;
use self::{
    readers::Readers,
    writer::{Task, Writer},
};
use crate::{
    Engine, Error, Expect, KeyRange, Result, Row, Source, Table, Write, batcher::Batcher,
    engine::unavailable,
};

/// How long to wait for another process, such as `yourl user add`, to finish its commit.
const BUSY_TIMEOUT: Duration = Duration::from_secs(10);
/// A read of more keys goes alone, so that nobody waits behind it.
const FEW_KEYS: usize = 32;

pub struct Sqlite {
    // Declared first, so that the writer closes last and checkpoints the log into the database.
    readers: Arc<Batcher<Readers>>,
    writer: Arc<Batcher<Writer>>,
}

impl Sqlite {
    /// Opens the database at `path`, creating the file if there is none.
    pub fn open(path: &Path) -> Result<Self> {
        let start = || {
            // Asked before any statement, which would leave a log that is read-only too.
            if Connection::open(path)?.is_readonly(MAIN_DB)? {
                return Err(Error::Refused("its file is read-only".into()));
            }
            Writer::start(path)
        };
        let writer = start().map_err(|error| match try_the_folder(path) {
            Err(cause) => unavailable(format!("cannot write to its folder: {cause}")),
            Ok(()) => error,
        })?;
        Ok(Self {
            readers: Batcher::new(Readers::new(writer.files.clone())),
            writer: Batcher::new(writer),
        })
    }

    /// Rewrites the database without its free pages. It blocks, and nothing else may be writing.
    pub fn compact(path: &Path) -> Result<()> {
        let connection = connect(path)?;
        // The copy is as large and as private as the database, so it is made beside it.
        if let Some(folder) = path.parent().and_then(Path::to_str) {
            connection.pragma_update(None, "temp_store_directory", folder)?;
        }
        Ok(connection.execute_batch("VACUUM; PRAGMA wal_checkpoint(TRUNCATE);")?)
    }

    async fn commit_one(&self, task: Task) -> Result<bool> {
        self.writer.ask(vec![task]).await?.pop().unwrap_or(Ok(false))
    }
}

#[async_trait]
impl Engine for Sqlite {
    async fn create_tables(&self) -> Result<()> {
        self.commit_one(Task::CreateTables).await.map(drop)
    }

    fn has_replicas(&self) -> bool {
        false
    }

    async fn get(&self, table: Table, keys: Vec<String>, _: Source) -> Result<Vec<Row>> {
        if keys.len() <= FEW_KEYS && !table.has_large_rows() {
            return self.readers.ask((table, keys)).await;
        }
        self.readers.handler.read(move |connection| statements::get(connection, table, keys)).await
    }

    async fn scan(
        &self,
        table: Table,
        range: KeyRange,
        limit: usize,
        _: Source,
    ) -> Result<Vec<Row>> {
        self.readers
            .handler
            .read(move |connection| statements::scan(connection, table, &range, limit))
            .await
    }

    async fn write(&self, write: Write) -> Result<()> {
        self.commit_one(Task::Write(write, None)).await.map(drop)
    }

    async fn write_if(&self, write: Write, expect: Expect) -> Result<bool> {
        self.commit_one(Task::Write(write, Some(expect))).await
    }

    async fn write_many(&self, writes: Vec<Write>) -> Vec<Result<()>> {
        let count = writes.len();
        let tasks = writes.into_iter().map(|write| Task::Write(write, None));
        match self.writer.ask(tasks.collect()).await {
            Ok(results) => results.into_iter().map(|result| result.map(drop)).collect(),
            Err(error) => vec![Err(error); count],
        }
    }
}

fn connect(path: &Path) -> Result<Connection> {
    let connection = Connection::open(path)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.set_prepared_statement_cache_capacity(Table::ALL.len() * 5);
    // FULL syncs the log at each commit: that is what makes an acknowledged write durable.
    // Secure deletion zeroes what is freed, such as an erased destination or yesterday's key.
    // A reader's cache is small, since each commit empties it.
    connection.execute_batch(
        "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON;
         PRAGMA cache_size = -1000;",
    )?;
    Ok(connection)
}

/// SQLite says only "disk I/O error" or "unable to open", where the system names the cause.
fn try_the_folder(database: &Path) -> io::Result<()> {
    let probe = database.with_extension(format!("probe-{}", std::process::id()));
    let written = fs::write(&probe, vec![0; 64 << 10]);
    let _ = fs::remove_file(probe);
    written
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
                Self::Damaged(error.to_string())
            }
            Some(ErrorCode::Unknown | ErrorCode::ReadOnly | ErrorCode::TooBig) | None => {
                Self::Refused(error.to_string())
            }
            Some(_) => unavailable(error),
        }
    }
}
