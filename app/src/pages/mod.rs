//! One module for each page.

pub mod auth;
pub mod boards;
pub mod bookmarklet;
pub mod campaigns;
pub mod home;
pub mod import;
pub mod lazy;
pub mod link;
mod link_fields;
pub mod links;
pub mod not_found;
pub mod replace;
pub mod report;
pub mod settings;
pub mod stats;
pub mod tags;
