//! Changes the links that rows name to what those rows say, in an import that is asked to.

use model::LinkChange;

use super::{FollowUp, ImportPass, LinkImporter, again::has_code};
use crate::{
    Result,
    links::{
        codes::Availability,
        edit::{Editing, Outcome, changes},
        validate::{Draft, PatchContext},
    },
    roles::Editor,
    stored_link::Record,
};

impl LinkImporter {
    /// Gives each row's changes. A row that has named a link goes on as one that is there already.
    pub(super) async fn update_named(
        &self,
        caller: &Editor,
        drafts: &mut [Result<Draft>],
        follow_ups: &mut [FollowUp],
        pass: &ImportPass,
    ) -> Result<Vec<Vec<LinkChange>>> {
        let mut all_changes = vec![Vec::new(); drafts.len()];
        let Some(settled) = &pass.settled else { return Ok(all_changes) };
        // A row that is refused for one of its other codes must change nothing.
        self.check_further_codes(caller, drafts, follow_ups).await?;
        let named = drafts
            .iter()
            .enumerate()
            .filter_map(|(row, it)| Some((row, it.as_ref().ok()?.chosen_code()?)))
            .filter(|(row, _)| follow_ups[*row].update.is_some());
        let (rows, codes): (Vec<_>, Vec<_>) = named.unzip();
        let found = self.codes.availability(caller.workspace(), &codes, None).await?;
        let held =
            rows.into_iter().zip(codes).zip(found).filter_map(|((row, code), found)| match found {
                Availability::Held(it)
                    if has_code(&it, code) && settled.lock().insert(it.link.id) =>
                {
                    Some((row, it.link))
                }
                _ => None,
            });
        let (rows, links): (Vec<_>, Vec<_>) = held.unzip();

        let (policy, author) = (self.policies.current().await?, caller.signature());
        let against =
            PatchContext { allows_past_expiry: true, ..self.link_validator.patch_context(&policy) };
        let mut edit = |index: usize, link: &mut Record| {
            let Some(update) = &follow_ups[rows[index]].update else { return Ok(false) };
            let card = link.details.as_ref().and_then(|it| it.extras.options.card.as_ref());
            link.patch(&update.patch(card), &against).map(|()| true)
        };
        let editing =
            Editing { author: &author, job: None, dry_run: pass.dry_run, backlog: &pass.backlog };
        let outcomes = self.link_updater.change_many(&links, &editing, &mut edit).await?;

        for (row, outcome) in rows.into_iter().zip(outcomes) {
            match (outcome, &mut drafts[row]) {
                (Some(Outcome { before, after: Ok(after) }), Ok(draft)) => {
                    all_changes[row] = changes(&before, &after);
                    let follow_up = &mut follow_ups[row];
                    follow_up.is_updated = !all_changes[row].is_empty();
                    follow_up.used_clicks =
                        follow_up.update.as_ref().map_or(0, |it| it.used_clicks);
                    let stored = if pass.dry_run { before } else { after };
                    draft.details.long_url = stored.details.unwrap_or_default().long_url;
                }
                (Some(Outcome { after: Err(problem), .. }), draft) => *draft = Err(problem.into()),
                _ => {}
            }
        }
        let updated = all_changes.iter().filter(|it| !it.is_empty()).count() as u64;
        if updated > 0 && !pass.dry_run {
            self.activity
                .record(caller, || format!("Updated {} from a file", model::count(updated, "link")))
                .await;
        }
        Ok(all_changes)
    }
}
