//! One module for each tab: its `board`, and the `act` that takes that board's forms.
//!
//! A verb starts with its tab's name.

mod blocklist;
mod domains;
mod forms;
mod invitations;
mod links;
mod log;
mod reports;
mod users;

use std::collections::BTreeMap;

use model::{Problem, ProblemCode};
use service::{Error, Member, Result, Service, UserAdmin};

pub use self::blocklist::hosts_loaded;
use super::Board;
use crate::Outcome;

/// Rows on a page.
const PAGE: usize = 25;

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
        "invitations" => invitations::board(service, caller, cursor).await,
        "domains" => domains::board(service, caller, cursor).await,
        "blocklist" => blocklist::board(service, caller, q, cursor).await,
        "log" => log::board(service, caller, cursor).await,
        _ => Err(no_such_page()),
    }
}

pub async fn act(service: &Service, caller: &UserAdmin, sent: Sent<'_>) -> Result<Outcome> {
    match sent.verb.split('-').next() {
        Some("reports") => reports::act(service, caller, sent).await,
        Some("links") => links::act(service, caller, sent).await,
        Some("users") => users::act(service, caller, sent).await,
        Some("invitations") => invitations::act(service, caller, sent).await,
        Some("domains") => domains::act(service, caller, sent).await,
        Some("blocklist") => blocklist::act(service, caller, sent).await,
        _ => Err(no_such_form()),
    }
}

/// A form as it came back.
#[derive(Clone, Copy)]
pub struct Sent<'a> {
    pub verb: &'a str,
    pub subject: &'a str,
    pub values: &'a BTreeMap<String, String>,
}

impl<'a> Sent<'a> {
    fn text(self, name: &str) -> &'a str {
        self.values.get(name).map_or("", |value| value.trim())
    }

    fn optional(self, name: &str) -> Option<&'a str> {
        Some(self.text(name)).filter(|text| !text.is_empty())
    }

    fn parsed<T: std::str::FromStr>(self, name: &str) -> Result<T, Problem> {
        let refusal = |_| Problem::invalid(name, format!("`{name}` is not one of the choices."));
        self.text(name).parse().map_err(refusal)
    }

    /// `None` if it is as `NAME_was` says it was shown, so that an old page undoes no newer change.
    fn changed<T: std::str::FromStr>(self, name: &str) -> Result<Option<T>, Problem> {
        let value = self.parsed(name)?;
        Ok((self.text(name) != self.text(&format!("{name}_was"))).then_some(value))
    }
}

/// One page of a list that is read whole, and the cursor of the next.
fn page_of<T>(all: Vec<T>, cursor: Option<&str>) -> Result<(Vec<T>, Option<String>), Problem> {
    let refusal = |_| Problem::new(ProblemCode::InvalidCursor, "This list has no such page.");
    let start: usize = cursor.map_or(Ok(0), str::parse).map_err(refusal)?;
    let next = start.checked_add(PAGE).filter(|next| *next < all.len());
    Ok((all.into_iter().skip(start).take(PAGE).collect(), next.map(|next| next.to_string())))
}

/// A search reads only so far for each page.
fn none_found(noun: &str, next_cursor: Option<&String>) -> String {
    match next_cursor {
        Some(_) => format!("No {noun} match so far. The next page searches further."),
        None => format!("No {noun} match."),
    }
}

fn no_such_page() -> Error {
    Problem::new(ProblemCode::NotFound, "The dashboard has no page at this address.").into()
}

fn no_such_form() -> Error {
    Problem::new(ProblemCode::BadRequest, "The dashboard is out of date. Reload the page.").into()
}
