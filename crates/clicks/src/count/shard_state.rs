//! A shard's state row, and the pending commit that it may hold.

use model::{LinkId, WorkspaceId};
use serde::{Deserialize, Serialize};
use store::{
    Cell, Expect, Fields, Format, Row, Store, Table, Version, Write,
    versioned::{self, Versioned, decode, encode},
};

use super::{
    apply::Counting,
    erase::{Erasing, repeat_erasures},
    listener::OutboxRow,
    merge::merge_all,
    raise::Moving,
    writer::CommitWriter,
};
use crate::{Result, compute::compute, keys::Shard};

/// Holds the pending commit itself, so that the row cannot point at a lost one.
const COLUMN: &str = "plan";
/// The number of shards, if it has been raised since this one began.
const RAISED_TO: &str = "shards";
/// Format 3 wrote this before a commit, and alone for none. Formats 1 and 2 wrote the bare commit,
/// which begins with 0 or 1, and an empty cell for none.
const FORMAT_3_PREFIX: u8 = 3;

/// Even [`Self::Nothing`] is stored with a version, which older workers cannot read. That keeps
/// them out of the shard, so raise it along with the version of anything that a commit writes.
#[derive(Serialize, Deserialize)]
pub enum PendingCommit {
    Count(Counting),
    Erase(Erasing),
    Merge(Vec<(LinkId, WorkspaceId)>),
    Nothing,
    Move(Moving),
    CountAndTell(Counting, Vec<OutboxRow>),
}

impl Versioned<'_> for PendingCommit {
    const VERSION: u8 = 1;
}

#[derive(Clone)]
pub struct ShardState {
    pub store: Store,
    pub shard: Shard,
    /// By which its holder tells which links are in the shard.
    pub format: Format,
}

/// The row's version when it was seen with nothing pending. Until that moves, nothing in its shard
/// changes.
pub struct Idle(Option<Version>);

impl ShardState {
    /// Finishes any commit that is pending, whoever began it.
    pub async fn finish_pending(&self) -> Result<Idle> {
        loop {
            let (row, raised_to) = self.read().await?;
            if raised_to > self.format.shards {
                let cause = "its shards have been raised: restart this process";
                return Err(store::Error::Refused(cause.into()).into());
            }
            let cell = row.as_ref().and_then(|row| row.cell(COLUMN)).cloned();
            let Some(Cell { version, value, .. }) = cell else { return Ok(Idle(None)) };
            let has_version = versioned::split(&value).0.is_some();
            match compute(move || PendingCommit::read(&value)).await? {
                PendingCommit::Nothing => return Ok(Idle(Some(version))),
                commit => self.finish(commit, version, has_version).await?,
            }
        }
    }

    /// Carries out a commit made while the shard was as `seen`. False if another came first.
    /// After an error it may be pending, and then the next [`Self::finish_pending`] finishes it.
    pub async fn commit(&self, commit: PendingCommit, Idle(seen): Idle) -> Result<bool> {
        let (encoded, commit) = compute(move || Ok((encode(&commit)?, commit))).await?;
        if !self.advance(seen, encoded).await? {
            return Ok(false);
        }
        self.finish(commit, seen.unwrap_or(0) + 1, true).await?;
        Ok(true)
    }

    /// Keeps out whoever goes by fewer shards, such as an instance that was not stopped.
    pub async fn fence(&self) -> Result<()> {
        let (key, shards) = (self.shard.to_string(), self.format.shards);
        self.store
            .write(Fields::new().text(RAISED_TO, shards).put(
                Table::ShardStates,
                key,
                shards.into(),
            ))
            .await?;
        // One who has just looked then finds that another came first.
        while !self.commit(PendingCommit::Nothing, self.finish_pending().await?).await? {}
        Ok(())
    }

    pub async fn is_fenced(&self) -> Result<bool> {
        Ok(self.read().await?.1 == self.format.shards)
    }

    async fn read(&self) -> Result<(Option<Row>, u16)> {
        let row = self.store.get(Table::ShardStates, &self.shard.to_string()).await?;
        let raised_to = row.as_ref().map(|row| row.optional(RAISED_TO)).transpose()?;
        Ok((row, raised_to.flatten().unwrap_or(0)))
    }

    /// Starts a new shard at this one's epoch, since it takes over counters that have its versions.
    pub async fn pass_epoch_to(&self, shard: Shard) -> Result<()> {
        let Idle(Some(epoch)) = self.finish_pending().await? else { return Ok(()) };
        let cell = Cell::new(COLUMN, epoch, encode(&PendingCommit::Nothing)?);
        Ok(self.store.write(Write::put(Table::ShardStates, shard.to_string(), vec![cell])).await?)
    }

    async fn finish(&self, commit: PendingCommit, epoch: Version, has_version: bool) -> Result<()> {
        let writer = CommitWriter { store: &self.store, shard: self.shard, epoch, has_version };
        let (mut links, mut blocks) = (Vec::new(), Vec::new());
        match commit {
            PendingCommit::Count(counting) => blocks = counting.apply(writer).await?,
            PendingCommit::CountAndTell(counting, rows) => {
                blocks = counting.apply(writer).await?;
                writer.write_all(rows.into_iter().map(OutboxRow::write).collect()).await?;
            }
            PendingCommit::Erase(erasing) => erasing.apply(writer).await?,
            PendingCommit::Merge(merged) => {
                merge_all(writer, &merged).await?;
                links = merged;
            }
            PendingCommit::Move(moving) => moving.apply(writer).await?,
            PendingCommit::Nothing => {}
        }
        let nothing = encode(&PendingCommit::Nothing)?;
        if !self.advance(Some(epoch), nothing).await? {
            // Others went on without us, so our writes may have landed after an erasure.
            links.extend(blocks.iter().map(|of| (of.link, of.owner)));
            repeat_erasures(&self.store, links, blocks).await?;
        }
        Ok(())
    }

    async fn advance(&self, from: Option<Version>, commit: Vec<u8>) -> store::Result<bool> {
        let cell = Cell::new(COLUMN, from.unwrap_or(0) + 1, commit);
        let write = Write::put(Table::ShardStates, self.shard.to_string(), vec![cell]);
        self.store.write_if(write, Expect { column: COLUMN, version: from }).await
    }
}

impl PendingCommit {
    fn read(cell: &[u8]) -> store::Result<Self> {
        match cell {
            [] | [FORMAT_3_PREFIX] => Ok(Self::Nothing),
            [FORMAT_3_PREFIX, commit @ ..] => decode(commit),
            _ => Ok(match decode(cell)? {
                Self::Count(counting) if versioned::split(cell).0.is_none() => {
                    Self::Count(Counting { merges_at_once: true, ..counting })
                }
                other => other,
            }),
        }
    }
}
