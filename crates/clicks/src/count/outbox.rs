//! The notes that commits leave for the copy in ClickHouse, once a store has one.
//!
//! The switch is in the store, so that a command which imports or erases leaves notes too.

use std::{collections::HashMap, sync::Arc};

use async_trait::async_trait;
use bytes::Bytes;
use model::{Clock, LinkId, Random, WorkspaceId};
use serde::{Deserialize, Serialize};
use store::{
    Fields, KeyRange, Store, Table, Version, Write, boxed,
    versioned::{Versioned, encode},
};

use super::writer::CommitWriter;
use crate::{keys::LinkDay, summary::VALUE};

const SWITCH: &str = "clickhouse";

/// What a copier works from.
pub struct CopySource {
    pub store: Store,
    pub codes: Arc<dyn LinkCodes>,
    pub clock: Clock,
    pub random: Random,
}

#[async_trait]
pub trait LinkCodes: Send + Sync {
    /// Of those of these links that exist.
    async fn codes(&self, links: Vec<LinkId>) -> store::Result<HashMap<LinkId, String>>;
}

/// Has either blocks or erased links.
#[derive(Default, Serialize, Deserialize)]
pub struct Note {
    /// Each with its epoch and index.
    pub blocks: Vec<(LinkDay, Version, usize)>,
    /// The bytes in those blocks.
    pub size: usize,
    pub erased: Vec<(LinkId, WorkspaceId)>,
}

impl Versioned<'_> for Note {
    const VERSION: u8 = 1;
}

impl Note {
    // Their keys begin differently, since erasures are gathered for longer.
    pub const BLOCKS: &str = "blocks";
    pub const ERASED: &str = "erased";
    /// The column with the second until which a copier has claimed it.
    pub const HELD_UNTIL: &str = "held_until";

    pub(super) fn of_blocks(blocks: &[(LinkDay, Bytes)], epoch: Version) -> Self {
        let of_days = blocks.chunk_by(|a, b| a.0 == b.0).flat_map(|day| day.iter().enumerate());
        Self {
            blocks: of_days.map(|(index, (of, _))| (*of, epoch, index)).collect(),
            size: blocks.iter().map(|(_, block)| block.len()).sum(),
            erased: Vec::new(),
        }
    }

    pub(super) fn of_erasure(days: &[LinkDay]) -> Self {
        let mut erased: Vec<_> = days.iter().map(|of| (of.link, of.owner)).collect();
        erased.dedup();
        Self { erased, ..Self::default() }
    }

    /// Call it after the writes that it tells of. A block without a note was then stored before
    /// the switch went on, where a fill finds it.
    pub(super) async fn leave(self, writer: CommitWriter<'_>) -> store::Result<()> {
        let CommitWriter { store, shard, epoch, .. } = writer;
        let is_empty = self.blocks.is_empty() && self.erased.is_empty();
        if is_empty || !is_copying(store).await? {
            return Ok(());
        }
        let write = self.write(&format!("{shard}#{epoch:012}"), 0)?;
        store.write(write).await
    }

    pub fn write(&self, name: &str, held_until: i64) -> store::Result<Write> {
        let kind = if self.erased.is_empty() { Self::BLOCKS } else { Self::ERASED };
        let fields = Fields::new().text(Self::HELD_UNTIL, held_until).bytes(VALUE, encode(self)?);
        Ok(fields.put(Table::ClickOutbox, format!("{kind}#{name}"), 1))
    }
}

#[boxed]
pub async fn is_copying(store: &Store) -> store::Result<bool> {
    Ok(store.get(Table::System, SWITCH).await?.is_some())
}

#[boxed]
pub async fn start_copying(store: &Store) -> store::Result<()> {
    store.write(Fields::new().text("is_on", true).put(Table::System, SWITCH, 1)).await
}

/// Also drops the notes that are waiting.
#[boxed]
pub async fn stop_copying(store: &Store) -> store::Result<()> {
    store.write(Write::delete(Table::System, SWITCH)).await?;
    store.delete_range(Table::ClickOutbox, KeyRange::all()).await
}
