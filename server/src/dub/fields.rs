//! What a create or an update asks for, as a patch that leaves the rest of a link alone.

use std::collections::BTreeMap;

use jiff::tz::TimeZone;
use model::{Card, Change, Link, LinkOptions, LinkPatch, NewLink, Problem, utm, with_parameter};
use serde::Deserialize;
use serde_json::{Map, Value};
use service::{Member, Service};

use super::{
    errors::unsupported,
    extract::{blank_clears, changed, refuse_rest, split},
    period::parse_time,
    routing::{self, TestVariant},
    tags,
};
use crate::http_core::{Reply, other_apis::GENERATED_CHARS};

/// Stands for a password in answers. A null would remove it from a link that is sent back.
pub const HIDDEN_PASSWORD: &str = "********";
/// The fields that set the destination's parameter of the same name.
const PARAMETERS: [&str; 6] =
    ["utm_source", "utm_medium", "utm_campaign", "utm_term", "utm_content", "ref"];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Fields {
    url: Option<String>,
    pub domain: Option<String>,
    pub key: Option<String>,
    key_length: Option<usize>,
    prefix: Option<String>,
    pub archived: Option<bool>,
    tag_id: Option<String>,
    tag_ids: Option<List>,
    tag_names: Option<List>,
    comments: Change<String>,
    expires_at: Change<String>,
    expired_url: Change<String>,
    pub password: Change<String>,
    proxy: Option<bool>,
    title: Change<String>,
    description: Change<String>,
    image: Change<String>,
    ios: Change<String>,
    android: Change<String>,
    geo: Change<BTreeMap<String, String>>,
    test_variants: Change<Vec<TestVariant>>,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a text or a list of texts")]
enum List {
    Joined(String),
    Items(Vec<String>),
}

impl List {
    fn items(&self) -> Vec<String> {
        match self {
            Self::Joined(text) => split(text),
            Self::Items(items) => items.clone(),
        }
    }
}

impl Fields {
    /// A new link is never archived: that takes an edit.
    pub async fn new_link(&self, service: &Service, caller: &Member) -> Reply<NewLink> {
        let patch = self.patch(service, caller, None).await?;
        Ok(NewLink {
            long_url: self.new_destination()?,
            alias: patch.alias.value().cloned(),
            domain: patch.domain.value().cloned(),
            title: patch.title.value().cloned(),
            note: patch.note.value().cloned(),
            tags: patch.tags.value().cloned(),
            expires_at: patch.expires_at.value().copied(),
            fallback_url: patch.fallback_url.value().cloned(),
            password: patch.password.value().cloned(),
            rules: patch.rules.value().cloned(),
            variants: patch.variants.value().cloned(),
            card: patch.card.value().cloned(),
            ..NewLink::default()
        })
    }

    pub fn new_destination(&self) -> Result<String, Problem> {
        self.destination(None)?.ok_or_else(|| Problem::invalid("url", "`url` is missing."))
    }

    /// It builds on the link that is `held`, and so applies only to that version.
    pub async fn patch(
        &self,
        service: &Service,
        caller: &Member,
        held: Option<&Link>,
    ) -> Reply<LinkPatch> {
        refuse_rest(&self.rest, &PARAMETERS)?;
        let tags = self.tags(service, caller).await?;
        let blank = LinkOptions::default();
        let options = held.map_or(&blank, |link| &link.options);
        let (title, card) = self.title_and_card(held)?;
        let expires_at = match blank_clears(&self.expires_at) {
            Change::To(Some(text)) => Change::set(parse_time("expiresAt", &text, &TimeZone::UTC)?),
            Change::To(None) => Change::To(None),
            Change::Keep => Change::Keep,
        };
        Ok(LinkPatch {
            long_url: self.destination(held)?.map_or(Change::Keep, Change::set),
            alias: self.alias()?.map_or(Change::Keep, Change::set),
            domain: filled(&self.domain).map_or(Change::Keep, Change::set),
            title,
            note: self.comments.clone(),
            tags,
            expires_at,
            is_archived: self.archived.map_or(Change::Keep, Change::set),
            fallback_url: blank_clears(&self.expired_url),
            password: self.new_password(held)?,
            rules: Change::set(routing::rules(&options.rules, &self.ios, &self.android, &self.geo)),
            variants: routing::variants(&options.variants, &self.test_variants)?,
            card,
            if_version: held.map(|link| link.version),
            ..LinkPatch::default()
        })
    }

    fn destination(&self, held: Option<&Link>) -> Result<Option<String>, Problem> {
        let Some(mut url) = self.url.clone().or_else(|| held.map(|link| link.long_url.clone()))
        else {
            return Ok(None);
        };
        for name in PARAMETERS {
            let value = match self.rest.get(name) {
                None => continue,
                Some(Value::Null) => "",
                Some(Value::String(value)) => value.as_str(),
                Some(_) => return Err(Problem::invalid(name, format!("`{name}` must be a text."))),
            };
            // A field that is off takes nothing out of a URL that comes with it.
            if utm::value(&url, name) != value && (!value.is_empty() || self.url.is_none()) {
                url = with_parameter(&url, name, value);
            }
        }
        Ok(Some(url))
    }

    /// In Dub too, a key overrides what would shape a drawn one.
    fn alias(&self) -> Result<Option<String>, Problem> {
        match filled(&self.key) {
            None if filled(&self.prefix).is_some() => Err(unsupported("prefix")),
            None if self.key_length.is_some_and(|length| length != GENERATED_CHARS) => {
                Err(unsupported("keyLength"))
            }
            key => key.map(unless_root).transpose(),
        }
    }

    fn new_password(&self, held: Option<&Link>) -> Result<Change<String>, Problem> {
        if self.password.value().is_none_or(|password| password != HIDDEN_PASSWORD) {
            return Ok(blank_clears(&self.password));
        }
        if held.is_some_and(|link| link.has_password) {
            return Ok(Change::Keep);
        }
        let detail = format!("`password` cannot be {HIDDEN_PASSWORD}, which only stands for one.");
        Err(Problem::invalid("password", detail))
    }

    /// `title` is the card's while there is one, and otherwise the link's own.
    fn title_and_card(
        &self,
        held: Option<&Link>,
    ) -> Result<(Change<String>, Change<Card>), Problem> {
        let card = held.and_then(|link| link.options.card.clone());
        let is_on = self.proxy.unwrap_or(card.is_some());
        let before = card.unwrap_or_else(|| Card {
            title: held.and_then(|link| link.title.clone()),
            ..Card::default()
        });
        let after = Card {
            title: changed(&self.title, before.title.clone()),
            description: changed(&self.description, before.description.clone()),
            image_url: changed(&self.image, before.image_url.clone()),
        };
        if is_on {
            let title = if held.is_some() { Change::Keep } else { self.title.clone() };
            return Ok((title, Change::set(after)));
        }
        for (name, old, new) in [
            ("description", before.description, after.description),
            ("image", before.image_url, after.image_url),
        ] {
            if new.is_some() && new != old {
                return Err(Problem::invalid(name, format!("`{name}` needs `proxy: true`.")));
            }
        }
        Ok((self.title.clone(), Change::To(None)))
    }

    async fn tags(&self, service: &Service, caller: &Member) -> Reply<Change<Vec<String>>> {
        let mut ids = Vec::from_iter(filled(&self.tag_id));
        if ids.is_empty() && self.tag_ids.is_none() && self.tag_names.is_none() {
            return Ok(Change::Keep);
        }
        ids.extend(self.tag_ids.iter().flat_map(List::items));
        let found = tags::find_all(service, caller, &ids).await?;
        let names = found.into_iter().map(|tag| tag.name);
        Ok(Change::set(names.chain(self.tag_names.iter().flat_map(List::items)).collect()))
    }
}

/// To Dub, `_root` is the domain's own address, which is no link here.
pub fn unless_root(key: String) -> Result<String, Problem> {
    if key == "_root" { Err(unsupported("key=_root")) } else { Ok(key) }
}

pub fn filled(text: &Option<String>) -> Option<String> {
    text.clone().filter(|text| !text.is_empty())
}
