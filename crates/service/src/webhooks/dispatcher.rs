//! Empties the outbox. Each webhook with messages has a task of its own, on the one instance that
//! holds its lease, so a slow receiver holds up nobody else.

use std::{collections::HashSet, sync::Arc, time::Duration};

use futures::{StreamExt, stream::FuturesUnordered};
use jiff::SignedDuration;
use model::{ProblemCode, Timestamp};
use store::{KeyRange, Store, Table, boxed};
use tokio::time::sleep;
use use_case::use_case;

use super::{Webhooks, backlog::Backlog, erase_messages, host_of};
use crate::{
    Error, Result,
    context::Context,
    links::LinkEvents,
    outbox::{Letter, Outbox},
    policy::{Part, Policies},
    settings::Settings,
    stored_webhook::{Hook, HookKey},
    users::Users,
    workspaces::Workspaces,
};

const LOOK_EVERY: Duration = Duration::from_secs(1);
/// Between looks, however many changes there are.
const SHORTEST_PAUSE: Duration = Duration::from_millis(50);
const LEASE: SignedDuration = SignedDuration::from_secs(10);
const RENEW_EVERY: Duration = Duration::from_secs(3);

pub struct Dispatcher {
    pub(crate) store: Store,
    pub(crate) context: Context,
    pub(crate) settings: Arc<Settings>,
    pub(crate) outbox: Arc<Outbox>,
    pub(crate) users: Arc<Users>,
    pub(crate) policies: Arc<Policies>,
    pub(crate) workspaces: Arc<Workspaces>,
    pub(crate) link_events: Arc<LinkEvents>,
    pub(crate) webhooks: Arc<Webhooks>,
}

impl Dispatcher {
    /// Runs for ever, and may be dropped at any point.
    #[boxed]
    pub(crate) async fn keep_sending(&self) {
        let (mut running, mut tasks) = (HashSet::new(), FuturesUnordered::new());
        loop {
            let mut look = std::pin::pin!(async {
                sleep(SHORTEST_PAUSE).await;
                let _ =
                    tokio::time::timeout(LOOK_EVERY, self.link_events.happened.notified()).await;
                self.with_messages().await
            });
            let found = loop {
                tokio::select! {
                    found = &mut look => break found,
                    Some(ended) = tasks.next() => drop(running.remove(&ended)),
                }
            };
            let found = found.inspect_err(
                |error| tracing::warn!(%error, "webhooks are left for the next round"),
            );
            for key in found.into_iter().flatten().filter(|key| running.insert(key.clone())) {
                tasks.push(async move {
                    match self.serve(&key).await {
                        // It was deleted during a request, which has then been logged.
                        Err(Error::Refused(it)) if it.code == ProblemCode::NotFound => {
                            let _ = erase_messages(&self.store, KeyRange::under(&key)).await;
                        }
                        // Another instance may have it.
                        Ok(()) | Err(Error::Refused(_)) => {}
                        Err(error) => {
                            tracing::warn!(%error, "a webhook is left for the next round")
                        }
                    }
                    key
                });
            }
        }
    }

    /// One pass over what is due, with no lease and no waiting.
    #[use_case]
    pub async fn send_due(&self) -> Result<()> {
        for key in self.with_messages().await? {
            let mut backlog = Backlog::new(&self.webhooks, &key);
            while self.step(&key, &mut backlog).await?.is_some_and(|pause| pause.is_zero()) {}
        }
        Ok(())
    }

    /// It reads one row of each webhook that has any.
    async fn with_messages(&self) -> Result<Vec<HookKey>> {
        let (policy, store) = (self.policies.held().unwrap_or_default(), self.store.patient());
        let (mut found, mut range) = (Vec::new(), KeyRange::all());
        while !policy.webhooks.is_empty()
            && let Some(row) = store.scan(Table::WebhookOutbox, range.clone(), 1).await?.pop()
        {
            let key = HookKey::of(&row)?;
            range = range.after(&format!("{key}#~"));
            if policy.webhooks.is_on(&key) && !policy.is_stopped(key.workspace) {
                found.push(key);
            }
        }
        Ok(found)
    }

    async fn serve(&self, key: &HookKey) -> Result<()> {
        let holder = self.context.nonce();
        self.hold(key, holder, self.context.stamp() + LEASE).await?;
        let renew = async {
            loop {
                sleep(RENEW_EVERY).await;
                if let Err(error) = self.hold(key, holder, self.context.stamp() + LEASE).await {
                    return error;
                }
            }
        };
        let send = async {
            let mut backlog = Backlog::new(&self.webhooks, key);
            while let Some(pause) = self.step(key, &mut backlog).await? {
                sleep(pause).await;
            }
            Ok::<_, Error>(())
        };
        tokio::select! {
            error = renew => return Err(error),
            sent = send => sent?,
        }
        self.hold(key, holder, Timestamp::UNIX_EPOCH).await
    }

    async fn hold(&self, key: &HookKey, holder: u64, until: Timestamp) -> Result<()> {
        let take = |hook: &mut Hook| {
            if hook.lease.is_some_and(|(other, end)| other != holder && self.context.now() < end) {
                return Err(Error::new(
                    ProblemCode::EditConflict,
                    "Another instance has its lease.",
                ));
            }
            hook.lease = Some((holder, until));
            Ok(())
        };
        self.webhooks.change(key, &take).await.map(drop)
    }

    /// Gives the pause before the next step, or `None` if there is nothing more to do.
    async fn step(&self, key: &HookKey, backlog: &mut Backlog<'_>) -> Result<Option<Duration>> {
        let hook = self.webhooks.stored(key).await?;
        if hook.on_since.is_none() || self.policies.current().await?.is_stopped(key.workspace) {
            return Ok(None);
        }
        let step = backlog.send_some(&hook).await?;
        if let Some(why) = &step.why_off {
            self.switch_off(key, &hook, why).await?;
            return Ok(None);
        }
        Ok(step.pause)
    }

    /// The mail comes first: a crash between the two may repeat it, but cannot lose it.
    async fn switch_off(&self, key: &HookKey, hook: &Hook, why: &str) -> Result<()> {
        if self.settings.smtp.is_some() {
            let row = self.workspaces.row(key.workspace).await?;
            let workspace = self.workspaces.describe(&row).await?;
            let text = format!(
                "In “{}”, the webhook to {} has been switched off. {why}\n\n\
                 It is told of nothing new until you switch it on again, here:\n{}\n",
                workspace.name,
                host_of(hook),
                self.settings.page_in(workspace.slug.as_deref(), "/settings/webhooks"),
            );
            let owners = self.users.emails_of(&row.owner_ids().collect::<Vec<_>>()).await?;
            let letter = |email| Letter::WebhookOff { email, text: text.clone() };
            self.outbox.post(owners.into_values().map(letter).collect()).await?;
        }
        let switch_off = |hook: &mut Hook| {
            (hook.on_since, hook.why_off) = (None, Some(why.to_owned()));
            Ok(())
        };
        self.webhooks.change(key, &switch_off).await?;
        tracing::warn!(workspace = %key.workspace, why, "a webhook has been switched off");
        self.policies.publish(Part::Webhooks).await
    }
}
