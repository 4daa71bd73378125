//! The `yourl` binary: the command line, the wiring, and the HTTP edges.

#![recursion_limit = "256"]

mod api;
mod backups;
mod cli;
mod connections;
mod dub;
mod http_core;
mod logs;
mod machine;
mod metrics;
mod proxies;
mod redirect;
mod router;
mod shlink;
mod tls;
mod web;
mod wiring;
mod yourls;

use std::{io::Write, process::ExitCode, time::Duration};

use clap::{CommandFactory, FromArgMatches};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    // Counting frees tens of megabytes each round, which the allocator would keep for long.
    if std::env::var_os("MIMALLOC_PURGE_DELAY").is_none() {
        mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 0);
    }
    let origins = match cli::config::load(&cli::Cli::command()) {
        Ok(origins) => origins,
        Err(_) if !cli::Cli::needs_settings() => Default::default(),
        Err(error) => {
            let _ = writeln!(std::io::stderr(), "error: {error:#}");
            return ExitCode::from(2);
        }
    };
    // Made again, since a command reads the variables as it is made.
    let matches = cli::Cli::command().get_matches();
    let cli = cli::Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let ends_in_json = cli.is_long_running() && cli.log_format.is_json();

    let outcome = runtime().map_err(anyhow::Error::from).and_then(|runtime| {
        let traces =
            runtime.block_on(async { cli.is_long_running().then(logs::Traces::start).transpose() });
        let (traces, layer) = traces?.flatten().unzip();
        logs::start(&cli.log, cli.log_format, layer);
        let outcome = runtime.block_on(cli.run(&matches, &origins));
        drop(traces);
        runtime.shutdown_timeout(Duration::from_millis(500));
        outcome
    });
    outcome.unwrap_or_else(|error| {
        // A reader such as `head` that has seen enough is no failure.
        let kind = error.downcast_ref::<std::io::Error>().map(std::io::Error::kind);
        if kind == Some(std::io::ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        if ends_in_json {
            logs::fatal(format!("{error:#}"));
        } else {
            let _ = writeln!(std::io::stderr(), "error: {error:#}");
        }
        ExitCode::FAILURE
    })
}

fn runtime() -> std::io::Result<tokio::runtime::Runtime> {
    // Each thread keeps megabytes of heap, and a burst of reads would otherwise start dozens.
    // This is enough for SQLite's readers beside the journal, the worker and a report.
    let threads = 12 + std::thread::available_parallelism().map_or(1, usize::from);
    tokio::runtime::Builder::new_multi_thread().max_blocking_threads(threads).enable_all().build()
}
