//! Who may have which webhooks, and what becomes of them with their workspace.

use model::{Access, ProblemCode, Role, limits};
use serde_json::json;
use service::{Service, Settings};
use store::Table;
use testkit::seeded;

use super::{Receiver, hooked, owner, reaching_loopback};
use crate::{
    people::{ANN, BOB},
    removals::settle,
    teams::ACME,
    world::{Roles, World, operator, refusal, settings},
};

#[tokio::test]
async fn bad_settings_are_refused_by_name_and_nothing_is_stored() {
    let ((world, ann), receiver) =
        (World::with_ann_under(reaching_loopback()).await, Receiver::start().await);
    let url = receiver.url("/");
    for (fields, field, words) in [
        (json!({ "url": "" }), "url", "https://"),
        (json!({ "url": "ftp://127.0.0.1/" }), "url", "https://"),
        (
            json!({ "url": url.clone() + &"x".repeat(limits::WEBHOOK_URL_BYTES) }),
            "url",
            "2048 bytes",
        ),
        (json!({ "url": "http://127.0.0.2/" }), "url", "--webhook-networks"),
        (json!({ "url": "http://[::ffff:127.0.0.2]/" }), "url", "loopback"),
        (json!({ "url": "http://0x7f.2/" }), "url", "loopback"),
        (json!({ "url": url, "events": [] }), "events", "at least one"),
        (json!({ "url": url, "tag": "a,b" }), "tag", "comma"),
    ] {
        let problem = refusal(world.hook(&ann, fields.clone()).await);
        assert!(
            problem.field.as_deref() == Some(field) && problem.detail.contains(words),
            "{fields}: {problem:?}"
        );
    }
    assert_eq!(world.rows(Table::Webhooks).await, []);

    for _ in 0..limits::WEBHOOKS {
        world.hook(&ann, json!({ "url": url })).await.unwrap();
    }
    assert!(refusal(world.hook(&ann, json!({ "url": url })).await).detail.contains("10 webhooks"));
}

#[tokio::test]
async fn a_private_address_is_checked_again_for_each_request() {
    let receiver = Receiver::start().await;
    let networks = ["127.0.0.0/8", "::1/128"].map(|it| it.parse().unwrap()).into();
    let (world, ann) =
        World::with_ann_under(Settings { webhook_networks: networks, ..settings() }).await;
    let stricter =
        Service::new(world.raw.clone(), settings(), None, world.clock.clock(), seeded(99));
    for url in [receiver.url("/"), receiver.url("/").replace("127.0.0.1", "localhost")] {
        let id = world.hook(&ann, json!({ "url": url })).await.unwrap();
        assert_eq!(world.service.webhooks.send_test(&owner(&ann), &id).await.unwrap().error, None);
        assert_eq!(receiver.take().len(), 1);

        let error = stricter.webhooks.send_test(&owner(&ann), &id).await.unwrap().error.unwrap();
        assert!(error.contains("a loopback address"), "{error}");
        assert_eq!(receiver.take(), []);
        let new =
            serde_json::from_value(json!({ "url": url, "events": ["link.created"] })).unwrap();
        assert_eq!(
            refusal(stricter.webhooks.create(&owner(&ann), new).await).code,
            ProblemCode::InvalidUrl
        );
    }
}

#[tokio::test]
async fn only_owners_and_their_full_keys_manage_them_each_in_their_own_workspace() {
    let (world, ann, _, id) = hooked().await;
    let bob = world.user(BOB).await;
    assert_eq!(
        refusal(world.service.webhooks.get(&owner(&bob), &id).await).code,
        ProblemCode::NotFound
    );
    assert!(world.by_key(&ann, Access::Full).await.webhook_owner().is_ok());
    assert_eq!(
        refusal(world.by_key(&ann, Access::ReadOnly).await.webhook_owner()).code,
        ProblemCode::Forbidden
    );

    world.add_workspace(ACME, ANN).await;
    world.set_member(ACME, BOB, Some(Role::Editor)).await.unwrap();
    let editor = world.member(ACME, BOB).await;
    for caller in [world.by_key(&editor, Access::Full).await, editor] {
        assert_eq!(refusal(caller.webhook_owner()).code, ProblemCode::Forbidden);
    }
}

#[tokio::test]
async fn a_webhook_its_backlog_and_its_log_go_with_it_its_workspace_or_its_last_member() {
    for way in ["webhook", "workspace", "user and links", "user"] {
        let ((world, _), receiver) =
            (World::with_ann_under(reaching_loopback()).await, Receiver::start().await);
        world.add_workspace(ACME, ANN).await;
        let ann = world.member(ACME, ANN).await;
        let id = world.hook(&ann, json!({ "url": receiver.url("/") })).await.unwrap();
        receiver.answer(|_| 500);
        world.alias(&ann, "menu").await.unwrap();
        assert_eq!(world.deliver(&receiver).await.len(), 1);

        let Service { webhooks, account_removal, operator: commands, .. } = &world.service;
        match way {
            "webhook" => webhooks.delete(&owner(&ann), &id).await.unwrap(),
            "workspace" => {
                assert!(account_removal.delete_workspace(ann.as_owner(), "Acme").await.unwrap())
            }
            _ => commands.remove_user(operator(), ANN, way != "user").await.unwrap(),
        }
        settle(&world).await;
        for table in [Table::Webhooks, Table::WebhookOutbox, Table::WebhookLog] {
            assert_eq!(world.rows(table).await, [], "{way}");
        }
        assert_eq!(world.deliver(&receiver).await, []);
    }
}

#[tokio::test]
async fn links_that_are_handed_over_are_told_to_their_new_owners_webhooks() {
    let (world, _, receiver, _) = hooked().await;
    let (admin, bob) = (world.admin("admin@example.com").await, world.user(BOB).await);
    world.alias(&bob, "his").await.unwrap();
    world
        .service
        .account_removal
        .remove(admin.as_user_admin(), bob.user().id, Some(ANN))
        .await
        .unwrap();
    settle(&world).await;
    world.service.policies.refresh().await.unwrap();
    world.edit(&world.member(ANN, ANN).await, "his", json!({ "title": "Hers" })).await.unwrap();
    world.click(&[("his", 1)]).await;
    assert_eq!(world.summaries(&receiver).await, ["link.updated his", "link.clicked "]);
}
