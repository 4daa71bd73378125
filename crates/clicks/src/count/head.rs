//! A shard's head, and the plan that it may hold.

use bytes::Bytes;
use model::{LinkId, UserId};
use serde::{Deserialize, Serialize};
use store::{Cell, Expect, Store, Table, Version, Write};

use super::{
    apply::Counting,
    erase::{Erasing, repeat_erasures},
    fold::fold_all,
};
use crate::{
    Result,
    compute::compute,
    keys::Shard,
    summary::{decode, encode},
};

/// Holding the plan itself, a head cannot point at a lost one.
const PLAN: &str = "plan";
/// Comes before a plan, and is all that a closed head holds. Workers of format 2 wrote none, and
/// cannot read it. That keeps them out: they would write a rollup that lacks its loose blocks.
const MARK: u8 = 3;

#[derive(Serialize, Deserialize)]
pub enum Plan {
    Count(Counting),
    Erase(Erasing),
    Fold(Vec<(LinkId, UserId)>),
}

#[derive(Clone)]
pub struct Head {
    pub store: Store,
    pub shard: Shard,
}

/// A head as it was seen, with no plan open. Until it moves, nothing in its shard changes.
pub struct Closed(Option<Version>);

impl Head {
    /// Finishes any plan that is open, whoever began it.
    pub async fn settle(&self) -> Result<Closed> {
        loop {
            let row = self.store.get(Table::CountHeads, &self.shard.to_string()).await?;
            match row.as_ref().and_then(|row| row.cell(PLAN)).cloned() {
                Some(Cell { version, value, .. }) if !matches!(*value, [] | [MARK]) => {
                    self.finish(compute(move || Plan::decode(&value)).await?, version).await?;
                }
                cell => return Ok(Closed(cell.map(|cell| cell.version))),
            }
        }
    }

    /// Carries out a plan made while the head was `seen`. False if a rival moved the head first.
    /// After an error the plan may be open, and then the next [`Self::settle`] finishes it.
    pub async fn carry_out(&self, plan: Plan, Closed(seen): Closed) -> Result<bool> {
        let (encoded, plan) = compute(move || Ok((encode(&(MARK, &plan))?, plan))).await?;
        if !self.advance(seen, encoded.into()).await? {
            return Ok(false);
        }
        self.finish(plan, seen.unwrap_or(0) + 1).await?;
        Ok(true)
    }

    async fn finish(&self, plan: Plan, epoch: Version) -> Result<()> {
        let (mut links, mut blocks) = (Vec::new(), Vec::new());
        match plan {
            Plan::Count(counting) => blocks = counting.apply(self, epoch).await?,
            Plan::Erase(erasing) => erasing.apply(self, epoch).await?,
            Plan::Fold(folded) => {
                fold_all(self, epoch, &folded).await?;
                links = folded;
            }
        }
        if !self.advance(Some(epoch), Bytes::from_static(&[MARK])).await? {
            // Others went on without us, so our writes may have landed after an erasure.
            links.extend(blocks.iter().map(|of| (of.link, of.owner)));
            repeat_erasures(self, links, blocks).await?;
        }
        Ok(())
    }

    async fn advance(&self, from: Option<Version>, plan: Bytes) -> store::Result<bool> {
        let cell = Cell::new(PLAN, from.unwrap_or(0) + 1, plan);
        let write = Write::put(Table::CountHeads, self.shard.to_string(), vec![cell]);
        self.store.write_if(write, Expect { column: PLAN, version: from }).await
    }
}

impl Plan {
    fn decode(cell: &[u8]) -> store::Result<Self> {
        if let [MARK, plan @ ..] = cell {
            return decode(plan);
        }
        Ok(match decode(cell)? {
            Self::Count(counting) => Self::Count(Counting { leaves_none_loose: true, ..counting }),
            other => other,
        })
    }
}
