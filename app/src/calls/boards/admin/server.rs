//! What an admin chooses for the whole server.

use service::{Result, Service, UserAdmin};

use super::{Sent, no_such_form};
use crate::{
    Outcome,
    calls::boards::{Board, Form, Row},
};

const ON: &str = "server-on";
const OFF: &str = "server-off";
const DESTINATIONS: &str = "Destination checks";
const TITLES: &str = "Title fetching";

pub async fn board(service: &Service) -> Result<Board> {
    let (switches, is_fixed) =
        (service.checks.switches().await?, service.settings.check_destinations);
    let row = |title: &str, is_on: bool, about: &str| {
        let form = if is_on {
            Form::new(OFF, title, "Switch off")
        } else {
            Form::new(ON, title, "Switch on")
        };
        Row {
            id: title.into(),
            title: title.into(),
            badges: vec![if is_on { "On" } else { "Off" }.into()],
            lines: vec![about.into()],
            note: if is_fixed { "Kept on by --check-destinations" } else { "" }.into(),
            forms: Vec::from_iter((!is_fixed).then_some(form)),
            ..Row::default()
        }
    };
    let rows = vec![
        row(
            DESTINATIONS,
            switches.destinations,
            "Each day the server visits the pages of links that were clicked lately, to find broken ones. Members can also ask for a check.",
        ),
        row(TITLES, switches.titles, "A new link without a title gets that of its page."),
    ];
    Ok(Board {
        about: "The server visits only public addresses, and only while these are on.".into(),
        rows,
        ..Board::default()
    })
}

pub async fn act(service: &Service, caller: &UserAdmin, sent: Sent<'_>) -> Result<Outcome> {
    let is_on = sent.verb == ON;
    match sent.subject {
        DESTINATIONS => service.checks.switch(caller.admin(), Some(is_on), None).await?,
        TITLES => service.checks.switch(caller.admin(), None, Some(is_on)).await?,
        _ => return Err(no_such_form()),
    }
    Ok(format!("{} switched {}", sent.subject, if is_on { "on" } else { "off" }).into())
}
