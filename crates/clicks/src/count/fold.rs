//! Brings a link's loose blocks into its rollups.
//!
//! Rewriting three rollups for a few clicks costs far more than the clicks do. So a small block
//! stays *loose*, listed in its link's totals, until several can be *folded* in together.

use std::collections::{BTreeMap, HashMap};

use model::{LinkId, UserId};
use store::{Row, Store, Table, Version, Write};

use super::{
    head::Head,
    rollups::{Addition, Counted, with_additions},
};
use crate::{
    Result,
    compute::compute,
    keys::{Day, LinkDay, Shard},
    summary::{Block, Loose, Totals, VALUE, or_restart},
};

// Every worker must decide alike for a plan, so these are part of the store's format.
const LOOSE_BLOCK_BYTES: usize = 2048;
const MOST_LOOSE_BLOCKS: usize = 16;
const PLANS_BETWEEN_FOLDS: u64 = 8;

/// The blocks that one link's rollups are to gain.
pub struct Fold {
    pub link: LinkId,
    pub owner: UserId,
    pub loose: Vec<Loose>,
    /// Those of the plan in hand.
    pub new: Vec<(Day, Counted)>,
}

/// Whether a plan's blocks for a link, in order of day, can join those that are loose already.
pub fn can_stay_loose(link: LinkId, loose: &[Loose], new: &[(Day, Counted)]) -> bool {
    let Some((_, first)) = new.first() else { return true };
    // Links take turns, so that no plan folds them all. A plan takes two epochs.
    let has_its_turn = (first.epoch / 2 + u64::from(link.0[2])).is_multiple_of(PLANS_BETWEEN_FOLDS);
    (loose.is_empty() || !has_its_turn)
        && loose.len() + new.len() <= MOST_LOOSE_BLOCKS
        && new.iter().all(|(_, block)| block.bytes.len() <= LOOSE_BLOCK_BYTES)
        && new.windows(2).all(|pair| pair[0].0 != pair[1].0)
}

/// The writes that make the folds, at the version `epoch`.
pub async fn folded(
    store: &Store,
    shard: Shard,
    epoch: Version,
    folds: Vec<Fold>,
) -> Result<Vec<Write>> {
    if folds.is_empty() {
        return Ok(Vec::new());
    }
    let keys = folds.iter().flat_map(|fold| fold.loose.iter().map(|loose| fold.key_of(loose)));
    let rows = store.get_many(Table::ClickBlocks, keys.collect()).await?;
    let additions =
        compute(move || Ok(folds.into_iter().flat_map(|it| it.by_day(&rows)).collect()));
    with_additions(store, shard, epoch, additions.await?).await
}

/// The plan that folds all that these links have loose.
pub async fn fold_all(head: &Head, epoch: Version, links: &[(LinkId, UserId)]) -> Result<()> {
    let rows = totals_of(&head.store, links).await?;
    let (mut folds, mut writes) = (Vec::new(), Vec::new());
    for &(link, owner) in links {
        let row = rows.get(&link.to_string()).filter(|row| row.version() < epoch);
        let mut totals = or_restart(row.map(Totals::read));
        if !totals.loose.is_empty() {
            folds.push(Fold { link, owner, loose: std::mem::take(&mut totals.loose), new: vec![] });
            writes.push(totals.write(link, epoch)?);
        }
    }
    head.store.write_all(folded(&head.store, head.shard, epoch, folds).await?).await?;
    Ok(head.store.write_all(writes).await?)
}

/// The rows of `link_totals` that these links have, by key.
pub async fn totals_of(store: &Store, links: &[(LinkId, UserId)]) -> Result<HashMap<String, Row>> {
    let keys = links.iter().map(|(link, _)| link.to_string()).collect();
    Ok(store.get_many(Table::LinkTotals, keys).await?)
}

/// Those of the links that have a loose block from before a day.
pub fn loose_before(
    day: Day,
    links: &[(LinkId, UserId)],
    totals: &HashMap<String, Row>,
) -> Vec<(LinkId, UserId)> {
    let has_one = |(link, _): &(LinkId, UserId)| {
        let totals = or_restart(totals.get(&link.to_string()).map(Totals::read));
        totals.loose.iter().any(|loose| loose.day < day)
    };
    links.iter().copied().filter(has_one).collect()
}

impl Fold {
    fn key_of(&self, loose: &Loose) -> String {
        LinkDay { owner: self.owner, day: loose.day, link: self.link }.block(loose.epoch, 0)
    }

    fn by_day(self, rows: &HashMap<String, Row>) -> impl Iterator<Item = Addition> + use<> {
        let link = self.link;
        // One is missing for a stalled worker, or if it was written during a live backup.
        let loose = self.loose.iter().filter_map(|loose| {
            let bytes = rows.get(&self.key_of(loose))?.cell(VALUE)?.value.clone();
            Some((loose.day, Counted { link, epoch: loose.epoch, bytes }))
        });
        let mut days = BTreeMap::new();
        for (day, counted) in loose.chain(self.new.iter().cloned()) {
            // Failing here would hold up every click of the shard, for ever.
            match Block::decode(&counted.bytes) {
                Ok(block) => (days.entry(day).or_insert_with(|| Addition::new(link, day)))
                    .push(counted.clone(), &block),
                Err(error) => tracing::error!(%error, "a damaged block is left out of a rollup"),
            }
        }
        days.into_values()
    }
}
