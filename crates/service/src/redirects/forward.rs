//! Hands a visitor's path and query on to the destination, byte for byte.

use model::{decode_component, limits};
use percent_encoding::percent_decode_str;

use crate::Result;

/// The query that a QR code adds to its short URL, so that a scan is told from a click.
pub const QR_MARK: &str = "qr";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unforwardable {
    /// The path has a dot segment, in some spelling.
    Climbs,
    TooLong,
}

/// `rest` is what follows the code and its slash, and `query` what follows the `?`, both as they
/// came. A destination that gets a `rest` must have a host.
pub fn forward(
    destination: &str,
    rest: Option<&str>,
    query: Option<&str>,
) -> Result<String, Unforwardable> {
    let (rest, query) = (rest.unwrap_or_default(), query.unwrap_or_default());
    if rest.len() + query.len() > limits::FORWARDED_BYTES {
        return Err(Unforwardable::TooLong);
    }
    if has_dot_segment(rest) {
        return Err(Unforwardable::Climbs);
    }
    let (url, fragment) = destination.split_at(destination.find('#').unwrap_or(destination.len()));
    let (base, own) = url.split_at(url.find('?').unwrap_or(url.len()));

    let mut location = String::with_capacity(destination.len() + rest.len() + query.len() + 2);
    location += base;
    if !rest.is_empty() {
        location += if base.ends_with('/') { "" } else { "/" };
        location += rest;
    }
    location += own;
    let own_names: Vec<_> = pairs(own.get(1..).unwrap_or_default()).map(name).collect();
    let mut joint = match own {
        "" => "?",
        _ if own == "?" || own.ends_with('&') => "",
        _ => "&",
    };
    for pair in pairs(query).filter(|pair| *pair != QR_MARK && !own_names.contains(&name(pair))) {
        location += std::mem::replace(&mut joint, "&");
        location += pair;
    }
    Ok(location + fragment)
}

fn pairs(query: &str) -> impl Iterator<Item = &str> {
    query.split('&').filter(|pair| !pair.is_empty())
}

fn name(pair: &str) -> std::borrow::Cow<'_, str> {
    decode_component(pair.split('=').next().unwrap_or_default())
}

/// Browsers take `%2e` for a dot and `\` for a slash, and some servers also decode `%2f` or
/// drop what follows a `;`.
fn has_dot_segment(path: &str) -> bool {
    let path = percent_decode_str(path).decode_utf8_lossy();
    path.split(['/', '\\']).any(|segment| matches!(segment.split(';').next(), Some("." | "..")))
}
