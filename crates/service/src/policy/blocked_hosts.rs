//! The blocklist as each instance holds it: hosts that no link may lead to, with their subdomains.

use std::{
    hash::{BuildHasher, RandomState},
    net::IpAddr,
    sync::LazyLock,
};

use url::{Host, Url};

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
            Host::Ipv6(address) => host_of_address(address.into()),
            _ => url.host_str()?.trim_end_matches('.').to_ascii_lowercase(),
        };
        let mut names =
            std::iter::successors(Some(host.as_str()), |name| Some(name.split_once('.')?.1));
        names.find(|name| self.contains(name)).map(String::from)
    }

    pub fn contains(&self, host: &str) -> bool {
        self.0.binary_search(&Self::hash(host)).is_ok()
    }
}

/// An IPv4 address is the same host when it is written as an IPv6 one.
pub fn host_of_address(address: IpAddr) -> String {
    match address.to_canonical() {
        IpAddr::V4(address) => address.to_string(),
        IpAddr::V6(address) => Host::<String>::Ipv6(address).to_string(),
    }
}
