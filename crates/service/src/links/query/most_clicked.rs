//! Finds a large workspace's most clicked links without reading the others.

use std::collections::HashSet;

use clicks::most_clicked::{self, FEWEST_CLICKS};
use model::{LinkId, WorkspaceId};
use store::{Fields, KeyRange, Table, Write, boxed};

use super::{LinkFinder, filter::Filter, list::Nearest};
use crate::{Result, stored_link::earlier_clicks};

const HINTS_AT_ONCE: usize = 200;
/// Past this many, reading every link is hardly slower.
const MOST_HINTS: usize = 5000;

fn complete_key(owner: WorkspaceId) -> String {
    format!("{owner}#complete")
}

impl LinkFinder {
    /// `nearest` with this owner's links offered, or `None` if only reading them all can tell.
    #[boxed]
    pub(super) async fn offer_most_clicked(
        &self,
        owner: WorkspaceId,
        filter: &Filter,
        mut nearest: Nearest,
    ) -> Result<Option<Nearest>> {
        if filter.only.is_some() || !self.has_most_clicked(owner).await? {
            return Ok(None);
        }
        let mut pages =
            self.store.pages(Table::MostClicked, most_clicked::of_owner(owner), HINTS_AT_ONCE);
        let mut seen = HashSet::new();
        // A link that is not reached yet has at most `most` counted clicks, and as many imported.
        let is_settled =
            |nearest: &Nearest, most: u64| nearest.is_closed_to(most.saturating_mul(2));
        while let Some(hints) = pages.next().await? {
            let (mut ids, mut keys, mut most) = (Vec::new(), Vec::new(), u64::MAX);
            for hint in hints {
                let id;
                (id, most) = most_clicked::read(&hint)?;
                if seen.insert(id) {
                    ids.push(id);
                    keys.push(hint.key);
                }
            }
            let links = self.stored_links.by_id(ids.clone()).await?;
            let missing = ids.into_iter().zip(keys).filter(|(id, _)| !links.contains_key(id));
            if seen.len() > MOST_HINTS || !self.drop_hints(missing.collect()).await? {
                return Ok(None);
            }
            let mut filter = filter.clone();
            filter.only = Some(links.values().map(|it| it.link.index_key()).collect());
            if let Some(rows) =
                self.scan(KeyRange::under(owner), filter, HINTS_AT_ONCE).next().await?
            {
                nearest.offer(self.counts_of(&rows).await?, rows);
            }
            if is_settled(&nearest, most) {
                return Ok(Some(nearest));
            }
        }
        Ok(is_settled(&nearest, FEWEST_CLICKS - 1).then_some(nearest))
    }

    /// Says whether all of these links have been deleted. Any other is only late for its index.
    async fn drop_hints(&self, hints: Vec<(LinkId, String)>) -> Result<bool> {
        let (ids, keys): (Vec<_>, Vec<_>) = hints.into_iter().unzip();
        let erased = keys.into_iter().zip(self.reports.erased(&ids).await?).filter(|it| it.1);
        let deletes: Vec<_> =
            erased.map(|(key, _)| Write::delete(Table::MostClicked, key)).collect();
        let are_all = deletes.len() == ids.len();
        self.store.write_all(deletes).await?;
        Ok(are_all)
    }

    async fn has_most_clicked(&self, owner: WorkspaceId) -> Result<bool> {
        Ok(self.store.get(Table::MostClicked, &complete_key(owner)).await?.is_some())
    }

    /// Adds, once and in the background, the links that were clicked before this index existed.
    pub(super) async fn complete_most_clicked(&self, owner: WorkspaceId) -> Result<()> {
        if self.has_most_clicked(owner).await? {
            return Ok(());
        }
        let (store, reports, now) =
            (self.store.patient(), self.reports.clone(), self.context.now());
        self.outlines.in_background(async move {
            let mut pages = store.pages(Table::UserUrls, KeyRange::under(owner), 2000);
            while let Some(rows) = pages.next().await? {
                let ids = rows
                    .iter()
                    .map(|row| row.required("link_id"))
                    .collect::<store::Result<Vec<_>>>()?;
                let mut hints = Vec::new();
                for ((row, counts), id) in
                    rows.iter().zip(reports.counts(&ids, now).await?).zip(ids)
                {
                    hints.extend(most_clicked::row(
                        owner,
                        id,
                        counts.clicks.max(earlier_clicks(row)?),
                    ));
                }
                store.write_all(hints).await?;
            }
            Ok(store
                .write(Fields::new().text("value", true).put(
                    Table::MostClicked,
                    complete_key(owner),
                    1,
                ))
                .await?)
        });
        Ok(())
    }
}
