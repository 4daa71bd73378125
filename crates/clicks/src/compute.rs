//! Runs work for the processor off the serving threads.

use std::{io, sync::LazyLock};

use tokio::{
    runtime::{Builder, Runtime},
    task::{JoinHandle, spawn_blocking},
};

use crate::Result;

/// Beside a busy thread of the usual priority, this gets a tenth of a core.
#[cfg(target_os = "linux")]
const NICENESS: i32 = 10;
/// Each keeps megabytes of heap.
const THREADS: usize = 4;

/// Only its blocking threads are used.
static LOW_PRIORITY: LazyLock<io::Result<Runtime>> = LazyLock::new(|| {
    let mut threads = Builder::new_current_thread();
    threads.max_blocking_threads(THREADS).thread_name("scans").on_thread_start(give_way).build()
});

pub(crate) async fn compute<T: Send + 'static>(
    work: impl FnOnce() -> store::Result<T> + Send + 'static,
) -> Result<T> {
    Ok(spawn_blocking(work).await??)
}

/// For work whose size a user decides: on a busy core it gives way to redirects. Counting must
/// not, or the journal would fill.
pub fn spawn_scan<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> JoinHandle<T> {
    match &*LOW_PRIORITY {
        Ok(threads) => threads.spawn_blocking(work),
        Err(_) => spawn_blocking(work),
    }
}

/// Elsewhere a priority belongs to the whole process.
fn give_way() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::nice(NICENESS);
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[tokio::test]
    async fn only_a_scan_runs_at_a_lower_priority() {
        let niceness = || rustix::process::getpriority_process(None).unwrap();
        let usual = niceness();
        assert_eq!(spawn_scan(niceness).await.unwrap(), (usual + NICENESS).min(19));
        assert_eq!([niceness(), compute(move || Ok(niceness())).await.unwrap()], [usual; 2]);
    }
}
