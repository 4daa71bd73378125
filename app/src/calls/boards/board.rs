//! What a board shows.
//!
//! The server words each in this one shape, so that the WASM needs one list and one form for all.

use model::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Board {
    pub label: String,
    /// What it is for.
    pub about: String,
    /// The address and the label of a related list.
    pub see_also: Option<(String, String)>,
    /// The label of its search field; empty if it has none.
    pub search: String,
    /// The last is the main one.
    pub forms: Vec<Form>,
    pub rows: Vec<Row>,
    /// What to say when there are no rows.
    pub empty: String,
    pub next_cursor: Option<String>,
    pub now: Timestamp,
}

#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Row {
    /// Sets it apart from a row that reads the same.
    pub id: String,
    pub title: String,
    /// Where its title leads, by a new page load.
    pub href: Option<String>,
    pub badges: Vec<String>,
    /// A badge for a state that keeps something from working.
    pub alarm: Option<String>,
    /// Cut short if they are long.
    pub lines: Vec<String>,
    /// An address, with a button that copies it.
    pub url: Option<String>,
    /// Someone's own words, shown whole.
    pub quote: Option<String>,
    /// The small print, which leads up to `time`.
    pub note: String,
    pub time: Option<Timestamp>,
    pub forms: Vec<Form>,
}

/// A button, and the dialog that it opens. With no `title` it acts at once.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Form {
    pub verb: String,
    /// What it acts on.
    pub subject: String,
    pub label: String,
    pub title: String,
    pub about: String,
    pub inputs: Vec<Input>,
    pub is_destructive: bool,
}

#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Input {
    pub name: String,
    pub label: String,
    /// An input's `type`, or `textarea`. With `choices` it is a select. A checkbox with any
    /// `value` is ticked.
    pub kind: String,
    pub value: String,
    pub hint: String,
    pub is_required: bool,
    /// Values with their labels.
    pub choices: Vec<(String, String)>,
}

/// Tells a page's forms apart, and so where a refusal belongs when there is no script.
pub fn form_id(verb: &str, subject: &str) -> String {
    format!("{verb}-{}", model::encode_component(subject))
}
