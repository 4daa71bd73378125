//! Walks every route, page and server function as each kind of caller. `table.txt` says what
//! each must get, and anything that the server offers must be in it.

mod cast;
mod inventory;

use std::fs;

use http::Method;

use self::cast::{Actor, Cast, Props, ROLES, SECRET, TEAM_ROLES};
use crate::harness::{Reply, TestApp};

struct Row<'a> {
    method: &'a str,
    route: &'a str,
    by_key: bool,
    /// In the order of [`ROLES`].
    answers: Vec<&'a str>,
    team: &'a str,
    sent: String,
}

fn table() -> String {
    fs::read_to_string("tests/yourl/access/table.txt").unwrap()
}

fn rows(table: &str) -> Vec<Row<'_>> {
    let lines = table.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines.map(Row::parse).collect()
}

impl<'a> Row<'a> {
    fn parse(line: &'a str) -> Self {
        let cells: Vec<_> = line.split_whitespace().collect();
        let (answers, sent) = cells[3..].split_at(ROLES.len());
        assert!(matches!(cells[2], "key" | "cookie"), "{line}");
        let (method, route, by_key) = (cells[0], cells[1], cells[2] == "key");
        Self {
            method,
            route,
            by_key,
            answers: answers.to_vec(),
            team: sent[0],
            sent: sent[1..].join(" "),
        }
    }

    /// What the caller at this place in [`TEAM_ROLES`] must get.
    fn team_answer(&self, at: usize) -> &str {
        let (role, other, owner) = (TEAM_ROLES[at], self.answers[3], self.answers[5]);
        let (least, granted) = self.team.split_once(':').unwrap_or((self.team, owner));
        let is_member = at >= 2;
        match least {
            "open" | "self" if role == "owner" => owner,
            "visit" if is_member => owner,
            "open" | "visit" => other,
            "self" if is_member => other,
            _ if role == "stranger" && self.by_key => other,
            "self" => "403",
            _ if at >= TEAM_ROLES.iter().position(|it| *it == least).unwrap() => granted,
            _ => "403",
        }
    }

    /// Its route, as a tab in that workspace asks for it. A key needs no more than itself.
    fn route_in(&self, workspace: &str, actor: &Actor) -> String {
        match self.route.strip_prefix("/app/") {
            _ if self.by_key => self.route.to_owned(),
            _ if self.route.starts_with("/api/") => {
                format!("/api/as/{}/in/{workspace}{}", actor.id, self.route)
            }
            Some(page) if !matches!(self.team, "open" | "visit") => {
                format!("/app/w/{workspace}/{page}")
            }
            _ => self.route.to_owned(),
        }
    }

    fn props(&self, app: &TestApp, cast: &Cast, number: usize) -> Props {
        Props::new(app, cast, number, &format!("{} {}", self.route, self.sent))
    }

    /// Whether the next row needs new users.
    fn uses_up_cast(&self, reply: &Reply) -> bool {
        let verbs = ["members-", "own-", "workspaces-"].map(|verb| format!("verb={verb}"));
        reply.header("set-cookie").starts_with("__session=")
            || verbs.iter().any(|it| self.sent.starts_with(it))
    }

    fn fault(&self, role: &str, reply: &Reply, expected: &str) -> Option<String> {
        let shows_link = reply.text().contains(SECRET) || reply.header("location").contains(SECRET);
        let answer = format!("{}{}", reply.status, if shows_link { "+" } else { "" });
        let Self { method, route, sent, .. } = self;
        (answer != expected).then(|| {
            format!(
                "{method} {route} {sent} as {role}: {answer}, not {expected}: {:.120}",
                reply.text()
            )
        })
    }

    fn send(&self, route: &str, actor: &Actor, props: &Props) -> Reply {
        let fill = |text: &str| props.fill(text).replace("{signature}", &actor.key);
        let (mut path, mut body) = (fill(route), fill(&self.sent));
        if body.starts_with('?') {
            path += &std::mem::take(&mut body);
        }
        let media_type = match body.starts_with('{') {
            true => "application/json",
            false => "application/x-www-form-urlencoded",
        };
        let client = if self.by_key { &actor.script } else { &actor.browser };
        let client = client.elsewhere().with("content-type", media_type);
        let takes_header = self.by_key && route.starts_with("/api/shlink/");
        let client = if takes_header { client.with("x-api-key", &actor.key) } else { client };
        client.send(self.method.parse::<Method>().unwrap(), &path, &body)
    }
}

#[test]
fn every_route_page_and_server_function_is_in_the_table() {
    let table = table();
    let rows = rows(&table);
    let is_listed = |offer: &inventory::Offer| {
        let fits = |row: &Row| offer.method.as_ref().is_none_or(|method| method == row.method);
        rows.iter().any(|row| row.route == offer.route && fits(row))
    };
    let mut missing = inventory::everything(&TestApp::embedded(&[]));
    missing.retain(|offer| !is_listed(offer));
    assert!(missing.is_empty(), "add these to access/table.txt: {missing:#?}");
}

const OPTIONS: &[&str] = &[
    "--trusted-proxies",
    "127.0.0.1",
    "--free-writes",
    "9999/9999",
    "--webhook-networks",
    "127.0.0.1",
];

#[test]
fn each_kind_of_caller_gets_what_the_table_says() {
    let app = TestApp::embedded(OPTIONS);
    let (table, mut cast, mut faults) = (table(), Cast::new(&app), Vec::new());
    let mut is_used_up = false;
    for (number, row) in rows(&table).iter().enumerate() {
        if std::mem::take(&mut is_used_up) {
            cast = Cast::new(&app);
        }
        let props = row.props(&app, &cast, number);
        for (at, role) in ROLES.into_iter().enumerate() {
            let reply = row.send(row.route, &cast.actors[at], &props);
            is_used_up |= row.uses_up_cast(&reply);
            faults.extend(row.fault(role, &reply, row.answers[at]));
            let may_change = role == "owner" || (role == "admin" && row.route.contains("/admin"));
            if !may_change && !props.is_untouched(&cast) {
                faults.push(format!(
                    "{} {} as {role} changed the owner's link",
                    row.method, row.route
                ));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn each_role_a_stranger_and_a_removed_member_get_what_the_table_says() {
    let app = TestApp::embedded(OPTIONS);
    let new_team = || {
        let mut cast = Cast::new(&app);
        (cast.share(&app), cast)
    };
    let (table, mut faults, mut team) = (table(), Vec::new(), None);
    for (number, row) in rows(&table).iter().enumerate() {
        let (actors, cast) = team.take().unwrap_or_else(new_team);
        let (mut props, mut is_used_up) = (row.props(&app, &cast, 2 * number), false);
        for (at, role) in TEAM_ROLES.into_iter().enumerate() {
            if role == "owner" && row.team == "editor" {
                props = row.props(&app, &cast, 2 * number + 1);
            }
            let reply = row.send(&row.route_in(&cast.owner().id, &actors[at]), &actors[at], &props);
            is_used_up |= row.uses_up_cast(&reply);
            faults.extend(row.fault(role, &reply, row.team_answer(at)));
            let may_change = role == "owner" || (role, row.team) == ("editor", "editor");
            if !may_change && !props.is_untouched(&cast) {
                faults.push(format!(
                    "{} {} as {role} changed the team's link",
                    row.method, row.route
                ));
            }
        }
        team = (!is_used_up).then_some((actors, cast));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
