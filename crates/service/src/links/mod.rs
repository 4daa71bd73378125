//! Creating, finding, changing and deleting links.
//!
//! The rows that help to find a link follow from its row in `urls`. An *intent* is written before
//! each change and removed after those rows, so that the reconciler can finish what a crash left.

mod bulk_jobs;
mod codes;
mod create;
mod edit;
mod events;
mod fingerprint;
mod import;
mod indexes;
mod named_tags;
mod query;
mod quota;
mod seed;
mod tag_colors;
mod tags;
mod validate;

pub(crate) use self::{
    bulk_jobs::BulkJobs,
    codes::Codes,
    create::{GroupWriter, LinkCreator, ReuseLocks, TitleQueue, Untitled},
    edit::LinkUpdater,
    events::LinkEvents,
    import::{ImportOutcome, ImportPass, Imported, LinkImporter, RowContext, row_hash},
    indexes::{Backlog, IMAGE, INDEX_CHANGE_HOURS, Indexes, group_values, search_form},
    query::{Filter, LinkFinder, Outlines},
    quota::{Quotas, is_quota_row_before},
    seed::{KEY_SECONDS, Seeds},
    tags::Tags,
    validate::{LinkValidator, checked_tag},
};
pub use self::{
    create::{Created, PASSWORDS_IN_A_BULK, WAITING_TITLES},
    indexes::Disagreement,
    query::Rank,
};
