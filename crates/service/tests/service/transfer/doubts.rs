//! Files that could be misread into wrong links.

use serde_json::json;

use super::Home;
use crate::world::go;

const A: &str = "https://example.com/a";
const B: &str = "https://example.com/b";

#[tokio::test]
async fn a_short_link_keeps_its_code_under_each_of_its_headers() {
    let short = "https://old.example/Ab1";
    let files = [
        format!("Tiny URL,Long URL\n{short},{A}"),
        format!("Original URL,Shortened\n{A},{short}"),
        format!("Source,Destination\n/Ab1,{A}"),
        format!("From,URL\nAb1,{A}"),
        format!("Source,Short URL,Target\nnewsletter,{short},{A}"),
        format!("Kurzlink;URL\nold.example/Ab1;{A}"),
        format!("Link (short),Link (original)\n{short},{A}"),
        format!("URL (shortened),URL (full)\n{short},{A}"),
    ];
    for file in files {
        assert_eq!(Home::of(&file).await.0.world.visit("Ab1").await, go(A), "{file}");
    }
}

#[tokio::test]
async fn short_links_under_an_unknown_header_stop_the_import() {
    let home = Home::new().await;
    for start in ["https://old.example/", "old.example/", "/"] {
        let table = format!("Mini,URL\n{start}x1,{A}\n{start}x2,{B}\n");
        let records = json!([{ "Mini": format!("{start}x1"), "url": A }]).to_string();
        for file in [table, records] {
            let problem = home.rejects(file).await;
            assert!(problem.detail.contains("“Mini” seems to hold short links"), "{problem}");
        }
    }
}

#[tokio::test]
async fn other_urls_in_an_unused_column_do_not_stop_the_import() {
    let file = format!(
        "url,picture,team\n{A},https://example.org/a.png,https://example.org/us\n\
         {B},https://example.org/b.png,https://example.org/us\n"
    );
    assert_eq!(Home::of(file).await.1.counts(), [2, 0, 0, 0]);
}

#[tokio::test]
async fn two_columns_that_tie_for_the_destination_stop_the_import() {
    let problem = Home::new().await.rejects(format!("Link (old),Link (new)\n{A},{B}\n")).await;
    assert!(problem.detail.contains("“Link (old)” and “Link (new)”"), "{problem}");
}

#[tokio::test]
async fn text_after_a_url_in_a_list_is_not_glued_into_it() {
    let lines = format!("{A} s1\n{A}\tMy title\n{A} {B}\n{B}\n");
    for (heading, first) in [("", 1), ("url\n", 2)] {
        let report = Home::new().await.import(format!("{heading}{lines}")).await;
        report.refuses(&[0, 1, 2].map(|n| (first + n, "white space")));
        assert_eq!(report.summary.created, 1);
    }
    let home = Home::new().await;
    home.import_with(format!("{A} b"), json!({ "delimiter": "none" })).await.unwrap();
    assert_eq!(home.links().await[0].long_url, format!("{A}%20b"));
    home.import(format!("{A},a\n{B},b\n{B} c\n")).await.refuses(&[(3, "white space")]);
}

#[tokio::test]
async fn two_stray_quotes_do_not_swallow_the_rows_between_them() {
    let file = format!(
        "url,code,title\n{A},n1,\"Big sale\n{A},n2,Other\n{A},n3,Screen 27\"\n{A},n4,\"See\n{B}\"\n"
    );
    let home = Home::new().await;
    home.import(file).await.refuses(&[(2, "quotation mark")]);
    assert_eq!(home.names().await, ["n2", "n3", "n4"]);
    home.has("n3", json!({ "title": "Screen 27\"" })).await;
}

#[tokio::test]
async fn the_clicks_for_all_time_win_over_those_of_a_period() {
    let headers = [
        "Clicks (last 30 days),Clicks (all time)",
        "Clicks last 7 days,Clicks lifetime",
        "Total clicks (30 days),Clicks (total)",
        "Visits (this month),Visits",
        "Clicks,Lifetime clicks",
    ];
    for header in headers {
        let (home, _) = Home::of(format!("code,url,{header}\na,{A},3,900\n")).await;
        assert_eq!(home.link("a").await.click_count, 900, "{header}");
    }
}

#[tokio::test]
async fn records_may_each_spell_their_keys_differently() {
    let file = json!([
        { "code": "p3", "long_url": A, "title": "Three" },
        { "alias": "p4", "longUrl": B },
        { "slug": "p5", "url": B, "name": "Five" },
    ]);
    let (home, _) = Home::of(file.to_string()).await;
    home.has("p3", json!({ "long_url": A, "title": "Three" })).await;
    home.has("p4", json!({ "long_url": B })).await;
    home.has("p5", json!({ "long_url": B, "title": "Five" })).await;
}

#[tokio::test]
async fn a_short_link_does_not_stand_in_for_a_missing_destination() {
    for other_row in [String::new(), format!("old.example/b,{B}\n")] {
        let file = format!("link,long_url\nold.example/a,\n{other_row}");
        Home::new().await.import(file).await.refuses(&[(2, "no destination")]);
    }
}

#[tokio::test]
async fn a_url_above_the_table_is_refused_by_its_line() {
    let list = format!("My links\nhtp:/example.com/x\n{A}\n");
    let report = Home::new().await.import(list).await;
    assert_eq!((report.counts(), report.refused[0].line), ([1, 0, 0, 1], 2));

    let home = Home::new().await;
    let report = home.import(format!("Links\n{A},a\nexample.com/b,b\nurl,code\n{B},c\n")).await;
    report.refuses(&[(2, "above the header"), (3, "above the header")]);
    home.import(report.file_to_fix()).await;
    assert_eq!(home.names().await, ["a", "b", "c"]);
}
