//! Settles which row gets a code that a file has on several domains.
//!
//! A row on a domain that is not served here goes to the default one, but only with the codes
//! that no row of the default domain has, wherever in the file that row stands.

use std::ops::ControlFlow;

use link_files::{ImportFile, ParsedCode, ParsedRow, Record, RowDetails, RowReader, quoted};
use model::{Problem, ProblemCode};

use super::code_table::CodeTable;
use crate::{
    Result,
    links::{RowContext, row_hash},
    policy::Destination,
    settings::Settings,
    stored_link::Code,
};

/// The codes of a file that names a domain besides the default one. Its methods block.
pub struct CodesByDomain {
    /// With each one's line.
    on_default: CodeTable,
    /// As they would be on the default domain, with the [`row_hash`] of each one's row.
    elsewhere: CodeTable,
    any_case: bool,
}

impl CodesByDomain {
    /// `None` if every code is on the default domain.
    pub fn collect(
        links: &mut ImportFile,
        rows: u64,
        any_case: bool,
        settings: &Settings,
    ) -> Result<Option<Self>> {
        let (reader, mut has_others) = (links.reader.clone(), false);
        links.read(&mut |batch| {
            has_others |= batch.iter().any(|(record, parsed_row)| {
                codes_of(&reader, record, parsed_row).iter().any(|(_, is_default)| !is_default)
            });
            if has_others { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        if !has_others {
            return Ok(None);
        }
        let table = || CodeTable::new(&settings.spool_dir, rows);
        let this = Self { on_default: table()?, elsewhere: table()?, any_case };
        let mut outcome = Ok(());
        links.read(&mut |batch| {
            outcome = batch.iter().try_for_each(|(record, parsed_row)| {
                this.note(record.line, parsed_row, codes_of(&reader, record, parsed_row), settings)
            });
            if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        outcome.map(|()| Some(this))
    }

    fn note(
        &self,
        line: u64,
        parsed_row: &ParsedRow,
        codes: Vec<(ParsedCode, bool)>,
        settings: &Settings,
    ) -> Result<()> {
        for (code, is_default) in codes {
            let code = self.on_default_domain(&code);
            if is_default {
                let line = u32::try_from(line).unwrap_or(u32::MAX);
                self.on_default.insert(self.on_default.key(&code), line)?;
            } else if let ParsedRow::Link(link, _) = parsed_row
                && let Ok(url) = Destination::parse(&link.new.long_url, settings)
            {
                let row = row_hash(url.as_str(), link.created_at);
                self.elsewhere.insert(self.elsewhere.key(&code), row)?;
            }
        }
        Ok(())
    }

    /// Takes from a row the codes that it must leave to another, and returns a warning for each.
    pub fn settle(&self, details: &mut RowDetails, origin: &mut RowContext) -> Result<Vec<String>> {
        let (mut kept, mut warnings) = (Vec::new(), Vec::new());
        let codes = std::mem::take(&mut details.codes);
        for (index, (code, foreign)) in codes.into_iter().zip(&details.foreign_hosts).enumerate() {
            let plain = self.on_default_domain(&code);
            if foreign.is_none() && code.domain.is_none() {
                if index == 0 {
                    origin.rival = self.elsewhere.find(self.elsewhere.key(&plain))?;
                }
                origin.stand_ins.push(plain);
            } else if let Some(line) = self.on_default.find(self.on_default.key(&plain))? {
                if let Some(host) = foreign {
                    warnings.push(format!(
                        "The code {} is on {}, which this server does not serve, and line {line} \
                         has it on the default domain. Add the domain and import again, or choose \
                         another code.",
                        quoted(&code.text),
                        quoted(host),
                    ));
                    continue;
                }
            } else {
                origin.stand_ins.push(plain);
            }
            kept.push(code);
        }
        if kept.is_empty() {
            let refusal = |detail| Problem::new(ProblemCode::AliasTaken, detail).at("alias");
            origin.refusal = warnings.pop().map(refusal);
        }
        if kept.iter().all(|code| code.domain.is_none()) {
            origin.stand_ins.clear();
        }
        details.codes = kept;
        Ok(warnings)
    }

    fn on_default_domain(&self, code: &ParsedCode) -> Code {
        Code {
            domain: None,
            is_caseless: code.is_caseless || self.any_case,
            text: code.text.clone(),
        }
    }
}

/// Each with whether it is the default domain's. A row that cannot be read has its codes too, so
/// that they are still free once it has been fixed.
fn codes_of(
    reader: &RowReader,
    record: &Record,
    parsed_row: &ParsedRow,
) -> Vec<(ParsedCode, bool)> {
    let paired = |codes: &[ParsedCode], hosts: &[Option<String>]| -> Vec<(ParsedCode, bool)> {
        let pairs = codes.iter().zip(hosts);
        pairs.map(|(code, host)| (code.clone(), host.is_none() && code.domain.is_none())).collect()
    };
    match parsed_row {
        ParsedRow::Link(_, details) => paired(&details.codes, &details.foreign_hosts),
        _ => {
            let found = reader.codes(record);
            paired(&found.codes, &found.foreign_hosts)
        }
    }
}
