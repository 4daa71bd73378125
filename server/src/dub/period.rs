//! The time that a report covers.

use jiff::{
    Timestamp, ToSpan,
    civil::{Date, DateTime, date},
    tz::TimeZone,
};
use model::{Interval, Point, Problem, StatsQuery};

use super::extract::Query;

/// Where `all` begins. Imported visits reach back, but not to before there were short links.
const FIRST_DAY: Date = date(2000, 1, 1);

pub struct Period {
    zone: TimeZone,
    since: Timestamp,
    /// The last moment in it.
    until: Timestamp,
    is_all_time: bool,
}

impl Period {
    pub fn take(query: &mut Query, now: Timestamp) -> Result<Self, Problem> {
        let zone = match query.text("timezone") {
            Some(name) => TimeZone::get(&name).ok().filter(|zone| !zone.is_unknown()),
            None => Some(TimeZone::UTC),
        };
        let unknown = || Problem::invalid("tz", "Use an IANA name, such as Europe/Berlin.");
        let zone = zone.ok_or_else(unknown)?;
        let until = query.text("end").map_or(Ok(now), |end| last_moment(&end, &zone))?;
        let (start, interval) = (query.text("start"), query.text("interval"));
        let interval = interval.as_deref().unwrap_or("24h");
        let since = match &start {
            Some(start) => parse_time("start", start, &zone)?,
            None => start_of(interval, until, &zone)?,
        };
        if since > until {
            return Err(Problem::invalid("start", "`start` must be before `end`."));
        }
        Ok(Self { zone, since, until, is_all_time: start.is_none() && interval == "all" })
    }

    /// Dub's clients cannot choose the length of a point, so it follows from the period's.
    pub fn query(&self) -> StatsQuery {
        let interval = match self.until.duration_since(self.since).as_hours() / 24 {
            ..=1 => Interval::Hour,
            2..=180 => Interval::Day,
            _ => Interval::Month,
        };
        StatsQuery {
            from: Some(self.zone.to_datetime(self.since).date()),
            to: Some(self.zone.to_datetime(self.until).date()),
            tz: self.zone.iana_name().map(str::to_owned),
            interval: Some(interval),
            since: Some(self.since),
            until: Some(self.until),
            ..StatsQuery::default()
        }
    }

    /// A report's series spans whole days, and all time begins with the first click.
    pub fn trim<'a>(&self, series: &'a [Point]) -> &'a [Point] {
        let series = &series[..series.partition_point(|point| point.start <= self.until)];
        let first = match self.is_all_time {
            true => series.iter().position(|point| point.clicks > 0),
            false => series.iter().rposition(|point| point.start <= self.since),
        };
        &series[first.unwrap_or(series.len().saturating_sub(1))..]
    }
}

/// A day, or a time with no offset, is one in `zone`.
pub fn parse_time(name: &str, text: &str, zone: &TimeZone) -> Result<Timestamp, Problem> {
    let local = || zone.to_timestamp(text.parse::<DateTime>().ok()?).ok();
    text.parse::<Timestamp>().ok().or_else(local).ok_or_else(|| not_a_time(name))
}

/// A day is included to its end, and a time is not.
fn last_moment(end: &str, zone: &TimeZone) -> Result<Timestamp, Problem> {
    let after = match end.parse::<Date>() {
        Ok(day) if !end.contains(':') => zone.to_timestamp(day.saturating_add(1.day()).into()).ok(),
        _ => Some(parse_time("end", end, zone)?),
    };
    after.and_then(|after| after.checked_sub(1.millisecond()).ok()).ok_or_else(|| not_a_time("end"))
}

fn start_of(interval: &str, until: Timestamp, zone: &TimeZone) -> Result<Timestamp, Problem> {
    let today = zone.to_datetime(until).date();
    let ago = |days: i64| until.checked_sub((days * 24).hours());
    let midnight = |day: Date| zone.to_timestamp(day.into());
    let start = match interval {
        "24h" => ago(1),
        "7d" => ago(7),
        "30d" => ago(30),
        "90d" => ago(90),
        "1y" => ago(365),
        "mtd" => midnight(today.first_of_month()),
        "qtd" => midnight(date(today.year(), (today.month() - 1) / 3 * 3 + 1, 1)),
        "ytd" => midnight(today.first_of_year()),
        "all" => midnight(FIRST_DAY),
        _ => {
            let detail = "`interval` is 24h, 7d, 30d, 90d, 1y, mtd, qtd, ytd or all.";
            return Err(Problem::invalid("interval", detail));
        }
    };
    start.map_err(|_| not_a_time("end"))
}

fn not_a_time(name: &str) -> Problem {
    let detail = format!("`{name}` must be a day or a time, such as 2027-01-31T12:00:00Z.");
    Problem::invalid(name, detail)
}
