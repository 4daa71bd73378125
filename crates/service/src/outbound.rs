//! Requests to other servers: bounded in time and size, with errors that are safe to log.

use std::{error::Error, iter, time::Duration};

use reqwest::{Client, Response, redirect};
use url::Url;

use crate::{Result, hosts::is_loopback};

const REPLY_BYTES: usize = 1 << 20;
/// Node and Apache close an idle connection after five seconds, and a request that is sent just
/// then fails.
pub const LONGEST_IDLE: Duration = Duration::from_secs(3);

/// A client for the API at `url`. It follows no redirect, which would carry secrets elsewhere.
pub fn api_client(url: &Url, timeout: Duration) -> Result<Client, String> {
    let mut builder = Client::builder()
        .timeout(timeout)
        .pool_idle_timeout(LONGEST_IDLE)
        .redirect(redirect::Policy::none());
    if is_loopback(url) {
        builder = builder.no_proxy();
    }
    if url.scheme() == "http" {
        // Plain HTTP must work on a machine that has no root certificates.
        builder = builder.tls_certs_only(iter::empty());
    }
    builder.build().map_err(describe)
}

/// The whole of an API's reply, unless it is too large.
pub async fn read_reply(response: &mut Response) -> Result<Vec<u8>, String> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(describe)? {
        if body.len() + chunk.len() > REPLY_BYTES {
            return Err(format!("a reply of more than {REPLY_BYTES} bytes"));
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

/// An error with its causes, and without the URL, which may be a user's or hold an API key.
pub fn describe(error: reqwest::Error) -> String {
    causes(&error.without_url()).map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

pub fn causes<'a>(
    error: &'a (dyn Error + 'static),
) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    iter::successors(Some(error), |&error| error.source())
}

#[cfg(test)]
mod tests {
    use tokio::{
        io::{AsyncReadExt, AsyncWriteExt},
        net::TcpListener,
        time::timeout,
    };

    use super::*;

    /// Without the limit, the connection would stay for 90 seconds.
    #[tokio::test]
    async fn an_idle_connection_is_closed_from_our_side() -> Result<(), Box<dyn Error>> {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let url = Url::parse(&format!("http://{}", listener.local_addr()?))?;
        let client = api_client(&url, Duration::from_secs(30))?;
        let request = tokio::spawn(client.get(url).send());
        let (mut connection, _) = listener.accept().await?;
        assert!(connection.read(&mut [0; 1024]).await? > 0);
        connection.write_all(b"HTTP/1.1 204 No Content\r\n\r\n").await?;
        assert_eq!(request.await??.status(), 204);
        timeout(Duration::from_secs(60), connection.read_to_end(&mut Vec::new())).await??;
        Ok(())
    }
}
