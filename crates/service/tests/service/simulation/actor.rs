//! A client that does random things to its own links, and remembers what it was promised.

use std::{collections::BTreeSet, time::Duration};

use clicks::{Batch, Click, Network};
use futures::future::{join, join_all};
use model::{BulkAction, Link};
use serde_json::json;
use service::{Error, Member, Verdict, VisitOutcome};
use tokio::time::sleep;

use super::fleet::Fleet;
use crate::world::{FIREFOX, Roles, draft, patch, request_at};

pub const MAX_CLICKS: u64 = 3;
const STEPS: usize = 12;
/// Few, and alike, so that clients fight over them.
const ALIASES: [&str; 10] =
    ["menu", "Menu", "menu/a", "menu.", "map", "MAP/b", "shop", "shop+", "faq", "cv"];

/// The model of one link that was acknowledged.
#[derive(Debug, Default)]
pub struct Promise {
    /// Tells it from every other link.
    pub note: String,
    /// The first is never removed.
    pub codes: Vec<String>,
    /// Those that it has ever had.
    pub former_codes: Vec<String>,
    /// The last one acknowledged, and those since whose outcome is unknown.
    pub destinations: Vec<String>,
    /// Once it is deleted, its code may lead to another link.
    destinations_ever: Vec<String>,
    pub tags: BTreeSet<String>,
    pub is_limited: bool,
    /// How many were let through to it.
    pub visitors: u64,
    pub life: Life,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Life {
    #[default]
    Live,
    PerhapsDeleted,
    Deleted,
}

pub struct Actor<'a> {
    pub fleet: &'a Fleet,
    pub caller: &'a Member,
}

impl Actor<'_> {
    pub async fn run(&self) -> Vec<Promise> {
        let mut promises: Vec<Promise> = Vec::new();
        for _ in 0..STEPS {
            sleep(Duration::from_millis(self.fleet.below(300) as u64)).await;
            let mut live: Vec<_> = promises.iter_mut().filter(|it| it.life == Life::Live).collect();
            let action = if live.is_empty() { 0 } else { self.fleet.below(12) };
            if action < 3 {
                promises.extend(self.create().await);
                continue;
            }
            let link = live.swap_remove(self.fleet.below(live.len()));
            match action {
                3 | 4 => self.edit(link).await,
                5 => self.tag_twice_at_once(link).await,
                6 => self.rename(link).await,
                7 if link.codes.len() > 1 => self.remove_code(link).await,
                7 => self.delete(link).await,
                _ => self.click(link).await,
            }
        }
        promises
    }

    /// One to three links, sent again under the same key if the request has one and fails.
    async fn create(&self) -> Vec<Promise> {
        let link = |_| {
            let alias = (self.fleet.below(2) == 0).then(|| self.alias());
            let max_clicks = (self.fleet.below(3) == 0).then_some(MAX_CLICKS);
            draft(
                json!({ "long_url": self.url(), "note": self.word(), "alias": alias, "max_clicks": max_clicks }),
            )
        };
        let links: Vec<_> = (0..=self.fleet.below(3)).map(link).collect();
        let key = (self.fleet.below(2) == 0).then(|| self.word());
        let send = async || {
            let results = self
                .fleet
                .instance()
                .link_creator
                .create_many(self.caller.as_editor(), links.clone(), key.as_deref())
                .await;
            results
                .into_iter()
                .flatten()
                .flatten()
                .map(|created| created.link)
                .collect::<Vec<Link>>()
        };
        let mut made = send().await;
        if key.is_some() && made.len() < links.len() {
            made.extend(send().await);
            made.sort_by_key(|link| (link.note.clone(), link.short_code.clone()));
            made.dedup_by_key(|link| (link.note.clone(), link.short_code.clone()));
        }
        let promise = |link: Link| Promise {
            note: link.note.unwrap(),
            codes: vec![link.short_code.clone()],
            former_codes: vec![link.short_code],
            destinations: vec![link.long_url.clone()],
            destinations_ever: vec![link.long_url],
            is_limited: link.options.max_clicks.is_some(),
            ..Promise::default()
        };
        made.into_iter().map(promise).collect()
    }

    async fn edit(&self, link: &mut Promise) {
        let url = self.url();
        let edit = patch(json!({ "long_url": url }));
        if self
            .fleet
            .instance()
            .link_updater
            .edit(self.caller.as_editor(), &link.codes[0], edit)
            .await
            .is_ok()
        {
            link.destinations.clear();
        }
        link.destinations.push(url.clone());
        link.destinations_ever.push(url);
    }

    async fn tag_twice_at_once(&self, link: &mut Promise) {
        let tag = async || {
            let (tag, codes) = (self.word(), vec![link.codes[0].clone()]);
            let edit = crate::world::with_tag(BulkAction::Tag, Some(&tag));
            let outcome = self
                .fleet
                .instance()
                .link_updater
                .bulk_change(self.caller.as_editor(), codes, edit)
                .await;
            outcome.is_ok_and(|outcome| outcome.done == 1).then_some(tag)
        };
        let (first, second) = join(tag(), tag()).await;
        link.tags.extend(first.into_iter().chain(second));
    }

    async fn rename(&self, link: &mut Promise) {
        let alias = self.alias();
        let rename = patch(json!({ "alias": alias }));
        if self
            .fleet
            .instance()
            .link_updater
            .edit(self.caller.as_editor(), &link.codes[0], rename)
            .await
            .is_ok()
            && !link.codes.iter().any(|code| code.eq_ignore_ascii_case(alias))
        {
            link.codes.push(alias.into());
            link.former_codes.push(alias.into());
        }
    }

    async fn remove_code(&self, link: &mut Promise) {
        let code = link.codes.pop().unwrap();
        if self
            .fleet
            .instance()
            .link_updater
            .remove_code(self.caller.as_editor(), &link.codes[0], &code)
            .await
            .is_err()
        {
            // It may land yet, and must not undo a rename to the same code that follows.
            sleep(super::weather::LONGEST_STALL * 2).await;
        }
    }

    async fn delete(&self, link: &mut Promise) {
        self.click(link).await;
        link.life = match self
            .fleet
            .instance()
            .link_updater
            .delete(self.caller.as_editor(), &link.codes[0])
            .await
        {
            Ok(()) => Life::Deleted,
            Err(Error::Refused(_)) => Life::Live,
            Err(_) => Life::PerhapsDeleted,
        };
        // Other instances may still have it cached.
        self.click(link).await;
    }

    /// Visitors arrive together, at any instance. Those who are redirected are owed a count.
    async fn click(&self, link: &mut Promise) {
        let code = &link.codes[0];
        let visit = async |_| {
            let service = self.fleet.instance();
            let (entry, at) = (service.redirects.resolve(code).await.ok()?, service.now());
            let target = match entry.verdict(at) {
                Verdict::Go(target) => target,
                Verdict::Smart(smart) => {
                    let step = service.access_checks.check(smart, &request_at(at)).await;
                    matches!(step, Ok(VisitOutcome::Go(_))).then_some(&smart.target)?
                }
                Verdict::Gone(_) | Verdict::Unknown => return None,
            };
            let is_this_link = link.destinations_ever.iter().any(|url| *url == target.location);
            let visit = Click {
                link: target.link,
                owner: target.owner,
                at: at.as_millisecond(),
                is_head: false,
                is_prefetch: false,
                is_qr: false,
                variant: 0,
                visitor: self.fleet.random.u64(),
                network: Network::default(),
                country: None,
                user_agent: FIREFOX.as_bytes(),
                referrer: b"",
            };
            Some((visit, u64::from(is_this_link)))
        };
        let (visits, counts): (Vec<_>, Vec<_>) =
            join_all((0..4).map(visit)).await.into_iter().flatten().unzip();
        link.visitors += counts.iter().sum::<u64>();
        let segment = u128::from_le_bytes(self.fleet.random.bytes());
        self.fleet.publish(Batch::of(segment, visits));
    }

    fn alias(&self) -> &'static str {
        ALIASES[self.fleet.below(ALIASES.len())]
    }

    fn word(&self) -> String {
        self.fleet.random.base62(12)
    }

    fn url(&self) -> String {
        format!("https://example.com/{}", self.word())
    }
}
