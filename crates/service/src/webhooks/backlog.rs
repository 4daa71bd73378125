//! One webhook's waiting messages: which to send next, and when to give up.
//!
//! They go one at a time, oldest first. One that fails waits by itself, so it holds up no other.
//! The whole webhook pauses too, or a receiver that is down would be sent its entire backlog.

use std::{ops::Range, time::Duration};

use jiff::SignedDuration;
use model::{
    Delivery, Timestamp,
    limits::{DELIVERIES_KEPT, WEBHOOK_RETRY_HOURS},
};
use store::{Fields, KeyRange, Row, Store, Table, Write};
use tokio::time::Instant;

use super::Webhooks;
use crate::{
    Result,
    stored_webhook::{AwaitedWrite, Hook, HookKey, Message},
};

const PAGE: usize = 50;
/// A step ends after this, so that what it has sent is noted, and edits of the webhook are seen.
const STEP_TIME: Duration = Duration::from_secs(1);
const LONGEST_WAIT_OF_A_MESSAGE: i64 = 15 * 60;
const LONGEST_PAUSE_OF_A_WEBHOOK: i64 = 60;
/// By this age the write that a message awaits has landed, or never will.
const SETTLED: SignedDuration = SignedDuration::from_secs(150);

#[derive(Default)]
pub struct Step {
    /// `None` once the backlog is empty.
    pub pause: Option<Duration>,
    pub why_off: Option<String>,
}

pub struct Backlog<'a> {
    webhooks: &'a Webhooks,
    store: Store,
    key: &'a HookKey,
    /// The last row that this pass over the backlog has dealt with.
    passed: Option<String>,
    /// When the webhook was switched on, or moved. What follows starts afresh from then.
    on_since: Option<Timestamp>,
    /// The keys of the rows that have been measured, and the bytes that are left of them.
    measured: Range<String>,
    bytes: usize,
    /// New messages in a row that have found the receiver down.
    failures: u32,
    paused_until: Timestamp,
    /// Deliveries to go until the log is trimmed.
    until_trim: usize,
}

impl<'a> Backlog<'a> {
    pub fn new(webhooks: &'a Webhooks, key: &'a HookKey) -> Self {
        Self {
            webhooks,
            store: webhooks.store.patient(),
            key,
            passed: None,
            on_since: None,
            measured: Range::default(),
            bytes: 0,
            failures: 0,
            paused_until: Timestamp::UNIX_EPOCH,
            until_trim: 0,
        }
    }

    pub async fn send_some(&mut self, hook: &Hook) -> Result<Step> {
        if self.on_since != hook.on_since {
            // Older messages are not measured, or a full webhook could not be switched on again.
            let start = Message::outbox_key_from(self.key, hook.on_since.unwrap_or_default());
            let (on_since, measured) = (hook.on_since, start.clone()..start);
            *self = Self { on_since, measured, ..Self::new(self.webhooks, self.key) };
        }
        let limit = self.webhooks.settings.webhook_backlog_bytes;
        if self.measure().await? > limit {
            let why = format!("More than {} MiB of its messages were waiting.", limit >> 20);
            return Ok(Step { why_off: Some(why), ..Step::default() });
        }
        if hook.failing_since.is_none() {
            (self.failures, self.paused_until) = (0, Timestamp::UNIX_EPOCH);
        }
        let pause = |pause| Ok(Step { pause: Some(pause), why_off: None });
        if self.now() < self.paused_until {
            return pause(STEP_TIME);
        }

        let range = KeyRange::under(self.key);
        let passed = self.passed.take();
        let range = passed.iter().fold(range, |range, key| range.after(key));
        let rows = self.store.scan(Table::WebhookOutbox, range, PAGE).await?;
        if rows.is_empty() {
            let is_waiting = passed.is_some()
                && !self
                    .store
                    .scan(Table::WebhookOutbox, KeyRange::under(self.key), 1)
                    .await?
                    .is_empty();
            return if is_waiting { pause(STEP_TIME / 4) } else { Ok(Step::default()) };
        }
        let why_off = self.send(hook, rows).await?;
        Ok(Step { pause: Some(Duration::ZERO), why_off })
    }

    /// Until one fails, or the step's time is up. Says if the webhook is to be switched off.
    async fn send(&mut self, hook: &Hook, rows: Vec<Row>) -> Result<Option<String>> {
        let messages = rows.iter().map(Message::read).collect::<store::Result<Vec<_>>>()?;
        let awaited =
            messages.iter().flatten().filter_map(|it| Some(it.awaits.as_ref()?.key.clone()));
        let links = self.store.get_many(Table::Urls, awaited.collect()).await?;

        let (began, mut writes, mut last, mut why_off) = (Instant::now(), Vec::new(), None, None);
        for (row, message) in rows.iter().zip(messages) {
            if began.elapsed() > STEP_TIME || last == Some(false) {
                break;
            }
            self.passed = Some(row.key.clone());
            let has_happened = message.as_ref().map_or(Some(false), |message| {
                let Some(write) = &message.awaits else { return Some(true) };
                has_landed(write, links.get(&write.key), self.now().duration_since(message.at))
            });
            let is_due = row.optional::<Timestamp>("due_at")?.is_none_or(|at| at <= self.now());
            match (message, has_happened) {
                (_, Some(false)) => writes.push(Write::delete(Table::WebhookOutbox, &row.key)),
                (Some(message), Some(true)) if is_due => {
                    let tries = row.optional("tries")?.unwrap_or(0) + 1;
                    let (delivery, logged) =
                        self.webhooks.try_once(self.key, hook, &message, tries).await;
                    writes.extend(logged);
                    (last, self.until_trim) =
                        (Some(delivery.error.is_none()), self.until_trim.saturating_sub(1));
                    if let Some(error) = &delivery.error {
                        why_off = self.fail(hook, row, &delivery, &mut writes)?.then(|| {
                            format!("Deliveries failed for {WEBHOOK_RETRY_HOURS} hours. {error}")
                        });
                        continue;
                    }
                    self.failures = 0;
                }
                _ => continue,
            }
            if self.measured.contains(&row.key) {
                self.bytes = self.bytes.saturating_sub(row.bytes("value").len());
            }
        }

        self.store.write_all(writes).await?;
        if let Some(is_delivered) = last {
            self.webhooks.note_health(self.key, hook, is_delivered, true).await?;
            if self.until_trim == 0 {
                self.until_trim = DELIVERIES_KEPT;
                self.webhooks.trim_log(self.key).await?;
            }
        }
        Ok(why_off)
    }

    /// Puts a message off. Says whether it, or the whole webhook, has been failing for too long.
    fn fail(
        &mut self,
        hook: &Hook,
        row: &Row,
        delivery: &Delivery,
        writes: &mut Vec<Write>,
    ) -> Result<bool> {
        let now = self.now();
        let after = |tries: u32, longest: i64| {
            now + SignedDuration::from_secs((1 << (tries - 1).min(20)).min(longest))
        };
        // A message that is refused, or has failed before, says little about the next one.
        let Delivery { tries, status, .. } = *delivery;
        let is_down = tries == 1 && status.is_none_or(|it| it == 429 || it >= 500);
        self.failures += u32::from(is_down);
        self.paused_until =
            after(if is_down { self.failures } else { 1 }, LONGEST_PAUSE_OF_A_WEBHOOK);

        let since = row.optional("failing_since")?.unwrap_or(now);
        let fields = Fields::new().text("tries", tries).text("failing_since", since);
        let fields = fields.text("due_at", after(tries, LONGEST_WAIT_OF_A_MESSAGE));
        writes.push(fields.put(Table::WebhookOutbox, &row.key, row.version() + 1));

        let since = since.min(hook.failing_since.unwrap_or(now)).max(hook.on_since.unwrap_or(now));
        Ok(now.duration_since(since).as_hours() >= WEBHOOK_RETRY_HOURS)
    }

    /// The bytes that are waiting. Each row is read for this once.
    async fn measure(&mut self) -> Result<usize> {
        let range = KeyRange { start: self.measured.end.clone(), ..KeyRange::under(self.key) };
        let mut pages = self.store.pages(Table::WebhookOutbox, range, PAGE);
        while let Some(rows) = pages.next().await? {
            for row in rows {
                self.bytes += row.bytes("value").len();
                self.measured.end = row.key + "\0";
            }
        }
        Ok(self.bytes)
    }

    fn now(&self) -> Timestamp {
        self.webhooks.context.stamp()
    }
}

/// `None` while it may yet. Where later edits hide the answer, a message too many is the lesser evil.
fn has_landed(write: &AwaitedWrite, link: Option<&Row>, age: SignedDuration) -> Option<bool> {
    match link.filter(|row| row.version() >= write.version) {
        Some(row) => Some(row.was_updated_by(write.nonce, write.version).unwrap_or(true)),
        None => (age >= SETTLED).then_some(false),
    }
}
