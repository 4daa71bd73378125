//! What a code may be, and which codes belong together.

use model::{Problem, ProblemCode, is_reserved, limits};
use unicode_properties::{
    GeneralCategory, GeneralCategoryGroup, UnicodeEmoji, UnicodeGeneralCategory,
};
use unicode_segmentation::UnicodeSegmentation;

use crate::{
    Result,
    text::{describe, fold, is_invisible_mark},
};

/// Folding can multiply a character, and the result has to fit in a row key.
const FOLDED_BYTES: usize = 1536;
/// Unicode calls these letters, but they are drawn as nothing.
const FILLERS: [char; 4] = ['\u{115F}', '\u{1160}', '\u{3164}', '\u{FFA0}'];

/// An alias that keeps the rules, exactly as it was typed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Alias(String);

impl Alias {
    /// Other shorteners allow these, and a path can hold them, so a printed link keeps working.
    pub const ONLY_IMPORTED: [char; 6] = ['&', '=', '\'', '!', '(', ')'];

    pub fn parse(text: &str) -> Result<Self, Problem> {
        Self::parse_allowing(text, &[])
    }

    pub fn parse_imported(text: &str) -> Result<Self, Problem> {
        Self::parse_allowing(text, &Self::ONLY_IMPORTED)
    }

    fn parse_allowing(text: &str, also: &[char]) -> Result<Self, Problem> {
        let refuse =
            |detail: String| Err(Problem::new(ProblemCode::InvalidAlias, detail).at("alias"));
        let length = text.chars().count();
        if !(1..=limits::ALIAS_CHARS).contains(&length) {
            let most = limits::ALIAS_CHARS;
            return refuse(format!("An alias has 1 to {most} characters; this one has {length}."));
        }
        if let Some(c) = text.graphemes(true).find_map(|grapheme| forbidden(grapheme, also)) {
            return refuse(format!(
                "An alias cannot contain {}. Use letters, digits, emoji, or - _ . + ~ /",
                describe(c)
            ));
        }
        let folded = fold(text);
        if folded.len() > FOLDED_BYTES {
            return refuse("This alias is too long once its ligatures are spelt out.".into());
        }
        if folded.split('/').any(|segment| matches!(segment, "" | "." | "..")) {
            return refuse(
                "Each part of an alias between slashes needs a name, other than . or ..".into(),
            );
        }
        match alias_prefix(text).as_str() {
            "" => refuse("An alias must start with more than dots and plus signs.".into()),
            prefix if is_reserved(prefix) => {
                refuse(format!("“{prefix}” is reserved for YouRL's own pages."))
            }
            _ => Ok(Self(text.to_owned())),
        }
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// A code's first segment, folded, less what a lookup or a preview would drop from its end.
/// All codes with one alias prefix have one owner, so nobody can catch another's visitors.
pub fn alias_prefix(code: &str) -> String {
    // Folded first, since a full-width slash folds to a slash.
    let mut prefix = fold(code);
    prefix.truncate(prefix.find('/').unwrap_or(prefix.len()));
    // An imported code or a path may end in the last four, and "‼" folds to two of one.
    prefix.truncate(prefix.trim_end_matches(['.', '+', ',', ')', '!', ';']).len());
    prefix
}

/// The first character that may not stand in what a reader sees as one.
fn forbidden(grapheme: &str, also: &[char]) -> Option<char> {
    let is_keycap = grapheme.ends_with('\u{20E3}');
    grapheme.char_indices().find_map(|(at, c)| {
        let is_allowed = match c.general_category_group() {
            _ if c.is_ascii_alphanumeric() || "-_.+~/".contains(c) || also.contains(&c) => true,
            _ if c.is_ascii() => is_keycap && matches!(c, '#' | '*'),
            GeneralCategoryGroup::Mark => at > 0,
            GeneralCategoryGroup::Letter | GeneralCategoryGroup::Number => !FILLERS.contains(&c),
            _ => c.is_emoji_char() || (at > 0 && is_invisible_mark(c)),
        };
        (!is_allowed).then_some(c)
    })
}

pub const CODE_CHARS: usize = 7;

pub fn looks_generated(text: &str) -> bool {
    text.len() == CODE_CHARS && text.bytes().all(|c| c.is_ascii_alphanumeric())
}

/// Whether a sentence, a chat program or a copy may have added this to the end of a link.
pub fn is_glued(c: char) -> bool {
    c.general_category_group() == GeneralCategoryGroup::Punctuation
        || c.general_category() == GeneralCategory::Format
        || c.is_whitespace()
        || is_invisible_mark(c)
        // After `>`, the letters and the Braille cell that are drawn as nothing.
        || matches!(c, '>' | '\u{115F}' | '\u{1160}' | '\u{3164}' | '\u{FFA0}' | '\u{2800}')
}
