//! `yourl check`.

use std::{
    io::{Write, stdout},
    process::ExitCode,
};

use anyhow::Result;
use clap::Args;

use super::options::Backends;

#[derive(Args)]
pub struct Check {
    /// Mend what is found
    #[arg(long)]
    repair: bool,
}

impl Check {
    pub async fn run(self, backends: &Backends) -> Result<ExitCode> {
        backends.require_existing_store()?;
        let service = backends.open_service().await?;
        let (mut found, mut mendable) = (0, 0);
        let report = |disagreement: &service::Disagreement| {
            found += 1;
            mendable += u64::from(disagreement.can_be_mended());
            // A repair goes on even if nobody is reading.
            let _ = writeln!(stdout(), "{disagreement}");
        };
        let links = service.check_indexes(self.repair, report).await?;
        let verdict = match (found, self.repair) {
            (0, _) => "every index agrees".to_owned(),
            (_, true) => format!("{mendable} of {found} rows mended"),
            _ if mendable == found => format!("{found} rows disagree; --repair mends them"),
            _ => format!("{found} rows disagree; --repair mends {mendable} of them"),
        };
        let _ = writeln!(stdout(), "Checked {links} links: {verdict}.");
        let mended = if self.repair { mendable } else { 0 };
        Ok(if found == mended { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}
