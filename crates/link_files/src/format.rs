//! Tells what kind of file it is from its content, and finds the table in it.

use std::{
    io::{Read, Seek},
    ops::ControlFlow,
};

use model::{
    Problem,
    transfer::{ROWS_ABOVE_THE_HEADER, SHEETS_SEARCHED},
};

use crate::{
    Error, Result,
    codes::AliasRules,
    delimited::{self, Delimiter, RowShape},
    fields::Field,
    json::{self, Keys},
    layout::{Layout, no_destination},
    memory::MeasuredFile,
    options::Options,
    record::{OnRecord, Record, quoted},
    redirects::Syntax,
    sql,
    text::Text,
    unsupported,
    values::is_a_url,
    workbook::{Workbook, is_a_zip},
};

const DELIMITERS: [char; 4] = ['\t', ';', ',', '|'];
/// Records that are read to find the layout.
const FIRST_ROWS: usize = ROWS_ABOVE_THE_HEADER + 20;

pub enum Format {
    Delimited(Text, Delimiter),
    /// A line is a URL, as far as the first ones show.
    List(Text, AliasRules),
    Json(Text, Keys),
    Sql(Text, Keys),
    Redirects(Text, Syntax),
    Sheet(Box<Workbook>, String),
}

impl Format {
    pub fn text(&self) -> Option<&Text> {
        match self {
            Self::Delimited(text, _)
            | Self::List(text, _)
            | Self::Json(text, _)
            | Self::Sql(text, _)
            | Self::Redirects(text, _) => Some(text),
            Self::Sheet(..) => None,
        }
    }

    pub fn open(
        measured: MeasuredFile,
        options: &Options,
        aliases: AliasRules,
    ) -> Result<(Self, Layout)> {
        let MeasuredFile { mut file, hyperlinks, .. } = measured;
        file.rewind().map_err(Error::Disk)?;
        let start = start_of(&file)?;
        if is_a_zip(&start) {
            return sheet(Workbook::open(file, hyperlinks)?, options);
        }
        unsupported::check_bytes(&start)?;
        let text = Text::new(file, &start, options.encoding)?;
        let start = String::from_utf8_lossy(&start_of(text.open()?)?).into_owned();
        unsupported::check_text(&start)?;
        if sql::starts_like_sql(&start) && !has_a_header(&text)? {
            let mut keys = Keys::default();
            read_first_rows(|on_record| sql::read(&text, &mut keys, on_record))?;
            let layout = Layout::of(keys.names.clone(), 0);
            return Ok((Self::Sql(text, keys), layout));
        }
        if json::starts_like_json(&start) {
            let mut keys = Keys::default();
            read_first_rows(|on_record| json::read(&text, &mut keys, on_record))?;
            let layout = Layout::of(keys.names.clone(), 0);
            return Ok((Self::Json(text, keys), layout));
        }
        let declared = options.delimiter.or(delimited::declared_in(&start).map(Some));
        if declared.is_none()
            && let Some(syntax) = Syntax::of(&text)?
            && !has_a_header(&text)?
        {
            return Ok((Self::Redirects(text, syntax), syntax.layout()));
        }
        table(text, declared, aliases)
    }

    pub fn read(&mut self, layout: &Layout, on_record: OnRecord<'_>) -> Result<()> {
        let destination = layout.columns(Field::LongUrl).next();
        let shape =
            destination.map(|destination| RowShape { width: layout.headers.len(), destination });
        match self {
            Self::Delimited(text, delimiter) => delimited::read(text, *delimiter, shape, on_record),
            Self::List(text, aliases) => {
                delimited::read(text, None, shape, &mut |record| on_record(alone(record, *aliases)))
            }
            Self::Json(text, keys) => json::read(text, keys, on_record),
            Self::Sql(text, keys) => sql::read(text, keys, on_record),
            Self::Redirects(text, syntax) => syntax.read(text, on_record),
            Self::Sheet(workbook, name) => {
                workbook.read(name, &|at| layout.fields.get(at).copied().flatten(), on_record)
            }
        }
    }

    pub fn describe(&self) -> String {
        let (kind, text) = match self {
            Self::Sheet(_, name) => return format!("xlsx, sheet {}", quoted(name)),
            Self::Json(text, _) => ("JSON".into(), text),
            Self::Sql(text, _) => ("SQL dump".into(), text),
            Self::Redirects(text, syntax) => (syntax.name().into(), text),
            Self::List(text, _) | Self::Delimited(text, None) => {
                ("One link on a line".into(), text)
            }
            Self::Delimited(text, Some(',')) => ("CSV".into(), text),
            Self::Delimited(text, Some('\t')) => ("TSV".into(), text),
            Self::Delimited(text, Some(';')) => ("CSV with semicolons".into(), text),
            Self::Delimited(text, Some(c)) => {
                (format!("CSV with {}", quoted(&c.to_string())), text)
            }
        };
        format!("{kind}, {}", text.encoding())
    }
}

fn start_of(input: impl Read) -> Result<Vec<u8>> {
    let mut start = Vec::new();
    input.take(4096).read_to_end(&mut start).map_err(Error::Disk)?;
    Ok(start)
}

fn read_first_rows(read: impl FnOnce(OnRecord<'_>) -> Result<()>) -> Result<Vec<Record>> {
    let (mut records, mut bytes) = (Vec::new(), 0);
    read(&mut |record| {
        bytes += record.bytes();
        records.push(record);
        let is_enough = records.len() == FIRST_ROWS || bytes > 1 << 20;
        if is_enough { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    Ok(records)
}

/// Whether the first rows are a header with URLs below it, whatever the titles above it look like.
fn has_a_header(text: &Text) -> Result<bool> {
    for delimiter in DELIMITERS.map(Some).into_iter().chain([None]) {
        let first_rows =
            read_first_rows(|on_record| delimited::read(text, delimiter, None, on_record))?;
        let Some(layout) = Layout::under_a_header(&first_rows) else { continue };
        let rows = || first_rows.iter().filter(|row| row.line >= layout.first_line);
        let is_one_url = |cell: &str| is_a_url(cell) && !cell.contains(" http");
        let links =
            rows().filter(|row| layout.cells(row).get(Field::LongUrl).is_some_and(is_one_url));
        let with_a_url = rows().filter(|row| row.cells.iter().any(|cell| cell.contains("://")));
        // An `INSERT` lists its columns as a header does.
        if links.count() * 2 > with_a_url.count() && !sql::starts_like_sql(&layout.headers.concat())
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The delimiter is the one under which the header is best understood.
fn table(text: Text, declared: Option<Delimiter>, aliases: AliasRules) -> Result<(Format, Layout)> {
    let any = || DELIMITERS.map(Some).into_iter().chain([None]).collect();
    let mut candidates = Vec::new();
    for delimiter in declared.map_or_else(any, |declared| vec![declared]) {
        candidates.push((
            delimiter,
            read_first_rows(|on_record| delimited::read(&text, delimiter, None, on_record))?,
        ));
    }
    let format = |text, delimiter: Delimiter| match (delimiter, declared) {
        (None, None) => Format::List(text, aliases),
        _ => Format::Delimited(text, delimiter),
    };
    // The last wins a tie, so a header of one cell leaves the commas in its URLs.
    let headed = candidates
        .iter()
        .filter_map(|(d, first_rows)| Some((*d, Layout::under_a_header(first_rows)?)));
    if let Some((delimiter, layout)) = headed.max_by_key(|(_, l)| (l.score(), l.headers.len())) {
        return Ok((format(text, delimiter), layout));
    }

    if let Some((delimiter, layout)) = candidates
        .iter()
        .find_map(|(d, first_rows)| Some((*d, Layout::of_bulk_redirects(first_rows)?)))
    {
        return Ok((format(text, delimiter), layout));
    }

    let is_split = |first_rows: &[Record]| {
        let rows = || first_rows.iter().filter(|row| row.cells.iter().any(|cell| is_a_url(cell)));
        rows().filter(|row| are_apart(&row.cells, aliases)).count() * 2 > rows().count()
    };
    let chosen =
        candidates.iter().find(|(_, first_rows)| is_split(first_rows)).or(candidates.last());
    let (delimiter, first_rows) = chosen.ok_or_else(|| no_destination(&[]))?;
    let layout = Layout::without_a_header(first_rows).ok_or_else(|| not_understood(first_rows))?;
    Ok((format(text, *delimiter), layout))
}

/// Whether these are cells, and not the pieces of one URL that has the delimiter in it.
fn are_apart(cells: &[String], aliases: AliasRules) -> bool {
    let [first, second, ..] = cells else { return false };
    let is_digit = |c: char| c.is_ascii_digit();
    let is_a_number_pair = first.contains(['=', '@'])
        && first.ends_with(is_digit)
        && second.trim_start_matches('-').starts_with(is_digit);
    let is_a_cell = second.is_empty()
        || second.contains(char::is_whitespace)
        || second.contains("://")
        || (aliases.is_valid)(second);
    !is_a_url(first) || (is_a_cell && !is_a_number_pair)
}

/// Refuses a list's line that may hold a code too, which must not be glued into its URL.
/// Commas are let be: they are common in URLs.
fn alone(record: Record, aliases: AliasRules) -> Record {
    let line = record.cells.first().and_then(|line| line.rsplit_once(['\t', ';', '|']));
    let Some((url, code)) = line else { return record };
    if url.contains(['?', '#']) || !(aliases.is_valid)(code.trim()) {
        return record;
    }
    let detail = format!(
        "{} may be a code or the end of the URL. Import this file again with the delimiter \
         option; none keeps lines whole.",
        quoted(code)
    );
    record.with_problem(detail)
}

fn sheet(mut workbook: Workbook, options: &Options) -> Result<(Format, Layout)> {
    let mut names = workbook.sheets();
    if let Some(wanted) = &options.sheet {
        let all: Vec<_> = names.iter().take(SHEETS_SEARCHED).map(|name| quoted(name)).collect();
        names.retain(|name| name.to_lowercase() == wanted.to_lowercase());
        if names.is_empty() {
            let (wanted, all) = (quoted(wanted), all.join(", "));
            let detail = format!("The workbook has no sheet {wanted}. It has {all}.");
            return Err(Problem::invalid("sheet", detail).into());
        }
    }
    let (mut headed, mut bare, mut failure) = (Vec::new(), Vec::new(), None);
    for name in names.into_iter().take(SHEETS_SEARCHED) {
        let shown = read_first_rows(|on_record| workbook.read(&name, &|_| None, on_record))?;
        if let Some(layout) = Layout::under_a_header(&shown) {
            headed.push((name, layout));
        } else if let Some(layout) =
            Layout::of_bulk_redirects(&shown).or_else(|| Layout::without_a_header(&shown))
        {
            bare.push((name, layout));
        } else if let Some(layout) = Layout::without_a_header(&read_first_rows(|on_record| {
            workbook.read(&name, &|_| Some(Field::LongUrl), on_record)
        })?) {
            bare.push((name, layout));
        } else if !shown.is_empty() {
            failure = failure.or(Some(not_understood(&shown)));
        }
    }
    let mut found = headed.into_iter().chain(bare);
    let (name, mut layout) =
        found.next().ok_or_else(|| failure.unwrap_or_else(|| no_destination(&[])))?;
    layout.warnings.extend(found.map(|(other, _)| {
        format!("The sheet {} has links too. The sheet option imports it.", quoted(&other))
    }));
    Ok((Format::Sheet(Box::new(workbook), name), layout))
}

fn not_understood(first_rows: &[Record]) -> Error {
    if let Some(failure) = first_rows.first().and_then(Record::as_failure) {
        return failure;
    }
    let widest = first_rows.iter().rev().max_by_key(|record| record.width());
    no_destination(widest.map_or(&[], |record| &record.cells))
}
