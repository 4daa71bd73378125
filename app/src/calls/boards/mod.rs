//! Boards: lists whose rows have forms. The admin area's tabs and the pages about workspaces are
//! boards, and one function takes the forms of them all.

#[cfg(feature = "ssr")]
mod admin;
mod board;
#[cfg(feature = "ssr")]
mod forms;
#[cfg(feature = "ssr")]
mod paging;
#[cfg(feature = "ssr")]
mod sent;
#[cfg(feature = "ssr")]
mod team;

use std::collections::BTreeMap;

use leptos::{prelude::*, server_fn::codec::Json};
use serde::{Deserialize, Serialize};

#[cfg(feature = "ssr")]
pub use self::admin::hosts_loaded;
pub use self::board::{Board, Form, Input, Row, form_id};
#[cfg(feature = "ssr")]
use self::{
    paging::none_found,
    sent::{Sent, no_such_form},
};
#[cfg(feature = "ssr")]
pub(crate) use self::{
    paging::{PAGE, page_of},
    team::{presets, sharing, webhooks},
};
#[cfg(feature = "ssr")]
use crate::ssr::{PageRequest, announce, keeping};
use crate::{Failure, Outcome};

/// The admin area's tabs: their names in addresses, with their labels.
pub const TABS: [(&str, &str); 9] = [
    ("reports", "Reports"),
    ("links", "Links"),
    ("users", "Users"),
    ("workspaces", "Workspaces"),
    ("invitations", "Invitations"),
    ("domains", "Domains"),
    ("blocklist", "Blocklist"),
    ("server", "Server"),
    ("log", "Log"),
];

/// The name under which a refusal's typed values hold its [`form_id`].
pub const FORM: &str = "form";

#[server(prefix = "/api/fn", endpoint = "view_admin", input = Json)]
pub async fn view_admin(tab: String, q: String, cursor: Option<String>) -> Result<Board, Failure> {
    let (service, caller) = PageRequest::signed_in().await?;
    let board = admin::board(&service, &caller, &tab, q.trim(), cursor.as_deref()).await?;
    let label = TABS.iter().find(|(name, _)| tab.starts_with(name)).map_or("", |(_, label)| label);
    Ok(Board { label: label.into(), now: service.now(), ..board })
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TeamBoard {
    Members,
    Activity,
    Workspaces,
    Presets,
    Sharing,
    Webhooks,
}

#[server(prefix = "/api/fn", endpoint = "view_team", input = Json)]
pub async fn view_team(
    board: TeamBoard,
    q: String,
    cursor: Option<String>,
) -> Result<Board, Failure> {
    let ((service, caller), cursor) = (PageRequest::signed_in().await?, cursor.as_deref());
    let board = match board {
        TeamBoard::Members => team::members::board(&service, &caller, q.trim(), cursor).await?,
        TeamBoard::Activity => team::activity::board(&service, &caller, cursor).await?,
        TeamBoard::Presets => presets::board(&service, &caller, cursor).await?,
        TeamBoard::Sharing => sharing::board(&service, &caller, cursor).await?,
        TeamBoard::Webhooks => webhooks::board(&service, &caller, q.trim()).await?,
        TeamBoard::Workspaces => team::workspaces::board(&service, &caller, cursor).await?,
    };
    Ok(Board { now: service.now(), ..board })
}

/// A verb starts with a word for its board.
#[server(prefix = "/api/fn", endpoint = "administer")]
pub async fn administer(
    verb: String,
    #[server(default)] subject: String,
    #[server(default)] values: BTreeMap<String, String>,
) -> Result<Outcome, Failure> {
    let act = async {
        let (service, caller) = PageRequest::writing().await?;
        let sent = Sent { verb: &verb, subject: &subject, values: &values };
        Ok::<_, Failure>(match verb.split('-').next() {
            Some("members") => team::members::act(&service, &caller, sent).await?,
            Some("presets") => presets::act(&service, &caller, sent).await?,
            Some("sharing") => sharing::act(&service, &caller, sent).await?,
            Some("webhooks") => webhooks::act(&service, &caller, sent).await?,
            Some("own") => team::workspaces::act(&service, &caller, sent).await?,
            _ => admin::act(&service, &caller.actor().user_admin()?, sent).await?,
        })
    };
    act.await.map(announce).map_err(|failure| {
        let id = form_id(&verb, &subject);
        // An outdated form starts again from what is stored, or it would be refused again.
        let kept =
            values.iter().filter(|_| failure.problem.code != model::ProblemCode::EditConflict);
        let kept = kept.filter(|(name, _)| *name != "password");
        let typed: Vec<_> = kept.map(|(name, value)| (name.as_str(), value.as_str())).collect();
        keeping(failure, &[(FORM, id.as_str())].into_iter().chain(typed).collect::<Vec<_>>())
    })
}
