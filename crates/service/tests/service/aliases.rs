//! Which codes can be had, and by whom.

use std::sync::atomic::{AtomicBool, Ordering};

use model::{ProblemCode, Random, StatsQuery};
use proptest::{prelude::*, strategy::ValueTree, test_runner::TestRunner};
use serde_json::json;
use service::{Alias, Gone, Member};
use store::{Store, Table};
use testkit::Kind;
use unicode_normalization::UnicodeNormalization;

use crate::{
    account_races::overtaken,
    world::{Answer, NEW, OLD, Roles, World, answer, draft, go, refusal, visit},
};

fn first_drawing(world: &World, code: &'static str) -> Random {
    const DIGITS: &str = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    let (honest, is_first) = (world.random(), AtomicBool::new(true));
    Random::new(move |bytes| {
        bytes.fill_with(|| honest.bytes::<1>()[0]);
        if is_first.swap(false, Ordering::SeqCst) {
            for (byte, digit) in bytes.iter_mut().zip(code.chars()) {
                *byte = DIGITS.find(digit).unwrap() as u8;
            }
        }
    })
}

/// Shortens `url` on an instance whose first draw is `code`, and returns the code that it got.
async fn generate(world: &World, caller: &Member, code: &'static str, url: &str) -> String {
    let instance = world.instance_on(world.raw.clone(), first_drawing(world, code));
    let created =
        instance.link_creator.create(caller.as_editor(), draft(json!({ "long_url": url }))).await;
    created.unwrap().link.short_code
}

#[tokio::test]
async fn a_good_alias_is_kept_as_typed_and_its_short_url_leads_to_it() {
    let (world, ann) = World::with_ann().await;
    let longest = "菜".repeat(128);
    let plain = ["SpringSale", "a", "help", "login", "apple", "v1.2", "news+", "a_b-c~d", "pod/42"];
    let other =
        ["菜單", "हिन्दी", "cafe\u{301}", "🎉", "👩\u{200d}💻", "#\u{fe0f}\u{20e3}", &longest];
    for alias in plain.into_iter().chain(other) {
        let link = world.alias(&ann, alias).await.unwrap_or_else(|why| panic!("{alias}: {why}"));
        assert_eq!(link.short_code, alias);
        let url: url::Url = link.short_url.parse().unwrap();
        let entry = world.service.redirects.resolve(&url.path()[1..]).await.unwrap();
        assert_eq!(answer(&entry, world.clock.now()), go(OLD), "{alias}");
    }
}

#[test]
fn a_bad_alias_is_refused_with_its_cause() {
    let (too_long, ligatures) = ("a".repeat(129), "\u{fdfa}".repeat(128));
    let cases: [(&str, &[&str]); 12] = [
        ("1 to 128", &["", &too_long]),
        ("ligatures", &[&ligatures]),
        ("a space", &["two words", " menu", "menu "]),
        ("a line break", &["a\nb"]),
        ("“?”", &["a?b"]),
        ("“#”", &["a#b"]),
        ("“%”", &["a%20b"]),
        ("U+", &["a\u{202e}b", "a\u{200b}b", "\u{3164}", "\u{301}a", "a\0"]),
        ("between slashes", &["/menu", "menu/", "a//b", "a/./b", "a/../b", ".", ".."]),
        ("more than dots", &["...", "+", "+./menu"]),
        ("reserved", &["app", "API", "api/v1", "app.", "app+/x", "ａｐｐ", ".well-known/acme"]),
        ("reserved", &["favicon.ico", "Robots.txt", "yourls-api.php"]),
    ];
    for (cause, aliases) in cases {
        for alias in aliases {
            let problem = Alias::parse(alias).expect_err(alias);
            assert_eq!(problem.code, ProblemCode::InvalidAlias);
            assert_eq!(problem.field.as_deref(), Some("alias"));
            assert!(problem.detail.contains(cause), "{alias:?} should name {cause:?}: {problem}");
        }
    }
}

proptest! {
    #![proptest_config(testkit::seeded_cases(2000))]

    #[test]
    fn any_text_is_kept_as_typed_or_refused(
        text in prop_oneof![any::<String>(), "[a-cA-C./+ é\u{301}\u{200d}🎉]{0,8}", "\\pL{1,130}"],
    ) {
        match Alias::parse(&text) {
            Ok(alias) => {
                prop_assert_eq!(alias.as_str(), text.as_str());
                prop_assert!(text.chars().count() <= 128 && !text.contains(char::is_whitespace));
                prop_assert!(text.split('/').all(|part| !matches!(part, "" | "." | "..")));
            }
            Err(problem) => prop_assert_eq!(problem.code, ProblemCode::InvalidAlias),
        }
    }
}

#[tokio::test]
async fn an_alias_resolves_and_is_taken_in_any_case_and_normal_form() {
    let (world, ann) = World::with_ann().await;
    let mut runner = TestRunner::new(testkit::seeded_cases(1));
    for number in 0..40 {
        let text = "[a-cA-CéÉñÅßẞσςΣΐжЖǆ菜한ﬁＡ]{1,10}".new_tree(&mut runner).unwrap().current();
        let (alias, url) = (format!("{number}-{text}"), format!("{OLD}/{number}"));
        world.create(&ann, json!({ "alias": alias, "long_url": url })).await.unwrap();
        let (upper, lower) = (alias.to_uppercase(), alias.to_lowercase());
        let forms: [String; 3] =
            [upper.nfc().collect(), alias.nfd().collect(), lower.nfkc().collect()];
        for spelling in forms.into_iter().chain([upper, lower]) {
            assert_eq!(world.visit(&spelling).await, go(&url), "{alias} as {spelling}");
            assert_eq!(refusal(world.alias(&ann, &spelling).await).code, ProblemCode::AliasTaken);
        }
    }
}

#[tokio::test]
async fn glued_punctuation_is_dropped_only_after_an_exact_miss() {
    let (world, ann) = World::with_ann().await;
    world.alias(&ann, "Menu").await.unwrap();
    for path in ["menu", "MENU", "menu/", "menu.", "menu)", "Menu,", "menu!", "menu;", "menu)."] {
        assert_eq!(world.visit(path).await, go(OLD), "{path}");
    }
    for path in ["men", "menus", "menu/x", ".menu"] {
        assert_eq!(world.visit(path).await, Answer::Unknown, "{path}");
    }
    world.create(&ann, json!({ "alias": "menu.", "long_url": NEW })).await.unwrap();
    assert_eq!(world.visit("menu.").await, go(NEW));
    assert_eq!(world.visit("menu.)").await, go(NEW));
    assert_eq!(world.visit("menu").await, go(OLD));
}

#[tokio::test]
async fn only_its_owner_can_add_near_spellings_of_an_alias() {
    let (world, ann) = World::with_ann().await;
    let bob = world.user("bob@example.com").await;
    world.alias(&ann, "menu/lunch").await.unwrap();
    for near in ["Menu", "menu.", "menu+", "menu/login", "ｍｅｎｕ/x"] {
        let checked = world.service.codes.check_alias(&bob, near).await;
        assert_eq!(refusal(checked).code, ProblemCode::AliasTaken, "{near}");
        assert_eq!(refusal(world.alias(&bob, near).await).code, ProblemCode::AliasTaken, "{near}");
        world.alias(&ann, near).await.unwrap();
    }
    world.alias(&bob, "menus").await.unwrap();
}

#[tokio::test]
async fn nobody_else_can_extend_or_respell_a_generated_code() {
    let (world, ann) = World::with_ann().await;
    let bob = world.user("bob@example.com").await;
    assert_eq!(generate(&world, &ann, "aZ3kP9q", OLD).await, "aZ3kP9q");
    for near in ["aZ3kP9q", "az3kp9q", "aZ3kP9q.", "AZ3KP9Q+", "aZ3kP9q/login"] {
        assert_eq!(refusal(world.alias(&bob, near).await).code, ProblemCode::AliasTaken, "{near}");
    }
    world.alias(&ann, "aZ3kP9q/login").await.unwrap();
}

#[tokio::test]
async fn a_generated_code_is_case_sensitive() {
    let (world, ann) = World::with_ann().await;
    generate(&world, &ann, "abcdefg", OLD).await;
    generate(&world, &ann, "Abcdefg", NEW).await;
    assert_eq!(world.visit("abcdefg").await, go(OLD));
    assert_eq!(world.visit("Abcdefg").await, go(NEW));
    assert_eq!(world.visit("ABCDEFG").await, Answer::Unknown);
}

#[tokio::test]
async fn a_code_that_collides_with_a_code_or_an_alias_is_drawn_again() {
    let (world, ann) = World::with_ann().await;
    let bob = world.user("bob@example.com").await;
    generate(&world, &ann, "aZ3kP9q", OLD).await;
    world.alias(&ann, "welcome").await.unwrap();
    for taken in ["aZ3kP9q", "WelCome"] {
        let code = generate(&world, &bob, taken, NEW).await;
        assert!(code.len() == 7 && code.bytes().all(|c| c.is_ascii_alphanumeric()), "{code}");
        assert_eq!(world.visit(&code).await, go(NEW));
        assert_eq!(world.visit(taken).await, go(OLD));
    }
    assert_eq!(world.charged(&bob).await, 2);
}

#[tokio::test]
async fn a_link_that_loses_its_code_to_a_rival_keeps_its_password_and_rules() {
    let (world, ann) = World::with_ann().await;
    let store = Store::new(world.temp.faults.clone());
    let slow = world.instance_on(store, first_drawing(&world, "aZ3kP9q"));
    let rules = json!([{ "os": ["ios"], "long_url": OLD }]);
    let new = draft(json!({ "long_url": NEW, "password": "open sesame", "rules": rules }));
    let rival = async { assert_eq!(generate(&world, &ann, "aZ3kP9q", OLD).await, "aZ3kP9q") };
    let write = (Kind::WriteIf, Table::Urls);
    let made = overtaken(&world, write, slow.link_creator.create(ann.as_editor(), new), rival)
        .await
        .unwrap()
        .link;
    assert_ne!(made.short_code, "aZ3kP9q");
    let link = world.service.link_finder.get(&ann, &made.short_code).await.unwrap();
    assert_eq!((link.has_password, link.options.rules.len()), (true, 1));
}

#[tokio::test]
async fn a_deleted_code_stays_reserved_and_its_owner_can_claim_it_as_a_new_link() {
    let (world, ann) = World::with_ann().await;
    let bob = world.user("bob@example.com").await;
    world.alias(&ann, "menu").await.unwrap();
    world.click(&[("menu", 3)]).await;
    assert_eq!(world.service.link_finder.get(&ann, "menu").await.unwrap().click_count, 3);
    world.service.link_updater.delete(ann.as_editor(), "menu").await.unwrap();
    assert_eq!(refusal(world.alias(&bob, "menu").await).code, ProblemCode::AliasTaken);
    assert_eq!(world.visit("menu").await, Answer::Gone(Gone::Deleted));

    world.create(&ann, json!({ "alias": "Menu", "long_url": NEW })).await.unwrap();
    assert_eq!(world.visit("menu").await, go(NEW));
    assert_eq!(world.codes(&ann, json!({})).await, ["Menu"]);
    assert_eq!(world.service.link_finder.get(&ann, "menu").await.unwrap().click_count, 0);
    let stats =
        world.service.stats.report(&ann, Some("menu"), &StatsQuery::default()).await.unwrap();
    assert_eq!(stats.clicks, 0);
    assert_eq!(world.service.link_finder.history(&ann, "menu").await.unwrap().len(), 1);
}

#[tokio::test]
async fn a_deleted_generated_code_is_never_given_to_a_stranger() {
    let (world, ann) = World::with_ann().await;
    let bob = world.user("bob@example.com").await;
    let code = generate(&world, &ann, "aZ3kP9q", OLD).await;
    world.service.link_updater.delete(ann.as_editor(), &code).await.unwrap();
    assert_eq!(refusal(world.alias(&bob, &code).await).code, ProblemCode::AliasTaken);
    assert_ne!(generate(&world, &bob, "aZ3kP9q", NEW).await, code);
    assert_eq!(world.visit(&code).await, Answer::Gone(Gone::Deleted));
}

#[tokio::test]
async fn of_two_instances_that_race_for_an_alias_one_wins() {
    let (world, ann) = World::with_ann().await;
    let (bob, other) = (world.user("bob@example.com").await, world.instance());
    for (round, rival) in [&ann, &bob].into_iter().cycle().take(10).enumerate() {
        let alias = format!("race-{round}");
        let theirs = draft(json!({ "alias": alias.to_uppercase(), "long_url": NEW }));
        let raced = tokio::join!(
            world.alias(&ann, &alias),
            other.link_creator.create(rival.as_editor(), theirs)
        );
        let (winner, lost) = match raced {
            (Ok(_), theirs) => (OLD, refusal(theirs)),
            (ours, Ok(_)) => (NEW, refusal(ours)),
            (Err(ours), Err(theirs)) => panic!("nobody won: {ours}; {theirs}"),
        };
        assert_eq!(lost.code, ProblemCode::AliasTaken);
        assert_eq!(world.visit(&alias).await, go(winner));
        assert_eq!(visit(&other, &alias).await, go(winner));
    }
    assert_eq!(world.rows(Table::UserUrls).await.len(), 10);
}

#[tokio::test]
async fn no_generated_code_ends_in_z_but_an_alias_may() {
    let (world, ann) = World::with_ann().await;
    assert_eq!(generate(&world, &ann, "healthz", OLD).await, "healthZ");
    let mut rounds = Vec::new();
    for _ in 0..2 {
        let links = vec![draft(json!({})); 500];
        let made = world
            .service
            .link_creator
            .create_many(ann.as_editor(), links, Some("order-17"))
            .await
            .unwrap();
        rounds.push(made.into_iter().map(|it| it.unwrap().link.short_code).collect::<Vec<_>>());
    }
    assert_eq!(rounds[0], rounds[1]);
    assert!(!rounds[0].iter().any(|code| code.ends_with('z')));
    for alias in ["quiz", "eventlog", "_ah/start"] {
        world.alias(&ann, alias).await.unwrap();
        assert_eq!(world.visit(alias).await, go(OLD));
    }
}
