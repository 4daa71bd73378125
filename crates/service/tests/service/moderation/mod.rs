//! What admins do about links, reports and domains.

mod races;
mod reported_destinations;
mod search;

use model::admin::{AbuseReport, NewReport, ReportReason};

use crate::world::{Roles, World, as_operator, client};

async fn report(world: &World, link: &str, from_host: u8) {
    let new = NewReport { link: link.into(), reason: ReportReason::Spam, details: None };
    world.service.abuse_reports.create(new, client(from_host).address).await.unwrap();
}

async fn reports(world: &World, resolved: bool) -> Vec<AbuseReport> {
    world
        .service
        .abuse_reports
        .list(as_operator().as_admin(), resolved, None, None)
        .await
        .unwrap()
        .reports
}
