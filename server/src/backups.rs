//! Writing a backup file, and doing so on a schedule.

use std::{
    fs::{self, DirBuilder, File},
    io::{BufReader, BufWriter, Seek},
    os::unix::fs::{DirBuilderExt, OpenOptionsExt},
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    thread,
    time::Duration,
};

use anyhow::{Context, Result};
use atomic_write_file::{AtomicWriteFile, unix::OpenOptionsExt as _};
use jiff::{civil::DateTime, tz::TimeZone};
use model::Timestamp;
use service::BackupState;
use store::{
    FORMAT_VERSION,
    backup::{self, Verified},
};

use crate::cli::options::Backends;

/// A scheduled backup's name. No other file in its folder is ever deleted.
const NAME: &str = "yourl-%Y%m%dT%H%M%SZ.backup";
const LOCK: &str = ".lock";
/// The longest wait after a failure, and between looks at a folder that someone may have emptied.
const LOOK_EVERY: Duration = Duration::from_secs(600);

/// Returns the rows and the bytes. The file takes its name once it has been read back whole.
pub async fn write(backends: &Backends, path: &Path) -> Result<(u64, u64)> {
    // Where Linux allows, it has no name until then, so that even SIGKILL leaves nothing.
    let mut options = AtomicWriteFile::options();
    let mut draft =
        options.read(true).mode(0o600).preserve_mode(false).preserve_owner(false).open(path)?;
    let origin = backends.backup_origin().await?;
    let rows =
        backup::take(origin, BufWriter::new(draft.as_file()), Timestamp::now().as_second()).await?;
    draft.rewind()?;
    Verified::read(BufReader::new(draft.as_file()))
        .context("what was written cannot be read back")?;
    let bytes = draft.metadata()?.len();
    draft.commit()?;
    Ok((rows, bytes))
}

/// An older yourl cannot open what an upgrade leaves, and this is the way back to it.
pub async fn before_upgrade(backends: &Backends) -> Result<()> {
    let folder = backends.backup_dir().unwrap_or(&backends.data_dir);
    let time = Timestamp::now().strftime("%Y%m%dT%H%M%SZ");
    let path = folder.join(format!("before-format-{FORMAT_VERSION}-{time}.backup"));
    tracing::info!(path = %path.display(), "backing up before the store's format is raised");
    let written = async {
        create(folder)?;
        write(backends, &path).await
    }
    .await;
    let advice = || {
        format!(
            "the store is left as it is, since it cannot be backed up to {}: make room there, or name another folder with --backup-dir",
            path.display()
        )
    };
    written.map(drop).with_context(advice)
}

pub struct Schedule {
    folder: PathBuf,
    every: Duration,
    keep: usize,
    failure: Mutex<Option<String>>,
}

impl Schedule {
    /// Refuses a folder that cannot be written to.
    pub fn new(folder: &Path, every: Duration, keep: usize) -> Result<Arc<Self>> {
        let usable = create(folder).and_then(|()| Ok(tempfile::tempfile_in(folder)?));
        usable.with_context(|| format!("--backup-dir: cannot write to {}", folder.display()))?;
        Ok(Arc::new(Self { folder: folder.to_owned(), every, keep, failure: Mutex::default() }))
    }

    /// On a thread of its own, which ends with the process: a backup blocks, and leaves nothing halfway.
    pub fn start(self: Arc<Self>, backends: Backends) -> Result<()> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let run = move || loop {
            let outcome = runtime.block_on(self.back_up_if_due(&backends));
            let failure =
                outcome.as_ref().err().map(|error| format!("The latest try failed: {error:#}"));
            if let Some(cause) = &failure {
                tracing::error!(cause, "no backup was made");
            }
            if let Ok(mut held) = self.failure.lock() {
                *held = failure;
            }
            thread::sleep(outcome.unwrap_or(self.every).min(LOOK_EVERY));
        };
        Ok(thread::Builder::new().name("backups".into()).spawn(run).map(drop)?)
    }

    pub fn state(&self) -> BackupState {
        let newest = self.files().ok().and_then(|mut files| files.pop());
        let last = newest.and_then(|(at, path)| Some((at, fs::metadata(path).ok()?.len())));
        BackupState {
            every: self.every,
            last,
            failure: self.failure.lock().ok().and_then(|held| held.clone()),
        }
    }

    /// Returns how long to wait. The folder says when the last was made, so restarts keep the schedule.
    async fn back_up_if_due(&self, backends: &Backends) -> Result<Duration> {
        create(&self.folder)?;
        // Instances may share the folder.
        let lock = File::options().create(true).append(true).open(self.folder.join(LOCK))?;
        lock.lock()?;
        let now = Timestamp::now();
        let age = self.files()?.pop().map(|(at, _)| now.duration_since(at).unsigned_abs());
        if let Some(age) = age.filter(|age| *age < self.every) {
            return Ok(self.every - age);
        }
        let path = self.folder.join(now.strftime(NAME).to_string());
        let (rows, bytes) = write(backends, &path).await?;
        tracing::info!(path = %path.display(), rows, bytes, "made a backup");
        for (_, old) in self.files()?.iter().rev().skip(self.keep) {
            fs::remove_file(old).with_context(|| format!("cannot delete {}", old.display()))?;
        }
        // As long again at least, or a slow one would keep a snapshot open all the time.
        Ok(Timestamp::now().duration_since(now).unsigned_abs())
    }

    /// Oldest first. One from the future, as a wrong clock leaves, must not pass for the newest.
    fn files(&self) -> Result<Vec<(Timestamp, PathBuf)>> {
        let dated = |entry: fs::DirEntry| {
            let time = DateTime::strptime(NAME, entry.file_name().to_str()?).ok()?;
            Some((
                TimeZone::UTC.to_timestamp(time).ok().filter(|at| *at <= Timestamp::now())?,
                entry.path(),
            ))
        };
        let mut files: Vec<_> = fs::read_dir(&self.folder)?.flatten().filter_map(dated).collect();
        files.sort();
        Ok(files)
    }
}

/// Only its owner may enter it.
fn create(folder: &Path) -> Result<()> {
    Ok(DirBuilder::new().recursive(true).mode(0o700).create(folder)?)
}
