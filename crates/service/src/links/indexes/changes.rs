//! Which parts of an owner's index have been written lately, for instances that hold an outline
//! of it. A new link needs no entry: it is at the index's start, where they always look.

use std::collections::BTreeMap;

use jiff::SignedDuration;
use model::{Timestamp, WorkspaceId};
use store::{Change, Fields, KeyRange, Store, Table, Write};

use crate::{
    Result,
    context::Context,
    paging::{draw_newest_id, ids_from},
    stored_link::reverse_time,
};

pub const INDEX_CHANGE_HOURS: i64 = 24;
/// A link of up to this age counts as new.
const NEW: SignedDuration = SignedDuration::from_secs(1);
/// That age, the 6 s that a write may take, and 3 s for clocks that disagree.
const MARGIN: SignedDuration = SignedDuration::from_secs(10);

/// The entries to write together with these writes.
pub fn index_changes(context: &Context, writes: &[Write]) -> Vec<Write> {
    let (now, mut spans) = (context.stamp(), BTreeMap::new());
    let oldest_new = reverse_time(now - NEW);
    for write in
        writes.iter().filter(|it| it.table == Table::UserUrls && it.change != Change::Delete)
    {
        let mut parts = write.key.split('#');
        if let Some((owner, time)) =
            parts.next().zip(parts.next()).filter(|(_, time)| **time > *oldest_new)
        {
            let (first, last) = spans.entry(owner).or_insert((time, time));
            (*first, *last) = (time.min(*first), time.max(*last));
        }
    }
    let entry = |(owner, (first, last))| {
        let fields = Fields::new().text("at", now).text("first", first).text("last", last);
        fields.put(Table::IndexChanges, format!("{owner}#{}", draw_newest_id(context)), 1)
    };
    spans.into_iter().map(entry).collect()
}

/// The parts of the index that may differ from a reading of it that began at `read_at`. `None` if
/// there are more than `most`.
pub async fn changed_since(
    store: &Store,
    owner: WorkspaceId,
    read_at: Timestamp,
    most: usize,
) -> Result<Option<Vec<KeyRange>>> {
    let span = |first: &str, last: &str| {
        KeyRange::new(format!("{owner}#{first}"), format!("{owner}#{last}$"))
    };
    let since = read_at - MARGIN;
    let mut parts = vec![span("", &reverse_time(since))];
    for row in
        store.scan(Table::IndexChanges, span("", &format!("{}~", ids_from(since))), most).await?
    {
        parts.push(span(&row.required::<String>("first")?, &row.required::<String>("last")?));
    }
    Ok((parts.len() <= most).then_some(parts))
}
