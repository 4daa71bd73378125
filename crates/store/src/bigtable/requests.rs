//! The store's ideas in Bigtable's words: mutations, filters and row sets.

use super::{
    FAMILY, MICROS_IN_A_VERSION,
    proto::{
        ColumnRange, Mutation, RowFilter, RowRange, RowSet, TimestampRange,
        column_range::{EndQualifier, StartQualifier},
        mutation::{DeleteFromColumn, DeleteFromRow, Mutation as Step, SetCell},
        row_filter::{Chain, Filter},
        row_range::{EndKey, StartKey},
    },
};
use crate::{
    Change, Error, Expect, KeyRange, Result, Version,
    row::{HIGHEST_VERSION, KEY_BYTES},
};

/// The rows that a read is after.
pub enum Wanted {
    /// In order, each once.
    Keys(Vec<String>),
    Range(KeyRange),
}

impl Wanted {
    /// Those beyond the key `passed`, which is empty at first. `None` if there can be none:
    /// Bigtable takes an empty set to mean the whole table.
    pub fn beyond(&self, passed: &[u8]) -> Option<RowSet> {
        match self {
            Self::Keys(keys) => {
                let left = keys.iter().map(String::as_bytes).filter(|key| *key > passed);
                let row_keys: Vec<_> = left.map(<[u8]>::to_vec).collect();
                (!row_keys.is_empty()).then_some(RowSet { row_keys, row_ranges: Vec::new() })
            }
            Self::Range(range) => {
                let row_ranges = vec![row_range(range, passed)?];
                Some(RowSet { row_keys: Vec::new(), row_ranges })
            }
        }
    }
}

pub fn mutations(change: Change) -> Result<Vec<Mutation>> {
    let mut steps = Vec::new();
    match change {
        Change::Delete => steps.push(Step::DeleteFromRow(DeleteFromRow {})),
        Change::Put(cells) => {
            for cell in cells {
                let timestamp_micros = timestamp(cell.version)?;
                steps.push(Step::SetCell(SetCell {
                    family_name: FAMILY.into(),
                    column_qualifier: cell.column.as_bytes().to_vec(),
                    timestamp_micros,
                    value: cell.value.into(),
                }));
                // Collection can lag a week, so outranked values are deleted here. A range that
                // ended at zero would have no end. It comes second, so that the column is never
                // empty: the emulator shows a row torn while its set of columns changes.
                if timestamp_micros > 0 {
                    steps.push(Step::DeleteFromColumn(DeleteFromColumn {
                        family_name: FAMILY.into(),
                        column_qualifier: cell.column.as_bytes().to_vec(),
                        time_range: Some(between(0, timestamp_micros)),
                    }));
                }
            }
        }
    }
    if steps.is_empty() {
        return Err(Error::Refused("a put needs at least one cell".into()));
    }
    Ok(steps.into_iter().map(|step| Mutation { mutation: Some(step) }).collect())
}

/// A late write leaves a lower cell under the winner until it is collected.
pub fn latest_cells() -> RowFilter {
    chain(vec![Filter::FamilyNameRegexFilter(FAMILY.into()), Filter::CellsPerColumnLimitFilter(1)])
}

/// Matches if the column's winning cell has the expected version; or, if none is expected, if
/// the column has any cell.
pub fn predicate(expect: Expect) -> Result<RowFilter> {
    let column = expect.column.as_bytes();
    let mut filters = vec![
        Filter::ColumnRangeFilter(ColumnRange {
            family_name: FAMILY.into(),
            start_qualifier: Some(StartQualifier::StartQualifierClosed(column.to_vec())),
            end_qualifier: Some(EndQualifier::EndQualifierClosed(column.to_vec())),
        }),
        Filter::CellsPerColumnLimitFilter(1),
    ];
    if let Some(version) = expect.version {
        let at = timestamp(version)?;
        filters.push(Filter::TimestampRangeFilter(between(at, at + MICROS_IN_A_VERSION)));
    }
    Ok(chain(filters))
}

fn row_range(range: &KeyRange, passed: &[u8]) -> Option<RowRange> {
    let (start, start_is_open) = if !passed.is_empty() && passed >= range.start.as_bytes() {
        (passed, true)
    } else {
        clip(&range.start)
    };
    let end_key = match range.end.as_deref().map(clip) {
        None => None,
        Some((end, true)) if start < end || (start == end && !start_is_open) => {
            Some(EndKey::EndKeyClosed(end.to_vec()))
        }
        Some((end, false)) if start < end => Some(EndKey::EndKeyOpen(end.to_vec())),
        Some(_) => return None,
    };
    let start_key = match start {
        [] => None,
        _ if start_is_open => Some(StartKey::StartKeyOpen(start.to_vec())),
        _ => Some(StartKey::StartKeyClosed(start.to_vec())),
    };
    Some(RowRange { start_key, end_key })
}

/// A bound cut to the length of a key, and whether it was cut. No key lies between the two.
fn clip(bound: &str) -> (&[u8], bool) {
    let bytes = bound.as_bytes();
    (&bytes[..bytes.len().min(KEY_BYTES)], bytes.len() > KEY_BYTES)
}

fn timestamp(version: Version) -> Result<i64> {
    if version > HIGHEST_VERSION {
        return Err(Error::Refused(format!("version {version} is above {HIGHEST_VERSION}")));
    }
    Ok(version as i64 * MICROS_IN_A_VERSION)
}

fn between(start_timestamp_micros: i64, end_timestamp_micros: i64) -> TimestampRange {
    TimestampRange { start_timestamp_micros, end_timestamp_micros }
}

fn chain(filters: Vec<Filter>) -> RowFilter {
    let filters = filters.into_iter().map(|filter| RowFilter { filter: Some(filter) }).collect();
    RowFilter { filter: Some(Filter::Chain(Chain { filters })) }
}
