//! Individual clicks on one link on one day, compactly.

use foldhash::{HashMap, HashMapExt};
use model::{Dimension, LinkId};
use serde::{Deserialize, Serialize};
use store::{
    Error, Result,
    versioned::{Versioned, decode, encode},
};

use super::{Rollup, Sketch};
use crate::keys::QUARTER_MILLIS;

/// How many values describe a click: one for each [`Dimension`], in its order. It is part of
/// the layout of blocks and rollups, so another dimension needs a new version of each.
pub const VALUES: usize = Dimension::ALL.len();

/// All that is known of a click but its time and visitor. Many clicks share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Profile {
    pub is_bot: bool,
    pub variant: u8,
    /// Indexes into a list of names. The first name is empty, and means unknown.
    pub values: [u16; VALUES],
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct StoredClick {
    /// Milliseconds into the day. Stored as the gap after the click before.
    pub at: u32,
    /// 48 bits of the visitor's hash; all zero if there is none.
    pub visitor: [u8; 6],
    pub profile: u16,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Block<'a> {
    #[serde(borrow)]
    pub names: Vec<&'a str>,
    pub profiles: Vec<Profile>,
    /// In order of time.
    pub clicks: Vec<StoredClick>,
}

impl<'a> Versioned<'a> for Block<'a> {
    const VERSION: u8 = 1;
}

impl<'a> Block<'a> {
    /// The most clicks in a block, which bounds its row and keeps its indexes within 16 bits.
    pub const CAPACITY: usize = 8192;

    /// Encodes clicks, given in order of time, whose profiles refer to `names`.
    pub fn encode(
        clicks: impl Iterator<Item = (u32, [u8; 6], Profile)>,
        names: &'a [String],
    ) -> Result<Vec<u8>> {
        let mut block = Self { names: vec![""], profiles: Vec::new(), clicks: Vec::new() };
        let mut profile_indexes = HashMap::new();
        let mut name_indexes = HashMap::from_iter([(0, 0)]);
        let mut previous = 0;
        for (at, visitor, profile) in clicks {
            let profile = *profile_indexes.entry(profile).or_insert_with(|| {
                let values = profile.values.map(|name| {
                    *name_indexes.entry(name).or_insert_with(|| {
                        block.names.push(&names[usize::from(name)]);
                        (block.names.len() - 1) as u16
                    })
                });
                block.profiles.push(Profile { values, ..profile });
                (block.profiles.len() - 1) as u16
            });
            block.clicks.push(StoredClick { at: at - previous, visitor, profile });
            previous = at;
        }
        encode(&block)
    }

    /// Checks every index, so that users of the block need not.
    pub fn decode(bytes: &'a [u8]) -> Result<Self> {
        let mut block: Self = decode(bytes)?;
        let mut at: u32 = 0;
        let mut is_sound = true;
        for click in &mut block.clicks {
            at = at.saturating_add(click.at);
            click.at = at;
            is_sound &= usize::from(click.profile) < block.profiles.len();
        }
        let mut names = block.profiles.iter().flat_map(|profile| profile.values);
        is_sound &= names.all(|name| usize::from(name) < block.names.len());
        if !is_sound || at >= QUARTER_MILLIS * crate::keys::QUARTERS_IN_A_DAY {
            return Err(Error::Damaged("a block of clicks points outside itself".into()));
        }
        Ok(block)
    }

    pub fn value(&self, profile: &Profile, dimension: Dimension) -> &'a str {
        self.names[usize::from(profile.values[dimension as usize])]
    }

    pub fn is_bot(&self, click: &StoredClick) -> bool {
        self.profiles[usize::from(click.profile)].is_bot
    }

    /// Its clicks, a quarter hour at a time.
    pub fn by_quarter(&self) -> impl Iterator<Item = &[StoredClick]> {
        self.clicks.chunk_by(|a, b| a.at / QUARTER_MILLIS == b.at / QUARTER_MILLIS)
    }

    /// Adds some of this block's clicks to a rollup, which is left uncompacted, and to a sketch.
    pub fn add_to<'c>(
        &self,
        link: LinkId,
        clicks: impl Iterator<Item = &'c StoredClick>,
        rollup: &mut Rollup<'a>,
        visitors: &mut Sketch,
    ) {
        let before = rollup.clicks;
        let mut by_profile = vec![0; self.profiles.len()];
        for click in clicks {
            let is_bot = self.is_bot(click);
            rollup.count((click.at / QUARTER_MILLIS) as u8, is_bot);
            if !is_bot {
                by_profile[usize::from(click.profile)] += 1;
                visitors.insert(click.visitor);
            }
        }

        let mut by_name = vec![[0; VALUES]; self.names.len()];
        for (profile, clicks) in self.profiles.iter().zip(by_profile).filter(|(_, n)| *n > 0) {
            for (dimension, name) in profile.values.into_iter().enumerate() {
                by_name[usize::from(name)][dimension] += clicks;
            }
            if profile.variant > 0 {
                rollup.variants.push(profile.variant, clicks);
            }
        }
        for (name, counts) in self.names.iter().zip(by_name).skip(1) {
            for (ranking, clicks) in rollup.rankings.iter_mut().zip(counts) {
                ranking.push(name, clicks);
            }
        }
        rollup.links.push(link, rollup.clicks - before);
    }
}
