//! The size of a page, and pages of the lists whose keys put the newest row first.

use std::sync::atomic::{AtomicU32, Ordering};

use model::{Problem, ProblemCode, Timestamp, limits};
use store::{KeyRange, Row, Store, Table};

use crate::{Result, context::Context};

const ID_DIGITS: usize = 32;

/// Orders the ids that this process draws within one millisecond.
static COUNTDOWN: AtomicU32 = AtomicU32::new(u32::MAX);

/// An id that sorts before all earlier ones.
pub fn draw_newest_id(context: &Context) -> String {
    let count = COUNTDOWN.fetch_sub(1, Ordering::Relaxed);
    format!("{}{count:08x}{:08x}", ids_from(context.now()), context.random.u64() >> 32)
}

/// A page of the rows under `group`, and the cursor of the next.
pub async fn newest_rows(
    store: &Store,
    table: Table,
    group: &str,
    cursor: Option<&str>,
    limit: Option<usize>,
) -> Result<(Vec<Row>, Option<String>)> {
    let limit = page_size(limit)?;
    let mut range = KeyRange::under(group);
    if let Some(cursor) = cursor.filter(|cursor| !cursor.is_empty()) {
        if cursor.len() != ID_DIGITS || !cursor.bytes().all(|c| c.is_ascii_hexdigit()) {
            return Err(bad_cursor().into());
        }
        range = range.after(&format!("{group}#{cursor}"));
    }
    let mut rows = store.scan(table, range, limit + 1).await?;
    let has_more = rows.len() > limit;
    rows.truncate(limit);
    let next = rows.last().filter(|_| has_more).map(id_of);
    Ok((rows, next))
}

/// The ids of this time and of all earlier ones sort after this.
pub fn ids_from(time: Timestamp) -> String {
    format!("{:016x}", i64::MAX - time.as_millisecond().max(0))
}

pub fn id_of(row: &Row) -> String {
    row.key.rsplit('#').next().unwrap_or_default().to_owned()
}

pub fn page_size(limit: Option<usize>) -> Result<usize, Problem> {
    let limit = limit.unwrap_or(limits::DEFAULT_PAGE);
    if (1..=limits::LARGEST_PAGE).contains(&limit) {
        return Ok(limit);
    }
    Err(Problem::invalid("limit", format!("`limit` must be from 1 to {}.", limits::LARGEST_PAGE)))
}

pub fn bad_cursor() -> Problem {
    let detail = "That cursor is not one of this list's. Start again from the first page.";
    Problem::new(ProblemCode::InvalidCursor, detail).at("cursor")
}
