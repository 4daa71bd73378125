//! What a dry run must remember, because its earlier rows were not stored: their codes, and
//! what they would have left of the quota.

use std::path::Path;

use link_files::ParsedCode;
use model::{NewLink, Problem, ProblemCode, Quota};

use super::code_table::{CodeTable, Key};
use crate::{
    Error, Result,
    links::{ImportOutcome, Imported, row_hash},
    policy::Destination,
    settings::Settings,
    stored_link::Code,
};

pub struct DryRun {
    /// With the hash of each one's destination.
    codes: CodeTable,
    quota: Quota,
}

/// The codes that a row wants.
pub struct Claims {
    codes: Vec<Key>,
    destination: u32,
}

impl DryRun {
    pub fn new(folder: &Path, rows: u64, quota: Quota) -> Result<Self> {
        Ok(Self { codes: CodeTable::new(folder, rows)?, quota })
    }

    pub fn claims(&self, link: &Imported, codes: &[ParsedCode], settings: &Settings) -> Claims {
        let new = &link.new;
        let url = Destination::parse(&new.long_url, settings);
        let url = url.as_ref().map_or(new.long_url.as_str(), Destination::as_str);
        let mut codes: Vec<_> =
            codes.iter().map(|code| self.codes.key(&Code::from(code))).collect();
        if codes.is_empty() {
            // Rows that say the same are given the same code.
            let new = NewLink { long_url: url.to_owned(), ..new.clone() };
            codes.push(self.codes.key_of((format!("{new:?}"), link.created_at)));
        }
        Claims { codes, destination: row_hash(url, None) }
    }

    /// What would become of a row, given what the store alone makes of it. The outer error is
    /// the disk's.
    pub fn decide(
        &mut self,
        claims: &Claims,
        alone: ImportOutcome,
    ) -> Result<Result<ImportOutcome>> {
        let mut outcome = alone;
        for (index, &code) in claims.codes.iter().enumerate() {
            let Some(destination) = self.codes.find(code)? else { continue };
            if destination != claims.destination || (index > 0 && outcome == ImportOutcome::Created)
            {
                let detail = "An earlier row of the file has this code. Choose another.";
                return Ok(Err(Problem::new(ProblemCode::AliasTaken, detail).at("alias").into()));
            }
            if outcome == ImportOutcome::Created {
                outcome = ImportOutcome::Present;
            }
        }
        if outcome == ImportOutcome::Created {
            if let Some(limit) = self.quota.limit.filter(|&limit| self.quota.used >= limit) {
                let detail = format!(
                    "Your quota of {limit} new links a day would be used up before this row. \
                     The count starts again at midnight UTC."
                );
                return Ok(Err(Error::new(ProblemCode::QuotaExceeded, detail)));
            }
            self.quota.used += 1;
        }
        for &code in &claims.codes {
            // A full page forgets the code, and the import itself still refuses its repeat.
            self.codes.insert(code, claims.destination)?;
        }
        Ok(Ok(outcome))
    }
}
