//! Who wants which events. Every instance holds this in memory, so a link of a workspace with no
//! webhook costs no read.

use std::collections::HashMap;

use model::{WebhookEvent, WebhookFormat, WorkspaceId};
use store::{KeyRange, Store, Table};

use super::{Hook, HookKey};
use crate::{text::fold, users::read_workspaces};

#[derive(Clone)]
pub struct Subscription {
    pub hook: HookKey,
    pub format: WebhookFormat,
    events: Vec<WebhookEvent>,
    /// Case-folded.
    tag: Option<String>,
}

impl Subscription {
    pub fn covers<'a>(&self, mut tags: impl Iterator<Item = &'a String>) -> bool {
        self.tag.as_ref().is_none_or(|wanted| tags.any(|tag| fold(tag) == *wanted))
    }
}

/// The webhooks that are on, under each owner whose links their workspace holds.
#[derive(Default)]
pub struct Subscriptions(HashMap<WorkspaceId, Vec<Subscription>>);

impl Subscriptions {
    pub async fn read(store: &Store) -> store::Result<Self> {
        let mut by_owner = HashMap::<_, Vec<_>>::new();
        for row in store.scan(Table::Webhooks, KeyRange::all(), usize::MAX).await? {
            let (hook, Hook { settings, on_since, .. }) = (HookKey::of(&row)?, Hook::read(&row)?);
            if on_since.is_some() {
                by_owner.entry(hook.workspace).or_default().push(Subscription {
                    hook,
                    format: settings.format.unwrap_or_default(),
                    events: settings.events,
                    tag: settings.tag.as_deref().map(fold),
                });
            }
        }
        // Only a first workspace inherits links, and it has its creator's id.
        let creators = by_owner.keys().map(WorkspaceId::to_string).collect();
        for (id, creator) in store.get_many(Table::Users, creators).await? {
            let own = id.parse().ok().and_then(|id| by_owner.get(&id)).cloned().unwrap_or_default();
            for owner in read_workspaces(&creator)?.inherited {
                by_owner.insert(owner, own.clone());
            }
        }
        Ok(Self(by_owner))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn is_on(&self, hook: &HookKey) -> bool {
        self.0.get(&hook.workspace).is_some_and(|all| all.iter().any(|it| it.hook == *hook))
    }

    pub fn to(
        &self,
        event: WebhookEvent,
        owner: WorkspaceId,
    ) -> impl Iterator<Item = &Subscription> {
        self.0.get(&owner).into_iter().flatten().filter(move |it| it.events.contains(&event))
    }
}
