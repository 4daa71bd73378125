//! The options of `yourl serve` for HTTPS.

use std::{ffi::OsString, fs, net::SocketAddr, sync::Arc};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use service::{Service, TlsFiles};
use tokio::{net::TcpListener, task::JoinSet};
use tokio_rustls::TlsAcceptor;
use url::{Host, Url};

use super::options::given;
use crate::{
    connections,
    tls::{Authority, Files, Keys, Renewal},
};

const LETS_ENCRYPT: &str = "https://acme-v02.api.letsencrypt.org/directory";

#[derive(Args)]
#[command(next_help_heading = "HTTPS")]
pub struct Https {
    /// The address for HTTPS, such as 0.0.0.0:443; without --tls-cert, this accepts the CA's terms
    #[arg(long, env = "YOURL_HTTPS_LISTEN", value_name = "ADDR")]
    pub https_listen: Option<SocketAddr>,

    /// Your own certificate with its chain, in PEM; it is read again when it changes
    #[arg(long, env = "YOURL_TLS_CERT", value_name = "FILE")]
    tls_cert: Option<OsString>,

    /// Its private key, in PEM
    #[arg(long, env = "YOURL_TLS_KEY", value_name = "FILE")]
    tls_key: Option<OsString>,

    /// The CA that issues certificates otherwise [default: Let's Encrypt]
    #[arg(long, env = "YOURL_ACME_DIRECTORY", value_name = "URL")]
    acme_directory: Option<Url>,

    /// A root to trust for that CA's own address, in PEM [default: the system's]
    #[arg(long, env = "YOURL_ACME_CA", value_name = "FILE")]
    acme_ca: Option<OsString>,

    /// An address at which the CA can reach you
    #[arg(long, env = "YOURL_ACME_EMAIL", value_name = "EMAIL")]
    acme_email: Option<String>,
}

/// HTTPS whose options have been checked, and whose port has been taken.
pub struct Prepared {
    listener: TcpListener,
    keys: Arc<Keys>,
    source: Source,
}

enum Source {
    Files(Files, TlsFiles),
    Acme(Authority),
}

impl Https {
    /// `None` without `--https-listen`. It needs no store, so a refusal leaves no data folder.
    pub fn prepare(&self, base_url: Option<&Url>) -> Result<Option<Prepared>> {
        let files = (given(&self.tls_cert), given(&self.tls_key));
        let (roots, email) =
            (given(&self.acme_ca), self.acme_email.as_deref().filter(|email| !email.is_empty()));
        let names_a_ca = self.acme_directory.is_some() || roots.is_some() || email.is_some();
        let Some(address) = self.https_listen else {
            ensure!(
                files == (None, None) && !names_a_ca,
                "the --tls and --acme options need --https-listen"
            );
            return Ok(None);
        };
        let base_url = base_url.filter(|url| url.scheme() == "https");
        let base_url =
            base_url.context("--https-listen needs a --base-url that starts with https://")?;

        let keys = Arc::new(Keys::default());
        let source = match files {
            (Some(_), Some(_)) if names_a_ca => {
                bail!("--tls-cert takes the place of a CA: leave the --acme options out")
            }
            (Some(certificate), Some(key)) => {
                let (files, first) = Files::open(certificate, key, keys.clone())?;
                Source::Files(files, first)
            }
            (Some(_), None) => bail!("--tls-cert needs --tls-key"),
            (None, Some(_)) => bail!("--tls-key needs --tls-cert"),
            (None, None) => {
                let is_a_name = matches!(base_url.host(), Some(Host::Domain(name)) if name.contains('.') || self.acme_directory.is_some());
                ensure!(
                    is_a_name,
                    "--base-url needs a domain's name to get a certificate: or give --tls-cert and --tls-key"
                );
                let directory = self.acme_directory.as_ref().map_or(LETS_ENCRYPT, Url::as_str);
                ensure!(
                    directory.starts_with("https://"),
                    "--acme-directory takes an https:// URL"
                );
                let roots = roots.map(fs::read).transpose().context("--acme-ca")?;
                let authority = Authority::new(directory.to_owned(), email, roots.as_deref());
                Source::Acme(authority.context("--acme-ca, or the system's root certificates")?)
            }
        };
        Ok(Some(Prepared {
            listener: connections::listen("--https-listen", address)?,
            keys,
            source,
        }))
    }
}

impl Prepared {
    /// Begins the work that keeps its certificates current.
    pub async fn start(
        self,
        service: &Arc<Service>,
        chores: &mut JoinSet<()>,
    ) -> Result<(TcpListener, TlsAcceptor)> {
        match self.source {
            Source::Files(files, first) => {
                service.certificates.note_files(first);
                chores.spawn(files.keep_reloading(service.clone()));
            }
            Source::Acme(authority) => {
                let renewal = Renewal::load(service.clone(), authority, self.keys.clone());
                chores.spawn(renewal.await.context("--store")?.keep_renewing());
            }
        }
        tracing::info!(at = %self.listener.local_addr()?, "serving HTTPS");
        Ok((self.listener, self.keys.acceptor()?))
    }
}
