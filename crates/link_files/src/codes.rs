//! A row's codes, from its code, its short URL and its list of further ones.

use model::{Problem, link_name};
use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::{
    fields::Field,
    layout::Cells,
    record::quoted,
    values::{is_a_url, is_nothing, list},
};

/// The domains that are served here.
pub struct Domains {
    pub default: String,
    pub find_custom: Box<FindDomain>,
}

/// Gives a custom domain as the server spells it, or `None` if the server does not serve it.
type FindDomain = dyn Fn(&str) -> Option<String> + Send + Sync;

#[derive(Clone, Copy)]
pub struct AliasRules {
    /// Whether the text could be a new alias, which tells a code from the end of a URL.
    pub is_valid: fn(&str) -> bool,
    /// Characters that an imported code may have, and a new alias may not.
    pub only_imported: &'static [char],
}

#[derive(Clone, Debug)]
pub struct ParsedCode {
    pub text: String,
    /// `None` for the default one.
    pub domain: Option<String>,
    pub is_caseless: bool,
}

impl ParsedCode {
    pub fn name(&self) -> String {
        link_name(&self.text, self.domain.as_deref())
    }
}

#[derive(Default)]
pub struct Codes {
    pub codes: Vec<ParsedCode>,
    /// Of the first code, or of the one that is to be generated.
    pub domain: Option<String>,
    /// Domains that the row names, and for which the default one stands in.
    pub foreign: Vec<String>,
    /// For each code, the host that it stood on if that is not served here.
    pub foreign_hosts: Vec<Option<String>>,
}

/// A code as the file has it.
#[derive(Default)]
struct RawCode {
    text: String,
    host: Option<String>,
    is_caseless: Option<bool>,
}

impl Domains {
    pub(crate) fn codes(
        &self,
        cells: &Cells<'_>,
        is_case_sensitive: Option<bool>,
    ) -> Result<Codes, Problem> {
        // `-` and `N/A` say that there is none, but a word such as `never` may be a code.
        let is_given = |text: &&str| !is_nothing(text) || text.chars().all(char::is_alphabetic);
        let mut others =
            cells.get(Field::OtherCodes).filter(is_given).map_or(Ok(Vec::new()), listed)?;
        // Shlink writes DEFAULT for its default domain.
        let host = cells.get(Field::Domain).filter(|host| !is_nothing(host) && *host != "DEFAULT");
        let host = host.map(|host| host.rsplit("://").next().unwrap_or(host)).map(host_name);
        let mut first = first(cells)?;
        if let Some(first) = &mut first {
            // Our own JSON lists the first code again, with its case rule.
            let is_repeated = others.first().is_some_and(|code| code.is_caseless.is_some());
            let repeated = is_repeated.then(|| others.remove(0));
            let rule = repeated.and_then(|code| code.is_caseless);
            first.is_caseless = is_case_sensitive.map(|it| !it).or(rule);
            first.host = host.clone().or(first.host.take());
        }

        let mut found = Codes::default();
        for raw in first.into_iter().chain(others) {
            let named = found.foreign.len();
            let domain = self.served(raw.host.or_else(|| host.clone()), &mut found.foreign);
            let foreign_host = found.foreign.get(named).cloned();
            let is_caseless = raw.is_caseless.unwrap_or(false);
            let code = ParsedCode { text: raw.text, domain, is_caseless };
            // One more than a link may have is enough to get it refused.
            let has_room = found.codes.len() <= model::limits::CODES_OF_A_LINK;
            match found.codes.iter().position(|held| held.name() == code.name()) {
                Some(at) if foreign_host.is_none() => found.foreign_hosts[at] = None,
                None if has_room => {
                    found.codes.push(code);
                    found.foreign_hosts.push(foreign_host);
                }
                _ => {}
            }
        }
        found.domain = match found.codes.first() {
            Some(code) => code.domain.clone(),
            None => self.served(host, &mut found.foreign),
        };
        Ok(found)
    }

    fn served(&self, host: Option<String>, foreign: &mut Vec<String>) -> Option<String> {
        let host = host.filter(|host| *host != self.default)?;
        let domain = (self.find_custom)(&host);
        if domain.is_none() {
            foreign.push(host);
        }
        domain
    }
}

/// The code's own column wins, so that changing it is enough to fix a row.
fn first(cells: &Cells<'_>) -> Result<Option<RawCode>, Problem> {
    let url = cells.get(Field::ShortUrl).map(from_url);
    let Some(code) = cells.get(Field::Code) else { return url.transpose() };
    if code.contains("://") {
        return from_url(code).map(Some);
    }
    let url = url.and_then(Result::ok).unwrap_or_default();
    let code = decoded(code.strip_prefix('/').unwrap_or(code));
    // A spreadsheet makes 407 of 0407, and TRUE of true, but leaves the short URL alone.
    let number = |text: &str| text.replace(',', ".").parse::<f64>().ok().filter(|n| n.is_finite());
    let is_mangled = number(&code).is_some_and(|value| number(&url.text) == Some(value))
        || (matches!(&*code, "TRUE" | "FALSE") && code.eq_ignore_ascii_case(&url.text));
    Ok(Some(if is_mangled { url } else { RawCode { text: code, ..url } }))
}

fn listed(text: &str) -> Result<Vec<RawCode>, Problem> {
    let read = |item: &Value| match item.as_str().or(item["short_url"].as_str()) {
        Some(url) => {
            let is_caseless = item["is_case_sensitive"].as_bool().map(|it| !it);
            Ok(RawCode { is_caseless, ..from_url(url)? })
        }
        None => {
            let detail = format!("{} is not a short link.", quoted(&item.to_string()));
            Err(Problem::invalid("alias", detail))
        }
    };
    list(text, &[' ', ',', ';', '|', '\n']).iter().map(read).collect()
}

/// A short URL with or without its scheme, or a bare code. Its whole path is the code.
fn from_url(text: &str) -> Result<RawCode, Problem> {
    let (host, path) = match text.split_once("://") {
        Some((_, rest)) => rest.split_once('/').unwrap_or((rest, "")),
        None => text.split_once('/').filter(|_| is_a_url(text)).unwrap_or(("", text)),
    };
    let path = path.split(['?', '#']).next().unwrap_or_default().trim_matches('/');
    if path.is_empty() {
        let detail = format!("The short link {} has no code after its domain.", quoted(text));
        return Err(Problem::invalid("alias", detail));
    }
    let host = Some(host_name(host)).filter(|host| !host.is_empty());
    Ok(RawCode { text: decoded(path), host, is_caseless: None })
}

fn host_name(authority: &str) -> String {
    let end = authority.find(']').map(|end| end + 1).or_else(|| authority.find([':', '/']));
    authority[..end.unwrap_or(authority.len())].trim_end_matches('.').to_lowercase()
}

/// No code has a percent sign, so one can only be an escape.
fn decoded(code: &str) -> String {
    percent_decode_str(code).decode_utf8().map_or_else(|_| code.to_owned(), Into::into)
}
