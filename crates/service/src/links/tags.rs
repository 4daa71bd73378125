//! A workspace's tags: listing, renaming and deleting them.

use std::{collections::BTreeMap, sync::Arc};

use model::{JobId, LinkQuery, ProblemCode, Tag, WorkspaceId, count, limits};
use store::{Decision, Fields, KeyRange, Row, Store, Table, Write, boxed};
use use_case::use_case;

use super::{
    edit::LinkUpdater,
    indexes::{search_form, tag_key, tag_row},
    query::{Filter, LinkFinder},
    tag_colors::read_tag,
    validate::checked_tag,
};
use crate::{
    Error, Result,
    activity::Activity,
    context::Context,
    job_store::{JobStore, Progress, StartedJob, TagChange, Task, Work},
    roles::{Editor, Member},
    stored_link::Record,
    text::{self, fold},
};

/// Tags that are listed for a workspace.
pub(super) const TAGS_LISTED: usize = 1000;

impl TagChange {
    /// Says whether the link had the tag. A new name takes its place, unless it has that too.
    fn apply(&self, record: &mut Record) -> bool {
        let Some(details) = &mut record.details else { return false };
        let Some(index) = details.tags.iter().position(|tag| is_same(tag, &self.tag)) else {
            return false;
        };
        let before = details.tags.remove(index);
        if let Some(name) = &self.name
            && !details.tags[..index].iter().any(|tag| is_same(tag, name))
        {
            details.tags.retain(|tag| !is_same(tag, name));
            details.tags.insert(index, name.clone());
        }
        if self.name != Some(before) {
            record.updated_by.clone_from(&self.author);
        }
        true
    }

    /// Whether the result would depend on which of the two reached a link first.
    fn clashes_with(&self, other: &Self) -> bool {
        let feeds = |a: &Self, b: &Self| a.name.as_ref().is_some_and(|name| is_same(name, &b.tag));
        is_same(&self.tag, &other.tag) || feeds(self, other) || feeds(other, self)
    }

    fn title(&self) -> String {
        match &self.name {
            Some(name) => format!("Renaming the tag “{}” to “{name}”", self.tag),
            None => format!("Deleting the tag “{}”", self.tag),
        }
    }
}

fn is_same(tag: &str, other: &str) -> bool {
    fold(tag) == fold(other)
}

#[derive(Clone)]
pub struct Tags {
    pub(crate) store: Store,
    pub(crate) context: Context,
    pub(crate) jobs: Arc<JobStore>,
    pub(crate) activity: Arc<Activity>,
    pub(crate) link_finder: Arc<LinkFinder>,
    pub(crate) link_updater: Arc<LinkUpdater>,
}

impl Tags {
    /// The tags that the workspace has used and not deleted, in alphabetical order.
    #[use_case]
    pub async fn list(&self, caller: &Member) -> Result<Vec<String>> {
        Ok(self.with_colors(caller).await?.into_iter().map(|tag| tag.name).collect())
    }

    #[use_case]
    pub async fn with_colors(&self, caller: &Member) -> Result<Vec<Tag>> {
        self.after(caller, "", "", TAGS_LISTED).await
    }

    /// A page of those that contain `search`, and the cursor of the next.
    #[use_case]
    pub async fn page(
        &self,
        caller: &Member,
        search: &str,
        cursor: &str,
    ) -> Result<(Vec<Tag>, Option<String>)> {
        let search = text::line("search", search, limits::SEARCH_CHARS)?.unwrap_or_default();
        let cursor = text::line("cursor", cursor, limits::TAG_CHARS)?.unwrap_or_default();
        let mut tags = self.after(caller, &search, &cursor, limits::DEFAULT_PAGE + 1).await?;
        let has_more = tags.len() > limits::DEFAULT_PAGE;
        tags.truncate(limits::DEFAULT_PAGE);
        let next = tags.last().filter(|_| has_more).map(|tag| tag.name.clone());
        Ok((tags, next))
    }

    /// The other tag that a rename to `name` would merge this one into, as the workspace spells it.
    #[use_case]
    pub async fn merge_target(
        &self,
        caller: &Member,
        tag: &str,
        name: &str,
    ) -> Result<Option<String>> {
        let (tag, name) = (checked_tag(tag)?, checked_tag(name)?);
        let rows = self
            .store
            .get_many(Table::UserTags, tag_keys(&caller.workspace().owners(), &name))
            .await?;
        let other = rows.values().next().filter(|_| !is_same(&tag, &name));
        Ok(other.map(|row| row.required("name")).transpose()?)
    }

    /// Begins to rename a tag on all the caller's links, or with no new name to take it off them.
    /// The job's `done` is how many had it.
    #[use_case]
    pub async fn replace(
        &self,
        caller: &Editor,
        tag: &str,
        name: Option<&str>,
    ) -> Result<StartedJob> {
        let (tag, name) = (checked_tag(tag)?, name.map(checked_tag).transpose()?);
        let change = TagChange {
            tag,
            name,
            owners: caller.workspace().owners(),
            author: caller.signature(),
        };
        let (workspace, task) = (caller.workspace().id, Task::ReplaceTag(change.clone()));
        if let Some(id) = self.job_of_the_same(workspace, &change).await? {
            return Ok(self
                .jobs
                .claim(workspace, id, &task, change.title())
                .await?
                .begin(self.work(change)));
        }
        let listed = self.store.get_many(Table::UserTags, tag_keys(&change.owners, &change.tag));
        if listed.await?.is_empty()
            && self.link_finder.count(&change.owners, &self.tagged(&change.tag).await?).await? == 0
        {
            return Err(Error::new(ProblemCode::NotFound, "You have no such tag."));
        }
        let job = self
            .jobs
            .claim(workspace, self.jobs.new_id(workspace).await?, &task, change.title())
            .await?;
        // Of two that clash and are stored at once, at least one now sees the other.
        if let Err(clash) = self.job_of_the_same(workspace, &change).await {
            job.withdraw().await?;
            return Err(clash);
        }
        let text = || match &change.name {
            Some(name) => format!("Renamed the tag “{}” to “{name}”", change.tag),
            None => format!("Deleted the tag “{}”", change.tag),
        };
        self.activity.record(caller, text).await;
        Ok(job.begin(self.work(change)))
    }

    /// A running job that makes this very change. One that clashes with it is an error.
    async fn job_of_the_same(
        &self,
        workspace: WorkspaceId,
        change: &TagChange,
    ) -> Result<Option<JobId>> {
        let mut same = None;
        for (id, task) in self.jobs.running_tasks(workspace).await? {
            let Task::ReplaceTag(running) = task else { continue };
            if is_same(&running.tag, &change.tag) && running.name == change.name {
                same = Some(id);
            } else if running.clashes_with(change) {
                let detail =
                    format!("{} has not finished. Try again once it has.", running.title());
                return Err(Error::new(ProblemCode::EditConflict, detail));
            }
        }
        Ok(same)
    }

    /// Before a workspace's jobs are erased, for the sake of whoever gets its links.
    #[boxed]
    pub(crate) async fn finish_changes(&self, workspace: WorkspaceId) -> Result<()> {
        for (_, task) in self.jobs.running_tasks(workspace).await? {
            if let Task::ReplaceTag(change) = task {
                self.change(change, &Progress::default()).await?;
            }
        }
        Ok(())
    }

    pub(crate) fn work(&self, change: TagChange) -> Work {
        let this = self.clone();
        Arc::new(move |progress| {
            let (this, change) = (this.clone(), change.clone());
            Box::pin(async move { this.change(change, &progress).await })
        })
    }

    async fn change(&self, change: TagChange, progress: &Progress) -> Result<String> {
        let TagChange { tag, name, owners, .. } = change.clone();
        let tagged = self.tagged(&tag).await?;
        self.carry_shared_reports(&change).await?;
        if let Some(name) = &name {
            self.carry_color(&owners, &tag, name).await?;
        }
        self.link_updater
            .change_every_link(&owners, tagged.clone(), progress, move |link| change.apply(link))
            .await?;

        let named = owners.first().zip(name.as_ref()).map(|(own, name)| tag_row(*own, name));
        self.store.write_all(named.into_iter().collect()).await?;
        // Another spelling of the tag has the same rows, under inherited owners too.
        if name.as_ref().is_none_or(|name| !is_same(name, &tag)) {
            for &owner in &owners {
                self.store.write(Write::delete(Table::UserTags, tag_key(owner, &tag))).await?;
                // Someone may have put the tag on a link that the job had passed.
                if self.link_finder.count(&[owner], &tagged).await? > 0 {
                    self.store.write(tag_row(owner, &tag)).await?;
                }
            }
        }
        let verb = if name.is_some() { "renamed" } else { "deleted" };
        Ok(format!("Tag {verb} on {}", count(progress.done(), "link")))
    }

    /// A tag's shared reports follow a rename. They end with a merge or a delete, since their
    /// readers would otherwise see links that were never shared with them.
    async fn carry_shared_reports(
        &self,
        TagChange { tag, name, owners, .. }: &TagChange,
    ) -> Result<()> {
        let Some(workspace) = owners.first() else { return Ok(()) };
        let taken =
            name.iter().filter(|name| !is_same(name, tag)).flat_map(|name| tag_keys(owners, name));
        let is_merge = !self.store.get_many(Table::UserTags, taken.collect()).await?.is_empty();
        for row in
            self.store.scan(Table::SharedReports, KeyRange::under(workspace), usize::MAX).await?
        {
            if row.optional::<String>("tag")?.is_none_or(|shared| !is_same(&shared, tag)) {
                continue;
            }
            let Some(name) = name.as_ref().filter(|_| !is_merge) else {
                self.store.write(Write::delete(Table::SharedReports, row.key)).await?;
                continue;
            };
            let rename = |row: Option<&Row>| match row {
                Some(_) => Ok(Decision::Write(Fields::new().text("tag", name), ())),
                None => Ok(Decision::Leave(())),
            };
            self.store.update(Table::SharedReports, &row.key, self.context.nonce(), rename).await?;
        }
        Ok(())
    }

    async fn tagged(&self, tag: &str) -> Result<Filter> {
        let query = LinkQuery { tag: Some(tag.to_owned()), ..LinkQuery::default() };
        Ok(self.link_finder.filter(&query).await?.anywhere())
    }

    async fn after(
        &self,
        caller: &Member,
        search: &str,
        after: &str,
        most: usize,
    ) -> Result<Vec<Tag>> {
        let (mut tags, search) = (BTreeMap::new(), search_form(search));
        for owner in caller.workspace().owners() {
            let range = KeyRange::under(owner).after(&tag_key(owner, after));
            let (mut pages, mut found) = (self.store.pages(Table::UserTags, range, TAGS_LISTED), 0);
            while found < most
                && let Some(rows) = pages.next().await?
            {
                for row in rows {
                    let tag = read_tag(&row)?;
                    if search_form(&tag.name).contains(&search) {
                        tags.entry(fold(&tag.name)).or_insert(tag);
                        found += 1;
                    }
                }
            }
        }
        Ok(tags.into_values().take(most).collect())
    }
}

pub(super) fn tag_keys(owners: &[WorkspaceId], tag: &str) -> Vec<String> {
    owners.iter().map(|owner| tag_key(*owner, tag)).collect()
}
