//! Links as clients see them.

mod bulk;
mod listing;
mod patch;
mod replace;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use self::{
    bulk::{BulkAction, BulkEdit, BulkFailure, BulkOutcome},
    listing::{LinkCount, LinkPage, LinkQuery, Order},
    patch::{Change, LinkPatch, NewLink},
    replace::{ChangeReport, LinkChange, Replace, ReplaceMode},
};
use crate::{LinkId, Rule, Variant, link_name};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Link {
    /// It stays the same through every rename, and is never given to another link.
    #[cfg_attr(feature = "openapi", schema(value_type = String, examples("7c1f0a9be2d34c5687a1b0ff")))]
    pub id: LinkId,
    /// As it was typed, generated or imported.
    #[cfg_attr(feature = "openapi", schema(examples("menu")))]
    pub short_code: String,
    /// Null for the default domain.
    pub domain: Option<String>,
    #[cfg_attr(feature = "openapi", schema(examples("https://s.example/menu")))]
    pub short_url: String,
    /// Every code that leads to it, `short_code` first.
    pub codes: Vec<ShortCode>,
    /// The destination, as visitors get it.
    #[cfg_attr(feature = "openapi", schema(examples("https://example.com/lunch")))]
    pub long_url: String,
    #[cfg_attr(feature = "openapi", schema(examples("Lunch")))]
    pub title: Option<String>,
    pub note: Option<String>,
    #[cfg_attr(feature = "openapi", schema(examples("print")))]
    pub tags: Vec<String>,
    pub created_at: Timestamp,
    /// Of its last edit, or else of its creation here.
    pub updated_at: Timestamp,
    /// An address, "anonymous" or "a removed user".
    #[cfg_attr(feature = "openapi", schema(examples("you@example.com")))]
    pub created_by: String,
    pub expires_at: Option<Timestamp>,
    /// False while paused. Expiry does not change it.
    pub is_active: bool,
    /// It works as before, but is left out of the default list.
    pub is_archived: bool,
    /// When it was put in the trash. It answers 410 there, and is erased after 30 days.
    pub trashed_at: Option<Timestamp>,
    #[serde(flatten)]
    pub options: LinkOptions,
    pub has_password: bool,
    /// How much of `max_clicks` is used. Null without a limit.
    pub used_clicks: Option<u64>,
    /// Why it has been blocked, if it has. Only an admin can lift that.
    pub blocked: Option<String>,
    /// What was wrong with the destination when it was last checked, if anything.
    pub broken: Option<String>,
    /// When a check first found it so.
    pub broken_since: Option<Timestamp>,
    /// Clicks by people, `earlier_clicks` included; bots are left out.
    #[cfg_attr(feature = "openapi", schema(examples(12)))]
    pub click_count: u64,
    /// Clicks that it had before it was imported.
    pub earlier_clicks: u64,
    /// By a person.
    pub last_clicked_at: Option<Timestamp>,
    /// Clicks on each of the last 14 UTC days, today last.
    pub recent_clicks: Vec<u64>,
    /// Rises with each edit. Send it as `if_version` to refuse to overwrite someone else's.
    #[cfg_attr(feature = "openapi", schema(examples(1)))]
    pub version: u64,
}

impl Link {
    /// What use cases and the dashboard's addresses know it by.
    pub fn name(&self) -> String {
        link_name(&self.short_code, self.domain.as_deref())
    }

    pub fn state(&self, now: Timestamp) -> LinkState {
        let is_used_up =
            self.options.max_clicks.is_some() && self.used_clicks >= self.options.max_clicks;
        match LinkState::of(self.is_active, self.expires_at, now) {
            _ if self.trashed_at.is_some() => LinkState::Trashed,
            _ if self.blocked.is_some() => LinkState::Blocked,
            LinkState::Active if is_used_up => LinkState::UsedUp,
            state => state.unless_before(self.options.starts_at, now),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ShortCode {
    #[cfg_attr(feature = "openapi", schema(examples("menu")))]
    pub short_code: String,
    pub domain: Option<String>,
    #[cfg_attr(feature = "openapi", schema(examples("https://s.example/menu")))]
    pub short_url: String,
    /// Generated and imported codes are; chosen ones work in any letter case.
    pub is_case_sensitive: bool,
}

impl ShortCode {
    pub fn name(&self) -> String {
        link_name(&self.short_code, self.domain.as_deref())
    }
}

/// What makes a link more than a plain redirect.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default)]
pub struct LinkOptions {
    /// It does not redirect before this.
    pub starts_at: Option<Timestamp>,
    /// How many visits it lets through, counting those made while it has had a limit.
    pub max_clicks: Option<u64>,
    /// A visitor must press Continue.
    pub confirm: bool,
    /// Only signed-in members of its workspace get through.
    pub members_only: bool,
    /// Where visitors go before the start, after the expiry and past the limit.
    pub fallback_url: Option<String>,
    /// Appends the visitor's query parameters to the destination.
    pub forward_query: bool,
    /// Appends what follows the code in the path to the destination.
    pub forward_path: bool,
    /// 301, 302, 307 or 308.
    pub redirect_status: u16,
    /// The first that matches wins.
    pub rules: Vec<Rule>,
    /// They take the place of `long_url` for visitors whom no rule matches.
    pub variants: Vec<Variant>,
    /// What chats and social networks show of the link, in place of the destination's own preview.
    pub card: Option<Card>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct Card {
    #[cfg_attr(feature = "openapi", schema(examples("Today's lunch")))]
    pub title: Option<String>,
    pub description: Option<String>,
    /// Any public one, or one that `POST /images` gave.
    pub image_url: Option<String>,
}

impl Default for LinkOptions {
    fn default() -> Self {
        Self {
            starts_at: None,
            max_clicks: None,
            confirm: false,
            members_only: false,
            fallback_url: None,
            forward_query: false,
            forward_path: false,
            redirect_status: 302,
            rules: Vec::new(),
            variants: Vec::new(),
            card: None,
        }
    }
}

impl LinkOptions {
    /// Browsers and CDNs may keep the redirect for a while, and such visits are not counted.
    pub fn is_permanent(&self) -> bool {
        matches!(self.redirect_status, 301 | 308)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum LinkState {
    Active,
    Paused,
    Expired,
    Scheduled,
    UsedUp,
    Blocked,
    Trashed,
    // A list can ask for the rest too, though they are no link's one state.
    Broken,
    Archived,
    Unarchived,
    /// Archived or not.
    All,
}

impl LinkState {
    /// The state of a link that has no start, limit or block.
    pub fn of(is_active: bool, expires_at: Option<Timestamp>, now: Timestamp) -> Self {
        if !is_active {
            Self::Paused
        } else if expires_at.is_some_and(|end| end <= now) {
            Self::Expired
        } else {
            Self::Active
        }
    }

    pub fn unless_before(self, starts_at: Option<Timestamp>, now: Timestamp) -> Self {
        let is_early = self == Self::Active && starts_at.is_some_and(|start| now < start);
        if is_early { Self::Scheduled } else { self }
    }
}

/// A link's settings as one edit left them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Revision {
    #[cfg_attr(feature = "openapi", schema(examples(1)))]
    pub version: u64,
    pub changed_at: Timestamp,
    /// An address, with the name of the API key if one was used.
    #[cfg_attr(feature = "openapi", schema(examples("you@example.com")))]
    pub changed_by: String,
    #[cfg_attr(feature = "openapi", schema(examples("https://example.com/lunch")))]
    pub long_url: String,
    pub title: Option<String>,
    pub note: Option<String>,
    pub tags: Vec<String>,
    pub expires_at: Option<Timestamp>,
    pub is_active: bool,
    pub is_archived: bool,
    pub is_trashed: bool,
    /// Each as `code`, or `code@domain`.
    pub codes: Vec<String>,
    #[serde(flatten)]
    pub options: LinkOptions,
    pub has_password: bool,
}
