//! The actions that need no form, such as a pause or a tag, and taking one on some named links.

use futures::{StreamExt, stream};
use model::{
    BulkAction, BulkEdit, BulkFailure, BulkOutcome, Change, Link, LinkPatch, Problem, ProblemCode,
    Timestamp, limits,
};
use use_case::use_case;

use super::{Edit, LinkUpdater};
use crate::{
    Result,
    links::validate::{PatchContext, checked_tag},
    roles::Editor,
    stored_link::Record,
    text::fold,
};

const AT_ONCE: usize = 32;

impl LinkUpdater {
    #[use_case]
    pub async fn act(&self, caller: &Editor, code: &str, action: BulkAction) -> Result<Link> {
        let edit = Edit::Action(checked_edit(action.into(), self.context.now())?);
        let link = self.change(caller, code, edit).await?;
        self.link_finder.present_counted(link, Some(caller.member().user())).await
    }

    /// A link that cannot be changed is reported, and does not stop the others.
    #[use_case]
    pub async fn bulk_change(
        &self,
        caller: &Editor,
        mut codes: Vec<String>,
        edit: BulkEdit,
    ) -> Result<BulkOutcome> {
        if !(1..=limits::BULK_LINKS).contains(&codes.len()) {
            let detail = format!("Choose 1 to {} links.", limits::BULK_LINKS);
            return Err(Problem::invalid("codes", detail).into());
        }
        let edit = &checked_edit(edit, self.context.now())?;
        codes.sort_unstable();
        codes.dedup();

        let take = |code: String| async move {
            (self.change_and_tell(caller, &code, Edit::Action(edit.clone())).await, code)
        };
        let mut results = stream::iter(codes).map(take).buffered(AT_ONCE);
        let mut outcome = BulkOutcome::default();
        while let Some((result, short_code)) = results.next().await {
            match result {
                Ok((_, has_changed)) => {
                    outcome.done += 1;
                    outcome.unchanged += usize::from(!has_changed);
                }
                Err(error) => outcome.failed.push(BulkFailure { short_code, error: error.into() }),
            }
        }
        Ok(outcome)
    }
}

/// Refuses at the start what every link would refuse.
pub fn checked_edit(mut edit: BulkEdit, now: Timestamp) -> Result<BulkEdit, Problem> {
    match edit.action {
        BulkAction::Tag | BulkAction::Untag => {
            edit.tag = Some(checked_tag(&edit.tag.unwrap_or_default())?)
        }
        BulkAction::Expire if edit.expires_at.is_some_and(|end| end <= now) => {
            return Err(Problem::invalid("expires_at", "The expiry must be in the future."));
        }
        _ => {}
    }
    Ok(edit)
}

impl Record {
    pub(crate) fn act(
        &mut self,
        edit: &BulkEdit,
        against: &PatchContext<'_>,
    ) -> Result<(), Problem> {
        let Some(details) = &mut self.details else { return Ok(()) };
        let mut patch = LinkPatch::default();
        match edit.action {
            BulkAction::Erase if details.trashed_at.is_none() => {
                return Err(Problem::new(
                    ProblemCode::EditConflict,
                    "This link is not in the trash.",
                ));
            }
            BulkAction::Delete | BulkAction::Erase => {
                self.details = None;
                return Ok(());
            }
            BulkAction::Trash | BulkAction::Restore => {
                let since = details.trashed_at.unwrap_or(against.now);
                details.trashed_at = (edit.action == BulkAction::Trash).then_some(since);
                return Ok(());
            }
            // Of two spellings of a tag, a patch keeps the first.
            BulkAction::Tag => {
                patch.tags = Change::set(details.tags.iter().chain(&edit.tag).cloned().collect())
            }
            BulkAction::Untag => {
                let tag = edit.tag.as_deref().map(fold);
                let others = details.tags.iter().filter(|it| Some(fold(it)) != tag);
                patch.tags = Change::set(others.cloned().collect());
            }
            BulkAction::Pause => patch.is_active = Change::set(false),
            BulkAction::Resume => patch.is_active = Change::set(true),
            BulkAction::Expire => patch.expires_at = Change::To(edit.expires_at),
            BulkAction::Archive => patch.is_archived = Change::set(true),
            BulkAction::Unarchive => patch.is_archived = Change::set(false),
        }
        self.patch(&patch, against)
    }

    /// It leaves the codes as they are.
    pub(crate) fn patch(
        &mut self,
        patch: &LinkPatch,
        against: &PatchContext<'_>,
    ) -> Result<(), Problem> {
        self.require_out_of_trash()?;
        self.details = self.details.clone().map(|it| it.patched(patch, against)).transpose()?;
        Ok(())
    }
}
