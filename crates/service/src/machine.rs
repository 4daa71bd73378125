//! How the machine that answers is doing. Only the server can tell, and it gives a way to ask.

use std::{sync::OnceLock, time::Duration};

use model::Timestamp;

use crate::roles::Admin;

#[derive(Clone, Debug, Default)]
pub struct MachineState {
    pub version: &'static str,
    /// `None` unless backups are scheduled.
    pub backups: Option<BackupState>,
    /// `None` for a store that is not in the data folder.
    pub database_bytes: Option<u64>,
    /// Of the data folder's disk: the bytes that are free, and its size.
    pub disk: Option<(u64, u64)>,
    pub journal_bytes: u64,
    /// The time of the oldest click that this instance has yet to count or publish.
    pub oldest_click: Option<Timestamp>,
    pub clicks_dropped: u64,
}

#[derive(Clone, Debug, Default)]
pub struct BackupState {
    pub every: Duration,
    /// When the newest was begun, and its bytes.
    pub last: Option<(Timestamp, u64)>,
    /// Why the latest try failed, if it did.
    pub failure: Option<String>,
}

type Probe = Box<dyn Fn() -> MachineState + Send + Sync>;

#[derive(Default)]
pub struct Machine(OnceLock<Probe>);

impl Machine {
    pub fn set_probe(&self, probe: Probe) {
        self.0.get_or_init(|| probe);
    }

    /// It reads the disk, briefly.
    pub fn state(&self, _: &Admin) -> MachineState {
        self.0.get().map(|probe| probe()).unwrap_or_default()
    }
}
