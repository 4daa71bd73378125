//! Turns changes of links into messages for webhooks.

use std::{collections::HashMap, sync::Arc};

use clicks::OutboxRow;
use model::{LinkId, Timestamp, WebhookEvent, WorkspaceId};
use store::{Store, Table, Write, boxed};
use tokio::sync::Notify;

use super::query::LinkFinder;
use crate::{
    Result,
    context::Context,
    policy::Policies,
    stored_link::{Record, StoredLinks},
    stored_webhook::{AwaitedWrite, Message, Subscription, Subscriptions},
};

/// A link's next version, which is about to be written with this nonce.
pub struct PlannedWrite<'a> {
    pub before: Option<&'a Record>,
    pub after: &'a Record,
    pub nonce: u64,
}

/// The keys of some planned writes' messages, each with the nonce of its write.
pub struct PlannedMessages(Vec<(u64, String)>);

pub struct LinkEvents {
    pub(crate) store: Store,
    pub(crate) context: Context,
    pub(crate) stored_links: Arc<StoredLinks>,
    pub(crate) policies: Arc<Policies>,
    pub(crate) link_finder: Arc<LinkFinder>,
    /// Spares this instance's own changes the wait for the next look at the outbox.
    pub(crate) happened: Notify,
}

impl LinkEvents {
    /// Adds the rows to store before these writes are tried.
    pub(crate) async fn before(
        &self,
        planned: Vec<PlannedWrite<'_>>,
        writes: &mut Vec<Write>,
    ) -> Result<PlannedMessages> {
        let hooks = self.subscriptions().await?;
        let (mut records, mut news) = (Vec::new(), Vec::new());
        for PlannedWrite { before, after, nonce } in planned {
            let Some((event, shown)) = event_of(before, after) else { continue };
            let tags = || [before, Some(after)].into_iter().flatten().flat_map(Record::tags);
            let hooks: Vec<_> =
                hooks.to(event, after.link.owner).filter(|it| it.covers(tags())).collect();
            if !hooks.is_empty() {
                let awaits = AwaitedWrite { key: after.link.key(), version: after.version, nonce };
                records.push(Record { version: after.version, ..shown.clone() });
                news.push((event, hooks, awaits));
            }
        }
        let mut keys = Vec::new();
        if !records.is_empty() {
            for (link, (event, hooks, awaits)) in
                self.link_finder.present_all(records, None).await?.iter().zip(news)
            {
                for Subscription { hook, format, .. } in hooks {
                    let message = Message::about_link(&self.context, *format, event, link);
                    let row = Message { awaits: Some(awaits.clone()), ..message }.row_for(hook);
                    keys.push((awaits.nonce, row.key.clone()));
                    writes.push(row.write());
                }
            }
        }
        Ok(PlannedMessages(keys))
    }

    /// Once the writes have been tried, with the nonces of those that certainly failed. The
    /// dispatcher would drop their messages too, but not after 32 further edits.
    pub(crate) async fn after(&self, PlannedMessages(keys): PlannedMessages, failed: Vec<u64>) {
        if keys.is_empty() {
            return;
        }
        let keys = keys.into_iter().filter(|(nonce, _)| failed.contains(nonce));
        let _ = self
            .store
            .write_all(keys.map(|(_, key)| Write::delete(Table::WebhookOutbox, key)).collect())
            .await;
        self.happened.notify_one();
    }

    /// The messages about links that have been found broken, each for a reason.
    #[boxed]
    pub(crate) async fn broken(
        &self,
        found: Vec<(LinkId, String)>,
        since: Timestamp,
    ) -> Result<HashMap<LinkId, Vec<OutboxRow>>> {
        let (hooks, event) = (self.subscriptions().await?, WebhookEvent::Broken);
        let mut messages = HashMap::<_, Vec<_>>::new();
        if hooks.is_empty() {
            return Ok(messages);
        }
        let mut records =
            self.stored_links.by_id(found.iter().map(|(id, _)| *id).collect()).await?;
        for (record, why) in
            found.into_iter().filter_map(|(id, why)| Some((records.remove(&id)?, why)))
        {
            for it in
                hooks.to(event, record.link.owner).filter(|it| it.covers(record.tags().iter()))
            {
                let mut link = self.link_finder.present_counted(record.clone(), None).await?;
                (link.broken, link.broken_since) = (Some(why.clone()), Some(since));
                let message = Message::about_link(&self.context, it.format, event, &link);
                messages.entry(link.id).or_default().push(message.row_for(&it.hook));
            }
        }
        Ok(messages)
    }

    /// Whether a webhook needs to find this owner's links by their ids as soon as they are clicked.
    pub(crate) fn wants_clicks(&self, owner: WorkspaceId) -> bool {
        let policy = self.policies.held();
        policy.is_some_and(|it| it.webhooks.to(WebhookEvent::Clicked, owner).next().is_some())
    }

    async fn subscriptions(&self) -> Result<Arc<Subscriptions>> {
        Ok(self.policies.current().await?.webhooks.clone())
    }
}

/// The event, and the version to show with it. To a receiver, a link in the trash is deleted.
fn event_of<'a>(
    before: Option<&'a Record>,
    after: &'a Record,
) -> Option<(WebhookEvent, &'a Record)> {
    let is_there = |record: &Record| record.details.is_some() && !record.is_trashed();
    match (before.filter(|it| is_there(it)), is_there(after)) {
        (None, true) => Some((WebhookEvent::Created, after)),
        (Some(before), true) => (before.details != after.details
            || before.blocked != after.blocked)
            .then_some((WebhookEvent::Updated, after)),
        (Some(_), false) if after.is_trashed() => Some((WebhookEvent::Deleted, after)),
        (Some(before), false) => Some((WebhookEvent::Deleted, before)),
        (None, false) => None,
    }
}
