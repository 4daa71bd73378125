//! What reports should say, worked out one click at a time. It shares only the classifiers with
//! the pipeline.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use clicks::{Agent, Click, ClickRow, GeoIp, LinkCounts, Report, Scope, referrer_host};
use jiff::{Timestamp, civil::Date, tz::TimeZone};
use model::{Dimension, Interval, LinkId, Point, Share, StatsQuery, Totals};
use parking_lot::Mutex;

const DAY_SECONDS: i64 = 24 * 3600;

pub fn report(clicks: &[Click<'_>], scope: Scope, query: &StatsQuery) -> Report {
    let (bots, people): (Vec<_>, Vec<_>) =
        select(clicks, scope, query).into_iter().partition(|(row, _)| row.is_bot);
    let hashed = people.iter().filter(|(_, visitor)| *visitor != 0);
    let visitors: BTreeSet<_> = hashed.map(|(row, visitor)| (utc_day(row.at), *visitor)).collect();

    let mut series = empty_series(query);
    for (row, _) in &people {
        series.iter_mut().rfind(|point| point.start <= row.at).unwrap().clicks += 1;
    }
    let breakdown = |dimension: Dimension| {
        let values = people.iter().map(|(row, _)| row.values[dimension as usize].as_deref());
        let mut shares: Vec<_> = ranked(values)
            .into_iter()
            .map(|(value, clicks)| Share { value: value.map(str::to_owned), clicks })
            .collect();
        shares.sort_by_key(|share| (Reverse(share.clicks), share.value.is_none()));
        (dimension, shares)
    };
    let mut variants = BTreeMap::new();
    for click in clicks.iter().filter(|click| click.variant > 0) {
        if select(std::slice::from_ref(click), scope, query).iter().any(|(row, _)| !row.is_bot) {
            *variants.entry(click.variant).or_default() += 1;
        }
    }
    Report {
        variants,
        totals: Totals {
            clicks: people.len() as u64,
            visitors: visitors.len() as u64,
            bots: bots.len() as u64,
        },
        series,
        breakdowns: Dimension::ALL.map(breakdown).into(),
        top_links: ranked(people.iter().map(|(row, _)| row.link)),
        notice: None,
    }
}

pub fn export(clicks: &[Click<'_>], scope: Scope, query: &StatsQuery) -> Vec<ClickRow> {
    sort(select(clicks, scope, query).into_iter().map(|(row, _)| row).collect())
}

pub fn sort(mut rows: Vec<ClickRow>) -> Vec<ClickRow> {
    rows.sort_by_key(|row| (row.at, row.link, row.is_bot, row.values.clone()));
    rows
}

pub fn counts(clicks: &[Click<'_>], link: LinkId, now: Timestamp) -> LinkCounts {
    let rows = clicks.iter().filter(|click| click.link == link).map(describe);
    let times: Vec<_> = rows.filter(|row| !row.is_bot).map(|row| row.at).collect();
    let on = |day: i64| times.iter().filter(|at| utc_day(**at) == day).count() as u64;
    LinkCounts {
        clicks: times.len() as u64,
        last_click: times.iter().max().copied(),
        recent: (utc_day(now) - 13..=utc_day(now)).map(on).collect(),
    }
}

/// The clicks that a query asks about, each with its visitor.
fn select(clicks: &[Click<'_>], scope: Scope, query: &StatsQuery) -> Vec<(ClickRow, u64)> {
    let (zone, from, to) = range(query);
    let in_scope = clicks.iter().filter(|click| match scope {
        Scope::Link { link, .. } => click.link == link,
        Scope::Owner(owner) => click.owner == owner,
    });
    let passes = |row: &ClickRow| {
        query.filters.iter().all(|(dimension, wanted)| {
            let value = row.values[*dimension as usize].as_deref();
            value.unwrap_or_default().eq_ignore_ascii_case(wanted)
        })
    };
    in_scope
        .map(|click| (describe(click), click.visitor))
        .filter(|(row, _)| (from..=to).contains(&zone.to_datetime(row.at).date()) && passes(row))
        .collect()
}

fn describe(click: &Click<'_>) -> ClickRow {
    static AGENTS: Mutex<BTreeMap<Vec<u8>, Agent>> = Mutex::new(BTreeMap::new());
    let parse = || Agent::parse(click.user_agent);
    let agent = AGENTS.lock().entry(click.user_agent.to_vec()).or_insert_with(parse).clone();
    let told = click.country.map(|code| String::from_utf8_lossy(&code).into_owned());
    let country = told.or_else(|| GeoIp::built_in().locate(click.network.address()?).country);
    let values = Dimension::ALL.map(|dimension| match dimension {
        Dimension::Country => country.clone(),
        Dimension::City => None,
        Dimension::Referrer => referrer_host(click.referrer),
        Dimension::Device => Some(agent.device.to_owned()),
        Dimension::Browser => agent.browser.clone(),
        Dimension::Os => agent.os.clone(),
        Dimension::Source => Some(if click.is_qr { "qr" } else { "link" }.to_owned()),
    });
    ClickRow {
        at: Timestamp::from_millisecond(click.at).unwrap(),
        link: click.link,
        is_bot: agent.is_bot || click.is_head || click.is_prefetch,
        values: values.map(|value| value.map(Arc::from)),
    }
}

/// Watches the zone's wall clock, and starts a point whenever it turns the hour, day or month.
fn empty_series(query: &StatsQuery) -> Vec<Point> {
    let (zone, from, to) = range(query);
    let interval = query.interval.unwrap();
    let from = if interval == Interval::Month { from.first_of_month() } else { from };
    let utc = |date: Date| TimeZone::UTC.to_timestamp(date.into()).unwrap().as_second();
    let wall = |second: i64| zone.to_datetime(Timestamp::from_second(second).unwrap());
    let turns = |&second: &i64| {
        let (before, now) = (wall(second - 1), wall(second));
        let has_turned = match interval {
            Interval::Hour => now.minute() == 0,
            Interval::Day => now.day() != before.day(),
            Interval::Month => now.month() != before.month(),
        };
        has_turned && (from..=to).contains(&now.date())
    };
    (utc(from) - DAY_SECONDS..utc(to) + 2 * DAY_SECONDS)
        .step_by(15 * 60)
        .filter(turns)
        .map(|second| Point { start: Timestamp::from_second(second).unwrap(), clicks: 0 })
        .collect()
}

fn range(query: &StatsQuery) -> (TimeZone, Date, Date) {
    (TimeZone::get(query.tz.as_deref().unwrap()).unwrap(), query.from.unwrap(), query.to.unwrap())
}

fn utc_day(at: Timestamp) -> i64 {
    at.as_second() / DAY_SECONDS
}

/// Each value with how often it occurs: most frequent first, and then in order.
fn ranked<T: Ord>(values: impl Iterator<Item = T>) -> Vec<(T, u64)> {
    let mut counts = BTreeMap::new();
    for value in values {
        *counts.entry(value).or_insert(0_u64) += 1;
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|(_, count)| Reverse(*count));
    counts
}
