//! Stores new links. A group shares its reads, its charge and its bulk writes; each code is
//! claimed by a conditional write of its own. One link is a group of one.

use std::sync::{
    Arc,
    atomic::{AtomicI64, Ordering},
};

use futures::{StreamExt, stream};
use model::{LinkId, Timestamp, count};
use store::{Store, boxed};

use super::placement::Placement;
use crate::{
    Error, Result,
    activity::Activity,
    context::Context,
    links::{
        codes::{Codes, FreeCode},
        events::{LinkEvents, PlannedMessages, PlannedWrite},
        indexes::{Backlog, Indexes, Intent, WRITES_AT_ONCE},
        quota::Quotas,
        validate::Draft,
    },
    roles::Editor,
    stored_link::{Details, Identity, Record, StoredLinks},
};

/// With 62^7 codes, this many collisions in a row mean that something is broken.
const ROUNDS: usize = 10;

pub enum CreateOutcome {
    Created(Record),
    /// It was there already.
    Present(Record),
}

/// The creation time of the latest link that this instance has acknowledged. Lists are ordered
/// by milliseconds, and one create can follow another within one.
#[derive(Default)]
pub struct CreationTimes(AtomicI64);

impl CreationTimes {
    fn next(&self, now: Timestamp) -> Timestamp {
        let now_millis = now.as_millisecond();
        let millis = (self.0.load(Ordering::Relaxed) + 1).clamp(now_millis, now_millis + 1000);
        Timestamp::from_millisecond(millis).unwrap_or(now)
    }
}

/// A draft that has no outcome yet.
struct Waiting {
    position: usize,
    draft: Draft,
    draws: u32,
}

/// A link that is paid for and about to be written.
struct Attempt {
    waiting: Waiting,
    record: Record,
    intent: Intent,
    free: FreeCode,
    nonce: u64,
}

enum Claim {
    Won,
    /// A rival wrote the row first.
    Lost,
    /// Its row was not written, and will not be.
    Failed(Error),
    /// Its row may land yet. The reconciler will see, and refund it if not.
    Unknown(Error),
}

#[derive(Default)]
struct Group {
    waiting: Vec<Waiting>,
    done: Vec<(usize, Result<CreateOutcome>)>,
    is_over_quota: bool,
    backlog: Option<Arc<Backlog>>,
}

#[derive(Clone)]
pub struct GroupWriter {
    pub(crate) store: Store,
    pub(crate) context: Context,
    pub(crate) activity: Arc<Activity>,
    pub(crate) stored_links: Arc<StoredLinks>,
    pub(crate) quotas: Arc<Quotas>,
    pub(crate) indexes: Arc<Indexes>,
    pub(crate) codes: Arc<Codes>,
    pub(crate) link_events: Arc<LinkEvents>,
    pub(crate) creation_times: Arc<CreationTimes>,
}

impl GroupWriter {
    /// An outcome for each draft, in order. It goes on to the end even if the caller hangs up.
    #[boxed]
    pub(crate) async fn write(
        &self,
        caller: &Editor,
        drafts: Vec<Result<Draft>>,
        backlog: Option<Arc<Backlog>>,
    ) -> Result<Vec<Result<CreateOutcome>>> {
        let mut group = Group { backlog, ..Group::default() };
        for (position, draft) in drafts.into_iter().enumerate() {
            match draft {
                Ok(draft) => group.waiting.push(Waiting { position, draft, draws: 0 }),
                Err(error) => group.done.push((position, Err(error))),
            }
        }
        let (this, caller) = (self.clone(), caller.clone());
        self.context
            .to_the_end(async move {
                for _ in 0..ROUNDS {
                    if !group.waiting.is_empty() {
                        this.round(&caller, &mut group).await;
                    }
                }
                let left = std::mem::take(&mut group.waiting);
                group.fail(left, &Error::internal("every code that was drawn is taken"));
                group.done.sort_by_key(|(position, _)| *position);
                Ok(group.done.into_iter().map(|(_, outcome)| outcome).collect())
            })
            .await
    }

    async fn round(&self, caller: &Editor, group: &mut Group) {
        let waiting = std::mem::take(&mut group.waiting);
        let drafts: Vec<_> =
            waiting.iter().map(|waiting| (&waiting.draft, waiting.draws)).collect();
        let placements = match self.find_rows(caller.workspace(), &drafts).await {
            Ok(placements) => placements,
            Err(error) => return group.fail(waiting, &error),
        };
        let mut with_codes = Vec::new();
        for (waiting, placement) in waiting.into_iter().zip(placements) {
            match placement {
                Placement::Free(free) => with_codes.push((waiting, free)),
                Placement::Present(link) => {
                    group.done.push((waiting.position, Ok(CreateOutcome::Present(link))))
                }
                Placement::Refused(problem) => group.fail([waiting], &problem.into()),
                Placement::DrawAgain => {
                    group.waiting.push(Waiting { draws: waiting.draws + 1, ..waiting })
                }
                Placement::Wait if group.is_over_quota => {
                    group.fail([waiting], &self.quotas.over_quota(caller.workspace()).into())
                }
                Placement::Wait => group.waiting.push(waiting),
            }
        }
        if !with_codes.is_empty() {
            self.charge_and_write(caller, with_codes, group).await;
        }
        group.waiting.sort_by_key(|waiting| waiting.position);
    }

    async fn charge_and_write(
        &self,
        caller: &Editor,
        mut with_codes: Vec<(Waiting, FreeCode)>,
        group: &mut Group,
    ) {
        let mut charge = match self.quotas.charge(caller.workspace(), with_codes.len()).await {
            Ok(charge) => charge,
            Err(error) => {
                return group.fail(with_codes.into_iter().map(|(waiting, _)| waiting), &error);
            }
        };
        if charge.granted < with_codes.len() {
            group.is_over_quota = true;
            let unpaid = with_codes.drain(charge.granted..).map(|(waiting, _)| waiting);
            group.fail(unpaid, &self.quotas.over_quota(caller.workspace()).into());
        }
        let now = self.creation_times.next(self.context.now());
        let attempt = |(mut waiting, free): (Waiting, FreeCode)| {
            let record = self.first_version(caller, &mut waiting.draft, &free, now);
            let intent = Intent {
                charged: Some(charge.row.clone()),
                ..self.indexes.new_intent(&record.link)
            };
            Attempt { waiting, record, intent, free, nonce: self.context.nonce() }
        };
        let mut attempts: Vec<_> = with_codes.into_iter().map(attempt).collect();
        let claims = self.claim_all(caller, &mut attempts).await;

        let (mut won, mut positions, mut refunds) = (Vec::new(), Vec::new(), Vec::new());
        for (Attempt { mut waiting, record, mut intent, .. }, claim) in
            attempts.into_iter().zip(claims)
        {
            if matches!(claim, Claim::Lost | Claim::Failed(_)) {
                (intent.charged, intent.is_applied) = (None, true);
                refunds.push(intent.save());
            }
            match claim {
                Claim::Won => {
                    positions.push(waiting.position);
                    won.push((record, intent));
                }
                Claim::Lost => {
                    waiting.draft.details.extras = record.details.unwrap_or_default().extras;
                    group.waiting.push(waiting);
                }
                Claim::Failed(error) | Claim::Unknown(error) => group.fail([waiting], &error),
            }
        }
        let can_wait = !self.link_events.wants_clicks(caller.workspace().id);
        self.indexes.follow_up_creates(&won, group.backlog.as_deref().filter(|_| can_wait)).await;
        if let Some((first, _)) = won.first() {
            let verb = if group.backlog.is_some() { "Imported" } else { "Created" };
            let text = || match won.len() as u64 - 1 {
                0 => format!("{verb} {}", first.shown_code().name()),
                others => format!(
                    "{verb} {} and {}",
                    first.shown_code().name(),
                    count(others, "other link")
                ),
            };
            self.activity.record(caller, text).await;
        }
        let (is_counted, count) = (charge.is_counted().await, refunds.len());
        if count > 0 && self.store.write_all(refunds).await.is_ok() && is_counted {
            self.quotas.refund(charge.row, count).await;
        }
        self.creation_times.0.fetch_max(now.as_millisecond(), Ordering::Relaxed);
        let created = won.into_iter().map(|(record, _)| Ok(CreateOutcome::Created(record)));
        group.done.extend(positions.into_iter().zip(created));
    }

    /// Takes the draft's extras, since a copy of a bulk create's rules can be 100 MiB.
    fn first_version(
        &self,
        caller: &Editor,
        draft: &mut Draft,
        free: &FreeCode,
        now: Timestamp,
    ) -> Record {
        let (code, former) = (free.code.clone(), free.former.as_ref().map(|(_, was)| was));
        let generation = former.map_or(0, |was| was.link.generation + 1);
        let id = match &draft.seed {
            Some(seed) => seed.link_id(&code.key(), generation),
            None => LinkId::draw(&self.context.random),
        };
        let extras = std::mem::take(&mut draft.details.extras);
        Record {
            details: Some(Details { codes: vec![code.clone()], extras, ..draft.details.clone() }),
            link: Identity {
                id,
                // A row never changes its owner, even if the caller has only inherited that one.
                owner: former.map_or(caller.workspace().id, |was| was.link.owner),
                code,
                created_at: draft.created_at.unwrap_or(now),
                generation,
            },
            version: former.map_or(0, |was| was.version) + 1,
            updated_at: now,
            updated_by: caller.signature(),
            created_by: caller.member().user().id,
            blocked: None,
            job_mark: None,
            pointer: None,
        }
    }

    async fn claim_all(&self, caller: &Editor, attempts: &mut [Attempt]) -> Vec<Claim> {
        let messages = match self.save_intents(attempts).await {
            Ok(messages) => messages,
            Err(error) => return attempts.iter().map(|_| Claim::Failed(error.clone())).collect(),
        };
        let claims: Vec<_> = attempts.iter().map(|attempt| self.claim(caller, attempt)).collect();
        let claims: Vec<_> = stream::iter(claims).buffered(WRITES_AT_ONCE).collect().await;
        let failed = attempts
            .iter()
            .zip(&claims)
            .filter(|(_, it)| matches!(it, Claim::Lost | Claim::Failed(_)));
        self.link_events.after(messages, failed.map(|(attempt, _)| attempt.nonce).collect()).await;
        claims
    }

    async fn save_intents(&self, attempts: &mut [Attempt]) -> Result<PlannedMessages> {
        let mut writes: Vec<_> = attempts.iter_mut().map(|attempt| attempt.intent.save()).collect();
        let planned = attempts.iter().map(|it| PlannedWrite {
            before: None,
            after: &it.record,
            nonce: it.nonce,
        });
        let messages = self.link_events.before(planned.collect(), &mut writes).await?;
        self.store.write_all(writes).await?;
        Ok(messages)
    }

    async fn claim(&self, caller: &Editor, attempt: &Attempt) -> Claim {
        let FreeCode { code, former, prefix } = &attempt.free;
        if attempt.waiting.draft.chosen_code().is_some()
            && let Err(error) =
                self.codes.claim_prefix(caller.workspace(), code, prefix.clone()).await
        {
            return Claim::Failed(error);
        }
        match self.stored_links.write(&attempt.record, former.clone(), attempt.nonce).await {
            Ok(true) => Claim::Won,
            Ok(false) => Claim::Lost,
            Err(error) if error.is_transient() => Claim::Unknown(error.into()),
            Err(error) => Claim::Failed(error.into()),
        }
    }
}

impl Group {
    fn fail(&mut self, drafts: impl IntoIterator<Item = Waiting>, error: &Error) {
        self.done.extend(drafts.into_iter().map(|waiting| (waiting.position, Err(error.clone()))));
    }
}
