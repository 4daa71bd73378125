//! Reporting a link, and what an admin does about it.

use std::sync::atomic::Ordering;

use model::{
    ProblemCode,
    admin::{AbuseReport, NewReport, ReportReason, Resolution},
};
use serde_json::json;
use service::{Member, Result};
use store::Table;

use crate::world::{Answer, OLD, Roles, World, as_operator, client, go, refusal};

async fn with_links() -> (World, Member) {
    let (world, ann) = World::with_ann().await;
    for alias in ["menu", "sale"] {
        world.alias(&ann, alias).await.unwrap();
    }
    (world, ann)
}

async fn report(world: &World, link: &str, details: &str, host: u8) -> Result<()> {
    let new =
        NewReport { link: link.into(), reason: ReportReason::Spam, details: Some(details.into()) };
    world.service.abuse_reports.create(new, client(host).address).await
}

async fn listed(world: &World, resolved: bool) -> Vec<AbuseReport> {
    world
        .service
        .abuse_reports
        .list(as_operator().as_admin(), resolved, None, None)
        .await
        .unwrap()
        .reports
}

#[tokio::test]
async fn a_report_shows_the_link_as_it_is_now_and_nothing_of_the_reporter() {
    let (world, ann) = with_links().await;
    report(&world, " https://s.example.net/MENU ", "<b>first</b>\r\nline", 1).await.unwrap();
    report(&world, "sale", "", 1).await.unwrap();
    world.service.link_updater.delete(ann.as_editor(), "sale").await.unwrap();

    let [sale, menu] = &listed(&world, false).await[..] else { panic!("not two reports") };
    assert_eq!((sale.link.as_str(), &sale.target, &sale.details), ("sale", &None, &None));
    assert_eq!((menu.link.as_str(), menu.details.as_deref()), ("menu", Some("<b>first</b>\nline")));
    let target = menu.target.as_ref().unwrap();
    assert_eq!((target.long_url.as_str(), target.holder.user_id), (OLD, Some(ann.user().id)));
    assert!(!world.stores("198.51.100").await);
}

#[tokio::test]
async fn a_bad_report_is_refused_at_its_field() {
    let (world, _) = with_links().await;
    let (long_link, long_text) = ("a".repeat(4097), "a".repeat(2001));
    for (link, details, field) in [
        ("", "", "link"),
        ("unknown", "", "link"),
        ("https://elsewhere.example/menu", "", "link"),
        (long_link.as_str(), "", "link"),
        ("menu", long_text.as_str(), "details"),
        ("menu", "a\0b", "details"),
    ] {
        assert_eq!(refusal(report(&world, link, details, 1).await).field.as_deref(), Some(field));
    }
    let vague = NewReport { link: "menu".into(), reason: ReportReason::Other, details: None };
    let sent = world.service.abuse_reports.create(vague, client(1).address).await;
    assert_eq!(refusal(sent).field.as_deref(), Some("details"));
    assert!(world.rows(Table::AbuseReports).await.is_empty());
}

#[tokio::test]
async fn reports_are_limited_for_an_address_and_for_a_link() {
    let (world, _) = with_links().await;
    for n in 0..20 {
        report(&world, "menu", "", n / 10).await.unwrap();
    }
    let problem = refusal(report(&world, "sale", "", 1).await);
    assert_eq!((problem.code, problem.retry_after), (ProblemCode::RateLimited, Some(360)));
    assert!(refusal(report(&world, "Menu", "", 2).await).detail.contains("20 reports"));
    report(&world, "sale", "", 2).await.unwrap();

    let (id, admin) = (listed(&world, false).await.remove(1).id, as_operator());
    world
        .service
        .abuse_reports
        .resolve(admin.as_admin(), &id, Resolution::Dismissed, None)
        .await
        .unwrap();
    assert_eq!(world.visit("menu").await, go(OLD));
    report(&world, "menu", "", 2).await.unwrap();
    assert_eq!(listed(&world, false).await.len(), 21);
    assert_eq!(listed(&world, true).await[0].resolution, Some(Resolution::Dismissed));
    let again =
        world.service.abuse_reports.resolve(admin.as_admin(), &id, Resolution::Blocked, None).await;
    assert_eq!(refusal(again).code, ProblemCode::NotFound);
}

#[tokio::test]
async fn a_block_closes_all_of_a_links_reports_wherever_a_crash_cuts_it() {
    for last in 0.. {
        let ((world, _), admin) = (with_links().await, as_operator());
        for link in ["menu", "menu", "sale"] {
            report(&world, link, "", 1).await.unwrap();
        }
        let id = listed(&world, false).await.remove(1).id;
        let (doomed, is_dead) = world.doomed_instance(last);
        if doomed
            .abuse_reports
            .resolve(admin.as_admin(), &id, Resolution::Blocked, None)
            .await
            .is_err()
        {
            world
                .service
                .abuse_reports
                .resolve(admin.as_admin(), &id, Resolution::Blocked, None)
                .await
                .unwrap();
        }

        assert!(matches!(world.visit("menu").await, Answer::Gone(_)), "{last}");
        let open = listed(&world, false).await;
        assert!(open.iter().any(|report| report.link == "sale"), "{last}");
        let done = listed(&world, true).await;
        assert_eq!((open.len(), done.len()), (1, 2), "{last}");
        assert_eq!(done[0].target.as_ref().unwrap().blocked.as_deref(), Some("Spam"));
        if !is_dead.load(Ordering::SeqCst) {
            assert!(last > 6, "{last}");
            break;
        }
    }
}

#[tokio::test]
async fn reports_follow_a_link_through_a_change_of_its_codes() {
    let ((world, ann), admin) = (with_links().await, as_operator());
    for n in 0..19 {
        report(&world, "menu", "", n / 10).await.unwrap();
    }
    world.edit(&ann, "menu", json!({ "alias": "carte" })).await.unwrap();
    world.service.link_updater.remove_code(ann.as_editor(), "carte", "menu").await.unwrap();
    world.service.finish_writes().await;
    world.wait(1);
    report(&world, "carte", "", 2).await.unwrap();
    assert!(refusal(report(&world, "carte", "", 2).await).detail.contains("20 reports"));

    let oldest = listed(&world, false).await.pop().unwrap();
    assert_eq!(oldest.link, "carte");
    assert_eq!(oldest.target.unwrap().short_url, "https://s.example.net/carte");
    world
        .service
        .abuse_reports
        .resolve(admin.as_admin(), &oldest.id, Resolution::Blocked, None)
        .await
        .unwrap();
    assert!(matches!(world.visit("carte").await, Answer::Gone(_)));
    assert!(listed(&world, false).await.is_empty());
    let done = listed(&world, true).await;
    assert_eq!(done.iter().filter(|report| report.target.is_some()).count(), 20);
}

#[tokio::test]
async fn a_deleted_blocked_links_code_stays_reserved_for_good() {
    let ((world, ann), admin) = (with_links().await, as_operator());
    world.service.link_moderation.block(admin.as_admin(), "menu", Some("Spam")).await.unwrap();
    world.service.link_updater.delete(ann.as_editor(), "menu").await.unwrap();
    let lifted = world.service.link_moderation.block(admin.as_admin(), "menu", None).await;
    assert_eq!(refusal(lifted).code, ProblemCode::NotFound);
    assert_eq!(refusal(world.alias(&ann, "menu").await).code, ProblemCode::AliasTaken);
    assert!(matches!(world.visit("menu").await, Answer::Gone(_)));
}
