//! A copy of every counted click in ClickHouse, for SQL. Nothing in YouRL reads it.
//!
//! A row's identity follows from the stored block, so whatever is copied twice is one row to
//! `FINAL`. Every statement must also work on version 18.16, which refuses unknown settings.

mod claims;
mod connection;
mod copier;
mod rows;
mod table;

pub use self::connection::ClickHouse;
