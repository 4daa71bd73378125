//! What sentences, chat programs and copies add to the end of a link.

use serde_json::json;
use service::{Gone, Verdict, VisitOutcome};

use crate::world::{Answer, NEW, OLD, Roles, World, answer, go, request_at};

/// As they stand in a URL.
const ENDINGS: &str = "] %7D %20 %E2%80%8B ” %E2%80%9D %3E > ' %22 : * _ - %3F %0A %09 %C2%A0 \
                       %E3%80%80 %E2%81%A0 %EF%BB%BF %E2%80%8E %C2%AD %E3%85%A4 。 ） » … ‾ ؟ । \
                       ”).%20 /] ]/ ]]]]]]]]]]]]]]]]";

async fn reach(world: &World, path: &str) -> Answer {
    answer(&world.service.redirects.resolve(path).await.unwrap(), world.clock.now())
}

#[tokio::test]
async fn each_ending_comes_off_and_its_cached_answer_follows_every_change() {
    let (world, ann) = World::with_ann().await;
    let all_give = async |wanted: Answer| {
        for ending in ENDINGS.split(' ') {
            assert_eq!(reach(&world, &format!("menu{ending}")).await, wanted, "{ending}");
        }
    };
    all_give(Answer::Unknown).await;
    world.alias(&ann, "Menu").await.unwrap();
    all_give(go(OLD)).await;
    world.edit(&ann, "menu", json!({ "long_url": NEW })).await.unwrap();
    all_give(go(NEW)).await;
    for path in ["menu$", "menu%3C", "menu]x", "[menu", "menu%E2%82%AC", "menu%F0%9F%8D%95"] {
        assert_eq!(reach(&world, path).await, Answer::Unknown, "{path}");
    }
    assert_eq!(reach(&world, "menu+]").await, Answer::Smart);
    world.service.link_updater.delete(ann.as_editor(), "menu").await.unwrap();
    all_give(Answer::Gone(Gone::Deleted)).await;
    assert_eq!(reach(&world, "menu+]").await, Answer::Gone(Gone::Deleted));
}

#[tokio::test]
async fn a_code_that_ends_in_punctuation_wins_even_once_it_is_deleted() {
    let (world, ann) = World::with_ann().await;
    let bob = world.user("bob@example.com").await;
    world.alias(&ann, "menu").await.unwrap();
    assert_eq!(reach(&world, "menu_]").await, go(OLD));
    world.create(&bob, json!({ "alias": "menu_", "long_url": NEW })).await.unwrap();
    for path in ["menu_", "menu_]", "menu_”).]%20"] {
        assert_eq!(reach(&world, path).await, go(NEW), "{path}");
    }
    world.service.link_updater.delete(bob.as_editor(), "menu_").await.unwrap();
    assert_eq!(reach(&world, "menu_]").await, Answer::Gone(Gone::Deleted));
}

#[tokio::test]
async fn a_forwarded_path_keeps_its_ending() {
    let (world, ann) = World::with_ann().await;
    world.create(&ann, json!({ "alias": "docs", "forward_path": true })).await.unwrap();
    world.create(&ann, json!({ "alias": "docs/a", "long_url": NEW })).await.unwrap();
    for rest in ["-", "a_", "list%5B%5D"] {
        let entry = world.service.redirects.resolve(&format!("docs/{rest}")).await.unwrap();
        let now = world.clock.now();
        let Verdict::Smart(link) = entry.verdict(now) else { panic!("{rest} is not forwarded") };
        let Some(VisitOutcome::Go(to)) = world.service.access_checks.decide(link, &request_at(now))
        else {
            panic!("{rest} leads nowhere")
        };
        assert_eq!(to.location, format!("{OLD}/{rest}"));
    }
}
