#![allow(clippy::unwrap_used)]
//! The use cases, through the crate's public API, on a real store.

mod abuse_reports;
mod account_races;
mod accounts;
mod admin_users;
mod aliases;
mod api_keys;
mod bulk;
mod checks;
mod demo;
mod destinations;
mod exports;
mod firebase;
mod first_run;
mod fuzz;
mod invitations;
mod jobs;
mod layers;
mod links;
mod listing;
mod moderation;
mod people;
mod personal_data;
mod quota;
mod rate_limits;
mod redirects;
mod removals;
mod repair;
mod reset_links;
mod roles;
mod search;
mod simulation;
mod smart;
mod suspension;
mod transfer;
mod world;
