//! Which links a report covers: those that its reader may see, and that pass its filters.

use std::ops::ControlFlow;

use clicks::Scope;
use model::{GroupBy, LinkId, StatsQuery, Timestamp, WorkspaceId};
use store::{KeyRange, Row, Table};
use tokio::sync::MutexGuard;
use use_case::use_case;

use super::Statistics;
use crate::{
    Result,
    links::group_values,
    roles::{Member, Workspace},
    stored_link::{Details, Record},
    text::fold,
};

/// The most that a reader may see. It comes from a member's rights or from a shared report's row,
/// and a query can only narrow it.
pub struct ReportAccess {
    pub(crate) workspace: Workspace,
    pub(crate) link: Option<Record>,
    pub(crate) tag: Option<String>,
    /// The reader has no account.
    pub(crate) is_public: bool,
}

impl ReportAccess {
    pub fn is_for_one_link(&self) -> bool {
        self.link.is_some()
    }

    /// Whether the reader must learn nothing of where this link leads.
    pub(super) fn hides(&self, link: &Record, now: Timestamp) -> bool {
        let is_secret = |Details { extras, .. }: &Details| {
            extras.hides_destination() || extras.options.starts_at.is_some_and(|start| start > now)
        };
        self.is_public && link.details.as_ref().is_some_and(is_secret)
    }
}

/// A link, as far as a reader may know it.
pub struct Covered {
    pub id: LinkId,
    pub owner: WorkspaceId,
    pub title: Option<String>,
    pub values: Vec<(GroupBy, String)>,
}

impl Covered {
    pub fn scope(&self) -> Scope {
        Scope::Link { link: self.id, owner: self.owner }
    }

    /// `wanted` is case-folded. An empty one asks for no value at all.
    fn has(&self, by: GroupBy, wanted: &str) -> bool {
        let mut own = self.values.iter().filter(|(of, _)| *of == by);
        if wanted.is_empty() { own.next().is_none() } else { own.any(|(_, it)| fold(it) == wanted) }
    }
}

impl Statistics {
    /// To the link with this code, or without one to the whole workspace.
    #[use_case]
    pub async fn access(&self, caller: &Member, code: Option<&str>) -> Result<ReportAccess> {
        let link = match code {
            Some(code) => Some(self.stored_links.own(caller.workspace(), code).await?.1),
            None => None,
        };
        Ok(ReportAccess {
            workspace: caller.workspace().clone(),
            link,
            tag: None,
            is_public: false,
        })
    }

    pub(super) async fn turn(&self, access: &ReportAccess) -> Option<MutexGuard<'_, ()>> {
        if access.is_public { Some(self.public_turn.lock().await) } else { None }
    }

    /// What to count clicks in, with the links unless that is the whole workspace.
    pub(super) async fn scopes(
        &self,
        access: &ReportAccess,
        query: &StatsQuery,
    ) -> Result<(Vec<Scope>, Option<Vec<Covered>>)> {
        if access.link.is_none() && access.tag.is_none() && query.link_filters.is_empty() {
            return Ok((access.workspace.owners().into_iter().map(Scope::Owner).collect(), None));
        }
        let links = self.covered(access, query, None).await?;
        Ok((links.iter().map(Covered::scope).collect(), Some(links)))
    }

    /// It may leave out the links that have no value to be grouped `by`.
    pub(super) async fn covered(
        &self,
        access: &ReportAccess,
        query: &StatsQuery,
        by: Option<GroupBy>,
    ) -> Result<Vec<Covered>> {
        let (default, owners) = (self.settings.host(), access.workspace.owners());
        let (mut only, mut filters) = (access.link.clone(), Vec::new());
        for (&by, value) in &query.link_filters {
            let value = match by {
                GroupBy::Domain => self.policies.other_domain(value).unwrap_or(default.into()),
                // Any of a link's codes names it.
                GroupBy::Link => {
                    let named = self.stored_links.named(value).await?.map(|(_, link)| link);
                    let named = named
                        .filter(|it| only.as_ref().is_none_or(|only| only.link.id == it.link.id));
                    let is_seen = |it: &Record| {
                        access.workspace.owns(it.link.owner)
                            && !(access.is_public && it.is_trashed())
                    };
                    let Some(link) = named.filter(is_seen) else {
                        return Ok(Vec::new());
                    };
                    only.insert(link).shown_code().name()
                }
                _ => value.trim().to_owned(),
            };
            filters.push((by, fold(&value)));
        }

        let (mut links, tag) = (Vec::new(), access.tag.as_deref().map(fold));
        let mut take = |record: Record| {
            let mut tags = record.details.iter().flat_map(|details| &details.tags);
            if tag.as_ref().is_none_or(|tag| tags.any(|own| fold(own) == *tag)) {
                let link = self.describe(access, record);
                links
                    .extend(filters.iter().all(|(by, value)| link.has(*by, value)).then_some(link));
            }
            ControlFlow::Continue(())
        };
        // The last is the campaign, which as a rule has the fewest links.
        let is_indexed = |(by, value): &&(GroupBy, String)| {
            !value.is_empty() && (*by != GroupBy::Domain || value != default)
        };
        let group = (tag.as_deref().map(|tag| (GroupBy::Tag, Some(tag))))
            .or(filters.iter().rfind(is_indexed).map(|(by, value)| (*by, Some(value.as_str()))))
            .or(by
                .filter(|by| ![GroupBy::Link, GroupBy::Domain].contains(by))
                .map(|by| (by, None)));
        match (only, group) {
            (Some(link), _) => _ = take(link),
            (None, Some((by, value))) => {
                self.indexes.links_in_group(&owners, by.name(), value, &mut take).await?;
            }
            (None, None) => {
                for owner in owners {
                    let mut pages =
                        self.store.patient().pages(Table::UserUrls, KeyRange::under(owner), 2000);
                    while let Some(rows) = pages.next().await? {
                        let is_live = |row: &&Row| {
                            !row.bytes("long_url").is_empty() && row.bytes("trashed_at").is_empty()
                        };
                        for row in rows.iter().filter(is_live) {
                            _ = take(Record::read(row)?);
                        }
                    }
                }
            }
        }
        Ok(links)
    }

    pub(super) fn describe(&self, access: &ReportAccess, record: Record) -> Covered {
        let (mut values, code, is_hidden) =
            (group_values(&record), record.shown_code(), access.hides(&record, self.context.now()));
        // UTM values are part of the destination, and a title may come from its page.
        values.retain(|(by, _)| !(is_hidden && GroupBy::UTM.contains(by)));
        // Whoever has been shown one tag or link has not been shown how the rest is filed.
        if access.is_public && (access.link.is_some() || access.tag.is_some()) {
            values.retain(|(by, _)| *by != GroupBy::Tag);
        }
        values
            .extend(code.domain.is_none().then(|| (GroupBy::Domain, self.settings.host().into())));
        // The code of a link with a click limit is all that it takes to get through.
        if !(is_hidden && record.max_clicks().is_some()) {
            values.push((GroupBy::Link, code.name()));
        }
        let title = record.details.and_then(|details| details.title).filter(|_| !is_hidden);
        Covered { id: record.link.id, owner: record.link.owner, title, values }
    }
}
