//! Work that nobody waits for: finishing removals, and deleting what has run out.

use std::{sync::Arc, time::Duration};

use jiff::SignedDuration;
use model::{Timestamp, limits};
use store::{Decision, Fields, KeyRange, Row, Store, Table, Write, boxed};
use tokio::time::sleep;
use use_case::use_case;

use super::{removal::AccountRemoval, user_status::UserUpdater};
use crate::{
    Result,
    auth::{Invitations, MemberInvitations, ResetLinks, Sessions},
    context::Context,
    images::Images,
    job_store::JobStore,
    links::{INDEX_CHANGE_HOURS, KEY_SECONDS, LinkUpdater, is_quota_row_before},
    moderation::AbuseReports,
    outbox::RETRY_HOURS,
    stored_webhook::Message,
};

const REMOVALS_EVERY: Duration = Duration::from_secs(10);
const ASK_EVERY: Duration = Duration::from_secs(600);
/// The clean-up reads whole tables, so one instance does it for all, this often.
const CLEAN_UP_SECONDS: i64 = 6 * 3600;
/// Until then its readers are told that it has expired.
const EXPIRED_REPORT_HOURS: i64 = 30 * 24;
const LAST_RUN: &str = "cleaned_up";

pub struct CleanUp {
    pub(crate) store: Store,
    pub(crate) context: Context,
    pub(crate) jobs: Arc<JobStore>,
    pub(crate) sessions: Arc<Sessions>,
    pub(crate) invitations: Arc<Invitations>,
    pub(crate) member_invitations: Arc<MemberInvitations>,
    pub(crate) reset_links: Arc<ResetLinks>,
    pub(crate) link_updater: Arc<LinkUpdater>,
    pub(crate) images: Arc<Images>,
    pub(crate) abuse_reports: Arc<AbuseReports>,
    pub(crate) user_updater: Arc<UserUpdater>,
    pub(crate) account_removal: Arc<AccountRemoval>,
}

impl CleanUp {
    /// Runs for ever, and may be dropped at any point.
    #[boxed]
    pub(crate) async fn keep_running(&self) {
        let removals = async {
            loop {
                if let Err(error) = self.account_removal.finish_all().await {
                    tracing::warn!(%error, "a removal is left for the next round");
                }
                sleep(REMOVALS_EVERY).await;
            }
        };
        let clean_ups = async {
            loop {
                sleep(ASK_EVERY).await;
                if let Err(error) = self.run_if_due().await {
                    tracing::warn!(%error, "the clean-up is left for the next round");
                }
            }
        };
        let _: ((), ()) = futures::future::join(removals, clean_ups).await;
    }

    /// Deletes what has run out and fixes suspensions, unless some instance has lately begun to.
    /// Says whether it did.
    #[use_case]
    pub async fn run_if_due(&self) -> Result<bool> {
        let claim = |row: Option<&Row>| {
            let last = row.map(|row| row.required::<Timestamp>("at")).transpose()?;
            let age = last.map(|last| self.context.now().duration_since(last).as_secs().abs());
            Ok(match age.is_none_or(|age| age >= CLEAN_UP_SECONDS) {
                true => Decision::Write(Fields::new().text("at", self.context.stamp()), true),
                false => Decision::Leave(false),
            })
        };
        if !self.store.update(Table::System, LAST_RUN, self.context.nonce(), claim).await? {
            return Ok(false);
        }
        let now = self.context.now();
        let outcomes = [
            self.user_updater.fix_suspensions().await,
            self.sessions.delete_old().await,
            self.invitations.delete_old().await,
            self.member_invitations.delete_old().await,
            self.reset_links.delete_where(move |reset| reset.expires_at <= now).await,
            self.abuse_reports.delete_old().await,
            self.jobs.delete_old().await,
            self.link_updater.erase_old_trash().await,
            self.images.delete_unused().await,
            self.sweep_before(Table::SharedReports, "expires_at", EXPIRED_REPORT_HOURS).await,
            self.delete_old_quotas_and_keys().await,
            self.sweep_before(Table::Activity, "at", limits::ACTIVITY_DAYS * 24).await,
            self.sweep_before(Table::WebhookLog, "tried_at", limits::DELIVERY_DAYS * 24).await,
            self.delete_old_webhook_messages().await,
            self.sweep_before(Table::IndexChanges, "at", INDEX_CHANGE_HOURS).await,
            self.sweep_before(Table::MemberPasses, "created_at", 1).await,
            self.sweep_before(Table::Challenges, "created_at", 1).await,
            // Without --smtp nothing else would end them.
            self.sweep_before(Table::MailOutbox, "created_at", RETRY_HOURS).await,
        ];
        outcomes.into_iter().collect::<Result<()>>().map(|()| true)
    }

    /// They are those of webhooks that are off, or gone.
    async fn delete_old_webhook_messages(&self) -> Result<()> {
        let now = self.context.now();
        let is_old =
            |it: Message| now.duration_since(it.at).as_hours() > limits::DELIVERY_DAYS * 24;
        self.sweep(Table::WebhookOutbox, |row| Ok(Message::read(row)?.is_none_or(is_old))).await
    }

    /// Deletes old quota rows and idempotency keys.
    async fn delete_old_quotas_and_keys(&self) -> Result<()> {
        // A day to spare, for a late refund and for clocks that disagree.
        let kept = SignedDuration::from_secs(2 * KEY_SECONDS);
        let cutoff = self.context.now().checked_sub(kept).unwrap_or(Timestamp::MIN);
        self.sweep(Table::UsersCounters, |row| Ok(is_quota_row_before(&row.key, cutoff))).await?;
        self.sweep_before(Table::Seeds, "created_at", kept.as_hours()).await
    }

    /// Deletes the rows whose time in a column lies more than so many hours back.
    async fn sweep_before(&self, table: Table, column: &str, hours: i64) -> Result<()> {
        let (now, kept) = (self.context.now(), SignedDuration::from_hours(hours));
        let is_old = |at: Timestamp| now.duration_since(at) > kept;
        self.sweep(table, |row| Ok(row.optional(column)?.is_some_and(is_old))).await
    }

    async fn sweep(
        &self,
        table: Table,
        is_old: impl Fn(&Row) -> store::Result<bool>,
    ) -> Result<()> {
        let store = self.store.patient();
        let mut pages = store.pages(table, KeyRange::all(), 1000);
        while let Some(rows) = pages.next().await? {
            let old = rows.into_iter().filter(|row| is_old(row) == Ok(true));
            let deletes = old.map(|row| Write::delete(table, row.key)).collect();
            store.write_all(deletes).await?;
        }
        Ok(())
    }
}
