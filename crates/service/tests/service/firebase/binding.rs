//! Which Firebase account opens which of ours, on the emulator.

use std::{
    net::Ipv4Addr,
    sync::atomic::{AtomicBool, Ordering},
};

use axum::{Json, Router, routing::post};
use model::{Clock, ProblemCode, Timestamp, UserId, admin::NewInvitation};
use serde_json::{Value, json};
use service::{
    Joined, NewUser, Result, Service, SessionToken, Settings,
    auth::firebase::{Firebase, FirebaseConfig, GoogleConfig},
};
use store::{Store, Table};
use testkit::{Emulator, Fault, Gate, Kind, MockServer};
use url::form_urlencoded;

use super::PROJECT;
use crate::{
    account_races::{USER_WRITE, overtaken},
    people::form,
    world::{
        PASSWORD, Roles, World, as_operator, client, enter, new_user, operator, refusal, settings,
        token_in,
    },
};

const STRANGERS: &str = "a stranger's password";

struct Project {
    world: World,
    service: Service,
    /// As anyone with the web API key can use it.
    firebase: Firebase,
    host: String,
    http: reqwest::Client,
    _google: MockServer,
}

#[tokio::test]
async fn accounts_open_only_to_their_own_firebase_user() {
    // It is slow to start, so the cases share it.
    let Some(emulator) = Emulator::firebase() else { return };
    let project = Project::on(emulator.host()).await;
    Box::pin(a_reused_address_gets_the_account_only_after_a_deletion(&project)).await;
    Box::pin(a_strangers_account_for_an_invited_address_gains_nothing(&project)).await;
    Box::pin(an_invitee_with_a_firebase_account_joins_by_its_password(&project)).await;
    Box::pin(an_invitee_joins_by_google_unless_there_is_another_way_in(&project)).await;
    Box::pin(of_two_password_changes_at_once_one_is_refused(&project)).await;
    Box::pin(a_sign_in_that_a_new_password_overtakes_is_refused(&project)).await;
}

async fn a_reused_address_gets_the_account_only_after_a_deletion(project: &Project) {
    let (email, moved) = ("ann@example.com", "ann@example.org");
    let (subject, session) = project.member(email).await;
    let ann =
        enter(&project.service, project.service.sessions.authenticate(&session.0).await.unwrap())
            .await;
    project
        .administer(
            "accounts:update",
            json!({ "localId": subject, "email": moved, "emailVerified": true }),
        )
        .await;
    project.add_verified(email, STRANGERS).await;

    let id_token = project.firebase.sign_in(email, STRANGERS).await.unwrap();
    assert_eq!(
        refusal(project.service.api_keys.authenticate_bearer(&id_token).await).code,
        ProblemCode::Forbidden
    );
    assert_eq!(refusal(project.user_behind(email, STRANGERS).await).code, ProblemCode::Forbidden);
    project.reset_password(email, STRANGERS).await;
    project.service.sessions.authenticate(&session.0).await.unwrap();
    let from = client(1);
    let session = project
        .service
        .sign_in
        .change_password(ann.as_account_holder(), PASSWORD, "a new password", &from)
        .await
        .unwrap();
    assert_eq!(project.user_behind(moved, "a new password").await.unwrap(), ann.user().id);

    project.administer("accounts:update", json!({ "localId": subject, "disableUser": true })).await;
    assert_eq!(refusal(project.user_behind(email, STRANGERS).await).code, ProblemCode::Forbidden);

    project.administer("accounts:delete", json!({ "localId": subject })).await;
    assert_eq!(project.user_behind(email, STRANGERS).await.unwrap(), ann.user().id);
    assert_eq!(
        refusal(project.service.sessions.authenticate(&session.0).await).code,
        ProblemCode::Unauthenticated
    );
}

async fn a_strangers_account_for_an_invited_address_gains_nothing(project: &Project) {
    let email = "bo@example.com";
    let strangers = project.firebase.sign_up(email, STRANGERS).await.unwrap();
    let token = project.invite(email).await;
    assert_eq!(
        refusal(project.accept(&token, form(email)).await).field.as_deref(),
        Some("password")
    );
    assert_eq!(
        refusal(project.accept(&token, new_user(email)).await).field.as_deref(),
        Some("password")
    );

    // The invitee takes the stranger's mail for their own.
    project.firebase.send_verification(&strangers, "http://localhost/").await.unwrap();
    project
        .service
        .firebase_sign_in
        .confirm_address(&project.mailed_code(email).await)
        .await
        .unwrap();
    assert_eq!(
        refusal(project.user_behind(email, STRANGERS).await).code,
        ProblemCode::SignUpClosed
    );

    project.reset_password(email, PASSWORD).await;
    assert!(matches!(project.accept(&token, form(email)).await.unwrap(), Joined::SignedIn(_)));
    assert_eq!(
        refusal(project.user_behind(email, STRANGERS).await).code,
        ProblemCode::WrongCredentials
    );
}

async fn an_invitee_with_a_firebase_account_joins_by_its_password(project: &Project) {
    let email = "cy@example.com";
    let theirs = project.firebase.sign_up(email, PASSWORD).await.unwrap();
    let token = project.invite(email).await;
    assert!(matches!(project.accept(&token, form(email)).await.unwrap(), Joined::MustVerify));

    // It is bound before any sign-in, so the address alone does not lead to it.
    let subject = project.firebase.verify(&theirs).await.unwrap().subject;
    project
        .administer("accounts:update", json!({ "localId": subject, "email": "cy@example.org" }))
        .await;
    project.add_verified(email, STRANGERS).await;
    assert_eq!(refusal(project.user_behind(email, STRANGERS).await).code, ProblemCode::Forbidden);
}

async fn an_invitee_joins_by_google_unless_there_is_another_way_in(project: &Project) {
    let from = client(1);
    let join = async |email: &str, token: &str| {
        project.service.firebase_sign_in.finish_with_google(email, Some(token), &from).await
    };
    let email = "dee@example.com";
    project.firebase.sign_up(email, STRANGERS).await.unwrap();
    let token = project.invite(email).await;
    assert_eq!(refusal(join("other@example.com", &token).await).field.as_deref(), Some("email"));
    let session = join(email, &token).await.unwrap();
    assert_eq!(
        project.service.sessions.authenticate(&session.0).await.unwrap().user().email,
        email
    );
    assert_eq!(
        refusal(project.user_behind(email, STRANGERS).await).code,
        ProblemCode::WrongCredentials
    );

    let email = "eve@example.com";
    project.add_verified(email, STRANGERS).await;
    let token = project.invite(email).await;
    assert!(refusal(join(email, &token).await).detail.contains("also has a password"));
    assert_eq!(
        refusal(project.user_behind(email, STRANGERS).await).code,
        ProblemCode::SignUpClosed
    );
    project.service.joining.check_invitation(&token).await.unwrap();
}

async fn of_two_password_changes_at_once_one_is_refused(project: &Project) {
    let (service, email, from) = (&project.service, "fay@example.com", client(1));
    let fay = enter(
        service,
        service.sessions.authenticate(&project.member(email).await.1.0).await.unwrap(),
    )
    .await;
    let slow = service.sign_in.change_password(
        fay.as_account_holder(),
        PASSWORD,
        "the slow password",
        &from,
    );
    let slow = overtaken(&project.world, USER_WRITE, slow, async {
        service
            .sign_in
            .change_password(fay.as_account_holder(), PASSWORD, "the quick password", &from)
            .await
            .unwrap();
    });
    assert_eq!(refusal(slow.await).code, ProblemCode::Unauthenticated);
    let session =
        service.sign_in.with_password(email, "the quick password", "", &from).await.unwrap();

    let fay = enter(service, service.sessions.authenticate(&session.0).await.unwrap()).await;
    let change = |new| {
        service.sign_in.change_password(fay.as_account_holder(), "the quick password", new, &from)
    };
    let (one, other) = tokio::join!(change("one password"), change("another password"));
    assert_ne!(one.is_ok(), other.is_ok());
    let winner = if one.is_ok() { "one password" } else { "another password" };
    project.user_behind(email, winner).await.unwrap();
}

async fn a_sign_in_that_a_new_password_overtakes_is_refused(project: &Project) {
    let (world, email) = (&project.world, "gus@example.com");
    project.member(email).await;
    // The rival runs at the read that follows Firebase's answer.
    let (gate, has_struck) = (Gate::new(), AtomicBool::new(false));
    let held = gate.clone();
    world.temp.faults.set(move |call| {
        let is_due = (call.kind, call.table) == (Kind::Get, Table::Identities)
            && call.keys[0].starts_with("firebase#");
        match is_due && !has_struck.swap(true, Ordering::SeqCst) {
            true => Fault::HoldRequest(held.clone()),
            false => Fault::None,
        }
    });
    let (slow, ()) = tokio::join!(project.user_behind(email, PASSWORD), async {
        gate.reached().await;
        project.reset_password(email, "a new password").await;
        gate.open();
    });
    assert_eq!(refusal(slow).code, ProblemCode::Unauthenticated);
}

impl Project {
    async fn on(host: String) -> Self {
        let google = Router::new().route("/token", post(vouch_for_the_code));
        let google = MockServer::start(Ipv4Addr::LOCALHOST.into(), google).await;
        let config = FirebaseConfig {
            project: PROJECT.into(),
            emulator: Some(host.clone()),
            google: Some(GoogleConfig {
                client_id: "client-id".into(),
                client_secret: "client-secret".into(),
                endpoint: Some(format!("http://{}", google.address)),
            }),
            ..FirebaseConfig::default()
        };
        let (settings, clock) =
            (Settings { invitations: true, ..settings() }, Clock::new(Timestamp::now));
        let connect = || Firebase::new(config.clone(), clock.clone()).unwrap();
        let world = World::new(settings.clone()).await;
        let store = Store::new(world.temp.faults.clone());
        let service = Service::new(store, settings, Some(connect()), clock.clone(), world.random());
        let http = reqwest::Client::builder()
            .no_proxy()
            .pool_max_idle_per_host(0)
            .tls_certs_only([])
            .build()
            .unwrap();
        Self { world, service, firebase: connect(), host, http, _google: google }
    }

    /// The subject and a session of a user whom the operator has added.
    async fn member(&self, email: &str) -> (String, SessionToken) {
        self.service.operator.add_user(operator(), new_user(email)).await.unwrap();
        let subject = self.add_verified(email, PASSWORD).await;
        (
            subject,
            self.service.sign_in.with_password(email, PASSWORD, "", &client(1)).await.unwrap(),
        )
    }

    async fn add_verified(&self, email: &str, password: &str) -> String {
        let account = json!({ "email": email, "password": password, "emailVerified": true });
        self.administer("accounts", account).await["localId"].as_str().unwrap().to_owned()
    }

    async fn user_behind(&self, email: &str, password: &str) -> Result<UserId> {
        let session = self.service.sign_in.with_password(email, password, "", &client(2)).await?;
        Ok(self.service.sessions.authenticate(&session.0).await?.user().id)
    }

    async fn invite(&self, email: &str) -> String {
        let new = NewInvitation { email: Some(email.into()), ..NewInvitation::default() };
        token_in(
            &self.service.invitations.create(as_operator().as_user_admin(), new).await.unwrap().url,
        )
    }

    async fn accept(&self, token: &str, new: NewUser) -> Result<Joined> {
        self.service.joining.accept_invitation(token, new, &client(3)).await
    }

    async fn reset_password(&self, email: &str, password: &str) {
        self.service.firebase_sign_in.request_reset(email, &client(4)).await.unwrap();
        self.service
            .firebase_sign_in
            .reset_password(&self.mailed_code(email).await, password)
            .await
            .unwrap();
    }

    /// The code in the latest mail to an address.
    async fn mailed_code(&self, email: &str) -> String {
        let url = format!("http://{}/emulator/v1/projects/{PROJECT}/oobCodes", self.host);
        let mails: Value = self.http.get(url).send().await.unwrap().json().await.unwrap();
        let mail = mails["oobCodes"].as_array().unwrap().iter().rfind(|it| it["email"] == email);
        mail.unwrap()["oobCode"].as_str().unwrap().to_owned()
    }

    async fn administer(&self, method: &str, body: Value) -> Value {
        let url = format!(
            "http://{}/identitytoolkit.googleapis.com/v1/projects/{PROJECT}/{method}",
            self.host
        );
        let reply = self.http.post(url).bearer_auth("owner").json(&body).send().await.unwrap();
        reply.error_for_status().unwrap().json().await.unwrap()
    }
}

/// Takes an address for a code. The emulator takes bare claims in place of Google's token.
async fn vouch_for_the_code(form: String) -> Json<Value> {
    let (_, email) =
        form_urlencoded::parse(form.as_bytes()).find(|(name, _)| name == "code").unwrap();
    let claims = json!({ "sub": email, "email": email, "email_verified": true });
    Json(json!({ "id_token": claims.to_string() }))
}
