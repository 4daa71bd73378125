//! A mail after each day's recheck, to members who ask for it, about the links that broke.

use std::{fmt::Write as _, sync::Arc};

use model::{LinkQuery, LinkState, Timestamp, count, limits};
use store::{Decision, Fields, KeyRange, Row, Store, Table, Write, boxed};
use use_case::use_case;

use crate::{
    Result,
    context::Context,
    links::LinkFinder,
    outbox::{Letter, Outbox},
    roles::Member,
    settings::Settings,
    workspaces::{Workspaces, subscription_key},
};

const LINKS_NAMED: usize = 20;
/// They have been told of what broke up to this time.
const TOLD_UNTIL: &str = "told_until";

pub struct BrokenLinkMails {
    pub(crate) store: Store,
    pub(crate) context: Context,
    pub(crate) settings: Arc<Settings>,
    pub(crate) outbox: Arc<Outbox>,
    pub(crate) workspaces: Arc<Workspaces>,
    pub(crate) link_finder: Arc<LinkFinder>,
}

impl BrokenLinkMails {
    #[use_case]
    pub async fn is_on(&self, caller: &Member) -> Result<bool> {
        Ok(self.store.get(Table::BrokenLinkMails, &subscription_key(caller)).await?.is_some())
    }

    #[use_case]
    pub async fn set(&self, caller: &Member, is_on: bool) -> Result<()> {
        caller.actor().account_holder()?;
        let key = subscription_key(caller);
        if !is_on {
            return Ok(self.store.write(Write::delete(Table::BrokenLinkMails, key)).await?);
        }
        self.settings.require_mail()?;
        let start = |row: Option<&Row>| {
            Ok(match row {
                Some(_) => Decision::Leave(()),
                None => Decision::Write(Fields::new().text(TOLD_UNTIL, self.context.stamp()), ()),
            })
        };
        Ok(self.store.update(Table::BrokenLinkMails, &key, self.context.nonce(), start).await?)
    }

    /// For the instance that has finished the recheck. What it misses is in the next day's mail.
    #[boxed]
    pub(super) async fn post_all(&self) -> Result<()> {
        let mut outcome = Ok(());
        let mut pages = self.store.patient().pages(Table::BrokenLinkMails, KeyRange::all(), 500);
        while self.settings.smtp.is_some()
            && let Some(rows) = pages.next().await?
        {
            for row in rows {
                outcome = outcome.and(self.post(row).await);
            }
        }
        outcome
    }

    async fn post(&self, row: Row) -> Result<()> {
        let Some(member) = self.workspaces.subscriber(Table::BrokenLinkMails, &row).await? else {
            return Ok(());
        };
        let (told, now) = (row.required::<Timestamp>(TOLD_UNTIL)?, self.context.stamp());
        let (limit, state) = (Some(limits::LARGEST_PAGE), Some(LinkState::Broken));
        let mut query = LinkQuery { limit, state, ..LinkQuery::default() };
        let (mut links, mut lines) = (0, String::new());
        loop {
            let page = self.link_finder.list(&member, &query).await?;
            for link in page
                .links
                .iter()
                .filter(|it| it.broken_since.is_some_and(|at| told < at && at <= now))
            {
                links += 1;
                // By name, since a mail scanner would follow a short URL.
                if links <= LINKS_NAMED {
                    let _ = writeln!(
                        lines,
                        "- {}: {}",
                        link.name(),
                        link.broken.as_deref().unwrap_or_default()
                    );
                }
            }
            query.cursor = page.next_cursor;
            if query.cursor.is_none() {
                break;
            }
        }
        if links == 0 {
            return Ok(());
        }

        let text = format!(
            "In “{}”, {} broke since you were last told.\n\n{lines}\nAll broken links are here, where you can also stop these mails:\n{}\n",
            member.workspace().name,
            count(links as u64, "link"),
            self.settings.page_in(member.workspace().slug.as_deref(), "/links?state=broken"),
        );
        self.outbox
            .post(vec![Letter::BrokenLinks { email: member.user().email.clone(), text }])
            .await?;
        let note = |row: Option<&Row>| {
            Ok(match row {
                Some(_) => Decision::Write(Fields::new().text(TOLD_UNTIL, now), ()),
                None => Decision::Leave(()),
            })
        };
        Ok(self.store.update(Table::BrokenLinkMails, &row.key, self.context.nonce(), note).await?)
    }
}
