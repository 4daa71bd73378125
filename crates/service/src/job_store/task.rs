//! Each kind of job, with all that is needed to take it up again.

use model::{BulkEdit, JobId, JobKind, LinkQuery, Replace, Timestamp, UserId, WorkspaceId};
use serde::{Deserialize, Serialize};

/// It is stored as JSON, so the names of variants and fields must not change.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Task {
    ReplaceTag(TagChange),
    RemoveAccount { user: UserId },
    DeleteWorkspace { workspace: WorkspaceId },
    Import,
    ChangeLinks(Box<ResultChange>),
    CheckLinks { owners: Vec<WorkspaceId>, filter: Box<LinkQuery> },
}

/// One change to every link that passes a filter.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ResultChange {
    pub owners: Vec<WorkspaceId>,
    pub filter: LinkQuery,
    pub operation: Operation,
    pub began_at: Timestamp,
    /// For the links' history.
    pub author: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Operation {
    Edit(BulkEdit),
    Replace(Replace),
    /// With how many links that job changed.
    Undo {
        job: JobId,
        links: u64,
    },
}

/// A rename, or with no new name a deletion.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TagChange {
    pub tag: String,
    pub name: Option<String>,
    /// The workspace's own id comes first.
    pub owners: Vec<WorkspaceId>,
    /// For the links' history.
    pub author: String,
}

impl Task {
    pub(super) fn kind(&self) -> JobKind {
        match self {
            Self::ReplaceTag(TagChange { name: Some(_), .. }) => JobKind::RenameTag,
            Self::ReplaceTag(_) => JobKind::DeleteTag,
            Self::RemoveAccount { .. } => JobKind::RemoveAccount,
            Self::DeleteWorkspace { .. } => JobKind::DeleteWorkspace,
            Self::Import => JobKind::Import,
            Self::ChangeLinks(change) => match change.operation {
                Operation::Edit(_) => JobKind::ChangeLinks,
                Operation::Replace(_) => JobKind::Replace,
                Operation::Undo { .. } => JobKind::Undo,
            },
            Self::CheckLinks { .. } => JobKind::CheckLinks,
        }
    }

    /// After an error such a job is tried again until it succeeds. Another one has failed.
    pub(super) fn is_resumable(&self) -> bool {
        match self {
            Self::ReplaceTag(_)
            | Self::RemoveAccount { .. }
            | Self::DeleteWorkspace { .. }
            | Self::ChangeLinks(_)
            | Self::CheckLinks { .. } => true,
            Self::Import => false,
        }
    }
}
