//! The way that a pending commit's changes reach the store.

use store::{Change, Store, Version, Write, versioned};

use crate::keys::Shard;

#[derive(Clone, Copy)]
pub struct CommitWriter<'a> {
    pub store: &'a Store,
    pub shard: Shard,
    pub epoch: Version,
    /// False for a commit that a worker of format 3 or older began.
    pub has_version: bool,
}

impl CommitWriter<'_> {
    /// An older worker's commit is written as that worker would write it. It may finish first and
    /// go on counting, and it restarts from zero any counter that it cannot read.
    pub async fn write_all(&self, mut writes: Vec<Write>) -> store::Result<()> {
        if !self.has_version {
            writes.iter_mut().for_each(strip_versions);
        }
        self.store.write_all(writes).await
    }
}

fn strip_versions(write: &mut Write) {
    let Change::Put(cells) = &mut write.change else { return };
    for cell in cells {
        cell.value = cell.value.slice_ref(versioned::split(&cell.value).1);
    }
}
