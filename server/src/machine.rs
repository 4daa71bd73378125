//! What the admin area and the metrics tell of this instance.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use clicks::Journal;
use model::Timestamp;
use service::{BackupState, MachineState};

use crate::backups::Schedule;

pub struct Machine {
    pub journal: Arc<Journal>,
    pub data_dir: PathBuf,
    /// `None` for a store that is elsewhere.
    pub database: Option<PathBuf>,
    pub schedule: Option<Arc<Schedule>>,
}

impl Machine {
    pub fn state(&self) -> MachineState {
        let oldest_click = self.journal.next_click().ok().flatten();
        MachineState {
            version: env!("CARGO_PKG_VERSION"),
            backups: self.backups(),
            database_bytes: self.database.as_deref().map(size_with_log),
            disk: self.disk(),
            journal_bytes: self.journal.bytes(),
            oldest_click: oldest_click.and_then(|at| Timestamp::from_millisecond(at).ok()),
            clicks_dropped: self.journal.dropped(),
        }
    }

    pub fn backups(&self) -> Option<BackupState> {
        self.schedule.as_ref().map(|schedule| schedule.state())
    }

    /// The bytes that are free, and the size.
    pub fn disk(&self) -> Option<(u64, u64)> {
        let disk = rustix::fs::statvfs(&self.data_dir).ok()?;
        Some(
            [disk.f_bavail, disk.f_blocks]
                .map(|blocks| blocks.saturating_mul(disk.f_frsize))
                .into(),
        )
    }
}

/// SQLite keeps recent writes in a second file.
fn size_with_log(database: &Path) -> u64 {
    let mut log = database.as_os_str().to_owned();
    log.push("-wal");
    [database.as_os_str(), &log].iter().flat_map(fs::metadata).map(|file| file.len()).sum()
}
