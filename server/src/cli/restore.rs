//! `yourl restore`.

use std::{
    fs::{self, File},
    io::{BufReader, Write, stdout},
    path::PathBuf,
};

use anyhow::{Context, Result, ensure};
use clap::Args;
use clicks::Journal;
use model::Timestamp;
use store::{FORMAT_VERSION, backup::Verified};

use super::{operator, options::Backends};
use crate::wiring::random;

#[derive(Args)]
pub struct Restore {
    /// A file that `yourl backup` wrote, from either kind of store
    file: PathBuf,

    /// Check the file, and open no store
    #[arg(long)]
    dry_run: bool,
}

impl Restore {
    pub async fn run(self, backends: &Backends) -> Result<()> {
        let name = self.file.display();
        let backup = self.verify().with_context(|| format!("cannot restore {name}"))?;
        let (rows, header) = (backup.rows, backup.header);
        let taken = Timestamp::from_second(header.taken_at).unwrap_or_default();
        if self.dry_run {
            writeln!(stdout(), "{name} is whole: {rows} rows, as of {taken}.")?;
            return Ok(());
        }

        // A server on this folder holds the journal's lock, and would count in the wrong shards.
        let is_embedded = !backends.store.capabilities().is_shared;
        let _lock = is_embedded.then(|| backends.open_journal(Journal::SMALLEST)).transpose()?;
        let store = backends.connect()?;
        let restored = backup.restore(&store, random().u64()).await;
        restored.with_context(|| format!("cannot restore {name}"))?;
        if !header.is_snapshot && header.format_version < FORMAT_VERSION {
            // A repair would raise the format, and this may be the way back to an older release.
            tracing::warn!(
                "run `yourl check --repair`, with the release that will serve this store"
            );
        } else if !header.is_snapshot {
            let advice = "the rows are restored, but not their indexes: run `yourl check --repair`";
            repair_indexes(backends).await.context(advice)?;
        }
        writeln!(stdout(), "Restored {rows} rows, as of {taken}.")?;
        Ok(())
    }

    fn verify(&self) -> Result<Verified<BufReader<File>>> {
        ensure!(
            fs::metadata(&self.file)?.is_file(),
            "it is read twice, so it must be a plain file"
        );
        Ok(Verified::read(BufReader::new(File::open(&self.file)?))?)
    }
}

/// Links that changed during a backup that is no snapshot are newer in it than their indexes.
async fn repair_indexes(backends: &Backends) -> Result<()> {
    let mut fixed = 0_u64;
    let mut count = |found: &service::Disagreement| fixed += u64::from(found.can_be_fixed());
    let links = backends.open_service().await?.indexes.check(&operator(), true, &mut count).await?;
    tracing::info!(links, fixed, "brought the indexes into line");
    Ok(())
}
