//! Reaches a ClickHouse by its URL.

use std::{error::Error as _, time::Duration};

use clickhouse::{Client, insert_formatted::InsertFormatted};
use hyper_rustls::HttpsConnectorBuilder;
use hyper_util::{client::legacy, rt::TokioExecutor};
use percent_encoding::percent_decode_str;
use tokio::time::timeout;
use url::Url;

use crate::{Error, Result};

const FORM: &str = "expected http[s]://[USER:PASSWORD@]HOST:PORT/DATABASE";
const DATABASE_BYTES: usize = 64;
const PATIENCE: Duration = Duration::from_secs(60);
/// Older servers close an idle connection after three seconds.
const IDLE_TIME: Duration = Duration::from_secs(2);
/// ClickHouse's errors can quote a whole statement.
const ERROR_CHARS: usize = 500;

pub struct ClickHouse {
    client: Client,
    /// Safe between backticks.
    pub(super) database: String,
}

impl ClickHouse {
    /// Contacts nobody. No error quotes the URL, which may hold a password.
    pub fn new(url: &str) -> Result<Self, String> {
        let is_sound = |url: &Url| {
            matches!(url.scheme(), "http" | "https")
                && url.query().is_none()
                && url.fragment().is_none()
        };
        let url = Url::parse(url).ok().filter(is_sound).ok_or(FORM)?;
        let database = url.path().trim_start_matches('/');
        let is_plain = database.bytes().all(|it| it.is_ascii_alphanumeric() || b"_-".contains(&it));
        if !is_plain || !(1..=DATABASE_BYTES).contains(&database.len()) {
            return Err(format!(
                "{FORM}, where DATABASE has 1 to {DATABASE_BYTES} letters, digits, _ and -"
            ));
        }
        let mut client = client_for(&url)?.with_url(url.origin().ascii_serialization());
        if !url.username().is_empty() {
            client = client.with_user(decoded(url.username())?);
        }
        if let Some(password) = url.password() {
            client = client.with_password(decoded(password)?);
        }
        Ok(Self { client, database: database.to_owned() })
    }

    /// Gives its answer as tab-separated text.
    pub(super) async fn run(&self, statement: &str) -> Result<String> {
        let query = self.client.query_raw(statement);
        let mut cursor = query.fetch_bytes("TabSeparated").map_err(failed)?;
        let answer = timeout(PATIENCE, cursor.collect()).await;
        let answer = answer.unwrap_or(Err(clickhouse::error::Error::TimedOut)).map_err(failed)?;
        Ok(String::from_utf8_lossy(&answer).trim().to_owned())
    }

    /// Sends nothing until it is given rows.
    pub(super) fn begin_insert(&self, statement: String) -> InsertFormatted {
        self.client.insert_formatted_with(statement).with_timeouts(Some(PATIENCE), Some(PATIENCE))
    }
}

/// The crate's own client panics on a machine with no root certificates, even for plain HTTP.
fn client_for(url: &Url) -> Result<Client, String> {
    let mut pool = legacy::Client::builder(TokioExecutor::new());
    pool.pool_idle_timeout(IDLE_TIME);
    if url.scheme() == "http" {
        return Ok(Client::with_http_client(pool.build_http()));
    }
    let roots = HttpsConnectorBuilder::new()
        .with_provider_and_native_roots(rustls::crypto::aws_lc_rs::default_provider())
        .map_err(|error| format!("{error}: install the system's, or set SSL_CERT_FILE"))?;
    Ok(Client::with_http_client(pool.build(roots.https_only().enable_http1().build())))
}

fn decoded(text: &str) -> Result<String, &'static str> {
    let text = percent_decode_str(text).decode_utf8().ok();
    let text = text.filter(|text| !text.contains(char::is_control));
    text.map(String::from).ok_or("the user and the password must be printable text")
}

pub fn failed(error: clickhouse::error::Error) -> Error {
    let mut text = error.to_string();
    // Only the innermost cause tells a closed port from a bad certificate.
    let mut cause = error.source().and_then(|it| it.source());
    while let Some(inner) = cause {
        text = format!("{text}: {inner}");
        cause = inner.source();
    }
    Error::ClickHouse(text.chars().take(ERROR_CHARS).collect())
}
