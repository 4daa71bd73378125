//! Keeps requests that users ask for to public addresses.

use std::{
    error::Error,
    io,
    net::{IpAddr, SocketAddr},
    sync::Arc,
};

use futures::{FutureExt, future::BoxFuture};
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use url::{Host, Url};

use crate::hosts::why_not_public_address;

/// What a client knows of addresses. Tests give it one that has only loopback in it.
#[derive(Clone)]
pub struct Network {
    pub look_up: Arc<LookUp>,
    pub why_not_public: Arc<dyn Fn(IpAddr) -> Option<&'static str> + Send + Sync>,
}

pub type LookUp = dyn Fn(String) -> BoxFuture<'static, io::Result<Vec<IpAddr>>> + Send + Sync;

#[derive(Debug, thiserror::Error)]
#[error("it is {0}")]
pub(crate) struct NotPublic(pub &'static str);

impl Network {
    /// The system's resolver, and the rule that destinations are held to.
    pub fn internet() -> Self {
        let look_up = |host: String| {
            async move {
                let found = tokio::net::lookup_host((host, 0)).await?;
                Ok::<Vec<_>, io::Error>(found.map(|socket| socket.ip()).collect())
            }
            .boxed()
        };
        Self { look_up: Arc::new(look_up), why_not_public: Arc::new(why_not_public_address) }
    }

    /// An address that is written in the URL never reaches the resolver.
    pub(crate) fn check_literal(&self, url: &Url) -> Result<(), NotPublic> {
        match url.host() {
            Some(Host::Ipv4(address)) => self.check(address.into()),
            Some(Host::Ipv6(address)) => self.check(address.into()),
            Some(Host::Domain(_)) | None => Ok(()),
        }
    }

    pub(crate) fn check(&self, address: IpAddr) -> Result<(), NotPublic> {
        (self.why_not_public)(address).map_or(Ok(()), |kind| Err(NotPublic(kind)))
    }

    async fn checked_addresses(self, host: String) -> Result<Addrs, Box<dyn Error + Send + Sync>> {
        let addresses = (self.look_up)(host).await?;
        addresses.iter().try_for_each(|&address| self.check(address))?;
        Ok(Box::new(addresses.into_iter().map(|address| SocketAddr::new(address, 0))))
    }
}

/// The client connects to the very addresses that were checked, so a name cannot change between.
impl Resolve for Network {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(self.clone().checked_addresses(name.as_str().to_owned()))
    }
}
