//! Statistics as files.

use bytes::Bytes;
use futures::TryStreamExt;
use model::StatsQuery;
use serde_json::{Value, json};
use service::{Caller, Export, ExportFormat, Result};

use crate::world::{VISITOR, World};

/// Ann has two clicks on a code that a spreadsheet would take for a formula, and Bob has one.
async fn clicked() -> (World, Caller) {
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
async fn files(world: &World, caller: &Caller, format: ExportFormat) -> [String; 2] {
    let query = StatsQuery::default();
    [
        text(world.service.export_report(caller, None, &query, format).await).await,
        text(world.service.export_clicks(caller, None, &query, format).await).await,
    ]
}

#[tokio::test]
async fn csv_guards_text_that_a_spreadsheet_would_run() {
    let (world, ann) = clicked().await;
    let [report, clicks] = files(&world, &ann, ExportFormat::Csv).await;
    for line in ["section,value,count", "total,clicks,2", "country,DE,2", "link,'-sale,2"] {
        assert!(report.lines().any(|held| held == line), "no {line} in {report}");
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
    assert!(report.contains(&json!({ "section": "link", "value": "-sale", "count": 2 })));
    let click = json!({
        "time": "2027-01-05T10:00:00Z", "short_code": "-sale", "is_bot": false,
        "country": "DE", "city": null, "referrer": "news.example.org", "device": "desktop",
        "browser": "Firefox", "os": "Linux", "source": "link",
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
