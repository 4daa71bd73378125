//! Parsers for the values of options. clap puts the option's name before their errors.

use std::{ffi::OsStr, net::IpAddr, time::Duration};

use clap::{Arg, Command, builder::TypedValueParser, error::ErrorKind};
use ipnet::IpNet;
use jiff::{Span, SpanRelativeTo};
use service::{RedisAddress, WriteRate};
use url::Url;

// These three have no `PartialEq`, so that each use is a `match`, which a new back end must join.
#[derive(Clone)]
#[cfg_attr(
    not(all(feature = "bigtable", feature = "cassandra", feature = "postgres")),
    allow(dead_code)
)]
pub enum StoreChoice {
    Sqlite,
    Postgres { url: String },
    Cassandra(store::ClusterUrl),
    Bigtable { project: String, instance: String },
}

#[derive(Clone)]
#[cfg_attr(not(all(feature = "kafka", feature = "pubsub")), allow(dead_code))]
pub enum QueueChoice {
    Local,
    Kafka { url: store::ClusterUrl },
    PubSub { project: String, topic: String },
}

#[derive(Clone, Debug)]
#[cfg_attr(not(feature = "firebase"), allow(dead_code))]
pub enum AuthChoice {
    Local,
    Firebase { project: String },
}

/// What a kind of store can do. Ask this, not which kind it is.
pub struct StoreCapabilities {
    pub name: &'static str,
    /// Any command creates its tables, and a server prints the set-up link. Otherwise that takes
    /// `yourl init`, and its wider role.
    pub sets_itself_up: bool,
    /// Several instances can use it. Otherwise only the one that holds the data folder's journal.
    pub is_shared: bool,
    /// For a new store. One worker at a time counts in each, so this bounds how many can be busy.
    pub shards: u16,
}

/// What a way of signing in can do.
pub struct AuthCapabilities {
    /// Passwords are in YouRL's own store, so its commands can set and reset them.
    pub stores_passwords: bool,
    pub verifies_addresses: bool,
}

impl StoreChoice {
    pub fn capabilities(&self) -> StoreCapabilities {
        match self {
            Self::Sqlite => StoreCapabilities {
                name: "SQLite",
                sets_itself_up: true,
                is_shared: false,
                shards: 1,
            },
            Self::Postgres { .. } => StoreCapabilities {
                name: "PostgreSQL",
                sets_itself_up: true,
                is_shared: true,
                shards: 4,
            },
            Self::Cassandra(_) => StoreCapabilities {
                name: "Cassandra",
                sets_itself_up: false,
                is_shared: true,
                shards: 8,
            },
            Self::Bigtable { .. } => StoreCapabilities {
                name: "Bigtable",
                sets_itself_up: false,
                is_shared: true,
                shards: 8,
            },
        }
    }
}

impl AuthChoice {
    pub fn capabilities(&self) -> AuthCapabilities {
        match self {
            Self::Local => AuthCapabilities { stores_passwords: true, verifies_addresses: false },
            Self::Firebase { .. } => {
                AuthCapabilities { stores_passwords: false, verifies_addresses: true }
            }
        }
    }
}

pub fn store(text: &str) -> Result<StoreChoice, &'static str> {
    match (text, names(text, "bigtable://")) {
        ("sqlite", _) => Ok(StoreChoice::Sqlite),
        _ if postgres(text).is_ok() => Ok(StoreChoice::Postgres { url: text.to_owned() }),
        _ if text.starts_with("cassandra://") => {
            store::ClusterUrl::parse(text, "cassandra://", 9042, &["datacenter"])
                .map(StoreChoice::Cassandra)
        }
        (_, Some([project, instance])) => Ok(StoreChoice::Bigtable { project, instance }),
        _ => Err("expected sqlite, postgres://USER@HOST/DATABASE, cassandra://HOST/KEYSPACE or \
             bigtable://PROJECT/INSTANCE"),
    }
}

fn postgres(text: &str) -> Result<String, &'static str> {
    let is_postgres =
        ["postgres://", "postgresql://"].iter().any(|scheme| text.starts_with(scheme));
    is_postgres.then(|| text.to_owned()).ok_or("expected postgres://USER@HOST/DATABASE")
}

/// Has a parser's errors leave the value out, since it may hold a password.
#[derive(Clone)]
pub struct Unquoted<T>(pub fn(&str) -> Result<T, &'static str>);

impl<T: Clone + Send + Sync + 'static> TypedValueParser for Unquoted<T> {
    type Value = T;

    fn parse_ref(
        &self,
        _: &Command,
        option: Option<&Arg>,
        value: &OsStr,
    ) -> Result<T, clap::Error> {
        let name = option.and_then(Arg::get_long).unwrap_or_default();
        let refusal =
            |cause| clap::Error::raw(ErrorKind::ValueValidation, format!("--{name}: {cause}\n"));
        self.0(&value.to_string_lossy()).map_err(refusal)
    }
}

/// A variable that is set to nothing counts as not set.
pub fn replica(text: &str) -> Result<Option<String>, &'static str> {
    (!text.is_empty()).then(|| postgres(text)).transpose()
}

pub fn redis(text: &str) -> Result<Option<RedisAddress>, &'static str> {
    (!text.is_empty()).then(|| RedisAddress::parse(text)).transpose()
}

pub fn queue(text: &str) -> Result<QueueChoice, &'static str> {
    match (text, names(text, "pubsub://")) {
        ("local", _) => Ok(QueueChoice::Local),
        (_, Some([project, topic])) => Ok(QueueChoice::PubSub { project, topic }),
        _ if text.starts_with("kafka://") => {
            let url =
                store::ClusterUrl::parse(text, "kafka://", 9092, &["mechanism", "partitions"])?;
            Ok(QueueChoice::Kafka { url })
        }
        _ => Err("expected local, kafka://HOST:PORT/TOPIC or pubsub://PROJECT/TOPIC"),
    }
}

pub fn auth(text: &str) -> Result<AuthChoice, &'static str> {
    match (text, names(text, "firebase://")) {
        ("local", _) => Ok(AuthChoice::Local),
        (_, Some([project])) => Ok(AuthChoice::Firebase { project }),
        _ => Err("expected local or firebase://PROJECT"),
    }
}

fn names<const N: usize>(text: &str, scheme: &str) -> Option<[String; N]> {
    let is_name = |name: &str| {
        (1..=255).contains(&name.len())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:".contains(c))
    };
    let names =
        text.strip_prefix(scheme)?.split('/').map(|name| is_name(name).then(|| name.to_owned()));
    names.collect::<Option<Vec<_>>>()?.try_into().ok()
}

pub fn base_url(text: &str) -> Result<Url, &'static str> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or("expected a URL such as https://s.example")?;
    if url.as_str() != format!("{}/", url.origin().ascii_serialization()) {
        return Err(
            "expected only a scheme, a host and perhaps a port: YouRL cannot live under a path",
        );
    }
    Ok(url)
}

/// An address alone stands for itself.
pub fn network(text: &str) -> Result<IpNet, &'static str> {
    let text = text.trim();
    let network = text.parse().ok().or_else(|| text.parse::<IpAddr>().ok().map(IpNet::from));
    network.ok_or("expected an address or a range, such as 10.0.0.0/8")
}

/// A parser of durations from `least` to `most`, which are written as the user would write them.
pub fn duration(
    least: &'static str,
    most: &'static str,
) -> impl Fn(&str) -> Result<Duration, String> + Clone + Send + Sync {
    fn parse(text: &str) -> Option<Duration> {
        text.parse::<Span>()
            .ok()?
            .to_duration(SpanRelativeTo::days_are_24_hours())
            .ok()?
            .try_into()
            .ok()
    }
    move |text| {
        let allowed = |duration: &Duration| (parse(least)..=parse(most)).contains(&Some(*duration));
        parse(text)
            .filter(allowed)
            .ok_or_else(|| format!("expected a duration from {least} to {most}"))
    }
}

/// A parser of sizes such as `64MiB`, from `least` bytes up.
pub fn size(least: u64) -> impl Fn(&str) -> Result<u64, String> + Clone + Send + Sync {
    move |text| {
        let units = [("KiB", 1 << 10), ("MiB", 1 << 20), ("GiB", 1 << 30)];
        let in_units = |(name, bytes): (&str, u64)| {
            text.strip_suffix(name)?.trim().parse::<u64>().ok()?.checked_mul(bytes)
        };
        let bytes = units.into_iter().find_map(in_units).filter(|&bytes| bytes >= least);
        bytes.ok_or_else(|| {
            format!("expected a size in KiB, MiB or GiB, of at least {}KiB", least >> 10)
        })
    }
}

pub fn write_rate(text: &str) -> Result<WriteRate, &'static str> {
    let figure =
        |text: &str, most| text.trim().parse().ok().filter(|figure| (1..=most).contains(figure));
    let rate = text.split_once('/').and_then(|(rate, burst)| {
        Some(WriteRate { per_minute: figure(rate, 60_000)?, burst: figure(burst, 1_000_000)? })
    });
    rate.ok_or("expected requests a minute (1 to 60000) and a burst (1 to 1000000), such as 60/100")
}

pub fn log_filter(text: &str) -> Result<String, String> {
    // A variable that is set to nothing would otherwise silence even errors.
    if text.is_empty() {
        return Ok("info".into());
    }
    // To tracing, any other word is the name of a module, and silences all the rest.
    if !text.contains('=') && text.parse::<tracing::level_filters::LevelFilter>().is_err() {
        return Err("expected error, warn, info or debug".into());
    }
    let filter = tracing_subscriber::EnvFilter::try_new(text);
    filter.map(|_| text.to_owned()).map_err(|error| error.to_string())
}
