//! The six actions, with the fields that YOURLS's clients read.

use std::net::IpAddr;

use model::{Link, NewLink, Problem, ProblemCode, decode_component, link_name};
use serde_json::{Map, Value, json};
use service::{Created, Error, Member, Result, Service, same_site};
use url::Url;

use super::{
    answer::Answer,
    fields::Fields,
    ranking::{Ranking, Selection},
};

/// Tools compare these with YOURLS's own numbers to decide what they may ask for.
const YOURLS_VERSION: &str = "1.10.0";
const YOURLS_DB_VERSION: &str = "507";
const NOT_SIMPLE: &str = "Statistics need format=json or format=xml.";

pub async fn run(
    service: &Service,
    caller: &Member,
    from: IpAddr,
    fields: &Fields,
) -> Result<Answer> {
    Ok(match fields.get("action") {
        Some("shorturl") => shorten(service, caller, from, fields).await?,
        Some("expand") => {
            let link = named_link(service, caller, fields).await?;
            Answer::success(&link.long_url)
                .with("keyword", link.short_code)
                .with("shorturl", link.short_url)
                .with("longurl", link.long_url)
                .with("title", link.title.unwrap_or_default())
        }
        Some("url-stats") => {
            let link = named_link(service, caller, fields).await?;
            Answer::success(NOT_SIMPLE).with("link", describe(&link, "timestamp"))
        }
        Some("stats") => stats(service, caller, fields).await?,
        Some("db-stats") => {
            let ranking = Ranking::read(service, caller, Selection::NONE).await?;
            Answer::success(NOT_SIMPLE).with("db-stats", totals(&ranking))
        }
        Some("version") => {
            let answer = Answer::success(YOURLS_VERSION)
                .with("version", YOURLS_VERSION)
                .with("server", concat!("YouRL ", env!("CARGO_PKG_VERSION")));
            match fields.get("db") {
                Some("1") => answer.with("db_version", YOURLS_DB_VERSION),
                _ => answer,
            }
        }
        _ => {
            let detail =
                "`action` must be shorturl, expand, url-stats, stats, db-stats or version.";
            return Err(Problem::invalid("action", detail).into());
        }
    })
}

async fn shorten(
    service: &Service,
    caller: &Member,
    from: IpAddr,
    fields: &Fields,
) -> Result<Answer> {
    let [url, alias, title] = ["url", "keyword", "title"].map(|name| fields.get(name));
    let new = NewLink {
        long_url: url.unwrap_or_default().to_owned(),
        alias: alias.map(str::to_owned),
        title: title.map(str::to_owned),
        reuse: Some(true),
        ..NewLink::default()
    };
    let Created { link, is_reused, .. } =
        match service.link_creator.create(&caller.editor()?, new).await {
            Err(Error::Refused(problem)) if is_failed_validation(problem.code) => {
                service.rate_limits.note_refusal(from, Some(caller)).await?;
                let is_loop = problem.code == ProblemCode::InvalidUrl
                    && url
                        .and_then(web_url)
                        .is_some_and(|url| same_site(&url, &service.settings.base_url));
                let answer = Answer::refusal_to_shorten(problem);
                return Ok(if is_loop { answer.with("code", "error:noloop") } else { answer });
            }
            created => created?,
        };
    // A duplicate is a failure that carries the link, under a 200, so that tools still show it.
    let (status, code, message) = match is_reused {
        true => ("fail", "error:url", format!("That URL already exists, as {}", link.short_url)),
        false => ("success", "", format!("Shortened to {}", link.short_url)),
    };
    Ok(Answer::success(&link.short_url)
        .with("status", status)
        .with("code", code)
        .with("message", message)
        .with("errorCode", "")
        .with("url", describe(&link, "date"))
        .with("title", link.title.unwrap_or_default())
        .with("shorturl", link.short_url))
}

fn is_failed_validation(code: ProblemCode) -> bool {
    use ProblemCode::{BlockedUrl, InvalidAlias, InvalidInput, InvalidUrl};
    matches!(code, BlockedUrl | InvalidAlias | InvalidInput | InvalidUrl)
}

async fn stats(service: &Service, caller: &Member, fields: &Fields) -> Result<Answer> {
    let selection =
        Selection::new(fields.get("filter"), fields.number("start")?, fields.number("limit")?)?;
    let ranking = Ranking::read(service, caller, selection).await?;
    let answer = Answer::success(NOT_SIMPLE).with("stats", totals(&ranking));
    let numbered = (1..).zip(&ranking.chosen);
    let links: Map<_, _> =
        numbered.map(|(n, link)| (format!("link_{n}"), describe(link, "timestamp"))).collect();
    Ok(if links.is_empty() { answer } else { answer.with("links", links) })
}

/// `shorturl` holds a short URL, or only its code.
async fn named_link(service: &Service, caller: &Member, fields: &Fields) -> Result<Link> {
    let text = fields.get("shorturl").unwrap_or_default().trim();
    let name = web_url(text).map_or(text.to_owned(), |url| {
        // In a path a plus is a plus.
        let path = url.path().trim_start_matches('/').replace('+', "%2B");
        let domain = url.host_str().filter(|_| !same_site(&url, &service.settings.base_url));
        link_name(&decode_component(&path), domain)
    });
    // YOURLS has no trash, so to its clients such a link is deleted.
    let link =
        Some(service.link_finder.get(caller, &name).await?).filter(|it| it.trashed_at.is_none());
    link.ok_or_else(|| {
        model::Problem::new(model::ProblemCode::NotFound, "That link is in the trash.").into()
    })
}

fn web_url(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(Url::has_host)
}

/// YOURLS calls the time of creation `date` in one answer and `timestamp` in the others.
fn describe(link: &Link, time: &str) -> Value {
    json!({
        "keyword": link.short_code,
        "shorturl": link.short_url,
        "url": link.long_url,
        "title": link.title.as_deref().unwrap_or_default(),
        time: jiff::tz::TimeZone::UTC.to_datetime(link.created_at).strftime("%Y-%m-%d %H:%M:%S").to_string(),
        // Clients require the field. A creator's address is not kept.
        "ip": "",
        "clicks": link.click_count,
    })
}

fn totals(ranking: &Ranking) -> Value {
    json!({ "total_links": ranking.links, "total_clicks": ranking.clicks })
}
