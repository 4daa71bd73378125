//! What the API and the dashboard both stand on: the handlers' state, errors as responses, limits
//! on bodies and checks on browsers. It knows no handler.

mod body_limits;
mod browsers;
pub mod other_apis;
mod problem;
mod query;
pub mod refusals;

use std::{net::IpAddr, sync::Arc};

use axum::{
    extract::FromRef,
    http::{Extensions, HeaderMap, request::Parts},
};
use service::{Member, Service};

pub use self::{
    body_limits::{
        BLOCKLIST_BYTES, BODY_BYTES, BULK_BYTES, Reading, UPLOAD_TIME, declared_length, discard,
        read_body,
    },
    browsers::{check_origin, secure},
    problem::{ProblemDocument, Rejection, Reply},
    query::{parameter, parameters},
    refusals::Authenticated,
};
use crate::{connections::Peer, proxies::Proxies};

/// Holds a hash of the content, so what is under it can be cached for good.
pub const ASSETS_PATH: &str = concat!("/app/assets/", env!("ASSET_HASH"));

/// The workspace that a request's tab is in, by its id. It grants nothing.
#[derive(Clone)]
pub struct TabWorkspace(pub String);

/// The state of every routed handler.
#[derive(Clone)]
pub struct Web {
    pub service: Arc<Service>,
    proxies: Arc<Proxies>,
}

impl Web {
    pub fn new(service: Arc<Service>, proxies: Arc<Proxies>) -> Self {
        Self { service, proxies }
    }

    /// Where a request comes from, behind any trusted proxies.
    pub fn client_address(&self, extensions: &Extensions, headers: &HeaderMap) -> IpAddr {
        let peer = extensions.get().map_or([0, 0, 0, 0].into(), |Peer(address)| *address);
        self.proxies.client(peer, headers)
    }

    /// The caller with this API key. The request is counted against their rate.
    pub async fn admit_key(&self, key: &str, parts: &Parts) -> service::Result<Member> {
        let actor = self.service.api_keys.authenticate_bearer(key.trim()).await?;
        let caller = self.service.workspaces.enter_default(actor).await?;
        self.service.rate_limits.admit(&caller, !parts.method.is_safe()).await?;
        Authenticated::note(&parts.extensions, &caller);
        Ok(caller)
    }
}

impl FromRef<Web> for Arc<Service> {
    fn from_ref(web: &Web) -> Self {
        web.service.clone()
    }
}
