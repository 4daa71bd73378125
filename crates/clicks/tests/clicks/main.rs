//! The click pipeline, through its public API.

#![allow(clippy::unwrap_used)]

mod agents;
mod agents_compared;
mod counting;
mod devices;
mod erasure;
mod fuzz;
mod harness;
mod journal;
mod merging;
mod messages;
mod naive;
mod origins;
mod pubsub;
mod reports;
mod retention;
mod shards;
mod stored_values;
mod visitor_keys;
mod windows;
