//! Exports, and importing them into an empty instance.

use model::{Link, LinkId, Timestamp, transfer::LinkFileFormat};
use proptest::{collection::vec, option, prelude::*, strategy::ValueTree, test_runner::TestRunner};
use serde_json::{Value, json};

use super::{Home, numbered};
use crate::world::{Answer, OLD, Roles, as_operator};

const DOMAIN: &str = "b.example.net";
const FORMATS: [LinkFileFormat; 2] = [LinkFileFormat::Csv, LinkFileFormat::Json];

/// Mostly what CSV, JSON, the guard and the readers of lists and blanks give a meaning to.
fn text() -> impl Strategy<Value = String> {
    prop_oneof![
        "['=+@\\-\\[\"]{0,3}[a-c,;|\"'\\]\\\\ é菜🎉\u{FFFD}]{0,6}[a-z\\]\"]",
        "n/a|null|-|0407|\\[\\]|\\[\"a\"\\]|sep=;|```|true",
    ]
}

fn url() -> impl Strategy<Value = String> {
    "https://example\\.com/[a-z,;'|é=]{0,6}(\\?[a-z=,;&\"]{1,6})?(#[a-z,]{1,3})?"
}

fn code() -> impl Strategy<Value = String> {
    prop_oneof![
        "[+\\-]?[a-cA-C0é菜🎉][a-cA-C0-2_.~+]{0,3}(/[a-c]{1,2})?",
        "0[0-9]{3}|1e3|TRUE|null"
    ]
}

/// A link's fields, and what is done to it afterwards.
fn plan() -> impl Strategy<Value = Value> {
    let note = (text(), text()).prop_map(|(first, second)| format!("{first}\n\n\t{second}"));
    let tags = vec(text().prop_map(|tag| tag.replace(',', "")), 0..3);
    let plain = (url(), option::of(code()), option::of(text()), option::of(note), tags);
    let smart = (option::of(url()), option::of(1..1000_u64), option::of(url()), 0..4_usize);
    (plain, smart, option::of(code()), any::<[bool; 11]>(), 0..1000_u32).prop_map(
        |((long_url, alias, title, note, tags), (other, most, fallback, status), code, is, milli)| {
            let rule = |url| json!([{ "long_url": url, "os": ["ios"], "country": ["DE"] }]);
            let variants = |url| json!([{ "long_url": url, "weight": 3 }, { "long_url": OLD, "weight": 1 }]);
            let is_plain = most.is_none() && !is[3] && !is[4] && !is[9] && other.is_none();
            let statuses = if is_plain { [301, 302, 307, 308] } else { [302; 4] };
            let card = title.as_ref().map(|title| json!({ "title": title, "description": title, "image_url": other }));
            let new = json!({
                "long_url": long_url, "alias": alias, "title": title, "note": note, "tags": tags,
                "domain": is[0].then_some(DOMAIN), "max_clicks": most, "fallback_url": fallback,
                "expires_at": is[1].then(|| format!("2031-02-03T04:05:06.{milli:03}Z")),
                "starts_at": is[2].then_some("2028-01-02T00:00:00Z"),
                "confirm": is[3], "members_only": is[9], "password": (is[4] && is[5] && is[6]).then_some("secret"),
                "forward_query": is[5], "forward_path": is[6], "redirect_status": statuses[status],
                "rules": other.as_ref().map(rule), "variants": other.as_ref().map(variants), "card": card,
            });
            json!({ "new": new, "code": code, "code_domain": is[7].then_some(DOMAIN), "pause": is[8], "archive": is[10] })
        },
    )
}

async fn with_domain() -> Home {
    let home = Home::new().await;
    home.serve(DOMAIN).await;
    home
}

async fn make(plans: Vec<Value>) -> Home {
    let home = with_domain().await;
    home.import(format!("code,url,clicks,max_clicks\nOld,{OLD},42,50\n")).await.refuses(&[]);
    let Home { world, ann } = &home;
    for plan in plans {
        world.wait(1);
        // Two plans may want one code.
        let Ok(link) = world.create(ann, plan["new"].clone()).await else { continue };
        if let Some(code) = plan["code"].as_str() {
            let _ = world
                .service
                .link_updater
                .add_code(ann.as_editor(), &link.name(), code, plan["code_domain"].as_str())
                .await;
        }
        let state = json!({ "is_active": plan["pause"] == false, "is_archived": plan["archive"] });
        world.edit(ann, &link.name(), state).await.unwrap();
    }
    home
}

/// What the link should be after the trip.
fn after(format: LinkFileFormat, mut link: Link) -> Link {
    link.is_active &= !link.has_password;
    link.has_password = false;
    if format == LinkFileFormat::Csv {
        (link.options.rules, link.options.variants) = (Vec::new(), Vec::new());
        link.codes.iter_mut().skip(1).for_each(|code| code.is_case_sensitive = true);
    }
    portable(link)
}

/// Without what each instance gives a link for itself.
fn portable(link: Link) -> Link {
    Link { id: LinkId([0; 12]), updated_at: Timestamp::UNIX_EPOCH, version: 0, ..link }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn export_then_import_into_an_empty_instance_loses_nothing(plans in vec(plan(), 1..8)) {
        tokio::runtime::Runtime::new().unwrap().block_on(async {
            let old = make(plans).await;
            for format in FORMATS {
                let (new, file) = (with_domain().await, old.export(format).await);
                new.import(&file).await.refuses(&[]);
                let expected = old.links().await.into_iter().map(|link| after(format, link));
                let found = new.links().await.into_iter().map(portable);
                assert_eq!(found.collect::<Vec<_>>(), expected.collect::<Vec<_>>(), "{file}");
                assert_eq!(old.import(&file).await.summary.created, 0, "{file}");
            }
        });
    }
}

/// A plan that is refused is passed over, so the round trip could otherwise be of nothing.
#[tokio::test]
async fn most_plans_make_a_link() {
    let mut runner = TestRunner::new(testkit::seeded_cases(1));
    let plans = vec(plan(), 30).new_tree(&mut runner).unwrap().current();
    let made = make(plans).await.links().await.len();
    assert!(made > 15, "only {made} links came of 30 plans");
}

#[tokio::test]
async fn a_cell_that_a_spreadsheet_would_run_is_guarded() {
    let home = Home::new().await;
    let fields = json!({ "alias": "-a", "title": "=1+1", "note": "'=kept", "tags": ["@x"] });
    home.world.create(&home.ann, fields).await.unwrap();
    home.world.create(&home.ann, json!({ "alias": "b", "title": "'tis;=1" })).await.unwrap();
    let csv = home.export(LinkFileFormat::Csv).await;
    assert!(
        csv.contains(&format!("\n'-a,,https://s.example.net/-a,{OLD},'=1+1,''=kept,'@x,")),
        "{csv}"
    );
    assert!(csv.contains(",\"'tis;=1\","), "{csv}");
}

#[tokio::test]
async fn an_export_has_every_page_of_links_and_only_the_callers() {
    let (home, _) = Home::of(numbered(450)).await;
    home.world.alias(&home.world.user("bob@example.com").await, "bobs").await.unwrap();
    let mut links: Vec<Link> =
        serde_json::from_str(&home.export(LinkFileFormat::Json).await).unwrap();
    links.sort_by_key(Link::name);
    assert_eq!((links.len(), links), (450, home.links().await));
    assert_eq!(home.export(LinkFileFormat::Csv).await.lines().count(), 451);
}

#[tokio::test]
async fn an_empty_accounts_export_imports_as_nothing() {
    let home = Home::new().await;
    for format in FORMATS {
        assert_eq!(home.import(home.export(format).await).await.counts(), [0; 4]);
    }
}

#[tokio::test]
async fn protected_and_blocked_links_are_exported_without_secrets_and_arrive_paused() {
    let home = Home::new().await;
    let Home { world, ann } = &home;
    world.create(ann, json!({ "alias": "locked", "password": "open sesame" })).await.unwrap();
    world.alias(ann, "blocked").await.unwrap();
    world
        .service
        .link_moderation
        .block(as_operator().as_admin(), "blocked", Some("No"))
        .await
        .unwrap();
    for format in FORMATS {
        let file = home.export(format).await;
        assert!(!file.contains("sesame") && !file.contains("argon2"));
        let (new, report) = Home::of(file).await;
        assert_eq!(report.summary.warnings, 2);
        let links = new.links().await;
        assert_eq!(links.iter().map(|link| link.is_active).collect::<Vec<_>>(), [false, false]);
    }
}

#[tokio::test]
async fn a_refused_link_of_a_json_export_is_fixed_as_csv_with_its_rules() {
    let old = Home::new().await;
    let rules = json!([{ "long_url": "https://example.com/de", "country": ["DE"] }]);
    let link =
        old.world.create(&old.ann, json!({ "alias": "menu", "rules": rules })).await.unwrap();
    old.world
        .service
        .link_updater
        .add_code(old.ann.as_editor(), "menu", "Lunch", None)
        .await
        .unwrap();

    let new = Home::new().await;
    new.world.alias(&new.world.user("bob@example.com").await, "menu").await.unwrap();
    let report = new.import(old.export(LinkFileFormat::Json).await).await;
    report.refuses(&[(2, "taken")]);
    new.import(report.file_to_fix().replace(",menu,", ",carte,")).await.refuses(&[]);
    assert_eq!(new.link("carte").await.options, link.options);
    for spelling in ["CARTE", "lunch"] {
        assert_eq!(new.world.visit(spelling).await, Answer::Smart);
    }
}

/// A link's new field must get a column, or be listed here as one that CSV goes without.
#[tokio::test]
async fn the_csv_export_has_a_column_for_each_field_of_a_link() {
    let in_other_columns = ["codes", "rules", "variants", "card", "earlier_clicks"];
    let worked_out_again =
        ["id", "updated_at", "trashed_at", "broken", "broken_since", "recent_clicks", "version"];
    let home = Home::new().await;
    let link = json!(home.world.alias(&home.ann, "menu").await.unwrap());
    let file = home.export(LinkFileFormat::Csv).await;
    let header = file.trim_start_matches('\u{FEFF}').lines().next().unwrap();
    let known: Vec<_> = header.split(',').chain(in_other_columns).chain(worked_out_again).collect();
    for field in link.as_object().unwrap().keys() {
        assert!(known.contains(&field.as_str()), "the export lacks {field}");
    }
}

/// Or a new field could be exported, and never read again.
#[test]
fn the_round_trip_sets_every_field_of_a_new_link() {
    let plan = plan().new_tree(&mut TestRunner::new(testkit::seeded_cases(1))).unwrap().current();
    let all = json!(model::NewLink::default());
    for field in all.as_object().unwrap().keys().filter(|field| *field != "reuse") {
        assert!(plan["new"].get(field).is_some(), "no plan sets {field}");
    }
}
