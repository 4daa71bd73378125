//! What becomes of each row: refusals, fixing, repeats, crashes, quotas and previews.

use std::sync::atomic::{AtomicUsize, Ordering};

use model::ProblemCode;
use serde_json::json;
use service::{DailyLinks, Settings};
use store::Table;
use testkit::{Fault, Kind};

use super::{Home, numbered};
use crate::world::{OLD, Roles, as_operator, go, settings};

async fn with_quota(free: u64) -> Home {
    Home::with(Settings { daily_links: DailyLinks { free, pro: free }, ..settings() }).await
}

#[tokio::test]
async fn a_bad_row_is_reported_by_line_and_the_rest_land() {
    let code = format!("🎉{}", "x".repeat(899));
    let file = format!("code,url,title\na,{OLD},One\n{code},{OLD},Two\nc,{OLD},🎉\n");
    let home = Home::new().await;
    home.import(file).await.refuses(&[(3, "this one has 900")]);
    assert_eq!(home.names().await, ["a", "c"]);
}

#[tokio::test]
async fn earlier_clicks_are_counted_with_new_ones() {
    let (home, _) = Home::of(format!("code,url,clicks\na,{OLD},42\n")).await;
    home.world.click(&[("a", 2)]).await;
    home.has("a", json!({ "earlier_clicks": 42, "click_count": 44 })).await;
}

#[tokio::test]
async fn every_check_on_a_create_applies_and_nothing_is_overwritten() {
    let home = Home::new().await;
    let bob = home.world.user("bob@example.com").await;
    home.world.alias(&bob, "bobs").await.unwrap();
    home.world.create(&home.ann, json!({ "alias": "mine", "title": "Kept" })).await.unwrap();
    home.world.service.blocklist.add(as_operator().as_admin(), "bad.example").await.unwrap();
    let file = format!(
        "code,url,title\na,javascript:alert(1)\nb,http://10.0.0.1/\nc,https://bad.example/\n\
         api,{OLD}\nd e,{OLD}\nbobs,{OLD}\nBobs/x,{OLD}\nmine,https://example.com/other\n\
         mine,{OLD},Changed\n"
    );
    let report = home.import(file).await;
    report.refuses(&[
        (2, "scheme"),
        (3, "private"),
        (4, "bad.example"),
        (5, "reserved"),
        (6, "a space"),
        (7, "taken"),
        (8, "Someone else"),
        (9, "taken"),
    ]);
    assert_eq!(report.counts(), [0, 1, 0, 8]);
    home.has("mine", json!({ "long_url": OLD, "title": "Kept" })).await;
}

#[tokio::test]
async fn the_refused_rows_import_once_fixed_and_lose_nothing() {
    let file = "code;url;title;created;clicks;tags;owner\n\
                ok;https://example.com/;;25/12/2025;0;;\n\
                -a;htp://example.com/a;\"=1; \"\"two\"\"\";3/2/2026 10:00;1.204;x|y;Bob\n\
                b;https://example.com/b;''-quoted;;many;;\n";
    let home = Home::new().await;
    let first = home.import_with(file, json!({ "time_zone": "+02:00" })).await.unwrap();
    first.refuses(&[(3, "scheme"), (4, "“many”")]);
    let to_fix = first.file_to_fix();
    assert!(to_fix.contains(",'-a,") && to_fix.contains("\"'=1;") && to_fix.contains(",Bob\n"));

    let second = home.import(to_fix.replace("htp://", "https://")).await;
    second.refuses(&[(3, "“many”")]);
    assert_eq!(second.preview.refused_header, first.preview.refused_header);
    let expected = json!({
        "title": "=1; \"two\"", "created_at": "2026-02-03T08:00:00Z", "click_count": 1204,
        "tags": ["x", "y"],
    });
    home.has("-a", expected).await;
    home.import(second.file_to_fix().replace(",many,", ",5,")).await.refuses(&[]);
    home.has("b", json!({ "title": "'-quoted", "click_count": 5 })).await;
}

#[tokio::test]
async fn a_file_imported_twice_makes_no_duplicates_and_is_charged_once() {
    let file = format!("code,url,aliases,clicks\na,{OLD},b,5\n,{OLD},,6\n");
    let (home, _) = Home::of(&file).await;
    let before = home.links().await;
    assert_eq!(home.import(&file).await.counts(), [0, 2, 0, 0]);
    assert_eq!(home.links().await, before);
    assert_eq!(home.world.charged(&home.ann).await, 2);
}

#[tokio::test]
async fn importing_again_after_a_crash_at_any_write_finishes_the_job() {
    let file = format!("code,url,aliases,clicks\na,{OLD},b,5\n,{OLD},,6\nc,{OLD},,7\n");
    for writes in 0.. {
        let mut home = Home::new().await;
        let seen = AtomicUsize::new(0);
        home.world.temp.faults.set(move |call| {
            let is_a_write = matches!(call.kind, Kind::Write | Kind::WriteIf);
            let is_down = is_a_write && seen.fetch_add(1, Ordering::SeqCst) >= writes;
            if is_down { Fault::Fail } else { Fault::None }
        });
        let has_crashed = home.import_with(&file, json!({})).await.is_err();
        home.world.service.finish_writes().await;
        home.world.heal();
        home.world.service = home.world.instance();

        home.import(&file).await.refuses(&[]);
        home.world.reconcile_settled().await;
        let mut clicks: Vec<_> = home.links().await.iter().map(|link| link.click_count).collect();
        clicks.sort_unstable();
        assert_eq!(clicks, [5, 6, 7], "after {writes} writes");
        assert_eq!(home.world.visit("b").await, go(OLD), "after {writes} writes");
        if !has_crashed {
            assert!(writes > 3, "the import outlived a store that took only {writes} writes");
            break;
        }
    }
}

#[tokio::test]
async fn importing_again_adds_new_further_codes_and_none_that_the_owner_has_removed() {
    let file = |others| format!("code,url,other_codes\nmenu,https://example.com/a,{others}\n");
    let (home, _) = Home::of(file("lunch noon")).await;
    home.world
        .service
        .link_updater
        .remove_code(home.ann.as_editor(), "menu", "lunch")
        .await
        .unwrap();
    assert_eq!(home.import(file("lunch noon carte")).await.counts(), [0, 1, 0, 0]);
    let codes = home.link("menu").await.codes;
    assert_eq!(
        codes.iter().map(|code| &code.short_code).collect::<Vec<_>>(),
        ["menu", "noon", "carte"]
    );
}

#[tokio::test]
async fn a_further_code_that_was_cut_short_is_added_even_after_an_edit() {
    let file = |others| format!("code,url,other_codes\nmenu,https://example.com/a,{others}\n");
    let (home, _) = Home::of(file("")).await;
    home.world.temp.faults.set(|call| match call.kind == Kind::WriteIf && call.keys == ["menu"] {
        true => Fault::Fail,
        false => Fault::None,
    });
    home.import_with(file("lunch"), json!({})).await.unwrap_err();
    home.world.heal();
    assert_eq!(home.world.rows(Table::Urls).await.len(), 2, "the link and the code's pointer");
    home.world.edit(&home.ann, "menu", json!({ "title": "Menu" })).await.unwrap();

    home.import(file("lunch")).await;
    assert_eq!(home.link("menu").await.codes.len(), 2);
}

#[tokio::test]
async fn the_quota_takes_the_first_rows_and_the_rest_import_the_next_day() {
    let home = with_quota(3).await;
    home.world.alias(&home.ann, "made").await.unwrap();
    let report = home.import(numbered(4)).await;
    report.refuses(&[(4, "a day"), (5, "a day")]);
    assert_eq!(report.refused[0].cause.code, ProblemCode::QuotaExceeded);
    home.world.wait(86_400);
    assert_eq!(home.import(report.file_to_fix()).await.counts(), [2, 0, 0, 0]);
}

#[tokio::test]
async fn a_preview_writes_nothing_and_foresees_every_outcome_across_batches() {
    let home = with_quota(1005).await;
    home.world.create(&home.ann, json!({ "alias": "held" })).await.unwrap();
    let file = numbered(1001)
        + &format!(
            "c0,https://example.com/0\nc1,{OLD}\nC2,{OLD}\nheld,{OLD}\n,{OLD}\n,{OLD}\n\
             last,{OLD}\nover,{OLD}\n"
        );
    home.world.take_calls().await;
    let preview = home.import_with(&file, json!({ "dry_run": true })).await.unwrap();
    let calls = home.world.take_calls().await;
    assert!(calls.iter().all(|call| matches!(call.kind, Kind::Get | Kind::Scan)));
    assert_eq!((preview.counts(), preview.preview.sample.len()), ([1004, 3, 0, 2], 10));

    let real = home.import(&file).await;
    assert_eq!((real.counts(), &real.progress), (preview.counts(), &vec![1000, 1009]));
    for report in [preview, real] {
        let causes: Vec<_> = report.refused.iter().map(|row| (row.line, row.cause.code)).collect();
        assert_eq!(causes, [(1004, ProblemCode::AliasTaken), (1010, ProblemCode::QuotaExceeded)]);
    }
}

#[tokio::test]
async fn a_preview_knows_a_destination_with_and_without_its_scheme_for_one() {
    let file = "code,url\na,example.com/a\na,https://example.com/a\n\
                ,example.com/b\n,https://example.com/b\n";
    let home = Home::new().await;
    for dry_run in [true, false] {
        let report = home.import_with(file, json!({ "dry_run": dry_run })).await.unwrap();
        assert_eq!(report.counts(), [2, 2, 0, 0], "dry run: {dry_run}");
    }
}

#[tokio::test]
async fn rows_without_a_code_that_differ_only_in_their_settings_each_make_a_link() {
    let rows = [1, 50, 50].map(|limit| json!({ "long_url": OLD, "max_clicks": limit }));
    let (home, file) = (Home::new().await, json!(rows).to_string());
    for dry_run in [true, false] {
        let report = home.import_with(&file, json!({ "dry_run": dry_run })).await.unwrap();
        assert_eq!(report.counts(), [2, 1, 0, 0], "dry run: {dry_run}");
    }
}

#[tokio::test]
async fn a_row_whose_further_code_is_taken_makes_no_link() {
    let file = format!("code,url,aliases\na,{OLD},b\nc,{OLD}/c,b\nd,{OLD}/d,a\nb,{OLD}/b,\n");
    let home = Home::new().await;
    home.import(file).await.refuses(&[(3, "taken"), (4, "taken"), (5, "taken")]);
    assert_eq!(home.links().await.len(), 1);
}
