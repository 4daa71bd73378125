//! Files that span domains, and what a later import changes.

use model::transfer::LinkFileFormat;
use serde_json::json;

use super::{Home, Report};
use crate::world::{Answer, OLD, go};

const GO: &str = "go.example.org";
const HEADER: &str = "short_url,long_url,title,clicks\n";
const THEIR_MENU: &str = "https://go.example.org/menu,https://example.com/go,Go,7\n";
const THEIR_MAP: &str = "https://go.example.org/map,https://example.com/map,Map,3\n";
const REAL_MENU: &str = "https://s.example.net/menu,https://example.com/real,Real,5\n";

impl Home {
    /// Imports a file, which must turn out as its dry run says.
    async fn as_previewed(&self, file: &str) -> Report {
        let before = self.links().await;
        let preview = self.import_with(file, json!({ "dry_run": true })).await.unwrap();
        assert_eq!(self.links().await, before);
        let real = self.import(file).await;
        assert_eq!(
            (real.counts(), real.summary.updated),
            (preview.counts(), preview.summary.updated)
        );
        assert_eq!((&real.refused, &real.warnings), (&preview.refused, &preview.warnings));
        real
    }
}

#[tokio::test]
async fn the_default_domains_row_wins_wherever_it_stands() {
    let filler: String =
        (0..1000).map(|n| format!("s.example.net/f{n},ftp://example.com\n")).collect();
    for (rows, line) in [
        ([THEIR_MENU, REAL_MENU, ""], 2),
        ([REAL_MENU, THEIR_MENU, ""], 3),
        ([THEIR_MENU, &filler, REAL_MENU], 2),
    ] {
        let home = Home::new().await;
        let report = home.as_previewed(&(HEADER.to_owned() + &rows.concat())).await;
        assert_eq!(home.world.visit("menu").await, go("https://example.com/real"));
        assert_eq!(report.refused[0].line, line);
        assert!(report.refused[0].cause.detail.contains("Add the domain"));
        assert!(report.warns(None, GO) && report.warns(None, "add the domain"));
    }
}

#[tokio::test]
async fn a_default_row_that_cannot_be_read_keeps_its_code_until_it_is_fixed() {
    let home = Home::new().await;
    let report =
        home.as_previewed(&[HEADER, THEIR_MENU, &REAL_MENU.replace(",5", ",many")].concat()).await;
    report.refuses(&[(2, "line 3"), (3, "“many”")]);
    home.import(report.file_to_fix().replace(",many", ",5")).await;
    assert_eq!(home.world.visit("menu").await, go("https://example.com/real"));
}

#[tokio::test]
async fn a_row_that_loses_one_code_keeps_its_others() {
    let file = format!(
        "short_url,long_url,other_codes\nbit.ly/menu,{OLD},s.example.net/sale\n\
         s.example.net/menu,https://example.com/real,\n"
    );
    let home = Home::new().await;
    assert!(home.as_previewed(&file).await.warns(Some(2), "“menu” is on “bit.ly”"));
    assert_eq!(home.world.visit("sale").await, go(OLD));
    assert_eq!(home.world.visit("menu").await, go("https://example.com/real"));
}

#[tokio::test]
async fn importing_again_after_adding_the_domain_puts_its_links_on_it_and_doubles_none() {
    let (home, file) = (Home::new().await, [HEADER, THEIR_MENU, THEIR_MAP, REAL_MENU].concat());
    home.import(&file).await;
    home.serve(GO).await;
    let report = home.as_previewed(&file).await;
    assert_eq!((report.counts(), report.summary.updated), ([1, 2, 0, 0], 1));
    assert_eq!(home.names().await, ["map@go.example.org", "menu", "menu@go.example.org"]);
    home.has("menu@go.example.org", json!({ "long_url": "https://example.com/go" })).await;
    home.has("map@go.example.org", json!({ "click_count": 3 })).await;
    // It may have been shared meanwhile.
    assert_eq!(home.world.visit("map").await, go("https://example.com/map"));

    let third = home.as_previewed(&file).await;
    assert_eq!((third.counts(), third.summary.updated), ([0, 3, 0, 0], 0));
}

#[tokio::test]
async fn a_code_that_an_earlier_import_gave_to_another_domains_row_is_taken_back() {
    for rows in [[THEIR_MENU, REAL_MENU], [REAL_MENU, THEIR_MENU]] {
        let (home, _) = Home::of([HEADER, THEIR_MENU].concat()).await;
        assert_eq!(home.world.visit("menu").await, go("https://example.com/go"));
        home.serve(GO).await;
        let report = home.as_previewed(&(HEADER.to_owned() + &rows.concat())).await;
        assert_eq!((report.counts(), report.summary.updated), ([1, 1, 0, 0], 1));
        assert_eq!(home.world.visit("menu").await, go("https://example.com/real"));
        home.has("menu", json!({ "title": "Real", "click_count": 5 })).await;
        home.has("menu@go.example.org", json!({ "title": "Go", "click_count": 7 })).await;
    }
}

#[tokio::test]
async fn a_further_code_is_taken_back_too() {
    let rows = "short_url,long_url,other_codes\ngo.example.org/a,https://example.com/go,go.example.org/menu\n";
    let (home, _) = Home::of(rows).await;
    home.serve(GO).await;
    let report = home.as_previewed(&format!("{rows}s.example.net/menu,{OLD},\n")).await;
    assert_eq!(report.counts(), [1, 1, 0, 0]);
    assert_eq!(home.world.visit("menu").await, go(OLD));
    assert_eq!(home.names().await, ["a@go.example.org", "menu"]);
}

#[tokio::test]
async fn a_destination_that_the_owner_chose_is_never_replaced() {
    let file = [HEADER, THEIR_MENU, REAL_MENU].concat();
    let theirs = json!({ "long_url": "https://example.com/go" });
    let (edited, _) = Home::of([HEADER, REAL_MENU].concat()).await;
    edited.world.edit(&edited.ann, "menu", theirs.clone()).await.unwrap();
    let by_hand = Home::new().await;
    let link = json!({ "alias": "menu", "long_url": "https://example.com/go" });
    by_hand.world.create(&by_hand.ann, link).await.unwrap();
    for home in [edited, by_hand] {
        home.serve(GO).await;
        home.as_previewed(&file).await.refuses(&[(3, "taken")]);
        home.has("menu", theirs.clone()).await;
    }
}

#[tokio::test]
async fn a_later_export_raises_earlier_clicks_and_adds_codes_and_an_older_one_lowers_nothing() {
    let file = |clicks, others| format!("code,url,clicks,aliases\na,{OLD},{clicks},{others}\n");
    let (home, _) = Home::of(file(42, "")).await;
    home.world.click(&[("a", 2)]).await;
    for (file, updated) in
        [(file(50, ""), 1), (file(50, "b"), 1), (file(50, "b"), 0), (file(9, ""), 0)]
    {
        let report = home.as_previewed(&file).await;
        assert_eq!((report.counts(), report.summary.updated), ([0, 1, 0, 0], updated), "{file}");
        home.has("a", json!({ "earlier_clicks": 50, "click_count": 52 })).await;
    }
    assert_eq!(home.world.visit("b").await, go(OLD));
}

#[tokio::test]
async fn our_own_export_raises_nothing_by_the_clicks_that_were_counted_here() {
    let (home, _) = Home::of(format!("code,url,clicks\na,{OLD},42\n")).await;
    home.world.click(&[("a", 2)]).await;
    let cut_down = |clicks| format!("short_code,long_url,click_count\na,{OLD},{clicks}\n");
    let (csv, json) = (LinkFileFormat::Csv, LinkFileFormat::Json);
    for file in [home.export(csv).await, home.export(json).await, cut_down(44)] {
        assert_eq!(home.as_previewed(&file).await.summary.updated, 0, "{file}");
        home.has("a", json!({ "earlier_clicks": 42, "click_count": 44 })).await;
    }
    home.as_previewed(&cut_down(50)).await;
    home.has("a", json!({ "earlier_clicks": 48, "click_count": 50 })).await;
}

#[tokio::test]
async fn a_preview_marks_the_refused_rows_of_its_sample_even_on_one_line() {
    let rows =
        [("a", OLD), ("b", "ftp://example.com/"), ("a", "https://example.com/a"), ("c", OLD)];
    let file = json!(rows.map(|(code, url)| json!({ "code": code, "url": url }))).to_string();
    let report = Home::new().await.import_with(file, json!({ "dry_run": true })).await.unwrap();
    let marks: Vec<_> = report.preview.sample.iter().map(|row| row.refused.as_deref()).collect();
    let causes: Vec<_> = report.refused.iter().map(|row| Some(&*row.cause.detail)).collect();
    assert_eq!(marks, [None, causes[0], causes[1], None]);
}

#[tokio::test]
async fn codes_work_in_any_letter_case_if_that_is_chosen() {
    let file = format!("code,url,aliases\nMenu,{OLD},Lunch MENU\nmenu,https://example.com/b,\n");
    let home = Home::new().await;
    for dry_run in [true, false] {
        let options = json!({ "dry_run": dry_run, "any_case": true });
        home.import_with(&file, options).await.unwrap().refuses(&[(3, "Choose another")]);
    }
    for spelling in ["Menu", "mENU", "lunch"] {
        assert_eq!(home.world.visit(spelling).await, go(OLD));
    }

    let (exact, _) = Home::of(format!("code,url,aliases\nMenu,{OLD},Lunch\n")).await;
    let again = exact.import_with(&file, json!({ "any_case": true })).await.unwrap();
    assert_eq!((again.counts(), again.summary.updated), ([0, 1, 0, 1], 0));
    assert_eq!(exact.world.visit("lunch").await, Answer::Unknown);
}
