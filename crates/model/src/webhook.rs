//! Requests that tell another server what has happened in a workspace.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Change;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub enum WebhookEvent {
    #[serde(rename = "link.created")]
    Created,
    #[serde(rename = "link.updated")]
    Updated,
    #[serde(rename = "link.deleted")]
    Deleted,
    #[serde(rename = "link.broken")]
    Broken,
    #[serde(rename = "link.clicked")]
    Clicked,
}

impl WebhookEvent {
    pub const ALL: [Self; 5] =
        [Self::Created, Self::Updated, Self::Deleted, Self::Broken, Self::Clicked];

    pub fn name(self) -> &'static str {
        match self {
            Self::Created => "link.created",
            Self::Updated => "link.updated",
            Self::Deleted => "link.deleted",
            Self::Broken => "link.broken",
            Self::Clicked => "link.clicked",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum WebhookFormat {
    /// `{type, timestamp, data}`.
    #[default]
    Json,
    /// A line of text, for one of Slack's incoming webhooks.
    Slack,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct NewWebhook {
    #[cfg_attr(feature = "openapi", schema(examples("https://hooks.example/yourl")))]
    pub url: String,
    pub events: Vec<WebhookEvent>,
    /// `json` by default.
    pub format: Option<WebhookFormat>,
    /// Only events about links with this tag.
    pub tag: Option<String>,
}

/// What is left out stays as it is.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct WebhookPatch {
    pub url: Option<String>,
    pub events: Option<Vec<WebhookEvent>>,
    pub format: Option<WebhookFormat>,
    /// Null removes the filter.
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>))]
    #[serde(default)]
    pub tag: Change<String>,
    /// While it is off, no events are kept for it.
    pub is_active: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Webhook {
    pub id: String,
    pub url: String,
    pub events: Vec<WebhookEvent>,
    pub format: WebhookFormat,
    pub tag: Option<String>,
    pub is_active: bool,
    /// Why the server has switched it off, if it has.
    pub why_off: Option<String>,
    /// No delivery has succeeded since one failed at this time.
    pub failing_since: Option<Timestamp>,
    pub created_at: Timestamp,
    /// What signs its requests. It is given only when it is new.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret: Option<String>,
}

/// The latest try to deliver one message.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Delivery {
    /// Its `webhook-id` header.
    pub id: String,
    /// An event's name, or `webhook.test`.
    #[serde(rename = "type")]
    pub kind: String,
    /// What it is about: a link's code, or a number of clicks.
    pub subject: String,
    pub tried_at: Timestamp,
    pub tries: u32,
    /// Of the receiver's answer, if one came.
    pub status: Option<u16>,
    /// Null if it was delivered.
    pub error: Option<String>,
}
