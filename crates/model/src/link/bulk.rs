//! One action on many links.

use serde::{Deserialize, Serialize};

use crate::{Problem, Timestamp, count};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum BulkAction {
    Tag,
    Untag,
    Pause,
    Resume,
    /// Erases the links at once.
    Delete,
    /// Sets or removes the expiry.
    Expire,
    Archive,
    Unarchive,
    Trash,
    Restore,
    /// Like `delete`, but refuses a link that is not in the trash.
    Erase,
}

/// An action with what it needs. Jobs store it as JSON.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BulkEdit {
    pub action: BulkAction,
    pub tag: Option<String>,
    pub expires_at: Option<Timestamp>,
}

impl From<BulkAction> for BulkEdit {
    fn from(action: BulkAction) -> Self {
        Self { action, tag: None, expires_at: None }
    }
}

impl BulkAction {
    pub fn doing(self) -> &'static str {
        match self {
            Self::Tag => "Tagging links",
            Self::Untag => "Untagging links",
            Self::Pause => "Pausing links",
            Self::Resume => "Resuming links",
            Self::Delete | Self::Erase => "Deleting links for good",
            Self::Expire => "Changing links' expiry",
            Self::Archive => "Archiving links",
            Self::Unarchive => "Unarchiving links",
            Self::Trash => "Moving links to the trash",
            Self::Restore => "Restoring links",
        }
    }

    /// What it has done, in words. `links` reads like `3 links`.
    pub fn done(self, links: &str) -> String {
        match self {
            Self::Tag => format!("Tagged {links}"),
            Self::Untag => format!("Untagged {links}"),
            Self::Pause => format!("Paused {links}"),
            Self::Resume => format!("Resumed {links}"),
            Self::Delete | Self::Erase => format!("Deleted {links} for good"),
            Self::Expire => format!("Changed the expiry of {links}"),
            Self::Archive => format!("Archived {links}"),
            Self::Unarchive => format!("Unarchived {links}"),
            Self::Trash => format!("Moved {links} to the trash"),
            Self::Restore => format!("Restored {links}"),
        }
    }

    /// The same with those that needed no change. Empty if there are neither.
    pub fn outcome(self, changed: u64, unchanged: u64) -> String {
        let already = match self {
            Self::Tag => "already had the tag",
            Self::Untag => "did not have the tag",
            Self::Pause => "had already been paused",
            Self::Resume => "had not been paused",
            Self::Delete | Self::Erase | Self::Trash => "had already been deleted",
            Self::Expire => "already had that expiry",
            Self::Archive => "had already been archived",
            Self::Unarchive => "had not been archived",
            Self::Restore => "had not been in the trash",
        };
        let (done, same) = (self.done(&count(changed, "link")), count(unchanged, "link"));
        match (changed, unchanged) {
            (0, 0) => String::new(),
            (0, _) => format!("Nothing changed: {same} {already}"),
            (_, 0) => done,
            _ => format!("{done}; {same} {already}"),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct BulkOutcome {
    /// How many links it was applied to.
    pub done: usize,
    /// How many of those were so already. It is no part of REST's answer.
    #[serde(skip)]
    pub unchanged: usize,
    pub failed: Vec<BulkFailure>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct BulkFailure {
    #[cfg_attr(feature = "openapi", schema(examples("menu")))]
    pub short_code: String,
    pub error: Problem,
}
