//! Which of a link's destinations a visitor gets. The redirect and the builder's tester both
//! call [`route`].

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::url_text::{decode_component, split_pair};

/// Sends visitors who meet all its conditions to `long_url`. A list is met by any of its
/// values, and an empty one by everyone.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", schema(examples(json!({
    "os": ["ios"], "long_url": "https://example.com/iphone"
}))))]
pub struct Rule {
    pub long_url: String,
    #[serde(default)]
    pub device: Vec<Device>,
    #[serde(default)]
    pub os: Vec<System>,
    /// ISO 3166-1 alpha-2 codes.
    #[serde(default)]
    pub country: Vec<String>,
    /// Tags such as `de` or `pt-BR`, matched against the language that the visitor weights highest.
    #[serde(default)]
    pub language: Vec<String>,
    pub starts_at: Option<Timestamp>,
    pub ends_at: Option<Timestamp>,
    pub query: Option<Parameter>,
}

/// A parameter that the visitor's URL must have.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct Parameter {
    pub name: String,
    /// Without one, any value will do.
    pub value: Option<String>,
}

/// One arm of an A/B test. Its share of visitors is its weight over the sum of all weights.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", schema(examples(json!({
    "long_url": "https://example.com/b", "weight": 50
}))))]
pub struct Variant {
    pub long_url: String,
    pub weight: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
pub enum Device {
    Desktop,
    Mobile,
    Tablet,
    #[default]
    Other,
}

impl Device {
    pub const ALL: [Self; 4] = [Self::Desktop, Self::Mobile, Self::Tablet, Self::Other];

    pub fn name(self) -> &'static str {
        match self {
            Self::Desktop => "desktop",
            Self::Mobile => "mobile",
            Self::Tablet => "tablet",
            Self::Other => "other",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
pub enum System {
    Ios,
    Android,
    Windows,
    MacOs,
    Linux,
    ChromeOs,
    #[default]
    Other,
}

impl System {
    pub const ALL: [Self; 7] = [
        Self::Ios,
        Self::Android,
        Self::Windows,
        Self::MacOs,
        Self::Linux,
        Self::ChromeOs,
        Self::Other,
    ];

    /// As reports write it. In lower case it is the name in the API.
    pub fn label(self) -> &'static str {
        match self {
            Self::Ios => "iOS",
            Self::Android => "Android",
            Self::Windows => "Windows",
            Self::MacOs => "macOS",
            Self::Linux => "Linux",
            Self::ChromeOs => "ChromeOS",
            Self::Other => "Other",
        }
    }
}

/// All that rules and variants can ask about a visit.
#[derive(Clone, Copy, Debug, Default)]
pub struct Visitor<'a> {
    pub device: Device,
    pub os: System,
    /// In capitals.
    pub country: Option<[u8; 2]>,
    /// The `Accept-Language` header.
    pub languages: &'a str,
    pub at: Timestamp,
    /// As it stands in the URL, without the `?`.
    pub query: &'a str,
    /// Evenly spread over visitors, and the same each time for one. It picks the variant.
    pub lot: u64,
}

/// With an index into the link's rules or variants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    Rule(usize),
    Variant(usize),
    Destination,
}

/// The first rule that matches; failing that a variant, if there are any.
pub fn route(rules: &[Rule], variants: &[Variant], visitor: &Visitor<'_>) -> Route {
    let language = favourite_language(visitor.languages);
    let rule = rules.iter().position(|rule| rule.matches(visitor, language)).map(Route::Rule);
    rule.or_else(|| draw(variants, visitor.lot).map(Route::Variant)).unwrap_or(Route::Destination)
}

impl Rule {
    fn matches(&self, visitor: &Visitor<'_>, language: &str) -> bool {
        fn any<T>(values: &[T], fits: impl FnMut(&T) -> bool) -> bool {
            values.is_empty() || values.iter().any(fits)
        }
        let is_from = |code: &String| {
            visitor.country.is_some_and(|c| c.eq_ignore_ascii_case(code.as_bytes()))
        };
        any(&self.device, |device| *device == visitor.device)
            && any(&self.os, |os| *os == visitor.os)
            && any(&self.country, is_from)
            && any(&self.language, |tag| covers(tag, language))
            && self.starts_at.is_none_or(|start| start <= visitor.at)
            && self.ends_at.is_none_or(|end| visitor.at < end)
            && self.query.as_ref().is_none_or(|parameter| parameter.is_in(visitor.query))
    }
}

impl Parameter {
    fn is_in(&self, query: &str) -> bool {
        query.split('&').any(|pair| {
            let (name, value) = split_pair(pair);
            decode_component(name) == self.name
                && self.value.as_ref().is_none_or(|wanted| decode_component(value) == *wanted)
        })
    }
}

/// The first of those with the highest weight. Lesser ones are ignored: most browsers list
/// English somewhere, and a rule for it would take nearly everyone.
fn favourite_language(header: &str) -> &str {
    let mut best = ("", 0);
    for entry in header.split(',') {
        let (tag, weight) = entry.split_once(';').unwrap_or((entry, "q=1"));
        let (tag, weight) = (tag.trim(), thousandths(weight.trim()).unwrap_or(0));
        if weight > best.1 && !matches!(tag, "" | "*") {
            best = (tag, weight);
        }
        if best.1 == 1000 {
            break;
        }
    }
    best.0
}

fn thousandths(weight: &str) -> Option<u32> {
    let number = weight.strip_prefix(['q', 'Q'])?.strip_prefix('=')?;
    match number.split_once('.').unwrap_or((number, "")) {
        ("1", _) => Some(1000),
        ("0", places) => {
            let mut digits = places.chars().chain(['0'; 3]).take(3);
            digits.try_fold(0, |sum, digit| Some(sum * 10 + digit.to_digit(10)?))
        }
        _ => None,
    }
}

/// `pt` covers `pt` and `pt-BR`, and `pt-BR` does not cover `pt`.
fn covers(tag: &str, language: &str) -> bool {
    language.split_at_checked(tag.len()).is_some_and(|(start, rest)| {
        start.eq_ignore_ascii_case(tag) && (rest.is_empty() || rest.starts_with('-'))
    })
}

fn draw(variants: &[Variant], lot: u64) -> Option<usize> {
    let total: u64 = variants.iter().map(|variant| u64::from(variant.weight)).sum();
    // Scaled, not taken as a remainder, so that a small change of weights moves few visitors.
    let point = ((u128::from(lot) * u128::from(total)) >> 64) as u64;
    let mut end = 0;
    variants.iter().position(|variant| {
        end += u64::from(variant.weight);
        point < end
    })
}
