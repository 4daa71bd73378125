//! No column changes where a link leads, or whether it works, unnoticed.

use serde_json::json;

use super::Home;
use crate::world::{Answer, go};

const A: &str = "https://example.com/a";
const B: &str = "https://example.com/b";

#[tokio::test]
async fn any_unknown_column_with_a_value_gets_a_warning_that_does_not_quote_it() {
    let columns = [
        ("Gesperrt", "ja"),
        ("published", "0"),
        ("mobile_url", B),
        ("pin", "s3cret"),
        ("cloaking", "true"),
    ];
    for (header, value) in columns {
        let table = format!("code,url,{header}\na,{A},\nb,{A},{value}\n");
        let records = format!(
            "{}\n\n{}",
            json!({ "code": "a", "url": A }),
            json!({ "code": "b", "url": A, header: value })
        );
        for file in [table, records] {
            let (_, report) = Home::of(&file).await;
            let words = format!("“{header}” has a value that is left out on line 3");
            assert!(
                report.warns(None, &words) && !report.warns(None, value),
                "{:?}",
                report.warnings
            );
            assert_eq!(report.summary.warnings, 1);
        }
    }
}

#[tokio::test]
async fn a_column_with_no_header_or_one_that_loses_to_another_gets_a_warning() {
    let (_, report) =
        Home::of(format!("code,,url,active,enabled,website\na,x,{A},yes,no,{B}\n")).await;
    for name in ["Column 2", "“enabled”", "“website”"] {
        assert!(report.warns(None, name), "{name}: {:?}", report.warnings);
    }
    let (_, report) = Home::of(format!("url,Kürzel\n{A},menu\n")).await;
    assert!(report.warns(None, "name it short_code"));
    let (_, report) = Home::of(format!("code,url,ios\na,{A},our app\n")).await;
    assert!(report.warns(Some(2), "“our app”"));
}

#[tokio::test]
async fn harmless_empty_and_switched_off_columns_get_none() {
    let file = format!(
        "id,code,url,Owner,userId,updated_at,cloaking,other\n7,a,{A},ann,u1,2020-01-01,false,null\n"
    );
    assert_eq!(Home::of(file).await.1.warnings, []);
}

#[tokio::test]
async fn codes_under_custom_short_url_are_kept() {
    let (home, _) =
        Home::of(format!("Long URL,Custom short URL\n{A},menu\n{B},s.example.net/Fair\n")).await;
    assert_eq!(home.names().await, ["Fair", "menu"]);
}

#[tokio::test]
async fn polrs_disabled_and_secret_links_arrive_paused() {
    let (home, report) = Home::of(include_str!("../../cases/imports/polr.csv")).await;
    assert_eq!(home.world.visit("hours").await, go("https://example.com/hours"));
    assert_eq!(home.world.visit("0").await, go("https://example.com/first"));
    for code in ["2", "3"] {
        home.has(code, json!({ "is_active": false })).await;
    }
    assert!(report.warns(Some(4), "secret key") && report.summary.warnings == 1);
}

#[tokio::test]
async fn chhotos_expired_links_stay_gone() {
    let file = include_str!("../../cases/imports/chhoto.json");
    // The second is as a data frame writes its numbers.
    for file in [file.to_owned(), file.replace(",\"notes\"", ".0,\"notes\"")] {
        let (home, report) = Home::of(file).await;
        assert!(matches!(home.world.visit("gone-by").await, Answer::Gone(_)));
        home.has("brave-otter", json!({ "expires_at": null, "click_count": 14 })).await;
        home.has("fair", json!({ "expires_at": "2031-01-01T00:00:00Z", "note": "stall list" }))
            .await;
        assert_eq!(report.warnings, []);
    }
}

#[tokio::test]
async fn sinks_device_and_country_urls_become_rules() {
    let (home, report) = Home::of(include_str!("../../cases/imports/sink.json")).await;
    let options = home.link("get-it").await.options;
    let rules: Vec<_> =
        options.rules.iter().map(|it| json!([it.long_url, it.os, it.country])).collect();
    let expected = json!([
        ["https://example.com/ios", ["ios"], []],
        ["https://example.com/android", ["android"], []],
        ["https://example.com/de", [], ["DE"]],
    ]);
    assert_eq!((json!(rules), options.forward_query), (expected, true));
    assert!(matches!(home.world.visit("offer").await, Answer::Gone(_)));
    assert!(report.warns(Some(5), "password") && report.summary.warnings == 1);
}

#[tokio::test]
async fn golinks_path_is_forwarded_and_its_other_templates_are_refused() {
    let link = |long: &str| json!({ "Short": "other", "Long": long, "LastEdit": null });
    let others =
        ["https://example.com/?q={{.Path}}", "https://example.com/{{ToLower .User}}"].map(link);
    let file = format!(
        "{}{}\n{}\n",
        include_str!("../../cases/imports/golink.jsonl"),
        others[0],
        others[1]
    );
    let home = Home::new().await;
    home.import(file).await.refuses(&[(4, "template"), (5, "template")]);
    home.has("Team-Wiki", json!({ "long_url": "https://example.com/wiki?a=1&b=2" })).await;
    home.has("rota", json!({ "long_url": "https://example.com/rota" })).await;
    home.has("ticket", json!({ "long_url": "https://example.com/t/", "forward_path": true })).await;

    let advert = "https://example.com/?utm_campaign={{campaign.name}}";
    home.import(format!("code,url\nad,{advert}")).await;
    home.has("ad", json!({ "long_url": advert })).await;
}

#[tokio::test]
async fn rebrandly_links_keep_their_slashtags() {
    let (home, report) = Home::of(include_str!("../../cases/imports/rebrandly.csv")).await;
    assert_eq!(home.world.visit("Tickets").await, go("https://example.com/tickets"));
    assert_eq!(home.world.visit("x7q").await, go("https://example.com/map?at=1"));
    assert_eq!(report.warnings, []);
}

#[tokio::test]
async fn rebrandlys_api_names_the_domain_in_an_object() {
    let domain = json!({ "id": "x", "fullName": "go.example.org" });
    let home = Home::new().await;
    home.serve("go.example.org").await;
    let file = json!([{ "slashtag": "menu", "destination": A, "domain": domain }]);
    assert_eq!(home.import(file.to_string()).await.warnings, []);
    assert_eq!(home.names().await, ["menu@go.example.org"]);
}

#[tokio::test]
async fn an_id_may_be_the_code_in_a_file_that_has_no_others() {
    for header in ["id,url", "Link ID,Destination"] {
        let (_, report) = Home::of(format!("{header}\npromo,{A}\n")).await;
        assert!(report.warns(None, "name it short_code"), "{header}");
    }
}

#[tokio::test]
async fn a_placeholder_is_no_custom_code_and_two_words_get_a_warning() {
    let file =
        format!("code,url,Custom short URL\na,{A},N/A\nb,{A},-\nc,{A},spring sale\nd,{A},never\n");
    let (home, report) = Home::of(file).await;
    let counts: Vec<_> = home.links().await.iter().map(|link| link.codes.len()).collect();
    assert_eq!(counts, [1, 1, 3, 2]);
    assert!(report.warns(Some(4), "each word of “spring sale”") && report.summary.warnings == 1);
}

#[tokio::test]
async fn a_short_links_query_is_left_out_with_a_warning() {
    for (file, line) in [
        (format!("source,target\n/shop?id=5,{A}\n"), 2),
        (format!("s.example.net/shop?id=5,{A},301\n"), 1),
    ] {
        let (home, report) = Home::of(file).await;
        assert_eq!(home.names().await, ["shop"]);
        assert!(report.warns(Some(line), "The query of"));
    }
}

#[tokio::test]
async fn golinks_templates_are_known_under_any_header() {
    let rows = ["a,{{ .Path }}", "b,{{QueryEscape .Path}}", "c,{{if .Path}}x{{end}}"];
    let file = format!("Short,Long\n{}", rows.join("\n").replace(',', ",https://example.com/"));
    let home = Home::new().await;
    home.import(file).await.refuses(&[(3, "template"), (4, "template")]);
    home.has("a", json!({ "long_url": "https://example.com/", "forward_path": true })).await;
}
