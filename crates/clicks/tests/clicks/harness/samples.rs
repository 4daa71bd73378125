//! Sample clicks and queries.

use clicks::{Batch, Network, Scope, Visit};
use model::{Dimension, Interval, LinkId, StatsQuery, Timestamp, UserId};
use rand::{RngExt, rngs::StdRng};

pub const NOW: &str = "2027-01-06T12:00:00Z";
pub const OWNER: UserId = UserId([0xA1; 12]);
/// Owns link 5; [`OWNER`] has the others.
pub const NEIGHBOUR: UserId = UserId([0xA2; 12]);
pub const ACCOUNT: Scope = Scope::Owner(OWNER);

pub const CHROME: &str = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 \
                          (KHTML, like Gecko) Chrome/141.0.0.0 Safari/537.36";
pub const FIREFOX: &str = "Mozilla/5.0 (Android 15; Mobile; rv:144.0) Gecko/144.0 Firefox/144.0";
pub const CRAWLER: &str =
    "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)";

/// Consecutive numbers fall in different shards, and are folded in different rounds: link 1 in
/// the second.
pub fn link(number: u8) -> LinkId {
    let mut id = [0xB7; 12];
    (id[0], id[2]) = (number, number.wrapping_add(6));
    LinkId(id)
}

pub fn owner_of(number: u8) -> UserId {
    if number == 5 { NEIGHBOUR } else { OWNER }
}

pub fn link_scope(number: u8) -> Scope {
    Scope::Link { link: link(number), owner: owner_of(number) }
}

pub fn time(text: &str) -> Timestamp {
    text.parse().unwrap()
}

/// A person's click from a desktop browser.
pub fn visit(number: u8, at: &str) -> Visit<'static> {
    Visit {
        link: link(number),
        owner: owner_of(number),
        at: time(at).as_millisecond(),
        is_head: false,
        is_prefetch: false,
        is_qr: false,
        variant: 0,
        visitor: 1,
        network: Network::default(),
        country: None,
        user_agent: CHROME.as_bytes(),
        referrer: b"",
    }
}

/// Clicks on links 1 to 5 within two days of `around`, half of them at the edge of a quarter hour.
pub fn random_visits(random: &mut StdRng, around: &str, count: usize) -> Vec<Visit<'static>> {
    const QUARTER: i64 = 15 * 60 * 1000;
    let referrers = ["", "https://www.example.com", "https://news.example", "not a URL"];
    let networks = [Network::default(), Network::of([8, 8, 8, 8].into())];
    let draw = |_| {
        let plain = visit(random.random_range(1..=5), around);
        let within = [0, QUARTER - 1, random.random_range(0..QUARTER), QUARTER / 2];
        Visit {
            at: plain.at + random.random_range(-192..192_i64) * QUARTER + pick(random, &within),
            is_head: random.random_bool(0.05),
            is_prefetch: random.random_bool(0.05),
            is_qr: random.random_bool(0.3),
            variant: random.random_range(0..4),
            visitor: random.random_range(0..30),
            network: pick(random, &networks),
            country: pick(random, &[None, None, Some(*b"DE"), Some(*b"NP")]),
            user_agent: pick(random, &[CHROME, CHROME, FIREFOX, FIREFOX, CRAWLER]).as_bytes(),
            referrer: pick(random, &referrers).as_bytes(),
            ..plain
        }
    };
    (0..count).map(draw).collect()
}

pub fn pick<T: Copy>(random: &mut StdRng, choices: &[T]) -> T {
    choices[random.random_range(0..choices.len())]
}

pub fn batch(segment: u128, visits: &[Visit<'_>]) -> Batch {
    Batch::of(segment, visits.iter().copied())
}

pub fn batches(visits: &[Visit<'_>], size: usize) -> Vec<Batch> {
    visits.chunks(size).zip(1..).map(|(visits, segment)| batch(segment, visits)).collect()
}

pub fn visits_in(batches: &[Batch]) -> Vec<Visit<'_>> {
    batches.iter().flat_map(Batch::visits).collect()
}

pub fn contains(bytes: &[u8], part: &[u8]) -> bool {
    bytes.windows(part.len()).any(|window| window == part)
}

pub fn query(from: &str, to: &str, zone: &str, interval: Interval) -> StatsQuery {
    StatsQuery {
        from: Some(from.parse().unwrap()),
        to: Some(to.parse().unwrap()),
        tz: Some(zone.to_owned()),
        interval: Some(interval),
        ..StatsQuery::default()
    }
}

/// Whole UTC days around [`NOW`].
pub fn this_week() -> StatsQuery {
    query("2027-01-03", "2027-01-09", "UTC", Interval::Day)
}

pub fn filtered(mut query: StatsQuery, dimension: Dimension, value: &str) -> StatsQuery {
    query.filters.insert(dimension, value.to_owned());
    query
}

/// Three small rounds that change the same rows, on both sides of midnight in Kolkata.
pub fn three_rounds() -> [Vec<Visit<'static>>; 3] {
    [1, 2, 3].map(|visitor| {
        vec![
            Visit { visitor, ..visit(1, "2027-01-05T10:00:00Z") },
            Visit { visitor: visitor + 1, ..visit(2, "2027-01-05T10:01:00Z") },
            Visit { country: Some(*b"DE"), ..visit(1, "2027-01-05T20:00:00Z") },
            Visit { is_head: true, ..visit(2, "2027-01-05T20:01:00Z") },
        ]
    })
}
