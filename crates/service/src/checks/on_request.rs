//! Checks that a member asks for, as jobs.

use std::sync::Arc;

use model::{LinkQuery, Problem, ProblemCode, WorkspaceId, count, limits, number};

use store::KeyRange;
use use_case::use_case;

use super::{
    DestinationChecks,
    fetcher::Unfetched,
    health::Finding,
    recheck::{Visits, visit},
};
use crate::{
    Error, Result,
    job_store::{Progress, StartedJob, Task, Work},
    roles::Editor,
    stored_link::Record,
};

/// Links between two saves of what has been found.
const LINKS_AT_ONCE: usize = 50;

impl DestinationChecks {
    /// Visits the destinations of the links that pass a filter.
    #[use_case]
    pub async fn check_now(&self, caller: &Editor, filter: LinkQuery) -> Result<StartedJob> {
        if !self.switches().await?.destinations {
            let detail = "Destination checks are off on this server. An admin can switch them on, under Admin and Server.";
            return Err(Error::new(ProblemCode::Forbidden, detail));
        }
        let (workspace, owners) = (caller.workspace().id, caller.workspace().owners());
        let links =
            self.link_finder.count(&owners, &self.link_finder.filter(&filter).await?).await?;
        if links == 0 {
            return Err(Error::new(
                ProblemCode::InvalidInput,
                "There is no link to check. Those in the trash are not checked.",
            ));
        }
        if links > limits::LINKS_IN_A_CHECK {
            let detail = format!(
                "Check up to {} links at a time. These are {}.",
                number(limits::LINKS_IN_A_CHECK),
                number(links)
            );
            return Err(Error::new(ProblemCode::InvalidInput, detail));
        }
        let running = self.jobs.running_tasks(workspace).await?;
        if running.iter().filter(|(_, task)| matches!(task, Task::CheckLinks { .. })).count()
            >= limits::CHECKS_AT_ONCE
        {
            let detail = format!(
                "{} checks are running. Wait for one of them to end.",
                limits::CHECKS_AT_ONCE
            );
            return Err(Problem::new(ProblemCode::RateLimited, detail).retry_after(10).into());
        }

        let task = Task::CheckLinks { owners: owners.clone(), filter: Box::new(filter.clone()) };
        let (id, title) =
            (self.jobs.new_id(workspace).await?, format!("Checking {}", count(links, "link")));
        Ok(self.jobs.claim(workspace, id, &task, title).await?.begin(self.work(owners, filter)))
    }

    pub(crate) fn work(&self, owners: Vec<WorkspaceId>, filter: LinkQuery) -> Work {
        let this = self.clone();
        Arc::new(move |progress| {
            let (this, owners, filter) = (this.clone(), owners.clone(), filter.clone());
            Box::pin(async move { this.check(&owners, &filter, &progress).await })
        })
    }

    async fn check(
        &self,
        owners: &[WorkspaceId],
        filter: &LinkQuery,
        progress: &Progress,
    ) -> Result<String> {
        let (filter, mut links) = (self.link_finder.filter(filter).await?, Vec::new());
        for owner in owners {
            let mut scan = self.link_finder.scan(KeyRange::under(owner), filter.clone(), 500);
            while let Some(rows) = scan.next().await? {
                for row in rows.iter().take(limits::LINKS_IN_A_CHECK as usize - links.len()) {
                    links.push(Record::read(row)?);
                }
            }
        }
        progress.set_left(links.len() as u64).await?;

        let (visits, mut verdict) = (Visits::default(), None);
        let (mut working, mut broken) = (0, 0);
        for some in links.chunks(LINKS_AT_ONCE) {
            if !self.switches().await?.destinations {
                break;
            }
            let mut findings = visit(self.fetcher()?, &visits, some, progress).await;
            for finding in &mut findings {
                // Someone is waiting for a verdict, and can ask again.
                finding.fault.iter_mut().for_each(|fault| fault.is_certain = true);
                broken += u64::from(finding.fault.is_some());
                working += u64::from(finding.outcome.is_ok_and(|status| status.is_success()));
                verdict = Some(in_words(finding));
            }
            self.save_health(findings).await?;
        }
        progress.finish();

        if let [link] = &links[..] {
            let unvisited =
                "was not checked: only web pages are, and not those of links with a click limit";
            return Ok(format!(
                "{} {}",
                link.shown_code().name(),
                verdict.as_deref().unwrap_or(unvisited)
            ));
        }
        let unknown = links.len() as u64 - working - broken;
        let parts =
            [(working, "working"), (broken, "broken"), (unknown, "that could not be checked")];
        let parts: Vec<_> = parts
            .iter()
            .filter(|it| it.0 > 0)
            .map(|(links, kind)| format!("{} {kind}", number(*links)))
            .collect();
        Ok(format!("Checked {}: {}", count(links.len() as u64, "link"), parts.join(", ")))
    }
}

fn in_words(finding: &Finding) -> String {
    match (&finding.fault, finding.outcome) {
        (Some(fault), _) => format!("is broken. {}", fault.problem),
        (_, Ok(status)) if status.is_success() => "works".into(),
        (_, Ok(status)) => format!(
            "could not be checked: its page answers a robot with status {}",
            status.as_u16()
        ),
        (_, Err(Unfetched::NotPublic(kind))) => format!("could not be checked: it leads to {kind}"),
        (_, Err(_)) => "could not be checked: its redirects lead to no web page".into(),
    }
}
