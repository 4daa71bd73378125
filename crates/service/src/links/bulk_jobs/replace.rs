//! What a find and replace makes of a link's URLs.

use model::{Change, LinkPatch, Problem, ProblemCode, Replace, ReplaceMode, limits};
use url::Url;

use crate::{links::validate::PatchContext, stored_link::Record};

#[derive(Clone)]
pub enum Replacer {
    Host { from: Site, to: Site },
    Text { find: String, replace: String },
}

/// A host as it was typed, which may be with a scheme or a port.
#[derive(Clone)]
pub struct Site {
    scheme: Option<String>,
    host: String,
    port: Option<u16>,
}

impl Replacer {
    pub fn new(Replace { find, replace, mode }: &Replace) -> Result<Self, Problem> {
        if find.trim().is_empty() {
            return Err(Problem::invalid("find", "Say what to find. It cannot be empty."));
        }
        for (field, text) in [("find", find), ("replace", replace)] {
            if text.len() > limits::DESTINATION_BYTES {
                let detail = format!("`{field}` has at most {} bytes.", limits::DESTINATION_BYTES);
                return Err(Problem::invalid(field, detail));
            }
            if text.trim().contains(char::is_control) {
                let detail = format!("`{field}` cannot have a line break or a control character.");
                return Err(Problem::invalid(field, detail));
            }
        }
        Ok(match mode {
            ReplaceMode::Host => Self::Host {
                from: Site::parse("find", find)?,
                to: Site::parse("replace", replace)?,
            },
            // A URL has no white space, so any around the text came with a paste.
            ReplaceMode::Text => {
                Self::Text { find: find.trim().into(), replace: replace.trim().into() }
            }
        })
    }

    /// A quick look, which errs only towards yes.
    pub fn may_match(&self, url: &str) -> bool {
        let (Self::Host { from: Site { host: text, .. }, .. } | Self::Text { find: text, .. }) =
            self;
        url.contains(text)
    }

    /// Says whether any of its URLs matched.
    pub fn apply(&self, link: &mut Record, against: &PatchContext<'_>) -> Result<bool, Problem> {
        let Some(details) = &link.details else { return Ok(false) };
        let (mut long_url, mut options) =
            (details.long_url.clone(), details.extras.options.clone());
        let rules = options.rules.iter_mut().map(|rule| &mut rule.long_url);
        let variants = options.variants.iter_mut().map(|variant| &mut variant.long_url);
        let mut has_matched = false;
        for (index, url) in [&mut long_url]
            .into_iter()
            .chain(rules)
            .chain(variants)
            .chain(&mut options.fallback_url)
            .enumerate()
        {
            if let Some(new) = self.replaced(url) {
                *url = new.map_err(|problem| problem.at(&details.field_of_url(index)))?;
                has_matched = true;
            }
        }
        if !has_matched {
            return Ok(false);
        }

        let numbers = (details.extras.variant_ids.clone(), details.extras.last_variant_id);
        let patch = LinkPatch {
            long_url: Change::set(long_url),
            fallback_url: Change::To(options.fallback_url),
            rules: Change::set(options.rules),
            variants: Change::set(options.variants),
            ..LinkPatch::default()
        };
        link.patch(&patch, against)?;
        // A variant that moves is the same variant, and keeps its clicks.
        if let Some(details) = &mut link.details {
            (details.extras.variant_ids, details.extras.last_variant_id) = numbers;
        }
        Ok(true)
    }

    fn replaced(&self, url: &str) -> Option<Result<String, Problem>> {
        let refusal = |detail: String| Problem::new(ProblemCode::InvalidUrl, detail);
        match self {
            Self::Host { from, to } => {
                let mut url = Url::parse(url).ok().filter(|url| from.has(url))?;
                let moved = to.take_in(&mut url, from).map(|()| url.into());
                Some(moved.ok_or_else(|| {
                    refusal("This kind of URL cannot take that scheme or port.".into())
                }))
            }
            Self::Text { find, replace } => {
                let count = Some(url.matches(find).count()).filter(|count| *count > 0)?;
                // Worked out first, since the result could take megabytes.
                let (length, most) = (
                    url.len() - count * find.len() + count * replace.len(),
                    limits::DESTINATION_BYTES,
                );
                Some(match length <= most {
                    true => Ok(url.replace(find, replace)),
                    false => Err(refusal(format!(
                        "The destination would be too long: {length} bytes, and the limit is {most}."
                    ))),
                })
            }
        }
    }
}

impl Site {
    fn parse(field: &str, text: &str) -> Result<Self, Problem> {
        let (scheme, rest) = text
            .trim()
            .split_once("://")
            .map_or((None, text.trim()), |(it, rest)| (Some(it), rest));
        let authority = rest.strip_suffix('/').unwrap_or(rest);
        let read = || {
            let scheme = scheme.map(str::to_ascii_lowercase);
            let is_web = matches!(scheme.as_deref(), None | Some("http" | "https"));
            let is_alone = !authority.contains(['/', '\\', '?', '#', '@', '*']);
            let url =
                Url::parse(&format!("http://{authority}")).ok().filter(|_| is_web && is_alone)?;
            // The parser drops a scheme's own port.
            let port = url.port().or(authority.ends_with(":80").then_some(80));
            Some(Self { scheme, host: url.host_str()?.trim_end_matches('.').to_owned(), port })
        };
        read().filter(|site| !site.host.is_empty()).ok_or_else(|| {
            let detail = "Give a host such as www.example.com. To change a path or another part of a URL, replace plain text (the mode “text”).";
            Problem::invalid(field, detail)
        })
    }

    fn has(&self, url: &Url) -> bool {
        url.host_str().is_some_and(|host| host.trim_end_matches('.') == self.host)
            && self.scheme.as_ref().is_none_or(|scheme| scheme == url.scheme())
            && self.port.is_none_or(|port| Some(port) == url.port_or_known_default())
    }

    /// What neither site names stays as it is.
    fn take_in(&self, url: &mut Url, from: &Self) -> Option<()> {
        url.set_host(Some(&self.host)).ok()?;
        if let Some(scheme) = &self.scheme {
            url.set_scheme(scheme).ok()?;
        }
        if self.port.or(from.port).is_some() {
            url.set_port(self.port).ok()?;
        }
        Some(())
    }
}
