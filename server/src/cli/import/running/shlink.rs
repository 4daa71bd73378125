//! What is asked of Shlink's REST API v3.

use std::num::NonZeroU64;

use anyhow::{Context, Result};
use jiff::Timestamp;
use model::link_name;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use service::transfer::{OldLink, OldVisit};
use url::Url;

use super::{
    listing::Listed,
    peer::Peer,
    rules::{self, RedirectRule},
};

const VISITS_ON_A_PAGE: u64 = 1000;

#[derive(Deserialize)]
pub struct Page<T> {
    pub data: Vec<T>,
    pub pagination: Pagination,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Pagination {
    pub items_per_page: NonZeroU64,
    pub total_items: u64,
}

/// What it takes to ask for a link's rules and visits, and to find the link here.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ShortUrl {
    short_code: String,
    domain: Option<String>,
    pub short_url: String,
    long_url: String,
    date_created: Timestamp,
    /// Bots included. It is no field of Shlink's.
    #[serde(default)]
    pub visits: u64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Visit {
    date: Timestamp,
    user_agent: Option<String>,
    referer: Option<String>,
    visit_location: Option<Location>,
    #[serde(default)]
    potential_bot: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Location {
    country_code: Option<String>,
}

pub async fn short_urls(
    peer: &mut Peer,
    until: Timestamp,
    page: u64,
    size: u64,
) -> Result<Page<Listed>> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Answer {
        short_urls: Page<Listed>,
    }
    // No visit or edit changes this order, and fewer links tie in it than by date.
    let query = [
        ("orderBy", "shortCode-ASC".to_owned()),
        ("endDate", date(until)),
        ("page", page.to_string()),
        ("itemsPerPage", size.to_string()),
    ];
    Ok(peer.read::<Answer>("short-urls", &query).await?.short_urls)
}

/// Makes a listed link a row for the importer, and says which of its rules that lacks. It has no
/// count of clicks, since its visits follow.
pub async fn complete(peer: &mut Peer, row: &mut Listed) -> Result<(ShortUrl, Vec<String>)> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Answer {
        redirect_rules: Vec<RedirectRule>,
    }
    let mut link: ShortUrl = serde_json::from_value(Value::Object(row.clone()))
        .ok()
        .context("it lacks its code, destination or date")?;
    let (summary, count) = (row.remove("visitsSummary"), row.remove("visitsCount"));
    let visits = summary.and_then(|summary| summary["total"].as_u64());
    link.visits = visits.or(count.and_then(|count| count.as_u64())).unwrap_or(0);
    row.insert("used_clicks".into(), link.visits.into());

    // Before 4.3 Shlink does not say which links have rules, and before 4.0 it has none.
    let found = match row.remove("hasRedirectRules") {
        Some(Value::Bool(false)) => None,
        _ => peer.find::<Answer>(&link.path("redirect-rules"), &link.query()).await?,
    };
    let (rules, left_out) = rules::convert(found.map(|it| it.redirect_rules).unwrap_or_default());
    row.insert("rules".into(), json!(rules));
    Ok((link, left_out))
}

impl ShortUrl {
    /// A page of those after one second and up to another, the last that Shlink stored first.
    /// `None` if the link has been deleted.
    pub async fn visits_page(
        &self,
        peer: &mut Peer,
        (after, end): (Option<Timestamp>, Timestamp),
        page: u64,
    ) -> Result<Option<Page<Visit>>> {
        #[derive(Deserialize)]
        struct Answer {
            visits: Page<Visit>,
        }
        let mut query = self.query();
        if let Some(after) = after {
            query.push(("startDate", date(Timestamp::from_second(after.as_second() + 1)?)));
        }
        query.extend([
            ("endDate", date(end)),
            ("page", page.to_string()),
            ("itemsPerPage", VISITS_ON_A_PAGE.to_string()),
        ]);
        Ok(peer.find::<Answer>(&self.path("visits"), &query).await?.map(|answer| answer.visits))
    }

    pub fn as_old_link(&self, is_refused: bool) -> OldLink {
        let url = Url::parse(&self.short_url).ok();
        OldLink {
            // Not the short URL, which changes with Shlink's default domain.
            source: link_name(&self.short_code, self.domain.as_deref()),
            code: self.short_code.clone(),
            host: url.as_ref().and_then(Url::host_str).unwrap_or_default().to_owned(),
            long_url: self.long_url.clone(),
            created_at: self.date_created,
            is_refused,
        }
    }

    fn path(&self, part: &str) -> String {
        format!("short-urls/{}/{part}", self.short_code)
    }

    fn query(&self) -> Vec<(&'static str, String)> {
        self.domain.iter().map(|domain| ("domain", domain.clone())).collect()
    }
}

impl From<Visit> for OldVisit {
    fn from(visit: Visit) -> Self {
        Self {
            at: visit.date,
            user_agent: visit.user_agent.unwrap_or_default(),
            referrer: visit.referer.unwrap_or_default(),
            country: visit.visit_location.and_then(|location| location.country_code),
            is_bot: visit.potential_bot,
        }
    }
}

fn date(time: Timestamp) -> String {
    time.strftime("%Y-%m-%dT%H:%M:%S+00:00").to_string()
}
