//! The trash, from which a link can come back until its time is up.

use model::{LinkId, Problem, ProblemCode, Timestamp, limits};
use store::{Expect, KeyRange, Row, Table, Write, boxed};

use super::LinkUpdater;
use crate::{Error, Result, stored_link::Record};

impl LinkUpdater {
    /// Erases the links whose time is up. One that fails does not hold up the others.
    #[boxed]
    pub(crate) async fn erase_old_trash(&self) -> Result<()> {
        let mut outcome = Ok(());
        let mut pages = self.store.patient().pages(Table::Trash, KeyRange::all(), 1000);
        while let Some(rows) = pages.next().await? {
            for row in rows {
                outcome = outcome.and(self.erase_if_old(row).await);
            }
        }
        outcome
    }

    /// A row of `trash` is a hint: its link may have been restored since.
    async fn erase_if_old(&self, hint: Row) -> Result<()> {
        let is_old = |at: Timestamp| {
            self.context.now().duration_since(at).as_hours() >= limits::TRASH_DAYS * 24
        };
        if !is_old(hint.required("at")?) {
            return Ok(());
        }
        let id: LinkId = hint.key.parse().map_err(|_| hint.damaged("key"))?;
        let erase = |link: &mut Record| {
            let trashed_at = link.details.as_ref().and_then(|details| details.trashed_at);
            if link.link.id == id && trashed_at.is_some_and(is_old) {
                (link.details, link.updated_by) = (None, String::new());
            }
            Ok(())
        };
        match self.change_row(&hint.required::<String>("key")?, erase).await {
            Ok(_) | Err(Error::Refused(Problem { code: ProblemCode::NotFound, .. })) => {}
            Err(error) => return Err(error),
        }
        let unchanged = Expect { column: "at", version: Some(hint.version()) };
        Ok(self
            .store
            .write_if(Write::delete(Table::Trash, &hint.key), unchanged)
            .await
            .map(drop)?)
    }
}
