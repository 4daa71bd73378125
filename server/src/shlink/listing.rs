//! The list of short URLs, with Shlink's filters and orders.

use std::collections::HashSet;

use axum::Json;
use model::{Link, LinkQuery, Problem, Timestamp};
use serde::Deserialize;
use serde_json::json;
use service::Rank;

use super::{
    failure::Answer, fields::Fields, paging::Paging, request::Call, short_urls::describe_all,
};

const DEFAULT_PAGE: i64 = 10;
const LARGEST_PAGE: usize = 1000;
const ORDERS: [&str; 6] =
    ["dateCreated", "shortCode", "longUrl", "title", "visits", "nonBotVisits"];

pub async fn list(mut call: Call) -> Answer {
    let paging = Paging::take(&mut call.query, DEFAULT_PAGE, LARGEST_PAGE)?;
    let query = LinkQuery { q: call.query.take("searchTerm")?, ..LinkQuery::default() };
    let query = query.or_all_states();
    let (order, is_falling) = call.query.order(&ORDERS)?.unwrap_or(("dateCreated", true));
    let filter = Filter::take(&mut call)?;
    call.finish()?;
    let rank = |link: &Link| filter.passes(link).then(|| rank_by(order, is_falling, link));
    let finder = &call.service.link_finder;
    let (links, total) = finder.list_ranked(&call.caller, &query, &rank, paging.places()).await?;
    let data = describe_all(&call, &links).await?;
    Ok(Json(json!({ "shortUrls": paging.answer(data, total)? })))
}

fn rank_by(order: &str, is_falling: bool, link: &Link) -> Rank {
    let (figure, text) = match order {
        "shortCode" => (0, link.short_code.as_str()),
        "longUrl" => (0, link.long_url.as_str()),
        "title" => (0, link.title.as_deref().unwrap_or_default()),
        "visits" | "nonBotVisits" => (link.click_count, ""),
        _ => (u64::try_from(link.created_at.as_millisecond()).unwrap_or(0), ""),
    };
    Rank::new(figure, text, is_falling)
}

struct Filter {
    tags: Option<TagSet>,
    excluded_tags: Option<TagSet>,
    /// `Some(None)` for the default one.
    domain: Option<Option<String>>,
    since: Option<Timestamp>,
    until: Option<Timestamp>,
    without_used_up: bool,
    /// Leaves out the links that have expired by then.
    valid_at: Option<Timestamp>,
}

impl Filter {
    fn take(call: &mut Call) -> Result<Self, Problem> {
        let (since, until) = call.query.dates()?;
        let domain: Option<String> = call.query.take("domain")?;
        Ok(Self {
            tags: TagSet::take(&mut call.query, "tags")?,
            excluded_tags: TagSet::take(&mut call.query, "excludeTags")?,
            domain: domain.map(|domain| call.custom_domain(&domain)),
            since,
            until,
            without_used_up: call.query.flag("excludeMaxVisitsReached")?,
            valid_at: call.query.flag("excludePastValidUntil")?.then(|| call.service.now()),
        })
    }

    fn passes(&self, link: &Link) -> bool {
        let is_used_up = link.options.max_clicks.is_some_and(|most| link.used_clicks >= Some(most));
        self.tags.as_ref().is_none_or(|tags| tags.matches(link))
            && self.excluded_tags.as_ref().is_none_or(|tags| !tags.matches(link))
            && self.domain.as_ref().is_none_or(|domain| *domain == link.domain)
            && self.since.is_none_or(|since| since <= link.created_at)
            && self.until.is_none_or(|until| link.created_at <= until)
            && self.valid_at.zip(link.expires_at).is_none_or(|(now, end)| now < end)
            && !(self.without_used_up && is_used_up)
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Mode {
    #[default]
    Any,
    All,
}

struct TagSet {
    /// In lower case.
    tags: HashSet<String>,
    mode: Mode,
}

impl TagSet {
    fn take(query: &mut Fields, name: &str) -> Result<Option<Self>, Problem> {
        let mode: Mode = query.take(&format!("{name}Mode"))?.unwrap_or_default();
        let tags: Vec<String> = query.take(name)?.unwrap_or_default();
        let tags = tags.iter().map(|tag| tag.trim().to_lowercase()).filter(|tag| !tag.is_empty());
        let tags: HashSet<_> = tags.collect();
        Ok((!tags.is_empty()).then_some(Self { tags, mode }))
    }

    fn matches(&self, link: &Link) -> bool {
        let held = link.tags.iter().filter(|tag| self.tags.contains(&tag.to_lowercase())).count();
        match self.mode {
            Mode::Any => held > 0,
            Mode::All => held == self.tags.len(),
        }
    }
}
