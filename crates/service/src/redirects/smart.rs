//! Decides a visit to a link that is more than a plain redirect, from its cached entry alone.

use std::{
    hash::Hasher,
    net::IpAddr,
    sync::atomic::{AtomicBool, Ordering},
};

use bytes::Bytes;
use clicks::{Agent, is_preview_fetcher};
use model::{Card, LinkOptions, Route, Rule, Timestamp, Visitor, route};
use siphasher::sip::SipHasher13;

use super::{
    access::AccessChecks,
    entry::{Gone, Target},
    forward::{Unforwardable, forward},
    lookup::PathMatch,
    members_only::MemberProof,
};
use crate::{
    Result,
    stored_link::{Code, Extras},
};

/// Long enough for a CDN to take the load, and short enough for an edit to arrive.
const PERMANENT_SECONDS: i64 = 300;

pub struct SmartLink {
    pub target: Target,
    expires_at: Option<Timestamp>,
    pub(super) extras: Extras,
    code: Code,
    path_match: PathMatch,
    asks_agent: bool,
    asks_country: bool,
    /// Set once the store has said so. Only an edit can undo that, and an edit ends this entry.
    pub(super) is_used_up: AtomicBool,
}

/// A visit, as far as a link's settings can depend on it.
#[derive(Clone, Copy)]
pub struct VisitRequest<'a> {
    pub at: Timestamp,
    pub address: IpAddr,
    /// Needed only if the link [asks for it](SmartLink::asks_country).
    pub country: Option<[u8; 2]>,
    pub user_agent: &'a [u8],
    pub languages: &'a str,
    pub query: Option<&'a str>,
    /// A `HEAD` or a prefetch: nobody has asked to see the page.
    pub is_probe: bool,
    /// Needed only if the link is [for members](SmartLink::is_for_members).
    pub proof: MemberProof<'a>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum VisitOutcome {
    /// A click, to be counted.
    Go(Redirect),
    /// Not a click.
    Fallback(Bytes),
    NotYet,
    Gone(Gone),
    /// The preview page was asked for. `None` if it would give away what the link guards.
    Preview(Option<Preview>),
    /// For a program that shows a preview of the link.
    Card(CardPage),
    Unforwardable(Unforwardable),
    /// It is for members, and the visitor has not shown that they are one.
    SignIn,
    /// The visitor must send a form first.
    Ask {
        password: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Redirect {
    pub location: Bytes,
    /// 0 for none.
    pub variant: u8,
    pub status: u16,
    /// For how many seconds the answer may be kept.
    pub max_age: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Preview {
    pub short_url: String,
    /// Where this visitor would go, and then where else the link can lead.
    pub destinations: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CardPage {
    pub card: Card,
    pub short_url: String,
    /// For a person who is taken for such a program. `None` if the link guards it.
    pub destination: Option<String>,
}

impl SmartLink {
    pub(super) fn new(
        target: Target,
        expires_at: Option<Timestamp>,
        extras: Extras,
        code: Code,
        path_match: PathMatch,
    ) -> Self {
        let rules = &extras.options.rules;
        Self {
            asks_agent: rules.iter().any(|rule| !rule.device.is_empty() || !rule.os.is_empty()),
            asks_country: rules.iter().any(|rule| !rule.country.is_empty()),
            is_used_up: AtomicBool::new(false),
            target,
            expires_at,
            extras,
            code,
            path_match,
        }
    }

    pub fn asks_country(&self) -> bool {
        self.asks_country
    }

    /// Whether a `POST` means anything to it: its form, or a request to redirect as it is.
    pub fn takes_post(&self) -> bool {
        self.path_match != PathMatch::Preview
            && (self.needs_access_check() || self.options().redirect_status >= 307)
    }

    pub(super) fn options(&self) -> &LinkOptions {
        &self.extras.options
    }

    fn hides_destination(&self) -> bool {
        self.extras.hides_destination()
    }

    pub fn is_for_members(&self) -> bool {
        self.options().members_only
    }

    pub fn has_password(&self) -> bool {
        self.extras.password_hash.is_some()
    }

    /// Whether a visitor must send a form, or show who they are.
    pub fn asks_the_visitor(&self) -> bool {
        self.has_password() || self.is_for_members() || self.options().confirm
    }

    pub fn needs_access_check(&self) -> bool {
        self.hides_destination() || self.options().confirm
    }

    /// Whether it redirects as a plain link does: for anyone, by a 302 that nobody may cache.
    pub fn is_open_302(&self) -> bool {
        self.options().redirect_status == 302 && !self.needs_access_check()
    }

    /// The answer for everyone, while the link is not live.
    pub(super) fn closed(&self, now: Timestamp) -> Option<VisitOutcome> {
        if self.expires_at.is_some_and(|end| end <= now) {
            Some(self.fall_back(VisitOutcome::Gone(Gone::Expired)))
        } else if self.options().starts_at.is_some_and(|start| now < start) {
            Some(self.fall_back(VisitOutcome::NotYet))
        } else {
            self.is_used_up
                .load(Ordering::Relaxed)
                .then(|| self.fall_back(VisitOutcome::Gone(Gone::UsedUp)))
        }
    }

    pub(super) fn fall_back(&self, otherwise: VisitOutcome) -> VisitOutcome {
        let fallback =
            self.options().fallback_url.as_ref().filter(|_| self.path_match != PathMatch::Preview);
        fallback.map_or(otherwise, |url| VisitOutcome::Fallback(url.clone().into()))
    }

    /// Where this visitor goes, once nothing stands in their way.
    pub(super) fn redirect(&self, request: &VisitRequest<'_>) -> Result<Redirect, Unforwardable> {
        let options = self.options();
        let (url, variant) = match route(&options.rules, &options.variants, &self.visitor(request))
        {
            Route::Rule(at) => (Some(&options.rules[at].long_url), None),
            Route::Variant(at) => {
                (Some(&options.variants[at].long_url), self.extras.variant_ids.get(at))
            }
            Route::Destination => (None, None),
        };
        let mut location =
            url.map_or_else(|| self.target.location.clone(), |url| url.clone().into());
        let rest =
            if let PathMatch::Deeper(rest) = &self.path_match { Some(rest.as_str()) } else { None };
        let query = request.query.filter(|_| options.forward_query);
        if rest.is_some() || query.is_some() {
            location = forward(&String::from_utf8_lossy(&location), rest, query)?.into();
        }
        // A CDN would give the redirect that it has kept to those who should get the card.
        let max_age = (options.is_permanent() && options.card.is_none()).then(|| {
            let left = self.expires_at.map(|end| end.duration_since(request.at).as_secs());
            left.unwrap_or(i64::MAX).clamp(0, PERMANENT_SECONDS)
        });
        Ok(Redirect {
            location,
            variant: variant.copied().unwrap_or(0),
            status: options.redirect_status,
            max_age,
        })
    }

    fn visitor<'a>(&self, request: &VisitRequest<'a>) -> Visitor<'a> {
        let (device, os) =
            if self.asks_agent { Agent::glance(request.user_agent) } else { Default::default() };
        Visitor {
            device,
            os,
            country: request.country,
            languages: request.languages,
            at: request.at,
            query: request.query.unwrap_or_default(),
            lot: if self.options().variants.is_empty() { 0 } else { self.lot(request) },
        }
    }

    /// The same on every instance and every day, with no cookie. Only the variant is recorded.
    fn lot(&self, request: &VisitRequest<'_>) -> u64 {
        let mut hasher = SipHasher13::new();
        hasher.write(&self.target.link.0);
        match request.address.to_canonical() {
            IpAddr::V4(address) => hasher.write(&address.octets()),
            // The other half changes from day to day.
            IpAddr::V6(address) => hasher.write(&address.octets()[..8]),
        }
        hasher.write(request.user_agent);
        hasher.finish()
    }

    pub(super) fn weight(&self) -> usize {
        let options = self.options();
        let rules = options.rules.iter().map(|rule| {
            let lists = rule.country.len() + rule.language.len();
            size_of_val(rule)
                + rule.long_url.len()
                + 64 * lists
                + rule.query.as_ref().map_or(0, |_| 512)
        });
        let variants = options.variants.iter().map(|it| size_of_val(it) + it.long_url.len());
        let texts = [
            options.fallback_url.as_ref(),
            self.extras.password_hash.as_ref(),
            Some(&self.code.text),
        ];
        let card = options.card.iter().flat_map(|it| [&it.title, &it.description, &it.image_url]);
        let texts = texts.into_iter().chain(card.map(Option::as_ref));
        let rest = if let PathMatch::Deeper(rest) = &self.path_match { rest.len() } else { 0 };
        let parts = rules.chain(variants).chain(texts.flatten().map(String::len));
        size_of::<Self>() + self.target.location.len() + rest + parts.sum::<usize>()
    }
}

impl AccessChecks {
    /// The answer, if it needs no access check. Otherwise [`Self::check`] has it.
    pub fn decide(&self, link: &SmartLink, request: &VisitRequest<'_>) -> Option<VisitOutcome> {
        if let Some(page) = self.card(link, request) {
            return Some(VisitOutcome::Card(page));
        }
        if link.is_for_members() {
            // Not even its fallback, or that it has expired, is for others to learn.
            return (link.path_match == PathMatch::Preview).then_some(VisitOutcome::Preview(None));
        }
        if let Some(outcome) = link.closed(request.at) {
            return Some(outcome);
        }
        if link.path_match == PathMatch::Preview {
            return Some(VisitOutcome::Preview(
                (!link.hides_destination()).then(|| self.preview(link, request)),
            ));
        }
        (!link.needs_access_check()).then(|| {
            link.redirect(request).map_or_else(VisitOutcome::Unforwardable, VisitOutcome::Go)
        })
    }

    #[inline]
    fn card(&self, link: &SmartLink, request: &VisitRequest<'_>) -> Option<CardPage> {
        let card = link.options().card.as_ref()?;
        // Whether a link for members has begun or ended is for them alone to learn.
        let is_live = link.is_for_members() || link.closed(request.at).is_none();
        (is_live && link.path_match != PathMatch::Preview && is_preview_fetcher(request.user_agent))
            .then(|| {
                let redirect = link.redirect(request).ok().filter(|_| !link.needs_access_check());
                CardPage {
                    card: card.clone(),
                    short_url: link.code.short_url(&self.settings.base_url),
                    destination: redirect
                        .map(|it| String::from_utf8_lossy(&it.location).into_owned()),
                }
            })
    }

    fn preview(&self, link: &SmartLink, request: &VisitRequest<'_>) -> Preview {
        let text = |url: &Bytes| String::from_utf8_lossy(url).into_owned();
        let LinkOptions { rules, variants, .. } = link.options();
        // What needs a parameter, or has not begun, may be its owner's secret.
        let is_public = |rule: &&Rule| {
            rule.query.is_none()
                && rule.starts_at.is_none_or(|start| start <= request.at)
                && rule.ends_at.is_none_or(|end| request.at < end)
        };
        // The page's own link has no query.
        let theirs = link
            .redirect(&VisitRequest { query: None, ..*request })
            .ok()
            .map(|it| text(&it.location));
        let others = (variants.is_empty().then(|| text(&link.target.location)).into_iter())
            .chain(variants.iter().filter(|it| it.weight > 0).map(|it| it.long_url.clone()))
            .chain(rules.iter().filter(is_public).map(|rule| rule.long_url.clone()));
        let mut destinations = Vec::new();
        for url in theirs.into_iter().chain(others) {
            if !destinations.contains(&url) {
                destinations.push(url);
            }
        }
        Preview { short_url: link.code.short_url(&self.settings.base_url), destinations }
    }
}
