//! What is true of Bigtable alone, on its emulator.

use std::{collections::HashMap, sync::Arc, time::Duration};

use futures::future::join_all;
use googleapis_tonic_google_bigtable_admin_v2::google::bigtable::admin::v2::{
    ColumnFamily, CreateTableRequest, GcRule, GetTableRequest, Table as Schema,
    bigtable_table_admin_client::BigtableTableAdminClient, gc_rule::Rule,
};
use googleapis_tonic_google_bigtable_v2::google::bigtable::v2::{
    ReadRowsRequest, bigtable_client::BigtableClient,
};
use store::{Bigtable, BigtableConfig, Engine, Source, Store, Table};
use testkit::{Emulator, Proxy};
use tokio::time::timeout;
use tonic::transport::{Channel, Endpoint};

use crate::{
    rows::{TABLE, assert_refused, assert_unavailable, get, owned, put, row},
    update::{COUNTER, count, increment},
};

const INSTANCE: &str = "projects/demo-yourl/instances/test";

pub fn config(host: String) -> BigtableConfig {
    BigtableConfig {
        project: "demo-yourl".into(),
        instance: "test".into(),
        emulator: Some(host),
        ..BigtableConfig::default()
    }
}

#[tokio::test]
async fn incomplete_configuration_is_refused_with_its_cause() {
    let good = || config("127.0.0.1:1".into());
    for (config, cause) in [
        (BigtableConfig { instance: String::new(), ..good() }, "instance"),
        (BigtableConfig { emulator: Some("127.0.0.1".into()), ..good() }, "host:port"),
        (BigtableConfig { nearest_emulator: Some("no such".into()), ..good() }, "host:port"),
    ] {
        assert_refused(Bigtable::connect(config).map(drop), cause);
    }
}

#[tokio::test]
async fn missing_table_says_to_run_init() {
    let Some(emulator) = Emulator::bigtable() else { return };
    let store = store(Bigtable::connect(config(emulator.host())).unwrap());
    assert_refused(store.format().await, "yourl init");
    assert_refused(store.write(put("k", 1, "x")).await, "yourl init");
    assert_refused(store.write_all(vec![put("k", 1, "x")]).await, "yourl init");
}

#[tokio::test]
async fn racing_setups_create_tables_add_families_and_fix_rules() {
    let Some(emulator) = Emulator::bigtable() else { return };
    let mut admin = BigtableTableAdminClient::new(channel(&emulator));
    let keeping = |versions| Some(GcRule { rule: Some(Rule::MaxNumVersions(versions)) });
    for (table, family) in [("urls", "meta"), ("users", "other")] {
        let wrong = ColumnFamily { gc_rule: keeping(5), value_type: None };
        let column_families = HashMap::from([(family.to_owned(), wrong)]);
        let request = CreateTableRequest {
            parent: INSTANCE.into(),
            table_id: table.into(),
            table: Some(Schema { column_families, ..Schema::default() }),
            initial_splits: Vec::new(),
        };
        admin.create_table(request).await.unwrap();
    }

    let engine = Bigtable::connect(config(emulator.host())).unwrap();
    assert_eq!(join_all((0..3).map(|_| engine.create_tables())).await, [Ok(()), Ok(()), Ok(())]);
    for table in Table::ALL {
        let name = format!("{INSTANCE}/tables/{}", table.name());
        let schema = admin.get_table(GetTableRequest { name, view: 0 }).await.unwrap().into_inner();
        assert_eq!(schema.column_families["meta"].gc_rule, keeping(1), "{table:?}");
    }
}

#[tokio::test]
async fn other_clients_see_one_plain_cell_after_an_overwrite() {
    let Some(emulator) = Emulator::bigtable() else { return };
    let store = store(set_up(config(emulator.host())).await);
    store.write(put("k", 1, "secret")).await.unwrap();
    store.write(put("k", 2, "plain")).await.unwrap();

    let table_name = format!("{INSTANCE}/tables/urls");
    let unfiltered = ReadRowsRequest { table_name, ..ReadRowsRequest::default() };
    let mut client = BigtableClient::new(channel(&emulator));
    let mut responses = client.read_rows(unfiltered).await.unwrap().into_inner();
    let chunks = responses.message().await.unwrap().unwrap().chunks;
    let [cell] = chunks.as_slice() else { panic!("{chunks:?}") };
    assert_eq!(cell.family_name.as_deref(), Some("meta"));
    assert_eq!(cell.qualifier, Some(b"value".to_vec()));
    assert_eq!((cell.timestamp_micros, cell.value.clone()), (2000, b"plain".to_vec()));
}

#[tokio::test]
async fn nearest_emulator_has_tables_and_takes_only_nearest_reads() {
    let (Some(primary), Some(near)) = (Emulator::bigtable(), Emulator::bigtable()) else { return };
    let both = BigtableConfig { nearest_emulator: Some(near.host()), ..config(primary.host()) };
    let store = store(set_up(both).await);
    assert!(store.has_replicas());
    store.nearest().write(put("k", 1, "x")).await.unwrap();
    assert_eq!(get(&store.nearest(), "k").await, None);
    assert_eq!(get(&store, "k").await, Some(row("k", 1, "x")));
}

#[tokio::test]
async fn engine_starts_during_an_outage_and_recovers_from_each() {
    let Some(emulator) = Emulator::bigtable() else { return };
    set_up(config(emulator.host())).await.write(put("k", 1, "x")).await.unwrap();
    let proxy = Proxy::start(&emulator.host()).await;
    proxy.cut();
    let engine = Bigtable::connect(config(proxy.host())).unwrap();
    for _ in 0..2 {
        assert_unavailable(engine.get(TABLE, owned(&["k"]), Source::Primary).await);
        assert_unavailable(engine.write(put("k", 2, "lost")).await);
        proxy.restore();
        assert_recovers(&engine).await;
        proxy.cut();
    }
}

#[tokio::test]
async fn connection_that_hangs_is_given_up_and_replaced() {
    let Some(emulator) = Emulator::bigtable() else { return };
    let proxy = Proxy::start(&emulator.host()).await;
    let engine = set_up(config(proxy.host())).await;
    for _ in 0..8 {
        engine.write(put("k", 1, "x")).await.unwrap();
    }
    proxy.hang();
    // Shorter than the call's own timeout, so only the keep-alive can end it.
    let hung = timeout(Duration::from_secs(50), engine.write(put("k", 1, "x"))).await;
    assert_unavailable(hung.unwrap());
    proxy.restore();
    assert_recovers(&engine).await;
}

#[tokio::test]
async fn update_applies_once_when_the_network_loses_its_reply() {
    let Some(emulator) = Emulator::bigtable() else { return };
    let proxy = Proxy::start(&emulator.host()).await;
    let store = store(set_up(config(proxy.host())).await);
    // Of an update's requests, only the conditional write holds its nonce.
    proxy.lose_reply_to(b"00000000deadbeef");
    assert_eq!(increment(&store, 0xdead_beef).await, Ok(1));
    assert_eq!(proxy.replies_lost(), 1);
    assert_eq!(count(&store).await, 1);
    assert_eq!(get(&store, COUNTER).await.unwrap().version(), 1);
}

/// Each channel may fail once more before it reconnects; after that none may.
async fn assert_recovers(engine: &Bigtable) {
    for round in 0..16 {
        let rows = engine.get(TABLE, owned(&["k"]), Source::Primary).await;
        assert!(round < 8 || rows == Ok(vec![row("k", 1, "x")]), "{rows:?}");
    }
}

async fn set_up(config: BigtableConfig) -> Bigtable {
    let engine = Bigtable::connect(config).unwrap();
    engine.create_tables().await.unwrap();
    engine
}

fn store(engine: Bigtable) -> Store {
    Store::new(Arc::new(engine)).patient()
}

fn channel(emulator: &Emulator) -> Channel {
    Endpoint::from_shared(format!("http://{}", emulator.host())).unwrap().connect_lazy()
}
