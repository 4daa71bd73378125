//! Requests to the shortener that is being left.

use std::{
    io::{Write, stderr},
    time::Duration,
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use http::{HeaderMap, HeaderValue, StatusCode, header};
use jiff::{Timestamp, fmt::rfc2822::DateTimeParser};
use serde::de::DeserializeOwned;
use service::outbound::{api_client, describe};
use tokio::time::sleep;
use url::Url;

use super::Kind;

const TIMEOUT: Duration = Duration::from_secs(120);
const REPLY_BYTES: usize = 32 << 20;
const TRIES: u32 = 10;
/// It doubles with each try, so that together they outlast a limit of a minute.
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(15 * 60);

/// No error quotes what it answered, since that might repeat the key.
pub struct Peer {
    kind: Kind,
    api: Url,
    key: HeaderValue,
    client: reqwest::Client,
    has_answered: bool,
    /// By its `Date` header, at its latest answer.
    pub clock: Option<Timestamp>,
}

struct Reply {
    status: StatusCode,
    headers: HeaderMap,
    body: Vec<u8>,
}

impl Peer {
    pub fn new(kind: Kind, address: &str, key: Option<&str>) -> Result<Self> {
        let is_plain = |url: &Url| {
            matches!(url.scheme(), "http" | "https")
                && url.username().is_empty()
                && url.password().is_none()
                && url.query().is_none()
        };
        let mut api = Url::parse(address).ok().filter(is_plain).context(
            "--from needs the server's address, such as https://s.example, \
             with no user, password or query",
        )?;
        let root = api.path().trim_end_matches('/').trim_end_matches(kind.api_path());
        let path = format!("{root}{}", kind.api_path());
        api.set_path(&path);

        let key = key.map(str::trim).filter(|key| !key.is_empty());
        let key = key.context("--from needs an API key: set YOURL_FROM_KEY or --from-key")?;
        let mut key = HeaderValue::from_str(key).context("--from-key has a control character")?;
        key.set_sensitive(true);
        let client = api_client(&api, TIMEOUT).map_err(anyhow::Error::msg)?;
        Ok(Self { kind, api, key, client, has_answered: false, clock: None })
    }

    pub fn host(&self) -> &str {
        self.api.host_str().unwrap_or_default()
    }

    /// For a route that every server of its kind has.
    pub async fn read<T: DeserializeOwned>(
        &mut self,
        path: &str,
        query: &[(&str, String)],
    ) -> Result<T> {
        let found = self.find(path, query).await?;
        found.ok_or_else(|| self.is_another_kind(&format!("does not serve /{path}")))
    }

    /// `None` for a 404.
    pub async fn find<T: DeserializeOwned>(
        &mut self,
        path: &str,
        query: &[(&str, String)],
    ) -> Result<Option<T>> {
        let mut url = self.api.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.extend(path.split('/'));
        }
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        let Reply { status, headers, body } = self.get_patiently(&url).await?;
        match status.as_u16() {
            200 => {}
            404 => return Ok(None),
            401 | 403 => bail!("--from-key: {} refuses this API key ({status})", self.api),
            300..=399 => {
                let target = text(&headers, header::LOCATION).and_then(|to| url.join(to).ok());
                let target = target.map(|to| format!(" to {}", to.origin().ascii_serialization()));
                let what =
                    format!("redirects{}, where the key is not sent", target.unwrap_or_default());
                return Err(self.is_another_kind(&what));
            }
            _ => bail!("{} answers {status} for /{path}", self.api),
        }
        let mut json = serde_json::Deserializer::from_slice(&body);
        serde_path_to_error::deserialize(&mut json).map(Some).map_err(|error| {
            let fault = match error.inner().is_data() {
                true => format!("unexpected JSON at {}", error.path()),
                false => "something other than JSON".to_owned(),
            };
            self.is_another_kind(&format!("answers /{path} with {fault}"))
        })
    }

    async fn get_patiently(&mut self, url: &Url) -> Result<Reply> {
        let mut tries = 0;
        loop {
            let (trouble, asked) = match self.get(url).await {
                Ok(None) => bail!("{} sent a reply of over {} MiB", self.api, REPLY_BYTES >> 20),
                Ok(Some(reply)) => {
                    self.has_answered = true;
                    self.clock = text(&reply.headers, header::DATE).and_then(http_date);
                    let status = reply.status;
                    if status != StatusCode::TOO_MANY_REQUESTS && !status.is_server_error() {
                        return Ok(reply);
                    }
                    (format!("answers {status}"), self.retry_after(&reply.headers))
                }
                // A mistyped address should not take minutes to show.
                Err(error) if error.is_connect() && !self.has_answered => {
                    bail!("cannot reach {}: {}", self.api, describe(error))
                }
                Err(error) => (format!("broke off ({})", describe(error)), None),
            };
            let pause =
                asked.map_or(FIRST_PAUSE * 2_u32.pow(tries), |asked| asked.max(FIRST_PAUSE));
            let (api, seconds) = (&self.api, pause.as_secs_f64().ceil());
            tries += 1;
            ensure!(tries < TRIES, "{api} still {trouble} after {TRIES} tries");
            ensure!(
                pause <= LONGEST_RETRY_AFTER,
                "{api} {trouble}, and asks for {seconds} s of rest"
            );
            let _ = writeln!(stderr(), "warning: {api} {trouble}; trying again in {seconds} s");
            sleep(pause).await;
        }
    }

    /// `None` if the reply is too large.
    async fn get(&self, url: &Url) -> reqwest::Result<Option<Reply>> {
        let request = self.client.get(url.clone()).header(header::ACCEPT, "application/json");
        let mut response = request.header("x-api-key", self.key.clone()).send().await?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            if body.len() + chunk.len() > REPLY_BYTES {
                return Ok(None);
            }
            body.extend_from_slice(&chunk);
        }
        Ok(Some(Reply { status: response.status(), headers: response.headers().clone(), body }))
    }

    fn retry_after(&self, headers: &HeaderMap) -> Option<Duration> {
        let asked = text(headers, header::RETRY_AFTER)?;
        if let Ok(seconds) = asked.parse() {
            return Some(Duration::from_secs(seconds));
        }
        let now = self.clock.unwrap_or_else(Timestamp::now);
        Duration::try_from(http_date(asked)?.duration_since(now)).ok()
    }

    fn is_another_kind(&self, what: &str) -> anyhow::Error {
        anyhow!("{} {what}: check the address, and that it is {}'s", self.api, self.kind.label())
    }
}

fn text(headers: &HeaderMap, name: header::HeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}

fn http_date(text: &str) -> Option<Timestamp> {
    DateTimeParser::new().parse_timestamp(text).ok()
}
