//! Makes the rows that were read ready to be stored, by the options and by the rest of the file.

use std::{collections::HashSet, ops::ControlFlow};

use link_files::{ImportFile, ParsedRow, Record, RowDetails};
use model::transfer::{ImportPreview, ImportSource};

use super::{
    domains::CodesByDomain,
    parsed::{give_codes, imported},
};
use crate::{
    Result,
    links::{Imported, RowContext},
    settings::Settings,
    stored_link::Code,
};

pub struct Row {
    pub record: Record,
    pub parsed_row: ParsedRow,
    /// `None` for a row that is no link, and once it has been taken to be stored.
    pub link: Option<Imported>,
    pub origin: RowContext,
    /// Of codes that it leaves to other rows.
    pub warnings: Vec<String>,
}

/// Its methods block.
pub struct Rows {
    links: ImportFile,
    preparation: Preparation,
}

struct Preparation {
    codes: Option<CodesByDomain>,
    any_case: bool,
    includes_clicks_here: bool,
}

impl Rows {
    pub fn new(
        mut links: ImportFile,
        preview: &ImportPreview,
        any_case: bool,
        settings: &Settings,
    ) -> Result<Self> {
        let codes = CodesByDomain::collect(&mut links, preview.rows, any_case, settings)?;
        // An export of ours that has lost some columns still has our name for the count.
        let includes_clicks_here = preview.source == ImportSource::Yourl
            || preview.columns.iter().any(|column| column.header == "click_count");
        Ok(Self { links, preparation: Preparation { codes, any_case, includes_clicks_here } })
    }

    /// Hands over the rows in batches, until `take` says that it wants no more.
    pub fn read(mut self, mut take: impl FnMut(Vec<Row>) -> bool) -> Result<()> {
        let mut outcome = Ok(true);
        self.links.read(&mut |batch| {
            let prepare = |(record, parsed_row)| self.preparation.row(record, parsed_row);
            outcome = batch.into_iter().map(prepare).collect::<Result<_>>().map(&mut take);
            match outcome {
                Ok(true) => ControlFlow::Continue(()),
                _ => ControlFlow::Break(()),
            }
        })?;
        outcome.map(drop)
    }
}

impl Preparation {
    fn row(&self, record: Record, mut parsed_row: ParsedRow) -> Result<Row> {
        let mut origin =
            RowContext { includes_clicks_here: self.includes_clicks_here, ..RowContext::default() };
        let (mut link, mut warnings) = (None, Vec::new());
        if let ParsedRow::Link(parsed, details) = &mut parsed_row {
            let link = link.insert(imported(std::mem::take(&mut **parsed), &details.codes));
            if let Some(codes) = &self.codes {
                warnings = codes.settle(details, &mut origin)?;
            }
            if self.any_case {
                ignore_case(details);
            }
            if self.any_case || !warnings.is_empty() {
                give_codes(link, &details.codes);
            }
        }
        Ok(Row { record, parsed_row, link, origin, warnings })
    }
}

fn ignore_case(RowDetails { codes, .. }: &mut RowDetails) {
    let mut seen = HashSet::new();
    codes.retain(|code| seen.insert(Code::from(code).folded()));
    codes.iter_mut().for_each(|code| code.is_caseless = true);
}
