//! Stands in for the copy in a build without the feature `clickhouse`. None can be made.

use std::convert::Infallible;

use crate::{CopySource, Result};

pub struct ClickHouse(Infallible);

impl ClickHouse {
    pub async fn create(&self) -> Result<()> {
        match self.0 {}
    }

    pub async fn keep_copying(&self, _: &CopySource, _: fn()) {
        match self.0 {}
    }

    pub async fn fill(&self, _: &CopySource) -> Result<u64> {
        match self.0 {}
    }
}
