//! Making, editing and listing links, with their fields as JSON.

use model::{BulkAction, BulkEdit, Link, LinkPatch, LinkQuery, NewLink};
use serde_json::{Value, json};
use service::{Member, Result};

use super::World;

/// Where a link leads unless a test says otherwise, and where an edit sends it.
pub const OLD: &str = "https://example.com/old";
pub const NEW: &str = "https://example.com/new";

impl World {
    pub async fn create(&self, caller: &Member, fields: Value) -> Result<Link> {
        Ok(self.service.link_creator.create(&caller.editor()?, draft(fields)).await?.link)
    }

    pub async fn alias(&self, caller: &Member, alias: &str) -> Result<Link> {
        self.create(caller, json!({ "alias": alias })).await
    }

    pub async fn edit(&self, caller: &Member, code: &str, fields: Value) -> Result<Link> {
        self.service.link_updater.edit(&caller.editor()?, code, patch(fields)).await
    }

    /// The links on all the pages of a listing.
    pub async fn list(&self, caller: &Member, query: Value) -> Vec<Link> {
        let mut query: LinkQuery = serde_json::from_value(query).unwrap();
        let mut links = Vec::new();
        for _ in 0..100 {
            let page = self.service.link_finder.list(caller, &query).await.unwrap();
            links.extend(page.links);
            query.cursor = page.next_cursor;
            if query.cursor.is_none() {
                return links;
            }
        }
        panic!("the listing does not end");
    }

    pub async fn codes(&self, caller: &Member, query: Value) -> Vec<String> {
        self.list(caller, query).await.into_iter().map(|link| link.short_code).collect()
    }

    /// How many links the caller has been charged for today.
    pub async fn charged(&self, caller: &Member) -> u64 {
        self.service.quotas.get(caller).await.unwrap().used
    }
}

pub fn draft(mut fields: Value) -> NewLink {
    fields.as_object_mut().unwrap().entry("long_url").or_insert(json!(OLD));
    serde_json::from_value(fields).unwrap()
}

pub fn query(fields: Value) -> LinkQuery {
    serde_json::from_value(fields).unwrap()
}

pub fn with_tag(action: BulkAction, tag: Option<&str>) -> BulkEdit {
    BulkEdit { action, tag: tag.map(String::from), expires_at: None }
}

pub fn patch(fields: Value) -> LinkPatch {
    serde_json::from_value(fields).unwrap()
}
