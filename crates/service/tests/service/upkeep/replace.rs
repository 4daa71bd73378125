//! Find and replace.

use std::sync::atomic::Ordering;

use model::{
    BulkAction, ChangeReport, JobState, LinkChange, ProblemCode, Replace, ReplaceMode, limits,
};
use serde_json::{Value, json};
use service::{Member, VisitOutcome};
use store::Table;
use testkit::{Fault, Gate, Kind};

use super::{act, assert_indexes_agree, counts, get, report_of, undo, visit_smart};
use crate::{
    people::BOB,
    world::{NEW, OLD, Roles, World, as_operator, go, query, refusal},
};

const LEASE: u64 = 15;

fn host(find: &str, replace: &str) -> Replace {
    Replace { find: find.into(), replace: replace.into(), mode: ReplaceMode::Host }
}

fn text(find: &str, replace: &str) -> Replace {
    Replace { mode: ReplaceMode::Text, ..host(find, replace) }
}

async fn run(world: &World, caller: &Member, filter: Value, replace: Replace) -> ChangeReport {
    let started = world.service.bulk_jobs.replace(caller.as_editor(), query(filter), replace).await;
    report_of(world, caller, started).await
}

async fn with_links(aliases: &[&str]) -> (World, Member) {
    let (world, ann) = World::with_ann().await;
    for alias in aliases {
        world.alias(&ann, alias).await.unwrap();
    }
    (world, ann)
}

#[tokio::test]
async fn a_host_is_replaced_only_as_a_whole_host_and_text_wherever_it_stands() {
    let (world, ann) = World::with_ann().await;
    let (moved, anywhere) =
        (host("old.example", "new.example"), text("old.example", "new.example"));
    let upper = host(" OLD.Example/ ", "NEW.example");
    let (port, scheme) = (
        host("old.example:8443", "new.example"),
        host("http://old.example", "https://new.example"),
    );
    let (idn, path) = (host("BÜCHER.example", "münchen.example"), text("/Old", "/new"));
    let cases = [
        (&moved, "https://old.example/a?b=1#c", Some("https://new.example/a?b=1#c")),
        (&moved, "https://old.example/?x=old.example", Some("https://new.example/?x=old.example")),
        (&moved, "http://old.example:8443/", Some("http://new.example:8443/")),
        (&moved, "https://old.example.evil.org/", None),
        (&moved, "https://www.old.example/", None),
        (&moved, "https://bold.example/", None),
        (&moved, "https://example.com/old.example?to=https://old.example/", None),
        (&upper, "https://Old.Example/Path", Some("https://new.example/Path")),
        (&port, "https://old.example:8443/", Some("https://new.example/")),
        (&port, "https://old.example/", None),
        (&scheme, "http://old.example/a", Some("https://new.example/a")),
        (&scheme, "https://old.example/a", None),
        (&idn, "https://bücher.example/", Some("https://xn--mnchen-3ya.example/")),
        (&anywhere, "https://old.example.evil.org/", Some("https://new.example.evil.org/")),
        (&path, "https://example.com/Old/old/Old", Some("https://example.com/new/old/new")),
    ];
    for (replace, url, expected) in cases {
        let code = world.create(&ann, json!({ "long_url": url })).await.unwrap().short_code;
        let report = run(&world, &ann, json!({ "codes": code }), replace.clone()).await;
        let links = u64::from(expected.is_some());
        assert_eq!(counts(&report), [links, links, 0], "{replace:?} in {url}");
        assert_eq!(world.visit(&code).await, go(expected.unwrap_or(url)), "{replace:?}");
    }
    assert_indexes_agree(&world).await;
}

#[tokio::test]
async fn fallbacks_rules_and_variants_move_and_a_variant_keeps_the_number_of_its_clicks() {
    let (world, ann) = World::with_ann().await;
    let fields = json!({
        "alias": "menu", "fallback_url": "https://old.example/f",
        "rules": [{ "long_url": "https://old.example/r", "os": ["ios"] }],
        "variants": [{ "long_url": "https://old.example/v", "weight": 1 }],
    });
    world.create(&ann, fields).await.unwrap();
    let VisitOutcome::Go(before) = visit_smart(&world, "menu").await else { panic!("no redirect") };

    let report = run(&world, &ann, json!({}), host("old.example", "new.example")).await;
    let mut changed = Vec::from_iter(report.sample.iter().map(|it| it.field.as_str()));
    changed.sort_unstable();
    assert_eq!(changed, ["fallback_url", "rules[0].long_url", "variants[0].long_url"]);
    let link = get(&world, &ann, "menu").await;
    assert_eq!(link.long_url, OLD);
    assert_eq!(link.options.fallback_url.unwrap(), "https://new.example/f");
    assert_eq!(link.options.rules[0].long_url, "https://new.example/r");
    let VisitOutcome::Go(after) = visit_smart(&world, "menu").await else { panic!("no redirect") };
    assert_eq!(after.location, "https://new.example/v");
    assert_eq!(after.variant, before.variant);
}

#[tokio::test]
async fn a_replace_keeps_to_its_filter_and_workspace_and_covers_the_archive_but_not_the_trash() {
    let (world, ann) = with_links(&["untagged"]).await;
    let bob = world.user(BOB).await;
    for (owner, alias) in [(&ann, "live"), (&ann, "shelved"), (&ann, "binned"), (&bob, "his")] {
        world.create(owner, json!({ "alias": alias, "tags": ["press"] })).await.unwrap();
    }
    act(&world, &ann, "shelved", BulkAction::Archive).await;
    act(&world, &ann, "binned", BulkAction::Trash).await;
    let report = run(&world, &ann, json!({ "tag": "press" }), text("/old", "/new")).await;
    assert_eq!(counts(&report), [2, 2, 0]);
    act(&world, &ann, "binned", BulkAction::Restore).await;
    for (code, url) in
        [("live", NEW), ("shelved", NEW), ("untagged", OLD), ("binned", OLD), ("his", OLD)]
    {
        assert_eq!(world.visit(code).await, go(url), "{code}");
    }
}

#[tokio::test]
async fn a_dry_run_writes_nothing_and_reports_what_the_replace_then_does() {
    let (world, ann) = with_links(&["menu"]).await;
    let (rows, jobs) = (world.all_rows().await, &world.service.bulk_jobs);
    let tried = jobs.try_replace(ann.as_editor(), query(json!({})), text("/old", "/new")).await;
    assert_eq!(world.all_rows().await, rows);
    let report = run(&world, &ann, json!({}), text("/old", "/new")).await;
    let [short_code, field, before, after] = ["menu", "long_url", OLD, NEW].map(String::from);
    assert_eq!(report.sample, [LinkChange { short_code, field, before, after }]);
    assert_eq!(tried.unwrap(), ChangeReport { id: None, ..report });
}

#[tokio::test]
async fn a_result_that_an_edit_would_refuse_is_listed_with_its_cause_and_changes_nothing() {
    let (world, ann) = with_links(&["menu"]).await;
    world.service.blocklist.add(as_operator().as_admin(), "evil.example").await.unwrap();
    let long = "x".repeat(limits::DESTINATION_BYTES);
    for (replace, code, words) in [
        (text("example.com", "[no"), ProblemCode::InvalidUrl, ""),
        (text(OLD, ""), ProblemCode::InvalidUrl, ""),
        (text("old", &long), ProblemCode::InvalidUrl, "too long"),
        (host("example.com", "evil.example"), ProblemCode::BlockedUrl, ""),
        (host("example.com", "s.example.net"), ProblemCode::InvalidUrl, "loop"),
    ] {
        let report = run(&world, &ann, json!({}), replace).await;
        assert_eq!(counts(&report), [1, 0, 1], "{report:?}");
        let failure = &report.refused_links[0];
        assert_eq!((failure.short_code.as_str(), failure.error.code), ("menu", code));
        assert!(failure.error.detail.contains(words), "{}", failure.error);
        assert_eq!(get(&world, &ann, "menu").await.version, 1);
    }
}

#[tokio::test]
async fn bad_input_is_refused_by_the_name_of_its_field_and_starts_no_job() {
    let (world, ann) = with_links(&["menu"]).await;
    let (jobs, editor) = (&world.service.bulk_jobs, ann.as_editor());
    for (replace, field) in [
        (text("", "a"), "find"),
        (host(" ", "new.example"), "find"),
        (host("example.com/old", "new.example"), "find"),
        (host("example.com", ""), "replace"),
        (text("old", "a\nb"), "replace"),
        (text("old", &"x".repeat(limits::DESTINATION_BYTES + 1)), "replace"),
    ] {
        let problem = refusal(jobs.try_replace(editor, query(json!({})), replace.clone()).await);
        assert_eq!(problem.field.as_deref(), Some(field));
        assert_eq!(refusal(jobs.replace(editor, query(json!({})), replace).await), problem);
    }
    assert_eq!(world.rows(Table::Jobs).await, []);
}

#[tokio::test]
async fn an_undo_spares_links_that_were_edited_since_and_those_that_the_replace_left_alone() {
    let (world, ann) = with_links(&["plain", "edited"]).await;
    world.create(&ann, json!({ "alias": "already", "long_url": NEW })).await.unwrap();
    let report = run(&world, &ann, json!({}), text("/old", "/new")).await;
    world.edit(&ann, "edited", json!({ "title": "Mine" })).await.unwrap();
    for changed in [1, 0] {
        assert_eq!(counts(&undo(&world, &ann, &report).await), [2, changed, 0]);
        for (code, url) in [("plain", OLD), ("edited", NEW), ("already", NEW)] {
            assert_eq!(world.visit(code).await, go(url), "{code}");
        }
    }
    assert_indexes_agree(&world).await;
}

#[tokio::test]
async fn a_crash_at_any_write_replaces_in_each_link_once_and_reports_them_all() {
    // The second filter no longer matches a link that has been changed.
    for filter in [json!({}), json!({ "q": "example.com/a/" })] {
        for last in 0.. {
            let (world, ann) = World::with_ann().await;
            for _ in 0..3 {
                world.create(&ann, json!({ "long_url": "https://example.com/a/" })).await.unwrap();
            }
            let (service, (doomed, is_dead)) = (&world.service, world.doomed_instance(last));
            let (wanted, replace) = (query(filter.clone()), text("/a", "/aa"));
            let started = doomed.bulk_jobs.replace(ann.as_editor(), wanted, replace).await;
            doomed.finish_writes().await;
            world.wait(LEASE);
            service.job_runner.resume_all().await.unwrap();
            assert_indexes_agree(&world).await;

            let links = world.list(&ann, json!({})).await;
            let urls = Vec::from_iter(links.iter().map(|link| link.long_url.as_str()));
            let Ok(started) = started else {
                assert!(is_dead.load(Ordering::SeqCst), "it was refused");
                assert_eq!(urls, ["https://example.com/a/"; 3], "{filter} {last}");
                continue;
            };
            assert_eq!(urls, ["https://example.com/aa/"; 3], "{filter} {last}");
            let job = service.jobs.get(&ann, started.id).await.unwrap();
            assert_eq!((job.state, job.done), (JobState::Done, 3), "{filter} {last}");
            let report = service.bulk_jobs.report(&ann, job.id).await.unwrap();
            assert_eq!(counts(&report), [3, 3, 0], "{filter} {last}");
            if !is_dead.load(Ordering::SeqCst) {
                assert!(last > 5, "{last}");
                break;
            }
        }
    }
}

#[tokio::test]
async fn a_second_job_is_refused_while_one_runs() {
    let (world, ann) = with_links(&["menu"]).await;
    let (jobs, editor, gate) = (&world.service.bulk_jobs, ann.as_editor(), Gate::new());
    world.once(Kind::WriteIf, Table::Urls, Fault::HoldRequest(gate.clone()));
    let first = jobs.replace(editor, query(json!({})), text("/old", "/new")).await.unwrap();
    gate.reached().await;
    for second in [
        jobs.replace(editor, query(json!({})), text("/old", "/other")).await,
        jobs.change_all(editor, query(json!({})), BulkAction::Pause.into()).await,
        jobs.undo(editor, first.id).await,
    ] {
        assert_eq!(refusal(second).code, ProblemCode::EditConflict);
    }
    gate.open();
    assert_eq!(counts(&report_of(&world, &ann, Ok(first)).await), [1, 1, 0]);
    assert_eq!(run(&world, &ann, json!({}), text("/new", "/other")).await.changed, 1);
}

#[tokio::test]
async fn jobs_are_undone_one_after_another_and_an_undo_is_not() {
    let (world, ann) = with_links(&["menu"]).await;
    let first = run(&world, &ann, json!({}), text("/old", "/new")).await;
    let second = run(&world, &ann, json!({}), text("/new", "/other")).await;
    assert_eq!(undo(&world, &ann, &first).await.changed, 0);
    for (report, url) in [(second, NEW), (first, OLD)] {
        let undone = undo(&world, &ann, &report).await;
        assert_eq!((undone.changed, world.visit("menu").await), (1, go(url)));
        let again = world.service.bulk_jobs.undo(ann.as_editor(), undone.id.unwrap()).await;
        assert_eq!(refusal(again).code, ProblemCode::InvalidInput);
    }
    assert_indexes_agree(&world).await;
}

#[tokio::test]
async fn a_replace_that_is_asked_for_again_while_it_runs_is_the_same_job() {
    let (world, ann) = with_links(&["menu"]).await;
    let (jobs, gate) = (&world.service.bulk_jobs, Gate::new());
    let start = || jobs.replace(ann.as_editor(), query(json!({})), text("/old", "/old/v2"));
    world.once(Kind::WriteIf, Table::Urls, Fault::HoldRequest(gate.clone()));
    let first = start().await.unwrap();
    gate.reached().await;
    assert_eq!(start().await.unwrap().id, first.id);
    gate.open();
    assert_eq!(counts(&report_of(&world, &ann, Ok(first)).await), [1, 1, 0]);
    assert_eq!(world.visit("menu").await, go(&format!("{OLD}/v2")));
}
