//! What admins have done. It names people by id, so a removed user's address goes with their row.

use model::{
    UserId,
    admin::{LogEntry, LogPage},
};
use store::{Fields, Table};

use crate::{Caller, Result, Service, accounts::name_of, paging::id_of};

const GROUP: &str = "log";

impl Service {
    /// Newest first.
    pub async fn admin_log(
        &self,
        caller: &Caller,
        cursor: Option<&str>,
        limit: Option<usize>,
    ) -> Result<LogPage> {
        caller.may_administer()?;
        let (rows, next_cursor) = self.newest_rows(Table::AdminLog, GROUP, cursor, limit).await?;
        let mut people = Vec::new();
        for row in &rows {
            people.push(row.required("admin_id")?);
            people.extend(row.optional::<UserId>("user_id")?);
        }
        let emails = self.emails_of(&people).await?;
        let mut entries = Vec::new();
        for row in &rows {
            entries.push(LogEntry {
                id: id_of(row),
                at: row.required("at")?,
                admin: name_of(row.required("admin_id")?, &emails),
                by_api_key: row.required("by_api_key")?,
                action: row.required("action")?,
                subject: match row.optional("user_id")? {
                    Some(user) => name_of(user, &emails),
                    None => row.optional("subject")?.unwrap_or_default(),
                },
            });
        }
        Ok(LogPage { entries, next_cursor })
    }

    /// Neither text may hold a user's address: that is for [`Self::log_action_on`].
    pub(crate) async fn log_action(
        &self,
        caller: &Caller,
        action: &str,
        subject: &str,
    ) -> Result<()> {
        self.write_log_entry(caller, action, Fields::new().text("subject", subject)).await
    }

    pub(crate) async fn log_action_on(
        &self,
        caller: &Caller,
        action: &str,
        user: UserId,
    ) -> Result<()> {
        self.write_log_entry(caller, action, Fields::new().text("user_id", user)).await
    }

    async fn write_log_entry(&self, caller: &Caller, action: &str, subject: Fields) -> Result<()> {
        let fields = subject
            .text("at", self.stamp())
            .text("admin_id", caller.user.id)
            .text("by_api_key", caller.key_id().is_some())
            .text("action", action);
        let key = format!("{GROUP}#{}", self.draw_newest_id());
        Ok(self.store.write(fields.put(Table::AdminLog, key, 1)).await?)
    }
}
