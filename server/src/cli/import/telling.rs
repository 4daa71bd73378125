//! What an import prints: results on standard output, and a bar on a terminal's standard error.

use std::{
    io::{Write, stderr, stdout},
    path::Path,
    time::Duration,
};

use indicatif::{HumanCount, ProgressBar, ProgressFinish, ProgressStyle};
use model::{
    LinkChange,
    transfer::{DateOrder, ImportPreview, ImportSummary, ImportWarning, RefusedRow, UpdatedRow},
};

/// Refused rows that are printed although the file of refused rows has them.
const SHOWN_REFUSALS: u64 = 20;
const BAR: &str = "{wide_bar} {human_pos}/{human_len} rows, {eta} left";

pub struct Telling {
    bar: ProgressBar,
    refusals: u64,
    /// What to call each line, where the user has no file to look at.
    names: Vec<String>,
}

impl Telling {
    pub fn new(names: Vec<String>) -> Self {
        let bar = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
        bar.set_message("Reading the file");
        bar.enable_steady_tick(Duration::from_millis(150));
        Self { bar, refusals: 0, names }
    }

    /// For what is read from a server, which [`Self::reach`] follows.
    pub fn counting(things: &str) -> Self {
        let style = ProgressStyle::with_template(&BAR.replace("rows", things));
        let bar = ProgressBar::new(0).with_finish(ProgressFinish::AndClear);
        bar.set_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        Self { bar, refusals: 0, names: Vec::new() }
    }

    pub fn reach(&self, done: u64, total: u64) {
        self.bar.set_length(total);
        self.advance(done.min(total));
    }

    pub fn started(&self, preview: &ImportPreview) {
        let (source, form) = (preview.source.label(), &preview.form);
        self.say(&format!("{source} ({form}): {}.", count(preview.rows, "row")));
        let unused = preview.columns.iter().filter(|column| column.field.is_none());
        let unused = unused.map(|column| column.header.as_str());
        let unused: Vec<_> = unused.filter(|header| !header.is_empty()).collect();
        if !unused.is_empty() {
            self.say(&format!("Columns left out: {}.", unused.join(", ")));
        }
        match preview.date_order {
            Some(DateOrder::DayFirst) => self.say("Dates are read with the day first."),
            Some(DateOrder::MonthFirst) => self.say("Dates are read with the month first."),
            None => {}
        }
        self.bar.set_length(preview.rows);
        self.bar.set_style(
            ProgressStyle::with_template(BAR).unwrap_or_else(|_| ProgressStyle::default_bar()),
        );
        self.bar.reset();
    }

    pub fn advance(&self, done: u64) {
        self.bar.set_position(done);
    }

    pub fn refused(&mut self, row: &RefusedRow, is_saved: bool) {
        self.refusals += 1;
        if !is_saved || self.refusals <= SHOWN_REFUSALS {
            self.say(&format!("Refused, {}: {}", self.place(row.line), row.cause));
        }
    }

    pub fn skipped(&self, row: &RefusedRow) {
        self.say(&format!("Skipped, {}: {}", self.place(row.line), row.cause));
    }

    pub fn updated(&self, row: &UpdatedRow) {
        for LinkChange { short_code, field, before, after } in &row.changes {
            self.say(&format!(
                "Line {}, {field} of {short_code}: “{before}” → “{after}”",
                row.line
            ));
        }
    }

    pub fn warn(&self, warning: &ImportWarning) {
        let line = warning.line.map(|line| format!(", line {line}")).unwrap_or_default();
        self.say(&format!("Warning{line}: {}", warning.detail));
    }

    pub fn complain(&self, error: &anyhow::Error) {
        let _ = self.bar.suspend(|| writeln!(stderr(), "warning: {error:#}"));
    }

    pub fn finished(&self, summary: &ImportSummary, refused_file: Option<&Path>) {
        self.bar.finish_and_clear();
        let verb = if summary.dry_run { "Dry run: would import" } else { "Imported" };
        self.say(&format!(
            "{verb} {}; {} already here, {} skipped, {} refused.",
            count(summary.created, "link"),
            HumanCount(summary.present),
            HumanCount(summary.skipped),
            HumanCount(summary.refused),
        ));
        if summary.updated > 0 {
            let verb = if summary.dry_run { "Would update" } else { "Updated" };
            self.say(&format!("{verb} {} of those already here.", HumanCount(summary.updated)));
        }
        if let Some(path) = refused_file {
            let path = path.display();
            self.say(&format!("The refused rows are in {path}: fix them, and import that file."));
        }
    }

    pub fn name(&self, line: u64) -> Option<String> {
        line.checked_sub(1).and_then(|index| self.names.get(index as usize)).cloned()
    }

    fn place(&self, line: u64) -> String {
        self.name(line).unwrap_or_else(|| format!("line {line}"))
    }

    pub fn say(&self, line: &str) {
        // An import goes on even if nobody is reading.
        let _ = self.bar.suspend(|| writeln!(stdout(), "{}", printable(line)));
    }
}

/// A file's text must not steer the terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

fn count(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(number), if number == 1 { "" } else { "s" })
}
