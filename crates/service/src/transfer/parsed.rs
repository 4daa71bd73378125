//! Joins `link_files`, which knows only files, to this server's rules and types.

use std::sync::Arc;

use link_files::{AliasRules, Domains, ParsedCode, ParsedLink};

use crate::{
    Error,
    links::Imported,
    policy::Policy,
    stored_link::{Alias, Code},
};

pub const ALIAS_RULES: AliasRules = AliasRules {
    is_valid: |text| Alias::parse(text).is_ok(),
    only_imported: &Alias::ONLY_IMPORTED,
};

pub fn served_domains(default: String, policy: Arc<Policy>) -> Domains {
    let find_custom = move |host: &str| {
        policy.site(host).filter(|site| !site.is_removed).map(|site| site.host.clone())
    };
    Domains { default, find_custom: Box::new(find_custom) }
}

pub fn imported(link: ParsedLink, codes: &[ParsedCode]) -> Imported {
    let ParsedLink { new, created_at, is_active, is_archived, earlier_clicks, used_clicks, update } =
        link;
    let mut link = Imported {
        new,
        is_case_sensitive: true,
        more_codes: Vec::new(),
        created_at,
        is_active,
        is_archived,
        earlier_clicks,
        used_clicks,
        update,
    };
    give_codes(&mut link, codes);
    link
}

pub fn give_codes(link: &mut Imported, codes: &[ParsedCode]) {
    let Some((first, more)) = codes.split_first() else { return };
    (link.new.alias, link.new.domain) = (Some(first.text.clone()), first.domain.clone());
    link.is_case_sensitive = !first.is_caseless;
    let written = |code: &ParsedCode| (code.text.clone(), code.domain.clone(), !code.is_caseless);
    link.more_codes = more.iter().map(written).collect();
}

impl From<&ParsedCode> for Code {
    fn from(code: &ParsedCode) -> Self {
        let ParsedCode { text, domain, is_caseless } = code.clone();
        Self { text, domain, is_caseless }
    }
}

impl From<link_files::Error> for Error {
    fn from(error: link_files::Error) -> Self {
        match error {
            link_files::Error::Refused(problem) => Self::Refused(problem),
            failure @ link_files::Error::Disk(_) => Self::internal(failure),
        }
    }
}
