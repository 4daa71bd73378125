//! Moving links in and out as files.
//!
//! No job is stored: an import lasts as long as its request, so any instance can serve it, and
//! one that was cut short is finished by sending the file again.

mod export;
mod foresight;
mod guard;
mod import;
mod read;
mod spool;
mod turns;

pub use self::{export::LinkFile, import::ImportEvents};
pub(crate) use self::{guard::guard, turns::Imports};
