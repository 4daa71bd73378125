//! An import that is asked to update the links that it names.

use model::transfer::LinkFileFormat;
use serde_json::json;

use super::{Home, Report};
use crate::world::{NEW, OLD, go};

async fn with_menu() -> Home {
    let home = Home::new().await;
    let fields = json!({
        "alias": "menu", "title": "Lunch", "note": "Kept", "tags": ["food"],
        "expires_at": "2031-01-01T00:00:00Z",
    });
    home.world.create(&home.ann, fields).await.unwrap();
    home
}

async fn update(home: &Home, file: &str) -> Report {
    home.import_with(file, json!({ "update": true })).await.unwrap()
}

/// Each as `line code field: before > after`, sorted.
fn changes(report: &Report) -> Vec<String> {
    let mut all = Vec::new();
    for row in &report.updated {
        all.extend(row.changes.iter().map(|it| {
            format!("{} {} {}: {} > {}", row.line, it.short_code, it.field, it.before, it.after)
        }));
    }
    all.sort();
    all
}

#[tokio::test]
async fn an_export_that_is_imported_as_it_is_changes_nothing() {
    let home = with_menu().await;
    let Home { world, ann } = &home;
    for fields in [
        json!({ "alias": "locked", "password": "open sesame" }),
        json!({ "alias": "ruled", "rules": [{ "long_url": NEW, "country": ["DE"] }] }),
        json!({ "alias": "split", "variants": [{ "long_url": NEW, "weight": 2 }] }),
        json!({ "alias": "expired", "expires_at": "2027-01-05T10:00:05Z" }),
        json!({ "alias": "carded", "card": { "title": "=Hi", "image_url": NEW } }),
        json!({ "alias": "limited", "max_clicks": 5, "fallback_url": NEW, "confirm": true }),
        json!({ "alias": "shelved", "title": "n/a", "note": "a\nb" }),
    ] {
        world.create(ann, fields).await.unwrap();
    }
    world.edit(ann, "shelved", json!({ "is_archived": true, "is_active": false })).await.unwrap();
    world.click(&[("menu", 2)]).await;
    world.wait(10);
    let links = home.links().await;
    for format in [LinkFileFormat::Csv, LinkFileFormat::Json] {
        let report = update(&home, &home.export(format).await).await;
        report.refuses(&[]);
        assert_eq!(changes(&report), [""; 0]);
        assert_eq!((report.counts(), report.summary.updated), ([0, 8, 0, 0], 0));
        assert_eq!(home.links().await, links);
    }
}

#[tokio::test]
async fn edited_cells_are_previewed_by_a_dry_run_and_then_change_the_link() {
    let home = with_menu().await;
    let file = home.export(LinkFileFormat::Csv).await.replace(OLD, NEW).replace("Lunch", "Tea");
    let expected = [format!("2 menu long_url: {OLD} > {NEW}"), "2 menu title: Lunch > Tea".into()];
    let rows = home.world.all_rows().await;
    let tried = home.import_with(&file, json!({ "update": true, "dry_run": true })).await.unwrap();
    assert_eq!(home.world.all_rows().await, rows);

    for report in [tried, update(&home, &file).await] {
        assert_eq!(changes(&report), expected);
        assert_eq!((report.counts(), report.summary.updated), ([0, 1, 0, 0], 1));
    }
    home.has("menu", json!({ "title": "Tea", "note": "Kept", "version": 2 })).await;
    assert_eq!(home.world.visit("menu").await, go(NEW));
}

#[tokio::test]
async fn an_empty_cell_clears_its_field_and_an_absent_column_keeps_it() {
    let home = with_menu().await;
    home.world.edit(&home.ann, "menu", json!({ "is_active": false })).await.unwrap();
    update(&home, &format!("code,url,title,tags\nmenu,{OLD},,\n")).await.refuses(&[]);
    let expected = json!({
        "title": null, "tags": [], "note": "Kept", "expires_at": "2031-01-01T00:00:00Z",
        "is_active": false,
    });
    home.has("menu", expected).await;
}

#[tokio::test]
async fn the_earlier_of_two_rows_wins_for_a_link_that_exists_and_for_a_new_one() {
    let home = with_menu().await;
    let rows = ["menu", "fresh"].map(|code| format!("{code},{OLD},First\n{code},{OLD},Second\n"));
    let report = update(&home, &format!("code,url,title\n{}", rows.concat())).await;
    assert_eq!(changes(&report), ["2 menu title: Lunch > First"]);
    for code in ["menu", "fresh"] {
        home.has(code, json!({ "title": "First" })).await;
    }
}

#[tokio::test]
async fn an_import_that_is_not_asked_to_update_changes_nothing() {
    let home = with_menu().await;
    let links = home.links().await;
    for url in [OLD, NEW] {
        let report = home.import(format!("code,url,title\nmenu,{url},Tea\n")).await;
        assert_eq!(report.updated, []);
        assert_eq!(home.links().await, links);
    }
}

#[tokio::test]
async fn another_workspaces_code_is_refused_and_its_link_stays_as_it_is() {
    let home = Home::new().await;
    let bob = home.world.user("bob@example.com").await;
    home.world.alias(&bob, "his").await.unwrap();
    let report = update(&home, &format!("code,url\nhis,{NEW}\n")).await;
    report.refuses(&[(2, "taken")]);
    assert_eq!(report.updated, []);
    assert_eq!(home.world.visit("his").await, go(OLD));
}

#[tokio::test]
async fn a_link_that_its_file_calls_archived_or_hidden_arrives_archived_and_working() {
    for (column, value) in [("archived", "true"), ("status", "archived"), ("status", "Hidden")] {
        let (home, _) = Home::of(format!("code,url,{column}\nmenu,{OLD},{value}\n")).await;
        home.has("menu", json!({ "is_archived": true, "is_active": true })).await;
        assert!(home.world.list(&home.ann, json!({})).await.is_empty());
    }
}

#[tokio::test]
async fn a_limit_that_an_update_adds_counts_from_then_on() {
    let home = with_menu().await;
    let file = format!("code,url,clicks,max_clicks\nmenu,{OLD},9,5\n");
    assert_eq!(update(&home, &file).await.summary.updated, 1);
    home.has("menu", json!({ "max_clicks": 5, "used_clicks": 0 })).await;
}

#[tokio::test]
async fn a_row_of_another_shorteners_domain_updates_nothing() {
    let home = with_menu().await;
    let report = update(&home, &format!("short_url,url\nhttps://other.example/menu,{NEW}\n")).await;
    assert_eq!(report.updated, []);
    assert_eq!(home.world.visit("menu").await, go(OLD));
}
