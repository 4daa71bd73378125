//! A link as it is stored, and reading and writing its row.
//!
//! That row in `urls` is the authority, and is changed only by conditional writes.

mod alias;
mod changes;
mod code;
mod counters;
mod details;
mod health;
mod image_id;
mod record;
mod shared_cache;
mod uses;
mod visit_mark;

use std::{collections::HashMap, sync::Arc};

use model::{LinkId, Problem, ProblemCode, split_link_name};
use store::{Decision, Row, Store, Table, boxed};

pub use self::alias::Alias;
pub(crate) use self::{
    alias::{CODE_CHARS, alias_prefix, is_glued, looks_generated},
    changes::{Changes, Seen},
    code::{Code, keys_for, select},
    counters::{Counter, CounterRequest, Counters},
    details::{Details, Extras},
    health::{broken_since, fetchable, is_about},
    image_id::ImageId,
    record::{Identity, JobMark, Pointer, Record, earlier_clicks, reverse_time},
    shared_cache::{Held, SharedCache},
    visit_mark::VisitMark,
};
use crate::{
    Result,
    context::Context,
    redis::{News, Redis},
    roles::Workspace,
};

pub struct StoredLinks {
    pub(crate) store: Store,
    pub(crate) context: Context,

    pub(crate) changes: Arc<Changes>,
    pub(crate) redis: Arc<Redis>,
    pub(crate) shared_cache: Arc<SharedCache>,
    pub(crate) counters: Arc<Counters>,
}

impl StoredLinks {
    /// Another owner's link looks the same as none.
    #[boxed]
    pub(crate) async fn own(&self, workspace: &Workspace, name: &str) -> Result<(Row, Record)> {
        let found = self.named(name).await?;
        Ok(found
            .filter(|(_, record)| workspace.owns(record.link.owner))
            .ok_or_else(no_such_link)?)
    }

    /// The link that a name leads to, whoever owns it, unless it is deleted.
    #[boxed]
    pub(crate) async fn named(&self, name: &str) -> Result<Option<(Row, Record)>> {
        let (text, domain) = split_link_name(name);
        let rows = self.store.get_many(Table::Urls, keys_for(text, domain).into()).await?;
        let Some(row) = select(text, domain, &rows) else { return Ok(None) };
        let record = Record::read(row)?;
        let link = match &record.pointer {
            Some(pointer) => self.at(&pointer.key).await?,
            None => (row.clone(), record),
        };
        Ok(link.1.answers_to(&row.key).then_some(link))
    }

    #[boxed]
    pub(crate) async fn at(&self, key: &str) -> Result<(Row, Record)> {
        let row = self.store.get(Table::Urls, key).await?.ok_or_else(no_such_link)?;
        let record = Record::read(&row)?;
        Ok((row, record))
    }

    /// Those of these links that have not been deleted.
    #[boxed]
    pub(crate) async fn by_id(&self, ids: Vec<LinkId>) -> Result<HashMap<LinkId, Record>> {
        let pointers =
            self.store.get_many(Table::LinkIds, ids.iter().map(LinkId::to_string).collect());
        let records = self.follow(pointers.await?.values()).await?;
        let live = records.into_iter().filter(|record| record.details.is_some());
        Ok(live.map(|record| (record.link.id, record)).collect())
    }

    /// The links that some rows point to.
    pub(crate) async fn follow(&self, pointers: impl Iterator<Item = &Row>) -> Result<Vec<Record>> {
        let keys = pointers.map(|row| row.required("key")).collect::<store::Result<_>>()?;
        let rows = self.store.get_many(Table::Urls, keys).await?;
        Ok(rows.values().map(Record::read).collect::<store::Result<_>>()?)
    }

    /// Writes a record to `urls` if the row is still as it was `seen`, and says whether it did.
    #[boxed]
    pub(crate) async fn write(
        &self,
        record: &Record,
        seen: Option<(Row, Record)>,
        nonce: u64,
    ) -> store::Result<bool> {
        let decide = |row: Option<&Row>| {
            Ok(match row.map_or(0, Row::version) + 1 == record.version {
                true => Decision::Write(record.fields(), true),
                false => Decision::Leave(false),
            })
        };
        let ((row, before), key) = (seen.unzip(), record.link.key());
        let written = self.store.update_from(row, Table::Urls, &key, nonce, decide).await;
        // After an error too, since the write may have landed.
        if written != Ok(false)
            && let Some(news) = self.changes.note(record, before.as_ref(), written.is_ok())
            && self.redis.is_up()
        {
            // First, so that whoever hears the news finds no outdated row.
            if let News::Link { version: Some(version), .. } = news {
                self.shared_cache.outdate(&key, version).await;
            }
            self.redis.tell(&news).await;
        }
        written
    }
}

pub fn no_such_link() -> Problem {
    Problem::new(ProblemCode::NotFound, "You have no link with that code.")
}
