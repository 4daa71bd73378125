//! What a list row shows of a link's clicks, and which of its blocks its rollups still lack.

use std::collections::BTreeMap;

use model::LinkId;
use serde::{Deserialize, Serialize};
use store::{Cell, LOOSE_BLOCKS, Result, Row, Table, Version, Write};

use super::{Block, VALUE, encode, or_restart, read};
use crate::keys::{Day, Shard};

pub const RECENT_DAYS: u32 = 14;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Totals {
    pub life: Life,
    pub clicks: u64,
    pub bots: u64,
    /// Of the last click by a person, in milliseconds since 1970.
    pub last_click: Option<i64>,
    /// Clicks on the latest days that had any.
    pub recent: BTreeMap<Day, u64>,
    /// Oldest first. Stored in a column of its own.
    #[serde(skip)]
    pub loose: Vec<Loose>,
}

/// A block that is in its link's totals and its owner's rollups, but not yet in its link's.
/// It is the only block of its link, day and epoch.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Loose {
    pub day: Day,
    pub shard: Shard,
    pub epoch: Version,
}

/// The marker that keeps late clicks from bringing a deleted link's statistics back.
/// Only a plan changes it, so every worker that applies a given plan sees the same one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Life {
    #[default]
    Counted,
    /// As format 2 wrote [`Self::ErasingFrom`], without the day.
    Erasing,
    Erased,
    /// Its clicks from this day on are still in its owner's rollups.
    ErasingFrom(Day),
}

impl Life {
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
    pub fn read(row: &Row) -> Result<Self> {
        let listed = Some(row.bytes(LOOSE_BLOCKS)).filter(|bytes| !bytes.is_empty());
        let loose =
            listed.map(|it| postcard::from_bytes(it).map_err(|_| row.damaged(LOOSE_BLOCKS)));
        Ok(Self { loose: or_restart(loose), ..read(row)? })
    }

    pub fn write(&self, link: LinkId, epoch: Version) -> Result<Write> {
        let loose = if self.loose.is_empty() { Vec::new() } else { encode(&self.loose)? };
        let cells =
            vec![Cell::new(LOOSE_BLOCKS, epoch, loose), Cell::new(VALUE, epoch, encode(self)?)];
        Ok(Write::put(Table::LinkTotals, link.to_string(), cells))
    }

    pub fn add(&mut self, day: Day, block: &Block<'_>) {
        let is_human = |click: &&super::Click| !block.profiles[usize::from(click.profile)].is_bot;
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
