//! Counting exactly once, whatever Pub/Sub and the workers do.

use std::{thread, time::Duration};

use base64::{Engine, engine::general_purpose::STANDARD};
use bytes::Bytes;
use clicks::{Batch, Click, Network};
use model::Timestamp;
use serde_json::json;
use store::{Row, Table};

use super::Emulators;
use crate::harness::{BROWSER, Case, Client, Deployment, PROJECT, becomes, cases};

pub const CASES: &[Case<Emulators>] = cases![
    counts_are_exact_with_shuffled_duplicates_and_killed_workers,
    no_message_is_leased_to_a_worker_that_has_gone,
    an_unreadable_message_is_set_aside_and_blocks_nothing,
    an_instance_publishes_its_last_clicks_at_sigterm,
];

/// By then Pub/Sub has delivered again whatever a killed worker held.
const PAST_THE_LEASE: Duration = Duration::from_secs(13);

/// On this row of `urls`.
pub fn click(link: &Row) -> Click<'static> {
    Click {
        link: link.required("link_id").unwrap(),
        owner: link.required("owner_user_id").unwrap(),
        at: Timestamp::now().as_millisecond(),
        is_head: false,
        is_prefetch: false,
        is_qr: false,
        variant: 0,
        visitor: rand::random(),
        network: Network::default(),
        country: None,
        user_agent: BROWSER.as_bytes(),
        referrer: b"",
    }
}

/// A batch with `each` clicks on every one of these rows of `urls`.
fn message(links: &[Row], each: usize) -> Bytes {
    let visits = links.iter().cycle().take(links.len() * each).map(click);
    Batch::of(rand::random(), visits).to_message()
}

fn publish(emulators: &Emulators, fleet: &Deployment, messages: &[Bytes]) {
    let messages: Vec<_> =
        messages.iter().map(|data| json!({ "data": STANDARD.encode(data) })).collect();
    let path = format!("/v1/projects/{PROJECT}/topics/{}:publish", fleet.name);
    Client::new(&emulators.pubsub.host()).post(&path, json!({ "messages": messages })).is(200);
}

fn counts_are_exact_with_shuffled_duplicates_and_killed_workers(emulators: &Emulators) {
    let fleet = emulators.deploy();
    let app = fleet.serve(&[]);
    let user = app.user();
    let codes: Vec<_> = (0..6).map(|_| user.new_link()).collect();
    let links = fleet.rows(Table::Urls);
    let batches: Vec<_> = (0..40).map(|_| message(&links, 5)).collect();
    let mut messages: Vec<_> = batches.iter().cycle().take(3 * batches.len()).cloned().collect();
    messages.sort_by_cached_key(|_| rand::random::<u64>());

    let mut workers = [fleet.worker(), fleet.worker(), fleet.worker()];
    for (round, some) in messages.chunks(15).enumerate() {
        publish(emulators, &fleet, some);
        // Kills matter only once the workers have got going.
        if round == 0 {
            becomes(true, || user.clicks(&codes[0]) > 0);
        }
        thread::sleep(Duration::from_millis(rand::random::<u64>() % 1000));
        let victim = &mut workers[usize::from(rand::random::<u8>()) % 3];
        victim.kill();
        *victim = fleet.worker();
    }
    codes.iter().for_each(|code| user.await_clicks(code, 200));

    publish(emulators, &fleet, &batches);
    thread::sleep(PAST_THE_LEASE);
    publish(emulators, &fleet, &[message(&links, 1)]);
    codes.iter().for_each(|code| user.await_clicks(code, 201));
    becomes(json!(6 * 201), || user.read("/stats")["clicks"].clone());
}

/// Without the relay in `scripts/emulator`, the emulator never stops doing that.
fn no_message_is_leased_to_a_worker_that_has_gone(emulators: &Emulators) {
    let fleet = emulators.deploy();
    let app = fleet.serve(&[]);
    let user = app.user();
    let code = user.new_link();
    for (clicks, is_killed) in [(1, false), (2, true)] {
        let mut worker = fleet.worker();
        app.visit(&code).is(302);
        user.await_clicks(&code, clicks);
        if !is_killed {
            worker.terminate();
            worker.finish().ok();
        }
        worker.kill();
    }

    let links = fleet.rows(Table::Urls);
    let pull = format!("/v1/projects/{PROJECT}/subscriptions/{}-workers:pull", fleet.name);
    becomes(true, || {
        let messages = [message(&links, 1)];
        publish(emulators, &fleet, &messages);
        // An open stream takes a message within 50 ms.
        thread::sleep(Duration::from_secs(1));
        let request = json!({ "maxMessages": 100, "returnImmediately": true });
        let pulled = Client::new(&emulators.pubsub.host()).post(&pull, request).is(200).json();
        let received = pulled["receivedMessages"].as_array().cloned().unwrap_or_default();
        received.iter().any(|it| it["message"]["data"] == STANDARD.encode(&messages[0]))
    });
}

fn an_unreadable_message_is_set_aside_and_blocks_nothing(emulators: &Emulators) {
    let fleet = emulators.deploy();
    let (app, _worker) = (fleet.serve(&[]), fleet.worker());
    let user = app.user();
    let code = user.new_link();
    let links = fleet.rows(Table::Urls);
    let cut_short = message(&links, 9).slice(..200);
    publish(
        emulators,
        &fleet,
        &[Bytes::from_static(b"not a batch"), cut_short, message(&links, 2)],
    );
    app.visit(&code).is(302);

    becomes(2, || fleet.rows(Table::UnreadableMessages).len());
    user.await_clicks(&code, 3);
}

fn an_instance_publishes_its_last_clicks_at_sigterm(emulators: &Emulators) {
    let fleet = emulators.deploy();
    let (mut leaving, staying, mut worker) = (fleet.serve(&[]), fleet.serve(&[]), fleet.worker());
    let user = staying.user();
    let code = user.new_link();
    leaving.visit(&code).is(302);
    user.await_clicks(&code, 1);

    for _ in 0..20 {
        leaving.visit(&code).is(302);
    }
    leaving.process.terminate();
    leaving.process.finish().ok();
    user.await_clicks(&code, 21);
    worker.terminate();
    worker.finish().ok();
}
