//! Whether a domain's DNS leads to this server, and the record that would make it.

use std::{
    net::{IpAddr, Ipv4Addr, SocketAddr},
    sync::Arc,
    time::Duration,
};

use model::{CHALLENGE_FOLDERS, ProblemCode, Timestamp};
use reqwest::{Client, redirect};
use store::{Decision, Fields, Row, Store, Table};
use tokio::{net::lookup_host, time::timeout};
use url::{Host, Url};
use use_case::use_case;

use super::{certificates::Certificates, challenges::Challenges};
use crate::{
    Error, Result,
    context::Context,
    outbound::{describe, read_reply},
    policy::Policies,
    roles::Admin,
    settings::Settings,
};

const PATIENCE: Duration = Duration::from_secs(5);

/// What the last check found, whether an admin's or the CA's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DnsState {
    /// `None` if it led here.
    pub fault: Option<String>,
    pub at: Timestamp,
}

pub enum DnsRecord {
    /// A CNAME to the default domain.
    Alias(String),
    /// An A or AAAA record. A machine cannot tell which of its addresses the world reaches.
    Address(Option<IpAddr>),
}

impl DnsState {
    pub(super) fn read(row: &Row) -> store::Result<Option<Self>> {
        let fault = row.optional("dns_fault")?;
        Ok(row.optional("dns_checked_at")?.map(|at| Self { fault, at }))
    }

    pub(super) fn add_to(&self, fields: Fields) -> Fields {
        fields.optional("dns_fault", self.fault.as_ref()).text("dns_checked_at", self.at)
    }
}

pub struct DnsChecks {
    pub(crate) store: Store,
    pub(crate) context: Context,
    pub(crate) settings: Arc<Settings>,
    pub(crate) policies: Arc<Policies>,
    pub(crate) challenges: Arc<Challenges>,
    pub(crate) certificates: Arc<Certificates>,
}

impl DnsChecks {
    pub fn record_for(&self, host: &str) -> DnsRecord {
        match self.settings.base_url.host() {
            Some(Host::Domain(default)) if default != host => DnsRecord::Alias(default.into()),
            Some(Host::Ipv4(address)) => DnsRecord::Address(Some(address.into())),
            Some(Host::Ipv6(address)) => DnsRecord::Address(Some(address.into())),
            _ => DnsRecord::Address(None),
        }
    }

    /// Asks the domain for a secret that only this server's store has. Its address may be a private
    /// one, as on an intranet: the path is fixed, and nothing of the reply is shown.
    #[use_case]
    pub async fn check(&self, _: &Admin, host: &str) -> Result<DnsState> {
        self.policies.refresh().await?;
        let host = match self.policies.other_domain(host) {
            None => self.settings.host().to_owned(),
            Some(host) if self.policies.current().await?.site(&host).is_some() => host,
            Some(_) => {
                return Err(Error::new(ProblemCode::NotFound, "This server has no such domain."));
            }
        };
        let (token, secret) = (self.context.random.base62(24), self.context.random.base62(24));
        self.challenges.offer(&token, &secret).await?;

        let mut url = self.settings.base_url.clone();
        url.set_host(Some(&host)).map_err(Error::internal)?;
        url.set_path(&format!("{}{token}", CHALLENGE_FOLDERS[1]));
        // It may have no certificate yet, and a CA asks by plain HTTP too.
        if let Some(port) = self.settings.plain_port {
            let port = url.port().map(|_| port);
            url.set_scheme("http")
                .and_then(|()| url.set_port(port))
                .map_err(|()| Error::internal("no plain URL"))?;
        }
        let state =
            DnsState { fault: fault_of(&url, &secret).await.err(), at: self.context.stamp() };
        let save = |row: Option<&Row>| {
            let fields = state.add_to(Fields::new());
            Ok(Decision::Write(
                if state.fault.is_none() { self.certificates.hasten(row, fields)? } else { fields },
                (),
            ))
        };
        self.store.update(Table::DomainStates, &host, self.context.nonce(), save).await?;
        Ok(state)
    }
}

async fn fault_of(url: &Url, secret: &str) -> Result<(), String> {
    let (host, port) =
        (url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or(80));
    let addresses: Vec<SocketAddr> = match url.host() {
        // Not every resolver knows the names under `localhost`.
        Some(Host::Domain(name)) if name.rsplit('.').next() == Some("localhost") => {
            vec![(Ipv4Addr::LOCALHOST, port).into()]
        }
        _ => timeout(PATIENCE, lookup_host(format!("{host}:{port}")))
            .await
            .into_iter()
            .flatten()
            .flatten()
            .collect(),
    };
    let address = addresses
        .first()
        .ok_or("It has no address in DNS. A new record can take some minutes.")?
        .ip();
    // The secret is the proof, so a proxy's certificate need not be in order yet.
    let client = Client::builder().no_proxy().redirect(redirect::Policy::none()).timeout(PATIENCE);
    let client = client.tls_danger_accept_invalid_certs(true).resolve_to_addrs(host, &addresses);
    let silent = |_| {
        format!(
            "It leads to {address}, where this server gets no answer on port {port}. Some networks keep a machine from reaching its own public address."
        )
    };
    let mut response =
        client.build().map_err(describe)?.get(url.clone()).send().await.map_err(silent)?;
    match read_reply(&mut response).await.is_ok_and(|reply| reply == secret.as_bytes()) {
        true => Ok(()),
        false => Err(format!("It leads to {address}, where another server answers.")),
    }
}
