//! Shares the notes among copiers. A claim only saves work: a note may be carried out twice.

use store::{Expect, Fields, KeyRange, Result, Row, Table, Write};

use crate::{CopySource, count::Note, summary::VALUE};

const CLAIM_SECONDS: i64 = 20;
const NOTES_IN_A_PAGE: usize = 20;
// These bound a copier's memory, and keep its work well inside its claim.
const MOST_NOTES: usize = 200;
const MOST_BYTES: usize = 2 << 20;
const MOST_ERASED: usize = 3000;

/// Several notes as one, since ClickHouse prefers few, large statements.
#[derive(Default)]
pub struct Claimed {
    pub keys: Vec<String>,
    pub note: Note,
}

impl Claimed {
    pub fn is_full(&self) -> bool {
        self.keys.len() >= MOST_NOTES
            || self.note.size >= MOST_BYTES
            || self.note.erased.len() >= MOST_ERASED
    }
}

impl CopySource {
    pub(super) async fn has_notes(&self, kind: &str) -> Result<bool> {
        Ok(!self.store.scan(Table::ClickOutbox, KeyRange::under(kind), 1).await?.is_empty())
    }

    /// The first notes of a kind that no other copier holds.
    pub(super) async fn claim(&self, kind: &str) -> Result<Claimed> {
        let mut claimed = Claimed::default();
        let mut pages =
            self.store.pages(Table::ClickOutbox, KeyRange::under(kind), NOTES_IN_A_PAGE);
        while let Some(rows) = pages.next().await? {
            for row in rows {
                if !self.hold(&row).await? {
                    continue;
                }
                let Note { blocks, size, erased } = row.decode::<Note>(VALUE)?;
                claimed.keys.push(row.key);
                claimed.note.blocks.extend(blocks);
                claimed.note.size += size;
                claimed.note.erased.extend(erased);
                if claimed.is_full() {
                    return Ok(claimed);
                }
            }
        }
        Ok(claimed)
    }

    /// Stores a note of the copier's own, and gives its key.
    pub(super) async fn add_note(&self, note: &Note, is_claimed: bool) -> Result<String> {
        let held_until = if is_claimed { self.now() + CLAIM_SECONDS } else { 0 };
        let write = note.write(&format!("{:016x}", self.random.u64()), held_until)?;
        let key = write.key.clone();
        self.store.write(write).await?;
        Ok(key)
    }

    pub(super) async fn remove_notes(&self, keys: Vec<String>) -> Result<()> {
        let deletes = keys.into_iter().map(|key| Write::delete(Table::ClickOutbox, key)).collect();
        self.store.write_all(deletes).await
    }

    async fn hold(&self, row: &Row) -> Result<bool> {
        if row.required::<i64>(Note::HELD_UNTIL)? > self.now() {
            return Ok(false);
        }
        let version = row.version();
        let claim = Fields::new().text(Note::HELD_UNTIL, self.now() + CLAIM_SECONDS);
        let claim = claim.put(Table::ClickOutbox, &row.key, version + 1);
        let unchanged = Expect { column: Note::HELD_UNTIL, version: Some(version) };
        self.store.write_if(claim, unchanged).await
    }

    fn now(&self) -> i64 {
        self.clock.now().as_second()
    }
}
