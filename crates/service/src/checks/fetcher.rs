//! Requests to destinations, bounded in time, redirects, size and rate.

use std::{sync::Arc, time::Duration};

use http::{
    HeaderName, StatusCode,
    header::{ACCEPT, CONTENT_TYPE, LOCATION},
};
use moka::sync::Cache;
use parking_lot::Mutex;
use reqwest::{Client, Response, redirect};
use tokio::time::{Instant, sleep_until, timeout_at};
use url::Url;

use super::{
    guard::{Network, NotPublic},
    html,
};
use crate::outbound::{causes, describe};

const USER_AGENT: &str =
    concat!("Mozilla/5.0 (compatible; YouRLbot/", env!("CARGO_PKG_VERSION"), "; link checker)");
/// Hosts whose next slots, or whose counts in a recheck, are remembered.
pub(super) const HOSTS_REMEMBERED: u64 = 100_000;

#[derive(Clone, Copy, Debug)]
pub struct FetchLimits {
    /// For a page with all its redirects. Waiting for a host's next slot is not counted.
    pub time: Duration,
    pub redirects: usize,
    /// How much of a page is searched for its title.
    pub page_bytes: usize,
    /// Between visits to one host.
    pub pause: Duration,
    /// Pages of one host in one recheck.
    pub rechecks_of_a_host: usize,
}

impl FetchLimits {
    pub const DEFAULT: Self = Self {
        time: Duration::from_secs(10),
        redirects: 5,
        page_bytes: 1 << 20,
        pause: Duration::from_secs(1),
        rechecks_of_a_host: 1000,
    };
}

/// Why no page came.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unfetched {
    /// With the kind of address that it led to.
    NotPublic(&'static str),
    /// It is not an http or https URL, or redirects to something that is not.
    NotWeb,
    TooManyRedirects,
    NoAddress,
    NoConnection,
    TooSlow,
}

pub struct Fetcher {
    client: Client,
    network: Network,
    pub(super) limits: FetchLimits,
    /// When each host may next be visited.
    slots: Cache<String, Arc<Mutex<Instant>>>,
}

impl Fetcher {
    pub fn new(network: Network, limits: FetchLimits) -> Result<Self, String> {
        // A proxy would resolve names itself, and redirects are followed here to check each one.
        let client = Client::builder()
            .no_proxy()
            .redirect(redirect::Policy::none())
            .dns_resolver(network.clone())
            .pool_max_idle_per_host(0)
            .user_agent(USER_AGENT)
            .build()
            .map_err(describe)?;
        let slots = Cache::builder().max_capacity(HOSTS_REMEMBERED);
        let slots = slots.time_to_idle(Duration::from_secs(60)).build();
        Ok(Self { client, network, limits, slots })
    }

    /// The status after any redirects. It asks with GET, since many servers mishandle HEAD.
    pub async fn status(&self, url: &str) -> Result<StatusCode, Unfetched> {
        Ok(self.open(url).await?.0.status())
    }

    /// `None` unless it is an HTML page with a title that can be read.
    pub async fn title(&self, url: &str) -> Result<Option<String>, Unfetched> {
        let (mut response, deadline) = self.open(url).await?;
        let kind = header(&response, CONTENT_TYPE).unwrap_or_default().to_ascii_lowercase();
        let is_html = kind.starts_with("text/html") || kind.starts_with("application/xhtml+xml");
        if response.status() != StatusCode::OK || !is_html {
            return Ok(None);
        }
        // The title comes early, so a page that breaks off or never ends may still have given it.
        let mut page = Vec::new();
        while page.len() < self.limits.page_bytes
            && let Ok(Ok(Some(chunk))) = timeout_at(deadline, response.chunk()).await
        {
            page.extend_from_slice(&chunk);
        }
        page.truncate(self.limits.page_bytes);
        Ok(tokio::task::spawn_blocking(move || html::title(&page, &kind)).await.ok().flatten())
    }

    /// The last response, with its body unread, and when its time ends.
    async fn open(&self, url: &str) -> Result<(Response, Instant), Unfetched> {
        let mut url = Url::parse(url).map_err(|_| Unfetched::NotWeb)?;
        let (mut time_left, mut last_host) = (self.limits.time, None);
        for _ in 0..=self.limits.redirects {
            let host = web_host(&url).ok_or(Unfetched::NotWeb)?;
            self.network.check_literal(&url).map_err(|why| Unfetched::NotPublic(why.0))?;
            if last_host.as_ref() != Some(&host) {
                sleep_until(self.reserve_slot(&host, Instant::now())).await;
            }
            last_host = Some(host);

            let deadline = Instant::now() + time_left;
            let request = self.client.get(url.clone()).header(ACCEPT, "text/html,*/*;q=0.8");
            let sent = timeout_at(deadline, request.send()).await;
            let response =
                sent.map_err(|_| Unfetched::TooSlow)?.map_err(|error| classify(&error))?;
            match header(&response, LOCATION).filter(|_| response.status().is_redirection()) {
                Some(next) => url = url.join(&next).map_err(|_| Unfetched::NotWeb)?,
                None => return Ok((response, deadline)),
            }
            time_left = deadline.saturating_duration_since(Instant::now());
        }
        Err(Unfetched::TooManyRedirects)
    }

    fn reserve_slot(&self, host: &str, now: Instant) -> Instant {
        let next = self.slots.get_with_by_ref(host, || Arc::new(Mutex::new(now)));
        let mut next = next.lock();
        let slot = now.max(*next);
        *next = slot + self.limits.pause;
        slot
    }
}

/// The host of an http or https URL.
pub(super) fn web_host(url: &Url) -> Option<String> {
    let host = url.host_str().filter(|_| matches!(url.scheme(), "http" | "https"))?;
    Some(host.trim_end_matches('.').to_owned())
}

fn classify(error: &reqwest::Error) -> Unfetched {
    match causes(error).find_map(|cause| cause.downcast_ref::<NotPublic>()) {
        Some(why) => Unfetched::NotPublic(why.0),
        None if error.is_dns() => Unfetched::NoAddress,
        None if error.is_builder() => Unfetched::NotWeb,
        None => Unfetched::NoConnection,
    }
}

fn header(response: &Response, name: HeaderName) -> Option<String> {
    Some(String::from_utf8_lossy(response.headers().get(name)?.as_bytes()).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn visits_to_one_host_are_a_pause_apart_and_hold_up_no_other_host() {
        let fetcher = Fetcher::new(Network::internet(), FetchLimits::DEFAULT).unwrap();
        let start = Instant::now();
        let slot = |host, second| {
            (fetcher.reserve_slot(host, start + Duration::from_secs(second)) - start).as_secs()
        };
        let slots = [slot("a", 0), slot("a", 0), slot("b", 0), slot("a", 1), slot("a", 9)];
        assert_eq!(slots, [0, 1, 0, 2, 9]);
    }
}
