//! The certificates that all instances share, and when one may be ordered. Speaking ACME and TLS
//! is the server's part.
//!
//! Let's Encrypt allows five failed validations of a name in an hour, and 300 orders in three.

use std::{collections::HashMap, sync::Arc};

use jiff::SignedDuration;
use model::Timestamp;
use parking_lot::RwLock;
use store::{Decision, Fields, Row, Store, Table};
use url::Host;
use use_case::use_case;

use super::dns::DnsState;
use crate::{
    Result, context::Context, policy::Policies, roles::Admin, settings::Settings, text::digest,
};

/// The row of `system` that holds the lease on ordering, and the count of recent orders.
const ORDERS: &str = "acme_orders";
const ORDERS_IN_A_WINDOW: u32 = 140;
/// Any three hours touch at most two of these.
const WINDOW: SignedDuration = SignedDuration::from_hours(3);
/// Each wait after a refusal is three times the last, which makes four tries in the first hour.
const FIRST_WAIT: SignedDuration = SignedDuration::from_mins(2);
const LONGEST_WAIT: SignedDuration = SignedDuration::from_hours(6);
const WAIT_WHEN_LIMITED: SignedDuration = SignedDuration::from_hours(3);
/// What a long wait can be cut to, which still makes no more than five tries in an hour.
const HASTENED_WAIT: SignedDuration = SignedDuration::from_mins(30);
/// While the CA cannot be reached, nothing counts against its limits. Each wait is twice the last.
const FIRST_OUTAGE_WAIT: SignedDuration = SignedDuration::from_secs(5);
const LONGEST_OUTAGE_WAIT: SignedDuration = SignedDuration::from_mins(10);

#[derive(Clone, PartialEq, Eq)]
pub struct Issued {
    /// In PEM, both.
    pub chain: String,
    pub key: String,
    pub expires_at: Timestamp,
    pub renew_at: Timestamp,
}

/// With the cause, for an admin to read.
#[derive(Debug)]
pub enum OrderFailure {
    /// Nothing was ordered.
    Unreachable(String),
    /// The CA did not find this server at the domain.
    NotValidated(String),
    RateLimited(String),
    Other(String),
}

impl OrderFailure {
    pub fn cause(&self) -> &str {
        let (Self::Unreachable(cause)
        | Self::NotValidated(cause)
        | Self::RateLimited(cause)
        | Self::Other(cause)) = self;
        cause
    }
}

/// The right to make one order. It ends by itself.
pub struct OrderPermit {
    pub host: String,
    holder: u64,
    /// Those of the host, before this try.
    failures: u32,
}

/// A certificate that the operator gave.
#[derive(Clone)]
pub struct TlsFiles {
    pub expires_at: Timestamp,
    pub covers: Arc<dyn Fn(&str) -> bool + Send + Sync>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CertificateState {
    pub is_from_files: bool,
    /// `None` if there is none for the domain.
    pub expires_at: Option<Timestamp>,
    /// Why the last order failed, and when the next is due.
    pub failure: Option<(String, Timestamp)>,
}

pub struct Certificates {
    pub(crate) store: Store,
    pub(crate) context: Context,
    pub(crate) settings: Arc<Settings>,
    pub(crate) policies: Arc<Policies>,
    pub(crate) started_at: Timestamp,
    pub(crate) files: RwLock<Option<TlsFiles>>,
}

impl Certificates {
    /// Longer than an order may take.
    pub const LEASE: SignedDuration = SignedDuration::from_mins(3);

    /// The default domain and each custom one, with whether it is served and so gets new certificates.
    #[use_case]
    pub async fn hosts(&self) -> Result<Vec<(String, bool)>> {
        let sites = self.policies.current().await?.sorted_sites();
        let default = matches!(self.settings.base_url.host(), Some(Host::Domain(_)))
            .then(|| (self.settings.host().to_owned(), true));
        Ok(default
            .into_iter()
            .chain(sites.iter().map(|site| (site.host.clone(), !site.is_removed)))
            .collect())
    }

    /// For each of these hosts, its certificate, and whether an order from this CA is due.
    #[use_case]
    pub async fn read(
        &self,
        hosts: Vec<String>,
        directory: &str,
    ) -> Result<Vec<(String, Option<Issued>, bool)>> {
        // The nearest copy, so that an instance starts with its certificates while the primary is down.
        let rows = self.store.nearest().get_many(Table::DomainStates, hosts.clone()).await?;
        let read = |host: String| {
            let row = rows.get(&host);
            Ok((host, row.map(issued).transpose()?.flatten(), self.is_due(row, directory)?))
        };
        hosts.into_iter().map(read).collect()
    }

    /// `None` while another order is under way, on any instance, or if this one is not due.
    #[use_case]
    pub async fn begin_order(&self, host: &str, directory: &str) -> Result<Option<OrderPermit>> {
        let (now, holder) = (self.context.stamp(), self.context.nonce());
        // Names that have never passed get half of the orders, so that they cannot starve a renewal.
        let state = self.store.get(Table::DomainStates, host).await?;
        let is_doubtful = state.is_some_and(|row| {
            row.bytes("chain").is_empty() && !matches!(row.bytes("failures"), b"" | b"0")
        });
        let most = if is_doubtful { ORDERS_IN_A_WINDOW / 2 } else { ORDERS_IN_A_WINDOW };
        let lease = |row: Option<&Row>| {
            let time = |column| row.map_or(Ok(None), |row| row.optional::<Timestamp>(column));
            let since = time("window")?.filter(|since| now.duration_since(*since) < WINDOW);
            let orders: u32 =
                row.filter(|_| since.is_some()).map_or(Ok(0), |row| row.required("orders"))?;
            if time("held_until")? > Some(now) || orders >= most {
                return Ok(Decision::Leave(false));
            }
            let fields = Fields::new().text("holder", holder).text("held_until", now + Self::LEASE);
            Ok(Decision::Write(
                fields.text("window", since.unwrap_or(now)).text("orders", orders + 1),
                true,
            ))
        };
        if !self.store.update(Table::System, ORDERS, holder, lease).await? {
            return Ok(None);
        }
        // It counts as failed from the start, so that a server which keeps crashing keeps waiting.
        let begin = |row: Option<&Row>| {
            if !self.is_due(row, directory)? {
                return Ok(Decision::Leave(None));
            }
            let same = row.filter(|row| row.bytes("tried_directory") == directory.as_bytes());
            let failures = same.map_or(Ok(0), |row| row.required("failures"))?;
            let fields = Fields::new()
                .text("tried_directory", directory)
                .text("tried_at", now)
                .text("is_limited", "");
            let fields =
                fields.text("failures", failures + 1).text("retry_at", now + wait_after(failures));
            Ok(Decision::Write(fields, Some(failures)))
        };
        let failures =
            self.store.update(Table::DomainStates, host, self.context.nonce(), begin).await?;
        if failures.is_none() {
            self.release(holder, false).await?;
        }
        Ok(failures.map(|failures| OrderPermit { host: host.to_owned(), holder, failures }))
    }

    #[use_case]
    pub async fn end_order(
        &self,
        permit: &OrderPermit,
        directory: &str,
        outcome: &Result<Issued, OrderFailure>,
    ) -> Result<()> {
        let now = self.context.stamp();
        let dns = |fault: Option<&String>, fields| {
            DnsState { fault: fault.cloned(), at: now }.add_to(fields)
        };
        let save = |row: Option<&Row>| {
            let outages: u32 =
                row.map(|row| row.optional("outages")).transpose()?.flatten().unwrap_or(0);
            let fields = Fields::new();
            let fields = match outcome {
                Ok(Issued { chain, key, expires_at, renew_at }) => {
                    let fields = fields
                        .text("chain", chain)
                        .text("private_key", key)
                        .text("directory", directory);
                    let fields = fields.text("expires_at", expires_at).text("renew_at", renew_at);
                    dns(
                        None,
                        fields
                            .text("failures", 0)
                            .text("outages", 0)
                            .text("error", "")
                            .text("retry_at", ""),
                    )
                }
                Err(OrderFailure::Unreachable(cause)) => {
                    let wait =
                        (FIRST_OUTAGE_WAIT * (1 << outages.min(10))).min(LONGEST_OUTAGE_WAIT);
                    fields
                        .text("error", cause)
                        .text("failures", permit.failures)
                        .text("outages", outages + 1)
                        .text("retry_at", now + wait)
                }
                Err(OrderFailure::NotValidated(cause)) => {
                    dns(Some(cause), fields.text("error", cause))
                }
                Err(OrderFailure::RateLimited(cause)) => {
                    let wait = wait_after(permit.failures).max(WAIT_WHEN_LIMITED);
                    fields
                        .text("error", cause)
                        .text("is_limited", true)
                        .text("retry_at", now + wait)
                }
                Err(OrderFailure::Other(cause)) => fields.text("error", cause),
            };
            Ok(Decision::Write(fields, ()))
        };
        self.store
            .patient()
            .update(Table::DomainStates, &permit.host, self.context.nonce(), save)
            .await?;
        self.release(permit.holder, !matches!(outcome, Err(OrderFailure::Unreachable(_)))).await
    }

    /// The account at a CA, as its client wrote it. It holds the account's key.
    #[use_case]
    pub async fn account(&self, directory: &str) -> Result<Option<String>> {
        let row = self.store.get(Table::System, &account_key(directory)).await?;
        Ok(row.map(|row| row.optional("account")).transpose()?.flatten())
    }

    #[use_case]
    pub async fn set_account(&self, directory: &str, account: Option<&str>) -> Result<()> {
        let write =
            |_: Option<&Row>| Ok(Decision::Write(Fields::new().optional("account", account), ()));
        Ok(self
            .store
            .update(Table::System, &account_key(directory), self.context.nonce(), write)
            .await?)
    }

    pub fn note_files(&self, files: TlsFiles) {
        *self.files.write() = Some(files);
    }

    /// What is known of each host. It has no certificate's state where HTTPS is left to a proxy.
    #[use_case]
    pub async fn states(
        &self,
        _: &Admin,
        hosts: Vec<String>,
    ) -> Result<HashMap<String, (Option<DnsState>, Option<CertificateState>)>> {
        let (rows, files) = (
            self.store.get_many(Table::DomainStates, hosts.clone()).await?,
            self.files.read().clone(),
        );
        let state = |host: String| {
            let row = rows.get(&host);
            let certificate = match (&files, row) {
                (Some(files), _) => {
                    let expires_at = (files.covers)(&host).then_some(files.expires_at);
                    CertificateState { is_from_files: true, expires_at, failure: None }
                }
                (None, Some(row)) => CertificateState {
                    is_from_files: false,
                    expires_at: row.optional("expires_at")?,
                    failure: row.optional("error")?.zip(row.optional("retry_at")?),
                },
                (None, None) => CertificateState::default(),
            };
            let dns = row.map(DnsState::read).transpose()?.flatten();
            Ok((host, (dns, self.settings.plain_port.map(|_| certificate))))
        };
        hosts.into_iter().map(state).collect()
    }

    /// For a host whose fault may have been put right.
    #[use_case]
    pub async fn try_sooner(&self, host: &str) -> Result<()> {
        let save =
            |row: Option<&Row>| match row.is_some_and(|row| !row.bytes("retry_at").is_empty()) {
                true => Ok(Decision::Write(self.hasten(row, Fields::new())?, ())),
                false => Ok(Decision::Leave(())),
            };
        Ok(self.store.update(Table::DomainStates, host, self.context.nonce(), save).await?)
    }

    /// Brings the next order forward, unless the CA has asked for the wait.
    pub(super) fn hasten(&self, row: Option<&Row>, fields: Fields) -> store::Result<Fields> {
        let Some(row) = row.filter(|row| row.bytes("is_limited").is_empty()) else {
            return Ok(fields);
        };
        Ok(
            match row.optional::<Timestamp>("tried_at")?.zip(row.optional::<Timestamp>("retry_at")?)
            {
                Some((tried_at, retry_at)) => {
                    fields.text("retry_at", retry_at.min(tried_at + HASTENED_WAIT))
                }
                None => fields,
            },
        )
    }

    /// What another CA did before this instance started counts for nothing. What it has done since
    /// stands, or two instances with different CAs would replace each other's certificates for ever.
    fn is_due(&self, row: Option<&Row>, directory: &str) -> store::Result<bool> {
        let Some(row) = row else { return Ok(true) };
        let is_recent = row.optional("tried_at")? > Some(self.started_at);
        let is_theirs = is_recent && row.bytes("tried_directory") != directory.as_bytes();
        let is_ahead = |of: &str, column| {
            Ok::<_, store::Error>(
                (is_theirs || row.bytes(of) == directory.as_bytes())
                    && row.optional(column)? > Some(self.context.now()),
            )
        };
        Ok(!is_ahead("directory", "renew_at")? && !is_ahead("tried_directory", "retry_at")?)
    }

    async fn release(&self, holder: u64, has_ordered: bool) -> Result<()> {
        let release = |row: Option<&Row>| {
            let Some(row) = row.filter(|row| row.optional("holder") == Ok(Some(holder))) else {
                return Ok(Decision::Leave(()));
            };
            let orders = row.required::<u32>("orders")?.saturating_sub(u32::from(!has_ordered));
            Ok(Decision::Write(
                Fields::new().text("holder", "").text("held_until", "").text("orders", orders),
                (),
            ))
        };
        Ok(self.store.update(Table::System, ORDERS, self.context.nonce(), release).await?)
    }
}

fn issued(row: &Row) -> store::Result<Option<Issued>> {
    let read = |chain| {
        Ok(Issued {
            chain,
            key: row.required("private_key")?,
            expires_at: row.required("expires_at")?,
            renew_at: row.required("renew_at")?,
        })
    };
    row.optional("chain")?.map(read).transpose()
}

/// After a refusal that follows so many others.
fn wait_after(failures: u32) -> SignedDuration {
    (FIRST_WAIT * 3_i32.pow(failures.min(8))).min(LONGEST_WAIT)
}

fn account_key(directory: &str) -> String {
    format!("acme_account {}", digest(directory))
}
