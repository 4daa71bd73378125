//! Times as people and spreadsheets write them.

use jiff::{
    SignedDuration, Timestamp,
    civil::{Date, DateTime, Time},
    tz::{Offset, TimeZone},
};
use model::transfer::DateOrder;

use crate::values::{is_nothing, normalized};

const MONTHS: &str =
    "january february march april may june july august september october november december";
const WEEKDAYS: &str = "monday tuesday wednesday thursday friday saturday sunday";
const FILLERS: [&str; 10] = ["t", "at", "of", "st", "nd", "rd", "th", "年", "月", "日"];
/// Hours from UTC. Abbreviations that several zones share, such as CST and IST, are left out.
const ZONES: [(&str, i8); 12] = [
    ("est", -5),
    ("edt", -4),
    ("cdt", -5),
    ("mst", -7),
    ("mdt", -6),
    ("pst", -8),
    ("pdt", -7),
    ("cet", 1),
    ("cest", 2),
    ("eet", 2),
    ("eest", 3),
    ("jst", 9),
];

/// A time as far as its own text settles it.
pub enum ParsedTime {
    Nothing,
    Instant(Timestamp),
    /// The date under each order in which it exists. They are equal where the order is no matter.
    Civil {
        day_first: Option<Date>,
        month_first: Option<Date>,
        time: Time,
        offset: Option<Offset>,
    },
}

impl ParsedTime {
    pub fn parse(text: &str) -> Option<Self> {
        if says_no_time(text) {
            return Some(Self::Nothing);
        }
        if let Ok(instant) = text.parse() {
            return Some(Self::Instant(instant));
        }
        let text = normalized(text);
        number(&text).or_else(|| spelt(&text))
    }

    /// `None` if there is no such time. Without an order, a date is read the way that it can be.
    pub fn resolve(self, order: Option<DateOrder>, zone: &TimeZone) -> Option<Option<Timestamp>> {
        match self {
            Self::Nothing => Some(None),
            Self::Instant(instant) => Some(Some(instant)),
            Self::Civil { day_first, month_first, time, offset } => {
                let date = match order {
                    Some(DateOrder::DayFirst) => day_first,
                    Some(DateOrder::MonthFirst) => month_first,
                    None => day_first.or(month_first),
                };
                let civil = DateTime::from_parts(date?, time);
                let instant =
                    offset.map_or_else(|| zone.to_timestamp(civil), |o| o.to_timestamp(civil));
                instant.ok().map(Some)
            }
        }
    }

    fn local(civil: DateTime) -> Self {
        let date = Some(civil.date());
        Self::Civil { day_first: date, month_first: date, time: civil.time(), offset: None }
    }
}

/// MySQL writes a missing time as zeros.
pub fn says_no_time(text: &str) -> bool {
    is_nothing(text) || matches!(text, "0" | "0.0") || text.starts_with("0000-00-00")
}

/// `+02:00`, `-0530` or `+2`.
pub fn offset(text: &str) -> Option<Offset> {
    let (sign, digits) = text.split_at_checked(1)?;
    let (hours, minutes) = match digits.split_once(':') {
        Some(parts) => parts,
        None if digits.len() == 4 => digits.split_at_checked(2)?,
        None => (digits, "0"),
    };
    let minutes = minutes.parse::<u8>().ok().filter(|&minutes| minutes < 60)?;
    let seconds = i32::from(hours.parse::<u8>().ok()?) * 3600 + i32::from(minutes) * 60;
    match sign {
        "+" => Offset::from_seconds(seconds).ok(),
        "-" => Offset::from_seconds(-seconds).ok(),
        _ => None,
    }
}

/// The number of digits tells a spreadsheet's serial day, `20260314` and Unix time apart.
fn number(text: &str) -> Option<ParsedTime> {
    let (whole, fraction) = text.split_once(['.', ',']).unwrap_or((text, "0"));
    if !whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let value: f64 = format!("{whole}.{fraction}").parse().ok()?;
    match whole.len() {
        5 => {
            let since = SignedDuration::from_secs((value * 86_400.0).round() as i64);
            let epoch = DateTime::from(Date::new(1899, 12, 30).ok()?);
            epoch.checked_add(since).ok().map(ParsedTime::local)
        }
        8 => whole.parse::<Date>().ok().map(|date| ParsedTime::local(date.into())),
        9 | 10 => {
            Timestamp::from_millisecond((value * 1e3).round() as i64).ok().map(ParsedTime::Instant)
        }
        12 | 13 => Timestamp::from_millisecond(value as i64).ok().map(ParsedTime::Instant),
        _ => None,
    }
}

fn spelt(text: &str) -> Option<ParsedTime> {
    let (date, clock) = match text.split_once(':') {
        Some((before, _)) => {
            text.split_at(before.trim_end_matches(|c: char| c.is_ascii_digit()).len())
        }
        None => (text, "0:00"),
    };
    let (time, offset) = time_of_day(clock)?;
    let (mut numbers, mut month) = (Vec::new(), None);
    for word in words(date) {
        let is_start_of = |name: &str| word.len() >= 3 && name.starts_with(word);
        if word.starts_with(|c: char| c.is_ascii_digit()) {
            numbers.push(word);
        } else if let Some(index) = MONTHS.split(' ').position(is_start_of) {
            month = Some(index as i8 + 1);
        } else if !FILLERS.contains(&word) && !WEEKDAYS.split(' ').any(is_start_of) {
            return None;
        }
    }
    let date = |year: &str, month: Option<i8>, day: &str| {
        let year = match (year.len(), year.parse::<i16>().ok()?) {
            (4, year) => year,
            (2, year) => year + if year < 70 { 2000 } else { 1900 },
            _ => return None,
        };
        Date::new(year, month?, day.parse().ok()?).ok()
    };
    let both = |date| (date, date);
    let (day_first, month_first) = match (month, &numbers[..]) {
        (Some(_), &[year, day]) if year.len() == 4 => both(date(year, month, day)),
        (Some(_), &[day, year]) => both(date(year, month, day)),
        (None, &[year, month, day]) if year.len() == 4 => both(date(year, month.parse().ok(), day)),
        (None, &[a, b, year]) => (date(year, b.parse().ok(), a), date(year, a.parse().ok(), b)),
        _ => return None,
    };
    day_first.or(month_first).map(|_| ParsedTime::Civil { day_first, month_first, time, offset })
}

/// The runs of digits, and of letters.
fn words(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c: char| !c.is_alphanumeric());
        let is_number = rest.chars().next()?.is_ascii_digit();
        let is_past = |c: char| !c.is_alphanumeric() || c.is_ascii_digit() != is_number;
        let word;
        (word, rest) = rest.split_at(rest.find(is_past).unwrap_or(rest.len()));
        Some(word)
    })
}

fn time_of_day(text: &str) -> Option<(Time, Option<Offset>)> {
    let end = text.find(|c: char| !c.is_ascii_digit() && !":.,".contains(c));
    let (clock, rest) = text.split_at(end.unwrap_or(text.len()));
    // JavaScript adds the zone's name in brackets.
    let rest = rest.split('(').next().unwrap_or(rest).replace(['.', ' '], "");
    let (hour, after_hour) = clock.split_once(':')?;
    let hour: u8 = hour.parse().ok()?;
    let (hour, zone) = match rest.split_at_checked(2) {
        Some(("am" | "pm", _)) if hour > 12 => return None,
        Some(("am", zone)) => (hour % 12, zone),
        Some(("pm", zone)) => (hour % 12 + 12, zone),
        _ => (hour, rest.as_str()),
    };
    let time = format!("{hour:02}:{after_hour}").parse().ok()?;
    if zone.is_empty() {
        return Some((time, None));
    }
    let shift = zone.trim_start_matches("utc").trim_start_matches("gmt");
    let offset = match ZONES.iter().find(|(name, _)| *name == zone) {
        Some(&(_, hours)) => Offset::from_hours(hours).ok()?,
        None if matches!(shift, "" | "z") => Offset::UTC,
        None => offset(shift.trim_end_matches(char::is_alphabetic))?,
    };
    Some((time, Some(offset)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Option<String> {
        Some(ParsedTime::parse(text)?.resolve(None, &TimeZone::UTC)??.to_string())
    }

    #[test]
    fn a_day_is_read_in_any_common_spelling() {
        let spellings = "2026-03-14|2026/3/14|20260314|3/14/2026|14/03/2026|14.03.2026|3/14/26|\
                         14-Mar-26|14 March 2026|Mar 14, 2026|Saturday, March 14th, 2026|\
                         2026年3月14日|46095|２０２６-０３-１４";
        for text in spellings.split('|') {
            assert_eq!(read(text).as_deref(), Some("2026-03-14T00:00:00Z"), "{text}");
        }
    }

    #[test]
    fn a_time_keeps_its_hour_and_offset() {
        let spellings = "2026-03-14 15:30:00|2026-03-14T15:30|2026-03-14T21:00:00+05:30|\
                         2026-03-14T16:30:00+0100|2026-03-14 15:30:00 +0000 UTC|3/14/2026 3:30 PM|\
                         3/14/2026, 3:30:00\u{202F}p.m.|Sat, 14 Mar 2026 15:30:00 GMT|\
                         Sat Mar 14 2026 08:30:00 GMT-0700 (Pacific Daylight Time)|\
                         March 14, 2026 at 11:30 AM EDT|1773502200|1773502200000|46095.6458333333";
        for text in spellings.split('|') {
            assert_eq!(read(text).as_deref(), Some("2026-03-14T15:30:00Z"), "{text}");
        }
        assert_eq!(read("3/14/2026 12:05 AM").as_deref(), Some("2026-03-14T00:05:00Z"));
    }

    #[test]
    fn what_is_not_surely_a_time_is_not_read_as_one() {
        let spellings = "2026-02-30|31/31/2026|March 2026|3/14|2026|soon|2 days|14 Foo 2026|\
                         2026-03-14 25:00|2026-03-14 15:30 CST|3/14/2026 15:30 PM|10:30";
        for text in spellings.split('|') {
            assert!(ParsedTime::parse(text).is_none(), "{text}");
        }
    }
}
