//! The commands. Results go to standard output, and everything else to standard error.

mod backup;
mod blocklist;
mod brand;
mod check;
mod clickhouse;
mod compact;
mod completions;
pub mod config;
mod demo;
mod domain;
mod export;
mod https;
mod import;
mod init;
mod key;
mod member;
pub mod options;
mod restore;
mod serve;
mod shards;
mod shorten;
mod sso_and_mail;
mod user;
pub mod values;
mod worker;
mod workspace;

use std::{future::Future, process::ExitCode};

use anyhow::Result;
use clap::{ArgMatches, CommandFactory, Parser, Subcommand};
use service::Operator;
use tokio::signal::unix::{SignalKind, signal};

use self::options::Backends;

/// A URL shortener in one binary.
#[derive(Parser)]
#[command(name = "yourl", version)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,

    /// A file of YOURL_NAME=value lines; flags and the environment win [default:
    /// /etc/yourl/yourl.conf, if it exists]
    #[arg(long, env = "YOURL_CONFIG", global = true, value_name = "FILE")]
    config: Option<std::ffi::OsString>,

    #[command(flatten)]
    backends: Backends,

    /// What to log: error, warn, info or debug, or a tracing filter
    #[arg(long, env = "YOURL_LOG", global = true, value_name = "LEVEL", default_value = "info")]
    #[arg(value_parser = values::log_filter)]
    pub log: String,

    /// How to write the log
    #[arg(long, env = "YOURL_LOG_FORMAT", global = true, value_name = "FORMAT")]
    #[arg(default_value = "auto")]
    pub log_format: crate::logs::Format,
}

#[derive(Subcommand)]
enum Command {
    /// Serve the dashboard, the API and the redirects; with the local queue, count clicks too
    Serve(Box<serve::Serve>),
    /// Count the clicks that instances publish to Kafka or Pub/Sub
    Worker(worker::Worker),
    /// Print the settings that `serve` would have, and where each comes from; secrets are hidden
    Config(Box<serve::Serve>),
    /// Create missing tables, topic and subscription; safe to repeat
    Init(init::Init),
    /// Add, list, change and remove users
    #[command(subcommand)]
    User(user::User),
    /// Add, list, change and remove workspaces
    #[command(subcommand)]
    Workspace(workspace::Workspace),
    /// Add, list, change and remove a workspace's members
    #[command(subcommand)]
    Member(member::Member),
    /// Create, list and revoke API keys
    #[command(subcommand)]
    Key(key::Key),
    /// Add, list and remove short domains
    #[command(subcommand)]
    Domain(domain::Domain),
    /// Keep links from leading to certain hosts
    #[command(subcommand)]
    Blocklist(blocklist::Blocklist),
    /// Make a link on a running server, and print its short URL
    Shorten(shorten::Shorten),
    /// Import links from a file or a running server; exits with 1 if any row is refused
    Import(Box<import::Import>),
    /// Write a workspace's links to standard output
    Export(export::Export),
    /// Write the whole store to a file; safe beside a running server
    Backup(backup::Backup),
    /// Fill an empty store, of any kind, from a backup
    Restore(restore::Restore),
    /// Give the disk that deletes have freed back to the system, on a stopped SQLite store
    Compact,
    /// Show how many shards clicks are counted in, or raise that on a stopped store
    Shards(shards::Shards),
    /// Fill the copy of clicks in ClickHouse, or switch it off
    #[command(subcommand)]
    Clickhouse(clickhouse::ClickCopy),
    /// Find indexes that disagree with the links; exits with 1 if any are left
    Check(check::Check),
    /// Fill an empty data folder with sample links and clicks
    Demo(demo::Demo),
    /// Print the script that completes these commands in a shell
    Completions(completions::Completions),
}

impl Cli {
    /// Help is for anyone, and so too for those who may not read the settings file.
    pub fn needs_settings() -> bool {
        Self::try_parse().map_or_else(
            |error| error.use_stderr(),
            |cli| !matches!(cli.command, Command::Completions(_)),
        )
    }

    /// Whether the command only calls a server. Its other arguments may still be incomplete.
    fn is_a_client() -> bool {
        let matches = Self::command().ignore_errors(true).try_get_matches();
        matches.is_ok_and(|matches| matches.subcommand_name() == Some("shorten"))
    }

    /// Whether its standard error is a log, with nobody there to read a plain message.
    pub fn is_long_running(&self) -> bool {
        matches!(self.command, Command::Serve(_) | Command::Worker(_))
    }

    pub async fn run(self, matches: &ArgMatches, origins: &config::Origins) -> Result<ExitCode> {
        let backends = &self.backends;
        match self.command {
            Command::Serve(serve) => serve.run(backends).await?,
            Command::Worker(worker) => worker.run(backends).await?,
            Command::Config(_) => config::print(&Self::command(), matches, origins)?,
            Command::Compact => compact::run(backends).await?,
            Command::Init(options) => init::run(options, backends).await?,
            Command::User(user) => user.run(backends).await?,
            Command::Workspace(workspace) => workspace.run(backends).await?,
            Command::Member(member) => member.run(backends).await?,
            Command::Key(key) => key.run(backends).await?,
            Command::Domain(domain) => domain.run(backends).await?,
            Command::Blocklist(blocklist) => return blocklist.run(backends).await,
            Command::Demo(demo) => demo.run(backends).await?,
            Command::Import(import) => return import.run(backends).await,
            Command::Shorten(shorten) => shorten.run().await?,
            Command::Export(export) => export.run(backends).await?,
            Command::Completions(completions) => completions.run()?,
            Command::Backup(backup) => backup.run(backends).await?,
            Command::Restore(restore) => restore.run(backends).await?,
            Command::Shards(shards) => shards.run(backends).await?,
            Command::Clickhouse(copy) => copy.run(backends).await?,
            Command::Check(check) => return check.run(backends).await,
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// Ends at the first SIGTERM or Ctrl-C after this call.
fn shutdown_signal() -> Result<impl Future<Output = ()>> {
    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
        tracing::info!("shutting down");
    })
}

#[expect(clippy::disallowed_methods, reason = "this is the command line")]
fn operator() -> Operator {
    Operator::of_command_line()
}
