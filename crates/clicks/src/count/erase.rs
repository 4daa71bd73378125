//! Erases a deleted link's statistics, and takes its clicks out of its owner's.
//!
//! That changes counters, so it goes through the shard's state as counting does.

use std::collections::BTreeMap;

use model::{LinkId, WorkspaceId};
use serde::{Deserialize, Serialize};
use store::{Fields, KeyRange, Row, Store, Table, Write, boxed};

use super::{
    deltas::{Counter, Delta, Sign, apply_deltas},
    merge::{totals_of, unmerged_before},
    outbox::Note,
    shard_state::{PendingCommit, ShardState},
    writer::CommitWriter,
};
use crate::{
    Result,
    keys::{self, Day, LinkDay},
    summary::{ErasureState, Totals, VALUE, read},
};

/// A commit takes no further day once it is this large; the link's other days follow in the next.
pub const COMMIT_BYTES: usize = 4 << 20;

/// The write that asks the workers to erase a link's statistics. It is safe to repeat.
pub fn erasure(link: LinkId, owner: WorkspaceId) -> Write {
    Fields::new().text("owner", owner).put(Table::Erasures, link.to_string(), 1)
}

/// Removes what is left under an owner once all their links are deleted. Returns false, and does
/// nothing, while the workers have yet to erase some of those.
#[boxed]
pub async fn erase_owner(store: &Store, owner: WorkspaceId) -> Result<bool> {
    let mut pages = store.pages(Table::Erasures, KeyRange::all(), 1000);
    while let Some(rows) = pages.next().await? {
        if rows.iter().any(|row| requested(row).is_ok_and(|(_, of)| of == owner)) {
            return Ok(false);
        }
    }
    for table in [Table::ClickBlocks, Table::QuarterRollups, Table::DayVisitors, Table::DayRollups]
    {
        store.delete_range(table, KeyRange::under(owner)).await?;
    }
    Ok(true)
}

/// The link and owner in a row that [`erasure`] wrote.
pub fn requested(row: &Row) -> store::Result<(LinkId, WorkspaceId)> {
    Ok((row.key.parse().map_err(|_| row.damaged("key"))?, row.required("owner")?))
}

#[derive(Default, Serialize, Deserialize)]
pub struct Erasing {
    links: Vec<(LinkId, ErasureState)>,
    /// The links' rollups, under the keys of their owners'.
    subtract: Vec<Delta>,
    rollups: Vec<(Counter, String)>,
    blocks: Vec<LinkDay>,
}

/// Goes as far with erasing these links, all of one shard, as one commit can.
pub async fn erase_some(shard_state: &ShardState, links: &[(LinkId, WorkspaceId)]) -> Result<()> {
    let seen = shard_state.finish_pending().await?;
    let totals = totals_of(&shard_state.store, links).await?;
    // Then their rollups are what their owners have to lose, and lead to all their blocks.
    let unmerged = unmerged_before(Day(u32::MAX), links, &totals)?;
    if !unmerged.is_empty() {
        return shard_state.commit(PendingCommit::Merge(unmerged), seen).await.map(drop);
    }
    let mut commit = Erasing::default();
    for &(link, owner) in links {
        let state = match totals.get(&link.to_string()).map(read::<Totals>).transpose()? {
            Some(totals) => commit.add_link(shard_state, link, owner, totals.state).await?,
            None => ErasureState::Erased,
        };
        commit.links.push((link, state));
        if state != ErasureState::Erased {
            break;
        }
    }
    shard_state.commit(PendingCommit::Erase(commit), seen).await.map(drop)
}

/// Undoes what a stalled worker wrote for those of these links that have been erased: it deletes
/// their blocks among `blocks`, to which no rollup may lead, and asks for their erasure again.
pub async fn repeat_erasures(
    store: &Store,
    links: Vec<(LinkId, WorkspaceId)>,
    blocks: Vec<LinkDay>,
) -> Result<()> {
    let totals = totals_of(store, &links).await?;
    let mut erased = BTreeMap::new();
    for (link, owner) in links {
        if let Some(row) = totals.get(&link.to_string())
            && read::<Totals>(row)?.state != ErasureState::Counted
        {
            erased.insert(link, erasure(link, owner));
        }
    }
    for blocks in blocks.into_iter().filter(|of| erased.contains_key(&of.link)) {
        store.delete_range(Table::ClickBlocks, KeyRange::under(blocks)).await?;
    }
    Ok(store.write_all(erased.into_values().collect()).await?)
}

impl Erasing {
    /// Adds a link's days until the commit is full, and returns the state that it leaves it in.
    async fn add_link(
        &mut self,
        shard_state: &ShardState,
        link: LinkId,
        owner: WorkspaceId,
        state: ErasureState,
    ) -> Result<ErasureState> {
        let mut size: usize = self.subtract.iter().map(|delta| delta.value.len()).sum();
        let mut pages = shard_state.store.pages(Table::DayRollups, KeyRange::under(link), 50);
        while let Some(days) = pages.next().await? {
            for row in days {
                let day = Day(period_of(&row)?);
                if size > COMMIT_BYTES {
                    return Ok(if state.has_clicks_on(day) {
                        ErasureState::ErasingFrom(day)
                    } else {
                        state
                    });
                }
                for (counter, row) in rollups_of_day(&shard_state.store, link, row).await? {
                    // What a late write brought back after its erasure is in no owner's rollup.
                    if let Some(cell) = row.cell(VALUE).filter(|_| state.has_clicks_on(day)) {
                        size += cell.value.len();
                        let key = keys::rollup(owner, period_of(&row)?, shard_state.shard);
                        self.subtract.push(Delta { counter, key, value: cell.value.clone() });
                    }
                    self.rollups.push((counter, row.key));
                }
                self.blocks.push(LinkDay { owner, day, link });
            }
        }
        // A late write may have brought some of a day's rows back without the one that leads to them.
        if state != ErasureState::Counted {
            for counter in [Counter::Quarter, Counter::DayVisitors] {
                let rows = shard_state
                    .store
                    .scan(counter.table(), KeyRange::under(link), usize::MAX)
                    .await?;
                self.rollups.extend(rows.into_iter().map(|row| (counter, row.key)));
            }
        }
        Ok(ErasureState::Erased)
    }

    pub async fn apply(self, writer: CommitWriter<'_>) -> Result<()> {
        let CommitWriter { store, epoch, .. } = writer;
        let mut markers = Vec::new();
        for &(link, state) in &self.links {
            markers.push(Totals { state, ..Totals::default() }.write(link, epoch)?);
        }
        writer.write_all(markers).await?;
        Note::of_erasure(&self.blocks).leave(writer).await?;
        apply_deltas(writer, Sign::Subtract, self.subtract).await?;
        for blocks in self.blocks {
            store.delete_range(Table::ClickBlocks, KeyRange::under(blocks)).await?;
        }
        let rollups = self.rollups.into_iter().map(|(kind, key)| Write::delete(kind.table(), key));
        let done = self.links.iter().filter(|(_, state)| *state == ErasureState::Erased);
        let requests = done.map(|(link, _)| Write::delete(Table::Erasures, link.to_string()));
        store.write_all(rollups.collect()).await?;
        // Last, since a request is what brings the clean-up back after a failure.
        Ok(store.write_all(requests.collect()).await?)
    }
}

/// All of a link's rollups for one day, given the daily one.
pub async fn rollups_of_day(
    store: &Store,
    link: LinkId,
    daily: Row,
) -> Result<Vec<(Counter, Row)>> {
    let day = Day(period_of(&daily)?);
    let quarters = keys::rollups(link, day.quarter(0)..day.next().quarter(0));
    let quarters = store.scan(Table::QuarterRollups, quarters, usize::MAX).await?;
    let visitors = store.get(Table::DayVisitors, &daily.key).await?;
    let rows = (quarters.into_iter().map(|row| (Counter::Quarter, row)))
        .chain(visitors.map(|row| (Counter::DayVisitors, row)))
        .chain([(Counter::Day, daily)]);
    Ok(rows.collect())
}

pub fn period_of(row: &Row) -> store::Result<u32> {
    keys::parse_rollup(&row.key).map(|(period, _)| period).ok_or_else(|| row.damaged("key"))
}
