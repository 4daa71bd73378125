//! Saves what a visit found wrong with a destination.

use clicks::OutboxRow;
use http::StatusCode;
use model::LinkId;
use store::{Fields, Row, Table, Write};

use super::{DestinationChecks, fetcher::Unfetched};
use crate::{
    Result,
    stored_link::{broken_since, is_about},
    text::digest,
};

/// Holds a finding's messages for webhooks until they are in the outbox. After a crash the next
/// check copies them again, so a repeat has the same id and body.
const UNTOLD: &str = "untold";

/// What one visit found wrong.
#[derive(Clone)]
pub struct Fault {
    pub problem: String,
    /// Otherwise it may be a passing fault, or one of our own network, and counts the second time.
    pub is_certain: bool,
}

/// What came of a visit for a link.
pub struct Finding {
    pub link: LinkId,
    pub url: String,
    pub outcome: Result<StatusCode, Unfetched>,
    pub fault: Option<Fault>,
}

impl Fault {
    /// A page that turns robots away, or that we may not visit, may work well for people.
    pub(super) fn of(outcome: Result<StatusCode, Unfetched>) -> Option<Self> {
        let passing = |problem: &str| Some(Self { problem: problem.into(), is_certain: false });
        match outcome {
            Ok(status) => {
                let is_certain = matches!(status, StatusCode::NOT_FOUND | StatusCode::GONE);
                let problem = format!("The destination answers with status {}.", status.as_u16());
                (is_certain || status.is_server_error()).then_some(Self { problem, is_certain })
            }
            Err(Unfetched::NoAddress) => passing("The destination's host has no address."),
            Err(Unfetched::NoConnection) => {
                passing("The destination refuses connections, or its certificate is not valid.")
            }
            Err(Unfetched::TooSlow) => passing("The destination does not answer in time."),
            // Sites that want a cookie send a visitor without one round in circles.
            Err(Unfetched::TooManyRedirects | Unfetched::NotPublic(_) | Unfetched::NotWeb) => None,
        }
    }
}

impl DestinationChecks {
    pub(super) async fn save_health(&self, findings: Vec<Finding>) -> Result<()> {
        let (store, now) = (self.store.patient(), self.context.stamp());
        let keys = findings.iter().map(|it| it.link.to_string()).collect();
        let rows = store.get_many(Table::LinkHealth, keys).await?;
        let mut left_over = Vec::new();
        for row in rows.values() {
            left_over.extend(row.json::<Vec<OutboxRow>>(UNTOLD)?.into_iter().flatten());
        }
        store.write_all(left_over.into_iter().map(OutboxRow::write).collect()).await?;

        let (mut writes, mut faults, mut newly_broken) = (Vec::new(), Vec::new(), Vec::new());
        for Finding { link: id, url, fault, .. } in findings {
            let key = id.to_string();
            let earlier = rows.get(&key);
            let Some(fault) = fault else {
                writes.extend(earlier.map(|_| Write::delete(Table::LinkHealth, key)));
                continue;
            };
            let is_broken = fault.is_certain || earlier.is_some_and(|row| is_about(row, &url));
            let since = earlier.and_then(|row| broken_since(row, &url));
            if is_broken && since.is_none() {
                newly_broken.push((id, fault.problem.clone()));
            }
            let fields = Fields::new()
                .text("destination", digest(&url))
                .text("problem", fault.problem)
                .text("is_broken", is_broken)
                .text("since", since.unwrap_or(now))
                .text("checked_at", now);
            faults.push((id, fields, earlier.map_or(0, Row::version) + 1));
        }
        let mut untold = self.link_events.broken(newly_broken, now).await?;
        let (mut faulty, mut messages, mut told) = (Vec::new(), Vec::new(), Vec::new());
        for (id, fields, version) in faults {
            let (own, key) = (untold.remove(&id), id.to_string());
            writes.push(fields.json(UNTOLD, own.as_ref()).put(Table::LinkHealth, &key, version));
            if let Some(own) = own {
                messages.extend(own.into_iter().map(OutboxRow::write));
                told.push(Fields::new().text(UNTOLD, "").put(Table::LinkHealth, key, version + 1));
            }
            faulty.push(id);
        }
        for step in [writes, messages, told] {
            store.write_all(step).await?;
        }

        // A link that was deleted during its visit must leave nothing behind.
        let live = self.stored_links.by_id(faulty.clone()).await?;
        faulty.retain(|id| !live.contains_key(id));
        let deletes = faulty.iter().map(|id| Write::delete(Table::LinkHealth, id.to_string()));
        let deletes: Vec<_> = deletes.collect();
        Ok(store.write_all(deletes).await?)
    }
}
