//! `yourl backup`.

use std::{
    fs::{self, File},
    io::{ErrorKind, Read, Write, stdout},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};

use clap::Args;
use store::backup;

use super::{options::Backends, shutdown_signal};

#[derive(Args)]
pub struct Backup {
    /// Where to write it; an earlier backup there is replaced once the new one is whole
    file: PathBuf,
}

impl Backup {
    pub async fn run(self, backends: &Backends) -> Result<()> {
        let name = self.file.display();
        let written = self.write(backends).await;
        let (rows, bytes) = written.with_context(|| format!("cannot back up to {name}"))?;
        writeln!(stdout(), "Backed up {rows} rows to {name} ({bytes} bytes).")?;
        Ok(())
    }

    async fn write(&self, backends: &Backends) -> Result<(u64, u64)> {
        let signal = shutdown_signal()?;
        backends.require_existing_store().await?;
        refuse_other_file(&self.file)?;
        tokio::select! {
            written = crate::backups::write(backends, &self.file) => written,
            () = signal => bail!("it was interrupted"),
        }
    }
}

/// A slip of the hand must not replace the database itself, or anything else of value.
fn refuse_other_file(path: &Path) -> Result<()> {
    let found = match fs::symlink_metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
        found => found?,
    };
    ensure!(found.is_file(), "it exists, and is not a plain file");
    let mut start = Vec::new();
    File::open(path)?.take(64).read_to_end(&mut start)?;
    ensure!(start.is_empty() || backup::is_backup(&start), "it exists, and is not a backup");
    Ok(())
}
