//! The part of a link that its owner sets.

use model::{LinkOptions, LinkState, Timestamp};
use serde::{Deserialize, Serialize};

use super::code::Code;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Details {
    pub long_url: String,
    /// The first is the one that it is shown under.
    pub codes: Vec<Code>,
    pub title: Option<String>,
    pub note: Option<String>,
    pub tags: Vec<String>,
    pub expires_at: Option<Timestamp>,
    pub is_active: bool,
    pub is_archived: bool,
    pub trashed_at: Option<Timestamp>,
    pub earlier_clicks: u64,
    pub extras: Extras,
}

/// Stored as one JSON cell, which a plain link leaves empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Extras {
    pub options: LinkOptions,
    pub password_hash: Option<String>,
    /// The number that each variant's clicks are counted under. It stays with its URL.
    pub variant_ids: Vec<u8>,
    pub last_variant_id: u8,
    /// How many further codes it has been given, removed ones included, since those stay reserved.
    pub codes_gained: usize,
}

impl Extras {
    /// Whether only those who are let through may learn where it leads.
    pub fn hides_destination(&self) -> bool {
        self.options.max_clicks.is_some()
            || self.password_hash.is_some()
            || self.options.members_only
    }
}

impl Details {
    /// Apart from a block and a limit, which are not decided here.
    pub fn state(&self, now: Timestamp) -> LinkState {
        if self.trashed_at.is_some() {
            return LinkState::Trashed;
        }
        LinkState::of(self.is_active, self.expires_at, now)
            .unless_before(self.extras.options.starts_at, now)
    }

    /// Where it can send a visitor while it is live.
    pub fn destinations(&self) -> impl Iterator<Item = &str> {
        let options = &self.extras.options;
        let rules = options.rules.iter().map(|rule| &rule.long_url);
        let variants = options.variants.iter().map(|variant| &variant.long_url);
        [&self.long_url].into_iter().chain(rules).chain(variants).map(String::as_str)
    }

    /// Those, the fallback, and its card's image: all that blocks and checks must cover.
    pub fn urls(&self) -> impl Iterator<Item = &str> {
        self.destinations()
            .chain(self.extras.options.fallback_url.as_deref())
            .chain(self.card_image())
    }

    pub fn card_image(&self) -> Option<&str> {
        self.extras.options.card.as_ref()?.image_url.as_deref()
    }

    /// The name in the API of one of [`Self::urls`].
    pub fn field_of_url(&self, at: usize) -> String {
        let options = &self.extras.options;
        let (rules, variants) = (options.rules.len(), options.variants.len());
        match at {
            0 => "long_url".into(),
            _ if at <= rules => format!("rules[{}].long_url", at - 1),
            _ if at <= rules + variants => format!("variants[{}].long_url", at - 1 - rules),
            _ if at == rules + variants + 1 && options.fallback_url.is_some() => {
                "fallback_url".into()
            }
            _ => "card.image_url".into(),
        }
    }
}
