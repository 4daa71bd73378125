//! Creates tables, and fixes their column family.

use std::{collections::HashMap, time::Duration};

use futures::future::try_join_all;
use googleapis_tonic_google_bigtable_admin_v2::google::bigtable::admin::v2::{
    ColumnFamily, CreateTableRequest, GcRule, GetTableRequest, ModifyColumnFamiliesRequest,
    Table as Schema,
    bigtable_table_admin_client::BigtableTableAdminClient,
    create_table_request::Split,
    gc_rule::Rule,
    modify_column_families_request::{Modification, modification::Mod},
    table::View,
};
use tokio::time::sleep;
use tonic::{Code, Status};

use super::{FAMILY, connection::Cluster, status::from_status};
use crate::{Result, Table};

/// Creating a table takes Google seconds.
const TABLES_AT_ONCE: usize = 4;
const MOST_ATTEMPTS: u32 = 10;
/// The first pause after meeting a rival. Each one after it is twice as long.
const FIRST_PAUSE: Duration = Duration::from_millis(20);

pub async fn create_tables(cluster: &Cluster) -> Result<()> {
    for tables in Table::ALL.chunks(TABLES_AT_ONCE) {
        let mut calls = Vec::new();
        for &table in tables {
            calls.push(ensure(cluster, table));
        }
        try_join_all(calls).await?;
    }
    Ok(())
}

async fn ensure(cluster: &Cluster, table: Table) -> Result<()> {
    let (mut attempts, mut pause) = (1, FIRST_PAUSE);
    while let Some(status) = attempt(cluster, table).await? {
        // Another process is making the same change, and a second look will find it made.
        let met_rival =
            matches!(status.code(), Code::AlreadyExists | Code::Aborted | Code::FailedPrecondition);
        if !met_rival || attempts == MOST_ATTEMPTS {
            return Err(from_status(status));
        }
        sleep(pause).await;
        (attempts, pause) = (attempts + 1, pause * 2);
    }
    Ok(())
}

/// Looks at a table and makes the change that it needs. Gives Bigtable's objection, if any.
async fn attempt(cluster: &Cluster, table: Table) -> Result<Option<Status>> {
    let name = cluster.table_name(table);
    let message = GetTableRequest { name: name.clone(), view: View::SchemaView.into() };
    let request = cluster.admin_request("name", &name, message).await?;
    let mut client = BigtableTableAdminClient::new(cluster.admin_channel());
    let schema = match client.get_table(request).await {
        Ok(response) => response.into_inner(),
        Err(status) if status.code() == Code::NotFound => return create(cluster, table).await,
        Err(status) => return Ok(Some(status)),
    };
    let change = match schema.column_families.get(FAMILY) {
        Some(found) if found.gc_rule == family().gc_rule => return Ok(None),
        Some(_) => Mod::Update(family()),
        None => Mod::Create(family()),
    };
    let modification = Modification { id: FAMILY.into(), update_mask: None, r#mod: Some(change) };
    let message = ModifyColumnFamiliesRequest {
        name: name.clone(),
        modifications: vec![modification],
        ignore_warnings: false,
    };
    let request = cluster.admin_request("name", &name, message).await?;
    Ok(client.modify_column_families(request).await.err())
}

async fn create(cluster: &Cluster, table: Table) -> Result<Option<Status>> {
    let column_families = HashMap::from([(FAMILY.to_owned(), family())]);
    let message = CreateTableRequest {
        parent: cluster.instance.clone(),
        table_id: table.name().into(),
        table: Some(Schema { column_families, ..Schema::default() }),
        initial_splits: initial_splits(table),
    };
    let request = cluster.admin_request("parent", &cluster.instance, message).await?;
    let mut client = BigtableTableAdminClient::new(cluster.admin_channel());
    Ok(client.create_table(request).await.err())
}

/// These tables' keys begin with a shard's three digits, so one node would serve them all. The
/// splits suit any number of shards, which a restore or a raise may set later. Bigtable takes at
/// most 100, so the later shards go in fours.
fn initial_splits(table: Table) -> Vec<Split> {
    if !matches!(table, Table::ShardStates | Table::CountedBatches) {
        return Vec::new();
    }
    let shards = (1..48_u16).chain((48..256).step_by(4));
    shards.map(|shard| Split { key: format!("{shard:03}").into_bytes() }).collect()
}

/// Timestamps are versions, not times, so a rule by age would collect live cells.
fn family() -> ColumnFamily {
    ColumnFamily { gc_rule: Some(GcRule { rule: Some(Rule::MaxNumVersions(1)) }), value_type: None }
}
