//! Listing, saving and removing domains, for admins.

mod certificates;
mod challenges;
mod dns;

use std::sync::Arc;

use model::{Domain, Problem, ProblemCode, WorkspaceId, limits};
use store::{Decision, Fields, Row, Store, Table};
use use_case::use_case;

pub use self::{
    certificates::{CertificateState, Certificates, Issued, OrderFailure, OrderPermit, TlsFiles},
    challenges::Challenges,
    dns::{DnsChecks, DnsRecord, DnsState},
};
use crate::{
    Error, Result,
    audit::AuditLog,
    context::Context,
    policy::{
        CustomDomain, DEFAULT_DOMAIN, Part, Policies, Policy, checked_url, is_host_name,
        normal_form,
    },
    roles::Admin,
    screening::{Screening, listed_as},
    settings::Settings,
    workspaces::Workspaces,
};

#[derive(Clone)]
pub struct Domains {
    pub(crate) store: Store,
    pub(crate) context: Context,
    pub(crate) settings: Arc<Settings>,
    pub(crate) audit: Arc<AuditLog>,
    pub(crate) workspaces: Arc<Workspaces>,
    pub(crate) policies: Arc<Policies>,
    pub(crate) screening: Arc<Screening>,
}

impl Domains {
    /// In alphabetical order, removed ones too. Before them the default one, if it has a setting.
    #[use_case]
    pub async fn list(&self, _: &Admin) -> Result<Vec<Domain>> {
        self.policies.refresh().await?;
        let policy = self.policies.current().await?;
        self.describe(policy.default_site.iter().cloned().chain(policy.sorted_sites()).collect())
            .await
    }

    /// Adds a domain, replaces its settings, or brings a removed one back with its links. It also
    /// takes the default one.
    #[use_case]
    pub async fn save(&self, caller: &Admin, domain: Domain) -> Result<Domain> {
        self.write(caller, domain, |given, _| Ok(given)).await
    }

    /// Replaces a domain's settings, unless they have changed since its editor was shown them.
    pub async fn edit(
        &self,
        caller: &Admin,
        domain: Domain,
        was_shown: impl Fn(&Domain) -> bool,
    ) -> Result<Domain> {
        self.policies.refresh().await?;
        let policy = self.policies.current().await?;
        let present = match self.policies.other_domain(&domain.host) {
            Some(host) => policy.sites.get(&host).cloned(),
            None => Some(
                policy
                    .default_site
                    .clone()
                    .unwrap_or_else(|| Arc::new(CustomDomain::blank(DEFAULT_DOMAIN))),
            ),
        };
        let described = self.describe(present.iter().cloned().collect()).await?;
        let shown = present.filter(|_| described.iter().any(was_shown));
        self.write(caller, domain, move |given, stored| match stored.or_else(|| Some(CustomDomain::blank(DEFAULT_DOMAIN))) { Some(stored) if stored == given || shown.as_deref() == Some(&stored) => Ok(given),
            _ => Err(Problem::new(
                ProblemCode::EditConflict,
                "This domain has been changed since the page was loaded. Reload it, and try again.",
            )),
        })
        .await
    }

    /// Refuses a domain that is served already, since saving it would drop its settings.
    /// A removed one comes back with each of its settings that is not given anew.
    #[use_case]
    pub async fn add(&self, caller: &Admin, domain: Domain) -> Result<Domain> {
        let host = self.settings.host().to_owned();
        self.write(caller, domain, move |given, stored| match stored {
            _ if given.host == DEFAULT_DOMAIN => {
                Err(Problem::invalid("host", format!("{host} is the default domain.")))
            }
            None => Ok(given),
            Some(stored) if stored.is_removed => Ok(CustomDomain {
                root_url: given.root_url.or(stored.root_url),
                not_found_url: given.not_found_url.or(stored.not_found_url),
                users: given.users.or(stored.users),
                ..given
            }),
            Some(_) => {
                Err(Problem::invalid("host", "That domain is here already. Edit it instead."))
            }
        })
        .await
    }

    /// Its links are kept, and answer 410 there. The default one cannot be removed.
    #[use_case]
    pub async fn remove(&self, caller: &Admin, host: &str) -> Result<()> {
        let host = normal_form(host).filter(|host| host != DEFAULT_DOMAIN).unwrap_or_default();
        let (this, caller) = (self.clone(), caller.clone());
        self.context
            .to_the_end(async move {
                let remove = |row: Option<&Row>| match row {
                    Some(_) => Ok(Decision::Write(Fields::new().text("is_removed", true), true)),
                    None => Ok(Decision::Leave(false)),
                };
                if !this.store.update(Table::Domains, &host, this.context.nonce(), remove).await? {
                    return Err(Error::new(
                        ProblemCode::NotFound,
                        "This server has no such domain.",
                    ));
                }
                this.policies.publish(Part::Domains).await?;
                this.audit.record(&caller, "removed the domain", &host).await
            })
            .await
    }

    /// `merge` makes what is written of what was given and what is stored at that moment.
    async fn write(
        &self,
        caller: &Admin,
        domain: Domain,
        merge: impl Fn(CustomDomain, Option<CustomDomain>) -> Result<CustomDomain, Problem>
        + Send
        + Sync
        + 'static,
    ) -> Result<Domain> {
        self.policies.refresh().await?;
        let given = self.checked(&domain, &*self.policies.current().await?).await?;
        self.screen(&given).await?;
        let (this, caller) = (self.clone(), caller.clone());
        let saved = self.context.to_the_end(async move {
            let save = |row: Option<&Row>| {
                Ok(match merge(given.clone(), row.map(CustomDomain::read).transpose()?) {
                    Ok(site) => Decision::Write(site.fields(), Ok(site)),
                    Err(problem) => Decision::Leave(Err(problem)),
                })
            };
            let site = this
                .store
                .update(Table::Domains, &given.host, this.context.nonce(), save)
                .await??;
            this.policies.publish(Part::Domains).await?;
            this.audit.record(&caller, "saved the domain", this.host_of(&site)).await?;
            Ok(site)
        });
        let site: CustomDomain = saved.await?;
        Ok(self.describe(vec![Arc::new(site)]).await?.pop().unwrap_or(domain))
    }

    async fn checked(&self, domain: &Domain, policy: &Policy) -> Result<CustomDomain> {
        let refuse = |field, detail: String| Err(Problem::invalid(field, detail).into());
        let is_default =
            !domain.host.trim().is_empty() && self.policies.other_domain(&domain.host).is_none();
        let host =
            normal_form(&domain.host).filter(|host| host.contains('.') && is_host_name(host));
        let host = if is_default { Some(DEFAULT_DOMAIN.into()) } else { host };
        let Some(host) = host else {
            return refuse(
                "host",
                "Give a host name such as go.example.com, with no scheme, port or path.".into(),
            );
        };
        if is_default && domain.users.is_some() {
            return refuse("users", "The default domain is for everyone.".into());
        }
        if !is_default && policy.sites.len() >= limits::DOMAINS && policy.site(&host).is_none() {
            return refuse("host", format!("A server can have {} domains.", limits::DOMAINS));
        }
        if domain.users.as_ref().is_some_and(|users| users.len() > limits::USERS_OF_A_DOMAIN) {
            return refuse(
                "users",
                format!("A domain can name {} users or workspaces.", limits::USERS_OF_A_DOMAIN),
            );
        }
        let mut users = Vec::new();
        for name in domain.users.iter().flatten() {
            let found = self.workspaces.find(name).await.map(|workspace| workspace.id);
            users.push(found.map_err(|error| match error {
                Error::Refused(problem) => Problem::invalid("users", problem.detail).into(),
                other => other,
            })?);
        }
        users.sort_unstable();
        users.dedup();

        let users = domain.users.is_some().then_some(users);
        let site = CustomDomain { users, ..CustomDomain::blank(&host) };
        // With the domain itself in it, so that it cannot lead to itself.
        let mut policy = policy.clone();
        Arc::make_mut(&mut policy.sites).insert(site.host.clone(), Arc::new(site.clone()));
        let url = |field, url: &Option<String>| {
            let url = url.as_deref().map(|url| checked_url(url, &self.settings, &policy));
            url.transpose().map_err(|problem| problem.at(field))
        };
        Ok(CustomDomain {
            root_url: url("root_url", &domain.root_url)?,
            not_found_url: url("not_found_url", &domain.not_found_url)?,
            ..site
        })
    }

    fn host_of<'a>(&'a self, site: &'a CustomDomain) -> &'a str {
        if site.host == DEFAULT_DOMAIN { self.settings.host() } else { &site.host }
    }

    async fn screen(&self, site: &CustomDomain) -> Result<()> {
        for (field, url) in [("root_url", &site.root_url), ("not_found_url", &site.not_found_url)] {
            let Some(url) = url.as_deref() else { continue };
            if let Some(threat) = self.screening.unsafe_urls(&[url]).await.remove(url) {
                return Err(listed_as(&threat).at(field).into());
            }
        }
        Ok(())
    }

    async fn describe(&self, sites: Vec<Arc<CustomDomain>>) -> Result<Vec<Domain>> {
        let mut ids: Vec<_> =
            sites.iter().flat_map(|site| site.users.iter().flatten()).copied().collect();
        ids.sort_unstable();
        ids.dedup();
        // Whoever has a removed user's links may use their domains, so is shown in their place.
        let holders = self.workspaces.holding_all(&ids).await?;
        let name = |id: &WorkspaceId| {
            let (workspace, owner) = holders.get(id)?;
            let owner = owner.as_ref()?;
            let is_their_first = owner.id.first_workspace() == workspace.id;
            Some(if is_their_first { owner.email.clone() } else { workspace.slug() })
        };
        let names = |ids: &Vec<WorkspaceId>| {
            let mut names: Vec<_> = ids.iter().filter_map(name).collect();
            names.sort();
            names.dedup();
            names
        };
        let describe = |site: &Arc<CustomDomain>| Domain {
            host: self.host_of(site).to_owned(),
            users: site.users.as_ref().map(names),
            root_url: site.root_url.clone(),
            not_found_url: site.not_found_url.clone(),
            is_removed: site.is_removed,
        };
        Ok(sites.iter().map(describe).collect())
    }
}
