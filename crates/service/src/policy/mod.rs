//! What holds for many links at once: domains, blocked hosts, stopped owners, checks and webhooks.
//!
//! Each instance holds all of it in memory, so that neither a redirect nor a create reads it.
//! A change raises its part's *mark* in the store, and instances poll the marks.

mod blocked_hosts;
mod custom_domains;
mod destination;
mod refresh;

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use model::{WorkspaceId, admin::CheckSwitches};
use store::{Expect, Fields, Table, Version, Write, boxed};
use url::Url;

use self::blocked_hosts::HostSet;
pub(crate) use self::{
    blocked_hosts::host_of_address,
    custom_domains::{DEFAULT_DOMAIN, is_host_name, normal_form},
    destination::{LOOP, checked_url},
    refresh::{HeldPolicy, Part, Policies},
};
pub use self::{
    custom_domains::CustomDomain,
    destination::{Destination, check_scheme},
};
use crate::{Result, hosts::same_site, stored_link::Record, stored_webhook::Subscriptions};

/// The row of `system` that holds the [`CheckSwitches`].
pub const CHECKS: &str = "checks";
pub const IS_ERASED: &str = "is_erased";

#[derive(Clone, Default)]
pub struct Policy {
    pub(crate) sites: Arc<HashMap<String, Arc<CustomDomain>>>,
    /// The default domain's root URL and not-found URL, if it has either.
    pub(crate) default_site: Option<Arc<CustomDomain>>,
    pub(crate) hosts: Arc<HostSet>,
    suspended: Arc<HashSet<WorkspaceId>>,
    /// Owners whose links are being erased. None of them is in `suspended`.
    erased: Arc<HashSet<WorkspaceId>>,
    pub(crate) checks: CheckSwitches,
    pub(crate) webhooks: Arc<Subscriptions>,
    /// For each [`Part`], the mark that was read before it. `None` if that is not to be relied on.
    marks: [Option<Version>; Part::ALL.len()],
}

impl Policy {
    /// A domain that is served, or once was. `host` may be in any case, and end in a dot.
    pub fn site(&self, host: &str) -> Option<&Arc<CustomDomain>> {
        let host = host.strip_suffix('.').unwrap_or(host);
        self.sites.get(host).or_else(|| self.sites.get(&normal_form(host)?))
    }

    /// The domain whose links a visitor of this host gets. People add `www.` to what they read,
    /// and must not get the default domain's link for it.
    pub fn visited_site(&self, host: &str) -> Option<&Arc<CustomDomain>> {
        self.site(host).or_else(|| {
            let (_, rest) =
                host.split_once('.').filter(|(it, _)| it.eq_ignore_ascii_case("www"))?;
            self.site(rest)
        })
    }

    /// Whether a URL is on a custom domain that is served. Those have the port of `base`.
    pub fn is_short_url(&self, url: &str, base: &Url) -> bool {
        let is_ours = |url: Url| {
            let site = self.site(url.host_str()?).filter(|site| !site.is_removed)?;
            let mut ours = base.clone();
            ours.set_host(Some(&site.host)).ok()?;
            Some(same_site(&url, &ours) || url.port().is_none())
        };
        !self.sites.is_empty() && Url::parse(url).ok().and_then(is_ours) == Some(true)
    }

    /// The entry of the blocklist that covers a URL, if one does.
    pub fn blocked_host(&self, url: &str) -> Option<String> {
        self.hosts.covering(url)
    }

    pub fn blocked_hosts(&self) -> usize {
        self.hosts.len()
    }

    /// Why a link must not redirect, whatever its owner has set.
    pub fn why_blocked(&self, record: &Record) -> Option<String> {
        let listed = || {
            let host = record.details.as_ref()?.urls().find_map(|url| self.blocked_host(url))?;
            Some(format!("Links to {host} are not allowed on this server."))
        };
        let suspended = || {
            self.suspended.contains(&record.link.owner).then(|| "Its owner is suspended.".into())
        };
        let erased = || {
            self.is_erased(record.link.owner)
                .then(|| "Its owner's account is being deleted.".into())
        };
        record.blocked.clone().or_else(listed).or_else(suspended).or_else(erased)
    }

    /// Whether none of this owner's links work.
    pub fn is_stopped(&self, owner: WorkspaceId) -> bool {
        self.suspended.contains(&owner) || self.is_erased(owner)
    }

    /// Whether this owner's links count as deleted, though their rows may still be there.
    pub fn is_erased(&self, owner: WorkspaceId) -> bool {
        self.erased.contains(&owner)
    }
}

impl Policies {
    /// The entry of the blocklist that covers a URL, in this instance's copy of the policy.
    pub fn blocklist_entry(&self, url: &str) -> Option<String> {
        self.held()?.blocked_host(url)
    }

    /// Stops these owners' links, or lets them work again.
    #[boxed]
    pub(crate) async fn set_suspended(
        &self,
        owners: &[WorkspaceId],
        is_suspended: bool,
    ) -> Result<()> {
        let keys = owners.iter().map(WorkspaceId::to_string);
        if is_suspended {
            let writes = keys.map(|key| listed(Table::SuspendedOwners, key));
            self.store.write_all(writes.collect()).await?;
        } else {
            // Their erasure may have begun since the caller looked.
            let not_erased = Expect { column: IS_ERASED, version: None };
            for key in keys {
                self.store.write_if(Write::delete(Table::SuspendedOwners, key), not_erased).await?;
            }
        }
        self.publish(Part::Suspensions).await
    }

    /// Makes these owners' links answer as deleted, until [`Self::end_erasure`].
    #[boxed]
    pub(crate) async fn stop_for_erasure(&self, owners: &[WorkspaceId]) -> Result<()> {
        let write = |owner: &WorkspaceId| {
            Fields::new().text(IS_ERASED, true).put(Table::SuspendedOwners, owner.to_string(), 1)
        };
        self.store.write_all(owners.iter().map(write).collect()).await?;
        self.publish(Part::Suspensions).await
    }

    /// For owners who have no links left.
    #[boxed]
    pub(crate) async fn end_erasure(&self, owners: &[WorkspaceId]) -> Result<()> {
        let delete = |owner: &WorkspaceId| Write::delete(Table::SuspendedOwners, owner.to_string());
        self.store.write_all(owners.iter().map(delete).collect()).await?;
        self.publish(Part::Suspensions).await
    }
}

/// A row that says all by being there.
pub fn listed(table: Table, key: String) -> Write {
    Fields::new().text("is_listed", true).put(table, key, 1)
}
