//! `yourl shards`.

use std::io::{Write, stdout};

use anyhow::{Context, Result, ensure};
use clap::{Args, builder::RangedI64ValueParser, value_parser};
use service::Service;

use super::{operator, options::Backends};
use crate::wiring::{clock, random};

#[derive(Args)]
pub struct Shards {
    /// A multiple of the present number, up to 256. Stop every server and worker first
    #[arg(value_parser = number())]
    raise_to: Option<u16>,
}

impl Shards {
    pub async fn run(self, backends: &Backends) -> Result<()> {
        backends.require_existing_store().await?;
        let store = backends.connect()?;
        if let Some(shards) = self.raise_to {
            ensure!(
                !backends.is_being_served(),
                "a server is using this data folder: stop it first"
            );
            // A store that is half raised cannot be opened, and has been upgraded already.
            if store.format().await.is_ok() {
                backends.open_store().await?;
            }
            let service =
                Service::new(store.clone(), backends.default_settings()?, None, clock(), random());
            service.operator.raise_shards(&operator(), shards).await?;
        }
        Ok(writeln!(stdout(), "{}", store.format().await.context("--store")?.shards)?)
    }
}

pub fn number() -> RangedI64ValueParser<u16> {
    value_parser!(u16).range(1..=256)
}
