//! The order in which tables are read.
//!
//! Without a snapshot, a table that is read later is newer. This is the one place in the
//! store that knows how tables depend on each other: each is read after those that need it to be
//! at least as new as they are.

use crate::{Row, Table, UNMERGED_BLOCKS};

const FIRST: &[Table] = &[
    // A deletion under way at the start is carried out again on whatever of it is caught.
    Table::Removals,
    // Erasure finds a link's blocks through its days, and its list of unmerged ones.
    Table::ClickBlocks,
    Table::QuarterRollups,
    Table::DayVisitors,
    Table::DayRollups,
    // Its marker, which an erasure writes first, keeps a link from being subtracted twice.
    Table::LinkTotals,
    Table::Erasures,
    // A counter ahead of its shard state would ignore new clicks until that had caught up.
    Table::ShardStates,
    // A finished commit's clicks are then in ClickHouse, or have their note.
    Table::ClickOutbox,
    // Then a batch that is in any counter is marked or in a pending commit, and cannot count twice.
    Table::CountedBatches,
    // Likewise, an imported visit that is in any counter is behind its link's mark.
    Table::ImportedVisits,
    // An index row ahead of its link would outrank the link's next edits.
    Table::UserUrls,
    Table::LinkIds,
    Table::Destinations,
    Table::LinkGroups,
    Table::LinkHistory,
    // After the totals too: a live link with an erasure's marker would never count again.
    Table::Urls,
    // Soon after, while the intents of the changes that were caught halfway are still there.
    Table::PendingWrites,
    // A user's row must list at least the workspaces that they are in.
    Table::Workspaces,
];

/// What one pass over a table takes of each row.
#[derive(Clone, Copy)]
pub enum Part {
    All,
    UnmergedBlocks,
    AllButUnmergedBlocks,
}

impl Part {
    pub fn of(self, mut row: Row) -> Option<Row> {
        row.cells.retain(|cell| match self {
            Self::All => true,
            Self::UnmergedBlocks => cell.column == UNMERGED_BLOCKS && !cell.value.is_empty(),
            Self::AllButUnmergedBlocks => cell.column != UNMERGED_BLOCKS,
        });
        Some(row).filter(|row| !row.cells.is_empty())
    }
}

/// A live backup takes the lists of unmerged blocks between the blocks and the rollups. Then a
/// block that is merged meanwhile is still listed, or is in its rollups, or both, which is harmless.
pub fn passes(is_snapshot: bool) -> impl Iterator<Item = (Table, Part)> {
    tables().flat_map(move |table| match table {
        Table::ClickBlocks if !is_snapshot => {
            vec![(table, Part::All), (Table::LinkTotals, Part::UnmergedBlocks)]
        }
        Table::LinkTotals if !is_snapshot => vec![(table, Part::AllButUnmergedBlocks)],
        _ => vec![(table, Part::All)],
    })
}

/// After those, the rest: so each link has its alias prefix, owner, domain and used clicks, and the
/// mark of retention is no older than the blocks. The visitor keys must not outlive their day.
pub fn tables() -> impl Iterator<Item = Table> {
    let rest = Table::ALL.iter().filter(|table| !FIRST.contains(table));
    FIRST.iter().chain(rest).copied().filter(|table| *table != Table::VisitorKeys)
}
