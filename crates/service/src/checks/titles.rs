//! Gives new links the titles of their pages, after the create has been answered.

use use_case::use_case;

use super::{DestinationChecks, fetcher::Fetcher};
use crate::links::Untitled;

impl DestinationChecks {
    /// Fetches one title after another, until no link waits for one.
    #[use_case]
    pub async fn fetch_waiting_titles(&self, fetcher: &Fetcher) {
        while let Some(Untitled { key, long_url }) = self.title_queue.pop() {
            if self.switches().await.is_ok_and(|switches| switches.titles)
                && let Ok(Some(title)) = fetcher.title(&long_url).await
                && let Err(error) =
                    self.link_updater.set_missing_title(&key, &long_url, &title).await
            {
                tracing::warn!(%error, "a fetched title was not saved");
            }
        }
    }

    pub(super) async fn keep_fetching_titles(&self) {
        loop {
            self.title_queue.arrival().await;
            match self.fetcher() {
                Ok(fetcher) => self.fetch_waiting_titles(fetcher).await,
                Err(error) => tracing::error!(%error, "titles cannot be fetched"),
            }
        }
    }
}
