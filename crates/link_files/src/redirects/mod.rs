//! Reads the lists of redirects that web servers and hosts take, as a table of links.
//!
//! Each line is read by itself, so one that no link can stand for costs only that line.
//!
//! `nginx-lint-parser` would not do for a map: it takes `;# note` for a directive and the `'` in a
//! URL for the start of a string, and it recurses into blocks without a limit.

mod apache;
mod netlify;
mod nginx;
mod scopes;

use std::ops::ControlFlow;

use model::transfer::ROW_BYTES;
use serde_json::{Value, json};

use self::scopes::Scopes;
use crate::{
    Result,
    delimited::{Line, lines},
    layout::Layout,
    record::{OnRecord, Record},
    text::Text,
};

const HEADERS: [&str; 9] = [
    "short_url",
    "long_url",
    "redirect_status",
    "forward_path",
    "forward_query",
    "is_case_sensitive",
    "subpath_matching",
    "other_codes",
    "line_text",
];
/// Lines that are looked at to tell the syntax. A server's other settings may come first.
const LINES_SEARCHED: usize = 500;
/// More than any directive that is read here has.
const MOST_WORDS: usize = 200;

const PATTERN: &str =
    "The line matches a pattern, and a link has one code. Write a line for each path.";
const VARIABLE: &str = "The destination has a variable in it, which a link cannot fill in.";
const CONDITION: &str = "The redirect has a condition. Make the link by hand, with a rule.";
const NO_REDIRECT: &str = "The line does not redirect with 301, 302, 303, 307 or 308.";
const NOT_UNDERSTOOD: &str = "The line is not a redirect from one path to one URL.";

#[derive(Clone, Copy)]
pub enum Syntax {
    /// A path and a URL on each line. Cloudflare Pages and Apache's `RewriteMap` have that too.
    Netlify,
    Apache,
    Nginx,
}

#[derive(Default)]
struct Redirect {
    source: String,
    /// The same path on a server's other names.
    other_sources: Vec<String>,
    target: String,
    status: Option<u16>,
    forward_path: bool,
    forward_query: bool,
    any_case: bool,
    /// The paths below it lead to the same URL.
    has_subpaths: bool,
}

/// Or why no link can stand for the line.
type Parsed = Result<Redirect, &'static str>;

impl Syntax {
    /// `None` if it is no list of redirects.
    pub fn of(text: &Text) -> Result<Option<Self>> {
        let (mut others, mut pairs, mut entries, mut has_rows) = (0, 0, 0, false);
        for line in lines(text)?.take(LINES_SEARCHED) {
            let line = line?.text;
            let (statements, words) = (words(&line, Self::Nginx), words(&line, Self::Netlify));
            if words.is_empty() {
                continue;
            }
            // As a spreadsheet saves a code with its URL, or Cloudflare's with its options.
            let is_a_row = line.trim().contains('\t')
                && !words[0].starts_with('/')
                && words.get(1).is_some_and(|word| word.contains("://"));
            if apache::is_a_directive(&words) {
                return Ok(Some(Self::Apache));
            } else if nginx::is_a_directive(&statements) {
                return Ok(Some(Self::Nginx));
            } else if nginx::is_a_map_entry(&statements) {
                entries += 1;
            } else if netlify::is_a_redirect(&words) && (!is_a_row || words[0].contains("://")) {
                pairs += 1;
            } else {
                others += 1;
                has_rows |= is_a_row;
            }
        }
        let syntax = if entries >= pairs { Self::Nginx } else { Self::Netlify };
        Ok((pairs + entries >= others.max(1) && !has_rows).then_some(syntax))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Netlify => "List of redirects",
            Self::Apache => "Apache redirects",
            Self::Nginx => "nginx redirects",
        }
    }

    pub fn layout(self) -> Layout {
        Layout::of(HEADERS.map(String::from).into(), 0)
    }

    pub fn read(self, text: &Text, on_record: OnRecord<'_>) -> Result<()> {
        let (mut scopes, mut maps) = (Scopes::default(), nginx::Maps::default());
        if !matches!(self, Self::Netlify) {
            self.parse(text, &mut scopes, &mut maps, |_, _| ControlFlow::Continue(()))?;
            scopes.rewind();
        }
        self.parse(text, &mut scopes, &mut maps, |line, parsed| {
            on_record(text.checked(record(line.number, &line.text, parsed)))
        })
    }

    fn parse(
        self,
        text: &Text,
        scopes: &mut Scopes,
        maps: &mut nginx::Maps,
        mut take: impl FnMut(&Line, Parsed) -> ControlFlow<()>,
    ) -> Result<()> {
        let (mut apache, mut nginx) = (apache::Parser::default(), nginx::Parser::default());
        let mut lines = lines(text)?;
        while let Some(mut line) = lines.next().transpose()? {
            // A last backslash joins Apache's line to the next.
            while matches!(self, Self::Apache)
                && !line.is_too_long
                && let Some(start) = line.text.trim_end().strip_suffix('\\').map(str::len)
                && let Some(next) = lines.next().transpose()?
            {
                line.text.replace_range(start.., &next.text);
                line.is_too_long = next.is_too_long || line.text.len() > ROW_BYTES;
            }
            let words = words(&line.text, self);
            let found = match self {
                _ if line.is_too_long || words.len() > MOST_WORDS => vec![Err(NOT_UNDERSTOOD)],
                _ if words.is_empty() => continue,
                Self::Netlify => vec![netlify::parse(&words)],
                Self::Apache => apache.parse(&words, scopes).into_iter().collect(),
                Self::Nginx => nginx.parse(&words, scopes, maps),
            };
            scopes.check()?;
            for parsed in found {
                if take(&line, parsed).is_break() {
                    return Ok(());
                }
            }
        }
        Ok(())
    }
}

fn record(line: u64, text: &str, parsed: Parsed) -> Record {
    let redirect = parsed.and_then(|redirect| match redirect.source.contains('?') {
        true => Err(CONDITION),
        false => Ok(redirect),
    });
    let redirect = match redirect {
        Ok(redirect) => redirect,
        Err(cause) => {
            // In a column of its own, or it could pass for a link in the file of refused rows.
            let mut cells = vec![String::new(); HEADERS.len() - 1];
            cells.push(text.trim().chars().take(10_000).collect());
            return Record::new(line, cells).with_problem(cause);
        }
    };
    let Redirect { source, other_sources, target, status, .. } = redirect;
    let is_a_path = target.starts_with('/') && !target.starts_with("//");
    let status = status.map(|status| status.to_string()).unwrap_or_default();
    let flags =
        [redirect.forward_path, redirect.forward_query, !redirect.any_case, redirect.has_subpaths];
    let mut cells = vec![source, target, status];
    cells.extend(flags.map(|is| is.to_string()));
    if !other_sources.is_empty() {
        let code = |url| json!({ "short_url": url, "is_case_sensitive": !redirect.any_case });
        // As in our own JSON, the list starts with the first code.
        let urls = cells.iter().take(1).chain(&other_sources);
        cells.push(Value::from_iter(urls.map(code)).to_string());
    }
    let record = Record::new(line, cells);
    if is_a_path {
        return record.with_problem(
            "The destination is a path on the old site. Put that site's URL before it.",
        );
    }
    record
}

/// Parted by white space, without their quotes, up to a comment. nginx's `;`, `{` and `}` are words.
fn words(line: &str, syntax: Syntax) -> Vec<&str> {
    let is_nginx = matches!(syntax, Syntax::Nginx);
    let (mut words, mut rest) = (Vec::new(), line.trim_start_matches('\u{FEFF}').trim_start());
    while !rest.is_empty()
        && !rest.starts_with('#')
        && !rest.starts_with("```")
        && words.len() <= MOST_WORDS
    {
        let quoted =
            ['"', '\''].into_iter().find_map(|mark| rest.strip_prefix(mark)?.split_once(mark));
        let ends_a_word = |&(at, c): &(usize, char)| match c {
            _ if is_nginx && at == 1 && rest.starts_with([';', '{', '}']) => true,
            ';' | '{' => is_nginx && at > 0 && !(c == '{' && rest[..at].ends_with('$')),
            _ => c.is_whitespace(),
        };
        let end = || rest.char_indices().find(ends_a_word).map_or(rest.len(), |(at, _)| at);
        let (word, after) = quoted.unwrap_or_else(|| rest.split_at(end()));
        words.push(word);
        rest = after.trim_start();
    }
    words
}

/// For a link's visitors, who only ever GET, 303 is 302.
fn status(word: &str) -> Result<u16, &'static str> {
    match word.to_ascii_lowercase().as_str() {
        "301" | "permanent" => Ok(301),
        "302" | "303" | "temp" | "seeother" | "redirect" => Ok(302),
        "307" => Ok(307),
        "308" => Ok(308),
        _ => Err(NO_REDIRECT),
    }
}

fn is_a_status(word: &str) -> bool {
    word.len() == 3 && word.bytes().all(|byte| byte.is_ascii_digit())
}

impl Redirect {
    /// From a regular expression that matches one path, or all below one and hands those on as `$1`.
    fn of_regex(regex: &str, target: &str) -> Parsed {
        let (regex, any_case) =
            regex.strip_prefix("(?i)").map_or((regex, false), |rest| (rest, true));
        let path = regex.strip_prefix('^').ok_or(PATTERN)?;
        let path = path.strip_prefix("/?").unwrap_or(path);
        let parent = path.trim_end_matches('$').strip_suffix("/(.*)");
        let (path, target, forward_path) = match parent.zip(target.strip_suffix("$1")) {
            Some((path, target)) if ends_in_a_folder(target) => (path, target, true),
            _ => (path.strip_suffix('$').ok_or(PATTERN)?, target, false),
        };
        let (mut source, mut chars) = (String::new(), path.trim_end_matches("/?").chars());
        while let Some(c) = chars.next() {
            source.push(match c {
                '\\' => chars.next().filter(char::is_ascii_punctuation).ok_or(PATTERN)?,
                // A bare dot is nearly always meant as a dot.
                '^' | '$' | '*' | '+' | '?' | '(' | ')' | '[' | ']' | '{' | '}' | '|' => {
                    return Err(PATTERN);
                }
                _ => c,
            });
        }
        let source = format!("/{}", source.trim_start_matches('/'));
        Ok(Self {
            source,
            target: without_variables(target)?,
            forward_path,
            any_case,
            ..Self::default()
        })
    }
}

fn without_variables(target: &str) -> Result<String, &'static str> {
    if target.contains('$') || target.contains("%{") {
        Err(VARIABLE)
    } else {
        Ok(target.to_owned())
    }
}

/// Whether what is put after this URL goes on with its path, as a forwarded path does.
pub fn ends_in_a_folder(url: &str) -> bool {
    url.ends_with('/') && !url.contains(['?', '#'])
}
