//! Channels, credentials, and the headers that every request carries.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use google_cloud_auth::credentials::{Builder, CacheableResource, Credentials};
use http::{Extensions, HeaderMap, HeaderValue};
use parking_lot::Mutex;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use tonic::{
    Request,
    metadata::MetadataMap,
    transport::{Channel, ClientTlsConfig, Endpoint},
};

use super::{proto::bigtable_client::BigtableClient, status::explain};
use crate::{Error, Result, Table};

const DATA_URL: &str = "https://bigtable.googleapis.com";
const ADMIN_URL: &str = "https://bigtableadmin.googleapis.com";
const SCOPES: [&str; 2] = [
    "https://www.googleapis.com/auth/bigtable.data",
    "https://www.googleapis.com/auth/bigtable.admin.table",
];
/// Google allows 100 calls at once on a connection.
const CHANNELS: usize = 4;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// A connection that is silent this long, with a call waiting, is pinged.
/// Google's front ends hang up on a client that pings more often.
const PING_AFTER: Duration = Duration::from_secs(30);
const EMULATOR_PING_AFTER: Duration = Duration::from_secs(10);
const PING_TIMEOUT: Duration = Duration::from_secs(5);
/// No caller waits longer, so the server need not work longer.
const CALL_TIMEOUT: Duration = Duration::from_secs(60);
/// Bigtable's own limit on a row.
const RESPONSE_BYTES: usize = 256 << 20;
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

/// An instance, as reached through one app profile.
pub struct Cluster {
    /// `projects/PROJECT/instances/INSTANCE`.
    pub instance: String,
    /// Empty for the instance's default.
    pub profile: String,
    pool: Arc<Pool>,
}

struct Pool {
    data: [Channel; CHANNELS],
    next: AtomicUsize,
    admin: Channel,
    credentials: Option<Mutex<Credentials>>,
}

impl Cluster {
    pub fn at_google(instance: String, profile: String) -> Result<Self> {
        let pool = Pool::new(secure(DATA_URL)?, secure(ADMIN_URL)?, Some(default_credentials()?));
        Ok(Self { instance, profile, pool })
    }

    pub fn emulated(host: &str, instance: String, profile: String) -> Result<Self> {
        let endpoint = Endpoint::from_shared(format!("http://{host}")).ok();
        let Some(endpoint) = endpoint.filter(|endpoint| endpoint.uri().port().is_some()) else {
            return Err(Error::Refused(format!("the emulator address {host:?} is not host:port")));
        };
        Ok(Self { instance, profile, pool: Pool::new(endpoint.clone(), endpoint, None) })
    }

    /// Shares this one's connections: Google routes each request by its profile.
    pub fn with_profile(&self, profile: String) -> Self {
        Self { instance: self.instance.clone(), profile, pool: self.pool.clone() }
    }

    pub fn table_name(&self, table: Table) -> String {
        format!("{}/tables/{}", self.instance, table.name())
    }

    /// Channels are used in rotation, so a retry avoids the connection that just failed.
    pub fn client(&self) -> BigtableClient<Channel> {
        let index = self.pool.next.fetch_add(1, Ordering::Relaxed) % CHANNELS;
        BigtableClient::new(self.pool.data[index].clone()).max_decoding_message_size(RESPONSE_BYTES)
    }

    pub fn admin_channel(&self) -> Channel {
        self.pool.admin.clone()
    }

    pub async fn data_request<T>(&self, table: Table, message: T) -> Result<Request<T>> {
        let (table, profile) = (escape(&self.table_name(table)), escape(&self.profile));
        self.request(format!("table_name={table}&app_profile_id={profile}"), message).await
    }

    /// `field` is the message's field that names `resource`.
    pub async fn admin_request<T>(
        &self,
        field: &str,
        resource: &str,
        message: T,
    ) -> Result<Request<T>> {
        let routing = format!("{field}={}", escape(resource));
        self.request(routing, message).await
    }

    async fn request<T>(&self, routing: String, message: T) -> Result<Request<T>> {
        let mut headers = match &self.pool.credentials {
            Some(credentials) => authorization(credentials).await?,
            None => HeaderMap::new(),
        };
        let routing = HeaderValue::try_from(routing)
            .map_err(|_| Error::Refused("a Bigtable name cannot be sent in a header".into()))?;
        headers.insert("x-goog-request-params", routing);
        let mut request = Request::new(message);
        *request.metadata_mut() = MetadataMap::from_headers(headers);
        request.set_timeout(CALL_TIMEOUT);
        Ok(request)
    }
}

impl Pool {
    fn new(data: Endpoint, admin: Endpoint, credentials: Option<Credentials>) -> Arc<Self> {
        let ping_after = if credentials.is_some() { PING_AFTER } else { EMULATOR_PING_AFTER };
        let data = watched(data, ping_after);
        Arc::new(Self {
            data: std::array::from_fn(|_| data.connect_lazy()),
            next: AtomicUsize::new(0),
            admin: watched(admin, PING_AFTER).connect_lazy(),
            credentials: credentials.map(Mutex::new),
        })
    }
}

/// Makes a connection that hangs fail, so that the next call opens another.
fn watched(endpoint: Endpoint, ping_after: Duration) -> Endpoint {
    endpoint
        .connect_timeout(CONNECT_TIMEOUT)
        .http2_keep_alive_interval(ping_after)
        .keep_alive_timeout(PING_TIMEOUT)
        // Servers hang up on clients that ping an idle connection.
        .keep_alive_while_idle(false)
}

fn secure(url: &'static str) -> Result<Endpoint> {
    let tls = ClientTlsConfig::new().with_native_roots().timeout(CONNECT_TIMEOUT);
    Endpoint::from_static(url)
        .tls_config(tls)
        .map_err(|error| Error::Refused(format!("TLS cannot be set up: {}", explain(&error))))
}

fn default_credentials() -> Result<Credentials> {
    Builder::default().with_scopes(SCOPES).build().map_err(|error| {
        Error::Refused(format!("Google credentials cannot be loaded: {}", explain(&error)))
    })
}

/// The credentials keep their token fresh in the background, so this seldom waits.
async fn authorization(held: &Mutex<Credentials>) -> Result<HeaderMap> {
    let credentials = held.lock().clone();
    match credentials.headers(Extensions::new()).await {
        Ok(CacheableResource::New { data, .. }) => Ok(data),
        Ok(CacheableResource::NotModified) => {
            Err(Error::Unavailable("the Google credentials gave no token".into()))
        }
        Err(error) => {
            let why = format!("no Google access token can be had: {}", explain(&error));
            // After any other error the library never asks for a token again.
            if !error.is_transient() {
                let fresh = default_credentials()?;
                *held.lock() = fresh;
            }
            Err(Error::Unavailable(why))
        }
    }
}

fn escape(value: &str) -> String {
    utf8_percent_encode(value, ESCAPED).to_string()
}
