//! What an import changes in links that an earlier one made. A dry run takes the same steps, and
//! leaves out only the writes.

use std::hash::{DefaultHasher, Hash, Hasher};

use model::{Problem, Timestamp, limits};
use store::Table;

use super::{FollowUp, ImportOutcome, LinkImporter};
use crate::{
    Error, Result,
    links::{
        codes::{Availability, too_many_codes},
        edit::Edit,
        validate::Draft,
    },
    roles::Editor,
    stored_link::{Code, Details, Extras, Record, keys_for, select},
};

/// What the rest of its file says about a row.
#[derive(Debug, Default)]
pub struct RowContext {
    pub refusal: Option<Problem>,
    /// The codes that it got on the default domain, if it was imported before its own was added.
    pub stand_ins: Vec<Code>,
    /// The [`row_hash`] of a row that has its first code on another domain, and so may have
    /// been given that code by an earlier import.
    pub rival: Option<u32>,
    /// The file may be this server's own export, whose count includes the clicks counted here.
    pub includes_clicks_here: bool,
}

/// Tells a row from others with its code. It is never stored.
pub fn row_hash(long_url: &str, created_at: Option<Timestamp>) -> u32 {
    let mut hasher = DefaultHasher::new();
    (long_url, created_at).hash(&mut hasher);
    hasher.finish() as u32
}

impl LinkImporter {
    /// A row whose link went to the default domain, before its own was added, gives that link its
    /// real codes and makes no second one.
    pub(super) async fn find_stand_ins(
        &self,
        caller: &Editor,
        drafts: &mut [Result<Draft>],
        follow_ups: &mut [FollowUp],
    ) -> Result<()> {
        let codes = follow_ups.iter().flat_map(|follow_up| &follow_up.origin.stand_ins);
        let keys: Vec<_> = codes.flat_map(|code| keys_for(&code.text, None)).collect();
        if keys.is_empty() {
            return Ok(());
        }
        let rows = self.store.get_many(Table::Urls, keys).await?;
        let mut found = Vec::new();
        for (draft, follow_up) in drafts.iter_mut().zip(follow_ups) {
            let Ok(draft) = draft else { continue };
            let Some(first) = draft.chosen_code().cloned() else { continue };
            let rows =
                follow_up.origin.stand_ins.iter().filter_map(|it| select(&it.text, None, &rows));
            let links = rows.map(Record::read).collect::<store::Result<Vec<_>>>()?;
            let is_it = |link: &Record| {
                caller.workspace().owns(link.link.owner) && was_made_from(link, draft)
            };
            if let Some(link) = links.into_iter().find(is_it) {
                found.push((first, link, draft, follow_up));
            }
        }
        let firsts: Vec<_> = found.iter().map(|(first, ..)| first).collect();
        let availabilities = self.codes.availability(caller.workspace(), &firsts, None).await?;
        for ((first, link, draft, follow_up), availability) in found.into_iter().zip(availabilities)
        {
            if !matches!(availability, Availability::Held(_)) {
                draft.details.codes = vec![link.shown_code().clone()];
                follow_up.codes.insert(0, first.clone());
                follow_up.shown = Some(first);
            }
        }
        Ok(())
    }

    /// Gives a row of the default domain its code back, if an earlier import gave that to a row
    /// of another domain. Says what that makes of the row.
    pub(super) async fn reclaim_code(
        &self,
        caller: &Editor,
        draft: &mut Draft,
        rival: u32,
        dry_run: bool,
    ) -> Result<Option<ImportOutcome>> {
        let Some(code) = draft.chosen_code().cloned() else { return Ok(None) };
        let Some((_, link)) = self.stored_links.named(&code.name()).await? else { return Ok(None) };
        let Some(held) = &link.details else { return Ok(None) };
        let made_at = Some(link.link.created_at);
        let has_rivals_date = rival == row_hash(&held.long_url, made_at);
        // Where no date tells the two rows apart, the owner may have chosen this destination.
        let is_as_imported = !link.link.code.is_caseless
            && link.version == 1 + held.extras.codes_gained as u64
            && (has_rivals_date || rival == row_hash(&held.long_url, None));
        let is_rivals = is_as_imported || (has_rivals_date && draft.created_at != made_at);
        if !caller.workspace().owns(link.link.owner)
            || !is_rivals
            || link.is_trashed()
            || held.long_url == draft.details.long_url
        {
            return Ok(None);
        }
        // A link's first code is its row, and cannot pass to another link.
        let is_its_row = overlap(&link.link.code, &code);
        if dry_run {
            draft.details.long_url.clone_from(&held.long_url);
        } else if is_its_row {
            let codes_gained = held.extras.codes_gained;
            let details = Details {
                codes: vec![link.link.code.clone()],
                extras: Extras { codes_gained, ..draft.details.extras.clone() },
                ..draft.details.clone()
            };
            // After an edit meanwhile it stays, and the row is refused as taken.
            let replace = |now: &mut Record| {
                if now.version == link.version {
                    (now.details, now.updated_by) = (Some(details.clone()), caller.signature());
                }
                Ok(())
            };
            self.link_updater.change_row(&link.link.key(), replace).await?;
        } else {
            self.link_updater.change(caller, &code.name(), Edit::RemoveCode(code.name())).await?;
        }
        Ok(Some(if is_its_row { ImportOutcome::Replaced } else { ImportOutcome::Created }))
    }

    /// Gives a stored link what its row has and it lacks, and says whether there was any.
    pub(super) async fn complete(
        &self,
        caller: &Editor,
        link: &Record,
        follow_up: &FollowUp,
        dry_run: bool,
    ) -> Result<bool> {
        let id = link.link.id;
        let mut codes = Vec::new();
        for code in follow_up.codes.iter().filter(|code| !has_code(link, code)) {
            if !self.codes.has_dropped(link, code).await? {
                codes.push(code);
            }
        }
        let held_clicks = link.details.as_ref().map_or(0, |held| held.earlier_clicks);
        let mut clicks = follow_up.clicks;
        if clicks > held_clicks && follow_up.origin.includes_clicks_here {
            let counted = self.reports.counts(&[id], self.context.now()).await?;
            clicks = clicks.saturating_sub(counted.iter().map(|counts| counts.clicks).sum());
        } else if clicks > held_clicks
            && let Some(mark) = self.stored_links.visit_mark(id).await?
        {
            // The file's count includes the visits that have come in one by one.
            clicks = clicks.saturating_sub(mark.visits);
        }
        let has_more_uses = follow_up.used_clicks > 0
            && self
                .stored_links
                .uses(vec![id])
                .await?
                .get(&id)
                .is_none_or(|&used| used < follow_up.used_clicks);
        let is_changed = !codes.is_empty() || clicks > held_clicks || has_more_uses;
        if link.codes().len() + codes.len() > limits::CODES_OF_A_LINK {
            return Err(lacks_a_code(too_many_codes().into()));
        }
        if dry_run {
            return Ok(is_changed);
        }

        if has_more_uses {
            self.stored_links.raise_uses(id, follow_up.used_clicks).await?;
        }
        for &code in &codes {
            let add = Edit::AddCode(code.clone());
            self.link_updater
                .change(caller, &link.shown_code().name(), add)
                .await
                .map_err(lacks_a_code)?;
        }
        let shown = follow_up.shown.as_ref().filter(|code| codes.contains(code));
        if clicks > held_clicks || shown.is_some() {
            let change = |now: &mut Record| {
                let is_this_link = now.link.id == id;
                let Some(details) = now.details.as_mut().filter(|_| is_this_link) else {
                    return Ok(());
                };
                details.earlier_clicks = details.earlier_clicks.max(clicks);
                details.codes.sort_by_key(|code| shown.is_none_or(|shown| !overlap(code, shown)));
                now.updated_by = caller.signature();
                Ok(())
            };
            self.link_updater.change_row(&link.link.key(), change).await?;
        }
        Ok(is_changed)
    }
}

/// A date of creation is enough to tell, since it outlasts edits.
fn was_made_from(link: &Record, draft: &Draft) -> bool {
    let (Some(held), row) = (&link.details, &draft.details) else { return false };
    held.long_url == row.long_url
        && match draft.created_at {
            Some(created_at) => created_at == link.link.created_at,
            None => {
                let has_its_case_rule =
                    |code: &Code| code.is_caseless >= link.link.code.is_caseless;
                draft.chosen_code().is_some_and(has_its_case_rule)
                    && (&held.title, &held.note, &held.tags, held.expires_at)
                        == (&row.title, &row.note, &row.tags, row.expires_at)
                    && held.extras.options == row.extras.options
            }
        }
}

/// Under either case rule.
pub fn has_code(link: &Record, code: &Code) -> bool {
    link.codes().iter().any(|held| overlap(held, code))
}

/// Whether some spelling leads to both.
fn overlap(one: &Code, other: &Code) -> bool {
    one.folded() == other.folded()
        && (one.is_caseless || other.is_caseless || one.text == other.text)
}

fn lacks_a_code(error: Error) -> Error {
    let Error::Refused(problem) = error else { return error };
    let detail = format!("The link is in, but lacks one of its codes. {problem}");
    Problem { detail, ..problem }.into()
}
