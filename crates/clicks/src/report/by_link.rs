//! Each link's clicks in a window. An owner's rollups would not do: they name only its busiest.

use std::{collections::HashMap, sync::Arc};

use futures::TryStreamExt;
use model::LinkId;
use store::{Row, Store};

use super::{
    Scope, Window,
    rollups::{Unmerged, read_days},
};
use crate::{
    Result,
    compute::spawn_scan,
    keys::{self, Day},
    summary::{Rollup, read},
};

/// Bounds the unmerged blocks that are held.
const LINKS_AT_ONCE: usize = 2000;

struct Sums {
    clicks: HashMap<LinkId, u64>,
    unmerged: Unmerged,
    window: Arc<Window>,
}

pub async fn clicks(
    store: &Store,
    links: &[Scope],
    window: &Arc<Window>,
) -> Result<HashMap<LinkId, u64>> {
    let mut clicks = HashMap::new();
    for links in links.chunks(LINKS_AT_ONCE) {
        let (mut pages, unmerged) = read_days(store, links, window.days()).await?;
        let mut sums = Sums { clicks, unmerged, window: window.clone() };
        while let Some(rows) = pages.try_next().await? {
            sums = spawn_scan(move || sums.add(&rows).map(|()| sums)).await??;
        }
        clicks = spawn_scan(move || sums.finish()).await??;
    }
    Ok(clicks)
}

impl Sums {
    fn add(&mut self, rows: &[Row]) -> store::Result<()> {
        for row in rows {
            let link = keys::subject_of_rollup(&row.key).parse().ok();
            let (link, (day, _)) =
                link.zip(keys::parse_rollup(&row.key)).ok_or_else(|| row.damaged("key"))?;
            let quarters = read::<Rollup<'_>>(row)?.quarters.into_iter();
            let inside = quarters
                .filter(|it| self.window.quarters.contains(&Day(day).quarter(it.index.into())));
            *self.clicks.entry(link).or_default() += inside.map(|it| it.clicks).sum::<u64>();
            self.unmerged.note_day_added(row);
        }
        Ok(())
    }

    fn finish(mut self) -> store::Result<HashMap<LinkId, u64>> {
        for blocks in self.unmerged.0.values() {
            let clicks = self.clicks.entry(blocks.link).or_default();
            blocks.each(&self.window, |block, lacking, _| {
                *clicks += lacking.into_iter().filter(|click| !block.is_bot(click)).count() as u64;
            })?;
        }
        Ok(self.clicks)
    }
}
