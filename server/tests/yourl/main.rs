//! Tests of the real binary, through its command line and its sockets.

#![allow(clippy::unwrap_used)]

#[macro_use]
extern crate test_attribute;

mod access;
mod admin;
mod brand;
mod broken_links;
#[cfg(feature = "cassandra")]
mod cassandra;
mod cli;
#[cfg(feature = "clickhouse")]
mod clickhouse;
mod connections;
mod faults;
mod fleet;
mod half_close;
mod harness;
mod https;
mod jobs;
#[cfg(feature = "kafka")]
mod kafka;
mod moving;
mod moving_in;
mod openapi;
mod operations;
mod options;
mod pages;
mod postgres;
mod redis;
mod rest;
mod safe_browsing;
mod sessions;
mod settings_file;
mod shorten;
mod simple_requests;
mod teams;
mod traces;
mod visitors;

fn main() -> std::process::ExitCode {
    let suites = [
        rest::trials(),
        fleet::trials(),
        postgres::trials(),
        #[cfg(feature = "kafka")]
        kafka::trials(),
        #[cfg(feature = "cassandra")]
        cassandra::trials(),
    ];
    harness::run(suites.into_iter().flatten().collect())
}
