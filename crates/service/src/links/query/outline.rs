//! Spares a search of a large workspace most of its index.
//!
//! An *outline* divides the index into blocks, and has for each a Bloom filter of the runs of four
//! bytes in its text. It lives in memory, so it costs neither disk nor a create anything. Before
//! each use, the blocks that have been written since the last are read again.

use std::sync::Arc;

use model::{Timestamp, WorkspaceId};
use moka::{policy::EvictionPolicy, sync::Cache};
use store::{KeyRange, Store, Table, boxed};
use tokio::{sync::Semaphore, task::coop::consume_budget};

use super::filter::{Filter, searched_text};
use crate::{
    Result,
    context::Context,
    links::indexes::{INDEX_CHANGE_HOURS, changed_since},
};

const ROWS_IN_A_BLOCK: usize = 256;
/// One bit for each value of a 16-bit hash: 32 bytes for a link.
type Bits = [u64; 1024];
/// A million links, in 32 MiB. An owner's older ones are read by every search.
const MOST_BLOCKS: usize = 4096;
/// With more changes than these, or more blocks to read again, an outline is made anew.
const MOST_CHANGES: usize = 1000;
const MOST_BLOCKS_AGAIN: usize = 40;

/// It reaches up to the next one's start.
#[derive(Clone)]
struct Block {
    start: Arc<str>,
    /// `None` for all that lies beyond an outline's limit.
    bits: Option<Arc<Bits>>,
}

struct Outline {
    blocks: Vec<Block>,
    read_at: Timestamp,
}

pub struct Outlines {
    store: Store,
    context: Context,
    held: Cache<WorkspaceId, Arc<Outline>>,
    background: Arc<Semaphore>,
}

fn hashes(text: &str) -> impl Iterator<Item = (usize, u64)> {
    text.as_bytes().array_windows().map(|run: &[u8; 4]| {
        let hash = u32::from_le_bytes(*run).wrapping_mul(0x9E37_79B1) >> 16;
        (hash as usize / 64, 1 << (hash % 64))
    })
}

impl Outlines {
    pub fn new(store: Store, context: Context) -> Self {
        // With room for the largest to grow.
        let held = Cache::builder().max_capacity(MOST_BLOCKS as u64 * 5 / 4);
        let held = held
            .weigher(|_, it: &Arc<Outline>| it.blocks.len() as u32)
            .eviction_policy(EvictionPolicy::lru());
        Self { store, context, held: held.build(), background: Arc::new(Semaphore::new(1)) }
    }

    /// The parts of an owner's index, in order, that may hold a filter's words. `None` if there
    /// is no outline.
    #[boxed]
    pub(super) async fn narrow(
        &self,
        owner: WorkspaceId,
        filter: &Filter,
    ) -> Result<Option<Vec<KeyRange>>> {
        let Some(held) = self.held.get(&owner) else { return Ok(None) };
        let Some(outline) = self.refreshed(owner, &held).await? else {
            self.held.invalidate(&owner);
            return Ok(None);
        };
        let mut parts = Vec::<KeyRange>::new();
        for (at, block) in outline.blocks.iter().enumerate() {
            let holds = |bits: &Bits, word: &str| hashes(word).all(|(at, bit)| bits[at] & bit != 0);
            if block.bits.as_ref().is_none_or(|bits| filter.may_match(|word| holds(bits, word))) {
                let range = outline.range(owner, at);
                match parts.last_mut().filter(|last| last.end.as_ref() == Some(&range.start)) {
                    Some(last) => last.end = range.end,
                    None => parts.push(range),
                }
            }
        }
        self.held.insert(owner, Arc::new(outline));
        Ok(Some(parts))
    }

    pub(super) fn make(&self, owner: WorkspaceId) {
        let (store, held, read_at) =
            (self.store.patient(), self.held.clone(), self.context.stamp());
        self.in_background(async move {
            let blocks = read_blocks(&store, KeyRange::under(owner), MOST_BLOCKS).await?;
            held.insert(owner, Arc::new(Outline { blocks, read_at }));
            Ok(())
        });
    }

    /// For work that reads a whole index. While some is under way, more is dropped: the next
    /// slow list asks again.
    pub(super) fn in_background(&self, work: impl Future<Output = Result<()>> + Send + 'static) {
        let Ok(permit) = self.background.clone().try_acquire_owned() else { return };
        self.context.tasks.spawn(async move {
            if let Err(error) = work.await {
                tracing::warn!(%error, "a large workspace's lists stay slow for now");
            }
            drop(permit);
        });
    }

    async fn refreshed(&self, owner: WorkspaceId, old: &Outline) -> Result<Option<Outline>> {
        let read_at = self.context.stamp();
        let changes = changed_since(&self.store, owner, old.read_at, MOST_CHANGES).await?;
        let is_recent = read_at.duration_since(old.read_at).as_hours() < INDEX_CHANGE_HOURS - 1;
        let Some(changes) = changes.filter(|_| is_recent) else { return Ok(None) };

        let (mut blocks, mut left) = (Vec::with_capacity(old.blocks.len()), MOST_BLOCKS_AGAIN);
        let mut is_changed = vec![false; old.blocks.len()];
        for KeyRange { start, end } in changes {
            let first = old.blocks.partition_point(|it| *it.start <= *start).saturating_sub(1);
            let after = old.blocks.partition_point(|it| Some(&*it.start) < end.as_deref());
            is_changed[first..after.max(first)].fill(true);
        }
        for (at, block) in old.blocks.iter().enumerate() {
            if !is_changed[at] || block.bits.is_none() {
                blocks.push(block.clone());
                continue;
            }
            let again = read_blocks(&self.store, old.range(owner, at), left).await?;
            if again.len() > left {
                return Ok(None);
            }
            left -= again.len();
            blocks.extend(again);
        }
        Ok(Some(Outline { blocks, read_at }))
    }
}

impl Outline {
    fn range(&self, owner: WorkspaceId, at: usize) -> KeyRange {
        let next = self.blocks.get(at + 1).map(|it| it.start.to_string());
        KeyRange {
            start: self.blocks[at].start.to_string(),
            end: next.or(KeyRange::under(owner).end),
        }
    }
}

/// At least one. After `most`, one more stands for the rest.
async fn read_blocks(store: &Store, range: KeyRange, most: usize) -> Result<Vec<Block>> {
    let (mut blocks, mut start, mut bits) = (Vec::new(), Arc::from(&*range.start), [0; 1024]);
    let (mut pages, mut text, mut is_first) =
        (store.pages(Table::UserUrls, range, ROWS_IN_A_BLOCK), String::new(), true);
    while let Some(rows) = pages.next().await? {
        // A short last page joins the block before it, or each new link would split one off.
        if !std::mem::take(&mut is_first) && rows.len() == ROWS_IN_A_BLOCK {
            blocks.push(Block { start, bits: Some(Arc::new(bits)) });
            (start, bits) = (rows[0].key.as_str().into(), [0; 1024]);
            if blocks.len() >= most {
                blocks.push(Block { start, bits: None });
                return Ok(blocks);
            }
        }
        for row in &rows {
            searched_text(row, &mut text);
            hashes(&text).for_each(|(at, bit)| bits[at] |= bit);
        }
        consume_budget().await;
    }
    blocks.push(Block { start, bits: Some(Arc::new(bits)) });
    Ok(blocks)
}
