//! An import's options, checked.

use encoding_rs::Encoding;
use jiff::tz::TimeZone;
use model::{
    Problem,
    transfer::{DateOrder, ImportOptions},
};

use crate::{dates, delimited::Delimiter, record::quoted};

pub struct Options {
    pub(crate) date_order: Option<DateOrder>,
    pub(crate) zone: TimeZone,
    pub(crate) delimiter: Option<Delimiter>,
    pub(crate) encoding: Option<&'static Encoding>,
    pub(crate) sheet: Option<String>,
    pub(crate) apply_utm: bool,
    pub(crate) update: bool,
}

impl Options {
    pub fn parse(given: &ImportOptions) -> Result<Self, Problem> {
        Ok(Self {
            date_order: given.date_order,
            zone: set(&given.time_zone).map_or(Ok(TimeZone::UTC), zone)?,
            delimiter: set(&given.delimiter).map(delimiter).transpose()?,
            encoding: set(&given.encoding).map(encoding).transpose()?,
            sheet: set(&given.sheet).map(str::to_owned),
            apply_utm: given.apply_utm,
            update: given.update,
        })
    }
}

/// A form sends an option that was left blank as empty text.
fn set(option: &Option<String>) -> Option<&str> {
    option.as_deref().filter(|text| !text.is_empty())
}

fn zone(name: &str) -> Result<TimeZone, Problem> {
    let name = name.trim();
    let named = || TimeZone::get(name).ok().filter(|zone| !zone.is_unknown());
    dates::offset(name).map(TimeZone::fixed).or_else(named).ok_or_else(|| {
        let name = quoted(name);
        let detail = format!("{name} is not a time zone. Use one such as Europe/Berlin or +02:00.");
        Problem::invalid("time_zone", detail)
    })
}

fn delimiter(name: &str) -> Result<Delimiter, Problem> {
    match name.to_lowercase().as_str() {
        "comma" | "," => Ok(Some(',')),
        "semicolon" | ";" => Ok(Some(';')),
        "tab" | "\t" | "\\t" => Ok(Some('\t')),
        "pipe" | "|" => Ok(Some('|')),
        "space" | " " => Ok(Some(' ')),
        "none" => Ok(None),
        _ => {
            let name = quoted(name);
            let detail = format!(
                "{name} is not a delimiter. Use comma, semicolon, tab, pipe, space or none."
            );
            Err(Problem::invalid("delimiter", detail))
        }
    }
}

fn encoding(label: &str) -> Result<&'static Encoding, Problem> {
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
        let label = quoted(label);
        let detail = format!("{label} is not an encoding. Use one such as utf-8 or shift_jis.");
        Problem::invalid("encoding", detail)
    })
}
