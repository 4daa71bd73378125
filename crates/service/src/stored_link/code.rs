//! A code on a domain, and the rows that it and its spellings lead to.

use std::collections::HashMap;

use model::{encode_code, link_name};
use serde::{Deserialize, Serialize};
use store::Row;
use url::Url;

use super::alias::{Alias, alias_prefix};
use crate::text::fold;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Code {
    pub text: String,
    /// `None` for the default one.
    pub domain: Option<String>,
    /// An alias resolves in any letter case; a generated or imported code only as it is.
    pub is_caseless: bool,
}

impl Code {
    pub fn chosen(alias: &Alias, domain: Option<String>) -> Self {
        Self { text: alias.as_str().to_owned(), domain, is_caseless: true }
    }

    pub fn name(&self) -> String {
        self.on_domain(&self.text)
    }

    /// Its key in `urls`.
    pub fn key(&self) -> String {
        if self.is_caseless { self.folded() } else { self.name() }
    }

    /// What all its spellings share.
    pub fn folded(&self) -> String {
        self.on_domain(&fold(&self.text))
    }

    /// Its key in `stems`.
    pub fn prefix_key(&self) -> String {
        self.on_domain(&alias_prefix(&self.text))
    }

    /// Another domain has the default one's scheme and port.
    pub fn short_url(&self, base: &Url) -> String {
        let path = encode_code(&self.text);
        let Some(domain) = &self.domain else { return format!("{base}{path}") };
        let port = base.port().map(|port| format!(":{port}")).unwrap_or_default();
        format!("{}://{domain}{port}/{path}", base.scheme())
    }

    pub fn on_domain(&self, text: &str) -> String {
        link_name(text, self.domain.as_deref())
    }
}

/// The keys of the rows that a spelling can lead to.
pub fn keys_for(spelling: &str, domain: Option<&str>) -> [String; 2] {
    [link_name(spelling, domain), link_name(&fold(spelling), domain)]
}

/// The row that a spelling leads to: the exact code, or else an alias in another spelling.
pub fn select<'a>(
    spelling: &str,
    domain: Option<&str>,
    rows: &'a HashMap<String, Row>,
) -> Option<&'a Row> {
    // A path can have an `@`, and so spell the key of another domain's link.
    let on_domain = |key: &String| {
        rows.get(key).filter(|row| row.bytes("domain") == domain.unwrap_or_default().as_bytes())
    };
    let [exact, folded] = keys_for(spelling, domain);
    on_domain(&exact)
        .or_else(|| on_domain(&folded).filter(|row| row.bytes("is_caseless") == b"true"))
}
