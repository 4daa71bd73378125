//! Whether an account is still enabled, and how long that answer is trusted.

use futures::future::join_all;
use model::{ProblemCode, Timestamp};
use serde_json::{Value, json};
use service::auth::firebase::AccountStatus;

use super::Scene;

const ACTIVE: AccountStatus = AccountStatus::Active { valid_since: None };

impl Scene {
    async fn status(&self) -> Result<AccountStatus, ProblemCode> {
        self.firebase.status("ada").await.map_err(|problem| problem.code)
    }
}

fn account(disabled: bool) -> Value {
    json!({ "users": [{ "localId": "ada", "disabled": disabled }] })
}

#[tokio::test]
async fn status_is_asked_for_once_in_ten_minutes() {
    let scene = Scene::with_emulator().await;
    scene.server.answer(account(false));
    assert_eq!(join_all((0..10).map(|_| scene.status())).await, [Ok(ACTIVE); 10]);
    scene.server.answer(account(true));
    scene.wait(599);
    assert_eq!(scene.status().await, Ok(ACTIVE));
    scene.wait(1);
    assert_eq!(scene.status().await, Ok(AccountStatus::Disabled));

    let calls = scene.server.calls();
    assert_eq!(calls.len(), 2);
    assert!(calls[0].path.ends_with("/v1/projects/demo-yourl/accounts:lookup"));
    assert_eq!(calls[0].authorization.as_deref(), Some("Bearer owner"));
    assert_eq!(calls[0].body, r#"{"localId":["ada"]}"#);
}

#[tokio::test]
async fn forgotten_status_shows_a_revocation_or_deletion_at_once() {
    let scene = Scene::with_emulator().await;
    let valid_since = Some(Timestamp::from_second(1_700_000_000).unwrap());
    for (reply, expected) in [
        (account(false), ACTIVE),
        (
            json!({ "users": [{ "validSince": "1700000000" }] }),
            AccountStatus::Active { valid_since },
        ),
        (json!({}), AccountStatus::Disabled),
    ] {
        scene.server.answer(reply);
        scene.firebase.forget_status("ada");
        assert_eq!(scene.status().await, Ok(expected));
    }
}

#[tokio::test]
async fn status_outlives_an_outage_for_an_hour_and_no_longer() {
    let scene = Scene::with_emulator().await;
    scene.server.answer(account(false));
    assert_eq!(scene.status().await, Ok(ACTIVE));
    scene.server.go_down();
    for (pause, expected, lookups) in [
        (600, Ok(ACTIVE), 2),
        (29, Ok(ACTIVE), 2),
        (2970, Ok(ACTIVE), 3),
        (1, Err(ProblemCode::Unavailable), 3),
        (5, Err(ProblemCode::Unavailable), 4),
    ] {
        scene.wait(pause);
        assert_eq!(scene.status().await, expected);
        assert_eq!(scene.server.calls().len(), lookups);
    }
    scene.server.answer(account(false));
    scene.wait(5);
    assert_eq!(scene.status().await, Ok(ACTIVE));
}
