//! Reports on one link, or on all of the caller's, and their exports.

mod export;
mod report;
mod table;

use std::sync::Arc;

use clicks::Reports;

pub use self::{export::Export, table::ExportFormat};
use crate::{context::Context, settings::Settings, stored_link::StoredLinks};

#[derive(Clone)]
pub struct Statistics {
    pub(crate) context: Context,
    pub(crate) settings: Arc<Settings>,
    pub(crate) reports: Arc<Reports>,
    pub(crate) stored_links: Arc<StoredLinks>,
}
