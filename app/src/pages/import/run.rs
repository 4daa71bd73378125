//! What one pass over a file, a trial or the real one, has told so far.

use js_sys::Array;
use model::{
    LinkChange, Problem,
    transfer::{
        ImportPreview, ImportProgress, ImportSummary, ImportWarning, RefusedRow, UpdatedRow,
    },
};
use serde::Deserialize;
use serde_json::from_slice;

/// Notes of each kind that the page lists. The download has every refused row.
pub const LISTED_NOTES: usize = 50;

pub const LISTED_CHANGES: usize = 1000;

#[derive(Default)]
pub struct Run {
    pub is_real: bool,
    /// The id of a real one's job, once its file has been taken.
    pub job: Option<String>,
    pub is_stopping: bool,
    pub preview: Option<ImportPreview>,
    pub done: u64,
    /// Refused rows, skipped ones, warnings about rows, and warnings about the file.
    pub notes: [Vec<Note>; 4],
    pub changes: Vec<LinkChange>,
    pub summary: Option<ImportSummary>,
    pub failure: Option<Problem>,
    /// The address of the file of refused rows.
    pub download: Option<String>,
}

pub struct Note {
    pub line: Option<u64>,
    pub text: String,
}

/// Read before the rest, since serde's code for a tagged enum is several times larger.
#[derive(Deserialize)]
struct Head {
    event: String,
    cause: Option<Problem>,
}

impl Run {
    pub fn is_over(&self) -> bool {
        self.summary.is_some() || self.failure.is_some()
    }

    pub fn is_uploading(&self) -> bool {
        self.is_real && self.job.is_none() && !self.is_over()
    }

    /// `refused` gathers the pieces of the file of refused rows, outside WASM's memory.
    pub fn read_event(&mut self, line: &[u8], refused: &Array) -> serde_json::Result<()> {
        let Head { event, cause } = from_slice(line)?;
        match event.as_str() {
            "started" => {
                let preview: ImportPreview = from_slice(line)?;
                refused.push(&preview.refused_header.as_str().into());
                // After a lost connection, a job's events come again from their start.
                (self.preview, self.notes, self.changes) =
                    (Some(preview), Default::default(), Vec::new());
            }
            "progress" => self.done = from_slice::<ImportProgress>(line)?.done,
            "refused" | "skipped" => {
                let row: RefusedRow = from_slice(line)?;
                if event == "refused" {
                    refused.push(&row.csv.into());
                }
                self.note(usize::from(event == "skipped"), Some(row.line), row.cause.detail);
            }
            "warning" => {
                let warning: ImportWarning = from_slice(line)?;
                self.note(if warning.line.is_some() { 2 } else { 3 }, warning.line, warning.detail);
            }
            "updated" => {
                let room = LISTED_CHANGES - self.changes.len();
                self.changes.extend(from_slice::<UpdatedRow>(line)?.changes.into_iter().take(room));
            }
            "finished" => self.summary = Some(from_slice(line)?),
            "failed" => self.failure = cause,
            _ => {}
        }
        Ok(())
    }

    fn note(&mut self, kind: usize, line: Option<u64>, text: String) {
        if self.notes[kind].len() < LISTED_NOTES {
            self.notes[kind].push(Note { line, text });
        }
    }
}
