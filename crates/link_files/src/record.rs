//! What every format of file is first read into.

use std::ops::ControlFlow;

use model::{
    Problem, ProblemCode,
    transfer::{CELL_BYTES, ROW_BYTES},
};

use crate::Error;

/// A row's cells as text: trimmed, and without a formula guard.
#[derive(Clone, Debug, Default)]
pub struct Record {
    pub line: u64,
    pub cells: Vec<String>,
    /// Why its cells cannot be trusted.
    pub problem: Option<Problem>,
    /// What had to be assumed in reading them.
    pub warning: Option<String>,
}

/// Takes a file's records in order, until it breaks.
pub type OnRecord<'a> = &'a mut dyn FnMut(Record) -> ControlFlow<()>;

impl Record {
    pub fn new(line: u64, cells: Vec<String>) -> Self {
        let longest = cells.iter().map(String::len).max().unwrap_or(0);
        let problem = (longest > CELL_BYTES).then(|| {
            let detail = format!("A cell has {longest} bytes; the limit is {CELL_BYTES}.");
            Problem::new(ProblemCode::TooLarge, detail)
        });
        Self { line, cells, problem, warning: None }
    }

    /// It keeps no cells, so that a part of it cannot later pass for the whole.
    pub fn too_large(line: u64) -> Self {
        let detail = format!("The row has more than {ROW_BYTES} bytes, which is the limit.");
        Self { line, problem: Some(Problem::new(ProblemCode::TooLarge, detail)), ..Self::default() }
    }

    pub fn with_problem(self, detail: impl Into<String>) -> Self {
        Self { problem: Some(Problem::new(ProblemCode::InvalidInput, detail)), ..self }
    }

    /// Its problem, as the reason to refuse the whole file.
    pub fn as_failure(&self) -> Option<Error> {
        let problem = self.problem.as_ref()?;
        Some(Problem::new(problem.code, format!("Line {}: {problem}", self.line)).at("file").into())
    }

    pub fn is_blank(&self) -> bool {
        self.problem.is_none() && self.width() == 0
    }

    /// The number of cells, less the empty ones at the end.
    pub fn width(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    pub fn bytes(&self) -> usize {
        self.cells.iter().map(|cell| cell.len() + size_of::<String>()).sum()
    }
}

/// The start of a file's text, fit to stand in a message.
pub fn quoted(text: &str) -> String {
    let mut chars = text.chars().map(|c| if c.is_control() { '\u{FFFD}' } else { c });
    let start: String = chars.by_ref().take(60).collect();
    format!("“{start}{}”", if chars.next().is_some() { "…" } else { "" })
}
