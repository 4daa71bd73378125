//! Visits, which are our stored clicks.

use axum::Json;
use clicks::ClickRow;
use model::{Dimension, GroupBy, Problem, ProblemCode};
use serde_json::{Value, json};
use service::VisitQuery;

use super::{
    domains,
    failure::Answer,
    paging::{ALL, Paging},
    request::Call,
    tags, time_text, user_agent,
};

/// What the web client asks for.
const LARGEST_PAGE: usize = 5000;

pub fn summary(people: u64, bots: u64) -> Value {
    json!({ "total": people.saturating_add(bots), "nonBots": people, "bots": bots })
}

pub async fn overview(call: Call) -> Answer {
    call.finish()?;
    let (all, _) = call.service.stats.visit_totals(&call.caller, &[]).await?;
    let (visits, orphans) = (summary(all.people, all.bots), summary(0, 0));
    Ok(Json(json!({ "visits": { "nonOrphanVisits": visits, "orphanVisits": orphans } })))
}

pub async fn of_short_url(mut call: Call) -> Answer {
    let name = call.link().await?.name();
    let (paging, query) = take_query(&mut call)?;
    page(&call, Some(&name), &paging, &query).await
}

pub async fn of_tag(mut call: Call) -> Answer {
    let (paging, mut query) = take_query(&mut call)?;
    tags::require_known(&call, &call.subject).await?;
    query.filters.link_filters.insert(GroupBy::Tag, call.subject.clone());
    page(&call, None, &paging, &query).await
}

pub async fn of_domain(mut call: Call) -> Answer {
    let (paging, mut query) = take_query(&mut call)?;
    let host = call.custom_domain(&call.subject);
    if let Some(host) = &host
        && call.service.policies.custom_domain(|| Some(host.as_str())).is_none()
    {
        return Err(domains::not_found(host));
    }
    if query.filters.link_filters.insert(GroupBy::Domain, host.unwrap_or_default()).is_some() {
        return Err(Problem::invalid("domain", "The path names the domain already.").into());
    }
    page(&call, None, &paging, &query).await
}

pub async fn of_workspace(mut call: Call) -> Answer {
    let (paging, query) = take_query(&mut call)?;
    page(&call, None, &paging, &query).await
}

/// A request that reaches no link is not recorded, so there are none of any `type`.
pub async fn orphans(mut call: Call) -> Answer {
    call.query.take::<String>("type")?;
    let (paging, _) = take_query(&mut call)?;
    Ok(Json(json!({ "visits": paging.answer(Vec::new(), 0)? })))
}

pub async fn delete_orphans(call: Call) -> Answer {
    call.caller.editor()?;
    call.finish()?;
    Ok(Json(json!({ "deletedVisits": 0 })))
}

pub async fn delete_of_short_url(mut call: Call) -> Answer {
    call.link().await?;
    let detail = "A link's visits cannot be deleted, except with the link.";
    Err(Problem::new(ProblemCode::Forbidden, detail).into())
}

fn take_query(call: &mut Call) -> Result<(Paging, VisitQuery), Problem> {
    let paging = Paging::take(&mut call.query, ALL, LARGEST_PAGE)?;
    let ((since, until), without_bots) = (call.query.dates()?, call.query.flag("excludeBots")?);
    let mut query =
        VisitQuery { since, until, without_bots, page: paging.places(), ..VisitQuery::default() };
    if let Some(domain) = call.query.take::<String>("domain")? {
        // To a report, a blank domain is the default one.
        let host = call.custom_domain(&domain).unwrap_or_default();
        query.filters.link_filters.insert(GroupBy::Domain, host);
    }
    call.finish()?;
    Ok((paging, query))
}

async fn page(call: &Call, code: Option<&str>, paging: &Paging, query: &VisitQuery) -> Answer {
    let found = call.service.stats.visits(&call.caller, code, query).await?;
    let data = found.visits.iter().map(|(click, url)| describe(click, url.as_deref())).collect();
    Ok(Json(Value::from_iter([("visits", paging.answer(data, found.total)?)])))
}

fn describe(click: &ClickRow, short_url: Option<&str>) -> Value {
    let value = |of: Dimension| click.values[of as usize].as_deref();
    let location = value(Dimension::Country).map(|code| {
        json!({
            "countryCode": code,
            "countryName": world_map::country_name(code).unwrap_or(code),
            "regionName": "",
            "cityName": value(Dimension::City).unwrap_or_default(),
            "latitude": null,
            "longitude": null,
            "timezone": "",
            "isEmpty": false,
        })
    });
    let referrer = value(Dimension::Referrer).map(|host| format!("https://{host}/"));
    let [device, browser, system] =
        [Dimension::Device, Dimension::Browser, Dimension::Os].map(value);
    json!({
        "referer": referrer.unwrap_or_default(),
        "date": time_text(click.at),
        "userAgent": user_agent::compose(device, browser, system),
        "visitLocation": location,
        "potentialBot": click.is_bot,
        "visitedUrl": short_url,
    })
}
