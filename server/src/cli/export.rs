//! `yourl export`.

use std::io::{Write, stdout};

use anyhow::Result;
use clap::{Args, ValueEnum};
use futures::TryStreamExt;
use model::transfer::LinkFileFormat;

use super::{operator, options::Backends};

#[derive(Args)]
pub struct Export {
    /// Whose links
    #[arg(long, value_name = "EMAIL")]
    owner: String,

    #[arg(long, default_value = "csv")]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// The plain fields, for a spreadsheet
    Csv,
    /// Every setting but passwords
    Json,
}

impl Export {
    pub async fn run(self, backends: &Backends) -> Result<()> {
        backends.require_existing_store()?;
        let service = backends.open_service().await?;
        let format = match self.format {
            Format::Csv => LinkFileFormat::Csv,
            Format::Json => LinkFileFormat::Json,
        };
        let owner = service.operator.act_as(&operator(), &self.owner).await?.enter_workspace();
        let mut file = service.exporter.export(&owner, format).await?;
        while let Some(piece) = file.try_next().await? {
            stdout().write_all(&piece)?;
        }
        Ok(stdout().flush()?)
    }
}
