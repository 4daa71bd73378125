//! Analytics, from our reports. They count clicks only, so leads and sales are always zero.

use std::sync::Arc;

use axum::{
    Json,
    extract::State,
    http::HeaderValue,
    response::{IntoResponse, Response},
};
use model::{Dimension, GroupBy, Link, LinkQuery, Problem, Share, Stats, StatsQuery, Timestamp};
use serde_json::{Value, json};
use service::{GroupQuery, Member, Service};

use super::{
    errors::unsupported,
    extract::{AT_A_TIME, Auth, Query},
    links::named_in,
    period::Period,
    tags, view,
};
use crate::http_core::Reply;

const UNKNOWN: &str = "Unknown";
const DIRECT: &str = "(direct)";

#[derive(Clone, Copy)]
enum Grouping {
    Count,
    Series,
    By(Dimension),
    Links,
}

pub async fn retrieve(
    State(service): State<Arc<Service>>,
    Auth(caller): Auth,
    mut query: Query,
) -> Reply<Response> {
    if let Some(event) = query.text("event").filter(|event| event != "clicks") {
        return Err(unsupported(&format!("event={event}")).into());
    }
    let grouping = grouping(query.text("groupBy").as_deref().unwrap_or("count"))?;
    let period = Period::take(&mut query, Timestamp::now())?;
    let (mut wanted, domain) = (period.query(), one_value(&mut query, "domain")?);
    take_filters(&mut query, &mut wanted)?;
    let link = named_in(&service, &caller, &mut query, domain.as_deref()).await?;
    query.refuse_rest()?;
    // Beside a key, the domain is only a part of the link's name.
    if let Some(domain) = domain.filter(|_| link.is_none()) {
        wanted.link_filters.insert(GroupBy::Domain, domain);
    }

    let name = link.as_ref().map(Link::name);
    let (answer, notice) = if let Grouping::Links = grouping {
        top_links(&service, &caller, name.as_deref(), &wanted).await?
    } else {
        let stats = service.stats.report(&caller, name.as_deref(), &wanted).await?;
        let answer = match grouping {
            Grouping::Series => series(&stats, &period),
            Grouping::By(dimension) => breakdown(&stats, dimension, &wanted),
            Grouping::Count | Grouping::Links => counted(json!({}), stats.clicks),
        };
        (answer, stats.notice)
    };
    let mut response = Json(answer).into_response();
    if let Some(notice) = notice.and_then(|notice| HeaderValue::try_from(notice).ok()) {
        response.headers_mut().insert("yourl-notice", notice);
    }
    Ok(response)
}

fn grouping(name: &str) -> Result<Grouping, Problem> {
    Ok(match name {
        "count" => Grouping::Count,
        "timeseries" => Grouping::Series,
        "countries" => Grouping::By(Dimension::Country),
        "cities" => Grouping::By(Dimension::City),
        "referers" => Grouping::By(Dimension::Referrer),
        "devices" => Grouping::By(Dimension::Device),
        "browsers" => Grouping::By(Dimension::Browser),
        "os" => Grouping::By(Dimension::Os),
        "trigger" | "triggers" => Grouping::By(Dimension::Source),
        "top_links" => Grouping::Links,
        _ => return Err(unsupported(&format!("groupBy={name}"))),
    })
}

/// Dub's name for a dimension, as a filter and in an answer.
fn field_of(dimension: Dimension) -> &'static str {
    match dimension {
        Dimension::Referrer => "referer",
        Dimension::Source => "trigger",
        other => other.name(),
    }
}

fn take_filters(query: &mut Query, wanted: &mut StatsQuery) -> Result<(), Problem> {
    if let Some(is_scan) = query.flag("qr")? {
        wanted.filters.insert(Dimension::Source, if is_scan { "qr" } else { "link" }.to_owned());
    }
    for dimension in Dimension::ALL {
        let Some(value) = one_value(query, field_of(dimension))? else { continue };
        let value = match dimension {
            _ if value == UNKNOWN || value == DIRECT => String::new(),
            Dimension::Country => value.to_ascii_uppercase(),
            Dimension::Device => value.to_ascii_lowercase(),
            _ => value,
        };
        wanted.filters.insert(dimension, value);
    }
    for by in GroupBy::UTM {
        wanted.link_filters.extend(one_value(query, by.name())?.map(|value| (by, value)));
    }
    // `tagIds` is the older name. Beside the newer, it is left to be refused.
    let id = match one_value(query, "tagId")? {
        None => one_value(query, "tagIds")?,
        id => id,
    };
    if let Some(id) = id {
        wanted.link_filters.insert(GroupBy::Tag, tags::name_in(&id)?);
    }
    Ok(())
}

/// Dub reads commas as a list and a leading `-` as an exclusion. Taken as text, they would
/// match nothing without a word.
fn one_value(query: &mut Query, name: &str) -> Result<Option<String>, Problem> {
    match query.text(name) {
        Some(value) if value.contains(',') || value.starts_with('-') => {
            let detail = format!("`{name}` takes one value here: no list, and no exclusion.");
            Err(Problem::invalid(name, detail))
        }
        value => Ok(value),
    }
}

fn series(stats: &Stats, period: &Period) -> Value {
    let points = period.trim(&stats.series).iter();
    points.map(|point| counted(json!({ "start": point.start }), point.clicks)).collect()
}

fn breakdown(stats: &Stats, dimension: Dimension, wanted: &StatsQuery) -> Value {
    let country = wanted.filters.get(&Dimension::Country).filter(|code| !code.is_empty());
    let row = |share: &Share| {
        let value = match (dimension, share.value.as_deref()) {
            // The SDK takes no other trigger.
            (Dimension::Source, value) => {
                value.filter(|it| matches!(*it, "qr" | "link"))?.to_owned()
            }
            (Dimension::Referrer, None) => DIRECT.to_owned(),
            (_, None) => UNKNOWN.to_owned(),
            (Dimension::Device, Some(device)) => capitalized(device),
            (_, Some(value)) => value.to_owned(),
        };
        let mut fields = match dimension {
            Dimension::Country => json!({ "region": "*", "city": "*" }),
            Dimension::City => {
                json!({ "country": country.map_or(UNKNOWN, String::as_str), "region": UNKNOWN })
            }
            _ => json!({}),
        };
        fields[field_of(dimension)] = Value::String(value);
        Some(counted(fields, share.clicks))
    };
    let shares = stats.breakdowns.get(&dimension).into_iter().flatten();
    shares.filter(|share| share.clicks > 0).filter_map(row).collect()
}

/// With the report's notice.
async fn top_links(
    service: &Service,
    caller: &Member,
    name: Option<&str>,
    wanted: &StatsQuery,
) -> Reply<(Value, Option<String>)> {
    let access = service.stats.access(caller, name).await?;
    let page = GroupQuery { limit: Some(AT_A_TIME), ..GroupQuery::default() };
    let mut ranking = service.stats.groups(&access, GroupBy::Link, wanted, &page).await?;
    ranking.groups.retain(|group| group.clicks > 0);

    let names: Vec<&str> = ranking.groups.iter().map(|group| group.value.as_str()).collect();
    let named =
        LinkQuery { codes: Some(names.join(",")), limit: page.limit, ..LinkQuery::default() };
    let links = match names.is_empty() {
        true => Vec::new(),
        false => service.link_finder.list(caller, &named.or_all_states()).await?.links,
    };
    let rows = ranking.groups.iter().filter_map(|group| {
        let link = links.iter().find(|link| link.name() == group.value)?;
        let mut fields = view::summary(service, link);
        fields["link"] = json!(link.id);
        Some(counted(fields, group.clicks))
    });
    let rows: Value = rows.collect();
    Ok((rows, ranking.notice))
}

fn counted(mut fields: Value, clicks: u64) -> Value {
    for (name, count) in [("clicks", clicks), ("leads", 0), ("sales", 0), ("saleAmount", 0)] {
        fields[name] = count.into();
    }
    fields
}

fn capitalized(word: &str) -> String {
    let (first, rest) = word.split_at_checked(1).unwrap_or(("", word));
    first.to_ascii_uppercase() + rest
}
