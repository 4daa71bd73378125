//! The table `clicks`, and the statements on it.

use std::collections::BTreeSet;

use clickhouse::insert_formatted::InsertFormatted;
use model::{Dimension, LinkId, WorkspaceId};
use store::boxed;

use super::ClickHouse;
use crate::{Error, Result, keys::Day};

/// With their workspaces, they fit the 256 KiB that a statement may have.
const LINKS_IN_A_DELETE: usize = 4000;

impl ClickHouse {
    /// Looks first, so that a table which its owner has made needs no right to create one.
    #[boxed]
    pub async fn create(&self) -> Result<()> {
        let table = self.table();
        if self.number(&format!("EXISTS TABLE {table}")).await? > 0 {
            return Ok(());
        }
        let dimensions = Dimension::ALL.map(|it| format!("{} String", it.name())).join(", ");
        let statement = format!(
            "CREATE TABLE IF NOT EXISTS {table} (time DateTime('UTC'), millisecond UInt16, \
             workspace_id String, link_id String, short_code String, is_bot UInt8, variant UInt8, \
             {dimensions}, epoch UInt64, position UInt64) \
             ENGINE = ReplacingMergeTree PARTITION BY toYYYYMM(time) \
             ORDER BY (workspace_id, toDate(time), link_id, time, epoch, position)"
        );
        self.run(&format!("CREATE DATABASE IF NOT EXISTS `{}`", self.database)).await?;
        self.run(&statement).await.map(drop)
    }

    pub(super) fn insert(&self) -> InsertFormatted {
        self.begin_insert(format!("INSERT INTO {} FORMAT JSONEachRow", self.table()))
    }

    pub(super) async fn delete_links(&self, links: &[(LinkId, WorkspaceId)]) -> Result<()> {
        for links in links.chunks(LINKS_IN_A_DELETE) {
            self.delete(&clicks_on(links)).await?;
        }
        Ok(())
    }

    pub(super) async fn delete_before(&self, day: Day) -> Result<()> {
        self.delete(&format!("time < toDateTime({})", day.start_millis() / 1000)).await
    }

    /// A delete rewrites whole parts of the table, so it is sent only if it would find something.
    /// ClickHouse stores it before it answers, and carries it out afterwards.
    async fn delete(&self, condition: &str) -> Result<()> {
        let table = self.table();
        if self.number(&format!("SELECT count() FROM {table} WHERE {condition}")).await? > 0 {
            self.run(&format!("ALTER TABLE {table} DELETE WHERE {condition}")).await?;
        }
        Ok(())
    }

    async fn number(&self, query: &str) -> Result<u64> {
        let answer = self.run(query).await?;
        answer.parse().map_err(|_| Error::ClickHouse("this address is not a ClickHouse's".into()))
    }

    fn table(&self) -> String {
        format!("`{}`.clicks", self.database)
    }
}

/// The workspaces only lead ClickHouse to the right part of its index. Ids are hexadecimal.
fn clicks_on(links: &[(LinkId, WorkspaceId)]) -> String {
    let (links, owners): (BTreeSet<_>, BTreeSet<_>) =
        links.iter().map(|(link, owner)| (format!("'{link}'"), format!("'{owner}'"))).unzip();
    let [links, owners] = [links, owners].map(|ids| Vec::from_iter(ids).join(","));
    format!("workspace_id IN ({owners}) AND link_id IN ({links})")
}
