//! Imports that run as jobs, and are followed from elsewhere.

use futures::{StreamExt, TryStreamExt};
use model::{
    Job, JobState, ProblemCode,
    transfer::{ImportEvent, ImportOptions, KEPT_NOTES},
};
use store::Table;
use testkit::{Fault, Kind};

use super::{Home, Report, numbered, on_disk};
use crate::world::{Roles, refusal};

impl Home {
    async fn start(&self, file: &str) -> Job {
        let (service, options) = (&self.world.service, ImportOptions::default());
        service
            .importer
            .start_job(self.ann.as_editor(), on_disk(file), Some("links.csv"), options)
            .await
            .unwrap()
    }

    /// By another instance.
    async fn follow(&self, job: &Job) -> Vec<service::Result<ImportEvent>> {
        self.world.instance().importer.follow_job(&self.ann, job.id).await.unwrap().collect().await
    }

    async fn ended(&self, job: &Job) -> Job {
        self.world.service.finish_writes().await;
        self.world.instance().jobs.get(&self.ann, job.id).await.unwrap()
    }
}

#[tokio::test]
async fn a_job_gives_the_same_report_as_a_request_while_it_runs_and_afterwards() {
    // More than one part of its output for a batch.
    let file = numbered(1200) + &format!("bad,ftp://example.com/{}\n", "é".repeat(900)).repeat(900);
    let expected = Home::unlimited().await.import(&file).await;
    let home = Home::unlimited().await;
    let job = home.start(&file).await;
    assert_eq!(job.title, "Importing links.csv");
    for _ in 0..2 {
        let report = Report::of(home.follow(&job).await.into_iter().map(Result::unwrap).collect());
        assert_eq!(report.counts(), [1200, 0, 0, 900]);
        assert!(report.file_to_fix() == expected.file_to_fix());
    }
    let ended = home.ended(&job).await;
    assert_eq!((ended.state, ended.done, ended.total), (JobState::Done, 2100, Some(2100)));
    assert_eq!(ended.outcome.unwrap(), "1,200 links imported, 900 rows refused");
}

#[tokio::test]
async fn only_its_owner_can_follow_or_stop_it() {
    let home = Home::new().await;
    let (job, bob) = (home.start(&numbered(1)).await, home.world.user("bob@example.com").await);
    let service = &home.world.service;
    let followed = service.importer.follow_job(&bob, job.id).await.map(drop);
    assert_eq!(refusal(followed).code, ProblemCode::NotFound);
    assert_eq!(
        refusal(service.jobs.stop(bob.as_editor(), job.id).await).code,
        ProblemCode::NotFound
    );
}

#[tokio::test]
async fn one_that_fails_keeps_the_rows_refused_so_far_and_says_how_to_finish() {
    let home = Home::unlimited().await;
    home.world.temp.faults.set(|call| {
        let is_late =
            call.kind == Kind::WriteIf && call.table == Table::Urls && call.keys == ["c1000"];
        if is_late { Fault::Fail } else { Fault::None }
    });
    let job = home.start(&numbered(1001).replace("c5,https", "c5,ftp")).await;
    let mut events = home.follow(&job).await;
    assert!(refusal(events.pop().unwrap()).detail.contains("send the same file again"));
    assert!(events.iter().any(|it| matches!(it, Ok(ImportEvent::Refused(row)) if row.line == 7)));
    assert_eq!(home.ended(&job).await.state, JobState::Failed);
}

#[tokio::test]
async fn it_keeps_every_refused_row_but_only_the_first_skipped_ones() {
    let home = Home::new().await;
    let skipped = "https://example.com/,deleted\n".repeat(KEPT_NOTES + 1);
    let job = home.start(&format!("url,status\n{skipped}ftp://example.com/,\n")).await;
    let events = home.world.service.importer.follow_job(&home.ann, job.id).await.unwrap();
    let report = Report::of(events.try_collect().await.unwrap());
    assert_eq!((report.skipped.len(), report.refused.len()), (KEPT_NOTES, 1));
    assert_eq!(report.summary.skipped, KEPT_NOTES as u64 + 1);
}

#[tokio::test]
async fn a_dry_run_is_no_job() {
    let Home { world, ann } = Home::new().await;
    let options = ImportOptions { dry_run: true, ..ImportOptions::default() };
    let started = world
        .service
        .importer
        .start_job(ann.as_editor(), on_disk(numbered(1)), None, options)
        .await;
    assert_eq!(refusal(started).field.as_deref(), Some("dry_run"));
    assert_eq!(world.service.jobs.list(&ann).await.unwrap(), []);
}
