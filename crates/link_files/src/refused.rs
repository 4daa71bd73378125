//! The file of refused rows: two columns that say where and why, and then the row as it came.

use model::{Problem, transfer::RefusedRow};

use crate::{
    fields::{Field, plain_name},
    formula_guard::{csv_header, csv_line},
    record::Record,
    row::RowReader,
};

const ADDED: [&str; 2] = ["refused_line", "refused_because"];

impl RowReader {
    pub fn refused_header(&self) -> String {
        let headers = self.layout.headers.iter().skip(self.added_before());
        csv_header(ADDED.into_iter().chain(headers.map(String::as_str)))
    }

    pub fn refused_row(&self, record: Record, cause: Problem) -> RefusedRow {
        let Record { line, mut cells, .. } = record;
        cells.resize(cells.len().max(self.layout.headers.len()), String::new());
        // Apart from the rest of the file and from the options, a date could be read otherwise.
        for (field, cell) in self.layout.fields.iter().zip(&mut cells) {
            if field.is_some_and(Field::is_a_time)
                && let Some(Some(time)) = self.time(cell)
            {
                *cell = time.to_string();
            }
        }
        let added = [line.to_string(), cause.detail.clone()];
        let csv = csv_line(added.iter().chain(cells.iter().skip(self.added_before())));
        RefusedRow { line, cause, csv }
    }

    /// Those of a file that is itself one of refused rows are replaced.
    fn added_before(&self) -> usize {
        let pairs = self.layout.headers.iter().zip(ADDED);
        pairs.take_while(|(header, added)| plain_name(header) == plain_name(added)).count()
    }
}
