//! Creates the topic, and checks that it is safe to use. Everything here blocks.

use std::time::Duration;

use futures::executor::block_on;
use rdkafka::{
    admin::{
        AdminClient, AdminOptions, ConfigResource, NewTopic, ResourceSpecifier, TopicReplication,
    },
    consumer::{BaseConsumer, Consumer as _},
    error::{KafkaError, RDKafkaErrorCode},
};

use super::{
    client::{Client, Log},
    cluster::{Cluster, unusable},
    message::BROKER_BYTES,
};
use crate::{
    Result,
    queue::{LONGEST_RETENTION_DAYS, failed},
};

const DEADLINE: Duration = Duration::from_secs(30);
const GREETINGS: usize = 5;
const TIME_TO_GREET: Duration = Duration::from_secs(2);
const DAY_MILLIS: u64 = 24 * 60 * 60 * 1000;
const RETENTION_MILLIS: u64 = 7 * DAY_MILLIS;
const MOST_REPLICAS: usize = 3;

pub(super) fn create(cluster: &Cluster) -> Result<()> {
    let replicas = count_brokers(cluster)?.min(MOST_REPLICAS);
    let admin = Client::<AdminClient<Log>>::open_blocking(&cluster.config())?;
    let options =
        AdminOptions::new().request_timeout(Some(DEADLINE)).operation_timeout(Some(DEADLINE / 2));

    // One broker may be down, wherever there is more than one.
    let in_sync = replicas.saturating_sub(1).max(1).to_string();
    let (retention, roll) = (RETENTION_MILLIS.to_string(), DAY_MILLIS.to_string());
    let bytes = BROKER_BYTES.to_string();
    let replication = TopicReplication::Fixed(replicas as i32);
    let topic = NewTopic::new(&cluster.topic, cluster.partitions, replication)
        .set("min.insync.replicas", &in_sync)
        .set("cleanup.policy", "delete")
        .set("retention.ms", &retention)
        .set("segment.ms", &roll)
        .set("compression.type", "producer")
        .set("max.message.bytes", &bytes);
    let doing = format!("creating {}", cluster.topic);
    let replies = block_on(admin.create_topics([&topic], &options));
    let refusal = match replies.map_err(|error| failed(&doing, error))?.pop() {
        // A user who may not create topics can still use one that an operator has made.
        Some(Err((_, code))) if code != RDKafkaErrorCode::TopicAlreadyExists => Some(code),
        Some(Err(_)) | None => None,
        Some(Ok(_)) => return Ok(()),
    };

    let doing_now = format!("reading the settings of {}", cluster.topic);
    let resource = ResourceSpecifier::Topic(&cluster.topic);
    let replies = block_on(admin.describe_configs([&resource], &options));
    let found =
        replies.map_err(|error| failed(&doing_now, error))?.pop().and_then(|reply| reply.ok());
    // The library gives a refusal as an empty list.
    match (found.filter(|settings| !settings.entries.is_empty()), refusal) {
        (Some(settings), _) => check(&settings)
            .map_err(|cause| unusable(format!("the topic {} {cause}", cluster.topic))),
        (None, Some(code)) => Err(failed(&doing, code)),
        (None, None) => Err(failed(&doing_now, "none came; this takes the right DescribeConfigs")),
    }
}

/// Through a consumer, since an admin client does not say why it cannot connect.
fn count_brokers(cluster: &Cluster) -> Result<usize> {
    let client = Client::<BaseConsumer<Log>>::open_blocking(&cluster.config())?;
    for _ in 0..GREETINGS {
        if let Ok(metadata) = client.fetch_metadata(Some(&cluster.topic), TIME_TO_GREET) {
            return Ok(metadata.brokers().len());
        }
        while let Some(event) = client.poll(Duration::from_millis(10)) {
            match event {
                Err(KafkaError::MessageConsumption(RDKafkaErrorCode::Authentication)) => {
                    return Err(unusable("Kafka refused the user, the password or the mechanism"));
                }
                Err(KafkaError::MessageConsumption(RDKafkaErrorCode::SSL)) => {
                    return Err(unusable(
                        "TLS with Kafka failed: check the brokers' certificates, and ca",
                    ));
                }
                _ => {}
            }
        }
    }
    Err(failed("connecting", "Kafka does not answer"))
}

/// Says what is wrong with a topic that was there already.
fn check(settings: &ConfigResource) -> Result<(), String> {
    let text = |name: &str| settings.get(name).and_then(|it| it.value.clone()).unwrap_or_default();
    let number = |name: &str| text(name).parse::<u64>().ok();
    let too_long = |cause: &str| {
        format!(
            "can keep a message for over {LONGEST_RETENTION_DAYS} days, after which its clicks \
             could be counted twice: {cause}"
        )
    };
    if text("cleanup.policy") != "delete" {
        return Err(too_long("set cleanup.policy to delete"));
    }
    // A message goes with its segment, whose newest message may be `segment.ms` younger.
    // A retention of -1 has no end.
    let longest = number("retention.ms")
        .and_then(|retention| retention.checked_add(number("segment.ms").unwrap_or(0)));
    if longest.is_none_or(|millis| millis > u64::from(LONGEST_RETENTION_DAYS) * DAY_MILLIS) {
        let (retention, roll) = (text("retention.ms"), text("segment.ms"));
        return Err(too_long(&format!("lower retention.ms ({retention}) or segment.ms ({roll})")));
    }
    if number("max.message.bytes").is_some_and(|bytes| bytes < BROKER_BYTES as u64) {
        return Err(format!("cannot take a full batch: raise max.message.bytes to {BROKER_BYTES}"));
    }
    if matches!(text("compression.type").as_str(), "gzip" | "zstd") {
        return Err(
            "has a compression that yourl cannot read: set compression.type to producer".into()
        );
    }
    Ok(())
}
