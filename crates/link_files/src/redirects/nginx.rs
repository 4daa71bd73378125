//! The entries of an nginx `map`, and the `rewrite` and `return` directives that redirect one path.

use std::collections::HashMap;

use super::{
    CONDITION, NOT_UNDERSTOOD, PATTERN, Parsed, Redirect, VARIABLE, is_a_status,
    scopes::{Scopes, Setting},
    status, without_variables,
};
use crate::values::is_a_url;

const WITH_QUERY: &str = "$is_args$args";

pub fn is_a_directive(words: &[&str]) -> bool {
    match words {
        ["map", from, to, ..] => from.starts_with('$') && to.starts_with('$'),
        ["rewrite", regex, _, ..] => regex.starts_with('^'),
        ["location", rest @ ..] => rest.contains(&"{"),
        _ => false,
    }
}

/// As in a file that a `map` includes.
pub fn is_a_map_entry(words: &[&str]) -> bool {
    let ([key, to, ";"] | [key, to, ";", .., ";"]) = words else { return false };
    key.starts_with(['/', '~']) && (is_a_url(to) || to.starts_with('/'))
}

/// By the variables that they set.
pub type Maps = HashMap<String, Map>;

#[derive(Default)]
pub struct Map {
    is_defined: bool,
    /// The status and the query forwarding of the first directive that redirects by it.
    applied: Option<Result<(u16, bool), &'static str>>,
    /// Those around all such directives.
    blocks: Vec<usize>,
}

#[derive(Default)]
pub struct Parser {
    /// The words of a statement that has not ended yet.
    statement: Vec<String>,
    /// The blocks that are open, the outermost first.
    blocks: Vec<Block>,
}

enum Block {
    /// With its variable, if its keys are paths.
    Map(Option<String>),
    /// With its path if it names one, and whether that is only the start of those it matches.
    Location(Option<String>, bool),
    /// With what it tests.
    If(String),
    Other,
}

impl Parser {
    /// The redirects that end on this line.
    pub fn parse(&mut self, words: &[&str], scopes: &mut Scopes, maps: &mut Maps) -> Vec<Parsed> {
        const LONGEST: usize = 20;
        let mut found = Vec::new();
        for &word in words {
            if !matches!(word, ";" | "{" | "}") {
                self.statement.extend((self.statement.len() < LONGEST).then(|| word.to_owned()));
                continue;
            }
            let statement = std::mem::take(&mut self.statement);
            let statement: Vec<_> = statement.iter().map(String::as_str).collect();
            if word == "{" {
                let block = Block::of(&statement);
                if let Block::Map(Some(name)) = &block
                    && scopes.has_room_for(name)
                {
                    maps.entry(name.clone()).or_default().is_defined = true;
                }
                self.blocks.push(block);
                scopes.open();
                continue;
            }
            found.extend(self.redirect(&statement, scopes, maps));
            if word == "}" {
                self.blocks.pop();
                scopes.close();
            }
        }
        // A missing semicolon must not lose the line unnoticed.
        let is_an_entry = matches!(&*self.statement, [key, _] if key.starts_with(['/', '~']));
        if is_an_entry || self.statement.last().is_some_and(|word| word.contains("://")) {
            self.statement.clear();
            found.push(Err("The line does not end in a semicolon."));
        }
        found
    }

    fn redirect(&self, statement: &[&str], scopes: &mut Scopes, maps: &mut Maps) -> Option<Parsed> {
        let is_a_variable = |word: &str| word.starts_with('$') && !word.contains('/');
        let parsed = match (statement, self.blocks.last()) {
            (["server_name", names @ ..], _) => {
                scopes.set_hosts(names);
                return None;
            }
            (["internal"], _) => {
                scopes.set(Setting::Condition);
                return None;
            }
            (["return", code], _) if is_a_status(code) => return None,
            (["return", code, to], _) if is_a_variable(to) => {
                let name = to.trim_end_matches(WITH_QUERY);
                let how = status(code).map(|status| (status, name != *to));
                return self.apply_map(name, how, scopes, maps);
            }
            (["rewrite", _, to, flags @ ..], _) if is_a_variable(to) => {
                let how = status(&flags.concat()).map(|status| (status, !to.ends_with('?')));
                return self.apply_map(to.trim_end_matches('?'), how, scopes, maps);
            }
            (["default", url], _) if url.contains("://") => {
                Err("This is where all other paths lead. Make it the domain's not-found URL.")
            }
            (["include", _], Some(Block::Map(_))) => {
                Err("The line names another file. Import that one too.")
            }
            (["rewrite", regex, target, flags @ ..], _) => rewrite(regex, target, flags),
            (["return", code, target], Some(Block::Location(path, is_a_prefix))) => {
                location(path.as_deref(), *is_a_prefix, code, target)
            }
            (["return", target], Some(Block::Location(path, is_a_prefix))) => {
                location(path.as_deref(), *is_a_prefix, "302", target)
            }
            (["default", _], _) => return None,
            ([key, target], Some(Block::Map(Some(name)))) => {
                let map = maps.get(name)?;
                return Some(
                    map_entry(key, target).and_then(|entry| map.applied_to(entry, scopes)),
                );
            }
            ([key, target], None) if key.starts_with(['/', '~']) => map_entry(key, target),
            _ => {
                return statement
                    .iter()
                    .any(|word| word.contains("://"))
                    .then_some(Err(NOT_UNDERSTOOD));
            }
        };
        Some(if self.tests().next().is_some() {
            Err(CONDITION)
        } else {
            parsed.and_then(|redirect| scopes.apply(&scopes.here(), redirect))
        })
    }

    /// Notes how a map's entries redirect. Any other variable is refused.
    fn apply_map(
        &self,
        name: &str,
        how: Result<(u16, bool), &'static str>,
        scopes: &mut Scopes,
        maps: &mut Maps,
    ) -> Option<Parsed> {
        const MOST_BLOCKS: usize = 64;
        if scopes.has_room_for(name) {
            let map = maps.entry(name.to_owned()).or_default();
            let is_plain = self.tests().all(|tested| tested == name);
            map.applied.get_or_insert(if is_plain { how } else { Err(CONDITION) });
            map.blocks.extend(scopes.here());
            map.blocks.truncate(MOST_BLOCKS);
        }
        let is_a_map = maps.get(name).is_some_and(|map| map.is_defined);
        (!is_a_map && how.is_ok()).then_some(Err(VARIABLE))
    }

    fn tests(&self) -> impl Iterator<Item = &str> {
        self.blocks.iter().filter_map(|block| match block {
            Block::If(tested) => Some(tested.as_str()),
            _ => None,
        })
    }
}

impl Map {
    fn applied_to(&self, mut entry: Redirect, scopes: &Scopes) -> Parsed {
        if let Some((status, forward_query)) = self.applied.transpose()? {
            entry.status = Some(status);
            entry.forward_query |= forward_query;
        }
        scopes.apply(&self.blocks, entry)
    }
}

impl Block {
    fn of(statement: &[&str]) -> Self {
        match *statement {
            ["map", from, to] => {
                let path = from.trim_start_matches("$host").trim_start_matches("$http_host");
                let is_by_path = matches!(path, "$uri" | "$request_uri" | "$document_uri");
                Self::Map(is_by_path.then(|| to.to_owned()))
            }
            ["location", "=" | "^~", path] | ["location", path] if path.starts_with('/') => {
                Self::Location(Some(path.to_owned()), statement[1] != "=")
            }
            ["location", ..] => Self::Location(None, false),
            ["if", ref test @ ..] => {
                let test = test.concat();
                let tested = test.trim_start_matches('(').split([')', '!', '=', '~']).next();
                Self::If(tested.unwrap_or_default().to_owned())
            }
            _ => Self::Other,
        }
    }
}

/// nginx matches a plain key in any letter case.
fn map_entry(key: &str, target: &str) -> Parsed {
    if let Some(regex) = key.strip_prefix("~*") {
        return Ok(Redirect { any_case: true, ..Redirect::of_regex(regex, target)? });
    }
    if let Some(regex) = key.strip_prefix('~') {
        return Redirect::of_regex(regex, target);
    }
    Ok(Redirect { any_case: true, ..plain(key, target)? })
}

fn rewrite(regex: &str, target: &str, flags: &[&str]) -> Parsed {
    let status = match flags {
        [] | ["last" | "break"] if target.contains("://") => None,
        _ => Some(status(&flags.concat())?),
    };
    // A last `?` drops the visitor's query.
    let forward_query = !target.ends_with('?');
    Ok(Redirect {
        status,
        forward_query,
        ..Redirect::of_regex(regex, target.trim_end_matches('?'))?
    })
}

fn location(path: Option<&str>, has_subpaths: bool, code: &str, target: &str) -> Parsed {
    let status = Some(status(code)?);
    Ok(Redirect { status, has_subpaths, ..plain(path.ok_or(PATTERN)?, target)? })
}

fn plain(path: &str, target: &str) -> Parsed {
    let with_query = target.strip_suffix(WITH_QUERY);
    Ok(Redirect {
        source: path.to_owned(),
        target: without_variables(with_query.unwrap_or(target))?,
        forward_query: with_query.is_some(),
        ..Redirect::default()
    })
}
