//! Find and replace, and what any change to a whole result did.

use serde::{Deserialize, Serialize};

use super::BulkFailure;
use crate::JobId;

/// Jobs store it as JSON.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Replace {
    pub find: String,
    pub replace: String,
    pub mode: ReplaceMode,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum ReplaceMode {
    /// Only a URL's whole host, in any letter case.
    #[default]
    Host,
    /// Every occurrence in a URL, exactly as it is typed.
    Text,
}

/// In a dry run the figures say what would happen.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ChangeReport {
    /// Its job's, by which it can be undone for a week. Null for a dry run.
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>))]
    pub id: Option<JobId>,
    /// Links. One that matched may be neither changed nor refused, if its URL comes out the same.
    pub matched: u64,
    pub changed: u64,
    pub refused: u64,
    /// The first 50 changes.
    pub sample: Vec<LinkChange>,
    /// The first 1,000 links that were refused, each with the cause.
    pub refused_links: Vec<BulkFailure>,
}

/// One field of one link, before and after.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct LinkChange {
    /// As `code`, or `code@domain`.
    #[cfg_attr(feature = "openapi", schema(examples("menu")))]
    pub short_code: String,
    /// By its name in the API, such as `long_url` or `rules[0].long_url`.
    pub field: String,
    /// Empty where it is not set.
    pub before: String,
    pub after: String,
}
