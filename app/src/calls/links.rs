//! Links.

use leptos::{prelude::*, server_fn::codec::Json};
#[cfg(feature = "ssr")]
use model::{Change, LinkPatch, NewLink, Problem};
use model::{Link, LinkPage, LinkQuery, Revision, Rule, Tag, Timestamp};
use serde::{Deserialize, Serialize};
#[cfg(feature = "ssr")]
use service::{Member, Service};

use super::link_form::LinkForm;
use crate::Failure;
#[cfg(feature = "ssr")]
use crate::{
    list_query::in_viewers_zone,
    paths,
    ssr::{PageRequest, keeping, then_go_to, zone},
    utm,
};

/// What the builder and the editor need to know of the account and the viewer.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Choices {
    pub tags: Vec<Tag>,
    /// Besides the default one.
    pub domains: Vec<String>,
    pub zone: String,
    /// The present minute on the clocks of `zone`.
    pub clock: String,
}

impl Choices {
    pub fn tag_names(&self) -> Vec<String> {
        self.tags.iter().map(|tag| tag.name.clone()).collect()
    }

    pub fn color_of(&self, tag: &str) -> String {
        let name = tag.to_lowercase();
        let listed = self.tags.iter().find(|it| it.name.to_lowercase() == name);
        listed.map_or_else(|| model::default_tag_color(tag).into(), |it| it.color.clone())
    }
}

#[cfg(feature = "ssr")]
async fn choices(service: &Service, caller: &Member) -> Result<Choices, Failure> {
    let zone = PageRequest::get()?.zone;
    Ok(Choices {
        tags: service.tags.with_colors(caller).await?,
        domains: service.policies.usable_domains(caller).await?,
        zone: zone::name(&zone),
        clock: zone::local_input(Some(service.now()), &zone),
    })
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    pub page: LinkPage,
    pub choices: Choices,
    /// The time that its filter `unused_since` stands for.
    pub unused_since: Option<String>,
    /// The main list is empty, and there are archived links.
    pub is_all_archived: bool,
    pub checks_destinations: bool,
    /// In the list of broken links, on a server that sends mail: whether the viewer is told of them.
    pub mails_broken_links: Option<bool>,
    pub now: Timestamp,
}

#[server(prefix = "/api/fn", endpoint = "list_links", input = Json)]
pub async fn list_links(query: LinkQuery) -> Result<Listing, Failure> {
    let (service, caller) = PageRequest::signed_in().await?;
    let query = in_viewers_zone(query)?;
    let mails_broken_links =
        match query.state == Some(model::LinkState::Broken) && service.settings.smtp.is_some() {
            true => Some(service.broken_link_mails.is_on(&caller).await?),
            false => None,
        };
    let page = service.link_finder.list(&caller, &query).await?;
    let archived = LinkQuery {
        state: Some(model::LinkState::Archived),
        limit: Some(1),
        ..LinkQuery::default()
    };
    let is_all_archived = page.links.is_empty()
        && LinkQuery { order: None, ..query.clone() } == LinkQuery::default()
        && !service.link_finder.list(&caller, &archived).await?.links.is_empty();
    Ok(Listing {
        page,
        is_all_archived,
        choices: choices(&service, &caller).await?,
        unused_since: query.unused_since,
        checks_destinations: service.checks.switches().await?.destinations,
        mails_broken_links,
        now: service.now(),
    })
}

/// What became of one destination: it has a link, or else an error.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Shortened {
    pub line: String,
    pub name: String,
    pub short_url: String,
    pub error: Option<String>,
}

#[cfg(feature = "ssr")]
impl Shortened {
    fn new(line: &str, made: Result<Link, Problem>) -> Self {
        let line = line.to_owned();
        match made {
            Ok(link) => Self { line, name: link.name(), short_url: link.short_url, error: None },
            Err(problem) => Self { line, error: Some(problem.detail), ..Self::default() },
        }
    }
}

/// Makes a link to `long_url`, or one for each of `lines`.
#[server(prefix = "/api/fn", endpoint = "shorten")]
pub async fn shorten(link: LinkForm) -> Result<Vec<Shortened>, Failure> {
    let create = async {
        let (service, caller) = PageRequest::writing().await?;
        let new = link.to_new_link(service.now())?;
        if !link.lines.is_empty() {
            return shorten_lines(&service, &caller, &link, new).await;
        }
        let mut made = Vec::new();
        for created in service
            .link_creator
            .create_from_form(&caller.editor()?, vec![new], link.attempt())
            .await?
        {
            made.push(Shortened::new(&link.long_url, Ok(created?.link)));
        }
        Ok(made)
    };
    let created = create.await.map_err(|failure| link.kept_in(failure))?;
    then_go_to(&paths::page(paths::LINKS));
    Ok(created)
}

#[cfg(feature = "ssr")]
async fn shorten_lines(
    service: &Service,
    caller: &Member,
    form: &LinkForm,
    options: NewLink,
) -> Result<Vec<Shortened>, Failure> {
    let lines = crate::format::urls(&form.lines);
    let copies = lines.len().min(model::limits::BULK_CREATES);
    let _memory = service.memory.reserve_for_copies(caller, &options, copies).await?;
    // One over the limit is enough to be refused, and spares copying the options for the rest.
    let news = lines.iter().take(model::limits::BULK_CREATES + 1).map(|&line| NewLink {
        long_url: utm::with_values_of(line, &form.campaign),
        alias: None,
        ..options.clone()
    });
    let results = service
        .link_creator
        .create_from_form(&caller.editor()?, news.collect(), form.attempt())
        .await?;
    let mut made = Vec::new();
    for (line, result) in lines.into_iter().zip(results) {
        made.push((line, result.map(|created| created.link).map_err(Problem::from)));
    }
    // A fault in the options stops every line, and is better shown once, beside its field.
    let is_in_options =
        |problem: &&Problem| problem.field.as_ref().is_some_and(|f| f != "long_url");
    let fault = made.iter().find_map(|(_, made)| made.as_ref().err().filter(is_in_options));
    match fault.filter(|_| made.iter().all(|(_, made)| made.is_err())) {
        Some(problem) => Err(problem.clone().into()),
        None => Ok(made.into_iter().map(|(line, made)| Shortened::new(line, made)).collect()),
    }
}

/// Makes a link to `long_url` unless there is one. Returns it, and whether it was there before.
#[server(prefix = "/api/fn", endpoint = "shorten_once")]
pub async fn shorten_once(
    long_url: String,
    #[server(default)] title: String,
) -> Result<(Link, bool), Failure> {
    let (service, caller) = PageRequest::writing().await?;
    let back = paths::to_shorten(paths::SHORTEN, &long_url, &title);
    let new = NewLink { long_url, title: Some(title), reuse: Some(true), ..NewLink::default() };
    let created = service.link_creator.create(&caller.editor()?, new).await?;
    then_go_to(&back);
    Ok((created.link, created.is_reused))
}

/// Returns why the alias cannot be had, if it cannot, and whether a link in the trash has it.
#[server(prefix = "/api/fn", endpoint = "check_alias", input = Json)]
pub async fn check_alias(alias: String) -> Result<Option<(String, bool)>, Failure> {
    let (service, caller) = PageRequest::signed_in().await?;
    match service.codes.check_alias(&caller, &alias).await {
        Err(service::Error::Refused(problem)) => {
            let holder = service.link_finder.get(&caller, &alias).await;
            Ok(Some((problem.detail, holder.is_ok_and(|link| link.trashed_at.is_some()))))
        }
        checked => Ok(checked.map(|()| None)?),
    }
}

#[server(prefix = "/api/fn", endpoint = "existing_link", input = Json)]
pub async fn existing_link(long_url: String) -> Result<Option<Link>, Failure> {
    let (service, caller) = PageRequest::signed_in().await?;
    match service.link_creator.existing_link(&caller, &long_url).await {
        // It is still being typed.
        Err(service::Error::Refused(_)) => Ok(None),
        found => Ok(found?),
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct LinkView {
    pub link: Link,
    /// On the viewer's clocks; empty if there is none.
    pub expires_at: String,
    pub starts_at: String,
    /// With their times on the viewer's clocks.
    pub rules: Vec<Rule>,
    pub history: Vec<Revision>,
    /// Those of its codes' domains that an admin has removed.
    pub removed_domains: Vec<String>,
    pub choices: Choices,
    pub now: Timestamp,
}

/// Here and below, `code` is a link's name, which has its domain unless that is the default.
#[server(prefix = "/api/fn", endpoint = "view_link", input = Json)]
pub async fn view_link(code: String) -> Result<LinkView, Failure> {
    let zone = PageRequest::get()?.zone;
    let (service, caller) = PageRequest::signed_in().await?;
    let link = service.link_finder.get(&caller, &code).await?;
    let mut removed_domains: Vec<_> =
        link.codes.iter().filter_map(|code| code.domain.clone()).collect();
    removed_domains.retain(|host| {
        service.policies.custom_domain(|| Some(host.as_str())).is_some_and(|site| site.is_removed)
    });
    removed_domains.sort();
    removed_domains.dedup();
    Ok(LinkView {
        removed_domains,
        expires_at: zone::local_input(link.expires_at, &zone),
        starts_at: zone::local_input(link.options.starts_at, &zone),
        rules: zone::rules_on_clock(&link.options.rules, &zone),
        history: service.link_finder.history(&caller, &code).await?,
        choices: choices(&service, &caller).await?,
        now: service.now(),
        link,
    })
}

/// Returns the link's name, which the edit may have changed, and its version.
#[server(prefix = "/api/fn", endpoint = "edit_link")]
pub async fn edit_link(
    code: String,
    version: u64,
    link: LinkForm,
) -> Result<(String, u64), Failure> {
    let edit = async {
        let (service, caller) = PageRequest::writing().await?;
        let patch =
            link.to_patch(&service.link_finder.get(&caller, &code).await?, service.now())?;
        let patch = LinkPatch { if_version: Some(version), ..patch };
        Ok(service.link_updater.edit(&caller.editor()?, &code, patch).await?)
    };
    // The version goes back too, or the next try would overwrite what this one was refused for.
    let refused = |failure| keeping(link.kept_in(failure), &[("version", &version.to_string())]);
    let saved = edit.await.map_err(refused)?;
    then_go_to(&paths::link_settings(&saved.name()));
    Ok((saved.name(), saved.version))
}

/// Returns the alias as it was sent.
#[server(prefix = "/api/fn", endpoint = "add_code")]
pub async fn add_code(
    code: String,
    alias: String,
    #[server(default)] domain: String,
) -> Result<String, Failure> {
    let (service, caller) = PageRequest::writing().await?;
    let on = Some(domain.as_str()).filter(|domain| !domain.is_empty());
    let added = service.link_updater.add_code(&caller.editor()?, &code, &alias, on).await;
    added.map_err(|error| keeping(error, &[("alias", &alias), ("domain", &domain)]))?;
    Ok(alias)
}

/// Returns the link's name, since the page may have been opened by the code that is now gone.
#[server(prefix = "/api/fn", endpoint = "remove_code")]
pub async fn remove_code(code: String, other: String) -> Result<String, Failure> {
    let (service, caller) = PageRequest::writing().await?;
    let name = service.link_updater.remove_code(&caller.editor()?, &code, &other).await?.name();
    then_go_to(&paths::link_settings(&name));
    Ok(name)
}

/// It names no version, since it overwrites nothing but the state that it asks for.
#[server(prefix = "/api/fn", endpoint = "set_active")]
pub async fn set_active(code: String, is_active: bool) -> Result<bool, Failure> {
    let (service, caller) = PageRequest::writing().await?;
    let patch = LinkPatch { is_active: Change::set(is_active), ..LinkPatch::default() };
    Ok(service.link_updater.edit(&caller.editor()?, &code, patch).await?.is_active)
}

/// Returns the destination.
#[server(prefix = "/api/fn", endpoint = "restore_destination")]
pub async fn restore_destination(
    code: String,
    version: u64,
    long_url: String,
) -> Result<String, Failure> {
    let (service, caller) = PageRequest::writing().await?;
    let patch = LinkPatch {
        long_url: Change::set(long_url),
        if_version: Some(version),
        ..LinkPatch::default()
    };
    Ok(service.link_updater.edit(&caller.editor()?, &code, patch).await?.long_url)
}
