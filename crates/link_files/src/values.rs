//! Numbers, flags and lists as people and spreadsheets write them.

use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

/// In lower case, with full-width digits, no-break spaces and the like made plain.
pub fn normalized(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    text.nfkc().flat_map(char::to_lowercase).collect()
}

/// Whether the cell says, in effect, that it is empty.
pub fn is_nothing(text: &str) -> bool {
    const WORDS: [&str; 10] = ["", "-", "–", "—", "null", "\\n", "none", "never", "n/a", "nan"];
    WORDS.iter().any(|word| text.eq_ignore_ascii_case(word))
}

/// Whether it is meant as a URL. It may still be refused as one.
pub fn is_a_url(text: &str) -> bool {
    let text = text.trim_start_matches('<');
    let is_name = |part: &str| {
        !part.is_empty() && part.chars().all(|c| c.is_alphanumeric() || "-+".contains(c))
    };
    if text.split_once("://").is_some_and(|(scheme, _)| is_name(scheme)) {
        return true;
    }
    let host = text.trim_start_matches("//").split(['/', '?', '#', ':']).next().unwrap_or_default();
    host.rsplit_once('.').is_some_and(|(labels, top)| {
        labels.split('.').all(is_name) && top.len() > 1 && top.chars().all(char::is_alphabetic)
    })
}

/// Whether a word may be a URL, even a mistyped one.
pub fn is_like_a_url(word: &str) -> bool {
    let has_a_host = |host: &str| host.contains('.') && host.contains(char::is_alphabetic);
    word.contains(":/")
        || word.starts_with("www.")
        || (word.contains('/') && word.split('/').rev().skip(1).any(has_a_host))
}

/// Counts are whole, so `1,204` and `1.204` can only mean the same.
pub fn count(text: &str) -> Option<u64> {
    if let Ok(number) = text.parse() {
        return Some(number);
    }
    let text = normalized(text);
    if text.contains('e') {
        let number: f64 = text.replace(',', ".").parse().ok()?;
        return (number.fract() == 0.0 && (0.0..9e15).contains(&number)).then_some(number as u64);
    }
    let mut groups: Vec<_> = text.split([',', '.', ' ', '\'', '’', '_']).collect();
    if groups.iter().any(|group| group.is_empty() || !group.bytes().all(|b| b.is_ascii_digit())) {
        return None;
    }
    let is_no_fraction = |last: &&str| last.len() != 3 && last.bytes().all(|byte| byte == b'0');
    if groups.len() > 1 && groups.last().is_some_and(is_no_fraction) {
        groups.pop();
    }
    let is_grouped = match groups[..] {
        // India has groups of two before the last.
        [first, ref middle @ .., last] => {
            let is_a_start = first.len() <= 3 && !first.starts_with('0');
            is_a_start && last.len() == 3 && middle.iter().all(|group| matches!(group.len(), 2 | 3))
        }
        _ => true,
    };
    groups.concat().parse().ok().filter(|_| is_grouped)
}

pub fn flag(text: &str) -> Option<bool> {
    match keyword(text).as_str() {
        "true" | "yes" | "y" | "t" | "on" | "x" | "1" | "1.0" | "wahr" | "vrai" => Some(true),
        "false" | "no" | "n" | "f" | "off" | "0" | "0.0" | "falsch" | "faux" => Some(false),
        _ => None,
    }
}

pub fn keyword(text: &str) -> String {
    let mut word = normalized(text);
    word.truncate(word.trim_end_matches('.').len());
    word
}

/// The items of a JSON list, or else the parts between the separators.
pub fn list(text: &str, separators: &[char]) -> Vec<Value> {
    let json = text.starts_with('[').then(|| serde_json::from_str(text).ok()).flatten();
    json.unwrap_or_else(|| {
        let parts = text.split(separators).map(str::trim).filter(|part| !part.is_empty());
        parts.map(Value::from).collect()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_count_is_read_however_its_thousands_are_marked() {
        let spellings = [
            "1204",
            "1,204",
            "1.204",
            "1 204",
            "1\u{A0}204",
            "1\u{202F}204",
            "1'204",
            "1’204",
            "1204.0",
            "1,204.00",
            "1.204,00",
            "1.204e3",
            "1,204E+03",
            "１２０４",
        ];
        for text in spellings {
            assert_eq!(count(text), Some(1204), "{text}");
        }
        assert_eq!(count("12,34,567"), Some(1_234_567));
        assert_eq!(count("1.000"), Some(1000));
    }

    #[test]
    fn what_is_not_a_whole_count_is_not_rounded_into_one() {
        let spellings =
            ["12.5", "1,20", "0.500", "1234.567", "-3", "1.2k", "1e-1", "1e99", "about 7", "1,,2"];
        for text in spellings {
            assert_eq!(count(text), None, "{text}");
        }
    }
}
