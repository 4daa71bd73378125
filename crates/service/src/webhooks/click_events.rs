//! Turns clicks into messages for webhooks, as they are counted, and names their links.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use async_trait::async_trait;
use clicks::{ClickListener, LinkCodes, OutboxRow, SimilarClicks};
use model::{LinkId, WebhookEvent::Clicked, WorkspaceId, limits::CLICKS_IN_A_WEBHOOK};

use crate::{
    Error,
    context::Context,
    policy::{Part, Policies},
    stored_link::StoredLinks,
    stored_webhook::{ClickGroup, Message},
};

pub struct ClickEvents {
    pub(crate) context: Context,
    pub(crate) stored_links: Arc<StoredLinks>,
    pub(crate) policies: Arc<Policies>,
}

#[async_trait]
impl ClickListener for ClickEvents {
    async fn wanted(&self, mut owners: Vec<WorkspaceId>) -> store::Result<Vec<WorkspaceId>> {
        // Nothing else keeps a worker's policy fresh.
        self.policies.refresh_if_changed(Part::Webhooks).await.map_err(as_store_error)?;
        let policy = self.policies.held().unwrap_or_default();
        owners.retain(|owner| policy.webhooks.to(Clicked, *owner).next().is_some());
        Ok(owners)
    }

    async fn messages(&self, clicks: Vec<SimilarClicks>) -> store::Result<Vec<OutboxRow>> {
        let mut ids: Vec<_> = clicks.iter().map(|it| it.link).collect();
        ids.dedup();
        let links = self.stored_links.by_id(ids).await.map_err(as_store_error)?;
        let policy = self.policies.held().unwrap_or_default();

        let mut by_hook = BTreeMap::new();
        for SimilarClicks { owner, link, values, times } in clicks {
            // One that is missing has just been deleted, or an outage has delayed its index.
            let link = links.get(&link);
            let tags = link.map_or(&[][..], |link| link.tags());
            for it in policy.webhooks.to(Clicked, owner).filter(|it| it.covers(tags.iter())) {
                let group = ClickGroup {
                    short_code: link.map(|link| link.shown_code().name()),
                    values: values.to_vec(),
                    times: times.clone(),
                };
                by_hook.entry(&it.hook).or_insert((it.format, Vec::new())).1.push(group);
            }
        }
        let mut rows = Vec::new();
        for (hook, (format, groups)) in by_hook {
            for batch in batches(groups) {
                rows.push(Message::about_clicks(&self.context, format, batch).row_for(hook));
                tokio::task::coop::consume_budget().await;
            }
        }
        Ok(rows)
    }
}

#[async_trait]
impl LinkCodes for ClickEvents {
    async fn codes(&self, links: Vec<LinkId>) -> store::Result<HashMap<LinkId, String>> {
        let links = self.stored_links.by_id(links).await.map_err(as_store_error)?;
        Ok(links.into_iter().map(|(id, link)| (id, link.shown_code().name())).collect())
    }
}

/// All but the last are full.
fn batches(groups: Vec<ClickGroup>) -> Vec<Vec<ClickGroup>> {
    let (mut batches, mut room) = (Vec::<Vec<_>>::new(), 0);
    for ClickGroup { short_code, values, times } in groups {
        let mut left = &times[..];
        while !left.is_empty() {
            if room == 0 {
                batches.push(Vec::new());
                room = CLICKS_IN_A_WEBHOOK;
            }
            let taken;
            (taken, left) = left.split_at(room.min(left.len()));
            room -= taken.len();
            let group = ClickGroup {
                short_code: short_code.clone(),
                values: values.clone(),
                times: taken.to_vec(),
            };
            let last = batches.len() - 1;
            batches[last].push(group);
        }
    }
    batches
}

fn as_store_error(error: Error) -> store::Error {
    match error {
        Error::Store(error) => error,
        other => store::Error::Unavailable(other.to_string()),
    }
}
