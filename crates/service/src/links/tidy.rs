//! Removes the rows that creates leave and that have had their time, and a leaver's address.

use jiff::SignedDuration;
use model::{Timestamp, UserId};
use store::{Fields, KeyRange, Row, Table, Write};

use super::{Record, filter::Filter, quota, record::Identity, seed::KEY_SECONDS};
use crate::{Caller, Result, Service};

const FORMER_USER: &str = "a former user";

impl Service {
    /// Removes old quota rows and idempotency keys.
    pub(crate) async fn tidy_links(&self) -> Result<()> {
        // A day to spare, for a late refund and for clocks that disagree.
        let kept = SignedDuration::from_secs(2 * KEY_SECONDS);
        let cutoff = self.now().checked_sub(kept).unwrap_or(Timestamp::MIN);
        self.sweep(Table::UsersCounters, |row| Ok(quota::is_before(&row.key, cutoff))).await?;
        let is_old =
            |row: &Row| Ok(row.optional::<Timestamp>("created_at")?.is_some_and(|at| at < cutoff));
        self.sweep(Table::Seeds, is_old).await
    }

    /// Takes addresses out of an owner's links and their history, apart from that of the heir,
    /// who may be editing them already. Safe to repeat.
    pub(crate) async fn scrub_authorship(&self, owner: UserId) -> Result<()> {
        let heir = self.account_holding(owner).await?.map(|account| account.user.email);
        let mut walk = self.walk(KeyRange::under(owner), Filter::default(), 500);
        while let Some(rows) = walk.next().await? {
            let scrubs: Vec<_> = rows.iter().map(|row| self.scrub(row, heir.as_deref())).collect();
            futures::future::try_join_all(scrubs).await?;
        }
        Ok(self.store.delete_range(Table::Seeds, KeyRange::under(owner)).await?)
    }

    async fn scrub(&self, listed: &Row, heir: Option<&str>) -> Result<()> {
        let link = Identity::read(listed)?;
        let names_someone = |author: &[u8]| {
            author.contains(&b'@') && !heir.is_some_and(|heir| Caller::is_signed_by(author, heir))
        };
        let anonymize = |record: &mut Record| {
            if names_someone(record.updated_by.as_bytes()) {
                record.updated_by = FORMER_USER.into();
            }
            Ok(())
        };
        self.change_row(&link.key(), anonymize).await?;
        let history =
            self.store.scan(Table::LinkHistory, KeyRange::under(link.id), usize::MAX).await?;
        let named = history.iter().filter(|row| names_someone(row.bytes("updated_by")));
        // Between equal versions the later write wins.
        let rewrite = |row: &Row| {
            Fields::new().text("updated_by", FORMER_USER).put(
                Table::LinkHistory,
                &row.key,
                row.version(),
            )
        };
        Ok(self.store.write_all(named.map(rewrite).collect()).await?)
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
