//! Stores links that come from elsewhere, with their codes, dates and counts.

mod again;
mod update;

use std::{collections::HashSet, sync::Arc};

use clicks::Reports;
use futures::{StreamExt, stream};
use link_files::RowUpdate;
use model::{LinkChange, LinkId, NewLink, Problem, Timestamp, limits};
use parking_lot::Mutex;
use store::{Store, boxed};
use tokio::task::coop::consume_budget;

use self::again::has_code;
pub(crate) use self::again::{RowContext, row_hash};
use super::{
    codes::{Availability, Codes, code_taken, too_many_codes},
    create::{CreateOutcome, GroupWriter, Placement},
    edit::LinkUpdater,
    indexes::Backlog,
    seed::Seeds,
    validate::{Draft, LinkValidator},
};
use crate::{
    Error, Result,
    activity::Activity,
    context::Context,
    policy::{Policies, Policy},
    roles::Editor,
    stored_link::{Alias, Code, StoredLinks},
};

/// Enough to share a commit.
const CHANGES_AT_ONCE: usize = 50;

#[derive(Clone, Debug, Default)]
pub struct Imported {
    /// Without an alias it gets a code that is the same each time that it is imported.
    pub new: NewLink,
    pub is_case_sensitive: bool,
    /// Each with its domain, and whether it is case-sensitive.
    pub more_codes: Vec<(String, Option<String>, bool)>,
    pub created_at: Option<Timestamp>,
    pub is_active: bool,
    pub is_archived: bool,
    pub earlier_clicks: u64,
    pub used_clicks: u64,
    pub update: Option<Box<RowUpdate>>,
}

/// What the batches of one import share.
pub struct ImportPass {
    pub dry_run: bool,
    pub backlog: Arc<Backlog>,
    /// In an import that updates: the links that earlier rows have made or named, which a later
    /// row leaves alone.
    pub settled: Option<Mutex<HashSet<LinkId>>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImportOutcome {
    Created,
    /// The caller has it already.
    Present,
    /// The caller has it already, and it gains clicks or codes, or is updated.
    Updated,
    /// It takes the place of a link that an earlier import made from another domain's row.
    Replaced,
}

/// What follows once the link itself is stored. Importing it again finishes this.
#[derive(Default)]
pub struct FollowUp {
    pub codes: Vec<Code>,
    /// The one of them that the link is to be shown under.
    pub shown: Option<Code>,
    pub clicks: u64,
    pub used_clicks: u64,
    pub origin: RowContext,
    /// The row's outcome, if it has taken its code back from another link.
    reclaimed: Option<ImportOutcome>,
    update: Option<Box<RowUpdate>>,
    is_updated: bool,
}

pub struct LinkImporter {
    pub(crate) store: Store,
    pub(crate) context: Context,
    pub(crate) activity: Arc<Activity>,
    pub(crate) reports: Arc<Reports>,
    pub(crate) stored_links: Arc<StoredLinks>,
    pub(crate) policies: Arc<Policies>,
    pub(crate) codes: Arc<Codes>,
    pub(crate) seeds: Arc<Seeds>,
    pub(crate) link_validator: Arc<LinkValidator>,
    pub(crate) link_updater: Arc<LinkUpdater>,
    pub(crate) group_writer: Arc<GroupWriter>,
}

impl LinkImporter {
    /// An outcome for each link, in order, with what an update changes in it. An error for them all means that the store failed.
    #[boxed]
    pub(crate) async fn import(
        &self,
        caller: &Editor,
        links: Vec<(Imported, RowContext)>,
        pass: &ImportPass,
    ) -> Result<Vec<(Result<ImportOutcome>, Vec<LinkChange>)>> {
        let dry_run = pass.dry_run;
        let policy = self.policies.current().await?;
        let (mut drafts, mut follow_ups) = (Vec::new(), Vec::new());
        for (link, origin) in links {
            let mut follow_up = FollowUp { origin, ..FollowUp::default() };
            drafts.push(self.draft_imported(caller, &policy, link, &mut follow_up).await);
            follow_ups.push(follow_up);
            consume_budget().await;
        }
        self.link_validator.screen_drafts(&mut drafts).await;
        self.seed_codeless(caller, &mut drafts, dry_run).await?;
        for (draft, follow_up) in drafts.iter_mut().zip(&mut follow_ups) {
            if let (Ok(draft), Some(rival)) = (draft, follow_up.origin.rival) {
                follow_up.reclaimed = self.reclaim_code(caller, draft, rival, dry_run).await?;
            }
        }
        self.find_stand_ins(caller, &mut drafts, &mut follow_ups).await?;
        let changes = self.update_named(caller, &mut drafts, &mut follow_ups, pass).await?;
        if dry_run {
            self.check_further_codes(caller, &mut drafts, &follow_ups).await?;
            return Ok(self
                .dry_run(caller, &drafts, &follow_ups)
                .await?
                .into_iter()
                .zip(changes)
                .collect());
        }
        let mut outcomes = Vec::with_capacity(drafts.len());
        while !drafts.is_empty() {
            let count = independent(&drafts, &follow_ups);
            let part = self.store_rows(
                caller,
                drafts.drain(..count).collect(),
                follow_ups.drain(..count).collect(),
                pass,
            );
            outcomes.extend(part.await?);
        }
        pass.backlog.clear_if_due().await;
        Ok(outcomes.into_iter().zip(changes).collect())
    }

    async fn store_rows(
        &self,
        caller: &Editor,
        mut drafts: Vec<Result<Draft>>,
        follow_ups: Vec<FollowUp>,
        pass: &ImportPass,
    ) -> Result<Vec<Result<ImportOutcome>>> {
        self.check_further_codes(caller, &mut drafts, &follow_ups).await?;
        let stored = self.group_writer.write(caller, drafts, Some(pass.backlog.clone())).await?;
        if let Some(settled) = &pass.settled {
            let id = |(CreateOutcome::Created(it) | CreateOutcome::Present(it)): &CreateOutcome| {
                it.link.id
            };
            settled.lock().extend(stored.iter().flatten().map(id));
        }
        let stored = stored.into_iter().map(|created| created.map(Some)).collect();
        self.complete_all(caller, stored, &follow_ups, false).await
    }

    async fn draft_imported(
        &self,
        caller: &Editor,
        policy: &Policy,
        mut link: Imported,
        follow_up: &mut FollowUp,
    ) -> Result<Draft> {
        if let Some(refusal) = follow_up.origin.refusal.take() {
            return Err(refusal.into());
        }
        let served = |domain: Option<String>| {
            domain.filter(|domain| policy.site(domain).is_some_and(|site| !site.is_removed))
        };
        link.new.domain = served(link.new.domain);
        let mut draft = self.link_validator.draft(caller.member(), policy, link.new, true).await?;
        if link.earlier_clicks > limits::CLICKS {
            let detail = format!("A link can bring at most {} clicks.", limits::CLICKS);
            return Err(Problem::invalid("earlier_clicks", detail).into());
        }
        if link.more_codes.len() >= limits::CODES_OF_A_LINK {
            return Err(too_many_codes().into());
        }
        for code in &mut draft.details.codes {
            code.is_caseless = !link.is_case_sensitive;
        }
        for (text, domain, is_case_sensitive) in link.more_codes {
            let domain =
                self.policies.domain_for(caller.member(), policy, served(domain).as_deref())?;
            let code = Code::chosen(&Alias::parse_imported(&text)?, domain);
            follow_up.codes.push(Code { is_caseless: !is_case_sensitive, ..code });
        }
        (follow_up.clicks, follow_up.used_clicks) = (link.earlier_clicks, link.used_clicks);
        follow_up.update = link.update;
        (draft.details.is_active, draft.details.is_archived) = (link.is_active, link.is_archived);
        draft.details.earlier_clicks = link.earlier_clicks;
        draft.created_at = link.created_at;
        Ok(draft)
    }

    /// Rows that say the same get the same seed, and so make one link.
    async fn seed_codeless(
        &self,
        caller: &Editor,
        drafts: &mut [Result<Draft>],
        dry_run: bool,
    ) -> Result<()> {
        let codeless = drafts.iter_mut().flatten().filter(|draft| draft.chosen_code().is_none());
        let codeless: Vec<_> = codeless.collect();
        if codeless.is_empty() {
            return Ok(());
        }
        let seed = self.seeds.of_imports(caller.workspace(), dry_run).await?;
        for draft in codeless {
            draft.seed = Some(seed.of_row(&draft.details, draft.created_at)?);
        }
        Ok(())
    }

    /// Refuses a row whole if one of its further codes cannot be had, before its link is made.
    async fn check_further_codes(
        &self,
        caller: &Editor,
        drafts: &mut [Result<Draft>],
        follow_ups: &[FollowUp],
    ) -> Result<()> {
        let further: Vec<_> = follow_ups.iter().flat_map(|follow_up| &follow_up.codes).collect();
        let mut availabilities =
            self.codes.availability(caller.workspace(), &further, None).await?.into_iter();
        for (draft, follow_up) in drafts.iter_mut().zip(follow_ups) {
            for (code, availability) in follow_up.codes.iter().zip(&mut availabilities) {
                let Ok(first) = draft.as_ref().map(Draft::chosen_code) else { continue };
                let refusal = match availability {
                    Availability::Free(_) => continue,
                    Availability::Held(link) if first.is_none_or(|it| has_code(&link, it)) => {
                        continue;
                    }
                    Availability::Held(_) => code_taken(code),
                    Availability::Refused(_)
                        if self.was_being_added(caller, first, code).await? =>
                    {
                        continue;
                    }
                    Availability::Refused(problem) => problem,
                };
                *draft = Err(refusal.into());
            }
        }
        Ok(())
    }

    /// Whether a code is reserved for the row's own link, by an import that died while adding it.
    async fn was_being_added(
        &self,
        caller: &Editor,
        first: Option<&Code>,
        code: &Code,
    ) -> Result<bool> {
        let Some(first) = first else { return Ok(false) };
        let Some((_, link)) = self.stored_links.named(&first.name()).await? else {
            return Ok(false);
        };
        let availability =
            self.codes.availability(caller.workspace(), &[code], Some(link.link.id)).await?.pop();
        Ok(matches!(availability, Some(Availability::Free(_))))
    }

    /// Against the store alone. Rows that repeat each other are for the caller to find.
    async fn dry_run(
        &self,
        caller: &Editor,
        drafts: &[Result<Draft>],
        follow_ups: &[FollowUp],
    ) -> Result<Vec<Result<ImportOutcome>>> {
        let sound: Vec<_> = drafts.iter().flatten().map(|draft| (draft, 0)).collect();
        let mut placements =
            self.group_writer.find_rows(caller.workspace(), &sound).await?.into_iter();
        let found = |draft: &Result<Draft>| {
            draft.as_ref().map_err(Clone::clone)?;
            match placements.next() {
                Some(Placement::Refused(problem)) => Err(problem.into()),
                Some(Placement::Present(link)) => Ok(Some(CreateOutcome::Present(link))),
                _ => Ok(None),
            }
        };
        self.complete_all(caller, drafts.iter().map(found).collect(), follow_ups, true).await
    }

    /// An outcome is `None` for a link that a dry run would create.
    async fn complete_all(
        &self,
        caller: &Editor,
        stored: Vec<Result<Option<CreateOutcome>>>,
        follow_ups: &[FollowUp],
        dry_run: bool,
    ) -> Result<Vec<Result<ImportOutcome>>> {
        let mut steps = Vec::new();
        for (created, follow_up) in stored.into_iter().zip(follow_ups) {
            steps.push(async move {
                match self.outcome(caller, created, follow_up, dry_run).await {
                    Err(error @ (Error::Store(_) | Error::Internal(_))) => Err(error),
                    outcome => Ok(outcome),
                }
            });
        }
        // Not `try_collect`, which would drop the changes that are under way at a failure.
        let outcomes: Vec<_> = stream::iter(steps).buffered(CHANGES_AT_ONCE).collect().await;
        outcomes.into_iter().collect()
    }

    async fn outcome(
        &self,
        caller: &Editor,
        created: Result<Option<CreateOutcome>>,
        follow_up: &FollowUp,
        dry_run: bool,
    ) -> Result<ImportOutcome> {
        let link = match created? {
            None => return Ok(ImportOutcome::Created),
            Some(CreateOutcome::Created(link)) => {
                return self
                    .complete(caller, &link, follow_up, dry_run)
                    .await
                    .map(|_| ImportOutcome::Created);
            }
            Some(CreateOutcome::Present(link)) => link,
        };
        let is_changed = self.complete(caller, &link, follow_up, dry_run).await?;
        Ok(follow_up.reclaimed.unwrap_or(if is_changed || follow_up.is_updated {
            ImportOutcome::Updated
        } else {
            ImportOutcome::Present
        }))
    }
}

/// How many of the first rows can be stored together. Further codes are added after the links
/// are made, so a row that competes for one has to wait until the earlier row is complete.
fn independent(drafts: &[Result<Draft>], follow_ups: &[FollowUp]) -> usize {
    let (mut firsts, mut further) = (HashSet::new(), HashSet::new());
    let competes = |(draft, follow_up): (&Result<Draft>, &FollowUp)| {
        let first = draft.as_ref().ok().and_then(Draft::chosen_code).map(Code::folded);
        let others: Vec<_> = follow_up.codes.iter().map(Code::folded).collect();
        let competes = first.iter().chain(&others).any(|code| further.contains(code))
            || others.iter().any(|code| firsts.contains(code));
        firsts.extend(first);
        further.extend(others);
        competes
    };
    drafts.iter().zip(follow_ups).position(competes).unwrap_or(drafts.len())
}
