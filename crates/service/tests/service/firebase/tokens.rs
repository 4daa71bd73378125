//! ID tokens, and the keys that sign them.

use std::sync::LazyLock;

use futures::future::join_all;
use model::ProblemCode;
use serde_json::{Value, json};
use service::auth::firebase::Identity;

use super::{
    PROJECT, Scene, key_server_config,
    stand_in::{MAX_AGE, SigningKey, unsigned},
};

static KEY: LazyLock<SigningKey> = LazyLock::new(|| SigningKey::generate("first"));
static NEXT_KEY: LazyLock<SigningKey> = LazyLock::new(|| SigningKey::generate("next"));

impl Scene {
    /// Only `verify` stays on loopback here, so nothing else may be called.
    async fn with_key_server() -> Self {
        let scene = Self::start(key_server_config).await;
        scene.server.publish(&[&*KEY]);
        scene
    }

    fn claims(&self) -> Value {
        let now = self.clock.now().as_second();
        json!({
            "aud": PROJECT, "iss": format!("https://securetoken.google.com/{PROJECT}"),
            "sub": "ada", "iat": now, "auth_time": now, "exp": now + 3600,
            "email": "ada@example.com", "email_verified": true, "name": "Ada",
        })
    }

    /// Claims with one fault each, and a word that the refusal must hold.
    fn faulty_claims(&self) -> Vec<(Value, &'static str)> {
        let now = self.clock.now().as_second();
        let faults = [
            ("exp", json!(now), "expired"),
            ("exp", Value::Null, "lacks"),
            ("iat", json!(now + 61), "future"),
            ("auth_time", json!(now + 61), "future"),
            ("auth_time", json!(i64::MIN), "malformed"),
            ("aud", json!("demo-other"), "audience"),
            ("aud", Value::Null, "audience"),
            ("iss", json!("https://securetoken.google.com/demo-other"), "issuer"),
            ("sub", json!(""), "subject"),
            ("sub", json!("a".repeat(129)), "subject"),
        ];
        Vec::from(faults.map(|(claim, value, cause)| {
            let mut claims = self.claims();
            claims[claim] = value;
            (claims, cause)
        }))
    }

    async fn verify(&self, key: &SigningKey) -> Result<(), ProblemCode> {
        let token = key.sign(&self.claims());
        self.firebase.verify(&token).await.map(drop).map_err(|problem| problem.code)
    }

    async fn check_refused(&self, token: &str, cause: &str) {
        let problem = self.firebase.verify(token).await.expect_err(cause);
        assert_eq!(problem.code, ProblemCode::Unauthenticated, "{problem}");
        assert!(problem.detail.contains(cause), "{problem} should mention {cause}");
    }
}

#[tokio::test]
async fn good_token_gives_its_identity_even_a_minute_early() {
    let scene = Scene::with_key_server().await;
    let mut claims = scene.claims();
    claims["iat"] = json!(scene.clock.now().as_second() + 60);
    let expected = Identity {
        subject: "ada".to_owned(),
        email: Some("ada@example.com".to_owned()),
        email_verified: true,
        name: Some("Ada".to_owned()),
        signed_in_at: scene.clock.now(),
    };
    assert_eq!(scene.firebase.verify(&KEY.sign(&claims)).await, Ok(expected));
}

#[tokio::test]
async fn signed_token_with_a_faulty_claim_is_refused() {
    let scene = Scene::with_key_server().await;
    for (claims, cause) in scene.faulty_claims() {
        scene.check_refused(&KEY.sign(&claims), cause).await;
    }
}

#[tokio::test]
async fn token_that_a_published_key_did_not_sign_is_refused() {
    let scene = Scene::with_key_server().await;
    let claims = scene.claims();
    for (token, cause) in [
        (unsigned(&claims), "unsigned"),
        (KEY.sign_hs256(&claims), "RS256"),
        (SigningKey::generate("first").sign(&claims), "signature"),
        (NEXT_KEY.sign(&claims), "unknown key"),
        (String::new(), "malformed"),
        ("a.b.c".to_owned(), "malformed"),
        ("a".repeat(20_000), "too long"),
    ] {
        scene.check_refused(&token, cause).await;
    }
}

#[tokio::test]
async fn new_key_is_learnt_on_sight_and_a_withdrawn_one_ends_with_max_age() {
    let scene = Scene::with_key_server().await;
    assert_eq!(scene.verify(&KEY).await, Ok(()));
    scene.server.publish(&[&*KEY, &*NEXT_KEY]);
    scene.wait(10);
    assert_eq!(scene.verify(&NEXT_KEY).await, Ok(()));

    scene.server.publish(&[&*NEXT_KEY]);
    scene.wait(MAX_AGE - 1);
    assert_eq!(scene.verify(&KEY).await, Ok(()));
    scene.wait(1);
    assert_eq!(scene.verify(&KEY).await, Err(ProblemCode::Unauthenticated));
    assert_eq!(scene.server.calls().len(), 3);
}

#[tokio::test]
async fn burst_of_unknown_keys_causes_one_fetch_in_ten_seconds() {
    let scene = Scene::with_key_server().await;
    for (pause, fetches) in [(0, 1), (9, 1), (1, 2)] {
        scene.wait(pause);
        let results = join_all((0..10).map(|_| scene.verify(&NEXT_KEY))).await;
        assert_eq!(results, [Err(ProblemCode::Unauthenticated); 10]);
        assert_eq!(scene.server.calls().len(), fetches);
    }
}

#[tokio::test]
async fn last_good_keys_survive_an_outage_and_an_empty_set() {
    let scene = Scene::with_key_server().await;
    assert_eq!(scene.verify(&KEY).await, Ok(()));
    scene.server.go_down();
    scene.wait(MAX_AGE * 4);
    assert_eq!(scene.verify(&KEY).await, Ok(()));
    scene.server.publish(&[]);
    scene.wait(10);
    assert_eq!(scene.verify(&KEY).await, Ok(()));
    assert_eq!(scene.server.calls().len(), 3);
}

#[tokio::test]
async fn client_starts_while_the_key_server_is_down_and_recovers() {
    let scene = Scene::start(key_server_config).await;
    assert!(scene.server.calls().is_empty());
    assert_eq!(scene.verify(&KEY).await, Err(ProblemCode::Unavailable));
    scene.server.publish(&[&*KEY]);
    scene.wait(10);
    assert_eq!(scene.verify(&KEY).await, Ok(()));
}

#[tokio::test]
async fn emulator_excuses_the_signature_and_nothing_else() {
    let scene = Scene::with_emulator().await;
    assert_eq!(scene.firebase.verify(&unsigned(&scene.claims())).await.unwrap().subject, "ada");
    for (claims, cause) in scene.faulty_claims() {
        scene.check_refused(&unsigned(&claims), cause).await;
    }
    scene.check_refused(&KEY.sign(&scene.claims()), "emulator").await;
}
