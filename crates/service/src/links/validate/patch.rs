//! Applies a patch to a link, with the checks that every way of setting one shares.

use model::{Change, LinkPatch, Problem, Timestamp, limits};

use super::options::{at_most, check_together, checked_card, checked_rule, checked_variants};
use crate::{
    Result,
    policy::{Policy, checked_url},
    settings::Settings,
    stored_link::{Details, ImageId},
    text::{self, fold},
};

/// What a patch is checked against.
pub struct PatchContext<'a> {
    pub settings: &'a Settings,
    pub policy: &'a Policy,
    pub now: Timestamp,
    pub allows_past_expiry: bool,
}

pub struct UrlCheck<'a> {
    against: &'a PatchContext<'a>,
    /// Those that the link has already.
    held: Vec<String>,
}

impl UrlCheck<'_> {
    /// Ours are the only URLs on this server that a link may name.
    pub fn check_image(&self, field: &str, url: &str) -> Result<String, Problem> {
        if ImageId::of_url(url, self.against.settings).is_some() {
            return Ok(url.to_owned());
        }
        let url = self.check(field, url)?;
        let is_web = url.starts_with("https://") || url.starts_with("http://");
        is_web
            .then_some(url)
            .ok_or_else(|| Problem::invalid(field, "An image needs an http or https URL."))
    }

    pub fn check(&self, field: &str, url: &str) -> Result<String, Problem> {
        if !url.is_empty() && self.held.iter().any(|held| held == url) {
            return Ok(url.to_owned());
        }
        checked_url(url, self.against.settings, self.against.policy).map_err(|why| why.at(field))
    }
}

impl Details {
    /// A create is a patch of blank details. A URL or an expiry that does not change is not
    /// checked again, so that a form can send back what it was given. Codes are left as they are.
    /// The patch's `password` has been hashed already.
    pub(crate) fn patched(
        mut self,
        patch: &LinkPatch,
        against: &PatchContext<'_>,
    ) -> Result<Self, Problem> {
        // Without `..`, so that a new field does not compile until it is dealt with.
        let LinkPatch {
            long_url,
            title,
            note,
            tags,
            expires_at,
            is_active,
            is_archived,
            starts_at,
            max_clicks,
            confirm,
            members_only,
            fallback_url,
            password,
            forward_query,
            forward_path,
            redirect_status,
            rules,
            variants,
            card,
            alias: _,
            domain: _,
            if_version: _,
        } = patch;
        let required = |field| Problem::invalid(field, format!("`{field}` cannot be null."));
        let urls = UrlCheck { against, held: self.urls().map(String::from).collect() };
        if let Change::To(url) = long_url {
            self.long_url =
                urls.check("long_url", url.as_ref().ok_or_else(|| required("long_url"))?)?;
        }
        if let Change::To(title) = title {
            self.title =
                text::line("title", title.as_deref().unwrap_or_default(), limits::TITLE_CHARS)?;
        }
        if let Change::To(note) = note {
            self.note =
                text::paragraphs("note", note.as_deref().unwrap_or_default(), limits::NOTE_CHARS)?;
        }
        if let Change::To(tags) = tags {
            self.tags = checked_tags(tags.as_deref().unwrap_or_default())?;
        }
        if let Change::To(end) = *expires_at {
            let is_past = end.is_some_and(|end| end <= against.now);
            if is_past && end != self.expires_at && !against.allows_past_expiry {
                return Err(Problem::invalid("expires_at", "The expiry must be in the future."));
            }
            self.expires_at = end;
        }
        if let Change::To(is_active) = *is_active {
            self.is_active = is_active.ok_or_else(|| required("is_active"))?;
        }
        if let Change::To(is_archived) = *is_archived {
            self.is_archived = is_archived.ok_or_else(|| required("is_archived"))?;
        }

        let options = &mut self.extras.options;
        if let Change::To(start) = *starts_at {
            options.starts_at = start;
        }
        if let Change::To(limit) = *max_clicks {
            if limit.is_some_and(|limit| !(1..=limits::CLICKS).contains(&limit)) {
                let detail = format!("A click limit is from 1 to {}.", limits::CLICKS);
                return Err(Problem::invalid("max_clicks", detail));
            }
            options.max_clicks = limit;
        }
        let switches = [
            (confirm, &mut options.confirm),
            (members_only, &mut options.members_only),
            (forward_query, &mut options.forward_query),
            (forward_path, &mut options.forward_path),
        ];
        for (change, switch) in switches {
            if let Change::To(is_on) = change {
                *switch = is_on.unwrap_or(false);
            }
        }
        if let Change::To(url) = fallback_url {
            options.fallback_url =
                url.as_ref().map(|url| urls.check("fallback_url", url)).transpose()?;
        }
        if let Change::To(status) = *redirect_status {
            options.redirect_status = status.unwrap_or(302);
            if !matches!(options.redirect_status, 301 | 302 | 307 | 308) {
                let detail = "The redirect status is 301, 302, 307 or 308.";
                return Err(Problem::invalid("redirect_status", detail));
            }
        }
        if let Change::To(card) = card {
            options.card =
                card.as_ref().map(|card| checked_card(card, &urls)).transpose()?.flatten();
        }
        if let Change::To(rules) = rules {
            let rules = at_most("rules", rules.as_deref(), limits::RULES_ON_A_LINK)?;
            let checked = rules.iter().enumerate().map(|(at, rule)| checked_rule(at, rule, &urls));
            options.rules = checked.collect::<Result<_, _>>()?;
        }
        if let Change::To(variants) = variants {
            let variants = at_most("variants", variants.as_deref(), limits::VARIANTS_ON_A_LINK)?;
            self.extras.set_variants(checked_variants(variants, &urls)?);
        }
        if let Change::To(hash) = password {
            self.extras.password_hash.clone_from(hash);
        }
        check_together(&self)?;
        Ok(self)
    }
}

pub fn checked_tag(tag: &str) -> Result<String, Problem> {
    let tag = text::line("tags", tag, limits::TAG_CHARS)?.filter(|tag| !fold(tag).is_empty());
    match tag {
        None => Err(Problem::invalid("tags", "A tag cannot be blank.")),
        Some(tag) if tag.contains(',') => {
            Err(Problem::invalid("tags", "A tag cannot contain a comma."))
        }
        Some(tag) => Ok(tag),
    }
}

/// Of tags that differ only in letter case, the first stays.
fn checked_tags(given: &[String]) -> Result<Vec<String>, Problem> {
    let mut tags: Vec<String> = Vec::new();
    for tag in given {
        let tag = checked_tag(tag)?;
        if tags.iter().all(|held| fold(held) != fold(&tag)) {
            tags.push(tag);
        }
        if tags.len() > limits::TAGS_ON_A_LINK {
            let detail = format!("A link can have at most {} tags.", limits::TAGS_ON_A_LINK);
            return Err(Problem::invalid("tags", detail));
        }
    }
    Ok(tags)
}
