//! The trash and the archive.

use std::time::Duration;

use bytes::Bytes;
use futures::TryStreamExt;
use model::{
    BulkAction::{Archive, Erase, Restore, Trash, Unarchive},
    Link, LinkCount, ProblemCode, StatsQuery,
    transfer::LinkFileFormat,
};
use serde_json::{Value, json};
use service::{Gone, Member, VisitOutcome};
use store::Table;

use super::{DAY, act, assert_indexes_agree, get, visit_smart};
use crate::{
    people::ANN,
    removals::settle,
    world::{Answer, NEW, OLD, Roles, World, as_operator, client, go, query, refusal},
};

const DELETED: Answer = Answer::Gone(Gone::Deleted);
/// The least time between two clean-ups.
const ROUND: u64 = 6 * 3600;

/// `menu` is tagged, has the further code `carte`, and has been clicked twice.
async fn with_menu() -> (World, Member) {
    let (world, ann) = World::with_ann().await;
    world.create(&ann, json!({ "alias": "menu", "tags": ["press"] })).await.unwrap();
    world.service.link_updater.add_code(ann.as_editor(), "menu", "carte", None).await.unwrap();
    world.click(&[("menu", 2)]).await;
    (world, ann)
}

async fn trash_after_clean_up(world: &World, ann: &Member, seconds: u64) -> Vec<String> {
    world.wait(seconds);
    assert!(world.service.clean_up.run_if_due().await.unwrap());
    world.codes(ann, json!({ "state": "trashed" })).await
}

#[tokio::test]
async fn a_trashed_link_is_gone_from_visits_lists_counts_tag_reports_and_reuse() {
    let (world, ann) = with_menu().await;
    let service = &world.service;
    let mut by_tag = StatsQuery::default();
    by_tag.set("tag", "press").unwrap();
    for (action, links) in [(Trash, 0), (Restore, 1)] {
        act(&world, &ann, "menu", action).await;
        for code in ["menu", "carte"] {
            assert_eq!(world.visit(code).await, if links == 0 { DELETED } else { go(OLD) });
        }
        for filter in [json!({}), json!({ "state": "all" }), json!({ "state": "active" })] {
            assert_eq!(world.list(&ann, filter.clone()).await.len() as u64, links, "{filter}");
            let total = service.link_finder.total(&ann, &query(filter)).await.unwrap();
            assert_eq!(total, LinkCount { count: links, clicks: 2 * links });
        }
        assert_eq!(world.list(&ann, json!({ "state": "trashed" })).await.len() as u64, 1 - links);
        assert_eq!(service.stats.report(&ann, None, &by_tag).await.unwrap().clicks, 2 * links);
        let offered = service.link_creator.existing_link(&ann, OLD).await.unwrap();
        assert_eq!(offered.is_some(), links == 1);
        assert_indexes_agree(&world).await;
    }
}

#[tokio::test]
async fn a_restore_brings_back_codes_history_and_dated_statistics() {
    let (world, ann) = with_menu().await;
    let (service, period) = (&world.service, StatsQuery::default());
    world.edit(&ann, "menu", json!({ "long_url": NEW })).await.unwrap();
    let link = get(&world, &ann, "menu").await;
    let history = service.link_finder.history(&ann, "menu").await.unwrap();
    let stats = service.stats.report(&ann, Some("menu"), &period).await.unwrap();

    assert_eq!(act(&world, &ann, "menu", Trash).await.trashed_at, Some(world.clock.now()));
    settle(&world).await;
    let restored = act(&world, &ann, "carte", Restore).await;
    assert_eq!(restored, Link { version: link.version + 2, updated_at: world.clock.now(), ..link });
    let later = service.link_finder.history(&ann, "menu").await.unwrap();
    assert_eq!((later[0].is_trashed, later[1].is_trashed), (false, true));
    assert_eq!(later[2..], history[..]);
    let kept = service.stats.report(&ann, Some("menu"), &period).await.unwrap();
    assert_eq!((kept.clicks, json!(kept.series)), (2, json!(stats.series)));
}

#[tokio::test]
async fn a_restore_lifts_no_block_and_refills_no_click_limit() {
    let (world, ann) = with_menu().await;
    let admin = as_operator().as_admin();
    world.service.link_moderation.block(admin, "menu", Some("Spam")).await.unwrap();
    world.create(&ann, json!({ "alias": "once", "max_clicks": 1 })).await.unwrap();
    assert!(matches!(visit_smart(&world, "once").await, VisitOutcome::Go(_)));
    for action in [Trash, Restore] {
        for code in ["menu", "once"] {
            act(&world, &ann, code, action).await;
        }
    }
    assert_eq!(world.visit("menu").await, Answer::Gone(Gone::Blocked));
    assert_eq!(visit_smart(&world, "once").await, VisitOutcome::Gone(Gone::UsedUp));
}

#[tokio::test]
async fn a_trashed_link_takes_no_edit_and_keeps_its_codes() {
    let (world, ann) = with_menu().await;
    let (updater, editor) = (&world.service.link_updater, ann.as_editor());
    let trashed = act(&world, &ann, "menu", Trash).await;
    for (result, code) in [
        (world.edit(&ann, "menu", json!({ "long_url": NEW })).await, ProblemCode::EditConflict),
        (updater.add_code(editor, "menu", "more", None).await, ProblemCode::EditConflict),
        (updater.act(editor, "menu", Archive).await, ProblemCode::EditConflict),
        (world.alias(&ann, "menu").await, ProblemCode::AliasTaken),
        (world.alias(&ann, "carte").await, ProblemCode::AliasTaken),
    ] {
        let problem = refusal(result);
        assert!(problem.code == code && problem.detail.contains("in the trash"), "{problem}");
    }
    assert_eq!(get(&world, &ann, "menu").await, trashed);
    let strangers = refusal(world.alias(&world.user("bob@example.com").await, "menu").await);
    assert!(!strangers.detail.contains("trash"), "{strangers}");
}

#[tokio::test]
async fn only_a_link_in_the_trash_is_erased_from_it() {
    let (world, ann) = with_menu().await;
    world.create(&ann, json!({ "alias": "live", "long_url": NEW })).await.unwrap();
    act(&world, &ann, "menu", Trash).await;
    let codes = vec!["live".into(), "menu".into()];
    let outcome =
        world.service.link_updater.bulk_change(ann.as_editor(), codes, Erase.into()).await.unwrap();
    let failed = outcome.failed.iter().map(|it| (it.short_code.as_str(), it.error.code));
    assert_eq!(Vec::from_iter(failed), [("live", ProblemCode::EditConflict)]);
    assert_eq!(world.visit("live").await, go(NEW));
    assert!(!world.stores(OLD).await);
    assert_eq!(world.rows(Table::Trash).await, []);
}

#[tokio::test]
async fn the_clean_up_erases_a_link_after_thirty_days_in_the_trash() {
    let (world, ann) = with_menu().await;
    act(&world, &ann, "menu", Trash).await;
    assert_eq!(trash_after_clean_up(&world, &ann, 30 * DAY - ROUND).await, ["menu"]);
    // Trashing it once more must not put the day off.
    act(&world, &ann, "menu", Trash).await;
    assert!(trash_after_clean_up(&world, &ann, ROUND).await.is_empty());
    assert!(!world.stores(OLD).await);
    assert_eq!(world.rows(Table::Trash).await, []);
    assert_eq!(world.visit("menu").await, DELETED);
}

#[tokio::test]
async fn a_restored_link_is_spared_and_gets_thirty_new_days_if_it_is_trashed_again() {
    let (world, ann) = with_menu().await;
    world.alias(&ann, "kept").await.unwrap();
    for action in [Trash, Restore] {
        for code in ["menu", "kept"] {
            act(&world, &ann, code, action).await;
        }
        world.wait(10 * DAY);
    }
    act(&world, &ann, "menu", Trash).await;
    assert_eq!(trash_after_clean_up(&world, &ann, 30 * DAY - ROUND).await, ["menu"]);
    assert!(trash_after_clean_up(&world, &ann, ROUND).await.is_empty());
    assert_eq!(world.codes(&ann, json!({})).await, ["kept"]);
    assert_eq!(world.rows(Table::Trash).await, []);
}

#[tokio::test]
async fn a_tag_rename_the_data_export_and_a_removal_reach_the_trash_and_the_archive() {
    let (world, ann) = with_menu().await;
    let (service, holder) = (&world.service, ann.as_account_holder());
    world.create(&ann, json!({ "alias": "shelved", "tags": ["press"] })).await.unwrap();
    act(&world, &ann, "shelved", Archive).await;
    act(&world, &ann, "menu", Trash).await;
    let rename = service.tags.replace(ann.as_editor(), "press", Some("news")).await.unwrap();
    assert_eq!(rename.wait(Duration::MAX).await.unwrap().done, 2);

    let export = service.data_export.export(holder).await.unwrap();
    let parts: Vec<Bytes> = export.content.try_collect().await.unwrap();
    let all: Value = serde_json::from_slice(&parts.concat()).unwrap();
    let links = all["links"].as_array().unwrap().iter().map(|it| &it["link"]);
    let links: Value = links.map(|link| json!([link["short_code"], link["tags"]])).collect();
    assert_eq!(links, json!([["shelved", ["news"]], ["menu", ["news"]]]));

    service.account_removal.delete_own(holder, ANN, &client(1)).await.unwrap();
    service.finish_writes().await;
    settle(&world).await;
    assert!(!world.stores(OLD).await);
    assert_eq!(world.rows(Table::Trash).await, []);
}

#[tokio::test]
async fn an_archived_link_redirects_counts_and_is_exported_but_leaves_the_default_list() {
    let (world, ann) = with_menu().await;
    act(&world, &ann, "menu", Archive).await;
    assert_eq!(world.visit("menu").await, go(OLD));
    world.click(&[("menu", 1)]).await;
    assert!(world.list(&ann, json!({})).await.is_empty());
    for state in ["archived", "all"] {
        assert_eq!(world.codes(&ann, json!({ "state": state })).await, ["menu"]);
    }
    let file = world.service.exporter.export(&ann, LinkFileFormat::Json, Default::default()).await;
    let parts: Vec<Bytes> = file.unwrap().try_collect().await.unwrap();
    let links: Vec<Link> = serde_json::from_slice(&parts.concat()).unwrap();
    assert_eq!((links.len(), links[0].is_archived, links[0].click_count), (1, true, 3));

    act(&world, &ann, "menu", Unarchive).await;
    assert_eq!(world.codes(&ann, json!({})).await, ["menu"]);
}
