//! Getting in and out.

use leptos::{prelude::*, server_fn::codec::Json};
use model::Problem;

use crate::Failure;
#[cfg(feature = "ssr")]
use crate::{
    paths,
    ssr::{PageRequest, keeping, set_session, start_session, then_go_to},
};

/// Returns the page to go to.
#[server(prefix = "/api/fn", endpoint = "sign_in")]
pub async fn sign_in(
    email: String,
    password: String,
    #[server(default)] code: String,
    #[server(default)] next: String,
) -> Result<String, Failure> {
    let PageRequest { service, client, .. } = PageRequest::get()?;
    let token = service.sign_in.with_password(&email, &password, &code, &client).await;
    let token = token.map_err(|error| keeping(error, &[("email", &email)]))?;
    Ok(start_session(&service, token, &next).await)
}

#[server(prefix = "/api/fn", endpoint = "sign_out")]
pub async fn sign_out() -> Result<(), Failure> {
    let PageRequest { service, session, .. } = PageRequest::get()?;
    service.sessions.end(&session.unwrap_or_default()).await?;
    set_session(&service, None);
    then_go_to(paths::SIGN_IN);
    Ok(())
}

#[server(prefix = "/api/fn", endpoint = "awaits_setup", input = Json)]
pub async fn awaits_setup() -> Result<bool, Failure> {
    Ok(PageRequest::get()?.service.setup.is_pending().await?)
}

/// Returns why the set-up link cannot be used, if it cannot.
#[server(prefix = "/api/fn", endpoint = "check_setup", input = Json)]
pub async fn check_setup(token: String) -> Result<Option<Problem>, Failure> {
    match PageRequest::get()?.service.setup.check(&token).await {
        Err(service::Error::Refused(problem)) => Ok(Some(problem)),
        checked => Ok(checked.map(|()| None)?),
    }
}

#[server(prefix = "/api/fn", endpoint = "complete_setup")]
pub async fn complete_setup(
    token: String,
    #[server(default)] name: String,
    email: String,
    password: String,
    #[server(default)] checks: String,
) -> Result<(), Failure> {
    let PageRequest { service, client, .. } = PageRequest::get()?;
    let admin = service::NewUser {
        email: email.clone(),
        name: Some(name.clone()),
        password: Some(password),
        ..Default::default()
    };
    let session = service.setup.complete(&token, admin, &client).await;
    let session = session.map_err(|error| {
        keeping(error, &[("email", &email), ("name", &name), ("checks", &checks)])
    })?;
    let token = session.0.clone();
    start_session(&service, session, "").await;
    if !checks.is_empty() {
        let admin = service.sessions.authenticate(&token).await?.admin()?;
        service.checks.switch(&admin, Some(true), Some(true)).await?;
    }
    Ok(())
}

/// What the sign-in page can be told to say, by its `notice` parameter.
pub mod notice {
    pub const VERIFY: &str = "/app/login?notice=verify";
    pub const VERIFIED: &str = "/app/login?notice=verified";
    pub const RESET_SENT: &str = "/app/login?notice=reset-sent";
    pub const RESET_DONE: &str = "/app/login?notice=reset-done";
    pub const DELETED: &str = "/app/login?notice=deleted";

    pub fn text(name: &str) -> Option<&'static str> {
        Some(match name {
            "verify" => "Check your inbox. Open the link that we sent you, and then sign in.",
            "verified" => "Your address is verified. You can sign in now.",
            "reset-sent" => {
                "If that address has an account, a link to reset its password is on its way."
            }
            "reset-done" => "Your password is changed. Sign in with the new one.",
            "deleted" => "Your account is deleted, and its links and statistics are being erased.",
            _ => return None,
        })
    }
}

#[server(prefix = "/api/fn", endpoint = "sign_up")]
pub async fn sign_up(email: String, password: String) -> Result<(), Failure> {
    let PageRequest { service, client, .. } = PageRequest::get()?;
    service
        .firebase_sign_in
        .sign_up(&email, &password, &client)
        .await
        .map_err(|error| keeping(error, &[("email", &email)]))?;
    then_go_to(notice::VERIFY);
    Ok(())
}

#[server(prefix = "/api/fn", endpoint = "confirm_address")]
pub async fn confirm_address(code: String) -> Result<(), Failure> {
    PageRequest::get()?.service.firebase_sign_in.confirm_address(&code).await?;
    then_go_to(notice::VERIFIED);
    Ok(())
}

#[server(prefix = "/api/fn", endpoint = "request_reset")]
pub async fn request_reset(email: String) -> Result<(), Failure> {
    let PageRequest { service, client, .. } = PageRequest::get()?;
    let asked = match service.sign_in.methods().firebase {
        true => service.firebase_sign_in.request_reset(&email, &client).await,
        false => service.reset_links.request(&email, &client).await,
    };
    asked.map_err(|error| keeping(error, &[("email", &email)]))?;
    then_go_to(notice::RESET_SENT);
    Ok(())
}

#[server(prefix = "/api/fn", endpoint = "reset_password")]
pub async fn reset_password(code: String, password: String) -> Result<(), Failure> {
    PageRequest::get()?.service.firebase_sign_in.reset_password(&code, &password).await?;
    then_go_to(notice::RESET_DONE);
    Ok(())
}

/// Returns the address that an invitation or a reset link is for, or else why it cannot be used.
#[server(prefix = "/api/fn", endpoint = "check_link", input = Json)]
pub async fn check_link(
    token: String,
    is_invitation: bool,
) -> Result<Result<Option<String>, String>, Failure> {
    let service = PageRequest::get()?.service;
    let email = match is_invitation {
        true => service.joining.check_invitation(&token).await.map(|offer| offer.email),
        false => service.reset_links.check(&token).await.map(Some),
    };
    match email {
        Err(service::Error::Refused(problem)) => Ok(Err(problem.detail)),
        email => Ok(Ok(email?)),
    }
}

#[server(prefix = "/api/fn", endpoint = "use_reset_link")]
pub async fn use_reset_link(
    token: String,
    password: String,
    #[server(default)] code: String,
) -> Result<(), Failure> {
    let PageRequest { service, client, .. } = PageRequest::get()?;
    let session = service.reset_links.redeem(&token, &password, &code, &client).await?;
    start_session(&service, session, "").await;
    Ok(())
}
