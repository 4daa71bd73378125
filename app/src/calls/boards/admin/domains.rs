//! The default domain, and the custom ones.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use model::{Domain, Problem};
use service::{Result, Service, UserAdmin};

use super::{
    Sent,
    domain_state::{add_certificate, add_dns},
    no_such_form, page_of,
};
use crate::{
    Outcome,
    calls::boards::{Board, Form, Input, Row},
    format::count,
    paths,
};

const ADD: &str = "domains-add";
const SAVE: &str = "domains-save";
const CHECK: &str = "domains-check";
const REMOVE: &str = "domains-remove";

pub async fn board(service: &Service, caller: &UserAdmin, cursor: Option<&str>) -> Result<Board> {
    let (mut domains, default) =
        (service.domains.list(caller.admin()).await?, default_host(service));
    if domains.first().is_none_or(|first| first.host != default) {
        domains.insert(0, Domain { host: default.into(), ..Domain::default() });
    }
    let (domains, next_cursor) = page_of(domains, cursor)?;
    let hosts = domains.iter().filter(|it| !it.is_removed).map(|it| it.host.clone()).collect();
    let mut states = service.certificates.states(caller.admin(), hosts).await?;
    let mut rows: Vec<_> = domains.into_iter().map(|domain| row(service, domain)).collect();
    for row in &mut rows {
        let Some((dns, certificate)) = states.remove(&row.id) else { continue };
        add_dns(row, dns, service.dns_checks.record_for(&row.id), service.now());
        certificate.into_iter().for_each(|state| add_certificate(row, state, service.now()));
    }
    let advice = match service.settings.plain_port {
        Some(_) => "Point its DNS at this server first. The list then shows its certificate.",
        None => "Point its DNS at this server, and give your proxy its certificate.",
    };
    let add = Form::new(ADD, "", "Add domain")
        .asking("Add a domain", advice)
        .with(Input::new("text", "host", "Host").hint("Such as go.example.com.").required());
    Ok(Board {
        about: "Each domain has its own codes. Only the default one serves the dashboard.".into(),
        see_also: Some((format!("{}/domains/apps", paths::page(paths::ADMIN)), "App links".into())),
        forms: vec![with_urls(with_users(add, &Domain::default()), &Domain::default())],
        rows,
        next_cursor,
        ..Board::default()
    })
}

pub async fn act(service: &Service, caller: &UserAdmin, sent: Sent<'_>) -> Result<Outcome> {
    let host = match sent.verb {
        ADD => sent.text("host"),
        SAVE => sent.subject,
        CHECK => {
            return Ok(match service.dns_checks.check(caller.admin(), sent.subject).await?.fault {
                None => format!("{} reaches this server", sent.subject).into(),
                Some(fault) => {
                    Outcome::error(format!("{} does not reach this server. {fault}", sent.subject))
                }
            });
        }
        REMOVE => {
            service.domains.remove(caller.admin(), sent.subject).await?;
            return Ok(format!("Removed {}", sent.subject).into());
        }
        _ => return Err(no_such_form()),
    };
    let domain = Domain {
        host: host.into(),
        users: if sent.subject == default_host(service) { None } else { users(sent)? },
        root_url: sent.optional("root_url").map(String::from),
        not_found_url: sent.optional("not_found_url").map(String::from),
        is_removed: false,
    };
    if sent.verb == SAVE {
        let was_shown = |present: &Domain| fingerprint(present) == sent.text("shown");
        let saved = service.domains.edit(caller.admin(), domain, was_shown).await?;
        return Ok(format!("Saved {}", saved.host).into());
    }
    let filled_in =
        |it: &Domain| [it.users.is_some(), it.root_url.is_some(), it.not_found_url.is_some()];
    let given = filled_in(&domain);
    let added = service.domains.add(caller.admin(), domain).await?;
    Ok(match filled_in(&added) == given {
        true => format!("Saved {}", added.host).into(),
        false => format!("Restored {} with its earlier settings", added.host).into(),
    })
}

/// Tells an old page from a new one. It is never stored, so may differ between builds.
fn fingerprint(domain: &Domain) -> String {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(domain).to_string()
}

fn users(sent: Sent<'_>) -> Result<Option<Vec<String>>, Problem> {
    let listed = sent.text("users").split(|c: char| c == ',' || c.is_whitespace());
    let listed: Vec<_> = listed.filter(|email| !email.is_empty()).map(String::from).collect();
    match sent.parsed("is_restricted")? {
        true => Ok(Some(listed)),
        false if listed.is_empty() => Ok(None),
        false => Err(Problem::invalid(
            "users",
            "Choose “Admins and the users below”, or empty this list.",
        )),
    }
}

fn default_host(service: &Service) -> &str {
    service.settings.base_url.host_str().unwrap_or_default()
}

fn with_users(form: Form, domain: &Domain) -> Form {
    let who = [("false", "Everyone"), ("true", "Admins and the users below")];
    let who = Input::select("is_restricted", "Who may use it", &who);
    let users = Input::new("textarea", "users", "Users").hint(
        "One on each line: a user's address for their first workspace, or any workspace's slug.",
    );

    form.with(who.holding(domain.users.is_some().to_string()))
        .with(users.holding(domain.users.as_deref().unwrap_or_default().join("\n")))
}

fn with_urls(form: Form, domain: &Domain) -> Form {
    let url = |name, label, url: &Option<String>| {
        Input::new("text", name, label).holding(url.clone().unwrap_or_default())
    };
    form.with(url("root_url", "Its root leads to (optional)", &domain.root_url)).with(url(
        "not_found_url",
        "Unknown codes lead to (optional)",
        &domain.not_found_url,
    ))
}

fn row(service: &Service, domain: Domain) -> Row {
    let (host, is_default) = (&domain.host, domain.host == default_host(service));
    let (label, about) = match domain.is_removed {
        _ if is_default => ("Edit", "The dashboard stays at /app, wherever the root leads."),
        true => ("Restore", "Its links work again."),
        false => ("Edit", "Links that it has already keep working, whoever made them."),
    };
    let save = Form::new(SAVE, host, label)
        .asking(format!("{label} {host}"), about)
        .with(Input::new("hidden", "shown", "").holding(fingerprint(&domain)));
    let remove = Form::new(REMOVE, host, "Remove")
        .asking(format!("Remove {host}?"), "Its links stop working until you restore it.")
        .destructive();
    let mut forms =
        vec![with_urls(if is_default { save } else { with_users(save, &domain) }, &domain)];
    let check = Form::new(CHECK, host, "Check DNS").asking(format!("Check the DNS of {host}?"), "This server looks the name up, and tries to reach itself there. That can take ten seconds.");
    forms.extend((!domain.is_removed).then_some(check));
    forms.extend((!domain.is_removed && !is_default).then_some(remove));
    let line = |lead: &str, url: String| match service.policies.blocklist_entry(&url) {
        Some(host) => format!("Stopped while {host} is on the blocklist: {lead} {url}"),
        None => format!("{lead} {url}"),
    };
    let root = domain.root_url.map(|url| line("Its root leads to", url));
    let not_found = domain.not_found_url.map(|url| line("Unknown codes lead to", url));
    Row {
        id: domain.host.clone(),
        title: domain.host,
        badges: Vec::from_iter(is_default.then(|| "Default".into())),
        alarm: domain.is_removed.then(|| "Removed".into()),
        lines: root.into_iter().chain(not_found).collect(),
        note: match domain.users.map(|users| users.len()) {
            None => "For everyone".into(),
            Some(0) => "For admins only".into(),
            Some(users) => format!("For admins and {}", count(users as u64, "user")),
        },
        forms,
        ..Row::default()
    }
}
