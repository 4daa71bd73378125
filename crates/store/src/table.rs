//! Every table. `docs/internals/storage.md` gives the keys and columns of each.

macro_rules! tables {
    ($($variant:ident = $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Table {
            $($variant,)*
        }

        impl Table {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

tables! {
    System = "system",

    Urls = "urls",
    UserUrls = "user_urls",
    AliasPrefixes = "stems",
    LinkIds = "link_ids",
    Destinations = "destinations",
    UserTags = "user_tags",
    LinkGroups = "link_groups",
    IndexChanges = "index_changes",
    MostClicked = "most_clicked",
    LinkHistory = "link_history",
    PendingWrites = "pending_writes",
    LinkUses = "link_uses",
    LinkHealth = "link_health",
    Trash = "trash",
    ImportedVisits = "imported_visits",
    Seeds = "seeds",
    Jobs = "jobs",

    Domains = "domains",
    DomainStates = "domain_states",
    Challenges = "challenges",
    AppLinks = "app_links",
    BlockedHosts = "blocked_hosts",
    SuspendedOwners = "suspended_owners",
    AbuseReports = "abuse_reports",
    AdminLog = "admin_log",

    Users = "users",
    UsersCounters = "users_counters",
    Identities = "identities",
    Sessions = "sessions",
    ApiKeys = "api_keys",
    Invitations = "invitations",
    Removals = "departures",
    MailOutbox = "mail_outbox",

    Workspaces = "workspaces",
    Activity = "activity",
    MemberPasses = "member_passes",
    WorkspaceSettings = "workspace_settings",
    Images = "images",
    ImageData = "image_data",
    SharedReports = "shared_reports",
    WeeklySummaries = "weekly_summaries",

    BrokenLinkMails = "broken_link_mails",
    Webhooks = "webhooks",
    WebhookOutbox = "webhook_outbox",
    WebhookLog = "webhook_log",
    VisitorKeys = "visitor_keys",
    ShardStates = "count_heads",
    CountedBatches = "counted_batches",
    UnreadableMessages = "unreadable_messages",
    Erasures = "erasures",
    LinkTotals = "link_totals",
    DayRollups = "day_rollups",
    DayVisitors = "day_visitors",
    QuarterRollups = "quarter_rollups",
    ClickBlocks = "click_blocks",
    ClickOutbox = "click_outbox",
}

impl Table {
    /// Whether its rows are links' records, which differ in little but a few values.
    pub fn holds_links(self) -> bool {
        matches!(self, Self::Urls | Self::UserUrls | Self::LinkHistory)
    }

    /// Whether rows commonly run to kilobytes, which an engine may want to lay out differently.
    pub fn has_large_rows(self) -> bool {
        matches!(
            self,
            Self::ShardStates
                | Self::UnreadableMessages
                | Self::DomainStates
                | Self::AppLinks
                | Self::WorkspaceSettings
                | Self::ImageData
                | Self::WebhookOutbox
                | Self::WebhookLog
                | Self::ClickOutbox
                | Self::DayRollups
                | Self::DayVisitors
                | Self::QuarterRollups
                | Self::ClickBlocks
        )
    }
}

/// A row of [`Table::System`] that backups leave out, so that a copy shares no cache with its original.
pub const REDIS_SECRET: &str = "redis";

/// The column of `link_totals` that lists the blocks which the link's rollups lack.
pub const UNMERGED_BLOCKS: &str = "loose";
