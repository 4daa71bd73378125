//! Where a link leads.

use model::{Problem, ProblemCode, limits};
use url::{Host, Url};

use super::Policy;
use crate::{
    Result,
    hosts::{same_site, why_not_public},
    settings::Settings,
};

pub const LOOP: &str = "That is a link on this service's own domain, which could make a loop.";
/// These run or reveal something in the visitor's browser, so no operator can allow them.
const NEVER: [&str; 8] =
    ["javascript", "vbscript", "data", "file", "blob", "about", "filesystem", "view-source"];

/// A scheme that the operator may allow, in the form that [`Settings`] takes.
pub fn check_scheme(text: &str) -> Result<String, String> {
    let scheme = text.trim().trim_end_matches([':', '/']).to_ascii_lowercase();
    match scheme.as_str() {
        never if NEVER.contains(&never) => Err(format!("{never}: can never be allowed")),
        name if is_scheme(name) => Ok(scheme),
        _ => Err("expected a scheme, such as mailto or tel".into()),
    }
}

/// Every check that a destination must pass, wherever in a link it stands.
pub fn checked_url(url: &str, settings: &Settings, policy: &Policy) -> Result<String, Problem> {
    let url = String::from(Destination::parse(url, settings)?);
    if policy.is_short_url(&url, &settings.base_url) {
        return Err(Problem::new(ProblemCode::InvalidUrl, LOOP));
    }
    match policy.blocked_host(&url) {
        Some(host) => {
            let detail = format!("Links to {host} are not allowed on this server.");
            Err(Problem::new(ProblemCode::BlockedUrl, detail))
        }
        None => Ok(url),
    }
}

/// A URL that a link may lead to, serialized. These bytes are stored and sent as they are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Destination(String);

impl Destination {
    pub fn parse(input: &str, settings: &Settings) -> Result<Self, Problem> {
        let checked = read(input, settings).and_then(|url| check(url, settings));
        checked
            .map(Self)
            .map_err(|detail| Problem::new(ProblemCode::InvalidUrl, detail).at("long_url"))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<Destination> for String {
    fn from(destination: Destination) -> Self {
        destination.0
    }
}

fn read(input: &str, settings: &Settings) -> Result<Url, String> {
    let mut text = trim(input);
    if let Some(inner) = text.strip_prefix('<').and_then(|text| text.strip_suffix('>')) {
        text = trim(inner);
    }
    if text.is_empty() {
        return Err("The destination is empty. Enter the URL to shorten.".into());
    }
    check_length(text)?;
    if text.contains(['\r', '\n']) {
        return Err("The destination has a line break in it. Enter one URL at a time.".into());
    }
    let not_a_url = |cause: &dyn std::fmt::Display| format!("That is not a URL: {cause}.");
    // An app's scheme may look like a host.
    if has_scheme(text)
        || text.split_once(':').is_some_and(|(scheme, _)| is_extra(scheme, settings))
    {
        return Url::parse(text).map_err(|error| not_a_url(&error));
    }

    let bare = text.strip_prefix("//").unwrap_or(text);
    let authority = bare.split(['/', '\\', '?', '#']).next().unwrap_or_default();
    let no_host = || not_a_url(&"it should start with https:// or a host such as example.com");
    if authority.is_empty() || authority.starts_with('.') {
        return Err(no_host());
    }
    let url = Url::parse(&format!("https://{bare}")).map_err(|_| no_host())?;
    let looks_like_a_host = match url.host() {
        Some(Host::Domain(name)) => name.contains('.') || name == "localhost",
        // The parser would make an address of "3.14".
        Some(Host::Ipv4(address)) => authority.contains(&address.to_string()),
        Some(Host::Ipv6(_)) => true,
        None => false,
    };
    if looks_like_a_host { Ok(url) } else { Err(no_host()) }
}

fn check(url: Url, settings: &Settings) -> Result<String, String> {
    if !matches!(url.scheme(), "http" | "https") && !is_extra(url.scheme(), settings) {
        let scheme: String = url.scheme().chars().take(40).collect();
        let extra: String = settings.extra_schemes.iter().map(|it| format!("{it}, ")).collect();
        return Err(format!(
            "Only {extra}http and https links can be shortened, not the scheme “{scheme}:”."
        ));
    }
    if !url.username().is_empty() || url.password().is_some() {
        return Err(
            "A destination cannot hold a user name or password (the part before “@”).".into()
        );
    }
    check_length(url.as_str())?;
    if same_site(&url, &settings.base_url) {
        return Err(LOOP.into());
    }
    // What stands in the place of a host in an app's URL is that app's business.
    if let Some(kind) =
        url.host().filter(|_| url.is_special()).and_then(|host| why_not_public(&host))
        && !settings.allow_private_destinations
    {
        return Err(format!("The destination is not a public host: it is {kind}."));
    }
    Ok(url.into())
}

fn check_length(text: &str) -> Result<(), String> {
    let (length, most) = (text.len(), limits::DESTINATION_BYTES);
    if length > most {
        return Err(format!(
            "The destination is too long: {length} bytes, and the limit is {most}."
        ));
    }
    Ok(())
}

fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| {
        c.is_whitespace()
            || c.is_ascii_control()
            || matches!(c, '\u{200B}'..='\u{200F}' | '\u{2060}' | '\u{FEFF}')
    })
}

/// By the URL standard `example.com:8080` has a scheme too, but nobody means it so.
fn has_scheme(text: &str) -> bool {
    let Some((scheme, rest)) = text.split_once(':') else { return false };
    let is_a_host = scheme.contains('.') || scheme.eq_ignore_ascii_case("localhost");
    is_scheme(scheme) && (rest.starts_with("//") || !is_a_host)
}

fn is_scheme(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
}

fn is_extra(scheme: &str, settings: &Settings) -> bool {
    let is_it = |name: &str| name.eq_ignore_ascii_case(scheme);
    settings.extra_schemes.iter().any(|name| is_it(name)) && !NEVER.into_iter().any(is_it)
}
