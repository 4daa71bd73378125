//! Which changes and clicks are told, and that none is lost or made up.

use std::{
    collections::BTreeSet,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering},
    },
    time::Duration,
};

use clicks::{Batch, Click, GeoIp, Network, Sink, Worker};
use futures::TryStreamExt;
use model::{BulkAction, Link, StatsQuery};
use serde_json::{Value, json};
use service::{ExportFormat, Settings};
use store::{Store, Table};
use testkit::{Fault, Faulty, Gate, Kind, Page, Site};

use super::{Received, Receiver, hooked, owner, reaching_loopback};
use crate::{
    checks::network::{LIMITS, OPEN, fetcher},
    people::BOB,
    world::{FIREFOX, NEW, OLD, Roles, SETTLED, World, draft, patch, query},
};

fn clicks_in(requests: &[Received]) -> Vec<usize> {
    requests.iter().map(|it| it.json()["data"]["clicks"].as_array().unwrap().len()).collect()
}

#[tokio::test]
async fn a_links_life_is_told_in_order_with_the_link_as_the_api_shows_it() {
    let (world, ann, receiver, _) = hooked().await;
    let created = world.alias(&ann, "menu").await.unwrap();
    let edited = world.edit(&ann, "menu", json!({ "long_url": NEW })).await.unwrap();
    world.edit(&ann, "menu", json!({ "long_url": NEW })).await.unwrap();
    world.service.link_updater.delete(ann.as_editor(), "menu").await.unwrap();
    world.alias(&world.user(BOB).await, "his").await.unwrap();

    let bodies: Vec<_> = world.deliver(&receiver).await.iter().map(Received::json).collect();
    let body = |kind, link: &Link| json!({ "type": kind, "timestamp": "2027-01-05T10:00:00Z", "data": link });
    let deleted = Link { version: 3, ..edited.clone() };
    assert_eq!(
        bodies,
        [
            body("link.created", &created),
            body("link.updated", &edited),
            body("link.deleted", &deleted)
        ]
    );
    assert_eq!(world.rows(Table::WebhookOutbox).await, []);
}

#[tokio::test]
async fn the_trash_is_a_delete_and_a_restore_a_create() {
    let (world, ann, receiver, _) = hooked().await;
    world.alias(&ann, "menu").await.unwrap();
    for action in [BulkAction::Trash, BulkAction::Restore, BulkAction::Trash] {
        world.service.link_updater.act(ann.as_editor(), "menu", action).await.unwrap();
    }
    world.service.link_updater.delete(ann.as_editor(), "menu").await.unwrap();
    let told = ["link.created menu", "link.deleted menu"];
    assert_eq!(world.summaries(&receiver).await, [told, told].concat());
}

#[tokio::test]
async fn a_webhook_gets_only_its_events_and_its_tag_which_a_link_may_just_have_lost() {
    let (world, ann, receiver, id) = hooked().await;
    let filter = json!({ "events": ["link.updated", "link.clicked"], "tag": "PRINT" });
    world.edit_hook(&ann, &id, filter).await.unwrap();
    world.create(&ann, json!({ "alias": "in", "tags": ["Print"] })).await.unwrap();
    world.alias(&ann, "out").await.unwrap();
    world.click(&[("in", 2), ("out", 3)]).await;
    assert_eq!(clicks_in(&world.deliver(&receiver).await), [2]);

    for (code, change) in [
        ("out", json!({ "title": "A" })),
        ("in", json!({ "tags": [] })),
        ("in", json!({ "title": "B" })),
    ] {
        world.edit(&ann, code, change).await.unwrap();
    }
    assert_eq!(world.summaries(&receiver).await, ["link.updated in"]);
}

#[tokio::test]
async fn wherever_an_instance_dies_exactly_the_changes_that_it_made_are_told() {
    for writes in 0.. {
        let (world, ann, receiver, _) = hooked().await;
        let (doomed, is_dead) = world.doomed_instance(writes);
        let _ =
            doomed.link_creator.create(ann.as_editor(), draft(json!({ "alias": "menu" }))).await;
        let _ = doomed
            .link_updater
            .edit(ann.as_editor(), "menu", patch(json!({ "long_url": NEW })))
            .await;
        doomed.finish_writes().await;

        let version =
            world.service.link_finder.get(&ann, "menu").await.map_or(0, |link| link.version);
        let made = &["link.created menu", "link.updated menu"][..version as usize];
        assert_eq!(world.summaries(&receiver).await, made, "dead at write {writes}");
        world.wait(SETTLED);
        assert_eq!(world.deliver(&receiver).await, []);
        assert_eq!(world.rows(Table::WebhookOutbox).await, []);
        if !is_dead.load(Ordering::SeqCst) {
            assert_eq!(version, 2);
            break;
        }
    }
}

#[tokio::test]
async fn an_edit_is_told_once_it_has_landed_and_not_for_a_try_that_lost_its_race() {
    let (world, ann, receiver, _) = hooked().await;
    world.alias(&ann, "menu").await.unwrap();
    world.deliver(&receiver).await;

    let gate = Gate::new();
    world.once(Kind::WriteIf, Table::Urls, Fault::HoldRequest(gate.clone()));
    let rival = async {
        gate.reached().await;
        assert_eq!(world.deliver(&receiver).await, []);
        world.edit(&ann, "menu", json!({ "note": "Rival" })).await.unwrap();
        gate.open();
    };
    tokio::join!(world.edit(&ann, "menu", json!({ "title": "Slow" })), rival).0.unwrap();
    let shown = |it: &Received| {
        json!(["version", "note", "title"].map(|name| it.json()["data"][name].clone()))
    };
    let told: Vec<_> = world.deliver(&receiver).await.iter().map(shown).collect();
    assert_eq!(told, [json!([2, "Rival", null]), json!([3, "Rival", "Slow"])]);
}

#[tokio::test]
async fn many_edits_at_once_are_told_as_one_event_for_each_version() {
    let (world, ann, receiver, _) = hooked().await;
    world.alias(&ann, "menu").await.unwrap();
    let edits = (0..50).map(|n| world.edit(&ann, "menu", json!({ "note": n.to_string() })));
    futures::future::try_join_all(edits).await.unwrap();
    let versions = world
        .deliver(&receiver)
        .await
        .into_iter()
        .map(|it| it.json()["data"]["version"].as_u64().unwrap());
    assert_eq!(Vec::from_iter(versions), Vec::from_iter(1..=51));
}

#[tokio::test]
async fn a_click_is_told_even_if_an_outage_has_left_its_link_out_of_the_index() {
    let (world, ann, receiver, _) = hooked().await;
    world.fail(Kind::Write, Table::LinkIds);
    world.alias(&ann, "menu").await.unwrap();
    world.heal();
    world.click(&[("menu", 2)]).await;
    assert_eq!(clicks_in(&world.deliver(&receiver).await[1..]), [2]);
}

#[tokio::test]
async fn clicks_come_in_thousands_each_as_the_export_has_it() {
    let (world, ann, receiver, _) = hooked().await;
    world.alias(&ann, "menu").await.unwrap();
    world.deliver(&receiver).await;
    world.click(&[("menu", 2345)]).await;
    let requests = world.deliver(&receiver).await;
    assert_eq!(clicks_in(&requests), [1000, 1000, 345]);

    let query = StatsQuery::default();
    let export = world
        .service
        .stats
        .export_clicks(&ann, None, &query, ExportFormat::JsonLines)
        .await
        .unwrap();
    let lines = export.content.try_collect::<Vec<_>>().await.unwrap().concat();
    let first: Value =
        serde_json::from_slice(lines.split(|it| *it == b'\n').next().unwrap()).unwrap();
    assert_eq!(
        (&requests[2].json()["data"]["clicks"][344], &first["country"]),
        (&first, &json!("DE"))
    );
}

#[tokio::test]
async fn wherever_a_worker_dies_peoples_clicks_are_told_once_or_again_with_the_same_id_and_body() {
    for last in 0.. {
        let (world, ann, receiver, _) = hooked().await;
        let link = world.alias(&ann, "menu").await.unwrap();
        world.deliver(&receiver).await;
        let click = |agent: &'static str| Click {
            link: link.id,
            owner: ann.workspace().id,
            at: world.clock.now().as_millisecond(),
            is_head: false,
            is_prefetch: false,
            is_qr: false,
            variant: 0,
            visitor: 1,
            network: Network::default(),
            country: None,
            user_agent: agent.as_bytes(),
            referrer: b"",
        };
        let batch = Batch::of(7, [FIREFOX, "curl/8.5", FIREFOX].map(click));

        let (faults, writes, is_dead) = (
            Faulty::new(world.temp.engine.clone()),
            AtomicUsize::new(0),
            Arc::<AtomicBool>::default(),
        );
        let died = is_dead.clone();
        faults.set(move |call| {
            let is_write = matches!(call.kind, Kind::Write | Kind::WriteIf);
            died.fetch_or(
                is_write && writes.fetch_add(1, Ordering::SeqCst) == last,
                Ordering::SeqCst,
            );
            if died.load(Ordering::SeqCst) { Fault::Fail } else { Fault::None }
        });
        let mut doomed =
            Worker::new(&Store::new(faults), world.temp.format, Arc::new(GeoIp::built_in()))
                .with_listener(world.service.click_events.clone());
        doomed.accept(batch.clone()).await.unwrap();
        let _ = doomed.flush().await;
        let mut requests = world.deliver(&receiver).await;

        let mut worker = world.worker();
        worker.accept(batch).await.unwrap();
        worker.flush().await.unwrap();
        requests.extend(world.deliver(&receiver).await);
        requests.dedup();
        assert_eq!(clicks_in(&requests), [2], "dead at write {last}");
        if !is_dead.load(Ordering::SeqCst) {
            break;
        }
    }
}

#[tokio::test]
async fn a_broken_link_is_told_when_it_breaks_and_not_at_each_check() {
    let settings = Settings {
        check_destinations: true,
        allow_private_destinations: true,
        ..reaching_loopback()
    };
    let ((world, ann), receiver, site) =
        (World::with_ann_under(settings).await, Receiver::start().await, Site::at(OPEN).await);
    world.hook(&ann, json!({ "url": receiver.url("/"), "events": ["link.broken"] })).await.unwrap();
    world.create(&ann, json!({ "alias": "menu", "long_url": site.url("/") })).await.unwrap();
    world.service.checks.use_fetcher(fetcher(LIMITS));

    for (status, told) in
        [(200, None), (404, Some(404)), (404, None), (200, None), (410, Some(410))]
    {
        site.set("/", Page::Status(status));
        let started =
            world.service.checks.check_now(ann.as_editor(), query(json!({}))).await.unwrap();
        started.wait(Duration::MAX).await.unwrap();
        let reasons: Vec<_> = world
            .deliver(&receiver)
            .await
            .iter()
            .map(|it| it.json()["data"]["broken"].clone())
            .collect();
        let expected = told.map(|it| json!(format!("The destination answers with status {it}.")));
        assert_eq!(reasons, Vec::from_iter(expected));
    }
}

#[tokio::test]
async fn wherever_a_check_dies_a_broken_link_is_told_once_or_again_with_the_same_id_and_body() {
    let (receiver, site) = (Receiver::start().await, Site::at(OPEN).await);
    site.set("/", Page::Status(404));
    for writes in 0.. {
        let settings = Settings {
            check_destinations: true,
            allow_private_destinations: true,
            ..reaching_loopback()
        };
        let (world, ann) = World::with_ann_under(settings).await;
        world
            .hook(&ann, json!({ "url": receiver.url("/"), "events": ["link.broken"] }))
            .await
            .unwrap();
        world.create(&ann, json!({ "long_url": site.url("/") })).await.unwrap();

        let ((doomed, is_dead), mut requests) = (world.doomed_instance(writes), Vec::new());
        for service in [&doomed, &world.service] {
            service.checks.use_fetcher(fetcher(LIMITS));
            if let Ok(started) = service.checks.check_now(ann.as_editor(), query(json!({}))).await {
                let ended = async { drop(started.wait(Duration::MAX).await) };
                let died = async {
                    while !(std::ptr::eq(service, &doomed) && is_dead.load(Ordering::SeqCst)) {
                        tokio::time::sleep(Duration::from_millis(5)).await;
                    }
                };
                tokio::select! { () = ended => {}, () = died => {} }
            }
            requests.extend(world.deliver(&receiver).await);
            world.wait(60);
        }
        requests.dedup();
        assert_eq!(requests.len(), 1, "dead at write {writes}: {requests:?}");
        if !is_dead.load(Ordering::SeqCst) {
            break;
        }
    }
}

#[tokio::test]
async fn slack_gets_a_line_in_which_users_text_is_only_text() {
    let (world, ann, receiver, id) = hooked().await;
    world.edit_hook(&ann, &id, json!({ "format": "slack" })).await.unwrap();
    let title = "<!channel> & <https://evil.example|*pay*>";
    world.create(&ann, json!({ "alias": "menu", "title": title })).await.unwrap();
    world.click(&[("menu", 3)]).await;
    world.service.webhooks.send_test(&owner(&ann), &id).await.unwrap();

    let bodies: Vec<_> = world.deliver(&receiver).await.iter().map(Received::json).collect();
    let line = |text: &str| json!({ "text": text, "mrkdwn": false, "unfurl_links": false, "unfurl_media": false });
    let created = format!(
        "New link “&lt;!channel&gt; &amp; &lt;https://evil.example|*pay*&gt;”: https://s.example.net/menu → {OLD}"
    );
    assert_eq!(bodies, ["This is a test from YouRL.", &created, "3 clicks on menu"].map(line));
}

#[tokio::test]
async fn with_no_webhook_nothing_reads_or_writes_their_tables() {
    let (world, ann) = World::with_ann().await;
    world.alias(&ann, "first").await.unwrap();
    world.take_calls().await;
    world.alias(&ann, "menu").await.unwrap();
    world.edit(&ann, "menu", json!({ "long_url": NEW })).await.unwrap();
    world.click(&[("menu", 1)]).await;
    world.service.dispatcher.send_due().await.unwrap();
    let tables: BTreeSet<_> =
        world.take_calls().await.iter().map(|call| call.table.name()).collect();
    assert!(
        tables.contains("urls") && !tables.iter().any(|it| it.starts_with("webhook")),
        "{tables:?}"
    );
}
