//! A network in which one loopback address counts as public.

use std::{
    future, io,
    net::{IpAddr, Ipv4Addr},
    sync::Arc,
    time::Duration,
};

use futures::FutureExt;
use service::checks::{FetchLimits, Fetcher, Network};

pub const OPEN: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);
pub const INNER: IpAddr = IpAddr::V4(Ipv4Addr::new(127, 0, 0, 2));
pub const LIMITS: FetchLimits = FetchLimits { pause: Duration::ZERO, ..FetchLimits::DEFAULT };

/// Names resolve by `look_up` alone, and only [`OPEN`] is public.
pub fn network(look_up: impl Fn(&str) -> Vec<IpAddr> + Send + Sync + 'static) -> Network {
    let look_up = move |host: String| {
        let found = Some(look_up(&host)).filter(|found| !found.is_empty());
        future::ready(found.ok_or_else(|| io::Error::other("no such name"))).boxed()
    };
    Network {
        look_up: Arc::new(look_up),
        why_not_public: Arc::new(|address| (address != OPEN).then_some("an inner address")),
    }
}

pub fn addresses_of(host: &str) -> Vec<IpAddr> {
    match host {
        "open.localhost" | "other.localhost" => vec![OPEN],
        "inner.localhost" => vec![INNER],
        "both.localhost" => vec![OPEN, INNER],
        _ => Vec::new(),
    }
}

pub fn fetcher(limits: FetchLimits) -> Fetcher {
    Fetcher::new(network(addresses_of), limits).unwrap()
}
