//! Makes a link of a row. The checks on a create come later.

use std::collections::BTreeMap;

use jiff::tz::TimeZone;
use model::{
    NewLink, Problem, ProblemCode, Rule, System, Timestamp, limits,
    transfer::{DateOrder, ImportSource},
};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{
    codes::{Codes, Domains},
    dates::{Written, says_no_time},
    fields::Field,
    layout::{Cells, Layout},
    record::{Record, quoted},
    values::{self, is_nothing},
};
use crate::links::{Code, Imported};

pub struct RowReader {
    pub layout: Layout,
    pub date_order: Option<DateOrder>,
    pub zone: TimeZone,
    pub domains: Domains,
    /// A cell beyond the header shows that the row was split in the wrong places.
    pub is_delimited: bool,
    /// With no header to go by, what follows a space may be a code, a title or another URL.
    pub is_split_by_guess: bool,
}

pub enum Reading {
    Link(Box<Imported>, Remarks),
    Skipped(Problem),
    Refused(Problem),
}

/// What is worth knowing once the link has been made.
#[derive(Default)]
pub struct Remarks {
    pub codes: Vec<Code>,
    pub foreign_domains: Vec<String>,
    pub warnings: Vec<&'static str>,
}

impl RowReader {
    pub fn read(&self, record: &Record) -> Reading {
        if let Some(flaw) = &record.flaw {
            return Reading::Refused(flaw.clone());
        }
        if self.layout.is_a_stray(record) {
            let detail = "The line has a URL, but is above the header. If it is a link, move it \
                          below the header.";
            return Reading::Refused(Problem::new(ProblemCode::InvalidInput, detail));
        }
        let (width, columns) = (record.width(), self.layout.headers.len());
        if self.is_delimited && width > columns {
            let detail = format!(
                "The row has {width} cells, and the table {columns} columns. A cell that holds \
                 the delimiter needs quotation marks around it."
            );
            return Reading::Refused(Problem::new(ProblemCode::InvalidInput, detail));
        }
        let cells = self.layout.cells(record);
        if self.is_deleted(record, &cells) {
            let detail = "The file marks this link as deleted or banned.";
            return Reading::Skipped(Problem::invalid("status", detail));
        }
        self.link(&cells).unwrap_or_else(Reading::Refused)
    }

    /// `None` if it cannot be read, and `Some(None)` if it says that there is no such time.
    pub fn time(&self, text: &str) -> Option<Option<Timestamp>> {
        Written::parse(text)?.resolve(self.date_order, &self.zone)
    }

    fn is_deleted(&self, record: &Record, cells: &Cells<'_>) -> bool {
        let status = cells.get(Field::Status).map(values::keyword);
        let mut columns = self.layout.fields.iter().zip(&record.cells);
        matches!(status.as_deref(), Some("deleted" | "removed" | "trashed" | "banned"))
            || columns.any(|(field, text)| *field == Some(Field::IsDeleted) && is_marked(text))
    }

    fn link(&self, cells: &Cells<'_>) -> Result<Reading, Problem> {
        let Some(long_url) = cells.get(Field::LongUrl) else {
            let problem = Problem::new(ProblemCode::InvalidUrl, "The row has no destination.");
            return Err(problem.at("long_url"));
        };
        if self.is_split_by_guess
            && long_url.contains(char::is_whitespace)
            && long_url.contains(['.', ':'])
        {
            let detail = format!(
                "{} has white space, so it may be more than a URL. Write a space in a URL as %20, \
                 or import this file again with the delimiter option; none keeps lines whole.",
                quoted(long_url)
            );
            return Err(Problem::new(ProblemCode::InvalidUrl, detail).at("long_url"));
        }
        let time = |field| {
            let expected = match self.date_order {
                None => "a date such as 2026-03-14",
                Some(DateOrder::DayFirst) => "a date such as 2026-03-14 or 14/03/2026",
                Some(DateOrder::MonthFirst) => "a date such as 2026-03-14 or 3/14/2026",
            };
            parsed(cells, field, expected, |text| self.time(text)).map(Option::flatten)
        };
        let count = |field| parsed(cells, field, "a whole number", values::count);
        let flag = |field| parsed(cells, field, "true or false", values::flag);
        let Codes { codes, domain, foreign } =
            self.domains.codes(cells, flag(Field::IsCaseSensitive)?)?;
        let (title, note) = title_and_note(cells);
        let new = NewLink {
            long_url: long_url.to_owned(),
            alias: codes.first().map(|code| code.text.clone()),
            domain,
            title,
            note,
            tags: cells.get(Field::Tags).map(|text| self.tags(text)),
            expires_at: time(Field::ExpiresAt)?,
            starts_at: time(Field::StartsAt)?,
            max_clicks: count(Field::MaxClicks)?.filter(|&most| most > 0),
            confirm: flag(Field::Confirm)?,
            fallback_url: given(cells, Field::FallbackUrl).map(str::to_owned),
            forward_query: flag(Field::ForwardQuery)?,
            forward_path: flag(Field::ForwardPath)?,
            redirect_status: parsed(cells, Field::RedirectStatus, "301, 302, 307 or 308", status)?
                .or_else(|| cells.get(Field::Status).and_then(status)),
            rules: rules(cells)?,
            variants: json(cells, Field::Variants)?,
            ..NewLink::default()
        };

        let mut warnings = Vec::new();
        let is = |field| cells.get(field).is_some_and(is_marked);
        let mut is_active =
            flag(Field::IsActive)?.unwrap_or(true) && is_live(cells, &new)? && !is(Field::IsPaused);
        if is(Field::Password) {
            is_active = false;
            warnings.push("It had a password, so it arrives paused. Set one, and resume it.");
        }
        // Our own exports have the reason here, which may be any word.
        let is_ours = self.layout.source == ImportSource::Yourl;
        if is(Field::Blocked) || (is_ours && cells.get(Field::Blocked).is_some()) {
            is_active = false;
            warnings.push("It had been blocked, so it arrives paused.");
        }
        if is(Field::HasRules) && new.rules.is_none() {
            warnings.push("It had rules that the file lacks. All visitors go to its destination.");
        }
        let earlier_clicks = count(Field::Clicks)?.unwrap_or(0);
        // Other shorteners hold all of a link's clicks against its limit.
        let used_clicks = count(Field::UsedClicks)?.unwrap_or(earlier_clicks);
        let more = codes.iter().skip(1);
        let link = Imported {
            is_case_sensitive: codes.first().is_none_or(|code| !code.is_caseless),
            more_codes: more
                .map(|it| (it.text.clone(), it.domain.clone(), !it.is_caseless))
                .collect(),
            created_at: time(Field::CreatedAt)?,
            is_active,
            earlier_clicks,
            used_clicks: if new.max_clicks.is_some() { used_clicks.min(limits::CLICKS) } else { 0 },
            new,
        };
        Ok(Reading::Link(Box::new(link), Remarks { codes, foreign_domains: foreign, warnings }))
    }

    fn tags(&self, text: &str) -> Vec<String> {
        let separators: &[char] = match self.layout.source {
            ImportSource::Yourl | ImportSource::Dub => &[','],
            ImportSource::Shlink => &[',', '|'],
            _ => &[',', '|', ';'],
        };
        let name = |tag: &Value| {
            tag.as_str().or(tag["name"].as_str()).map_or_else(|| tag.to_string(), str::to_owned)
        };
        values::list(text, separators).iter().map(name).collect()
    }
}

fn given<'a>(cells: &Cells<'a>, field: Field) -> Option<&'a str> {
    cells.get(field).filter(|text| !is_nothing(text))
}

fn parsed<T>(
    cells: &Cells<'_>,
    field: Field,
    expected: &str,
    parse: impl FnOnce(&str) -> Option<T>,
) -> Result<Option<T>, Problem> {
    let Some(text) = given(cells, field) else { return Ok(None) };
    parse(text).map(Some).ok_or_else(|| {
        let name = field.name();
        Problem::invalid(name, format!("{} is not {expected}, which {name} must be.", quoted(text)))
    })
}

fn json<T: DeserializeOwned>(cells: &Cells<'_>, field: Field) -> Result<Option<T>, Problem> {
    let parse = |text: &str| serde_json::from_str(text).ok();
    parsed(cells, field, "JSON of the form that the API has", parse)
}

/// Such a column may hold a flag, or the time, reason or password itself.
fn is_marked(text: &str) -> bool {
    !says_no_time(text) && values::flag(text) != Some(false)
}

fn status(text: &str) -> Option<u16> {
    u16::try_from(values::count(text)?).ok().filter(|status| (300..400).contains(status))
}

/// Bitly's and Dub's archived links go on redirecting.
fn is_live(cells: &Cells<'_>, new: &NewLink) -> Result<bool, Problem> {
    let read = |text: &str| match values::keyword(text).as_str() {
        "active" | "enabled" | "live" | "ok" | "archived" | "hidden" | "scheduled" => Some(true),
        "paused" | "inactive" | "disabled" | "deactivated" | "blocked" => Some(false),
        "expired" => Some(new.expires_at.is_some()),
        other => values::flag(other).or(status(other).map(|_| true)),
    };
    Ok(parsed(cells, Field::Status, "active, paused or deleted", read)?.unwrap_or(true))
}

/// Kutt has only a description. It serves as the title if there is none and it fits.
fn title_and_note(cells: &Cells<'_>) -> (Option<String>, Option<String>) {
    let (title, note) = (cells.get(Field::Title), cells.get(Field::Note));
    let description = cells.get(Field::Description);
    let (title, note) = match description {
        Some(text) if title.is_none() && text.chars().count() <= limits::TITLE_CHARS => {
            (description, note)
        }
        _ => (title, note.or(description)),
    };
    // Titles that other shorteners took from web pages often have line breaks.
    let one_line = |title: &str| {
        let parts = title.split(['\r', '\n', '\t']).map(str::trim).filter(|part| !part.is_empty());
        parts.collect::<Vec<_>>().join(" ")
    };
    (title.map(one_line), note.map(str::to_owned))
}

/// Ours, and then Dub's and Shlink's destinations by system and by country.
fn rules(cells: &Cells<'_>) -> Result<Option<Vec<Rule>>, Problem> {
    let mut rules: Vec<Rule> = json(cells, Field::Rules)?.unwrap_or_default();
    for (field, system) in [(Field::Ios, System::Ios), (Field::Android, System::Android)] {
        let rule = |url: &str| Rule { long_url: url.into(), os: vec![system], ..Rule::default() };
        rules.extend(cells.get(field).filter(|text| values::is_a_url(text)).map(rule));
    }
    let mut countries = BTreeMap::<String, Vec<String>>::new();
    if cells.get(Field::Countries).is_some_and(|text| text.starts_with('{')) {
        let urls: Option<BTreeMap<String, String>> = json(cells, Field::Countries)?;
        for (country, url) in urls.unwrap_or_default() {
            countries.entry(url).or_default().push(country);
        }
    }
    let by_country = |(long_url, country)| Rule { long_url, country, ..Rule::default() };
    rules.extend(countries.into_iter().map(by_country));
    Ok(Some(rules).filter(|rules| !rules.is_empty()))
}
