//! Ordered rows with single-row atomicity.
//!
//! [`Engine`] is the narrow trait that each database implements. [`Store`] wraps
//! an engine in deadlines, retries and a breaker, and is what the rest of YouRL calls.

#[cfg(any(feature = "cassandra", feature = "postgres"))]
mod authorities;
pub mod backup;
mod batcher;
#[cfg(feature = "bigtable")]
mod bigtable;
#[cfg(feature = "cassandra")]
mod cassandra;
pub mod cells;
mod cluster_url;
mod engine;
mod fields;
mod format;
mod guard;
#[cfg(feature = "postgres")]
mod postgres;
mod row;
mod sqlite;
mod store;
mod table;
mod update;
pub mod versioned;

/// Makes an `async fn` return a boxed future, so that its body is compiled once, in its own
/// crate, rather than again in every crate that awaits it.
///
/// It follows only the lifetimes of `&` and of named type parameters: it cannot be used with
/// an `impl Trait` argument, or with a `Borrowed<'_>` that is not behind a reference.
pub use async_recursion::async_recursion as boxed;
#[cfg(feature = "bigtable")]
pub use bigtable::{Bigtable, BigtableConfig};
#[cfg(feature = "cassandra")]
pub use cassandra::{Cassandra, PartitionLimits};
pub use cluster_url::ClusterUrl;
pub use engine::{Engine, Error, Result, Source};
pub use fields::Fields;
pub use format::{FORMAT_VERSION, Format};
pub use guard::Attempt;
#[cfg(feature = "postgres")]
pub use postgres::{Postgres, PostgresConfig, PostgresSnapshot};
pub use row::{Cell, Change, Expect, KeyRange, Row, Version, Write};
pub use sqlite::{Snapshot, Sqlite};
pub use store::{Pages, Store, TRACE_ROOT, TRACED};
pub use table::{REDIS_SECRET, Table, UNMERGED_BLOCKS};
pub use update::Decision;
