//! Editing, pausing and deleting. Every change to a link that exists goes through here.

mod bulk;
mod every_link;
mod many;
mod summary;
mod trash;

use std::sync::Arc;

use futures::{StreamExt, stream};
use model::{BulkAction, BulkEdit, Change, Link, LinkPatch, Problem, ProblemCode};
use store::{Row, Store, boxed};
use tokio::task::coop::consume_budget;
use use_case::use_case;

pub(crate) use self::{
    bulk::checked_edit,
    many::{Editing, Outcome},
    summary::changes,
};
use super::{
    codes::{Codes, insert_code, remove_code},
    events::{LinkEvents, PlannedWrite},
    indexes::{Backlog, Indexes, Intent, WRITES_AT_ONCE, groups_left},
    query::{LinkFinder, keep_in_history},
    validate::{LinkValidator, check_together},
};
use crate::{
    Error, Result,
    activity::Activity,
    context::Context,
    policy::{LOOP, Policies},
    roles::Editor,
    settings::Settings,
    stored_link::{Alias, Changes, Code, Details, Record, StoredLinks},
    text::digest,
    users::Users,
};

/// Each lost race means that a rival's edit landed, so this is also how many rivals it outlasts.
const RACES: usize = 200;

/// What an editor can do.
pub enum Edit {
    Patch(Box<LinkPatch>),
    AddCode(Code),
    /// By its link name.
    RemoveCode(String),
    Action(BulkEdit),
}

/// A link as it was read, and as it is to become.
struct Revising {
    row: Row,
    before: Record,
    after: Record,
}

#[derive(Clone)]
pub struct LinkUpdater {
    pub(crate) store: Store,
    pub(crate) context: Context,
    pub(crate) settings: Arc<Settings>,
    pub(crate) users: Arc<Users>,
    pub(crate) activity: Arc<Activity>,
    pub(crate) changes: Arc<Changes>,
    pub(crate) stored_links: Arc<StoredLinks>,
    pub(crate) policies: Arc<Policies>,
    pub(crate) indexes: Arc<Indexes>,
    pub(crate) codes: Arc<Codes>,
    pub(crate) link_validator: Arc<LinkValidator>,
    pub(crate) link_finder: Arc<LinkFinder>,
    pub(crate) link_events: Arc<LinkEvents>,
}

impl LinkUpdater {
    /// Once this has returned, this instance never gives the old answer.
    #[use_case]
    pub async fn edit(&self, caller: &Editor, code: &str, mut patch: LinkPatch) -> Result<Link> {
        self.link_validator.hash_password(&mut patch).await?;
        self.link_finder
            .present_counted(
                self.change(caller, code, Edit::Patch(Box::new(patch))).await?,
                Some(caller.member().user()),
            )
            .await
    }

    /// Gives a link a further code. It is still shown under the one that it had.
    #[use_case]
    pub async fn add_code(
        &self,
        caller: &Editor,
        name: &str,
        alias: &str,
        domain: Option<&str>,
    ) -> Result<Link> {
        let policy = self.policies.current().await?;
        let code = Code::chosen(
            &Alias::parse(alias)?,
            self.policies.domain_for(caller.member(), &policy, domain)?,
        );
        self.link_finder
            .present_counted(
                self.change(caller, name, Edit::AddCode(code)).await?,
                Some(caller.member().user()),
            )
            .await
    }

    /// The code answers 410 from then on, and stays reserved.
    #[use_case]
    pub async fn remove_code(&self, caller: &Editor, name: &str, other: &str) -> Result<Link> {
        let edit = Edit::RemoveCode(other.to_owned());
        self.link_finder
            .present_counted(self.change(caller, name, edit).await?, Some(caller.member().user()))
            .await
    }

    /// Erases the link's destination, history and statistics. Its codes stay reserved.
    #[use_case]
    pub async fn delete(&self, caller: &Editor, code: &str) -> Result<()> {
        self.change(caller, code, Edit::Action(BulkAction::Delete.into())).await.map(drop)
    }

    /// Gives a link the title that its page has, unless it has got one or leads elsewhere by now.
    #[boxed]
    pub(crate) async fn set_missing_title(
        &self,
        key: &str,
        long_url: &str,
        title: &str,
    ) -> Result<()> {
        let patch = LinkPatch { title: Change::set(title.to_owned()), ..LinkPatch::default() };
        let policy = self.policies.current().await?;
        let change = |record: &mut Record| {
            if let Some(details) = &mut record.details
                && details.title.is_none()
                && details.trashed_at.is_none()
                && details.long_url == long_url
            {
                *details =
                    details.clone().patched(&patch, &self.link_validator.patch_context(&policy))?;
                record.updated_by = "YouRL, from the page's title".into();
            }
            Ok(())
        };
        self.change_row(key, change).await.map(drop)
    }

    pub(crate) async fn change(&self, caller: &Editor, code: &str, edit: Edit) -> Result<Record> {
        Ok(self.change_and_tell(caller, code, edit).await?.0)
    }

    /// Also says whether the link needed the change.
    #[boxed]
    async fn change_and_tell(
        &self,
        caller: &Editor,
        code: &str,
        edit: Edit,
    ) -> Result<(Record, bool)> {
        let (this, caller, code) = (self.clone(), caller.clone(), code.to_owned());
        self.context
            .to_the_end(async move {
                for _ in 0..RACES {
                    let (row, before) = this.stored_links.own(caller.workspace(), &code).await?;
                    let mut after = before.clone();
                    if let Edit::Action(edit) = &edit {
                        let policy = this.policies.current().await?;
                        after.act(edit, &this.link_validator.patch_context(&policy))?;
                    } else {
                        let Some(details) = this.edited(&caller, &before, &edit).await? else {
                            continue;
                        };
                        after.details = Some(details);
                    }
                    after.sign(&before, &caller.signature());
                    if let Some(after) = this.revise(row, before.clone(), after).await? {
                        let has_changed = after.version != before.version;
                        if has_changed {
                            this.activity.record(&caller, || summary::of(&before, &after)).await;
                        }
                        return Ok((after, has_changed));
                    }
                }
                Err(contested())
            })
            .await
    }

    /// Changes the link in a row of `urls`, whoever owns it.
    pub(crate) async fn change_row(
        &self,
        key: &str,
        change: impl Fn(&mut Record) -> Result<()> + Send + Sync,
    ) -> Result<Record> {
        for _ in 0..RACES {
            let (row, before) = self.stored_links.at(key).await?;
            let mut after = before.clone();
            change(&mut after)?;
            if let Some(after) = self.revise(row, before, after).await? {
                return Ok(after);
            }
        }
        Err(contested())
    }

    /// The details as the edit leaves them. `None` if a new code's row was lost to a rival.
    async fn edited(
        &self,
        caller: &Editor,
        before: &Record,
        edit: &Edit,
    ) -> Result<Option<Details>> {
        before.require_out_of_trash()?;
        let mut details = before.details.clone().unwrap_or_default();
        let policy = self.policies.current().await?;
        let gained = match edit {
            Edit::Patch(patch) => {
                if patch.if_version.is_some_and(|version| version != before.version) {
                    return Err(self.conflict(before).await?);
                }
                details = details.patched(patch, &self.link_validator.patch_context(&policy))?;
                self.link_validator.screen_edits(&[(before, &details)]).await.pop().transpose()?;
                self.codes
                    .renamed(caller.member(), &policy, before, patch)?
                    .map(|code| (code, true))
            }
            Edit::AddCode(code) => Some((code.clone(), false)),
            Edit::RemoveCode(name) => remove_code(&mut details.codes, name).map(|()| None)?,
            Edit::Action(_) => None,
        };
        let Some((code, is_shown)) = gained else { return Ok(Some(details)) };
        // Before the code is claimed, so that a refused edit reserves nothing.
        let mut tried = details.clone();
        insert_code(&mut tried, code.clone(), is_shown)?;
        check_together(&tried)?;
        // Its destination may be from before that domain was ours.
        if let Some(at) =
            tried.urls().position(|url| policy.is_short_url(url, &self.settings.base_url))
        {
            return Err(Problem::new(ProblemCode::InvalidUrl, LOOP)
                .at(&tried.field_of_url(at))
                .into());
        }
        let Some(code) = self.codes.attach(caller.workspace(), before, code).await? else {
            return Ok(None);
        };
        insert_code(&mut details, code, is_shown)?;
        Ok(Some(details))
    }

    async fn conflict(&self, current: &Record) -> Result<Error> {
        let author = self.users.name_authors(vec![current.updated_by.clone()]).await?.concat();
        let detail = format!(
            "This link has been changed since you loaded it, by {author}. It is now at version {}.",
            current.version
        );
        Ok(Error::new(ProblemCode::EditConflict, detail))
    }

    /// One attempt to make `after` the link's next version. `None` if a rival's came first.
    async fn revise(&self, row: Row, before: Record, after: Record) -> Result<Option<Record>> {
        Ok(self.revise_all(vec![Revising { row, before, after }], None).await?.pop().flatten())
    }

    /// The same for several links, which share their bulk writes.
    #[boxed]
    async fn revise_all(
        &self,
        mut all: Vec<Revising>,
        backlog: Option<&Backlog>,
    ) -> Result<Vec<Option<Record>>> {
        let (now, mut writes, mut intents) = (self.context.stamp(), Vec::new(), Vec::new());
        // Side by side in the store, where a key of its own would cost each a page of the disk.
        let key = self.context.random.base62(20);
        for (index, Revising { before, after, .. }) in all.iter_mut().enumerate() {
            if after == before {
                // Another instance may have made this very edit, and this one not seen it yet.
                self.changes.note(before, None, true);
                intents.push(None);
                continue;
            }
            (after.version, after.updated_at) = (before.version + 1, now);
            let mut intent = Intent {
                key: format!("{key}{index}"),
                former: before.details.as_ref().map(|details| digest(&details.long_url)),
                groups_left: groups_left(before, after),
                ..self.indexes.new_intent(&before.link)
            };
            writes.extend(after.details.iter().flat_map(|_| keep_in_history(before)));
            writes.push(intent.save());
            intents.push(Some(intent));
            consume_budget().await;
        }
        let nonces: Vec<_> = all.iter().map(|_| self.context.nonce()).collect();
        let planned = all.iter().zip(&nonces).map(|(Revising { before, after, .. }, &nonce)| {
            PlannedWrite { before: Some(before), after, nonce }
        });
        let messages = self.link_events.before(planned.collect(), &mut writes).await?;
        writes.sort_by(|a, b| (a.table, &a.key).cmp(&(b.table, &b.key)));
        self.store.write_all(writes).await?;

        let write = |(Revising { row, before, after }, nonce)| async move {
            let is_in = after == before
                || self.stored_links.write(&after, Some((row, before)), nonce).await?;
            Ok::<_, Error>(is_in.then_some(after))
        };
        let writes: Vec<_> = all.into_iter().zip(nonces.clone()).map(write).collect();
        let written: Vec<_> = stream::iter(writes).buffered(WRITES_AT_ONCE).collect().await;
        let landed = written.iter().zip(intents);
        let landed = landed.filter_map(|(after, intent)| after.as_ref().ok()?.as_ref().zip(intent));
        self.indexes.follow_up(landed.collect(), backlog).await;
        let lost = written.iter().zip(nonces).filter(|(it, _)| matches!(it, Ok(None)));
        self.link_events.after(messages, lost.map(|(_, nonce)| nonce).collect()).await;
        written.into_iter().collect()
    }
}

impl Record {
    /// Names the author of a change. What is left of a deleted link names nobody.
    fn sign(&mut self, before: &Self, author: &str) {
        if self.details != before.details {
            self.updated_by = self.details.as_ref().map(|_| author.to_owned()).unwrap_or_default();
        }
    }
}

fn contested() -> Error {
    Error::new(ProblemCode::EditConflict, "Too many edits of this link at once. Try again.")
}
