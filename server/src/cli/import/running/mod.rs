//! `yourl import --from`: a running shortener's links as a file for the importer, and its visits.

mod listing;
mod peer;
mod rules;
mod shlink;
mod visits;

use std::{
    fs::File,
    io::{BufWriter, Seek, Write},
    path::Path,
};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use jiff::Timestamp;
use model::count;
use serde::Serialize;

pub use self::peer::Peer;
use self::{listing::Listing, visits::Visits};
use super::telling::{Telling, printable};

/// What is dated this far back has been stored, so nothing more will join it.
const SETTLING_SECONDS: i64 = 5;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Kind {
    Shlink,
    Kutt,
}

pub struct Fetched {
    /// JSON Lines, as the server's API gave them.
    pub links: File,
    /// The short URL on each line.
    pub names: Vec<String>,
    pub visits: Option<Visits>,
}

impl Kind {
    pub fn label(self) -> &'static str {
        match self {
            Self::Shlink => "Shlink",
            Self::Kutt => "Kutt",
        }
    }

    fn api_path(self) -> &'static str {
        match self {
            Self::Shlink => "/rest/v3",
            Self::Kutt => "/api/v2",
        }
    }
}

/// Reads all the links before any is imported, so an error here means that nothing was written.
pub async fn fetch(kind: Kind, mut peer: Peer, folder: &Path) -> Result<Fetched> {
    let telling = Telling::counting("links");
    let now = Timestamp::now();
    if kind == Kind::Shlink {
        // Visits are dated by its clock, which may be behind ours.
        shlink::short_urls(&mut peer, now, 1, 1).await?;
    }
    let now = peer.clock.map_or(now, |clock| clock.min(now));
    let until = Timestamp::from_second(now.as_second() - SETTLING_SECONDS)?;

    let (mut links, mut visited) = (Spool::new(folder)?, Spool::new(folder)?);
    let (mut listing, mut names, mut total) = (Listing::new(kind, until), Vec::new(), 0_u64);
    while let Some(page) = listing.next(&mut peer).await? {
        for (name, mut row) in page {
            if kind == Kind::Shlink {
                let completed = shlink::complete(&mut peer, &mut row).await;
                let (link, left_out) = completed.with_context(|| printable(&name))?;
                for sentence in left_out {
                    telling.say(&format!("Warning: {name}: {sentence}"));
                }
                if link.visits > 0 {
                    total = total.saturating_add(link.visits);
                    visited.add(&link)?;
                }
            }
            links.add(&row)?;
            names.push(name);
            telling.reach(names.len() as u64, listing.total);
        }
    }
    ensure!(!names.is_empty(), "{} has no links that this API key may see", peer.host());
    if listing.missing() > 0 {
        let missing = count(listing.missing(), "link");
        telling
            .say(&format!("Warning: The list changed as it was read: import again for {missing}."));
    }

    let visits = Visits { peer, links: visited.finish()?, total, until };
    Ok(Fetched { links: links.finish()?, names, visits: (kind == Kind::Shlink).then_some(visits) })
}

/// Lines of JSON in a file with no name, which is gone when the process ends.
struct Spool(BufWriter<File>);

impl Spool {
    fn new(folder: &Path) -> Result<Self> {
        let file = tempfile::tempfile_in(folder);
        let file = file.with_context(|| format!("cannot make a file in {}", folder.display()))?;
        Ok(Self(BufWriter::new(file)))
    }

    fn add(&mut self, line: &impl Serialize) -> Result<()> {
        let mut line = serde_json::to_vec(line)?;
        line.push(b'\n');
        self.0.write_all(&line).context("cannot write a temporary file")
    }

    fn finish(self) -> Result<File> {
        let mut file = self.0.into_inner().context("cannot write a temporary file")?;
        file.rewind()?;
        Ok(file)
    }
}
