//! A link as Dub shows it. The SDK refuses one that lacks any field, so those we have not are null.

use std::collections::{BTreeSet, HashMap};

use axum::Json;
use model::{Link, System, Tag, default_tag_color, encode_component, utm};
use serde_json::{Map, Value, json};
use service::{Member, Service};

use super::{domains, fields::HIDDEN_PASSWORD, routing, tags};
use crate::http_core::Reply;

const NULL: [&str; 9] = [
    "externalId",
    "tenantId",
    "programId",
    "partnerId",
    "folderId",
    "video",
    "tagId",
    "testStartedAt",
    "testCompletedAt",
];
const OFF: [&str; 4] = ["trackConversion", "rewrite", "doIndex", "publicStats"];
const ZERO: [&str; 4] = ["leads", "conversions", "sales", "saleAmount"];

pub async fn one(service: &Service, caller: &Member, link: Link) -> Reply<Json<Value>> {
    Ok(Json(all(service, caller, &[link]).await?.pop().unwrap_or_default()))
}

pub async fn all(service: &Service, caller: &Member, links: &[Link]) -> Reply<Vec<Value>> {
    let names: BTreeSet<String> = links.iter().flat_map(|link| link.tags.clone()).collect();
    let known = service.tags.named(caller, Vec::from_iter(names)).await?;
    Ok(links.iter().map(|link| present(service, caller, link, &known)).collect())
}

/// The fields that a ranking has too.
pub fn summary(service: &Service, link: &Link) -> Value {
    json!({
        "id": link.id,
        "domain": link.domain.clone().unwrap_or_else(|| domains::default_host(service)),
        "key": link.short_code,
        "url": link.long_url,
        "shortLink": link.short_url,
        "title": link.options.card.as_ref().map_or(&link.title, |card| &card.title),
        "comments": link.note,
        "createdAt": link.created_at,
    })
}

fn present(service: &Service, caller: &Member, link: &Link, known: &HashMap<String, Tag>) -> Value {
    let (options, card) = (&link.options, link.options.card.as_ref());
    let tag = |name: &String| match known.get(name) {
        Some(tag) => tags::present(tag),
        None => tags::present(&Tag { name: name.clone(), color: default_tag_color(name).into() }),
    };
    let geo = routing::urls_by_country(&options.rules);
    let variants = routing::test_variants(&options.variants);
    let settings = json!({
        "archived": link.is_archived,
        "expiresAt": link.expires_at,
        "expiredUrl": options.fallback_url,
        "password": link.has_password.then_some(HIDDEN_PASSWORD),
        "proxy": card.is_some(),
        "description": card.and_then(|card| card.description.as_ref()),
        "image": card.and_then(|card| card.image_url.as_ref()),
        "ios": routing::url_for(&options.rules, System::Ios),
        "android": routing::url_for(&options.rules, System::Android),
        "geo": (!geo.is_empty()).then_some(&geo),
        "testVariants": (!variants.is_empty()).then_some(&variants),
        "tags": Vec::from_iter(link.tags.iter().map(tag)),
        "webhookIds": [],
    });
    let facts = json!({
        "qrCode": service.settings.url(&qr_route(link)),
        "userId": link.created_by.contains('@').then_some(&link.created_by),
        "workspaceId": caller.workspace().id,
        "projectId": caller.workspace().id,
        "clicks": link.click_count,
        "lastClicked": link.last_clicked_at,
        "updatedAt": link.updated_at,
        "disabledAt": (!link.is_active || link.blocked.is_some()).then_some(link.updated_at),
    });

    let mut fields = Map::new();
    for part in [summary(service, link), settings, facts] {
        if let Value::Object(part) = part {
            fields.extend(part);
        }
    }
    for name in utm::NAMES {
        let value = Some(utm::value(&link.long_url, name)).filter(|value| !value.is_empty());
        fields.insert(name.to_owned(), json!(value));
    }
    fields.extend(NULL.map(|name| (name.to_owned(), Value::Null)));
    fields.extend(OFF.map(|name| (name.to_owned(), json!(false))));
    fields.extend(ZERO.map(|name| (name.to_owned(), json!(0))));
    Value::Object(fields)
}

fn qr_route(link: &Link) -> String {
    let route = format!("/api/v1/links/{}/qr", encode_component(&link.short_code));
    match &link.domain {
        Some(domain) => format!("{route}?domain={}", encode_component(domain)),
        None => route,
    }
}
