//! Numbers, times and URLs in words.

use model::{Link, Timestamp};
pub use model::{count, number};
use percent_encoding::percent_decode_str;

/// `12.3K`, where room is short. It never rounds up.
pub fn compact(value: u64) -> String {
    let units = [(1_000_000_000, "B"), (1_000_000, "M"), (1000, "K")];
    match units.into_iter().find(|(size, _)| value >= 10_000 && value >= *size) {
        Some((size, unit)) if value < 100 * size && value % size >= size / 10 => {
            format!("{}.{}{unit}", value / size, value % size / (size / 10))
        }
        Some((size, unit)) => format!("{}{unit}", value / size),
        None => number(value),
    }
}

/// `3 days ago`, `in 2 hours`.
pub fn relative(time: Timestamp, now: Timestamp) -> String {
    const UNITS: [(u64, &str); 5] = [
        (365 * 86_400, "year"),
        (30 * 86_400, "month"),
        (86_400, "day"),
        (3600, "hour"),
        (60, "minute"),
    ];
    let ahead = time.as_second() - now.as_second();
    // A little slack, so that what was just set to a day ahead does not read as 23 hours.
    let seconds = ahead.unsigned_abs() + ahead.max(0).unsigned_abs() / 50;
    match UNITS.into_iter().find(|(size, _)| seconds >= *size) {
        Some((size, unit)) if ahead > 0 => format!("in {}", count(seconds / size, unit)),
        Some((size, unit)) => format!("{} ago", count(seconds / size, unit)),
        None if ahead > 5 => "in under a minute".into(),
        None => "just now".into(),
    }
}

/// `in 12 days`, for a link that went to the trash at this time.
pub fn erased_when(trashed_at: Timestamp, now: Timestamp) -> String {
    match model::limits::TRASH_DAYS - (now.as_second() - trashed_at.as_second()) / 86_400 {
        days @ 2.. => format!("in {days} days"),
        _ => "within a day".into(),
    }
}

/// A URL without the parts that say nothing to a reader.
pub fn bare_url(url: &str) -> &str {
    let bare = url.split_once("://").map_or(url, |(_, rest)| rest);
    bare.strip_suffix('/').filter(|host| !host.contains('/')).unwrap_or(bare)
}

/// The start of a destination, with escaped letters shown as letters. If that would show anything
/// else, such as a mark that turns the text's direction, it stays escaped.
pub fn readable_url(url: &str) -> String {
    let bare = bare_url(url);
    let decoded = percent_decode_str(bare).decode_utf8().ok().filter(|decoded| {
        let letters = decoded.chars().filter(|c| !c.is_ascii() && c.is_alphanumeric());
        bare.len() == decoded.len() + 2 * letters.map(char::len_utf8).sum::<usize>()
    });
    decoded.as_deref().unwrap_or(bare).chars().take(200).collect()
}

/// `/menu`, or on another domain `b.example/menu`.
#[cfg(feature = "ssr")]
pub fn short_name(link_name: &str) -> String {
    let (code, domain) = model::split_link_name(link_name);
    format!("{}/{code}", domain.unwrap_or_default())
}

/// A URL's host, with its port.
pub fn host(url: &str) -> &str {
    bare_url(url).split(['/', '?', '#']).next().unwrap_or_default()
}

/// `3 of 10 clicks used`, for a link with a limit.
pub fn limit_used(link: &Link) -> String {
    let (used, limit) = (link.used_clicks.unwrap_or(0), link.options.max_clicks.unwrap_or(0));
    format!("{} of {} used", number(used), count(limit, "click"))
}

/// The URLs in a text, trimmed: one for each line, and more where a line plainly holds several.
pub fn urls(text: &str) -> Vec<&str> {
    let mut urls = Vec::new();
    for line in text.split(['\n', '\r']) {
        let mut rest = line.trim();
        while !rest.is_empty() {
            let (url, next) = split_first_url(rest);
            urls.push(url);
            rest = next;
        }
    }
    urls
}

/// A space may be part of a URL, and so may a comma, above all in its query.
fn split_first_url(line: &str) -> (&str, &str) {
    let is_gap = |c: char| c.is_whitespace() || c == ',' || c == ';';
    let (mut has_host, mut has_query, mut gap) = (false, false, None);
    for (at, c) in line.char_indices() {
        if is_gap(c) {
            let (start, has_space) = gap.unwrap_or((at, false));
            gap = Some((start, has_space || c.is_whitespace()));
            continue;
        }
        if let Some((end, has_space)) = gap.take().filter(|_| has_host) {
            let word = line[at..].split(is_gap).next().unwrap_or_default().to_ascii_lowercase();
            let has_scheme = word.starts_with("http://") || word.starts_with("https://");
            let ending = word.split_once('/').and_then(|(host, _)| host.rsplit_once('.'));
            let is_bare_url = word.starts_with("www.")
                || ending.is_some_and(|(_, it)| {
                    it.len() > 1 && it.bytes().all(|letter| letter.is_ascii_alphabetic())
                });
            if (has_scheme && !has_query) || (has_space && (has_scheme || is_bare_url)) {
                return (&line[..end], &line[at..]);
            }
        }
        has_host |= c == '.' || c == '/';
        has_query |= c == '?' || c == '#';
    }
    (line, "")
}

/// `A` for the first variant.
pub fn letter(index: usize) -> char {
    ('A'..='Z').nth(index).unwrap_or('?')
}

/// A part of a whole, to the nearest percent.
pub fn share(part: u64, whole: u64) -> String {
    match (part * 100 + whole / 2).checked_div(whole).unwrap_or(0) {
        0 if part > 0 => "<1%".into(),
        percent => format!("{percent}%"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_grouped_or_shortened_without_rounding_up() {
        let cases = [
            (0, "0", "0"),
            (9999, "9,999", "9,999"),
            (10_050, "10,050", "10K"),
            (12_399, "12,399", "12.3K"),
            (999_999, "999,999", "999K"),
            (1_250_000, "1,250,000", "1.2M"),
        ];
        for (value, grouped, short) in cases {
            assert_eq!((number(value).as_str(), compact(value).as_str()), (grouped, short));
        }
    }

    #[test]
    fn only_escaped_letters_are_shown_unescaped() {
        assert_eq!(readable_url("https://e.com/%E6%9D%B1%E4%BA%AC"), "e.com/東京");
        for path in ["%E2%80%AEfdp.exe", "a%2Fb", "%E6%9D", "%E6%9D%B1%0A"] {
            assert_eq!(readable_url(&format!("https://e.com/{path}")), format!("e.com/{path}"));
        }
    }

    #[test]
    fn a_line_is_split_only_where_another_url_plainly_starts() {
        for gap in [" ", "\t", "\u{a0}", ",", "; ", " \r\n\n"] {
            let both = format!("https://a.com/x{gap}HTTP://b.com");
            assert_eq!(urls(&both), ["https://a.com/x", "HTTP://b.com"]);
        }
        assert_eq!(urls("a.com/?x, b.com/y www.c.com"), ["a.com/?x", "b.com/y", "www.c.com"]);
        let single = [
            "https://a.com/annual report.pdf",
            "https://a.com/notes v1.2/first",
            "https://a.com/?compare=https://b.com,https://c.com",
            "https://archive.org/web/2020/https://b.com/",
            "https://a.com/@52.5,13.4z/data,",
            "See https://a.com/",
        ];
        for url in single {
            assert_eq!(urls(url), [url]);
        }
    }

    #[test]
    fn times_are_worded_in_their_largest_unit() {
        let at = |seconds: i64| Timestamp::from_second(1_800_000_000 + seconds).unwrap();
        let cases = [
            (1, "just now"),
            (-59, "just now"),
            (-60, "1 minute ago"),
            (-7300, "2 hours ago"),
            (86_390, "in 1 day"),
        ];
        for (seconds, words) in cases {
            assert_eq!(relative(at(seconds), at(0)), words);
        }
    }
}
