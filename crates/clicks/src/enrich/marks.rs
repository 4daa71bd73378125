//! Looks for many pieces of text in one pass.

use aho_corasick::{AhoCorasick, AhoCorasickKind};

/// Names, each with the marks that give it away, the most telling first.
pub struct Marks {
    finder: AhoCorasick,
    names: Vec<&'static str>,
}

impl Marks {
    /// A row is a name, and its marks with `|` between them.
    pub fn new(rows: &[(&'static str, &str)]) -> Self {
        let (names, marks): (Vec<_>, Vec<_>) = rows
            .iter()
            .flat_map(|&(name, marks)| marks.split('|').map(move |mark| (name, mark)))
            .unzip();
        // A DFA would be a little quicker, in many times the memory.
        let finder = AhoCorasick::builder().kind(Some(AhoCorasickKind::ContiguousNFA)).build(marks);
        Self { finder: finder.expect("a few hundred short marks fit"), names }
    }

    /// The name in the first row that has a mark in `text`.
    pub fn first_in(&self, text: &str) -> Option<&'static str> {
        let first = self.finder.find_overlapping_iter(text).map(|found| found.pattern()).min()?;
        Some(self.names[first.as_usize()])
    }
}
