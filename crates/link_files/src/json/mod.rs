//! Finds the links in JSON: an array, JSON Lines, or an API's answer that wraps them.
//! Each key becomes a column, so that from here on JSON is a table like any other.

mod scanner;
mod wrappers;

use std::io::BufRead;

use foldhash::HashMap;
use model::transfer::COLUMNS;
use serde_json::Value;

use self::{
    scanner::{Scanner, ValueLength, parse},
    wrappers::{WRAPPERS, is_a_row, may_wrap, wraps_links},
};
use crate::{
    Result,
    fields::Field,
    record::{OnRecord, Record},
    text::Text,
};

const DEEPEST_WRAPPING: usize = 6;

pub fn starts_like_json(start: &str) -> bool {
    let lines = start.split(['\r', '\n']).filter(|line| !line.trim_start().starts_with(['/', '`']));
    let mut marks = lines.flat_map(str::chars).filter(|c| !c.is_whitespace());
    match marks.next() {
        Some('[') => matches!(marks.next(), None | Some('{' | '"' | '[' | ']')),
        first => first == Some('{'),
    }
}

pub fn read(text: &Text, keys: &mut Keys, on_record: OnRecord<'_>) -> Result<()> {
    let scanner = Scanner::new(text.open()?);
    let mut reader = JsonReader { scanner, text, keys, on_record, rows: 0, is_stopped: false };
    while !reader.is_stopped && reader.scanner.token()?.is_some() {
        reader.value(JsonPosition::Top, 0)?;
    }
    Ok(())
}

/// The keys met so far, in the order of their columns.
#[derive(Default)]
pub struct Keys {
    pub names: Vec<String>,
    columns: HashMap<String, usize>,
    /// Some found no room.
    pub has_more: bool,
}

impl Keys {
    fn record(&mut self, line: u64, value: Value) -> Record {
        let mut cells = vec![String::new(); self.names.len()];
        match value {
            Value::String(_) => self.put(&mut cells, Field::LongUrl.name(), value),
            Value::Object(members) => {
                for (key, value) in members {
                    match value {
                        Value::Object(inner) if Field::of(&key).is_none() => {
                            for (part, value) in inner {
                                self.put(&mut cells, &format!("{key}.{part}"), value);
                            }
                        }
                        // Rebrandly's.
                        Value::Object(mut inner)
                            if key == "domain" && inner.contains_key("fullName") =>
                        {
                            self.put(&mut cells, &key, inner["fullName"].take());
                        }
                        value => self.put(&mut cells, &key, value),
                    }
                }
            }
            other => {
                return unread(line, other.to_string(), "A link must be an object or a URL".into());
            }
        }
        Record::new(line, cells)
    }

    pub fn put(&mut self, cells: &mut Vec<String>, key: &str, value: Value) {
        let Some(column) = self.column(key) else { return };
        cells.resize(self.names.len(), String::new());
        cells[column] = match value {
            Value::Null => String::new(),
            Value::Array(items) if items.is_empty() => String::new(),
            Value::String(text) if text.trim().len() == text.len() => text,
            Value::String(text) => text.trim().to_owned(),
            other => other.to_string(),
        };
    }

    /// Keys that mean nothing here cannot crowd out those that do.
    fn column(&mut self, key: &str) -> Option<usize> {
        if let Some(&column) = self.columns.get(key) {
            return Some(column);
        }
        let column = self.names.len();
        let room = if Field::of(key).is_some() { COLUMNS - 3 } else { COLUMNS / 2 };
        let fits = column < room && key.len() <= 200;
        self.has_more |= !fits;
        fits.then(|| {
            self.names.push(key.to_owned());
            self.columns.insert(key.to_owned(), column);
            column
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum JsonPosition {
    Top,
    Element,
    /// In an object that wraps links, where what is not a link is no fault.
    Member,
}

struct JsonReader<'a, 'v, R> {
    scanner: Scanner<R>,
    text: &'a Text,
    keys: &'a mut Keys,
    on_record: OnRecord<'v>,
    rows: u64,
    is_stopped: bool,
}

impl<R: BufRead> JsonReader<'_, '_, R> {
    fn value(&mut self, position: JsonPosition, depth: usize) -> Result<()> {
        let (first, line) = (self.scanner.token()?, self.scanner.line);
        if position == JsonPosition::Top && first == Some(b'[') {
            return self.descend(depth);
        }
        let can_wrap = matches!(first, Some(b'{' | b'[')) && depth < DEEPEST_WRAPPING;
        let rows_before = self.rows;
        let fault = match self.scanner.value_length()? {
            ValueLength::Whole(length) => match parse(self.scanner.ahead(length)) {
                Ok(value) if can_wrap && wraps_links(&value) => return self.descend(depth),
                Ok(value) => {
                    self.scanner.skip(length);
                    if is_a_row(&value, position != JsonPosition::Member) {
                        let record = self.keys.record(line, value);
                        self.emit(record);
                    }
                    return Ok(());
                }
                Err(error) => {
                    let fault = unread(line, self.text_ahead(length), not_json(&error));
                    if position != JsonPosition::Element
                        && can_wrap
                        && self.starts_like_a_wrapper(length)
                    {
                        self.descend(depth)?;
                    } else if position == JsonPosition::Top && !can_wrap {
                        return self.broken_line();
                    } else {
                        self.scanner.skip(length);
                    }
                    fault
                }
            },
            ValueLength::Broken if position == JsonPosition::Top && self.is_json_lines()? => {
                return self.broken_line();
            }
            _ if can_wrap => {
                self.descend(depth)?;
                Record::too_large(line)
            }
            _ => {
                self.scanner.skip_value()?;
                Record::too_large(line)
            }
        };
        if self.rows == rows_before {
            self.emit(fault);
        }
        Ok(())
    }

    /// Looks for links inside the array or object that begins here.
    fn descend(&mut self, depth: usize) -> Result<()> {
        let is_an_array = self.scanner.token()? == Some(b'[');
        self.scanner.skip(1);
        while !self.is_stopped {
            match self.scanner.token()? {
                None => return Err(self.scanner.fault("the file ends before its brackets close")),
                Some(b']' | b'}') => {
                    self.scanner.skip(1);
                    break;
                }
                Some(_) if is_an_array => self.value(JsonPosition::Element, depth + 1)?,
                Some(_) => {
                    let key = self.key()?;
                    if matches!(self.scanner.token()?, Some(b'{' | b'[')) && may_wrap(&key) {
                        self.value(JsonPosition::Member, depth + 1)?;
                    } else {
                        self.scanner.skip_value()?;
                    }
                }
            }
        }
        Ok(())
    }

    fn key(&mut self) -> Result<String> {
        if let ValueLength::Whole(length) = self.scanner.value_length()?
            && let Ok(key) = serde_json::from_slice(self.scanner.ahead(length))
        {
            self.scanner.skip(length);
            if self.scanner.token()? == Some(b':') {
                self.scanner.skip(1);
                return Ok(key);
            }
        }
        Err(self.scanner.fault("a key in double quotes and a colon were expected"))
    }

    /// One bad link must not cost the others that are wrapped with it.
    fn starts_like_a_wrapper(&self, length: usize) -> bool {
        let text = self.text_ahead(length).to_lowercase();
        text.starts_with('[') || WRAPPERS.iter().any(|key| text.contains(&format!("\"{key}\":")))
    }

    fn is_json_lines(&mut self) -> Result<bool> {
        let next = self.scanner.line_length()?.map(|(_, next)| next);
        Ok(next == Some(Some(b'{')) || (next == Some(None) && self.rows > 0))
    }

    fn broken_line(&mut self) -> Result<()> {
        let line = self.scanner.line;
        let record = match self.scanner.line_length()? {
            Some((length, _)) => {
                unread(line, self.text_ahead(length), "The line is not whole JSON".into())
            }
            None => Record::too_large(line),
        };
        self.emit(record);
        self.scanner.skip_line()
    }

    fn text_ahead(&self, length: usize) -> String {
        String::from_utf8_lossy(self.scanner.ahead(length)).into_owned()
    }

    fn emit(&mut self, mut record: Record) {
        // Text that has no columns goes after them, so that it cannot pass for a link.
        if record.cells.len() == 1 && record.problem.is_some() {
            record.cells.splice(..0, vec![String::new(); self.keys.names.len()]);
        }
        self.rows += 1;
        self.is_stopped = (self.on_record)(self.text.checked(record)).is_break();
    }
}

fn unread(line: u64, text: String, cause: String) -> Record {
    Record::new(line, vec![text]).with_problem(cause + ".")
}

/// Without serde's position, which counts from the record and not from the file.
fn not_json(error: &serde_json::Error) -> String {
    let cause = error.to_string();
    format!("The record is not JSON: {}", cause.split(" at line").next().unwrap_or_default())
}
