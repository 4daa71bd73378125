//! Ranges of dates in a zone: where they start and end, and which are refused.

use clicks::{Report, Window};
use model::{Dimension, Interval, ProblemCode, StatsQuery, limits};

use crate::harness::{ACCOUNT, NOW, Rig, click, filtered, query, this_week, time};

#[tokio::test]
async fn a_range_includes_the_end_of_its_last_local_day() {
    let rig = clicked_at(&["2031-03-04T23:30:00-08:00", "2031-03-05T00:00:00-08:00"]).await;
    let day = query("2031-03-04", "2031-03-04", "America/Los_Angeles", Interval::Day);
    assert_eq!(clicks(&rig.report(ACCOUNT, &day).await), [1]);
}

#[tokio::test]
async fn morning_and_evening_fall_in_one_local_day_by_hour_and_by_day() {
    let rig = clicked_at(&["2031-03-04T09:00:00-05:00", "2031-03-04T21:30:00-05:00"]).await;
    let days = query("2031-03-03", "2031-03-05", "America/New_York", Interval::Day);
    assert_eq!(clicks(&rig.report(ACCOUNT, &days).await), [0, 2, 0]);

    let hours = StatsQuery { interval: Some(Interval::Hour), ..days };
    let mut expected = [0; 72];
    (expected[24 + 9], expected[24 + 21]) = (1, 1);
    assert_eq!(clicks(&rig.report(ACCOUNT, &hours).await), expected);
}

#[tokio::test]
async fn daylight_saving_days_have_23_and_25_hours() {
    let rig = clicked_at(&[
        "2027-03-14T01:59:59-05:00",
        "2027-03-14T03:00:00-04:00",
        "2027-03-15T00:00:00-04:00",
        "2027-11-07T01:30:00-04:00",
        "2027-11-07T01:30:00-05:00",
        "2027-11-08T00:00:00-05:00",
    ])
    .await;
    for (day, hours) in [("2027-03-14", 23), ("2027-11-07", 25)] {
        let mut expected = vec![0; hours];
        expected[1..3].fill(1);
        let by_hour = query(day, day, "America/New_York", Interval::Hour);
        assert_eq!(clicks(&rig.report(ACCOUNT, &by_hour).await), expected, "{day}");
    }
}

#[test]
fn the_default_is_the_30_days_up_to_today_in_the_zone() {
    let query = StatsQuery { tz: Some("Pacific/Kiritimati".into()), ..StatsQuery::default() };
    let window = Window::new(&query, time(NOW)).unwrap();
    let dates = |window: &Window| format!("{} {}", window.from, window.to);
    assert_eq!(dates(&window), "2026-12-09 2027-01-07");
    assert_eq!(dates(&window.previous().unwrap()), "2026-11-09 2026-12-08");
}

#[test]
fn a_bad_query_is_refused_naming_the_field_and_the_cause() {
    let long = "x".repeat(limits::FILTER_CHARS + 1);
    let cases = [
        (query("2027-01-01", "2027-01-02", "Mars/Olympus", Interval::Day), "tz", "Mars/Olympus"),
        (query("2027-01-01", "2027-01-02", "", Interval::Day), "tz", "IANA"),
        (query("2027-01-02", "2027-01-01", "UTC", Interval::Day), "from", "reversed"),
        (query("1969-12-31", "2027-01-01", "UTC", Interval::Month), "from", "1970-01-01"),
        (query("2027-01-01", "9999-12-31", "UTC", Interval::Month), "to", "2199-12-31"),
        (query("2026-01-01", "2027-01-01", "UTC", Interval::Hour), "interval", "points"),
        (query("1970-01-01", "2199-12-31", "UTC", Interval::Day), "interval", "points"),
        (filtered(this_week(), Dimension::Referrer, &long), "referrer", "characters"),
    ];
    for (query, field, cause) in cases {
        let problem = Window::new(&query, time(NOW)).unwrap_err();
        assert_eq!(problem.code, ProblemCode::InvalidInput);
        assert_eq!(problem.field.as_deref(), Some(field), "{query:?}");
        assert!(problem.detail.contains(cause), "{}", problem.detail);
    }
}

async fn clicked_at(times: &[&str]) -> Rig {
    Rig::holding(&times.iter().map(|at| click(1, at)).collect::<Vec<_>>()).await
}

fn clicks(report: &Report) -> Vec<u64> {
    report.series.iter().map(|point| point.clicks).collect()
}
