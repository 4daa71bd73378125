//! Creating, reading, editing and deleting one short URL.

use axum::{Json, http::StatusCode};
use model::{Change, Link, LinkPatch, NewLink, Problem, ProblemCode, Timestamp};
use serde_json::{Value, json};
use service::Error;

use super::{
    failure::{Answer, Failure},
    fields::Fields,
    request::Call,
    time_text, visits,
};
use crate::http_core::other_apis::GENERATED_CHARS;

pub async fn create(mut call: Call) -> Answer {
    let editor = call.caller.editor()?;
    let domain: Option<String> = call.body.take("domain")?;
    let domain = domain.and_then(|domain| call.custom_domain(&domain));
    let body = &mut call.body;
    let alias = take_alias(body)?;
    let new = NewLink {
        long_url: body.require("longUrl")?,
        alias: alias.clone(),
        domain: domain.clone(),
        title: body.take("title")?,
        tags: body.take("tags")?,
        starts_at: body.take("validSince")?,
        expires_at: body.take("validUntil")?,
        max_clicks: body.take("maxVisits")?,
        forward_query: body.take("forwardQuery")?.or(Some(true)),
        reuse: body.take("findIfExists")?,
        ..NewLink::default()
    };
    // Every link is crawlable, but false is the default, which apps send with each create.
    body.flag("crawlable")?;
    call.finish()?;
    let created = match call.service.link_creator.create(&editor, new).await {
        Err(Error::Refused(Problem { code: ProblemCode::AliasTaken, detail, .. })) => {
            let failure = Failure::new(StatusCode::BAD_REQUEST, "non-unique-slug", &detail);
            return Err(failure.with("customSlug", alias).with("domain", domain));
        }
        created => created?,
    };
    answer(&call, created.link).await
}

fn take_alias(body: &mut Fields) -> Result<Option<String>, Problem> {
    let (prefix, slug) = (body.take::<String>("pathPrefix")?, body.take::<String>("customSlug")?);
    let length = body.take("shortCodeLength")?.unwrap_or(GENERATED_CHARS);
    match slug {
        Some(slug) => Ok(Some(format!("{}{slug}", prefix.unwrap_or_default()))),
        None if prefix.is_some() => {
            Err(Problem::invalid("pathPrefix", "`pathPrefix` works only with `customSlug`."))
        }
        None if length != GENERATED_CHARS => {
            let detail = format!("A generated code always has {GENERATED_CHARS} characters.");
            Err(Problem::invalid("shortCodeLength", detail))
        }
        None => Ok(None),
    }
}

pub async fn show(mut call: Call) -> Answer {
    let link = call.link().await?;
    call.finish()?;
    answer(&call, link).await
}

pub async fn edit(mut call: Call) -> Answer {
    let editor = call.caller.editor()?;
    let link = call.link().await?;
    // The web client sends back the domain that it was given.
    let domain: Option<String> = call.body.take("domain")?;
    if domain.is_some_and(|domain| call.custom_domain(&domain) != link.domain) {
        return Err(Problem::invalid("domain", "An edit cannot move a short URL.").into());
    }
    let body = &mut call.body;
    let patch = LinkPatch {
        long_url: body.change("longUrl")?,
        title: body.change("title")?,
        tags: body.change("tags")?,
        starts_at: unless_held(body.change("validSince")?, link.options.starts_at),
        expires_at: unless_held(body.change("validUntil")?, link.expires_at),
        max_clicks: body.change("maxVisits")?,
        forward_query: body.take("forwardQuery")?.map_or(Change::Keep, Change::set),
        ..LinkPatch::default()
    };
    if matches!(patch.long_url, Change::To(None)) {
        return Err(Problem::invalid("longUrl", "`longUrl` cannot be null or empty.").into());
    }
    if body.take::<bool>("crawlable")? == Some(false) {
        let detail = "One robots.txt serves all links, and lets crawlers follow them.";
        return Err(Problem::invalid("crawlable", detail).into());
    }
    call.finish()?;
    let link = call.service.link_updater.edit(&editor, &link.name(), patch).await?;
    answer(&call, link).await
}

/// A time that is sent back has lost its fraction of a second, which is no change.
fn unless_held(change: Change<Timestamp>, held: Option<Timestamp>) -> Change<Timestamp> {
    match change.value().zip(held) {
        Some((given, held)) if given.as_second() == held.as_second() => Change::Keep,
        _ => change,
    }
}

pub async fn delete(mut call: Call) -> Answer<StatusCode> {
    let editor = call.caller.editor()?;
    let link = call.link().await?;
    call.finish()?;
    call.service.link_updater.delete(&editor, &link.name()).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn answer(call: &Call, link: Link) -> Answer {
    Ok(Json(describe_all(call, &[link]).await?.pop().unwrap_or_default()))
}

pub async fn describe_all(call: &Call, links: &[Link]) -> Answer<Vec<Value>> {
    let bots = call.service.stats.bots_of(&call.caller, links).await?;
    Ok(links.iter().zip(bots).map(|(link, bots)| describe(link, bots)).collect())
}

fn describe(link: &Link, bots: u64) -> Value {
    json!({
        "shortCode": link.short_code,
        "shortUrl": link.short_url,
        "longUrl": link.long_url,
        "dateCreated": time_text(link.created_at),
        "visitsSummary": visits::summary(link.click_count, bots),
        "tags": link.tags,
        "meta": {
            "validSince": link.options.starts_at.map(time_text),
            "validUntil": link.expires_at.map(time_text),
            "maxVisits": link.options.max_clicks,
        },
        "domain": link.domain,
        "title": link.title,
        "crawlable": true,
        "forwardQuery": link.options.forward_query,
        "hasRedirectRules": !link.options.rules.is_empty(),
    })
}
