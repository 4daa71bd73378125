//! Changes to many links at once.

use std::time::Duration;

use model::{BulkAction, BulkOutcome, ProblemCode, limits};
use serde_json::json;
use service::Member;
use store::Table;
use testkit::{Fault, Gate, Kind};

use crate::{
    people::{ANN, BOB},
    world::{OLD, Roles, World, enter, go, operator, refusal, with_tag},
};

async fn act(world: &World, caller: &Member, action: BulkAction, codes: &[&str]) -> BulkOutcome {
    let codes = codes.iter().map(ToString::to_string).collect();
    world
        .service
        .link_updater
        .bulk_change(caller.as_editor(), codes, with_tag(action, Some("press")))
        .await
        .unwrap()
}

/// Returns how many links had it.
async fn replace_tag(world: &World, caller: &Member, tag: &str, name: Option<&str>) -> u64 {
    let started = world.service.tags.replace(caller.as_editor(), tag, name).await.unwrap();
    started.wait(Duration::MAX).await.unwrap().done
}

#[tokio::test]
async fn each_action_changes_the_chosen_links_and_no_others() {
    let (world, ann) = World::with_ann().await;
    for alias in ["a", "b", "c"] {
        world.alias(&ann, alias).await.unwrap();
    }
    let steps: [(_, &[&str], _, _, &[&str]); 7] = [
        (BulkAction::Tag, &["a", "b"], 0, json!({ "tag": "press" }), &["b", "a"]),
        (BulkAction::Tag, &["a", "b"], 2, json!({ "tag": "press" }), &["b", "a"]),
        (BulkAction::Untag, &["b", "c"], 1, json!({ "tag": "press" }), &["a"]),
        (BulkAction::Pause, &["a", "c"], 0, json!({ "state": "paused" }), &["c", "a"]),
        (BulkAction::Pause, &["a", "c"], 2, json!({ "state": "paused" }), &["c", "a"]),
        (BulkAction::Resume, &["a", "b"], 1, json!({ "state": "paused" }), &["c"]),
        (BulkAction::Delete, &["a", "c", "a"], 0, json!({}), &["b"]),
    ];
    for (action, codes, unchanged, query, left) in steps {
        let outcome = act(&world, &ann, action, codes).await;
        assert_eq!(outcome, BulkOutcome { done: 2, unchanged, failed: Vec::new() }, "{action:?}");
        assert_eq!(world.codes(&ann, query).await, left, "{action:?}");
    }
}

#[tokio::test]
async fn a_link_that_cannot_be_changed_is_reported_and_does_not_stop_the_others() {
    let (world, ann) = World::with_ann().await;
    let bob = world.user(BOB).await;
    world.alias(&bob, "his").await.unwrap();
    world.alias(&ann, "mine").await.unwrap();
    let outcome = act(&world, &ann, BulkAction::Delete, &["his", "mine", "none"]).await;
    let failed: Vec<_> =
        outcome.failed.iter().map(|one| (one.short_code.as_str(), one.error.code)).collect();
    assert_eq!(failed, [("his", ProblemCode::NotFound), ("none", ProblemCode::NotFound)]);
    assert_eq!(outcome.done, 1);
    assert_eq!(world.visit("his").await, go(OLD));
}

#[tokio::test]
async fn an_action_needs_a_bounded_selection_and_tagging_needs_a_tag() {
    let (world, ann) = World::with_ann().await;
    for (count, tag, field) in
        [(0, Some("x"), "codes"), (limits::BULK_LINKS + 1, Some("x"), "codes"), (1, None, "tags")]
    {
        let codes = (0..count).map(|n| n.to_string()).collect();
        let outcome = world
            .service
            .link_updater
            .bulk_change(ann.as_editor(), codes, with_tag(BulkAction::Tag, tag))
            .await;
        assert_eq!(refusal(outcome).field.as_deref(), Some(field));
    }
}

#[tokio::test]
async fn a_tag_is_renamed_merged_and_deleted_on_the_callers_links_only() {
    let (world, ann) = World::with_ann().await;
    let (bob, service) = (world.user(BOB).await, &world.service);
    world.create(&ann, json!({ "alias": "a", "tags": ["Press", "x"] })).await.unwrap();
    world.create(&ann, json!({ "alias": "b", "tags": ["news", "press"] })).await.unwrap();
    world.create(&bob, json!({ "alias": "c", "tags": ["press"] })).await.unwrap();

    assert_eq!(replace_tag(&world, &ann, "PRESS", Some("news")).await, 2);
    assert_eq!(service.link_finder.get(&ann, "a").await.unwrap().tags, ["news", "x"]);
    assert_eq!(service.link_finder.get(&ann, "b").await.unwrap().tags, ["news"]);
    assert_eq!(service.tags.list(&ann).await.unwrap(), ["news", "x"]);

    assert_eq!(replace_tag(&world, &ann, "news", Some("News")).await, 2);
    assert_eq!(service.tags.list(&ann).await.unwrap(), ["News", "x"]);

    assert_eq!(replace_tag(&world, &ann, "news", None).await, 2);
    assert_eq!(service.link_finder.get(&ann, "a").await.unwrap().tags, ["x"]);
    assert_eq!(service.tags.list(&ann).await.unwrap(), ["x"]);
    assert_eq!(
        refusal(service.tags.replace(ann.as_editor(), "press", None).await).code,
        ProblemCode::NotFound
    );
    assert_eq!(service.link_finder.get(&bob, "c").await.unwrap().tags, ["press"]);
}

#[tokio::test]
async fn respelling_an_inherited_tag_leaves_the_indexes_whole() {
    let (world, ann) = World::with_ann().await;
    let service = &world.service;
    world.user(BOB).await;
    world.create(&ann, json!({ "tags": ["press"] })).await.unwrap();
    service.operator.hand_over_user(operator(), ANN, BOB).await.unwrap();

    let new_owner = enter(service, service.operator.act_as(operator(), BOB).await.unwrap()).await;
    assert_eq!(replace_tag(&world, &new_owner, "press", Some("Press")).await, 1);
    assert_eq!(service.tags.list(&new_owner).await.unwrap(), ["Press"]);
    service.indexes.check(operator(), false, &mut |found| panic!("{found}")).await.unwrap();
}

#[tokio::test]
async fn a_rename_does_not_give_back_a_tag_that_was_taken_off_meanwhile() {
    let (world, ann) = World::with_ann().await;
    world.create(&ann, json!({ "alias": "a", "tags": ["press"] })).await.unwrap();
    let gate = Gate::new();
    world.once(Kind::WriteIf, Table::Urls, Fault::HoldRequest(gate.clone()));
    let (renamed, ()) = tokio::join!(replace_tag(&world, &ann, "press", Some("news")), async {
        gate.reached().await;
        act(&world, &ann, BulkAction::Untag, &["a"]).await;
        gate.open();
    });
    assert_eq!(renamed, 0);
    assert_eq!(world.service.link_finder.get(&ann, "a").await.unwrap().tags, [""; 0]);
}
