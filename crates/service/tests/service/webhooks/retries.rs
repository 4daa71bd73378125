//! Receivers that fail.

use model::limits::DELIVERIES_KEPT;
use serde_json::json;
use service::Settings;
use store::Table;

use super::{Receiver, hooked, owner, reaching_loopback};
use crate::{
    mail::with_mail_under,
    people::{ANN, BOB},
    teams::ACME,
    world::World,
};

#[tokio::test]
async fn a_failed_message_comes_again_the_same_after_waits_that_double() {
    let (world, ann, receiver, id) = hooked().await;
    receiver.answer(|_| 503);
    world.alias(&ann, "menu").await.unwrap();
    let first = world.deliver(&receiver).await;
    // What it says of the link must not follow the link.
    world
        .edit_hook(&ann, &id, json!({ "events": ["link.created"], "format": "slack" }))
        .await
        .unwrap();
    world.edit(&ann, "menu", json!({ "title": "Later" })).await.unwrap();

    let mut seconds = Vec::new();
    for second in 1..=16 {
        world.wait(1);
        let again = world.deliver(&receiver).await;
        assert!(again.is_empty() || again == first, "{again:?}");
        seconds.extend(again.iter().map(|_| second));
    }
    assert_eq!(seconds, [1, 3, 7, 15]);
    let hooks = &world.service.webhooks;
    assert_eq!(
        json!(hooks.get(&owner(&ann), &id).await.unwrap().failing_since),
        "2027-01-05T10:00:00Z"
    );

    receiver.answer(|_| 200);
    world.wait(16);
    assert_eq!(world.deliver(&receiver).await, first);
    let log = hooks.deliveries(&owner(&ann), &id).await.unwrap();
    assert_eq!(
        log.iter().map(|it| (&*it.id, it.tries, it.status, &it.error)).collect::<Vec<_>>(),
        [(&*first[0].id, 6, Some(200), &None)]
    );
    assert_eq!(hooks.get(&owner(&ann), &id).await.unwrap().failing_since, None);
    assert_eq!(world.rows(Table::WebhookOutbox).await, []);
}

#[tokio::test]
async fn a_message_that_is_always_refused_holds_up_no_other() {
    let (world, ann, receiver, _) = hooked().await;
    receiver.answer(|it| if it.body.contains("poison") { 400 } else { 200 });
    for alias in ["poison", "fine"] {
        world.alias(&ann, alias).await.unwrap();
    }
    assert_eq!(world.summaries(&receiver).await, ["link.created poison"]);
    assert_eq!(world.summaries(&receiver).await, ["link.created fine"]);
}

#[tokio::test]
async fn a_redirect_is_a_failure_and_is_not_followed() {
    let (world, ann, receiver, id) = hooked().await;
    receiver.answer(|_| 307);
    let delivery = world.service.webhooks.send_test(&owner(&ann), &id).await.unwrap();
    assert_eq!(delivery.error.unwrap(), "It answered 307, and redirects are not followed.");
    assert_eq!(receiver.take().iter().map(|it| &*it.path).collect::<Vec<_>>(), ["/"]);
}

#[tokio::test]
async fn after_a_day_it_is_switched_off_its_owners_are_told_and_its_backlog_waits() {
    let ((world, inbox), receiver) =
        (with_mail_under(reaching_loopback()).await, Receiver::start().await);
    for email in [ANN, BOB] {
        world.user(email).await;
    }
    world.add_workspace(ACME, ANN).await;
    world.set_member(ACME, BOB, Some(model::Role::Editor)).await.unwrap();
    let ann = world.member(ACME, ANN).await;
    let id = world.hook(&ann, json!({ "url": receiver.url("/secret-path") })).await.unwrap();
    receiver.answer(|_| 500);
    world.alias(&ann, "menu").await.unwrap();
    for hour in 0..=24 {
        assert!(
            world.service.webhooks.get(&owner(&ann), &id).await.unwrap().is_active,
            "hour {hour}"
        );
        assert_eq!(world.deliver(&receiver).await.len(), 1);
        world.wait(3600);
    }
    let hook = world.service.webhooks.get(&owner(&ann), &id).await.unwrap();
    let why = "Deliveries failed for 24 hours. It answered 500.";
    assert_eq!((hook.is_active, hook.why_off.as_deref()), (false, Some(why)));

    world.service.mailer.send_due().await.unwrap();
    let mails = inbox.lock().mails.clone();
    let [mail] = &mails[..] else { panic!("{mails:?}") };
    assert!(
        mail.contains(ANN) && mail.contains("switched off") && !mail.contains("secret-path"),
        "{mail}"
    );

    receiver.answer(|_| 200);
    world.alias(&ann, "missed").await.unwrap();
    assert_eq!(world.deliver(&receiver).await, []);
    assert_eq!(
        world.edit_hook(&ann, &id, json!({ "is_active": true })).await.unwrap().why_off,
        None
    );
    assert_eq!(world.summaries(&receiver).await, ["link.created menu"]);
}

#[tokio::test]
async fn a_backlog_that_passes_its_bound_switches_the_webhook_off_and_is_erased_after_a_week() {
    let settings = Settings { webhook_backlog_bytes: 5000, ..reaching_loopback() };
    let ((world, ann), receiver) = (World::with_ann_under(settings).await, Receiver::start().await);
    let id = world.hook(&ann, json!({ "url": receiver.url("/") })).await.unwrap();
    receiver.answer(|_| 500);
    for _ in 0..20 {
        world.create(&ann, json!({})).await.unwrap();
        world.deliver(&receiver).await;
    }
    let why = world.service.webhooks.get(&owner(&ann), &id).await.unwrap().why_off.unwrap();
    assert!(why.ends_with("of its messages were waiting."), "{why}");
    let waiting: usize =
        world.rows(Table::WebhookOutbox).await.iter().map(|row| row.bytes("value").len()).sum();
    assert!((5000..6500).contains(&waiting), "{waiting}");

    world.wait(1);
    world.edit_hook(&ann, &id, json!({ "is_active": true })).await.unwrap();
    assert_eq!(world.deliver(&receiver).await.len(), 1, "it can be switched on while it is full");

    world.wait(8 * 24 * 3600);
    world.service.clean_up.run_if_due().await.unwrap();
    assert_eq!(
        (world.rows(Table::WebhookOutbox).await, world.rows(Table::WebhookLog).await),
        (vec![], vec![])
    );
}

#[tokio::test]
async fn the_log_keeps_the_newest_and_a_resend_has_the_same_id_and_body() {
    let (world, ann, receiver, id) = hooked().await;
    for number in 0..DELIVERIES_KEPT + 5 {
        world.alias(&ann, &format!("link{number}")).await.unwrap();
    }
    let (sent, hooks) = (world.deliver(&receiver).await, &world.service.webhooks);
    let log = hooks.deliveries(&owner(&ann), &id).await.unwrap();
    let newest_first: Vec<_> = sent.iter().rev().map(|it| &it.id).take(DELIVERIES_KEPT).collect();
    assert_eq!(log.iter().map(|it| &it.id).collect::<Vec<_>>(), newest_first);

    assert_eq!(hooks.resend(&owner(&ann), &id, &log[0].id).await.unwrap().tries, 2);
    assert_eq!(receiver.take(), sent[sent.len() - 1..]);
    assert_eq!(world.rows(Table::WebhookLog).await.len(), DELIVERIES_KEPT);
}
