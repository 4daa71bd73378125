//! Custom domains as they are stored, and which of them a request or a caller means.

use std::sync::Arc;

use model::{Problem, ProblemCode, WorkspaceId, link_name};
use store::{Fields, Row};
use url::Host;
use use_case::use_case;

use super::{Policy, refresh::Policies};
use crate::{Result, roles::Member};

/// The key of the default domain's rows, whatever its host. No custom domain is without a dot.
pub const DEFAULT_DOMAIN: &str = "default";
const HOST_BYTES: usize = 253;

/// A custom domain as it is stored. A removed one keeps its row, to answer 410.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CustomDomain {
    pub host: String,
    pub root_url: Option<String>,
    pub not_found_url: Option<String>,
    pub is_removed: bool,
    /// The workspaces that may use it. `None` for all.
    pub(crate) users: Option<Vec<WorkspaceId>>,
}

impl CustomDomain {
    pub(crate) fn blank(host: &str) -> Self {
        Self {
            host: host.to_owned(),
            root_url: None,
            not_found_url: None,
            is_removed: false,
            users: None,
        }
    }

    pub(crate) fn read(row: &Row) -> store::Result<Self> {
        let users: String = row.optional("users")?.unwrap_or_default();
        let users = users.split_whitespace().map(|id| id.parse().map_err(|_| row.damaged("users")));
        let is_open: bool = row.required("is_for_everyone")?;
        Ok(Self {
            host: row.key.clone(),
            root_url: row.optional("root_url")?,
            not_found_url: row.optional("not_found_url")?,
            is_removed: row.required("is_removed")?,
            users: (!is_open).then(|| users.collect()).transpose()?,
        })
    }

    pub(crate) fn fields(&self) -> Fields {
        let users: Vec<_> = self.users.iter().flatten().map(WorkspaceId::to_string).collect();
        Fields::new()
            .optional("root_url", self.root_url.as_ref())
            .optional("not_found_url", self.not_found_url.as_ref())
            .text("is_removed", self.is_removed)
            .text("is_for_everyone", self.users.is_none())
            .text("users", users.join(" "))
    }

    fn is_for(&self, caller: &Member) -> bool {
        let is_named =
            |users: &Vec<WorkspaceId>| users.iter().any(|id| caller.workspace().owns(*id));
        !self.is_removed && (caller.user().is_admin || self.users.as_ref().is_none_or(is_named))
    }
}

/// A host name in lower case and Punycode, without a final dot.
pub fn normal_form(host: &str) -> Option<String> {
    let host = host.trim().trim_end_matches('.');
    match Host::parse(Some(host).filter(|host| host.len() <= 4 * HOST_BYTES)?) {
        Ok(Host::Domain(name)) => Some(name).filter(|name| name.len() <= HOST_BYTES),
        _ => None,
    }
}

pub fn is_host_name(name: &str) -> bool {
    let is_label = |label: &str| {
        (1..=63).contains(&label.len())
            && label.bytes().all(|c| c.is_ascii_alphanumeric() || matches!(c, b'-' | b'_'))
    };
    name.split('.').all(is_label)
}

impl Policies {
    /// The custom domain that a `Host` header names, if it names one.
    #[inline]
    pub fn custom_domain<'a>(
        &self,
        host: impl FnOnce() -> Option<&'a str>,
    ) -> Option<Arc<CustomDomain>> {
        let host = self.has_sites().then(host)??;
        let (name, default) = (host.split(':').next()?, self.settings.base_url.host_str()?);
        if name.trim_end_matches('.').eq_ignore_ascii_case(default) {
            return None;
        }
        self.visited_site(name)
    }

    /// The default domain's settings, if it has any.
    pub fn default_domain(&self) -> Option<Arc<CustomDomain>> {
        self.held()?.default_site.clone()
    }

    /// The link name of a code on a domain, as a client has spelt that.
    pub fn name_on(&self, code: &str, domain: Option<&str>) -> String {
        link_name(code, domain.and_then(|domain| self.other_domain(domain)).as_deref())
    }

    /// Those that the caller may make links on besides the default one, in alphabetical order.
    #[use_case]
    pub async fn usable_domains(&self, caller: &Member) -> Result<Vec<String>> {
        let sites = self.current().await?.sorted_sites();
        Ok(sites.iter().filter(|site| site.is_for(caller)).map(|site| site.host.clone()).collect())
    }

    /// A domain as it is stored: `None` for the default one.
    pub(crate) fn other_domain(&self, given: &str) -> Option<String> {
        let base = &self.settings.base_url;
        let port = base.port().map(|port| format!(":{port}")).unwrap_or_default();
        let given = given.trim();
        let given = given.strip_suffix(&port).unwrap_or(given);
        let host = normal_form(given).unwrap_or_else(|| given.to_owned());
        (!host.is_empty() && Some(host.as_str()) != base.host_str()).then_some(host)
    }

    /// The same, for a caller who wants a code on it.
    pub(crate) fn domain_for(
        &self,
        caller: &Member,
        policy: &Policy,
        given: Option<&str>,
    ) -> Result<Option<String>, Problem> {
        let Some(host) = given.and_then(|given| self.other_domain(given)) else { return Ok(None) };
        match policy.site(&host).filter(|site| !site.is_removed) {
            Some(site) if site.is_for(caller) => Ok(Some(host)),
            Some(_) => {
                let detail = format!("You may not make links on {host}. An admin can allow it.");
                Err(Problem::new(ProblemCode::Forbidden, detail).at("domain"))
            }
            None => Err(Problem::invalid(
                "domain",
                "This server has no such domain. An admin can add it.",
            )),
        }
    }
}

impl Policy {
    pub(crate) fn sorted_sites(&self) -> Vec<Arc<CustomDomain>> {
        let mut sites: Vec<_> = self.sites.values().cloned().collect();
        sites.sort_by(|a, b| a.host.cmp(&b.host));
        sites
    }
}
