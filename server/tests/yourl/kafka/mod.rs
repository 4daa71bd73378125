//! Real processes on Kafka.
//!
//! The cases share a broker and a PostgreSQL server, and each has a topic and a database of its
//! own. A test that kills a broker, or needs TLS, starts one.

mod connecting;
mod counting;
mod messages;
mod topics;

use std::sync::{Arc, LazyLock};

use clicks::{Batch, Kafka, Queue};
use libtest_mimic::Trial;
use rdkafka::ClientConfig;
use store::{ClusterUrl, Row};
use testkit::TestServer;

use crate::{
    fleet::counting::click,
    harness::{Deployment, case_trials, wait},
};

pub struct Servers {
    kafka: TestServer,
    postgres: TestServer,
}

impl Servers {
    fn start() -> Option<Self> {
        let kafka = TestServer::start("kafka", &[])?;
        Some(Self { kafka, postgres: TestServer::start("postgres", &[])? })
    }

    /// Its topic has its name, and does not exist yet.
    fn without_topic(&self) -> Deployment {
        let fleet = Deployment::postgres(&self.postgres);
        let url = format!("kafka://{}/{}?partitions=4", self.kafka.host(), fleet.name);
        fleet.with("YOURL_QUEUE", &url)
    }

    fn deploy(&self) -> Deployment {
        let fleet = self.without_topic();
        fleet.run(&["init"]).ok();
        fleet
    }

    /// For doing what an operator would do with Kafka's own tools.
    fn client(&self) -> ClientConfig {
        let mut config = ClientConfig::new();
        config.set("bootstrap.servers", self.kafka.host());
        config
    }
}

pub fn trials() -> Vec<Trial> {
    let servers = Arc::new(LazyLock::new(Servers::start));
    let on_the_servers = move |case: fn(&Servers)| LazyLock::force(&servers).as_ref().map(case);
    case_trials("", &[counting::CASES, messages::CASES, topics::CASES], on_the_servers)
}

fn queue(fleet: &Deployment) -> Kafka {
    let url = ClusterUrl::parse(fleet.variable("YOURL_QUEUE"), "kafka://", 9092, &["partitions"]);
    Kafka::new(&url.unwrap()).unwrap()
}

/// As an instance does.
fn publish(queue: &Kafka, batches: &[Batch]) {
    wait(async {
        let mut publisher = queue.publisher().await.unwrap();
        for batch in batches {
            publisher.accept(batch.clone()).await.unwrap();
        }
        publisher.flush().await.unwrap();
    });
}

/// Each has one click on every one of these links.
fn batches(links: &[Row], count: usize) -> Vec<Batch> {
    (0..count).map(|_| Batch::of(rand::random(), links.iter().map(click))).collect()
}
