//! Times in the viewer's zone. Only the server has the zone database, so it does all of this.

use std::collections::BTreeSet;

use jiff::{
    Span, Timestamp,
    civil::{Date, DateTime},
    tz::TimeZone,
};
use model::{Interval, Point, Problem, Rule, Stats};

use crate::calls::link_form::CUSTOM_EXPIRY;

const NO_TIME: &str = "Choose a date and a time.";

/// UTC for a name that is not known.
pub fn named(name: &str) -> TimeZone {
    TimeZone::get(name).ok().filter(|zone| !zone.is_unknown()).unwrap_or(TimeZone::UTC)
}

pub fn name(zone: &TimeZone) -> String {
    zone.iana_name().unwrap_or("UTC").to_owned()
}

/// The value of a `datetime-local` input; empty for no time.
pub fn local_input(time: Option<Timestamp>, zone: &TimeZone) -> String {
    time.map(|time| zone.to_datetime(time).strftime("%Y-%m-%dT%H:%M").to_string())
        .unwrap_or_default()
}

/// Reads an expiry field: a preset, which is a span from now, or a time on the zone's clocks.
pub fn expiry(
    preset: &str,
    local: &str,
    zone: &TimeZone,
    now: Timestamp,
) -> Result<Option<Timestamp>, Problem> {
    let time = match preset {
        "" => return Ok(None),
        CUSTOM_EXPIRY => local.parse::<DateTime>().and_then(|time| zone.to_timestamp(time)),
        _ => (preset.parse::<Span>())
            .and_then(|span| now.to_zoned_datetime(zone.clone()).checked_add(span))
            .map(|time| time.timestamp()),
    };
    time.map(Some).map_err(|_| Problem::invalid("expires_at", NO_TIME))
}

/// Reads a start field, which may be empty.
pub fn start(local: &str, zone: &TimeZone) -> Result<Option<Timestamp>, Problem> {
    if local.is_empty() {
        return Ok(None);
    }
    let time = local.parse::<DateTime>().and_then(|time| zone.to_timestamp(time));
    time.map(Some).map_err(|_| Problem::invalid("starts_at", NO_TIME))
}

/// Moves each time so that in UTC it reads as it did in the zone. The browser can then show,
/// edit and compare the times with no zone database.
pub fn rules_on_clock(rules: &[Rule], zone: &TimeZone) -> Vec<Rule> {
    let moved = |rule: &Rule| Rule {
        starts_at: rule.starts_at.map(|time| on_clock(time, zone)),
        ends_at: rule.ends_at.map(|time| on_clock(time, zone)),
        ..rule.clone()
    };
    rules.iter().map(moved).collect()
}

/// Undoes [`rules_on_clock`]. In the hour that clocks repeat, a time from `before` stays as it was.
pub fn rules_from_clock(
    mut rules: Vec<Rule>,
    before: &[Rule],
    zone: &TimeZone,
) -> Result<Vec<Rule>, Problem> {
    let known = || before.iter().flat_map(|rule| [rule.starts_at, rule.ends_at]).flatten();
    for (index, rule) in rules.iter_mut().enumerate() {
        for (name, time) in [("starts_at", &mut rule.starts_at), ("ends_at", &mut rule.ends_at)] {
            let Some(shown) = *time else { continue };
            let real = known()
                .find(|known| on_clock(*known, zone) == shown)
                .or_else(|| zone.to_timestamp(TimeZone::UTC.to_datetime(shown)).ok());
            let refusal = || Problem::invalid(&format!("rules[{index}].{name}"), NO_TIME);
            *time = Some(real.ok_or_else(refusal)?);
        }
    }
    Ok(rules)
}

fn on_clock(time: Timestamp, zone: &TimeZone) -> Timestamp {
    TimeZone::UTC.to_timestamp(zone.to_datetime(time)).unwrap_or(time)
}

/// A point's label on a chart's axis, in lines that are short enough for a phone, and in full.
pub fn labels(
    start: Timestamp,
    interval: Interval,
    is_one_day: bool,
    zone: &TimeZone,
) -> (String, String) {
    let (short, long) = match interval {
        Interval::Hour if is_one_day => ("%H:%M", "%a %-d %b, %H:%M"),
        Interval::Hour => ("%-d %b\n%H:%M", "%a %-d %b, %H:%M"),
        Interval::Day => ("%-d %b", "%a %-d %b %Y"),
        Interval::Month => ("%b %Y", "%B %Y"),
    };
    let local = zone.to_datetime(start);
    (local.strftime(short).to_string(), local.strftime(long).to_string())
}

/// Says how a report counts. Its days are the zone's, but a visitor's day is UTC's.
pub fn footnote(stats: &Stats) -> String {
    let zone = named(&stats.tz);
    let utc_midnight = |point: &Point| {
        let minutes = (zone.to_offset(point.start).seconds() / 60).rem_euclid(24 * 60);
        format!("{:02}:{:02}", minutes / 60, minutes % 60)
    };
    let midnights: BTreeSet<_> = stats.series.iter().map(utc_midnight).collect();
    format!(
        "Days and hours are in the time zone {}. A visitor is an address with a browser, counted \
         once in each UTC day, which in this zone begins at {}: someone who comes back after that \
         counts again. Above 8,192 on a day, visitors are estimated. Bots, link previews and \
         prefetches are not among the clicks.",
        stats.tz.replace('_', " "),
        Vec::from_iter(midnights).join(" or ")
    )
}

pub fn range_label(from: Date, to: Date) -> String {
    let last = to.strftime("%-d %b %Y");
    match from.year() == to.year() {
        _ if from == to => last.to_string(),
        true => format!("{} – {last}", from.strftime("%-d %b")),
        false => format!("{} – {last}", from.strftime("%-d %b %Y")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_in_the_hour_that_clocks_repeat_keeps_its_time() {
        let zone = TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
        let from = |time: &str| vec![Rule { starts_at: time.parse().ok(), ..Rule::default() }];
        let (first, second) = (from("2027-10-31T00:30:15Z"), from("2027-10-31T01:30:15Z"));
        let shown = rules_on_clock(&second, &zone);
        assert_eq!(shown, from("2027-10-31T02:30:15Z"));
        assert_eq!(rules_from_clock(shown.clone(), &second, &zone), Ok(second));
        assert_eq!(rules_from_clock(shown, &[], &zone), Ok(first));
    }
}
