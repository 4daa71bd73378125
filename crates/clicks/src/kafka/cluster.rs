//! Where the queue is, and who we are to it.

use std::fs::File;

use rdkafka::ClientConfig;
use store::ClusterUrl;

use crate::{Error, Result};

/// Each has one reader at a time, so this bounds how many workers can be busy.
const PARTITIONS: i32 = 12;
const MOST_PARTITIONS: i32 = 1000;
const MECHANISMS: [&str; 3] = ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"];

/// It has no `Debug`, since it holds the password.
#[derive(Clone)]
pub(super) struct Cluster {
    pub topic: String,
    /// For a new topic.
    pub partitions: i32,
    shared: ClientConfig,
}

impl Cluster {
    pub fn new(url: &ClusterUrl) -> Result<Self> {
        let topic = url.name.clone();
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
        if topic.len() > 249 || !topic.chars().all(is_allowed) {
            return Err(unusable("a topic's name has up to 249 letters, digits, `-`, `_` and `.`"));
        }
        let partitions =
            url.parameter("partitions").map_or(Some(PARTITIONS), |text| text.parse().ok());
        let partitions = partitions
            .filter(|count| (1..=MOST_PARTITIONS).contains(count))
            .ok_or_else(|| unusable(format!("partitions is from 1 to {MOST_PARTITIONS}")))?;

        let mut shared = ClientConfig::new();
        shared
            .set("bootstrap.servers", url.hosts.join(","))
            .set("client.id", "yourl")
            .set("allow.auto.create.topics", "false")
            // So that a missing topic is reported as that, before a round's deadline.
            .set("topic.metadata.propagation.max.ms", "5000")
            .set("reconnect.backoff.max.ms", "2000")
            .set("socket.keepalive.enable", "true")
            .set("enable.metrics.push", "false");
        secure(&mut shared, url)?;
        Ok(Self { topic, partitions, shared })
    }

    pub fn config(&self) -> ClientConfig {
        self.shared.clone()
    }

    /// For a client that reads the workers' offsets, or is one of them.
    pub fn group_config(&self) -> ClientConfig {
        let mut config = self.config();
        config.set("group.id", format!("{}-workers", self.topic));
        config
    }
}

fn secure(config: &mut ClientConfig, url: &ClusterUrl) -> Result<()> {
    let protocol = match (url.login.is_some(), url.uses_tls) {
        (false, false) => "plaintext",
        (false, true) => "ssl",
        (true, false) => "sasl_plaintext",
        (true, true) => "sasl_ssl",
    };
    config.set("security.protocol", protocol);
    if let Some(ca) = &url.ca {
        File::open(ca).map_err(|error| unusable(format!("cannot read the ca {ca}: {error}")))?;
        config.set("ssl.ca.location", ca);
    }
    let mechanism = url.parameter("mechanism");
    let Some((user, password)) = &url.login else {
        return mechanism.map_or(Ok(()), |_| Err(unusable("mechanism needs USER:PASSWORD@")));
    };
    let wanted = mechanism.unwrap_or("plain");
    let mechanism = MECHANISMS.into_iter().find(|known| known.eq_ignore_ascii_case(wanted));
    let mechanism =
        mechanism.ok_or_else(|| unusable("mechanism is plain, scram-sha-256 or scram-sha-512"))?;
    config.set("sasl.mechanism", mechanism);
    config.set("sasl.username", user).set("sasl.password", password);
    Ok(())
}

pub(super) fn unusable(cause: impl Into<String>) -> Error {
    Error::UnusableQueue(cause.into())
}
