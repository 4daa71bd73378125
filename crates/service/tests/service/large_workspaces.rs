//! A search and the order by clicks must give what reading every link would, and read far less.

use std::cmp::Reverse;

use clicks::Cleanup;
use futures::TryStreamExt;
use model::{Link, LinkQuery};
use serde_json::{Value, json};
use service::{Member, Service};
use store::{KeyRange, Table};
use testkit::{Fault, Gate, Kind};

use crate::{
    transfer::on_disk,
    world::{Roles, SETTLED, World, draft, operator, patch, query},
};

const LINKS: usize = 2600;
const HEADER: &str = "short_code,long_url,title,created_at,clicks\n";

async fn import(service: &Service, caller: &Member, rows: String) {
    let file = on_disk(format!("{HEADER}{rows}"));
    let events = service.importer.import_file(caller.as_editor(), file, Default::default());
    events.await.unwrap().try_collect::<Vec<_>>().await.unwrap();
    service.finish_writes().await;
}

/// `linkN` was made N minutes into 2026, and came with `earlier(N)` clicks.
async fn large(earlier: fn(usize) -> usize) -> (World, Member) {
    let world = World::new(crate::world::settings()).await;
    let ann = world.on_tier(model::Tier::Unlimited).await;
    let row = |n: usize| {
        let at = format!("2026-01-{:02}T{:02}:{:02}:00Z", 1 + n / 1440, n / 60 % 24, n % 60);
        format!("link{n},https://example.com/{n},Page {n}.,{at},{}\n", earlier(n))
    };
    import(&world.service, &ann, (0..LINKS).map(row).collect()).await;
    world.wait(60);
    (world, ann)
}

/// The first page's codes, and how many pages of the index were read for it.
async fn first_page(world: &World, caller: &Member, fields: Value) -> (Vec<String>, usize) {
    world.take_calls().await;
    let page = world.service.link_finder.list(caller, &query(fields)).await.unwrap();
    let calls = world.temp.faults.take_calls();
    let scans = calls.iter().filter(|it| (it.kind, it.table) == (Kind::Scan, Table::UserUrls));
    (page.links.into_iter().map(|link| link.short_code).collect(), scans.count())
}

/// Searches until there is an outline that nothing has changed since.
async fn settle(world: &World, caller: &Member) {
    for _ in 0..3 {
        world.wait(60);
        first_page(world, caller, json!({ "q": "nowhere" })).await;
    }
}

#[tokio::test]
async fn a_search_skips_most_links_and_still_finds_whatever_any_instance_has_written() {
    let (world, ann) = large(|_| 0).await;
    let (other, found) =
        (world.instance(), async |q: &str| first_page(&world, &ann, json!({ "q": q })).await.0);
    assert!(first_page(&world, &ann, json!({ "q": "nowhere" })).await.1 >= 4);
    settle(&world, &ann).await;
    // Only the newest block is read again.
    assert_eq!(first_page(&world, &ann, json!({ "q": "nowhere" })).await, (vec![], 2));
    for n in (0..LINKS).step_by(255).chain([LINKS - 1]) {
        assert_eq!(
            found(&format!("PAGE {n}. LINK{n} com/{n}")).await.pop(),
            Some(format!("link{n}"))
        );
    }
    assert_eq!(found("https://s.example.net/link1234").await, ["link1234"]);
    assert_eq!(
        world.codes(&ann, json!({ "q": "example 99.", "limit": 7 })).await.len(),
        LINKS / 100
    );

    other
        .link_updater
        .edit(ann.as_editor(), "link700", patch(json!({ "title": "Crème brûlée" })))
        .await
        .unwrap();
    assert_eq!(found("creme").await, ["link700"]);
    other
        .link_creator
        .create(ann.as_editor(), draft(json!({ "alias": "brand-new" })))
        .await
        .unwrap();
    import(&other, &ann, "ancient,https://example.org/,,2020-01-01,0\nbetween,https://example.org/,,2026-01-01T20:00:30Z,0\n".into()).await;
    world.wait(3600);
    assert_eq!(
        (found("brand-new").await, found("example.org").await),
        (vec!["brand-new".into()], vec!["between".into(), "ancient".into()])
    );

    // What the reconciler writes late, and what `yourl check` restores.
    settle(&world, &ann).await;
    world.fail(Kind::Write, Table::UserUrls);
    world.edit(&ann, "link1500", json!({ "title": "Delayed" })).await.unwrap();
    world.heal();
    settle(&world, &ann).await;
    world.wait(SETTLED);
    other.indexes.reconcile().await.unwrap();
    assert_eq!(found("delayed").await, ["link1500"]);

    let rows = world.rows(Table::UserUrls).await;
    let lost = rows.iter().find(|row| row.key.ends_with("#link1500")).unwrap();
    world.raw.write(store::Write::delete(Table::UserUrls, &lost.key)).await.unwrap();
    world.edit(&ann, "link1501", json!({ "note": "Its block is read again" })).await.unwrap();
    settle(&world, &ann).await;
    assert_eq!(found("delayed").await, [""; 0]);
    other.indexes.check(operator(), true, &mut |_| {}).await.unwrap();
    assert_eq!(found("delayed").await, ["link1500"]);
}

#[tokio::test]
async fn the_order_by_clicks_is_exact_in_both_directions_and_reads_only_the_most_clicked() {
    let (world, ann) = large(|n| if n % 10 == 0 { 5000 / (n / 10 + 1) } else { n % 8 }).await;
    world.click(&[("link7", 7), ("link1", 900), ("link2590", 300)]).await;
    // As in a store from before this index.
    world.raw.delete_range(Table::MostClicked, KeyRange::all()).await.unwrap();
    let by_clicks = json!({ "order": "clicks", "limit": 20 });
    let (slow, scans) = first_page(&world, &ann, by_clicks.clone()).await;
    assert!(scans > 0);
    assert_eq!(first_page(&world, &ann, by_clicks.clone()).await, (slow, 0));

    world.click(&[("link3", 6000), ("link1", 900), ("link2000", 240)]).await;
    import(&world.service, &ann, "famous,https://example.org/,,2020-01-01,3000\n".into()).await;
    world.service.link_updater.delete(ann.as_editor(), "link0").await.unwrap();
    world.edit(&ann, "link10", json!({ "is_archived": true })).await.unwrap();
    let mut all = world.list(&ann, json!({ "limit": 200 })).await;
    all.sort_by_key(|link| Reverse(link.click_count));
    let codes =
        |links: &[Link]| links.iter().map(|link| link.short_code.clone()).collect::<Vec<_>>();
    assert_eq!(first_page(&world, &ann, by_clicks.clone()).await.0, codes(&all[..20]));
    let year = std::time::Duration::from_secs(365 * 86_400);
    Cleanup::new(&world.raw, world.temp.format, world.clock.clock(), year).erase().await.unwrap();
    assert_eq!(first_page(&world, &ann, by_clicks).await, (codes(&all[..20]), 0));

    // On past the last hint, and back.
    let page = async |cursor| {
        let query = LinkQuery { cursor, ..query(json!({ "order": "clicks", "limit": 60 })) };
        world.service.link_finder.list(&ann, &query).await.unwrap()
    };
    let mut cursor = None;
    for start in (0..360).step_by(60) {
        let shown = page(cursor).await;
        assert_eq!(codes(&shown.links), codes(&all[start..start + 60]));
        if start > 0 {
            assert_eq!(
                codes(&page(shown.previous_cursor).await.links),
                codes(&all[start - 60..start])
            );
        }
        cursor = shown.next_cursor;
    }
}

#[tokio::test]
async fn a_link_that_climbs_while_the_order_is_read_is_not_left_out() {
    let (world, ann) = large(|n| if n % 10 == 0 { 50_000 / (n / 10 + 1) } else { 0 }).await;
    world.click(&[("link1", 15)]).await;
    let by_clicks = json!({ "order": "clicks", "limit": 200 });
    first_page(&world, &ann, by_clicks.clone()).await;
    world.service.finish_writes().await;

    let gate = Gate::new();
    world.once(Kind::Scan, Table::MostClicked, Fault::HoldReply(gate.clone()));
    let climb = async {
        gate.reached().await;
        world.click(&[("link1", 1000)]).await;
        gate.open();
    };
    let ((codes, scans), ()) = tokio::join!(first_page(&world, &ann, by_clicks), climb);
    assert_eq!((codes.iter().position(|code| code == "link1"), scans), (Some(49), 0));
}
