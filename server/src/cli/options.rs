//! The options that several commands share.

use std::{
    env,
    ffi::OsString,
    net::SocketAddr,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result};
use clap::{Args, builder::BoolishValueParser};
use service::{DailyLinks, RedisAddress, SafeBrowsing, Settings};
use url::Url;

use super::values::{self, AuthChoice, QueueChoice, StoreChoice, Unquoted};

/// Where things are kept. Every command takes these.
#[derive(Args, Clone)]
#[command(next_help_heading = "Where things are kept")]
pub struct Backends {
    /// The folder for the SQLite database and the click journal
    #[arg(
        long,
        env = "YOURL_DATA_DIR",
        global = true,
        value_name = "DIR",
        default_value = "./yourl-data"
    )]
    pub data_dir: PathBuf,

    /// sqlite, postgres://USER:PASSWORD@HOST/DATABASE, cassandra://HOST,.../KEYSPACE, or
    /// bigtable://PROJECT/INSTANCE
    #[arg(long, env = "YOURL_STORE", global = true, default_value = "sqlite")]
    #[arg(value_parser = Unquoted(values::store), hide_env_values = true)]
    pub store: StoreChoice,
    /// A PostgreSQL replica for the reads of redirects
    #[arg(long, env = "YOURL_STORE_REPLICA", global = true, value_name = "URL")]
    #[arg(default_value = "", hide_default_value = true)]
    #[arg(value_parser = Unquoted(values::replica), hide_env_values = true)]
    pub store_replica: std::option::Option<String>,
    /// redis://HOST:PORT or redis+cluster://HOST:PORT,...: shares limits, edits and a cache
    #[arg(long, env = "YOURL_REDIS", global = true, value_name = "URL")]
    #[arg(default_value = "", hide_default_value = true)]
    #[arg(value_parser = Unquoted(values::redis), hide_env_values = true)]
    pub redis: std::option::Option<RedisAddress>,

    /// local, kafka://USER:PASSWORD@HOST:PORT,.../TOPIC, or pubsub://PROJECT/TOPIC
    #[arg(long, env = "YOURL_QUEUE", global = true, default_value = "local")]
    #[arg(value_parser = Unquoted(values::queue), hide_env_values = true)]
    pub queue: QueueChoice,

    /// http[s]://[USER:PASSWORD@]HOST:PORT/DATABASE: copies every click into its table `clicks`
    #[arg(long, env = "YOURL_CLICKHOUSE", global = true, value_name = "URL")]
    #[arg(hide_env_values = true)]
    pub clickhouse: Option<String>,

    /// local, or firebase://PROJECT
    #[arg(long, env = "YOURL_AUTH", global = true, default_value = "local", value_parser = values::auth)]
    pub auth: AuthChoice,

    /// The Bigtable app profile for all writes; it must route to a single cluster
    #[arg(long, env = "YOURL_PRIMARY_PROFILE", global = true, value_name = "ID")]
    pub primary_profile: Option<String>,

    /// The Bigtable app profile for the reads of redirects
    #[arg(long, env = "YOURL_NEAREST_PROFILE", global = true, value_name = "ID")]
    pub nearest_profile: Option<String>,

    /// The address that people use, such as https://s.example [default: from --listen]
    #[arg(long, env = "YOURL_BASE_URL", global = true, value_name = "URL", value_parser = values::base_url)]
    pub base_url: Option<Url>,

    /// The folder for a server's scheduled backups, and for the one before an upgrade
    #[arg(long, env = "YOURL_BACKUP_DIR", global = true, value_name = "DIR")]
    backup_dir: Option<OsString>,
}

impl Backends {
    pub fn backup_dir(&self) -> Option<&Path> {
        given(&self.backup_dir)
    }
}

/// A variable that is set to nothing counts as not set.
pub fn given(path: &Option<OsString>) -> Option<&Path> {
    path.as_ref().filter(|path| !path.is_empty()).map(Path::new)
}

#[derive(Args)]
pub struct Listen {
    /// The address to listen on [default: 0.0.0.0:$PORT if PORT is set; for serve, 127.0.0.1:3000,
    /// or with --https-listen port 80 of that address]
    #[arg(long, env = "YOURL_LISTEN", value_name = "ADDR")]
    listen: Option<SocketAddr>,
}

impl Listen {
    pub fn address(&self) -> Result<Option<SocketAddr>> {
        match variable("PORT").filter(|_| self.listen.is_none()) {
            Some(port) => {
                let port: u16 =
                    port.parse().with_context(|| format!("PORT is {port:?}, not a port"))?;
                Ok(Some(([0, 0, 0, 0], port).into()))
            }
            None => Ok(self.listen),
        }
    }
}

/// For whichever process makes links.
#[derive(Args)]
#[command(next_help_heading = "Which links can be made")]
pub struct LinkRules {
    /// New links a day for a workspace on the free tier
    #[arg(long, env = "YOURL_FREE_DAILY_LINKS", value_name = "N", default_value_t = DailyLinks::DEFAULT.free)]
    free_daily_links: u64,

    /// New links a day for a workspace on the pro tier
    #[arg(long, env = "YOURL_PRO_DAILY_LINKS", value_name = "N", default_value_t = DailyLinks::DEFAULT.pro)]
    pro_daily_links: u64,

    /// Allow links to hosts that are not public, such as those of an intranet
    #[arg(long, env = "YOURL_ALLOW_PRIVATE_DESTINATIONS", value_parser = BoolishValueParser::new())]
    allow_private_destinations: bool,

    /// Schemes that destinations may have besides http and https, such as mailto,tel
    #[arg(long, env = "YOURL_ALLOW_SCHEMES", value_name = "SCHEME,...", value_delimiter = ',')]
    #[arg(value_parser = service::check_scheme)]
    allow_schemes: Vec<String>,

    /// A Google API key, with which new destinations are looked up in Safe Browsing
    #[arg(long, env = "YOURL_SAFE_BROWSING_KEY", value_name = "KEY", hide_env_values = true)]
    safe_browsing_key: Option<String>,

    /// A stand-in for Safe Browsing, for tests
    #[arg(long, env = "YOURL_SAFE_BROWSING_URL", hide = true)]
    safe_browsing_url: Option<String>,
}

impl LinkRules {
    pub fn apply(&self, settings: &mut Settings) {
        settings.daily_links =
            DailyLinks { free: self.free_daily_links, pro: self.pro_daily_links };
        settings.allow_private_destinations = self.allow_private_destinations;
        settings.extra_schemes.clone_from(&self.allow_schemes);
        let key = self.safe_browsing_key.clone().filter(|key| !key.is_empty());
        settings.safe_browsing =
            key.map(|api_key| SafeBrowsing { api_key, endpoint: self.safe_browsing_url.clone() });
    }
}

/// For whichever process counts clicks.
#[derive(Args)]
#[command(next_help_heading = "Counting clicks")]
pub struct Counting {
    /// An MMDB file, which adds cities [default: the built-in country table]
    #[arg(long, env = "YOURL_GEOIP", value_name = "FILE")]
    pub geoip: Option<PathBuf>,

    /// How long individual clicks are kept; daily totals are kept for ever
    #[arg(long, env = "YOURL_RETENTION", value_name = "DURATION", default_value = "365d")]
    #[arg(value_parser = values::duration("1d", "36500d"))]
    pub retention: Duration,
}

#[derive(Args)]
#[command(next_help_heading = "Firebase sign-in")]
pub struct SignIn {
    /// The project's web API key; the emulator needs none
    #[arg(long, env = "YOURL_FIREBASE_API_KEY", value_name = "KEY", hide_env_values = true)]
    pub firebase_api_key: Option<String>,

    /// An OAuth client's id, which turns Google sign-in on
    #[arg(
        long,
        env = "YOURL_GOOGLE_CLIENT_ID",
        value_name = "ID",
        requires = "google_client_secret"
    )]
    pub google_client_id: Option<String>,

    /// That client's secret
    #[arg(long, env = "YOURL_GOOGLE_CLIENT_SECRET", value_name = "SECRET", hide_env_values = true)]
    #[arg(requires = "google_client_id")]
    pub google_client_secret: Option<String>,

    /// A stand-in for Google's OAuth service, for tests
    #[arg(long, env = "YOURL_GOOGLE_OAUTH_URL", hide = true)]
    pub google_oauth_url: Option<String>,

    /// A stand-in for the server of Firebase's signing keys, for tests
    #[arg(long, env = "YOURL_FIREBASE_KEYS_URL", hide = true)]
    pub firebase_keys_url: Option<String>,
}

/// A variable that is set to nothing counts as not set.
pub fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}
