//! A job's count of its work, which stays right when several runs share that work.

use model::JobId;

use super::running::RunningJob;
use crate::Result;

#[derive(Clone, Copy)]
pub struct Counts {
    pub done: u64,
    pub total: Option<u64>,
}

/// For work that counts what it has left to do. The default is for doing it outside a job.
#[derive(Default)]
pub struct Progress(pub(super) Option<RunningJob>);

impl Progress {
    pub fn job(&self) -> Option<JobId> {
        self.0.as_ref().map(|job| job.as_claimed.id)
    }

    pub async fn save_output(&self, data: Vec<u8>) -> Result<()> {
        let Some(job) = &self.0 else { return Ok(()) };
        job.save_output(0, data).await
    }

    pub fn done(&self) -> u64 {
        self.0.as_ref().map_or(0, |job| job.counts.lock().done)
    }

    /// Other runs have done the rest. The total is saved before any work is done, since a later
    /// run can only count what is left.
    pub async fn set_left(&self, left: u64) -> Result<()> {
        let Some(job) = &self.0 else { return Ok(()) };
        let total = job.counts.lock().total.unwrap_or(0).max(left);
        *job.counts.lock() = Counts { done: total - left, total: Some(total) };
        if !job.save().await? {
            // The job is another run's by now, and this one is about to be dropped.
            std::future::pending().await
        }
        Ok(())
    }

    pub fn add(&self, done: usize) {
        self.change(|counts| counts.done += done as u64);
    }

    /// One needed no work after all. If there was an earlier run, that has most likely done it.
    pub fn skip_one(&self) {
        match self.0.as_ref().is_some_and(|job| job.as_claimed.total.is_some()) {
            true => self.add(1),
            false => {
                self.change(|counts| counts.total = counts.total.map(|it| it.saturating_sub(1)))
            }
        }
    }

    /// What this run never met was done by another.
    pub fn finish(&self) {
        self.change(|counts| counts.done = counts.done.max(counts.total.unwrap_or(0)));
    }

    fn change(&self, change: impl FnOnce(&mut Counts)) {
        if let Some(job) = &self.0 {
            change(&mut job.counts.lock());
        }
    }
}
