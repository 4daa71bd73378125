//! Deleting an account, and handing its links to an heir.

use std::{sync::atomic::Ordering, time::Duration};

use clicks::Janitor;
use model::{
    Access, ProblemCode, StatsQuery,
    admin::{NewInvitation, UserPatch},
};
use serde_json::json;
use service::{Caller, Gone, NewUser};
use store::Table;
use testkit::{Fault, Gate, Kind};

use crate::{
    people::{ANN, BOB, SUSPEND},
    world::{
        Answer, NEW, OLD, PASSWORD, World, client, draft, go, new_user, refusal, settings, visit,
    },
};

const CY: &str = "cy@example.com";
const DELETED: Answer = Answer::Gone(Gone::Deleted);

/// Ann was invited, and has a key, a reset link, and `menu`: tagged, edited and clicked twice.
async fn lived_in() -> (World, Caller, Caller) {
    let (world, operator) = (World::new(settings()).await, Caller::operator());
    let invitation = NewInvitation { email: Some(ANN.into()), ..NewInvitation::default() };
    world.service.create_invitation(&operator, invitation).await.unwrap();
    world
        .service
        .add_user(NewUser { name: Some("Ann Ames".into()), ..new_user(ANN) })
        .await
        .unwrap();
    let (ann, bob) = (world.service.act_as(ANN).await.unwrap(), world.user(BOB).await);
    world.service.create_reset_link(&operator, ann.user().id).await.unwrap();
    world.by_key(&ann, Access::Full).await;
    world.create(&ann, json!({ "alias": "menu", "tags": ["lunch"] })).await.unwrap();
    world.edit(&ann, "menu", json!({ "long_url": NEW })).await.unwrap();
    world.click(&[("menu", 2)]).await;
    world.service.finish_writes().await;
    (world, ann, bob)
}

/// Gives a fresh instance and the janitor time enough to finish.
async fn settle(world: &World) {
    let (service, year) = (world.instance(), Duration::from_secs(365 * 86_400));
    for _ in 0..3 {
        world.wait(300);
        service.finish_departures().await.unwrap();
        service.finish_writes().await;
        Janitor::new(&world.raw, world.temp.format, world.clock.clock(), year)
            .erase()
            .await
            .unwrap();
    }
    assert_eq!(world.rows(Table::Departures).await, []);
}

async fn assert_erased(world: &World) {
    for trace in [ANN, "Ann Ames", OLD, NEW, "lunch", "news.example.org"] {
        assert!(!world.stores(trace).await, "{trace} is left");
    }
    for table in [
        Table::ApiKeys,
        Table::Sessions,
        Table::UsersCounters,
        Table::UserUrls,
        Table::LinkHistory,
        Table::SuspendedOwners,
        Table::DayRollups,
        Table::DayVisitors,
        Table::QuarterRollups,
        Table::ClickBlocks,
    ] {
        assert_eq!(world.rows(table).await, [], "{table:?}");
    }
    assert_eq!(visit(&world.instance(), "menu").await, DELETED);
}

async fn assert_holds_menu(world: &World, email: &str) {
    let heir = world.service.act_as(email).await.unwrap();
    let links = world.list(&heir, json!({ "tag": "lunch" })).await;
    assert_eq!(links.iter().map(|link| link.click_count).collect::<Vec<_>>(), [2]);
    let stats = world.service.stats(&heir, None, &StatsQuery::default()).await.unwrap();
    assert_eq!(stats.clicks, 2);
    assert_eq!(visit(&world.instance(), "menu").await, go(NEW));
}

async fn hand(world: &World, leaver: &Caller, heir: &str) {
    world.service.remove_account(&Caller::operator(), leaver.user().id, Some(heir)).await.unwrap();
}

#[tokio::test]
async fn deleting_an_account_needs_its_password_or_else_its_address_and_never_a_key() {
    let world = World::new(settings()).await;
    let (service, from) = (&world.service, client(1));
    let ((ann, session), bob) = (world.signed_up(new_user(ANN)).await, world.user(BOB).await);
    let key = world.by_key(&bob, Access::Full).await;
    assert_eq!(
        refusal(service.delete_account(&key, BOB, &from).await).code,
        ProblemCode::Forbidden
    );
    for (caller, wrong) in [(&ann, ANN), (&ann, ""), (&bob, ANN), (&bob, "")] {
        let deleted = service.delete_account(caller, wrong, &from).await;
        assert_eq!(refusal(deleted).field.as_deref(), Some("confirmation"));
    }
    assert_eq!(service.users().await.unwrap().len(), 2);

    service.delete_account(&ann, PASSWORD, &from).await.unwrap();
    service.delete_account(&bob, " Bob@example.com", &from).await.unwrap();
    let signed_in = service.authenticate_session(&session).await;
    assert_eq!(refusal(signed_in).code, ProblemCode::Unauthenticated);
    assert!(service.users().await.unwrap().is_empty() && !world.stores("$argon2id$").await);
}

#[tokio::test]
async fn a_crash_at_any_write_of_a_deletion_erases_everything_or_nothing() {
    for last in 0.. {
        let (world, ann, bob) = lived_in().await;
        let (doomed, is_dead) = world.doomed_instance(last);
        let deleted = doomed.delete_account(&ann, ANN, &client(1)).await;
        doomed.finish_writes().await;
        settle(&world).await;
        if last == 0 {
            assert!(deleted.is_err());
            assert_holds_menu(&world, ANN).await;
            continue;
        }
        assert_erased(&world).await;
        assert_eq!(refusal(world.alias(&bob, "menu").await).code, ProblemCode::AliasTaken);
        if !is_dead.load(Ordering::SeqCst) {
            assert!(deleted.is_ok() && last > 10, "{last}");
            break;
        }
    }
}

#[tokio::test]
async fn a_crash_at_any_write_of_the_last_round_is_finished_too() {
    for last in 0.. {
        let (world, ann, _) = lived_in().await;
        world.service.delete_account(&ann, ANN, &client(1)).await.unwrap();
        world.service.finish_writes().await;
        world.wait(300);
        world.service.reconcile().await.unwrap();
        let janitor =
            Janitor::new(&world.raw, world.temp.format, world.clock.clock(), Duration::ZERO);
        janitor.erase().await.unwrap();
        let (doomed, is_dead) = world.doomed_instance(last);
        let finished = doomed.finish_departures().await;
        settle(&world).await;
        assert_erased(&world).await;
        if !is_dead.load(Ordering::SeqCst) {
            assert!(finished.is_ok() && last > 2, "{last}");
            break;
        }
    }
}

#[tokio::test]
async fn a_crash_at_any_write_of_a_hand_over_breaks_no_link() {
    for last in 1.. {
        let (world, ann, _) = lived_in().await;
        let (doomed, is_dead) = world.doomed_instance(last);
        let handed = doomed.remove_account(&Caller::operator(), ann.user().id, Some(BOB)).await;
        doomed.finish_writes().await;
        assert_eq!(world.visit("menu").await, go(NEW), "{last}");
        settle(&world).await;
        assert_holds_menu(&world, BOB).await;
        assert!(!world.stores(ANN).await, "{last}");
        if !is_dead.load(Ordering::SeqCst) {
            assert!(handed.is_ok() && last > 10, "{last}");
            break;
        }
    }
}

#[tokio::test]
async fn a_create_in_flight_during_the_deletion_is_erased_too() {
    let (world, ann, _) = lived_in().await;
    let gate = Gate::new();
    world.once(Kind::WriteIf, Table::Urls, Fault::HoldRequest(gate.clone()));
    let (created, ()) = tokio::join!(world.alias(&ann, "late"), async {
        gate.reached().await;
        world.service.delete_account(&ann, ANN, &client(1)).await.unwrap();
        gate.open();
    });
    created.unwrap();
    // Another request of hers dies with its link stored, and in no index.
    world.fail(Kind::Write, Table::UserUrls);
    world.instance().create_link(&ann, draft(json!({ "alias": "unlisted" }))).await.unwrap();
    world.heal();

    settle(&world).await;
    assert_erased(&world).await;
    for code in ["late", "unlisted"] {
        assert_eq!(visit(&world.instance(), code).await, DELETED);
    }
}

#[tokio::test]
async fn someone_who_comes_back_at_once_keeps_their_new_account() {
    let (world, ann, _) = lived_in().await;
    world.service.delete_account(&ann, ANN, &client(1)).await.unwrap();
    let (again, session) = world.signed_up(new_user(ANN)).await;
    world.alias(&again, "fresh").await.unwrap();
    settle(&world).await;
    world.service.authenticate_session(&session).await.unwrap();
    let again = world.service.act_as(ANN).await.unwrap();
    assert_eq!(world.codes(&again, json!({})).await, ["fresh"]);
}

#[tokio::test]
async fn a_suspended_leavers_links_are_erased_or_revived_by_an_heir_or_stay_stopped() {
    for fate in ["erase", "hand over", "keep"] {
        let ((world, ann, _), operator) = (lived_in().await, Caller::operator());
        world.service.update_user(&operator, ann.user().id, SUSPEND).await.unwrap();
        if fate == "erase" {
            world.service.block_link(&operator, "menu", Some("Spam")).await.unwrap();
        }
        match fate {
            "hand over" => hand(&world, &ann, BOB).await,
            _ => world.service.remove_user(ANN, fate == "erase").await.unwrap(),
        }
        settle(&world).await;
        match fate {
            "erase" => assert_erased(&world).await,
            "hand over" => assert_holds_menu(&world, BOB).await,
            _ => assert_eq!(visit(&world.instance(), "menu").await, Answer::Gone(Gone::Blocked)),
        }
    }
}

#[tokio::test]
async fn an_heir_passes_on_what_they_inherited_and_it_shares_their_fate() {
    let ((world, ann, bob), operator) = (lived_in().await, Caller::operator());
    let (service, cy) = (&world.service, world.user(CY).await);
    hand(&world, &ann, BOB).await;
    let as_heir = service.act_as(BOB).await.unwrap();
    world.edit(&as_heir, "menu", json!({ "title": "Today" })).await.unwrap();
    world.alias(&as_heir, "menu/drinks").await.unwrap();
    hand(&world, &bob, CY).await;
    settle(&world).await;
    assert_holds_menu(&world, CY).await;
    assert!(!world.stores(BOB).await);
    let holders = service.link_holders(&operator, &[ann.user().id]).await.unwrap();
    assert_eq!(holders[&ann.user().id].name, CY);

    let suspended = service.update_user(&operator, cy.user().id, SUSPEND).await.unwrap();
    assert_eq!(suspended.inherited_accounts, 2);
    for code in ["menu", "menu/drinks"] {
        assert_eq!(world.visit(code).await, Answer::Gone(Gone::Blocked));
    }
    service.remove_account(&operator, cy.user().id, None).await.unwrap();
    settle(&world).await;
    assert_erased(&world).await;
}

#[tokio::test]
async fn links_follow_an_heir_who_left_while_the_hand_over_was_stuck() {
    let (world, ann, bob) = lived_in().await;
    world.user(CY).await;
    let (doomed, _) = world.doomed_instance(2);
    doomed.remove_account(&Caller::operator(), ann.user().id, Some(BOB)).await.unwrap_err();
    hand(&world, &bob, CY).await;
    settle(&world).await;
    assert_holds_menu(&world, CY).await;
}

#[tokio::test]
async fn an_unfit_heir_is_refused_and_nothing_changes() {
    let ((world, ann, bob), operator) = (lived_in().await, Caller::operator());
    world.service.update_user(&operator, bob.user().id, SUSPEND).await.unwrap();
    let before = world.all_rows().await;
    for heir in ["", ANN, BOB, "nobody@example.com"] {
        let removed = world.service.remove_account(&operator, ann.user().id, Some(heir)).await;
        assert_eq!(refusal(removed).field.as_deref(), Some("heir"), "{heir}");
    }
    assert_eq!(world.all_rows().await, before);
}

#[tokio::test]
async fn a_command_that_was_cut_short_can_be_run_again_but_not_with_another_choice() {
    for last in [1, 2] {
        let (world, _, _) = lived_in().await;
        world.doomed_instance(last).0.hand_over_user(ANN, BOB).await.unwrap_err();
        let erased = world.service.remove_user(ANN, true).await;
        assert_eq!(refusal(erased).code, ProblemCode::EditConflict);
        world.service.hand_over_user(ANN, BOB).await.unwrap();
        assert_holds_menu(&world, BOB).await;
        let again = world.service.hand_over_user(ANN, BOB).await;
        assert_eq!(refusal(again).code, ProblemCode::NotFound);
    }
}

#[tokio::test]
async fn a_leavers_domain_names_their_heir_once_and_keeps_them_when_saved() {
    let (world, operator) = (World::new(settings()).await, Caller::operator());
    let service = &world.service;
    for email in [ANN, BOB, CY] {
        world.user(email).await;
    }
    for (host, users) in [("a.example", json!([ANN])), ("b.example", json!([ANN, CY]))] {
        let domain = serde_json::from_value(json!({ "host": host, "users": users })).unwrap();
        service.save_domain(&operator, domain).await.unwrap();
    }
    service.hand_over_user(ANN, BOB).await.unwrap();
    service.hand_over_user(BOB, CY).await.unwrap();

    for domain in service.domains(&operator).await.unwrap() {
        assert_eq!(domain.users, Some(vec![CY.to_owned()]));
        service.save_domain(&operator, domain).await.unwrap();
    }
    let cy = service.act_as(CY).await.unwrap();
    assert_eq!(service.usable_domains(&cy).await.unwrap(), ["a.example", "b.example"]);
}
