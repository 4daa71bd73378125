//! The operator's choices.

use std::{fmt, path::PathBuf, time::Duration};

use ipnet::IpNet;
use model::{Problem, ProblemCode, Tier, limits};
use url::Url;

use crate::{oidc::Oidc, redis_client::RedisAddress, smtp::Smtp};

#[derive(Clone, Debug)]
pub struct Settings {
    /// An origin. Every URL that the service gives out starts with it.
    pub base_url: Url,
    /// The port of plain HTTP, on a server that speaks HTTPS itself.
    pub plain_port: Option<u16>,
    pub cache_ttl: Duration,
    pub cache_bytes: u64,
    pub daily_links: DailyLinks,
    pub allow_private_destinations: bool,
    /// Anyone with a verified Firebase address gets an account.
    pub open_sign_up: bool,
    /// Admins can give out invitation links.
    pub invitations: bool,
    /// Any owner's invitation to a workspace can make a new account, and not only an admin's.
    pub owners_invite_new_users: bool,
    pub oidc: Option<Oidc>,
    pub smtp: Option<Smtp>,
    pub redis: Option<RedisAddress>,
    /// Links can be made without an account.
    pub allow_anonymous: bool,
    pub write_rates: WriteRates,
    /// Schemes that destinations may have besides http and https, in lower case.
    pub extra_schemes: Vec<String>,
    pub safe_browsing: Option<SafeBrowsing>,
    /// Fetch new links' titles and check destinations, whatever an admin has chosen.
    pub check_destinations: bool,
    /// The private networks that webhooks may reach.
    pub webhook_networks: Vec<IpNet>,
    pub webhook_backlog_bytes: usize,
    /// Where uploads wait while they are read.
    pub spool_dir: PathBuf,
}

impl Settings {
    /// The defaults.
    pub fn new(base_url: Url) -> Self {
        Self {
            base_url,
            plain_port: None,
            cache_ttl: Duration::from_secs(30),
            cache_bytes: 64 << 20,
            daily_links: DailyLinks::DEFAULT,
            allow_private_destinations: false,
            open_sign_up: false,
            invitations: false,
            owners_invite_new_users: false,
            oidc: None,
            smtp: None,
            redis: None,
            allow_anonymous: false,
            write_rates: WriteRates::DEFAULT,
            extra_schemes: Vec::new(),
            safe_browsing: None,
            check_destinations: false,
            webhook_networks: Vec::new(),
            webhook_backlog_bytes: limits::WEBHOOK_BACKLOG_BYTES,
            spool_dir: std::env::temp_dir(),
        }
    }

    /// `path`, which starts with `/`, on this service.
    pub fn url(&self, path: &str) -> String {
        format!("{}{path}", self.base_url.as_str().trim_end_matches('/'))
    }

    /// A page of the dashboard, in the workspace that has this slug.
    pub(crate) fn page_in(&self, slug: Option<&str>, page: &str) -> String {
        let root = slug.map(|slug| format!("/w/{slug}")).unwrap_or_default();
        self.url(&format!("/app{root}{page}"))
    }

    pub(crate) fn require_mail(&self) -> Result<(), Problem> {
        let refusal = || Problem::new(ProblemCode::Forbidden, "This server sends no mail.");
        self.smtp.as_ref().map(drop).ok_or_else(refusal)
    }

    pub(crate) fn host(&self) -> &str {
        self.base_url.host_str().unwrap_or_default()
    }

    pub(crate) fn is_sso_only(&self) -> bool {
        self.oidc.as_ref().is_some_and(|oidc| oidc.is_only_way_in)
    }

    pub(crate) fn require_passwords(&self) -> Result<(), Problem> {
        let detail = "Passwords are switched off on this server. Use single sign-on.";
        if self.is_sso_only() { Err(Problem::new(ProblemCode::Forbidden, detail)) } else { Ok(()) }
    }

    pub(crate) fn takes_invitations(&self) -> bool {
        self.invitations || self.open_sign_up
    }
}

/// How many links a workspace may create on one UTC day.
#[derive(Clone, Copy, Debug)]
pub struct DailyLinks {
    pub free: u64,
    pub pro: u64,
}

impl DailyLinks {
    pub const DEFAULT: Self = Self { free: 1000, pro: 100_000 };

    pub(crate) fn of(self, tier: Tier) -> Option<u64> {
        match tier {
            Tier::Free => Some(self.free),
            Tier::Pro => Some(self.pro),
            Tier::Unlimited => None,
        }
    }
}

/// How many writing requests a user may make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WriteRate {
    pub per_minute: u32,
    pub burst: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WriteRates {
    pub free: WriteRate,
    pub pro: WriteRate,
}

impl WriteRates {
    pub const DEFAULT: Self = Self {
        free: WriteRate { per_minute: 60, burst: 100 },
        pro: WriteRate { per_minute: 1200, burst: 2000 },
    };

    pub(crate) fn of(self, tier: Tier) -> Option<WriteRate> {
        match tier {
            Tier::Free => Some(self.free),
            Tier::Pro => Some(self.pro),
            Tier::Unlimited => None,
        }
    }
}

/// How to reach the Safe Browsing API.
#[derive(Clone)]
pub struct SafeBrowsing {
    pub api_key: String,
    /// An origin to use in place of Google's.
    pub endpoint: Option<String>,
}

impl fmt::Debug for SafeBrowsing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SafeBrowsing").field("endpoint", &self.endpoint).finish_non_exhaustive()
    }
}
