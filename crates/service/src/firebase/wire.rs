//! HTTP as every call to Google uses it: bounded in time and size, with errors safe to log.

use std::time::Duration;

use http::{HeaderMap, StatusCode};
use reqwest::{Client, RequestBuilder, redirect};
use serde::de::DeserializeOwned;
use url::Url;

use crate::{hosts::is_loopback, outbound::describe};

/// The limit on a call that an already signed-in request may wait for.
pub(super) const LOOKUP_TIMEOUT: Duration = Duration::from_secs(4);
const CALL_TIMEOUT: Duration = Duration::from_secs(10);
const REPLY_BYTES: usize = 1 << 20;

pub(super) struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    body: Vec<u8>,
}

impl Reply {
    pub fn json<T: DeserializeOwned>(&self) -> Result<T, String> {
        // The parser's own message can quote the body, which may hold a token.
        serde_json::from_slice(&self.body)
            .map_err(|_| format!("an unreadable reply with status {}", self.status))
    }
}

/// A client for the server at `url`. It follows no redirect, which would carry secrets elsewhere.
pub(super) fn client(url: &Url) -> Result<Client, String> {
    let mut builder = Client::builder().timeout(CALL_TIMEOUT).redirect(redirect::Policy::none());
    if is_loopback(url) {
        builder = builder.no_proxy();
    }
    if url.scheme() == "http" {
        // Plain HTTP must work on a machine that has no root certificates.
        builder = builder.tls_certs_only(std::iter::empty());
    }
    builder.build().map_err(|error| format!("cannot set up HTTP for Firebase: {}", describe(error)))
}

pub(super) async fn send(request: RequestBuilder) -> Result<Reply, String> {
    let mut response = request.send().await.map_err(describe)?;
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(describe)? {
        if body.len() + chunk.len() > REPLY_BYTES {
            return Err(format!("a reply of more than {REPLY_BYTES} bytes"));
        }
        body.extend_from_slice(&chunk);
    }
    Ok(Reply { status: response.status(), headers: std::mem::take(response.headers_mut()), body })
}
