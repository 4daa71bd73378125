//! Joining by an invitation link.

use std::sync::atomic::Ordering;

use model::{
    Clock, ProblemCode, Tier, Timestamp,
    admin::{NewInvitation, OPEN_INVITATIONS, UserPatch},
};
use serde_json::Value;
use service::{
    Joined, Member, NewUser, Result, Service, Settings,
    auth::firebase::{Firebase, FirebaseConfig},
};
use store::{Fields, Table};
use testkit::Emulator;

use crate::{
    people::{ANN, BOB, DEMOTE, form, with_admin},
    world::{
        PASSWORD, Roles, World, as_operator, client, enter, new_user, operator, refusal, settings,
        token_in,
    },
};

fn inviting() -> Settings {
    Settings { invitations: true, ..settings() }
}

async fn invite(service: &Service, admin: &Member, email: Option<&str>) -> String {
    let new = NewInvitation { email: email.map(Into::into), ..NewInvitation::default() };
    token_in(&service.invitations.create(admin.as_user_admin(), new).await.unwrap().url)
}

async fn accept(service: &Service, token: &str, email: &str) -> Result<Joined> {
    service.joining.accept_invitation(token, form(email), &client(2)).await
}

#[tokio::test]
async fn an_invitation_admits_one_user_on_its_own_terms() {
    let (world, admin) = with_admin().await;
    let service = &world.service;
    let new = NewInvitation { tier: Some(Tier::Pro), ..NewInvitation::default() };
    let created = service.invitations.create(admin.as_user_admin(), new).await.unwrap();
    assert!(created.url.starts_with("https://s.example.net/app/invite?token="));
    let token = token_in(&created.url);
    assert!(!world.stores(&token).await);
    assert_eq!(
        service.invitations.list(admin.as_user_admin()).await.unwrap(),
        [created.invitation]
    );
    assert_eq!(service.joining.check_invitation(&token).await.unwrap().email, None);

    let greedy = NewUser { is_admin: true, tier: Some(Tier::Unlimited), ..form(ANN) };
    let joined = service.joining.accept_invitation(&token, greedy, &client(2)).await.unwrap();
    let Joined::SignedIn(session) = joined else { panic!("not signed in") };
    let ann = enter(service, service.sessions.authenticate(&session.0).await.unwrap()).await;
    assert_eq!((ann.user().tier, ann.user().is_admin), (Tier::Pro, false));
    service.sign_in.with_password(ANN, PASSWORD, "", &client(2)).await.unwrap();

    assert_eq!(refusal(accept(service, &token, BOB).await).code, ProblemCode::LinkExpired);
    assert!(service.invitations.list(admin.as_user_admin()).await.unwrap().is_empty());
    assert!(world.rows(Table::Invitations).await[0].bytes("email").is_empty());
}

#[tokio::test]
async fn a_slip_in_the_form_does_not_spend_the_invitation() {
    let (world, admin) = with_admin().await;
    let service = &world.service;
    let token = invite(service, &admin, None).await;
    for (new, field) in [
        (form("no address"), "email"),
        (form("root@example.com"), "email"),
        (new_user(BOB), "password"),
        (NewUser { password: Some("short".into()), ..form(BOB) }, "password"),
        (NewUser { name: Some("a".repeat(101)), ..form(BOB) }, "name"),
    ] {
        let joined = service.joining.accept_invitation(&token, new, &client(2)).await;
        assert_eq!(refusal(joined).field.as_deref(), Some(field));
    }
    accept(service, &token, ANN).await.unwrap();
}

#[tokio::test]
async fn an_invitation_for_one_address_admits_no_other() {
    let (world, admin) = with_admin().await;
    let token = invite(&world.service, &admin, Some(" Ann@Example.com")).await;
    assert_eq!(
        world.service.joining.check_invitation(&token).await.unwrap().email.as_deref(),
        Some(ANN)
    );
    let by_bob = accept(&world.service, &token, BOB).await;
    assert_eq!(refusal(by_bob).field.as_deref(), Some("email"));
    accept(&world.service, &token, "ANN@example.com").await.unwrap();
}

#[tokio::test]
async fn of_two_who_race_for_an_invitation_one_gets_in() {
    let (world, admin) = with_admin().await;
    let (token, other) = (invite(&world.service, &admin, None).await, world.instance());
    let (ann, bob) = tokio::join!(accept(&world.service, &token, ANN), accept(&other, &token, BOB));
    assert_ne!(ann.is_ok(), bob.is_ok());
    assert_eq!(world.service.operator.users(operator(),).await.unwrap().len(), 2);
}

#[tokio::test]
async fn a_crash_at_any_write_lets_the_invitee_in_and_nobody_else() {
    let (world, admin) = with_admin().await;
    for last in 0.. {
        let email = format!("user{last}@example.com");
        let token = invite(&world.service, &admin, None).await;
        let (doomed, is_dead) = world.doomed_instance(last);
        let joined = accept(&doomed, &token, &email).await;
        if !is_dead.load(Ordering::SeqCst) {
            assert!(joined.is_ok() && last >= 4, "{last}");
            break;
        }
        if last > 0 {
            refusal(accept(&world.service, &token, BOB).await);
        }
        if world.service.operator.act_as(operator(), &email).await.is_err() {
            accept(&world.service, &token, &email).await.unwrap();
        }
        world.service.sign_in.with_password(&email, PASSWORD, "", &client(2)).await.unwrap();
    }
}

#[tokio::test]
async fn an_invitation_ends_by_revocation_by_age_and_with_its_makers_role() {
    let (world, admin) = with_admin().await;
    let (service, deputy) = (&world.service, world.admin("deputy@example.com").await);
    let is_usable = async |token: &str| match service.joining.check_invitation(token).await {
        Ok(_) => true,
        refused => {
            assert_eq!(refusal(refused).code, ProblemCode::LinkExpired);
            false
        }
    };
    let (aging, deputys) =
        (invite(service, &admin, None).await, invite(service, &deputy, None).await);
    world.wait(1);
    let revoked = invite(service, &admin, Some(ANN)).await;
    let newest = service.invitations.list(admin.as_user_admin()).await.unwrap().remove(0);
    service.invitations.revoke(admin.as_user_admin(), &newest.id).await.unwrap();
    assert!(!is_usable(&revoked).await && !is_usable("").await && !world.stores(ANN).await);
    let again = service.invitations.revoke(admin.as_user_admin(), &newest.id).await;
    assert_eq!(refusal(again).code, ProblemCode::NotFound);

    assert!(is_usable(&deputys).await);
    service.user_updater.update(admin.as_user_admin(), deputy.user().id, DEMOTE).await.unwrap();
    assert!(!is_usable(&deputys).await);

    world.wait(7 * 86_400 - 2);
    assert!(is_usable(&aging).await);
    world.wait(1);
    assert!(!is_usable(&aging).await);
}

#[tokio::test]
async fn the_log_says_whom_an_invitation_was_for_without_keeping_an_address() {
    let (world, admin) = with_admin().await;
    let service = &world.service;
    let log = async || {
        let entries =
            service.admin_log.readable_page(admin.as_user_admin(), None).await.unwrap().entries;
        let lines = entries.iter().rev().map(|it| format!("{} {}", it.action, it.subject));
        lines
            .filter(|line| line.contains("invitation"))
            .map(|line| line.trim().to_owned())
            .collect::<Vec<_>>()
    };
    let open = invite(service, &admin, None).await;
    invite(service, &admin, Some(BOB)).await;
    assert_eq!(
        log().await,
        ["made an invitation for whoever has its link", "made an invitation for bob@example.com"]
    );

    accept(service, &open, ANN).await.unwrap();
    let bobs = service.invitations.list(admin.as_user_admin()).await.unwrap().remove(0);
    service.invitations.revoke(admin.as_user_admin(), &bobs.id).await.unwrap();
    assert_eq!(
        log().await,
        [
            "made an invitation that ann@example.com accepted",
            "made an invitation that is no longer open",
            "revoked an invitation",
        ]
    );

    service.operator.remove_user(operator(), ANN, true).await.unwrap();
    assert_eq!(log().await[0], "made an invitation that a removed user accepted");
    let stored = format!(
        "{:?} {:?}",
        world.rows(Table::AdminLog).await,
        world.rows(Table::Invitations).await
    );
    assert!(!stored.contains(ANN) && !stored.contains(BOB));
}

#[tokio::test]
async fn a_former_admins_invitations_do_not_count_towards_the_limit() {
    let (world, admin) = with_admin().await;
    let (service, deputy) = (&world.service, world.admin("deputy@example.com").await);
    let open = |number: usize| {
        Fields::new()
            .text("tier", Tier::Free)
            .text("created_by", deputy.user().id)
            .text("created_at", service.now())
            .text("expires_at", "2027-01-12T10:00:00Z")
            .put(Table::Invitations, format!("{number:032x}"), 1)
    };
    world.raw.write_all((0..OPEN_INVITATIONS).map(open).collect()).await.unwrap();
    let problem =
        refusal(service.invitations.create(admin.as_user_admin(), NewInvitation::default()).await);
    assert!(problem.detail.contains("Revoke one first"), "{problem}");

    service.user_updater.update(admin.as_user_admin(), deputy.user().id, DEMOTE).await.unwrap();
    invite(service, &admin, None).await;
    assert_eq!(service.invitations.list(admin.as_user_admin()).await.unwrap().len(), 1);
}

#[tokio::test]
async fn an_invitation_that_could_never_work_is_refused() {
    let (world, admin) = with_admin().await;
    for (email, days, field) in [
        (None, Some(0), "days"),
        (None, Some(91), "days"),
        (Some("no address"), None, "email"),
        (Some("root@example.com"), None, "email"),
    ] {
        let new = NewInvitation { email: email.map(Into::into), days, tier: None };
        let created = world.service.invitations.create(admin.as_user_admin(), new).await;
        assert_eq!(refusal(created).field.as_deref(), Some(field));
    }
    assert!(world.rows(Table::Invitations).await.is_empty());
}

#[tokio::test]
async fn closed_sign_up_honours_no_invitation() {
    let world = World::new(settings()).await;
    let (service, admin) = (&world.service, world.admin("root@example.com").await);
    assert!(!service.sign_in.methods().invitations);
    let created = service.invitations.create(admin.as_user_admin(), NewInvitation::default()).await;
    assert_eq!(refusal(created).code, ProblemCode::SignUpClosed);
    let token = invite(service, &as_operator(), None).await;
    assert_eq!(refusal(accept(service, &token, ANN).await).code, ProblemCode::SignUpClosed);
}

#[tokio::test]
async fn with_firebase_an_invitee_must_verify_and_suspension_stops_their_id_token() {
    let Some(emulator) = Emulator::firebase() else { return };
    let (world, clock) = (World::new(inviting()).await, Clock::new(Timestamp::now));
    let config = FirebaseConfig {
        project: "demo-yourl".into(),
        emulator: Some(emulator.host()),
        ..FirebaseConfig::default()
    };
    let connect = || Firebase::new(config.clone(), clock.clone()).unwrap();
    let service =
        Service::new(world.raw.clone(), inviting(), Some(connect()), clock.clone(), world.random());
    let (operator, from) = (as_operator(), client(2));
    assert_eq!(
        refusal(service.firebase_sign_in.sign_up(ANN, PASSWORD, &from).await).code,
        ProblemCode::SignUpClosed
    );

    let token = invite(&service, &operator, None).await;
    assert!(matches!(accept(&service, &token, ANN).await.unwrap(), Joined::MustVerify));
    assert_eq!(refusal(accept(&service, &token, BOB).await).code, ProblemCode::LinkExpired);
    let early = service.sign_in.with_password(ANN, PASSWORD, "", &from).await;
    assert_eq!(refusal(early).code, ProblemCode::EmailUnverified);
    let mailbox = format!("http://{}/emulator/v1/projects/demo-yourl/oobCodes", emulator.host());
    let http = reqwest::Client::builder()
        .no_proxy()
        .pool_max_idle_per_host(0)
        .tls_certs_only([])
        .build()
        .unwrap();
    let mail: Value = http.get(mailbox).send().await.unwrap().json().await.unwrap();
    service
        .firebase_sign_in
        .confirm_address(mail["oobCodes"][0]["oobCode"].as_str().unwrap())
        .await
        .unwrap();
    let id_token = connect().sign_in(ANN, PASSWORD).await.unwrap();
    let ann = enter(&service, service.api_keys.authenticate_bearer(&id_token).await.unwrap()).await;

    assert!(!world.stores("$argon2id$").await);

    let id = ann.user().id;
    let reset = service.reset_links.create(operator.as_user_admin(), id).await;
    assert_eq!(refusal(reset).code, ProblemCode::InvalidInput);
    let suspend = |it| UserPatch { is_suspended: Some(it), ..UserPatch::default() };
    service.user_updater.update(operator.as_user_admin(), id, suspend(true)).await.unwrap();
    assert_eq!(
        refusal(service.api_keys.authenticate_bearer(&id_token).await).code,
        ProblemCode::Suspended
    );
    assert_eq!(
        refusal(service.sign_in.with_password(ANN, PASSWORD, "", &from).await).code,
        ProblemCode::Suspended
    );

    service.user_updater.update(operator.as_user_admin(), id, suspend(false)).await.unwrap();
    let ann = enter(&service, service.api_keys.authenticate_bearer(&id_token).await.unwrap()).await;
    service.account_removal.delete_own(ann.as_account_holder(), ANN, &from).await.unwrap();
    let afterwards = service.api_keys.authenticate_bearer(&id_token).await;
    assert_eq!(refusal(afterwards).code, ProblemCode::SignUpClosed);
}
