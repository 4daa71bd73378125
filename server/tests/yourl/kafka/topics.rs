//! `yourl init` makes the topic, and nothing else does.

use rdkafka::{
    admin::{AdminClient, AdminOptions, NewTopic, ResourceSpecifier, TopicReplication},
    client::DefaultClientContext,
};

use super::Servers;
use crate::harness::{Case, Deployment, PATIENCE, assert_has, becomes, cases, poll, wait};

pub const CASES: &[Case<Servers>] = cases![
    init_makes_the_topic_and_is_safe_to_repeat,
    init_refuses_a_topic_that_is_not_safe,
    clicks_wait_for_a_missing_topic,
];

type Admin = AdminClient<DefaultClientContext>;

/// 0 if there is no such topic.
fn partitions(admin: &Admin, topic: &str) -> usize {
    let all = admin.inner().fetch_metadata(None, PATIENCE).unwrap();
    all.topics().iter().find(|it| it.name() == topic).map_or(0, |it| it.partitions().len())
}

fn init_makes_the_topic_and_is_safe_to_repeat(servers: &Servers) {
    let (fleet, admin) = (servers.deploy(), servers.client().create::<Admin>().unwrap());
    assert_has(&fleet.run(&["init"]).ok(), "The topic is ready.");
    becomes(4, || partitions(&admin, &fleet.name));

    let topic = ResourceSpecifier::Topic(&fleet.name);
    let found = wait(admin.describe_configs([&topic], &AdminOptions::new())).unwrap();
    let settings = found[0].as_ref().unwrap();
    for (name, value) in
        [("retention.ms", "604800000"), ("segment.ms", "86400000"), ("min.insync.replicas", "1")]
    {
        assert_eq!(settings.get(name).unwrap().value.as_deref(), Some(value), "{name}");
    }
}

fn init_refuses_a_topic_that_is_not_safe(servers: &Servers) {
    let admin = servers.client().create::<Admin>().unwrap();
    let days = |days: u64| (days * 86_400_000).to_string();
    // By default, a message is kept for 7 days and a segment is written for 7.
    for (name, value, refusal) in [
        ("retention.ms", days(24), None),
        ("retention.ms", days(25), Some("counted twice")),
        ("retention.ms", "-1".to_owned(), Some("retention.ms (-1)")),
        ("segment.ms", days(25), Some("counted twice")),
        ("cleanup.policy", "compact".to_owned(), Some("cleanup.policy")),
        ("max.message.bytes", "1000000".to_owned(), Some("max.message.bytes")),
        ("compression.type", "zstd".to_owned(), Some("compression.type")),
    ] {
        let cli = Deployment::embedded();
        let topic = NewTopic::new(&cli.name, 1, TopicReplication::Fixed(1)).set(name, &value);
        let made = wait(admin.create_topics([&topic], &AdminOptions::new())).unwrap();
        assert!(made[0].is_ok(), "{made:?}");
        poll(|| partitions(&admin, &cli.name), |count| *count > 0);

        let url = format!("kafka://{}/{}", servers.kafka.host(), cli.name);
        let outcome = cli.run(&["init", "--queue", &url]);
        assert_eq!(outcome.status.success(), refusal.is_none(), "{name}={value}: {outcome:?}");
        if let Some(refusal) = refusal {
            assert_has(&outcome.stderr, refusal);
        }
    }
}

/// The broker would make it, with a retention that nobody has checked, if a client let it.
fn clicks_wait_for_a_missing_topic(servers: &Servers) {
    let (fleet, admin) = (servers.without_topic(), servers.client().create::<Admin>().unwrap());
    let mut app = fleet.serve(&[]);
    let (mut worker, user) = (fleet.worker(), app.user());
    let code = user.new_link();
    app.visit(&code).is(302);
    app.process.await_output("clicks will wait in the journal");
    worker.await_output("counting was interrupted");
    assert_eq!(partitions(&admin, &fleet.name), 0);

    fleet.run(&["init"]).ok();
    user.await_clicks(&code, 1);
}
