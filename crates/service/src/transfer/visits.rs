//! Turns another shortener's dated visits into clicks on the links that were imported from it.

use std::collections::HashMap;

use clicks::{Batch, Click, Network, Worker, referrer_host};
use model::{LinkId, Timestamp, WorkspaceId, link_name};
use store::Version;
use use_case::use_case;

use super::visit_round::{MarkedLink, VisitImporter};
use crate::{Result, policy::Destination, roles::Editor, stored_link::VisitMark};

/// A round holds about this many, of any number of links. It bounds memory and the round's row.
const VISITS_IN_A_ROUND: usize = 5000;

/// A link as the other shortener has it.
pub struct OldLink {
    /// What tells it from the others there.
    pub source: String,
    pub code: String,
    pub host: String,
    pub long_url: String,
    pub created_at: Timestamp,
    /// This import has refused its row.
    pub is_refused: bool,
}

pub struct OldVisit {
    pub at: Timestamp,
    pub user_agent: String,
    pub referrer: String,
    pub country: Option<String>,
    pub is_bot: bool,
}

/// The link that was imported from an [`OldLink`].
pub struct VisitedLink {
    owner: WorkspaceId,
    marked: MarkedLink,
}

/// What has been added is lost, and may be added again by a later import, unless it is flushed.
pub struct VisitImport {
    importer: VisitImporter,
    caller: Editor,
    worker: Worker,
    /// `None` in a dry run.
    seen: Option<Version>,
    visits: Vec<(LinkId, WorkspaceId, OldVisit)>,
    links: HashMap<LinkId, MarkedLink>,
}

impl VisitedLink {
    pub fn mark(&self) -> &VisitMark {
        &self.marked.mark
    }
}

impl VisitImporter {
    #[use_case]
    pub async fn begin(
        &self,
        caller: &Editor,
        worker: Worker,
        dry_run: bool,
    ) -> Result<VisitImport> {
        let mut import = VisitImport {
            importer: self.clone(),
            caller: caller.clone(),
            worker,
            seen: None,
            visits: Vec::new(),
            links: HashMap::new(),
        };
        if !dry_run {
            import.seen = Some(self.finish_pending(&mut import.worker).await?);
        }
        Ok(import)
    }
}

impl VisitImport {
    /// Its code is not enough, since another link may have had that first.
    #[use_case]
    pub async fn find(&self, old: &OldLink) -> Result<Option<VisitedLink>> {
        let VisitImporter { settings, stored_links, policies, .. } = &self.importer;
        let policy = policies.current().await?;
        let site = policy.site(&old.host).filter(|site| !site.is_removed);
        let name = link_name(&old.code, site.map(|site| site.host.as_str()));
        let Some((_, record)) = stored_links.named(&name).await? else { return Ok(None) };
        let (link, Some(details)) = (&record.link, &record.details) else { return Ok(None) };
        if !self.caller.workspace().owns(link.owner) || link.created_at != old.created_at {
            return Ok(None);
        }

        let mark = match self.links.get(&link.id) {
            Some(added) => Some(added.mark.clone()),
            None => stored_links.visit_mark(link.id).await?,
        };
        // The default domain stands in for several, whose links may share a code, a date and even
        // a destination. Only the import knows which of their rows it took.
        let is_served = site.is_some() || settings.base_url.host_str() == Some(old.host.as_str());
        let stands_in = !old.is_refused
            && Destination::parse(&old.long_url, settings)
                .is_ok_and(|url| url.as_str() == details.long_url);
        let mark = match mark {
            Some(mark) if mark.source == old.source => mark,
            None if is_served || stands_in => {
                VisitMark { source: old.source.clone(), ..VisitMark::default() }
            }
            _ => return Ok(None),
        };
        let marked = MarkedLink { id: link.id, key: link.key(), mark };
        Ok(Some(VisitedLink { owner: link.owner, marked }))
    }

    /// Adds the visits that follow the link's mark, in the span that ends with the second `end`.
    #[use_case]
    pub async fn add(
        &mut self,
        link: &mut VisitedLink,
        visits: Vec<OldVisit>,
        end: Timestamp,
        ends_the_span: bool,
    ) -> Result<()> {
        let (id, owner, count) = (link.marked.id, link.owner, visits.len() as u64);
        let mark = &mut link.marked.mark;
        mark.visits += count;
        if ends_the_span {
            (mark.through, mark.span_end, mark.taken) = (Some(end), None, 0);
        } else {
            (mark.span_end, mark.taken) = (Some(end), mark.taken + count);
        }
        // A link that has had no visit keeps its count from a file.
        if mark.visits > 0 {
            self.links.insert(id, link.marked.clone());
        }
        for mut visit in visits {
            // As in the journal, only its host reaches the disk.
            let host = referrer_host(visit.referrer.as_bytes());
            visit.referrer = host.map(|host| format!("https://{host}")).unwrap_or_default();
            self.visits.push((id, owner, visit));
        }
        if self.visits.len().max(self.links.len()) >= VISITS_IN_A_ROUND {
            self.flush().await?;
        }
        Ok(())
    }

    /// Counts what has been added.
    #[use_case]
    pub async fn flush(&mut self) -> Result<()> {
        let visits = std::mem::take(&mut self.visits);
        let links: Vec<_> = self.links.drain().map(|(_, link)| link).collect();
        let Some(seen) = self.seen.filter(|_| !links.is_empty()) else { return Ok(()) };
        // Again for each round, so that a removal or a demotion stops a long import.
        let actor = self.caller.member().actor().clone();
        self.importer.workspaces.enter(actor, self.caller.workspace().id).await?.editor()?;

        let id = u128::from_le_bytes(self.importer.context.random.bytes());
        let batch = Batch::of(id, visits.iter().map(click));
        self.seen = Some(self.importer.commit(&mut self.worker, batch, links, seen).await?);
        Ok(())
    }
}

fn click((link, owner, visit): &(LinkId, WorkspaceId, OldVisit)) -> Click<'_> {
    let country = visit.country.as_ref().and_then(|code| <[u8; 2]>::try_from(code.as_bytes()).ok());
    let country = country.filter(|code| code.iter().all(u8::is_ascii_alphabetic));
    Click {
        link: *link,
        owner: *owner,
        at: visit.at.as_millisecond(),
        is_head: false,
        is_prefetch: visit.is_bot,
        is_qr: false,
        variant: 0,
        visitor: 0,
        network: Network::default(),
        country: country.map(|code| code.map(|letter| letter.to_ascii_uppercase())),
        user_agent: visit.user_agent.as_bytes(),
        referrer: visit.referrer.as_bytes(),
    }
}
