//! Brings in each link's visits from Shlink, from where the last import left off.

use std::{
    collections::HashSet,
    fs::File,
    io::{BufRead, BufReader},
};

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use model::count;
use service::transfer::{OldVisit, VisitImport, VisitedLink};

use super::{
    Telling,
    peer::Peer,
    printable,
    shlink::{Page, ShortUrl},
};

/// How often a span may turn out to have another length before its link is given up.
const SURPRISES: u32 = 10;

pub struct Visits {
    pub peer: Peer,
    /// A line of JSON for each [`ShortUrl`] that has had visits.
    pub links: File,
    pub total: u64,
    pub until: Timestamp,
}

impl Visits {
    /// `refused` has the short URLs whose rows were refused.
    pub async fn bring_in(
        mut self,
        mut import: VisitImport,
        refused: &HashSet<String>,
        dry_run: bool,
    ) -> Result<()> {
        let telling = Telling::counting("visits");
        let (mut done, mut new) = (0, 0);
        for line in BufReader::new(self.links.try_clone()?).lines() {
            let old: ShortUrl = serde_json::from_str(&line?)?;
            match import.find(&old.as_old_link(refused.contains(&old.short_url))).await? {
                found if dry_run => {
                    new += old.visits.saturating_sub(found.map_or(0, |link| link.mark().visits));
                }
                None => telling.say(&format!(
                    "Warning: {}: No link here was imported from it, which leaves out {}.",
                    old.short_url,
                    count(old.visits, "visit")
                )),
                Some(link)
                    if link.mark().visits == old.visits && link.mark().span_end.is_none() => {}
                Some(mut link) => {
                    let (before, total) = (link.mark().visits, self.total);
                    let show = |link: &VisitedLink| telling.reach(done + link.mark().visits, total);
                    let is_there = self.catch_up(&old, &mut link, &mut import, show).await;
                    if !is_there.with_context(|| printable(&old.short_url))? {
                        let name = &old.short_url;
                        telling.say(&format!("Warning: {name}: Shlink no longer has its visits."));
                    }
                    new += link.mark().visits - before;
                }
            }
            done += old.visits;
            telling.reach(done, self.total);
        }
        import.flush().await?;
        let verb = if dry_run { "Dry run: would import up to" } else { "Imported" };
        telling.say(&format!("{verb} {}.", count(new, "visit")));
        Ok(())
    }

    /// False if Shlink has lost the link.
    ///
    /// Shlink lists the visit that it stored last first. So a span of time that is over is read
    /// from its last page: counted from there, a visit keeps its place whatever is added.
    async fn catch_up(
        &mut self,
        old: &ShortUrl,
        link: &mut VisitedLink,
        import: &mut VisitImport,
        show: impl Fn(&VisitedLink),
    ) -> Result<bool> {
        let (mut page, mut surprises) = (1, 0);
        while link.mark().through < Some(self.until) {
            let mark = link.mark().clone();
            let end = mark.span_end.unwrap_or(self.until);
            let answer = old.visits_page(&mut self.peer, (mark.through, end), page).await?;
            let Some(Page { mut data, pagination }) = answer else { return Ok(false) };
            let size = pagination.items_per_page.get();
            let left = pagination.total_items.saturating_sub(mark.taken);
            let wanted = left.div_ceil(size).max(1);
            if page != wanted {
                (page, surprises) = (wanted, surprises + 1);
                ensure!(surprises <= SURPRISES, "the number of its visits keeps changing");
                continue;
            }

            let on_this_page = left - (page - 1) * size;
            ensure!(data.len() as u64 >= on_this_page, "Shlink lists fewer visits than it counts");
            data.truncate(on_this_page as usize);
            let visits = data.into_iter().map(OldVisit::from).collect();
            import.add(link, visits, end, page == 1).await?;
            show(link);
            page = page.max(2) - 1;
        }
        Ok(true)
    }
}
