//! What Firebase's errors become.

use model::ProblemCode;

use super::Scene;

#[tokio::test]
async fn refusals_do_not_tell_who_has_an_account() {
    let scene = Scene::with_emulator().await;
    scene.server.refuse("INVALID_PASSWORD");
    let wrong = scene.firebase.sign_in("ada@example.com", "a guess").await.unwrap_err();
    assert_eq!(wrong.code, ProblemCode::WrongCredentials);
    scene.server.refuse("EMAIL_NOT_FOUND");
    assert_eq!(scene.firebase.sign_in("bo@example.com", "a guess").await, Err(wrong));
    assert_eq!(scene.firebase.send_reset("bo@example.com", "http://localhost/").await, Ok(()));
}

#[tokio::test]
async fn refusals_point_at_the_field_to_mend() {
    let scene = Scene::with_emulator().await;
    for (message, code, field) in [
        ("EMAIL_EXISTS", ProblemCode::EmailTaken, Some("email")),
        ("WEAK_PASSWORD : Too short", ProblemCode::InvalidInput, Some("password")),
        ("TOO_MANY_ATTEMPTS_TRY_LATER : Wait", ProblemCode::RateLimited, None),
        ("USER_DISABLED", ProblemCode::Forbidden, None),
        ("OPERATION_NOT_ALLOWED", ProblemCode::Unavailable, None),
    ] {
        scene.server.refuse(message);
        let problem = scene.firebase.sign_up("ada@example.com", "secret").await.unwrap_err();
        assert_eq!((problem.code, problem.field.as_deref()), (code, field), "{message}");
    }
}
