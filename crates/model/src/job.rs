//! Long work, which goes on after its request has been answered.

use serde::{Deserialize, Serialize};

use crate::{JobId, Timestamp};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Job {
    #[cfg_attr(feature = "openapi", schema(value_type = String))]
    pub id: JobId,
    pub kind: JobKind,
    /// What it does, in words.
    pub title: String,
    pub state: JobState,
    /// The links, or an import's rows, that it has dealt with.
    pub done: u64,
    /// Null until they have been counted.
    pub total: Option<u64>,
    /// How it ended, in words.
    pub outcome: Option<String>,
    #[cfg_attr(feature = "openapi", schema(value_type = String, format = DateTime))]
    pub created_at: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum JobKind {
    RenameTag,
    DeleteTag,
    RemoveAccount,
    DeleteWorkspace,
    Import,
    /// One action on all the links of a result.
    ChangeLinks,
    Replace,
    Undo,
    CheckLinks,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum JobState {
    /// Also while it waits to be resumed, after a crash or an outage.
    Running,
    Done,
    Failed,
}
