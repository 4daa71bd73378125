//! Tells others of people's clicks, exactly as they are counted.

use async_trait::async_trait;
use bytes::Bytes;
use model::{LinkId, WorkspaceId};
use serde::{Deserialize, Serialize};
use store::{Table, Write};

use super::apply::Counting;
use crate::summary::{Block, VALUES, put};

#[async_trait]
pub trait ClickListener: Send + Sync {
    /// Those of these owners whose clicks it wants.
    async fn wanted(&self, owners: Vec<WorkspaceId>) -> store::Result<Vec<WorkspaceId>>;

    /// What it returns becomes part of the commit. So it is written if, and only if, these clicks
    /// are counted, and a commit that is applied twice writes the same.
    async fn messages(&self, clicks: Vec<SimilarClicks>) -> store::Result<Vec<OutboxRow>>;
}

/// People's clicks that differ only in their times.
pub struct SimilarClicks {
    pub owner: WorkspaceId,
    pub link: LinkId,
    /// In the order of [`model::Dimension::ALL`].
    pub values: [Option<String>; VALUES],
    /// Milliseconds since 1970.
    pub times: Vec<i64>,
}

/// A row of `webhook_outbox`.
#[derive(Serialize, Deserialize)]
pub struct OutboxRow {
    pub key: String,
    pub value: Bytes,
}

impl OutboxRow {
    pub fn write(self) -> Write {
        put(Table::WebhookOutbox, self.key, 1, self.value)
    }
}

impl Counting {
    pub(super) fn owners(&self) -> Vec<WorkspaceId> {
        self.blocks.chunk_by(|a, b| a.0.owner == b.0.owner).map(|all| all[0].0.owner).collect()
    }

    pub(super) fn people(&self, owners: &[WorkspaceId]) -> store::Result<Vec<SimilarClicks>> {
        let mut all = Vec::new();
        for (of, bytes) in self.blocks.iter().filter(|(of, _)| owners.contains(&of.owner)) {
            let block = Block::decode(bytes)?;
            let mut times = vec![Vec::new(); block.profiles.len()];
            for click in &block.clicks {
                times[usize::from(click.profile)].push(of.day.start_millis() + i64::from(click.at));
            }
            let name = |at: u16| Some(block.names[usize::from(at)]).filter(|it| !it.is_empty());
            let people = block.profiles.iter().zip(times).filter(|(profile, _)| !profile.is_bot);
            all.extend(people.map(|(profile, times)| SimilarClicks {
                owner: of.owner,
                link: of.link,
                values: profile.values.map(|at| name(at).map(String::from)),
                times,
            }));
        }
        Ok(all)
    }
}
