//! Counting exactly once, whatever the brokers and the workers do.

use clicks::Queue;
use rdkafka::{
    Offset, TopicPartitionList,
    consumer::{BaseConsumer, CommitMode, Consumer},
};
use serde_json::json;
use store::Table;
use testkit::TestServer;

use super::{Servers, batches, publish, queue};
use crate::harness::{Case, Deployment, Metrics, becomes, cases};

pub const CASES: &[Case<Servers>] = cases![
    counts_are_exact_while_workers_join_leave_and_are_killed,
    a_rewound_offset_adds_nothing,
    the_lag_shows_what_a_stuck_worker_has_not_counted,
];

fn counts_are_exact_while_workers_join_leave_and_are_killed(servers: &Servers) {
    let fleet = servers.deploy();
    let (app, queue) = (fleet.serve(&[]), queue(&fleet));
    let user = app.user();
    let codes: Vec<_> = (0..6).map(|_| user.new_link()).collect();
    let links = fleet.rows(Table::Urls);
    // Each change of the group comes while a wave is on its way, and each batch comes twice.
    let wave = || {
        let wave = batches(&links, 20);
        publish(&queue, &[wave.clone(), wave].concat());
    };
    let reaches = |clicks| codes.iter().for_each(|code| user.await_clicks(code, clicks));

    wave();
    let mut first = fleet.worker();
    reaches(20);

    let (mut second, _third) = (fleet.worker(), fleet.worker());
    wave();
    reaches(40);

    wave();
    first.terminate();
    first.finish().ok();
    reaches(60);

    wave();
    second.kill();
    wave();
    becomes(Some(0), || queue.waiting_messages());
    reaches(100);
    becomes(json!(600), || user.read("/stats")["clicks"].clone());
}

fn a_rewound_offset_adds_nothing(servers: &Servers) {
    let fleet = servers.deploy();
    let (app, mut worker, queue) = (fleet.serve(&[]), fleet.worker(), queue(&fleet));
    let user = app.user();
    let code = user.new_link();
    publish(&queue, &batches(&fleet.rows(Table::Urls), 30));
    user.await_clicks(&code, 30);
    worker.terminate();
    worker.finish().ok();
    becomes(Some(0), || queue.waiting_messages());

    let mut start = TopicPartitionList::new();
    start.add_partition_range(&fleet.name, 0, 3);
    start.set_all_offsets(Offset::Offset(0)).unwrap();
    let group = format!("{}-workers", fleet.name);
    let operator: BaseConsumer = servers.client().set("group.id", group).create().unwrap();
    becomes(Ok(()), || operator.commit(&start, CommitMode::Sync));
    becomes(Some(30), || queue.waiting_messages());

    let _worker = fleet.worker();
    becomes(Some(0), || queue.waiting_messages());
    app.visit(&code).is(302);
    user.await_clicks(&code, 31);
}

fn the_lag_shows_what_a_stuck_worker_has_not_counted(servers: &Servers) {
    let fleet = servers.deploy();
    let (behind, proxy) = fleet.behind_proxy();
    let (metrics, behind) = Metrics::of(&behind);
    let (app, _worker) = (fleet.serve(&[]), behind.worker());
    let user = app.user();
    let code = user.new_link();
    let lag_becomes = |lag: f64| {
        let line = |line: &str| line.strip_prefix("yourl_queue_lag_messages ")?.parse::<f64>().ok();
        becomes(Some(lag), || metrics.text().lines().find_map(line));
    };
    lag_becomes(0.0);

    proxy.cut();
    publish(&queue(&fleet), &batches(&fleet.rows(Table::Urls), 7));
    becomes(true, || metrics.value("yourl_queue_lag_seconds") > 2.0);
    lag_becomes(7.0);

    proxy.restore();
    user.await_clicks(&code, 7);
    lag_becomes(0.0);
}

#[test]
fn counts_are_exact_through_a_killed_and_restarted_broker() {
    let Some(mut broker) = TestServer::start("kafka", &[]) else { return };
    let fleet = Deployment::embedded().with("YOURL_QUEUE", &broker.url);
    fleet.run(&["init"]).ok();
    let (app, mut worker) = (fleet.serve(&[]), fleet.worker());
    let user = app.user();
    let code = user.new_link();
    let visit = |count: usize| (0..count).for_each(|_| _ = app.visit(&code).is(302));
    visit(5);
    user.await_clicks(&code, 5);

    visit(10);
    broker.kill();
    visit(10);
    worker.await_output("Kafka's client reports a failure");
    broker.restart();
    visit(10);

    user.await_clicks(&code, 35);
    let queue = queue(&fleet);
    becomes(Some(0), || queue.waiting_messages());
    assert_eq!(user.clicks(&code), 35);
}
