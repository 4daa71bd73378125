//! Writing and reading parts of URLs as text, without rebuilding the rest.

use std::borrow::Cow;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const COMPONENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// A code as it stands in its short URL.
pub fn encode_code(code: &str) -> String {
    const PATH: &AsciiSet = &COMPONENT.remove(b'+').remove(b'/');
    utf8_percent_encode(code, PATH).to_string()
}

/// Text as one path segment or query value.
pub fn encode_component(text: &str) -> String {
    utf8_percent_encode(text, COMPONENT).to_string()
}

/// A name or a value of a query string, as text.
pub fn decode_component(text: &str) -> Cow<'_, str> {
    if !text.contains(['%', '+']) {
        return text.into();
    }
    percent_decode_str(&text.replace('+', " ")).decode_utf8_lossy().into_owned().into()
}

/// A query string, without its `?`.
pub fn encode_query(pairs: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>) -> String {
    let pairs = pairs.into_iter();
    let pairs =
        pairs.map(|(name, value)| [name.as_ref(), value.as_ref()].map(encode_component).join("="));
    pairs.collect::<Vec<_>>().join("&")
}

/// The decoded names and values in a query string.
pub fn query_pairs(query: &str) -> impl Iterator<Item = (String, String)> {
    query.split('&').filter(|pair| !pair.is_empty()).map(|pair| {
        let (name, value) = split_pair(pair);
        (decode_component(name).into_owned(), decode_component(value).into_owned())
    })
}

/// Sets one query parameter of a URL, or with an empty value removes it. Every other byte stays.
pub fn with_parameter(url: &str, name: &str, value: &str) -> String {
    let (url, fragment) = url.split_at(url.find('#').unwrap_or(url.len()));
    let (base, query) = url.split_once('?').unwrap_or((url, ""));
    let is_named = |pair: &str| decode_component(split_pair(pair).0) == name;
    let mut pairs: Vec<_> = query.split('&').filter(|_| !query.is_empty()).collect();
    let place = pairs.iter().position(|pair| is_named(pair));
    if place.is_none() && value.is_empty() {
        return format!("{url}{fragment}");
    }
    pairs.retain(|pair| !is_named(pair));
    let pair = encode_query([(name, value)]);
    if !value.is_empty() {
        pairs.insert(place.unwrap_or(pairs.len()), &pair);
    }
    let mark = if pairs.is_empty() { "" } else { "?" };
    format!("{base}{mark}{}{fragment}", pairs.join("&"))
}

/// A parameter's name and value, still encoded.
pub(crate) fn split_pair(pair: &str) -> (&str, &str) {
    pair.split_once('=').unwrap_or((pair, ""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn setting_a_parameter_leaves_the_rest_of_the_url_untouched() {
        let cases = [
            ("https://e.com/a", "x y&z", "https://e.com/a?utm=x%20y%26z"),
            ("https://e.com/a#top?utm=1", "x", "https://e.com/a?utm=x#top?utm=1"),
            ("https://e.com/?q=1+1%2B2&&%7e=|#h", "x", "https://e.com/?q=1+1%2B2&&%7e=|&utm=x#h"),
            ("https://e.com/?a=1&utm=old&b=2&utm=older", "new", "https://e.com/?a=1&utm=new&b=2"),
            ("https://e.com/?utm_more=1&utm=old", "", "https://e.com/?utm_more=1"),
            ("https://e.com/?utm=old#h", "", "https://e.com/#h"),
            ("https://e.com/?%75tm=old&b=2", "new", "https://e.com/?utm=new&b=2"),
            ("https://e.com/?%75tm=old&b=2", "", "https://e.com/?b=2"),
            ("https://e.com/f?", "", "https://e.com/f?"),
        ];
        for (url, value, expected) in cases {
            assert_eq!(with_parameter(url, "utm", value), expected);
        }
    }

    #[test]
    fn a_query_string_is_decoded_exactly_once() {
        let pairs = [("q", "100%25 a+b&c=菜"), ("empty", "")];
        let read: Vec<_> = query_pairs(&encode_query(pairs)).collect();
        assert_eq!(read, pairs.map(|(name, value)| (name.to_owned(), value.to_owned())));
    }
}
