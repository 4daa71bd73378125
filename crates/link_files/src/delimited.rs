//! Splits CSV and its relatives into records.
//!
//! The `csv` crate would take a row of any size, miss a quote after a space, and let one stray
//! quote swallow the rows below it. Here such a fault costs only its own line.

use std::{collections::VecDeque, io::BufRead};

use model::transfer::{COLUMNS, ROW_BYTES};

use crate::{
    Error, Result,
    formula_guard::unguard,
    record::{OnRecord, Record},
    text::Text,
    values::is_a_url,
};

/// What parts cells. Without one, a line is one cell.
pub type Delimiter = Option<char>;

/// What a row of the table looks like, once that is known.
#[derive(Clone, Copy)]
pub struct RowShape {
    pub width: usize,
    pub destination: usize,
}

impl RowShape {
    fn fits(self, line: &str, delimiter: Delimiter) -> bool {
        let mut cells = Cells { delimiter, done: Vec::new(), open: None };
        cells.take(line) == LineOutcome::Done
            && cells.done.len() == self.width
            && cells.done.get(self.destination).is_some_and(|cell| is_a_url(cell))
    }
}

pub fn read(
    text: &Text,
    delimiter: Delimiter,
    shape: Option<RowShape>,
    on_record: OnRecord<'_>,
) -> Result<()> {
    let mut lines = Lines::new(text.open()?);
    while let Some(line) = lines.next()? {
        let is_a_fence = line.text.starts_with("```");
        if is_a_fence || (line.number == 1 && declared_in(&line.text).is_some()) {
            continue;
        }
        let record = lines.record(line, delimiter, shape)?;
        if !record.is_blank() && on_record(text.checked(record)).is_break() {
            break;
        }
    }
    Ok(())
}

/// The delimiter that a first line such as `sep=;` names.
pub fn declared_in(start: &str) -> Option<char> {
    let (name, rest) = start.trim_start_matches('"').split_at_checked(4)?;
    let delimiter = rest.chars().next().filter(|c| !matches!(c, '\r' | '\n' | '"'));
    delimiter.filter(|_| name.eq_ignore_ascii_case("sep="))
}

/// Whole lines, in which quotes mean nothing.
pub fn lines(text: &Text) -> Result<impl Iterator<Item = Result<Line>> + '_> {
    let mut lines = Lines::new(text.open()?);
    Ok(std::iter::from_fn(move || lines.read().transpose()))
}

pub struct Line {
    pub number: u64,
    pub text: String,
    pub is_too_long: bool,
}

struct Lines<R> {
    input: R,
    count: u64,
    is_after_return: bool,
    /// Lines that were read in search of a closing quote, in vain.
    again: VecDeque<Line>,
}

impl<R: BufRead> Lines<R> {
    fn new(input: R) -> Self {
        Self { input, count: 0, is_after_return: false, again: VecDeque::new() }
    }

    fn record(
        &mut self,
        first: Line,
        delimiter: Delimiter,
        shape: Option<RowShape>,
    ) -> Result<Record> {
        if first.is_too_long {
            return Ok(Record::too_large(first.number));
        }
        let mut cells = Cells { delimiter, done: Vec::new(), open: None };
        let mut outcome = cells.take(&first.text);
        // No line is searched twice, which keeps the work linear.
        if outcome == LineOutcome::Open && self.again.is_empty() {
            let mut bytes = first.text.len();
            while outcome == LineOutcome::Open
                && let Some(line) = self.read()?
            {
                bytes += line.text.len() + size_of::<Line>();
                let fits = bytes <= ROW_BYTES && !line.is_too_long;
                // A whole row is not part of a cell, even if a later stray quote would close it.
                let is_a_row = shape.is_some_and(|shape| shape.fits(&line.text, delimiter));
                outcome =
                    if fits && !is_a_row { cells.take(&line.text) } else { LineOutcome::Broken };
                self.again.push_back(line);
            }
            if outcome == LineOutcome::Done {
                self.again.clear();
            }
        }
        if outcome == LineOutcome::Done {
            return Ok(Record::new(first.number, cells.done));
        }
        let parts = first.text.splitn(COLUMNS, |c| Some(c) == delimiter);
        let record = Record::new(first.number, parts.map(cleaned).collect());
        Ok(record.with_problem(match outcome {
            LineOutcome::TooWide => {
                format!("The row has more than {COLUMNS} cells, which is the limit.")
            }
            _ => "A quotation mark opens a cell, and none closes it before the next row.".into(),
        }))
    }

    fn next(&mut self) -> Result<Option<Line>> {
        self.again.pop_front().map_or_else(|| self.read(), |line| Ok(Some(line)))
    }

    /// A line ends at a line feed, a carriage return, or both.
    fn read(&mut self) -> Result<Option<Line>> {
        let (mut bytes, mut length) = (Vec::new(), 0);
        loop {
            let ahead = self.input.fill_buf().map_err(Error::Disk)?;
            if std::mem::take(&mut self.is_after_return) && ahead.first() == Some(&b'\n') {
                self.input.consume(1);
                continue;
            }
            if ahead.is_empty() && length == 0 {
                return Ok(None);
            }
            let end = ahead.iter().position(|&byte| byte == b'\n' || byte == b'\r');
            let part = &ahead[..end.unwrap_or(ahead.len())];
            length += part.len();
            if length <= ROW_BYTES {
                bytes.extend_from_slice(part);
            }
            let is_over = end.is_some() || ahead.is_empty();
            self.is_after_return = end.is_some_and(|end| ahead[end] == b'\r');
            let used = end.map_or(ahead.len(), |end| end + 1);
            self.input.consume(used);
            if is_over {
                self.count += 1;
                let text = String::from_utf8(bytes).unwrap_or_default();
                return Ok(Some(Line {
                    number: self.count,
                    text,
                    is_too_long: length > ROW_BYTES,
                }));
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum LineOutcome {
    Done,
    /// A quoted cell goes on in the next line.
    Open,
    Broken,
    TooWide,
}

struct Cells {
    delimiter: Delimiter,
    done: Vec<String>,
    open: Option<String>,
}

impl Cells {
    fn take(&mut self, line: &str) -> LineOutcome {
        let mut rest = line;
        loop {
            let is_continued = self.open.is_some();
            if !is_continued {
                // Files that were joined have a byte-order mark in the middle.
                rest = rest.trim_start_matches([' ', '\u{FEFF}']);
                if let Some(inside) = rest.strip_prefix('"') {
                    (self.open, rest) = (Some(String::new()), inside);
                }
            }
            if let Some(cell) = &mut self.open {
                let Some(after) = read_quoted(rest, cell) else { return LineOutcome::Open };
                rest = after;
            }
            let split = self.delimiter.and_then(|delimiter| rest.split_once(delimiter));
            let plain = split.map_or(rest, |(plain, _)| plain);
            let cell = match self.open.take() {
                None => cleaned(plain),
                Some(cell) if plain.trim().is_empty() => cleaned(&cell),
                Some(_) if is_continued => return LineOutcome::Broken,
                // Text that merely starts with a quotation, as in `"Best" offer`.
                Some(cell) => cleaned(&format!("\"{cell}\"{plain}")),
            };
            if self.done.len() < COLUMNS {
                self.done.push(cell);
            } else if !cell.is_empty() {
                return LineOutcome::TooWide;
            }
            let Some((_, next)) = split else { return LineOutcome::Done };
            rest = next;
        }
    }
}

/// Adds a quoted cell's text to `cell`, and returns what follows its closing quote.
fn read_quoted<'a>(mut rest: &'a str, cell: &mut String) -> Option<&'a str> {
    while let Some((text, after)) = rest.split_once('"') {
        cell.push_str(text);
        let Some(after) = after.strip_prefix('"') else { return Some(after) };
        cell.push('"');
        rest = after;
    }
    cell.push_str(rest);
    cell.push('\n');
    None
}

pub fn cleaned(cell: &str) -> String {
    unguard(cell.trim()).trim_start().to_owned()
}
