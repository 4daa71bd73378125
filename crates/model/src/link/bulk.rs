//! One action on many links.

use serde::{Deserialize, Serialize};

use crate::Problem;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum BulkAction {
    Tag,
    Untag,
    Pause,
    Resume,
    Delete,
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
