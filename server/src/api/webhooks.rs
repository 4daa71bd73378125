//! Webhooks, which an owner's key manages.

use std::sync::Arc;

use axum::{Json, extract::State, http::StatusCode};
use model::{Delivery, NewWebhook, Webhook, WebhookPatch};
use serde::Serialize;
use service::Service;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::extract::{Auth, Body, Name};
use crate::http_core::{Reply, Web};

pub fn routes() -> OpenApiRouter<Web> {
    OpenApiRouter::default()
        .routes(routes!(list, create))
        .routes(routes!(get, edit, delete))
        .routes(routes!(test))
        .routes(routes!(rotate_secret))
        .routes(routes!(deliveries))
        .routes(routes!(resend))
}

#[derive(Serialize, ToSchema)]
struct Webhooks {
    /// Oldest first.
    webhooks: Vec<Webhook>,
}

#[derive(Serialize, ToSchema)]
struct Deliveries {
    /// The newest message first.
    deliveries: Vec<Delivery>,
}

/// List the webhooks
#[utoipa::path(
    get, path = "/webhooks", tag = "Webhooks", operation_id = "list_webhooks",
    responses((status = 200, description = "The workspace's webhooks.", body = Webhooks))
)]
async fn list(State(service): State<Arc<Service>>, Auth(caller): Auth) -> Reply<Json<Webhooks>> {
    Ok(Json(Webhooks { webhooks: service.webhooks.list(&caller.webhook_owner()?).await? }))
}

/// Add a webhook
#[utoipa::path(
    post, path = "/webhooks", tag = "Webhooks", operation_id = "create_webhook",
    request_body = NewWebhook,
    responses((status = 201, description = "The webhook, with its secret.", body = Webhook))
)]
async fn create(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Body(new): Body<NewWebhook>,
) -> Reply<(StatusCode, Json<Webhook>)> {
    Ok((StatusCode::CREATED, Json(service.webhooks.create(&caller.webhook_owner()?, new).await?)))
}

/// Read a webhook
#[utoipa::path(
    get, path = "/webhooks/{id}", tag = "Webhooks", operation_id = "get_webhook",
    params(("id" = String, Path, description = "The webhook's.")),
    responses((status = 200, description = "The webhook.", body = Webhook))
)]
async fn get(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Name(id): Name,
) -> Reply<Json<Webhook>> {
    Ok(Json(service.webhooks.get(&caller.webhook_owner()?, &id).await?))
}

/// Change a webhook, or switch it on or off
#[utoipa::path(
    patch, path = "/webhooks/{id}", tag = "Webhooks", operation_id = "edit_webhook",
    params(("id" = String, Path, description = "The webhook's.")),
    request_body = WebhookPatch,
    responses((status = 200, description = "The webhook as it now is.", body = Webhook))
)]
async fn edit(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Name(id): Name,
    Body(patch): Body<WebhookPatch>,
) -> Reply<Json<Webhook>> {
    Ok(Json(service.webhooks.edit(&caller.webhook_owner()?, &id, patch).await?))
}

/// Delete a webhook
#[utoipa::path(
    delete, path = "/webhooks/{id}", tag = "Webhooks", operation_id = "delete_webhook",
    params(("id" = String, Path, description = "The webhook's.")),
    responses((status = 204, description = "It is erased, with its log and what was waiting."))
)]
async fn delete(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Name(id): Name,
) -> Reply<StatusCode> {
    service.webhooks.delete(&caller.webhook_owner()?, &id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Send a test
///
/// It has the type `webhook.test`, is sent even if the webhook is off, and is not retried.
#[utoipa::path(
    post, path = "/webhooks/{id}/test", tag = "Webhooks", operation_id = "test_webhook",
    params(("id" = String, Path, description = "The webhook's.")),
    responses((status = 200, description = "What came of it, which may be an error.", body = Delivery))
)]
async fn test(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Name(id): Name,
) -> Reply<Json<Delivery>> {
    Ok(Json(service.webhooks.send_test(&caller.webhook_owner()?, &id).await?))
}

/// Rotate the secret
///
/// For 24 hours, requests are signed with the one that it replaces too.
#[utoipa::path(
    post, path = "/webhooks/{id}/secret", tag = "Webhooks", operation_id = "rotate_webhook_secret",
    params(("id" = String, Path, description = "The webhook's.")),
    responses((status = 200, description = "The webhook, with its new secret.", body = Webhook))
)]
async fn rotate_secret(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Name(id): Name,
) -> Reply<Json<Webhook>> {
    Ok(Json(service.webhooks.rotate_secret(&caller.webhook_owner()?, &id).await?))
}

/// List the recent deliveries
#[utoipa::path(
    get, path = "/webhooks/{id}/deliveries", tag = "Webhooks", operation_id = "list_deliveries",
    params(("id" = String, Path, description = "The webhook's.")),
    responses((status = 200, description = "The latest try of each message.", body = Deliveries))
)]
async fn deliveries(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Name(id): Name,
) -> Reply<Json<Deliveries>> {
    let deliveries = service.webhooks.deliveries(&caller.webhook_owner()?, &id).await?;
    Ok(Json(Deliveries { deliveries }))
}

/// Send a delivery again
///
/// With the same id and body.
#[utoipa::path(
    post, path = "/webhooks/{id}/deliveries/{delivery}/resend", tag = "Webhooks",
    operation_id = "resend_delivery",
    params(
        ("id" = String, Path, description = "The webhook's."),
        ("delivery" = String, Path, description = "The delivery's id."),
    ),
    responses((status = 200, description = "What came of it, which may be an error.", body = Delivery))
)]
async fn resend(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    Name((id, delivery)): Name<(String, String)>,
) -> Reply<Json<Delivery>> {
    Ok(Json(service.webhooks.resend(&caller.webhook_owner()?, &id, &delivery).await?))
}
