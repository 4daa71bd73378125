//! Keeps this instance's certificates those of the store, and orders the ones that are due.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

use model::Timestamp;
use service::{Issued, Service};
use tokio::time::sleep;

use super::{Authority, Certificate, Keys};

/// For a domain that has no certificate here yet.
const LOOK_EVERY: Duration = Duration::from_secs(2);
/// All are read again after this many looks, for those that are due, or that another instance has renewed.
const LOOKS_BETWEEN_RELOADS: u32 = 30;

pub struct Renewal {
    service: Arc<Service>,
    authority: Authority,
    keys: Arc<Keys>,
    /// The hosts that need nothing before the next reload.
    settled: HashSet<String>,
    /// When each certificate in use was issued, so that a copy of the store that lags brings no older one back.
    held: HashMap<String, Timestamp>,
}

impl Renewal {
    /// With the certificates that the store has, so that a restart turns no visitor away.
    pub async fn load(
        service: Arc<Service>,
        authority: Authority,
        keys: Arc<Keys>,
    ) -> service::Result<Self> {
        let mut renewal =
            Self { service, authority, keys, settled: HashSet::new(), held: HashMap::new() };
        renewal.read().await?;
        Ok(renewal)
    }

    pub async fn keep_renewing(mut self) {
        // Without its certificate nobody can open the admin area, so a restart is the way to ask.
        let default = self.service.settings.base_url.host_str().unwrap_or_default();
        if let Err(error) = self.service.certificates.try_sooner(default).await {
            tracing::warn!(%error, "the default domain's next order keeps its time");
        }
        for look in 1_u32.. {
            if look.is_multiple_of(LOOKS_BETWEEN_RELOADS) {
                self.settled.clear();
            }
            if let Err(error) = self.order_due().await {
                tracing::warn!(%error, "certificates are left for the next round");
            }
            sleep(LOOK_EVERY).await;
        }
    }

    /// Returns the hosts whose orders are due.
    async fn read(&mut self) -> service::Result<Vec<String>> {
        let hosts = self.service.certificates.hosts().await?;
        let wanted = hosts
            .iter()
            .map(|(host, _)| host)
            .filter(|host| !self.settled.contains(*host))
            .cloned()
            .collect();
        let mut due = Vec::new();
        for (host, issued, is_due) in
            self.service.certificates.read(wanted, &self.authority.directory).await?
        {
            let is_held = issued.is_some_and(|issued| self.hold(&host, &issued));
            if is_due && hosts.contains(&(host.clone(), true)) {
                due.push(host);
            } else if is_held {
                self.settled.insert(host);
            }
        }
        Ok(due)
    }

    async fn order_due(&mut self) -> service::Result<()> {
        let due = self.read().await?;
        let (certificates, directory) =
            (self.service.certificates.clone(), self.authority.directory.clone());
        for host in due {
            let Some(permit) = certificates.begin_order(&host, &directory).await? else { continue };
            let outcome = self.authority.order(&self.service, &host).await;
            match &outcome {
                Ok(issued) => {
                    tracing::info!(host, expires_at = %issued.expires_at, "got a certificate");
                    self.hold(&host, issued);
                }
                Err(failure) => tracing::error!(
                    host,
                    cause = failure.cause(),
                    "got no certificate, and will try again"
                ),
            }
            // A certificate that is not saved would have to be ordered again.
            while let Err(error) = certificates.end_order(&permit, &directory, &outcome).await {
                tracing::warn!(host, %error, "the outcome of an order is yet to be saved");
                sleep(5 * LOOK_EVERY).await;
            }
        }
        Ok(())
    }

    fn hold(&mut self, host: &str, issued: &Issued) -> bool {
        let read = Certificate::read(issued.chain.as_bytes(), issued.key.as_bytes());
        let Ok(Certificate { key, valid_from, .. }) = read
            .inspect_err(|error| tracing::error!(host, %error, "a stored certificate is damaged"))
        else {
            return false;
        };
        if self.held.get(host) > Some(&valid_from) {
            return true;
        }
        self.held.insert(host.to_owned(), valid_from);
        if Some(host) == self.service.settings.base_url.host_str() {
            self.keys.set(Keys::UNNAMED, key.clone());
        }
        self.keys.set(host, key);
        true
    }
}
