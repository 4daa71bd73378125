//! The order of day and month, and times that have no zone.

use serde_json::json;
use service::Gone;

use super::Home;
use crate::world::Answer;

fn dated(dates: &[&str]) -> String {
    let row = |(n, date)| format!("d{n},https://example.com/,{date}\n");
    "code,url,created\n".to_owned() + &dates.iter().enumerate().map(row).collect::<String>()
}

#[tokio::test]
async fn a_date_that_reads_either_way_stops_the_import_until_the_order_is_given() {
    let file = dated(&["4/4/2026", "3/2/2026"]);
    for (order, day) in [("day_first", "2026-02-03"), ("month_first", "2026-03-02")] {
        let home = Home::new().await;
        let problem = home.rejects(&file).await;
        assert_eq!(problem.field.as_deref(), Some("date_order"));
        assert!(problem.detail.contains("“3/2/2026” on line 3"), "{problem}");
        home.import_with(&file, json!({ "date_order": order })).await.unwrap();
        home.has("d1", json!({ "created_at": format!("{day}T00:00:00Z") })).await;
    }
}

#[tokio::test]
async fn the_last_row_of_a_file_can_settle_the_order() {
    let mut dates = vec!["3/2/2026"; 60];
    dates.push("25/12/2025");
    let (home, _) = Home::of(dated(&dates)).await;
    home.has("d0", json!({ "created_at": "2026-02-03T00:00:00Z" })).await;
}

#[tokio::test]
async fn dates_in_both_orders_settle_nothing() {
    let file = dated(&["14/3/2026", "3/14/2026", "3/2/2026"]);
    let home = Home::new().await;
    assert!(home.rejects(&file).await.detail.contains("“14/3/2026” on line 2 has the day first"));
    let report = home.import_with(&file, json!({ "date_order": "day_first" })).await.unwrap();
    report.refuses(&[(3, "“3/14/2026” is not a date")]);
}

#[tokio::test]
async fn the_zone_option_applies_only_to_times_that_have_none() {
    let file = dated(&["2026-01-15 12:00", "2026-07-15 12:00", "2026-07-15T12:00:00-04:00"]);
    for (zone, hours) in [("Europe/Berlin", [11, 10, 16]), ("-03:00", [15, 15, 16])] {
        let home = Home::new().await;
        home.import_with(&file, json!({ "time_zone": zone })).await.unwrap();
        let links = home.links().await;
        let found = links.iter().map(|link| link.created_at.as_second() / 3600 % 24);
        assert_eq!(found.collect::<Vec<_>>(), hours, "{zone}");
    }
}

#[tokio::test]
async fn a_link_that_has_expired_arrives_expired() {
    let (home, _) = Home::of("code,url,expires\nold,https://example.com/,2020-01-01\n").await;
    home.has("old", json!({ "expires_at": "2020-01-01T00:00:00Z" })).await;
    assert_eq!(home.world.visit("old").await, Answer::Gone(Gone::Expired));
}

#[tokio::test]
async fn a_time_of_zeros_marks_no_link_as_deleted_or_paused() {
    let (never, once) = ("0000-00-00 00:00:00", "2026-03-14 15:30:00");
    let file = format!(
        "code,url,deleted_at,disabled_at\n\
         live,https://example.com/,{never},{never}\n\
         paused,https://example.com/,{never},{once}\n\
         deleted,https://example.com/,{once},{never}\n"
    );
    let (home, report) = Home::of(file).await;
    assert_eq!(report.counts(), [2, 0, 1, 0]);
    home.has("live", json!({ "is_active": true })).await;
    home.has("paused", json!({ "is_active": false })).await;
}
