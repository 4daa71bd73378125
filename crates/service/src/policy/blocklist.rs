//! Hosts that no link may lead to, with all their subdomains.

use std::{
    collections::BTreeSet,
    hash::{BuildHasher, RandomState},
    net::IpAddr,
    sync::LazyLock,
};

use model::{Problem, ProblemCode, limits};
use store::{KeyRange, Table, Write};
use url::{Host, Url};

use super::{
    Part, listed,
    sites::{is_host_name, normal_form},
};
use crate::{Caller, Error, Result, Service, paging::bad_cursor};

const REFUSALS_LISTED: usize = 100;
const LARGEST_PAGE: usize = 1000;

/// Eight bytes for each host. Among as many as the limit allows, a false match is a matter of
/// one lookup in 10^13.
#[derive(Default, PartialEq, Eq)]
pub struct HostSet(Vec<u64>);

impl HostSet {
    pub fn new(mut hashes: Vec<u64>) -> Self {
        hashes.sort_unstable();
        Self(hashes)
    }

    pub fn hash(host: &str) -> u64 {
        static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::new);
        HASHER.hash_one(host)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn covering(&self, url: &str) -> Option<String> {
        let url = Url::parse(Some(url).filter(|_| !self.0.is_empty())?).ok()?;
        let host = match url.host()? {
            Host::Ipv6(address) => spelling(address.into()),
            _ => url.host_str()?.trim_end_matches('.').to_ascii_lowercase(),
        };
        let mut names =
            std::iter::successors(Some(host.as_str()), |name| Some(name.split_once('.')?.1));
        names.find(|name| self.contains(name)).map(String::from)
    }

    fn contains(&self, host: &str) -> bool {
        self.0.binary_search(&Self::hash(host)).is_ok()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct HostsLoaded {
    /// Those that were not listed before.
    pub added: usize,
    /// The first hundred lines that were not understood, each with its number and the cause.
    pub refused: Vec<(usize, String)>,
}

impl Service {
    /// Some of them in alphabetical order, and how many there are.
    pub async fn blocked_hosts(
        &self,
        caller: &Caller,
        after: Option<&str>,
        limit: usize,
    ) -> Result<(Vec<String>, usize)> {
        caller.may_administer()?;
        if after.is_some_and(|after| after.len() > 1024) {
            return Err(bad_cursor().into());
        }
        self.refresh_policy().await?;
        let range = after.map_or_else(KeyRange::all, |after| KeyRange::all().after(after));
        let rows = self.store.scan(Table::BlockedHosts, range, limit.min(LARGEST_PAGE)).await?;
        Ok((rows.into_iter().map(|row| row.key).collect(), self.policy().await?.blocked_hosts()))
    }

    /// Takes a file in the format of `/etc/hosts`, or with one domain on each line.
    pub async fn block_hosts(&self, caller: &Caller, text: &str) -> Result<HostsLoaded> {
        caller.may_administer()?;
        let (this, caller, text) = (self.clone(), caller.clone(), text.to_owned());
        self.to_the_end(async move {
            let read = tokio::task::spawn_blocking(move || read(&text));
            let (mut hosts, refused) = read.await.map_err(Error::internal)?;
            this.refresh_policy().await?;
            let policy = this.policy().await?;
            hosts.retain(|host| !policy.hosts.contains(host));
            let (added, most) = (hosts.len(), limits::BLOCKED_HOSTS);
            if policy.blocked_hosts() + added > most {
                let detail = format!(
                    "The blocklist holds at most {most} hosts, and these {added} would not fit."
                );
                return Err(Problem::invalid("hosts", detail).into());
            }
            let subject = match hosts.first() {
                None => return Ok(HostsLoaded { added, refused }),
                Some(host) if added == 1 => host.clone(),
                Some(_) => format!("{added} hosts"),
            };
            let writes = hosts.into_iter().map(|host| listed(Table::BlockedHosts, host));
            this.store.patient().write_all(writes.collect()).await?;
            this.publish(Part::Hosts).await?;
            this.log_action(&caller, "added to the blocklist", &subject).await?;
            Ok(HostsLoaded { added, refused })
        })
        .await
    }

    pub async fn unblock_host(&self, caller: &Caller, host: &str) -> Result<()> {
        caller.may_administer()?;
        let host = entry(host).unwrap_or_default();
        if self.store.get(Table::BlockedHosts, &host).await?.is_none() {
            return Err(Error::new(ProblemCode::NotFound, "That host is not on the blocklist."));
        }
        let (this, caller) = (self.clone(), caller.clone());
        self.to_the_end(async move {
            this.store.write(Write::delete(Table::BlockedHosts, &host)).await?;
            this.publish(Part::Hosts).await?;
            this.log_action(&caller, "removed from the blocklist", &host).await
        })
        .await
    }
}

fn read(text: &str) -> (BTreeSet<String>, Vec<(usize, String)>) {
    let (mut hosts, mut refused) = (BTreeSet::new(), Vec::new());
    for (index, line) in text.trim_start_matches('\u{FEFF}').lines().enumerate() {
        let words: Vec<_> = line.split('#').next().unwrap_or_default().split_whitespace().collect();
        let is_address =
            |word: &str| word.split('%').next().is_some_and(|it| it.parse::<IpAddr>().is_ok());
        let is_hosts_line = words.len() > 1 && is_address(words[0]);
        for word in &words[usize::from(is_hosts_line)..] {
            // Such files begin by naming the machine itself.
            if is_hosts_line
                && (!word.contains('.') || word.starts_with("localhost.") || is_address(word))
            {
                continue;
            }
            match entry(word) {
                Some(host) => _ = hosts.insert(host),
                None => {
                    let word: String = word.chars().take(80).collect();
                    let cause = format!("“{word}” is not a host such as example.com.");
                    refused.extend((refused.len() < REFUSALS_LISTED).then_some((index + 1, cause)));
                    break;
                }
            }
        }
    }
    (hosts, refused)
}

/// A host as a destination would spell it. A single label is refused: a stray `com` would stop
/// half of all links.
fn entry(text: &str) -> Option<String> {
    let from_url = || Url::parse(text).ok()?.host_str().map(String::from);
    let text = if text.contains("://") { from_url()? } else { text.trim().to_owned() };
    match text.trim_matches(['[', ']']).parse::<IpAddr>() {
        Ok(address) => Some(spelling(address)),
        Err(_) => normal_form(text.trim_start_matches(['*', '.']))
            .filter(|name| name.contains('.') && is_host_name(name)),
    }
}

/// An IPv4 address is the same host when it is written as an IPv6 one.
fn spelling(address: IpAddr) -> String {
    match address.to_canonical() {
        IpAddr::V4(address) => address.to_string(),
        IpAddr::V6(address) => Host::<String>::Ipv6(address).to_string(),
    }
}
