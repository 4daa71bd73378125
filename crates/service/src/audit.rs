//! What admins have done. It names people by id, so a removed user's address goes with their row.

use model::UserId;
use store::{Fields, Store, Table, boxed};

use crate::{Result, context::Context, paging::draw_newest_id, roles::Admin};

pub const AUDIT_GROUP: &str = "log";

pub struct AuditLog {
    pub(crate) store: Store,
    pub(crate) context: Context,
}

impl AuditLog {
    /// Neither text may hold a user's address: that is for [`Self::record_about_user`].
    #[boxed]
    pub(crate) async fn record(&self, caller: &Admin, action: &str, subject: &str) -> Result<()> {
        self.write(caller, action, Fields::new().text("subject", subject)).await
    }

    #[boxed]
    pub(crate) async fn record_about_user(
        &self,
        caller: &Admin,
        action: &str,
        user: UserId,
    ) -> Result<()> {
        self.write(caller, action, Fields::new().text("user_id", user)).await
    }

    async fn write(&self, caller: &Admin, action: &str, subject: Fields) -> Result<()> {
        let fields = subject
            .text("at", self.context.stamp())
            .text("admin_id", caller.actor().user().id)
            .text("by_api_key", caller.actor().key_id().is_some())
            .text("action", action);
        let key = format!("{AUDIT_GROUP}#{}", draw_newest_id(&self.context));
        Ok(self.store.write(fields.put(Table::AdminLog, key, 1)).await?)
    }
}
