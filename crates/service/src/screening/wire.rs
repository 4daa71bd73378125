//! The call `urls.search` of version 5 of the API, which answers only in protocol buffers.

use std::time::Duration;

use http::{HeaderValue, StatusCode};
use model::{encode_component, encode_query};
use prost::Message;
use reqwest::Client;
use url::Url;

use crate::{
    outbound::{api_client, describe, read_reply},
    settings::SafeBrowsing,
};

const GOOGLE: &str = "https://safebrowsing.googleapis.com";
const CALL_TIME: Duration = Duration::from_secs(1);
/// The API's own limit.
const URLS_IN_A_CALL: usize = 50;
/// The URLs travel in the query, and Google refuses a very long one.
const QUERY_BYTES: usize = 12_000;
/// Encoded, this much still fits in a query.
const URL_BYTES: usize = 3000;
const LONGEST_LIFETIME_SECONDS: i64 = 24 * 60 * 60;

pub struct Api {
    client: Client,
    url: Url,
    key: HeaderValue,
}

pub struct Failure {
    pub cause: String,
    /// False if the request may be to blame: one user's odd URL must not end everyone's lookups.
    pub is_outage: bool,
}

#[derive(Message)]
pub struct Reply {
    #[prost(message, repeated, tag = "1")]
    pub threats: Vec<Listing>,
    #[prost(message, optional, tag = "2")]
    cache_duration: Option<Span>,
}

#[derive(Message)]
pub struct Listing {
    #[prost(string, tag = "1")]
    pub url: String,
    #[prost(int32, repeated, tag = "2")]
    threat_types: Vec<i32>,
}

#[derive(Message)]
struct Span {
    #[prost(int64, tag = "1")]
    seconds: i64,
}

impl Api {
    pub fn new(config: &SafeBrowsing) -> Result<Self, String> {
        let origin = config.endpoint.as_deref().unwrap_or(GOOGLE).trim_end_matches('/');
        let url = Url::parse(&format!("{origin}/v5/urls:search"))
            .map_err(|error| format!("its address is not a URL: {error}"))?;
        let mut key = HeaderValue::from_str(config.api_key.trim())
            .map_err(|_| "its key has a character that no key has".to_owned())?;
        key.set_sensitive(true);
        Ok(Self { client: api_client(&url, CALL_TIME)?, url, key })
    }

    pub async fn search(&self, urls: &[String]) -> Result<Reply, Failure> {
        let outage = |cause| Failure { cause, is_outage: true };
        let mut url = self.url.clone();
        url.set_query(Some(&encode_query(urls.iter().map(|url| ("urls", url)))));
        // In a header, the key cannot turn up in an error's text or a proxy's log.
        let request = self.client.get(url).header("x-goog-api-key", self.key.clone());
        let mut response = request.send().await.map_err(describe).map_err(outage)?;
        let status = response.status();
        if status != StatusCode::OK {
            let is_outage = !matches!(status.as_u16(), 400 | 413 | 414);
            return Err(Failure { cause: format!("it answered {status}"), is_outage });
        }
        let body = read_reply(&mut response).await.map_err(outage)?;
        Reply::decode(body.as_slice()).map_err(|error| outage(error.to_string()))
    }
}

impl Reply {
    /// How long it holds for each URL that was asked about, listed or not.
    pub fn lifetime(&self) -> Duration {
        let seconds = self.cache_duration.as_ref().map_or(0, |span| span.seconds);
        Duration::from_secs(seconds.clamp(0, LONGEST_LIFETIME_SECONDS).unsigned_abs())
    }
}

impl Listing {
    /// Google may add kinds at any time, and asks that unknown ones be disregarded.
    pub fn threat(&self) -> Option<&'static str> {
        self.threat_types.iter().find_map(|kind| match kind {
            1 => Some("malware"),
            2 => Some("phishing"),
            3 => Some("unwanted software"),
            4 => Some("a harmful application"),
            _ => None,
        })
    }
}

/// What to ask about a destination, if it is on the web. A long one is cut rather than skipped,
/// since its host and first folders are what is usually listed.
pub fn askable(url: &str) -> Option<String> {
    let page = url.split('#').next().unwrap_or(url);
    let is_web = page.starts_with("http://") || page.starts_with("https://");
    if page.len() <= URL_BYTES {
        return is_web.then(|| page.to_owned());
    }
    let start = &page[..page.floor_char_boundary(URL_BYTES)];
    let end = start.find('?').or_else(|| start.rfind('/').map(|slash| slash + 1))?;
    is_web.then(|| start[..end].to_owned())
}

/// Groups URLs so that each group fits in one call.
pub fn batches(urls: Vec<String>) -> Vec<Vec<String>> {
    let (mut batches, mut bytes) = (Vec::<Vec<String>>::new(), 0);
    for url in urls {
        let size = "&urls=".len() + encode_component(&url).len();
        bytes += size;
        match batches.last_mut() {
            Some(batch) if batch.len() < URLS_IN_A_CALL && bytes <= QUERY_BYTES => batch.push(url),
            _ => {
                bytes = size;
                batches.push(vec![url]);
            }
        }
    }
    batches
}
