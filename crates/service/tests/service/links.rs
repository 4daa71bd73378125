//! Reading and changing one link.

use futures::future::join_all;
use model::{Access, BulkAction, Link, ProblemCode, StatsQuery, limits};
use serde_json::json;
use service::{ExportFormat, Gone};

use crate::{
    people::{ANN, BOB},
    world::{Answer, NEW, OLD, Roles, World, draft, enter, go, operator, patch, refusal, with_tag},
};

#[tokio::test]
async fn in_an_edit_null_clears_and_absent_keeps() {
    let (world, ann) = World::with_ann().await;
    let end = "2027-02-01T00:00:00Z";
    let fields = json!({ "alias": "menu", "title": "Menu", "note": "a\nb", "tags": ["x"], "expires_at": end });
    world.create(&ann, fields).await.unwrap();
    let made = world.service.link_finder.get(&ann, "menu").await.unwrap();
    assert_eq!((made.title.as_deref(), made.note.as_deref()), (Some("Menu"), Some("a\nb")));
    assert_eq!(made.tags, ["x"]);
    assert_eq!(made.expires_at, Some(end.parse().unwrap()));

    world.wait(60);
    let moved = world.edit(&ann, "MENU", json!({ "long_url": NEW })).await.unwrap();
    let updated_at = world.clock.now();
    assert_eq!(moved, Link { long_url: NEW.into(), version: 2, updated_at, ..made });

    let nulls = json!({ "title": null, "note": null, "tags": null, "expires_at": null });
    world.edit(&ann, "menu", nulls).await.unwrap();
    let cleared =
        Link { title: None, note: None, tags: Vec::new(), expires_at: None, version: 3, ..moved };
    assert_eq!(world.service.link_finder.get(&ann, "menu").await.unwrap(), cleared);
    assert_eq!(world.list(&ann, json!({})).await, [cleared]);
}

#[tokio::test]
async fn a_paused_link_is_gone_until_it_is_resumed() {
    let (world, ann) = World::with_ann().await;
    world.alias(&ann, "menu").await.unwrap();
    for (is_active, answer) in [(false, Answer::Gone(Gone::Paused)), (true, go(OLD))] {
        world.edit(&ann, "menu", json!({ "is_active": is_active })).await.unwrap();
        assert_eq!(world.visit("menu").await, answer);
    }
}

#[tokio::test]
async fn an_expired_link_can_be_edited_by_a_form_that_sends_its_expiry_back() {
    let (world, ann) = World::with_ann().await;
    let end = "2027-01-05T10:00:05Z";
    world.create(&ann, json!({ "alias": "menu", "expires_at": end })).await.unwrap();
    world.wait(6);
    world.edit(&ann, "menu", json!({ "title": "Over", "expires_at": end })).await.unwrap();
    assert_eq!(world.visit("menu").await, Answer::Gone(Gone::Expired));
}

#[tokio::test]
async fn of_two_edits_of_one_version_the_second_is_a_conflict() {
    let (world, ann) = World::with_ann().await;
    let (version, other) = (world.alias(&ann, "menu").await.unwrap().version, world.instance());
    let titled = |title: &str| patch(json!({ "title": title, "if_version": version }));
    let (won, lost) = match tokio::join!(
        world.service.link_updater.edit(ann.as_editor(), "menu", titled("ours")),
        other.link_updater.edit(ann.as_editor(), "menu", titled("theirs")),
    ) {
        (Ok(won), lost) | (lost, Ok(won)) => (won, lost),
        neither => panic!("nobody won: {neither:?}"),
    };
    assert_eq!(refusal(lost).code, ProblemCode::EditConflict);
    assert_eq!(world.service.link_finder.get(&ann, "menu").await.unwrap(), won);
}

#[tokio::test]
async fn concurrent_edits_all_land() {
    let (world, ann) = World::with_ann().await;
    world.alias(&ann, "menu").await.unwrap();
    let instances = [world.instance(), world.instance()];
    let tags = ["a", "b", "c", "d", "e", "f", "g", "h"];
    let edits = tags.into_iter().zip(instances.iter().cycle()).map(|(tag, instance)| {
        instance.link_updater.bulk_change(
            ann.as_editor(),
            vec!["menu".into()],
            with_tag(BulkAction::Tag, Some(tag)),
        )
    });
    for outcome in join_all(edits).await {
        assert_eq!(outcome.unwrap().done, 1);
    }
    let mut listed = world.list(&ann, json!({})).await.remove(0);
    listed.tags.sort();
    assert_eq!(listed.tags, tags);
    assert_eq!(world.service.link_finder.history(&ann, "menu").await.unwrap().len(), 9);
}

#[tokio::test]
async fn history_says_who_changed_what_and_leaves_out_an_edit_that_changed_nothing() {
    let (world, ann) = World::with_ann().await;
    world.alias(&ann, "menu").await.unwrap();
    world.wait(60);
    let script = world.by_key(&ann, Access::Full).await;
    for _ in 0..2 {
        world.edit(&script, "menu", json!({ "long_url": NEW })).await.unwrap();
    }
    let history = world.service.link_finder.history(&ann, "menu").await.unwrap();
    let steps: Vec<_> = history.iter().map(|step| (step.version, step.long_url.as_str())).collect();
    assert_eq!(steps, [(2, NEW), (1, OLD)]);
    assert_eq!(history[0].changed_at, world.clock.now());
    assert!(history.iter().all(|step| step.changed_by.contains("ann@example.com")));
    assert!(history[0].changed_by.contains("script") && !history[1].changed_by.contains("script"));
}

#[tokio::test]
async fn a_delete_erases_every_destination_that_the_link_has_had() {
    let (world, ann) = World::with_ann().await;
    world.alias(&ann, "menu").await.unwrap();
    world.edit(&ann, "menu", json!({ "long_url": NEW })).await.unwrap();
    assert!(world.stores(OLD).await && world.stores(NEW).await);
    world.service.link_updater.delete(ann.as_editor(), "menu").await.unwrap();
    assert!(!world.stores(OLD).await && !world.stores(NEW).await);
    assert!(world.list(&ann, json!({})).await.is_empty());
    let revived = world.edit(&ann, "menu", json!({ "long_url": OLD })).await;
    assert_eq!(refusal(revived).code, ProblemCode::NotFound);
}

#[tokio::test]
async fn another_users_link_looks_the_same_as_none() {
    let (world, ann) = World::with_ann().await;
    let (bob, service) = (world.user(BOB).await, &world.service);
    world.alias(&ann, "menu").await.unwrap();
    let (query, csv) = (StatsQuery::default(), ExportFormat::Csv);
    let none = refusal(service.link_finder.get(&bob, "nothing").await);
    assert_eq!(none.code, ProblemCode::NotFound);
    for problem in [
        refusal(service.link_finder.get(&bob, "menu").await),
        refusal(world.edit(&bob, "menu", json!({ "long_url": NEW })).await),
        refusal(service.link_updater.delete(bob.as_editor(), "menu").await),
        refusal(service.link_finder.history(&bob, "menu").await),
        refusal(
            service
                .qr_codes
                .of_link(&bob, "menu", &Default::default(), service::QrFormat::Svg)
                .await,
        ),
        refusal(service.stats.report(&bob, Some("menu"), &query).await),
        refusal(service.stats.access(&bob, Some("menu")).await),
        refusal(service.stats.export_report(&bob, Some("menu"), &query, csv).await),
        refusal(service.stats.export_clicks(&bob, Some("menu"), &query, csv).await),
    ] {
        assert_eq!(problem, none);
    }
    assert!(world.list(&bob, json!({})).await.is_empty());
    assert_eq!(world.visit("menu").await, go(OLD));
}

#[tokio::test]
async fn a_read_only_key_reads_and_changes_nothing() {
    let (world, ann) = World::with_ann().await;
    world.create(&ann, json!({ "alias": "menu", "tags": ["x"] })).await.unwrap();
    let (reader, service) = (world.by_key(&ann, Access::ReadOnly).await, &world.service);
    for problem in [
        refusal(world.alias(&reader, "other").await),
        refusal(world.edit(&reader, "menu", json!({ "long_url": NEW })).await),
    ] {
        assert_eq!(problem.code, ProblemCode::Forbidden);
    }
    assert_eq!(world.codes(&reader, json!({})).await, ["menu"]);
    assert_eq!(service.link_finder.get(&reader, "menu").await.unwrap().version, 1);
}

#[tokio::test]
async fn reuse_returns_the_callers_own_link_free_of_charge() {
    let (world, ann) = World::with_ann().await;
    let bob = world.user(BOB).await;
    world.alias(&ann, "menu").await.unwrap();
    let again = draft(json!({ "long_url": " EXAMPLE.com/old", "reuse": true }));
    let hers = world.service.link_creator.create(ann.as_editor(), again.clone()).await.unwrap();
    assert_eq!((hers.is_reused, hers.link.short_code.as_str()), (true, "menu"));
    assert_eq!(world.charged(&ann).await, 1);

    assert!(!world.service.link_creator.create(bob.as_editor(), again).await.unwrap().is_reused);
    for fields in [json!({}), json!({ "alias": "other", "reuse": true })] {
        assert!(
            !world
                .service
                .link_creator
                .create(ann.as_editor(), draft(fields))
                .await
                .unwrap()
                .is_reused
        );
    }
}

#[tokio::test]
async fn reuse_returns_the_oldest_link_even_if_that_is_inherited() {
    let (world, ann) = World::with_ann().await;
    let bob = world.user(BOB).await;
    for (owner, alias) in [(&ann, "oldest"), (&bob, "own"), (&ann, "newest")] {
        world.alias(owner, alias).await.unwrap();
        world.wait(1);
    }
    world.service.operator.hand_over_user(operator(), ANN, BOB).await.unwrap();
    let new_owner =
        enter(&world.service, world.service.operator.act_as(operator(), BOB).await.unwrap()).await;
    let reused = world
        .service
        .link_creator
        .create(new_owner.as_editor(), draft(json!({ "reuse": true })))
        .await
        .unwrap();
    assert_eq!(reused.link.short_code, "oldest");
}

#[tokio::test]
async fn concurrent_requests_to_reuse_make_one_link() {
    let (world, ann) = World::with_ann().await;
    let create =
        |_| world.service.link_creator.create(ann.as_editor(), draft(json!({ "reuse": true })));
    let created = join_all((0..8).map(create)).await;
    assert_eq!(created.into_iter().filter(|link| !link.as_ref().unwrap().is_reused).count(), 1);
}

#[tokio::test]
async fn a_link_is_not_reused_for_another_expiry_than_its_own() {
    let (world, ann) = World::with_ann().await;
    world.alias(&ann, "menu").await.unwrap();
    let expiring = draft(json!({ "reuse": true, "expires_at": "2027-02-01T00:00:00Z" }));
    for is_reused in [false, true] {
        let created =
            world.service.link_creator.create(ann.as_editor(), expiring.clone()).await.unwrap();
        assert_eq!((created.is_reused, created.link.expires_at), (is_reused, expiring.expires_at));
    }
}

#[tokio::test]
async fn only_a_link_that_leads_there_now_is_offered_for_reuse() {
    let (world, ann) = World::with_ann().await;
    for alias in ["paused", "moved", "expired", "deleted"] {
        world.alias(&ann, alias).await.unwrap();
    }
    world.edit(&ann, "paused", json!({ "is_active": false })).await.unwrap();
    world.edit(&ann, "moved", json!({ "long_url": NEW })).await.unwrap();
    world.edit(&ann, "expired", json!({ "expires_at": "2027-01-05T10:00:05Z" })).await.unwrap();
    world.service.link_updater.delete(ann.as_editor(), "deleted").await.unwrap();
    world.wait(5);
    assert_eq!(world.service.link_creator.existing_link(&ann, OLD).await.unwrap(), None);
    assert_eq!(
        world.service.link_creator.existing_link(&ann, NEW).await.unwrap().unwrap().short_code,
        "moved"
    );
}

#[tokio::test]
async fn create_and_edit_keep_to_the_same_limit_for_each_field() {
    let (world, ann) = World::with_ann().await;
    world.alias(&ann, "menu").await.unwrap();
    let text = |length: usize| "é".repeat(length);
    let tags = |count: usize| (0..count).map(|n| format!("t{n}")).collect::<Vec<_>>();
    for (field, good, bad) in [
        ("title", json!(text(limits::TITLE_CHARS)), json!(text(limits::TITLE_CHARS + 1))),
        ("title", json!("<b>&"), json!("two\nlines")),
        ("note", json!(text(limits::NOTE_CHARS)), json!(text(limits::NOTE_CHARS + 1))),
        ("note", json!("two\n\tlines"), json!("a\0b")),
        ("tags", json!([text(limits::TAG_CHARS)]), json!([text(limits::TAG_CHARS + 1)])),
        ("tags", json!(tags(limits::TAGS_ON_A_LINK)), json!(tags(limits::TAGS_ON_A_LINK + 1))),
        ("tags", json!(["a b"]), json!(["a,b"])),
        ("tags", json!(["#"]), json!([" "])),
        ("expires_at", json!("2027-01-05T10:00:01Z"), json!("2027-01-05T10:00:00Z")),
    ] {
        let made = world.create(&ann, json!({ field: good })).await.unwrap();
        world.edit(&ann, "menu", json!({ field: good })).await.unwrap();
        let problem = refusal(world.create(&ann, json!({ field: bad })).await);
        assert_eq!(problem.field.as_deref(), Some(field));
        assert_eq!(refusal(world.edit(&ann, "menu", json!({ field: bad })).await), problem);
        for code in [made.short_code.as_str(), "menu"] {
            assert_eq!(
                json!(world.service.link_finder.get(&ann, code).await.unwrap())[field],
                good
            );
        }
    }
    for field in ["long_url", "is_active"] {
        let problem = refusal(world.edit(&ann, "menu", json!({ field: null })).await);
        assert_eq!(problem.field.as_deref(), Some(field));
    }
}
