//! API keys.

use model::{NewKey, ProblemCode};
use store::Table;
use testkit::{Fault, Gate, Kind};

use crate::world::{Roles, World, refusal};

fn named(name: &str) -> NewKey {
    NewKey { name: name.into(), ..NewKey::default() }
}

async fn assert_refused(world: &World, secret: &str) {
    let caller = world.service.api_keys.authenticate_bearer(secret).await;
    assert_eq!(refusal(caller).code, ProblemCode::Unauthenticated, "{secret}");
}

#[tokio::test]
async fn a_key_stands_for_its_own_user_and_is_no_session() {
    let (world, ann) = World::with_ann().await;
    let bob = world.user("bob@example.com").await;
    let secret = world
        .service
        .api_keys
        .create(ann.as_account_holder(), named("script"))
        .await
        .unwrap()
        .secret;
    assert_eq!(
        world.service.api_keys.authenticate_bearer(&secret).await.unwrap().user(),
        ann.user()
    );

    let as_bob = secret.replace(&ann.user().id.to_string(), &bob.user().id.to_string());
    let bare = secret.strip_prefix("yourl_").unwrap();
    for wrong in ["", "yourl_", bare, &secret[..secret.len() - 1], &as_bob] {
        assert_refused(&world, wrong).await;
    }
    let as_session = world.service.sessions.authenticate(bare).await;
    assert_eq!(refusal(as_session).code, ProblemCode::Unauthenticated);
}

#[tokio::test]
async fn a_key_needs_a_name_and_works_until_it_expires() {
    let (world, ann) = World::with_ann().await;
    let unnamed = world.service.api_keys.create(ann.as_account_holder(), named(" ")).await;
    assert_eq!(refusal(unnamed).field.as_deref(), Some("name"));
    let new =
        NewKey { expires_at: Some("2027-01-05T10:01:00Z".parse().unwrap()), ..named("brief") };
    let secret =
        world.service.api_keys.create(ann.as_account_holder(), new.clone()).await.unwrap().secret;
    world.wait(59);
    world.service.api_keys.authenticate_bearer(&secret).await.unwrap();
    world.wait(1);
    assert_refused(&world, &secret).await;
    let expired = world.service.api_keys.create(ann.as_account_holder(), new).await;
    assert_eq!(refusal(expired).field.as_deref(), Some("expires_at"));
}

#[tokio::test]
async fn only_its_owner_can_revoke_a_key_and_a_late_note_of_its_use_does_not_revive_it() {
    let (world, ann) = World::with_ann().await;
    let (bob, gate) = (world.user("bob@example.com").await, Gate::new());
    let made =
        world.service.api_keys.create(ann.as_account_holder(), named("script")).await.unwrap();
    let by_bob = world.service.api_keys.revoke(bob.as_account_holder(), &made.key.id).await;
    assert_eq!(refusal(by_bob).code, ProblemCode::NotFound);

    world.once(Kind::WriteIf, Table::ApiKeys, Fault::HoldRequest(gate.clone()));
    world.service.api_keys.authenticate_bearer(&made.secret).await.unwrap();
    gate.reached().await;
    world.instance().api_keys.revoke(ann.as_account_holder(), &made.key.id).await.unwrap();
    gate.open();
    assert!(world.rows(Table::ApiKeys).await.is_empty());
    assert_refused(&world, &made.secret).await;
}

#[tokio::test]
async fn the_last_use_of_a_key_is_noted_at_most_once_a_minute() {
    let (world, ann) = World::with_ann().await;
    let secret = world
        .service
        .api_keys
        .create(ann.as_account_holder(), named("script"))
        .await
        .unwrap()
        .secret;
    assert_eq!(
        world.service.api_keys.list(ann.as_account_holder()).await.unwrap()[0].last_used_at,
        None
    );
    for (wait, noted) in [(10, "10:00:10"), (30, "10:00:10"), (30, "10:01:10")] {
        world.wait(wait);
        world.service.api_keys.authenticate_bearer(&secret).await.unwrap();
        world.service.finish_writes().await;
        let last = world.service.api_keys.list(ann.as_account_holder()).await.unwrap()[0]
            .last_used_at
            .unwrap();
        assert_eq!(last.to_string(), format!("2027-01-05T{noted}Z"));
    }
}
