//! What a list row shows of a link's clicks, and which of its blocks its rollups still lack.

use std::collections::BTreeMap;

use model::LinkId;
use serde::{Deserialize, Serialize};
use store::{
    Cell, Result, Row, Table, UNMERGED_BLOCKS, Version, Write,
    versioned::{Versioned, encode},
};

use super::{Block, VALUE, read};
use crate::keys::{Day, Shard};

pub const RECENT_DAYS: u32 = 14;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Totals {
    pub state: ErasureState,
    pub clicks: u64,
    pub bots: u64,
    /// Of the last click by a person, in milliseconds since 1970.
    pub last_click: Option<i64>,
    /// Clicks on the latest days that had any.
    pub recent: BTreeMap<Day, u64>,
    /// Oldest first. Stored in a column of its own.
    #[serde(skip)]
    pub unmerged: Vec<UnmergedBlock>,
}

/// A block that is in its link's totals and its owner's rollups, but not yet in its link's.
/// It is the only block of its link, day and epoch.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct UnmergedBlock {
    pub day: Day,
    pub shard: Shard,
    pub epoch: Version,
}

#[derive(Serialize, Deserialize)]
struct UnmergedList(Vec<UnmergedBlock>);

impl Versioned<'_> for Totals {
    const VERSION: u8 = 1;
}

impl Versioned<'_> for UnmergedList {
    const VERSION: u8 = 1;
}

/// The marker that keeps late clicks from bringing a deleted link's statistics back.
/// Only a commit changes it, so every worker that applies a given commit sees the same one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum ErasureState {
    #[default]
    Counted,
    /// As format 2 wrote [`Self::ErasingFrom`], without the day.
    Erasing,
    Erased,
    /// Its clicks from this day on are still in its owner's rollups.
    ErasingFrom(Day),
}

impl ErasureState {
    /// Whether the link's clicks on a day are in its owner's rollups.
    pub fn has_clicks_on(self, day: Day) -> bool {
        match self {
            Self::Counted | Self::Erasing => true,
            Self::ErasingFrom(first) => day >= first,
            Self::Erased => false,
        }
    }
}

impl Totals {
    /// With its unmerged blocks. A link with no row has had no clicks.
    pub fn read(row: Option<&Row>) -> Result<Self> {
        let Some(row) = row else { return Ok(Self::default()) };
        let unmerged = match row.bytes(UNMERGED_BLOCKS) {
            [] => Vec::new(),
            _ => row.decode::<UnmergedList>(UNMERGED_BLOCKS)?.0,
        };
        Ok(Self { unmerged, ..read(row)? })
    }

    pub fn write(&self, link: LinkId, epoch: Version) -> Result<Write> {
        // No blocks are an empty cell, which is how a backup knows it.
        let unmerged = match self.unmerged.as_slice() {
            [] => Vec::new(),
            blocks => encode(&UnmergedList(blocks.to_vec()))?,
        };
        let cells = vec![
            Cell::new(UNMERGED_BLOCKS, epoch, unmerged),
            Cell::new(VALUE, epoch, encode(self)?),
        ];
        Ok(Write::put(Table::LinkTotals, link.to_string(), cells))
    }

    pub fn add(&mut self, day: Day, block: &Block<'_>) {
        let is_human = |click: &&super::StoredClick| !block.is_bot(click);
        let clicks = block.clicks.iter().filter(is_human).count() as u64;
        self.clicks += clicks;
        self.bots += block.clicks.len() as u64 - clicks;
        if let Some(last) = block.clicks.iter().rfind(is_human) {
            self.last_click = self.last_click.max(Some(day.start_millis() + i64::from(last.at)));
            *self.recent.entry(day).or_default() += clicks;
            if self.recent.len() > RECENT_DAYS as usize {
                self.recent.pop_first();
            }
        }
    }
}
