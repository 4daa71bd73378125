//! Reads a link's or an owner's rollups as they will be once its unmerged blocks are merged in.

use std::{collections::BTreeMap, ops::Range};

use store::{Change, KeyRange, Pages, Row, Store, Table, Write};

use super::Scope;
use crate::{
    Result,
    count::{Merge, merge_writes},
    keys::Day,
    summary::{Totals, UnmergedBlock},
};

const ROWS_AT_ONCE: usize = 400;

pub struct Rollups<'a> {
    store: &'a Store,
    /// The rows that a merge would write.
    ahead: BTreeMap<(Table, String), Row>,
}

/// A scan in progress.
pub struct RollupPages {
    stored: Pages,
    ahead: BTreeMap<String, Row>,
}

/// A link's unmerged blocks on some days, with the version of its totals. An owner has none.
/// Ask before reading a rollup, or a merge could pass between the two unseen.
pub async fn unmerged_blocks(
    store: &Store,
    scope: Scope,
    days: Range<Day>,
) -> Result<(Vec<UnmergedBlock>, store::Version)> {
    let Scope::Link { link, .. } = scope else { return Ok(Default::default()) };
    let Some(row) = store.get(Table::LinkTotals, &link.to_string()).await? else {
        return Ok(Default::default());
    };
    let mut unmerged = Totals::read(Some(&row))?.unmerged;
    unmerged.retain(|unmerged| days.contains(&unmerged.day));
    Ok((unmerged, row.version()))
}

impl<'a> Rollups<'a> {
    pub async fn of(store: &'a Store, scope: Scope, days: Range<Day>) -> Result<Self> {
        let (unmerged, version) = unmerged_blocks(store, scope, days).await?;
        let mut ahead = BTreeMap::new();
        if let (Scope::Link { link, owner }, Some(&UnmergedBlock { shard, .. })) =
            (scope, unmerged.first())
        {
            let merge = vec![Merge { link, owner, unmerged, new: Vec::new() }];
            for Write { table, key, change } in merge_writes(store, shard, version, merge).await? {
                if let Change::Put(cells) = change {
                    ahead.insert((table, key.clone()), Row { key, cells });
                }
            }
        }
        Ok(Self { store, ahead })
    }

    pub fn pages(&self, table: Table, range: KeyRange) -> RollupPages {
        let inside =
            |key: &String| *key >= range.start && range.end.as_ref().is_none_or(|end| key < end);
        let ahead = self.ahead.iter().filter(|((of, key), _)| *of == table && inside(key));
        RollupPages {
            ahead: ahead.map(|((_, key), row)| (key.clone(), row.clone())).collect(),
            stored: self.store.pages(table, range, ROWS_AT_ONCE),
        }
    }

    pub async fn get_many(&self, table: Table, keys: Vec<String>) -> Result<Vec<Row>> {
        let mut stored = self.store.get_many(table, keys.clone()).await?;
        let latest = |key: String| {
            let stored = stored.remove(&key);
            let ahead = self.ahead.get(&(table, key)).cloned();
            stored.into_iter().chain(ahead).max_by_key(Row::version)
        };
        Ok(keys.into_iter().filter_map(latest).collect())
    }
}

impl RollupPages {
    /// The next rows, in no order, or `None` at the end.
    pub async fn next(&mut self) -> Result<Option<Vec<Row>>> {
        let Some(mut rows) = self.stored.next().await? else {
            let unstored: Vec<_> = std::mem::take(&mut self.ahead).into_values().collect();
            return Ok(Some(unstored).filter(|rows| !rows.is_empty()));
        };
        for row in &mut rows {
            if let Some(ahead) =
                self.ahead.remove(&row.key).filter(|it| it.version() > row.version())
            {
                *row = ahead;
            }
        }
        Ok(Some(rows))
    }
}
