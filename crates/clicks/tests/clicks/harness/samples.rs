//! Sample clicks and queries.

use clicks::{Batch, Click, Network, Scope};
use model::{Dimension, Interval, LinkId, StatsQuery, Timestamp, WorkspaceId};
use rand::{RngExt, rngs::StdRng};

pub const NOW: &str = "2027-01-06T12:00:00Z";
pub const OWNER: WorkspaceId = WorkspaceId([0xA1; 12]);
/// Owns link 5; [`OWNER`] has the others.
pub const NEIGHBOUR: WorkspaceId = WorkspaceId([0xA2; 12]);
pub const ACCOUNT: Scope = Scope::Owner(OWNER);

pub const CHROME: &str = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 \
                          (KHTML, like Gecko) Chrome/141.0.0.0 Safari/537.36";
pub const FIREFOX: &str = "Mozilla/5.0 (Android 15; Mobile; rv:144.0) Gecko/144.0 Firefox/144.0";
pub const CRAWLER: &str =
    "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)";

/// Consecutive numbers fall in different shards, and are merged in different rounds: link 1 in
/// the second.
pub fn link(number: u8) -> LinkId {
    let mut id = [0xB7; 12];
    (id[0], id[2]) = (number, number.wrapping_add(6));
    LinkId(id)
}

pub fn owner_of(number: u8) -> WorkspaceId {
    if number == 5 { NEIGHBOUR } else { OWNER }
}

pub fn link_scope(number: u8) -> Scope {
    Scope::Link { link: link(number), owner: owner_of(number) }
}

pub fn time(text: &str) -> Timestamp {
    text.parse().unwrap()
}

/// A person's click from a desktop browser.
pub fn click(number: u8, at: &str) -> Click<'static> {
    Click {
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
pub fn random_clicks(random: &mut StdRng, around: &str, count: usize) -> Vec<Click<'static>> {
    const QUARTER: i64 = 15 * 60 * 1000;
    let referrers = ["", "https://www.example.com", "https://news.example", "not a URL"];
    let networks = [Network::default(), Network::of([8, 8, 8, 8].into())];
    let draw = |_| {
        let plain = click(random.random_range(1..=5), around);
        let within = [0, QUARTER - 1, random.random_range(0..QUARTER), QUARTER / 2];
        Click {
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

pub fn batch(segment: u128, clicks: &[Click<'_>]) -> Batch {
    Batch::of(segment, clicks.iter().copied())
}

pub fn batches(clicks: &[Click<'_>], size: usize) -> Vec<Batch> {
    clicks.chunks(size).zip(1..).map(|(clicks, segment)| batch(segment, clicks)).collect()
}

pub fn clicks_in(batches: &[Batch]) -> Vec<Click<'_>> {
    batches.iter().flat_map(Batch::clicks).collect()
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
pub fn three_rounds() -> [Vec<Click<'static>>; 3] {
    [1, 2, 3].map(|visitor| {
        vec![
            Click { visitor, ..click(1, "2027-01-05T10:00:00Z") },
            Click { visitor: visitor + 1, ..click(2, "2027-01-05T10:01:00Z") },
            Click { country: Some(*b"DE"), ..click(1, "2027-01-05T20:00:00Z") },
            Click { is_head: true, ..click(2, "2027-01-05T20:01:00Z") },
        ]
    })
}
