//! Finding one link, and showing links to their owner.

mod by_id;
mod cursor;
mod filter;
mod history;
mod list;
mod most_clicked;
mod numbered;
mod outline;
mod scan;

use std::{collections::HashMap, sync::Arc};

use clicks::{LinkCounts, Reports};
use model::{Link, LinkId, ShortCode, Timestamp, User};
use store::{Store, boxed};
use use_case::use_case;

pub use self::numbered::Rank;
pub(crate) use self::{
    filter::Filter,
    history::{history_key, keep_in_history},
    outline::Outlines,
};
use crate::{
    Result,
    context::Context,
    policy::Policies,
    roles::Member,
    settings::Settings,
    stored_link::{Code, Details, Record, StoredLinks, no_such_link},
    users::{Users, name_of},
};

pub struct LinkFinder {
    pub(crate) store: Store,
    pub(crate) context: Context,
    pub(crate) settings: Arc<Settings>,
    pub(crate) reports: Arc<Reports>,
    pub(crate) users: Arc<Users>,
    pub(crate) stored_links: Arc<StoredLinks>,
    pub(crate) policies: Arc<Policies>,
    pub(crate) outlines: Outlines,
}

impl LinkFinder {
    /// Here and in every use case, `code` is a [`model::link_name`] of any of the link's codes.
    #[use_case]
    pub async fn get(&self, caller: &Member, code: &str) -> Result<Link> {
        self.present_counted(
            self.stored_links.own(caller.workspace(), code).await?.1,
            Some(caller.user()),
        )
        .await
    }

    #[boxed]
    pub(crate) async fn present_counted(
        &self,
        record: Record,
        known: Option<&User>,
    ) -> Result<Link> {
        Ok(self.present_all(vec![record], known).await?.pop().ok_or_else(no_such_link)?)
    }

    /// With all that is kept apart from their rows. The address of a `known` user needs no read.
    #[boxed]
    pub(crate) async fn present_all(
        &self,
        records: Vec<Record>,
        known: Option<&User>,
    ) -> Result<Vec<Link>> {
        let ids: Vec<_> = records.iter().map(|record| record.link.id).collect();
        let limited = records.iter().filter(|record| record.max_clicks().is_some());
        let limited = limited.map(|record| record.link.id).collect();
        let mut makers: Vec<_> = records.iter().map(|record| record.created_by).collect();
        makers.retain(|id| known.is_none_or(|user| user.id != *id));
        let (counts, uses, broken, policy, emails) = tokio::join!(
            self.reports.counts(&ids, self.context.now()),
            self.stored_links.uses(limited),
            self.broken(&records),
            self.policies.current(),
            self.users.emails_of(&makers),
        );
        let (uses, mut broken, policy, mut emails) = (uses?, broken?, policy?, emails?);
        emails.extend(known.map(|user| (user.id, user.email.clone())));
        let present = |(record, counts): (Record, LinkCounts)| {
            let (id, blocked) = (record.link.id, policy.why_blocked(&record));
            let maker = name_of(record.created_by, &emails);
            let link = self.present(record, counts, maker)?;
            let (broken, broken_since) = broken.remove(&id).unzip();
            Ok(Link { used_clicks: uses.get(&id).copied(), broken, broken_since, blocked, ..link })
        };
        records.into_iter().zip(counts?).map(present).collect()
    }

    /// What was found while checks were on is not shown once they are off: nothing would renew it.
    async fn broken(&self, records: &[Record]) -> Result<HashMap<LinkId, (String, Timestamp)>> {
        match self.policies.current().await?.checks.destinations {
            true => self.stored_links.broken(records).await,
            false => Ok(HashMap::new()),
        }
    }

    /// Enough for a link that has just been made.
    pub(crate) fn present(
        &self,
        record: Record,
        counts: LinkCounts,
        created_by: String,
    ) -> Result<Link> {
        let show = |code: &Code| ShortCode {
            short_code: code.text.clone(),
            domain: code.domain.clone(),
            short_url: code.short_url(&self.settings.base_url),
            is_case_sensitive: !code.is_caseless,
        };
        let ShortCode { short_code, domain, short_url, .. } = show(record.shown_code());
        let Details {
            long_url,
            codes,
            title,
            note,
            tags,
            expires_at,
            is_active,
            is_archived,
            trashed_at,
            earlier_clicks,
            extras,
        } = record.details.ok_or_else(no_such_link)?;
        Ok(Link {
            id: record.link.id,
            short_code,
            domain,
            short_url,
            codes: codes.iter().map(show).collect(),
            long_url,
            title,
            note,
            tags,
            created_at: record.link.created_at,
            updated_at: record.updated_at,
            created_by,
            expires_at,
            is_active,
            is_archived,
            trashed_at,
            has_password: extras.password_hash.is_some(),
            used_clicks: extras.options.max_clicks.map(|_| 0),
            options: extras.options,
            blocked: record.blocked,
            broken: None,
            broken_since: None,
            click_count: counts.clicks + earlier_clicks,
            earlier_clicks,
            last_clicked_at: counts.last_click,
            recent_clicks: counts.recent,
            version: record.version,
        })
    }
}
