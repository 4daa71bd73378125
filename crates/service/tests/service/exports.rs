//! Statistics as files.

use bytes::Bytes;
use futures::TryStreamExt;
use model::StatsQuery;
use serde_json::{Value, json};
use service::{Export, ExportFormat, Member, Result};

use crate::world::{VISITOR, World};

/// Ann has two clicks on a code that a spreadsheet would take for a formula, and Bob has one.
async fn clicked() -> (World, Member) {
    let (world, ann) = World::with_ann().await;
    let bob = world.user("bob@example.com").await;
    world.alias(&ann, "-sale").await.unwrap();
    world.alias(&bob, "his").await.unwrap();
    world.click(&[("-sale", 2), ("his", 1)]).await;
    (world, ann)
}

async fn text(export: Result<Export>) -> String {
    let chunks: Vec<Bytes> = export.unwrap().content.try_collect().await.unwrap();
    String::from_utf8(chunks.concat()).unwrap()
}

/// The account's report, and its clicks.
async fn files(world: &World, caller: &Member, format: ExportFormat) -> [String; 2] {
    let query = StatsQuery::default();
    [
        text(world.service.stats.export_report(caller, None, &query, format).await).await,
        text(world.service.stats.export_clicks(caller, None, &query, format).await).await,
    ]
}

#[tokio::test]
async fn csv_guards_text_that_a_spreadsheet_would_run() {
    let (world, ann) = clicked().await;
    let [report, clicks] = files(&world, &ann, ExportFormat::Csv).await;
    for line in ["section,value,count,", "total,clicks,2,", "country,DE,2,", "link,'-sale,2,"] {
        assert!(report.lines().any(|held| held.starts_with(line)), "no {line} in {report}");
    }
    let mut reader = csv::Reader::from_reader(clicks.as_bytes());
    assert_eq!(&reader.headers().unwrap()[1], "short_code");
    let codes: Vec<_> = reader.records().map(|row| row.unwrap()[1].to_owned()).collect();
    assert_eq!(codes, ["'-sale", "'-sale"]);
}

#[tokio::test]
async fn json_lines_hold_one_unguarded_object_each() {
    let (world, ann) = clicked().await;
    let parse = |file: String| -> Vec<Value> {
        file.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    };
    let [report, clicks] = files(&world, &ann, ExportFormat::JsonLines).await.map(parse);
    assert!(report.contains(&json!({
        "section": "link", "value": "-sale", "count": 2,
        "local_time": null, "tz": "UTC", "from": "2026-12-07", "to": "2027-01-05", "filters": "",
    })));
    let click = json!({
        "time": "2027-01-05T10:00:00Z", "short_code": "-sale", "is_bot": false,
        "country": "DE", "city": null, "referrer": "news.example.org", "device": "desktop",
        "browser": "Firefox", "os": "Linux", "source": "link",
        "local_time": "2027-01-05 10:00:00", "tz": "UTC",
    });
    assert_eq!(clicks, [click.clone(), click]);
}

#[tokio::test]
async fn no_file_holds_an_address_or_a_referrers_path() {
    let (world, ann) = clicked().await;
    let address = VISITOR.to_string();
    let (network, _) = address.rsplit_once('.').unwrap();
    for format in [ExportFormat::Csv, ExportFormat::JsonLines] {
        for file in files(&world, &ann, format).await {
            assert!(file.contains("news.example.org"), "{file}");
            assert!(!file.contains(network) && !file.contains("private"), "{file}");
        }
    }
}

fn query(text: &str) -> StatsQuery {
    let mut query = StatsQuery::default();
    model::query_pairs(text).for_each(|(name, value)| query.set(&name, &value).unwrap());
    query
}

#[tokio::test]
async fn a_report_has_local_dates_and_its_query_after_the_columns_that_it_always_had() {
    let (world, ann) = clicked().await;
    let report = async |asked: &str| {
        text(world.service.stats.export_report(&ann, None, &query(asked), ExportFormat::Csv).await)
            .await
    };
    let berlin = "tz=Europe/Berlin&from=2026-12-25&to=2027-01-05&country=DE&city=";
    for (interval, row) in [
        ("day", "total,clicks,2,"),
        ("day", "series,2026-12-24T23:00:00Z,0,2026-12-25"),
        ("hour", "series,2027-01-05T10:00:00Z,2,2027-01-05 11:00:00"),
        ("month", "series,2026-12-31T23:00:00Z,2,2027-01-01"),
    ] {
        let file = report(&format!("{berlin}&interval={interval}")).await;
        assert!(file.starts_with("section,value,count,local_time,tz,from,to,filters\n"), "{file}");
        let line = format!("{row},Europe/Berlin,2026-12-25,2027-01-05,country=DE; city=");
        assert!(file.lines().any(|held| held == line), "no {line} in {file}");
    }
}

#[tokio::test]
async fn clicks_of_any_range_are_exported_with_their_local_time() {
    let (world, ann) = clicked().await;
    for range in ["from=2017-01-05", "from=1970-01-01&to=2199-12-31&interval=hour"] {
        let query = query(&format!("tz=Pacific/Kiritimati&{range}"));
        let file =
            text(world.service.stats.export_clicks(&ann, None, &query, ExportFormat::Csv).await);
        let click = "2027-01-05T10:00:00Z,'-sale,false,DE,,news.example.org,desktop,Firefox,Linux,\
                     link,2027-01-06 00:00:00,Pacific/Kiritimati";
        assert_eq!(file.await.lines().skip(1).collect::<Vec<_>>(), [click, click], "{range}");
    }
}
