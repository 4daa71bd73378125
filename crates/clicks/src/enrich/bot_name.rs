//! What a bot calls itself, for the click export.

use std::sync::LazyLock;

use super::{
    bot::{calls_itself_a_bot, has_any},
    browser::browser,
    marks::Marks,
};

/// Those whose name the general rules would miss, or spell otherwise than stored clicks do.
#[rustfmt::skip]
const BOTS: &[(&str, &str)] = &[
    ("FacebookBot", "facebookexternalhit"),
    ("PingdomBot", "Pingdom|pingbot"),
    ("StatusCakeBot", "StatusCake"),
    ("WebPageTest.org bot", " PTST/"),
    ("Ruxit Synthetic", "RuxitSynthetic"),
    ("PhantomJS", "PhantomJS/"),
    ("Mediapartners-Google", "Mediapartners-Google"),
    ("Outlook", "Microsoft Outlook|MSOffice "),
    ("GmailImageProxy", "GoogleImageProxy"),
    ("Python Requests", "python-requests/"),
    ("Python aiohttp", " aiohttp/"),
];

static MARKS: LazyLock<Marks> = LazyLock::new(|| Marks::new(BOTS));

pub(super) fn bot_name(user_agent: &str) -> Option<&str> {
    let is_own = |name: &&str| {
        let lower = name.to_ascii_lowercase();
        calls_itself_a_bot(&lower) && !["bot", "crawler", "robot", "spider"].contains(&&*lower)
    };
    let is_no_browser = |name: &&str| !has_any(name, &["Mozilla", "MSIE", "Opera", "Windows"]);
    let first_name = |text| names(text).next().filter(is_no_browser);
    MARKS
        .first_in(user_agent)
        .or_else(|| names(user_agent).find(is_own))
        .or_else(|| first_name(user_agent.split_once("compatible;")?.1))
        // HTTP libraries begin with their name. Text with no version or comment could be anything.
        .or_else(|| first_name(user_agent).filter(|_| user_agent.contains(['/', '('])))
        .or_else(|| browser(user_agent))
}

/// The runs of words between punctuation, versions and contact addresses.
fn names(text: &str) -> impl Iterator<Item = &str> {
    text.split([';', ',', '(', ')', '[', ']'])
        .map(|part| part.split_once("://").map_or(part, |(before, _)| without_last_word(before)))
        .filter(|part| !part.contains('@') && !part.contains("www."))
        .flat_map(|part| {
            let mut pieces = part.split('/');
            let first = pieces.next();
            first.into_iter().chain(pieces.filter_map(|piece| Some(piece.split_once(' ')?.1)))
        })
        .map(|name| {
            let mut spaces = name.match_indices(' ').map(|(at, _)| at);
            let version = spaces.find(|&at| at > 0 && name[at + 1..].starts_with(char::is_numeric));
            name[..version.unwrap_or(name.len())].trim_matches([' ', '+', '-'])
        })
        .filter(|name| !name.is_empty())
}

fn without_last_word(text: &str) -> &str {
    text.rsplit_once(' ').map_or("", |(before, _)| before)
}
