//! The admin area. Each tab has a `board`, and an `act` that takes that board's forms.
//!
//! A verb starts with its tab's name.

mod app_links;
mod blocklist;
mod domain_state;
mod domains;

mod invitations;
mod links;
mod log;
mod reports;
mod server;
mod users;
mod workspaces;

use model::{Problem, ProblemCode};
use service::{Error, Member, Result, Service, UserAdmin};

pub use self::blocklist::hosts_loaded;
use super::{Board, PAGE, Sent, no_such_form, none_found, page_of};
use crate::Outcome;

pub async fn board(
    service: &Service,
    caller: &Member,
    tab: &str,
    q: &str,
    cursor: Option<&str>,
) -> Result<Board> {
    let caller = &caller.actor().user_admin().map_err(|_| no_such_page())?;
    match tab {
        "reports" => reports::board(service, caller, false, cursor).await,
        "reports/closed" => reports::board(service, caller, true, cursor).await,
        "links" => links::board(service, caller, q, cursor).await,
        "users" => users::board(service, caller, q, cursor).await,
        "workspaces" => workspaces::board(service, caller, q, cursor).await,
        "invitations" => invitations::board(service, caller, cursor).await,
        "domains" => domains::board(service, caller, cursor).await,
        "domains/apps" => app_links::board(service, caller, cursor).await,
        "blocklist" => blocklist::board(service, caller, q, cursor).await,
        "server" => server::board(service, caller).await,
        "log" => log::board(service, caller, cursor).await,
        _ => Err(no_such_page()),
    }
}

pub async fn act(service: &Service, caller: &UserAdmin, sent: Sent<'_>) -> Result<Outcome> {
    match sent.verb.split('-').next() {
        Some("reports") => reports::act(service, caller, sent).await,
        Some("links") => links::act(service, caller, sent).await,
        Some("users") => users::act(service, caller, sent).await,
        Some("workspaces") => workspaces::act(service, caller, sent).await,
        Some("invitations") => invitations::act(service, caller, sent).await,
        Some("domains") => domains::act(service, caller, sent).await,
        Some("apps") => app_links::act(service, caller, sent).await,
        Some("server") => server::act(service, caller, sent).await,
        Some("blocklist") => blocklist::act(service, caller, sent).await,
        _ => Err(no_such_form()),
    }
}

fn no_such_page() -> Error {
    Problem::new(ProblemCode::NotFound, "The dashboard has no page at this address.").into()
}
