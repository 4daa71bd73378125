//! Makes a link of a row. The checks on a create come later.

use std::collections::BTreeMap;

use jiff::tz::TimeZone;
use model::{
    NewLink, Problem, ProblemCode, Rule, System, Timestamp, limits,
    transfer::{DateOrder, ImportSource},
    utm,
};
use serde::de::DeserializeOwned;

use crate::{
    codes::{AliasRules, Codes, Domains, ParsedCode},
    dates::{ParsedTime, says_no_time},
    fields::{Field, plain_name},
    labels,
    layout::{Cells, Layout},
    record::{Record, quoted},
    redirects::ends_in_a_folder,
    update::RowUpdate,
    values::{self, is_nothing},
    workbook::hyperlinks::Target,
};

pub struct RowReader {
    pub(crate) layout: Layout,
    pub(crate) date_order: Option<DateOrder>,
    pub(crate) zone: TimeZone,
    pub(crate) domains: Domains,
    pub(crate) aliases: AliasRules,
    /// A cell beyond the header shows that the row was split in the wrong places.
    pub(crate) is_delimited: bool,
    /// With no header to go by, what follows a space may be a code, a title or another URL.
    pub(crate) is_split_by_guess: bool,
    pub(crate) is_update: bool,
}

pub enum ParsedRow {
    Link(Box<ParsedLink>, RowDetails),
    Skipped(Problem),
    Refused(Problem),
}

#[derive(Default)]
pub struct ParsedLink {
    /// Its alias is the first of the row's codes.
    pub new: NewLink,
    pub created_at: Option<Timestamp>,
    pub is_active: bool,
    pub is_archived: bool,
    pub earlier_clicks: u64,
    pub used_clicks: u64,
    /// If the import may update links.
    pub update: Option<Box<RowUpdate>>,
}

/// A row's codes, and what to tell the user about it.
#[derive(Default)]
pub struct RowDetails {
    pub codes: Vec<ParsedCode>,
    pub foreign_domains: Vec<String>,
    /// For each code, the host that it stood on if that is not served here.
    pub foreign_hosts: Vec<Option<String>>,
    pub warnings: Vec<String>,
}

impl RowReader {
    /// What had to be assumed or left out in the file as a whole.
    pub fn warnings(&self) -> &[String] {
        &self.layout.warnings
    }

    /// As much of a refused or skipped row as can be read.
    pub fn codes(&self, record: &Record) -> Codes {
        self.domains.codes(&self.layout.cells(record), None).unwrap_or_default()
    }

    pub(crate) fn read(&self, record: &Record) -> ParsedRow {
        if let Some(problem) = &record.problem {
            return ParsedRow::Refused(problem.clone());
        }
        if self.layout.is_above_header(record) {
            let detail = "The line has a URL, but is above the header. If it is a link, move it \
                          below the header.";
            return ParsedRow::Refused(Problem::new(ProblemCode::InvalidInput, detail));
        }
        let (width, columns) = (record.width(), self.layout.headers.len());
        if self.is_delimited && width > columns {
            let detail = format!(
                "The row has {width} cells, and the table {columns} columns. A cell that holds \
                 the delimiter needs quotation marks around it."
            );
            return ParsedRow::Refused(Problem::new(ProblemCode::InvalidInput, detail));
        }
        let cells = self.layout.cells(record);
        if self.is_deleted(record, &cells) {
            let detail = "The file marks this link as deleted or banned.";
            return ParsedRow::Skipped(Problem::invalid("status", detail));
        }
        self.link(&cells, record.warning.iter().cloned().collect())
            .unwrap_or_else(ParsedRow::Refused)
    }

    /// `None` if it cannot be read, and `Some(None)` if it says that there is no such time.
    pub(crate) fn time(&self, text: &str) -> Option<Option<Timestamp>> {
        ParsedTime::parse(text)?.resolve(self.date_order, &self.zone)
    }

    fn is_deleted(&self, record: &Record, cells: &Cells<'_>) -> bool {
        let status = cells.get(Field::Status).map(values::keyword);
        let mut columns = self.layout.fields.iter().zip(&record.cells);
        matches!(status.as_deref(), Some("deleted" | "removed" | "trashed" | "banned"))
            || columns.any(|(field, text)| *field == Some(Field::IsDeleted) && is_marked(text))
    }

    fn link(&self, cells: &Cells<'_>, mut warnings: Vec<String>) -> Result<ParsedRow, Problem> {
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
        let Codes { codes, domain, foreign, foreign_hosts } =
            self.domains.codes(cells, flag(Field::IsCaseSensitive)?)?;
        self.warn_of_codes(cells, &codes, &mut warnings);
        let (long_url, forwards_path) = self.destination(long_url)?;
        let long_url =
            utm::with_values(&long_url, Field::UTM.map(|it| cells.get(it).unwrap_or_default()));
        // Cloudflare can match the paths below a link without handing them on.
        let (subpaths, suffix) = (flag(Field::Subpaths)?, flag(Field::PathSuffix)? == Some(true));
        if subpaths == Some(true) && !suffix {
            warnings.push(
                "The paths below it led to its destination too. Here they are not found.".into(),
            );
        }
        let (title, note) = labels::title_and_note(cells, &mut warnings);
        // Every field is named, so that a new one cannot be forgotten here.
        let new = NewLink {
            long_url,
            alias: codes.first().map(|code| code.text.clone()),
            domain,
            title,
            note,
            tags: cells
                .get(Field::Tags)
                .map(|text| labels::tags(text, self.layout.source, &mut warnings)),
            expires_at: time(Field::ExpiresAt)?,
            starts_at: time(Field::StartsAt)?,
            max_clicks: count(Field::MaxClicks)?.filter(|&most| most > 0),
            confirm: flag(Field::Confirm)?,
            members_only: flag(Field::MembersOnly)?,
            fallback_url: given(cells, Field::FallbackUrl).map(str::to_owned),
            forward_query: flag(Field::ForwardQuery)?.or(self.layout.is_golink.then_some(true)),
            forward_path: flag(Field::ForwardPath)?
                .or(forwards_path)
                .or(subpaths.map(|it| it && suffix)),
            redirect_status: parsed(cells, Field::RedirectStatus, "301, 302, 307 or 308", status)?
                .or_else(|| cells.get(Field::Status).and_then(status)),
            rules: rules(cells, &mut warnings)?,
            variants: json(cells, Field::Variants)?,
            card: labels::card(cells, given(cells, Field::CardImage), &mut warnings),
            // No export has a password that could be used.
            password: None,
            reuse: None,
        };

        let is = |field| cells.get(field).is_some_and(is_marked);
        let mut is_active =
            flag(Field::IsActive)?.unwrap_or(true) && is_live(cells, &new)? && !is(Field::IsPaused);
        let status = cells.get(Field::Status).map(values::keyword);
        let is_archived =
            is(Field::IsArchived) || matches!(status.as_deref(), Some("archived" | "hidden"));
        // Another domain's code names none of our links. Our own export has the default one blank.
        let is_our_default = self.layout.source == ImportSource::Yourl
            && self.layout.has(Field::Domain)
            && cells.get(Field::Domain).is_none();
        let may_update =
            self.is_update && (is_our_default || foreign_hosts.first().is_none_or(Option::is_none));
        let stated_uses = count(Field::UsedClicks)?
            .filter(|_| new.max_clicks.is_some())
            .unwrap_or(0)
            .min(limits::CLICKS);
        // Before the pauses below, which are for a link that arrives without what protected it.
        let update = may_update.then(|| {
            Box::new(RowUpdate::of(
                &self.layout,
                cells,
                new.clone(),
                (is_active, is_archived),
                stated_uses,
            ))
        });
        if is(Field::Password) {
            is_active = false;
            warnings
                .push("It had a password, so it arrives paused. Set one, and resume it.".into());
        }
        if is(Field::SecretKey) {
            is_active = false;
            warnings.push(
                "It needed a secret key, so it arrives paused. Set a password, and resume it."
                    .into(),
            );
        }
        // Our own exports have the reason here, which may be any word.
        let is_ours = self.layout.source == ImportSource::Yourl;
        if is(Field::Blocked) || (is_ours && cells.get(Field::Blocked).is_some()) {
            is_active = false;
            warnings.push("It had been blocked, so it arrives paused.".into());
        }
        if is(Field::HasRules) && new.rules.is_none() {
            warnings.push(
                "It had rules that the file lacks. All visitors go to its destination.".into(),
            );
        }
        let earlier_clicks = count(Field::Clicks)?.unwrap_or(0);
        // Other shorteners hold all of a link's clicks against its limit.
        let used_clicks = count(Field::UsedClicks)?.unwrap_or(earlier_clicks);
        let link = ParsedLink {
            created_at: time(Field::CreatedAt)?,
            is_active,
            is_archived,
            update,
            earlier_clicks,
            used_clicks: if new.max_clicks.is_some() { used_clicks.min(limits::CLICKS) } else { 0 },
            new,
        };
        Ok(ParsedRow::Link(
            Box::new(link),
            RowDetails { codes, foreign_domains: foreign, foreign_hosts, warnings },
        ))
    }

    fn warn_of_codes(&self, cells: &Cells<'_>, codes: &[ParsedCode], warnings: &mut Vec<String>) {
        for code in codes {
            if let Some(c) = code.text.chars().find(|c| self.aliases.only_imported.contains(c)) {
                warnings.push(format!(
                    "The code {} has “{c}”, which a new alias cannot have. \
                     It works, but some programs cut a link there.",
                    quoted(&code.text)
                ));
            }
        }
        let written = [Field::Code, Field::ShortUrl, Field::OtherCodes].map(|it| cells.get(it));
        if let Some(text) = written.into_iter().flatten().find(|text| text.contains('?')) {
            warnings.push(format!(
                "The query of {} is no part of a code, and was left out. The link answers with any \
                 query, or none.",
                quoted(text)
            ));
        }
        let is_singular = |at: usize| !plain_name(&self.layout.headers[at]).ends_with('s');
        if let Some(text) = cells.get(Field::OtherCodes)
            && text.contains(' ')
            && !text.contains(['/', ',', ';', '|'])
            && self.layout.columns(Field::OtherCodes).any(is_singular)
        {
            let text = quoted(text);
            warnings.push(format!("A code has no spaces, so each word of {text} became one."));
        }
    }

    /// With whether it forwards the path, if it says. golink's destinations are templates.
    fn destination(&self, text: &str) -> Result<(String, Option<bool>), Problem> {
        let formula = text.strip_prefix('=').and_then(|formula| Target::of_formula(formula, 0));
        if let Some(url) = formula.and_then(|target| target.url(&[])) {
            return Ok((url, None));
        }
        let is_golink = self.layout.is_golink;
        // Elsewhere, braces such as `{{campaign.name}}` are meant for the destination.
        let is_ours = self.layout.source == ImportSource::Yourl;
        let names_a_field = |action: &str| {
            let action = action.split("}}").next().unwrap_or_default();
            action.split([' ', '(']).any(|word| word.starts_with('.'))
        };
        let is_a_template =
            !is_ours && text.split("{{").skip(1).any(|action| is_golink || names_a_field(action));
        if !is_a_template {
            return Ok((text.to_owned(), is_golink.then_some(true)));
        }
        let (url, template) = text.split_at(text.find("{{").unwrap_or(0));
        match template.replace(' ', "").as_str() {
            "{{.Path}}" if ends_in_a_folder(url) => Ok((url.to_owned(), Some(true))),
            "{{with.Path}}/{{.}}{{end}}" if !url.contains(['?', '#']) => {
                Ok((url.to_owned(), Some(true)))
            }
            _ => {
                let detail = format!(
                    "The destination has the template {}. Only /{{{{.Path}}}} at the end of its \
                     path can be kept, as path forwarding.",
                    quoted(template)
                );
                Err(Problem::new(ProblemCode::InvalidUrl, detail).at("long_url"))
            }
        }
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

/// Ours, and then Dub's, Shlink's and Sink's destinations by system and by country.
fn rules(cells: &Cells<'_>, warnings: &mut Vec<String>) -> Result<Option<Vec<Rule>>, Problem> {
    let mut rules: Vec<Rule> = json(cells, Field::Rules)?.unwrap_or_default();
    let mut usable = |field: Field, fits: fn(&str) -> bool| {
        let text = given(cells, field)?;
        if !fits(text) {
            warnings.push(format!(
                "{} under {} is no destination, and was left out.",
                quoted(text),
                field.name()
            ));
        }
        fits(text).then_some(text)
    };
    for (field, system) in [(Field::Ios, System::Ios), (Field::Android, System::Android)] {
        let rule = |url: &str| Rule { long_url: url.into(), os: vec![system], ..Rule::default() };
        rules.extend(usable(field, values::is_a_url).map(rule));
    }
    let mut countries = BTreeMap::<String, Vec<String>>::new();
    if usable(Field::Countries, |text| text.starts_with('{')).is_some() {
        let urls: Option<BTreeMap<String, String>> = json(cells, Field::Countries)?;
        for (country, url) in urls.unwrap_or_default() {
            countries.entry(url).or_default().push(country);
        }
    }
    let by_country = |(long_url, country)| Rule { long_url, country, ..Rule::default() };
    rules.extend(countries.into_iter().map(by_country));
    Ok(Some(rules).filter(|rules| !rules.is_empty()))
}
