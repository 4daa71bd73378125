//! Reads links' or an owner's rollups, and the blocks that they may still lack.

use std::{collections::BTreeMap, ops::Range};

use foldhash::HashMap;
use futures::{
    StreamExt, TryStreamExt,
    stream::{self, BoxStream},
};
use model::LinkId;
use store::{Error, KeyRange, Row, Store, Table, Version};

use super::{Scope, Window};
use crate::{
    Result,
    keys::{self, Day, LinkDay, QUARTER_MILLIS, QUARTERS_IN_A_DAY, Quarter},
    summary::{Block, StoredClick, Totals, VALUE},
};

const ROWS_AT_ONCE: usize = 400;
const SCANS_AT_ONCE: usize = 16;

/// The unmerged blocks of one link and day.
pub struct LinkBlocks {
    pub link: LinkId,
    pub day: Day,
    /// Each with its epoch.
    rows: Vec<(Version, Row)>,
    /// The versions of the rollups that a report has added: the day's, or else its quarters'.
    /// A merge may pass while it reads, and a rollup holds the blocks up to its version.
    day_added: Version,
    quarters_added: BTreeMap<Quarter, Version>,
}

/// By the key of the day's rollup.
#[derive(Default)]
pub struct Unmerged(pub HashMap<String, LinkBlocks>);

/// Every scope's daily rows, in pages and in no order, with their unmerged blocks.
pub async fn read_days<'a>(
    store: &'a Store,
    scopes: &[Scope],
    days: Range<Day>,
) -> Result<(BoxStream<'a, Result<Vec<Row>>>, Unmerged)> {
    // Before any rollup is read, or a merge could pass between the two unseen.
    let links = scopes.iter().filter_map(|scope| scope.link()).map(|link| link.to_string());
    let totals = store.get_many(Table::LinkTotals, links.collect()).await?;
    let (mut ranges, mut listed) = (Vec::new(), Vec::new());
    for scope in scopes {
        let subject = scope.subject();
        if let Scope::Link { link, owner } = *scope {
            let Some(row) = totals.get(&subject) else { continue };
            let blocks = Totals::read(Some(row))?.unmerged.into_iter();
            listed.extend(
                blocks
                    .filter(|it| days.contains(&it.day))
                    .map(|it| (LinkDay { owner, day: it.day, link }.block(it.epoch, 0), link, it)),
            );
        }
        ranges.push(keys::rollups(subject, days.start.0..days.end.0));
    }

    let keys = listed.iter().map(|(key, ..)| key.clone()).collect();
    let mut rows = store.get_many(Table::ClickBlocks, keys).await?;
    let mut unmerged = Unmerged::default();
    for (key, link, block) in listed {
        let of_day = unmerged.0.entry(keys::rollup(link, block.day.0, block.shard));
        let of_day = of_day.or_insert_with(|| LinkBlocks {
            link,
            day: block.day,
            rows: Vec::new(),
            day_added: 0,
            quarters_added: BTreeMap::new(),
        });
        // One is missing for a stalled worker, or if it was written during a live backup.
        of_day.rows.extend(rows.remove(&key).map(|row| (block.epoch, row)));
    }
    Ok((scan(store, Table::DayRollups, ranges), unmerged))
}

pub fn scan(store: &Store, table: Table, ranges: Vec<KeyRange>) -> BoxStream<'_, Result<Vec<Row>>> {
    let pages = |range| {
        let pages = stream::try_unfold(store.pages(table, range, ROWS_AT_ONCE), |mut it| async {
            Ok::<_, Error>(it.next().await?.map(|rows| (rows, it)))
        });
        pages.err_into().boxed()
    };
    let scans: Vec<_> = ranges.into_iter().map(pages).collect();
    stream::iter(scans).flatten_unordered(SCANS_AT_ONCE).boxed()
}

impl Unmerged {
    pub fn note_day_added(&mut self, row: &Row) {
        if let Some(blocks) = self.0.get_mut(&row.key) {
            blocks.day_added = row.version();
        }
    }

    pub fn note_quarter_added(&mut self, row: &Row) {
        let Some((quarter, shard)) = keys::parse_rollup(&row.key) else { return };
        let subject = keys::subject_of_rollup(&row.key);
        let key = keys::rollup(subject, quarter / QUARTERS_IN_A_DAY, shard);
        if let Some(blocks) = self.0.get_mut(&key) {
            blocks.quarters_added.insert(quarter, row.version());
        }
    }
}

impl LinkBlocks {
    /// Hands over each block with its clicks in the window: those that the added rollups lack, and
    /// those that they hold.
    pub fn each<'a>(
        &'a self,
        window: &Window,
        mut take: impl FnMut(&Block<'a>, Vec<&StoredClick>, Vec<&StoredClick>),
    ) -> store::Result<()> {
        let quarter = |click: &StoredClick| self.day.quarter(click.at / QUARTER_MILLIS);
        for (epoch, row) in &self.rows {
            let block = match Block::decode(row.bytes(VALUE)) {
                // Its merge leaves it out too, and logs that.
                Err(Error::Damaged(_)) => continue,
                block => block?,
            };
            let inside = block.clicks.iter().filter(|it| window.quarters.contains(&quarter(it)));
            let (lacking, held) = inside.partition(|click| {
                self.quarters_added.get(&quarter(click)).unwrap_or(&self.day_added) < epoch
            });
            take(&block, lacking, held);
        }
        Ok(())
    }
}
