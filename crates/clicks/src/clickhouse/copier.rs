//! Carries out the notes that commits leave, and applies retention.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
    sync::Arc,
    time::Duration,
};

use model::{LinkId, WorkspaceId};
use store::{KeyRange, Store, Table, boxed};
use tokio::time::sleep;

use super::{
    ClickHouse,
    claims::Claimed,
    connection::failed,
    rows::{Codes, Lines, place_of},
};
use crate::{
    CopySource, Result,
    compute::compute,
    count::{Note, kept_since},
    keys::Day,
    start_copying,
    summary::{ErasureState, Totals, VALUE},
};

const PAUSE: Duration = Duration::from_secs(1);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(5);
/// Each delete rewrites parts of the table, so those that follow it are gathered.
const PAUSE_AFTER_DELETE: Duration = Duration::from_secs(10);
const BLOCKS_AT_ONCE: usize = 200;
/// ClickHouse refuses an insert into over 100 partitions, and each month is one.
const DAYS_IN_AN_INSERT: u32 = 2500;

impl ClickHouse {
    /// Works for ever, and may be dropped at any point.
    #[boxed]
    pub async fn keep_copying(&self, source: &CopySource, on_failure: fn()) {
        let pause_after = |outcome: Result<Duration>, task: &str| {
            outcome.unwrap_or_else(|error| {
                on_failure();
                tracing::warn!(%error, "cannot {task} yet");
                PAUSE_AFTER_FAILURE
            })
        };
        while let Err(error) = self.prepare(source).await {
            sleep(pause_after(Err(error), "reach ClickHouse")).await;
        }
        let copying = async {
            loop {
                let copied = self.copy_noted(source).await.map(|()| PAUSE);
                sleep(pause_after(copied, "copy clicks to ClickHouse")).await;
            }
        };
        let deleting = async {
            let mut purged_to = Day(0);
            loop {
                let deleted = self.delete_noted(source, &mut purged_to).await;
                let pause = deleted.map(|any| if any { PAUSE_AFTER_DELETE } else { PAUSE });
                sleep(pause_after(pause, "delete clicks from ClickHouse")).await;
            }
        };
        tokio::join!(copying, deleting);
    }

    /// Copies every stored click, and says how many. Whatever is counted meanwhile gets a note.
    #[boxed]
    pub async fn fill(&self, source: &CopySource) -> Result<u64> {
        self.create().await?;
        start_copying(&source.store).await?;
        let (mut found, mut clicks) = (Claimed::default(), 0);
        let mut pages = source.store.pages(Table::ClickBlocks, KeyRange::all(), BLOCKS_AT_ONCE);
        while let Some(rows) = pages.next().await? {
            for row in rows {
                found.note.blocks.push(place_of(&row)?);
                found.note.size += row.key.len() + row.bytes(VALUE).len();
                if found.is_full() {
                    clicks += self.copy_found(source, mem::take(&mut found.note)).await?;
                }
            }
        }
        clicks += self.copy_found(source, found.note).await?;
        let mut purged_to = Day(0);
        self.delete_noted(source, &mut purged_to).await?;
        Ok(clicks)
    }

    async fn prepare(&self, source: &CopySource) -> Result<()> {
        start_copying(&source.store).await?;
        self.create().await
    }

    /// The note is stored first, so that a copier finishes what a killed fill has begun.
    async fn copy_found(&self, source: &CopySource, note: Note) -> Result<u64> {
        let keys = vec![source.add_note(&note, true).await?];
        self.copy(source, Claimed { keys, note }).await
    }

    async fn copy_noted(&self, source: &CopySource) -> Result<()> {
        let mut is_behind = source.has_notes(Note::BLOCKS).await?;
        while is_behind {
            // Before the claim, so that nothing is held through an outage.
            self.create().await?;
            let claimed = source.claim(Note::BLOCKS).await?;
            is_behind = claimed.is_full();
            self.copy(source, claimed).await?;
        }
        Ok(())
    }

    /// Says whether any link had been erased.
    async fn delete_noted(&self, source: &CopySource, purged_to: &mut Day) -> Result<bool> {
        let cutoff = kept_since(&source.store).await?;
        let any = source.has_notes(Note::ERASED).await?;
        if any || cutoff > *purged_to {
            self.create().await?;
        }
        if cutoff > *purged_to {
            self.delete_before(cutoff).await?;
            *purged_to = cutoff;
        }
        let mut is_behind = any;
        while is_behind {
            let claimed = source.claim(Note::ERASED).await?;
            is_behind = claimed.is_full();
            self.delete_links(&claimed.note.erased).await?;
            source.remove_notes(claimed.keys).await?;
        }
        Ok(any)
    }

    async fn copy(&self, source: &CopySource, claimed: Claimed) -> Result<u64> {
        let cutoff = kept_since(&source.store).await?;
        let mut links = BTreeSet::new();
        let mut inserts: BTreeMap<u32, Vec<String>> = BTreeMap::new();
        for (of, epoch, index) in claimed.note.blocks {
            links.insert((of.link, of.owner));
            if of.day >= cutoff {
                let keys = inserts.entry(of.day.0 / DAYS_IN_AN_INSERT).or_default();
                keys.push(of.block(epoch, index));
            }
        }
        let ids: Vec<_> = links.iter().map(|(link, _)| *link).collect();
        let codes = Arc::new(source.codes.codes(ids).await?);
        let mut clicks = 0;
        for keys in inserts.into_values() {
            clicks += self.insert_blocks(&source.store, &keys, &codes).await?;
        }
        // This insert, or an earlier try's, may have landed after a link's delete.
        let erased = erased_among(&source.store, links).await?;
        if !erased.is_empty() {
            source.add_note(&Note { erased, ..Note::default() }, false).await?;
        }
        source.remove_notes(claimed.keys).await?;
        Ok(clicks)
    }

    /// A block that is missing has been erased, or has expired.
    async fn insert_blocks(&self, store: &Store, keys: &[String], codes: &Codes) -> Result<u64> {
        let (mut insert, mut clicks) = (self.insert(), 0);
        for keys in keys.chunks(BLOCKS_AT_ONCE) {
            let found = store.get_many(Table::ClickBlocks, keys.to_vec()).await?;
            let mut blocks: Vec<_> = found.into_values().collect();
            while !blocks.is_empty() {
                let codes = codes.clone();
                let (lines, rest) =
                    compute(move || Ok((Lines::take_from(&mut blocks, &codes)?, blocks))).await?;
                blocks = rest;
                clicks += lines.count;
                insert.send(lines.text.into()).await.map_err(failed)?;
            }
        }
        insert.end().await.map_err(failed)?;
        Ok(clicks)
    }
}

async fn erased_among(
    store: &Store,
    links: BTreeSet<(LinkId, WorkspaceId)>,
) -> Result<Vec<(LinkId, WorkspaceId)>> {
    let keys = links.iter().map(|(link, _)| link.to_string()).collect();
    let totals = store.get_many(Table::LinkTotals, keys).await?;
    let mut erased = Vec::new();
    for (link, owner) in links {
        if Totals::read(totals.get(&link.to_string()))?.state != ErasureState::Counted {
            erased.push((link, owner));
        }
    }
    Ok(erased)
}
