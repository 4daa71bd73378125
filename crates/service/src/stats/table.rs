//! Writes rows as CSV or as JSON Lines.

use std::borrow::Cow;

use bytes::Bytes;
use link_files::guard;
use serde::{Serialize, Serializer};

use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExportFormat {
    Csv,
    JsonLines,
}

#[derive(Clone, Serialize)]
#[serde(untagged)]
pub enum Value<'a> {
    Text(Option<Cow<'a, str>>),
    Number(u64),
    Flag(bool),
}

impl<'a> Value<'a> {
    pub fn text(text: impl Into<Cow<'a, str>>) -> Self {
        Self::Text(Some(text.into()))
    }
}

#[derive(Clone)]
pub struct Table {
    pub format: ExportFormat,
    pub columns: Vec<&'static str>,
}

impl Table {
    /// What comes before the first row.
    pub fn header(&self) -> Bytes {
        match self.format {
            ExportFormat::Csv => format!("{}\n", self.columns.join(",")).into(),
            ExportFormat::JsonLines => Bytes::new(),
        }
    }

    pub fn rows<'a>(&self, rows: impl Iterator<Item = Vec<Value<'a>>>) -> Result<Bytes> {
        let mut bytes = Vec::new();
        match self.format {
            ExportFormat::Csv => {
                let mut csv = csv::Writer::from_writer(&mut bytes);
                for row in rows {
                    csv.write_record(row.iter().map(cell)).map_err(Error::internal)?;
                }
                csv.flush().map_err(Error::internal)?;
            }
            ExportFormat::JsonLines => {
                for row in rows {
                    let mut json = serde_json::Serializer::new(&mut bytes);
                    json.collect_map(self.columns.iter().zip(row)).map_err(Error::internal)?;
                    bytes.push(b'\n');
                }
            }
        }
        Ok(bytes.into())
    }
}

fn cell(value: &Value<'_>) -> String {
    match value {
        // A spreadsheet would run it as a formula, and visitors choose some of this text.
        Value::Text(text) => guard(text.as_deref().unwrap_or_default()).into_owned(),
        Value::Number(number) => number.to_string(),
        Value::Flag(flag) => flag.to_string(),
    }
}
