//! What can go wrong between a journal and a report.

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error("the click journal failed: {0}")]
    Journal(#[from] std::io::Error),
    #[error("the click queue failed: {0}")]
    Queue(String),
    /// Trying again will not help.
    #[error("{0}")]
    UnusableQueue(String),
    #[error("ClickHouse failed: {0}")]
    ClickHouse(String),
    #[error("a background task failed: {0}")]
    Task(#[from] tokio::task::JoinError),
}
