//! `yourl compact`.

use std::{
    fs,
    io::{Write, stdout},
};

use anyhow::{Context, Result};
use clicks::Journal;
use store::Sqlite;

use super::options::Backends;

pub async fn run(backends: &Backends) -> Result<()> {
    let name = backends.store.capabilities().name;
    let path = backends
        .embedded_database()
        .with_context(|| format!("this is for SQLite: {name} looks after its own disk"))?;
    backends.require_existing_store().await?;
    // A server's writes would wait for it, and fail.
    let _lock = backends.open_journal(Journal::SMALLEST).context("stop the server first")?;
    let before = fs::metadata(&path)?.len();
    Sqlite::compact(&path)
        .context("the database is as it was: this needs free disk of up to twice its size")?;
    writeln!(
        stdout(),
        "Compacted {} from {before} to {} bytes.",
        path.display(),
        fs::metadata(&path)?.len()
    )?;
    Ok(())
}
