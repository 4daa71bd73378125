//! A first pass over the whole file, before anything is written.

use std::ops::ControlFlow;

use model::{Problem, transfer::DateOrder};

use crate::{
    Error, Result, ambiguous_columns::AmbiguousColumns, dates::ParsedTime, fields::Field,
    format::Format, ignored_columns::IgnoredColumns, layout::Layout, record::quoted,
};

#[derive(Default)]
pub struct FirstPass {
    pub rows: u64,
    /// The first row's, which explains a file in which no column was found.
    pub problem: Option<Error>,
    pub columns: AmbiguousColumns,
    pub ignored_columns: IgnoredColumns,
    /// The first date that can only be read in that order, and the first that reads either way.
    day_first: Option<Example>,
    month_first: Option<Example>,
    either: Option<Example>,
}

/// A date's text and line, for a message.
type Example = String;

impl FirstPass {
    pub fn take(format: &mut Format, layout: &Layout) -> Result<Self> {
        let mut pass = Self { columns: AmbiguousColumns::of(layout), ..Self::default() };
        format.read(layout, &mut |record| {
            if layout.is_a_row(&record) {
                if pass.rows == 0 {
                    pass.problem = record.as_failure();
                }
                pass.rows += 1;
                if layout.is_above_header(&record) {
                    return ControlFlow::Continue(());
                }
                let cells = layout.cells(&record);
                if record.problem.is_none() {
                    pass.columns.note(&record);
                    pass.ignored_columns.note(layout, &record, &cells);
                }
                for text in Field::times().filter_map(|field| cells.get(field)) {
                    pass.note(text, record.line);
                }
            }
            ControlFlow::Continue(())
        })?;
        Ok(pass)
    }

    /// `None` if every date can be read without one.
    pub fn date_order(&self) -> Result<Option<DateOrder>, Problem> {
        let doubt = match (&self.day_first, &self.month_first, &self.either) {
            (Some(_), None, _) => return Ok(Some(DateOrder::DayFirst)),
            (None, Some(_), _) => return Ok(Some(DateOrder::MonthFirst)),
            (_, _, None) => return Ok(None),
            (None, None, Some(either)) => format!("{either}, and no other date settles it"),
            (Some(day), Some(month), Some(either)) => {
                format!("{either}: {day} has the day first, but {month} the month")
            }
        };
        let detail = format!(
            "Day and month cannot be told apart in {doubt}. Set the date order option to day \
             first or month first."
        );
        Err(Problem::invalid("date_order", detail))
    }

    fn note(&mut self, text: &str, line: u64) {
        // Most files put the year first, and need not be parsed twice.
        if text.bytes().take_while(u8::is_ascii_digit).count() >= 4 {
            return;
        }
        let Some(ParsedTime::Civil { day_first, month_first, .. }) = ParsedTime::parse(text) else {
            return;
        };
        let example = match (day_first, month_first) {
            _ if day_first == month_first => return,
            (Some(_), None) => &mut self.day_first,
            (None, _) => &mut self.month_first,
            (Some(_), Some(_)) => &mut self.either,
        };
        example.get_or_insert_with(|| format!("{} on line {line}", quoted(text)));
    }
}
