//! What an engine must do: no more than Bigtable can.

use async_trait::async_trait;

use crate::{Expect, KeyRange, Row, Table, Write};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// Trying again may work. A write that ends this way may or may not have been applied.
    #[error("the store is unavailable: {0}")]
    Unavailable(String),
    /// Trying again will not work, and nothing was written.
    #[error("the store refused: {0}")]
    Refused(String),
    #[error("the store holds damaged data: {0}")]
    Damaged(String),
}

impl Error {
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Unavailable(_))
    }
}

pub(crate) fn unavailable(cause: impl ToString) -> Error {
    Error::Unavailable(cause.to_string())
}

/// Where a read goes. Writes always go to the primary.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// Sees every acknowledged write.
    Primary,
    /// The closest copy, which may lag.
    Nearest,
}

/// One attempt at each operation; [`crate::Store`] adds deadlines and retries.
///
/// A write is atomic within its row, and durable once it has returned `Ok`. Keys are 1 to
/// 4,096 bytes; `Store` lets no other through.
#[async_trait]
pub trait Engine: Send + Sync + 'static {
    /// Creates whichever tables are missing.
    async fn create_tables(&self) -> Result<()>;

    /// Whether [`Source::Nearest`] can differ from [`Source::Primary`].
    fn has_replicas(&self) -> bool;

    /// The most rows that one call reads or writes, so that it ends well within its deadline.
    fn rows_in_a_call(&self) -> usize {
        2000
    }

    /// Those of the rows that exist, each once, in key order.
    async fn get(&self, table: Table, keys: Vec<String>, from: Source) -> Result<Vec<Row>>;

    /// The first `limit` rows of a range, in key order. Fewer only if the range has no more.
    async fn scan(
        &self,
        table: Table,
        range: KeyRange,
        limit: usize,
        from: Source,
    ) -> Result<Vec<Row>>;

    async fn write(&self, write: Write) -> Result<()>;

    /// Applies the write only if the row meets the condition, and says whether it did.
    async fn write_if(&self, write: Write, expect: Expect) -> Result<bool>;

    /// Applies writes, to any tables and in any order. Gives a result for each, in their order.
    async fn write_many(&self, writes: Vec<Write>) -> Vec<Result<()>>;
}
