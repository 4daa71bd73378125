//! The admin area: one function that shows any tab, and one that takes any of its forms.

mod board;
#[cfg(feature = "ssr")]
mod tabs;

use std::collections::BTreeMap;

use leptos::{prelude::*, server_fn::codec::Json};

pub use self::board::{Board, Form, Input, Row, form_id};
#[cfg(feature = "ssr")]
pub use self::tabs::hosts_loaded;
#[cfg(feature = "ssr")]
use crate::ssr::{PageRequest, announce, keeping};
use crate::{Failure, Outcome};

/// Their names in addresses, with their labels.
pub const TABS: [(&str, &str); 7] = [
    ("reports", "Reports"),
    ("links", "Links"),
    ("users", "Users"),
    ("invitations", "Invitations"),
    ("domains", "Domains"),
    ("blocklist", "Blocklist"),
    ("log", "Log"),
];

/// The name under which a refusal's typed values hold its [`form_id`].
pub const FORM: &str = "form";

#[server(prefix = "/api/fn", endpoint = "view_admin", input = Json)]
pub async fn view_admin(tab: String, q: String, cursor: Option<String>) -> Result<Board, Failure> {
    let (service, caller) = PageRequest::signed_in().await?;
    let board = tabs::board(&service, &caller, &tab, q.trim(), cursor.as_deref()).await?;
    let label = TABS.iter().find(|(name, _)| tab.starts_with(name)).map_or("", |(_, label)| label);
    Ok(Board { label: label.into(), now: service.now(), ..board })
}

#[server(prefix = "/api/fn", endpoint = "administer")]
pub async fn administer(
    verb: String,
    #[server(default)] subject: String,
    #[server(default)] values: BTreeMap<String, String>,
) -> Result<Outcome, Failure> {
    let act = async {
        let (service, caller) = PageRequest::writing().await?;
        let sent = tabs::Sent { verb: &verb, subject: &subject, values: &values };
        Ok::<_, Failure>(tabs::act(&service, &caller.actor().user_admin()?, sent).await?)
    };
    act.await.map(announce).map_err(|failure| {
        let id = form_id(&verb, &subject);
        // An outdated form starts again from what is stored, or it would be refused again.
        let kept =
            values.iter().filter(|_| failure.problem.code != model::ProblemCode::EditConflict);
        let typed: Vec<_> = kept.map(|(name, value)| (name.as_str(), value.as_str())).collect();
        keeping(failure, &[(FORM, id.as_str())].into_iter().chain(typed).collect::<Vec<_>>())
    })
}
