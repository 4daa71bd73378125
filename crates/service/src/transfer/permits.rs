//! Bounds the uploads and imports under way, each of which holds a file and perhaps a thread.

use std::{fs::File, sync::Arc};

use link_files::MeasuredFile;
use model::{
    Problem, ProblemCode, UserId,
    transfer::{IMPORTS_AT_ONCE, IMPORTS_OF_A_USER},
};
use parking_lot::Mutex;
use tokio::task::spawn_blocking;

use super::import::Importer;
use crate::{Error, Result, limits::Reservation, roles::Editor};

#[derive(Clone, Default)]
pub struct ImportPermits(Arc<Mutex<Vec<UserId>>>);

/// Counts among the imports under way, until it is dropped.
pub struct Permit {
    users: Arc<Mutex<Vec<UserId>>>,
    user: UserId,
    memory: Option<Reservation>,
}

impl Importer {
    /// Takes a permit, with the memory that this file needs.
    pub(super) async fn admit(
        &self,
        caller: &Editor,
        file: File,
    ) -> Result<(MeasuredFile, Permit)> {
        let mut permit = self.permits.take(caller.member().user().id)?;
        let least = MeasuredFile::least_memory(&file)?;
        permit.memory = Some(self.memory.reserve_for_work(caller.member(), least).await?);
        // The permit goes with the thread, which runs on if the caller hangs up.
        let measure = move || MeasuredFile::new(file).map(|file| (file, permit));
        let (file, mut permit) = spawn_blocking(measure).await.map_err(Error::internal)??;
        if file.memory > least {
            drop(permit.memory.take());
            permit.memory = Some(self.memory.reserve_for_work(caller.member(), file.memory).await?);
        }
        Ok((file, permit))
    }
}

impl ImportPermits {
    pub(super) fn take(&self, user: UserId) -> Result<Permit, Problem> {
        let mut users = self.0.lock();
        let detail = if users.iter().filter(|&&other| other == user).count() >= IMPORTS_OF_A_USER {
            format!("You have {IMPORTS_OF_A_USER} imports under way. Wait for one of them to end.")
        } else if users.len() >= IMPORTS_AT_ONCE {
            format!("This server has {IMPORTS_AT_ONCE} imports under way. Try again in a moment.")
        } else {
            users.push(user);
            return Ok(Permit { users: self.0.clone(), user, memory: None });
        };
        Err(Problem::new(ProblemCode::RateLimited, detail).retry_after(10))
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        let mut users = self.users.lock();
        if let Some(index) = users.iter().position(|&user| user == self.user) {
            users.swap_remove(index);
        }
    }
}
