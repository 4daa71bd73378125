//! `yourl domain`.

use std::io::{Write, stdout};

use anyhow::Result;
use clap::Subcommand;
use service::Service;

use super::{operator, options::Backends};

#[derive(Subcommand)]
pub enum Domain {
    /// Add a short domain, or replace its settings; this also brings a removed one back
    Add {
        /// A host name, without a scheme or a port; the default domain takes only the two URLs
        host: String,
        /// Let only admins and this user's first workspace make links on it; may be repeated
        /// [default: everyone]
        #[arg(long = "user", value_name = "EMAIL")]
        users: Vec<String>,
        /// The same for any workspace
        #[arg(long = "workspace", value_name = "SLUG")]
        workspaces: Vec<String>,
        /// Let only admins make links on it
        #[arg(long, conflicts_with_all = ["users", "workspaces"])]
        admins_only: bool,
        /// Where its `/` leads
        #[arg(long, value_name = "URL")]
        root_url: Option<String>,
        /// Where its unknown codes lead
        #[arg(long, value_name = "URL")]
        not_found_url: Option<String>,
    },
    /// List the domains: host, state, users and workspaces, root URL and not-found URL, with tabs between
    List,
    /// Make a domain answer 410; its links are kept, and work again if it is added again
    Remove { host: String },
}

impl Domain {
    pub async fn run(self, backends: &Backends) -> Result<()> {
        let domains = match self {
            Self::Add { host, users, workspaces, admins_only, root_url, not_found_url } => {
                let users = [users, workspaces].concat();
                if !users.is_empty() {
                    backends.require_existing_store().await?;
                }
                let users = (admins_only || !users.is_empty()).then_some(users);
                let domain =
                    model::Domain { host, users, root_url, not_found_url, is_removed: false };
                let save = async |service: &Service| {
                    service.domains.save(operator().admin(), domain.clone()).await
                };
                vec![backends.first_step(save).await?]
            }
            Self::List => {
                backends.open_existing_service().await?.domains.list(operator().admin()).await?
            }
            Self::Remove { host } => {
                let service = backends.open_existing_service().await?;
                return Ok(service.domains.remove(operator().admin(), &host).await?);
            }
        };
        for model::Domain { host, users, root_url, not_found_url, is_removed } in domains {
            let state = if is_removed { "removed" } else { "active" };
            let users = match users {
                None => "everyone".to_owned(),
                Some(users) if users.is_empty() => "admins".to_owned(),
                Some(users) => users.join(","),
            };
            let [root, not_found] = [root_url, not_found_url].map(|url| url.unwrap_or("-".into()));
            writeln!(stdout(), "{host}\t{state}\t{users}\t{root}\t{not_found}")?;
        }
        Ok(())
    }
}
