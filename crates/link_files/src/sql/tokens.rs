//! Feeds a dump to sqlparser's tokenizer a piece at a time, since one `INSERT` can be the whole file.

use std::{any::TypeId, io::Read, ops::ControlFlow};

use model::transfer::ROW_BYTES;
use sqlparser::{
    dialect::{Dialect, MySqlDialect},
    tokenizer::{Location, Token, TokenWithSpan, Tokenizer},
};

use crate::{Error, Result, error::unreadable, text::Text};

const PIECE_BYTES: u64 = 64 << 10;
/// Pieces double while one token goes on, up to this, since each byte may be a token of 88 bytes.
const LARGEST_PIECE_BYTES: u64 = 250_000;
/// The last tokens of a piece may be the start of a longer one, and are read again with the next.
const UNSURE_TOKENS: usize = 3;

/// MySQL, but with `/*! ... */` left as a comment, so that no token lies inside another.
#[derive(Debug)]
struct DumpDialect;

impl Dialect for DumpDialect {
    fn dialect(&self) -> TypeId {
        TypeId::of::<MySqlDialect>()
    }

    fn is_identifier_start(&self, c: char) -> bool {
        c.is_alphabetic() || c == '_'
    }

    fn is_identifier_part(&self, c: char) -> bool {
        c.is_alphanumeric() || c == '_' || c == '$'
    }

    fn is_delimited_identifier_start(&self, c: char) -> bool {
        c == '`'
    }

    fn supports_string_literal_backslash_escape(&self) -> bool {
        true
    }
}

/// Hands over each token but white space and comments, with its line, until `take` breaks.
pub fn read(
    text: &Text,
    mut take: impl FnMut(Token, u64) -> ControlFlow<()>,
) -> Result<ControlFlow<()>> {
    let (mut input, mut bytes, mut lines_before) = (text.open()?, Vec::new(), 0);
    loop {
        let piece = (bytes.len() as u64).clamp(PIECE_BYTES, LARGEST_PIECE_BYTES);
        let is_last = (&mut input).take(piece).read_to_end(&mut bytes).map_err(Error::Disk)? == 0;
        // The last character may go on in the next piece.
        let sql = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        let mut tokens = Vec::new();
        let outcome =
            Tokenizer::new(&DumpDialect, sql).tokenize_with_location_into_buf(&mut tokens);
        let sure = if is_last { tokens.len() } else { tokens.len().saturating_sub(UNSURE_TOKENS) };
        let next = tokens.get(sure).map_or(Location::new(1, 1), |token| token.span.start);
        for TokenWithSpan { token, span } in tokens.into_iter().take(sure) {
            if !matches!(token, Token::Whitespace(_))
                && take(token, lines_before + span.start.line).is_break()
            {
                return Ok(ControlFlow::Break(()));
            }
        }
        let used = offset(sql, next);
        let is_stuck = bytes.len() - used > ROW_BYTES;
        if is_last || is_stuck {
            let (line, cause) = match outcome {
                Ok(()) if is_last => return Ok(ControlFlow::Continue(())),
                Err(error) if is_last => {
                    (error.location.line, "a quotation mark or a comment is not closed".to_owned())
                }
                _ => (
                    next.line,
                    format!(
                        "no value ends within {ROW_BYTES} bytes, which is the limit. If it is in \
                         another table, dump only yourls_url"
                    ),
                ),
            };
            let line = lines_before + line;
            return Err(unreadable(format!("The SQL cannot be read at line {line}: {cause}.")));
        }
        bytes.drain(..used);
        lines_before += next.line - 1;
    }
}

/// Lines and columns count from 1, and a column is a character.
fn offset(sql: &str, at: Location) -> usize {
    let line: usize = sql.split_inclusive('\n').take(at.line as usize - 1).map(str::len).sum();
    line + sql[line..].chars().take(at.column as usize - 1).map(char::len_utf8).sum::<usize>()
}
