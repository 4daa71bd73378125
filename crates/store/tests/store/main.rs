//! The store's tests, in one binary so that it is linked once.

#![allow(clippy::unwrap_used, reason = "helpers here fail a test by panicking")]

mod backup;
mod bigtable;
mod cassandra;
mod conformance;
mod fuzz;
mod postgres;
mod resilience;
mod rows;
mod scripted;
mod sqlite;
mod update;
mod versioned;
