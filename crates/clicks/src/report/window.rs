//! A report's range of dates in a zone, as quarter hours of UTC.

use std::{collections::BTreeMap, ops::Range};

use jiff::{
    Timestamp, ToSpan,
    civil::{Date, date},
    tz::TimeZone,
};
use model::{Dimension, Interval, Problem, StatsQuery, limits};

use crate::keys::{Day, QUARTER_MILLIS, QUARTERS_IN_A_DAY, Quarter, quarter_of};

const FIRST_DATE: Date = date(1970, 1, 1);
const LAST_DATE: Date = date(2199, 12, 31);
const DEFAULT_DAYS: i64 = 30;

/// A [`StatsQuery`] that has been checked, with its defaults filled in.
#[derive(Clone, Debug)]
pub struct Window {
    pub from: Date,
    pub to: Date,
    pub zone: TimeZone,
    pub interval: Interval,
    pub filters: BTreeMap<Dimension, String>,
    pub(crate) quarters: Range<Quarter>,
    /// Where each point of the series begins.
    pub(crate) starts: Vec<Timestamp>,
}

impl Window {
    pub fn new(query: &StatsQuery, now: Timestamp) -> Result<Self, Problem> {
        let window = Self::without_series(query, now)?;
        let starts = starts(&window.zone, window.from, window.to, window.interval)?;
        Ok(Self { starts, ..window })
    }

    /// The whole range as one point, so that it may be of any length.
    pub fn without_series(query: &StatsQuery, now: Timestamp) -> Result<Self, Problem> {
        let zone = zone(query.tz.as_deref().unwrap_or("UTC"))?;
        let to = query.to.unwrap_or_else(|| zone.to_datetime(now).date());
        let from = query.from.unwrap_or_else(|| to.saturating_sub((DEFAULT_DAYS - 1).days()));
        for (name, day) in [("to", to), ("from", from)] {
            if !(FIRST_DATE..=LAST_DATE).contains(&day) {
                let detail = format!("`{name}` must lie between {FIRST_DATE} and {LAST_DATE}.");
                return Err(Problem::invalid(name, detail));
            }
        }
        if from > to {
            let detail = format!("The range is reversed: it starts on {from} and ends on {to}.");
            return Err(Problem::invalid("from", detail));
        }
        let filters = query.filters.clone();
        for (name, value) in query.all_filters() {
            if value.chars().count() > limits::FILTER_CHARS {
                let detail = format!("A filter has at most {} characters.", limits::FILTER_CHARS);
                return Err(Problem::invalid(name, detail));
            }
        }

        let interval = query.interval.unwrap_or_default();
        let (start, end) = (midnight(&zone, from)?, midnight(&zone, to.saturating_add(1.day()))?);
        let since = query.since.map_or(start, |since| since.clamp(start, end));
        let until = query.until.map_or(end, |until| until.clamp(since, end));
        let quarters = quarter_at(since)..quarter_at(end).min(quarter_at(until) + 1);
        Ok(Self { from, to, zone, interval, filters, quarters, starts: vec![start] })
    }

    /// The range of as many days that ends where this one starts.
    pub fn previous(&self) -> Result<Self, Problem> {
        let to = self.from.saturating_sub(1.day());
        let query = StatsQuery {
            from: Some(to.saturating_sub(self.to - self.from)),
            to: Some(to),
            tz: Some(self.zone_name().to_owned()),
            interval: Some(self.interval),
            filters: self.filters.clone(),
            ..StatsQuery::default()
        };
        match self.starts.len() {
            1 => Self::without_series(&query, Timestamp::UNIX_EPOCH),
            _ => Self::new(&query, Timestamp::UNIX_EPOCH),
        }
    }

    pub fn zone_name(&self) -> &str {
        self.zone.iana_name().unwrap_or("UTC")
    }

    /// The UTC days that it touches.
    pub(crate) fn days(&self) -> Range<Day> {
        Day(self.quarters.start / QUARTERS_IN_A_DAY)
            ..Day(self.quarters.end.div_ceil(QUARTERS_IN_A_DAY))
    }

    /// The part of a UTC day that it covers.
    pub(crate) fn quarters_of(&self, day: Day) -> Range<Quarter> {
        self.quarters.start.max(day.quarter(0))..self.quarters.end.min(day.next().quarter(0))
    }
}

pub(crate) fn quarter_at(time: Timestamp) -> Quarter {
    quarter_of(time.as_millisecond())
}

fn zone(name: &str) -> Result<TimeZone, Problem> {
    TimeZone::get(name).ok().filter(|zone| !zone.is_unknown()).ok_or_else(|| {
        let name: String = name.chars().take(64).collect();
        let detail =
            format!("{name:?} is not a time zone. Use an IANA name, such as Europe/Berlin.");
        Problem::invalid("tz", detail)
    })
}

/// The first instant of a day, which daylight saving can put later than 00:00.
fn midnight(zone: &TimeZone, day: Date) -> Result<Timestamp, Problem> {
    zone.to_timestamp(day.into()).map_err(|error| Problem::invalid("from", error.to_string()))
}

fn starts(
    zone: &TimeZone,
    from: Date,
    to: Date,
    interval: Interval,
) -> Result<Vec<Timestamp>, Problem> {
    let (first, step) = match interval {
        Interval::Month => (from.first_of_month(), 1.month()),
        Interval::Day | Interval::Hour => (from, 1.day()),
    };
    let mut starts = Vec::new();
    for day in first.series(step).take_while(|day| *day <= to) {
        let start = midnight(zone, day)?;
        starts.push(start);
        if interval == Interval::Hour {
            // By the wall clock, since some zones shift by half an hour.
            let end = midnight(zone, day.saturating_add(1.day()))?;
            let quarters = start.series(i64::from(QUARTER_MILLIS).milliseconds()).skip(1);
            let quarters = quarters.take_while(|time| *time < end);
            starts.extend(quarters.filter(|time| zone.to_datetime(*time).minute() == 0));
        }
        if starts.len() > limits::POINTS {
            let detail = format!(
                "That makes more than {} points. Choose a shorter range or a longer interval.",
                limits::POINTS
            );
            return Err(Problem::invalid("interval", detail));
        }
    }
    // A zone that crossed the date line skipped a whole day.
    starts.dedup();
    Ok(starts)
}
