//! The user's own account.
//!
//! What shuts an intruder out is not counted as a write, since a leaked key can use those up.

use leptos::{prelude::*, server_fn::codec::Json};
use model::{Access, ApiKey, CreatedKey, Quota, Session, Tier, Timestamp, TwoStepState, User};
use serde::{Deserialize, Serialize};

use crate::Failure;
#[cfg(feature = "ssr")]
use crate::ssr::{PageRequest, keeping, set_session, then_go_to, zone};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct AccountView {
    pub user: User,
    /// These two are the workspace's.
    pub tier: Tier,
    pub quota: Quota,
    pub sessions: Vec<Session>,
    pub keys: Vec<ApiKey>,
    pub has_password: bool,
    pub two_step: TwoStepState,
    /// What to say of the workspace's webhooks. `None` for whoever may not manage them.
    pub webhooks: Option<String>,
    pub now: Timestamp,
}

#[server(prefix = "/api/fn", endpoint = "view_account", input = Json)]
pub async fn view_account() -> Result<AccountView, Failure> {
    let (service, caller) = PageRequest::signed_in().await?;
    let holder = caller.actor().account_holder()?;
    let webhooks = match caller.webhook_owner() {
        Ok(owner) => Some(super::boards::webhooks::summary(&service.webhooks.list(&owner).await?)),
        Err(_) => None,
    };
    Ok(AccountView {
        webhooks,
        user: caller.user().clone(),
        tier: caller.workspace().tier,
        quota: service.quotas.get(&caller).await?,
        sessions: service.sessions.list(&holder).await?,
        keys: service.api_keys.list(&holder).await?,
        has_password: service.sign_in.has_password(&holder).await?,
        two_step: service.two_step.state(&holder).await?,
        now: service.now(),
    })
}

#[server(prefix = "/api/fn", endpoint = "set_name")]
pub async fn set_name(name: String) -> Result<User, Failure> {
    let (service, caller) = PageRequest::writing().await?;
    service
        .users
        .set_name(&caller.actor().account_holder()?, &name)
        .await
        .map_err(|error| keeping(error, &[("name", &name)]))
}

#[server(prefix = "/api/fn", endpoint = "change_password")]
pub async fn change_password(current: String, password: String) -> Result<(), Failure> {
    let client = PageRequest::get()?.client;
    let (service, caller) = PageRequest::signed_in().await?;
    set_session(
        &service,
        Some(
            &service
                .sign_in
                .change_password(&caller.actor().account_holder()?, &current, &password, &client)
                .await?
                .0,
        ),
    );
    Ok(())
}

#[server(prefix = "/api/fn", endpoint = "revoke_session")]
pub async fn revoke_session(id: String) -> Result<(), Failure> {
    let (service, caller) = PageRequest::signed_in().await?;
    Ok(service.sessions.revoke(&caller.actor().account_holder()?, &id).await?)
}

#[server(prefix = "/api/fn", endpoint = "create_key")]
pub async fn create_key(
    name: String,
    access: Access,
    #[server(default)] expiry: String,
) -> Result<CreatedKey, Failure> {
    let zone = PageRequest::get()?.zone;
    let (service, caller) = PageRequest::writing().await?;
    let expires_at = zone::expiry(&expiry, "", &zone, service.now())?;
    let new = model::NewKey { name, access, workspace: Some(caller.workspace().id), expires_at };
    Ok(service.api_keys.create(&caller.actor().account_holder()?, new).await?)
}

#[server(prefix = "/api/fn", endpoint = "revoke_key")]
pub async fn revoke_key(id: String) -> Result<(), Failure> {
    let (service, caller) = PageRequest::signed_in().await?;
    Ok(service.api_keys.revoke(&caller.actor().account_holder()?, &id).await?)
}

/// `confirmation` is their password, or their address if they have none.
#[server(prefix = "/api/fn", endpoint = "delete_account")]
pub async fn delete_account(confirmation: String) -> Result<(), Failure> {
    let client = PageRequest::get()?.client;
    let (service, caller) = PageRequest::signed_in().await?;
    service
        .account_removal
        .delete_own(&caller.actor().account_holder()?, &confirmation, &client)
        .await?;
    set_session(&service, None);
    then_go_to(super::auth::notice::DELETED);
    Ok(())
}
