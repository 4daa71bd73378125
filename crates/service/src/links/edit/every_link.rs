//! The work of jobs: one change to every link of some owners that passes a filter.

use futures::{StreamExt, stream};
use model::{Problem, ProblemCode, WorkspaceId};
use store::{KeyRange, Row, boxed};

use super::LinkUpdater;
use crate::{
    Error, Result,
    job_store::Progress,
    links::query::Filter,
    stored_link::{Identity, Record},
};

const AT_ONCE: usize = 32;
/// Links between two reports of progress.
const CHUNK: usize = 256;

impl LinkUpdater {
    #[boxed]
    pub(crate) async fn delete_all(
        &self,
        owners: &[WorkspaceId],
        progress: &Progress,
    ) -> Result<()> {
        let delete = |record: &mut Record| {
            (record.details, record.updated_by) = (None, String::new());
            true
        };
        self.change_every_link(owners, Filter::default(), progress, delete).await
    }

    /// The index may be behind, so `change` is given each link as it stands when it is written,
    /// and says whether that is still one of those meant.
    pub(crate) async fn change_every_link(
        &self,
        owners: &[WorkspaceId],
        filter: Filter,
        progress: &Progress,
        change: impl Fn(&mut Record) -> bool + Clone + Send + Sync + 'static,
    ) -> Result<()> {
        let act = |row: Row| {
            let (this, change) = (self.clone(), change.clone());
            async move {
                let listed = Identity::read(&row)?;
                let change = |record: &mut Record| match record.link.id == listed.id
                    && record.details.is_some()
                    && change(record)
                {
                    true => Ok(()),
                    false => Err(Error::new(ProblemCode::NotFound, "It has changed.")),
                };
                let changed = this.change_row(&listed.key(), change).await.map(drop);
                if let Err(Error::Refused(_)) = changed {
                    // The index is behind, and the job may be about to read it again.
                    this.indexes
                        .write_derived(&this.stored_links.at(&listed.key()).await?.1, None)
                        .await?;
                }
                changed
            }
        };
        self.for_every_link(owners, filter, progress, act).await
    }

    /// `act` is given a link's index row, and may find that the link has gone.
    pub(crate) async fn for_every_link<F>(
        &self,
        owners: &[WorkspaceId],
        filter: Filter,
        progress: &Progress,
        act: impl Fn(Row) -> F,
    ) -> Result<()>
    where
        F: Future<Output = Result<()>> + Send + 'static,
    {
        progress.set_left(self.link_finder.count(owners, &filter).await?).await?;
        for owner in owners {
            let mut scan = self.link_finder.scan(KeyRange::under(owner), filter.clone(), 500);
            while let Some(rows) = scan.next().await? {
                for chunk in rows.chunks(CHUNK) {
                    let acts: Vec<_> = chunk.iter().map(|row| act(row.clone())).collect();
                    let all = stream::iter(acts).buffer_unordered(AT_ONCE).collect::<Vec<_>>();
                    for outcome in self.context.to_the_end(async { Ok(all.await) }).await? {
                        match outcome {
                            Ok(()) => progress.add(1),
                            Err(Error::Refused(Problem {
                                code: ProblemCode::NotFound, ..
                            })) => progress.skip_one(),
                            Err(error) => return Err(error),
                        }
                    }
                }
            }
        }
        progress.finish();
        Ok(())
    }
}
