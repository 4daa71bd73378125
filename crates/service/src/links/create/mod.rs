//! Shortening, one link or many.

mod anonymous;
mod group;
mod placement;
mod reuse;
mod title_queue;

use std::{collections::HashMap, sync::Arc};

use clicks::LinkCounts;
use futures::{StreamExt, stream};
use model::{Link, NewLink, Problem, ProblemCode, limits};
use store::Store;
use use_case::use_case;

pub use self::title_queue::WAITING_TITLES;
pub(crate) use self::{
    group::{CreateOutcome, GroupWriter},
    placement::Placement,
    reuse::ReuseLocks,
    title_queue::{TitleQueue, Untitled},
};
use super::{
    fingerprint::Fingerprint,
    query::LinkFinder,
    seed::{Seed, Seeds, check_key},
    validate::{Draft, LinkValidator},
};
use crate::{
    Error, Result, context::Context, limits::RateLimits, policy::Policies, roles::Editor,
    settings::Settings, stored_link::StoredLinks,
};

/// Each takes a hash, for which people who are signing in would have to wait.
pub const PASSWORDS_IN_A_BULK: usize = 50;
const REUSES_AT_ONCE: usize = 32;

pub struct Created {
    pub link: Link,
    /// It is an earlier link to the same destination, and nothing was created.
    pub is_reused: bool,
    /// An earlier request with the same idempotency key created it.
    pub is_replayed: bool,
}

pub struct LinkCreator {
    pub(crate) store: Store,
    pub(crate) context: Context,
    pub(crate) settings: Arc<Settings>,
    pub(crate) rate_limits: Arc<RateLimits>,
    pub(crate) stored_links: Arc<StoredLinks>,
    pub(crate) policies: Arc<Policies>,
    pub(crate) seeds: Arc<Seeds>,
    pub(crate) link_validator: Arc<LinkValidator>,
    pub(crate) link_finder: Arc<LinkFinder>,
    pub(crate) title_queue: Arc<TitleQueue>,
    pub(crate) group_writer: Arc<GroupWriter>,
    pub(crate) reuse_locks: ReuseLocks,
}

impl LinkCreator {
    /// Returns once the link is durable.
    #[use_case]
    pub async fn create(&self, caller: &Editor, new: NewLink) -> Result<Created> {
        self.create_once(caller, new, None).await
    }

    /// However often it is called with one `key`, there is one link.
    #[use_case]
    pub async fn create_once(
        &self,
        caller: &Editor,
        new: NewLink,
        key: Option<&str>,
    ) -> Result<Created> {
        only(self.create_many(caller, vec![new], key).await?)
    }

    /// A result for each link, in order. One that is refused does not stop the others.
    #[use_case]
    pub async fn create_many(
        &self,
        caller: &Editor,
        links: Vec<NewLink>,
        key: Option<&str>,
    ) -> Result<Vec<Result<Created>>> {
        check_size(&links)?;
        key.map(check_key).transpose()?;
        let request = key.map(|key| (key, Fingerprint::of(&links)));
        self.create_checked(caller, links, request, Vec::new()).await
    }

    /// For a form that may be sent again, unchanged or not, after its answer was lost: each link
    /// is made once for an `attempt`. That must tell expiries apart, which are not compared here.
    #[use_case]
    pub async fn create_from_form(
        &self,
        caller: &Editor,
        links: Vec<NewLink>,
        attempt: Option<String>,
    ) -> Result<Vec<Result<Created>>> {
        check_size(&links)?;
        let mut seeds = Vec::new();
        if let Some(attempt) = attempt {
            let seed =
                self.seeds.of_imports(caller.workspace(), false).await?.with("form").with(attempt);
            let mut copies = HashMap::<Seed, usize>::new();
            for link in &links {
                let seed = seed.of_link(NewLink { expires_at: None, ..link.clone() });
                let copy = copies.entry(seed.clone()).or_default();
                *copy += 1;
                seeds.push(seed.with(copy.to_string()));
            }
        }
        let reworded = |error| match error {
            Error::Refused(Problem { code: code @ ProblemCode::KeyReused, .. }) => Error::new(
                code,
                "An earlier try made this link, and it has been deleted since. Send it again for a new one.",
            ),
            other => other,
        };
        let results = self.create_checked(caller, links, None, seeds).await?;
        Ok(results.into_iter().map(|result| result.map_err(reworded)).collect())
    }

    /// Repeats are known by the `request` with its key, or else by a seed for each link.
    async fn create_checked(
        &self,
        caller: &Editor,
        links: Vec<NewLink>,
        request: Option<(&str, Fingerprint)>,
        mut seeds: Vec<Seed>,
    ) -> Result<Vec<Result<Created>>> {
        let reuses: Vec<bool> = links.iter().map(|link| link.reuse == Some(true)).collect();

        let policy = self.policies.current().await?;
        let mut drafts = Vec::with_capacity(links.len());
        for new in links {
            drafts.push(self.link_validator.draft(caller.member(), &policy, new, false).await);
        }
        self.link_validator.screen_drafts(&mut drafts).await;
        // A request that is wrong throughout does not spend its key.
        if let Some((key, request)) = request.filter(|_| drafts.iter().any(Result::is_ok)) {
            let seed = self.seeds.of_key(caller.workspace(), key, &request).await?;
            seeds = (0..drafts.len()).map(|index| seed.with(index.to_string())).collect();
        }
        for (draft, seed) in drafts.iter_mut().zip(seeds) {
            if let Ok(draft) = draft {
                draft.seed = Some(seed);
            }
        }

        let (alone, together): (Vec<_>, Vec<_>) =
            drafts.into_iter().enumerate().partition(|(index, _)| reuses[*index]);
        let (indexes, drafts): (Vec<_>, Vec<_>) = together.into_iter().unzip();
        let mut results: Vec<_> =
            indexes.into_iter().zip(self.create_group(caller, drafts).await?).collect();
        let reuse = |(index, draft): (usize, Result<Draft>)| async move {
            (index, async { self.reuse_or_create(caller, draft?).await }.await)
        };
        results.extend(
            stream::iter(alone).map(reuse).buffered(REUSES_AT_ONCE).collect::<Vec<_>>().await,
        );
        results.sort_by_key(|(index, _)| *index);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    }

    async fn reuse_or_create(&self, caller: &Editor, draft: Draft) -> Result<Created> {
        let _lock = self.reuse_locks.take(caller.workspace().id, &draft.details.long_url).await;
        match self.live_link_like(caller.member(), &draft).await? {
            Some(link) => Ok(Created { link, is_reused: true, is_replayed: false }),
            None => only(self.create_group(caller, vec![Ok(draft)]).await?),
        }
    }

    async fn create_group(
        &self,
        caller: &Editor,
        drafts: Vec<Result<Draft>>,
    ) -> Result<Vec<Result<Created>>> {
        let mut results = Vec::with_capacity(drafts.len());
        for created in self.group_writer.write(caller, drafts, None).await? {
            results.push(async { self.announce(caller, created?).await }.await);
        }
        Ok(results)
    }

    async fn announce(&self, caller: &Editor, created: CreateOutcome) -> Result<Created> {
        let (link, is_replayed) = match created {
            CreateOutcome::Created(record) => {
                self.title_queue.push(&record);
                let maker = caller.member().user().email.clone();
                (self.link_finder.present(record, LinkCounts::default(), maker)?, false)
            }
            CreateOutcome::Present(record) => (
                self.link_finder.present_counted(record, Some(caller.member().user())).await?,
                true,
            ),
        };
        Ok(Created { link, is_reused: false, is_replayed })
    }
}

fn check_size(links: &[NewLink]) -> Result<(), Problem> {
    if !(1..=limits::BULK_CREATES).contains(&links.len()) {
        let detail = format!("Send 1 to {} links at a time.", limits::BULK_CREATES);
        return Err(Problem::invalid("links", detail));
    }
    if links.iter().filter(|link| link.password.is_some()).count() > PASSWORDS_IN_A_BULK {
        let detail =
            format!("At most {PASSWORDS_IN_A_BULK} links of one request can have a password.");
        return Err(Problem::invalid("links", detail));
    }
    Ok(())
}

fn only<T>(mut results: Vec<Result<T>>) -> Result<T> {
    results.pop().unwrap_or_else(|| Err(Error::internal("a create has no result")))
}
