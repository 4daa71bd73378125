//! What admins do about abuse, and the log of what they did.

mod admin_log;
mod blocklist;
mod links;
mod reports;
mod search;

pub use self::blocklist::HostsLoaded;
pub(crate) use self::{
    admin_log::AdminLog, blocklist::Blocklist, links::LinkModeration, reports::AbuseReports,
};
