//! JSON and JSON Lines.

use model::transfer::{ImportSource, ROW_BYTES};
use serde_json::json;

use super::Home;

const ONE: &str = r#"{"code": 407, "url": "https://example.com/a", "tags": ["x"], "title": "'=1"}"#;
const TWO: &str = r#"{"code": "b", "url": "https://example.com/b", "data": {}, "clicks": "1,204"}"#;

#[tokio::test]
async fn every_arrangement_of_records_gives_the_same_links() {
    let (home, _) = Home::of(format!("[{ONE},{TWO}]")).await;
    home.has("407", json!({ "tags": ["x"], "title": "'=1" })).await;
    home.has("b", json!({ "click_count": 1204 })).await;
    let expected = home.links_without_ids().await;

    let padding = "x".repeat(ROW_BYTES);
    let files = [
        format!("{ONE}\r\n\r\n{TWO}\r\n"),
        format!("\u{FEFF}[\n  {ONE},\n  {TWO},\n]\n"),
        format!("// Saved today\n```json\n[{ONE}, {TWO}]\n```\n"),
        format!(r#"{{"tags": ["y"], "errors": [], "bookmarks": [{ONE}, {TWO}], "total": 2}}"#),
        format!(r#"{{"url": "https://api.example/", "data": [{ONE}, {TWO}]}}"#),
        format!(r#"{{"data": [{ONE}, {TWO},],}}"#),
        format!("{{\"data\": [{ONE}]}}\n{{\"data\": [{TWO}]}}\n{{\"data\": []}}\n"),
        format!("[[{ONE}], [{TWO}]]"),
        format!("{}\n{TWO}", ONE.replace('}', r#", "links": [{"url": "https://api.example/"}]}"#)),
        format!("{}\n{TWO}", ONE.replace('}', r#", "clicks": NaN, }"#)),
        format!(r#"{{"first": "{padding}", "page": {{"links": [{ONE}, {TWO}]}}}}"#),
    ];
    for (place, file) in files.iter().enumerate() {
        let home = Home::new().await;
        assert_eq!(home.import(file).await.counts(), [2, 0, 0, 0], "file {place}");
        assert_eq!(home.links_without_ids().await, expected, "file {place}");
    }
}

#[tokio::test]
async fn forgiving_a_record_leaves_its_text_alone() {
    let file = r#"{"code": "a", "url": "https://example.com/", "title": "\"NaN, ]",}"#;
    Home::of(file).await.0.has("a", json!({ "title": "\"NaN, ]" })).await;
}

#[tokio::test]
async fn a_bad_record_in_an_apis_answer_costs_only_itself() {
    let file = format!("{{\"data\": [\n{ONE},\n{{\"url\": 'x'}},\n{TWO}]}}");
    let report = Home::new().await.import(file).await;
    report.refuses(&[(3, "not JSON")]);
    assert_eq!(report.summary.created, 2);
}

#[tokio::test]
async fn an_array_of_urls_is_a_list() {
    let (_, report) = Home::of(r#"["https://example.com/a", "example.com/b"]"#).await;
    assert_eq!((report.preview.source, report.counts()), (ImportSource::List, [2, 0, 0, 0]));
}

#[tokio::test]
async fn a_broken_line_of_json_lines_costs_only_itself() {
    let vast = format!(r#"{{"url": "https://example.com/", "x": "{}"}}"#, "x".repeat(ROW_BYTES));
    let lines = [
        r#"{"url": "https://example.com/cut"#,
        ONE,
        r#"{"url": "https://example.com/open""#,
        r#"{"url": "https://example.com/", "clicks": many}"#,
        "an error message",
        &vast,
        r#"{"code": "lost"}"#,
        TWO,
        r#"{"url": "#,
    ];
    let home = Home::new().await;
    let report = home.import(lines.join("\n")).await;
    report.refuses(&[
        (1, "not whole JSON"),
        (3, "not whole JSON"),
        (4, "not JSON"),
        (5, "not whole JSON"),
        (6, "bytes"),
        (7, "no destination"),
        (9, "not whole JSON"),
    ]);
    assert_eq!(home.names().await, ["407", "b"]);
    assert!(report.file_to_fix().contains("https://example.com/cut"));
}

#[tokio::test]
async fn a_bad_element_of_an_array_is_refused_with_its_line() {
    let file = format!("[\r\n{ONE},\r\n7,\r\n{{\r\n\"url\": 'x'\r\n}},\r\n{TWO}\r\n]");
    let report = Home::new().await.import(file).await;
    report.refuses(&[(3, "an object or a URL"), (4, "not JSON")]);
    assert_eq!(report.summary.created, 2);
}

#[tokio::test]
async fn an_array_that_is_cut_short_is_refused_before_anything_is_written() {
    let home = Home::new().await;
    let problem = home.rejects(format!("[\n{ONE},\n{}", &TWO[..30])).await;
    assert!(problem.detail.contains("line 3"), "{problem}");
    assert!(home.rejects("[".repeat(100_000)).await.detail.contains("line 1"));
}

#[tokio::test]
async fn a_key_that_first_appears_late_is_read_and_its_dates_are_surveyed() {
    let early: String =
        (0..50).map(|n| format!("{{\"url\": \"https://example.com/{n}\"}}\n")).collect();
    let file = early + r#"{"url": "https://example.com/", "code": "z", "expires": "3/2/2030"}"#;
    let home = Home::new().await;
    assert_eq!(home.rejects(&file).await.field.as_deref(), Some("date_order"));
    home.import_with(&file, json!({ "date_order": "day_first" })).await.unwrap();
    home.has("z", json!({ "expires_at": "2030-02-03T00:00:00Z" })).await;
}
