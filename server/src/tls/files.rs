//! A certificate that the operator gives as files, and replaces while the server runs.

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use rustls::{client::verify_server_name, pki_types::ServerName, server::ParsedCertificate};
use service::{Service, TlsFiles};
use tokio::{task::block_in_place, time::sleep};

use super::{Certificate, Keys};

const LOOK_EVERY: Duration = Duration::from_secs(2);
const FILE_BYTES: u64 = 1 << 20;

pub struct Files {
    paths: [PathBuf; 2],
    /// As they were last read. Their times would miss a link that is moved to an older file.
    contents: [Vec<u8>; 2],
    keys: Arc<Keys>,
}

impl Files {
    pub fn open(certificate: &Path, key: &Path, keys: Arc<Keys>) -> Result<(Self, TlsFiles)> {
        let mut files =
            Self { paths: [certificate.into(), key.into()], contents: Default::default(), keys };
        let first = files.reload()?.context("--tls-cert and --tls-key are empty")?;
        Ok((files, first))
    }

    /// The two are seldom replaced at the same moment, so a pair that does not fit changes nothing.
    pub async fn keep_reloading(mut self, service: Arc<Service>) {
        let mut last_error = String::new();
        loop {
            sleep(LOOK_EVERY).await;
            match block_in_place(|| self.reload()) {
                Ok(None) => {}
                Ok(Some(new)) => {
                    tracing::info!(expires_at = %new.expires_at, "reloaded the certificate");
                    service.certificates.note_files(new);
                    last_error.clear();
                }
                Err(error) if format!("{error:#}") == last_error => {}
                Err(error) => {
                    last_error = format!("{error:#}");
                    tracing::warn!(error = last_error, "the earlier certificate stays in use");
                }
            }
        }
    }

    /// `None` if neither has changed.
    fn reload(&mut self) -> Result<Option<TlsFiles>> {
        let contents = [read("--tls-cert", &self.paths[0])?, read("--tls-key", &self.paths[1])?];
        if contents == self.contents {
            return Ok(None);
        }
        let Certificate { key, expires_at, .. } =
            Certificate::read(&contents[0], &contents[1]).context("--tls-cert and --tls-key")?;
        self.keys.set(Keys::ANY, key.clone());
        self.contents = contents;
        let covers = move |host: &str| {
            let name = ServerName::try_from(host.trim_matches(['[', ']'])).ok();
            let parsed = key.cert.first().and_then(|it| ParsedCertificate::try_from(it).ok());
            parsed
                .zip(name)
                .is_some_and(|(parsed, name)| verify_server_name(&parsed, &name).is_ok())
        };
        Ok(Some(TlsFiles { expires_at, covers: Arc::new(covers) }))
    }
}

fn read(option: &str, path: &Path) -> Result<Vec<u8>> {
    let mut content = Vec::new();
    let read =
        File::open(path).and_then(|file| file.take(FILE_BYTES + 1).read_to_end(&mut content));
    let bytes = read.with_context(|| format!("{option}: cannot read {}", path.display()))?;
    ensure!(
        bytes as u64 <= FILE_BYTES,
        "{option}: {} has more than {FILE_BYTES} bytes",
        path.display()
    );
    Ok(content)
}
