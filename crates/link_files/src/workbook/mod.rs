//! Reads an xlsx workbook a cell at a time, so that a sheet's empty space costs nothing.

pub mod hyperlinks;

use std::{collections::BTreeMap, fmt::Display, fs::File, io::BufReader};

use calamine::{DataRef, Reader, SheetType, SheetVisible, Style, Xlsx};
use model::{
    Problem, ProblemCode,
    transfer::{COLUMNS, ROW_BYTES, WORKBOOK_BYTES},
};

use self::hyperlinks::{Hyperlinks, Target};
use crate::{
    Error, Result,
    delimited::cleaned,
    error::unreadable,
    fields::Field,
    memory::HasHyperlinks,
    record::{OnRecord, Record, quoted},
    values::is_a_url,
};

pub fn is_a_zip(start: &[u8]) -> bool {
    matches!(start, [b'P', b'K', 3 | 5, 4 | 6, ..])
}

pub struct Workbook {
    xlsx: Xlsx<BufReader<File>>,
    has_hyperlinks: HasHyperlinks,
    /// Of the sheet that was read last, with its name.
    hyperlinks: (Option<String>, Hyperlinks),
}

impl Workbook {
    pub fn open(file: File, has_hyperlinks: HasHyperlinks) -> Result<Self> {
        let xlsx = Xlsx::new(BufReader::new(file)).map_err(damaged)?;
        Ok(Self { xlsx, has_hyperlinks, hyperlinks: Default::default() })
    }

    /// Their names, the visible ones first.
    pub fn sheets(&self) -> Vec<String> {
        let sheets = self.xlsx.sheets_metadata().iter();
        let mut sheets: Vec<_> = sheets.filter(|sheet| sheet.typ == SheetType::WorkSheet).collect();
        sheets.sort_by_key(|sheet| sheet.visible != SheetVisible::Visible);
        sheets.into_iter().map(|sheet| sheet.name.clone()).collect()
    }

    /// In a column of destinations or short links, a hyperlink gives its URL and not its text.
    pub fn read(
        &mut self,
        sheet: &str,
        field_of: &dyn Fn(usize) -> Option<Field>,
        on_record: OnRecord<'_>,
    ) -> Result<()> {
        if self.hyperlinks.0.as_deref() != Some(sheet) {
            // Only one sheet's are held at a time.
            self.hyperlinks = Default::default();
            let found = Hyperlinks::of(&mut self.xlsx, sheet, self.has_hyperlinks)?;
            self.hyperlinks = (Some(sheet.to_owned()), found);
        }
        let mut reader = self.xlsx.worksheet_cells_reader(sheet).map_err(damaged)?;
        let (mut row, mut total) = (Row::default(), 0);
        while let Some((cell, style)) = reader.next_cell_with_style_id().map_err(damaged)? {
            let (line, column) = cell.get_position();
            let (line, column) = (u64::from(line) + 1, column as usize);
            if line != row.line {
                let record = std::mem::replace(&mut row, Row { line, ..Row::default() }).finish();
                if !record.is_blank() && on_record(record).is_break() {
                    return Ok(());
                }
            }
            if column < COLUMNS {
                let text = as_text(cell.get_value(), reader.styles().get(style));
                // Text is stored once and can be used by any number of cells.
                total += text.len() as u64;
                if total > WORKBOOK_BYTES {
                    return Err(unpacks_too_large());
                }
                row.put(column, &text);
                if let Some(target) = self.hyperlinks.1.at(cell.get_position())
                    && let Some(field) = field_of(column)
                    && (field.is_a_destination() || field == Field::ShortUrl)
                {
                    row.targets.insert((field == Field::ShortUrl, column), target.clone());
                }
            }
        }
        let record = row.finish();
        if !record.is_blank() {
            let _ = on_record(record);
        }
        Ok(())
    }
}

#[derive(Default)]
struct Row {
    line: u64,
    cells: Vec<String>,
    bytes: usize,
    /// Of its hyperlinks, by whether it is the short link and by column: destinations come first.
    targets: BTreeMap<(bool, usize), Target>,
}

impl Row {
    fn put(&mut self, column: usize, text: &str) {
        self.bytes += text.len();
        if !text.is_empty() && self.bytes <= ROW_BYTES {
            self.cells.resize(self.cells.len().max(column + 1), String::new());
            self.cells[column] = cleaned(text);
        }
    }

    fn finish(mut self) -> Record {
        let (mut warnings, mut is_unknown) = (Vec::new(), false);
        for ((is_short, column), target) in std::mem::take(&mut self.targets) {
            let shown = self.cells.get(column).cloned().unwrap_or_default();
            let Some(url) = target.url(&self.cells) else {
                if shown.contains("://") || (is_short && !shown.is_empty()) {
                    warnings.push(format!(
                        "Its cell shows {}, which was taken. Its HYPERLINK formula cannot be \
                         worked out, and may lead elsewhere.",
                        quoted(&shown)
                    ));
                } else if !shown.is_empty() {
                    // Its text must not pass for a URL in the file of refused rows.
                    self.cells[column].clear();
                    is_unknown = true;
                }
                continue;
            };
            let is_same = address(&shown) == address(&url);
            // A short link's cell may show its code, or lead straight to the destination.
            if is_short
                && (is_same || url.ends_with(&format!("/{shown}")) || self.cells.contains(&url))
            {
                continue;
            }
            let is_taken = !(is_short && is_a_url(&shown));
            if !is_same && (is_short || is_a_url(&shown)) {
                warnings.push(format!(
                    "Its cell shows {}, but is a hyperlink to {}, which was {}.",
                    quoted(&shown),
                    quoted(&url),
                    if is_taken { "taken" } else { "left out" }
                ));
            }
            if is_taken {
                self.put(column, &url);
            }
        }
        let warning = (!warnings.is_empty()).then(|| warnings.join(" "));
        if self.bytes > ROW_BYTES {
            return Record::too_large(self.line);
        }
        let record = Record { warning, ..Record::new(self.line, self.cells) };
        if is_unknown {
            return record.with_problem(
                "The URL of its HYPERLINK formula cannot be worked out. Put the URL itself in the \
                 cell.",
            );
        }
        record
    }
}

/// A URL as a cell may show it.
fn address(url: &str) -> &str {
    url.trim_start_matches("https://").trim_start_matches("http://").trim_end_matches('/')
}

fn as_text(value: &DataRef<'_>, style: Option<&Style>) -> String {
    // A format of zeros is how a sheet shows the number 407 as the code 0407.
    let format = style.and_then(|style| style.number_format.as_ref());
    let format = format.map_or("", |format| format.format_code.as_str());
    let digits = if format.bytes().all(|byte| byte == b'0') { format.len() } else { 0 };
    match value {
        DataRef::Empty => String::new(),
        DataRef::SharedString(text) => (*text).to_owned(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text.clone()
        }
        DataRef::Int(number) => format!("{number:0digits$}"),
        DataRef::Float(number) => format!("{number:0digits$}"),
        DataRef::Bool(flag) => flag.to_string(),
        DataRef::Error(error) => error.to_string(),
        DataRef::DateTime(time) => {
            let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
            format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}.{milli:03}")
        }
    }
}

pub fn unpacks_too_large() -> Error {
    too_large(format!("unpacks to more than {} MiB", WORKBOOK_BYTES >> 20))
}

pub fn too_large(how: String) -> Error {
    let detail = format!("The workbook {how}. Save its sheet as CSV.");
    Problem::new(ProblemCode::TooLarge, detail).into()
}

pub fn damaged(cause: impl Display) -> Error {
    let cause: String = cause.to_string().chars().filter(|c| !c.is_control()).take(200).collect();
    unreadable(format!(
        "The file is a zip archive, but not an xlsx workbook that can be read ({cause}). \
         Unpack it, or save it as xlsx or CSV."
    ))
}
