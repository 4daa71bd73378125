//! What a webhook is sent. All that its body depends on is stored, so a repeat has the same bytes.

use std::{cmp::Reverse, collections::BTreeMap, fmt::Write as _};

use clicks::OutboxRow;
use model::{Dimension, Link, Timestamp, WebhookEvent, WebhookFormat, count};
use serde::{Deserialize, Serialize};
use serde_json::json;
use store::{Row, Version};

use super::HookKey;
use crate::{
    context::Context,
    paging::{draw_newest_id, ids_from},
};

const LINKS_IN_A_LINE: usize = 5;

/// It is stored as JSON, so the names of its fields must not change.
#[derive(Clone, Serialize, Deserialize)]
pub struct Message {
    pub id: String,
    pub kind: String,
    pub subject: String,
    pub at: Timestamp,
    pub body: Body,
    pub awaits: Option<AwaitedWrite>,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Body {
    Text(String),
    /// Written out, each click would take twenty times the room.
    Clicks(Vec<ClickGroup>),
}

/// Clicks that differ only in their times, which are milliseconds since 1970.
#[derive(Clone, Serialize, Deserialize)]
pub struct ClickGroup {
    pub short_code: Option<String>,
    pub values: Vec<Option<String>>,
    pub times: Vec<i64>,
}

/// The write to `urls` that a message tells of. The message is stored first, and is sent only once
/// that write's nonce shows in the row.
#[derive(Clone, Serialize, Deserialize)]
pub struct AwaitedWrite {
    pub key: String,
    pub version: Version,
    pub nonce: u64,
}

impl Message {
    pub fn about_link(
        context: &Context,
        format: WebhookFormat,
        event: WebhookEvent,
        link: &Link,
    ) -> Self {
        let line = || {
            let Link { short_url, long_url, .. } = link;
            let title = link.title.as_ref().map(|it| format!(" “{it}”")).unwrap_or_default();
            let (news, why) = match event {
                WebhookEvent::Created => ("New link", None),
                WebhookEvent::Updated => ("Changed link", None),
                WebhookEvent::Deleted => ("Deleted link", None),
                WebhookEvent::Broken => ("Broken link", link.broken.as_ref()),
                WebhookEvent::Clicked => ("Clicked link", None),
            };
            let why = why.map(|it| format!(" ({it})")).unwrap_or_default();
            format!("{news}{title}: {short_url} → {long_url}{why}")
        };
        Self::new(context, event.name(), link.name(), |at| match format {
            WebhookFormat::Json => Body::Text(envelope(event.name(), at, &json!(link).to_string())),
            WebhookFormat::Slack => slack(&line()),
        })
    }

    pub fn about_clicks(context: &Context, format: WebhookFormat, groups: Vec<ClickGroup>) -> Self {
        let clicks = count(groups.iter().map(|it| it.times.len() as u64).sum(), "click");
        Self::new(context, WebhookEvent::Clicked.name(), clicks.clone(), |_| match format {
            WebhookFormat::Json => Body::Clicks(groups),
            WebhookFormat::Slack => slack(&format!("{clicks} on {}", most_clicked(&groups))),
        })
    }

    pub fn test(context: &Context, format: WebhookFormat) -> Self {
        const KIND: &str = "webhook.test";
        Self::new(context, KIND, String::new(), |at| match format {
            WebhookFormat::Json => Body::Text(envelope(KIND, at, "{}")),
            WebhookFormat::Slack => slack("This is a test from YouRL."),
        })
    }

    fn new(
        context: &Context,
        kind: &str,
        subject: String,
        body: impl FnOnce(Timestamp) -> Body,
    ) -> Self {
        let (id, at) = (draw_newest_id(context), context.stamp());
        Self { id, kind: kind.into(), subject, at, body: body(at), awaits: None }
    }

    /// `None` for what a late write has left of a row that was deleted.
    pub fn read(row: &Row) -> store::Result<Option<Self>> {
        row.json("value")
    }

    pub fn row_for(&self, hook: &HookKey) -> OutboxRow {
        OutboxRow {
            key: self.outbox_key(hook),
            value: serde_json::to_vec(self).unwrap_or_default().into(),
        }
    }

    /// Ids put the newest first, and the outbox wants the oldest.
    pub fn outbox_key(&self, hook: &HookKey) -> String {
        format!("{hook}#{:032x}", !u128::from_str_radix(&self.id, 16).unwrap_or_default())
    }

    /// What precedes the keys of all messages from this time on.
    pub fn outbox_key_from(hook: &HookKey, time: Timestamp) -> String {
        format!("{hook}#{:016x}", !u64::from_str_radix(&ids_from(time), 16).unwrap_or_default())
    }

    pub fn text(&self) -> String {
        match &self.body {
            Body::Text(text) => text.clone(),
            Body::Clicks(groups) => envelope(&self.kind, self.at, &clicks_as_json(groups)),
        }
    }
}

fn envelope(kind: &str, at: Timestamp, data: &str) -> String {
    format!(r#"{{"type":"{kind}","timestamp":"{at}","data":{data}}}"#)
}

/// In order of time, with the columns of the click export.
fn clicks_as_json(groups: &[ClickGroup]) -> String {
    let shared = |group: &ClickGroup| {
        let mut fields = format!(r#""short_code":{},"is_bot":false"#, json!(group.short_code));
        for (dimension, value) in Dimension::ALL.iter().zip(&group.values) {
            let _ = write!(fields, r#","{}":{}"#, dimension.name(), json!(value));
        }
        fields
    };
    let shared: Vec<_> = groups.iter().map(shared).collect();
    let mut clicks = Vec::new();
    for (group, fields) in groups.iter().zip(&shared) {
        clicks.extend(group.times.iter().map(|at| (*at, fields)));
    }
    clicks.sort_by_key(|(at, _)| *at);

    let mut json = String::from(r#"{"clicks":["#);
    for (index, (at, fields)) in clicks.into_iter().enumerate() {
        let time = Timestamp::from_millisecond(at).unwrap_or_default().to_string();
        let (day, clock) = (&time[..10], &time[11..19]);
        let comma = if index == 0 { "" } else { "," };
        let _ = write!(
            json,
            r#"{comma}{{"time":"{time}",{fields},"local_time":"{day} {clock}","tz":"UTC"}}"#
        );
    }
    json + "]}"
}

fn most_clicked(groups: &[ClickGroup]) -> String {
    let mut links = BTreeMap::<_, u64>::new();
    for group in groups {
        *links.entry(group.short_code.as_deref().unwrap_or("an unknown link")).or_default() +=
            group.times.len() as u64;
    }
    let mut links = Vec::from_iter(links);
    links.sort_by_key(|(_, clicks)| Reverse(*clicks));
    if let [(only, _)] = links[..] {
        return only.to_owned();
    }
    let named =
        links.iter().take(LINKS_IN_A_LINE).map(|(code, clicks)| format!("{code} ({clicks})"));
    let others = links.len().saturating_sub(LINKS_IN_A_LINE) as u64;
    let others = (others > 0).then(|| format!("and {}", count(others, "other link")));
    named.chain(others).collect::<Vec<_>>().join(", ")
}

/// Slack reads no mention or markup in it, and visits none of its addresses.
fn slack(line: &str) -> Body {
    let text = line.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let message =
        json!({ "text": text, "mrkdwn": false, "unfurl_links": false, "unfurl_media": false });
    Body::Text(message.to_string())
}
