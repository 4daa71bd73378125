//! A coarse order of each owner's links, by the power of two that their clicks have reached. A
//! link moves in it only when its clicks double, so counting hardly pays for it.
//!
//! Its rows are hints: a link has one at least as high as its clicks, and may have others.

use model::{LinkId, WorkspaceId};
use store::{KeyRange, Row, Table, Write};

use crate::summary::put;

/// A link with fewer clicks has no row.
pub const FEWEST_CLICKS: u64 = 8;

fn key(owner: WorkspaceId, link: LinkId, clicks: u64) -> Option<String> {
    (clicks >= FEWEST_CLICKS).then(|| format!("{owner}#{:02}#{link}", clicks.leading_zeros()))
}

pub fn row(owner: WorkspaceId, link: LinkId, clicks: u64) -> Option<Write> {
    key(owner, link, clicks).map(|key| put(Table::MostClicked, key, 1, Vec::new()))
}

/// The new row, and the delete of the old one, if a link's clicks have grown past a power of two.
pub(crate) fn moved(
    owner: WorkspaceId,
    link: LinkId,
    from: u64,
    to: u64,
) -> Option<(Write, Option<Write>)> {
    let has_moved = from.leading_zeros() != to.leading_zeros();
    let new = has_moved.then(|| row(owner, link, to))??;
    Some((new, key(owner, link, from).map(|key| Write::delete(Table::MostClicked, key))))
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
