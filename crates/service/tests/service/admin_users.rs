//! What admins do to users, who may, and the log of it.

use std::sync::atomic::Ordering;

use model::{
    Access, NewKey, ProblemCode, Tier,
    admin::{NewInvitation, Resolution, UserPatch},
};
use service::{Caller, NewUser};
use store::Table;
use testkit::{Fault, Gate, Kind};

use crate::{
    people::{ANN, DEMOTE, NOTHING, RESTORE, ROOT, SUSPEND, with_admin},
    world::{Answer, OLD, PASSWORD, World, client, go, new_user, refusal, token_in, visit},
};

#[tokio::test]
async fn only_an_admin_in_person_manages_users_and_only_a_full_key_does_the_rest() {
    let (world, admin) = with_admin().await;
    let (service, ann) = (&world.service, world.user(ANN).await);
    let full = world.by_key(&admin, Access::Full).await;
    let read_only = world.by_key(&admin, Access::ReadOnly).await;
    let (id, before) = (ann.user().id, world.all_rows().await);
    for caller in [&ann, &full, &read_only] {
        let problems = [
            refusal(service.search_users(caller, "", None, None).await),
            refusal(service.managed_user(caller, id).await),
            refusal(service.update_user(caller, id, SUSPEND).await),
            refusal(service.create_reset_link(caller, id).await),
            refusal(service.remove_account(caller, id, None).await),
            refusal(service.create_invitation(caller, NewInvitation::default()).await),
            refusal(service.invitations(caller).await),
            refusal(service.revoke_invitation(caller, "any").await),
        ];
        assert_eq!(problems.map(|problem| problem.code), [ProblemCode::Forbidden; 8]);
    }
    for caller in [&ann, &read_only] {
        let problems = [
            refusal(service.abuse_reports(caller, false, None, None).await),
            refusal(service.resolve_report(caller, "any", Resolution::Blocked, None).await),
            refusal(service.admin_log(caller, None, None).await),
            refusal(service.link_holders(caller, &[id]).await),
            refusal(service.block_hosts(caller, "bad.example").await),
        ];
        assert_eq!(problems.map(|problem| problem.code), [ProblemCode::Forbidden; 5]);
    }
    assert_eq!(world.all_rows().await, before);

    service.block_hosts(&full, "bad.example").await.unwrap();
    let entry = service.admin_log(&full, None, None).await.unwrap().entries.remove(0);
    assert_eq!((entry.admin.as_str(), entry.by_api_key), (ROOT, true));
}

#[tokio::test]
async fn users_are_paged_by_address_and_found_by_address_name_or_id() {
    let (world, admin) = with_admin().await;
    let service = &world.service;
    for name in ["dee", "bob", "gone", "cy"] {
        world.user(&format!("{name}@example.org")).await;
    }
    service.remove_user("gone@example.org", false).await.unwrap();
    let ann = NewUser { name: Some("Änne Straße".into()), ..new_user(ANN) };
    let id = service.add_user(ann).await.unwrap().id.to_string();

    for (q, expected) in [
        ("", "ann bob | cy dee | root"),
        (".ORG", "bob cy | dee"),
        (".com", "ann root"),
        ("äNNE strasse", "ann"),
        (id.as_str(), "ann"),
        ("gone", ""),
    ] {
        let (mut pages, mut cursor) = (Vec::new(), Some(String::new()));
        while let Some(from) = cursor {
            let page = service.search_users(&admin, q, Some(&from), Some(2)).await.unwrap();
            let names = page.users.iter().map(|it| it.user.email.split('@').next().unwrap());
            pages.push(names.collect::<Vec<_>>().join(" "));
            cursor = page.next_cursor;
        }
        assert_eq!(pages.join(" | "), expected, "{q}");
    }
    let long = "a".repeat(201);
    for (q, cursor, limit, field) in [
        ("", "", 0, "limit"),
        ("", "", 201, "limit"),
        ("", "abc", 1, "cursor"),
        (&long, "", 1, "q"),
    ] {
        let page = service.search_users(&admin, q, Some(cursor), Some(limit)).await;
        assert_eq!(refusal(page).field.as_deref(), Some(field));
    }
}

#[tokio::test]
async fn suspension_stops_sessions_keys_sign_in_and_links_until_it_is_lifted() {
    let (world, admin) = with_admin().await;
    let (service, (ann, session)) = (&world.service, world.signed_up(new_user(ANN)).await);
    let new = NewKey { name: "script".into(), ..NewKey::default() };
    let key = service.create_key(&ann, new).await.unwrap().secret;
    world.alias(&ann, "menu").await.unwrap();
    world.alias(&admin, "other").await.unwrap();
    assert_eq!(world.visit("menu").await, go(OLD));

    assert!(service.update_user(&admin, ann.user().id, SUSPEND).await.unwrap().is_suspended);
    let elsewhere = world.instance();
    let problems = [
        refusal(elsewhere.authenticate_session(&session).await),
        refusal(elsewhere.authenticate_bearer(&key).await),
        refusal(elsewhere.sign_in(ANN, PASSWORD, &client(1)).await),
    ];
    assert_eq!(problems.map(|problem| problem.code), [ProblemCode::Suspended; 3]);
    let guessed = elsewhere.sign_in(ANN, "a wrong guess", &client(1)).await;
    assert_eq!(refusal(guessed).code, ProblemCode::WrongCredentials);
    assert!(matches!(world.visit("menu").await, Answer::Gone(_)));
    assert!(matches!(visit(&elsewhere, "menu").await, Answer::Gone(_)));
    assert_eq!(world.visit("other").await, go(OLD));

    service.update_user(&admin, ann.user().id, RESTORE).await.unwrap();
    assert_eq!(world.visit("menu").await, go(OLD));
    service.authenticate_bearer(&key).await.unwrap();
    let old = service.authenticate_session(&session).await;
    assert_eq!(refusal(old).code, ProblemCode::Unauthenticated);
    service.sign_in(ANN, PASSWORD, &client(1)).await.unwrap();
}

#[tokio::test]
async fn no_crash_leaves_a_user_shown_as_suspended_while_their_links_work() {
    let (world, admin) = with_admin().await;
    let ann = world.user(ANN).await;
    let id = ann.user().id;
    world.alias(&ann, "menu").await.unwrap();
    for last in 0.. {
        let (doomed, is_dead) = world.doomed_instance(last);
        let outcome = doomed.update_user(&admin, id, SUSPEND).await;
        if world.service.managed_user(&admin, id).await.unwrap().is_suspended {
            assert!(matches!(visit(&world.instance(), "menu").await, Answer::Gone(_)), "{last}");
        }
        world.service.update_user(&admin, id, RESTORE).await.unwrap();
        assert_eq!(visit(&world.instance(), "menu").await, go(OLD), "{last}");
        if !is_dead.load(Ordering::SeqCst) {
            assert!(outcome.is_ok() && last >= 3, "{last}");
            break;
        }
    }
}

#[tokio::test]
async fn the_last_admin_stays_unless_the_command_line_says_otherwise() {
    let (world, admin) = with_admin().await;
    let (service, id) = (&world.service, admin.user().id);
    let deputy = world.admin("deputy@example.com").await;
    service.update_user(&admin, deputy.user().id, SUSPEND).await.unwrap();
    let before = world.all_rows().await;
    for problem in [
        refusal(service.update_user(&admin, id, DEMOTE).await),
        refusal(service.update_user(&admin, id, SUSPEND).await),
        refusal(service.remove_account(&admin, id, None).await),
        refusal(service.delete_account(&admin, PASSWORD, &client(1)).await),
    ] {
        assert!(problem.detail.contains("last admin"), "{problem}");
    }
    assert_eq!(world.all_rows().await, before);
    assert!(!service.update_user(&Caller::operator(), id, DEMOTE).await.unwrap().user.is_admin);
}

#[tokio::test]
async fn two_admins_who_step_down_at_once_leave_one() {
    let (world, admin) = with_admin().await;
    let (service, deputy) = (&world.service, world.admin("deputy@example.com").await);
    let gate = Gate::new();
    world.once(Kind::WriteIf, Table::Users, Fault::HoldRequest(gate.clone()));
    let (slow, ()) = tokio::join!(service.update_user(&admin, admin.user().id, DEMOTE), async {
        gate.reached().await;
        service.update_user(&deputy, deputy.user().id, DEMOTE).await.unwrap();
        gate.open();
    });
    assert_eq!(refusal(slow).code, ProblemCode::Forbidden);
    assert!(service.act_as(ROOT).await.unwrap().user().is_admin);
}

#[tokio::test]
async fn a_reset_link_sets_the_password_once_and_ends_other_sessions() {
    let (world, admin) = with_admin().await;
    let (service, (ann, session)) = (&world.service, world.signed_up(new_user(ANN)).await);
    let token = token_in(&service.create_reset_link(&admin, ann.user().id).await.unwrap().url);
    assert!(!world.stores(&token[24..]).await);
    assert_eq!(service.check_reset_link(&token).await.unwrap(), ANN);
    refusal(service.authenticate_session(&token).await);
    let (from, other) = (client(1), world.instance());
    let short = service.use_reset_link(&token, "short", &from).await;
    assert_eq!(refusal(short).field.as_deref(), Some("password"));
    service.authenticate_session(&session).await.unwrap();

    let (password, fresh, lost) = match tokio::join!(
        service.use_reset_link(&token, "first password", &from),
        other.use_reset_link(&token, "second password", &from),
    ) {
        (Ok(fresh), lost) => ("first password", fresh, lost),
        (lost, won) => ("second password", won.unwrap(), lost),
    };
    assert_eq!(refusal(lost).code, ProblemCode::LinkExpired);
    service.authenticate_session(&fresh.0).await.unwrap();
    refusal(service.authenticate_session(&session).await);
    refusal(service.sign_in(ANN, PASSWORD, &from).await);
    service.sign_in(ANN, password, &from).await.unwrap();
}

#[tokio::test]
async fn a_reset_link_ends_with_a_newer_link_a_new_password_or_a_day() {
    let (world, admin) = with_admin().await;
    let (service, (ann, _)) = (&world.service, world.signed_up(new_user(ANN)).await);
    let link =
        async || token_in(&service.create_reset_link(&admin, ann.user().id).await.unwrap().url);
    let is_over = async |token: &str| {
        let used = service.use_reset_link(token, "a new password", &client(1)).await;
        assert_eq!(refusal(used).code, ProblemCode::LinkExpired);
    };
    let (first, second) = (link().await, link().await);
    is_over(&first).await;
    is_over("菜").await;
    service.change_password(&ann, PASSWORD, "battery staple", &client(1)).await.unwrap();
    is_over(&second).await;
    let third = link().await;
    world.wait(86_399);
    service.check_reset_link(&third).await.unwrap();
    world.wait(1);
    is_over(&third).await;
}

#[tokio::test]
async fn the_log_pages_through_real_changes_newest_first() {
    let (world, admin) = with_admin().await;
    let (service, id) = (&world.service, world.user(ANN).await.user().id);
    let pro = UserPatch { tier: Some(Tier::Pro), ..NOTHING };
    for patch in [pro, pro, NOTHING, SUSPEND] {
        service.update_user(&admin, id, patch).await.unwrap();
    }
    world.wait(1);
    service.update_user(&Caller::operator(), id, RESTORE).await.unwrap();
    service.create_reset_link(&admin, id).await.unwrap();

    let first = service.admin_log(&admin, None, Some(3)).await.unwrap();
    let rest = service.admin_log(&admin, first.next_cursor.as_deref(), Some(1)).await.unwrap();
    assert_eq!(rest.next_cursor, None);
    let entries = first.entries.iter().chain(&rest.entries);
    let lines: Vec<_> =
        entries.map(|it| format!("{} {} {}", it.admin, it.action, it.subject)).collect();
    let expected = [
        "root@example.com made a reset link for ann@example.com",
        "the command line lifted the suspension of ann@example.com",
        "root@example.com suspended ann@example.com",
        "root@example.com gave the pro tier to ann@example.com",
    ];
    assert_eq!(lines, expected);
    let forged = service.admin_log(&admin, Some("nonsense"), None).await;
    assert_eq!(refusal(forged).code, ProblemCode::InvalidCursor);
}

#[tokio::test]
async fn reset_links_and_invitations_end_for_good_when_their_maker_stops_being_an_admin() {
    let promote = UserPatch { is_admin: Some(true), ..NOTHING };
    for patches in [Some([SUSPEND, RESTORE]), Some([DEMOTE, promote]), None] {
        let (world, admin) = with_admin().await;
        let (service, deputy) = (&world.service, world.admin("deputy@example.com").await);
        let mut made = Vec::new();
        for (maker, user) in [(&deputy, &admin), (&admin, &world.user(ANN).await)] {
            let reset = service.create_reset_link(maker, user.user().id).await.unwrap();
            let invited = service.create_invitation(maker, NewInvitation::default()).await.unwrap();
            made.push((token_in(&reset.url), token_in(&invited.url)));
        }
        let ((reset, invitation), others) = (&made[0], &made[1]);
        service.check_reset_link(reset).await.unwrap();
        service.check_invitation(invitation).await.unwrap();
        let assert_over = async || {
            let used = service.use_reset_link(reset, "a new password", &client(1)).await;
            assert_eq!(refusal(used).code, ProblemCode::LinkExpired);
            let invited = service.check_invitation(invitation).await;
            assert_eq!(refusal(invited).code, ProblemCode::LinkExpired);
        };

        for patch in patches.into_iter().flatten() {
            service.update_user(&admin, deputy.user().id, patch).await.unwrap();
            assert_over().await;
        }
        service.remove_account(&admin, deputy.user().id, None).await.unwrap();
        assert_over().await;
        service.check_reset_link(&others.0).await.unwrap();
        service.check_invitation(&others.1).await.unwrap();
    }
}

#[tokio::test]
async fn the_clean_up_mends_a_suspension_or_its_lifting_wherever_a_crash_cuts_it() {
    let (world, admin) = with_admin().await;
    let (service, ann, gone) = (&world.service, world.user(ANN).await, "gone@example.com");
    let (id, leaver) = (ann.user().id, world.user(gone).await);
    world.alias(&ann, "menu").await.unwrap();
    world.alias(&leaver, "left").await.unwrap();
    service.update_user(&admin, leaver.user().id, SUSPEND).await.unwrap();
    // Their reinstatement dies after its first write, which lets their links work.
    assert!(
        world.doomed_instance(1).0.update_user(&admin, leaver.user().id, RESTORE).await.is_err()
    );
    service.remove_user(gone, false).await.unwrap();

    for (from, to) in [(RESTORE, SUSPEND), (SUSPEND, RESTORE)] {
        for last in 0..4 {
            service.update_user(&admin, id, from).await.unwrap();
            assert!(world.doomed_instance(last).0.update_user(&admin, id, to).await.is_err());
            world.wait(6 * 3600);
            assert!(service.clean_up_if_due().await.unwrap());
            let is_suspended = service.managed_user(&admin, id).await.unwrap().is_suspended;
            let fresh = world.instance();
            assert_eq!(visit(&fresh, "menu").await != go(OLD), is_suspended, "{last}");
            assert!(matches!(visit(&fresh, "left").await, Answer::Gone(_)), "{last}");
        }
    }
}
