//! Asking for a page of links.

use serde::{Deserialize, Serialize};

use super::{Link, LinkState};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
pub struct LinkQuery {
    /// Links on the page.
    pub limit: Option<usize>,
    /// The `next_cursor` or `previous_cursor` of another page.
    pub cursor: Option<String>,
    /// Words that must each occur in the code, title, destination or tags, or begin one of the
    /// link's short URLs. Letter case and accents do not matter.
    pub q: Option<String>,
    /// Only links with this tag.
    pub tag: Option<String>,
    /// Only links whose destination has this `utm_campaign`, in any letter case.
    pub utm_campaign: Option<String>,
    /// Only links that the user with this address made.
    pub created_by: Option<String>,
    /// Only links in this state. `unarchived` by default. Only `trashed` finds links in the trash.
    pub state: Option<LinkState>,
    /// Only links that no person has clicked since this UTC day, or this time with its offset.
    #[cfg_attr(feature = "openapi", param(example = "2026-03-14"))]
    pub unused_since: Option<String>,
    /// Only these links, each as `code` or `code@domain`, with commas between them.
    pub codes: Option<String>,
    /// `newest` by default.
    pub order: Option<Order>,
    /// Only links that are shown on this domain. For other tools' APIs, as is the next.
    #[serde(skip)]
    pub on_domain: Option<String>,
    /// Only links with at least one of these tags, unless there are none.
    #[serde(skip)]
    pub any_tag: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Order {
    #[default]
    Newest,
    /// The most clicked first.
    Clicks,
    LeastClicked,
    /// The latest click first. Links that have had none come last.
    LastClicked,
}

impl LinkQuery {
    /// With archived links too, unless it names a state.
    pub fn or_all_states(self) -> Self {
        Self { state: self.state.or(Some(LinkState::All)), ..self }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct LinkPage {
    pub links: Vec<Link>,
    /// Null on the last page.
    pub next_cursor: Option<String>,
    /// Null on the first page.
    pub previous_cursor: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct LinkCount {
    pub count: u64,
    /// The sum of their `click_count`.
    pub clicks: u64,
}
