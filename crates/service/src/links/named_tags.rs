//! Looking tags up by name, and adding one that no link has yet.

use std::collections::HashMap;

use model::{Problem, ProblemCode, Tag, default_tag_color};
use store::Table;
use use_case::use_case;

use super::{
    indexes::tag_row,
    tag_colors::read_tag,
    tags::{TAGS_LISTED, Tags, tag_keys},
    validate::checked_tag,
};
use crate::{
    Error, Result,
    roles::{Editor, Member},
};

impl Tags {
    /// Those of these that the workspace has, each under the name as it was given.
    #[use_case]
    pub async fn named(
        &self,
        caller: &Member,
        mut names: Vec<String>,
    ) -> Result<HashMap<String, Tag>> {
        let (owners, mut tags) = (caller.workspace().owners(), HashMap::new());
        names.retain(|name| checked_tag(name).is_ok());
        if names.is_empty() {
            return Ok(tags);
        }
        let keys: Vec<String> = names.iter().flat_map(|name| tag_keys(&owners, name)).collect();
        let rows = self.store.get_many(Table::UserTags, keys).await?;
        for name in names {
            if let Some(row) = tag_keys(&owners, &name).iter().find_map(|key| rows.get(key)) {
                tags.insert(name, read_tag(row)?);
            }
        }
        Ok(tags)
    }

    /// It costs no quota, so it stops where the list of tags does.
    #[use_case]
    pub async fn add(&self, caller: &Editor, name: &str) -> Result<Tag> {
        let name = checked_tag(name)?;
        if !self.named(caller.member(), vec![name.clone()]).await?.is_empty() {
            let detail = format!("You have a tag “{name}” already.");
            return Err(Error::new(ProblemCode::EditConflict, detail));
        }
        if self.with_colors(caller.member()).await?.len() >= TAGS_LISTED {
            let detail = format!("Past {TAGS_LISTED} tags, a new one must be put on a link.");
            return Err(Problem::invalid("name", detail).into());
        }
        self.store.write(tag_row(caller.workspace().id, &name)).await?;
        Ok(Tag { color: default_tag_color(&name).into(), name })
    }
}
