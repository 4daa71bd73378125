//! Copies the write-ahead log into the database while the writer goes on.
//!
//! The writer's own checkpoint is still what lets the log start again, but it then has little left
//! to copy, so no commit waits long for the disk.

use std::{
    io,
    path::Path,
    sync::mpsc::{self, SyncSender},
    thread::{Builder, Scope},
};

use rusqlite::Connection;

use super::connect;

/// The length of the log at which the writer makes a checkpoint: 32 MB, so that a much-changed
/// page is written back once, not often.
pub const LOG_PAGES: i64 = 8000;
const HEAD_START: i64 = 500;

pub struct Checkpoints(SyncSender<()>);

impl Checkpoints {
    /// Its thread ends when it is dropped.
    pub fn start<'a>(scope: &'a Scope<'a, '_>, path: &'a Path) -> io::Result<Self> {
        let (sender, requests) = mpsc::sync_channel(0);
        let copy = || Ok(connect(path)?.execute_batch("PRAGMA wal_checkpoint(PASSIVE)")?);
        Builder::new().name("sqlite-copier".into()).spawn_scoped(scope, move || {
            for () in requests {
                // What fails here is left to the writer.
                let _: crate::Result<()> = copy();
            }
        })?;
        Ok(Self(sender))
    }

    /// Call after each commit.
    pub fn start_if_due(&self, writer: &Connection) {
        let uncopied = writer.prepare_cached("PRAGMA wal_checkpoint(NOOP)").and_then(|mut it| {
            it.query_row([], |row| Ok(row.get::<_, i64>(1)? - row.get::<_, i64>(2)?))
        });
        if uncopied.is_ok_and(|pages| pages >= LOG_PAGES - HEAD_START) {
            // Refused while one is under way.
            let _ = self.0.try_send(());
        }
    }
}
