//! Edits a batch of links together, each with the checks and the history of an edit of its own.

use std::sync::Arc;

use model::{JobId, Problem};
use store::{Table, boxed};
use tokio::task::coop::consume_budget;

use super::{LinkUpdater, RACES, Revising, contested};
use crate::{
    Result,
    links::Backlog,
    stored_link::{Identity, JobMark, Record},
};

pub struct Editing<'a> {
    pub author: &'a str,
    pub job: Option<JobId>,
    pub dry_run: bool,
    pub backlog: &'a Arc<Backlog>,
}

/// Changes the link at an index of the batch, and says whether it is one of those meant.
pub type LinkEdit<'a> = dyn FnMut(usize, &mut Record) -> Result<bool, Problem> + Send + 'a;

pub struct Outcome {
    pub before: Record,
    /// The same as `before` if it needed no change.
    pub after: Result<Record, Problem>,
}

impl LinkUpdater {
    /// An outcome for each link, in order: `None` if it has gone, or is not meant. `edit` gets each
    /// as it stands, and again after a lost race.
    #[boxed]
    pub(crate) async fn change_many(
        &self,
        links: &[Identity],
        editing: &Editing<'_>,
        edit: &mut LinkEdit<'_>,
    ) -> Result<Vec<Option<Outcome>>> {
        let mut outcomes: Vec<_> = links.iter().map(|_| None).collect();
        let mut waiting: Vec<_> = (0..links.len()).collect();
        for _ in 0..RACES {
            let keys = waiting.iter().map(|&index| links[index].key()).collect();
            let (mut rows, mut drafts) =
                (self.store.patient().get_many(Table::Urls, keys).await?, Vec::new());
            for index in std::mem::take(&mut waiting) {
                let Some(row) = rows.remove(&links[index].key()) else { continue };
                let before = Record::read(&row)?;
                let mut after = before.clone();
                let is_there = before.link.id == links[index].id && before.details.is_some();
                match if is_there { edit(index, &mut after) } else { Ok(false) } {
                    Ok(true) => drafts.push((index, Revising { row, before, after })),
                    Ok(false) => {}
                    Err(problem) => outcomes[index] = Some(Outcome { before, after: Err(problem) }),
                }
                consume_budget().await;
            }

            let live =
                drafts.iter().filter_map(|(_, it)| Some((&it.before, it.after.details.as_ref()?)));
            let mut verdicts =
                self.link_validator.screen_edits(&live.collect::<Vec<_>>()).await.into_iter();
            let (mut befores, mut revisings) = (Vec::new(), Vec::new());
            for (index, mut it) in drafts {
                let verdict =
                    it.after.details.as_ref().and_then(|_| verdicts.next()).unwrap_or(Ok(()));
                if verdict.is_err() || editing.dry_run || it.after == it.before {
                    outcomes[index] =
                        Some(Outcome { before: it.before, after: verdict.map(|()| it.after) });
                    continue;
                }
                it.after.sign(&it.before, editing.author);
                if let Some(job) = editing.job.filter(|_| it.after.job_mark == it.before.job_mark) {
                    let earlier = it.before.version;
                    it.after.job_mark =
                        Some(JobMark { job, version: earlier + 1, earlier, undo: None });
                }
                befores.push((index, it.before.clone()));
                revisings.push(it);
                consume_budget().await;
            }

            let (this, backlog) = (self.clone(), editing.backlog.clone());
            let written = self
                .context
                .to_the_end(async move { this.revise_all(revisings, Some(&backlog)).await });
            for ((index, before), after) in befores.into_iter().zip(written.await?) {
                match after {
                    Some(after) => outcomes[index] = Some(Outcome { before, after: Ok(after) }),
                    None => waiting.push(index),
                }
            }
            if waiting.is_empty() {
                return Ok(outcomes);
            }
        }
        Err(contested())
    }
}
