//! Reports on a link, a group of links or a workspace, and their exports.

mod coverage;
mod export;
mod groups;
mod overview;
mod report;
mod table;
mod visits;

use std::sync::Arc;

use clicks::Reports;
use store::Store;
use tokio::sync::Mutex;

pub use self::{
    coverage::ReportAccess,
    export::Export,
    groups::GroupQuery,
    overview::Overview,
    table::ExportFormat,
    visits::{VisitPage, VisitQuery, VisitTotals},
};
use crate::{
    context::Context, links::Indexes, policy::Policies, settings::Settings,
    stored_link::StoredLinks,
};

#[derive(Clone)]
pub struct Statistics {
    pub(crate) store: Store,
    pub(crate) context: Context,
    pub(crate) settings: Arc<Settings>,
    pub(crate) reports: Arc<Reports>,
    pub(crate) stored_links: Arc<StoredLinks>,
    pub(crate) policies: Arc<Policies>,
    pub(crate) indexes: Arc<Indexes>,
    /// Readers with no account take turns, so that they never hold all of the instance's scans.
    pub(crate) public_turn: Arc<Mutex<()>>,
}
