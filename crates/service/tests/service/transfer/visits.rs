//! Another shortener's visits, through crashes and rival imports.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use clicks::{Cleanup, GeoIp, Worker};
use model::{ProblemCode, Timestamp};
use serde_json::json;
use service::{
    Result,
    transfer::{OldLink, OldVisit, VisitImport},
};
use store::{Store, Table};
use testkit::{Fault, Faulty, Kind};

use super::Home;
use crate::world::{Roles, refusal};

const FILE: &str = "short_code,long_url,created_at,clicks\n\
                    menu,https://example.com/menu,2020-01-02T03:04:05Z,2\n";
const VISITS: u64 = 3;

impl Home {
    /// On an instance of its own, it adds the visits that the link's mark lacks, and does not flush.
    async fn add_visits(&self, store: &Store) -> Result<VisitImport> {
        let service = self.world.instance_on(store.clone(), self.world.random());
        let worker = Worker::new(store, self.world.temp.format, Arc::new(GeoIp::built_in()));
        let mut import = service.visit_importer.begin(self.ann.as_editor(), worker, false).await?;
        let old = OldLink {
            source: "menu".into(),
            code: "menu".into(),
            host: "s.example.net".into(),
            long_url: "https://example.com/menu".into(),
            created_at: "2020-01-02T03:04:05Z".parse().unwrap(),
            is_refused: false,
        };
        let mut link = import.find(&old).await?.unwrap();
        let at: Timestamp = "2021-03-04T05:06:07Z".parse().unwrap();
        let visit = |_| OldVisit {
            at,
            user_agent: String::new(),
            referrer: "https://news.example/a-private-path".into(),
            country: None,
            is_bot: false,
        };
        let visits = (link.mark().visits..VISITS).map(visit).collect();
        import.add(&mut link, visits, at, true).await?;
        Ok(import)
    }
}

#[tokio::test]
async fn each_visit_counts_once_at_whichever_write_an_import_dies() {
    for last in 0.. {
        let (home, _) = Home::of(FILE).await;
        let (faults, writes) = (Faulty::new(home.world.temp.engine.clone()), AtomicUsize::new(0));
        faults.set(move |call| {
            let is_write = matches!(call.kind, Kind::Write | Kind::WriteIf);
            let is_dead = is_write && writes.fetch_add(1, Ordering::SeqCst) >= last;
            if is_dead { Fault::Fail } else { Fault::None }
        });
        let doomed = home.add_visits(&Store::new(faults)).await.unwrap().flush().await;
        assert!(!home.world.stores("a-private-path").await);

        // Long enough for the done markers of a journal's batches to go.
        let world = &home.world;
        world.wait(40 * 86_400);
        let cleanup =
            Cleanup::new(&world.raw, world.temp.format, world.clock.clock(), Duration::ZERO);
        cleanup.purge().await.unwrap();
        cleanup.forget_batches().await.unwrap();

        home.add_visits(&world.raw).await.unwrap().flush().await.unwrap();
        world.reconcile_settled().await;
        home.has("menu", json!({ "click_count": VISITS, "earlier_clicks": 0 })).await;
        if doomed.is_ok() {
            assert!(last > 5, "it made only {last} writes");
            break;
        }
    }
}

#[tokio::test]
async fn of_two_imports_at_once_only_one_counts_the_visits() {
    let (home, _) = Home::of(FILE).await;
    let mut first = home.add_visits(&home.world.raw).await.unwrap();
    let mut second = home.add_visits(&home.world.raw).await.unwrap();

    first.flush().await.unwrap();
    assert_eq!(refusal(second.flush().await).code, ProblemCode::EditConflict);
    home.has("menu", json!({ "click_count": VISITS })).await;
}

#[tokio::test]
async fn erasing_a_link_erases_its_mark() {
    let (home, _) = Home::of(FILE).await;
    home.add_visits(&home.world.raw).await.unwrap().flush().await.unwrap();
    let id = home.link("menu").await.id.to_string();
    let has_mark =
        async || home.world.rows(Table::ImportedVisits).await.iter().any(|row| row.key == id);
    assert!(has_mark().await);

    home.world.service.link_updater.delete(home.ann.as_editor(), "menu").await.unwrap();
    assert!(!has_mark().await);
}
