//! The server functions. Each reads its form, calls one use case or a few, and returns.
//!
//! Each names its endpoint, since the default is a hash of the checkout's path.

pub mod auth;
pub mod boards;
pub mod bulk;
pub mod campaigns;
pub mod health;
pub mod invitations;
pub mod jobs;
pub mod link_form;
pub mod links;
pub mod public;
pub mod replace;
pub mod settings;
pub mod stats;
pub mod tags;
pub mod two_step;
