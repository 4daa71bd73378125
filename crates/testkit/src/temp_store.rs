//! A store that is set up, empty, and one test's own.

use std::sync::Arc;

use store::{Engine, Format, Sqlite, Store};
use tempfile::TempDir;

use crate::Faulty;

pub struct TempStore {
    /// Runs through `faults`.
    pub store: Store,
    /// Starts with no rule and an empty log.
    pub faults: Arc<Faulty>,
    /// The engine itself, for looking behind the faults.
    pub engine: Arc<dyn Engine>,
    pub format: Format,
    // Declared last, so that the database closes before its folder goes.
    _folder: Option<TempDir>,
}

impl TempStore {
    pub async fn sqlite() -> Self {
        let folder = TempDir::new().unwrap();
        let engine = Sqlite::open(&folder.path().join("yourl.db")).unwrap();
        Self::set_up(Arc::new(engine), 1, Some(folder)).await
    }

    /// Each has an instance of its own, so many can share one emulator.
    #[cfg(feature = "bigtable")]
    pub async fn bigtable(emulator: &crate::Emulator) -> Self {
        use store::{Bigtable, BigtableConfig};

        let config = BigtableConfig {
            project: "demo-yourl".into(),
            instance: format!("test-{:016x}", rand::random::<u64>()),
            emulator: Some(emulator.host()),
            ..BigtableConfig::default()
        };
        Self::set_up(Arc::new(Bigtable::connect(config).unwrap()), 4, None).await
    }

    #[cfg(feature = "postgres")]
    pub async fn postgres(url: &str) -> Self {
        let config = store::PostgresConfig::new(url, &|_| None).unwrap();
        Self::set_up(Arc::new(store::Postgres::connect(&config, None).unwrap()), 4, None).await
    }

    /// Each has a keyspace of its own.
    #[cfg(feature = "cassandra")]
    pub async fn cassandra(url: &str, limits: store::PartitionLimits) -> Self {
        let mut url = store::ClusterUrl::parse(url, "cassandra://", 9042, &[]).unwrap();
        url.name = format!("test_{:016x}", rand::random::<u64>());
        Self::set_up(Arc::new(store::Cassandra::connect(&url, limits).unwrap()), 4, None).await
    }

    async fn set_up(engine: Arc<dyn Engine>, shards: u16, folder: Option<TempDir>) -> Self {
        let faults = Faulty::new(engine.clone());
        let store = Store::new(faults.clone());
        let format = store.patient().initialize(Format { shards }, 1).await.unwrap();
        faults.take_calls();
        Self { store, faults, engine, format, _folder: folder }
    }
}
