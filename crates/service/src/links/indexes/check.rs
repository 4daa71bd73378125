//! Compares every index with `urls`, and fixes it if asked. This is the only full scan.

use std::{
    collections::{HashMap, HashSet},
    fmt,
    time::Duration,
};

use store::{Cell, Change, KeyRange, Row, Store, Table, Write};
use use_case::use_case;

use super::{Indexes, changes::index_changes, derived_rows, groups::complete_key, listing_rows};
use crate::{
    Result,
    roles::Operator,
    stored_link::{Extras, Identity, Record},
};

const PAGE: usize = 1000;
/// A server may be running: what looks wrong is looked at again after its writes have had time.
const SECOND_LOOK: Duration = Duration::from_millis(500);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Disagreement {
    pub table: Table,
    pub key: String,
    pub fault: &'static str,
    /// In order.
    repair: Vec<Write>,
}

impl Disagreement {
    pub fn can_be_fixed(&self) -> bool {
        !self.repair.is_empty()
    }
}

impl fmt::Display for Disagreement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:?} {}", self.table.name(), self.key, self.fault)
    }
}

impl Indexes {
    /// Tells `found` of each disagreement, after fixing it if `repair`. Returns how many links
    /// there are.
    #[use_case]
    pub async fn check(
        &self,
        _: &Operator,
        repair: bool,
        found: &mut (dyn FnMut(&Disagreement) + Send),
    ) -> Result<u64> {
        let store = self.store.patient();
        let (mut links, mut unwritten) = (0, self.links_in_backlogs().await?);
        for table in [Table::Urls, Table::UserUrls] {
            let mut pages = store.pages(table, KeyRange::all(), PAGE);
            while let Some(rows) = pages.next().await? {
                if table == Table::Urls {
                    links +=
                        rows.iter().filter(|row| !row.bytes("long_url").is_empty()).count() as u64;
                }
                let suspects = examine(&store, table, &rows, &unwritten).await?;
                if suspects.is_empty() {
                    continue;
                }
                tokio::time::sleep(SECOND_LOOK).await;
                unwritten = self.links_in_backlogs().await?;
                let again =
                    store.get_many(table, rows.into_iter().map(|row| row.key).collect()).await?;
                let mut faults =
                    examine(&store, table, &again.into_values().collect::<Vec<_>>(), &unwritten)
                        .await?;
                faults.retain(|fault| suspects.contains(fault));
                for fault in faults {
                    for write in fault.repair.iter().filter(|_| repair) {
                        store.write(write.clone()).await?;
                        store
                            .write_all(index_changes(&self.context, std::slice::from_ref(write)))
                            .await?;
                    }
                    found(&fault);
                }
            }
        }
        Ok(links)
    }
}

/// `unwritten` are the links whose lookups an import is still to write.
async fn examine(
    store: &Store,
    table: Table,
    rows: &[Row],
    unwritten: &HashSet<String>,
) -> store::Result<Vec<Disagreement>> {
    if table == Table::Urls {
        lacking(store, rows, unwritten).await
    } else {
        stray(store, rows).await
    }
}

/// The rows that these links should have, and lack or have wrong.
async fn lacking(
    store: &Store,
    links: &[Row],
    unwritten: &HashSet<String>,
) -> store::Result<Vec<Disagreement>> {
    let mut expected: HashMap<Table, HashMap<String, Write>> = HashMap::new();
    let owners = links.iter().flat_map(|row| row.required("owner_user_id")).collect::<HashSet<_>>();
    let complete =
        store.get_many(Table::LinkGroups, owners.into_iter().map(complete_key).collect()).await?;
    let mut faults = Vec::new();
    for row in links {
        let Ok(record) = Record::read(row) else {
            let (key, fault) = (row.key.clone(), "is damaged, and has nothing to be fixed from");
            faults.push(Disagreement { table: Table::Urls, key, fault, repair: Vec::new() });
            continue;
        };
        let rows = if unwritten.contains(&row.key) { listing_rows } else { derived_rows };
        let has_groups = complete.contains_key(&complete_key(record.link.owner));
        let is_due = |write: &Write| {
            record.details.is_some() && (has_groups || write.table != Table::LinkGroups)
        };
        for write in rows(&record).into_iter().filter(is_due) {
            expected.entry(write.table).or_default().insert(write.key.clone(), write);
        }
    }
    for (table, writes) in expected {
        let stored = store.get_many(table, writes.keys().cloned().collect()).await?;
        for (key, write) in writes {
            let Change::Put(cells) = &write.change else { continue };
            let version = cells.first().map_or(0, |cell| cell.version);
            let (fault, repair) = match stored.get(&key) {
                None => ("is missing", vec![write]),
                // Links may spell one tag in different cases.
                Some(_) if table == Table::UserTags => continue,
                Some(row) if cells.iter().all(|cell| holds(row, cell)) => continue,
                Some(row) if row.version() > version => {
                    ("is ahead of its link", vec![Write::delete(table, &key), write])
                }
                Some(_) => ("is out of date", vec![write]),
            };
            faults.push(Disagreement { table, key, fault, repair });
        }
    }
    Ok(faults)
}

/// A row from before a column existed lacks it, which is the same as having it empty.
fn holds(row: &Row, cell: &Cell) -> bool {
    // Likewise, options that were written earlier may lack a field.
    let options = |cell: &Cell| serde_json::from_slice::<Extras>(&cell.value).ok();
    let means_the_same = |held: &Cell| {
        cell.column == "options"
            && held.version == cell.version
            && options(held).is_some_and(|it| Some(it) == options(cell))
    };
    row.cell(&cell.column)
        .map_or(cell.value.is_empty(), |held| held == cell || means_the_same(held))
}

/// Those of these index rows that list a link that does not exist.
async fn stray(store: &Store, index: &[Row]) -> store::Result<Vec<Disagreement>> {
    let listed = index.iter().filter(|row| !row.bytes("long_url").is_empty());
    let listed: Vec<_> =
        listed.map(|row| (row, Identity::read(row).ok().map(|link| link.key()))).collect();
    let links = store
        .get_many(Table::Urls, listed.iter().filter_map(|(_, key)| key.clone()).collect())
        .await?;
    let mut faults = Vec::new();
    for (row, key) in listed {
        // The index row of a damaged link may be the last copy of its destination.
        let Ok(record) = key.and_then(|key| links.get(&key)).map(Record::read).transpose() else {
            continue;
        };
        if !record
            .is_some_and(|record| record.details.is_some() && record.link.index_key() == row.key)
        {
            let (table, key) = (Table::UserUrls, row.key.clone());
            let repair = vec![Write::delete(table, &key)];
            faults.push(Disagreement {
                table,
                key,
                fault: "lists a link that does not exist",
                repair,
            });
        }
    }
    Ok(faults)
}
