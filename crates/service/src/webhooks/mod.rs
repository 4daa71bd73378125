//! Webhooks: managing them here, and sending to them in `dispatcher`.

mod backlog;
mod click_events;
mod dispatcher;
mod log;
mod sender;

use std::sync::Arc;

use jiff::SignedDuration;
use model::{
    Change, Delivery, NewWebhook, Problem, ProblemCode, Webhook, WebhookPatch, WorkspaceId, limits,
};
use store::{Decision, KeyRange, Row, Store, Table, Write, boxed};
use url::Url;
use use_case::use_case;

use self::sender::draw_secret;
pub(crate) use self::{click_events::ClickEvents, dispatcher::Dispatcher, sender::Sender};
use crate::{
    Error, Result,
    activity::Activity,
    context::Context,
    links::checked_tag,
    policy::{Part, Policies},
    roles::WebhookOwner,
    settings::Settings,
    stored_webhook::{Hook, HookKey, Message},
    text::digest,
};

const FORMER_SECRET_TIME: SignedDuration = SignedDuration::from_hours(24);

#[derive(Clone)]
pub struct Webhooks {
    pub(crate) store: Store,
    pub(crate) context: Context,
    pub(crate) settings: Arc<Settings>,
    pub(crate) activity: Arc<Activity>,
    pub(crate) policies: Arc<Policies>,
    pub(crate) sender: Arc<Sender>,
}

impl Webhooks {
    /// Oldest first.
    #[use_case]
    pub async fn list(&self, caller: &WebhookOwner) -> Result<Vec<Webhook>> {
        let range = KeyRange::under(caller.member().workspace().id);
        let rows = self.store.scan(Table::Webhooks, range, usize::MAX).await?;
        let present = |row: &Row| Ok(Hook::read(row)?.present(&HookKey::of(row)?));
        let mut all = rows.iter().map(present).collect::<Result<Vec<_>>>()?;
        all.sort_by_key(|hook| hook.created_at);
        Ok(all)
    }

    #[use_case]
    pub async fn get(&self, caller: &WebhookOwner, id: &str) -> Result<Webhook> {
        let key = key_of(caller, id)?;
        Ok(self.stored(&key).await?.present(&key))
    }

    #[use_case]
    pub async fn create(&self, caller: &WebhookOwner, new: NewWebhook) -> Result<Webhook> {
        let url = self.sender.checked_url(&new.url).await?;
        let settings = checked(NewWebhook { url, ..new })?;
        if self.list(caller).await?.len() >= limits::WEBHOOKS {
            let detail =
                format!("A workspace can have {} webhooks. Delete one first.", limits::WEBHOOKS);
            return Err(Error::new(ProblemCode::InvalidInput, detail));
        }
        let (random, now) = (&self.context.random, self.context.stamp());
        let key = key_of(caller, &digest(&random.bytes::<16>()))?;
        let hook = Hook {
            settings,
            secret: draw_secret(random),
            former_secret: None,
            created_at: now,
            on_since: Some(now),
            why_off: None,
            failing_since: None,
            lease: None,
        };
        let (this, row) = (self.clone(), key.to_string());
        let insert = async move {
            let insert = |_: Option<&Row>| Ok(Decision::Write(hook.fields(), hook.clone()));
            Ok(this
                .store
                .update_from(None, Table::Webhooks, &row, this.context.nonce(), insert)
                .await?)
        };
        let hook = self.announce(caller, "Added a webhook", insert).await?;
        Ok(Webhook { secret: Some(hook.secret.clone()), ..hook.present(&key) })
    }

    #[use_case]
    pub async fn edit(
        &self,
        caller: &WebhookOwner,
        id: &str,
        patch: WebhookPatch,
    ) -> Result<Webhook> {
        let (key, now) = (key_of(caller, id)?, self.context.stamp());
        let url = match &patch.url {
            Some(url) => Some(self.sender.checked_url(url).await?),
            None => None,
        };
        let is_active = patch.is_active;
        let edit = move |hook: &mut Hook| {
            let was = hook.settings.clone();
            let is_moved = url.as_ref().is_some_and(|url| *url != was.url);
            hook.settings = checked(NewWebhook {
                url: url.clone().unwrap_or(was.url),
                events: patch.events.clone().unwrap_or(was.events),
                format: patch.format.or(was.format),
                tag: match &patch.tag {
                    Change::Keep => was.tag,
                    Change::To(tag) => tag.clone(),
                },
            })?;
            let is_on = patch.is_active.unwrap_or(hook.on_since.is_some());
            if !is_on {
                hook.on_since = None;
            } else if is_moved || hook.on_since.is_none() {
                (hook.on_since, hook.why_off, hook.failing_since) = (Some(now), None, None);
            }
            Ok(())
        };
        let what = match is_active {
            Some(true) => "Switched on the webhook",
            Some(false) => "Switched off the webhook",
            None => "Changed the webhook",
        };
        let (this, of) = (self.clone(), key.clone());
        let hook =
            self.announce(caller, what, async move { this.change(&of, &edit).await }).await?;
        Ok(hook.present(&key))
    }

    /// The secret that it replaces goes on signing for a day.
    #[use_case]
    pub async fn rotate_secret(&self, caller: &WebhookOwner, id: &str) -> Result<Webhook> {
        let (key, secret) = (key_of(caller, id)?, draw_secret(&self.context.random));
        let until = self.context.stamp() + FORMER_SECRET_TIME;
        let rotate = |hook: &mut Hook| {
            hook.former_secret = Some((std::mem::replace(&mut hook.secret, secret.clone()), until));
            Ok(())
        };
        let hook = self.change(&key, &rotate).await?;
        self.record(caller, "Rotated the secret of the webhook", &hook).await;
        Ok(Webhook { secret: Some(secret), ..hook.present(&key) })
    }

    /// With its backlog and its log.
    #[use_case]
    pub async fn delete(&self, caller: &WebhookOwner, id: &str) -> Result<()> {
        let key = key_of(caller, id)?;
        let hook = self.stored(&key).await?;
        let store = self.store.patient();
        let delete = async move {
            store.write(Write::delete(Table::Webhooks, key.to_string())).await?;
            erase_messages(&store, KeyRange::under(key)).await.map(|()| hook)
        };
        self.announce(caller, "Deleted the webhook", delete).await.map(drop)
    }

    /// At once, and only once, even if the webhook is off.
    #[use_case]
    pub async fn send_test(&self, caller: &WebhookOwner, id: &str) -> Result<Delivery> {
        let key = key_of(caller, id)?;
        let hook = self.stored(&key).await?;
        let message = Message::test(&self.context, hook.settings.format.unwrap_or_default());
        self.send_now(&key, &hook, &message, 1).await
    }

    /// For a workspace that is deleted, or has no members left who could manage them.
    #[boxed]
    pub(crate) async fn delete_all_of(&self, workspace: WorkspaceId) -> Result<()> {
        self.store.delete_range(Table::Webhooks, KeyRange::under(workspace)).await?;
        self.policies.publish(Part::Webhooks).await?;
        erase_messages(&self.store, KeyRange::under(workspace)).await
    }

    async fn stored(&self, key: &HookKey) -> Result<Hook> {
        let row = self.store.get(Table::Webhooks, &key.to_string()).await?;
        Ok(Hook::read(&row.ok_or_else(no_such_webhook)?)?)
    }

    /// If `change` refuses, nothing is written.
    #[boxed]
    async fn change(
        &self,
        key: &HookKey,
        change: &(dyn Fn(&mut Hook) -> Result<()> + Sync),
    ) -> Result<Hook> {
        let decide = |row: Option<&Row>| {
            let Some(row) = row else { return Ok(Decision::Leave(Err(no_such_webhook()))) };
            let mut hook = Hook::read(row)?;
            Ok(match change(&mut hook) {
                Ok(()) => Decision::Write(hook.fields(), Ok(hook)),
                Err(refusal) => Decision::Leave(Err(refusal)),
            })
        };
        self.store.update(Table::Webhooks, &key.to_string(), self.context.nonce(), decide).await?
    }

    /// Makes a change known even if the caller hangs up, or its reply is lost: until then, no
    /// instance would keep events for it.
    async fn announce(
        &self,
        caller: &WebhookOwner,
        what: &str,
        change: impl Future<Output = Result<Hook>> + Send + 'static,
    ) -> Result<Hook> {
        let policies = self.policies.clone();
        let both = async move {
            let changed = change.await;
            policies.publish(Part::Webhooks).await.and(changed)
        };
        let hook = self.context.to_the_end(both).await?;
        self.record(caller, what, &hook).await;
        Ok(hook)
    }

    async fn record(&self, caller: &WebhookOwner, what: &str, hook: &Hook) {
        let (member, text) = (caller.member(), format!("{what} to {}", host_of(hook)));
        self.activity.write(member.workspace().id, member.actor(), &text, None).await;
    }
}

async fn erase_messages(store: &Store, range: KeyRange) -> Result<()> {
    store.delete_range(Table::WebhookLog, range.clone()).await?;
    Ok(store.delete_range(Table::WebhookOutbox, range).await?)
}

fn checked(mut settings: NewWebhook) -> Result<NewWebhook, Problem> {
    if settings.events.is_empty() {
        return Err(Problem::invalid("events", "Choose at least one event."));
    }
    settings.events.sort();
    settings.events.dedup();
    settings.tag =
        settings.tag.as_deref().map(checked_tag).transpose().map_err(|it| it.at("tag"))?;
    Ok(settings)
}

/// The rest of a URL can be a secret, as Slack's are.
fn host_of(hook: &Hook) -> String {
    Url::parse(&hook.settings.url)
        .ok()
        .and_then(|url| url.host_str().map(String::from))
        .unwrap_or_default()
}

fn key_of(caller: &WebhookOwner, id: &str) -> Result<HookKey> {
    if id.contains('#') {
        return Err(no_such_webhook());
    }
    Ok(HookKey { workspace: caller.member().workspace().id, id: id.to_owned() })
}

fn no_such_webhook() -> Error {
    Error::new(ProblemCode::NotFound, "This workspace has no such webhook.")
}
