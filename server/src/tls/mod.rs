//! HTTPS: the certificates that this instance holds, and choosing one for each connection.

mod acme;
mod files;
mod renewal;

use std::{
    collections::HashMap,
    sync::{Arc, PoisonError, RwLock},
};

use anyhow::{Context, Result, anyhow, ensure};
use model::Timestamp;
use rustls::{
    ServerConfig,
    crypto::aws_lc_rs::{Ticketer, default_provider},
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    server::{ClientHello, ResolvesServerCert},
    sign::CertifiedKey,
};
use tokio_rustls::TlsAcceptor;
use x509_cert::{der::Decode, time::Time};

pub use self::{acme::Authority, files::Files, renewal::Renewal};

/// By host. A handshake only reads this, so no name that a client sends can cause an order.
#[derive(Debug, Default)]
pub struct Keys(RwLock<HashMap<String, Arc<CertifiedKey>>>);

impl Keys {
    /// The key of what a client gets that names no host.
    const UNNAMED: &str = "";
    /// The key of what every other client gets.
    const ANY: &str = "*";

    pub fn acceptor(self: &Arc<Self>) -> Result<TlsAcceptor> {
        let config = ServerConfig::builder_with_provider(Arc::new(default_provider()))
            .with_safe_default_protocol_versions()?;
        let mut config = config.with_no_client_auth().with_cert_resolver(self.clone());
        config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into(), b"http/1.0".into()];
        config.ticketer = Ticketer::new()?;
        Ok(Arc::new(config).into())
    }

    fn set(&self, host: &str, key: Arc<CertifiedKey>) {
        self.0.write().unwrap_or_else(PoisonError::into_inner).insert(host.to_owned(), key);
    }
}

impl ResolvesServerCert for Keys {
    fn resolve(&self, hello: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        let keys = self.0.read().unwrap_or_else(PoisonError::into_inner);
        keys.get(hello.server_name().unwrap_or(Self::UNNAMED)).or(keys.get(Self::ANY)).cloned()
    }
}

/// A chain with its private key, and the times between which it is valid.
struct Certificate {
    key: Arc<CertifiedKey>,
    valid_from: Timestamp,
    expires_at: Timestamp,
}

impl Certificate {
    /// Both are in PEM. The parser's errors are dropped, since they quote the text.
    fn read(chain: &[u8], key: &[u8]) -> Result<Self> {
        let chain = CertificateDer::pem_slice_iter(chain)
            .collect::<Result<Vec<_>, _>>()
            .ok()
            .context("the certificate is not PEM")?;
        ensure!(!chain.is_empty(), "there is no certificate in PEM");
        let first = x509_cert::Certificate::from_der(&chain[0])
            .map_err(|error| anyhow!("the certificate cannot be read: {error}"))?;
        let validity = first.tbs_certificate.validity;
        let time = |time: Time| Timestamp::from_second(time.to_unix_duration().as_secs() as i64);
        let key = PrivateKeyDer::from_pem_slice(key)
            .ok()
            .context("there is no private key in PEM without a passphrase")?;
        let key = CertifiedKey::from_der(chain, key, &default_provider())
            .context("the key does not fit the certificate")?;
        Ok(Self {
            key: Arc::new(key),
            valid_from: time(validity.not_before)?,
            expires_at: time(validity.not_after)?,
        })
    }
}
