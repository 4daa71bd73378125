//! Warns of columns that are left out, and might have changed what a link does.
//!
//! What an unknown column means cannot be told, so each one counts unless it is known to be harmless.

use std::{collections::BTreeMap, sync::LazyLock};

use foldhash::HashSet;
use model::utm;

use crate::{
    fields::{Field, plain_name},
    layout::{Cells, Layout},
    record::{Record, quoted},
    values::{flag, is_nothing},
};

/// They say who made a link or how it is filed, shown or counted.
const HARMLESS: &str = "no nr number row line line_text refused_line refused_because ip \
    ip_address owner creator author user username created_by updated_by folder group campaign \
    category project workspace updated updated_at modified modified_at date_modified last_edit \
    last_modified last_updated last_clicked last_clicked_at last_click_date last_visit \
    recent_clicks leads conversions sales sale_amount sessions version broken broken_since trashed_at favourite \
    is_custom is_api long_url_hash qr_code image video favicon crawlable do_index public_stats \
    track_conversion webhook_ids";
/// The same for the parts of a JSON object, as in `visitsSummary.bots`.
const HARMLESS_OBJECTS: [&str; 5] =
    ["visitsSummary.", "references.", "user.", "creator.", "folder."];
/// Switched off, these leave a link as it is here.
const HARMLESS_WHEN_OFF: &str = "cloaking rewrite proxy unsafe include_subdomains";

/// By index.
#[derive(Default)]
pub struct IgnoredColumns(BTreeMap<usize, Column>);

struct Column {
    relevance: Relevance,
    rows: u64,
    first_line: u64,
}

#[derive(Clone, Copy)]
enum Relevance {
    Never,
    WhenOn,
    /// An id may be the code.
    WithoutCodes,
    Always,
}

impl IgnoredColumns {
    pub fn note(&mut self, layout: &Layout, record: &Record, cells: &Cells<'_>) {
        for (at, text) in record.cells.iter().enumerate() {
            // Of two columns for one field, a row uses one.
            let field = layout.fields.get(at).copied().flatten();
            let is_used = match field.filter(|field| Field::UTM.contains(field)) {
                Some(field) => {
                    utm::value(cells.get(Field::LongUrl).unwrap_or_default(), field.name()) == *text
                }
                None => cells.get(field.unwrap_or(Field::LongUrl)) == Some(text.as_str()),
            };
            if is_used
                || is_nothing(text)
                || text == "{}"
                || field.is_some_and(Field::only_describes)
            {
                continue;
            }
            let column = self.0.entry(at).or_insert_with(|| Column {
                relevance: relevance(layout.headers.get(at).map_or("", String::as_str)),
                rows: 0,
                first_line: 0,
            });
            let counts = match column.relevance {
                Relevance::Never => false,
                Relevance::WhenOn => flag(text) != Some(false),
                Relevance::WithoutCodes => !has_codes(layout),
                Relevance::Always => true,
            };
            if counts {
                column.rows += 1;
                if column.rows == 1 {
                    column.first_line = record.line;
                }
            }
        }
    }

    /// They quote no value, since it may be a secret.
    pub fn warnings(&self, layout: &Layout, apply_utm: bool) -> Vec<String> {
        let is_utm = |at: usize| {
            layout.fields.get(at).copied().flatten().is_some_and(|it| Field::UTM.contains(&it))
        };
        let advice = match has_codes(layout) {
            true => "",
            false => " If it holds the codes, name it short_code: these links get new ones.",
        };
        let warning = |(&at, column): (&usize, &Column)| {
            let name = match layout.headers.get(at).filter(|header| !header.is_empty()) {
                Some(header) => format!("The column {}", quoted(header)),
                None => format!("Column {}, which has no header,", at + 1),
            };
            let place = match column.rows {
                1 => format!("on line {}", column.first_line),
                rows => format!("in {rows} rows, from line {}", column.first_line),
            };
            if is_utm(at) {
                return format!(
                    "{name} has a value that is left out {place}. To put it on the destination, \
                     choose to apply UTM columns."
                );
            }
            format!(
                "{name} has a value that is left out {place}. If it decided where a link leads or \
                 whether it works, the link now behaves differently.{advice}"
            )
        };
        self.0
            .iter()
            .filter(|(at, column)| column.rows > 0 && !(apply_utm && is_utm(**at)))
            .map(warning)
            .collect()
    }
}

fn has_codes(layout: &Layout) -> bool {
    [Field::Code, Field::ShortUrl, Field::OtherCodes].iter().any(|&field| layout.has(field))
}

fn relevance(header: &str) -> Relevance {
    fn names(list: &str) -> HashSet<String> {
        list.split(' ').map(plain_name).collect()
    }
    static NEVER: LazyLock<HashSet<String>> = LazyLock::new(|| names(HARMLESS));
    static WHEN_ON: LazyLock<HashSet<String>> = LazyLock::new(|| names(HARMLESS_WHEN_OFF));

    let name = plain_name(header);
    let is_an_id = ["_id", "Id", " id", " ID"].iter().any(|end| header.ends_with(end))
        || matches!(&*name, "id" | "uuid");
    if NEVER.contains(&name)
        || header == "#"
        || HARMLESS_OBJECTS.iter().any(|start| header.starts_with(start))
        || Field::of(header).is_some_and(Field::only_describes)
    {
        Relevance::Never
    } else if is_an_id {
        Relevance::WithoutCodes
    } else if WHEN_ON.contains(&name) {
        Relevance::WhenOn
    } else {
        Relevance::Always
    }
}
