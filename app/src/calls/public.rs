//! What anyone may do, with no account.

use leptos::prelude::*;
use model::admin::ReportReason;

#[cfg(feature = "ssr")]
use crate::ssr::{PageRequest, announce, keeping, then_go_to};
use crate::{Failure, Outcome};

pub const REPORT_SENT: &str = "/app/report?sent=1";

#[server(prefix = "/api/fn", endpoint = "report_link")]
pub async fn report_link(
    link: String,
    reason: ReportReason,
    #[server(default)] details: String,
) -> Result<(), Failure> {
    let PageRequest { service, client, .. } = PageRequest::get()?;
    let report =
        model::admin::NewReport { link: link.clone(), reason, details: Some(details.clone()) };
    let typed = [("reason", reason.name()), ("link", &link), ("details", &details)];
    service
        .abuse_reports
        .create(report, client.address)
        .await
        .map_err(|error| keeping(error, &typed))?;
    then_go_to(REPORT_SENT);
    Ok(())
}

#[server(prefix = "/api/fn", endpoint = "shorten_anonymously")]
pub async fn shorten_anonymously(long_url: String) -> Result<Outcome, Failure> {
    let PageRequest { service, client, .. } = PageRequest::get()?;
    let new = model::NewLink { long_url: long_url.clone(), ..Default::default() };
    let link = service.link_creator.create_anonymously(new, client.address).await;
    let link = link.map_err(|error| keeping(error, &[("long_url", &long_url)]))?;
    let text = "Here is your short link. Copy it now, since no account keeps it.".into();
    Ok(announce(Outcome { text, link: Some(link.short_url), ..Outcome::default() }))
}
