//! Tells programs from people by their user agent.

use super::disguised::is_disguised;

/// Every browser and in-app browser names one of these, and HTTP libraries name none.
const ENGINES: &[&str] =
    &["applewebkit", "gecko", "trident", "msie", "presto", "opera", "ucweb", "ucbrowser"];
const BOT_WORDS: &[&str] = &["crawl", "spider", "scraper", "preview", "headless", "externalhit"];
/// Office and Outlook fetch a link with Internet Explorer's engine, and then open a browser.
const OFFICE: &[&str] =
    &["ms-office", "msoffice", "microsoft office", "microsoft outlook", "outlook-express"];
const CONTACT_URLS: &[&str] = &["http://", "https://", "www."];

pub(super) fn is_bot(user_agent: &str) -> bool {
    let user_agent = without_phone_model(user_agent);
    let lower = user_agent.to_ascii_lowercase();
    !has_any(&lower, ENGINES)
        || calls_itself_a_bot(&lower)
        || has_any(&lower, OFFICE)
        || gives_a_contact(&lower)
        || (!is_inside_an_app(user_agent) && is_disguised(&lower))
}

/// Whether it fetches a link to show a preview in a chat or a feed. Search engines are not among these.
pub fn is_preview_fetcher(user_agent: &[u8]) -> bool {
    const NAMED_ANYWHERE: &[&str] = &[
        "bluesky cardyb",
        "discordbot",
        "embedly",
        "facebookexternalhit",
        "google-pagerenderer",
        "iframely",
        "kakaotalk-scrap",
        "linkedinbot",
        "mattermost-bot",
        "microsoftpreview",
        "pinterestbot",
        "redditbot",
        "skypeuripreview",
        "slackbot",
        "snap url preview",
        "telegrambot",
        "twitterbot",
        "vkshare",
    ];
    // Beside a browser engine these name the app that a person is browsing in.
    const NAMED_ALONE: &[&str] = &["mastodon/", "pinterest/", "synapse", "viber", "whatsapp"];
    let lower = String::from_utf8_lossy(user_agent).to_ascii_lowercase();
    has_any(&lower, NAMED_ANYWHERE) || (has_any(&lower, NAMED_ALONE) && !has_any(&lower, ENGINES))
}

pub(super) fn has_any(text: &str, parts: &[&str]) -> bool {
    parts.iter().any(|part| text.contains(part))
}

/// Android names the phone before the engine, and a phone can be called anything.
pub(super) fn without_phone_model(user_agent: &str) -> &str {
    let (platform, rest) = user_agent.split_at(user_agent.find("AppleWebKit").unwrap_or(0));
    if platform.contains("Android") && !platform.contains("compatible") { rest } else { user_agent }
}

pub(super) fn calls_itself_a_bot(lower: &str) -> bool {
    // Some apps repeat the phone's maker after the engine, and Cubot is one.
    let mut words = lower.split(|c: char| !c.is_ascii_alphabetic());
    has_any(lower, BOT_WORDS) || words.any(|word| word.ends_with("bot") && word != "cubot")
}

fn gives_a_contact(lower: &str) -> bool {
    has_any(lower, CONTACT_URLS) || lower.split('@').skip(1).any(starts_with_a_domain)
}

/// An `@` alone is no address: apps also write `@3x` and `en_US@calendar=gregorian`.
fn starts_with_a_domain(text: &str) -> bool {
    let mut parts = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '.' && c != '-');
    let ending = parts.next().and_then(|domain| domain.rsplit_once('.'));
    ending.is_some_and(|(_, tld)| tld.len() >= 2 && tld.bytes().all(|b| b.is_ascii_alphabetic()))
}

/// A web view of Android, iOS or Electron. The app adds free text, which can sound like a bot's.
fn is_inside_an_app(user_agent: &str) -> bool {
    has_any(user_agent, &["like Gecko) Version/4.0 Chrome/", "like Gecko) Mobile/", " Electron/"])
        && !user_agent.contains("compatible")
}
