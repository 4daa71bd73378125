//! Many links in one request, and requests that are repeated.

use futures::future::join_all;
use model::{NewLink, ProblemCode, limits::BULK_CREATES};
use serde_json::json;
use service::{Created, DailyLinks, Member, Result, Settings};
use store::Table;
use testkit::Kind;

use super::{crash_after, settle};
use crate::world::{NEW, OLD, Roles, World, draft, go, refusal, settings};

const KEY: Option<&str> = Some("order-17");

fn three() -> Vec<NewLink> {
    [json!({}), json!({ "alias": "menu" }), json!({})].map(draft).into()
}

fn codes(results: Result<Vec<Result<Created>>>) -> Vec<String> {
    results.unwrap().into_iter().map(|made| made.unwrap().link.short_code).collect()
}

fn refusals(results: Vec<Result<Created>>) -> Vec<Option<ProblemCode>> {
    results.into_iter().map(|made| made.is_err().then(|| refusal(made).code)).collect()
}

#[tokio::test]
async fn a_full_bulk_is_answered_in_order_and_charged_in_one_write() {
    let (world, ann) = World::with_ann().await;
    let page = |n| draft(json!({ "long_url": format!("{OLD}/{n}") }));
    let links: Vec<_> = (0..=BULK_CREATES).map(page).collect();
    for wrong in [Vec::new(), links.clone()] {
        let problem =
            refusal(world.service.link_creator.create_many(ann.as_editor(), wrong, None).await);
        assert!(problem.detail.contains("1 to 1000"), "{problem}");
    }
    let codes = codes(
        world
            .service
            .link_creator
            .create_many(ann.as_editor(), links[..BULK_CREATES].into(), None)
            .await,
    );

    let calls = world.take_calls().await;
    let charges =
        calls.iter().filter(|it| it.table == Table::UsersCounters && it.kind != Kind::Get);
    assert_eq!((charges.count(), world.charged(&ann).await), (1, 1000));
    assert_eq!(world.list(&ann, json!({ "limit": 200 })).await.len(), BULK_CREATES);
    for n in [0, 499, 999] {
        assert_eq!(world.visit(&codes[n]).await, go(&format!("{OLD}/{n}")));
    }
}

#[tokio::test]
async fn a_refused_link_costs_nothing_and_the_quota_goes_to_the_first() {
    let daily_links = DailyLinks { free: 3, pro: 3 };
    let (world, ann) = World::with_ann_under(Settings { daily_links, ..settings() }).await;
    let links = [
        json!({ "alias": "menu" }),
        json!({ "long_url": "not a url" }),
        json!({ "alias": "MENU", "long_url": NEW }),
        json!({}),
        json!({}),
        json!({}),
    ];
    let results = world
        .service
        .link_creator
        .create_many(ann.as_editor(), links.map(draft).into(), None)
        .await
        .unwrap();
    let (invalid, taken, over) =
        (ProblemCode::InvalidUrl, ProblemCode::AliasTaken, ProblemCode::QuotaExceeded);
    assert_eq!(refusals(results), [None, Some(invalid), Some(taken), None, None, Some(over)]);
    assert_eq!((world.visit("menu").await, world.charged(&ann).await), (go(OLD), 3));

    let same = vec![draft(json!({ "alias": "late" })); 12];
    let results =
        world.service.link_creator.create_many(ann.as_editor(), same, None).await.unwrap();
    assert_eq!(refusals(results), [Some(over); 12]);
}

#[tokio::test]
async fn a_repeat_gets_the_same_links_from_any_instance_for_a_day() {
    let (world, ann) = World::with_ann().await;
    let instances = [(); 4].map(|()| world.instance());
    let racing = join_all(
        instances.iter().map(|it| it.link_creator.create_many(ann.as_editor(), three(), KEY)),
    )
    .await;
    let racing: Vec<_> = racing.into_iter().map(codes).collect();
    assert!(racing.iter().all(|codes| *codes == racing[0]), "{racing:?}");

    world.wait(3600);
    let again = world.service.link_creator.create_many(ann.as_editor(), three(), KEY).await;
    assert!(again.iter().flatten().flatten().all(|made| made.is_replayed));
    assert_eq!(codes(again), racing[0]);
    settle(&world).await;
    assert_eq!((world.codes(&ann, json!({})).await.len(), world.charged(&ann).await), (3, 3));

    world.wait(23 * 3600);
    let later = world
        .service
        .link_creator
        .create_once(ann.as_editor(), draft(json!({})), KEY)
        .await
        .unwrap();
    assert!(!later.is_replayed && !racing[0].contains(&later.link.short_code));
}

#[tokio::test]
async fn a_key_belongs_to_one_user_and_one_request() {
    let (world, ann) = World::with_ann().await;
    let bob = world.user("bob@example.com").await;
    let once = |caller: &Member, url: &str| {
        world.service.link_creator.create_once(
            caller.as_editor(),
            draft(json!({ "long_url": url })),
            KEY,
        )
    };
    assert_eq!(refusal(once(&ann, "not a url").await).code, ProblemCode::InvalidUrl);
    let code = once(&ann, OLD).await.unwrap().link.short_code;
    assert_eq!(refusal(once(&ann, NEW).await).code, ProblemCode::KeyReused);
    assert_ne!(once(&bob, OLD).await.unwrap().link.short_code, code);

    world.service.link_updater.delete(ann.as_editor(), &code).await.unwrap();
    assert_eq!(refusal(once(&ann, OLD).await).code, ProblemCode::KeyReused);
    assert!(world.codes(&ann, json!({})).await.is_empty());
}

#[tokio::test]
async fn a_key_is_bound_to_the_passwords_that_it_first_came_with() {
    let (world, ann) = World::with_ann().await;
    let send = |passwords: [&str; 2]| {
        let links = passwords.map(|password| draft(json!({ "password": password })));
        world.service.link_creator.create_many(ann.as_editor(), links.into(), KEY)
    };
    let made = codes(send(["open sesame", "swordfish"]).await);
    world.edit(&ann, &made[1], json!({ "password": "changed" })).await.unwrap();

    for others in [["open sesame", "changed"], ["swordfish", "open sesame"]] {
        assert_eq!(refusal(send(others).await).code, ProblemCode::KeyReused);
    }
    assert_eq!(codes(send(["open sesame", "swordfish"]).await), made);
    assert!(world.rows(Table::Seeds).await[0].bytes("passwords").starts_with(b"$argon2id$"));
    assert!(!world.stores("swordfish").await);
}

#[tokio::test]
async fn a_retry_after_a_crash_at_any_step_gives_each_link_once_and_charges_it_once() {
    for writes in 0.. {
        let (world, ann) = World::with_ann().await;
        let has_crashed = crash_after(&world, writes, async |doomed| {
            drop(doomed.link_creator.create_many(ann.as_editor(), three(), KEY).await);
        })
        .await;
        // A charge whose intent was not saved cannot be traced, and stays.
        let traced = world.rows(Table::PendingWrites).await.len() as u64;
        let untraced = match world.rows(Table::Urls).await.len() {
            0 => world.charged(&ann).await - traced,
            _ => 0,
        };

        world.wait(1);
        let mut made =
            codes(world.service.link_creator.create_many(ann.as_editor(), three(), KEY).await);
        settle(&world).await;
        let mut listed = world.codes(&ann, json!({})).await;
        made.sort();
        listed.sort();
        assert_eq!(listed, made, "{writes}");
        assert_eq!(world.rows(Table::Urls).await.len(), 3, "{writes}");
        assert_eq!(world.charged(&ann).await, 3 + untraced, "{writes}");
        if !has_crashed {
            assert!(writes > 8);
            break;
        }
    }
}
