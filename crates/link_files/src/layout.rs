//! Finds a table's header, and what each of its columns means.

use model::transfer::{ImportSource, ROWS_ABOVE_THE_HEADER};

use crate::{
    Error,
    error::unreadable,
    fields::{Field, PERIOD_RANK, plain_name},
    record::{Record, quoted},
    values::{count, flag, is_a_url, is_like_a_url},
};

/// What a table of redirects calls its short links.
const ORIGINS: [&str; 7] =
    ["source", "sourceurl", "sourcepath", "from", "fromurl", "frompath", "redirectfrom"];

pub struct Layout {
    pub headers: Vec<String>,
    pub fields: Vec<Option<Field>>,
    /// Every column, those with the surest headers first.
    order: Vec<usize>,
    pub source: ImportSource,
    pub has_a_header: bool,
    pub is_golink: bool,
    /// Records before this line are not rows, but for those in `urls_above_header`.
    pub first_line: u64,
    /// Lines above the header that hold a URL, and are to be refused.
    urls_above_header: Vec<u64>,
    /// What had to be assumed or left out.
    pub warnings: Vec<String>,
}

/// A row's text for each field. It is empty where there is none.
pub struct Cells<'a>([&'a str; Field::COUNT]);

impl<'a> Cells<'a> {
    pub fn get(&self, field: Field) -> Option<&'a str> {
        Some(self.0[field as usize]).filter(|text| !text.is_empty())
    }
}

impl Layout {
    pub fn of(headers: Vec<String>, first_line: u64) -> Self {
        let names: Vec<_> = headers.iter().map(|header| plain_name(header)).collect();
        let (fields, source) = (fields(&headers, &names), source(&names));
        let mut order: Vec<_> = (0..headers.len()).collect();
        order.sort_by_cached_key(|&at| Field::ranked(&headers[at]).map_or(0, |(_, rank)| rank));
        let is_golink =
            ["short", "long", "lastedit"].iter().all(|mark| names.iter().any(|name| name == mark));
        let (urls_above_header, mut warnings) = (Vec::new(), Vec::new());
        if is_golink {
            let warning = "golink ignores letter case and hyphens in a code. Here its hyphens \
                          must be typed, and its letter case too unless codes are imported to \
                          work in any.";
            warnings.push(warning.to_owned());
        }
        Self {
            headers,
            fields,
            order,
            source,
            is_golink,
            has_a_header: true,
            first_line,
            urls_above_header,
            warnings,
        }
    }

    /// By the row among the first that names the most fields, a destination among them.
    pub fn under_a_header(first_rows: &[Record]) -> Option<Self> {
        let (mut best, mut is_below_a_url) = (None::<Self>, false);
        let mentions_a_url = |record: &Record| record.cells.iter().any(|cell| cell.contains("://"));
        for record in first_rows.iter().take(ROWS_ABOVE_THE_HEADER + 1) {
            if mentions_a_url(record) {
                is_below_a_url = true;
                continue;
            }
            let layout = Self::of(record.cells.clone(), record.line + 1);
            // Below a URL, one word such as "link" is more likely a row than the header.
            let to_beat = best.as_ref().map_or(usize::from(is_below_a_url), Self::score);
            if layout.has(Field::LongUrl) && layout.score() > to_beat {
                best = Some(layout);
            }
        }
        let mut layout = best?;
        let is_a_link = |cell: &String| match cell.split_once(char::is_whitespace) {
            Some((word, _)) => is_like_a_url(word),
            None => is_like_a_url(cell) || is_a_url(cell),
        };
        let header_line = layout.first_line - 1;
        for record in first_rows.iter().take_while(|record| record.line < header_line) {
            let line = record.line;
            if record.cells.iter().any(is_a_link) {
                layout.urls_above_header.push(line);
            } else if mentions_a_url(record) {
                let warning =
                    format!("Line {line} has a URL, but is above the header and was left out.");
                layout.warnings.push(warning);
            }
        }
        Some(layout)
    }

    /// Cloudflare's CSV of bulk redirects has no header, and its columns in a fixed order.
    pub fn of_bulk_redirects(first_rows: &[Record]) -> Option<Self> {
        const HEADERS: [&str; 7] = [
            "source_url",
            "target_url",
            "status_code",
            "preserve_query_string",
            "include_subdomains",
            "subpath_matching",
            "preserve_path_suffix",
        ];
        let fits = |record: &&Record| {
            let [source, target, rest @ ..] = &record.cells[..record.width()] else { return false };
            let is_a_status =
                |cell: &String| count(cell).is_some_and(|it| (301..=308).contains(&it));
            // Of two whole URLs and nothing else, either may be the destination.
            let is_a_source = is_a_url(source)
                && source.contains('/')
                && (!source.contains("://") || !rest.is_empty());
            (is_a_source || (source.starts_with('/') && !rest.is_empty()))
                && is_a_url(target)
                && target.contains("://")
                && rest.first().is_none_or(|cell| cell.is_empty() || is_a_status(cell))
                && rest.iter().skip(1).all(|cell| cell.is_empty() || flag(cell).is_some())
        };
        let has_a_url = |record: &&Record| record.cells.iter().any(|cell| cell.contains("://"));
        let rows: Vec<_> = first_rows.iter().filter(has_a_url).collect();
        let first_line = rows.first()?.line;
        if rows.iter().copied().filter(fits).count() * 2 < rows.len() {
            return None;
        }
        let mut layout = Self::of(HEADERS.map(String::from).into(), first_line);
        layout.warnings.push(
            "The file has no header. It was read as Cloudflare's bulk redirects: the short link, \
             its destination, and then the status and options."
                .into(),
        );
        layout.note_headings(first_rows.iter().take_while(|record| record.line < first_line));
        Some(layout)
    }

    fn note_headings<'a>(&mut self, above: impl Iterator<Item = &'a Record>) {
        self.warnings.extend(above.map(|record| {
            let text = quoted(&record.cells.concat());
            format!("Line {} ({text}) was taken for a heading, and left out.", record.line)
        }));
    }

    /// A list of URLs, each perhaps with a code and a title.
    pub fn without_a_header(first_rows: &[Record]) -> Option<Self> {
        let has_a_url = |record: &Record| record.cells.iter().any(|cell| is_a_url(cell));
        let first_url = first_rows.iter().position(has_a_url)?;
        // A mistyped URL is a row to refuse, and no heading.
        let mistyped = first_rows[..first_url].iter().position(|record| {
            record.cells.iter().flat_map(|cell| cell.split_whitespace()).any(is_like_a_url)
        });
        let (above, rows) = first_rows.split_at(mistyped.unwrap_or(first_url));
        let column = |at: usize| {
            rows.iter().filter_map(move |row| row.cells.get(at)).filter(|cell| !cell.is_empty())
        };
        let mostly = |at, is: fn(&str) -> bool| {
            column(at).filter(|cell| is(cell)).count() * 2 > column(at).count()
        };
        let width = rows.iter().map(Record::width).max().unwrap_or(0);
        let urls = (0..width).rev().max_by_key(|&at| column(at).filter(|c| is_a_url(c)).count())?;
        let mut fields = vec![None; width];
        fields[urls] = Some(Field::LongUrl);
        for at in (0..width).filter(|&at| at != urls && column(at).next().is_some()) {
            let is_code = !fields.contains(&Some(Field::Code))
                && !mostly(at, |cell| cell.contains(char::is_whitespace));
            let field = if is_code { Field::Code } else { Field::Title };
            let is_unclear = mostly(at, |cell| cell.contains('/') && is_a_url(cell))
                || (!is_code && !mostly(at, |cell| cell.contains(char::is_alphabetic)));
            if is_unclear || fields.contains(&Some(field)) {
                // A few rows that are too wide are refused later, one by one.
                if column(at).count() * 2 > rows.len() {
                    return None;
                }
                fields.truncate(at.max(urls + 1));
                break;
            }
            fields[at] = Some(field);
        }
        // That would be a header which was not understood.
        if above.iter().any(|record| record.width() > 1) {
            return None;
        }
        let headers = fields.iter().map(|field| field.map_or("", Field::name).to_owned());
        let mut layout = Self::of(headers.collect(), rows.first()?.line);
        layout.has_a_header = false;
        layout.note_headings(above.iter());
        if layout.score() > 1 {
            let names: Vec<_> = fields.iter().flatten().map(|field| field.name()).collect();
            let names = names.join(", ");
            layout.warnings.push(format!("The file has no header. It was read as: {names}."));
        }
        Some(layout)
    }

    pub fn has(&self, field: Field) -> bool {
        self.fields.contains(&Some(field))
    }

    pub fn columns(&self, field: Field) -> impl Iterator<Item = usize> {
        (0..self.fields.len()).filter(move |&column| self.fields[column] == Some(field))
    }

    pub fn score(&self) -> usize {
        self.fields.iter().flatten().count()
    }

    /// Files that were joined repeat their header.
    pub fn is_a_row(&self, record: &Record) -> bool {
        (record.line >= self.first_line && record.cells != self.headers)
            || self.is_above_header(record)
    }

    pub fn is_above_header(&self, record: &Record) -> bool {
        self.urls_above_header.contains(&record.line)
    }

    pub fn cells<'a>(&self, record: &'a Record) -> Cells<'a> {
        let mut cells = [""; Field::COUNT];
        for &column in self.order.iter().rev() {
            let text = record.cells.get(column).filter(|text| !text.is_empty());
            if let (Some(field), Some(text)) = (self.fields[column], text) {
                cells[field as usize] = text;
            }
        }
        Cells(cells)
    }
}

/// Says what was found in place of a destination's column.
pub fn no_destination(found: &[String]) -> Error {
    let found = found.iter().filter(|text| !text.is_empty()).take(12).map(|text| quoted(text));
    let found = found.collect::<Vec<_>>().join(", ");
    if found.is_empty() {
        return unreadable("The file is empty, or has no row that can be read.");
    }
    unreadable(format!(
        "No column is headed as the links' destination. The file starts with {found}. Give it a \
         header with long_url, and short_code if it has codes."
    ))
}

fn fields(headers: &[String], names: &[String]) -> Vec<Option<Field>> {
    let ranked: Vec<_> = headers.iter().map(|header| Field::ranked(header)).collect();
    let best = |field| ranked.iter().flatten().filter(|(f, _)| *f == field).map(|(_, r)| *r).min();
    let has = |name: &str| names.iter().any(|held| held == name);
    let fields = ranked.iter().zip(names).map(|(ranked, name)| match (*ranked, name.as_str()) {
        (Some((field, rank)), _) if best(field) == Some(rank) => Some(field),
        // These mean the short link only beside a column that is surely the destination.
        (_, "link" | "url") if best(Field::ShortUrl).is_none() => Some(Field::ShortUrl),
        // Whether this is another spelling of the destination shows only in the rows.
        (Some((Field::LongUrl, _)), _) => None,
        (Some((field, rank)), _) if rank < PERIOD_RANK => Some(field),
        (_, "address") if has("target") && best(Field::Code).is_none() => Some(Field::Code),
        // Sink's and Cloudflare's, which in another table could mean anything.
        (_, "apple") if has("slug") && has("url") => Some(Field::Ios),
        (_, "google") if has("slug") && has("url") => Some(Field::Android),
        (_, "statuscode") if has("sourceurl") => Some(Field::RedirectStatus),
        _ => None,
    });
    let mut fields: Vec<_> = fields.collect();
    let has_codes = fields.iter().any(|field| matches!(field, Some(Field::Code | Field::ShortUrl)));
    // Beside a medium, a source is a campaign's.
    if !has_codes
        && !has("medium")
        && let Some(column) = names.iter().position(|name| ORIGINS.contains(&name.as_str()))
    {
        fields[column] = Some(Field::ShortUrl);
    }
    fields
}

fn source(names: &[String]) -> ImportSource {
    const MARKS: [(ImportSource, &[&str]); 11] = [
        (ImportSource::Yourl, &["shortcode", "longurl", "isactive", "clickcount"]),
        (ImportSource::Shlink, &["shortcode", "shorturl", "longurl", "visits"]),
        (ImportSource::Shlink, &["shortcode", "longurl", "metavaliduntil"]),
        (ImportSource::Kutt, &["address", "target"]),
        (ImportSource::Yourls, &["keyword", "url", "timestamp"]),
        (ImportSource::Yourls, &["shorturl", "url", "timestamp"]),
        (ImportSource::Bitly, &["bitlink"]),
        (ImportSource::Bitly, &["custombitlinks"]),
        (ImportSource::Bitly, &["link", "customlink"]),
        (ImportSource::Dub, &["shortlink", "destinationurl", "createdat"]),
        (ImportSource::Dub, &["shortlink", "key", "url"]),
    ];
    if names.iter().filter(|name| !name.is_empty()).count() == 1 {
        return ImportSource::List;
    }
    let fits = |marks: &[&str]| marks.iter().all(|mark| names.iter().any(|name| name == mark));
    MARKS.iter().find(|(_, marks)| fits(marks)).map_or(ImportSource::Table, |(source, _)| *source)
}
