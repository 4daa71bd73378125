//! Tells a link's JSON record from what an API wraps around it.

use serde_json::Value;

use crate::{
    fields::{Field, plain_name},
    values::is_a_url,
};

/// The keys under which APIs put their links, some of which could also name a field.
pub const WRAPPERS: [&str; 7] = ["data", "links", "link", "shorturls", "urls", "items", "results"];

/// Where a link is expected, anything else is a row to refuse.
pub fn is_a_row(value: &Value, is_expected: bool) -> bool {
    // phpMyAdmin, the usual way out of YOURLS, puts these beside the table.
    let is_a_caption = matches!(value["type"].as_str(), Some("header" | "database"));
    (is_expected && !is_a_caption) || is_a_link(value)
}

fn is_a_link(value: &Value) -> bool {
    let mut members = value.as_object().into_iter().flatten();
    members.any(|(key, value)| value.is_string() && Field::of(key) == Some(Field::LongUrl))
}

pub fn wraps_links(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(holds_links) || are_urls(items),
        Value::Object(members) => members.iter().any(|(key, inner)| wraps(value, key, inner)),
        _ => false,
    }
}

fn holds_links(value: &Value) -> bool {
    is_a_link(value) || wraps_links(value)
}

fn wraps(object: &Value, key: &str, inner: &Value) -> bool {
    if !(inner.is_array() || inner.is_object()) || !may_wrap(key) {
        return false;
    }
    if holds_links(inner) {
        // An answer may give its own URL, and a link may list the API's URLs under `links`.
        return !is_a_link(object) || (inner.is_array() && key == "data");
    }
    let is_empty = inner.as_array().is_some_and(Vec::is_empty);
    is_empty && WRAPPERS.contains(&plain_name(key).as_str()) && !is_a_link(object)
}

/// A row such as `["https://…", "code"]` is not a list of links.
fn are_urls(items: &[Value]) -> bool {
    items.iter().filter(|item| item.as_str().is_some_and(is_a_url)).count() * 2 > items.len()
}

pub fn may_wrap(key: &str) -> bool {
    Field::of(key).is_none() || WRAPPERS.contains(&plain_name(key).as_str())
}
