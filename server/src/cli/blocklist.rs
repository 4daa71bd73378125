//! `yourl blocklist`.

use std::{
    fs::File,
    io::{BufWriter, Read, Write, stdin, stdout},
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, Result, ensure};
use clap::Subcommand;
use model::limits;
use service::HostsLoaded;

use super::{operator, options::Backends};
use crate::http_core::BLOCKLIST_BYTES;

#[derive(Subcommand)]
pub enum Blocklist {
    /// Block the hosts in a file, with their subdomains; names the first 100 lines that
    /// it leaves out, and then exits with 1
    Load {
        /// A hosts file, or one host on each line; `-` is standard input
        file: PathBuf,
    },
    /// List the blocked hosts, one on each line
    List,
    /// Take a host off the list
    Remove { host: String },
}

impl Blocklist {
    pub async fn run(self, backends: &Backends) -> Result<ExitCode> {
        match self {
            Self::Load { file } => {
                let text = read(&file).with_context(|| file.display().to_string())?;
                let service = backends.open_service().await?;
                let HostsLoaded { added, refused } =
                    service.blocklist.add(operator().admin(), &text).await?;
                for (line, cause) in &refused {
                    eprintln!("line {line}: {cause}");
                }
                // The exit code must tell of refused lines even if nobody is reading.
                let _ = writeln!(stdout(), "Hosts added: {added}");
                if !refused.is_empty() {
                    return Ok(ExitCode::FAILURE);
                }
            }
            Self::List => {
                let service = backends.open_existing_service().await?;
                let operator = operator();
                let (mut out, mut after) = (BufWriter::new(stdout()), None);
                loop {
                    let page = service.blocklist.list(
                        operator.admin(),
                        after.as_deref(),
                        limits::LARGEST_PAGE,
                    );
                    let (mut hosts, _) = page.await?;
                    hosts.iter().try_for_each(|host| writeln!(out, "{host}"))?;
                    after = hosts.pop();
                    if after.is_none() {
                        break out.flush()?;
                    }
                }
            }
            Self::Remove { host } => {
                backends
                    .open_existing_service()
                    .await?
                    .blocklist
                    .remove(operator().admin(), &host)
                    .await?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// Published lists have comments in all kinds of encodings, so a stray byte spoils only its line.
fn read(path: &Path) -> Result<String> {
    let source: Box<dyn Read> =
        if path == Path::new("-") { Box::new(stdin()) } else { Box::new(File::open(path)?) };
    let mut bytes = Vec::new();
    source.take(BLOCKLIST_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() <= BLOCKLIST_BYTES, "too large: the limit is {BLOCKLIST_BYTES} bytes");
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
