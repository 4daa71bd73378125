//! Individual clicks expire; daily totals do not.

use clicks::Click;
use model::{Dimension, Interval};
use store::Table;

use crate::{
    harness::{ACCOUNT, NOW, Rig, batch, click, filtered, link, link_scope, query, this_week},
    naive,
};

/// The first instant that 30 days of retention keep at [`NOW`].
const OLDEST_KEPT: &str = "2026-12-07T00:00:00Z";

#[tokio::test]
async fn a_purge_removes_old_blocks_and_quarters_and_keeps_daily_totals() {
    let (rig, clicks) = purged().await;
    assert_eq!(rig.rows(Table::ClickBlocks).await.len(), 1);
    assert_eq!(rig.rows(Table::QuarterRollups).await.len(), 2, "the link's and its owner's");

    let winter = query("2026-11-01", "2027-01-06", "UTC", Interval::Day);
    for scope in [ACCOUNT, link_scope(1), link_scope(5)] {
        assert_eq!(rig.report(scope, &winter).await, naive::report(&clicks, scope, &winter));
    }
    assert_eq!(rig.counts(link(1)).await.clicks, 4);
    let kept = [click(1, OLDEST_KEPT)];
    assert_eq!(rig.export(ACCOUNT, &winter).await, naive::export(&kept, ACCOUNT, &winter));
}

#[tokio::test]
async fn a_filter_that_reaches_past_retention_says_so() {
    let (rig, _) = purged().await;
    let since =
        |from| filtered(query(from, "2027-01-06", "UTC", Interval::Day), Dimension::Source, "link");

    let past = rig.report(ACCOUNT, &since("2026-12-06")).await;
    assert_eq!(past.totals.clicks, 1);
    assert!(past.notice.unwrap().contains("2026-12-07"));
    let within = rig.report(ACCOUNT, &since("2026-12-07")).await;
    assert_eq!((within.totals.clicks, within.notice), (1, None));
}

#[tokio::test]
async fn a_local_day_past_retention_keeps_exact_clicks_and_says_what_it_lacks() {
    let (rig, clicks) = purged().await;
    let day = query("2026-11-20", "2026-11-20", "Asia/Kolkata", Interval::Hour);
    let report = rig.report(ACCOUNT, &day).await;
    assert_eq!(report.totals.clicks, 2);
    assert_eq!(report.series, naive::report(&clicks, ACCOUNT, &day).series);
    assert!(report.notice.is_some());
}

#[tokio::test]
async fn erasure_takes_purged_days_out_of_the_owners_report_too() {
    let (rig, mut clicks) = purged().await;
    rig.erase(1).await;
    clicks.retain(|click| click.link != link(1));
    let winter = query("2026-11-01", "2027-01-06", "UTC", Interval::Month);
    for query in [winter, this_week()] {
        assert_eq!(rig.report(ACCOUNT, &query).await, naive::report(&clicks, ACCOUNT, &query));
    }
}

async fn purged() -> (Rig, Vec<Click<'static>>) {
    let rig = Rig::sqlite(4).await;
    let clicks = vec![
        click(1, "2026-11-20T10:00:00Z"),
        click(1, "2026-11-20T20:00:00Z"),
        Click { visitor: 2, country: Some(*b"DE"), ..click(2, "2026-11-20T11:00:00Z") },
        click(5, "2026-11-21T10:00:00Z"),
        click(1, "2026-12-06T23:59:59.999Z"),
        click(1, OLDEST_KEPT),
    ];
    rig.count(&[batch(1, &clicks)]).await;
    rig.cleanup(NOW).purge().await.unwrap();
    (rig, clicks)
}

#[tokio::test]
async fn a_done_mark_outlives_any_redelivery_and_is_then_removed() {
    let rig = Rig::sqlite(2).await;
    let (old, recent) = ([click(1, "2026-12-01T23:00:00Z")], [click(2, "2026-12-02T00:00:00Z")]);
    rig.count(&[batch(1, &old), batch(2, &recent)]).await;

    rig.cleanup(NOW).forget_batches().await.unwrap();
    assert_eq!(rig.rows(Table::CountedBatches).await.len(), 1);
    rig.count(&[batch(2, &recent)]).await;
    assert_eq!(rig.counts(link(2)).await.clicks, 1, "35 days on, a repeat is still known");
}
