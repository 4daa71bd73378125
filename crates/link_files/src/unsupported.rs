//! Names the kinds of file that cannot be imported, and says what to do with each.

use model::Problem;

use crate::{Result, error::unreadable};

const SAVE: &str = "Save it as xlsx or CSV.";
const UNPACK: &str = "Unpack it.";
const EXPORT: &str = "Export its table of links as CSV.";
const COPY: &str = "Copy its links into a spreadsheet or a text file.";

const BY_FIRST_BYTES: [(&[u8], &str, &str); 13] = [
    (
        b"\xD0\xCF\x11\xE0",
        "an xls workbook, or one with a password",
        "Save it as xlsx without a password, or as CSV.",
    ),
    (b"\x1F\x8B", "packed with gzip", UNPACK),
    (b"BZh9", "packed with bzip2", UNPACK),
    (b"\xFD7zXZ", "packed with xz", UNPACK),
    (b"\x28\xB5\x2F\xFD", "packed with Zstandard", UNPACK),
    (b"7z\xBC\xAF", "a 7z archive", UNPACK),
    (b"Rar!\x1A", "a RAR archive", UNPACK),
    (b"SQLite format 3\0", "an SQLite database", EXPORT),
    (b"PGDMP", "a PostgreSQL dump", EXPORT),
    (b"%PDF-", "a PDF document", COPY),
    (b"{\\rtf", "an RTF document", COPY),
    (b"\x89PNG", "a PNG picture", COPY),
    (b"\xFF\xD8\xFF", "a JPEG picture", COPY),
];

/// In lower case.
const BY_FIRST_TEXT: [(&str, &str, &str); 4] = [
    ("<?xml", "XML", "Open it in a spreadsheet, and save it as xlsx or CSV."),
    ("<!doctype", "an HTML page", COPY),
    ("<html", "an HTML page", COPY),
    ("<table", "an HTML table", COPY),
];

const BY_PART_OF_A_ZIP: [(&str, &str, &str); 4] = [
    ("content.xml", "an OpenDocument file, such as .ods", SAVE),
    ("Index/Document.iwa", "an Apple Numbers file", "Export it as xlsx or CSV."),
    ("xl/workbook.bin", "an xlsb workbook", SAVE),
    ("word/document.xml", "a Word document", COPY),
];

pub fn check_bytes(start: &[u8]) -> Result<()> {
    refuse(BY_FIRST_BYTES.iter().find(|(mark, ..)| start.starts_with(mark)))
}

/// The detector would take such a file for UTF-8 that is full of zeros.
pub fn check_unmarked_utf16(start: &[u8]) -> Result<()> {
    if start.iter().filter(|&&byte| byte == 0).count() <= start.len() / 4 {
        return Ok(());
    }
    let detail = "The file may be UTF-16 without a byte-order mark. Save it as UTF-8, or set the \
                  encoding option to utf-16le or utf-16be.";
    Err(Problem::invalid("encoding", detail).into())
}

pub fn check_text(start: &str) -> Result<()> {
    let start = start.trim_start().to_lowercase();
    if start.lines().any(|line| line.trim() == "[[redirects]]") {
        return refuse(Some(&((), "a netlify.toml", "Write its redirects as a _redirects file.")));
    }
    refuse(BY_FIRST_TEXT.iter().find(|(mark, ..)| start.starts_with(mark)))
}

pub fn check_zip(has_part: impl Fn(&str) -> bool) -> Result<()> {
    refuse(BY_PART_OF_A_ZIP.iter().find(|(part, ..)| has_part(part)))
}

fn refuse<T>(found: Option<&(T, &str, &str)>) -> Result<()> {
    found.map_or(Ok(()), |(_, kind, advice)| {
        Err(unreadable(format!("The file is {kind}. {advice}")))
    })
}
