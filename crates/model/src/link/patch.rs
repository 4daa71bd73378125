//! What a create or an edit asks for.

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize};

use crate::{Card, Rule, Variant};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", schema(examples(json!({
    "long_url": "https://example.com/lunch", "alias": "menu", "tags": ["print"]
}))))]
pub struct NewLink {
    /// The destination. A bare `host.tld/path` gets `https://`.
    pub long_url: String,
    /// The code to use. Without one, seven random characters are drawn.
    pub alias: Option<String>,
    /// One of `GET /domains`. Without one, the default domain.
    pub domain: Option<String>,
    /// One line.
    pub title: Option<String>,
    /// For the workspace only.
    pub note: Option<String>,
    /// A tag has no comma. Tags that differ only in letter case are one tag.
    pub tags: Option<Vec<String>>,
    /// It stops redirecting then. It must lie ahead.
    pub expires_at: Option<Timestamp>,
    /// It does not redirect before this.
    pub starts_at: Option<Timestamp>,
    /// How many visits it lets through.
    pub max_clicks: Option<u64>,
    /// A visitor must press Continue, so that a mail scanner uses up no visit.
    pub confirm: Option<bool>,
    /// Only signed-in members of the workspace get through.
    pub members_only: Option<bool>,
    /// Where visitors go before the start, after the expiry and past the limit.
    pub fallback_url: Option<String>,
    /// Visitors must type it. It is never returned.
    pub password: Option<String>,
    /// Appends the visitor's query parameters to the destination.
    pub forward_query: Option<bool>,
    /// Appends what follows the code in the path to the destination.
    pub forward_path: Option<bool>,
    /// 302 by default. A link with 301 or 308 can have no limit, password, rules or variants.
    pub redirect_status: Option<u16>,
    /// The first that matches wins.
    pub rules: Option<Vec<Rule>>,
    /// They take the place of `long_url` for visitors whom no rule matches.
    pub variants: Option<Vec<Variant>>,
    /// What chats and social networks show of the link. An edit replaces it whole.
    pub card: Option<Card>,
    /// Return the caller's live link to the same destination, if there is one.
    pub reuse: Option<bool>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LinkPatch {
    pub long_url: Change<String>,
    /// Becomes `short_code`. The old code goes on working.
    pub alias: Change<String>,
    /// Gives it its code on this domain too, and shows that one. Null is the default domain.
    pub domain: Change<String>,
    pub title: Change<String>,
    pub note: Change<String>,
    pub tags: Change<Vec<String>>,
    pub expires_at: Change<Timestamp>,
    pub is_active: Change<bool>,
    pub is_archived: Change<bool>,
    pub starts_at: Change<Timestamp>,
    pub max_clicks: Change<u64>,
    pub confirm: Change<bool>,
    pub members_only: Change<bool>,
    pub fallback_url: Change<String>,
    pub password: Change<String>,
    pub forward_query: Change<bool>,
    pub forward_path: Change<bool>,
    pub redirect_status: Change<u16>,
    pub rules: Change<Vec<Rule>>,
    pub variants: Change<Vec<Variant>>,
    pub card: Change<Card>,
    /// Refuse the edit unless the link still has this version.
    pub if_version: Option<u64>,
}

/// A create is a patch of a blank link.
impl From<NewLink> for LinkPatch {
    fn from(new: NewLink) -> Self {
        // Without `..`, so that a new field does not compile until it is passed on.
        let NewLink {
            long_url,
            alias,
            domain,
            title,
            note,
            tags,
            expires_at,
            starts_at,
            max_clicks,
            confirm,
            members_only,
            fallback_url,
            password,
            forward_query,
            forward_path,
            redirect_status,
            rules,
            variants,
            card,
            reuse: _,
        } = new;
        Self {
            long_url: Change::set(long_url),
            alias: alias.map_or(Change::Keep, Change::set),
            domain: Change::To(domain),
            title: Change::To(title),
            note: Change::To(note),
            tags: Change::To(tags),
            expires_at: Change::To(expires_at),
            is_active: Change::set(true),
            is_archived: Change::Keep,
            starts_at: Change::To(starts_at),
            max_clicks: Change::To(max_clicks),
            confirm: Change::To(confirm),
            members_only: Change::To(members_only),
            fallback_url: Change::To(fallback_url),
            password: Change::To(password),
            forward_query: Change::To(forward_query),
            forward_path: Change::To(forward_path),
            redirect_status: Change::To(redirect_status),
            rules: Change::To(rules),
            variants: Change::To(variants),
            card: Change::To(card),
            if_version: None,
        }
    }
}

/// One field of a patch: absent keeps, null clears, a value sets.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Change<T> {
    #[default]
    Keep,
    To(Option<T>),
}

impl<T> Change<T> {
    pub fn set(value: T) -> Self {
        Self::To(Some(value))
    }

    /// The value that it sets, if it sets one.
    pub fn value(&self) -> Option<&T> {
        match self {
            Self::To(value) => value.as_ref(),
            Self::Keep => None,
        }
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Change<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Option::deserialize(from).map(Self::To)
    }
}
