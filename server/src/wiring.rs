//! Turns options into parts.

#![cfg_attr(
    not(all(
        feature = "bigtable",
        feature = "postgres",
        feature = "pubsub",
        feature = "firebase"
    )),
    allow(unused_imports, unused_variables, reason = "they are for a back end that is left out")
)]

use std::{
    fs::{DirBuilder, File, Permissions},
    os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt},
    path::PathBuf,
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, Result, anyhow, ensure};
use clicks::{GeoIp, Journal, Queue};
use model::{Clock, Random, Timestamp};
use service::{Service, Settings, auth::firebase::Firebase};
use store::{Format, Snapshot, Sqlite, Store, backup::Origin};
use tempfile::TempDir;
use tokio::time::timeout;
use url::Url;

use crate::cli::{
    options::{Backends, Counting, SignIn, variable},
    values::{AuthChoice, QueueChoice, StoreChoice},
};

const DATABASE: &str = "yourl.db";
const JOURNAL: &str = "journal";

pub fn clock() -> Clock {
    Clock::new(Timestamp::now)
}

pub fn random() -> Random {
    Random::new(rand::fill)
}

impl Backends {
    /// Opens the store, and upgrades an older format.
    pub async fn open_store(&self) -> Result<(Store, Format)> {
        self.open_store_holding(None).await
    }

    /// For the server, whose own journal is no sign that another one is running.
    pub async fn open_store_holding(&self, own: Option<&Journal>) -> Result<(Store, Format)> {
        let (store, format) = self.open_as_it_is().await?;
        if !store.is_up_to_date().await {
            // It would go on redirecting, without the passwords and limits of the new format.
            ensure!(
                self.store.capabilities().is_shared || own.is_some() || !self.is_being_served(),
                "an older yourl is serving this data folder: restart the server with this version first"
            );
            if self.embedded_database().is_some() {
                crate::backups::before_upgrade(self).await?;
            }
            store.patient().upgrade(random().u64()).await.context("--store")?;
        }
        Ok((store, format))
    }

    async fn open_as_it_is(&self) -> Result<(Store, Format)> {
        let (store, capabilities) = (self.connect()?, self.store.capabilities());
        // With a replica that is set up, an instance starts and redirects while the primary is down.
        if capabilities.sets_itself_up && !(store.has_replicas() && store.is_up_to_date().await) {
            return self.initialize(store, None).await;
        }
        // The nearest copy will do, so that an instance can start and redirect while the primary
        // is down. It may lag behind `yourl init`, and a first connection may be slow.
        let format = match store.nearest().format().await {
            Ok(format) => format,
            Err(_) => {
                let format = timeout(Duration::from_secs(20), store.patient().format()).await;
                let silent = || format!("--store: {} does not answer", capabilities.name);
                format.with_context(silent)?.context("--store")?
            }
        };
        Ok((store, format))
    }

    /// For commands that would do harm, or reassure falsely, on a database that they had just made.
    pub async fn require_existing_store(&self) -> Result<()> {
        match self.store {
            StoreChoice::Sqlite => ensure!(
                self.database().exists(),
                "there is no database at {}: check --data-dir and --store, or run `yourl init`",
                self.database().display()
            ),
            StoreChoice::Postgres { .. } => {
                self.connect()?.patient().first_version().await.context("--store")?;
            }
            // Opening it creates nothing, and fails unless it has been set up.
            StoreChoice::Bigtable { .. } | StoreChoice::Cassandra(_) => {}
        }
        Ok(())
    }

    /// Whether a server holds this data folder. Other instances of a shared store do not show.
    pub fn is_being_served(&self) -> bool {
        Journal::is_in_use(&self.data_dir.join(JOURNAL))
    }

    /// A snapshot, where the store has one. It is not opened as for serving, which would raise an
    /// older format.
    pub async fn backup_origin(&self) -> Result<Origin> {
        Ok(match &self.store {
            StoreChoice::Sqlite => Origin::Snapshot(Snapshot::take(&self.database())?),
            #[cfg(feature = "postgres")]
            StoreChoice::Postgres { url } => {
                Origin::PostgresSnapshot(self.postgres(url)?.snapshot().await?)
            }
            #[cfg(not(feature = "postgres"))]
            StoreChoice::Postgres { .. } => return Err(not_built("--store", "postgres")),
            StoreChoice::Bigtable { .. } | StoreChoice::Cassandra(_) => {
                Origin::Live(self.connect()?)
            }
        })
    }

    pub async fn initialize_store(&self, shards: Option<u16>) -> Result<(Store, Format)> {
        self.initialize(self.connect()?, shards).await
    }

    /// The service as the operator's commands use it, which sign nobody in.
    pub async fn open_service(&self) -> Result<Service> {
        let (store, _) = self.open_store().await?;
        let service = Service::new(store, self.default_settings()?, None, clock(), random());
        service.redis.connect().await;
        Ok(service)
    }

    /// For commands that cannot be a first step. A database that one left in a wrong folder would
    /// pass for the real one from then on.
    pub async fn open_existing_service(&self) -> Result<Service> {
        self.require_existing_store().await?;
        self.open_service().await
    }

    /// For commands that can be a first step. Where there is no database, `step` is tried on a
    /// scratch one first, so that a refusal leaves none. Removing the real one afterwards could
    /// take it from a server that had started meanwhile.
    pub async fn first_step<T>(
        &self,
        step: impl AsyncFn(&Service) -> service::Result<T>,
    ) -> Result<T> {
        if self.require_existing_store().await.is_err()
            && let Ok((_folder, scratch)) = self.scratch_service().await
            && let Err(service::Error::Refused(problem)) = step(&scratch).await
        {
            return Err(problem.into());
        }
        let service = self.open_service().await?;
        Ok(step(&service).await?)
    }

    async fn scratch_service(&self) -> Result<(TempDir, Service)> {
        let folder =
            tempfile::Builder::new().permissions(Permissions::from_mode(0o700)).tempdir()?;
        let sqlite = Sqlite::open(&folder.path().join(DATABASE))?;
        let (store, _) = self.initialize(Store::new(Arc::new(sqlite)), None).await?;
        Ok((folder, Service::new(store, self.default_settings()?, None, clock(), random())))
    }

    pub fn default_settings(&self) -> Result<Settings> {
        let base_url =
            self.base_url.clone().map_or_else(|| Url::parse("http://127.0.0.1:3000"), Ok)?;
        let defaults = Settings::new(base_url);
        // The system's folder for temporary files is often in memory.
        let spool_dir =
            if self.data_dir.is_dir() { self.data_dir.clone() } else { defaults.spool_dir.clone() };
        Ok(Settings { spool_dir, redis: self.redis.clone(), ..defaults })
    }

    pub fn open_journal(&self, limit: u64) -> Result<Journal> {
        self.create_data_dir()?;
        let folder = self.data_dir.join(JOURNAL);
        Journal::open(&folder, limit, random())
            .with_context(|| format!("--data-dir: cannot open {}", folder.display()))
    }

    /// `None` if this instance counts its own journal.
    pub fn open_queue(&self) -> Result<Option<Arc<dyn Queue>>> {
        match &self.queue {
            QueueChoice::Local => Ok(None),
            #[cfg(feature = "kafka")]
            QueueChoice::Kafka { url } => {
                Ok(Some(Arc::new(clicks::Kafka::new(url).context("--queue")?)))
            }
            #[cfg(not(feature = "kafka"))]
            QueueChoice::Kafka { .. } => Err(not_built("--queue", "kafka")),
            #[cfg(feature = "pubsub")]
            QueueChoice::PubSub { project, topic } => {
                let config = clicks::PubSubConfig {
                    project: project.clone(),
                    topic: topic.clone(),
                    emulator: variable("PUBSUB_EMULATOR_HOST"),
                };
                Ok(Some(Arc::new(clicks::PubSub::new(config))))
            }
            #[cfg(not(feature = "pubsub"))]
            QueueChoice::PubSub { .. } => Err(not_built("--queue", "pubsub")),
        }
    }

    /// Contacts nobody.
    pub fn open_clickhouse(&self) -> Result<Option<clicks::ClickHouse>> {
        match self.clickhouse.as_deref().filter(|url| !url.is_empty()) {
            None => Ok(None),
            #[cfg(feature = "clickhouse")]
            Some(url) => {
                clicks::ClickHouse::new(url).map(Some).map_err(|why| anyhow!("--clickhouse: {why}"))
            }
            #[cfg(not(feature = "clickhouse"))]
            Some(_) => Err(not_built("--clickhouse", "clickhouse")),
        }
    }

    pub fn firebase(&self, options: &SignIn) -> Result<Option<Firebase>> {
        match &self.auth {
            AuthChoice::Local => Ok(None),
            #[cfg(feature = "firebase")]
            AuthChoice::Firebase { project } => {
                use service::auth::firebase::{FirebaseConfig, GoogleConfig};

                let client =
                    options.google_client_id.clone().zip(options.google_client_secret.clone());
                let config = FirebaseConfig {
                    project: project.clone(),
                    api_key: options.firebase_api_key.clone(),
                    emulator: variable("FIREBASE_AUTH_EMULATOR_HOST"),
                    google: client.map(|(client_id, client_secret)| GoogleConfig {
                        client_id,
                        client_secret,
                        endpoint: options.google_oauth_url.clone(),
                    }),
                    keys_url: options.firebase_keys_url.clone(),
                };
                Firebase::new(config, clock()).map(Some).map_err(|error| anyhow!("--auth: {error}"))
            }
            #[cfg(not(feature = "firebase"))]
            AuthChoice::Firebase { .. } => Err(not_built("--auth", "firebase")),
        }
    }

    /// Neither sets the store up nor migrates it.
    pub fn connect(&self) -> Result<Store> {
        ensure!(
            self.store_replica.is_none() || matches!(self.store, StoreChoice::Postgres { .. }),
            "--store-replica needs --store postgres://..."
        );
        match &self.store {
            #[cfg(feature = "postgres")]
            StoreChoice::Postgres { url } => Ok(Store::new(Arc::new(self.postgres(url)?))),
            #[cfg(not(feature = "postgres"))]
            StoreChoice::Postgres { .. } => Err(not_built("--store", "postgres")),
            #[cfg(feature = "cassandra")]
            StoreChoice::Cassandra(url) => {
                let engine = store::Cassandra::connect(url, store::PartitionLimits::default());
                Ok(Store::new(Arc::new(engine.context("--store")?)))
            }
            #[cfg(not(feature = "cassandra"))]
            StoreChoice::Cassandra(_) => Err(not_built("--store", "cassandra")),
            StoreChoice::Sqlite => Ok(Store::new(Arc::new(self.open_sqlite()?))),
            #[cfg(feature = "bigtable")]
            StoreChoice::Bigtable { project, instance } => {
                let config = store::BigtableConfig {
                    project: project.clone(),
                    instance: instance.clone(),
                    primary_profile: self.primary_profile.clone(),
                    nearest_profile: self.nearest_profile.clone(),
                    emulator: variable("BIGTABLE_EMULATOR_HOST"),
                    nearest_emulator: variable("YOURL_NEAREST_EMULATOR_HOST"),
                };
                Ok(Store::new(Arc::new(store::Bigtable::connect(config).context("--store")?)))
            }
            #[cfg(not(feature = "bigtable"))]
            StoreChoice::Bigtable { .. } => Err(not_built("--store", "bigtable")),
        }
    }

    #[cfg(feature = "postgres")]
    fn postgres(&self, url: &str) -> Result<store::Postgres> {
        let config = |url| store::PostgresConfig::new(url, &variable);
        let replica =
            self.store_replica.as_deref().map(config).transpose().context("--store-replica")?;
        store::Postgres::connect(&config(url).context("--store")?, replica.as_ref())
            .context("--store")
    }

    /// The store's file, if it is in the data folder.
    pub fn embedded_database(&self) -> Option<PathBuf> {
        (!self.store.capabilities().is_shared).then(|| self.database())
    }

    fn database(&self) -> PathBuf {
        self.data_dir.join(DATABASE)
    }

    fn open_sqlite(&self) -> Result<Sqlite> {
        self.create_data_dir()?;
        let path = self.database();
        // A new database would discard that log, and answer 404 for every link.
        let log = self.data_dir.join(format!("{DATABASE}-wal"));
        ensure!(
            !log.exists() || path.exists(),
            "--data-dir: {} is missing: put it back, or delete {} to start with no data",
            path.display(),
            log.display()
        );
        // The folder may be one that others can read. SQLite gives its other files this one's mode.
        if File::options().write(true).create_new(true).mode(0o600).open(&path).is_ok() {
            tracing::info!(path = %path.display(), "created a new database");
        }
        Sqlite::open(&path).with_context(|| format!("--data-dir: cannot open {}", path.display()))
    }

    /// `shards` is for a new store only.
    async fn initialize(&self, store: Store, shards: Option<u16>) -> Result<(Store, Format)> {
        let shards = shards.unwrap_or(self.store.capabilities().shards);
        let format = store
            .patient()
            .initialize(Format { shards }, random().u64())
            .await
            .context("--store")?;
        Ok((store, format))
    }

    /// Only its owner may enter it: it holds password hashes and raw clicks.
    fn create_data_dir(&self) -> Result<()> {
        let created = DirBuilder::new().recursive(true).mode(0o700).create(&self.data_dir);
        created.with_context(|| format!("--data-dir: cannot create {}", self.data_dir.display()))
    }
}

impl Counting {
    pub fn open_geoip(&self) -> Result<Arc<GeoIp>> {
        let geoip = self.geoip.as_deref().map_or_else(|| Ok(GeoIp::built_in()), GeoIp::open);
        geoip.map(Arc::new).map_err(|error| anyhow!("--geoip: {error}"))
    }
}

#[allow(dead_code, reason = "it is for a back end that is left out")]
fn not_built(option: &str, feature: &str) -> anyhow::Error {
    anyhow!(
        "{option}: this yourl was built without the cargo feature `{feature}`. Install a release \
         package, which has them all, or build it with `--features {feature}`"
    )
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_back_end_that_is_left_out_says_how_to_get_it() {
        let message = super::not_built("--queue", "kafka").to_string();
        for part in ["--queue: ", "package", "`--features kafka`"] {
            assert!(message.contains(part), "{message}");
        }
    }
}
