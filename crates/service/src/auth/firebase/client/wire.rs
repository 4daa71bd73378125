//! HTTP as every call to Google uses it: bounded in time and size, with errors safe to log.

use std::time::Duration;

use http::{HeaderMap, StatusCode};
use reqwest::{Client, RequestBuilder};
use serde::de::DeserializeOwned;
use url::Url;

use crate::outbound::{api_client, describe, read_reply};

/// The limit on a call that an already signed-in request may wait for.
pub(super) const LOOKUP_TIMEOUT: Duration = Duration::from_secs(4);
const CALL_TIMEOUT: Duration = Duration::from_secs(10);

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

pub(super) fn client(url: &Url) -> Result<Client, String> {
    api_client(url, CALL_TIMEOUT)
        .map_err(|cause| format!("cannot set up HTTP for Firebase: {cause}"))
}

pub(super) async fn send(request: RequestBuilder) -> Result<Reply, String> {
    let mut response = request.send().await.map_err(describe)?;
    let body = read_reply(&mut response).await?;
    Ok(Reply { status: response.status(), headers: std::mem::take(response.headers_mut()), body })
}
