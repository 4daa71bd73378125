//! A webhook as it is stored, and the messages that wait for it.

mod message;
mod subscriptions;

use std::fmt;

use model::{NewWebhook, Timestamp, Webhook, WorkspaceId};
use serde::{Deserialize, Serialize};
use store::{Fields, Row};

pub use self::{
    message::{AwaitedWrite, ClickGroup, Message},
    subscriptions::{Subscription, Subscriptions},
};

/// A webhook's key, with which those of its outbox and its log begin.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct HookKey {
    pub workspace: WorkspaceId,
    pub id: String,
}

impl HookKey {
    pub fn of(row: &Row) -> store::Result<Self> {
        let mut parts = row.key.split('#');
        let key = parts.next().and_then(|it| it.parse().ok()).zip(parts.next());
        let (workspace, id) = key.ok_or_else(|| row.damaged("key"))?;
        Ok(Self { workspace, id: id.to_owned() })
    }
}

impl fmt::Display for HookKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}#{}", self.workspace, self.id)
    }
}

/// It is stored as JSON, so the names of its fields must not change.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hook {
    pub settings: NewWebhook,
    pub secret: String,
    /// It signs too until this time, so that a receiver can change over.
    pub former_secret: Option<(String, Timestamp)>,
    pub created_at: Timestamp,
    /// When it was last switched on. `None` while it is off.
    pub on_since: Option<Timestamp>,
    pub why_off: Option<String>,
    pub failing_since: Option<Timestamp>,
    /// Who is sending its messages, and until when.
    pub lease: Option<(u64, Timestamp)>,
}

impl Hook {
    pub fn read(row: &Row) -> store::Result<Self> {
        row.json("hook")?.ok_or_else(|| row.damaged("hook"))
    }

    pub fn fields(&self) -> Fields {
        Fields::new().json("hook", Some(self))
    }

    /// Without its secret.
    pub fn present(self, key: &HookKey) -> Webhook {
        let NewWebhook { url, events, format, tag } = self.settings;
        Webhook {
            id: key.id.clone(),
            url,
            events,
            format: format.unwrap_or_default(),
            tag,
            is_active: self.on_since.is_some(),
            why_off: self.why_off,
            failing_since: self.failing_since,
            created_at: self.created_at,
            secret: None,
        }
    }
}
