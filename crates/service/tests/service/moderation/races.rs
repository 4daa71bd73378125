//! What an admin's action has checked must still hold when it writes.

use model::{
    Domain, ProblemCode,
    admin::{Resolution, UserPatch},
};
use serde_json::json;
use service::Gone;
use store::Table;
use testkit::{Fault, Gate, Kind};

use super::{report, reports};
use crate::{
    people::ANN,
    world::{Answer, NEW, Roles, World, as_operator, go, operator, refusal, visit},
};

/// Runs `rival` after `work` has made its first such call, and before it has the reply.
async fn overtaken<T>(
    world: &World,
    (kind, table): (Kind, Table),
    work: impl Future<Output = T>,
    rival: impl Future<Output = ()>,
) -> T {
    let gate = Gate::new();
    world.once(kind, table, Fault::HoldReply(gate.clone()));
    let meanwhile = async {
        gate.reached().await;
        rival.await;
        gate.open();
    };
    tokio::join!(work, meanwhile).0
}

#[tokio::test]
async fn a_block_does_not_land_on_the_next_link_with_that_code() {
    let ((world, ann), admin) = (World::with_ann().await, as_operator());
    world.alias(&ann, "menu").await.unwrap();
    world.service.finish_writes().await;
    let block = world.service.link_moderation.block(admin.as_admin(), "menu", Some("Spam"));
    let replace = async {
        world.service.link_updater.delete(ann.as_editor(), "menu").await.unwrap();
        world.create(&ann, json!({ "alias": "menu", "long_url": NEW })).await.unwrap();
    };
    let blocked = overtaken(&world, (Kind::Get, Table::Urls), block, replace).await;
    assert_eq!(refusal(blocked).code, ProblemCode::NotFound);
    assert_eq!(world.visit("menu").await, go(NEW));
}

#[tokio::test]
async fn a_late_dismissal_does_not_replace_a_block() {
    let ((world, ann), admin) = (World::with_ann().await, as_operator());
    world.alias(&ann, "menu").await.unwrap();
    report(&world, "menu", 1).await;
    let id = reports(&world, false).await.remove(0).id;
    let resolve =
        |resolution| world.service.abuse_reports.resolve(admin.as_admin(), &id, resolution, None);
    let block = async { resolve(Resolution::Blocked).await.unwrap() };
    let first_read = (Kind::Get, Table::AbuseReports);
    let dismissed = overtaken(&world, first_read, resolve(Resolution::Dismissed), block).await;
    assert_eq!(refusal(dismissed).code, ProblemCode::NotFound);
    assert_eq!(reports(&world, true).await[0].resolution, Some(Resolution::Blocked));
}

#[tokio::test]
async fn a_report_that_arrives_during_a_block_is_closed_by_the_next() {
    let ((world, ann), admin) = (World::with_ann().await, as_operator());
    world.alias(&ann, "menu").await.unwrap();
    report(&world, "menu", 1).await;
    let id = reports(&world, false).await.remove(0).id;
    let block =
        world.service.abuse_reports.resolve(admin.as_admin(), &id, Resolution::Blocked, None);
    let late = report(&world, "menu", 2);
    overtaken(&world, (Kind::Scan, Table::AbuseReports), block, late).await.unwrap();

    report(&world, "menu", 3).await;
    let open = reports(&world, false).await;
    assert_eq!(open.len(), 2);
    world
        .service
        .abuse_reports
        .resolve(admin.as_admin(), &open[0].id, Resolution::Blocked, None)
        .await
        .unwrap();
    assert!(reports(&world, false).await.is_empty());
}

#[tokio::test]
async fn of_two_admins_who_add_one_domain_the_second_is_refused() {
    let ((world, _), admin) = (World::with_ann().await, as_operator());
    let open = Domain { host: "b.example.net".into(), ..Domain::default() };
    let restricted = Domain { users: Some(Vec::new()), ..open.clone() };
    let second = world.service.domains.add(admin.as_admin(), open);
    let first = async {
        world.instance().domains.add(admin.as_admin(), restricted.clone()).await.unwrap();
    };
    let added = overtaken(&world, (Kind::Get, Table::Domains), second, first).await;
    assert_eq!(refusal(added).field.as_deref(), Some("host"));
    assert_eq!(world.service.domains.list(admin.as_admin()).await.unwrap(), [restricted]);
}

#[tokio::test]
async fn lifting_a_suspension_does_not_revive_links_that_are_being_erased() {
    let ((world, ann), admin) = (World::with_ann().await, as_operator());
    world.alias(&ann, "menu").await.unwrap();
    world.service.finish_writes().await;
    let other = world.instance();
    assert!(matches!(visit(&other, "menu").await, Answer::Go(_)));

    let lift = UserPatch { is_suspended: Some(false), ..UserPatch::default() };
    let lift = world.service.user_updater.update(admin.as_user_admin(), ann.user().id, lift);
    let begin_erasure = async {
        let deletes = Gate::new();
        world.once(Kind::WriteIf, Table::Urls, Fault::HoldRequest(deletes.clone()));
        tokio::select! {
            ended = world.service.operator.remove_user(operator(), ANN, true) => panic!("{ended:?}"),
            _ = deletes.reached() => {}
        }
    };
    let lifted = overtaken(&world, (Kind::Get, Table::Users), lift, begin_erasure).await;
    assert_eq!(refusal(lifted).code, ProblemCode::NotFound);

    other.policies.refresh().await.unwrap();
    for instance in [&world.service, &other] {
        assert_eq!(visit(instance, "menu").await, Answer::Gone(Gone::Deleted));
    }
    let (found, _) = other.link_moderation.search(admin.as_admin(), "menu", None).await.unwrap();
    assert_eq!(found[0].0.blocked.as_deref(), Some("Its owner's account is being deleted."));
}
