//! Finds where JSON values end, without holding more than one row's worth of the file.

use std::io::BufRead;

use model::transfer::ROW_BYTES;
use serde_json::Value;

use crate::{Error, Result, error::unreadable};

/// No link's record is nested deeper, and it bounds how often a byte is looked at.
const DEEPEST: usize = 24;
/// Nor has one more objects and arrays, each of which takes hundreds of bytes once it is parsed.
const MOST_BRACKETS: usize = 10_000;

pub struct Scanner<R> {
    input: R,
    bytes: Vec<u8>,
    at: usize,
    pub line: u64,
}

pub enum ValueLength {
    /// The value has this many bytes, and its brackets and quotes are balanced.
    Whole(usize),
    TooLong,
    Broken,
}

impl<R: BufRead> Scanner<R> {
    pub fn new(input: R) -> Self {
        Self { input, bytes: Vec::new(), at: 0, line: 1 }
    }

    /// The next byte that matters. Commas do not, nor do comment lines and Markdown fences.
    pub fn token(&mut self) -> Result<Option<u8>> {
        loop {
            match self.peek(0)? {
                Some(b' ' | b'\t' | b'\r' | b'\n' | b',') => self.skip(1),
                Some(b'/' | b'`') => self.skip_line()?,
                other => return Ok(other),
            }
        }
    }

    /// The next bytes, which [`Self::value_length`] or [`Self::line_length`] has measured.
    pub fn ahead(&self, length: usize) -> &[u8] {
        &self.bytes[self.at..][..length]
    }

    pub fn skip(&mut self, length: usize) {
        for at in self.at..self.at + length {
            let is_break = match self.bytes[at] {
                b'\r' => true,
                b'\n' => at == 0 || self.bytes[at - 1] != b'\r',
                _ => false,
            };
            self.line += u64::from(is_break);
        }
        self.at += length;
    }

    pub fn skip_line(&mut self) -> Result<()> {
        while self.peek(0)?.is_some_and(|byte| byte != b'\n' && byte != b'\r') {
            self.at += 1;
        }
        Ok(())
    }

    /// Passes over a value of any size.
    pub fn skip_value(&mut self) -> Result<()> {
        let mut value = BracketTracker::default();
        loop {
            match value.take(self.peek(0)?) {
                BytePosition::Inside => self.skip(1),
                BytePosition::Last => break self.skip(1),
                BytePosition::Past => break,
                BytePosition::Wrong => {
                    return Err(self.fault("a bracket or a quotation mark is missing"));
                }
            }
        }
        Ok(())
    }

    pub fn value_length(&mut self) -> Result<ValueLength> {
        let mut value = BracketTracker::default();
        for length in 0..ROW_BYTES {
            match value.take(self.peek(length)?) {
                BytePosition::Inside if value.brackets > MOST_BRACKETS => break,
                BytePosition::Inside => {}
                BytePosition::Last => return Ok(ValueLength::Whole(length + 1)),
                BytePosition::Past => return Ok(ValueLength::Whole(length)),
                BytePosition::Wrong => return Ok(ValueLength::Broken),
            }
        }
        Ok(ValueLength::TooLong)
    }

    /// The length of the rest of this line, and the first byte of the next that is not empty.
    pub fn line_length(&mut self) -> Result<Option<(usize, Option<u8>)>> {
        let mut end = None;
        for at in 0..ROW_BYTES {
            match (self.peek(at)?, end) {
                (Some(b'\n' | b'\r'), _) => end = end.or(Some(at)),
                (Some(_), None) => {}
                (next, _) => return Ok(Some((end.unwrap_or(at), next))),
            }
        }
        Ok(None)
    }

    pub fn fault(&self, cause: &str) -> Error {
        unreadable(format!("The JSON cannot be read at line {}: {cause}.", self.line))
    }

    #[inline]
    fn peek(&mut self, offset: usize) -> Result<Option<u8>> {
        if self.at + offset >= self.bytes.len() {
            self.fill()?;
        }
        Ok(self.bytes.get(self.at + offset).copied())
    }

    /// The last byte that was passed stays, since a line break can be two bytes.
    fn fill(&mut self) -> Result<()> {
        let more = self.input.fill_buf().map_err(Error::Disk)?;
        let length = more.len();
        if length > 0 {
            let passed = self.at.saturating_sub(1);
            self.bytes.drain(..passed);
            self.at -= passed;
            self.bytes.extend_from_slice(more);
            self.input.consume(length);
        }
        Ok(())
    }
}

/// Forgives a comma before a closing bracket, and the `NaN` that Python writes for a blank.
pub fn parse(json: &[u8]) -> serde_json::Result<Value> {
    serde_json::from_slice(json).or_else(|error| {
        let (mut fixed, mut value) = (Vec::new(), BracketTracker::default());
        for &byte in json {
            let is_in_text = value.is_in_text;
            value.take(Some(byte));
            if !is_in_text && matches!(byte, b'}' | b']') {
                let before = fixed.trim_ascii_end();
                let length = before.strip_suffix(b",").unwrap_or(before).len();
                fixed.truncate(length);
            }
            fixed.push(byte);
            if !is_in_text && fixed.ends_with(b"NaN") {
                fixed.truncate(fixed.len() - 3);
                fixed.extend(b"null");
            }
        }
        serde_json::from_slice(&fixed).map_err(|_| error)
    })
}

/// Where a byte stands in relation to a value.
enum BytePosition {
    Inside,
    Last,
    Past,
    Wrong,
}

#[derive(Default)]
struct BracketTracker {
    depth: usize,
    brackets: usize,
    is_in_text: bool,
    is_escaped: bool,
    /// The last byte outside text that was not white space.
    previous: Option<u8>,
}

impl BracketTracker {
    #[inline]
    fn take(&mut self, byte: Option<u8>) -> BytePosition {
        if self.is_in_text {
            match byte {
                None | Some(b'\n' | b'\r') => return BytePosition::Wrong,
                Some(_) if self.is_escaped => self.is_escaped = false,
                Some(b'\\') => self.is_escaped = true,
                Some(b'"') => self.is_in_text = false,
                Some(_) => {}
            }
            return if self.is_in_text || self.depth > 0 {
                BytePosition::Inside
            } else {
                BytePosition::Last
            };
        }
        let is_in_a_word = self.depth == 0 && self.previous.is_some();
        let Some(byte) = byte else {
            return if is_in_a_word { BytePosition::Past } else { BytePosition::Wrong };
        };
        match byte {
            b',' | b'}' | b']' | b' ' | b'\t' | b'\r' | b'\n' if is_in_a_word => {
                return BytePosition::Past;
            }
            b' ' | b'\t' | b'\r' | b'\n' => return BytePosition::Inside,
            b'"' => self.is_in_text = true,
            b'{' | b'[' => {
                let is_expected = matches!(self.previous, None | Some(b':' | b',' | b'['));
                if !is_expected || self.depth == DEEPEST {
                    return BytePosition::Wrong;
                }
                self.depth += 1;
                self.brackets += 1;
            }
            b'}' | b']' if self.depth == 0 => return BytePosition::Wrong,
            b'}' | b']' if self.depth == 1 => return BytePosition::Last,
            b'}' | b']' => self.depth -= 1,
            _ => {}
        }
        self.previous = Some(byte);
        BytePosition::Inside
    }
}
