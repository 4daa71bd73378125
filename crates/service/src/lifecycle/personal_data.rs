//! What each table holds about a person or a workspace, and so what a removal and a data export do
//! with it. A new table does not compile until it is listed here. A backup takes every table.

use std::collections::BTreeSet;

use store::Table;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnRemoval {
    /// Its keys begin with the user's id, or with that of their first workspace.
    DeleteUnderUser,
    /// Its keys begin with a workspace's id. It goes only when the links are erased.
    DeleteWithLinks,
    /// Its keys begin with a workspace's id. It goes when that is deleted, or merged into another.
    DeleteWithWorkspace,
    /// Deleting a link deletes its rows here, or blanks those that keep its codes reserved.
    GoesWithEachLink,
    /// The removal has a step for it.
    OwnStep,
    /// It holds at most an id, which names nobody once their row is blank.
    Keep,
}

/// The parts of a data export, in their order. Each link has its history and statistics.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    Profile,
    Quota,
    Keys,
    Sessions,
    Tags,
    Workspaces,
    UtmPresets,
    SharedReports,
    WeeklySummaries,
    BrokenLinkMails,
    Webhooks,
    Activity,
    Links,
}

pub fn tables_with(rule: OnRemoval) -> impl Iterator<Item = Table> {
    Table::ALL.iter().copied().filter(move |table| handling(*table).0 == rule)
}

pub fn exported_sections() -> BTreeSet<Section> {
    Table::ALL.iter().filter_map(|table| handling(*table).1).collect()
}

fn handling(table: Table) -> (OnRemoval, Option<Section>) {
    match table {
        Table::Users | Table::Identities => (OnRemoval::OwnStep, Some(Section::Profile)),
        Table::UsersCounters => (OnRemoval::DeleteUnderUser, Some(Section::Quota)),
        Table::ApiKeys => (OnRemoval::DeleteUnderUser, Some(Section::Keys)),
        Table::Sessions => (OnRemoval::DeleteUnderUser, Some(Section::Sessions)),
        Table::UserTags => (OnRemoval::DeleteWithLinks, Some(Section::Tags)),
        // A card names its image.
        Table::LinkGroups | Table::Images | Table::ImageData => {
            (OnRemoval::DeleteWithLinks, Some(Section::Links))
        }
        Table::IndexChanges | Table::MostClicked => (OnRemoval::DeleteWithLinks, None),
        Table::WorkspaceSettings => (OnRemoval::DeleteWithWorkspace, Some(Section::UtmPresets)),
        Table::SharedReports => (OnRemoval::DeleteWithWorkspace, Some(Section::SharedReports)),
        Table::WeeklySummaries => (OnRemoval::DeleteUnderUser, Some(Section::WeeklySummaries)),
        Table::BrokenLinkMails => (OnRemoval::DeleteUnderUser, Some(Section::BrokenLinkMails)),
        Table::Urls
        | Table::Trash
        | Table::UserUrls
        | Table::LinkIds
        | Table::Destinations
        | Table::LinkHistory
        | Table::LinkUses
        | Table::LinkHealth
        | Table::ImportedVisits
        | Table::LinkTotals
        | Table::DayRollups
        | Table::DayVisitors
        | Table::QuarterRollups
        | Table::ClickBlocks => (OnRemoval::GoesWithEachLink, Some(Section::Links)),
        Table::Workspaces => (OnRemoval::OwnStep, Some(Section::Workspaces)),
        Table::Activity => (OnRemoval::DeleteWithWorkspace, Some(Section::Activity)),
        Table::Webhooks => (OnRemoval::DeleteWithWorkspace, Some(Section::Webhooks)),
        Table::Seeds | Table::WebhookOutbox | Table::WebhookLog => {
            (OnRemoval::DeleteWithWorkspace, None)
        }
        Table::Jobs
        | Table::Invitations
        | Table::AbuseReports
        | Table::SuspendedOwners
        | Table::Removals => (OnRemoval::OwnStep, None),
        // Work in flight, which ends by itself.
        Table::PendingWrites
        | Table::MailOutbox
        | Table::MemberPasses
        | Table::ShardStates
        | Table::CountedBatches
        | Table::UnreadableMessages
        | Table::Erasures
        | Table::ClickOutbox
        | Table::VisitorKeys => (OnRemoval::Keep, None),
        Table::System
        | Table::AliasPrefixes
        | Table::Domains
        | Table::DomainStates
        | Table::Challenges
        | Table::AppLinks
        | Table::BlockedHosts
        | Table::AdminLog => (OnRemoval::Keep, None),
    }
}
