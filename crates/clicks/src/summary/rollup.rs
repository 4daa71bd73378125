//! The sums for one link or one owner over a day or a quarter hour.

use model::LinkId;
use serde::{Deserialize, Serialize};
use store::versioned::Versioned;

use super::{Ranking, Sketch, VALUES};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Rollup<'a> {
    pub clicks: u64,
    pub bots: u64,
    /// For a day, its sketch's estimate, so that most reports need not read the sketch.
    pub visitors: u64,
    /// Only those with clicks or bots, in order.
    pub quarters: Vec<QuarterCount>,
    /// One for each dimension. Clicks that a ranking lacks have an unknown value.
    #[serde(borrow)]
    pub rankings: [Ranking<&'a str>; VALUES],
    pub links: Ranking<LinkId>,
    pub variants: Ranking<u8>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct QuarterCount {
    /// Its index in the day.
    pub index: u8,
    pub clicks: u64,
    pub bots: u64,
}

/// A quarter's row holds its sketch too, since it is never wanted without it.
#[derive(Default, Serialize, Deserialize)]
pub struct QuarterRollup<'a>(#[serde(borrow)] pub Rollup<'a>, pub Sketch);

impl<'a> Versioned<'a> for Rollup<'a> {
    const VERSION: u8 = 1;
}

impl<'a> Versioned<'a> for QuarterRollup<'a> {
    const VERSION: u8 = 1;
}

impl<'a> Rollup<'a> {
    pub fn count(&mut self, quarter: u8, is_bot: bool) {
        let (clicks, bots) = (u64::from(!is_bot), u64::from(is_bot));
        self.add_quarter(QuarterCount { index: quarter, clicks, bots });
    }

    /// Call [`Self::compact`] after the last.
    pub fn add(&mut self, more: &Rollup<'a>) {
        for &quarter in &more.quarters {
            self.add_quarter(quarter);
        }
        for (ranking, more) in self.rankings.iter_mut().zip(&more.rankings) {
            ranking.add(more);
        }
        self.links.add(&more.links);
        self.variants.add(&more.variants);
    }

    pub fn compact(&mut self) {
        self.rankings.iter_mut().for_each(Ranking::compact);
        self.links.compact();
        self.variants.compact();
    }

    /// Takes away what was added for one link.
    pub fn subtract(&mut self, part: &Rollup<'a>) {
        for gone in &part.quarters {
            if let Some(held) = self.quarters.iter_mut().find(|held| held.index == gone.index) {
                held.clicks = held.clicks.saturating_sub(gone.clicks);
                held.bots = held.bots.saturating_sub(gone.bots);
            }
        }
        self.quarters.retain(|quarter| quarter.clicks + quarter.bots > 0);
        self.clicks = self.quarters.iter().map(|quarter| quarter.clicks).sum();
        self.bots = self.quarters.iter().map(|quarter| quarter.bots).sum();
        for (ranking, part) in self.rankings.iter_mut().zip(&part.rankings) {
            ranking.subtract(part, self.clicks);
        }
        self.links.subtract(&part.links, self.clicks);
        self.variants.subtract(&part.variants, self.clicks);
    }

    #[inline]
    fn add_quarter(&mut self, more: QuarterCount) {
        self.clicks += more.clicks;
        self.bots += more.bots;
        // From the end, where clicks that arrive in order of time belong.
        let before = self.quarters.iter().rposition(|held| held.index <= more.index);
        match before.map(|index| &mut self.quarters[index]) {
            Some(held) if held.index == more.index => {
                held.clicks += more.clicks;
                held.bots += more.bots;
            }
            _ => self.quarters.insert(before.map_or(0, |index| index + 1), more),
        }
    }
}
