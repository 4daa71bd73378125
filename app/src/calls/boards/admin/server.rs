//! How the server is doing, and what an admin chooses for it.

use model::Timestamp;
use service::{BackupState, MachineState, Result, Service, UserAdmin};

use super::{Sent, no_such_form};
use crate::{
    Outcome,
    calls::boards::{Board, Form, Row},
    format::{count, relative},
};

const ON: &str = "server-on";
const OFF: &str = "server-off";
const DESTINATIONS: &str = "Destination checks";
const TITLES: &str = "Title fetching";

pub async fn board(service: &Service, caller: &UserAdmin) -> Result<Board> {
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
    let mut rows = vec![
        row(
            DESTINATIONS,
            switches.destinations,
            "Each day the server visits the pages of links that were clicked lately, to find broken ones. Members can also ask for a check.",
        ),
        row(TITLES, switches.titles, "A new link without a title gets that of its page."),
    ];
    rows.splice(..0, machine(service.machine.state(caller.admin()), service.now()));
    Ok(Board { about: "The figures are those of the instance that answered. Checks visit only public addresses.".into(), rows,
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

fn machine(state: MachineState, now: Timestamp) -> [Row; 4] {
    let row = |title: &str, lines: Vec<Option<String>>, alarm: Option<&str>| Row {
        id: title.into(),
        title: title.into(),
        lines: lines.into_iter().flatten().collect(),
        alarm: alarm.map(String::from),
        ..Row::default()
    };
    let backups = match state.backups {
        None => row(
            "Backups",
            vec![Some(
                "This instance makes none. Start it with --backup-dir to schedule them.".into(),
            )],
            Some("Not scheduled"),
        ),
        Some(BackupState { every, last, failure }) => {
            let is_stale = last.is_some_and(|(at, _)| {
                now.duration_since(at).unsigned_abs()
                    > 2 * every + std::time::Duration::from_secs(600)
            });
            let alarm =
                if failure.is_some() { Some("Failing") } else { is_stale.then_some("Overdue") };
            let last = last.map(|(at, bytes)| {
                format!(
                    "The last was made and verified {}. It has {}.",
                    relative(at, now),
                    size(bytes)
                )
            });
            row(
                "Backups",
                vec![
                    last.or(Some("The folder holds none. One begins within ten minutes.".into())),
                    failure,
                ],
                alarm,
            )
        }
    };
    let database = state.database_bytes.map(|bytes| format!("The database takes {}.", size(bytes)));
    let disk = state.disk.map(|(free, all)| format!("{} of {} are free.", size(free), size(all)));
    let is_full = state.disk.is_some_and(|(free, all)| free < all / 10);
    let wait = state.oldest_click.map(|at| now.duration_since(at).as_secs().max(0).unsigned_abs());
    let backlog = match wait {
        None => "No click is waiting.".into(),
        Some(seconds) => format!(
            "The oldest click has waited {}. The journal takes {}.",
            count(seconds, "second"),
            size(state.journal_bytes)
        ),
    };
    let dropped = Some(state.clicks_dropped).filter(|clicks| *clicks > 0);
    let dropped = dropped.map(|clicks| {
        format!("Lost for want of room since the start: {}.", count(clicks, "click"))
    });
    let is_behind = wait > Some(300) || dropped.is_some();
    [
        row("Version", vec![Some(format!("YouRL {}", state.version))], None),
        backups,
        row("Disk", vec![database, disk], is_full.then_some("Nearly full")),
        row("Click backlog", vec![Some(backlog), dropped], is_behind.then_some("Behind")),
    ]
}

fn size(bytes: u64) -> String {
    let (unit, name) = [(1 << 30, "GiB"), (1 << 20, "MiB")]
        .into_iter()
        .find(|it| bytes >= it.0)
        .unwrap_or((1 << 10, "KiB"));
    format!("{:.1} {name}", bytes as f64 / unit as f64)
}
