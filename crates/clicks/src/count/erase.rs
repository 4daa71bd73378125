//! Erases a deleted link's statistics, and takes its clicks out of its owner's.
//!
//! That changes counters, so it goes through the shard's head as counting does.

use std::collections::BTreeMap;

use model::{LinkId, UserId};
use serde::{Deserialize, Serialize};
use store::{Fields, KeyRange, Row, Store, Table, Version, Write};

use super::{
    fold::{loose_before, totals_of},
    head::{Head, Plan},
    subtract::{Counter, Delta, subtract},
};
use crate::{
    Result,
    keys::{self, Day, LinkDay},
    summary::{Life, Totals, VALUE, read},
};

/// A plan takes no further day once it is this large; the link's other days follow in the next.
const PLAN_BYTES: usize = 4 << 20;

/// The write that asks the workers to erase a link's statistics. It is safe to repeat.
pub fn erasure(link: LinkId, owner: UserId) -> Write {
    Fields::new().text("owner", owner).put(Table::Erasures, link.to_string(), 1)
}

/// Removes what is left under an owner once all their links are deleted. Returns false, and does
/// nothing, while the workers have yet to erase some of those.
pub async fn erase_owner(store: &Store, owner: UserId) -> Result<bool> {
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
pub fn requested(row: &Row) -> store::Result<(LinkId, UserId)> {
    Ok((row.key.parse().map_err(|_| row.damaged("key"))?, row.required("owner")?))
}

#[derive(Default, Serialize, Deserialize)]
pub struct Erasing {
    links: Vec<(LinkId, Life)>,
    /// The links' rollups, under the keys of their owners'.
    subtract: Vec<Delta>,
    rollups: Vec<(Counter, String)>,
    blocks: Vec<LinkDay>,
}

/// Goes as far with erasing these links, all of the head's shard, as one plan can.
pub async fn erase_some(head: &Head, links: &[(LinkId, UserId)]) -> Result<()> {
    let seen = head.settle().await?;
    let totals = totals_of(&head.store, links).await?;
    // Then their rollups are what their owners have to lose, and lead to all their blocks.
    let loose = loose_before(Day(u32::MAX), links, &totals);
    if !loose.is_empty() {
        return head.carry_out(Plan::Fold(loose), seen).await.map(drop);
    }
    let mut plan = Erasing::default();
    for &(link, owner) in links {
        let life = match totals.get(&link.to_string()).map(read::<Totals>).transpose()? {
            Some(totals) => plan.add_link(head, link, owner, totals.life).await?,
            None => Life::Erased,
        };
        plan.links.push((link, life));
        if life != Life::Erased {
            break;
        }
    }
    head.carry_out(Plan::Erase(plan), seen).await.map(drop)
}

/// Undoes what a stalled worker wrote for those of these links that have been erased: it deletes
/// their blocks among `blocks`, to which no rollup may lead, and asks for their erasure again.
pub async fn repeat_erasures(
    head: &Head,
    links: Vec<(LinkId, UserId)>,
    blocks: Vec<LinkDay>,
) -> Result<()> {
    let totals = totals_of(&head.store, &links).await?;
    let mut erased = BTreeMap::new();
    for (link, owner) in links {
        if let Some(row) = totals.get(&link.to_string())
            && read::<Totals>(row)?.life != Life::Counted
        {
            erased.insert(link, erasure(link, owner));
        }
    }
    for blocks in blocks.into_iter().filter(|of| erased.contains_key(&of.link)) {
        head.store.delete_range(Table::ClickBlocks, KeyRange::under(blocks)).await?;
    }
    Ok(head.store.write_all(erased.into_values().collect()).await?)
}

impl Erasing {
    /// Adds a link's days until the plan is full, and returns the state that it leaves it in.
    async fn add_link(
        &mut self,
        head: &Head,
        link: LinkId,
        owner: UserId,
        life: Life,
    ) -> Result<Life> {
        let mut size: usize = self.subtract.iter().map(|delta| delta.value.len()).sum();
        let mut pages = head.store.pages(Table::DayRollups, KeyRange::under(link), 50);
        while let Some(days) = pages.next().await? {
            for row in days {
                let day = Day(period_of(&row)?);
                if size > PLAN_BYTES {
                    return Ok(if life.has_clicks_on(day) { Life::ErasingFrom(day) } else { life });
                }
                let quarters = keys::rollups(link, day.quarter(0)..day.next().quarter(0));
                let quarters = head.store.scan(Table::QuarterRollups, quarters, usize::MAX).await?;
                let visitors = head.store.get(Table::DayVisitors, &row.key).await?;
                let rows = (quarters.into_iter().map(|row| (Counter::Quarter, row)))
                    .chain(visitors.map(|row| (Counter::DayVisitors, row)))
                    .chain([(Counter::Day, row)]);
                for (counter, row) in rows {
                    // What a late write brought back after its erasure is in no owner's rollup.
                    if let Some(cell) = row.cell(VALUE).filter(|_| life.has_clicks_on(day)) {
                        size += cell.value.len();
                        let key = keys::rollup(owner, period_of(&row)?, head.shard);
                        self.subtract.push(Delta { counter, key, value: cell.value.clone() });
                    }
                    self.rollups.push((counter, row.key));
                }
                self.blocks.push(LinkDay { owner, day, link });
            }
        }
        // A late write may have brought some of a day's rows back without the one that leads to them.
        if life != Life::Counted {
            for counter in [Counter::Quarter, Counter::DayVisitors] {
                let rows =
                    head.store.scan(counter.table(), KeyRange::under(link), usize::MAX).await?;
                self.rollups.extend(rows.into_iter().map(|row| (counter, row.key)));
            }
        }
        Ok(Life::Erased)
    }

    pub async fn apply(self, head: &Head, epoch: Version) -> Result<()> {
        let store = &head.store;
        let mut markers = Vec::new();
        for &(link, life) in &self.links {
            markers.push(Totals { life, ..Totals::default() }.write(link, epoch)?);
        }
        store.write_all(markers).await?;
        subtract(store, self.subtract, epoch).await?;
        for blocks in self.blocks {
            store.delete_range(Table::ClickBlocks, KeyRange::under(blocks)).await?;
        }
        let rollups = self.rollups.into_iter().map(|(kind, key)| Write::delete(kind.table(), key));
        let done = self.links.iter().filter(|(_, life)| *life == Life::Erased);
        let requests = done.map(|(link, _)| Write::delete(Table::Erasures, link.to_string()));
        store.write_all(rollups.collect()).await?;
        // Last, since a request is what brings a janitor back after a failure.
        Ok(store.write_all(requests.collect()).await?)
    }
}

fn period_of(row: &Row) -> store::Result<u32> {
    keys::parse_rollup(&row.key).map(|(period, _)| period).ok_or_else(|| row.damaged("key"))
}
