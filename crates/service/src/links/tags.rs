//! An account's tags: listing, renaming and deleting them.

use std::collections::BTreeMap;

use model::{LinkQuery, ProblemCode};
use store::{KeyRange, Table, Write};

use super::{
    bulk::Step,
    derived::{tag_key, tag_row},
    details::checked_tag,
};
use crate::{Caller, Error, Result, Service, text::fold};

/// Tags that are listed for an account.
const TAGS_LISTED: usize = 1000;

impl Service {
    /// The tags that the account has used and not deleted, in alphabetical order.
    pub async fn tags(&self, caller: &Caller) -> Result<Vec<String>> {
        let mut tags = BTreeMap::new();
        for owner in caller.owners() {
            for row in self.store.scan(Table::UserTags, KeyRange::under(owner), TAGS_LISTED).await?
            {
                let name: String = row.required("name")?;
                tags.entry(fold(&name)).or_insert(name);
            }
        }
        Ok(tags.into_values().take(TAGS_LISTED).collect())
    }

    /// Renames a tag on all the caller's links, or with no new name takes it off them. Returns
    /// how many links had it. If it is cut short, doing it again finishes it.
    pub async fn replace_tag(
        &self,
        caller: &Caller,
        tag: &str,
        name: Option<&str>,
    ) -> Result<usize> {
        caller.may_write()?;
        let (tag, name) = (checked_tag(tag)?, name.map(checked_tag).transpose()?);
        let (this, caller) = (self.clone(), caller.clone());
        self.to_the_end(async move {
            let owner = caller.user.id;
            let keys = caller.owners().into_iter().map(|owner| tag_key(owner, &tag)).collect();
            let listed = this.store.get_many(Table::UserTags, keys).await?;
            let query = LinkQuery { tag: Some(tag.clone()), ..LinkQuery::default() };
            let step = Step::Retag { remove: Some(tag.clone()), add: name.clone() };
            let changed = this.step_all(&caller, this.filter(&query).await?, &step).await?;
            if changed == 0 && listed.is_empty() {
                return Err(Error::new(ProblemCode::NotFound, "You have no such tag."));
            }
            let mut writes: Vec<_> = name.iter().map(|name| tag_row(owner, name)).collect();
            // Another spelling of the tag has the same rows, under inherited owners too.
            if name.is_none_or(|name| fold(&name) != fold(&tag)) {
                writes.extend(listed.into_keys().map(|key| Write::delete(Table::UserTags, key)));
            }
            this.store.write_all(writes).await?;
            Ok(changed)
        })
        .await
    }
}
