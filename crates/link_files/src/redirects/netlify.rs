//! Netlify's and Cloudflare Pages' `_redirects`, and the text file of Apache's `RewriteMap`.

use super::{
    CONDITION, NOT_UNDERSTOOD, PATTERN, Parsed, Redirect, VARIABLE, ends_in_a_folder, is_a_status,
    status,
};
use crate::values::is_a_url;

/// Whether a line could hardly be anything else, such as a row of CSV or a URL with its title.
pub fn is_a_redirect(words: &[&str]) -> bool {
    let [source, target, rest @ ..] = words else { return false };
    let has_status = rest.split_first().is_some_and(|(status, conditions)| {
        is_a_status(status.trim_end_matches('!')) && conditions.iter().all(|it| it.contains('='))
    });
    let is_a_path = source.starts_with('/');
    let is_a_target =
        (is_a_url(target) && target.contains("://")) || (is_a_path && target.starts_with('/'));
    is_a_target
        && !source.contains([',', ';', '|'])
        && match (is_a_path, is_a_url(source)) {
            (true, _) => has_status || rest.is_empty(),
            (false, true) => has_status && source.contains("://"),
            (false, false) => rest.is_empty() && !is_a_list_marker(source),
        }
}

/// Such as `-`, `1.` or `Shop:`.
fn is_a_list_marker(word: &str) -> bool {
    !word.contains('/') && !word.ends_with(char::is_alphanumeric)
}

pub fn parse(words: &[&str]) -> Parsed {
    let (source, target, status) = match *words {
        [_, parameter, _, ..] if parameter.contains('=') && !parameter.contains('/') => {
            return Err(CONDITION);
        }
        [source, target] if is_a_list_marker(source) || target.ends_with(';') => {
            return Err(NOT_UNDERSTOOD);
        }
        [source, target] => (source, target, None),
        [source, target, code] if is_a_status(code.trim_end_matches('!')) => {
            (source, target, Some(status(code.trim_end_matches('!'))?))
        }
        [_, _, .., last] if last.contains('=') => return Err(CONDITION),
        _ => return Err(NOT_UNDERSTOOD),
    };
    let (source, target, forward_path) =
        match source.strip_suffix("/*").zip(target.strip_suffix(":splat")) {
            Some((source, target)) if ends_in_a_folder(target) && !source.is_empty() => {
                (source, target, true)
            }
            _ => (source, target, false),
        };
    if source.contains('*') || source.contains("/:") {
        return Err(PATTERN);
    }
    if target.contains(":splat") {
        return Err(VARIABLE);
    }
    // Netlify hands the query on. A map's key, which has no slash, says nothing of it.
    let forward_query = source.contains('/');
    let (source, target) = (source.to_owned(), target.to_owned());
    Ok(Redirect { source, target, status, forward_path, forward_query, ..Redirect::default() })
}
