//! Turns stored blocks into the table's rows, as lines of JSON.

use std::{collections::HashMap, fmt::Write as _, sync::Arc};

use model::{Dimension, LinkId};
use serde_json::json;
use store::{Error, Result, Row, Version};

use crate::{
    keys::LinkDay,
    summary::{Block, Profile, VALUE},
};

const BYTES_AT_ONCE: usize = 1 << 20;
/// In 2096. A `DateTime` ends ten years later, and would wrap round.
const LAST_SECOND: i64 = 4_000_000_000;

pub type Codes = Arc<HashMap<LinkId, String>>;

#[derive(Default)]
pub struct Lines {
    pub text: String,
    pub count: u64,
}

impl Lines {
    /// Takes only some of the blocks, since a click's line is thirty times its stored size.
    pub fn take_from(blocks: &mut Vec<Row>, codes: &Codes) -> Result<Self> {
        let mut lines = Self::default();
        while lines.text.len() < BYTES_AT_ONCE
            && let Some(row) = blocks.pop()
        {
            match lines.add(&row, codes) {
                // Only its own clicks are lost, where failing would hold up the copy for ever.
                Err(error @ Error::Damaged(_)) => {
                    tracing::error!(%error, key = %row.key, "a damaged block is not copied");
                }
                added => added?,
            }
        }
        Ok(lines)
    }

    fn add(&mut self, row: &Row, codes: &Codes) -> Result<()> {
        let (of, epoch, index) = place_of(row)?;
        let block = Block::decode(row.bytes(VALUE))?;
        let shared_columns = |profile: &Profile| {
            let mut columns = json!({
                "workspace_id": of.owner.to_string(),
                "link_id": of.link.to_string(),
                "short_code": codes.get(&of.link).map_or("", String::as_str),
                "is_bot": u8::from(profile.is_bot),
                "variant": profile.variant,
                "epoch": epoch,
            });
            for dimension in Dimension::ALL {
                columns[dimension.name()] = block.value(profile, dimension).into();
            }
            columns.to_string()
        };
        let profiles: Vec<_> = block.profiles.iter().map(shared_columns).collect();
        for (position, click) in (index * Block::CAPACITY..).zip(&block.clicks) {
            let at = of.day.start_millis() + i64::from(click.at);
            let (time, millisecond) = ((at / 1000).min(LAST_SECOND), at % 1000);
            let rest = profiles[usize::from(click.profile)].trim_start_matches('{');
            // A string takes all that is written to it.
            let _ = writeln!(
                self.text,
                r#"{{"time":{time},"millisecond":{millisecond},"position":{position},{rest}"#
            );
            self.count += 1;
        }
        Ok(())
    }
}

/// Whose a block is, its epoch and its index.
pub fn place_of(block: &Row) -> Result<(LinkDay, Version, usize)> {
    let parse = |key: &str| {
        let index = key.rsplit('#').next()?.parse::<usize>().ok()?;
        Some((LinkDay::of_block(key)?, LinkDay::epoch_of_block(key)?, index))
    };
    parse(&block.key).ok_or_else(|| block.damaged("key"))
}
