//! Looking after many links: the trash, whole results, and find and replace.

mod replace;
mod results;
mod trash;

use std::time::Duration;

use model::{BulkAction, ChangeReport, Link};
use service::{Member, Result, StartedJob, Verdict, VisitOutcome};

use crate::world::{Roles, World, operator, request_at};

const DAY: u64 = 86_400;

async fn act(world: &World, caller: &Member, code: &str, action: BulkAction) -> Link {
    world.service.link_updater.act(caller.as_editor(), code, action).await.unwrap()
}

async fn get(world: &World, caller: &Member, code: &str) -> Link {
    world.service.link_finder.get(caller, code).await.unwrap()
}

async fn report_of(world: &World, caller: &Member, started: Result<StartedJob>) -> ChangeReport {
    let job = started.unwrap().wait(Duration::MAX).await.unwrap();
    world.service.finish_writes().await;
    world.service.bulk_jobs.report(caller, job.id).await.unwrap()
}

async fn undo(world: &World, caller: &Member, report: &ChangeReport) -> ChangeReport {
    let started = world.service.bulk_jobs.undo(caller.as_editor(), report.id.unwrap()).await;
    report_of(world, caller, started).await
}

/// Matched, changed and refused.
fn counts(report: &ChangeReport) -> [u64; 3] {
    [report.matched, report.changed, report.refused]
}

async fn visit_smart(world: &World, code: &str) -> VisitOutcome {
    let (service, now) = (&world.service, world.clock.now());
    let entry = service.redirects.resolve(code).await.unwrap();
    let Verdict::Smart(link) = entry.verdict(now) else { panic!("{code} is not smart") };
    service.access_checks.check(link, &request_at(now)).await.unwrap()
}

async fn assert_indexes_agree(world: &World) {
    world.reconcile_settled().await;
    world.service.indexes.check(operator(), false, &mut |found| panic!("{found}")).await.unwrap();
}
