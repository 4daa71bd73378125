//! A coarse order of each owner's links, by the power of two that their clicks have reached. A
//! link moves in it only when its clicks double, so counting hardly pays for it.
//!
//! Its rows are hints: a link has one at least as high as its clicks, and may have others.

use model::{LinkId, WorkspaceId};
use store::{KeyRange, Row, Table, Write};

use crate::summary::put;

/// A link with fewer clicks has no row.
pub const FEWEST_CLICKS: u64 = 8;

pub fn row(owner: WorkspaceId, link: LinkId, clicks: u64) -> Option<Write> {
    let key = || format!("{owner}#{:02}#{link}", clicks.leading_zeros());
    (clicks >= FEWEST_CLICKS).then(|| put(Table::MostClicked, key(), 1, Vec::new()))
}

/// The row to add if a link's clicks have grown past a power of two. Its lower ones stay: a reader
/// who has passed the new row must still come upon one.
pub(crate) fn grown(owner: WorkspaceId, link: LinkId, from: u64, to: u64) -> Option<Write> {
    (from.leading_zeros() != to.leading_zeros()).then(|| row(owner, link, to))?
}

/// An owner's rows, the most clicks first.
pub fn of_owner(owner: WorkspaceId) -> KeyRange {
    KeyRange::new(format!("{owner}#0"), format!("{owner}#7"))
}

/// A row's link, and the most clicks that it stands for.
pub fn read(row: &Row) -> store::Result<(LinkId, u64)> {
    let mut parts = row.key.split('#').skip(1);
    let mut read = || {
        let most = u64::MAX.checked_shr(parts.next()?.parse().ok()?)?;
        Some((parts.next()?.parse().ok()?, most))
    };
    read().ok_or_else(|| row.damaged("key"))
}
