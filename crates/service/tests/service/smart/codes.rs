//! Renaming, adding and removing codes.

use futures::future::join_all;
use model::{ProblemCode, limits::CODES_OF_A_LINK};
use serde_json::json;
use service::Gone;
use store::Table;
use testkit::{Fault, Gate, Kind};

use super::{crash_after, names, reach, settle};
use crate::world::{Answer, NEW, OLD, Roles, World, as_operator, draft, go, patch, refusal, visit};

const GONE: Answer = Answer::Gone(Gone::Deleted);

#[tokio::test]
async fn a_deleted_links_further_code_does_not_name_the_next_link_under_its_first() {
    let (world, ann) = World::with_ann().await;
    world.alias(&ann, "first").await.unwrap();
    world.service.link_updater.add_code(ann.as_editor(), "first", "second", None).await.unwrap();
    world.service.link_updater.delete(ann.as_editor(), "first").await.unwrap();
    world.alias(&ann, "first").await.unwrap();

    assert_eq!(world.visit("second").await, GONE);
    let url = "https://s.example.net/second";
    let (found, _) =
        world.service.link_moderation.search(as_operator().as_admin(), url, None).await.unwrap();
    assert_eq!(found, []);
}

#[tokio::test]
async fn every_code_leads_to_one_link_with_one_count_and_one_charge() {
    let (world, ann) = World::with_ann().await;
    world.alias(&ann, "first").await.unwrap();
    world.service.link_updater.add_code(ann.as_editor(), "first", "Second", None).await.unwrap();
    let link = world.edit(&ann, "second", json!({ "alias": "third" })).await.unwrap();
    assert_eq!(names(&link), ["third", "first", "Second"]);
    assert_eq!(link.short_url, "https://s.example.net/third");

    world.click(&[("first", 1), ("SECOND", 2), ("third", 4)]).await;
    for code in ["first", "second", "third"] {
        assert_eq!(world.service.link_finder.get(&ann, code).await.unwrap().click_count, 7);
        assert_eq!(world.codes(&ann, json!({ "q": code })).await, ["third"]);
    }
    assert_eq!(world.charged(&ann).await, 1);
    settle(&world).await;
}

#[tokio::test]
async fn renaming_to_a_code_that_the_link_has_only_reorders_or_respells() {
    let (world, ann) = World::with_ann().await;
    world.alias(&ann, "first").await.unwrap();
    for (alias, expected) in [
        ("second", ["second", "first"]),
        ("first", ["first", "second"]),
        ("SECOND", ["SECOND", "first"]),
        ("First", ["First", "SECOND"]),
    ] {
        let link = world.edit(&ann, "first", json!({ "alias": alias })).await.unwrap();
        assert_eq!(names(&link), expected);
        assert_eq!([world.visit("first").await, world.visit("second").await], [go(OLD), go(OLD)]);
    }
}

#[tokio::test]
async fn a_crash_at_any_step_of_a_rename_leaves_the_old_code_working() {
    for writes in 0.. {
        let (world, ann) = World::with_ann().await;
        world.alias(&ann, "old").await.unwrap();
        world.service.finish_writes().await;
        let rename = json!({ "alias": "new", "long_url": NEW });
        let has_crashed = crash_after(&world, writes, async |doomed| {
            drop(doomed.link_updater.edit(ann.as_editor(), "old", patch(rename.clone())).await);
        })
        .await;

        // All of the edit shows, or none of it.
        let seen = [world.visit("old").await, world.visit("new").await];
        let is_renamed = seen == [go(NEW), go(NEW)];
        assert!(is_renamed || seen == [go(OLD), Answer::Unknown], "{writes}: {seen:?}");
        settle(&world).await;
        assert_eq!(world.codes(&ann, json!({})).await, [if is_renamed { "new" } else { "old" }]);

        assert_eq!(names(&world.edit(&ann, "old", rename).await.unwrap()), ["new", "old"]);
        assert_eq!([world.visit("old").await, world.visit("new").await], [go(NEW), go(NEW)]);
        if !has_crashed {
            assert!(is_renamed && writes > 3);
            break;
        }
    }
}

#[tokio::test]
async fn a_removed_code_is_gone_for_strangers_and_can_return_to_its_link() {
    for removed in ["first", "second"] {
        let (world, ann) = World::with_ann().await;
        let bob = world.user("bob@example.com").await;
        world.alias(&ann, "first").await.unwrap();
        world.alias(&bob, "bobs").await.unwrap();
        world
            .service
            .link_updater
            .add_code(ann.as_editor(), "first", "second", None)
            .await
            .unwrap();
        assert_eq!(world.visit(removed).await, go(OLD));
        let kept = world
            .service
            .link_updater
            .remove_code(ann.as_editor(), removed, removed)
            .await
            .unwrap()
            .short_code;
        settle(&world).await;

        assert_eq!([world.visit(removed).await, world.visit(&kept).await], [GONE, go(OLD)]);
        assert_eq!(
            refusal(world.service.link_finder.get(&ann, removed).await).code,
            ProblemCode::NotFound
        );
        let renamed = world.edit(&bob, "bobs", json!({ "alias": removed })).await;
        for attempt in [world.alias(&bob, removed).await, renamed] {
            assert_eq!(refusal(attempt).code, ProblemCode::AliasTaken);
        }
        let last =
            refusal(world.service.link_updater.remove_code(ann.as_editor(), &kept, &kept).await);
        assert!(last.detail.contains("one code"), "{last}");

        world.service.link_updater.add_code(ann.as_editor(), &kept, removed, None).await.unwrap();
        assert_eq!(world.visit(removed).await, go(OLD));
    }
}

#[tokio::test]
async fn a_further_code_can_move_to_another_link_of_its_owner() {
    let (world, ann) = World::with_ann().await;
    world.alias(&ann, "summer").await.unwrap();
    world.create(&ann, json!({ "alias": "winter", "long_url": NEW })).await.unwrap();
    world.service.link_updater.add_code(ann.as_editor(), "summer", "now", None).await.unwrap();
    assert_eq!(world.visit("now").await, go(OLD));
    world.service.link_updater.remove_code(ann.as_editor(), "summer", "now").await.unwrap();
    world.service.link_updater.add_code(ann.as_editor(), "winter", "now", None).await.unwrap();
    world.service.link_updater.delete(ann.as_editor(), "summer").await.unwrap();
    settle(&world).await;
    assert_eq!(world.visit("now").await, go(NEW));
}

#[tokio::test]
async fn a_deleted_links_other_codes_do_not_follow_its_first_to_a_new_link() {
    let (world, ann) = World::with_ann().await;
    world.alias(&ann, "first").await.unwrap();
    world.service.link_updater.add_code(ann.as_editor(), "first", "second", None).await.unwrap();
    world.service.link_updater.delete(ann.as_editor(), "second").await.unwrap();
    world.create(&ann, json!({ "alias": "first", "long_url": NEW })).await.unwrap();
    assert_eq!([world.visit("first").await, world.visit("second").await], [go(NEW), GONE]);

    world.alias(&ann, "second").await.unwrap();
    settle(&world).await;
    assert_eq!([world.visit("first").await, world.visit("second").await], [go(NEW), go(OLD)]);
}

#[tokio::test]
async fn one_racer_gets_a_code_whether_it_renames_or_creates() {
    let (world, ann) = World::with_ann().await;
    let bob = world.user("bob@example.com").await;
    let instances = [world.instance(), world.instance()];
    for round in 0..10 {
        let alias = format!("prize-{round}");
        let mut racers = Vec::new();
        for (racer, caller) in [&ann, &ann, &ann, &bob, &bob].into_iter().enumerate() {
            let long_url = format!("{OLD}/{racer}");
            let link = world.create(caller, json!({ "long_url": long_url })).await.unwrap();
            let (service, fields) =
                (&instances[racer % 2], json!({ "alias": alias, "long_url": long_url }));
            racers.push(async move {
                if racer == round % 5 {
                    service
                        .link_creator
                        .create(caller.as_editor(), draft(fields))
                        .await
                        .map(|made| made.link)
                } else {
                    service
                        .link_updater
                        .edit(caller.as_editor(), &link.short_code, patch(fields))
                        .await
                }
            });
        }
        let (won, lost): (Vec<_>, Vec<_>) =
            join_all(racers).await.into_iter().partition(Result::is_ok);
        assert_eq!(won.len(), 1);
        assert!(lost.into_iter().all(|lost| refusal(lost).code == ProblemCode::AliasTaken));
        assert_eq!(world.visit(&alias).await, go(&won[0].as_ref().unwrap().long_url));
    }
    settle(&world).await;
}

#[tokio::test]
async fn a_rename_that_an_edit_overtakes_keeps_both() {
    let (world, ann) = World::with_ann().await;
    world.alias(&ann, "old").await.unwrap();
    let gate = Gate::new();
    world.once(Kind::WriteIf, Table::Urls, Fault::HoldReply(gate.clone()));
    let overtake = async {
        gate.reached().await;
        world
            .instance()
            .link_updater
            .edit(ann.as_editor(), "old", patch(json!({ "long_url": NEW })))
            .await
            .unwrap();
        gate.open();
    };
    let (renamed, ()) = tokio::join!(world.edit(&ann, "old", json!({ "alias": "new" })), overtake);
    assert_eq!(names(&renamed.unwrap()), ["new", "old"]);
    assert_eq!(visit(&world.instance(), "new").await, go(NEW));
}

#[tokio::test]
async fn racing_additions_stop_at_the_limit_and_a_refused_one_reserves_nothing() {
    let (world, ann) = World::with_ann().await;
    world.alias(&ann, "menu").await.unwrap();
    let aliases: Vec<_> = (0..CODES_OF_A_LINK + 2).map(|n| format!("menu-{n}")).collect();
    let add = |alias| world.service.link_updater.add_code(ann.as_editor(), "menu", alias, None);
    let results = join_all(aliases.iter().map(|alias| add(alias.as_str()))).await;
    assert_eq!(results.iter().flatten().count(), CODES_OF_A_LINK - 1);
    for name in names(&world.service.link_finder.get(&ann, "menu").await.unwrap()) {
        assert_eq!(reach(&world.service, &name).await, go(OLD));
    }

    let problem = refusal(world.edit(&ann, "menu", json!({ "alias": "free" })).await);
    assert!(problem.detail.contains("at most 20 codes"), "{problem}");
    world.alias(&world.user("bob@example.com").await, "free").await.unwrap();
}

#[tokio::test]
async fn a_new_code_passes_the_checks_of_an_alias() {
    let (world, ann) = World::with_ann().await;
    world.alias(&world.user("bob@example.com").await, "bobs").await.unwrap();
    world.alias(&ann, "menu").await.unwrap();
    let before = world.all_rows().await;
    for (alias, code) in [
        ("two words", ProblemCode::InvalidAlias),
        ("a@b.example.net", ProblemCode::InvalidAlias),
        ("api/x", ProblemCode::InvalidAlias),
        ("Bobs/login", ProblemCode::AliasTaken),
    ] {
        assert_eq!(refusal(world.edit(&ann, "menu", json!({ "alias": alias })).await).code, code);
        assert_eq!(
            refusal(
                world.service.link_updater.add_code(ann.as_editor(), "menu", alias, None).await
            )
            .code,
            code
        );
    }
    assert_eq!(world.all_rows().await, before);
}

#[tokio::test]
async fn adding_and_removing_codes_cannot_reserve_them_without_end() {
    let (world, ann) = World::with_ann().await;
    world.alias(&ann, "first").await.unwrap();
    for number in 0..model::limits::CODES_EVER_GAINED {
        let code = format!("brand-{number}");
        world.service.link_updater.add_code(ann.as_editor(), "first", &code, None).await.unwrap();
        world.service.link_updater.remove_code(ann.as_editor(), "first", &code).await.unwrap();
    }
    let problem = refusal(
        world.service.link_updater.add_code(ann.as_editor(), "first", "one-more", None).await,
    );
    assert!(problem.detail.contains("50 new codes"), "{problem}");
    world.alias(&world.user("bob@example.com").await, "one-more").await.unwrap();
}

#[tokio::test]
async fn a_path_under_a_deleted_link_is_gone_unless_a_shorter_code_forwards_it() {
    let (world, ann) = World::with_ann().await;
    for alias in ["docs", "docs/old"] {
        world.create(&ann, json!({ "alias": alias, "forward_path": true })).await.unwrap();
    }
    world.service.link_updater.delete(ann.as_editor(), "docs/old").await.unwrap();
    assert_eq!(world.visit("docs/old/a").await, Answer::Smart);
    world.service.link_updater.delete(ann.as_editor(), "docs").await.unwrap();
    assert_eq!(world.visit("docs/a/b").await, GONE);
}
