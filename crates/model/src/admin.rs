//! What admins see and do.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Link, LinkOptions, Tier, User, UserId, WorkspaceId};

/// Characters in what a reporter writes.
pub const REPORT_CHARS: usize = 2000;
/// Bytes in the short link that a reporter gives.
pub const REPORTED_LINK_BYTES: usize = 4096;
pub const OPEN_REPORTS_OF_A_LINK: usize = 20;
pub const OPEN_INVITATIONS: usize = 1000;
pub const DEFAULT_INVITATION_DAYS: u32 = 7;
pub const LONGEST_INVITATION_DAYS: u32 = 90;
pub const RESET_LINK_HOURS: u32 = 24;
/// Removed users whose links one account can hold.
pub const INHERITED_ACCOUNTS: usize = 100;

/// A user, as an admin sees them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ManagedUser {
    pub user: User,
    pub is_suspended: bool,
    /// How many removed users' links they hold.
    pub inherited_accounts: usize,
    pub has_two_step: bool,
    pub has_sso: bool,
    /// Single sign-on can bind only to an account whose address has been proved here.
    pub is_address_proved: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct UserPage {
    pub users: Vec<ManagedUser>,
    /// Null on the last page. A search can give a short or empty page before that.
    pub next_cursor: Option<String>,
}

/// What is absent stays as it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct UserPatch {
    pub tier: Option<Tier>,
    pub is_admin: Option<bool>,
    pub is_suspended: Option<bool>,
}

/// Who holds a link now.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Holder {
    /// Null if the link is anonymous, or its owner was removed with no new owner.
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>))]
    pub user_id: Option<UserId>,
    /// An address, "anonymous" or "a removed user". Of several owners, the oldest.
    pub name: String,
    /// The slug of their workspace. Null for a first workspace that has never been shared.
    pub workspace: Option<String>,
}

/// A link that works once. Only its hash is kept, so it cannot be shown again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OneTimeLink {
    pub url: String,
    pub expires_at: Timestamp,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NewInvitation {
    /// The only address that can use it. By default any can.
    pub email: Option<String>,
    /// By default `free`.
    pub tier: Option<Tier>,
    /// How long it lasts: 1 to 90, and by default 7.
    pub days: Option<u32>,
}

/// An invitation that can still be used, without its secret.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Invitation {
    pub id: String,
    pub email: Option<String>,
    pub tier: Tier,
    /// An address, or "the command line".
    pub invited_by: String,
    pub created_at: Timestamp,
    pub expires_at: Timestamp,
}

/// An invitation just made: the only time that its link is known.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CreatedInvitation {
    pub invitation: Invitation,
    pub url: String,
    /// Its address gets a link by mail too.
    pub is_mailed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum ReportReason {
    Phishing,
    Malware,
    Spam,
    Illegal,
    Other,
}

impl ReportReason {
    pub const ALL: [Self; 5] =
        [Self::Phishing, Self::Malware, Self::Spam, Self::Illegal, Self::Other];

    pub fn name(self) -> &'static str {
        match self {
            Self::Phishing => "phishing",
            Self::Malware => "malware",
            Self::Spam => "spam",
            Self::Illegal => "illegal",
            Self::Other => "other",
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Phishing => "Phishing or fraud",
            Self::Malware => "Malware",
            Self::Spam => "Spam",
            Self::Illegal => "Illegal content",
            Self::Other => "Something else",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NewReport {
    /// A short URL, or its code.
    pub link: String,
    pub reason: ReportReason,
    /// Required if the reason is `other`.
    pub details: Option<String>,
}

/// What an admin did about a report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Resolution {
    Blocked,
    Dismissed,
}

impl Resolution {
    pub const ALL: [Self; 2] = [Self::Blocked, Self::Dismissed];

    pub fn name(self) -> &'static str {
        match self {
            Self::Blocked => "blocked",
            Self::Dismissed => "dismissed",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct AbuseReport {
    pub id: String,
    /// As `code`, or `code@domain`.
    pub link: String,
    /// Everywhere the link could lead when it was reported. Null once its owner's account is
    /// erased, and in a report from a version that did not keep them.
    pub destinations: Option<Vec<LinkDestination>>,
    /// The link as it is now. Null once it is deleted.
    pub target: Option<ReportedLink>,
    pub reason: ReportReason,
    pub details: Option<String>,
    pub created_at: Timestamp,
    /// Null while it is open.
    pub resolution: Option<Resolution>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ReportedLink {
    #[cfg_attr(feature = "openapi", schema(examples("https://s.example/menu")))]
    pub short_url: String,
    #[cfg_attr(feature = "openapi", schema(examples("https://example.com/lunch")))]
    pub long_url: String,
    /// Everywhere it can lead.
    pub destinations: Vec<LinkDestination>,
    /// Why it is blocked, if it is.
    pub blocked: Option<String>,
    pub holder: Holder,
}

/// One of the places that a link can lead to. A harmless main one can hide a harmful rule.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct LinkDestination {
    pub kind: DestinationKind,
    #[cfg_attr(feature = "openapi", schema(examples("https://example.com/lunch")))]
    pub long_url: String,
    /// What a card says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum DestinationKind {
    Main,
    Rule,
    Variant,
    Fallback,
    /// Its preview card. `long_url` is that of the image, and empty if there is none.
    Card,
}

impl LinkDestination {
    pub fn all(long_url: &str, options: &LinkOptions) -> Vec<Self> {
        let new = |kind, url: &str| Self { kind, long_url: url.to_owned(), text: None };
        let mut all = vec![new(DestinationKind::Main, long_url)];
        all.extend(options.rules.iter().map(|it| new(DestinationKind::Rule, &it.long_url)));
        all.extend(options.variants.iter().map(|it| new(DestinationKind::Variant, &it.long_url)));
        all.extend(options.fallback_url.iter().map(|url| new(DestinationKind::Fallback, url)));
        all.extend(options.card.iter().map(|card| {
            let text: Vec<_> =
                card.title.iter().chain(&card.description).map(String::as_str).collect();
            let image = card.image_url.as_deref().unwrap_or_default();
            Self { text: Some(text.join(": ")), ..new(DestinationKind::Card, image) }
        }));
        all
    }
}

/// A link as the admin area lists it.
#[derive(Clone, Debug)]
pub struct ModeratedLink {
    pub link: Link,
    pub owner: WorkspaceId,
    /// The link's `blocked` is also set while the blocklist or a suspension stops it.
    pub is_blocked_by_admin: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ReportPage {
    pub reports: Vec<AbuseReport>,
    pub next_cursor: Option<String>,
}

/// One thing that an admin did.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct LogEntry {
    pub id: String,
    pub at: Timestamp,
    /// An address, "the command line" or "a removed user".
    pub admin: String,
    pub by_api_key: bool,
    /// Such as "suspended".
    pub action: String,
    /// What it was done to.
    pub subject: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct LogPage {
    pub entries: Vec<LogEntry>,
    pub next_cursor: Option<String>,
}

/// What the server fetches from links' destinations.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CheckSwitches {
    /// The daily recheck, and checks that members ask for.
    pub destinations: bool,
    pub titles: bool,
}
