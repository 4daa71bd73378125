//! A webhook's recent deliveries. Each keeps its message, so that it can be sent again.

use model::{Delivery, ProblemCode, limits::DELIVERIES_KEPT};
use store::{Fields, KeyRange, Row, Table, Write};
use use_case::use_case;

use super::{Webhooks, key_of};
use crate::{
    Error, Result,
    roles::WebhookOwner,
    stored_webhook::{Hook, HookKey, Message},
};

impl Webhooks {
    /// The newest message first.
    #[use_case]
    pub async fn deliveries(&self, caller: &WebhookOwner, id: &str) -> Result<Vec<Delivery>> {
        let key = key_of(caller, id)?;
        self.stored(&key).await?;
        let rows =
            self.store.scan(Table::WebhookLog, KeyRange::under(key), DELIVERIES_KEPT).await?;
        rows.iter().map(|row| Ok(read(row)?.0)).collect()
    }

    /// At once, and only once, with the same id and body.
    #[use_case]
    pub async fn resend(
        &self,
        caller: &WebhookOwner,
        id: &str,
        delivery: &str,
    ) -> Result<Delivery> {
        let key = key_of(caller, id)?;
        let hook = self.stored(&key).await?;
        let row = self.store.get(Table::WebhookLog, &format!("{key}#{delivery}")).await?;
        let gone =
            || Error::new(ProblemCode::NotFound, "That delivery is not in the webhook's log.");
        let (earlier, message) = read(&row.ok_or_else(gone)?)?;
        self.send_now(&key, &hook, &message, earlier.tries + 1).await
    }

    pub(super) async fn send_now(
        &self,
        key: &HookKey,
        hook: &Hook,
        message: &Message,
        tries: u32,
    ) -> Result<Delivery> {
        let (delivery, writes) = self.try_once(key, hook, message, tries).await;
        self.store.write_all(writes).await?;
        self.note_health(key, hook, delivery.error.is_none(), false).await?;
        self.trim_log(key).await?;
        Ok(delivery)
    }

    /// With the writes that log it and, if it was delivered, take it out of the outbox.
    pub(super) async fn try_once(
        &self,
        key: &HookKey,
        hook: &Hook,
        message: &Message,
        tries: u32,
    ) -> (Delivery, Vec<Write>) {
        let tried_at = self.context.stamp();
        let answer = self.sender.send(hook, message, tried_at).await;
        let fields = Fields::new()
            .json("value", Some(message))
            .text("tried_at", tried_at)
            .text("tries", tries)
            .optional("status", answer.status)
            .optional("error", answer.error.as_ref());
        // By time, since a resend and a retry count their tries apart.
        let version = tried_at.as_millisecond().unsigned_abs() + u64::from(tries);
        let mut writes =
            vec![fields.put(Table::WebhookLog, format!("{key}#{}", message.id), version)];
        if answer.error.is_none() {
            writes.push(Write::delete(Table::WebhookOutbox, message.outbox_key(key)));
        }
        let Message { id, kind, subject, .. } = message;
        let (id, kind, subject) = (id.clone(), kind.clone(), subject.clone());
        (
            Delivery {
                id,
                kind,
                subject,
                tried_at,
                tries,
                status: answer.status,
                error: answer.error,
            },
            writes,
        )
    }

    /// Only a failure that `will_be_retried` starts the day after which a webhook is switched off.
    pub(super) async fn note_health(
        &self,
        key: &HookKey,
        hook: &Hook,
        is_delivered: bool,
        will_be_retried: bool,
    ) -> Result<()> {
        let since = match (is_delivered, hook.failing_since) {
            (true, Some(_)) => None,
            (false, None) if will_be_retried => Some(self.context.stamp()),
            _ => return Ok(()),
        };
        let note = |hook: &mut Hook| {
            hook.failing_since = since;
            Ok(())
        };
        self.change(key, &note).await.map(drop)
    }

    pub(super) async fn trim_log(&self, key: &HookKey) -> Result<()> {
        let (store, range) = (self.store.patient(), KeyRange::under(key));
        if let Some(last) = store
            .scan(Table::WebhookLog, range.clone(), DELIVERIES_KEPT)
            .await?
            .get(DELIVERIES_KEPT - 1)
        {
            store.delete_range(Table::WebhookLog, range.after(&last.key)).await?;
        }
        Ok(())
    }
}

fn read(row: &Row) -> store::Result<(Delivery, Message)> {
    let message = Message::read(row)?.ok_or_else(|| row.damaged("value"))?;
    let delivery = Delivery {
        id: message.id.clone(),
        kind: message.kind.clone(),
        subject: message.subject.clone(),
        tried_at: row.required("tried_at")?,
        tries: row.required("tries")?,
        status: row.optional("status")?,
        error: row.optional("error")?,
    };
    Ok((delivery, message))
}
