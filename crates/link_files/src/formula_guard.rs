//! Keeps a spreadsheet from running a cell as a formula.

use std::borrow::Cow;

/// Text that only looks guarded is guarded too, so that [`unguard`] can tell the two apart.
pub fn guard(text: &str) -> Cow<'_, str> {
    if needs_guard(text) { format!("'{text}").into() } else { text.into() }
}

pub fn unguard(text: &str) -> &str {
    text.strip_prefix('\'').filter(|rest| needs_guard(rest)).unwrap_or(text)
}

/// One line of guarded cells, with its line break. It may have any number of them.
pub fn csv_line(cells: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let cells = cells.into_iter().map(|cell| {
        let cell = guard(cell.as_ref());
        // Where a spreadsheet splits at semicolons or tabs, what follows one could be a formula.
        if cell.contains([',', ';', '\t', '"', '\r', '\n']) {
            format!("\"{}\"", cell.replace('"', "\"\""))
        } else {
            cell.into_owned()
        }
    });
    cells.collect::<Vec<_>>().join(",") + "\n"
}

/// Like [`csv_line`], after the mark without which Excel does not read UTF-8.
pub fn csv_header(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    format!("\u{FEFF}{}", csv_line(names))
}

fn needs_guard(text: &str) -> bool {
    text.trim_start_matches('\'').starts_with(['=', '+', '-', '@', '\t', '\r'])
}
