//! The builder of a [`TestApp`]: one set of data, and the environment of each process on it.

use std::{
    collections::BTreeMap,
    path::PathBuf,
    process::Command,
    sync::{Arc, LazyLock},
};

use store::{
    Bigtable, BigtableConfig, Cassandra, ClusterUrl, Postgres, PostgresConfig, Row, Sqlite, Store,
    Table,
};
use tempfile::TempDir;
use testkit::{Proxy, TestServer};
use tokio::net::TcpSocket;

use super::{
    Firebase, TestApp,
    process::{Outcome, Process},
    wait,
};

pub const PROJECT: &str = "demo-yourl";
pub const PASSWORD: &str = "correct horse battery";

pub const SERVE: [&str; 3] = ["serve", "--listen", "127.0.0.1:0"];
const EMULATOR_VARIABLES: [&str; 3] =
    ["BIGTABLE_EMULATOR_HOST", "PUBSUB_EMULATOR_HOST", "FIREBASE_AUTH_EMULATOR_HOST"];

/// A clone shares the data.
#[derive(Clone)]
pub struct Deployment {
    /// Of its Bigtable instance and its topic, or of its database.
    pub name: String,
    folder: Arc<TempDir>,
    variables: BTreeMap<&'static str, String>,
}

impl Deployment {
    /// With the emulator variables at a closed port, no slip can send a process to Google.
    pub fn embedded() -> Self {
        let emulators = EMULATOR_VARIABLES.into_iter().map(|name| (name, closed_port()));
        Self {
            name: format!("test-{:016x}", rand::random::<u64>()),
            folder: Arc::new(TempDir::new().unwrap()),
            // A settings file of the machine's own would lead tests to its real data.
            variables: emulators.chain([("YOURL_CONFIG", String::new())]).collect(),
        }
    }

    /// An instance and a topic of its own, on the emulators at these hosts.
    pub fn fleet(bigtable: &str, pubsub: &str, firebase: &str) -> Self {
        let base = Self::embedded();
        let fleet = base
            .with("BIGTABLE_EMULATOR_HOST", bigtable)
            .with("PUBSUB_EMULATOR_HOST", pubsub)
            .with("FIREBASE_AUTH_EMULATOR_HOST", firebase)
            .with("YOURL_STORE", &format!("bigtable://{PROJECT}/{}", base.name))
            .with("YOURL_QUEUE", &format!("pubsub://{PROJECT}/{}", base.name))
            .with("YOURL_AUTH", &format!("firebase://{PROJECT}"));
        fleet.run(&["init"]).ok();
        fleet
    }

    /// An empty database of its own.
    pub fn postgres(server: &TestServer) -> Self {
        let base = Self::embedded();
        wait(server.sql(&format!("CREATE DATABASE \"{}\" OWNER yourl", base.name)));
        let (start, _) = server.url.rsplit_once('/').unwrap();
        base.with("YOURL_STORE", &format!("{start}/{}", base.name))
    }

    /// A keyspace of its own.
    #[cfg(feature = "cassandra")]
    pub fn cassandra(server: &TestServer) -> Self {
        let base = Self::embedded();
        let keyspace = format!("/{}", base.name.replace('-', "_"));
        let fleet = base.with("YOURL_STORE", &server.url.replace("/yourl", &keyspace));
        fleet.run(&["init"]).ok();
        fleet
    }

    /// The same, but it reaches its store through a proxy that can be made to fail.
    pub fn behind_proxy(&self) -> (Self, Proxy) {
        let (variable, host) = match self.store_url("postgres").or(self.store_url("cassandra")) {
            Some(url) => ("YOURL_STORE", url.rsplit(['@', '/']).nth(1).unwrap()),
            None => ("BIGTABLE_EMULATOR_HOST", self.variable("BIGTABLE_EMULATOR_HOST")),
        };
        let proxy = wait(Proxy::start(host));
        (self.with(variable, &self.variable(variable).replace(host, &proxy.host())), proxy)
    }

    pub fn variable(&self, name: &str) -> &str {
        &self.variables[name]
    }

    pub fn with(&self, variable: &'static str, value: &str) -> Self {
        let mut changed = self.clone();
        changed.variables.insert(variable, value.to_owned());
        changed
    }

    pub fn data_dir(&self) -> PathBuf {
        self.folder.path().join("yourl-data")
    }

    pub fn serve(&self, options: &[&str]) -> TestApp {
        self.serve_on(0, options)
    }

    /// For a test that must know the port beforehand.
    pub fn serve_on(&self, port: u16, options: &[&str]) -> TestApp {
        let mut command = self.command(&["serve", "--listen", &format!("127.0.0.1:{port}")]);
        command.args(options);
        // Each instance of a fleet has a journal of its own.
        if self.is_fleet() {
            command.env("YOURL_DATA_DIR", format!("instance-{:x}", rand::random::<u64>()));
        }
        TestApp::new(self.clone(), Process::spawn(command, ""))
    }

    /// Starts a command, and does not wait for it.
    pub fn start(&self, arguments: &[&str]) -> Process {
        Process::spawn(self.command(arguments), "")
    }

    pub fn worker(&self) -> Process {
        let mut worker = Process::spawn(self.command(&["worker"]), "");
        worker.await_output("counting clicks");
        worker
    }

    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> Outcome {
        self.run_with_input(arguments, "")
    }

    #[track_caller]
    pub fn run_with_input(&self, arguments: &[&str], input: &str) -> Outcome {
        Process::spawn(self.command(arguments), input).finish()
    }

    /// Runs a program other than `yourl`, with the same variables and nothing on its `PATH`.
    pub fn run_other(&self, mut command: Command) -> Outcome {
        command.env_clear().envs(&self.variables).env("PATH", "").env("HOME", self.folder.path());
        Process::spawn(command, "").finish()
    }

    /// The address of a new user, who has no password.
    pub fn add_user(&self, options: &[&str]) -> String {
        let email = new_email();
        self.run(&[&["user", "add", email.as_str()][..], options].concat()).ok();
        email
    }

    /// The address of a new user who can sign in with [`PASSWORD`].
    pub fn add_member(&self) -> String {
        let email = self.add_user(&[]);
        if self.uses_firebase() {
            self.firebase().add(&email, true);
        } else {
            self.run_with_input(&["user", "set", &email, "--password-stdin"], PASSWORD).ok();
        }
        email
    }

    /// A new API key, with options for `yourl key create`.
    #[track_caller]
    pub fn create_key(&self, email: &str, options: &[&str]) -> String {
        self.run(&[&["key", "create", email][..], options].concat()).ok().trim().to_owned()
    }

    pub fn firebase(&self) -> Firebase {
        Firebase::at(&self.variables["FIREBASE_AUTH_EMULATOR_HOST"])
    }

    /// For seeing, or damaging, what no command shows.
    pub fn store(&self) -> Store {
        let store = wait(async {
            if !self.is_fleet() {
                let path = self.data_dir().join("yourl.db");
                return Store::new(Arc::new(Sqlite::open(&path).unwrap()));
            }
            if let Some(url) = self.store_url("cassandra") {
                let url = ClusterUrl::parse(url, "cassandra://", 9042, &[]).unwrap();
                return Store::new(Arc::new(Cassandra::connect(&url, Default::default()).unwrap()));
            }
            if let Some(url) = self.store_url("postgres") {
                let config = PostgresConfig::new(url, &|_| None).unwrap();
                return Store::new(Arc::new(Postgres::connect(&config, None).unwrap()));
            }
            let config = BigtableConfig {
                project: PROJECT.to_owned(),
                instance: self.name.clone(),
                emulator: Some(self.variables["BIGTABLE_EMULATOR_HOST"].clone()),
                ..BigtableConfig::default()
            };
            Store::new(Arc::new(Bigtable::connect(config).unwrap()))
        });
        store.patient()
    }

    pub fn rows(&self, table: Table) -> Vec<Row> {
        wait(self.store().scan(table, store::KeyRange::all(), 10_000)).unwrap()
    }

    pub fn uses_firebase(&self) -> bool {
        self.variables.contains_key("YOURL_AUTH")
    }

    fn store_url(&self, scheme: &str) -> Option<&str> {
        self.variables.get("YOURL_STORE").map(String::as_str).filter(|it| it.starts_with(scheme))
    }

    fn is_fleet(&self) -> bool {
        self.variables.contains_key("YOURL_STORE")
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(binary());
        command.args(arguments).current_dir(self.folder.path()).env_clear().envs(&self.variables);
        command
    }
}

/// The one that `YOURL_BIN` names, or else the one that cargo built.
pub fn binary() -> PathBuf {
    let chosen = std::env::var_os("YOURL_BIN").map(|path| std::path::absolute(path).unwrap());
    chosen.unwrap_or_else(|| env!("CARGO_BIN_EXE_yourl").into())
}

pub fn new_email() -> String {
    format!("user-{:012x}@example.com", rand::random::<u64>() >> 16)
}

/// A loopback `host:port` that refuses connections. It is bound, so nobody else can take it.
pub fn closed_port() -> String {
    static SOCKET: LazyLock<TcpSocket> = LazyLock::new(|| {
        let socket = TcpSocket::new_v4().unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        socket
    });
    SOCKET.local_addr().unwrap().to_string()
}
