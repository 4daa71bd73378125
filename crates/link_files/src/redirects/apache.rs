//! The directives of Apache's mod_alias and mod_rewrite, as in an `.htaccess` file.

use super::{
    CONDITION, NO_REDIRECT, NOT_UNDERSTOOD, Parsed, Redirect, is_a_status,
    scopes::{Scopes, Setting},
    status,
};

const FOLDER: &str =
    "The rule is for a folder whose path on the site is not known. Add its RewriteBase.";

pub fn is_a_directive(words: &[&str]) -> bool {
    let [name, arguments @ ..] = words else { return false };
    match name.to_ascii_lowercase().as_str() {
        "redirect" => match arguments {
            [path, to, ..] if path.starts_with('/') => to.starts_with('/') || to.contains("://"),
            [word, path, ..] => {
                path.starts_with('/')
                    && (is_a_status(word) || status(word).is_ok() || *word == "gone")
            }
            _ => false,
        },
        "redirectpermanent" | "redirecttemp" | "redirectmatch" | "rewriterule" | "rewritemap" => {
            arguments.len() > 1
        }
        _ => false,
    }
}

#[derive(Default)]
pub struct Parser {
    /// A `RewriteCond` waits for its rule.
    has_condition: bool,
}

impl Parser {
    /// `None` for a directive that has nothing to do with redirects.
    pub fn parse(&mut self, words: &[&str], scopes: &mut Scopes) -> Option<Parsed> {
        let (name, arguments) = words.split_first()?;
        let parsed = match name.to_ascii_lowercase().trim_end_matches('>') {
            "redirect" => with_status(arguments, prefix),
            "redirectpermanent" => prefix(arguments).map(|it| Redirect { status: Some(301), ..it }),
            "redirecttemp" => prefix(arguments),
            "redirectmatch" => with_status(arguments, regex),
            "rewriterule" if std::mem::take(&mut self.has_condition) => Err(CONDITION),
            "rewriterule" => rewrite_rule(arguments).and_then(|rule| below_its_base(rule, scopes)),
            "rewritemap" => Err("The line names a map. Import the map's own file."),
            "rewritecond" => {
                self.has_condition = true;
                return None;
            }
            name if set(name, arguments, scopes) => return None,
            _ => {
                return words
                    .iter()
                    .any(|word| word.contains("://"))
                    .then_some(Err(NOT_UNDERSTOOD));
            }
        };
        Some(parsed.and_then(|redirect| scopes.apply(&scopes.here(), redirect)))
    }
}

/// Takes a section's start or end, or a directive that bears on its redirects. `false` for others.
fn set(name: &str, arguments: &[&str], scopes: &mut Scopes) -> bool {
    match (name, arguments) {
        // What these hold counts for the section around them.
        _ if ["ifmodule", "requireall", "requireany", "requirenone"]
            .contains(&name.trim_start_matches(['<', '/'])) => {}
        _ if name.starts_with("</") => scopes.close(),
        _ if name.starts_with('<') => {
            scopes.open();
            match name {
                "<virtualhost" => {}
                "<directory" | "<directorymatch" | "<location" => scopes.set(Setting::Folder),
                _ => scopes.set(Setting::Condition),
            }
        }
        ("servername" | "serveralias", names) => scopes.set_hosts(names),
        ("rewritebase", [path]) => scopes.set(Setting::Base((*path).to_owned())),
        ("require", _) if arguments.concat().eq_ignore_ascii_case("allgranted") => {}
        // These only shut out a few addresses.
        ("require", ["not", ..]) => {}
        ("deny", [_, whom, ..]) if !whom.eq_ignore_ascii_case("all") => {}
        ("require" | "deny", _) => scopes.set(Setting::Condition),
        _ => return false,
    }
    true
}

fn below_its_base(rule: Redirect, scopes: &Scopes) -> Parsed {
    let (blocks, mut is_in_a_folder) = (scopes.here(), false);
    for setting in scopes.settings(&blocks) {
        if let Setting::Base(base) = setting {
            let source = format!("{}{}", base.trim_end_matches('/'), rule.source);
            return Ok(Redirect { source, ..rule });
        }
        is_in_a_folder |= matches!(setting, Setting::Folder);
    }
    if is_in_a_folder { Err(FOLDER) } else { Ok(rule) }
}

fn with_status(arguments: &[&str], parse: fn(&[&str]) -> Parsed) -> Parsed {
    match arguments {
        [word, rest @ ..]
            if word.chars().all(|c| c.is_ascii_alphanumeric()) && !word.is_empty() =>
        {
            Ok(Redirect { status: Some(status(word)?), ..parse(rest)? })
        }
        _ => parse(arguments),
    }
}

/// `Redirect` takes everything below its path too.
fn prefix(arguments: &[&str]) -> Parsed {
    let [source, target] = *arguments else { return Err(NOT_UNDERSTOOD) };
    let (source, target) = (source.to_owned(), target.to_owned());
    let forward_query = !target.contains('?');
    Ok(Redirect { source, target, forward_path: true, forward_query, ..Redirect::default() })
}

fn regex(arguments: &[&str]) -> Parsed {
    let [regex, target] = *arguments else { return Err(NOT_UNDERSTOOD) };
    Ok(Redirect { forward_query: !target.contains('?'), ..Redirect::of_regex(regex, target)? })
}

fn rewrite_rule(arguments: &[&str]) -> Parsed {
    let (rule, flags) = arguments.split_at_checked(2).ok_or(NOT_UNDERSTOOD)?;
    let mut redirect = regex(rule)?;
    // A last `?` drops the visitor's query, and a backslash keeps `%20` from being a variable.
    redirect.target = redirect.target.trim_end_matches('?').replace('\\', "");
    let mut is_a_redirect = redirect.target.contains("://");
    let flags = flags.concat().to_ascii_lowercase();
    for flag in flags.trim_matches(['[', ']']).split(',') {
        match flag.split_once('=').unwrap_or((flag, "302")) {
            ("r" | "redirect", code) => {
                (redirect.status, is_a_redirect) = (Some(status(code)?), true)
            }
            ("nc" | "nocase", _) => redirect.any_case = true,
            ("qsa" | "qsappend", _) => redirect.forward_query = true,
            ("qsd" | "qsdiscard", _) => redirect.forward_query = false,
            ("" | "l" | "last" | "end" | "ne" | "noescape", _) => {}
            ("p" | "proxy" | "f" | "forbidden" | "g" | "gone", _) => return Err(NO_REDIRECT),
            _ => return Err("The rule has a flag other than R, L, END, NC, NE, QSA and QSD."),
        }
    }
    if is_a_redirect { Ok(redirect) } else { Err(NO_REDIRECT) }
}
